"""Finds a package's origin where no file states it: only an index that has the very build that is installed will do."""

import csv
import posixpath
import re
from collections.abc import Callable, Sequence, Set
from threading import RLock

from msgspec.structs import replace
from packaging.tags import Tag

from envaudit._host.paths import tree_path
from envaudit._model.environment import Environment
from envaudit._model.errors import EnvauditError
from envaudit._model.package import Package
from envaudit._model.platform import tagged_platforms
from envaudit._model.tree import Tree
from envaudit._packaging.indexes import PYPI, Index
from envaudit._packaging.origins import Origins
from envaudit._packaging.releases import Download, Release
from envaudit._packaging.sdists import UnreadableSdist, as_in_a_record, fetch_sdist, python_file_hashes
from envaudit._packaging.tags import best_wheel, parse_tags, python_of, tags_of
from envaudit._packaging.uv.client import OLDEST_PYTHON, IndexClient
from envaudit._sources.directory import LinkedDirectoryTree

MAX_BUILDS = 3  # of one version and platform that are compared
BUILD_NUMBER = re.compile(r"Build: (\w+)")
LARGEST_SEARCHED = 32 << 20
EMPTY_FILE = "sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU"  # which anybody's package may have


class UnknownOrigin(EnvauditError):
    """It cannot be told where a package came from, so nothing may take its place."""

    def __init__(self, key: str, reason: str) -> None:
        super().__init__(reason)
        self.key = key


class OriginSearch:
    """Its methods raise UnknownOrigin, or IndexUnavailable."""

    def __init__(
        self, environment: Environment, origins: Origins, client: IndexClient, on_fetch: Callable[[Release], None]
    ) -> None:
        self._environment = environment
        self._origins = origins
        self._client = client
        self._on_fetch = on_fetch
        self._lock = RLock()  # a search for versions asks from several threads
        self._likely: dict[str, Index] = {}
        self._proven: dict[str, Index] = {}
        self._unknown: dict[str, str] = {}

    def likely(self, package: Package) -> Index:
        """The only index that can be its origin. The proof takes a download, so it waits until it is needed."""
        with self._lock:
            if package.key not in self._likely:
                self._likely[package.key] = self._search(package, needs_proof=False)
            return self._likely[package.key]

    def proven(self, package: Package) -> Index:
        with self._lock:
            return self._proven.get(package.key) or self._search(package, needs_proof=True)

    def _search(self, package: Package, needs_proof: bool) -> Index:
        if package.key in self._unknown:
            raise UnknownOrigin(package.key, self._unknown[package.key])
        origin = self._origins.of(package.key)
        candidates = [(known, index) for known in origin.indexes for index in self._origins.askable(known)]
        for position, (known, index) in enumerate(candidates, 1):
            if origin.is_stated and len(candidates) == 1:
                return self._accept(package, known, index)
            # A later index may be a public one, which must not hear of a name that an earlier one has.
            builds = self._builds_at(index, package)
            if builds and position == len(candidates) and not needs_proof:
                return index
            if any(self._is_installed(build, package, index) for build in builds):
                return self._accept(package, known, index)
        self._unknown[package.key] = _why_unknown(package, origin.indexes, was_asked=bool(candidates))
        raise UnknownOrigin(package.key, self._unknown[package.key])

    def _accept(self, package: Package, known: Index, asked: Index) -> Index:
        self._origins.found[package.key] = known
        self._proven[package.key] = asked
        return asked

    def _builds_at(self, index: Index, package: Package) -> list[Release]:
        """The files of its version that it may have been installed from, each as a release of its own."""
        client = self._client.at(index)
        pin = f"{package.key}=={package.version}"
        tags = parse_tags(package.wheel_tags)
        # uv does not list the wheels for Pythons before the one that it is asked about.
        pythons = [python for python in map(python_of, tags) if python and python[1]]
        is_abi3 = any("-abi3-" in tag for tag in package.wheel_tags)
        if pythons and not is_abi3:
            client = client.for_python(max(pythons))
        release = client.newest([pin]).get(package.key)
        if release is None:
            return []
        if not package.is_fetched:
            return [release]
        alike = _wheels_like(package, release.wheels)
        if not tags and (fitting := best_wheel(self._environment.machine, release.wheels)):
            # Some wheels were published with a malformed tag inside.
            alike = [wheel for wheel in release.wheels if tags_of(wheel.name) == tags_of(fitting.name)]
        wheels = sorted(alike, key=lambda wheel: not self._has_the_build_number_of(package, wheel))[:MAX_BUILDS]
        builds = [replace(release, wheels=(wheel,), sdist=None) for wheel in wheels]
        if release.sdist and (_may_be_built_here(package, release.wheels) or _is_unknown_to_uv(tags)):
            builds.insert(0, replace(release, wheels=()))
        return builds

    def _has_the_build_number_of(self, package: Package, wheel: Download) -> bool:
        """A project may publish one wheel again and again, under ever higher numbers."""
        stated = BUILD_NUMBER.search(self._environment.machine.tree.read_text(f"{package.record_path}/WHEEL") or "")
        return stated is not None and wheel.name.split("-")[2:3] == [stated[1]]

    def _is_installed(self, build: Release, package: Package, index: Index) -> bool:
        if not package.is_fetched:
            return True  # we have looked it up in these indexes ourselves
        if build.sdist:
            return self._is_built_from(build, build.sdist, package, index)
        self._on_fetch(build)
        unpacked = self._client.at(index).fetch_files([build], is_quiet=True)
        for record in unpacked.site.glob("*.dist-info/RECORD"):
            published = _hashes_in(record.read_text("utf-8", "replace"))
            return _has_files(package, published, self._environment.machine.tree, tree_path(str(unpacked.site)))
        return False

    def _is_built_from(self, build: Release, sdist: Download, package: Package, index: Index) -> bool:
        """No two builds of a binary are alike, so the Python files must tell. A build may generate further ones."""
        if index == PYPI and self._names_pypis_source(package):
            return True
        self._on_fetch(build)
        try:
            published = python_file_hashes(fetch_sdist(sdist, self._client.at(index)))
        except UnreadableSdist as error:
            self._unknown[package.key] = f"{_cannot_be_told(package)}: {error}"
            raise UnknownOrigin(package.key, self._unknown[package.key]) from None
        has_a_match = False
        for path, digest in self._installed_hashes(package).items():
            candidates = published.get(posixpath.basename(path))
            if candidates is None or digest == EMPTY_FILE:
                continue
            if digest not in candidates:
                return False
            has_a_match = True
        return has_a_match

    def _installed_hashes(self, package: Package) -> dict[str, str]:
        tree = self._environment.machine.tree
        if package.is_legacy_install:
            digests = {path: tree.sha256(path) for path in package.sources}
            return {path: as_in_a_record(bytes.fromhex(digest)) for path, digest in digests.items() if digest}
        return _hashes_in(tree.read_text(f"{package.record_path}/RECORD") or "")

    def _names_pypis_source(self, package: Package) -> bool:
        """uv builds in a directory of its cache that is named for the index, and debug information records that."""
        place = re.escape(f"/pypi/{package.key}/{package.version}/")
        directory = re.compile(rf"/sdists-v\d+{place}".encode())
        binaries = [file.binary for file in self._environment.files_of(package) if file.binary]
        tree = self._environment.machine.tree
        small = (binary for binary in binaries if binary.size <= LARGEST_SEARCHED)
        return any(directory.search(tree.read(binary.path, 0, binary.size)) for binary in small)


def _may_be_built_here(package: Package, published: Sequence[Download]) -> bool:
    """An installer builds only where no wheel fits, and it never gives the result a manylinux or musllinux tag."""
    installed = parse_tags(package.wheel_tags)
    if any(tag.platform.startswith(("manylinux", "musllinux")) for tag in installed):
        return False
    return not any(tags_of(wheel.name) & installed for wheel in published)


def _is_unknown_to_uv(tags: Set[Tag]) -> bool:
    """It lists no wheel for PyPy or a very old CPython, so such a build can be compared only with the source."""
    pythons = [python_of(tag) or (0, 0) for tag in tags if tag.abi not in ("none", "abi3")]
    return bool(pythons) and max(pythons) < OLDEST_PYTHON


def _wheels_like(package: Package, wheels: Sequence[Download]) -> list[Download]:
    """Some are renamed before they are published: PyTorch's call themselves plain `linux` inside."""
    installed = parse_tags(package.wheel_tags)
    platforms = {platform for tag in installed for platform in tagged_platforms(tag.platform)}
    interpreters = {tag.interpreter for tag in installed}
    same, alike = [], []
    for wheel in wheels:
        tags = tags_of(wheel.name)
        if tags & installed:
            same.append(wheel)
        elif any(tag.platform == "any" or tagged_platforms(tag.platform) & platforms for tag in tags):
            alike.append(wheel)
    return same or sorted(
        alike, key=lambda wheel: all(tag.interpreter not in interpreters for tag in tags_of(wheel.name))
    )


def _has_files(package: Package, published: dict[str, str], tree: Tree, fetched_site: str) -> bool:
    """The installed record still tells the build where the files themselves are damaged or gone."""
    recorded = _hashes_in(tree.read_text(f"{package.record_path}/RECORD") or "")
    for path, digest in published.items():
        if path in recorded:
            if recorded[path] != digest:
                return False
        elif tree.sha256(f"{package.site}/{path}") != LinkedDirectoryTree().sha256(f"{fetched_site}/{path}"):
            return False
    return bool(published)


def _hashes_in(record: str) -> dict[str, str]:
    """Of the files that come from the wheel as they are. An installer writes scripts and most metadata itself."""
    hashes = {}
    for row in csv.reader(record.replace("\\", "/").splitlines()):
        if len(row) > 1 and row[1] and not row[0].startswith("../"):
            directory, _, name = row[0].partition("/")
            if name == "METADATA" or not directory.endswith(".dist-info"):
                hashes[row[0]] = row[1].rstrip("=")
    return hashes


def _cannot_be_told(package: Package) -> str:
    return f"the origin of {package.label} cannot be told, so it is left as it is"


def _why_unknown(package: Package, indexes: Sequence[Index], was_asked: bool) -> str:
    urls = " or ".join(index.url for index in indexes)
    start = _cannot_be_told(package)
    if not indexes:
        return f"{start}: the settings name no index"
    if not was_asked:
        return f"{start}: only the target names {urls}; add that index to your own settings for uv or pip"
    advice = "name its index with --index-url in a requirements.txt that lists it, beside the environment"
    return f"{start}: the build that is installed is not at {urls}; {advice}"
