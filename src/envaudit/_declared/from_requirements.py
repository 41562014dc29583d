"""Chooses the releases that pip would, without building any.

uv may consider only wheels, since it must build a source release to learn what that requires. So a package that an
installer would build is left out of uv's question, and its release is looked up in the index's list of files.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from copy import copy

from msgspec.structs import replace
from packaging.requirements import Requirement
from packaging.version import Version

from envaudit._declared.demands import Demand, follow
from envaudit._declared.destination import admits
from envaudit._declared.index import Index
from envaudit._declared.left_out import LeftOut
from envaudit._declared.no_wheel import explained
from envaudit._declared.selection import Selection
from envaudit._declared.wishes import Wishes, is_pin
from envaudit._index.programs import IndexUnavailable
from envaudit._index.releases import Question, Release
from envaudit._index.uv import Unpacked
from envaudit._model.declaration import Format
from envaudit._model.errors import EnvauditError

MAX_ROUNDS = 200
MAX_STEPS_BACK = 20  # from the newest release, in search of a wheel that uv passes over
# uv's hints name the packages that have only a source release for the platform, and those that have not even that.
NEEDS_A_BUILD = re.compile(r"Wheels are required for `([\w.-]+)`")
HAS_NO_FILE = re.compile(r"(?:[Ww]heels (?:are available )?for `|\(e\.g\., )([a-z0-9][\w.-]*)(?:`|\S* only supports)")
NEEDS_NEWER_PYTHON = re.compile(r"([a-z0-9][\w.-]*)\S* (?:depends on|requires) Python")

Demands = Mapping[str, Demand]


class Resolution:
    def __init__(self, wishes: Wishes, lowest: bool, index: Index) -> None:
        self._wishes, self._lowest, self._index = wishes, lowest, index
        self._declared, self._destination = wishes.declared, index.destination
        self._left_out = LeftOut(wishes, index)
        self._added: list[str] = []  # what those of them require that have a wheel after all
        self._refused: list[str] = []  # constraints against the releases that refuse the machine's Python
        self._compared: set[str] = set()  # the pins that have been compared with the newest release

    def select(self) -> Selection:
        for _ in range(MAX_ROUNDS):
            resolved = self._with_listed_hashes(self._left_out.without_stand_ins(self._resolve()))
            unpacked = self._fetch([*resolved, *self._left_out.with_a_wheel])
            demands = follow(self._wishes.wanted, unpacked.site, self._destination)
            unpinned = [one for one in resolved if one.name in demands and not self._is_pinned(one, demands)]
            # Each of these may change the question, and then all is done again.
            if not (
                self._left_out.look_up(demands)
                or self._add_requirements_of_left_out(demands)
                or self._step_back_from_refusals(unpinned, demands)
                or self._leave_out_held_back(unpinned, demands)
            ):
                return self._selection(unpacked, demands)
        raise self._too_many()

    def _question(self, *more_constraints: str) -> Question:
        constraints = [_without_marker(one.requirement) for one in self._wishes.constraints]
        wanted = [one for one in self._wishes.wanted if one.key not in self._wishes.given]
        return Question(
            requirements=[*(_without_marker(one.requirement) for one in wanted), *self._added],
            constraints=[*constraints, *self._refused, *more_constraints],
            left_out=sorted(self._left_out.excluded | self._wishes.given),
            stand_ins=self._left_out.stand_ins,
            lowest=self._lowest,
            own_indexes=self._wishes.own_indexes,
        )

    def _resolve(self) -> list[Release]:
        if not self._question().requirements:
            return []
        if all(self._wishes.pins(one.key) for one in self._wishes.wanted):
            # If every package is pinned, the index could give no other answer than the cache.
            releases = self._index.cached(self._question())
            if releases is not None and all(self._wishes.pins(release.name) for release in releases):
                return releases
        self._index.session.say_once(f"resolving {self._declared.file} for {self._destination.name}")
        for attempt in range(MAX_ROUNDS):
            answer = self._index.answer(self._question())
            if answer.releases is not None:
                return answer.releases
            patterns = (NEEDS_A_BUILD, HAS_NO_FILE, NEEDS_NEWER_PYTHON)
            named = [name for pattern in patterns for name in pattern.findall(answer.objection)]
            culprit = next((name for name in named if name not in self._left_out), None)
            if culprit is None:
                raise self._wishes.unsatisfiable(answer.objection)
            self._left_out.add(culprit, answer.objection)
            if attempt == 1:
                self._leave_out_pins_without_wheels()
        raise self._too_many()

    def _leave_out_pins_without_wheels(self) -> None:
        """uv complains of one at a time. Where there are several, one list of files is quicker."""
        keys = dict.fromkeys(one.key for one in self._wishes.wanted if one.key not in self._wishes.given)
        pins = [key + str(self._wishes.specifier(key)) for key in keys if self._wishes.pins(key)]
        for key, release in self._index.newest(pins, self._wishes.own_indexes).items():
            if self._destination.best_wheel(release.wheels) is None:
                self._left_out.add(key)

    def _with_listed_hashes(self, resolved: Sequence[Release]) -> list[Release]:
        """A release whose wheel has no listed hash is left out, since its source may have one."""
        kept = []
        for release in resolved:
            if not release.wheels or self._wishes.admitted(release).wheels:
                kept.append(release)
            elif release.archive:
                raise self._wishes.wrong_hash(release)
            else:
                self._left_out.add(release.name)
        return kept

    def _fetch(self, releases: Sequence[Release]) -> Unpacked:
        def narrowed(release: Release) -> Release:
            wheels = self._wishes.admitted(release).wheels
            return replace(release, wheels=(self._destination.best_wheel(wheels) or wheels[0],)) if wheels else release

        return self._index.fetch(list(map(narrowed, releases)), self._wishes.hashed_lines)

    def _is_pinned(self, release: Release, demands: Demands) -> bool:
        return release.archive is not None or is_pin(self._wishes.limit(release.name, demands))

    def _add_requirements_of_left_out(self, demands: Demands) -> bool:
        keys = [release.name for release in self._left_out.with_a_wheel if release.name in demands]
        earlier, self._added = self._added, [_without_marker(one) for key in keys for one in demands[key].requires]
        return self._added != earlier

    def _step_back_from_refusals(self, unpinned: Sequence[Release], demands: Demands) -> bool:
        """uv pays no heed to an upper bound on Python, and pip does."""
        if self._declared.format is not Format.REQUIREMENTS:
            return False
        refusing = (one for one in unpinned if not admits(demands[one.name].python_range, self._destination.python))
        for constraint in (f"{release.name}!={release.version}" for release in refusing):
            if self._index.answer(replace(self._question(constraint), with_files=False)).releases is not None:
                self._refused.append(constraint)
                return True
        return False

    def _leave_out_held_back(self, unpinned: Sequence[Release], demands: Demands) -> bool:
        """uv falls back on an older release, where pip would build a newer one, or sees a wheel that uv does not."""
        may_build = not (self._declared.prefers_wheels or ":all:" in self._declared.wheels_only)
        if self._lowest or not (may_build or self._destination.has_glibc_that_uv_lacks):
            return False
        releases = [release for release in unpinned if release.pin not in self._compared]
        self._compared.update(release.pin for release in releases)
        requirements = [self._wishes.requirement(release.name, demands) for release in releases]
        try:
            newest = self._index.newest_once_resolved(requirements, self._wishes.own_indexes)
        except IndexUnavailable:
            return False  # the report says that newer releases were not looked for
        before = self._left_out.excluded
        for release, requirement in zip(releases, requirements, strict=True):
            newer = newest.get(release.name, release)
            if (
                Version(newer.version) > Version(release.version)
                and f"{newer.name}!={newer.version}" not in self._refused
            ):
                self._leave_out_what_holds_back(release, newer, requirement, may_build)
        return self._left_out.excluded != before

    def _leave_out_what_holds_back(self, release: Release, newer: Release, requirement: str, may_build: bool) -> None:
        objection = self._index.answer(replace(self._question(newer.pin), with_files=False)).objection
        culprit = next(iter(NEEDS_A_BUILD.findall(objection)), None)
        if culprit and may_build and culprit not in self._declared.wheels_only:
            self._left_out.add(culprit, objection)
        elif self._destination.has_glibc_that_uv_lacks and release.name in (culprit, *HAS_NO_FILE.findall(objection)):
            fitting = (
                one for one in self._newer_than(release, requirement) if self._destination.best_wheel(one.wheels)
            )
            if found := next(fitting, None):
                self._left_out.add(release.name, objection, found)

    def _newer_than(self, release: Release, requirement: str) -> Iterator[Release]:
        """The newest first."""
        bounds = f"{',' if requirement != release.name else ''}>{Version(release.version).public}"
        for _ in range(MAX_STEPS_BACK):
            found = self._index.newest([requirement + bounds], self._wishes.own_indexes).get(release.name)
            if found is None:
                return
            yield found
            bounds += f",!={found.version}"

    def _selection(self, unpacked: Unpacked, demands: Demands) -> Selection:
        never_binary = {key: demands[key].origin.line for key in sorted(self._wishes.never_binary & demands.keys())}
        return Selection(
            unpacked=unpacked,
            origins={key: demand.origin for key, demand in demands.items()},
            lines=self._wishes.lines,
            without_wheel=explained(list(self._left_out.lacks(demands)), self._wishes.own_indexes),
            from_source={**self._wishes.from_source, **never_binary},
            unchecked=list(self._wishes.unchecked_hashes(demands.keys() - self._wishes.given)),
        )

    def _too_many(self) -> EnvauditError:
        return EnvauditError(f"{self._declared.file}: its releases are still not settled after {MAX_ROUNDS} rounds")


def _without_marker(requirement: Requirement) -> str:
    """Markers have been decided already, and uv would not know the extras."""
    plain = copy(requirement)
    plain.marker = None
    return str(plain)
