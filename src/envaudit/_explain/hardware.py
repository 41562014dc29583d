"""What an error shows about the processor and the GPU that it came from."""

from msgspec.structs import replace

from envaudit._diagnosis.causes.files.cpu_too_old import CpuTooOld
from envaudit._diagnosis.causes.reported.reported_error import SuspectedBug
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.cpu_needs import asks_the_processor, has_any
from envaudit._explain.leads import Lead, failure_of
from envaudit._explain.loading import Loading
from envaudit._explain.symptoms import Clues, Symptom
from envaudit._host.cpu import host_cpu
from envaudit._model.cpu import V4, Cpu, Extension, level_within, newest_first
from envaudit._model.environment import NativeFile
from envaudit._model.report import Detail, Finding
from envaudit._model.text import printable

CRASHED = "the processor that ran it"
REPORTED = "the processor in the report"


def on_the_texts_processor(finding: Finding, cause: CpuTooOld, symptom: Symptom, is_imported: bool) -> Finding:
    """Says what was assumed, and tells `fix` of the processor, which it would otherwise take to be this machine's."""
    if cause.cpu not in (CRASHED, REPORTED):
        return finding
    details = list(finding.details)
    if cause.cpu == CRASHED and symptom.is_crash:
        doubt = f"that processor has {cause.extension}: the text does not say, but --cpu can"
        doubt = doubt if is_imported else f"the program does not load {cause.failing}, or {doubt}"
        details.append(Detail("unless", printable(doubt)))
    level = level_within(V4 - {Extension(cause.extension)})
    remediations = [
        replace(one, summary=one.summary.replace("`envaudit fix", f"`envaudit fix --cpu {level}"))
        for one in finding.remediations
    ]
    return replace(finding, details=details, remediations=remediations)


def lacking_instructions(context: AuditContext, loading: Loading) -> Lead | None:
    """A scan passes a file that has only a few such instructions, or that may choose them as it runs.

    But the process has died of one in this very package, on a processor that is known to lack them.
    """
    cpu = context.environment.options.cpu
    if cpu is None or cpu.name == CRASHED or context.machine.platform.arch != "x86_64":
        return None
    # Code that never asks the processor is the likeliest to have run them.
    files = sorted(loading.with_own_libraries(loading.likely_files), key=_asks_the_processor)
    for file in files:
        lacking = reversed(newest_first(V4 - cpu.extensions))
        if found := [extension for extension in lacking if file.binary and has_any(file.binary, extension)]:
            return _lead(context, cpu, file, found)
    return None


def _lead(context: AuditContext, cpu: Cpu, file: NativeFile, found: list[Extension]) -> Lead:
    path = context.environment.short_path(file.path)
    details = [Detail("found", printable(f"{', '.join(found)}, which {cpu.name} lacks, in {path}"))]
    if _asks_the_processor(file):
        details.append(
            Detail("unknown", "which instruction ran: this file asks the processor, and may pass these over")
        )
    details.append(Detail("unless", "the code has stopped itself, as some does when a check fails"))
    march = f"-march={level_within(cpu.extensions)}"
    fix = f"try another version, build it from source with {march}, or use a newer processor"
    summary = f"{file.owner.label if file.owner else file.name} has run an instruction that {cpu.name} lacks"
    return Lead(details, CpuTooOld.id, fix, summary, SuspectedBug(impact=failure_of(context, file.owner, file.path)))


def _asks_the_processor(file: NativeFile) -> bool:
    return file.binary is not None and asks_the_processor(file.binary)


def is_met_by_this_host(extension: Extension) -> bool:
    cpu = host_cpu()
    return cpu is not None and extension in cpu.extensions


def cpu_in(clues: Clues) -> Cpu:
    """Only the JVM's report lists what the processor has. Any other is taken to lack whatever a file needs."""
    if "sse2" not in clues.cpu_flags:
        return Cpu(CRASHED, frozenset())
    flags = {flag.replace(".", "_").upper() for flag in clues.cpu_flags}
    return Cpu(REPORTED, frozenset(extension for extension in Extension if extension.name in flags))
