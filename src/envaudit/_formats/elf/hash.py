"""The two hash tables through which a loader finds an ELF symbol by name."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, lru_cache, reduce

from envaudit._formats.elf.layout import ElfLayout
from envaudit._formats.file_bytes import DamagedError, Span, encode

LONGEST_CHAIN = 4096  # linkers make chains of a few entries
MAX_HASHES_KEPT = 1 << 18
DIGITS = b"0123456789abcdefghijklmnopqrstuvw"
REMAINDERS = bytes(DIGITS[byte % 33] for byte in range(256))
QUOTIENTS = bytes(DIGITS[byte // 33] for byte in range(256))
SEED = bytes(divmod(5381, 33))  # the hash starts from this value
MAX_DIGITS = 640  # `int` may refuse more


@lru_cache(MAX_HASHES_KEPT)
def gnu_hash(name: str) -> int:
    """`value = value * 33 + byte` for each byte. That is reading a number in base 33, which `int` does far faster."""
    data = SEED + encode(name)
    if len(data) > MAX_DIGITS:
        return reduce(lambda value, byte: (value * 33 + byte) & 0xFFFFFFFF, data)
    # A byte is too large for one digit, so it is split in two.
    return (int(data.translate(REMAINDERS), 33) + 33 * int(data.translate(QUOTIENTS), 33)) & 0xFFFFFFFF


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
        self._bucket_count, self.first_hashed, words, self._shift = table.unpack(layout.order + "4I", 0, "hash table")
        self._bits = 64 if layout.is_64 else 32
        if not self._bucket_count or not words or words & (words - 1) or self._shift > 31:
            raise DamagedError("has an invalid hash table")
        self._bloom_span = table.span(16, words * self._bits // 8, "hash table")
        self._bucket_span = table.span(16 + self._bloom_span.size, self._bucket_count * 4, "hash table")
        start = 16 + self._bloom_span.size + self._bucket_span.size
        self._chain_span = table.span(start, table.size - start, "hash table")

    @property
    def symbol_count(self) -> int:
        return self.first_hashed + len(self._buckets_and_chains[1])

    def candidates(self, names: Collection[str]) -> Iterator[tuple[str, int]]:
        """Each name with the index of every symbol that may bear it."""
        bloom, shift, first_hashed = self._bloom, self._shift, self.first_hashed
        word_shift, word_mask, bit_mask = self._bits.bit_length() - 1, len(bloom) - 1, self._bits - 1
        past_the_filter = [
            (name, value)
            for name, value in zip(names, map(gnu_hash, names), strict=True)
            if (word := bloom[value >> word_shift & word_mask]) >> (value & bit_mask) & 1
            and word >> (value >> shift & bit_mask) & 1
        ]
        if not past_the_filter:
            return
        buckets, chains = self._buckets_and_chains
        bucket_count, chain_count = self._bucket_count, len(chains)
        for name, value in past_the_filter:
            start = position = buckets[value % bucket_count] - first_hashed
            while 0 <= position < chain_count and position - start < LONGEST_CHAIN:
                entry = chains[position]
                if entry ^ value <= 1:
                    yield name, position + first_hashed
                if entry & 1:
                    break
                position += 1

    @cached_property
    def _bloom(self) -> Sequence[int]:
        return self._layout.numbers(self._layout.word, self._bloom_span[:])

    @cached_property
    def _buckets_and_chains(self) -> tuple[Sequence[int], Sequence[int]]:
        """The table does not state where it ends: the last symbol ends the chain of the highest bucket."""
        buckets = self._layout.numbers("I", self._bucket_span[:])
        last = max(buckets) - self.first_hashed
        chains = self._layout.numbers("I", self._chain_span[: (last + LONGEST_CHAIN) * 4] if last >= 0 else b"")
        end = next((position + 1 for position in range(max(last, 0), len(chains)) if chains[position] & 1), 0)
        return buckets, chains[:end]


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
