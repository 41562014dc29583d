"""The subjects that describe what is in an environment."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from envaudit._diagnosis.cause import Cause, FilePath, Symbol
from envaudit._diagnosis.duplicate_library import LibraryGroup, library_groups
from envaudit._diagnosis.scene import Scene
from envaudit._model.binary import Binary
from envaudit._model.environment import KINDS, NativeFile, is_within
from envaudit._model.load import Link
from envaudit._model.names import library_version
from envaudit._model.package import Package
from envaudit._model.report import Duplicate
from envaudit._model.text import encodable
from envaudit._rules.subject import Field, Location, Record, Subject


class Native(Struct, frozen=True):
    file: NativeFile
    binary: Binary


class Dependency(Struct, frozen=True):
    file: NativeFile
    link: Link
    is_first: bool  # of its package's binaries to need that name


def _natives(scene: Scene, causes: Sequence[Cause]) -> list[Native]:
    return [Native(file, file.binary) for file in scene.environment.files if file.binary]


def _imports(binary: Binary) -> list[str]:
    return [name for group in binary.imports for name in group.names]


def _newest(binary: Binary, prefix: str) -> str | None:
    matches = (re.fullmatch(rf"{prefix}_(\d[\d.]{{0,20}})", group.version or "") for group in binary.imports)
    return _highest(match[1] for match in matches if match)


def _highest(versions: Iterable[str]) -> str | None:
    return max(versions, key=lambda text: [int(part or 0) for part in text.split(".")], default=None)


def _cxx_abi(binary: Binary) -> str | None:
    """By what it imports from the standard library."""
    names = "\n".join(_imports(binary))
    if "St3__1" in names:
        return "libc++"
    if "St7__cxx11" in names or "B5cxx11" in names:
        return "new"
    return "old" if "_ZNSs" in names or "_ZNKSs" in names else None


BINARY = Subject(
    "binary",
    {
        "path": Field("path", lambda it, _: FilePath(it.file.path)),
        "name": Field("text", lambda it, _: it.file.name),
        "soname": Field("text", lambda it, _: it.binary.soname),
        "family": Field("text", lambda it, scene: scene.knowledge.family_of(it.file.name).name),
        "type": Field(
            "text",
            lambda it, _: "module" if it.file.module else "program" if it.binary.is_executable else "library",
            choices=("module", "program", "library"),
        ),
        "format": Field("text", lambda it, _: it.binary.format, choices=("elf", "macho", "pe")),
        "arch": Field("text", lambda it, _: it.binary.arch),
        "size": Field("number", lambda it, _: it.binary.size),
        "package": Field("name", lambda it, _: it.file.owner and it.file.owner.name),
        "package_version": Field("version", lambda it, _: it.file.owner and it.file.owner.version),
        "installer": Field("text", lambda it, _: it.file.owner and it.file.owner.installer),
        "needs": Field("text", lambda it, _: [need.name for need in it.binary.needs], many=True),
        "search_paths": Field("text", lambda it, _: it.binary.search_paths, many=True),
        "imports": Field(
            "symbol",
            lambda it, _: map(Symbol, sorted(_imports(it.binary))),
            many=True,
            search=lambda it, prefix: it.binary.imports_starting(prefix),
        ),
        "exports": Field(
            "symbol",
            lambda it, _: map(Symbol, sorted(set(it.binary.exports()))),
            many=True,
            search=lambda it, prefix: it.binary.exports(prefix),
        ),
        "glibc": Field("version", lambda it, _: _newest(it.binary, "GLIBC")),
        "glibcxx": Field("version", lambda it, _: _newest(it.binary, "GLIBCXX")),
        "cxx_abi": Field("text", lambda it, _: _cxx_abi(it.binary), choices=("new", "old", "libc++")),
    },
    _natives,
    lambda it, _: Location(it.file.owner, [it.file.path]),
)


def _dependencies(scene: Scene, causes: Sequence[Cause]) -> Iterator[Dependency]:
    """As the first root that loads each binary resolves them."""
    seen = set()
    firsts: dict[tuple[Package | None, str], NativeFile] = {}
    for outcome in scene.judgement.outcomes:
        for image in outcome.load.closure:
            if image.binary not in seen and (file := scene.environment.file_of(image.binary)):
                seen.add(image.binary)
                for link in image.links.values():
                    yield Dependency(file, link, firsts.setdefault((file.owner, link.name), file) is file)


def _is_inside(dependency: Dependency, scene: Scene) -> bool:
    image, environment = dependency.link.image, scene.environment
    return bool(image and (environment.file_of(image.binary) or is_within(image.binary.path, environment.path)))


def _provider(dependency: Dependency, scene: Scene) -> str | None:
    owner = scene.environment.owner_of(dependency.link.image.binary) if dependency.link.image else None
    return owner.name if owner else None


DEPENDENCY = Subject(
    "dependency",
    {
        "binary": Field("path", lambda it, _: FilePath(it.file.path)),
        "package": Field("name", lambda it, _: it.file.owner and it.file.owner.name),
        "package_version": Field("version", lambda it, _: it.file.owner and it.file.owner.version),
        "name": Field("text", lambda it, _: it.link.name),
        "family": Field("text", lambda it, scene: scene.knowledge.family_of(it.link.name).name),
        "found": Field("flag", lambda it, _: it.link.image is not None or it.link.unseen),
        "resolved": Field("path", lambda it, _: it.link.image and FilePath(it.link.image.binary.path)),
        "inside": Field("flag", _is_inside),
        "first": Field("flag", lambda it, _: it.is_first),
        "provider": Field("name", _provider),
        "standard": Field("flag", lambda it, scene: scene.loader.is_system_library(it.link.name)),
    },
    _dependencies,
    lambda it, _: Location(
        it.file.owner,
        [it.file.path],
        missing=() if it.link.image or it.link.unseen else [it.link.name],
        related=[it.link.image.binary.path] if it.link.image else (),
        identity=it.link.name,
    ),
)


def _other_packages(package: Package, scene: Scene) -> Iterable[Record]:
    return (record for record in scene.shared(_package_records) if record.item is not package)


def _package_records(scene: Scene) -> list[Record]:
    return [Record(PACKAGE, package, scene) for package in scene.environment.packages]


def _binaries(package: Package, scene: Scene) -> list[Binary]:
    return [file.binary for file in scene.environment.files_of(package) if file.binary]


def _newest_in(prefix: str) -> Field:
    def get(package: Package, scene: Scene) -> str | None:
        return _highest(filter(None, (_newest(binary, prefix) for binary in _binaries(package, scene))))

    return Field("version", get)


def _needs(package: Package, scene: Scene) -> list[str]:
    return sorted({need.name for binary in _binaries(package, scene) for need in binary.needs})


def _families(files: Iterable[NativeFile], scene: Scene) -> list[str]:
    libraries = (file for file in files if file.binary and not (file.module or file.binary.is_executable))
    return sorted({scene.knowledge.family_of(file.name).name for file in libraries})


PACKAGE = Subject(
    "package",
    {
        "name": Field("name", lambda it, _: it.name),
        "version": Field("version", lambda it, _: it.version),
        "installer": Field("text", lambda it, _: it.installer),
        "binaries": Field("number", lambda it, scene: len(_binaries(it, scene))),
        "size": Field("number", lambda it, scene: sum(binary.size for binary in _binaries(it, scene))),
        "families": Field("text", lambda it, scene: _families(scene.environment.files_of(it), scene), many=True),
        "needs": Field("text", _needs, many=True),
        "glibc": _newest_in("GLIBC"),
        "glibcxx": _newest_in("GLIBCXX"),
        "requires": Field("name", lambda it, _: [one.name for one in it.requirements if not one.is_extra], many=True),
        "installed": Field("packages", _other_packages, many=True),
    },
    lambda scene, _: scene.environment.packages,
    lambda it, _: Location(it),
)


def _owners(group: LibraryGroup) -> list[str]:
    return list(dict.fromkeys(file.owner.name for file in group.copies if file.owner))


def _sizes(group: LibraryGroup) -> list[int]:
    return [file.binary.size for file in group.copies if file.binary]


def _versions(group: LibraryGroup) -> list[str]:
    names = (file.name for file in group.copies)
    return sorted(set(filter(None, map(library_version, names))))


def duplicates(scene: Scene) -> list[Duplicate]:
    """The families that several packages bundle, the largest first."""
    found = [
        Duplicate(
            family=encodable(group.family.name),
            copies=len(group.copies),
            packages=list(map(encodable, _owners(group))),
            size=sum(_sizes(group)),
            wasted=_wasted(group),
        )
        for group in scene.shared(library_groups)
        if len(_owners(group)) > 1
    ]
    return sorted(found, key=lambda duplicate: -duplicate.size)


def _wasted(group: LibraryGroup) -> int:
    return sum(_sizes(group)) - max(_sizes(group))


LIBRARY_GROUP = Subject(
    "library-group",
    {
        "family": Field("text", lambda it, _: it.family.name),
        "copies": Field("number", lambda it, _: len(it.copies)),
        "files": Field("path", lambda it, _: [FilePath(file.path) for file in it.copies], many=True),
        "packages": Field("name", lambda it, _: _owners(it), many=True),
        "package_count": Field("number", lambda it, _: len(_owners(it))),
        "versions": Field("version", lambda it, _: _versions(it), many=True),
        "size": Field("number", lambda it, _: sum(_sizes(it))),
        "wasted": Field("number", lambda it, _: _wasted(it)),
    },
    lambda scene, _: scene.shared(library_groups),
    lambda it, _: Location(files=[file.path for file in it.copies]),
)

ENVIRONMENT = Subject(
    "environment",
    {
        "kind": Field("text", lambda it, _: it.kind, choices=KINDS),
        "platform": Field("text", lambda it, _: it.system.platform.name),
        "python": Field("version", lambda it, _: it.python and it.python.version_text),
        "binaries": Field("number", lambda it, _: sum(1 for file in it.files if file.binary)),
        "families": Field("text", lambda it, scene: _families(it.files, scene), many=True),
        "installed": Field("packages", lambda _, scene: scene.shared(_package_records), many=True),
    },
    lambda scene, _: [scene.environment],
    lambda it, _: Location(),
)
