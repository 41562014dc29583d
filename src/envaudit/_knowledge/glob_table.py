"""Values that are looked up by matching a name against globs, without regard to case."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Generic, TypeVar

T = TypeVar("T")


class GlobTable(Generic[T]):
    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._entries = [(re.split(r"[*?\[]", glob.lower())[0], glob.lower(), value) for glob, value in entries]
        self._answers: dict[str, T | None] = {}

    def first(self, name: str) -> T | None:
        name = name.lower()
        if name not in self._answers:
            # The plain start is tested first: compiling a glob costs far more than a scan spends on a library.
            fitting = (
                value
                for start, glob, value in self._entries
                if name.startswith(start) and (name == glob or fnmatchcase(name, glob))
            )
            self._answers[name] = next(fitting, None)
        return self._answers[name]
