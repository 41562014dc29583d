"""Which extension of x86-64 a file uses without asking the processor first.

The shares below lie between those of published files that choose at run time, such as NumPy's, OpenBLAS and BLIS, and
those of files that do not, such as TensorFlow's and polars'. docs/processors.md describes the method.
"""

import re
from collections.abc import Set
from enum import Enum
from itertools import islice

from msgspec import Struct

from envaudit._formats.code.extensions import (
    avx_moves,
    has_cpuid,
    may_be_compiled_for_avx,
    pattern_of,
    uses_vex,
    windows,
)
from envaudit._formats.elf.binary import ElfBinary
from envaudit._formats.file_bytes import CHUNK, Span
from envaudit._formats.store import machine_code_of
from envaudit._knowledge.location import read_table
from envaudit._model.binary import Binary
from envaudit._model.cpu import LEVELS, V2, Extension, newest_first
from envaudit._model.package import Package

WINDOWS = 64
MOST_SSE_SHARE = 0.1  # of the windows with vector code, in a file that was compiled for AVX
MOST_SSE_SHARE_IN_GLUE = 1 / 3  # the same, in a module that has such a library linked into it
FEWEST_AVX_MOVES = 16
FEWEST_MATCHES = 3  # fewer may be other bytes that look alike
CODE_FOR_A_CHANCE_MATCH, MOST_CHANCE_MATCHES = 1 << 20, 7  # in a whole file, by its size in bytes
# In what share of the windows an extension must occur, where some kernels that are chosen at run time may explain it.
SPREAD = {Extension.FMA: 1 / 8, Extension.BMI2: 1 / 8, Extension.AVX2: 1 / 8}
WIDE_SPREAD, FEWEST_WINDOWS = 1 / 2, 8
PARTS, WINDOWS_IN_A_PART, FEWEST_PARTS = 16, 32, 12  # kernels lie in up to three of a large file's parts
SSE4_SPREAD = 1 / 4
# The functions through which a file has another library ask, as in av_get_cpu_flags or cpuinfo_initialize.
ASKS_FOR_OTHERS = re.compile(
    r"cpu_?(id|info|feature|support|has|flag|model|cap)|HardwareSupport|ChosenTarget|SupportedTargets|_rtld_global_ro",
    re.IGNORECASE,
)


class Sign(Enum):
    """What shows the need. Each value is how reports say it."""

    NOTE = "in its ELF note, by which glibc refuses it on an older processor"
    STATED = "in the flags that its package says it was compiled with"
    START_UP = "in code that runs as it is loaded"
    NO_CHECK = "in its code, which never asks what the processor has"
    THROUGHOUT = "throughout its code"


class CpuNeed(Struct, frozen=True):
    extension: Extension
    sign: Sign


def cpu_need(binary: Binary, module: str | None, absent: Set[Extension]) -> CpuNeed | None:
    """The newest of the absent extensions that an x86-64 file needs."""
    code = machine_code_of(binary)
    if code is None:
        return None
    need = None
    if Extension.AVX in absent or may_be_compiled_for_avx(code):
        need = _by_instructions(binary, module, code, absent)
    # A file with the note for AVX-512 also has the instructions, so the commonest scan is spared the reading.
    if isinstance(binary, ElfBinary) and len(absent) > 1:
        noted = list(LEVELS.values())[binary.needed_isa_level() - 1] & absent
        newest = newest_first([*noted, *([need.extension] if need else [])])
        if newest and newest[0] in noted:
            return CpuNeed(newest[0], Sign.NOTE)
    return need


def stated_need(package: Package | None, binary: Binary, absent: Set[Extension]) -> CpuNeed | None:
    if package is None or V2.isdisjoint(absent):
        return None
    for name, extension, *marks in read_table("stated-cpu-needs.txt"):
        if name == package.key and extension in absent and (not marks or any(binary.strings(marks))):
            return CpuNeed(Extension(extension), Sign.STATED)
    return None


def asks_the_processor(binary: Binary) -> bool:
    names = (name for group in binary.imports for name in group.names)
    code = machine_code_of(binary)
    return any(map(ASKS_FOR_OTHERS.search, names)) or bool(code and has_cpuid(code))


def has_any(binary: Binary, extension: Extension) -> bool:
    """Whether such instructions are anywhere in its code, guarded or not. It may read all of the code."""
    code, pattern = machine_code_of(binary), pattern_of(extension)
    if code is None:
        return False
    chunks = (code[start : start + CHUNK] for start in range(0, code.size, CHUNK))
    matches = (found for chunk in chunks for found in pattern.finditer(chunk))
    return any(islice(matches, min(code.size // CODE_FOR_A_CHANCE_MATCH, MOST_CHANCE_MATCHES), None))


def _by_instructions(binary: Binary, module: str | None, code: Span, absent: Set[Extension]) -> CpuNeed | None:
    # Where the processor has AVX, only what goes beyond it matters, and a library that is mixed chooses that itself.
    is_quick = Extension.AVX not in absent
    if is_quick and not module and _is_mixed(code):
        return None
    sample = list(windows(code, WINDOWS))
    candidates = [extension for extension in newest_first(absent) if any(map(pattern_of(extension).search, sample))]
    if is_quick and not candidates:
        return None
    from envaudit._formats.code.start_up import first_vector_instructions

    entries = {f"PyInit_{(module or '').rpartition('.')[2]}", "JNI_OnLoad"}
    at_start = first_vector_instructions(binary, entries, with_constructors=not is_quick)
    if is_quick and None in at_start:
        return None
    encodings = list(map(uses_vex, sample))
    with_vex = [window for window, is_vex in zip(sample, encodings, strict=True) if is_vex]
    with_sse = encodings.count(False)
    is_throughout = _is_mostly_avx(with_vex, with_sse, MOST_SSE_SHARE) and None not in at_start
    if not is_throughout and not any(at_start):
        # A module's glue may be compiled for any processor, and the library in it for the one that built it.
        if module and _is_mostly_avx(with_vex, with_sse, MOST_SSE_SHARE_IN_GLUE) and not asks_the_processor(binary):
            return _need_beyond_sse(binary, absent, at_start, with_vex, is_throughout)
        # A kernel for AVX may use POPCNT too, and says nothing of the baseline.
        outside_kernels = [b"" if is_vex else window for window, is_vex in zip(sample, encodings, strict=True)]
        return _sse4_need(binary, outside_kernels, [extension for extension in candidates if extension in V2])
    return _need_beyond_sse(binary, absent, at_start, with_vex, is_throughout)


def _need_beyond_sse(
    binary: Binary, absent: Set[Extension], at_start: list[Extension | None], with_vex: list[bytes], is_throughout: bool
) -> CpuNeed | None:
    """For a file that is known to have been compiled for AVX."""
    for extension in (one for one in newest_first(absent) if one not in V2):
        if extension in at_start or (extension is Extension.AVX and any(at_start)):
            return CpuNeed(extension, Sign.START_UP)
        if extension is Extension.AVX:
            return CpuNeed(extension, Sign.THROUGHOUT if is_throughout else Sign.NO_CHECK)
        if _matches(extension, with_vex) >= FEWEST_MATCHES:
            if not asks_the_processor(binary):
                return CpuNeed(extension, Sign.NO_CHECK)
            if is_throughout and (_is_spread(extension, with_vex) or _is_in_most_parts(extension, binary)):
                return CpuNeed(extension, Sign.THROUGHOUT)
    return None


def _is_mixed(code: Span) -> bool:
    """Whether it has too much of the old encoding to be AVX throughout. It stops reading once that is clear."""
    with_sse = (window for window in windows(code, WINDOWS) if uses_vex(window) is False)
    return any(islice(with_sse, int(WINDOWS * MOST_SSE_SHARE), None))


def _is_mostly_avx(with_vex: list[bytes], with_sse: int, most_sse_share: float) -> bool:
    is_mostly_vex = with_sse <= (len(with_vex) + with_sse) * most_sse_share
    return is_mostly_vex and sum(map(avx_moves, with_vex)) >= FEWEST_AVX_MOVES


def _sse4_need(binary: Binary, sample: list[bytes], candidates: list[Extension]) -> CpuNeed | None:
    """These extensions have no encoding of their own, so only their spread tells a baseline from a kernel."""
    for extension in candidates:
        if _is_spread(extension, sample):
            return CpuNeed(extension, Sign.THROUGHOUT)
        is_common = _windows_with(extension, sample) >= max(len(sample) * SSE4_SPREAD, FEWEST_MATCHES)
        if is_common and not asks_the_processor(binary):
            return CpuNeed(extension, Sign.NO_CHECK)
    return None


def _is_spread(extension: Extension, sample: list[bytes]) -> bool:
    return _windows_with(extension, sample) >= max(len(sample) * SPREAD.get(extension, WIDE_SPREAD), FEWEST_WINDOWS)


def _is_in_most_parts(extension: Extension, binary: Binary) -> bool:
    """A closer look, since the first samples of a large file may hold too few by chance."""
    code = machine_code_of(binary)
    sample = list(windows(code, PARTS * WINDOWS_IN_A_PART)) if code and extension in SPREAD else []
    if len(sample) < PARTS * WINDOWS_IN_A_PART:
        return False
    parts = (sample[start : start + WINDOWS_IN_A_PART] for start in range(0, len(sample), WINDOWS_IN_A_PART))
    return sum(_windows_with(extension, part) > 0 for part in parts) >= FEWEST_PARTS


def _windows_with(extension: Extension, sample: list[bytes]) -> int:
    return sum(1 for window in sample if pattern_of(extension).search(window))


def _matches(extension: Extension, sample: list[bytes]) -> int:
    return sum(len(pattern_of(extension).findall(window)) for window in sample)
