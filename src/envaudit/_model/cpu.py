"""An x86-64 processor, as the extensions of the instruction set that it has."""

from collections.abc import Iterable, Set
from enum import StrEnum

from msgspec import Struct


class Extension(StrEnum):
    """Those that compilers use in ordinary code, the oldest first. Each value is how reports say it."""

    SSSE3 = "SSSE3"
    POPCNT = "POPCNT"
    SSE4_1 = "SSE4.1"
    AVX = "AVX"
    FMA = "FMA"
    BMI2 = "BMI2"
    AVX2 = "AVX2"
    AVX512F = "AVX-512"


# What each level of the x86-64 psABI has of them.
V2 = frozenset({Extension.SSSE3, Extension.SSE4_1, Extension.POPCNT})
V3 = V2 | {Extension.AVX, Extension.FMA, Extension.AVX2, Extension.BMI2}
V4 = V3 | {Extension.AVX512F}
LEVELS = {"x86-64": frozenset[Extension](), "x86-64-v2": V2, "x86-64-v3": V3, "x86-64-v4": V4}


class Cpu(Struct, frozen=True):
    name: str  # completes "which ... lacks"
    extensions: frozenset[Extension]


def newest_first(extensions: Iterable[Extension]) -> list[Extension]:
    return sorted(extensions, key=list(Extension).index, reverse=True)


def level_with(extensions: Iterable[Extension]) -> str:
    """The lowest level that has them all."""
    wanted = set(extensions)
    return next(name for name, has in LEVELS.items() if wanted <= has)


def level_within(extensions: Set[Extension]) -> str:
    """The highest level that needs no others."""
    return [name for name, needed in LEVELS.items() if needed <= extensions][-1]
