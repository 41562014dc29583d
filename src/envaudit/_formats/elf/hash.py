"""The two hash tables through which a loader finds an ELF symbol by name."""

import struct
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, lru_cache, reduce

from envaudit._formats.elf.layout import ElfLayout
from envaudit._formats.file_bytes import DamagedError, Span, encode

USUAL_CHAIN, LONGEST_CHAIN = 16, 4096
HEADER_SIZE = 16
USUAL_SIZE = 256  # enough for a module that exports little but its init function
MAX_HASHES_KEPT = 1 << 18
DIGITS = b"0123456789abcdefghijklmnopqrstuvw"
REMAINDERS = bytes(DIGITS[byte % 33] for byte in range(256))
QUOTIENTS = bytes(DIGITS[byte // 33] for byte in range(256))
SEED = bytes(divmod(5381, 33))  # the hash starts from this value
MAX_DIGITS = 640  # `int` may refuse more

KNOWN_GNU_HASHES: dict[str, int] = {}  # the same names are looked for in one library after another


def gnu_hashes(names: Collection[str]) -> list[int]:
    try:
        return list(map(KNOWN_GNU_HASHES.__getitem__, names))
    except KeyError:
        values = _compute_gnu_hashes(names)
    if len(KNOWN_GNU_HASHES) > MAX_HASHES_KEPT:
        KNOWN_GNU_HASHES.clear()
    KNOWN_GNU_HASHES.update(zip(names, values, strict=True))
    return values


def _compute_gnu_hashes(names: Collection[str]) -> list[int]:
    """`value = value * 33 + byte` for each byte. That is reading a number in base 33, which `int` does far faster.

    A byte is too large for one digit, so it is split in two.
    """
    return [
        (int(data.translate(REMAINDERS), 33) + 33 * int(data.translate(QUOTIENTS), 33)) & 0xFFFFFFFF
        if len(data) <= MAX_DIGITS
        else reduce(lambda value, byte: (value * 33 + byte) & 0xFFFFFFFF, data)
        for data in map(SEED.__add__, map(encode, names))
    ]


@lru_cache(MAX_HASHES_KEPT)
def sysv_hash(name: str) -> int:
    value = 0
    for byte in encode(name):
        value = (value << 4) + byte
        value = (value ^ (value & 0xF0000000) >> 24) & 0x0FFFFFFF
    return value


class GnuHash:
    def __init__(self, layout: ElfLayout, table: Span) -> None:
        self._layout = layout
        self.first_hashed: int
        start = table[:USUAL_SIZE]
        if len(start) < HEADER_SIZE:
            raise DamagedError("has its hash table past its end")
        self._bucket_count, self.first_hashed, words, self._shift = struct.unpack_from(layout.order + "4I", start)
        self._bits = 64 if layout.is_64 else 32
        if not self._bucket_count or not words or words & (words - 1) or self._shift > 31:
            raise DamagedError("has an invalid hash table")
        self._table, self._start = table, start
        self._buckets_at = HEADER_SIZE + words * self._bits // 8
        self._chains_at = self._buckets_at + self._bucket_count * 4
        if self._chains_at > table.size:
            raise DamagedError("has its hash table past its end")

    @property
    def symbol_count(self) -> int:
        return self.first_hashed + len(self._buckets_and_chains[1])

    def candidates(self, names: Collection[str]) -> Iterator[tuple[str, int]]:
        """Each name with the index of every symbol that may bear it."""
        bloom, shift, first_hashed = self._bloom, self._shift, self.first_hashed
        word_shift, word_mask, bit_mask = self._bits.bit_length() - 1, len(bloom) - 1, self._bits - 1
        for name, value in zip(names, gnu_hashes(names), strict=True):
            word = bloom[value >> word_shift & word_mask]
            if not (word >> (value & bit_mask) & 1 and word >> (value >> shift & bit_mask) & 1):
                continue
            buckets, chains = self._buckets_and_chains
            start = position = buckets[value % self._bucket_count] - first_hashed
            while 0 <= position < len(chains) and position - start < LONGEST_CHAIN:
                entry = chains[position]
                if entry ^ value <= 1:
                    yield name, position + first_hashed
                if entry & 1:
                    break
                position += 1

    @cached_property
    def _bloom(self) -> Sequence[int]:
        return self._numbers(self._layout.word, HEADER_SIZE, self._buckets_at)

    @cached_property
    def _buckets_and_chains(self) -> tuple[Sequence[int], Sequence[int]]:
        """The table does not state where it ends: the last symbol ends the chain of the highest bucket."""
        buckets = self._numbers("I", self._buckets_at, self._chains_at)
        last = max(buckets) - self.first_hashed
        for length in (USUAL_CHAIN, LONGEST_CHAIN) if last >= 0 else ():
            chains = self._numbers("I", self._chains_at, self._chains_at + (last + length) * 4)
            for position in range(last, len(chains)):
                if chains[position] & 1:
                    return buckets, chains[: position + 1]
        return buckets, ()

    def _numbers(self, code: str, start: int, end: int) -> Sequence[int]:
        return self._layout.numbers(code, (self._start if end <= len(self._start) else self._table)[start:end])


class SysvHash:
    symbol_count: int
    first_hashed = 0

    def __init__(self, layout: ElfLayout, table: Span) -> None:
        self._layout = layout
        # The 64-bit s390 ABI, alone among those in use, has entries of 8 bytes.
        self._code, size = ("Q", 8) if layout.machine == 22 and layout.is_64 else ("I", 4)
        self._bucket_count, self.symbol_count = table.unpack(f"{layout.order}2{self._code}", 0, "hash table")
        if not self._bucket_count:
            raise DamagedError("has an invalid hash table")
        self._span = table.span(2 * size, (self._bucket_count + self.symbol_count) * size, "hash table")

    def candidates(self, names: Collection[str]) -> Iterator[tuple[str, int]]:
        entries = self._entries
        for name in names:
            index = entries[sysv_hash(name) % self._bucket_count]
            seen: set[int] = set()
            while 0 < index < self.symbol_count and index not in seen and len(seen) < LONGEST_CHAIN:
                yield name, index
                seen.add(index)
                index = entries[self._bucket_count + index]

    @cached_property
    def _entries(self) -> Sequence[int]:
        return self._layout.numbers(self._code, self._span[:])
