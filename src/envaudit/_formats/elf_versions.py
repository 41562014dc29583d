"""The symbol versions that an ELF file defines and needs."""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec import Struct

from envaudit._formats.elf_layout import DT_VERDEF, DT_VERNEED, ElfLayout
from envaudit._formats.file_bytes import DamagedError, Table, string_at

VER_FLG_BASE, VER_FLG_WEAK = 1, 2
MOST_VERSIONS = 0x8000  # an index has 15 bits
INDEX_MASK, HIDDEN = 0x7FFF, 0x8000


class VersionNeed(Struct, frozen=True):
    library: str
    version: str
    weak: bool


def read_version_needs(layout: ElfLayout, strings: Table) -> dict[int, VersionNeed]:
    """By version index."""
    return dict(islice(_version_needs(layout, strings), MOST_VERSIONS))


def read_version_definitions(layout: ElfLayout, strings: Table) -> dict[int, str]:
    """By version index, without the base entry, which only names the file."""
    span = layout.table(DT_VERDEF, "version definitions")
    if span is None:
        return {}
    definitions = {}
    for offset, (_, flags, index, _, _, names_at, _) in _records(span, layout.order + "4H3I", 0):
        if not flags & VER_FLG_BASE:
            (name,) = span.unpack(layout.order + "I", offset + names_at, "version definitions")
            definitions[index & INDEX_MASK] = string_at(strings, name)
    return definitions


def _version_needs(layout: ElfLayout, strings: Table) -> Iterator[tuple[int, VersionNeed]]:
    span = layout.table(DT_VERNEED, "version needs")
    if span is None:
        return
    for offset, (_, _, file, versions_at, _) in _records(span, layout.order + "2H3I", 0):
        library = string_at(strings, file)
        for _, (_, flags, index, name, _) in _records(span, layout.order + "I2H2I", offset + versions_at):
            yield index & INDEX_MASK, VersionNeed(library, string_at(strings, name), bool(flags & VER_FLG_WEAK))


def _records(table: Table, layout: str, offset: int) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """A list in which each record ends with the distance to the next."""
    size = struct.calcsize(layout)
    for _ in range(MOST_VERSIONS):
        data = table[offset : offset + size]
        if len(data) < size:
            break
        record = struct.unpack(layout, data)
        yield offset, record
        if not record[-1]:
            return
        offset += record[-1]
    raise DamagedError("has a version table that does not end")
