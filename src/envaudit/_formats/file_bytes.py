"""Bounds-checked access to the bytes of one file, for the format readers."""

import struct
from collections.abc import Iterator, Sequence
from typing import Any

from envaudit._model.binary import Damage
from envaudit._model.tree import Tree

SMALL_TABLE = 96 << 10  # up to this size, one read is cheaper than one for each entry
CHUNK = 1 << 20
LONGEST_NAME = 64 << 10


class DamagedError(Exception):
    """The message completes "the file ..."."""

    def __init__(self, reason: str, damage: Damage = "garbled") -> None:
        super().__init__(reason)
        self.damage = damage


def cut_off(size: int, needed: int) -> DamagedError:
    return DamagedError(f"is cut off after {size:,} of at least {needed:,} bytes", "truncated")


class Span:
    """A range of a file. Slicing reads; like `bytes`, it gives less past the end."""

    def __init__(self, tree: Tree, path: str, start: int, size: int) -> None:
        self._tree = tree
        self.path = path
        self._start = start
        self.size = size

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, part: slice) -> bytes:
        start = part.start or 0
        size = (self.size if part.stop is None or part.stop > self.size else part.stop) - start
        return self._tree.read(self.path, self._start + start, size) if size > 0 and start >= 0 else b""

    def span(self, offset: int, size: int, what: str) -> "Span":
        if offset < 0 or size < 0 or offset + size > self.size:
            raise DamagedError(f"has its {what} past its end")
        return Span(self._tree, self.path, self._start + offset, size)

    def read(self, offset: int, size: int, what: str) -> bytes:
        data = self.span(offset, size, what)[:]
        if len(data) != size:
            raise DamagedError(f"ends inside its {what}", "truncated")
        return data

    def unpack(self, layout: str, offset: int, what: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.read(offset, struct.calcsize(layout), what))

    def table(self) -> "Table":
        """For many small reads: in memory if the range is small, else as it is."""
        return self[:] if self.size <= SMALL_TABLE else self

    def strings(self, prefixes: Sequence[str]) -> Iterator[str]:
        """Each C string from where one of the prefixes occurs, without holding the range in memory."""
        needles = [encode(prefix) for prefix in prefixes]
        overlap = max(map(len, needles), default=0)
        for start in range(0, self.size, CHUNK):
            chunk = self[start : start + CHUNK + overlap]
            for needle in needles:
                at = chunk.find(needle)
                while 0 <= at < CHUNK:
                    end = chunk.find(b"\0", at, at + LONGEST_NAME)
                    text = chunk[at:end] if end >= 0 else self[start + at : start + at + LONGEST_NAME].split(b"\0")[0]
                    yield decode(text)
                    at = chunk.find(needle, at + max(len(text), 1))


Table = bytes | Span


def string_at(table: Table, offset: int) -> str:
    for size in (256, 4096, LONGEST_NAME):
        text, end, _ = table[offset : offset + size].partition(b"\0")
        if end:
            return text.decode("utf-8", "surrogateescape")
    raise DamagedError("has a name that lies outside its string table or does not end")


def decode(name: bytes) -> str:
    return name.decode("utf-8", "surrogateescape")


def encode(name: str) -> bytes:
    return name.encode("utf-8", "surrogateescape")
