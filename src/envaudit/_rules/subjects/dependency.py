"""The `dependency` subject: one library that one binary needs."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from envaudit._diagnosis.cause import Cause, FilePath
from envaudit._diagnosis.context import Scene
from envaudit._model.environment import NativeFile, is_within
from envaudit._model.load import Link
from envaudit._model.package import Package
from envaudit._rules.subjects.base import Field, Location, Subject


class Dependency(Struct, frozen=True):
    file: NativeFile
    link: Link
    is_first: bool  # of its package's binaries to need that name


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
