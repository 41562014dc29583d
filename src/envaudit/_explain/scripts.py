"""What the user's own program imports, as far as the text or a script on this machine shows."""

import os
from contextlib import suppress
from itertools import islice

from envaudit._explain.places import exists_here
from envaudit._explain.stacks import Frame, Stack, modules_imported_by

LARGEST_SCRIPT = 1 << 20
MAX_SCRIPTS = 8


def imported_at(frame: Frame, stack: Stack) -> list[str]:
    """faulthandler shows no source. That of `python -c` may be in a pasted command, and a script may be here."""
    if frame.path in ("<string>", "<stdin>") and len(stack.imports) == 1:
        return stack.imports[0]
    own_line = _lines_of(frame.path)[frame.line - 1 : frame.line]
    return modules_imported_by(frame.source) or modules_imported_by("".join(own_line))


def imported_earlier(stack: Stack) -> list[str]:
    """By the scripts in the stack, above the lines that they had reached."""
    modules = []
    own = (frame for frame in stack.frames if frame.module is None and "/lib/python" not in frame.path)
    for frame in islice(own, MAX_SCRIPTS):
        unindented = (line for line in _lines_of(frame.path)[: frame.line] if not line[:1].isspace())
        modules += modules_imported_by("\n".join(unindented))
    return modules


def _lines_of(path: str) -> list[str]:
    """Empty unless that Python file is on this machine."""
    with suppress(OSError, ValueError):
        if path.endswith(".py") and exists_here(path) and os.path.isfile(path):
            with open(path, encoding="utf-8-sig", errors="replace") as script:
                return script.read(LARGEST_SCRIPT).split("\n")
    return []
