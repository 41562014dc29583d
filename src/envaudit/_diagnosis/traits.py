"""What a cause declares about itself, so that `explain`, `--verify`, rules and the docs know it."""

from enum import Enum, IntEnum, auto

from msgspec import Struct


class Effect(Enum):
    """What a cause does to a load. It says which general messages the cause explains, and how to verify it."""

    UNUSABLE_FILE = auto()  # a file that would be loaded is gone, damaged, or built for something else
    LIBRARY_NOT_FOUND = auto()
    SYMBOL_NOT_FOUND = auto()
    REFUSED_BY_LOADER = auto()  # for a property of the file itself
    REFUSED_AFTER_LOADING = auto()  # the loader is content, and then a check in Python or in the module fails
    DEPENDS_ON_ORDER = auto()  # the load may fail, depending on what was imported or installed before
    NO_INTERPRETER = auto()
    NONE = auto()  # the load succeeds, though something may go wrong later

    @property
    def always_fails(self) -> bool:
        """Whether loading the file on its own must fail, so that `--verify` can confirm or contradict it."""
        return self not in (Effect.DEPENDS_ON_ORDER, Effect.NO_INTERPRETER, Effect.NONE)

    @property
    def names_what_is_missing(self) -> bool:
        return self in (Effect.LIBRARY_NOT_FOUND, Effect.SYMBOL_NOT_FOUND)


ANY_LOAD_FAILURE = (
    Effect.UNUSABLE_FILE,
    Effect.LIBRARY_NOT_FOUND,
    Effect.SYMBOL_NOT_FOUND,
    Effect.REFUSED_BY_LOADER,
    Effect.DEPENDS_ON_ORDER,
)


class Precision(IntEnum):
    """One line of text is one error. Where several messages match a line, the earliest here is taken."""

    NAMES_THE_CAUSE = auto()
    NAMES_WHAT_IS_MISSING = auto()
    SAYS_WHY = auto()
    VAGUE = auto()


class Message(Struct, frozen=True, eq=False):
    """An error of a loader, linker or runtime: how it is recognised, and what it means."""

    id: str
    meaning: str
    # Regular expressions, in which a space stands for any white space. A group is the name of what is at fault. If the
    # text gives that name in two parts, the groups are called `scope` and `member`.
    patterns: tuple[str, ...]
    unknown: str | None = None  # what the text alone cannot tell
    next_step: str | None = None  # what to look at, where neither the text nor the target shows the cause
    advice: str | None = None  # the fix, where the text alone proves a cause
    is_a_cause: bool = False  # one that lies in how the program is run, so that it has no rule
    effects: tuple[Effect, ...] = ()  # every cause with one of these effects can explain it
    precision: Precision = Precision.SAYS_WHY


class Public(Struct, frozen=True):
    """Marks an attribute of a cause as a field that users' rules may name: `Annotated[str, Public("What it is")]`.

    A public field can never be removed. Other attributes are only for the built-in rules.
    """

    description: str
