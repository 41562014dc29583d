"""The symbols that an ELF file defines, looked up through its own hash table."""

from collections import Counter
from collections.abc import Collection, Iterator, Set
from contextlib import suppress
from itertools import islice

from envaudit._formats.elf.symbols import STB_LOCAL, Row, SymbolTable
from envaudit._formats.elf.versions import HIDDEN, INDEX_MASK
from envaudit._formats.file_bytes import DamagedError, decode, encode

STT_TLS, SHN_ABS = 6, 0xFFF1
STV_INTERNAL, STV_HIDDEN = 1, 2
FIRST_LATER_VERSION = 3  # the indexes below mean no version, or the oldest
NAME_BYTES_PER_FILE_BYTE = 8  # names may share their ends, but not without bound
SYMBOLS_PER_BATCH = 4096
MANY_NAMES = 256
MAX_ABSENT_KEPT = 1024
ANY_DEFAULT = "\0"  # stands for a version in the requests of a loader that knows no versions
# musl takes any library that defines these for a second C library.
MARKS_OF_A_LIBC = frozenset({"__libc_start_main", "stdin"})


class ElfExports:
    def __init__(self, symbols: SymbolTable, versions: dict[int, str]) -> None:
        self._symbols = symbols
        self.versions = versions  # that it defines, by index
        # While failures are explained, a library such as libc is asked for the same missing names again and again.
        self._absent: set[str] = set()

    def defines(self, names: Set[str], version: str | None) -> set[str]:
        if names <= self._absent:
            return set()
        if len(names) > MANY_NAMES and len(names) > 2 * self._symbols.count:
            # Going through its own names is then quicker than looking for each of the others.
            with suppress(DamagedError):
                names = set(filter(names.__contains__, self._symbols.all_names()))
        found = self._definitions(names)
        if not found and len(names) <= MANY_NAMES and len(self._absent) < MAX_ABSENT_KEPT:
            self._absent.update(names)
        return self._bound(found, version) if found else set()

    def names(self, prefix: str) -> Iterator[str]:
        if prefix:
            # Searching the string table is far quicker than visiting every symbol.
            yield from (name for name in self._symbols.strings.strings([prefix]) if self._definitions([name]))
            return
        names = self._symbols.strings[:]
        budget = self._symbols.layout.file.size * NAME_BYTES_PER_FILE_BYTE
        for name_at, *_ in filter(is_export, self._symbols.all_rows()):
            if 0 <= (end := names.find(0, name_at)) <= name_at + budget:
                budget -= end - name_at
                yield decode(names[name_at:end])

    def _bound(self, found: list[tuple[str, int]], version: str | None) -> set[str]:
        """The names of which a definition suits the version. Mirrors check_match in glibc's dl-lookup.c."""
        defined = self.versions
        if version == ANY_DEFAULT:
            return {name for name, entry in found if entry < HIDDEN}
        if version is not None:
            return {
                name
                for name, entry in found
                if defined.get(entry & INDEX_MASK) == version or (entry < HIDDEN and entry not in defined)
            }
        oldest = {name for name, entry in found if entry & INDEX_MASK < FIRST_LATER_VERSION}
        if len(oldest) == len(found):
            return oldest
        defaults = Counter(name for name, entry in found if FIRST_LATER_VERSION <= entry < HIDDEN)
        return oldest | {name for name, count in defaults.items() if count == 1}

    def _definitions(self, names: Collection[str]) -> list[tuple[str, int]]:
        """Each definition of one of the names, with its version entry."""
        symbols, found = self._symbols, []
        candidates = symbols.hash.candidates(names) if symbols.hash else iter(())
        while batch := list(islice(candidates, SYMBOLS_PER_BATCH)):
            count, versions, size, unpack = symbols.count, symbols.versions, symbols.row_size, symbols.unpack_row
            rows, strings = symbols.tables_for(len(batch))
            for name, index in batch:
                if index < count and is_export(row := unpack(rows[index * size : (index + 1) * size])):
                    wanted = encode(name + "\0")
                    if strings[row[0] : row[0] + len(wanted)] == wanted:
                        found.append((name, versions[index]))
        return found


def is_export(row: Row) -> bool:
    _, info, other, section, value = row
    return (
        section != 0
        and info >> 4 != STB_LOCAL
        and other & 3 not in (STV_INTERNAL, STV_HIDDEN)
        and (value != 0 or section == SHN_ABS or info & 15 == STT_TLS)
    )
