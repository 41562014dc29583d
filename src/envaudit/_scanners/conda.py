"""A conda prefix, with the packages that pip put on top of it."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import cached_property

import msgspec
from msgspec.structs import replace

from envaudit._model.package import ListedFile, Package, Requirement, normalise
from envaudit._model.platform import Platform
from envaudit._model.tree import Tree
from envaudit._scanners.distribution import METADATA_FOLDER, Distribution
from envaudit._scanners.python_layout import read_python, site_folders, standard_library_folders
from envaudit._scanners.site_packages import add_site
from envaudit._scanners.survey import Survey
from envaudit._scanners.walk import hinted_lines, may_be_native, native_paths

SUBDIRS = {
    "linux-64": Platform("linux", "x86_64", "glibc"),
    "linux-aarch64": Platform("linux", "aarch64", "glibc"),
    "linux-ppc64le": Platform("linux", "ppc64le", "glibc"),
    "osx-64": Platform("macos", "x86_64"),
    "osx-arm64": Platform("macos", "aarch64"),
    "win-64": Platform("windows", "x86_64"),
    "win-arm64": Platform("windows", "aarch64"),
}
NOT_INSTALLED = ("pkgs", "envs", "conda-bld")  # a base prefix's cache, other environments and builds
IN_SITE = re.compile(r"site-packages/([^/]+)")


class Record(msgspec.Struct):
    name: str
    version: str
    build: str = ""
    subdir: str = ""
    depends: list[str] = []
    constrains: list[str] | None = None
    files: list[str] = []


class PathData(msgspec.Struct):
    path: str = msgspec.field(name="_path")
    sha256: str | None = None
    sha256_in_prefix: str | None = None  # installation rewrites the prefix inside some files
    size_in_bytes: int | None = None


class Paths(msgspec.Struct):
    paths: list[PathData] = []


class DetailedRecord(msgspec.Struct):
    paths_data: Paths | None = None


class CondaPackage(Package):
    def __init__(self, tree: Tree, prefix: str, record_path: str) -> None:
        self._tree, self._prefix, self._record_path = tree, prefix, record_path
        self.record = msgspec.json.decode(tree.read_bytes(record_path), type=Record)
        super().__init__(self.record.name, self.record.version, "conda")
        files = "\n".join(self.record.files).replace("\\", "/")
        self.record.files = []
        self._site_entries = set(IN_SITE.findall(files))
        self.metadata_folders = {name for name in self._site_entries if METADATA_FOLDER.fullmatch(name)}
        self.aliases.update(normalise(name.partition("-")[0]) for name in self.metadata_folders)
        self.listed = [f"{prefix}/{file}" for file in hinted_lines(files) if may_be_native(file)]

    @cached_property
    def requirements(self) -> Sequence[Requirement]:
        """A constraint binds only if the package is installed, as an extra does."""
        stated = [(text, "") for text in self.record.depends]
        stated += [(text, "extra == 'constraint'") for text in self.record.constrains or ()]
        words = [([*text.split(), "", ""], marker) for text, marker in stated]
        return [Requirement(normalise(name), _specifier(version), marker) for (name, version, *_), marker in words]

    @cached_property
    def import_names(self) -> frozenset[str]:
        names = (name.removesuffix(".py") if name.endswith(".py") else name for name in self._site_entries)
        return frozenset(name for name in names if name.isidentifier() and name != "__pycache__")

    @cached_property
    def sources(self) -> Sequence[str]:
        if not self._site_entries:
            return ()
        try:
            files = msgspec.json.decode(self._tree.read_bytes(self._record_path), type=Record).files
        except (OSError, ValueError):
            return ()
        return [f"{self._prefix}/{file}".replace("\\", "/") for file in files if file.endswith(".py")]

    @cached_property
    def checksums(self) -> Mapping[str, ListedFile]:
        try:
            paths = msgspec.json.decode(self._tree.read_bytes(self._record_path), type=DetailedRecord).paths_data
        except (OSError, ValueError, RecursionError):
            return {}
        return {
            f"{self._prefix}/{data.path}": ListedFile(data.sha256_in_prefix or data.sha256, data.size_in_bytes)
            for data in (paths.paths if paths else ())
        }

    def installed(self, distribution: Distribution) -> bool:
        """Whether this package put the distribution there, and no other installer has replaced it."""
        if distribution.folder.rpartition("/")[2] not in self.metadata_folders:
            return False
        if distribution.installer in (None, "conda"):
            return True
        # Some recipes leave pip's name in the file.
        marker = f"{distribution.folder}/INSTALLER"
        listed = self.checksums.get(marker)
        try:
            digest = hashlib.sha256(self._tree.read_bytes(marker)).hexdigest()
        except OSError:
            return False
        return listed is not None and listed.sha256 in (None, digest)


def is_conda(tree: Tree, path: str, names: list[str]) -> bool:
    return "conda-meta" in names


def scan_conda(tree: Tree, path: str, version: tuple[int, int] | None) -> Survey:
    survey = Survey("conda", path)
    packages = []
    for name in tree.names(f"{path}/conda-meta"):
        if name.endswith(".json"):
            try:
                packages.append(CondaPackage(tree, path, f"{path}/conda-meta/{name}"))
            except (OSError, ValueError, RecursionError) as error:
                survey.unchecked.append(f"conda-meta/{name} is not a package record: {error}")
    survey.platform = next((SUBDIRS[found.record.subdir] for found in packages if found.record.subdir in SUBDIRS), None)
    stated = next(
        (re.match(r"(\d)\.(\d{1,3})", found.version or "") for found in packages if found.key == "python"), None
    )
    python = read_python(tree, path, (int(stated[1]), int(stated[2])) if stated else version)
    is_for_windows = survey.platform is not None and survey.platform.os == "windows"
    survey.python = replace(
        python,
        interpreter=python.interpreter
        or (f"{path}/{'python.exe' if is_for_windows else 'bin/python'}" if stated else None),
        import_folders=tuple(standard_library_folders(tree, python)),
        installer=_installer(tree, path),
    )
    others = {f"{path}/{name}" for name in NOT_INSTALLED}
    survey.paths = native_paths(tree, path, survey.unchecked, lambda folder, _: folder in others)
    for site in site_folders(tree, path, python.version):
        add_site(survey, tree, site)
    by_alias = {alias: package for package in packages for alias in package.aliases}
    by_pip = [
        found
        for found in survey.packages
        if not (isinstance(found, Distribution) and found.key in by_alias and by_alias[found.key].installed(found))
    ]
    survey.packages = [*packages, *by_pip]
    survey.owners = {folder: owner for folder, owner in survey.owners.items() if owner in by_pip}
    return survey


def _installer(tree: Tree, path: str) -> str:
    """The tool that last changed the prefix."""
    commands = re.findall(r"^# cmd: (\S+)", tree.read_text(f"{path}/conda-meta/history") or "", re.MULTILINE)
    return next((tool for tool in ("micromamba", "mamba") if commands and tool in commands[-1][-16:]), "conda")


def _specifier(version: str) -> str:
    return f"=={version}" if version[:1].isdigit() else version.strip("*") and version
