"""A binding has failed to open its library, and the error does not say so in a loader's words.

It may complain in its own words, keep None in the library's place, or give None to ctypes, which then looks for the
library's functions in Python itself.
"""

import re
from collections.abc import Sequence

from envaudit._diagnosis.causes.libraries.missing_library import MissingLibrary
from envaudit._diagnosis.messages import OPENING_FAILED, SYMBOL_NOT_FOUND, UNKNOWN_ERROR
from envaudit._explain.suspects import Suspect, Tie
from envaudit._explain.symptoms import Clues, Symptom
from envaudit._model.names import is_library_name, library_key

ABSENCE = re.compile(r"(?i)\b(?:no|not|cannot|unable|missing|fail(?:ed)?)\b|n't\b")
A_LIBRARY = re.compile(r"(?i)\b(?:librar(?:y|ies)|back ?ends?|dlls?)\b")
FAILED_LOAD = re.compile(
    r"(?i)\b(?:failed to|unable to|could not|cannot) load (?:\w{1,40} ){0,3}(?:driver|library|plugin|back ?end)\b"
)
BAD_ARGUMENT = ("ValueError", "KeyError", "LookupError", "TypeError")
QUOTED_WORD = re.compile(r"""(?<!\w)(["'`])[\w.-]{1,200}\1""")
USED_NONE = "AttributeError: 'NoneType' object has no attribute"
SHORTEST_NAME = 3


def unopened_libraries(symptom: Symptom, clues: Clues, suspects: Sequence[Suspect]) -> list[Suspect]:
    """The findings about a library that the raising package opens. Those that the error names come before others."""
    is_sought_in_python = symptom.kind is SYMBOL_NOT_FOUND and not symptom.files and clues.stack.ends_in_ctypes
    if not (is_sought_in_python or symptom.kind in (UNKNOWN_ERROR, OPENING_FAILED)):
        return []
    own = [one for one in suspects if one.tie is Tie.PACKAGE and _opened_in_vain(one)]
    message = symptom.name or clues.exception.partition(":")[2].partition("\n")[0]
    named = [one for one in own if any(_names(message, library) for library in one.finding.missing)]
    is_named_loosely = symptom.kind is OPENING_FAILED and not is_library_name(symptom.name or "")
    if is_sought_in_python or is_named_loosely:
        return named or _opened_in_the_stack(own, clues)
    if symptom.kind is OPENING_FAILED:
        return named
    if clues.exception.startswith(USED_NONE):
        return named or _the_most_needed(own)
    if not speaks_of_absence(clues.exception.partition("\n")[0]):
        return []
    own = [one for one in own if one.loading and one.cause and one.cause.impact.package in one.loading.in_frames]
    named = [one for one in named if one in own]
    if A_LIBRARY.search(message):
        named = named or _opened_in_the_stack(own, clues) or _the_most_needed(own)
    is_about_an_argument = clues.exception.startswith(BAD_ARGUMENT) or QUOTED_WORD.search(message)
    if named or is_about_an_argument or not FAILED_LOAD.search(message):
        return named
    return _its_only_unloadable_part(suspects)


def speaks_of_absence(exception: str) -> bool:
    """An AttributeError has such words too, and mostly for a slip of the caller's."""
    return not exception.startswith("AttributeError") and bool(ABSENCE.search(exception.partition(":")[2]))


def _opened_in_vain(suspect: Suspect) -> bool:
    return isinstance(suspect.cause, MissingLibrary) and suspect.cause.opened


def _is_linked_in_vain(suspect: Suspect) -> bool:
    return isinstance(suspect.cause, MissingLibrary) and not (suspect.cause.opened or suspect.cause.driver)


def _its_only_unloadable_part(suspects: Sequence[Suspect]) -> list[Suspect]:
    """The package's native code may open one of its own libraries, where no scan can follow it."""
    lacking = [one for one in suspects if one.tie is Tie.PACKAGE and _is_linked_in_vain(one)]
    return lacking if len(lacking) == 1 else []


def _names(message: str, library: str) -> bool:
    """As `eSpeak` names libespeak-ng.so.1, and the function `libvlc_new` names libvlc.so.5."""
    name = library_key(library).partition("-")[0]
    words = (word.removeprefix("lib") for word in re.findall(r"[a-z\d]+", message.lower()))
    return len(name) >= SHORTEST_NAME and name in words


def _opened_in_the_stack(suspects: Sequence[Suspect], clues: Clues) -> list[Suspect]:
    """Those whose library is opened by the Python file that has raised."""
    raising = [frame.path.rpartition("-packages")[2] for frame in clues.stack.innermost]
    return [
        one for one in suspects if one.cause and any(file.endswith(tuple(raising)) for file in one.cause.impact.files)
    ]


def _the_most_needed(suspects: Sequence[Suspect]) -> list[Suspect]:
    """Not those for a part that the package can do without, of which it may have many."""
    return [one for one in suspects if one.cause and not one.cause.impact.usage.is_dispensable]
