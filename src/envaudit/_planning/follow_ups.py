"""Finds the first fix that works. Where a fix uncovers further findings, it goes on to fix those too."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from msgspec.structs import replace

from envaudit._diagnosis.causes.libraries.missing_library import MissingLibrary
from envaudit._diagnosis.context import AuditContext
from envaudit._fixes.actions.packages import AddSystemPackages, Install
from envaudit._fixes.fix import Action
from envaudit._fixes.installers.base import split_requirement
from envaudit._fixes.installers.choice import is_condas
from envaudit._model.report import SEVERITIES
from envaudit._planning.attempt import Attempt, Outcome
from envaudit._planning.later_sources import later_source
from envaudit._planning.options import outcomes

PATIENCE = 2  # how many further candidates are tried first, in case one of them needs no follow-up
MAX_FOLLOW_UP_TRIES = 24  # for one finding of the plan
MAX_TRIES_FOR_ONE = 8  # of those, for one finding that was uncovered
MAX_DEPTH = 3
MAX_TRIES_FOR_A_BETTER_FIX = 3  # after one that is partial, or drops a subpackage


def first_that_works(attempt: Attempt) -> Outcome | None:
    follow_ups = _FollowUps()
    found = follow_ups.first_that_works(attempt, outcomes(attempt), depth=0)
    return found or follow_ups.lesser_evil(attempt) or later_source(attempt)


class _FollowUps:
    def __init__(self) -> None:
        self._tries_left = MAX_FOLLOW_UP_TRIES
        self._milder: Outcome | None = None  # the first fix that uncovers only milder findings than it fixes

    def first_that_works(self, attempt: Attempt, candidates: Iterable[Outcome], depth: int) -> Outcome | None:
        waiting: list[tuple[int, Outcome]] = []  # the unfinished fixes, each with its place among the candidates
        candidates = iter(candidates)
        for place, outcome in enumerate(candidates):
            if not outcome.rejection:
                return _or_a_better_one(attempt, outcome, candidates) if depth == 0 else outcome
            if outcome.is_unfinished and depth < MAX_DEPTH:
                waiting.append((place, outcome))
                if depth == 0 and self._milder is None and _uncovers_only_milder(attempt, outcome):
                    self._milder = outcome
            if waiting and place >= waiting[0][0] + PATIENCE:
                if finished := self._finish(attempt, waiting.pop(0)[1], depth):
                    return finished
        for _, outcome in waiting:
            if finished := self._finish(attempt, outcome, depth):
                return finished
        return None

    def lesser_evil(self, attempt: Attempt) -> Outcome | None:
        """An error is worth a new warning, if nothing else helps."""
        if self._milder is None or attempt.veto(self._milder.actions):
            return None
        return replace(self._milder, rejection=None)

    def _finish(self, attempt: Attempt, outcome: Outcome, depth: int) -> Outcome | None:
        """The fix together with those for all that it uncovers, checked as a whole."""
        assert outcome.after and outcome.proposal
        installs = any(isinstance(action, Install) for action in outcome.actions)
        if not installs and not _uncovers_only_hidden_needs(attempt, outcome):
            return None
        scan, actions, notes = outcome.after, list(outcome.actions), [outcome.note]
        settled = {*attempt.settled, *(package.key for package in outcome.arriving)}
        for uncovered in outcome.uncovered:
            current = scan.current(uncovered, attempt.threshold)
            if current is None:
                continue
            further = Attempt(current, scan, attempt.threshold, attempt.dry_run, settled=frozenset(settled))
            found = self.first_that_works(further, self._candidates(further), depth + 1)
            if found is None or found.after is None:
                return None
            scan = found.after
            actions += found.actions
            notes.append(found.note)
            settled.update(package.key for package in found.arriving)
        actions = _joined(attempt.context, actions)
        names = chain.from_iterable(action.package_list for action in actions)
        label = " ".join(names) if installs else f"{outcome.proposal.label}, with {' '.join(names)}"
        whole = attempt.check(label, actions, searched=outcome.proposal.searched)
        if whole.rejection or whole.after is None:
            return None
        return replace(whole, note="; ".join(dict.fromkeys(filter(None, notes))) or None)

    def _candidates(self, attempt: Attempt) -> Iterator[Outcome]:
        """Only installations that were checked. A version that needs a patch or a variable is no sound one."""
        if self._tries_left <= 0:
            return
        for tries, outcome in enumerate(outcomes(attempt), 1):
            self._tries_left -= 1
            only_installs = all(isinstance(action, Install | AddSystemPackages) for action in outcome.actions)
            if only_installs and outcome.after and not outcome.is_partial:
                yield outcome
            if self._tries_left <= 0 or tries >= MAX_TRIES_FOR_ONE:
                return


def _or_a_better_one(attempt: Attempt, first: Outcome, others: Iterator[Outcome]) -> Outcome:
    """A whole fix is better than a partial one. One that keeps every subpackage is better too, unless it leaves more
    to be fixed by further changes."""
    if first.is_partial:
        whole = (other for other in islice(others, MAX_TRIES_FOR_A_BETTER_FIX) if other.after and not other.is_partial)
        return next((other for other in whole if not other.rejection), first)
    if not (first.drops_subpackages and first.after):
        return first
    left = len(first.after.at_least(attempt.threshold))
    for other in islice(others, MAX_TRIES_FOR_A_BETTER_FIX):
        is_whole = not (other.rejection or other.note or other.is_partial)
        only_installs = all(isinstance(action, Install) for action in other.actions)
        if is_whole and only_installs and other.after and len(other.after.at_least(attempt.threshold)) <= left:
            return other
    return first


def _uncovers_only_hidden_needs(attempt: Attempt, outcome: Outcome) -> bool:
    """Once a package finds its library, what that library lacks comes to light. That is no damage done by the fix."""
    own = attempt.diagnosed.finding
    return all(
        found.finding.rule == MissingLibrary.id and found.finding.package == own.package for found in outcome.uncovered
    )


def _uncovers_only_milder(attempt: Attempt, outcome: Outcome) -> bool:
    rank = SEVERITIES.index(attempt.diagnosed.finding.severity)
    return all(SEVERITIES.index(found.finding.severity) > rank for found in outcome.uncovered)


def _joined(context: AuditContext, actions: Sequence[Action]) -> list[Action]:
    """The installations of one installer become one, so that the environment is never left between two of them."""
    joined: list[Action] = []
    for action in actions:
        last = joined[-1] if joined else None
        if type(last) is Install and type(action) is Install and _go_together(context, last, action):
            by_key = {split_requirement(pin)[0]: pin for pin in (*last.requirements, *action.requirements)}
            joined[-1] = replace(last, requirements=tuple(by_key.values()))
        else:
            joined.append(action)
    return joined


def _go_together(context: AuditContext, first: Install, second: Install) -> bool:
    sites = {action.beside.site for action in (first, second) if action.beside}
    have_one_installer = is_condas(context, first.beside) == is_condas(context, second.beside) and len(sites) <= 1
    return have_one_installer and (first.alone, first.channel) == (second.alone, second.channel)
