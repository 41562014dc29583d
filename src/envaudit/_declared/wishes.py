"""What a list of requirements asks for on one machine, once its markers and extras are decided."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace
from packaging.specifiers import SpecifierSet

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
        self.given = declared.given | {one.key for one in sources if one.key}  # no index is asked about these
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

    def pins(self, key: str) -> bool:
        return is_pin(self.specifier(key))

    def wheel_of(self, release: Release) -> Download:
        """An installer takes only a file whose hash is listed, if any are."""
        best = self._destination.best_wheel(release.wheels) or release.wheels[0]
        listed = next((one for one in self._limits.get(release.name, ()) if one.hashes), None)
        if listed is None:
            return best
        allowed = [wheel for wheel in release.wheels if f"sha256:{wheel.hashes.get('sha256')}" in listed.hashes]
        if wheel := self._destination.best_wheel(allowed):
            return wheel
        algorithm, _, digest = listed.hashes[0].partition(":")
        if len(listed.hashes) == 1:
            return replace(best, hashes={algorithm: digest})  # uv compares it with the file itself
        raise EnvauditError(
            f"{listed.line}: no hash on this line is that of {best.name}, which {self._destination.name} would get; "
            f"the index gives sha256:{best.hashes.get('sha256')}"
        )

    def unsatisfiable(self, objection: str) -> EnvauditError:
        """uv's account, with the lines of the packages that it names."""
        account = " ".join(objection.partition("\n")[2].partition("hint:")[0].split()).removeprefix("cause: ")
        words = set(re.findall(r"[\w.-]+", account))
        lines = [one.line for one in (*self.wanted, *self.constraints) if one.key in words]
        place = ", ".join(map(str, lines[:3])) or self.declared.file
        return EnvauditError(f"{place}: the requirements cannot be met on {self._destination.name}; uv says: {account}")


def is_pin(specifier: SpecifierSet) -> bool:
    return any(clause.operator in ("==", "===") and not clause.version.endswith("*") for clause in specifier)
