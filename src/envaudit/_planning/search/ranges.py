"""Ranges of versions around an installed one. uv cannot list versions, so it is asked about one range at a time."""

from enum import Enum, auto

from msgspec import Struct
from packaging.version import Version

from envaudit._fixes.actions.search import Direction


class RangeKind(Enum):
    PATCH = auto()  # the other versions that have the same first two numbers
    NEXT_MINOR = auto()  # the last patch of the next minor version in that direction
    NEAREST = auto()  # the last patch of the nearest minor version that the requirements allow, which may be the same
    NEWEST = auto()


class Range(Struct, frozen=True):
    kind: RangeKind
    direction: Direction
    start: Version
    floor: Version | None = None  # for patches: the version that they must be newer than

    @property
    def specifier(self) -> str:
        start = self.start.public
        if self.direction is Direction.OLDER:
            if self.kind is RangeKind.PATCH:
                lower = f">{self.floor.public}" if self.floor else f">={minor_version(self.start)}"
                return f"{lower},<{start}"
            return f"<{minor_version(self.start) if self.kind is RangeKind.NEXT_MINOR else start}"
        if self.kind is RangeKind.NEXT_MINOR:
            return f">={minor_version(self.start, ahead=1)}"
        # `>1.0` would leave out 1.0.post1, which is just how a broken wheel is often replaced.
        newer = f">={start},!={start}"
        return f"{newer},<{minor_version(self.start, ahead=1)}" if self.kind is RangeKind.PATCH else newer

    @property
    def wants_nearest_newer(self) -> bool:
        """In every other range, the highest version is the one to try."""
        return self.direction is Direction.NEWER and self.kind in (RangeKind.NEXT_MINOR, RangeKind.NEAREST)


def major_series(version: Version) -> str:
    return f"=={version.epoch}!{version.major}.*"


def minor_version(version: Version, ahead: int = 0) -> str:
    epoch = f"{version.epoch}!" if version.epoch else ""
    return f"{epoch}{version.major}.{version.minor + ahead}"
