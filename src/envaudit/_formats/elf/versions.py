"""The symbol versions that an ELF file defines and needs."""

import struct
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from envaudit._formats.elf.layout import DT_VERDEF, DT_VERNEED, ElfLayout
from envaudit._formats.file_bytes import DamagedError, Span, Table, names_at

VER_FLG_BASE, VER_FLG_WEAK = 1, 2
MAX_VERSIONS = 0x8000  # an index has 15 bits
USUAL_SIZE = 4096  # a table does not state its size
INDEX_MASK, HIDDEN = 0x7FFF, 0x8000
ENDLESS_TABLE = "has a version table that does not end"


class VersionNeed(Struct, frozen=True):
    library: str
    version: str
    weak: bool


def read_version_needs(layout: ElfLayout, strings: Table) -> dict[int, VersionNeed]:
    """By version index."""
    span = layout.table(DT_VERNEED, "version needs")
    if span is None:
        return {}
    start, rows = span[:USUAL_SIZE], []
    for offset, (file, versions_at, _) in _records(span, start, layout.order + "4x3I", 0):
        versions = _records(span, start, layout.order + "4x2H2I", offset + versions_at)
        rows += [(index, flags, file, name) for _, (flags, index, name, _) in versions]
        if len(rows) > MAX_VERSIONS:
            raise DamagedError(ENDLESS_TABLE)
    offsets = [*{file for _, _, file, _ in rows}, *[name for _, _, _, name in rows]]
    text = dict(zip(offsets, names_at(strings, offsets), strict=True))
    return {
        index & INDEX_MASK: VersionNeed(text[file], text[name], bool(flags & VER_FLG_WEAK))
        for index, flags, file, name in rows
    }


def read_version_definitions(layout: ElfLayout, strings: Table) -> dict[int, str]:
    """By version index, without the base entry, which only names the file."""
    span = layout.table(DT_VERDEF, "version definitions")
    if span is None:
        return {}
    start, offsets = span[:USUAL_SIZE], {}
    for offset, (flags, index, skip, _) in _records(span, start, layout.order + "2x2H6x2I", 0):
        if not flags & VER_FLG_BASE:
            (offsets[index & INDEX_MASK],) = _record(span, start, layout.order + "I", offset + skip)
    return dict(zip(offsets, names_at(strings, list(offsets.values())), strict=True))


def _records(span: Span, start: bytes, layout: str, offset: int) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """A list in which each record ends with the distance to the next."""
    for _ in range(MAX_VERSIONS):
        record = _record(span, start, layout, offset)
        yield offset, record
        if not record[-1]:
            return
        offset += record[-1]
    raise DamagedError(ENDLESS_TABLE)


def _record(span: Span, start: bytes, layout: str, offset: int) -> tuple[Any, ...]:
    """`start` is what has been read of the span."""
    try:
        return struct.unpack_from(layout, start, offset)
    except struct.error:
        return span.unpack(layout, offset, "symbol versions")
