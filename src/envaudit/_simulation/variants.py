"""Recognises alternative builds of one binary, of which a package loads the first that works."""

import posixpath
import re
from itertools import islice

from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.names import LIBRARY_SUFFIX, MODULE_TAG

LAST_WORD = re.compile(r"[_.-][^_.-]+$")
BUILD_WORD = re.compile(r"[_.-](cpu|gpu|cuda|cu|rocm|hip|xpu|avx|sse|sve|neon|generic|debug)\d*(?![a-z])[\w.-]*$")
MAX_EXPORTS = 5000
SHARED_EXPORTS = 0.8
LINKER_SYMBOLS = {"_init", "_fini", "_end", "_edata", "__bss_start"}


def are_variants(one: NativeFile, other: NativeFile) -> bool:
    if one is other or one.owner is not other.owner or bool(one.module) != bool(other.module):
        return False
    if one.module and one.module == other.module:
        return True  # as MPI.mpich.so and MPI.openmpi.so are
    if _without_build_words(one) == _without_build_words(other):
        return True  # as libop_ffmpeg4.so and libop_ffmpeg5.so are, or libop_cpu.so and libop_cuda.so
    # Names that differ in their last word alone prove nothing, so the two must also export the same things.
    if _name_starts(one).isdisjoint(_name_starts(other)) or one.binary is None or other.binary is None:
        return False
    return _has_exports_of(one.binary, other.binary) and _has_exports_of(other.binary, one.binary)


def _without_suffix(file: NativeFile) -> str:
    return LIBRARY_SUFFIX.sub("", MODULE_TAG.sub("", file.path))


def _without_build_words(file: NativeFile) -> str:
    return re.sub(r"\d+", "", BUILD_WORD.sub("", _without_suffix(file)))


def _name_starts(file: NativeFile) -> set[str]:
    name = posixpath.basename(_without_suffix(file))
    return {name, LAST_WORD.sub("", name)}


def _has_exports_of(one: Binary, other: Binary) -> bool:
    names = set(islice(other.exports(), MAX_EXPORTS)) - LINKER_SYMBOLS
    return bool(names) and len(one.defines(names)) >= SHARED_EXPORTS * len(names)
