"""The one table in which a module keeps all its strings from Cython 3.2 on. They are joined without a separator."""

import re
import zlib
from contextlib import suppress
from itertools import islice

from envaudit._formats.address_space import AddressSpace

DECOMPRESSOR_ERROR = b".decompress' - cannot initialise module strings"
ZLIB_START = re.compile(rb"\x78\xda")
LZSS_ERROR = b"LZSS string data decompression failed"
# After the zero that ends another constant: a byte of flags that starts with three plain bytes, and those bytes.
LZSS_START = re.compile(b"(?<![^\0])[%s][\n -~]{3}" % re.escape(bytes(range(7, 256, 8))))
LZSS_PADDING = bytes(8)  # the compressor would have written so many repeats as one
MAX_ZLIB_STARTS, MAX_LZSS_STARTS = 32, 4096  # a false start of the second kind fails within a few bytes
LARGEST_TABLE = 4 << 20


def is_compressed(space: AddressSpace) -> bool:
    return space.holds(LZSS_ERROR) or space.holds(DECOMPRESSOR_ERROR)


def string_table(space: AddressSpace) -> bytes | None:
    """The table, perhaps with other bytes around it. None if there is none, or if we cannot unpack it."""
    if not is_compressed(space):
        # A table that is not worth compressing shows itself by a string that no zero ends.
        return next((data for _, data in space.constants if re.search(rb"__main__[^\0]", data)), None)
    if space.holds(LZSS_ERROR):
        start, max_starts, unpack = LZSS_START, MAX_LZSS_STARTS, _unpack_lzss
    else:
        start, max_starts, unpack = ZLIB_START, MAX_ZLIB_STARTS, _unpack_zlib
    budget = LARGEST_TABLE  # for all the tries together
    for _, data in space.constants:
        for found in islice(start.finditer(data), max_starts):
            table = unpack(memoryview(data)[found.start() : found.start() + LARGEST_TABLE])
            if b"__main__" in table:
                return table
            if (budget := budget - len(table)) < 0:
                return None
    return None


def _unpack_zlib(data: memoryview) -> bytes:
    try:
        return zlib.decompressobj().decompress(data, LARGEST_TABLE)
    except zlib.error:
        return b""


def _unpack_lzss(data: memoryview) -> bytes:
    """Cython's own format. Its length is not stored with it, so this may go on into the constants after it."""
    table, at = bytearray(), 0
    with suppress(IndexError):
        while len(table) < LARGEST_TABLE and (data[at] or data[at : at + len(LZSS_PADDING)] != LZSS_PADDING):
            flags, at = data[at], at + 1
            for bit in range(8):
                if flags >> bit & 1:
                    table.append(data[at])
                    at += 1
                    continue
                low, high, at = data[at], data[at + 1], at + 2
                if low < 0x80:
                    gap, length = low, high
                elif high < 0x80:
                    gap, length = 0x80 + (high << 2 & 0x180 | low & 0x7F), high & 0x1F
                else:
                    gap, length, at = 0x80 + ((high & 0x7F) << 7 | low & 0x7F), data[at], at + 1
                # The gap is to the end of an earlier occurrence, and no match is shorter than three bytes.
                end = len(table) - gap
                if end < length + 3:
                    return bytes(table)
                table += table[end - length - 3 : end]
    return bytes(table)
