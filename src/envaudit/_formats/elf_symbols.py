"""The dynamic symbol table of an ELF file."""

import struct
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from functools import cached_property
from itertools import islice

from envaudit._formats.elf_hash import GnuHash, SysvHash
from envaudit._formats.elf_layout import DT_GNU_HASH, DT_HASH, DT_SYMTAB, DT_VERSYM, ElfLayout
from envaudit._formats.elf_relocations import Relocations
from envaudit._formats.elf_versions import HIDDEN, INDEX_MASK, read_version_definitions, read_version_needs
from envaudit._formats.file_bytes import DamagedError, Span, encode
from envaudit._model.binary import Imports

STB_LOCAL, STB_WEAK, STT_TLS, SHN_ABS = 0, 2, 6, 0xFFF1
STV_INTERNAL, STV_HIDDEN = 1, 2
COPY_RELOCATIONS = {3: 5, 62: 5, 40: 20, 183: 1024, 21: 19, 22: 9, 243: 4}  # by machine
GOT_RELOCATIONS = {3: 6, 62: 6, 40: 21, 183: 1025, 20: 20, 21: 20, 22: 10}
NAME_BYTES_PER_FILE_BYTE = 8  # names may share their ends, but not without bound
SYMBOLS_PER_BATCH = 4096
MOST_MISSES_KEPT = 256  # of one request; keeping them all took half the memory of a scan
ANY_DEFAULT = "\0"  # stands for a version in the requests of a loader that knows no versions


class ElfSymbols:
    def __init__(self, layout: ElfLayout, strings: Span, is_executable: bool) -> None:
        self._layout = layout
        self._string_span = strings
        self._symbol_span = layout.at(layout.tags[DT_SYMTAB], "symbol table")
        self._version_span = layout.table(DT_VERSYM, "symbol versions")
        self._record = struct.Struct(layout.order + ("IBBHQ8x" if layout.is_64 else "II4xBBH"))
        self._hash = _hash_table(layout)
        self._relocations = Relocations(layout)
        # By the version that was asked for: the names that were, and those of them that bind.
        self._answers: dict[str | None, tuple[set[str], set[str]]] = {}

        self.version_needs = read_version_needs(layout, strings)
        self.version_definitions = read_version_definitions(layout, strings)
        self.imports = self._read_imports(is_executable)

    @property
    def has_versions(self) -> bool:
        return self._version_span is not None

    def defines(self, names: Set[str], version: str | None) -> set[str]:
        if version not in self._answers:
            self._answers[version] = set(), set()
        asked, bound = self._answers[version]
        if not asked.issuperset(names):
            unknown = set(names) - asked
            found = self._bound(unknown, version)
            bound.update(found)
            asked.update(unknown if len(unknown) - len(found) <= MOST_MISSES_KEPT else found)
        return bound.intersection(names)

    def defines_default(self, names: Set[str]) -> set[str]:
        """Those with a version that is not hidden, which is all that a loader without versions asks."""
        return self.defines(names, ANY_DEFAULT)

    def exports(self, prefix: str) -> Iterator[str]:
        if prefix:
            # Searching the string table is far quicker than visiting every symbol.
            for name in self._string_span.strings([prefix]):
                if any(self._definitions([name])):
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

    @cached_property
    def stored_names(self) -> frozenset[str]:
        """The imports that other relocations use, except to fill the GOT."""
        got = GOT_RELOCATIONS.get(self._layout.machine)
        return self._import_names_of({(index, kind) for index, kind in self._relocations.others() if kind != got})

    def _import_names_of(self, relocations: set[tuple[int, int]]) -> frozenset[str]:
        names = dict(zip(self._import_indexes, self._import_names, strict=True))
        return frozenset(names[index] for index, _ in relocations if index in names)

    def _bound(self, names: Set[str], version: str | None) -> list[str]:
        """Mirrors check_match in glibc's dl-lookup.c."""
        found = self._definitions(names)
        if version == ANY_DEFAULT:
            return [name for name, entry in found if entry < HIDDEN]
        if version is not None:
            defined = self.version_definitions
            return [
                name
                for name, entry in found
                if defined.get(entry & INDEX_MASK) == version or (entry < HIDDEN and entry not in defined)
            ]
        oldest = []
        defaults: dict[str, int] = {}
        for name, entry in found:
            if entry & INDEX_MASK < 3:
                oldest.append(name)
            elif entry < HIDDEN:
                defaults[name] = defaults.get(name, 0) + 1
        return oldest + [name for name, count in defaults.items() if count == 1]

    def _definitions(self, names: Iterable[str]) -> Iterator[tuple[str, int]]:
        """Each definition of one of the names, with its version entry."""
        candidates = self._hash.candidates(names) if self._hash else iter(())
        size, unpack, is_64 = self._record.size, self._record.unpack, self._layout.is_64
        while batch := list(islice(candidates, SYMBOLS_PER_BATCH)):
            symbols, strings = self._symbol_table.table(len(batch)), self._string_span.table(len(batch))
            count, versions = len(symbols) // size, self._versions
            for name, index in batch:
                if index >= count:
                    continue
                row = unpack(symbols[index * size : (index + 1) * size])
                name_at, info, other, section, value = row if is_64 else self._ordered(row)
                wanted = encode(name) + b"\0"
                if _is_export(info, other, section, value) and strings[name_at : name_at + len(wanted)] == wanted:
                    yield name, versions[index] if index < len(versions) else 0

    @cached_property
    def _symbol_table(self) -> Span:
        span = self._symbol_span
        return span.span(0, min(self._symbol_count * self._record.size, span.size), "symbol table")

    @cached_property
    def _versions(self) -> "array[int]":
        return self._read_versions(self._symbol_count)

    def _read_versions(self, count: int) -> "array[int]":
        return self._layout.numbers("H", self._version_span[: count * 2] if self._version_span else b"")

    @property
    def _symbol_count(self) -> int:
        return self._hash.symbol_count if self._hash else 0

    def _ordered(self, row: tuple[int, ...]) -> tuple[int, ...]:
        """A 32-bit symbol, with its fields in the order of a 64-bit one."""
        return row[0], *row[2:], row[1]

    def _rows(self, count: int) -> Iterator[tuple[int, ...]]:
        """Of each symbol: where its name is, its binding and type, its visibility, its section and its value."""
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

    def _read_imports(self, is_executable: bool) -> tuple[Imports, ...]:
        count = self._import_range(is_executable)
        if count * self._record.size > self._symbol_span.size:
            raise DamagedError("has a symbol table that reaches past its segment")
        versions = self._read_versions(count)
        versions.frombytes(bytes(2 * (count - len(versions))))
        # An executable holds its own copy of a library's variable, but still needs the original.
        copy = COPY_RELOCATIONS.get(self._layout.machine)
        copies = {index for index, kind in self._relocations.others() if kind == copy} if is_executable else set()
        rows = {
            index: row
            for index, row in enumerate(self._rows(count))
            if (not row[3] or index in copies) and row[0] and row[1] >> 4 != STB_LOCAL
        }
        self._import_indexes = array("L", rows)
        self._import_names = self._string_span.names([row[0] for row in rows.values()])
        groups = defaultdict(list)
        for (index, row), name in zip(rows.items(), self._import_names, strict=True):
            groups[versions[index] & INDEX_MASK, row[1] >> 4 == STB_WEAK].append(name)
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
