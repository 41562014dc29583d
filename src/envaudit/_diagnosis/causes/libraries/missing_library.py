"""The library is nowhere."""

import posixpath
from collections.abc import Hashable, Iterator, Sequence
from typing import Annotated, Self

from msgspec.structs import replace

from envaudit._diagnosis.cause import FilePath, Impact, paths
from envaudit._diagnosis.causes.gpu.cuda_fixes import cuda_fixes
from envaudit._diagnosis.causes.libraries.library_off_path import INSTALL_THE_LINKER
from envaudit._diagnosis.context import AuditContext, once_per_audit
from envaudit._diagnosis.evidence.broken_installation import usage_when_broken
from envaudit._diagnosis.evidence.certainty import is_bundled, is_proven_absent
from envaudit._diagnosis.evidence.cuda_needs import MayLackCuda, with_cuda_evidence
from envaudit._diagnosis.evidence.requirements import (
    is_named_like,
    may_come_with_a_requirement,
    uninstalled_providers,
    uninstalled_requirements,
)
from envaudit._diagnosis.evidence.stock_system import why_a_stock_system_lacks
from envaudit._diagnosis.problem import LoadProblem
from envaudit._diagnosis.registry import checks_environment
from envaudit._diagnosis.traits import Effect, Public
from envaudit._fixes import suggestions_for
from envaudit._fixes.actions.binaries import AddRpath
from envaudit._fixes.actions.loader import search_also
from envaudit._fixes.actions.search import Direction, Move
from envaudit._fixes.fix import Fix, manual, one_command
from envaudit._knowledge import javacpp
from envaudit._knowledge.cuda import cuda_library
from envaudit._knowledge.packaging_facts import is_gui_library
from envaudit._knowledge.system_files import is_redistributable, is_usually_in_macos
from envaudit._model import load
from envaudit._model.binary import Need
from envaudit._model.java import JVM_LIBRARY
from envaudit._model.load import MappedBinary, SearchStep
from envaudit._model.names import BUNDLING_HASH, base_name
from envaudit._model.package import Package
from envaudit._model.text import some_of
from envaudit._model.usage import Feature, IgnoreReason, Usage, dispensable
from envaudit._simulation.python.standard_library import wrappers_of
from envaudit._simulation.requests.gather import MADE_FOR_A_GPU

BUNDLERS = {"linux": "auditwheel repair", "macos": "delocate-wheel", "windows": "delvewheel repair"}
MAX_LIBRARIES_OF_UNUSED_PARTS = 8  # nobody should install more than this for the sake of a note


class MissingLibrary(MayLackCuda, frozen=True, kw_only=True):
    id = "missing-library"
    effect = Effect.LIBRARY_NOT_FOUND

    driver: Annotated[
        bool, Public("Whether it comes with the machine's hardware, or a container runtime mounts it")
    ] = False
    redistributable: Annotated[bool, Public("Whether it is part of the Visual C++ runtime")] = False
    jvm: Annotated[bool, Public("Whether it is the JVM")] = False
    bundled: Annotated[bool, Public("Whether its name is one that only its own wheel gives it")] = False
    unknown: Annotated[tuple[str, ...], Public("The libraries that are not well known")] = ()
    expected_at: Annotated[FilePath | None, Public("Where it should be, if it is asked for by a path")] = None
    searched: Annotated[tuple[FilePath, ...], Public("The directories that were tried, apart from the system's")] = ()
    dangling_links: Annotated[tuple[FilePath, ...], Public("The links that were tried and lead nowhere")] = ()
    uninstalled: Annotated[tuple[str, ...], Public("The package's requirements that would bring it")] = ()
    essential: Annotated[tuple[str, ...], Public("The libraries that the most severe failures lack")] = ()
    inessential: Annotated[tuple[str, ...], Public("Those that only less important parts lack")] = ()
    reported: tuple[str, ...] = ()  # those that the user's error names, with which the message starts
    opened: bool = False  # code asks for it as it runs
    also_tried: tuple[str, ...] = ()  # the other names under which it asks for the same library
    only_by_path: bool = False  # and only in places where no system package puts it
    any_version: tuple[str, ...] = ()  # the names of the form `libname.so` for which any version would do
    first_missing: str | None = None  # for a module of the standard library, the one that the loader would report
    is_of_a_source_build: bool = False  # the package has no wheel, and will link it once it is built
    other_version: FilePath | None = None  # the same library under another name, which the system does have
    finder_needs_linker: bool = False  # installing it is not enough for `find_library` to see it
    stock_system_lacks: str | None = None  # why a machine that we cannot see is taken to lack it

    def key(self) -> Hashable:
        # The Visual C++ runtime is one finding for the whole environment. A driver and a JVM have fixes of their own.
        # What code opens as it runs is apart from what the link tables need, and the notes apart from the rest.
        opened = self.opened and self.impact.usage.severity_rank
        if self.first_missing:
            return self.first_missing, self.impact.role == "unreached"  # so that Tcl and Tk are one finding
        return self.redistributable or (super().key(), self.driver, self.jvm, opened, self.impact.usage.feature)

    @classmethod
    def merge(cls, causes: Sequence[Self]) -> Self:
        """The finding lists every missing library, but its message and fixes are for those that matter most."""
        most_severe = super().merge(
            [cause for cause in causes if cause.impact.usage.severity_rank == causes[0].impact.usage.severity_rank]
        )
        whole = super().merge(causes)
        inessential = tuple(name for name in whole.missing if name not in most_severe.missing)
        return replace(
            most_severe,
            impact=whole.impact,
            missing=whole.missing,
            essential=tuple(dict.fromkeys([*most_severe.reported, *most_severe.missing])),
            inessential=inessential,
        )

    def fixes(self, context: AuditContext) -> Iterator[Fix]:
        suggest = suggestions_for(self, context)
        package, names = self.impact.package, self.essential or self.missing
        is_own_build = not self.published_package(context)
        if self.driver or self.redistributable:
            if self.driver:
                yield manual(
                    "nothing, if it will run on a machine with the driver, or in a container that is given the device"
                )
            else:
                yield manual("nothing, unless that machine is new or a bare container: nearly all others have it")
            if advice := suggest.how_to_get(names):
                yield manual(advice)
            return
        usage = self.impact.usage
        is_unused = usage.role == "unreached" or usage.is_dispensable
        has_several_parts = len(self.impact.files) > 1 or self.opened  # one loader function may serve them all
        if is_unused and has_several_parts and len(names) > MAX_LIBRARIES_OF_UNUSED_PARTS:
            yield manual("nothing, unless you use one of these parts; name it with --require to see what it needs")
            return
        if any(map(is_gui_library, names)):
            yield from suggest.variant("headless")
        system, is_wheel = context.machine.platform.os, not context.environment.kind.is_installed
        is_in_macos = system == "macos" and all(map(_needs_only_the_systems_rpath, names))
        if is_in_macos and not self.opened and not self.is_in_archive(context):
            yield from self._fixes_for_a_library_of_macos(context)
            return
        if is_own_build and is_wheel and not is_in_macos:
            yield manual(f"bundle it with {BUNDLERS[system]}, or require a package that has it")
        if package and self.uninstalled:
            yield suggest.install(f"install what {package.name} requires", self.uninstalled)
        yield from cuda_fixes(self, context)
        yield from self._fixes_for_a_bundled_library(context)

        # A broken requirement explains a library that comes with a package, but hardly one of the system's.
        is_from_conda = package is not None and package.is_from_conda
        if self.unknown or is_from_conda:
            yield from suggest.meet_requirements()
        if is_from_conda and not self.cuda_built_for:
            yield from suggest.from_conda(names)
        for fix in suggest.from_system(self._sonames(context, names)):
            yield self._with_the_jvm_on_the_path(context, fix) if "libjvm.so" in names else fix
        yield from self._development_packages(context, names)
        yield from suggest.relink_to_homebrew(names)
        yield from suggest.extras(names)
        yield from suggest.variant("bundled")
        yield from map(manual, self._advice(context, names))
        if package and is_own_build and not is_wheel and system != "linux":
            yield manual(f"if you build the wheel yourself, bundle the library with {BUNDLERS[system]}")
        if self.impact.proven and not self.jvm:
            yield from suggest.find_versions()
        elif package and not (is_own_build or is_unused) and self._could_be_bundled(names):
            # A machine that we cannot see may have it. But a later wheel often bundles what this one forgot.
            direction = None if self.unknown else Direction.NEWER
            yield from suggest.find_versions(Move(package, direction))

    def _development_packages(self, context: AuditContext, names: Sequence[str]) -> Iterator[Fix]:
        """A file that links a plain name mostly wants another wheel's library, so this is only for what is opened."""
        if not self.opened or self.only_by_path:
            return
        suggest = suggestions_for(self, context)
        fixes = list(suggest.plain_names([name for name in names if name not in self.any_version]))
        if not fixes and len(names) == 1 and not any(suggest.from_system(self._sonames(context, names))):
            fixes = [fix for name in self.also_tried for fix in suggest.plain_names([name])][:1]
        yield from fixes

    def _could_be_bundled(self, names: Sequence[str]) -> bool:
        is_only_a_jvm = self.jvm or all(base_name(name) in JVM_LIBRARY.values() for name in names)
        return not (is_only_a_jvm or self.opened or self.cuda_built_for)

    def _with_the_jvm_on_the_path(self, context: AuditContext, fix: Fix) -> Fix:
        """Code that starts a JVM looks for it. But the loader must be told where it is for a file that links it."""
        from envaudit._fixes.system_packages import jvm_directory

        directory = jvm_directory(context)
        if self.jvm or self.is_about_java or directory is None or not fix.actions:
            return fix
        return replace(fix, actions=[*fix.actions, search_also(context, [directory])])

    def _fixes_for_a_library_of_macos(self, context: AuditContext) -> Iterator[Fix]:
        if package := self.published_package(context):
            # A newer version comes first, since a patch lasts only until the package is installed again.
            yield from suggestions_for(self, context).other_versions(f"install a newer version of {package.name}")
        else:
            yield manual("link with -Wl,-rpath,/usr/lib, where macOS has it")
        title = "add /usr/lib, where macOS has it, to the rpath, and sign the file again"
        yield Fix(title, [AddRpath(file, "/usr/lib") for file in self.impact.files])

    def _sonames(self, context: AuditContext, names: Sequence[str]) -> list[str]:
        """What to ask the system's package manager for."""
        from envaudit._fixes.system_packages import usual_soname

        return [usual_soname(context, name) if name in self.any_version else name for name in names]

    def _without_a_package(self, context: AuditContext, names: Sequence[str]) -> list[str]:
        """Those that Debian's table does not settle."""
        from envaudit._fixes.system_packages import is_from_debians_table

        names = [name for name in names if not any(self._development_packages(context, [name]))]
        pairs = zip(names, self._sonames(context, names), strict=True)
        return [name for name, soname in pairs if not is_from_debians_table(context, soname)]

    def _fixes_for_a_bundled_library(self, context: AuditContext) -> Iterator[Fix]:
        package = self.impact.package
        is_installed_wheel = context.environment.kind.is_installed and not self.is_about_java
        if package is None or not self.bundled or self.uninstalled or not is_installed_wheel:
            return
        suggest = suggestions_for(self, context)
        if suggest.reinstalling_may_help:
            yield suggest.reinstall(f"reinstall {package.name}, whose own wheel should hold the library")
        else:
            title = f"install another version of {package.name}: this one's wheel was published without the library"
            yield suggest.upgrade(title, package)

    def _advice(self, context: AuditContext, names: Sequence[str]) -> Iterator[str]:
        """What a person can do about the libraries that the fixes so far do not cover."""
        suggest = suggestions_for(self, context)
        typed_path = context.environment.typed_path
        from_system = [*suggest.from_system(self._sonames(context, names)), *self._development_packages(context, names)]
        advice = suggest.how_to_get(self._without_a_package(context, names))
        has_command = any(one_command(fix.actions, context) for fix in from_system)
        if advice:
            # Another architecture's loader comes with its own C library, which is an alternative and no addition.
            is_addition = has_command and not any("ld-linux-" in name for name in self.missing)
            yield f"also {advice}" if is_addition else advice
        if self.finder_needs_linker:
            yield f"also {INSTALL_THE_LINKER}"
        if not from_system and not self.only_by_path:
            yield from self._advice_on_plain_names(context, names)
        if self.jvm:
            yield "set JAVA_HOME, if there is a JVM somewhere else"
        if self.expected_at and not self.published_package(context) and not self.is_in_archive(context):
            yield f"put the library at {typed_path(self.expected_at)}"
        if unknown := self._without_a_package(context, self.unknown):
            is_from_conda = self.impact.package is not None and self.impact.package.is_from_conda
            has_other_fix = (
                advice or from_system or self.cuda_packages or (is_from_conda and any(suggest.from_conda(names)))
            )
            yield from self._advice_on_unknown_libraries(context, some_of(unknown), bool(has_other_fix))
        elif context.machine.has_system_files and not (advice or from_system or any(suggest.relink_to_homebrew(names))):
            yield f"install the system package that provides {some_of(names)}"

    def _advice_on_plain_names(self, context: AuditContext, names: Sequence[str]) -> Iterator[str]:
        if self.other_version and any(name.endswith(".so") for name in names):
            installed = context.environment.typed_path(self.other_version)
            yield f"install the development package of {installed}, which adds the plain .so name"
        elif sonames := _sonames_of_plain_names(context, names):
            yield f"install the development package of {some_of(sonames)}, which brings it and the plain .so name"

    def _advice_on_unknown_libraries(self, context: AuditContext, unknown: str, has_other_fix: bool) -> Iterator[str]:
        package = self.impact.package
        if javacpp.is_in_preset(self.file):
            yield (
                f"add the preset that has {unknown}, with this platform's classifier; "
                "a preset's -platform artifact brings all that it inherits"
            )
        if self.is_about_java:
            yield f"install what provides {unknown} on the system, or add the artifact that has it"
        elif package and (self.bundled or self.uninstalled):
            return
        elif has_other_fix:
            yield f"also install what provides {unknown}"
        elif package:
            yield (
                f"install what provides {unknown}; if nothing does, try another version of {package.name}, "
                "or build it from source"
            )
        elif self.expected_at is None:
            file = context.environment.typed_path(self.file)
            yield f"install what provides {unknown}, or put it in a directory on the search path of {file}"


def _sonames_of_plain_names(context: AuditContext, names: Sequence[str]) -> list[str]:
    """For those that are asked for as `libname.so`, and that the system's packages have under a version."""
    from envaudit._fixes.system_packages import usual_soname

    sonames = (usual_soname(context, name) for name in names if name.endswith(".so"))
    return [soname for soname in sonames if soname not in names]


def _needs_only_the_systems_rpath(name: str) -> bool:
    return name.startswith("@rpath/") and is_usually_in_macos(name.replace("@rpath/", "/usr/lib/", 1))


def explain(problem: LoadProblem[load.MissingLibrary]) -> MissingLibrary | None:
    context, name = problem.context, problem.failure.name
    if problem.package and may_come_with_a_requirement(context, problem.package, name):
        return None  # the report counts it as unchecked
    tree = context.machine.tree
    tried = problem.failure.tried
    own_directories = [posixpath.dirname(one.path) for one in tried if not one.via.is_system_wide]
    by_path = [posixpath.normpath(one.path) for one in tried if one.via is SearchStep.BY_PATH]
    dangling = [posixpath.normpath(one.path) for one in tried if tree.link_target(one.path) and not tree.stat(one.path)]
    wanted = uninstalled_providers(context, problem.package, name) if problem.package else ()
    impact = _impact(problem)
    if problem.package and problem.package.version is None and BUNDLING_HASH.search(base_name(name)):
        # The package has no record to show that the file is gone, but the hash in its name shows that it was there.
        impact = replace(impact, usage=usage_when_broken(problem.root_load.file, impact.usage))
    cause = MissingLibrary(
        impact=impact,
        missing=(name,),
        driver=context.knowledge.is_driver(name),
        reported=(name,) if name in context.environment.options.not_found else (),
        bundled=is_bundled(name),
        unknown=() if context.knowledge.system_library(name) else (base_name(name),),
        expected_at=FilePath(by_path[0]) if by_path else None,
        searched=paths(_worth_naming(context, own_directories)),
        dangling_links=paths(dangling),
        uninstalled=tuple(requirement.name + requirement.specifier for requirement in wanted),
        stock_system_lacks=why_a_stock_system_lacks(context, problem.package, name, problem.mapped),
    )
    if problem.package is None and wrappers_of(problem.root_load.file):
        first = next(iter(problem.root_load.missing_libraries), name)
        cause = replace(cause, first_missing=first, is_addition=name != first)
    return with_cuda_evidence(cause, context, context.environment.file_of(problem.mapped.binary), own_directories)


def _worth_naming(context: AuditContext, directories: Sequence[str]) -> list[str]:
    """A wheel is checked in a made-up site, whose path would mean nothing to the user."""
    environment = context.environment
    made_up = () if environment.kind.is_installed else environment.import_directories
    return [real for real in map(context.machine.tree.resolve, directories) if real and real not in made_up]


def _impact(problem: LoadProblem[load.MissingLibrary]) -> Impact:
    impact = problem.impact(is_proven_absent(problem))
    machine = problem.context.machine
    is_image = machine.has_system_files and not machine.is_host
    if is_image and impact.role != "unreached" and problem.context.knowledge.is_driver(problem.failure.name):
        return replace(impact, usage=dispensable(IgnoreReason.NEARLY_ALWAYS_THERE, "the container's host supplies it"))
    is_plain_optional = impact.role == "optional" and not (impact.usage.is_dispensable or impact.usage.feature)
    if is_plain_optional and _is_reported_behind_another_failure(problem):
        return replace(impact, usage=Usage("required", "the error is about a part that needs it"))
    if is_plain_optional and (reason := _why_for_an_add_on(problem)):
        return replace(impact, usage=dispensable(IgnoreReason.ADD_ON, reason, impact.usage.source))
    if is_plain_optional and _breaks_the_whole_wheel(problem):
        return replace(impact, usage=Usage("required", "none of the wheel's modules can load on a stock system"))
    return impact


def _is_reported_behind_another_failure(problem: LoadProblem[load.MissingLibrary]) -> bool:
    """A finding's fix is only for the parts that matter most, and must not pass over the one that the user saw fail."""
    context, owner = problem.context, problem.root_load.file.owner
    reported = set(context.environment.options.not_found)
    if not reported:
        return False
    own = [one for one in context.simulation.root_loads if one.file.owner is owner and one.file.module]
    seen_failing = (one for one in own if not reported.isdisjoint(one.missing_libraries))
    is_theirs = any(problem.failure.name in one.missing_libraries for one in seen_failing)
    return is_theirs and any(one.role == "required" and one.missing_libraries for one in own)


def _breaks_the_whole_wheel(problem: LoadProblem[load.MissingLibrary]) -> bool:
    """A wheel that was never repaired is of no use, though none of its modules is imported by its Python code."""
    context, package = problem.context, problem.package
    if not (problem.root_load.file.module and context.environment.holds_to_its_tags(package)):
        return False
    if why_a_stock_system_lacks(context, package, problem.failure.name, problem.mapped) is None:
        return False
    return package not in _packages_with_a_working_module(context)


@once_per_audit
def _packages_with_a_working_module(context: AuditContext) -> set[Package | None]:
    return {one.file.owner for one in context.simulation.root_loads if one.file.module and not one.missing_libraries}


@once_per_audit
def _is_meant_for_a_gpu(context: AuditContext) -> bool:
    environment = context.environment
    if Feature.GPU in context.simulation.required_imports.features or not environment.kind.is_installed:
        return True
    has_cuda = any(cuda_library(file.name) for file in environment.files)
    return has_cuda or any(MADE_FOR_A_GPU.search(package.key) for package in environment.packages)


def _why_for_an_add_on(problem: LoadProblem[load.MissingLibrary]) -> str | None:
    """The reason to think that the library comes with a package that the failing one does not require."""
    context, package, name = problem.context, problem.package, problem.failure.name
    if package and cuda_library(name) and not problem.root_load.usage.imports and not _is_meant_for_a_gpu(context):
        return "it is a part for CUDA, and nothing here has CUDA or asks for a GPU"
    if package is None or context.knowledge.system_library(name) or not context.environment.kind.is_installed:
        return None
    # conda's virtual packages, such as __glibc, are never installed.
    absent = [wanted for wanted in uninstalled_requirements(context, package) if not wanted.name.startswith("-")]
    if extra := next((wanted for wanted in absent if wanted.is_extra and is_named_like(wanted, name)), None):
        return f"it is a part for {extra.name}, which is not installed"
    # conda's packages name every library that they cannot do without, so what is still absent was left out on purpose.
    if package.is_from_conda and all(wanted.is_extra for wanted in absent):
        if not context.libraries.named_like(name):
            return "it is a part for an add-on that the package does not require"
    return None


@checks_environment
def check(context: AuditContext) -> Iterator[MissingLibrary]:
    """Nearly every Windows machine has the Visual C++ runtime, so on an uninspected one it is one mild finding."""
    if context.machine.platform.os != "windows":
        return
    needs = set()
    for root_load in context.simulation.root_loads:
        if root_load.file.module or root_load.file.user_supplied:
            needs |= {(mapped.binary.path, name) for mapped in root_load.load.closure for name in _runtime_dlls(mapped)}
    usage = dispensable(IgnoreReason.NEARLY_ALWAYS_THERE, "nearly every Windows machine has this runtime")
    for path, name in sorted(needs):
        impact = Impact(usage, None, paths([path]), proven=False)
        yield MissingLibrary(impact=impact, missing=(name.lower(),), redistributable=True)


def _runtime_dlls(mapped: MappedBinary) -> Iterator[str]:
    """The parts of the Visual C++ runtime that the binary takes from the uninspected system as soon as it loads."""
    for edge in mapped.edges.values():
        is_loaded_at_once = Need(edge.name) in mapped.binary.needs
        if edge.via is SearchStep.UNINSPECTED_SYSTEM and is_loaded_at_once and is_redistributable(edge.name):
            yield edge.name
