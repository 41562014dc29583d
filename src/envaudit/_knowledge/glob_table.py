"""Values that are looked up by matching a name against globs, without regard to case."""

from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Generic, TypeVar

from envaudit._model.text import plain_start

T = TypeVar("T")


class GlobTable(Generic[T]):
    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._entries = [(plain_start(glob.lower()), glob.lower(), value) for glob, value in entries]
        self._by_start: dict[str, list[int]] = defaultdict(list)
        for number, (start, _, _) in enumerate(self._entries):
            self._by_start[start].append(number)
        self._start_lengths = set(map(len, self._by_start))
        self._answers: dict[str, T | None] = {}

    def first(self, name: str) -> T | None:
        name = name.lower()
        if name not in self._answers:
            # The plain start is tested first: compiling a glob costs far more than a scan spends on a library.
            numbers = {number for length in self._start_lengths for number in self._by_start.get(name[:length], ())}
            entries = (self._entries[number] for number in sorted(numbers))
            fitting = (value for _, glob, value in entries if name == glob or fnmatchcase(name, glob))
            self._answers[name] = next(fitting, None)
        return self._answers[name]
