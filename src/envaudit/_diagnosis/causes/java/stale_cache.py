"""A file in JavaCPP's cache is not what its jar holds."""

import posixpath
import zlib
from collections.abc import Hashable, Iterator
from typing import Annotated

from msgspec import Struct

from envaudit._diagnosis import messages
from envaudit._diagnosis.cause import Cause, FilePath, Impact, paths
from envaudit._diagnosis.context import AuditContext, once_per_audit
from envaudit._diagnosis.problem import LoadProblem
from envaudit._diagnosis.registry import checks_environment, explains
from envaudit._diagnosis.traits import Effect, Public
from envaudit._model.binary import Unusable
from envaudit._model.java import Artifact, JarNative
from envaudit._model.load import Failure, MissingLibrary, UnusableLibrary
from envaudit._model.names import base_name
from envaudit._model.usage import Usage

CLOCK_STEP = 2  # seconds, in a zip
DAY = 24 * 3600


class StaleCache(Cause, frozen=True, kw_only=True):
    id = "stale-cache"
    effect = Effect.NONE
    can_explain = (messages.JAVA_METHOD,)

    reason: Annotated[str, Public("What is wrong with the file")]
    heals: Annotated[bool, Public("Whether JavaCPP will extract the file again")]
    folder: Annotated[FilePath, Public("The folder of the cache that holds it")]

    def key(self) -> Hashable:
        return self.heals or self.impact.package


class Stale(Struct, frozen=True):
    artifact: Artifact
    reason: str
    heals: bool = True


@checks_environment
def check(context: AuditContext) -> Iterator[StaleCache]:
    return (_cause(path, stale) for path, stale in stale_files(context).items())


@explains(Failure, order=4)
def explain(problem: LoadProblem[Failure]) -> StaleCache | None:
    """What fails only because of a stale file is that file's finding."""
    context, failure = problem.context, problem.failure
    if not context.environment.kind.is_cache:
        return None
    stale = stale_files(context)
    involved = {problem.mapped.binary.path}
    if isinstance(failure, MissingLibrary | UnusableLibrary):
        name, tree = base_name(failure.name), context.system.tree
        involved.update(path for path in stale if name in (base_name(path), base_name(tree.link_target(path) or "")))
        if isinstance(problem.package, Artifact) and involved.isdisjoint(stale) and name in _names_in_jars(context):
            folder = posixpath.dirname(problem.mapped.binary.path)
            return _cause(f"{folder}/{name}", Stale(problem.package, "has not been extracted"))
    else:
        involved.update(mapped.binary.path for mapped in problem.mapped.linked)
    return next((_cause(path, stale[path]) for path in sorted(involved) if path in stale), None)


@once_per_audit
def stale_files(context: AuditContext) -> dict[str, Stale]:
    in_jars = {(native.artifact.file_name, native.resource): native for native in _jar_natives(context)}
    caches = [class_path for class_path in context.environment.class_paths if class_path.is_cache]
    found = {}
    for artifact in (artifact for cache in caches for artifact in cache.artifacts):
        for path in artifact.listed:
            original = in_jars.get((artifact.file_name, path[len(artifact.path) + 1 :]))
            if stale := _staleness(context, artifact, path, original):
                found[path] = stale
    return found


@once_per_audit
def _names_in_jars(context: AuditContext) -> set[str]:
    return {base_name(native.path) for native in _jar_natives(context)}


def _jar_natives(context: AuditContext) -> list[JarNative]:
    return [native for class_path in context.environment.class_paths for native in class_path.natives]


def _staleness(context: AuditContext, artifact: Artifact, path: str, original: JarNative | None) -> Stale | None:
    """JavaCPP extracts a file again if it is absent, or differs from its entry in size or time alone."""
    tree = context.system.tree
    entry = tree.stat(path)
    if entry is None:
        return Stale(artifact, "is a link that leads nowhere")
    if tree.link_target(path):
        return None
    if original:
        if entry.size == original.size and _checksum(context, path) == original.crc:
            return None
        heals = entry.size != original.size or abs(entry.modified - original.modified) > CLOCK_STEP
        return Stale(artifact, "differs from the file in its jar", heals)
    content = context.system.open_binary(path)
    if not isinstance(content, Unusable) or content.damage in ("for-building", "unreadable"):
        return None
    if content.damage in ("empty", "truncated"):
        return Stale(artifact, "is only partly extracted")
    siblings = (tree.stat(sibling) for sibling in artifact.listed if sibling != path)
    extracted = max((other.modified for other in siblings if other and other != entry), default=entry.modified)
    return Stale(artifact, "was overwritten after it was extracted") if entry.modified > extracted + DAY else None


def _checksum(context: AuditContext, path: str) -> int:
    crc = 0
    for chunk in context.system.tree.read_chunks(path):
        crc = zlib.crc32(chunk, crc)
    return crc


def _cause(path: str, stale: Stale) -> StaleCache:
    if stale.heals:
        usage = Usage("optional", "JavaCPP will extract it again")
    else:
        usage = Usage("required", "JavaCPP takes it to be current, and loads it as it is")
    impact = Impact(usage, stale.artifact, paths([path]))
    return StaleCache(impact=impact, reason=stale.reason, heals=stale.heals, folder=FilePath(stale.artifact.path))
