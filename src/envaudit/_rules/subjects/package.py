"""The `package` subject: one installed package."""

from collections.abc import Iterable

from envaudit._diagnosis.context import Scene
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.package import Package
from envaudit._rules.subjects.base import Field, Location, Record, Subject
from envaudit._rules.subjects.binary import highest, newest_version


def _other_packages(package: Package, scene: Scene) -> Iterable[Record]:
    return (record for record in scene.shared(package_records) if record.item is not package)


def package_records(scene: Scene) -> list[Record]:
    return [Record(PACKAGE, package, scene) for package in scene.environment.packages]


def _binaries(package: Package, scene: Scene) -> list[Binary]:
    return [file.binary for file in scene.environment.files_of(package) if file.binary]


def _newest_in(prefix: str) -> Field:
    def get(package: Package, scene: Scene) -> str | None:
        return highest(filter(None, (newest_version(binary, prefix) for binary in _binaries(package, scene))))

    return Field("version", get)


def _needs(package: Package, scene: Scene) -> list[str]:
    return sorted({need.name for binary in _binaries(package, scene) for need in binary.needs})


def families(files: Iterable[NativeFile], scene: Scene) -> list[str]:
    libraries = (file for file in files if file.binary and file.type == "library")
    return sorted({scene.knowledge.family_of(file.name).name for file in libraries})


PACKAGE = Subject(
    "package",
    {
        "name": Field("name", lambda it, _: it.name),
        "version": Field("version", lambda it, _: it.version),
        "installer": Field("text", lambda it, _: it.installer),
        "binaries": Field("number", lambda it, scene: len(_binaries(it, scene))),
        "size": Field("number", lambda it, scene: sum(binary.size for binary in _binaries(it, scene))),
        "families": Field("text", lambda it, scene: families(scene.environment.files_of(it), scene), many=True),
        "needs": Field("text", _needs, many=True),
        "glibc": _newest_in("GLIBC"),
        "glibcxx": _newest_in("GLIBCXX"),
        "requires": Field("name", lambda it, _: [one.name for one in it.requirements if not one.is_extra], many=True),
        "installed": Field("packages", _other_packages, many=True),
    },
    lambda scene, _: scene.environment.packages,
    lambda it, _: Location(it),
)
