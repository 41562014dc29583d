"""How much a native file matters to its package, and the reason for thinking so."""

from enum import Enum, StrEnum, auto
from typing import Literal

from msgspec import Struct

# A package or program cannot start without a required file. It loads an optional one on request, or survives its
# failure. For an unreached file we found nothing that loads it.
Role = Literal["required", "optional", "unreached"]
ROLES: tuple[Role, ...] = ("required", "optional", "unreached")


class Feature(StrEnum):
    """What an application may use beyond importing modules. `--require` takes these too."""

    GUI = "gui"
    GPU = "gpu"


class IgnoreReason(Enum):
    """Why the failure of an optional file is nothing that the user should act on."""

    FALLBACK = auto()  # the package has another way
    ADD_ON = auto()  # it is for a package that is neither installed nor required
    SELDOM_USED = auto()  # nothing imports it, or only a function or a minor module opens it
    NEARLY_ALWAYS_THERE = auto()  # it needs what an uninspected machine is all but sure to have


class SourceLine(Struct, frozen=True, order=True):
    path: str
    line: int


class Usage(Struct, frozen=True):
    role: Role
    reason: str  # a clause about the file, such as "importing the package imports it"
    source: SourceLine | None = None  # the statement that decided it, if one did
    ignore_reason: IgnoreReason | None = None
    feature: Feature | None = None  # it is opened only for this
    is_the_purpose: bool = False  # the package can be imported without it, but exists only to call it
    is_witnessed: bool = False  # the user has seen it fail, which is an error whatever the files say
    imports: tuple[SourceLine, ...] = ()  # the statements through which the application comes to it, its own first

    @property
    def is_dispensable(self) -> bool:
        return self.ignore_reason is not None

    @property
    def severity_rank(self) -> tuple[int, bool]:
        """For sorting, with the most severe first."""
        return ROLES.index(self.role), self.is_dispensable


def dispensable(ignore_reason: IgnoreReason, reason: str, source: SourceLine | None = None) -> Usage:
    return Usage("optional", reason, source, ignore_reason)


# For a fault that keeps nothing from loading, so that it does not matter who uses the file.
IRRELEVANT = Usage("unreached", "")
