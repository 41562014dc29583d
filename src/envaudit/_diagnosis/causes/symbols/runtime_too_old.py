"""The C, C++, Fortran or OpenMP runtime that is found lacks a version that is needed."""

import re
from collections.abc import Iterable, Iterator

from envaudit._diagnosis.cause import Cause, FilePath, paths
from envaudit._diagnosis.context import Scene
from envaudit._diagnosis.problem import Case
from envaudit._diagnosis.symbol_problem import Shortfall
from envaudit._formats.macho.binary import MachOBinary
from envaudit._knowledge.manylinux import newest_tag_within, oldest_tag_with, version_numbers
from envaudit._model.load import Refusal

RUNTIME_VERSION = re.compile(r"(GLIBC|GLIBCXX|CXXABI|GCC|GOMP|OMP|GFORTRAN|LIBATOMIC)_(\d[\d.]*|ABI_\w+)")
FIRST_MACOS = {"aarch64": (11, 0)}


class RuntimeTooOld(Cause, frozen=True, kw_only=True):
    id = "runtime-too-old"

    runtime: str  # the name of the library
    found: FilePath | None = None
    found_by: str | None = None
    has: str | None = None  # its newest version
    newer_copy: FilePath | None = None  # one that would do, later in the search
    newer_provider: str | None = None  # a requirement for any later release of the provider
    needed_tag: str | None = None
    fitting_tag: str | None = None
    reason: str | None = None


def explain(case: Shortfall) -> RuntimeTooOld | None:
    wanted = case.versions or filter(None, [case.version])
    needed = _in_order(version for version in wanted if RUNTIME_VERSION.fullmatch(version))
    if not needed or case.provider is None or not case.certain:
        return None
    scene, found = case.scene, case.provider.binary
    prefix = needed[-1].partition("_")[0]
    has = _in_order(
        name for name in found.versions if RUNTIME_VERSION.fullmatch(name) and name.startswith(f"{prefix}_")
    )
    newer = case.later_copy()
    owner = scene.environment.owner_of(found)
    arch = scene.system.platform.arch
    return RuntimeTooOld(
        blame=case.blame(),
        provider=owner,
        missing=(*reversed(needed), *sorted(case.symbols)),
        related=paths(binary.path for binary in (found, newer) if binary),
        runtime=case.provider_name,
        found=FilePath(found.path),
        found_by=case.provider.found.rule,
        has=has[-1] if has else None,
        newer_copy=FilePath(newer.path) if newer else None,
        newer_provider=f"{owner.name}>{owner.version}" if owner else None,
        needed_tag=oldest_tag_with(needed, arch),
        fitting_tag=newest_tag_within(has[-1], arch) if has else None,
    )


def explain_refusal(case: Case[Refusal]) -> RuntimeTooOld | None:
    """It loads, and crashes later."""
    failure = case.failure
    found = case.image.links[failure.name].image if failure.reason == RuntimeTooOld.id and failure.name else None
    if found is None:
        return None
    return RuntimeTooOld(
        blame=case.blame(proven=False),
        provider=case.scene.environment.owner_of(found.binary),
        related=paths([found.binary.path]),
        runtime=found.binary.name,
        found=FilePath(found.binary.path),
        found_by=found.found.rule,
        reason=failure.detail,
    )


def check(scene: Scene) -> Iterator[RuntimeTooOld]:
    """A wheel whose tag promises an older macOS than its files are built for."""
    for file, binary in scene.libraries:
        if isinstance(binary, MachOBinary) and binary.oldest_macos and file.owner:
            tags = (re.search(r"macosx_(\d{1,3})_(\d{1,3})_", tag) for tag in file.owner.wheel_tags)
            promised = min(((int(tag[1]), int(tag[2])) for tag in tags if tag), default=binary.oldest_macos)
            if binary.oldest_macos > max(promised, FIRST_MACOS.get(binary.arch, promised)):
                needed, has = ("{}.{}".format(*release) for release in (binary.oldest_macos, promised))
                blame = scene.blame(file, "unreached", proven=False)
                yield RuntimeTooOld(blame=blame, missing=(f"macOS {needed}",), runtime="macOS", has=has)


def _in_order(versions: Iterable[str]) -> list[str]:
    return sorted(versions, key=lambda name: (name.partition("_")[0], version_numbers(name), name))
