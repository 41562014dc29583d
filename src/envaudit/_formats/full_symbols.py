"""The deep look, through LIEF: symbols that a library has but does not export."""

import io
from collections.abc import Set
from functools import cache, lru_cache

from envaudit._formats.elf.binary import ElfBinary
from envaudit._formats.file_bytes import Span
from envaudit._model.binary import Binary
from envaudit._model.tree import Tree

LARGEST_FILE = 256 << 20  # LIEF holds several times the file's size in memory
MAX_SAMPLES = 4
MAX_TABLES_IN_MEMORY = 4


class FullSymbols:
    """Many files may miss a symbol of one library, which is searched once for it and parsed once."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._spells = cache(self._spells_any)
        self._defined = lru_cache(MAX_TABLES_IN_MEMORY)(self._read_defined)

    def hidden(self, binary: Binary, names: Set[str]) -> set[str]:
        """Those of the names that its full symbol table defines. A stripped library has none."""
        if not names or binary.size > LARGEST_FILE or binary.format == "pe":
            return set()
        if not self._spells(binary, tuple(sorted(names)[:MAX_SAMPLES])):
            return set()
        return self._defined(binary).intersection(names) - binary.defines(names)

    def _spells_any(self, binary: Binary, names: tuple[str, ...]) -> bool:
        table = binary.full_names() if isinstance(binary, ElfBinary) else Span(self._tree, binary.path, 0, binary.size)
        # A library that imports the name has it in that table too.
        sought = [name for name in names if not any(name in group.names for group in binary.imports)]
        return table is not None and bool(sought) and any(table.strings(sought))

    def _read_defined(self, binary: Binary) -> set[str]:
        import lief

        lief.logging.disable()
        parsed = lief.parse(io.BytesIO(b"".join(self._tree.read_chunks(binary.path))))
        if isinstance(parsed, lief.ELF.Binary):
            names = (symbol.name for symbol in parsed.symtab_symbols if symbol.shndx)
        elif isinstance(parsed, lief.MachO.Binary):
            names = (symbol.name for symbol in parsed.symbols if symbol.numberof_sections)
        else:
            return set()
        return {name for name in names if isinstance(name, str)}
