"""Where the functions and variables of a PE file are."""

import struct
from collections.abc import Iterator, Set

from envaudit._formats.address_space import AddressSpace
from envaudit._formats.definitions import Definitions, name_offsets, rows_named
from envaudit._formats.pe.exports import PeExports
from envaudit._formats.pe.layout import PeLayout

# A long name is given by four zeros and its offset. The layout is that of a row from this offset on.
ROW = struct.Struct("<4xIh8x")
BEFORE_OFFSET = 4


class PeDefinitions(Definitions):
    def __init__(self, layout: PeLayout, exports: PeExports | None, space: AddressSpace) -> None:
        super().__init__(space)
        self._layout, self._exports = layout, exports

    def exported(self, names: Set[str]) -> dict[str, int]:
        addresses = {name: self._exports.address_of(name) for name in names} if self._exports else {}
        return {name: address for name, address in addresses.items() if address}

    def listed(self, names: Set[str]) -> Iterator[tuple[str, int]]:
        """MinGW leaves a COFF symbol table in the file, and Microsoft's linker none. Short names are not found."""
        file, sections = self._layout.file, self._layout.sections
        (header_at,) = file.unpack("<I", 60, "header")
        table_at, count = file.unpack("<II", header_at + 12, "header")
        if not table_at or not count:
            return
        table = file.span(table_at + BEFORE_OFFSET, count * ROW.size, "symbol table")
        strings_at = table_at + count * ROW.size
        strings = file.span(strings_at, file.unpack("<I", strings_at, "symbol names")[0], "symbol names")
        for name, (offset, section) in rows_named(table, ROW, name_offsets(strings, names)):
            if 0 < section <= len(sections):
                yield name, sections[section - 1].address + offset

    def pointer_at(self, address: int) -> int | None:
        """Pointers in the file are right for its preferred base."""
        return self._if_mapped(self._word_at(address) - self._layout.image_base)
