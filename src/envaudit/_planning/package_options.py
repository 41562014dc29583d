"""Checks the fixes that install packages, and finds the exact versions for them."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from msgspec.structs import replace

from envaudit._diagnosis.cause import Cause
from envaudit._fixes.actions.packages import AddExtra, ChangeVersion, Install, Reinstall
from envaudit._fixes.actions.search import Direction, FindVersions, Move
from envaudit._fixes.fix import Action, CannotCheck
from envaudit._fixes.guesses import parties
from envaudit._fixes.installers.base import split_requirement
from envaudit._fixes.installers.choice import is_condas
from envaudit._fixes.repairs import differs_from_record, reinstalling_may_help, sharers
from envaudit._fixes.setting import was_built_here
from envaudit._model.package import Package, normalise
from envaudit._packaging.origin_search import UnknownOrigin
from envaudit._packaging.specifiers import has_upper_bound, lower_bound
from envaudit._planning.attempt import Attempt, Outcome
from envaudit._planning.search.installed import is_from_an_index, version_of
from envaudit._planning.search.resolving import Resolver
from envaudit._planning.search.versions import VersionSearch


def restore(attempt: Attempt, cause: Cause, action: Reinstall) -> Iterator[Outcome]:
    package, context, actions = action.packages[0], attempt.context, [action]
    if not reinstalling_may_help(cause, context):
        return
    # Where it overwrites the files of another package, it may well break that one.
    outcome = attempt.check(f"{package.label} again", actions, restores=not sharers(context, [package]))
    yield outcome
    if is_condas(context, package) or not differs_from_record(cause, context):
        return
    if outcome.after and not sharers(context, [package]):
        # The installed files may be links into the cache, and then the damage is there too.
        yield attempt.check(f"{package.label} again, not from the cache", actions, restores=True, bypass_cache=True)
    elif was_built_here(package) and package.checksums:  # without those, nothing shows that its files have changed
        yield attempt.assume(actions, "it has no wheel, and envaudit builds nothing")


def change_versions(attempt: Attempt, cause: Cause, actions: Sequence[Action]) -> Iterator[Outcome]:
    """Settle the actions that leave a version open with one search, which covers a plain upgrade too."""
    context = attempt.context
    required: list[Move] = []
    guesses: list[ChangeVersion] = []  # all that is left if the search cannot be made
    moves: list[Move] = []
    for action in actions:
        if isinstance(action, FindVersions):
            moves += [move for move in action.moves if move.package.key not in attempt.settled]
        elif isinstance(action, ChangeVersion) and action.beside and action.beside.key in attempt.settled:
            continue
        elif isinstance(action, ChangeVersion) and action.is_required and is_condas(context, action.beside):
            yield from_conda(attempt, action)
        elif isinstance(action, ChangeVersion):
            guesses.append(action)
            if action.is_required and action.beside and is_from_an_index(context, action.beside):
                _, specifier = split_requirement(action.requirements[0])
                required.append(Move(action.beside, _direction(action.beside, specifier), within=specifier))

    outward = [move for move in moves if is_from_an_index(context, move.package)]
    from_wheels = _searched(attempt, cause, required, outward, guesses)
    by_solver = _solved(attempt, [move for move in moves if is_condas(context, move.package)])
    # The cause names first the side that it would rather move.
    if moves and is_condas(context, moves[0].package) and not required:
        yield from chain(by_solver, from_wheels)
    else:
        yield from chain(from_wheels, by_solver)


def _solved(attempt: Attempt, moves: Sequence[Move]) -> Iterator[Outcome]:
    for move in moves:
        for direction in [move.direction] if move.direction else Direction:
            beyond = f"{'>' if direction is Direction.NEWER else '<'}{move.package.version}"
            outcome = from_conda(attempt, Install((move.package.name + (move.within or beyond),), move.package))
            if move.direction or not outcome.not_checked:
                yield outcome
            else:
                attempt.obstacle = outcome.not_checked  # without a check, even the direction would be a guess


def add_requirements(
    attempt: Attempt, cause: Cause, action: Install, *, first: Sequence[Action] = (), then: Sequence[Action] = ()
) -> Iterator[Outcome]:
    """`first` makes room for them, and `then` is what must follow for them to be found."""
    package, requirements = action.beside, action.requirements
    if is_condas(attempt.context, package):
        yield from_conda(attempt, action)
        return
    resolver = Resolver(attempt, first=first, then=then)
    try:
        if changes := resolver.changes(requirements, parties(cause, attempt.context)):
            yield resolver.check(changes, package)
        else:
            attempt.fetcher.must_know(split_requirement(requirements[0])[0])
    except UnknownOrigin as reason:
        attempt.note(reason)
    except CannotCheck as reason:
        if not first:  # the removal alone would leave things worse
            yield attempt.assume([action, *then], str(reason))


def add_extra(attempt: Attempt, cause: Cause, action: AddExtra, is_likely: bool) -> Iterator[Outcome]:
    """Without a dry run, an extra is only worth a step if no index can be asked at all."""
    resolver = Resolver(attempt, extra=action.extra)
    try:
        if changes := resolver.changes(action.requirements, parties(cause, attempt.context)):
            outcome = resolver.check(changes, action.beside)
            if outcome.not_checked:
                attempt.obstacle = outcome.not_checked
            else:
                yield outcome
    except UnknownOrigin as reason:
        attempt.note(reason)
    except CannotCheck as reason:
        if is_likely:
            yield attempt.assume([action], str(reason))


def from_conda(attempt: Attempt, action: Install) -> Outcome:
    """conda's solver chooses the version. The step then names the one that was checked."""
    outcome = attempt.check(" ".join(action.requirements), [action])
    if outcome.after is None or outcome.rejection:
        return outcome
    (command,) = action.commands(attempt.original)
    versions = {normalise(build.name): build.version for build in attempt.fetcher.transaction(command).link}
    names = (re.split(r"[<>=!~ ]", requirement)[0] for requirement in action.requirements)
    pins = tuple(f"{name}=={versions[normalise(name)]}" for name in names if normalise(name) in versions)
    return replace(outcome, actions=[replace(action, requirements=pins or action.requirements)])


def _searched(
    attempt: Attempt, cause: Cause, required: Sequence[Move], outward: Sequence[Move], guesses: Sequence[Install]
) -> Iterator[Outcome]:
    """The search's checked outcomes. If it could not be carried through, then the guesses from package metadata."""
    packages = list(dict.fromkeys(move.package for move in (*required, *outward)))
    if not packages:
        return
    obstacle, has_checked = None, False
    try:
        attempt.fetcher.require_index()
        unknown = _of_unknown_origin(attempt, packages)
        packages = [package for package in packages if package not in unknown]
        required = [move for move in required if move.package in packages]
        outward = [move for move in outward if move.package in packages]
        for outcome in VersionSearch(attempt, parties(cause, attempt.context)).outcomes(required, outward):
            obstacle = obstacle or outcome.not_checked
            if not outcome.not_checked:
                has_checked = True
                yield outcome
        if not has_checked:
            for package in packages:
                attempt.fetcher.must_know(package.key)
    except UnknownOrigin as reason:
        attempt.note(reason)
    except CannotCheck as reason:
        obstacle = str(reason)
    if obstacle:
        attempt.obstacle = obstacle
    if obstacle and not has_checked:
        for guess in guesses:
            yield attempt.assume([guess], obstacle)


def _of_unknown_origin(attempt: Attempt, packages: Sequence[Package]) -> list[Package]:
    unknown = []
    for package in packages:
        try:
            attempt.fetcher.likely_origin(package)
        except UnknownOrigin as reason:
            attempt.note(reason)
            unknown.append(package)
    return unknown


def _direction(package: Package, specifier: str) -> Direction:
    """Towards the versions that the specifier names."""
    installed, floor = version_of(package), lower_bound(specifier)
    is_too_old = installed is None or (floor is not None and installed <= floor)
    return Direction.OLDER if has_upper_bound(specifier) and not is_too_old else Direction.NEWER
