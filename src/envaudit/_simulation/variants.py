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
        return True
    paths = [LIBRARY_SUFFIX.sub("", MODULE_TAG.sub("", file.path)) for file in (one, other)]
    if len({re.sub(r"\d+", "", BUILD_WORD.sub("", path)) for path in paths}) == 1:
        return True
    first, second = ({name, LAST_WORD.sub("", name)} for name in map(posixpath.basename, paths))
    if first.isdisjoint(second) or one.binary is None or other.binary is None:
        return False
    return _has_exports_of(one.binary, other.binary) and _has_exports_of(other.binary, one.binary)


def _has_exports_of(one: Binary, other: Binary) -> bool:
    names = set(islice(other.exports(), MAX_EXPORTS)) - LINKER_SYMBOLS
    return bool(names) and len(one.defines(names)) >= SHARED_EXPORTS * len(names)
