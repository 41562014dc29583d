"""Chooses the installer for a package."""

import re

from envaudit._diagnosis.context import AuditContext
from envaudit._fixes.installers.base import Installer
from envaudit._fixes.installers.conda import Conda, Pixi
from envaudit._fixes.installers.pip import Pip
from envaudit._fixes.installers.project import ProjectTool
from envaudit._fixes.setting import origins_of, project_of
from envaudit._model.package import Package

# A name comes from the target, and one such as `-rfile` would be an option. conda's may start with an underscore.
PLAIN_NAME = re.compile(r"\w[\w.+-]*", re.ASCII)
PLAIN_VERSION = re.compile(r"\w[\w.+!-]*", re.ASCII)
SYSTEM_INSTALLERS = ("rpm", "dpkg", "debian", "apk", "brew", "maven")


def installer_for(context: AuditContext, package: Package | None) -> Installer | None:
    """The tool that looks after the package or, given None, the environment. Returns None if we know of none."""
    environment = context.environment
    if not (environment.kind.is_installed and environment.source.can_be_changed):
        return None
    if package and (package.installer in SYSTEM_INSTALLERS or not PLAIN_NAME.fullmatch(package.name)):
        return None
    if not is_condas(context, package) and origins_of(context).error:
        return None  # its settings may name a private index, without which a command could install a stranger's package
    project = project_of(context)
    if project and project.lock:
        return ProjectTool(context, project.lock, project.directory, package)
    if not environment.source.is_on_disk:
        return None
    if project:
        return Pixi(context, project.directory, package)
    return Conda(context, package) if is_condas(context, package) else Pip(context, package)


def is_condas(context: AuditContext, package: Package | None) -> bool:
    return context.environment.kind.is_conda_prefix and (package is None or package.is_from_conda)


def can_be_replaced(context: AuditContext, package: Package) -> bool:
    """Whether an installer put it there. A package that names none came with the system, or was copied in."""
    has_version = PLAIN_VERSION.fullmatch(package.version or "") is not None
    is_recorded = package.installer is not None or bool(package.wheel_tags) or package.is_legacy_install
    can_be_changed = not context.environment.source.is_on_disk or installer_for(context, package) is not None
    return has_version and is_recorded and can_be_changed and package.key not in context.environment.source.own_packages
