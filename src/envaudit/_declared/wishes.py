"""What a list of requirements asks for on one machine, once its markers and extras are decided."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec.structs import replace
from packaging.specifiers import SpecifierSet

from envaudit._declared.demands import Demand
from envaudit._declared.destination import Destination
from envaudit._declared.records import FromSource, Requirements, Wanted
from envaudit._index.releases import Download, Release
from envaudit._model.declaration import Line
from envaudit._model.errors import EnvauditError


class Wishes:
    def __init__(self, declared: Requirements, extras: Collection[str], destination: Destination) -> None:
        self.declared, self._destination = declared, destination
        optional = [entry for extra in extras for entry in declared.optional.get(extra, ())]
        wanted = [*declared.wanted, *(entry for entry in optional if isinstance(entry, Wanted))]
        sources = [*declared.from_source, *(entry for entry in optional if isinstance(entry, FromSource))]
        sources = [one for one in sources if destination.holds(one.marker, extras)]
        self.wanted = [one for one in wanted if destination.holds(one.requirement.marker, extras)]
        self.constraints = [one for one in declared.constraints if destination.holds(one.requirement.marker)]
        self.from_source = {one.key or one.line.text: one.line for one in sources}
        self.unfit = {one.key: one for one in self.wanted if _is_unfit_address(one, destination)}
        self.never_binary = {one.key for one in self.wanted if ":all:" in declared.source_only} | declared.source_only
        self.never_binary -= {":all:", *declared.wheels_only}
        # No index is asked about these.
        self.given = declared.given | {one.key for one in sources if one.key} | self.unfit.keys() | self.never_binary
        self.own_indexes = {
            key: name
            for key, choices in declared.own_indexes.items()
            for name, marker in reversed(choices)
            if destination.holds(marker, extras)
        }
        self._limits: dict[str, list[Wanted]] = defaultdict(list)
        for one in (*self.wanted, *self.constraints):
            self._limits[one.key].append(one)

    @property
    def lines(self) -> Mapping[str, Sequence[Line]]:
        return {key: [one.line for one in limits] for key, limits in self._limits.items()}

    @property
    def hashed_lines(self) -> Mapping[str, Line]:
        return {one.key: one.line for one in (*self.constraints, *self.wanted) if one.hashes}

    def specifier(self, key: str) -> SpecifierSet:
        return SpecifierSet(clause for one in self._limits.get(key, ()) for clause in one.requirement.specifier)

    def limit(self, key: str, demands: Mapping[str, Demand]) -> SpecifierSet:
        """All that the file and the other packages ask of it."""
        return self.specifier(key) & SpecifierSet(clause for asked in demands[key].specifiers for clause in asked)

    def requirement(self, key: str, demands: Mapping[str, Demand]) -> str:
        return key + str(self.limit(key, demands))

    def pins(self, key: str) -> bool:
        return is_pin(self.specifier(key))

    def admitted(self, release: Release) -> Release:
        """With only the files that an installer may take: those whose hashes are listed, if any are."""
        listed = self._listed_hashes(release.name)
        if not listed:
            return release
        wheels = tuple(wheel for wheel in release.wheels if wheel.hashes.get("sha256") in listed)
        is_source_listed = release.sdist is not None and release.sdist.hashes.get("sha256") in listed
        return replace(release, wheels=wheels, sdist=release.sdist if is_source_listed else None)

    def wrong_hash(self, release: Release) -> EnvauditError:
        file = self._destination.best_wheel(release.wheels) or release.sdist or release.wheels[0]
        return EnvauditError(
            f"{self.hashed_lines[release.name]}: the hash is wrong: {self._destination.name} would get {file.name}, "
            f"whose hash is sha256:{file.hashes.get('sha256')}"
        )

    def unchecked_hashes(self, keys: Collection[str]) -> Iterator[str]:
        """`keys` are all the packages that would be installed."""
        hashed = self.hashed_lines
        if others := [key for key in sorted(keys) if key in hashed and not self._listed_hashes(key)]:
            yield f"the hashes of {', '.join(others)}, since none of them is a SHA-256"
        unlisted = sorted(set(keys) - hashed.keys())
        if unlisted and any(one.asks_for_all_hashes for one in self.wanted):
            yield f"the hashes of {', '.join(unlisted)}, which the file does not list, so that pip would refuse it"

    def _listed_hashes(self, key: str) -> set[str]:
        hashes = (text for one in self._limits.get(key, ()) for text in one.hashes)
        return {text.removeprefix("sha256:") for text in hashes if text.startswith("sha256:")}

    def unsatisfiable(self, objection: str) -> EnvauditError:
        """uv's account, with the lines of the packages that it names."""
        account = " ".join(objection.partition("\n")[2].partition("hint:")[0].split()).removeprefix("cause: ")
        words = set(re.findall(r"[\w.-]+", account))
        lines = [one.line for one in (*self.wanted, *self.constraints) if one.key in words]
        place = ", ".join(map(str, lines[:3])) or self.declared.file
        return EnvauditError(f"{place}: the requirements cannot be met on {self._destination.name}; uv says: {account}")


def _is_unfit_address(wanted: Wanted, destination: Destination) -> bool:
    url = wanted.requirement.url
    return url is not None and destination.best_wheel([Download(url)]) is None


def is_pin(specifier: SpecifierSet) -> bool:
    return any(clause.operator in ("==", "===") and not clause.version.endswith("*") for clause in specifier)
