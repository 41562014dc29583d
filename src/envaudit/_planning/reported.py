"""Plans for an error that the user has seen, as `fix --error` does."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from msgspec.structs import replace

from envaudit._config.policy import Policy
from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.causes.files.cpu_too_old import CpuTooOld
from envaudit._diagnosis.context import AuditContext
from envaudit._explain.explanation import Explainer
from envaudit._explain.hardware import CRASHED
from envaudit._explain.scan_options import with_what_the_text_shows
from envaudit._explain.symptoms import Clues
from envaudit._model.cpu import Cpu, Extension
from envaudit._model.options import ScanOptions
from envaudit._pipeline import ScanResult, scanned
from envaudit._planning.plan import Plan

CAME_TOGETHER = {Extension.FMA, Extension.BMI2, Extension.AVX2}  # with Haswell
ONLY_A_RUN_SHOWS = "it adds no errors, but only running the program shows whether it ends this one"


def options_for_the_error(targets: Sequence[str], options: ScanOptions, policy: Policy, clues: Clues) -> ScanOptions:
    """After an illegal instruction, `explain` takes the processor to lack everything, so as to find the file.

    A plan for such a processor would replace packages that work. So it is made for one that lacks only what that file
    needs, and all that came later.
    """
    given = replace(options, cpu=options.cpu or policy.cpu)
    shown = with_what_the_text_shows(given, clues)
    if shown.cpu is None or shown.cpu.name != CRASHED:
        return shown
    with scanned(targets, shown, policy, keeps_targets_open=True) as scans:
        needs = {cause.extension for _, cause in _causes_of(clues, scans) if isinstance(cause, CpuTooOld)}
    if needs & CAME_TOGETHER:
        needs |= CAME_TOGETHER
    older = takewhile(lambda extension: extension not in needs, Extension)
    return replace(shown, cpu=Cpu(CRASHED, frozenset(older)) if needs else None)


def held_to_the_error(scans: list[ScanResult], clues: Clues) -> list[ScanResult]:
    """Whatever explains the error becomes an error of these scans, and of each dry run that does not remove it."""
    causes = _causes_of(clues, scans)
    for scan in scans:
        scan.take_as_witnessed([cause for context, cause in causes if context is scan.context])
    return scans


def _causes_of(clues: Clues, scans: Iterable[ScanResult]) -> list[tuple[AuditContext, Cause]]:
    explainer = Explainer(clues)
    for scan in scans:
        explainer.look_at(scan.context, [(found.finding, found.cause) for found in scan.at_least("note")])
    return explainer.causes_to_fix()


def doubt_what_only_a_run_shows(plan: Plan, starts: Sequence[ScanResult]) -> None:
    """A dry run takes such an error to be gone once a version has changed, which proves nothing."""
    for found in (found for start in starts for found in start.at_least("error")):
        if found.cause and not found.cause.is_provable:
            plan.remaining[found.finding.fingerprint] = found.finding
            for step in plan.steps:
                if found.finding in step.findings:
                    step.not_checked = step.not_checked or ONLY_A_RUN_SHOWS
