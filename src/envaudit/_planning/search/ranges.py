"""Ranges of versions around an installed one. uv cannot list releases, so it is asked about one range at a time."""

from enum import Enum, auto

from msgspec import Struct
from packaging.version import Version

from envaudit._diagnosis.remedies import Direction


class Reach(Enum):
    PATCH = auto()  # the other releases of the same series, which is the first two numbers
    SERIES = auto()  # the last release of the next series in that direction
    NEAREST = auto()  # the last release of the nearest series that the requirements allow, which may be the same
    NEWEST = auto()


class Range(Struct, frozen=True):
    reach: Reach
    direction: Direction
    start: Version
    floor: Version | None = None  # for patches: the release that they must be newer than

    @property
    def specifier(self) -> str:
        start = self.start.public
        if self.direction is Direction.OLDER:
            if self.reach is Reach.PATCH:
                lower = f">{self.floor.public}" if self.floor else f">={series(self.start)}"
                return f"{lower},<{start}"
            return f"<{series(self.start) if self.reach is Reach.SERIES else start}"
        if self.reach is Reach.SERIES:
            return f">={series(self.start, ahead=1)}"
        # `>1.0` would leave out 1.0.post1, which is just how a broken wheel is often replaced.
        newer = f">={start},!={start}"
        return f"{newer},<{series(self.start, ahead=1)}" if self.reach is Reach.PATCH else newer

    @property
    def wants_nearest_newer(self) -> bool:
        """In every other range, the highest release is the one to try."""
        return self.direction is Direction.NEWER and self.reach in (Reach.SERIES, Reach.NEAREST)


def series(version: Version, ahead: int = 0) -> str:
    epoch = f"{version.epoch}!" if version.epoch else ""
    return f"{epoch}{version.major}.{version.minor + ahead}"
