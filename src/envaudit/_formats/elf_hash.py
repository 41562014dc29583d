"""The two hash tables through which a loader finds an ELF symbol by name."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import accumulate
from operator import mul
from typing import TYPE_CHECKING

from envaudit._formats.elf_layout import ElfLayout
from envaudit._formats.file_bytes import DamagedError, Span, encode

if TYPE_CHECKING:
    from array import array

LONGEST_CHAIN = 4096  # linkers make chains of a few entries
POWERS_OF_33 = list(accumulate(range(512), lambda power, _: power * 33 & 0xFFFFFFFF, initial=1))


@cache
def gnu_hash(name: str) -> int:
    """`value = value * 33 + byte` for each byte. Multiplied out, it takes little more than half as long."""
    data, value, step = encode(name), 5381, len(POWERS_OF_33) - 1
    for start in range(0, len(data), step):
        part = data[start : start + step]
        value = (value * POWERS_OF_33[len(part)] + sum(map(mul, reversed(part), POWERS_OF_33))) & 0xFFFFFFFF
    return value


@cache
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
        buckets, self.first_hashed, words, self._shift = table.unpack(layout.order + "4I", 0, "hash table")
        self._bits = 64 if layout.is_64 else 32
        if not buckets or not words or words & (words - 1) or self._shift > 31:
            raise DamagedError("has an invalid hash table")
        self._bloom_span = table.span(16, words * self._bits // 8, "hash table")
        self._bucket_span = table.span(16 + self._bloom_span.size, buckets * 4, "hash table")
        start = 16 + self._bloom_span.size + self._bucket_span.size
        self._chain_span = table.span(start, table.size - start, "hash table")

    @cached_property
    def symbol_count(self) -> int:
        """The table does not state it: the last symbol ends the chain of the highest bucket."""
        last = max(self._buckets)
        if last < self.first_hashed:
            return self.first_hashed
        start = (last - self.first_hashed) * 4
        chain = self._layout.numbers("I", self._chain_span[start : start + LONGEST_CHAIN * 4])
        return next((last + step + 1 for step, value in enumerate(chain) if value & 1), self.first_hashed)

    def candidates(self, names: Iterable[str]) -> Iterator[tuple[str, int]]:
        """Each name with the index of every symbol that may bear it."""
        bloom, bits, shift, first_hashed = self._bloom, self._bits, self._shift, self.first_hashed
        words = len(bloom)
        for name in names:
            value = gnu_hash(name)
            word = bloom[value // bits % words]
            if not (word >> value % bits & 1 and word >> (value >> shift) % bits & 1):
                continue
            buckets, chains = self._buckets, self._chains
            start = buckets[value % len(buckets)] - first_hashed
            if start < 0:
                continue
            for position in range(start, min(start + LONGEST_CHAIN, len(chains))):
                entry = chains[position]
                if entry ^ value <= 1:
                    yield name, position + first_hashed
                if entry & 1:
                    break

    @cached_property
    def _bloom(self) -> "array[int]":
        return self._layout.numbers(self._layout.word, self._bloom_span[:])

    @cached_property
    def _buckets(self) -> "array[int]":
        return self._layout.numbers("I", self._bucket_span[:])

    @cached_property
    def _chains(self) -> "array[int]":
        return self._layout.numbers("I", self._chain_span[: (self.symbol_count - self.first_hashed) * 4])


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

    def candidates(self, names: Iterable[str]) -> Iterator[tuple[str, int]]:
        entries = self._entries
        for name in names:
            index = entries[sysv_hash(name) % self._bucket_count]
            seen: set[int] = set()
            while 0 < index < self.symbol_count and index not in seen and len(seen) < LONGEST_CHAIN:
                yield name, index
                seen.add(index)
                index = entries[self._bucket_count + index]

    @cached_property
    def _entries(self) -> "array[int]":
        return self._layout.numbers(self._code, self._span[:])
