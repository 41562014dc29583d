"""Where the functions and variables of a Mach-O file are."""

import struct
from collections.abc import Iterator, Sequence, Set

from envaudit._formats.address_space import AddressSpace
from envaudit._formats.definitions import Definitions, name_offsets, rows_named
from envaudit._formats.file_bytes import Span
from envaudit._formats.macho.trie import ExportTrie

ROW = struct.Struct("<4xB3xQ")
N_STAB, N_TYPE, N_SECT = 0xE0, 0x0E, 0x0E
# A chained fixup keeps the address in the low bits of the pointer. Its top bit says that it binds a symbol instead.
CHAINED_TARGET, CHAINED_BIND = (1 << 36) - 1, 1 << 63


class MachODefinitions(Definitions):
    def __init__(self, file: Span, trie: ExportTrie | None, symbol_table: Sequence[int], space: AddressSpace) -> None:
        super().__init__(space)
        self._file, self._trie, self._symbol_table = file, trie, symbol_table
        self._base = next((region.address for region in space.regions if region.span.size), 0)

    def exported(self, names: Set[str]) -> dict[str, int]:
        offsets = {name: self._trie.offset_of(f"_{name}") for name in names} if self._trie else {}
        return {name: self._base + offset for name, offset in offsets.items() if offset is not None}

    def listed(self, names: Set[str]) -> Iterator[tuple[str, int]]:
        if not self._symbol_table:
            return
        table_at, count, strings_at, strings_size = self._symbol_table
        table = self._file.span(table_at, count * ROW.size, "symbol table")
        strings = self._file.span(strings_at, strings_size, "symbol names")
        for name, (kind, address) in rows_named(table, ROW, name_offsets(strings, names, "_")):
            if kind & (N_STAB | N_TYPE) == N_SECT:
                yield name, address

    def pointer_at(self, address: int) -> int | None:
        word = self._word_at(address)
        target = word & CHAINED_TARGET
        if word & CHAINED_BIND or not target:
            return None
        return self._if_mapped(target if target >= self._base else self._base + target)
