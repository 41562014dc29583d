"""Plans for an error that the user has seen, as `fix --error` does."""

from collections.abc import Sequence

from envaudit._explain.explanation import Explainer
from envaudit._explain.symptoms import Clues
from envaudit._pipeline import ScanResult
from envaudit._planning.plan import Plan

ONLY_A_RUN_SHOWS = "it adds no errors, but only running the program shows whether it ends this one"


def held_to_the_error(scans: list[ScanResult], clues: Clues) -> list[ScanResult]:
    """Whatever explains the error becomes an error of these scans, and of each dry run that does not remove it."""
    explainer = Explainer(clues)
    for scan in scans:
        explainer.look_at(scan.context, [(found.finding, found.cause) for found in scan.at_least("note")])
    to_plan_for = explainer.to_plan_for()
    for scan in scans:
        scan.take_as_witnessed([cause for context, cause in to_plan_for if context is scan.context])
    return scans


def doubt_what_only_a_run_shows(plan: Plan, starts: Sequence[ScanResult]) -> None:
    """A dry run takes such an error to be gone once a version has changed, which proves nothing."""
    for found in (found for start in starts for found in start.at_least("error")):
        if found.cause and not found.cause.is_provable:
            plan.remaining[found.finding.fingerprint] = found.finding
            for step in plan.steps:
                if found.finding in step.findings:
                    step.not_checked = step.not_checked or ONLY_A_RUN_SHOWS
