"""Recognises the extensions of x86-64 in samples of machine code, by their bytes alone.

A compiler that may use AVX gives every vector instruction the VEX encoding, down to the moves that copy a structure.
So a few samples tell a file that was compiled for AVX from one that only has some kernels for it. The encodings are
those of Intel's Software Developer's Manual, volume 2.
"""

import re
from collections.abc import Iterator
from functools import cache

from envaudit._formats.file_bytes import CHUNK, Span
from envaudit._model.cpu import Extension

WINDOW = 4096
# Where to look first, as shares of the code. A linker puts a project's own code ahead of the libraries that it links.
FIRST_LOOKS = (0.15, 0.5, 0.3, 0.75, 0.05, 0.4, 0.6, 0.9)
FEWEST_SSE_MOVES = 3  # in a window, since two bytes also match by chance
SHORTEST_RUN_UP, LONGEST_RUN_UP = 16, 48  # bytes before a match, from which to decode
FEWEST_MATCHING_STARTS = 3
MAX_DECODED = 32  # matches; a file with more is taken to have a real one

# The vector moves, and the ways to clear a register, in the old encoding and in the new.
SSE_MOVE = re.compile(rb"\x0f[\x10\x11\x28\x29\x57\x6c\x6f\x7f\xd6\xef]")
VEX_MOVE = re.compile(rb"\xc5(?:[\x78-\x7f\xf8-\xff][\x10\x11\x28\x29\x6f\x7f\xd6]|\xf8[\x57\x77]|\xf9\xef)")
EVEX_MOVE = re.compile(rb"\x62[\x61\x71\xd1\xe1\xf1][\x7c-\x7f\xfc-\xff][\x08\x28\x48][\x10\x11\x28\x29\x6f\x7f]")


def _bytes_like(bits: str) -> bytes:
    """A pattern for one byte, given as eight characters of which `.` stands for either bit."""
    fixed, value = int(bits.replace("0", "1").replace(".", "0"), 2), int(bits.replace(".", "0"), 2)
    return b"[%s]" % re.escape(bytes(byte for byte in range(256) if byte & fixed == value))


@cache
def pattern_of(extension: Extension) -> re.Pattern[bytes]:
    """Its commonest instructions among those with enough fixed bits not to match by chance."""
    if extension is Extension.AVX:
        return VEX_MOVE
    like = _bytes_like
    map_0f38, map_0f3a = rb"[\xe2\xc2\x62\x42]", rb"[\xe3\xc3\x63\x43]"
    first_byte, *alternatives = {
        # palignr; pshufb, phadd, pmaddubsw, psign and pabs
        Extension.SSSE3: (rb"\x66[\x40-\x4f]?\x0f", rb"\x3a\x0f", rb"\x38[\x00-\x04\x08-\x0b\x1c-\x1e]"),
        # round, pextr, pinsr, insertps and pblendw; then ptest, pmovsx, pmovzx, pcmpeqq, pmin, pmax and pmulld
        Extension.SSE4_1: (
            rb"\x66[\x40-\x4f]?\x0f",
            rb"\x3a[\x08-\x0b\x0e\x14\x16\x20-\x22]",
            rb"\x38[\x17\x20-\x25\x29\x30-\x35\x38-\x40]",
        ),
        Extension.POPCNT: (rb"\xf3[\x40-\x4f]?\x0f", rb"\xb8[\xc0-\xff]"),
        Extension.FMA: (rb"\xc4", map_0f38 + like("......01") + rb"[\x98\x99\x9d\xa8\xa9\xb8\xb9\xbd]"),
        # vpbroadcast; vpmovsx and vpmovzx to 256 bits; vinserti128, vextracti128 and vperm2i128; vpermq
        Extension.AVX2: (
            rb"\xc4",
            map_0f38 + rb"(?:[\x79\x7d][\x58\x59\x78\x79]|\x7d[\x20-\x25\x30-\x35])",
            map_0f3a + rb"(?:" + like("0....101") + rb"[\x38\x39\x46]|\xfd[\x00\x01])",
        ),
        # shlx, shrx and sarx; mulx; rorx
        Extension.BMI2: (
            rb"\xc4",
            map_0f38 + rb"(?:" + like("......01") + rb"\xf7|" + like(".....01.") + rb"[\xf6\xf7])",
            map_0f3a + rb"[\x7b\xfb]\xf0",
        ),
        # With an EVEX prefix: moves, also under the first mask; additions and logic; broadcasts, compresses and
        # permutations; vpternlog, valign, inserts, extracts and comparisons
        Extension.AVX512F: (
            rb"\x62",
            like("....0001") + like(".11111..") + rb"[\x08\x28\x48\x89\xa9\xc9][\x10\x11\x28\x29\x6e\x6f\x7e\x7f]",
            like("....0001") + like(".....101") + rb"[\x08\x28\x48][\xd4\xdb\xdf\xeb\xef\xfe]",
            like("....0010") + like(".....101") + rb"[\x08\x28\x48][\x18\x19\x58\x59\x76\x77\x7a-\x7f]",
            like("....0011") + like(".....101") + rb"[\x08\x28\x48][\x03\x18-\x1f\x25\x38-\x3b\x3e\x3f]",
        ),
    }[extension]
    return re.compile(first_byte + b"(?:" + b"|".join(alternatives) + b")")


def may_be_compiled_for_avx(code: Span) -> bool:
    """A quick look, which most files fail after two windows."""
    with_sse = 0
    looks = (0.0,) if code.size <= WINDOW else FIRST_LOOKS[: 1 + code.size // WINDOW]
    for share in looks:
        start = int(max(code.size - WINDOW, 0) * share)
        window = code[start : start + WINDOW]
        if VEX_MOVE.search(window) and uses_vex(window):
            return True
        with_sse += len(SSE_MOVE.split(window, FEWEST_SSE_MOVES)) > FEWEST_SSE_MOVES
        if with_sse == 2:
            break
    return False


def uses_vex(window: bytes) -> bool | None:
    """Whether its vector instructions have the new encoding or the old. None if it has too few to tell."""
    new, old = avx_moves(window), len(SSE_MOVE.findall(window))
    if new > old:
        return True
    return False if old >= FEWEST_SSE_MOVES else None


def avx_moves(window: bytes) -> int:
    return len(VEX_MOVE.findall(window)) + len(EVEX_MOVE.findall(window))


def windows(code: Span, count: int) -> Iterator[bytes]:
    """At most so many, spread evenly."""
    for start in range(0, code.size, max(code.size // count, WINDOW))[:count]:
        yield code[start : start + WINDOW]


def has_cpuid(code: Span) -> bool:
    """The same two bytes are common in the offset of a call, where the high bytes of a small number follow them."""
    cpuid = re.compile(rb"\x0f\xa2(?![\x00\xff]|[\x01-\x08]\x00|[\xf7-\xfe]\xff)")
    matches = 0
    for start in range(0, code.size, CHUNK):
        for found in cpuid.finditer(code[start : start + CHUNK + 3]):
            matches += 1
            if matches > MAX_DECODED or not _is_inside_an_instruction(code, start + found.start()):
                return True
    return False


def _is_inside_an_instruction(code: Span, offset: int) -> bool:
    """Decoding from a wrong start soon falls into step. Several starts must step over it, and none land on it."""
    from envaudit._formats.code.x86_64 import decode  # few scans get this far

    first = max(offset - LONGEST_RUN_UP, 0)
    data = code[first : offset + LONGEST_RUN_UP]
    target, stepping_over = offset - first, 0
    for start in range(target - SHORTEST_RUN_UP):
        at = start
        while at < target and (instruction := decode(data[at:], at)):  # the decoder does not know every instruction
            at += instruction.size
        if at == target:
            return False
        stepping_over += at > target
    return stepping_over >= FEWEST_MATCHING_STARTS
