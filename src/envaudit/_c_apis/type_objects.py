"""The size of a Python type's objects, read from its definition in a binary."""

import struct
from itertools import islice

from envaudit._c_apis.cython_imports import LARGEST_OBJECT, SMALLEST_OBJECT
from envaudit._formats.address_space import WORD, AddressSpace
from envaudit._formats.file_bytes import encode

# In a static `PyTypeObject` the name is followed by two 64-bit sizes, and in a `PyType_Spec` by two 32-bit sizes and
# the flags. The first size is that of an object, and the second that of each item in an object of variable size.
AFTER_NAME = struct.Struct("<3I")
LARGEST_ITEM = 64  # the flags of a heap type are none, or start above this
MAX_CANDIDATES = 8


def object_size(space: AddressSpace, qualified_name: str) -> int | None:
    """None if the binary does not define the type, sets its size at run time, or lets its objects vary in size."""
    sizes = set()
    for name_at in islice(space.find(encode(qualified_name) + b"\0"), MAX_CANDIDATES):
        for pointer_at in islice(space.pointers_to(name_at), MAX_CANDIDATES):
            data = space.read(pointer_at + WORD.size, AFTER_NAME.size)
            if len(data) == AFTER_NAME.size:
                sizes.add(_fixed_size(*AFTER_NAME.unpack(data)))
    sizes.discard(None)
    return sizes.pop() if len(sizes) == 1 else None


def _fixed_size(size: int, spec_item_size: int, static_item_size_or_flags: int) -> int | None:
    has_items = spec_item_size != 0 or 0 < static_item_size_or_flags <= LARGEST_ITEM
    is_plausible = SMALLEST_OBJECT <= size < LARGEST_OBJECT and size % WORD.size == 0
    return size if is_plausible and not has_items else None
