"""Makes one plan for all the environments in some targets."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from envaudit._config.ignores import apply_ignores
from envaudit._config.policy import Policy
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.unchecked import unchecked
from envaudit._explain.symptoms import Clues
from envaudit._fixes.actions.packages import AddSystemPackages
from envaudit._fixes.setting import origins_of
from envaudit._fixes.shell import POSIX
from envaudit._fixes.shell_choice import shell_for
from envaudit._host.temporary import temporary_directory
from envaudit._model.errors import EnvauditError
from envaudit._model.options import ScanOptions
from envaudit._model.report import SEVERITIES, Finding, Severity
from envaudit._model.text import format_size, plural
from envaudit._model.unchecked import skipped_among
from envaudit._pipeline import DiagnosedFinding, Progress, ScanResult, by_severity, scanned
from envaudit._planning.dry_run import DryRun
from envaudit._planning.fetcher import DownloadBudget, PackageFetcher
from envaudit._planning.plan import Plan, Step
from envaudit._planning.planner import Planner
from envaudit._planning.reported import doubt_what_only_a_run_shows, held_to_the_error
from envaudit._planning.steps import manual_step, step_for


class Planned(Struct, frozen=True):
    plan: Plan
    fetchers: dict[AuditContext, PackageFetcher]  # what was fetched for each environment, for `--apply`


@contextmanager
def planned(
    targets: Sequence[str],
    options: ScanOptions,
    policy: Policy,
    max_bytes: int,
    progress: Progress | None,
    clues: Clues | None = None,
) -> Iterator[Planned]:
    """The targets and the fetched packages can be read until the block ends. `clues` are those of the user's error."""
    result = Planned(Plan(), {})
    progress = progress or (lambda label, done, total: None)
    threshold: Severity = next((severity for severity in SEVERITIES if severity == policy.fail_on), "error")
    with (
        temporary_directory() as scratch,
        scanned(targets, options, policy, progress, keeps_targets_open=True) as results,
    ):
        budget = DownloadBudget(max_bytes, options.is_offline, scratch, options.say)
        planners: list[Planner] = []
        for start in held_to_the_error(list(results), clues) if clues else results:
            environment = start.context.environment
            goals = _not_accepted(start.at_least(threshold), policy)
            if goals and environment.python and (error := origins_of(start.context).error):
                raise EnvauditError(error)
            result.plan.skipped += skipped_among(unchecked(start.context))
            fetcher = result.fetchers[start.context] = PackageFetcher(start.context, budget)
            planner = Planner(result.plan, DryRun(start, fetcher), partial(progress, environment.label))
            planner.aim_at(goals, threshold)
            planners.append(planner)
        shells = {shell_for(context) for context in result.fetchers}
        # What is quoted for Windows is safe in a POSIX shell too, but not the other way round.
        result.plan.shell = shells.pop() if len(shells) == 1 else POSIX
        for planner in planners:
            planner.fix(planners)
        if threshold == "error":
            _fix_needed_warnings(planners, policy)
            result.plan.notes += _note_on_warnings(result.plan, planners, policy)
        if clues:
            doubt_what_only_a_run_shows(result.plan, [planner.start for planner in planners])
        result.plan.steps = _tidied(result.plan.steps)
        result.plan.notes = _notes(result, budget)
        yield result


def add_by_hand(plan: Plan, findings: Sequence[Finding]) -> None:
    """Add the findings that only a real load shows."""
    known = {finding.fingerprint for finding in plan.findings}
    for finding in findings:
        if finding.fingerprint not in known:
            plan.steps.append(replace(manual_step(finding.remediations), findings=[finding]))
            plan.findings.append(finding)
            plan.remaining[finding.fingerprint] = finding


def _not_accepted(findings: Sequence[DiagnosedFinding], policy: Policy) -> list[DiagnosedFinding]:
    """Those that neither the configuration nor a baseline hides, the most severe first. `--error` overrides both."""
    kept, _ = apply_ignores([found.finding for found in findings], policy.ignores)
    wanted = {finding.fingerprint for finding in kept if not policy.has_in_baseline(finding)}
    wanted |= {found.finding.fingerprint for found in findings if found.cause and found.cause.impact.usage.is_witnessed}
    return [found for found in by_severity(findings) if found.finding.fingerprint in wanted]


def _warnings(scan: ScanResult, policy: Policy) -> list[DiagnosedFinding]:
    return _not_accepted([found for found in scan.at_least("warning") if not found.is_at_least("error")], policy)


def _fix_needed_warnings(planners: Sequence[Planner], policy: Policy) -> None:
    """A part that the application reaches only on some path is a warning, and yet the application needs it.

    The same goes for the library of a binding that can be imported without it.
    """
    for planner in planners:
        needed = [found for found in _warnings(planner.scan, policy) if _is_needed(found, planner.scan.context)]
        planner.aim_at(needed, "warning" if needed else "error")
    for planner in planners:
        planner.fix(planners)


def _is_needed(found: DiagnosedFinding, context: AuditContext) -> bool:
    if found.cause is None:
        return False
    if found.cause.is_about_java:
        # With a Java application, a library that it does not reach is only a note.
        return context.environment.options.app is not None and found.cause.effect.always_fails
    usage = found.cause.impact.usage
    return bool(usage.imports) or usage.is_the_purpose


def _note_on_warnings(plan: Plan, planners: Sequence[Planner], policy: Policy) -> list[str]:
    left = {found.finding.fingerprint for planner in planners for found in _warnings(planner.scan, policy)}
    left -= {finding.fingerprint for step in plan.steps for finding in step.findings}
    if not left:
        return []
    return [f"this leaves {plural(len(left), 'warning')} alone; add --fail-on warning to fix warnings too"]


def _tidied(steps: Sequence[Step]) -> list[Step]:
    """All system packages as one step, which comes first. Then each other step once, with those by hand last."""
    merged: dict[object, Step] = {}
    for step in steps:
        key = _merge_key(step)
        first = merged.setdefault(key, step)
        if first is step:
            continue
        first.findings += step.findings
        if isinstance(step.action, AddSystemPackages) and first.context:
            action = AddSystemPackages(tuple(dict.fromkeys([*first.packages, *step.packages])))
            for_both = step_for(action, first.context, first.context)
            merged[key] = replace(for_both, findings=first.findings, not_checked=first.not_checked or step.not_checked)
    return sorted(merged.values(), key=_place_in_the_plan)


def _merge_key(step: Step) -> object:
    """Steps with equal keys become one."""
    if step.context and isinstance(step.action, AddSystemPackages):
        return step.context.machine.tree
    if step.context and step.context.environment.source.declaration and step.name in ("install", "remove", "edit"):
        return step.summary, *step.commands  # several machines may ask for the same change of one file
    if step.not_checked and step.commands and step.name in ("install", "edit"):
        return tuple(step.commands)  # without a dry run, nothing showed that an earlier step does the same
    return step


def _place_in_the_plan(step: Step) -> tuple[bool, bool]:
    is_by_hand = not (step.commands or step.is_exact_edit)
    return is_by_hand, step.name != "system-package"


def _notes(result: Planned, budget: DownloadBudget) -> list[str]:
    notes = list(result.plan.notes)
    if budget.refused:
        refused = ", ".join(dict.fromkeys(budget.refused))
        notes.append(
            f"the limit of {format_size(budget.limit)} was hit, so {refused} went untried; raise --max-download"
        )
    return list(dict.fromkeys(notes))
