"""The dynamic symbol table of an ELF file, with the tables that go with it."""

import struct
from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from msgspec import Struct

from envaudit._formats.elf.hash import GnuHash, SysvHash
from envaudit._formats.elf.layout import DT_GNU_HASH, DT_HASH, DT_SYMTAB, DT_VERSYM, ElfLayout
from envaudit._formats.file_bytes import DamagedError, Span, Table, names_at

STB_LOCAL, STB_WEAK = 0, 2
BINDINGS = bytes(info >> 4 for info in range(256))
IS_ZERO = bytes(byte == 0 for byte in range(256))
# A library such as libc is asked again and again, and then its tables stay in memory.
REQUESTS_BEFORE_KEEPING, LARGEST_KEPT = 6, 512 << 10

Row = tuple[int, int, int, int, int]  # where its name is, binding and type, visibility, section, value


class Columns(Struct, frozen=True):
    """One field of many symbols each, which is far quicker to go through than their rows."""

    name_offsets: Sequence[int]
    bindings: bytes
    is_undefined: bytes
    versions: Sequence[int]


class SymbolTable:
    def __init__(self, layout: ElfLayout, strings: Span) -> None:
        self.layout = layout
        self.strings = strings
        self.hash = _hash_table(layout)
        self._span = layout.at(layout.tags[DT_SYMTAB], "symbol table")
        self._version_span = layout.table(DT_VERSYM, "symbol versions")
        self._row = struct.Struct(layout.order + ("IBBHQ8x" if layout.is_64 else "II4xBBH"))
        self.row_size = self._row.size
        self.unpack_row: Callable[[bytes], Row] = self._row.unpack if layout.is_64 else self._unpack_32
        self._requests = 0
        self._kept: tuple[bytes, bytes] | None = None

    @property
    def has_versions(self) -> bool:
        return self._version_span is not None

    @cached_property
    def count(self) -> int:
        """How many symbols the hash table leads to."""
        return min(self.hash.symbol_count, self._span.size // self.row_size) if self.hash else 0

    @cached_property
    def versions(self) -> Sequence[int]:
        return self._read_versions(self.count)

    def columns(self, count: int) -> Columns:
        """Of the first so many symbols."""
        layout, size = self.layout, self.row_size
        if count * size > self._span.size:
            raise DamagedError("has a symbol table that reaches past its segment")
        data, info_at = self._span[: count * size], 4 if layout.is_64 else 12
        section_at = info_at + 2
        # A symbol is undefined if both bytes of its section are zero.
        sections = int.from_bytes(data[section_at::size]) | int.from_bytes(data[section_at + 1 :: size])
        return Columns(
            layout.numbers("I", data)[:: size // 4],
            data[info_at::size].translate(BINDINGS),
            sections.to_bytes(count).translate(IS_ZERO),
            self._read_versions(count),
        )

    def row(self, index: int) -> Row:
        return self.unpack_row(self._span.read(index * self.row_size, self.row_size, "symbol table"))

    def all_names(self) -> list[str]:
        """Of the symbols that the hash table leads to."""
        first = self.hash.first_hashed if self.hash else 0
        return names_at(self.strings, self.columns(self.count).name_offsets[first:])

    def tables_for(self, reads: int) -> tuple[Table, Table]:
        """The rows and their names, in the form that is cheapest for reading so many symbols."""
        if self._kept:
            return self._kept
        rows = self._span.span(0, self.count * self.row_size, "symbol table")
        self._requests += 1
        if self._requests < REQUESTS_BEFORE_KEEPING or rows.size + self.strings.size > LARGEST_KEPT:
            return rows.table(reads), self.strings.table(reads)
        self._kept = rows[:], self.strings[:]
        return self._kept

    def all_rows(self) -> Iterable[Row]:
        size = self.row_size
        data = self._span[: self.count * size]
        if self.layout.is_64:
            return self._row.iter_unpack(data)
        return (self._unpack_32(data[at : at + size]) for at in range(0, len(data), size))

    def _unpack_32(self, data: bytes) -> Row:
        name_at, value, info, other, section = self._row.unpack(data)
        return name_at, info, other, section, value

    def _read_versions(self, count: int) -> "array[int]":
        data = self._version_span[: count * 2] if self._version_span else b""
        return self.layout.numbers("H", data.ljust(count * 2, b"\0"))


def _hash_table(layout: ElfLayout) -> GnuHash | SysvHash | None:
    if table := layout.table(DT_GNU_HASH, "hash table"):
        return GnuHash(layout, table)
    if table := layout.table(DT_HASH, "hash table"):
        return SysvHash(layout, table)
    return None
