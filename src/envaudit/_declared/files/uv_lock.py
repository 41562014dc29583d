"""uv.lock. It holds a graph, and a package is installed if a path leads to it whose markers all hold."""

import os
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from envaudit._declared.destination import Destination
from envaudit._declared.files.text import (
    converted,
    entry_lines,
    parse_marker,
    parse_python_range,
    read_text,
)
from envaudit._declared.records import Lock, Locked, hashes_by_algorithm
from envaudit._index.releases import Download
from envaudit._model.declaration import Format, Line
from envaudit._model.errors import EnvauditError
from envaudit._model.package import normalise
from envaudit._model.toml import parse_strictly

FOLDER_SOURCES = ("editable", "virtual", "directory")


class Edge(Struct):
    name: str
    version: str | None = None  # these two are given only if the lock has the name twice
    source: dict[str, str] | None = None
    marker: str | None = None
    extra: list[str] = []
    extras: list[str] = []  # the same, as the manifest calls it


class File(Struct):
    url: str | None = None
    path: str | None = None
    hash: str | None = None
    size: int = 0


class Package(Struct, rename="kebab", eq=False):
    name: str
    source: dict[str, str]
    version: str = ""
    resolution_markers: list[str] = []
    dependencies: list[Edge] = []
    optional_dependencies: dict[str, list[Edge]] = {}
    dev_dependencies: dict[str, list[Edge]] = {}
    sdist: File | None = None
    wheels: list[File] = []

    def edges(self, extra: str | None) -> list[Edge]:
        return self.optional_dependencies.get(extra, []) if extra else self.dependencies


class Manifest(Struct, rename="kebab"):
    members: list[str] = []
    requirements: list[Edge] = []
    dependency_groups: dict[str, list[Edge]] = {}


class Document(Struct, rename="kebab"):
    version: int
    requires_python: str | None = None
    supported_markers: list[str] = []
    manifest: Manifest | None = None
    package: list[Package] = []


class UvLock(Lock):
    format = Format.UV_LOCK

    def __init__(self, file: str) -> None:
        self.file, text = file, read_text(file)
        document = converted(file, parse_strictly(file, text), Document)
        if document.version != 1:
            raise EnvauditError(f"{file} has version {document.version} of uv's format, and envaudit reads version 1")
        self.python_range = parse_python_range(document.requires_python, file)
        self._supported = [parse_marker(marker, Line(file)) for marker in document.supported_markers]
        lines = entry_lines(file, text, "package", [package.name for package in document.package])
        self._lines = dict(zip(document.package, lines, strict=True))
        self._by_name: dict[str, list[Package]] = defaultdict(list)
        for package in document.package:
            self._by_name[package.name].append(package)
        manifest = document.manifest or Manifest()
        members = [package for name in manifest.members for package in self._by_name.get(name, ())]
        self._roots = self._find_roots(document.package, members, manifest)
        self._other_members = [member for member in members if member not in self._roots]
        self.optional = {name for root in self._roots for name in (*root.optional_dependencies, *root.dev_dependencies)}
        self.optional |= {member.name for member in self._other_members}
        for package, line in self._lines.items():
            lists = [package.dependencies, *package.optional_dependencies.values(), *package.dev_dependencies.values()]
            for edge in (edge for edges in lists for edge in edges):
                parse_marker(edge.marker, line)
                self._targets(edge, line)

    def packages_for(self, destination: Destination, extras: Collection[str]) -> list[Locked]:
        if not any(map(destination.holds, self._supported or [None])):
            raise EnvauditError(f"{self.file} is locked only for other environments than {destination.name}")
        roots = [*self._roots, *(member for member in self._other_members if member.name in extras)]
        chosen = set(self._conflict_names(roots, extras))
        queue = deque((root, root.edges(None)) for root in roots)
        for root in roots:
            queue += [(root, [*root.edges(name), *root.dev_dependencies.get(name, [])]) for name in extras]
        reached: dict[tuple[Package, str | None], None] = {(root, None): None for root in roots}
        while queue:
            parent, edges = queue.popleft()
            for edge in edges:
                line = self._lines[parent]
                if not destination.holds(parse_marker(edge.marker, line), chosen):
                    continue
                package, *others = self._targets(edge, line)
                package = next((other for other in others if self._is_resolved_for(other, destination)), package)
                for extra in (None, *edge.extra, *edge.extras):
                    if (package, extra) not in reached:
                        reached[package, extra] = None
                        queue.append((package, package.edges(extra)))
        packages = (package for package, extra in reached if extra is None)
        # The project's own code is no package that the lock brings in.
        return [self._locked(one) for one in packages if one not in roots and "virtual" not in one.source]

    def _find_roots(self, packages: list[Package], members: list[Package], manifest: Manifest) -> list[Package]:
        """As `uv sync` takes them: the project beside the lock, or else the whole workspace with its own groups."""
        beside = [package for package in packages if any(package.source.get(kind) == "." for kind in FOLDER_SOURCES)]
        if beside:
            return beside
        if not (members or manifest.requirements or manifest.dependency_groups):
            raise EnvauditError(f"{self.file} does not say which of its packages is the project")
        workspace = Package("", {}, dependencies=manifest.requirements, dev_dependencies=manifest.dependency_groups)
        self._lines[workspace] = Line(self.file)
        return [workspace, *members]

    def _conflict_names(self, roots: Sequence[Package], extras: Collection[str]) -> Iterator[str]:
        """Where extras conflict, uv's markers test for them under names such as `extra-3-app-gpu`."""
        for root in roots:
            project = f"{len(root.name)}-{root.name}"
            yield f"project-{project}"
            yield from (f"{kind}-{project}-{extra}" for kind in ("extra", "group") for extra in extras)

    def _targets(self, edge: Edge, line: Line) -> list[Package]:
        """Only an edge of the manifest can have several, since it gives no version."""
        named = self._by_name.get(edge.name, ())
        targets = [one for one in named if edge.version in (None, one.version) and edge.source in (None, one.source)]
        if not targets:
            raise EnvauditError(
                f"{line}: it requires {edge.name}, which the lock does not have; lock the project again"
            )
        return targets

    def _is_resolved_for(self, package: Package, destination: Destination) -> bool:
        return any(destination.holds(parse_marker(text, self._lines[package])) for text in package.resolution_markers)

    def _locked(self, package: Package) -> Locked:
        source = package.source
        wheels = tuple(
            Download(self._address(source, wheel), wheel.size, hashes=hashes_by_algorithm(wheel.hash))
            for wheel in package.wheels
        )
        index = source.get("registry")
        return Locked(
            normalise(package.name),
            package.version,
            self._lines[package],
            wheels,
            has_source=package.sdist is not None,
            index=index if index and "://" in index else None,
            is_from_source=index is None and not wheels,
        )

    def _address(self, source: dict[str, str], wheel: File) -> str:
        """A path is relative to the folder that serves as the index, and that to the lock."""
        if wheel.url:
            return wheel.url
        place = Path(self.file).parent / source.get("registry", source.get("path", "")) / (wheel.path or "")
        return Path(os.path.abspath(place)).as_uri()
