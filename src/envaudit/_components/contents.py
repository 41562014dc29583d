"""What one binary defines and holds, read on request."""

from collections import defaultdict
from collections.abc import Set
from contextlib import suppress
from functools import cached_property

from envaudit._components.constants import Constants, StringSet
from envaudit._formats.code.functions import Functions
from envaudit._formats.file_bytes import SHORT_NAME, DamagedError
from envaudit._formats.store import definitions_of
from envaudit._knowledge.components import Library
from envaudit._model.binary import Binary

MAX_DEFINITIONS = 4  # of one name; a file may hold a few private copies of a library


class Contents:
    def __init__(self, binary: Binary, symbols: Set[str], strings: StringSet, exports_only: bool = False) -> None:
        """The symbols and strings are all that will be asked about, since each table is read once."""
        self.binary = binary
        self.definitions = definitions_of(binary)
        self.constants = Constants(self.definitions.space)
        self._symbols, self._strings, self._exports_only = symbols, strings, exports_only

    @cached_property
    def strings(self) -> set[str]:
        """Those of the strings that it holds."""
        return self.constants.holding(self._strings)

    @cached_property
    def functions(self) -> Functions:
        return Functions(self.binary, self.definitions)

    @cached_property
    def addresses(self) -> dict[str, set[int]]:
        """Where it defines each of the symbols, whether or not it exports them."""
        found = defaultdict(set)
        for name, address in self.definitions.exported(self._symbols).items():
            found[name].add(address)
        if self._exports_only:
            return dict(found)
        # No loader reads the full symbol table, so a file works however garbled that is.
        with suppress(DamagedError):
            for name, address in self.definitions.listed(self._symbols):
                # MinGW gives the stub that jumps to an imported function that function's name.
                if not self.binary.imports_symbol(name) and len(found[name]) < MAX_DEFINITIONS:
                    found[name].add(address)
        return dict(found)

    def links(self, library: Library) -> bool:
        return any(library.is_named(need.name) for need in self.binary.needs)

    def text_at(self, address: int) -> str:
        """The first line of the C string there. Empty if there is none, or if code may change it."""
        text, end, _ = self.definitions.space.unchanging(address, SHORT_NAME).partition(b"\0")
        line = text.partition(b"\n")[0].decode("latin-1")
        return line if end and line.isascii() and line.isprintable() else ""

    def number_at(self, address: int, size: int) -> int | None:
        data = self.definitions.space.read(address, size)
        return int.from_bytes(data, "little") if len(data) == size else None
