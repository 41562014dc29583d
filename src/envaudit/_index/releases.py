"""What uv is asked, and what it answers."""

import posixpath
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from urllib.parse import unquote, urlsplit

from msgspec import Struct, field


class Download(Struct, frozen=True):
    """A wheel or a source archive."""

    url: str = "file:"
    size: int = 0  # where the index states it
    uploaded: datetime | None = field(name="upload-time", default=None)
    hashes: dict[str, str] = {}  # by algorithm
    path: str | None = None  # in place of the address, in what uv writes

    @property
    def name(self) -> str:
        return unquote(posixpath.basename(urlsplit(self.url).path))

    @property
    def version(self) -> str:
        """As a wheel's name gives it. Empty if it has none."""
        return self.name.partition("-")[2].partition("-")[0]


class Release(Struct, frozen=True):
    """A package of a resolution, with those of its wheels that fit the platform."""

    name: str
    version: str
    wheels: tuple[Download, ...] = ()
    sdist: Download | None = None
    archive: Download | None = None  # a wheel that was asked for by its address
    index: str | None = None

    @property
    def pin(self) -> str:
        return f"{self.name}=={self.version}"

    @property
    def size(self) -> int:
        return max((wheel.size for wheel in self.wheels), default=0)

    @property
    def is_local(self) -> bool:
        return all(wheel.url.startswith("file:") for wheel in self.wheels)

    @property
    def uploaded(self) -> datetime | None:
        return min((wheel.uploaded for wheel in self.wheels if wheel.uploaded), default=None)


class Question(Struct, frozen=True, kw_only=True):
    """What to resolve. A line must be a plain requirement, or name a wheel by its address."""

    requirements: Sequence[str]
    constraints: Sequence[str] = ()
    preferred: Mapping[str, str] = {}  # versions to keep where they do
    left_out: Collection[str] = ()  # packages that are taken as given, with all that they require
    lowest: bool = False  # of the requirements themselves; their dependencies are still the highest
    with_dependencies: bool = True
    admits_sources: bool = False  # the releases need no wheel for the platform. Dependencies are then not followed
    with_files: bool = True  # those for the platform or, if sources are admitted, all
    own_indexes: Mapping[str, str] = {}  # for a package, the name of the configured index that it must come from
    # Releases that uv is to take as if they had a wheel without requirements, as a name and a version.
    stand_ins: Collection[tuple[str, str]] = ()
    offline: bool = False


class Answer(Struct, frozen=True):
    releases: list[Release] | None  # None if the requirements cannot be met
    objection: str = ""  # uv's account of why not
