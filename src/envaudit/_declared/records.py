"""What the readers make of a file, before a machine is known."""

from abc import ABC, abstractmethod
from collections.abc import Collection

from msgspec import Struct
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from envaudit._declared.destination import Destination
from envaudit._index.releases import Download
from envaudit._model.declaration import Format, Line
from envaudit._model.package import normalise


class Wanted(Struct, frozen=True):
    requirement: Requirement
    line: Line
    hashes: tuple[str, ...] = ()  # such as `sha256:0f3a...`
    asks_for_all_hashes: bool = False  # pip then installs nothing that has none

    @property
    def key(self) -> str:
        return normalise(self.requirement.name)


class FromSource(Struct, frozen=True):
    """A folder, a repository or a source archive, which only a build could turn into a wheel."""

    key: str | None  # None where only the build would tell its name
    line: Line
    marker: Marker | None = None


class Requirements(Struct, kw_only=True):
    """Packages whose releases are still to be chosen."""

    file: str
    format: Format
    wanted: list[Wanted] = []
    constraints: list[Wanted] = []
    from_source: list[FromSource] = []
    optional: dict[str, list[Wanted | FromSource]] = {}  # the extras and groups
    python_range: SpecifierSet = SpecifierSet()
    own_indexes: dict[str, list[tuple[str, Marker | None]]] = {}  # a package's indexes by name, each under a marker
    index_variables: dict[str, str] = {}
    index_flags: list[str] = []
    wheels_only: set[str] = set()  # the packages, or `:all:`, that may not be built
    source_only: set[str] = set()  # those that are built even if they have a wheel
    given: frozenset[str] = frozenset()  # packages that are there already, and must not be fetched
    prefers_wheels: bool = False  # an older wheel beats a newer source release

    def forbids_building(self, key: str) -> bool:
        return not self.wheels_only.isdisjoint((key, ":all:")) and key not in self.source_only


class Locked(Struct, frozen=True, eq=False):
    name: str  # normalised
    version: str
    line: Line
    wheels: tuple[Download, ...] = ()  # an address is only a file's name where the lock has no more
    has_source: bool = False
    index: str | None = None
    is_from_source: bool = False  # it comes from a folder or a repository, and not from an index


class Lock(ABC):
    file: str
    format: Format
    python_range: SpecifierSet
    optional: Collection[str]  # the names of its extras and groups

    @abstractmethod
    def packages_for(self, destination: Destination, extras: Collection[str]) -> list[Locked]:
        """Those that would be installed there."""


def hashes_by_algorithm(text: str | None) -> dict[str, str]:
    algorithm, _, digest = (text or "").partition(":")
    return {algorithm: digest} if digest else {}


Declared = Requirements | Lock
