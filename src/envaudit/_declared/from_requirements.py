"""Chooses the releases that pip would, without building any.

uv may consider only wheels, since it must build a source release to learn what that requires. So a package that an
installer would build is left out of uv's question, and its release is looked up in the index's list of files.
"""

import re
from collections.abc import Sequence
from copy import copy

from msgspec.structs import replace
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envaudit._declared.demands import Demand, follow
from envaudit._declared.destination import admits
from envaudit._declared.index import Index
from envaudit._declared.no_wheel import Lack, explained
from envaudit._declared.selection import Selection
from envaudit._declared.wishes import Wishes, is_pin
from envaudit._index.programs import IndexUnavailable
from envaudit._index.releases import Question, Release
from envaudit._index.uv import Unpacked
from envaudit._model.errors import EnvauditError

MAX_ROUNDS = 200  # each leaves out a package or more
OTHER_PYTHONS = 4  # how many older and newer ones are tried, for a release that does not support the machine's
# uv's hints name the packages that have only a source release for the platform, and those that have not even that.
NEEDS_A_BUILD = re.compile(r"Wheels are required for `([\w.-]+)`")
HAS_NO_FILE = re.compile(r"(?:[Ww]heels (?:are available )?for `|\(e\.g\., )([a-z0-9][\w.-]*)(?:`|\S* only supports)")
NEEDS_NEWER_PYTHON = re.compile(r"([a-z0-9][\w.-]*)\S* (?:depends on|requires) Python")


class Resolution:
    def __init__(self, wishes: Wishes, lowest: bool, index: Index) -> None:
        self._wishes, self._lowest, self._index = wishes, lowest, index
        self._declared, self._destination = wishes.declared, index.destination
        self._left_out: set[str] = set()
        self._looked_up: dict[str, Release] = {}  # the releases of those that are left out
        self._unsupported: dict[str, SpecifierSet] = {}  # the Pythons that those of them need which refuse this one
        self._added: list[str] = []  # what those of them require that have a wheel after all
        self._compared: set[str] = set()  # the pins that have been compared with the newest release
        self._objection = ""

    def select(self) -> Selection:
        for _ in range(MAX_ROUNDS):
            resolved = self._resolve()
            fitting = list(filter(self._fits, self._looked_up.values()))
            unpacked = self._fetch([*resolved, *fitting])
            demands = follow(self._wishes.wanted, unpacked.site, self._destination)
            if not (self._look_up_left_out(demands) or self._leave_out_held_back(resolved, demands)):
                return self._selection(unpacked, demands)
        raise self._too_many()

    def _question(self, more_constraints: Sequence[str] = ()) -> Question:
        return Question(
            requirements=[*(_without_marker(one.requirement) for one in self._wishes.wanted), *self._added],
            constraints=[*(_without_marker(one.requirement) for one in self._wishes.constraints), *more_constraints],
            left_out=sorted(self._left_out | self._wishes.given),
            lowest=self._lowest,
            own_indexes=self._wishes.own_indexes,
        )

    def _resolve(self) -> list[Release]:
        if not self._wishes.wanted:
            return []
        if all(self._wishes.pins(one.key) for one in self._wishes.wanted):
            # If every package is pinned, the index could give no other answer than the cache.
            releases = self._index.cached(self._question())
            if releases is not None and all(self._wishes.pins(release.name) for release in releases):
                return releases
        self._index.session.say_once(f"resolving {self._declared.file} for {self._destination.name}")
        for _ in range(MAX_ROUNDS):
            answer = self._index.answer(self._question())
            if answer.releases is not None:
                return answer.releases
            self._objection = self._objection or answer.objection
            patterns = (NEEDS_A_BUILD, HAS_NO_FILE, NEEDS_NEWER_PYTHON)
            named = [name for pattern in patterns for name in pattern.findall(answer.objection)]
            culprit = next((name for name in named if name not in self._left_out), None)
            if culprit is None:
                raise self._wishes.unsatisfiable(answer.objection)
            self._left_out.add(culprit)
        raise self._too_many()

    def _fetch(self, releases: Sequence[Release]) -> Unpacked:
        def narrowed(release: Release) -> Release:
            return replace(release, wheels=(self._wishes.wheel_of(release),)) if release.wheels else release

        return self._index.fetch(list(map(narrowed, releases)), self._wishes.hashed_lines)

    def _look_up_left_out(self, demands: dict[str, Demand]) -> bool:
        """Returns whether there is more to resolve or fetch, since one of them has a wheel that uv would not take."""
        needed = sorted(self._left_out & demands.keys() - self._looked_up.keys())
        found = self._index.newest([self._requirement(key, demands) for key in needed], self._wishes.own_indexes)
        self._looked_up |= found
        # A folder of wheels does not say which Python each needs, so that shows only once it is unpacked.
        unsupported = {
            key: demands[key].python_range
            for key in self._looked_up.keys() & demands.keys()
            if not admits(demands[key].python_range, self._destination.python)
        }
        self._unsupported |= unsupported
        fitting = [key for key, release in self._looked_up.items() if self._fits(release)]
        added = [_without_marker(one) for key in fitting if key in demands for one in demands[key].requires]
        has_changed = bool(unsupported) or added != self._added or not found.keys().isdisjoint(fitting)
        self._added = added
        return has_changed

    def _leave_out_held_back(self, resolved: Sequence[Release], demands: dict[str, Demand]) -> bool:
        """uv falls back on an older release with a wheel, where pip would build the newest or one that it requires."""
        if self._lowest or self._declared.prefers_wheels or ":all:" in self._declared.wheels_only:
            return False
        open_ended = [
            release
            for release in resolved
            if release.name in demands and release.archive is None and release.pin not in self._compared
            if not is_pin(self._specifier(release.name, demands))
        ]
        self._compared.update(release.pin for release in open_ended)
        requirements = [self._requirement(release.name, demands) for release in open_ended]
        try:
            newest = self._index.newest(requirements, self._wishes.own_indexes, with_files=False)
        except IndexUnavailable:
            return False  # the report says that newer releases were not looked for
        culprits: set[str] = set()
        for release in open_ended:
            newer = newest.get(release.name, release)
            if Version(newer.version) > Version(release.version):
                objection = self._index.answer(replace(self._question([newer.pin]), with_files=False)).objection
                culprits.update(NEEDS_A_BUILD.findall(objection)[:1])
        culprits -= self._left_out | self._declared.wheels_only
        self._left_out |= culprits
        return bool(culprits)

    def _fits(self, release: Release) -> bool:
        return release.name not in self._unsupported and self._destination.best_wheel(release.wheels) is not None

    def _specifier(self, key: str, demands: dict[str, Demand]) -> SpecifierSet:
        return demands[key].specifier & self._wishes.specifier(key)

    def _requirement(self, key: str, demands: dict[str, Demand]) -> str:
        return key + str(self._specifier(key, demands))

    def _selection(self, unpacked: Unpacked, demands: dict[str, Demand]) -> Selection:
        left_out = sorted(self._left_out & demands.keys())
        lacking = [found for key in left_out if (found := self._lack_of(key, demands))]
        source_only = self._declared.source_only
        built = sorted(key for key in demands if key in source_only or ":all:" in source_only)
        return Selection(
            unpacked=unpacked,
            origins={key: demand.origin for key, demand in demands.items()},
            lines=self._wishes.lines,
            without_wheel=explained(lacking, self._wishes.own_indexes),
            from_source=self._wishes.from_source,
            unchecked=[f"the builds of {', '.join(built)} (--no-binary); their wheels stood in"] if built else [],
        )

    def _lack_of(self, key: str, demands: dict[str, Demand]) -> Lack | None:
        release = self._looked_up.get(key)
        if release is None:
            return self._for_another_python(key, demands)
        if key in self._unsupported:
            return self._needs_another_python(release, str(self._unsupported[key]))
        if self._fits(release):
            return None
        may_be_built = release.sdist is not None and not self._declared.forbids_building(key)
        return Lack(self._index, key, release.version, release.wheels, may_be_built)

    def _for_another_python(self, key: str, demands: dict[str, Demand]) -> Lack:
        """The index lists no file of it for this Python. If it lists none for any, the requirements conflict."""
        major, minor = self._destination.python
        for step in sorted(range(-OTHER_PYTHONS, OTHER_PYTHONS + 1), key=abs)[1:]:
            index = self._index.for_python((major, minor + step))
            if release := index.newest([self._requirement(key, demands)], self._wishes.own_indexes).get(key):
                supported = f"{index.destination.python_text} {'or later' if step > 0 else 'at the latest'}"
                return self._needs_another_python(release, supported)
        raise self._wishes.unsatisfiable(self._objection)

    def _needs_another_python(self, release: Release, supported: str) -> Lack:
        reason = f"it needs Python {supported}, and this machine has Python {self._destination.python_text}"
        return Lack(self._index, release.name, release.version, (), has_source=False, reason=reason)

    def _too_many(self) -> EnvauditError:
        return EnvauditError(
            f"{self._declared.file}: more than {MAX_ROUNDS} packages have no wheel, so envaudit gave up"
        )


def _without_marker(requirement: Requirement) -> str:
    """Markers have been decided already, and uv would not know the extras."""
    plain = copy(requirement)
    plain.marker = None
    return str(plain)
