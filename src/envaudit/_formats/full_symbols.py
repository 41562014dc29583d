"""The deep look, through LIEF: symbols that a library has but does not export."""

import io
from collections.abc import Set

from envaudit._formats.file_bytes import Span
from envaudit._model.binary import Binary
from envaudit._model.tree import Tree

LARGEST_FILE = 256 << 20  # LIEF holds several times the file's size in memory
MAX_SAMPLES = 4


def hidden_symbols(tree: Tree, binary: Binary, names: Set[str]) -> set[str]:
    """Those of the names that its full symbol table defines. A stripped library has none."""
    if not names or binary.size > LARGEST_FILE or binary.format == "pe":
        return set()
    file = Span(tree, binary.path, 0, binary.size)
    if not any(file.strings(sorted(names)[:MAX_SAMPLES])):
        return set()
    import lief

    lief.logging.disable()
    parsed = lief.parse(io.BytesIO(b"".join(file[at : at + (16 << 20)] for at in range(0, file.size, 16 << 20))))
    if isinstance(parsed, lief.ELF.Binary):
        defined = {symbol.name for symbol in parsed.symtab_symbols if symbol.shndx}
    elif isinstance(parsed, lief.MachO.Binary):
        defined = {symbol.name for symbol in parsed.symbols if symbol.numberof_sections}
    else:
        return set()
    return {name for name in names if name in defined} - binary.defines(names)
