"""A Python distribution in a site-packages directory, known by its dist-info or egg-info."""

import base64
import binascii
import csv
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import unquote

import msgspec

from envaudit._model.package import ListedFile, Package, Requirement
from envaudit._model.tree import Tree
from envaudit._model.urls import Url
from envaudit._scanners.python.requirement_text import read_requirement
from envaudit._scanners.walk import hinted_lines, may_be_native, walk

if TYPE_CHECKING:
    from importlib_metadata import Distribution as Metadata

METADATA_DIRECTORY = re.compile(r"(?P<name>[^-]+)(?:-(?P<version>[^-]+))?(?:-.*)?\.(?:dist|egg)-info", re.IGNORECASE)
REQUIRES = re.compile(r"^Requires-Dist:(.*(?:\n[ \t].*)*)", re.IGNORECASE | re.MULTILINE)


class DirectUrl(msgspec.Struct):
    url: str
    dir_info: dict[str, bool] = {}
    vcs_info: dict[str, str] = {}
    archive_info: dict[str, object] | None = None
    subdirectory: str | None = None


class Distribution(Package):
    def __init__(self, tree: Tree, directory: str, name: str, version: str | None) -> None:
        self._tree = tree
        self.directory = self.record_path = directory
        self.site: str = posixpath.dirname(directory)
        self.source_directories: list[str] = []  # where its code is, if the record does not list it
        installer = (self._text("INSTALLER") or "").strip().lower().partition(" ")[0]
        super().__init__(name.replace("_", "-"), version or self._stated_version(), installer or None)
        self.listed = [path for path, _ in self._rows(hinted_lines(self._record())) if may_be_native(path)]

    @cached_property
    def requirements(self) -> Sequence[Requirement]:
        return list(filter(None, map(read_requirement, self.stated_requirements())))

    @cached_property
    def import_names(self) -> frozenset[str]:
        lines = self._record().split("\n")
        tops = {line.partition(",")[0].partition("/")[0] for line in lines if ".py" in line or ".so" in line}
        names = {top.partition(".")[0] for top in tops if not top.endswith((".libs", "-info"))}
        names.update((self._text("top_level.txt") or "").split())
        names.update(posixpath.basename(directory) for directory in self.source_directories)
        return frozenset(name for name in names if name.isidentifier() and name != "__pycache__")

    @cached_property
    def sources(self) -> Sequence[str]:
        # Every scan asks for these, and a CSV reader would be slow. A module's path has nothing that needs quotes.
        names = [row.rpartition("\n")[2] for row in self._record().split(".py,")[:-1]]
        site = self.site.rstrip("/")
        listed = [
            posixpath.normpath(posixpath.join(site, f"{name}.py")) if name[:1] in "./" else f"{site}/{name}.py"
            for name in names
        ]
        return listed + python_files(self._tree, self.source_directories)

    @property
    def path_files(self) -> Sequence[str]:
        names = [row.rpartition("\n")[2] for row in self._record().split(".pth,")[:-1]]
        return [f"{self.site}/{name}.pth" for name in names if "/" not in name]

    @property
    def all_files(self) -> Sequence[str]:
        listed = [path for path, _ in self._rows(self._record().split("\n"))]
        return listed or [
            directory for directory in self.source_directories if posixpath.dirname(directory) == self.site
        ]

    @cached_property
    def checksums(self) -> Mapping[str, ListedFile]:
        return {path: _listed_file(*row[1:3]) for path, row in self._rows(hinted_lines(self._record()))}

    @property
    def is_legacy_install(self) -> bool:
        return self._tree.is_file(f"{self.directory}/installed-files.txt")

    @cached_property
    def wheel_tags(self) -> Sequence[str]:
        return re.findall(r"^Tag:[ \t]*(\S+)", self._text("WHEEL") or "", re.MULTILINE)

    @cached_property
    def direct_url(self) -> Sequence[str]:
        file = f"{self.directory}/direct_url.json"
        try:
            direct = msgspec.json.decode(self._tree.read_bytes(file), type=DirectUrl)
        except (OSError, ValueError, RecursionError):
            return ()
        fragment = f"#subdirectory={direct.subdirectory}" if direct.subdirectory else ""
        if direct.vcs_info:
            url = f"{direct.vcs_info.get('vcs')}+{direct.url}@{direct.vcs_info.get('commit_id')}"
        elif direct.url.startswith("file:///") and not (fragment and direct.archive_info is not None):
            path = posixpath.join(unquote(direct.url.removeprefix("file://")), direct.subdirectory or "").rstrip("/")
            return ["--editable", Url(path)] if direct.dir_info.get("editable") else [Url(path)]
        else:
            url = direct.url
        return [Url(url + fragment, self._tree.display_path(file), has_variables=True)] if url[:1].isalpha() else ()

    def recorded_sha256(self, path: str) -> str | None:
        rows = (row for listed, row in self._rows(self._record().split("\n")) if listed == path)
        return next((_listed_file(*row[1:3]).sha256 for row in rows), None)

    @property
    def has_record(self) -> bool:
        return self._tree.is_file(f"{self.directory}/RECORD")

    def lists(self, name: str) -> bool:
        """Whether it installed this file at the top of site-packages."""
        return f"\n{name}," in f"\n{self._text('RECORD')}"

    def _text(self, name: str) -> str | None:
        return self._tree.read_text(f"{self.directory}/{name}")

    def _record(self) -> str:
        return (self._text("RECORD") or "").replace("\\", "/").replace("\r", "\n")

    def _rows(self, lines: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
        try:
            for row in csv.reader(lines):
                if row:
                    path = row[0] if row[0].startswith("/") else f"{self.site.rstrip('/')}/{row[0]}"
                    yield posixpath.normpath(path), row
        except csv.Error:
            return

    def _stated_version(self) -> str | None:
        found = re.search(r"^Version:[ \t]*(\S+)", self._text("METADATA") or self._text("PKG-INFO") or "", re.MULTILINE)
        return found[1] if found else None

    def stated_requirements(self) -> list[str]:
        # A wheel's headers are simple, and a full parser takes longer to import than to run.
        headers = (self._text("METADATA") or "").replace("\r\n", "\n").partition("\n\n")[0]
        if headers:
            return [" ".join(text.split()) for text in REQUIRES.findall(headers)]
        try:
            return self._metadata().requires or []
        except (OSError, ValueError, TypeError):
            return []

    def _metadata(self) -> "Metadata":
        import importlib_metadata

        read = self._text

        class InTree(importlib_metadata.Distribution):
            def read_text(self, filename: str) -> str | None:
                return read(filename)

            def locate_file(self, path: object) -> importlib_metadata.SimplePath:
                raise NotImplementedError

        return InTree()


class UnlistedPackage(Package):
    """A top-level package whose metadata is gone, as in many slimmed deployments."""

    def __init__(self, tree: Tree, directory: str) -> None:
        super().__init__(posixpath.basename(directory), None, None)
        self._tree = tree
        self._directory = directory

    @property
    def import_names(self) -> frozenset[str]:
        return frozenset({self.name})

    @cached_property
    def sources(self) -> Sequence[str]:
        return python_files(self._tree, [self._directory])


def read_distributions(tree: Tree, site: str) -> list[Distribution]:
    found = filter(None, map(METADATA_DIRECTORY.fullmatch, tree.names(site)))
    return [Distribution(tree, f"{site}/{match[0]}", match["name"], match["version"]) for match in found]


def python_files(tree: Tree, directories: Iterable[str]) -> list[str]:
    listings = (listing for top in directories for listing in walk(tree, top, []))
    return [
        f"{directory}/{name}" for directory, entries in listings for name in sorted(entries) if name.endswith(".py")
    ]


def _listed_file(checksum: str = "", size: str = "") -> ListedFile:
    algorithm, _, digest = checksum.partition("=")
    try:
        sha256 = base64.urlsafe_b64decode(digest + "==").hex() if algorithm == "sha256" else None
    except (binascii.Error, ValueError):
        sha256 = None
    return ListedFile(sha256, int(size) if size.isdecimal() and len(size) < 20 else None)
