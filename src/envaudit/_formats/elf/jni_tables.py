"""The tables that a JNI library passes to `RegisterNatives`: rows of a name, a descriptor and a function."""

import re

from envaudit._formats.elf.layout import DT_RELA, DT_RELACOUNT, ElfLayout
from envaudit._formats.file_bytes import DamagedError, string_at

ENTRY_SIZE = 24
MAX_POINTERS, MAX_SEGMENTS = 200_000, 32  # a library with more is not read
DESCRIPTOR = re.compile(r"\([\w/$;\[]*\)[\w/$;\[]+")


def registered_methods(layout: ElfLayout) -> set[tuple[str, str]]:
    """Each name with its descriptor. The pointers in such a table are filled in by relative relocations."""
    count = layout.tags.get(DT_RELACOUNT, 0)
    if not layout.is_64 or not 0 < count <= MAX_POINTERS or len(layout.segments) > MAX_SEGMENTS:
        return set()
    methods = set()
    try:
        table = layout.table(DT_RELA, "relocations")
        words = layout.numbers("Q", table.read(0, count * ENTRY_SIZE, "relocations") if table else b"")
        pointers = dict(zip(words[0::3], words[2::3], strict=True))  # from where each lies to where it leads
        for place, name_at in pointers.items():
            descriptor_at = pointers.get(place + 8)
            descriptor = _descriptor_at(layout, descriptor_at) if descriptor_at else None
            if descriptor and (name := string_at(layout.at(name_at, "names"), 0)).isidentifier():
                methods.add((name, descriptor))
    except DamagedError:
        return set()
    return methods


def _descriptor_at(layout: ElfLayout, address: int) -> str | None:
    try:
        span = layout.at(address, "names")
    except DamagedError:
        return None  # it points to memory that the file has no bytes for
    found = DESCRIPTOR.fullmatch(span[:512].partition(b"\0")[0].decode("latin-1"))
    return found[0] if found else None
