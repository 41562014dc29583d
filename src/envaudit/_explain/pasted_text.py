"""Undoes what terminals and logs do to an error message."""

import json
import re
from contextlib import suppress

COLOUR = re.compile(r"\x1b\[[\d;?]{0,32}[A-Za-z]")
LOG_PREFIX = re.compile(
    r"""(?: \[?\d{4}-\d\d-\d\d[T\ ][\d:.,+Z-]{5,30}\]?\ ?   # a time stamp
          | \#\d{1,4}\ \d{1,6}\.\d{1,3}\                    # docker build
          | [\w.-]{1,60}\ {1,30}\|\                         # docker compose
          | \[[\w\ :./-]{1,60}\]:?\                         # a level or a rank
          | (?:stdout|stderr)\ [FP]\ | E\ {3} | >\          # a container runtime, pytest, a quotation
        ){1,4}""",
    re.VERBOSE,
)
NARROWEST = 40
USUAL_WIDTHS = (72, 79, 80, 100, 120, 132)


def readings(text: str) -> list[str]:
    """The ways to read the text, without colours and log prefixes, the likelier first.

    Its longest lines may have been cut at the edge of a terminal, or may just end there. So there is one reading with
    those lines joined to the next, and one as it was given.
    """
    lines = [part for line in COLOUR.sub("", text).splitlines() for part in _unpacked(line.replace("\xa0", " "))]
    width = max(map(len, lines), default=0)
    bare = [line[prefix.end() :] if (prefix := _prefix(line)) else line for line in lines]
    as_given = "\n".join(bare)
    if width < NARROWEST:
        return [as_given]
    joined = "".join(short + ("" if len(line) == width else "\n") for line, short in zip(lines, bare, strict=True))
    is_wrapped = width in USUAL_WIDTHS or len({line for line in lines if len(line) == width}) > 1
    return [joined, as_given] if is_wrapped else [as_given, joined]


def _prefix(line: str) -> re.Match[str] | None:
    return None if line.startswith("[WinError") else LOG_PREFIX.match(line)


def _unpacked(line: str) -> list[str]:
    """A structured log holds a whole traceback in one JSON string."""
    if line.startswith("{"):
        with suppress(ValueError, RecursionError):
            return [part for value in json.loads(line).values() for part in str(value).splitlines()]
    return [line]
