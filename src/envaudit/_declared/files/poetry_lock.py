"""poetry.lock. Since Poetry 2 each package has its groups and markers. Before, they follow from the graph."""

import os
import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from msgspec import Struct
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from envaudit._declared.destination import Destination, admits
from envaudit._declared.files.text import converted, entry_lines, parse_marker, read_text
from envaudit._declared.records import Lock, Locked, hashes_by_algorithm
from envaudit._index.releases import Download
from envaudit._model.declaration import Format, Line
from envaudit._model.errors import EnvauditError
from envaudit._model.package import normalise
from envaudit._model.toml import parse_strictly, subtable

MAIN = "main"
NAME = re.compile(r"[\w.-]*")


class File(Struct):
    file: str
    hash: str | None = None


class Edge(Struct):
    version: str = "*"
    markers: str | None = None
    python: str = "*"
    platform: str | None = None
    optional: bool = False
    extras: list[str] = []


Edges = dict[str, str | Edge | list[Edge]]


class Package(Struct, rename="kebab", eq=False):
    name: str
    version: str
    python_versions: str = "*"
    groups: list[str] | None = None
    markers: str | dict[str, str] | None = None  # by group, if they differ
    files: list[File] = []
    source: dict[str, Any] = {}
    dependencies: Edges = {}
    extras: dict[str, list[str]] = {}


class Metadata(Struct, rename="kebab"):
    lock_version: str = "1.0"
    python_versions: str = "*"
    files: dict[str, list[File]] = {}  # where Poetry 1.2 and earlier kept them


class Document(Struct):
    metadata: Metadata
    package: list[Package] = []
    extras: dict[str, list[str]] = {}


class PoetryLock(Lock):
    format = Format.POETRY_LOCK

    def __init__(self, file: str) -> None:
        self.file, text = file, read_text(file)
        document = self._document = converted(file, parse_strictly(file, text), Document)
        if (version := document.metadata.lock_version).partition(".")[0] not in ("1", "2"):
            raise EnvauditError(f"{file} has version {version} of Poetry's format, and envaudit reads 1 and 2")
        self.python_range = _ranges(document.metadata.python_versions, spanning=True)[0]
        lines = entry_lines(file, text, "package", [package.name for package in document.package])
        self._lines = dict(zip(document.package, lines, strict=True))
        has_groups = all(package.groups is not None for package in document.package)
        self._direct = None if has_groups else self._read_project()
        groups = self._direct or {group for package in document.package for group in package.groups or ()}
        self.optional = {normalise(name) for name in (*groups, *document.extras)} - {MAIN}
        for package, line in self._lines.items():
            markers = package.markers.values() if isinstance(package.markers, dict) else [package.markers]
            for marker in (*markers, *(edge.markers for _, edge in _flattened(package.dependencies))):
                parse_marker(marker, line)

    def packages_for(self, destination: Destination, extras: Collection[str]) -> list[Locked]:
        if self._direct is not None:
            return list(map(self._locked, self._reached(self._direct, destination, extras)))
        return [self._locked(package) for package in self._lines if self._is_marked_for(package, destination, extras)]

    def _is_marked_for(self, package: Package, destination: Destination, extras: Collection[str]) -> bool:
        for group in package.groups or ():
            marker = package.markers.get(group) if isinstance(package.markers, dict) else package.markers
            if normalise(group) in (MAIN, *extras):
                if destination.holds(parse_marker(marker, self._lines[package]), extras):
                    return True
        return False

    def _read_project(self) -> dict[str, Edges]:
        """The project's own requirements by group, which an older lock does not have."""
        file = os.path.join(os.path.dirname(self.file), "pyproject.toml")
        if not os.path.isfile(file):
            raise EnvauditError(f"{self.file} was written by Poetry 1, so it needs its pyproject.toml beside it")
        poetry = subtable(parse_strictly(file, read_text(file)), "tool", "poetry")
        groups = {MAIN: subtable(poetry, "dependencies"), "dev": subtable(poetry, "dev-dependencies")}
        for name in subtable(poetry, "group"):
            groups[normalise(name)] = {**groups.get(name, {}), **subtable(poetry, "group", name, "dependencies")}
        return converted(file, {name: table for name, table in groups.items() if table}, dict[str, Edges])

    def _reached(self, direct: dict[str, Edges], destination: Destination, extras: Collection[str]) -> list[Package]:
        by_name: dict[str, list[Package]] = defaultdict(list)
        for locked in self._lines:
            by_name[normalise(locked.name)].append(locked)
        own_extras = {normalise(name): names for name, names in self._document.extras.items()}
        queue = deque(_active(direct.get(group, {}), own_extras, extras) for group in (MAIN, *extras))
        reached: dict[Package, set[str]] = {}  # with the extras that are asked of it
        while queue:
            edges, asked = queue.popleft()
            for name, edge in edges:
                holds = destination.holds(parse_marker(_marker_of(edge), Line(self.file)), asked)
                if not (holds and _allows_python(edge.python, destination)):
                    continue
                package = _release_for(edge, by_name.get(normalise(name), []), destination)
                if package and (package not in reached or not reached[package].issuperset(edge.extras)):
                    reached[package] = reached.get(package, set()).union(edge.extras)
                    queue.append(_active(package.dependencies, package.extras, reached[package]))
        return list(reached)

    def _locked(self, package: Package) -> Locked:
        kind, place = package.source.get("type"), str(package.source.get("url", ""))
        files = package.files or self._document.metadata.files.get(package.name, [])
        if kind == "file":
            place = Path(os.path.abspath(Path(self.file).parent / place)).as_uri()
        is_from_an_index = kind in (None, "legacy")
        wheels = tuple(
            Download(quote(file.file) if is_from_an_index else place, hashes=hashes_by_algorithm(file.hash))
            for file in files
            if file.file.endswith(".whl")
        )
        if is_from_an_index and not files:
            raise EnvauditError(f"{self._lines[package]}: it lists no file of {package.name}; lock the project again")
        return Locked(
            normalise(package.name),
            package.version,
            self._lines[package],
            wheels,
            has_source=len(wheels) < len(files),
            index=place if kind == "legacy" else None,
            is_from_source=not (is_from_an_index or wheels),
        )


def _flattened(edges: Edges) -> Iterator[tuple[str, Edge]]:
    for name, value in edges.items():
        for edge in value if isinstance(value, list) else [value]:
            yield name, Edge(edge) if isinstance(edge, str) else edge


def _active(
    edges: Edges, extras: dict[str, list[str]], asked: Collection[str]
) -> tuple[list[tuple[str, Edge]], Collection[str]]:
    """The edges that count with these extras, and the extras for their markers."""
    listed = (text for extra in asked for text in extras.get(extra, extras.get(normalise(extra), [])))
    names = {normalise(found[0]) for found in map(NAME.match, listed) if found}
    return [(name, edge) for name, edge in _flattened(edges) if not edge.optional or normalise(name) in names], asked


def _marker_of(edge: Edge) -> str:
    platform = f"sys_platform == {edge.platform!r}" if edge.platform else None
    return " and ".join(f"({part})" for part in (edge.markers, platform) if part)


def _release_for(edge: Edge, releases: list[Package], destination: Destination) -> Package | None:
    """A lock has several releases of one package if they are for different Pythons or platforms."""

    def rank(package: Package) -> tuple[bool, bool, Version]:
        try:
            version = Version(package.version)
        except InvalidVersion:
            version = Version("0")
        is_allowed = any(found.contains(version, prereleases=True) for found in _ranges(edge.version))
        return is_allowed, _allows_python(package.python_versions, destination), version

    return max(releases, key=rank, default=None)


def _allows_python(text: str, destination: Destination) -> bool:
    return any(admits(found, destination.python) for found in _ranges(text))


def _ranges(text: str, spanning: bool = False) -> list[SpecifierSet]:
    """Poetry's ranges, of which any may hold. One that we cannot read allows all, as do several if `spanning`."""
    alternatives = text.split("||")
    try:
        ranges = [SpecifierSet(",".join(map(_clause, _clauses(alternative)))) for alternative in alternatives]
    except (InvalidSpecifier, InvalidVersion):
        return [SpecifierSet()]
    return [SpecifierSet()] if spanning and len(ranges) > 1 else ranges


def _clauses(text: str) -> list[str]:
    return re.findall(r"(?:[<>=!~^]{1,3} ?)?\d[\w.*+!]*", text)


def _clause(text: str) -> str:
    if text[0].isdigit():
        return f"=={text}"
    if text[0] not in "^~" or text.startswith("~="):
        return text
    # `^` keeps the first number that is not zero, and `~` the first two.
    release = Version(text[1:]).release
    first = next((place for place, number in enumerate(release) if number), len(release) - 1)
    kept = release[: first + 1] if text[0] == "^" else release[:2]
    return f">={text[1:]},=={'.'.join(map(str, kept))}.*"
