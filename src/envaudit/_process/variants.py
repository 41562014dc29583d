"""Recognises alternative builds of one binary, of which a package loads the first that works."""

import re
from itertools import islice

from envaudit._model.environment import NativeFile
from envaudit._model.names import LIBRARY_SUFFIX

MOST_EXPORTS = 5000
SHARED_EXPORTS = 0.8


def are_variants(one: NativeFile, other: NativeFile) -> bool:
    if one is other or one.owner is not other.owner or bool(one.module) != bool(other.module):
        return False
    if one.module and one.module == other.module:
        return True
    paths = [LIBRARY_SUFFIX.sub("", file.path).partition(".cpython-")[0] for file in (one, other)]
    if re.sub(r"\d+", "", paths[0]) == re.sub(r"\d+", "", paths[1]):
        return True
    names = [path.rpartition("/")[2] for path in paths]
    bases = [{name, re.sub(r"[_.-][^_.-]+$", "", name)} for name in names]
    return not bases[0].isdisjoint(bases[1]) and _export_the_same(one, other)


def _export_the_same(one: NativeFile, other: NativeFile) -> bool:
    if one.binary is None or other.binary is None:
        return one.name == other.name
    smaller, larger = sorted((one.binary, other.binary), key=lambda binary: binary.size)
    names = set(islice(smaller.exports(), MOST_EXPORTS)) - {"_init", "_fini", "_end", "_edata", "__bss_start"}
    if one.module and all("PyInit_" in name for name in names):
        # Modules often export nothing else, so only the names can tell: `_core` and `_core_avx2`.
        short, long = sorted((file.name.partition(".")[0] for file in (one, other)), key=len)
        return short == long or bool(re.search(r"_(cpu|gpu|cuda\d*|rocm|avx\w*|sse\d*|sve|neon|generic)$", long))
    return bool(names) and len(larger.defines(names)) >= SHARED_EXPORTS * len(names)
