"""Plans for one environment: takes its findings in turn, each in the target as the earlier steps leave it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from envaudit._diagnosis.causes.files.clobbered_file import ClobberedFile
from envaudit._fixes.actions.packages import Reinstall, Remove
from envaudit._fixes.fix import Action, CannotCheck
from envaudit._fixes.repairs import reinstallation, reinstalling_may_help
from envaudit._model.environment import Environment
from envaudit._model.package import Package
from envaudit._model.report import Severity
from envaudit._model.text import plural
from envaudit._packaging.origin_search import UnknownOrigin
from envaudit._pipeline import DiagnosedFinding, ScanResult
from envaudit._planning.attempt import Attempt, Outcome
from envaudit._planning.batches import Batches
from envaudit._planning.difference import keys_of_parties
from envaudit._planning.dry_run import DryRun
from envaudit._planning.fetcher import NoSuchVersion
from envaudit._planning.follow_ups import first_that_works
from envaudit._planning.newer_macs import fix_for_a_newer_mac, is_for_an_uninspected_mac
from envaudit._planning.other_machines import as_seen_by, have_one_file
from envaudit._planning.plan import Plan, Step
from envaudit._planning.steps import last_resort_step, record_changes, step_for


class Planner:
    def __init__(self, plan: Plan, dry_run: DryRun, progress: Callable[[int, int], None]) -> None:
        """`progress` is told how many findings are settled, of how many."""
        self.start = dry_run.start
        self.scan = dry_run.start  # of the target as the steps so far leave it
        self._plan = plan
        self._original = dry_run.start.context
        self._threshold: Severity = "error"
        self._dry_run = dry_run
        self._progress = progress
        self._open: dict[DiagnosedFinding, None] = {}  # in order
        self._goals: list[DiagnosedFinding] = []
        self._others: list[Planner] = []  # those for the same file on other machines
        self._uncovered_by: dict[DiagnosedFinding, Sequence[Step]] = {}

    def aim_at(self, goals: Sequence[DiagnosedFinding], threshold: Severity) -> None:
        """A fix must then bring no new finding at or above the threshold."""
        self._goals, self._open, self._threshold = list(goals), dict.fromkeys(goals), threshold
        self._plan.findings += [goal.finding for goal in goals]

    def fix(self, all_planners: Sequence["Planner"]) -> None:
        own = self._original.environment
        self._others = [other for other in all_planners if have_one_file(own, other._original.environment)]
        self._report_progress()
        self._restore_together()
        batches = Batches(list(self._open), self._attempt)
        for batch in batches:
            self._take_batch(batch)
        # Those that found no fix at first. A later step may yet fix them, or clear the way.
        stuck = {
            goal: failed for goal, failed in batches.exhausted.items() if not is_for_an_uninspected_mac(failed.original)
        }
        while due := [goal for goal in self._open if self._is_worth_trying(stuck.get(goal))]:
            for goal in filter(self._open.__contains__, due):
                attempt = self._attempt(goal)
                if outcome := first_that_works(attempt) or fix_for_a_newer_mac(attempt):
                    self._take(outcome, goal)
                if goal in self._open:
                    stuck[goal] = attempt
        for goal in self._open:
            self._advise(goal, stuck[goal])
        self._open = {}

    def _report_progress(self) -> None:
        self._progress(sum(goal not in self._open for goal in self._goals), len(self._goals))

    def _is_worth_trying(self, earlier: Attempt | None) -> bool:
        """A second search is costly, so it is made only if one of the packages that it was about has changed."""
        if earlier is None:
            return True
        now = self.scan.current(earlier.diagnosed, self._threshold)
        return now is not None and _versions(now) != _versions(earlier.diagnosed)

    def _restore_together(self) -> None:
        """An environment that was filled for another platform needs every package again. One dry run does for all."""
        goals = {goal: package for goal in self._open if (package := self._package_to_restore(goal))}
        for _ in range(2):
            packages = list(dict.fromkeys(goals.values()))
            if len(packages) < 2:
                return
            first = next(iter(goals))
            actions = reinstallation(self._original, packages)
            outcome = self._attempt(first).check(f"{plural(len(packages), 'package')} again", actions, restores=True)
            if outcome.not_checked and self._dry_run.fetcher.failure:
                self._take(outcome, *goals)
            if outcome.after is None:
                return
            unfixed = [goal for goal in goals if outcome.after.current(goal, self._threshold)]
            if not unfixed:
                self._take(outcome, *goals)
                return
            goals = {goal: package for goal, package in goals.items() if goal not in unfixed}

    def _package_to_restore(self, goal: DiagnosedFinding) -> Package | None:
        """The package, if reinstalling it from an index is the first fix that would be checked."""
        if goal.cause is None:
            return None
        first = next((fix for fix in goal.cause.fixes(self._original) if not fix.is_last_resort), None)
        action = first.actions[0] if first else None
        if not isinstance(action, Reinstall) or action.packages[0].direct_url:
            return None
        if isinstance(goal.cause, ClobberedFile):
            return None  # it would overwrite the other package's files, so it needs a check of its own
        return action.packages[0] if reinstalling_may_help(goal.cause, self._original) else None

    def _attempt(self, goal: DiagnosedFinding) -> Attempt:
        current = self.scan.current(goal, self._threshold) or goal
        return Attempt(current, self.scan, self._threshold, self._dry_run, self._veto)

    def _veto(self, actions: Sequence[Action]) -> str | None:
        """Why the actions would make things worse on another machine."""
        for other in self._others:
            machine, before = other._original.environment.machine.name, other.scan
            try:
                after = other._after_changes_for(self._original.environment, actions)
            except (NoSuchVersion, UnknownOrigin):
                return f"it has no wheel for {machine}"
            except CannotCheck as reason:
                return f"it cannot be tried on {machine}: {reason}"
            if new := after.new_since(before, self._threshold):
                return f"then, on {machine}, {new[0].finding.message}"
        return None

    def _after_changes_for(self, environment: Environment, actions: Sequence[Action]) -> ScanResult:
        seen = as_seen_by(self.scan.context.environment, environment, actions)
        return self._dry_run.after(self.scan, seen) if seen else self.scan

    def _follow(self, environment: Environment, actions: Sequence[Action], steps: Sequence[Step]) -> None:
        """Take on the steps that were planned for another machine."""
        self.scan = self._after_changes_for(environment, actions)
        for goal in self._fixed_in(self.scan):
            del self._open[goal]
            keys = keys_of_parties(goal, self._original)
            related = [step for step in steps if any(package.key in keys for package in step.arriving)]
            for step in related or steps:
                if goal.finding.fingerprint not in _fingerprints(step):
                    step.findings.append(goal.finding)

    def _take(self, outcome: Outcome, *goals: DiagnosedFinding) -> None:
        after = outcome.after
        steps = self._add_steps(outcome, self._fixed_in(after) if after else goals)
        if after and not outcome.is_partial:
            self._go_on_from(after, outcome.actions, steps)
            self._open |= dict.fromkeys(outcome.uncovered)
            self._uncovered_by |= dict.fromkeys(outcome.uncovered, steps)

    def _take_batch(self, batch: Mapping[DiagnosedFinding, Outcome]) -> None:
        """A finding that went without a fix of its own is credited to the one that changed its packages."""
        first = next(iter(batch))
        after = batch[first].after
        assert after
        changed_for = {package.key: goal for goal, outcome in batch.items() for package in outcome.arriving}
        fixed_with: dict[DiagnosedFinding, list[DiagnosedFinding]] = defaultdict(list)
        for goal in self._fixed_in(after):
            keys = sorted(keys_of_parties(goal, self._original) & changed_for.keys())
            credited = changed_for[keys[0]] if keys else first
            fixed_with[goal if goal in batch else credited].append(goal)
        steps = [step for goal, outcome in batch.items() for step in self._add_steps(outcome, fixed_with[goal])]
        self._go_on_from(after, [action for outcome in batch.values() for action in outcome.actions], steps)

    def _fixed_in(self, after: ScanResult) -> list[DiagnosedFinding]:
        return [goal for goal in self._open if not after.current(goal, self._threshold)]

    def _add_steps(self, outcome: Outcome, fixed: Sequence[DiagnosedFinding]) -> list[Step]:
        steps: list[Step] = []
        for action in outcome.actions:
            if action.edits(self._original) == []:
                continue  # restoring a package is no step where everything is installed afresh
            step = step_for(action, self._original, self.scan.context)
            step.findings = [goal.finding for goal in fixed]
            step.not_checked = outcome.not_checked
            step.completes_removal = any(isinstance(earlier.action, Remove) for earlier in steps)
            steps.append(step)
        if steps:
            record_changes(steps, outcome.leaving, outcome.arriving)
        self._plan.steps += steps
        if outcome.note:
            self._plan.notes.append(outcome.note)
        if outcome.is_partial:
            return steps
        for goal in fixed:
            del self._open[goal]
        if outcome.lacks_a_wheel or not all(step.commands or step.is_exact_edit for step in steps):
            self._plan.remaining |= {goal.finding.fingerprint: goal.finding for goal in fixed}
        if outcome.not_checked:
            self._doubt(fixed)
        return steps

    def _go_on_from(self, after: ScanResult, actions: Sequence[Action], steps: Sequence[Step]) -> None:
        for other in self._others:
            other._follow(self._original.environment, actions, steps)
        self.scan = after
        self._report_progress()

    def _advise(self, goal: DiagnosedFinding, attempt: Attempt) -> None:
        step = last_resort_step(goal, attempt)
        step.findings = [goal.finding]
        self._plan.steps.append(step)
        if not step.commands:
            self._plan.remaining[goal.finding.fingerprint] = goal.finding
        self._doubt([goal])

    def _doubt(self, goals: Sequence[DiagnosedFinding]) -> None:
        """A step counts as checked only if the errors that it brought to light are known to go too."""
        for goal in goals:
            for step in self._uncovered_by.get(goal, ()):
                step.not_checked = f"it brings another finding to light: {goal.finding.message}"


def _fingerprints(step: Step) -> set[str]:
    return {finding.fingerprint for finding in step.findings}


def _versions(found: DiagnosedFinding) -> list[str]:
    parties = (found.cause.impact.package, found.cause.provider) if found.cause else ()
    return [package.label for package in parties if package]
