"""The ways to carry out a remedy that installs packages, each with its verdict."""

import re
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace
from packaging.version import InvalidVersion, Version

from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.remedies import Direction, Move, OtherRelease
from envaudit._fixes import guesses
from envaudit._fixes.actions import Install, Reinstall
from envaudit._fixes.commands import commands_for
from envaudit._fixes.guesses import parties
from envaudit._fixes.installers.choice import can_be_replaced, is_condas
from envaudit._fixes.repairs import can_be_reinstalled, differs_from_record, reinstalling_may_help
from envaudit._fixes.wheel_choice import local_label, was_built_here
from envaudit._model.package import Package, normalise
from envaudit._planning.requirements import Demand, demands
from envaudit._planning.search.releases import ReleaseSearch
from envaudit._planning.search.resolving import Resolver, is_from_an_index
from envaudit._planning.supplies import CannotCheck
from envaudit._planning.trial import Trial, Verdict

Search = Callable[[Sequence[Move]], Iterator[Verdict]]


def restore(trial: Trial, cause: Cause) -> Iterator[Verdict]:
    package, context = cause.impact.package, trial.context
    if not (package and can_be_reinstalled(context, package) and reinstalling_may_help(cause, context)):
        return
    actions = [Reinstall((package,))]
    verdict = trial.check(f"{package.label} again", actions, restores=True)
    yield verdict
    if is_condas(context, package) or not differs_from_record(cause, context):
        return
    if verdict.after:
        # The installed files may be links into the cache, and then the damage is there too.
        yield trial.check(f"{package.label} again, not from the cache", actions, restores=True, bypass_cache=True)
    elif was_built_here(package):
        yield trial.assume(actions, "it has no wheel, and envaudit builds nothing")


def meet_requirements(trial: Trial, cause: Cause) -> Iterator[Verdict]:
    context = trial.context
    involved = parties(cause, context)
    unmet = [demand for demand in demands(context) if not demand.is_met and _concerns(trial, demand, involved)]
    # A party that is at the wrong version itself is the likeliest culprit.
    unmet.sort(key=lambda demand: demand.installed not in involved)
    wrong = {demand.installed: demand for demand in reversed(unmet) if demand.installed}
    in_order = [(package, wrong[package]) for package in dict.fromkeys(d.installed for d in unmet) if package]
    for package, demand in in_order:
        if is_condas(context, package):
            yield from_conda(trial, Install((package.name + demand.wanted.specifier,), package))
    moves = [Move(package, _direction(demand)) for package, demand in in_order if is_from_an_index(context, package)]
    declared = [Install((package.name + demand.wanted.specifier,), package) for package, demand in in_order]
    if moves:
        yield from _searched(trial, moves, ReleaseSearch(trial, involved).nearest, declared[:1])


def other_release(trial: Trial, cause: Cause, remedy: OtherRelease) -> Iterator[Verdict]:
    context = trial.context
    involved, moves = parties(cause, context), guesses.moves_for(remedy, cause, context)
    of_wheels = [move for move in moves if is_from_an_index(context, move.package)]
    if of_wheels:
        yield from _searched(trial, of_wheels, ReleaseSearch(trial, involved).outward, _guesses(trial, cause))
    for move in moves:
        if is_condas(context, move.package):
            for direction in [move.direction] if move.direction else Direction:
                beyond = f"{'>' if direction is Direction.NEWER else '<'}{move.package.version}"
                verdict = from_conda(trial, Install((move.package.name + (move.within or beyond),), move.package))
                if move.direction or not verdict.not_checked:
                    yield verdict


def add_requirements(trial: Trial, cause: Cause, requirements: tuple[str, ...]) -> Iterator[Verdict]:
    package = cause.impact.package
    as_declared = Install(requirements, package)
    if is_condas(trial.context, package):
        yield from_conda(trial, as_declared)
        return
    resolver = Resolver(trial)
    try:
        if changes := resolver.changes(requirements, parties(cause, trial.context)):
            yield resolver.check(changes, package)
        else:
            trial.supplies.must_know(re.split(r"[<>=!~]", requirements[0])[0])
    except CannotCheck as reason:
        yield trial.assume([as_declared], str(reason))


def from_conda(trial: Trial, action: Install) -> Verdict:
    """conda's solver chooses the release. The step then names the one that was checked."""
    verdict = trial.check(" ".join(action.requirements), [action])
    if verdict.after is None or verdict.objection:
        return verdict
    (command,) = commands_for(action, trial.original)
    versions = {normalise(build.name): build.version for build in trial.supplies.transaction(command).link}
    names = (re.split(r"[<>=!~ ]", requirement)[0] for requirement in action.requirements)
    pins = tuple(f"{name}=={versions[normalise(name)]}" for name in names if normalise(name) in versions)
    return replace(verdict, actions=[replace(action, requirements=pins or action.requirements)])


def _searched(trial: Trial, moves: Sequence[Move], search: Search, fallbacks: Sequence[Install]) -> Iterator[Verdict]:
    """The search's checked verdicts. If it could not be carried through, then what the metadata speaks for."""
    obstacle, has_judged = None, False
    try:
        for move in moves:
            # The usual index has other builds under that name, which must not take the place of a `+cpu` one.
            pin = f"{move.package.key}=={move.package.version}"
            if local_label(move.package):
                trial.supplies.must_know(pin)
        for verdict in search(moves):
            obstacle = obstacle or verdict.not_checked
            if not verdict.not_checked:
                has_judged = True
                yield verdict
        if not has_judged:
            for move in moves:
                trial.supplies.must_know(move.package.key)
    except CannotCheck as reason:
        obstacle = str(reason)
    if obstacle:
        trial.obstacle = obstacle
        yield from (trial.assume([action], obstacle) for action in fallbacks if not has_judged)


def _guesses(trial: Trial, cause: Cause) -> list[Install]:
    is_published = trial.context.environment.is_published(cause.impact.package)
    return [
        *guesses.known_releases(cause),
        *filter(None, [guesses.matching_release(cause, trial.context) if is_published else None]),
    ]


def _concerns(trial: Trial, demand: Demand, involved: Sequence[Package]) -> bool:
    if demand.installed is None or not can_be_replaced(trial.context, demand.installed):
        return False
    has_binaries = bool(trial.context.environment.files_of(demand.installed))
    return demand.installed in involved or (demand.by in involved and has_binaries)


def _direction(demand: Demand) -> Direction:
    """Towards the versions that the requirement names."""
    assert demand.installed is not None
    try:
        installed = Version(demand.installed.version or "")
        floors = [Version(text) for text in re.findall(r"(?:>=?|[=~]=)\s*(\d[\w.!]*\w|\d)", demand.wanted.specifier)]
    except InvalidVersion:
        return Direction.NEWER
    is_too_old = any(installed <= floor for floor in floors) or not re.search(r"<|==|~=", demand.wanted.specifier)
    return Direction.NEWER if is_too_old else Direction.OLDER
