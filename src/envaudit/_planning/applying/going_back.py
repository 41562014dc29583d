"""Says how to undo a plan's package steps."""

import os
import shutil
import tempfile
from collections.abc import Sequence

from envaudit._diagnosis.context import AuditContext
from envaudit._fixes.actions import Install, PackageAction, Reinstall, Remove
from envaudit._fixes.commands import commands_for
from envaudit._fixes.installers.base import split_requirement
from envaudit._fixes.installers.choice import installer_for, is_condas
from envaudit._fixes.installers.conda import Conda
from envaudit._fixes.installers.project import project_command
from envaudit._fixes.projects import Project, project_of
from envaudit._fixes.repairs import reinstallation
from envaudit._fixes.shell import Command
from envaudit._model.package import Package

SYNC = {"uv": "sync", "poetry": "install", "pdm": "sync", "pixi": "install"}


def way_back(context: AuditContext, actions: Sequence[PackageAction]) -> list[Command]:
    """None for a reinstallation, which leaves every version as it was. A project's files are copied for this."""
    changes = [action for action in actions if not isinstance(action, Reinstall)]
    if not changes:
        return []
    if project := project_of(context):
        return _restore_project(context, project)
    by_conda = [action for action in changes if is_condas(context, _package_of(action))]
    commands = _restore_revision(context) if by_conda else []
    return commands + _restore_packages(context, [action for action in changes if action not in by_conda])


def _restore_project(context: AuditContext, project: Project) -> list[Command]:
    spell = context.system.tree.spell
    folder = tempfile.mkdtemp(prefix="envaudit-before-fix-")
    copies = [shutil.copy2(spell(path), folder) for path in project.files]
    program = "copy" if os.name == "nt" else "cp"
    commands: list[Command] = [(program, copy, spell(project.folder)) for copy in copies]
    return [*commands, project_command(context, project, SYNC[project.tool])]


def _restore_revision(context: AuditContext) -> list[Command]:
    installer = installer_for(context, None)
    assert isinstance(installer, Conda)
    history = context.system.tree.read_text(f"{context.environment.path}/conda-meta/history") or ""
    revision = max(sum(line.startswith("==>") for line in history.splitlines()) - 1, 0)
    return [(*installer.command("install"), "--revision", str(revision))]


def _restore_packages(context: AuditContext, actions: Sequence[Install | Remove]) -> list[Command]:
    old: dict[Package, None] = {}
    added: dict[Package, None] = {}
    for action in actions:
        if isinstance(action, Remove):
            old |= dict.fromkeys(action.packages)
            continue
        for key, _ in map(split_requirement, action.requirements):
            if installed := context.environment.package_named(key):
                old[installed] = None
            else:
                stand_in = Package(key, None, action.beside.installer if action.beside else None)
                added[stand_in] = None
    undoing: list[PackageAction] = [
        *([Remove(tuple(added))] if added else []),
        *reinstallation(context, old, bypass_cache=False),
    ]
    return [command for action in undoing for command in commands_for(action, context)]


def _package_of(action: Install | Remove) -> Package | None:
    return action.beside if isinstance(action, Install) else action.packages[0]
