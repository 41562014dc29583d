"""A project's own requirements, in its pyproject.toml."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace
from packaging.markers import Marker

from envaudit._declared.files.requirement_line import folder_of, read_requirement
from envaudit._declared.files.text import (
    MAX_PACKAGES,
    converted,
    parse_marker,
    parse_python_range,
    read_text,
)
from envaudit._declared.records import FromSource, Requirements, Wanted
from envaudit._index.addresses import without_password
from envaudit._index.configuration import read_toml
from envaudit._model.declaration import Format, Line
from envaudit._model.errors import EnvauditError
from envaudit._model.package import normalise
from envaudit._model.toml import parse_strictly, subtable

STRING = re.compile(r"""'[^']*+'|(?<!\\)"(?:[^"\\]|\\.)*+["]""")

Entry = Wanted | FromSource


class ProjectTable(Struct, rename="kebab"):
    name: str = ""
    dependencies: list[str] | None = None
    optional_dependencies: dict[str, list[str]] = {}
    requires_python: str | None = None
    dynamic: list[str] = []


class Document(Struct, rename="kebab"):
    project: ProjectTable | None = None
    dependency_groups: dict[str, list[str | dict[str, str]]] = {}
    tool: dict[str, Any] = field(default_factory=dict)


def read_pyproject(file: str) -> Requirements:
    project = Project(file)
    if reason := project.why_unknown():
        raise EnvauditError(f"{file} {reason}")
    result = Requirements(file=file, format=Format.PYPROJECT, python_range=project.python_range)
    result.own_indexes = project.own_indexes()
    result.optional = {name: project.entries(name) for name in project.optional}
    _add_entries(result, project.entries())
    return result


def _add_entries(result: Requirements, entries: list[Entry]) -> None:
    result.wanted += [entry for entry in entries if isinstance(entry, Wanted)]
    result.from_source += [entry for entry in entries if isinstance(entry, FromSource)]


def add_local_project(result: Requirements, source: FromSource) -> None:
    """For a line such as `-e .`. The project itself would have to be built, but it may state what it requires."""
    folder, extras = folder_of(source.line) or (None, [])
    file = os.path.normpath(folder / "pyproject.toml") if folder else ""
    project = Project(file) if os.path.isfile(file) and source.marker is None else None
    if project is None or project.why_unknown():
        result.from_source.append(source)
        return
    result.from_source.append(replace(source, key=project.key))
    for extra in (None, *map(normalise, extras)):
        _add_entries(result, project.entries(extra))


class Project:
    def __init__(self, file: str) -> None:
        self._file = file
        self._text = read_text(file)
        self._document = converted(file, parse_strictly(file, self._text), Document)
        self._table = self._document.project or ProjectTable()
        self.key = normalise(self._table.name)
        self.python_range = parse_python_range(self._table.requires_python, file)
        self.optional = {normalise(name): items for name, items in self._document.dependency_groups.items()}
        for name, texts in self._table.optional_dependencies.items():
            self.optional.setdefault(normalise(name), []).extend(texts)
        self._budget = 10 * MAX_PACKAGES  # groups can include each other, so a short file can stand for a long one

    def why_unknown(self) -> str | None:
        """Why it does not tell what the project requires."""
        if self._table.dependencies is None and subtable(self._document.tool, "poetry", "dependencies"):
            return "has its requirements in Poetry's own form; scan poetry.lock instead"
        if "dependencies" in self._table.dynamic:
            return "leaves its requirements to the build, which envaudit does not run; scan a requirements file instead"
        if self._document.project is None and not self.optional:
            return "has no [project] table, so it states no requirements"
        return None

    def entries(self, optional: str | None = None) -> list[Entry]:
        """The main requirements, or those of an extra or group."""
        return list(self._entries(optional, set()))

    def own_indexes(self) -> dict[str, list[tuple[str, Marker | None]]]:
        found: dict[str, list[tuple[str, Marker | None]]] = {}
        for key, sources in self._sources.items():
            for source in (source for source in sources if "index" in source):
                found.setdefault(key, []).append((str(source["index"]), self._marker_of(source)))
        return found

    def _entries(self, optional: str | None, seen: set[str | None]) -> Iterator[Entry]:
        if optional in seen:
            return
        seen.add(optional)
        for item in self.optional.get(optional, []) if optional else self._table.dependencies or []:
            self._budget -= 1
            if self._budget < 0 or len(seen) > 100:
                raise EnvauditError(f"{self._file} has more requirements or nested groups than envaudit reads")
            if isinstance(item, dict):
                yield from self._entries(normalise(item.get("include-group", "")) or None, seen)
                continue
            entry = read_requirement(item, Line(self._file, self._line_numbers.get(item), without_password(item)))
            if isinstance(entry, Wanted) and entry.key == self.key:
                # An extra may be made of others, as in `all = ["project[gpu,gui]"]`.
                for extra in sorted(entry.requirement.extras):
                    yield from self._entries(normalise(extra), seen)
            else:
                yield entry
                yield from self._from_sources(entry) if isinstance(entry, Wanted) else ()

    def _from_sources(self, wanted: Wanted) -> Iterator[Entry]:
        """`tool.uv.sources` may take it from elsewhere than an index. Where such an entry's marker holds, it wins."""
        for source in self._sources.get(wanted.key, []):
            if "index" in source:
                continue
            marker = self._marker_of(source, wanted.requirement.marker)
            place = str(source.get("url") or source.get("path") or "")
            found = read_requirement(place, wanted.line) if place.endswith(".whl") else None
            if isinstance(found, Wanted):
                found.requirement.marker = marker
            yield found if isinstance(found, Wanted) else FromSource(wanted.key, wanted.line, marker)

    def _marker_of(self, source: dict[str, Any], also: Marker | None = None) -> Marker | None:
        extra = source.get("extra") or source.get("group")
        parts = [source.get("marker"), f"extra == {extra!r}" if extra else None, also]
        return parse_marker(" and ".join(f"({part})" for part in parts if part), Line(self._file))

    @cached_property
    def _sources(self) -> dict[str, list[dict[str, Any]]]:
        """A member of a workspace has those of its root too."""
        above = (read_toml(folder / "pyproject.toml") for folder in Path(self._file).absolute().parents[1:])
        tools = (subtable(table, "tool", "uv") for table in above)
        root = next((tool for tool in tools if "workspace" in tool), {})
        listed = {**subtable(root, "sources"), **subtable(self._document.tool, "uv", "sources")}
        lists = {normalise(name): value if isinstance(value, list) else [value] for name, value in listed.items()}
        return {key: [source for source in sources if isinstance(source, dict)] for key, sources in lists.items()}

    @cached_property
    def _line_numbers(self) -> dict[str, int]:
        """The first line that has each string. What the build requires is passed over, since it may be the same."""
        numbers: dict[str, int] = {}
        is_for_the_build = False
        for number, line in enumerate(self._text.split("\n"), 1):
            if line.startswith("["):
                is_for_the_build = line.startswith("[build-system]")
            elif not is_for_the_build and not line.lstrip().startswith(("#", "keywords", "name")):
                for quoted in STRING.finditer(line):
                    numbers.setdefault(quoted[0][1:-1].replace('\\"', '"'), number)
        return numbers
