"""A file uses instructions that the processor lacks, and does not ask first."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import Annotated, Self

from msgspec.structs import replace

from envaudit._diagnosis import messages
from envaudit._diagnosis.cause import Cause, impact_on
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.cpu_needs import CpuNeed, Sign, asks_the_processor, cpu_need, stated_need
from envaudit._diagnosis.evidence.loading_roots import loads_with
from envaudit._diagnosis.registry import checks_environment
from envaudit._diagnosis.traits import Effect, Message, Precision, Public
from envaudit._fixes import suggestions_for
from envaudit._fixes.fix import Fix, manual
from envaudit._knowledge.packaging_facts import variant_of
from envaudit._model.binary import Binary
from envaudit._model.cpu import V4, Cpu, Extension, level_with, level_within
from envaudit._model.environment import NativeFile
from envaudit._model.package import Package
from envaudit._model.usage import IgnoreReason, Usage, dispensable
from envaudit._simulation.variants import are_variants

CPU_REFUSED = Message(
    "processor",
    "the code was compiled for a newer processor than the one that ran it",
    (
        r"CPU ISA level is lower than required|CPU does not support x86-64-v\d",  # glibc
        r"NumPy was built with baseline optimizations",
        r"compiled to use \w{1,20} instructions, but these aren't available",  # TensorFlow
        r"built using AVX instructions, which your CPU",  # JAX
        r"required CPU features were not detected",  # polars
    ),
    advice="install a build for older processors; in a virtual machine, pass on the host's processor type",
    precision=Precision.NAMES_THE_CAUSE,
)
# As in libmkl_avx512.so or libggml-cpu-haswell.so. Other code chooses among such files.
NAMES_A_PROCESSOR = re.compile(r"avx|sse\d|[-_]v[234]\b|sandybridge|haswell|skylake|icelake|alderlake|sapphire|zen\d")
WORDS_OF_A_CHECK = ("avx", "AVX", "cpuinfo", "cpuid")
MOST_MODULES = 3 / 4
NEARLY_ALL = Usage("required", "nearly all of the package's modules need a newer processor")
UNCAUGHT = "the package guards its import, but no guard survives an illegal instruction"


class CpuTooOld(Cause, frozen=True, kw_only=True):
    id = "cpu-too-old"
    effect = Effect.NONE
    can_explain = (messages.ILLEGAL_INSTRUCTION,)
    proven_by = (CPU_REFUSED,)

    extension: Annotated[str, Public("The newest extension of the instruction set that it needs, such as `AVX2`")]
    cpu: Annotated[str | None, Public("The processor that lacks it, if one is known to")]
    cpu_level: str  # the lowest level of x86-64 that has the extension
    sign: str
    level_to_build_for: str

    def key(self) -> Hashable:
        return self.impact.owner_or_files, self.impact.role == "unreached"

    @classmethod
    def merge(cls, causes: Sequence[Self]) -> Self:
        """Of the files that matter most, the one that needs the most speaks for the package."""
        order = list(Extension)
        ranked = sorted(
            causes, key=lambda one: (one.impact.usage.severity_rank, -order.index(Extension(one.extension)))
        )
        return replace(super().merge(ranked), missing=ranked[0].missing)

    def fixes(self, context: AuditContext) -> Iterator[Fix]:
        flag = f"-march={self.level_to_build_for}"
        if package := self.published_package(context):
            suggest = suggestions_for(self, context)
            yield from suggest.variant("baseline")
            yield from suggest.variant("baseline-add-on")
            # A need for AVX-512 is an accident of the build machine. Any other tends to stay in later versions.
            is_accident = self.extension == Extension.AVX512F
            yield from suggest.other_versions(f"try a newer version of {package.name}" if is_accident else None)
            yield manual(f"build it from source with {flag}")
        else:
            yield manual(f"build it with {flag} in place of -march=native, or choose such code at run time")
        yield manual(f"run it only on processors with {self.extension}, which a virtual machine must pass on too")


@checks_environment
def check(context: AuditContext) -> Iterator[CpuTooOld]:
    if context.machine.platform.arch != "x86_64":
        return
    cpu = context.machine.cpu
    lacking = V4 - cpu.extensions if cpu else frozenset()
    # Many processors that are made today lack AVX-512, so it is worth a warning unless the user has named one.
    absent = lacking if context.environment.options.cpu else lacking | {Extension.AVX512F}
    found: dict[NativeFile, tuple[CpuNeed, Usage]] = {}
    for file, binary in _files_that_run(context) if absent else ():
        need = cpu_need(binary, file.module, absent) or stated_need(file.owner, binary, absent)
        if need and (usage := _usage(context, file, need)):
            found[file] = need, usage
    in_use = {file for file, (_, usage) in found.items() if usage.role != "unreached" and not usage.is_dispensable}
    for file, (need, usage) in found.items():
        is_vital = file in in_use and usage.role == "optional" and _is_most_of_its_package(context, file, in_use)
        yield _cause(file, NEARLY_ALL if is_vital else usage, need, cpu if need.extension in lacking else None)


def _is_most_of_its_package(context: AuditContext, file: NativeFile, failing: set[NativeFile]) -> bool:
    """Such a package is of no use, though its `__init__` may import nothing."""
    modules = [other for other in context.environment.files_of(file.owner) if other.module]
    return file.owner is not None and len(failing.intersection(modules)) >= max(len(modules) * MOST_MODULES, 2)


def _cause(file: NativeFile, usage: Usage, need: CpuNeed, cpu: Cpu | None) -> CpuTooOld:
    known = cpu.extensions if cpu else frozenset()
    return CpuTooOld(
        impact=impact_on(file, usage, proven=cpu is not None),
        missing=(need.extension.value,),
        extension=need.extension.value,
        cpu=cpu.name if cpu else None,
        cpu_level=level_with([need.extension]),
        sign=need.sign.value,
        level_to_build_for=level_within(known),
    )


def _files_that_run(context: AuditContext) -> Iterator[tuple[NativeFile, Binary]]:
    """The environment's own files that fit it, and its interpreter."""
    roots = (root_load.file for root_load in context.simulation.root_loads)
    platform, unloadable = context.machine.platform, context.simulation.unloadable
    for file in dict.fromkeys([*context.environment.files, *roots]):
        binary = file.binary
        if binary and (binary.os, binary.arch) == (platform.os, platform.arch) and file not in unloadable:
            yield file, binary


def _usage(context: AuditContext, file: NativeFile, need: CpuNeed) -> Usage | None:
    """How much the file matters. None if other code asks the processor, and only then turns to it."""
    build = variant_of(file.owner.key, "baseline-add-on") if file.owner else None
    if build and context.environment.package_named(build.name):
        return None
    is_called_by_others = not (file.module or file.user_supplied) and need.sign not in (Sign.NOTE, Sign.START_UP)
    if is_called_by_others and (NAMES_A_PROCESSOR.search(file.name.lower()) or _is_kernel_library(context, file)):
        return None
    usages = {load.file: context.simulation.usage_of(load) for load in loads_with(context, file.binary)}
    if not usages:
        return None
    root = min(usages, key=lambda root: usages[root].severity_rank)
    usage = usages[root]
    if usage.role == "unreached" or root.owner is None or root.user_supplied:
        return usage
    if _may_be_chosen(context, root, root.owner, usage):
        return dispensable(IgnoreReason.FALLBACK, "its package may choose by the processor whether to load it")
    if usage.role == "optional" and root.module:
        from envaudit._python_source.attempted_imports import sure_attempt

        if attempt := sure_attempt(context.packages.evaluator(root.owner), root.module):
            return Usage("required", UNCAUGHT, attempt)
    if usage.ignore_reason is IgnoreReason.FALLBACK and root.module:
        return Usage("optional", UNCAUGHT, usage.source)
    return usage


def _is_kernel_library(context: AuditContext, file: NativeFile) -> bool:
    """Whether it is linked only by files that run on any processor, and that ask what this one has."""
    closures = (root_load.load.closure for root_load in loads_with(context, file.binary))
    mapped = {one.binary: one for closure in closures for one in closure}.values()
    users = [one.binary for one in mapped if any(linked.binary is file.binary for linked in one.linked)]
    return bool(users) and all(asks_the_processor(user) and not cpu_need(user, None, V4) for user in users)


def _may_be_chosen(context: AuditContext, root: NativeFile, package: Package, usage: Usage) -> bool:
    """Whether its package may look at the processor, and load another build or none."""
    if usage.role == "required" and not root.for_jvm:
        return False
    if NAMES_A_PROCESSOR.search(context.environment.short_path(root.path).lower().partition("/")[2] or root.name):
        return True
    if root.for_jvm:
        return False
    if any(are_variants(root, other) for other in context.environment.files_of(package)):
        return True
    code, source = context.packages.code(package), usage.source
    text = code.read(source.path) if source else b""
    return any(word.encode() in text for word in WORDS_OF_A_CHECK)
