"""Searches the strings among a binary's constants, in one pass for any number of libraries.

A string here is a run of printable ASCII, so a line feed ends one as a zero does.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from envaudit._formats.address_space import AddressSpace, Region
from envaudit._knowledge.components import LONGEST_STRING, SHORTEST_STRING

PRINTABLE = range(0x20, 0x7F)
CHUNK = 1 << 20
BLOCK = 4096  # splitting this much costs about as much as finding where the next text starts
LONGEST_NUMBERED = 16 << 10  # Rust's strings have no zeros between them
MAX_NUMBERED = 8 << 20  # bytes
LARGEST_VARIABLES = 4 << 20
NEAR = 256  # bytes

# `split` without an argument is by far the quickest way past other data. So that data turns into spaces, and a
# string's own spaces into something else.
AS_WORDS = bytes(1 if byte == 0x20 else byte if byte in PRINTABLE else 0x20 for byte in range(256))
AS_LINES = bytes(byte if byte in PRINTABLE else 0x0A for byte in range(256))
AS_TEXT_OR_NOT = bytes(byte in PRINTABLE for byte in range(256))
AS_SHAPES = AS_LINES.translate(bytes.maketrans(b"123456789", b"000000000"))
VERSION_SHAPES = (b"0.0", b"\n00000\n", b"-0000\n")  # as in 1.3.1, 21206 and 9e 16-Jan-2022
TEXT_RUN = b"\1" * SHORTEST_STRING


class StringSet:
    """Whole strings to look for."""

    def __init__(self, strings: Iterable[str]) -> None:
        self.by_word = {text.encode().translate(AS_WORDS): text for text in strings}
        self.words = frozenset(self.by_word)


class Constants:
    def __init__(self, space: AddressSpace) -> None:
        self._regions = space.constant_regions
        # An array of characters that is not declared constant lies among the variables.
        variables = [region for region in space.regions if region.is_writable]
        self._variables = variables if sum(region.span.size for region in variables) <= LARGEST_VARIABLES else []

    def holding(self, wanted: StringSet) -> set[str]:
        """Those of the strings that are here, each as a whole."""
        found: set[bytes] = set()
        for chunk in _chunks(self._regions):
            is_text, at = chunk.translate(AS_TEXT_OR_NOT), 0
            while (start := is_text.find(TEXT_RUN, at)) >= 0:
                at = is_text.find(0, start + BLOCK)
                at = len(chunk) if at < 0 else at
                found |= wanted.words.intersection(chunk[start:at].translate(AS_WORDS).split())
        return {wanted.by_word[word] for word in found}

    def has(self, text: str) -> bool:
        """Whether the text is here, even as a part of a string."""
        return any(text.encode() in chunk for chunk in _chunks(self._regions))

    @cached_property
    def numbered(self) -> str:
        """The strings that may hold a version, a line each. Empty if there are too many to go through."""
        lines: list[bytes] = []
        size = 0
        for chunk in _chunks([*self._regions, *self._variables]):
            shapes = chunk.translate(AS_SHAPES)
            for shape in VERSION_SHAPES:
                end = 0
                while (at := shapes.find(shape, end)) >= 0:
                    start, end = shapes.rfind(b"\n", end, at + 1) + 1, shapes.find(b"\n", at + 1)
                    end = len(chunk) if end < 0 else end
                    if end - start <= LONGEST_NUMBERED:
                        lines.append(chunk[start:end])
                        size += end - start + 1
            if size > MAX_NUMBERED:
                return ""
        return b"\n".join(lines).decode()

    def around(self, anchor: str) -> str:
        """The strings that lie close to this one, a line each. A linker keeps those of one source file together."""
        for chunk in _chunks(self._regions):
            if (at := max(chunk.find(b"\0" + anchor.encode() + end) for end in (b"\0", b"\n"))) >= 0:
                nearby = chunk[max(at - NEAR, 0) : at + len(anchor) + NEAR].translate(AS_LINES)
                # The first and the last may be cut.
                return b"\n".join(nearby.split(b"\n")[1:-1]).decode()
        return ""


def _chunks(regions: Sequence[Region]) -> Iterator[bytes]:
    """Each starts with a zero. It ends after a whole string, unless one is longer than any that we look for."""
    for region in regions:
        start = 0
        while start < region.span.size:
            chunk = region.span[start : start + CHUNK]
            tail = chunk[-LONGEST_STRING:].translate(AS_LINES)
            is_last = start + len(chunk) >= region.span.size
            size = len(chunk) if is_last or b"\n" not in tail else len(chunk) - len(tail) + tail.rindex(b"\n") + 1
            start += size
            yield b"\0" + chunk[:size]
