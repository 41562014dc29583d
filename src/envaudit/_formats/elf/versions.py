"""The symbol versions that an ELF file defines and needs."""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec import Struct

from envaudit._formats.elf.layout import DT_VERDEF, DT_VERNEED, ElfLayout
from envaudit._formats.file_bytes import DamagedError, Span

VER_FLG_BASE, VER_FLG_WEAK = 1, 2
MAX_VERSIONS = 0x8000  # an index has 15 bits
USUAL_SIZE = 4096  # a table does not state its size
INDEX_MASK, HIDDEN = 0x7FFF, 0x8000


class VersionNeed(Struct, frozen=True):
    library: str
    version: str
    weak: bool


def read_version_needs(layout: ElfLayout, strings: Span) -> dict[int, VersionNeed]:
    """By version index."""
    rows = list(islice(_version_needs(layout), MAX_VERSIONS))
    libraries = list({file for _, _, file, _ in rows})
    offsets = libraries + [name for _, _, _, name in rows]
    text = dict(zip(offsets, strings.names(offsets), strict=True))
    return {
        index & INDEX_MASK: VersionNeed(text[file], text[name], bool(flags & VER_FLG_WEAK))
        for index, flags, file, name in rows
    }


def read_version_definitions(layout: ElfLayout, strings: Span) -> dict[int, str]:
    """By version index, without the base entry, which only names the file."""
    span = layout.table(DT_VERDEF, "version definitions")
    if span is None:
        return {}
    names_at = {}
    for offset, (_, flags, index, _, _, skip, _) in _records(span, span[:USUAL_SIZE], layout.order + "4H3I", 0):
        if not flags & VER_FLG_BASE:
            (names_at[index & INDEX_MASK],) = span.unpack(layout.order + "I", offset + skip, "version definitions")
    return dict(zip(names_at, strings.names(list(names_at.values())), strict=True))


def _version_needs(layout: ElfLayout) -> Iterator[tuple[int, int, int, int]]:
    """The index and flags of each, and where the names of its library and version are."""
    span = layout.table(DT_VERNEED, "version needs")
    if span is None:
        return
    start = span[:USUAL_SIZE]
    for offset, (_, _, file, versions_at, _) in _records(span, start, layout.order + "2H3I", 0):
        for _, (_, flags, index, name, _) in _records(span, start, layout.order + "I2H2I", offset + versions_at):
            yield index, flags, file, name


def _records(span: Span, start: bytes, layout: str, offset: int) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """A list in which each record ends with the distance to the next. `start` is what has been read of the span."""
    size = struct.calcsize(layout)
    for _ in range(MAX_VERSIONS):
        data = (start if offset + size <= len(start) else span)[offset : offset + size]
        if len(data) < size:
            break
        record = struct.unpack(layout, data)
        yield offset, record
        if not record[-1]:
            return
        offset += record[-1]
    raise DamagedError("has a version table that does not end")
