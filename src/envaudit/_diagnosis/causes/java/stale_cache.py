"""A file in JavaCPP's cache is not what its jar holds."""

import posixpath
import zlib
from collections.abc import Hashable, Iterator

from msgspec import Struct

from envaudit._diagnosis.cause import Blame, Cause, FilePath, paths
from envaudit._diagnosis.context import Scene
from envaudit._diagnosis.problem import Case
from envaudit._model.binary import Unusable
from envaudit._model.java import Artifact, Build
from envaudit._model.load import Failure, MissingLibrary, UnusableLibrary
from envaudit._model.names import leaf

CLOCK_STEP = 2  # seconds, in a zip
DAY = 24 * 3600


class StaleCache(Cause, frozen=True, kw_only=True):
    id = "stale-cache"

    reason: str
    heals: bool  # JavaCPP will extract the file again
    folder: FilePath

    def key(self) -> Hashable:
        return self.heals or self.blame.package


class Stale(Struct, frozen=True):
    artifact: Artifact
    reason: str
    heals: bool = True


def check(scene: Scene) -> Iterator[StaleCache]:
    return (_cause(path, stale) for path, stale in stale_files(scene).items())


def explain(case: Case[Failure]) -> StaleCache | None:
    """What fails only because of a stale file is that file's finding."""
    scene, failure = case.scene, case.failure
    if scene.environment.kind != "javacpp-cache":
        return None
    stale = stale_files(scene)
    involved = {case.image.binary.path}
    if isinstance(failure, MissingLibrary | UnusableLibrary):
        name, tree = leaf(failure.name), scene.system.tree
        involved.update(path for path in stale if name in (leaf(path), leaf(tree.link_target(path) or "")))
        if isinstance(case.package, Artifact) and involved.isdisjoint(stale) and name in scene.shared(_names_in_jars):
            folder = posixpath.dirname(case.image.binary.path)
            return _cause(f"{folder}/{name}", Stale(case.package, "has not been extracted"))
    else:
        involved.update(image.binary.path for image in case.image.linked)
    return next((_cause(path, stale[path]) for path in sorted(involved) if path in stale), None)


def stale_files(scene: Scene) -> dict[str, Stale]:
    return scene.shared(_stale_files)


def _stale_files(scene: Scene) -> dict[str, Stale]:
    in_jars = {(build.artifact.file_name, build.resource): build for build in _jar_builds(scene)}
    caches = [class_path for class_path in scene.environment.class_paths if class_path.is_cache]
    found = {}
    for artifact in (artifact for cache in caches for artifact in cache.artifacts):
        for path in artifact.listed:
            original = in_jars.get((artifact.file_name, path[len(artifact.path) + 1 :]))
            if stale := _staleness(scene, artifact, path, original):
                found[path] = stale
    return found


def _names_in_jars(scene: Scene) -> set[str]:
    return {leaf(build.path) for build in _jar_builds(scene)}


def _jar_builds(scene: Scene) -> list[Build]:
    return [build for class_path in scene.environment.class_paths for build in class_path.builds]


def _staleness(scene: Scene, artifact: Artifact, path: str, original: Build | None) -> Stale | None:
    """JavaCPP extracts a file again if it is absent, or differs from its entry in size or time alone."""
    tree = scene.system.tree
    entry = tree.stat(path)
    if entry is None:
        return Stale(artifact, "is a link that leads nowhere")
    if tree.link_target(path):
        return None
    if original:
        if entry.size == original.size and _checksum(scene, path) == original.crc:
            return None
        heals = entry.size != original.size or abs(entry.modified - original.modified) > CLOCK_STEP
        return Stale(artifact, "differs from the file in its jar", heals)
    content = scene.system.open_binary(path)
    if not isinstance(content, Unusable) or content.damage in ("for-building", "unreadable"):
        return None
    if content.damage in ("empty", "truncated"):
        return Stale(artifact, "is only partly extracted")
    siblings = (tree.stat(sibling) for sibling in artifact.listed if sibling != path)
    extracted = max((other.modified for other in siblings if other and other != entry), default=entry.modified)
    return Stale(artifact, "was overwritten after it was extracted") if entry.modified > extracted + DAY else None


def _checksum(scene: Scene, path: str) -> int:
    crc = 0
    for chunk in scene.system.tree.read_chunks(path):
        crc = zlib.crc32(chunk, crc)
    return crc


def _cause(path: str, stale: Stale) -> StaleCache:
    blame = Blame("optional" if stale.heals else "required", stale.artifact, paths([path]))
    return StaleCache(blame=blame, reason=stale.reason, heals=stale.heals, folder=FilePath(stale.artifact.path))
