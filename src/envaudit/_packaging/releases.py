"""What an index is asked, and what it answers."""

import os
import posixpath
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from urllib.parse import unquote, urlsplit

from msgspec import Struct, field

from envaudit._packaging.indexes import Index

ARCHIVES = (".whl", ".zip", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".tar")


class Download(Struct, frozen=True):
    """A wheel or a source archive. Its URL may hold a secret, so messages give only its name."""

    url: str = "file:"
    size: int = 0  # where the index states it
    uploaded: datetime | None = field(name="upload-time", default=None)
    hashes: dict[str, str] = {}  # by algorithm
    path: str | None = None  # in place of the URL, in what uv writes
    stated_name: str | None = field(name="name", default=None)  # for a URL that does not end in the file's name

    @property
    def name(self) -> str:
        return self.stated_name or unquote(posixpath.basename(urlsplit(self.url).path))

    @property
    def version(self) -> str:
        """As a wheel's name gives it. Empty if it has none."""
        return self.name.partition("-")[2].partition("-")[0]


class Release(Struct, frozen=True):
    """One version of a package, with its files."""

    name: str
    version: str
    wheels: tuple[Download, ...] = ()
    sdist: Download | None = None
    archive: Download | None = None  # a wheel that was asked for by its URL
    index: str | None = None

    @property
    def pin(self) -> str:
        return f"{self.name}=={self.version}"

    @property
    def size(self) -> int:
        """Of its largest wheel or, without one, of its source."""
        return max((wheel.size for wheel in self.wheels), default=self.sdist.size if self.sdist else 0)

    @property
    def uploaded(self) -> datetime | None:
        return min((wheel.uploaded for wheel in self.wheels if wheel.uploaded), default=None)


class ResolveRequest(Struct, frozen=True, kw_only=True):
    """What to resolve. A line must be a plain requirement, or name a wheel by its URL."""

    requirements: Sequence[str]
    constraints: Sequence[str] = ()
    preferred: Mapping[str, str] = {}  # versions to keep where they do
    excluded: Collection[str] = ()  # packages that are taken as given, with all that they require
    ties: Mapping[str, Index] = {}  # the index that a package of the requirements must come from
    lowest: bool = False  # of the requirements themselves; their dependencies are still the highest
    as_of: Mapping[str, datetime] = {}  # for these packages, the uploads of later days do not count
    with_dependencies: bool = True
    admits_sources: bool = False  # the releases need no wheel for the platform. Dependencies are then not followed
    with_files: bool = True  # those for the platform or, if sources are admitted, all
    offline: bool = False


class Resolution(Struct, frozen=True):
    releases: list[Release] | None  # None if the requirements cannot be met
    failure: str = ""  # uv's account of why not


def is_wheel_url(url: str) -> bool:
    parts = urlsplit(url)
    if parts.scheme == "file":
        from urllib.request import url2pathname

        return parts.path.endswith(".whl") and not os.path.isdir(url2pathname(parts.path))
    return parts.scheme in ("http", "https") and parts.path.endswith(".whl")
