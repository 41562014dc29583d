"""The dynamic symbol table of an ELF file."""

import struct
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from functools import cached_property

from envaudit._formats.elf_hash import GnuHash, SysvHash
from envaudit._formats.elf_layout import DT_GNU_HASH, DT_HASH, DT_SYMTAB, DT_VERSYM, ElfLayout
from envaudit._formats.elf_relocations import Relocations
from envaudit._formats.elf_versions import HIDDEN, INDEX_MASK, read_version_definitions, read_version_needs
from envaudit._formats.file_bytes import DamagedError, Span, Table, encode, string_at
from envaudit._model.binary import Imports

STB_LOCAL, STB_WEAK, STT_TLS, SHN_ABS = 0, 2, 6, 0xFFF1
STV_INTERNAL, STV_HIDDEN = 1, 2
COPY_RELOCATIONS = {3: 5, 62: 5, 40: 20, 183: 1024, 21: 19, 22: 9, 243: 4}  # by machine
NAME_BYTES_PER_FILE_BYTE = 8  # names may share their ends, but not without bound


class ElfSymbols:
    def __init__(self, layout: ElfLayout, strings: Span, is_executable: bool) -> None:
        self._layout = layout
        self._string_span = strings
        self._symbol_span = layout.at(layout.tags[DT_SYMTAB], "symbol table")
        self._version_span = layout.table(DT_VERSYM, "symbol versions")
        self._record = struct.Struct(layout.order + ("IBBHQ8x" if layout.is_64 else "II4xBBH"))
        self._hash = _hash_table(layout)
        self._relocations = Relocations(layout)
        self._found: dict[str, list[int]] = {}  # the version entry of each definition
        self._absent: set[str] = set()

        names = strings.table()
        self.version_needs = read_version_needs(layout, names)
        self.version_definitions = read_version_definitions(layout, names)
        self.imports = self._read_imports(names, is_executable)

    @property
    def has_versions(self) -> bool:
        return self._version_span is not None

    def defines(self, names: Set[str], version: str | None) -> set[str]:
        found = self._found
        if unknown := set(names).difference(found) - self._absent:
            self._look_up(unknown)
        return {name for name in names if name in found and self._binds(found[name], version)}

    def defines_default(self, names: Set[str]) -> set[str]:
        """Those with a version that is not hidden, which is all that a loader without versions asks."""
        self.defines(names, None)
        return {name for name in self._found.keys() & names if any(entry < HIDDEN for entry in self._found[name])}

    def exports(self, prefix: str) -> Iterator[str]:
        if prefix:
            # Searching the string table is far quicker than visiting every symbol.
            for name in self._string_span.strings([prefix]):
                if name in self._found or any(self._definitions([name])):
                    yield name
            return
        names = self._string_span[:]
        budget = self._layout.file.size * NAME_BYTES_PER_FILE_BYTE
        for name_at, info, other, section, value in self._rows(self._symbol_count):
            if _is_export(info, other, section, value) and 0 <= (end := names.find(b"\0", name_at)) <= name_at + budget:
                budget -= end - name_at
                yield names[name_at:end].decode("utf-8", "surrogateescape")

    @cached_property
    def called_names(self) -> frozenset[str]:
        """The imports that calls through the PLT use."""
        return self._import_names_of(self._relocations.calls())

    @cached_property
    def addressed_names(self) -> frozenset[str]:
        """The imports that other relocations use."""
        return self._import_names_of(self._relocations.others())

    def _import_names_of(self, relocations: set[tuple[int, int]]) -> frozenset[str]:
        return frozenset(self._import_names[index] for index, _ in relocations if index in self._import_names)

    def _binds(self, entries: list[int], version: str | None) -> bool:
        """Mirrors check_match in glibc's dl-lookup.c."""
        if version is None:
            return any(entry & INDEX_MASK < 3 for entry in entries) or sum(entry < HIDDEN for entry in entries) == 1
        defined = self.version_definitions
        return any(
            defined.get(entry & INDEX_MASK) == version or (entry < HIDDEN and entry not in defined) for entry in entries
        )

    def _look_up(self, names: set[str]) -> None:
        for name, version_entry in self._definitions(names):
            self._found.setdefault(name, []).append(version_entry)
        self._absent |= names.difference(self._found)

    def _definitions(self, names: Iterable[str]) -> Iterator[tuple[str, int]]:
        if self._hash is None:
            return
        size = self._record.size
        for name, index in self._hash.candidates(names):
            symbols, strings, versions = self._tables
            row = symbols[index * size : (index + 1) * size]
            if len(row) < size:
                continue
            name_at, info, other, section, value = self._ordered(self._record.unpack(row))
            wanted = encode(name) + b"\0"
            if _is_export(info, other, section, value) and strings[name_at : name_at + len(wanted)] == wanted:
                entry = versions[index * 2 : index * 2 + 2]
                yield name, int.from_bytes(entry, "little" if self._layout.order == "<" else "big")

    @cached_property
    def _tables(self) -> tuple[Table, Table, Table]:
        count = self._symbol_count
        symbols, versions = self._symbol_span, self._version_span
        return (
            symbols.span(0, min(count * self._record.size, symbols.size), "symbol table").table(),
            self._string_span.table(),
            versions.span(0, min(count * 2, versions.size), "symbol versions").table() if versions else b"",
        )

    @property
    def _symbol_count(self) -> int:
        return self._hash.symbol_count if self._hash else 0

    def _ordered(self, row: tuple[int, ...]) -> tuple[int, ...]:
        return row if self._layout.is_64 else (row[0], *row[2:], row[1])

    def _rows(self, count: int) -> Iterator[tuple[int, ...]]:
        size = self._record.size
        rows = self._record.iter_unpack(self._symbol_span[: min(count, self._symbol_span.size // size) * size])
        return rows if self._layout.is_64 else map(self._ordered, rows)

    def _import_range(self, is_executable: bool) -> int:
        """How many leading symbols to search for imports."""
        if isinstance(self._hash, SysvHash):
            return self._hash.symbol_count
        if self._hash is None or self._hash.first_hashed <= 1:
            # With nothing to export, GNU ld writes a table that does not say how many imports there are.
            relocations = self._relocations.calls() | self._relocations.others()
            return max((index + 1 for index, _ in relocations), default=0)
        # A library's imports come before the hashed symbols; an executable's may be among them.
        return self._hash.symbol_count if is_executable else self._hash.first_hashed

    def _read_imports(self, names: Table, is_executable: bool) -> tuple[Imports, ...]:
        count = self._import_range(is_executable)
        if count * self._record.size > self._symbol_span.size:
            raise DamagedError("has a symbol table that reaches past its segment")
        versions = self._layout.numbers("H", self._version_span[: count * 2] if self._version_span else b"")
        # An executable holds its own copy of a library's variable, but still needs the original.
        copy = COPY_RELOCATIONS.get(self._layout.machine)
        copies = {index for index, kind in self._relocations.others() if kind == copy} if is_executable else set()
        budget = self._layout.file.size * NAME_BYTES_PER_FILE_BYTE
        self._import_names: dict[int, str] = {}
        groups = defaultdict(list)
        for index, (name_at, info, _, section, _) in enumerate(self._rows(count)):
            if (not section or index in copies) and name_at and info >> 4 != STB_LOCAL:
                name = self._import_names[index] = sys.intern(string_at(names, name_at))
                if (budget := budget - len(name)) < 0:
                    raise DamagedError("has more symbol names than it can hold")
                groups[versions[index] & INDEX_MASK if index < len(versions) else 0, info >> 4 == STB_WEAK].append(name)
        imports = []
        for (index, weak), members in groups.items():
            need = self.version_needs.get(index)
            library, version = (need.library, need.version) if need else (None, None)
            imports.append(Imports(frozenset(members), library, version, weak))
        return tuple(imports)


def _hash_table(layout: ElfLayout) -> GnuHash | SysvHash | None:
    if table := layout.table(DT_GNU_HASH, "hash table"):
        return GnuHash(layout, table)
    if table := layout.table(DT_HASH, "hash table"):
        return SysvHash(layout, table)
    return None


def _is_export(info: int, other: int, section: int, value: int) -> bool:
    return (
        section != 0
        and info >> 4 != STB_LOCAL
        and other & 3 not in (STV_INTERNAL, STV_HIDDEN)
        and (value != 0 or section == SHN_ABS or info & 15 == STT_TLS)
    )
