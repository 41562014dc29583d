"""The packages that are kept out of uv's question, since it would need a wheel of them that is not there."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from packaging.specifiers import SpecifierSet

from envaudit._declared.demands import Demand
from envaudit._declared.destination import admits
from envaudit._declared.index import Index
from envaudit._declared.no_wheel import Lack
from envaudit._declared.wishes import Wishes
from envaudit._index.releases import Download, Release

OTHER_PYTHONS = 4  # how many older and newer ones are tried, for a release that does not support the machine's


class Entry(Struct):
    objection: str  # what uv said of it
    release: Release | None = None  # the one that an installer would take, with all its files
    candidates: dict[str, Release] | None = None  # by version, those that uv is to choose among, as stand-ins
    python_range: SpecifierSet | None = None  # the Pythons that the release needs, if it refuses the machine's


class LeftOut:
    def __init__(self, wishes: Wishes, index: Index) -> None:
        self._wishes, self._index, self._destination = wishes, index, index.destination
        self._entries: dict[str, Entry] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def add(self, key: str, objection: str = "", release: Release | None = None) -> None:
        self._entries.setdefault(key, Entry(objection, release))

    @property
    def excluded(self) -> set[str]:
        return {key for key, entry in self._entries.items() if not entry.candidates}

    @property
    def stand_ins(self) -> list[tuple[str, str]]:
        return [(key, version) for key, entry in self._entries.items() for version in entry.candidates or ()]

    @property
    def with_a_wheel(self) -> list[Release]:
        """Those that have one after all, which uv would not take."""
        return [entry.release for entry in self._entries.values() if entry.release and self._fits(entry)]

    def without_stand_ins(self, resolved: Sequence[Release]) -> list[Release]:
        """Note which of the candidates uv has chosen. It may also have found a release with a wheel."""
        for release in resolved:
            if entry := self._entries.get(release.name):
                entry.release = (entry.candidates or {}).get(release.version)
        return [release for release in resolved if not self._release_of(release.name)]

    def look_up(self, demands: Mapping[str, Demand]) -> bool:
        """Find the release of each. Returns whether the question to uv has changed by it."""
        before = self.stand_ins, self.with_a_wheel
        needed = {key: entry for key, entry in self._entries.items() if key in demands and not entry.candidates}
        found = self._newest([self._wishes.requirement(key, demands) for key in needed if not needed[key].release])
        for key, entry in needed.items():
            entry.release = entry.release or found.get(key)
            if entry.release is None and entry.candidates is None:
                # Unaware of it, uv has chosen releases that ask for different versions of it.
                wishes = self._wishes.specifier(key)
                asked = dict.fromkeys(key + str(specifier & wishes) for specifier in demands[key].specifiers)
                releases = (release for text in asked for release in self._newest([text]).values())
                entry.candidates = {release.version: release for release in releases}
            # A folder of wheels does not say which Python each needs, so that shows only once it is unpacked.
            if not admits(demands[key].python_range, self._destination.python):
                entry.python_range = demands[key].python_range
        return before != (self.stand_ins, self.with_a_wheel)

    def lacks(self, demands: Mapping[str, Demand]) -> Iterator[Lack]:
        for key, entry in sorted(self._entries.items()):
            if key in demands and not self._fits(entry) and (entry.release or not entry.candidates):
                yield self._lack_of(entry, entry.release) if entry.release else self._for_another_python(key, demands)
        for key, wanted in self._wishes.unfit.items():
            wheel = Download(wanted.requirement.url or "")
            yield Lack(self._index, key, wheel.version, [wheel], has_source=False)

    def _release_of(self, key: str) -> Release | None:
        return self._entries[key].release if key in self._entries else None

    def _fits(self, entry: Entry) -> bool:
        wheels = self._wishes.admitted(entry.release).wheels if entry.release else ()
        return entry.python_range is None and self._destination.best_wheel(wheels) is not None

    def _newest(self, requirements: Sequence[str], index: Index | None = None) -> dict[str, Release]:
        return (index or self._index).newest(requirements, self._wishes.own_indexes)

    def _lack_of(self, entry: Entry, release: Release) -> Lack:
        if entry.python_range is not None:
            return self._needing_python(release, str(entry.python_range))
        admitted, has_wheel = self._wishes.admitted(release), self._destination.best_wheel(release.wheels)
        if admitted.sdist is None and (has_wheel or (release.sdist and not admitted.wheels)):
            raise self._wishes.wrong_hash(release)
        may_be_built = admitted.sdist is not None and not self._wishes.declared.forbids_building(release.name)
        reason = "its line lists the hash of its source, but not of the wheel for this machine" if has_wheel else None
        return Lack(self._index, release.name, release.version, release.wheels, may_be_built, reason)

    def _for_another_python(self, key: str, demands: Mapping[str, Demand]) -> Lack:
        """The index lists no file of it for this Python. If it lists none for any, the requirements conflict."""
        major, minor = self._destination.python
        for step in sorted(range(-OTHER_PYTHONS, OTHER_PYTHONS + 1), key=abs)[1:]:
            index = self._index.for_python((major, minor + step))
            if release := self._newest([key + str(demands[key].specifiers[0])], index).get(key):
                if step < 0 and release.wheels and not self._destination.best_wheel(release.wheels):
                    return Lack(self._index, key, release.version, release.wheels, has_source=False)
                bound = "or later" if step > 0 else "at the latest"
                return self._needing_python(release, f"{index.destination.python_text} {bound}")
        raise self._wishes.unsatisfiable(self._entries[key].objection)

    def _needing_python(self, release: Release, supported: str) -> Lack:
        reason = f"it needs Python {supported}, and this machine has Python {self._destination.python_text}"
        return Lack(self._index, release.name, release.version, (), has_source=False, reason=reason)
