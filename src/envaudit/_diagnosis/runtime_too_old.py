"""The C, C++, Fortran or OpenMP runtime that is found lacks a version that is needed."""

import re
from collections.abc import Iterable

from envaudit._diagnosis.cause import Cause, FilePath, paths
from envaudit._diagnosis.shortfall import Shortfall
from envaudit._knowledge.manylinux import newest_tag_within, oldest_tag_with, version_numbers

RUNTIME_VERSION = re.compile(r"(GLIBC|GLIBCXX|CXXABI|GCC|GOMP|OMP|GFORTRAN|LIBATOMIC)_(\d[\d.]*|ABI_\w+)")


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


def explain(case: Shortfall) -> RuntimeTooOld | None:
    wanted = case.versions or filter(None, [case.version])
    needed = _in_order(version for version in wanted if RUNTIME_VERSION.fullmatch(version))
    if not needed or case.provider is None:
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


def _in_order(versions: Iterable[str]) -> list[str]:
    return sorted(versions, key=lambda name: (name.partition("_")[0], version_numbers(name), name))
