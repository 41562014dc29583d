"""Where the functions and variables of an ELF file are."""

import struct
from collections.abc import Iterator, Set

from envaudit._formats.address_space import AddressSpace
from envaudit._formats.definitions import Definitions, name_offsets, rows_named
from envaudit._formats.elf.exports import is_export
from envaudit._formats.elf.layout import ElfLayout
from envaudit._formats.elf.relocations import Relocations
from envaudit._formats.elf.symbols import SymbolTable
from envaudit._formats.file_bytes import encode

ROW_64, ROW_32 = struct.Struct("<6xHQ8x"), struct.Struct("<4xI6xH")


class ElfDefinitions(Definitions):
    def __init__(self, layout: ElfLayout, symbols: SymbolTable | None, space: AddressSpace) -> None:
        super().__init__(space)
        self._layout, self._symbols = layout, symbols

    def exported(self, names: Set[str]) -> dict[str, int]:
        symbols = self._symbols
        if symbols is None or symbols.hash is None:
            return {}
        found = {}
        for name, index in symbols.hash.candidates(names):
            if index < symbols.count:
                row = symbols.row(index)
                name_at, *_, address = row
                wanted = encode(name) + b"\0"
                if is_export(row) and symbols.strings[name_at : name_at + len(wanted)] == wanted:
                    found[name] = address
        return found

    def listed(self, names: Set[str]) -> Iterator[tuple[str, int]]:
        layout = self._layout
        table = layout.find_section(b".symtab")
        strings = layout.find_section(b".strtab") if table else None
        if not table or not strings or layout.order != "<":
            return
        for name, row in rows_named(table, ROW_64 if layout.is_64 else ROW_32, name_offsets(strings, names)):
            section, address = row if layout.is_64 else reversed(row)
            if section:
                yield name, address

    def pointer_at(self, address: int) -> int | None:
        if not self._layout.is_64 or self._layout.order != "<":
            return None
        relocation = Relocations(self._layout).written_to(address) if self.space.read(address, 1) else None
        if relocation is None:  # its relocations are packed, or it is a program for a fixed address
            return self._if_mapped(self._word_at(address))
        index, addend = relocation
        if not index:
            return self._if_mapped(addend)
        if self._symbols is None or index >= self._symbols.count:
            return None
        *_, section, value = self._symbols.row(index)
        return self._if_mapped(value + addend) if section else None
