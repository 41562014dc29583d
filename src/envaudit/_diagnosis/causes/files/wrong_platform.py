"""A binary is built for another system, processor or C library."""

from collections.abc import Hashable, Iterator
from typing import Annotated

from msgspec.structs import replace

from envaudit._diagnosis import messages
from envaudit._diagnosis.cause import Cause, Impact, impact_on, paths
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.broken_installation import usage_when_unfit
from envaudit._diagnosis.problem import LoadProblem
from envaudit._diagnosis.registry import checks_environment, explains
from envaudit._diagnosis.traits import Effect, Public
from envaudit._model.binary import Binary
from envaudit._model.load import Failure, MissingLibrary, MissingSymbols, UnusableLibrary
from envaudit._model.names import module_tag
from envaudit._model.package import Package
from envaudit._model.platform import Platform, tagged_platforms
from envaudit._model.usage import Usage
from envaudit._simulation.compatibility import fits_platform, is_borrowed_from_glibc


class WrongPlatform(Cause, frozen=True, kw_only=True):
    id = "wrong-platform"
    effect = Effect.UNUSABLE_FILE
    can_explain = (messages.SYSTEM_TOO_OLD, messages.SYMBOL_NOT_FOUND, messages.NOT_A_LIBRARY)
    proven_by = (messages.WRONG_PLATFORM,)

    built_for: Annotated[str, Public("The platform that the file is for")]
    jvm: Annotated[bool, Public("Whether it is the JVM that does not fit")] = False

    def key(self) -> Hashable:
        return self.impact.package or self.built_for, self.impact.role == "unreached"


@explains(MissingLibrary, UnusableLibrary, order=40)
def explain(problem: LoadProblem[MissingLibrary | UnusableLibrary]) -> WrongPlatform | None:
    context, failure = problem.context, problem.failure
    met = [failure.found] if isinstance(failure, UnusableLibrary) else failure.tried
    for candidate in met:
        binary = context.system.open_binary(candidate.path)
        # The system's own cache and folders list every processor's libraries side by side.
        is_usual = candidate.via.is_system_wide
        if isinstance(binary, Binary) and not binary.fits(context.system.platform) and not is_usual:
            needing = problem.impact()
            impact = Impact(needing.usage, context.environment.owner_of(binary), paths([binary.path]), needing.chain)
            return WrongPlatform(impact=impact, built_for=built_for(binary))
    return None


@explains(Failure, order=8)
def explain_borrowed(problem: LoadProblem[Failure]) -> WrongPlatform | None:
    """Whatever a glibc build lacks under musl, this is why."""
    binary = problem.mapped.binary
    is_doubtful = isinstance(problem.failure, MissingSymbols) and (problem.failure.lazy or not problem.failure.certain)
    if is_doubtful or not is_borrowed_from_glibc(binary, problem.context.system.platform):
        return None
    return WrongPlatform(impact=problem.impact(), built_for=built_for(binary))


@checks_environment
def check(context: AuditContext) -> Iterator[WrongPlatform]:
    environment, platform = context.environment, context.system.platform
    for file, usage in context.simulation.unloadable.items():
        if file.binary is None or fits_platform(file, environment):
            continue
        if environment.kind.may_mix_systems and file.binary.os != platform.os:
            continue  # a folder of builds for several systems; the report counts these as unchecked
        yield WrongPlatform(
            impact=impact_on(file, usage_when_unfit(context, file, usage)), built_for=built_for(file.binary)
        )
    for root_load in context.simulation.root_loads:
        file = root_load.file
        if file.module and file.binary and not root_load.failures and is_borrowed_from_glibc(file.binary, platform):
            yield WrongPlatform(
                impact=impact_on(file, Usage("optional", "it loads, and may fail only in use"), proven=False),
                built_for=built_for(file.binary),
            )
    for package in environment.packages:
        # A wheel of programs or plain libraries has no module that would show it.
        files = [file for file in environment.files_of(package) if file.binary]
        is_shown = any(file.module or (file.binary and file.binary.fits(platform)) for file in files)
        if files and not is_shown and _is_tagged_for_others(package, platform) and (binary := files[0].binary):
            impact = Impact(
                Usage("required", "none of the package's binaries fits, so the installation is broken"),
                package,
                paths(file.path for file in files),
            )
            yield WrongPlatform(impact=impact, built_for=built_for(binary))


def _is_tagged_for_others(package: Package, platform: Platform) -> bool:
    def suits(tag: str) -> bool:
        # A wheel that was built in place does not say which C library it is for.
        wanted = replace(platform, libc="glibc") if tag.startswith("linux_") else platform
        return tag == "any" or wanted in tagged_platforms(tag)

    tags = [tag.rpartition("-")[2] for tag in package.wheel_tags]
    return bool(tags) and not any(map(suits, tags))


def built_for(binary: Binary) -> str:
    if binary.os is None:
        return f"another operating system ({binary.arch})"
    tag = module_tag(binary.name)
    is_musl = binary.libc == "musl" or bool(tag and (tag.platform or "").endswith("-musl"))
    return " and ".join(Platform(binary.os, arch, "musl" if is_musl else None).name for arch in binary.arches)
