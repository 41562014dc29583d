"""The C, C++, Fortran or OpenMP runtime that is found lacks a version that is needed."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Self

from msgspec.structs import replace

from envaudit._diagnosis import messages
from envaudit._diagnosis.cause import Cause, FilePath, Symbol, paths
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.problem import LoadProblem
from envaudit._diagnosis.symbol_problem import SymbolProblem
from envaudit._diagnosis.traits import Effect, Public
from envaudit._fixes import suggestions_for
from envaudit._fixes.actions.loader import stop_searching
from envaudit._fixes.actions.search import Direction, Move
from envaudit._fixes.fix import Fix, manual
from envaudit._formats.pe.binary import PeBinary
from envaudit._knowledge.manylinux import newest_tag_within, oldest_tag_with, version_numbers
from envaudit._knowledge.system_files import is_redistributable
from envaudit._model.binary import Binary
from envaudit._model.load import Refusal, RefusalReason, SearchStep
from envaudit._model.text import dotted

RUNTIME_VERSION = re.compile(r"(GLIBC|GLIBCXX|CXXABI|GCC|GOMP|OMP|GFORTRAN|LIBATOMIC)_(\d[\d.]*|ABI_\w+)")


class RuntimeTooOld(Cause, frozen=True, kw_only=True):
    id = "runtime-too-old"
    effect = Effect.SYMBOL_NOT_FOUND
    can_explain = (messages.INIT_FAILED,)
    proven_by = (messages.SYSTEM_TOO_OLD,)

    runtime: Annotated[
        str, Public("The name of the library; or `tag` or `macOS`, where a wheel's tag promises too much")
    ]
    found: Annotated[FilePath | None, Public("The copy that is found")] = None
    found_by: Annotated[str | None, Public("The step of the search that found it")] = None
    has: Annotated[str | None, Public("Its newest version")] = None
    newer_copy: Annotated[FilePath | None, Public("A copy that would do, later in the search")] = None
    newer_provider: Annotated[str | None, Public("A requirement for any later release of the provider")] = None
    needed_tag: Annotated[str | None, Public("The oldest manylinux tag that has the needed versions")] = None
    fitting_tag: Annotated[str | None, Public("The newest manylinux tag that the copy serves")] = None
    reason: Annotated[str | None, Public("What goes wrong, if the file does load")] = None
    needed_macos: str | None = None  # the newest release that any of the files needs
    lacking: tuple[Symbol, ...] = ()  # what the libc++ of the older macOS does not have
    is_this_mac: bool = False  # `has` is the release of the Mac that was inspected, and not that of a tag
    is_in_windows: bool = False  # the copy is in the System32 of the machine that was inspected

    @classmethod
    def merge(cls, causes: Sequence[Self]) -> Self:
        needed = [cause.needed_macos for cause in causes if cause.needed_macos]
        newest = max(needed, key=lambda release: list(map(int, release.split("."))), default=None)
        return replace(super().merge(causes), needed_macos=newest)

    def fixes(self, context: AuditContext) -> Iterator[Fix]:
        if self.is_this_mac:
            yield from self._fixes_for_this_mac(context)
            return
        if self.is_in_windows:
            yield from self._fixes_for_this_windows(context)
            return
        if self.runtime in ("tag", "macOS"):
            yield from self._fixes_for_a_tag(context)
            return
        suggest = suggestions_for(self, context)
        package, provider = self.impact.package, self.provider
        if context.machine.platform.os == "windows" and context.environment.holds_to_its_tags(provider):
            yield manual("run delvewheel repair again, with the redistributable of the toolset that built the wheel")
            return
        if self.found and self.newer_copy and self.found_by == SearchStep.LD_LIBRARY_PATH:
            action = stop_searching(context, "LD_LIBRARY_PATH", posixpath.dirname(self.found))
            yield Fix("take the old copy's directory out of LD_LIBRARY_PATH", [action])
        elif self.found and self.newer_copy and provider is None:
            yield manual(f"delete {context.environment.typed_path(self.found)}, so that the newer copy is used")
        if package and self.is_about_java:
            yield manual(f"use an older version of {package.name}, built for older systems")
        if context.machine.platform.os == "windows" and (advice := suggest.how_to_get([self.runtime])):
            yield manual(f"{advice}, and delete the old copy if a package brought it")
        if context.machine.platform.os == "linux":
            yield from self._fixes_for_an_old_system(context)
        yield from suggest.meet_requirements()
        moves = []
        if provider:
            moves.append(Move(provider, Direction.NEWER))
            if provider.is_from_conda:
                yield suggest.change_version(f"install a newer {provider.name}", provider, f">{provider.version}")
            else:
                yield suggest.upgrade(
                    f"install a newer version of {provider.name}, which brings the old copy", provider
                )
        if package:
            # A wheel that needs more than its tag says was published broken, which a later release may have put right.
            is_tagged_wrongly = provider is None and not suggest.reinstalling_may_help
            moves.append(Move(package, None if is_tagged_wrongly else Direction.OLDER))
        yield from suggest.find_versions(*moves)

    def _fixes_for_a_tag(self, context: AuditContext) -> Iterator[Fix]:
        if self.runtime == "tag":
            if self.needed_tag:
                yield manual(f"tag the wheel {self.needed_tag}, as auditwheel repair would")
            yield manual(f"build it in the {self.has} image")
        elif package := self.published_package(context):
            yield manual(
                f"if every Mac that will run it has macOS {self.needed_macos} or later, there is nothing to do; "
                f"for an older Mac, use another version of {package.name}"
            )
        else:
            yield manual(
                f"build all of its files with MACOSX_DEPLOYMENT_TARGET={self.has}, or tag the wheel for a later macOS"
            )

    def _fixes_for_this_mac(self, context: AuditContext) -> Iterator[Fix]:
        suggest, package = suggestions_for(self, context), self.published_package(context)
        if package is None:
            yield manual(f"build it with MACOSX_DEPLOYMENT_TARGET={self.has}")
        elif self.is_about_java or package.is_from_conda:
            yield manual(f"use an older version of {package.name}, built for older systems")
        else:
            if suggest.reinstalling_may_help:
                yield suggest.reinstall(
                    f"reinstall {package.name} on this Mac, so that the installer picks a wheel that fits or builds one"
                )
            yield from suggest.find_versions(Move(package, Direction.OLDER))
        yield manual(f"update this Mac to macOS {self.needed_macos} or later")

    def _fixes_for_this_windows(self, context: AuditContext) -> Iterator[Fix]:
        suggest, package = suggestions_for(self, context), self.published_package(context)
        if is_redistributable(self.runtime) and (advice := suggest.how_to_get([self.runtime])):
            yield manual(advice)
        else:
            yield manual("update Windows")
        if package and not self.is_about_java:
            yield from suggest.find_versions(Move(package, Direction.OLDER))

    def _fixes_for_an_old_system(self, context: AuditContext) -> Iterator[Fix]:
        suggest = suggestions_for(self, context)
        package, is_installed = self.impact.package, context.environment.kind.is_installed
        if package is None:
            yield manual(f"rebuild {context.environment.typed_path(self.file)} on this system or an older one")
        if self.newer_copy or self.provider:
            return  # the system itself is not at fault
        if package and not self.is_about_java:
            if not suggest.reinstalling_may_help and self.published_package(context):
                yield manual(f"use another version of {package.name}, built for older systems")
            elif suggest.reinstalling_may_help and is_installed and not package.is_from_conda:
                yield suggest.reinstall(
                    f"reinstall {package.name} on this system, "
                    "so that the installer picks a wheel that fits or builds one"
                )
        if is_installed:
            yield manual("move to a newer version of the operating system or base image")


def explain(problem: SymbolProblem) -> RuntimeTooOld | None:
    wanted = problem.versions or [problem.version or ""]
    needed = _runtime_versions(wanted)
    if not needed or problem.provider is None or not problem.certain:
        return None
    context, found = problem.context, problem.provider.binary
    # One library defines several series, as libstdc++ does GLIBCXX and CXXABI.
    series = needed[-1].partition("_")[0]
    has = _runtime_versions(name for name in found.versions if name.startswith(f"{series}_"))
    newer = problem.later_copy()
    owner = context.environment.owner_of(found)
    arch = context.machine.platform.arch
    return RuntimeTooOld(
        impact=problem.impact(),
        provider=owner,
        missing=(*reversed(needed), *sorted(problem.symbols)),
        related=paths(binary.path for binary in (found, newer) if binary),
        runtime=problem.provider_name,
        found=FilePath(found.path),
        found_by=problem.provider.found.via.value,
        has=has[-1] if has else None,
        newer_copy=FilePath(newer.path) if newer else None,
        newer_provider=f"{owner.name}>{owner.version}" if owner else None,
        needed_tag=oldest_tag_with(needed, arch),
        fitting_tag=newest_tag_within(has[-1], arch) if has else None,
    )


def explain_windows(problem: SymbolProblem) -> RuntimeTooOld | None:
    """A DLL of Windows, or of the Visual C++ runtime that is installed in it, lacks functions that later ones have."""
    provider = problem.provider
    if provider is None or provider.binary.format != "pe" or provider.found.via is not SearchStep.DEFAULT_DIRECTORY:
        return None
    found = provider.binary
    if not (is_redistributable(found.name) or problem.context.loader.is_system_library(found.name)):
        return None
    return RuntimeTooOld(
        impact=problem.impact(),
        missing=problem.missing,
        related=paths([found.path]),
        runtime=found.name.lower(),
        found=FilePath(found.path),
        has=_file_version(found),
        is_in_windows=True,
    )


def explain_refusal(problem: LoadProblem[Refusal]) -> RuntimeTooOld | None:
    """A Visual C++ runtime that is older than the binary's toolset lets it load, and may crash it later."""
    failure = problem.failure
    if failure.reason is not RefusalReason.RUNTIME_TOO_OLD or failure.name is None:
        return None
    found = problem.mapped.edges[failure.name].mapped
    if found is None:
        return None
    return RuntimeTooOld(
        impact=problem.impact(proven=False),
        provider=problem.context.environment.owner_of(found.binary),
        related=paths([found.binary.path]),
        runtime=found.binary.name,
        found=FilePath(found.binary.path),
        found_by=found.found.via.value,
        reason=failure.detail,
        is_in_windows=found.found.via is SearchStep.DEFAULT_DIRECTORY,
    )


def _file_version(binary: Binary) -> str | None:
    """Of the Visual C++ runtime. Windows's own DLLs have said 10.0 for many releases."""
    version = binary.file_version if isinstance(binary, PeBinary) and is_redistributable(binary.name) else None
    return dotted(version) if version else None


def _runtime_versions(versions: Iterable[str]) -> list[str]:
    """Those of the versions that belong to a language runtime, each series with its oldest first."""
    known = filter(RUNTIME_VERSION.fullmatch, versions)
    return sorted(known, key=lambda name: (name.partition("_")[0], version_numbers(name), name))
