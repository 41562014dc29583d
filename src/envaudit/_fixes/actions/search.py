"""The search for versions that fit each other."""

from enum import Enum, auto

from msgspec import Struct

from envaudit._diagnosis.context import AuditContext
from envaudit._fixes.fix import Action
from envaudit._model.package import Package


class Direction(Enum):
    NEWER = auto()
    OLDER = auto()


class Move(Struct, frozen=True):
    """A package whose other versions are worth trying."""

    package: Package
    direction: Direction | None = None  # None where the cause cannot tell
    within: str = ""  # a specifier that the version is known to need, such as `<2`
    is_a_guess: bool = False  # no scan can tell which version helps, so only the likeliest are tried


class FindVersions(Action, frozen=True):
    """Only `fix` can do this, since it takes an index. The plan then has the installation that was found to work."""

    step_name = "install"
    leaves_version_open = True

    moves: tuple[Move, ...]  # the package that had better move comes first

    def describe(self, context: AuditContext) -> str:
        return f"try other versions of {' and '.join(move.package.name for move in self.moves)}"
