"""The imports of a Mach-O file, from its bind opcodes or its chained fixups."""

import re
import struct
import sys
from collections.abc import Iterator

from msgspec import Struct

from envaudit._formats.file_bytes import DamagedError, Span, decode, string_at
from envaudit._formats.macho.trie import read_uleb

ULEB = rb"[\x80-\xff]{0,9}[\x00-\x7f]"
# Most opcodes only say where to write, so a pattern skips them far faster than a loop could.
NEXT_OPCODE = re.compile(
    rb"(?:[\x00\x50-\x5f\x90\xb0-\xbf\xd1]|[\x60-\x8f\xa0\xd0]%s|\xc0%s%s)*+" % (ULEB, ULEB, ULEB)
    + rb"(?:(?P<ordinal>[\x10-\x1f\x30-\x3f]|\x20%s)|(?P<flags>[\x40-\x4f])(?P<name>[^\0]*+)\0|\Z)" % ULEB
)
HAS_BIND = re.compile(rb"(?:[\x00\x50-\x5f\xd1]|[\x60-\x8f\xd0]%s)*+[\x90-\xcf]" % ULEB)
BIND_SYMBOL_FLAGS_WEAK_IMPORT = 1
# For each format of a chained import: its layout, the bits of its ordinal, and where its name's offset starts.
CHAINED_IMPORTS = {1: ("<I", 8, 9), 2: ("<I4x", 8, 9), 3: ("<Q8x", 16, 32)}
NAME_BYTES_PER_TABLE_BYTE = 8


class Bind(Struct, frozen=True):
    name: str
    ordinal: int  # of a library from 1, or one of the special ones from 0 down
    weak: bool


def read_opcodes(span: Span) -> Iterator[Bind]:
    data, at, ordinal, symbol = span[:], 0, 0, None
    while at < len(data):
        found = NEXT_OPCODE.match(data, at)
        if found is None:
            raise DamagedError("has invalid bind opcodes")
        # Linkers set a symbol's library before or after its name, so it counts only once it is bound.
        skipped_to = found.end() if not found.lastgroup else max(found.start("ordinal"), found.start("flags"))
        if symbol and skipped_to > at and HAS_BIND.match(data, at, skipped_to):
            yield Bind(
                sys.intern(decode(symbol["name"])), ordinal, bool(symbol["flags"][0] & BIND_SYMBOL_FLAGS_WEAK_IMPORT)
            )
        at = found.end()
        if opcode := found["ordinal"]:
            ordinal = _ordinal(opcode)
        elif found["flags"]:
            symbol = found


def _ordinal(opcode: bytes) -> int:
    kind, low = opcode[0] & 0xF0, opcode[0] & 0x0F
    if kind == 0x20:
        return read_uleb(opcode, 1)[0]
    return low - 16 if kind == 0x30 and low else low


def read_chained_fixups(span: Span) -> Iterator[Bind]:
    version, _, imports_at, names_at, count, import_format, names_format = span.unpack("<7I", 0, "chained fixups")
    if version or names_format or import_format not in CHAINED_IMPORTS:
        raise DamagedError("has chained fixups of an unknown format")
    layout, ordinal_bits, name_shift = CHAINED_IMPORTS[import_format]
    names = span.span(names_at, span.size - names_at, "import names")[:]
    budget = span.size * NAME_BYTES_PER_TABLE_BYTE + (1 << 20)
    seen = set()
    for (value,) in struct.iter_unpack(layout, span.read(imports_at, count * struct.calcsize(layout), "imports")):
        if value in seen:
            continue  # the same symbol with another addend
        seen.add(value)
        limit = 1 << ordinal_bits
        ordinal, name = value % limit, string_at(names, value >> name_shift)
        if (budget := budget - len(name)) < 0:
            raise DamagedError("has more import names than it can hold")
        yield Bind(sys.intern(name), ordinal - limit if ordinal > limit - 16 else ordinal, bool(value & limit))
