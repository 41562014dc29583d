"""Searches for the smallest change of versions that fixes a finding."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import count
from math import inf

from msgspec import Struct
from msgspec.structs import replace
from packaging.version import Version

from envaudit._diagnosis.evidence.major_versions import goes_back_a_major_version
from envaudit._fixes.actions.search import Direction, Move
from envaudit._fixes.dependencies import dependency_edges
from envaudit._fixes.setting import project_of
from envaudit._host.processes import side_by_side
from envaudit._model.package import Package, normalise
from envaudit._model.text import major_and_minor
from envaudit._packaging.releases import Release, ResolveRequest
from envaudit._packaging.specifiers import allows
from envaudit._planning.attempt import Attempt, Outcome
from envaudit._planning.search.installed import is_from_an_index, version_of
from envaudit._planning.search.ranges import Range, RangeKind, major_series, minor_version
from envaudit._planning.search.resolving import Resolver
from envaudit._planning.search.stacks import as_published_together

MAX_TRIES = 16  # for one finding
MAX_RANGES = 48
MAX_AT_ONCE = 4

# The cheapest candidate is tried first. One step to a neighbouring minor version costs 1.
PATCH_COST = 0.5
EARLIER_PATCH_COST = 2.5  # where the last patch of a minor version does not fit, the others seldom do
NEWEST_COST = 6
DOWNGRADE_COST = 0.2
PROVIDER_COST = 0.1  # others may depend on it in ways that we cannot see
OUT_OF_STEP_COST = 10  # such packages can fail in ways that no scan sees
AGAINST_THE_DATES_COST = 3
BOTH_SIDES_COST = 5
FURTHER_PACKAGE_COST = 1
ADDED_BY_A_PATCH_COST = 0.1  # a patch that needs a new package still keeps the API, which a later version may not
AGAINST_THE_PROJECT_COST = 2
WHOLE_STACK_COST = 8
NEXT_GUESS_COST = 20  # more than the size of a change adds
BYTES_FOR_ONE_STEP = 100_000_000


class Candidate(Struct, frozen=True):
    """Where to look next or, once uv has been asked, what was found there."""

    move: Move
    range: Range
    moves_both: bool = False  # the other side, and the packages that depend on either, may change too
    changes: Sequence[Release] | None = None


class VersionSearch:
    def __init__(self, attempt: Attempt, parties: Sequence[Package]) -> None:
        self._attempt = attempt
        self._parties = parties
        self._resolver = Resolver(attempt, is_searching=True)
        self._queue: list[tuple[float, int, Candidate]] = []
        self._order = count()
        self._ranges_left = MAX_RANGES

    def outcomes(self, required: Sequence[Move], outward: Sequence[Move]) -> Iterator[Outcome]:
        """The `required` moves go only to the nearest version that the other packages accept, and the others ever
        further. They share one queue, since a newer plugin is a smaller change than the framework that it asks for.
        """
        for move in required:
            if (start := version_of(move.package)) and move.direction:
                nearest = Range(RangeKind.NEAREST, move.direction, start)
                self._push(self._side_cost(move, move.direction), Candidate(move, nearest))
        yield from self._outcomes(up_to=PATCH_COST)
        likely = self._directions_by_date(outward)
        for move in outward:
            if move.is_a_guess:
                self._add_guesses(move)
                continue
            for direction in [move.direction] if move.direction else Direction:
                is_likely = likely.get(move.package, direction) is direction
                self._add_candidates(move, direction, 0 if is_likely else AGAINST_THE_DATES_COST)
        yield from self._outcomes(up_to=WHOLE_STACK_COST)
        attempt = self._attempt
        if attempt.diagnosed.is_at_least("error") and not attempt.settled and len(outward) > 1:
            yield from as_published_together(attempt, self._resolver, self._can_move)
        yield from self._outcomes(up_to=inf)

    def _add_candidates(self, move: Move, direction: Direction, cost: float) -> None:
        start = version_of(move.package)
        if start is None:
            return
        cost += self._side_cost(move, direction)
        next_minor = Range(RangeKind.NEXT_MINOR, direction, start)
        self._push(cost + 1, Candidate(move, next_minor))
        self._push(cost + 1 + BOTH_SIDES_COST, Candidate(move, next_minor, moves_both=True))
        if allows(move.within, str(start)):
            self._push(cost + PATCH_COST, Candidate(move, Range(RangeKind.PATCH, direction, start)))
        if direction is Direction.NEWER:
            self._push(cost + NEWEST_COST, Candidate(move, Range(RangeKind.NEWEST, direction, start)))

    def _add_guesses(self, move: Move) -> None:
        """Nothing shows that any of them helps, so the boldest come last."""
        start = version_of(move.package)
        if start is None:
            return
        in_series = replace(move, within=major_series(start))
        newest = Range(RangeKind.NEWEST, Direction.NEWER, start)
        candidates = [
            Candidate(in_series, newest),
            Candidate(move, newest),
            Candidate(in_series, newest, moves_both=True),
        ]
        if move.direction is None:
            candidates.append(Candidate(in_series, Range(RangeKind.NEWEST, Direction.OLDER, start)))
        for place, candidate in enumerate(candidates):
            self._push(1 + place * NEXT_GUESS_COST, candidate)

    def _outcomes(self, up_to: float) -> Iterator[Outcome]:
        while self._queue and self._queue[0][0] <= up_to and len(self._attempt.tried) < MAX_TRIES:
            cost, _, candidate = heapq.heappop(self._queue)
            if candidate.changes is not None:
                yield self._resolver.check(candidate.changes, candidate.move.package, self._held(candidate))
            elif self._ranges_left > 0:
                # Most of a request's time is spent waiting for the index, so the next few are asked side by side.
                candidates = [(cost, candidate), *self._take_unresolved(up_to=min(up_to, cost + 1))]
                self._ranges_left -= len(candidates)
                answers = side_by_side(self._resolve, [candidate for _, candidate in candidates], len(candidates))
                for (cost, candidate), changes in zip(candidates, answers, strict=True):
                    self._follow(cost, candidate, changes)

    def _take_unresolved(self, up_to: float) -> list[tuple[float, Candidate]]:
        taken: list[tuple[float, Candidate]] = []
        while self._queue and len(taken) < MAX_AT_ONCE - 1:
            cost, _, candidate = self._queue[0]
            if cost > up_to or candidate.changes is not None:
                break
            heapq.heappop(self._queue)
            taken.append((cost, candidate))
        return taken

    def _follow(self, cost: float, candidate: Candidate, changes: Sequence[Release] | None) -> None:
        """Queue the version that was found for a candidate, together with the candidates beyond it."""
        found = _version_in(changes, candidate.move.package)
        if changes is None or found is None:
            return
        if not found.is_prerelease or candidate.range.start.is_prerelease:
            self._push(cost + self._change_cost(candidate, changes), replace(candidate, changes=changes))
        is_too_far_back = goes_back_a_major_version(candidate.move.package.version, f"=={found}")
        if is_too_far_back and not self._attempt.diagnosed.is_at_least("error"):
            return
        was = candidate.range
        if was.kind is RangeKind.NEXT_MINOR:
            self._push(cost + 1, replace(candidate, range=Range(RangeKind.NEXT_MINOR, was.direction, found)))
        if was.kind in (RangeKind.NEXT_MINOR, RangeKind.PATCH):
            floor = was.start if (was.kind, was.direction) == (RangeKind.PATCH, Direction.NEWER) else was.floor
            self._push(
                cost + EARLIER_PATCH_COST,
                replace(candidate, range=Range(RangeKind.PATCH, Direction.OLDER, found, floor)),
            )

    def _resolve(self, candidate: Candidate) -> list[Release] | None:
        if not candidate.range.wants_nearest_newer:
            return self._ask(candidate)
        # Most packages number their minor versions without gaps, and then one request is enough.
        if candidate.range.kind is RangeKind.NEXT_MINOR:
            if changes := self._ask(candidate, f"=={minor_version(candidate.range.start, ahead=1)}.*"):
                return changes
        lowest = _version_in(self._ask(candidate, lowest=True), candidate.move.package)
        return self._ask(candidate, f"=={minor_version(lowest)}.*") if lowest else None

    def _ask(self, candidate: Candidate, narrower: str = "", lowest: bool = False) -> list[Release] | None:
        specifier = ",".join(filter(None, (candidate.range.specifier, candidate.move.within, narrower)))
        requirements = [candidate.move.package.key + specifier]
        if candidate.moves_both and candidate.move.is_a_guess:
            for other, version in self._stable_dependencies(candidate.move.package).items():
                requirements.append(f"{other.key}>={version},{major_series(version)}")
        elif candidate.moves_both:
            # Without a floor, asking for the lowest version would also take these back to their very first.
            floors = lowest or candidate.range.direction is Direction.NEWER
            companions = self._companions(candidate.move.package)
            requirements += [f"{other.key}>={other.version}" if floors else other.key for other in companions]
        return self._resolver.changes(requirements, self._held(candidate), lowest=lowest)

    def _held(self, candidate: Candidate) -> Sequence[Package]:
        if candidate.move.is_a_guess:
            package = candidate.move.package
            free = self._stable_dependencies(package) if candidate.moves_both else {}
            return [other for other in self._native_dependencies(package) if other not in free]
        return () if candidate.moves_both else self._parties

    def _native_dependencies(self, package: Package) -> list[Package]:
        """Those that a guess puts at risk. The package's own other half is not among them."""
        context = self._attempt.context
        native = filter(context.environment.files_of, context.packages.dependencies(package, False))
        return [other for other in native if not package.has_as_part(other.key)]

    def _stable_dependencies(self, package: Package) -> dict[Package, Version]:
        """Those whose later releases of the same major version can be expected to keep what works."""
        versions = {other: version_of(other) for other in self._native_dependencies(package) if self._can_move(other)}
        return {other: version for other, version in versions.items() if version and version.major}

    def _companions(self, moved: Package) -> list[Package]:
        """The other side, and the packages that limit the version of either."""
        context = self._attempt.context
        limiting = (
            edge.by for edge in dependency_edges(context) if edge.wanted.specifier and edge.installed in self._parties
        )
        others = dict.fromkeys([*self._parties, *limiting])
        return [other for other in others if other is not moved and self._can_move(other)]

    def _can_move(self, package: Package) -> bool:
        if package.key in self._attempt.settled or not is_from_an_index(self._attempt.context, package):
            return False
        return "+" not in str(package.version) and self._resolver.has_an_origin(package)

    def _directions_by_date(self, moves: Sequence[Move]) -> dict[Package, Direction]:
        """A package was built against what was there when it came out, so two that do not fit should move closer."""
        packages = [move.package for move in moves if move.direction is None]
        if len(packages) != 2:
            return {}
        pins = [f"{package.key}=={package.version}" for package in packages]
        releases = self._attempt.fetcher.resolve(ResolveRequest(requirements=pins, with_dependencies=False)) or ()
        dates = {release.name: release.uploaded for release in releases if release.uploaded}
        if len(dates) != 2:
            return {}
        older, newer = sorted(packages, key=lambda package: dates[package.key])
        return {older: Direction.NEWER, newer: Direction.OLDER}

    def _side_cost(self, move: Move, direction: Direction) -> float:
        cost = DOWNGRADE_COST if direction is Direction.OLDER else 0
        attempt = self._attempt
        provider = attempt.diagnosed.cause.provider if attempt.diagnosed.cause else None
        if provider is None:
            return cost
        if move.package is provider:
            return cost + PROVIDER_COST + OUT_OF_STEP_COST * self._has_packages_in_step(provider)
        # Moving the provider may fix all that it has broken, while moving this package leaves the others to do.
        causes = (found.cause for found in attempt.scan.at_least(attempt.threshold))
        broken = {cause.impact.package for cause in causes if cause and cause.provider is provider}
        return cost + FURTHER_PACKAGE_COST * len(broken - {move.package})

    def _has_packages_in_step(self, framework: Package) -> bool:
        """Whether it would leave behind a package whose version is known to follow its own, and now does."""
        context = self._attempt.context
        known = context.knowledge.framework_of(framework.key)
        followers = (
            context.environment.package_named(normalise(name)) for name in (known.same_version if known else ())
        )
        return any(one and major_and_minor(one.version) == major_and_minor(framework.version) for one in followers)

    def _change_cost(self, candidate: Candidate, changes: Sequence[Release]) -> float:
        added = 0
        if candidate.range.kind is RangeKind.PATCH:
            added = sum(self._attempt.context.environment.package_named(release.name) is None for release in changes)
        cost = FURTHER_PACKAGE_COST * (len(changes) - added - 1) + ADDED_BY_A_PATCH_COST * added
        cost += sum(release.size for release in changes) / BYTES_FOR_ONE_STEP
        project = project_of(self._attempt.original)
        for release in changes:
            mentions = project.lock.project.mentions(release.name) if project and project.lock else []
            if mentions and not mentions[0].allows(release.version):
                cost += AGAINST_THE_PROJECT_COST
        return cost

    def _push(self, cost: float, candidate: Candidate) -> None:
        heapq.heappush(self._queue, (cost, next(self._order), candidate))


def _version_in(changes: Sequence[Release] | None, package: Package) -> Version | None:
    return next((Version(release.version) for release in changes or () if release.name == package.key), None)
