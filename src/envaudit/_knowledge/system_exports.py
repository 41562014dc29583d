"""The symbols that the most common system libraries may export, for when we cannot read them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from msgspec import Struct

from envaudit._knowledge.location import read_table

# The parts of glibc, and musl under each of its names.
C_LIBRARY_PART = re.compile(
    r"lib(c|m|mvec|dl|rt|pthread|util|anl|resolv|BrokenLocale)\.so(\.\d)?|libnsl\.so\.1|libc\.musl-.*|ld(-linux|-musl|64).*"
)
# The linker defines these, and some programs and libraries export them.
LINKER_SYMBOLS = "_init _fini _end __end__ _edata __bss_start __bss_start__ __bss_end__ _bss_end__ __data_start main"


class PossibleExports(Struct, frozen=True):
    """More than any one build of a library has, so only the lack of a name proves something."""

    pattern: re.Pattern[str] | None

    def among(self, names: Iterable[str]) -> set[str]:
        """Every library brings the C library with it."""
        in_c_library, pattern = _c_library_names(), self.pattern
        return {name for name in names if name in in_c_library or (pattern and pattern.fullmatch(name))}


@cache
def possible_exports(soname: str) -> PossibleExports | None:
    """Those of the library and of all that it links. None for a library that may export anything."""
    if C_LIBRARY_PART.fullmatch(soname):
        return PossibleExports(None)
    return PossibleExports(re.compile("|".join(_patterns_of(soname)))) if soname in _rows() else None


def _patterns_of(soname: str) -> list[str]:
    patterns = []
    for word in _rows()[soname]:
        patterns += _patterns_of(word[1:]) if word.startswith("+") else [word]
    return list(dict.fromkeys(patterns))


@cache
def _rows() -> dict[str, list[str]]:
    rows: dict[str, list[str]] = defaultdict(list)
    for soname, *words in read_table("system-exports.txt"):
        rows[soname] += words
    return dict(rows)


@cache
def _c_library_names() -> frozenset[str]:
    return frozenset(name for row in read_table("c-library-exports.txt") for name in row).union(LINKER_SYMBOLS.split())
