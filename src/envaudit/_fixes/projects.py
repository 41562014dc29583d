"""Finds the uv, Poetry, PDM or pixi project whose lock an environment is filled from."""

import base64
import hashlib
import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from msgspec import Struct

from envaudit._diagnosis.context import AuditContext, once_per_audit
from envaudit._model.environment import Environment
from envaudit._model.package import normalise
from envaudit._model.toml import Table, parse_table, subtable
from envaudit._model.tree import Tree
from envaudit._sources.folder import FolderTree

LOCKS = {"uv": "uv.lock", "poetry": "poetry.lock", "pdm": "pdm.lock", "pixi": "pixi.lock"}
REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(\[[\w ,.-]*\])?\s*\(?([<>=!~][^;)]*)?")


class Dependency(Struct, frozen=True):
    """One of the project's own requirements."""

    extras: str = ""  # with the brackets
    specifier: str = ""
    group: str | None = None
    optional: str | None = None  # the extra of the project under which it stands
    marker: str = ""


class Project:
    def __init__(self, tree: Tree, tool: str, folder: str) -> None:
        self._tree = tree
        self.tool = tool
        self.folder = folder

    @property
    def files(self) -> list[str]:
        """Those that its tool changes."""
        paths = (posixpath.join(self.folder, name) for name in ("pyproject.toml", "pixi.toml", LOCKS[self.tool]))
        return list(filter(self._tree.is_file, paths))

    @property
    def name(self) -> str:
        stated = subtable(self._settings, "project").get("name") or subtable(self._settings, "tool", "poetry").get(
            "name"
        )
        return normalise(str(stated or ""))

    def locks(self, key: str) -> bool:
        text = self._tree.read_text(posixpath.join(self.folder, LOCKS[self.tool])) or ""
        return key in map(normalise, re.findall(r'^name = "([^"]*)"', text, re.MULTILINE))

    @cached_property
    def dependencies(self) -> Mapping[str, Dependency]:
        """By normalised name. If a package is listed twice, the main list counts."""
        return dict(reversed(self._listed))

    def mentions(self, key: str) -> list[Dependency]:
        """Each place where the package is listed, the main list first."""
        return [dependency for name, dependency in self._listed if name == key]

    @cached_property
    def _listed(self) -> list[tuple[str, Dependency]]:
        return [*self._standard_dependencies(), *self._poetry_dependencies()]

    def _standard_dependencies(self) -> Iterator[tuple[str, Dependency]]:
        settings = self._settings
        groups = {**subtable(settings, "tool", "pdm", "dev-dependencies"), **subtable(settings, "dependency-groups")}
        lists: list[tuple[Any, str | None, str | None]] = [
            (subtable(settings, "project").get("dependencies"), None, None),
            *((lines, None, extra) for extra, lines in subtable(settings, "project", "optional-dependencies").items()),
            *((lines, group, None) for group, lines in groups.items()),
            (subtable(settings, "tool", "uv").get("dev-dependencies"), "dev", None),
        ]
        for lines, group, optional in lists:
            for line in lines if isinstance(lines, list) else ():
                if found := isinstance(line, str) and REQUIREMENT.match(line):
                    extras, specifier = ((part or "").replace(" ", "") for part in found.group(2, 3))
                    marker = line.partition(";")[2].strip()
                    yield normalise(found[1]), Dependency(extras, specifier, group, optional, marker)

    def _poetry_dependencies(self) -> Iterator[tuple[str, Dependency]]:
        poetry = subtable(self._settings, "tool", "poetry")
        tables: dict[str | None, Table] = {None: subtable(poetry, "dependencies")}
        tables["dev"] = subtable(poetry, "dev-dependencies")
        for group in subtable(poetry, "group"):
            tables[group] = {**tables.get(group, {}), **subtable(poetry, "group", group, "dependencies")}
        for name_of_group, table in tables.items():
            for name in table:
                extras = subtable(table, name).get("extras")
                brackets = f"[{','.join(map(str, extras))}]" if extras and isinstance(extras, list) else ""
                yield normalise(name), Dependency(brackets, group=name_of_group)

    @cached_property
    def _settings(self) -> Table:
        return parse_table(self._tree.read_text(posixpath.join(self.folder, "pyproject.toml")))


@once_per_audit
def project_of(context: AuditContext) -> Project | None:
    environment, tree = context.environment, context.system.tree
    if environment.declaration:
        return _project_beside(environment.declaration.path)
    if not environment.kind.has_own_interpreter:
        return None
    folder, is_pixis, _ = environment.path.rpartition("/.pixi/envs/")
    if is_pixis:
        return Project(tree, "pixi", folder or "/")
    if environment.kind.is_conda_prefix:
        return None
    # A project that has moved from one tool to another may have both locks.
    made_by = {package.installer for package in environment.packages}
    tools = sorted(("uv", "poetry", "pdm"), key=lambda tool: tool not in made_by)
    for folder in _folders_to_try(environment):
        for tool in tools:
            has_files = all(tree.is_file(posixpath.join(folder, name)) for name in ("pyproject.toml", LOCKS[tool]))
            if has_files and _fills(tool, folder, environment):
                return Project(tree, tool, folder)
    return None


def _project_beside(lock: str) -> Project | None:
    folder, name = posixpath.split(lock)
    tool, host = next((tool for tool in ("uv", "poetry") if LOCKS[tool] == name), None), FolderTree()
    return Project(host, tool, folder) if tool and host.is_file(posixpath.join(folder, "pyproject.toml")) else None


def _folders_to_try(environment: Environment) -> Iterator[str]:
    yield posixpath.dirname(environment.path)
    folder, above = None, environment.system.working_folder
    while above and above != folder:
        folder, above = above, posixpath.dirname(above)
        yield folder


def _fills(tool: str, folder: str, environment: Environment) -> bool:
    """Whether this environment is the one that the tool uses for the project in the folder."""
    tree = environment.system.tree
    if tool == "uv":
        named = environment.system.variables.get("UV_PROJECT_ENVIRONMENT") or ".venv"
        return tree.resolve(tree.parse(named) or posixpath.join(folder, named)) == environment.path
    if tool == "pdm" and (interpreter := tree.read_text(posixpath.join(folder, ".pdm-python"))):
        prefix = posixpath.dirname(posixpath.dirname(tree.parse(interpreter.strip()) or "/"))
        return tree.resolve(prefix) == environment.path
    if tree.resolve(posixpath.join(folder, ".venv")) == environment.path:
        return True
    # Poetry names an environment in its own folder after a hash of the project's path.
    spelled = tree.spell(folder).lower() if environment.system.platform.os == "windows" else folder
    digest = base64.urlsafe_b64encode(hashlib.sha256(spelled.encode(errors="replace")).digest()).decode()
    return tool == "poetry" and f"-{digest[:8]}-py" in posixpath.basename(environment.path)
