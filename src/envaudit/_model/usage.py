"""How much a native file matters to its package, and the reason for thinking so."""

from typing import Literal

from msgspec import Struct

# A package or program cannot start without a required file. It loads an optional one on request, or survives its
# failure. For an unreached file we found nothing that loads it.
Role = Literal["required", "optional", "unreached"]
ROLES: tuple[Role, ...] = ("required", "optional", "unreached")


class SourceLine(Struct, frozen=True):
    path: str
    line: int


class Usage(Struct, frozen=True):
    role: Role
    reason: str  # a clause about the file, such as "importing the package imports it"
    source: SourceLine | None = None  # the statement that decided it, if one did


# For a fault that keeps nothing from loading, so that it does not matter who uses the file.
IRRELEVANT = Usage("unreached", "")
