"""CUDA's fat binaries: containers of entries, each the same kernels for one architecture. Only headers are read."""

import struct
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from envaudit._formats.file_bytes import DamagedError, Span
from envaudit._model.cuda import Architecture, DeviceCode, Version

MAGIC = 0xBA55ED50
CONTAINER = struct.Struct("<I2xHQ")  # magic, size of the header, size of the entries
# Kind, size of the header, size of the payload, PTX's minor and major, architecture, flags, size once uncompressed.
ENTRY = struct.Struct("<H2xIQ8xHHI8xQ8xQ")
SMALLEST_ENTRY_HEADER = 48
PTX, CUBIN = 1, 2
ONE_ARCHITECTURE, ONE_FAMILY = 1 << 20, 1 << 21
MAX_ENTRIES = 500_000
MAX_PADDING = 4096
# For the compilers' default GPUs, a cubin without a kernel has 900 to 1,500 bytes, and one with a kernel 1,860 or more.
EMPTY_CUBIN_SIZES = range(600, 1800)
DAMAGED = "has damaged GPU code: "


class Entry(Struct, frozen=True):
    kind: int
    architecture: Architecture
    ptx_version: Version
    is_empty: bool


def read_device_code(section: Span) -> DeviceCode:
    cubins: set[Architecture] = set()
    ptx: dict[Architecture, Version] = {}
    has_kernels = False
    count = 0
    try:
        for container in _containers(section):
            entries = list(islice(_entries(container), MAX_ENTRIES))
            if (count := count + len(entries) + 1) > MAX_ENTRIES:
                raise DamagedError(f"it has more than {MAX_ENTRIES:,} entries")
            # PTX is made from the same source as the cubins beside it.
            telling = [entry for entry in entries if entry.kind == CUBIN] or entries
            has_kernels = has_kernels or not all(entry.is_empty for entry in telling)
            cubins.update(entry.architecture for entry in entries if entry.kind == CUBIN)
            for entry in (entry for entry in entries if entry.kind == PTX):
                ptx[entry.architecture] = min(entry.ptx_version, ptx.get(entry.architecture, entry.ptx_version))
    except DamagedError as error:
        return DeviceCode(damage=f"{DAMAGED}{error}")
    return DeviceCode(frozenset(cubins), ptx, has_kernels and bool(cubins or ptx))


def _containers(section: Span) -> Iterator[Span]:
    at = 0
    while header := section[at : at + CONTAINER.size]:
        if header[0] == 0:
            # The linker aligns each container, and a PE file's section is padded at its end.
            padding = section[at : at + MAX_PADDING]
            at += len(padding) - len(padding.lstrip(b"\0"))
            continue
        magic, header_size, size = CONTAINER.unpack(header.ljust(CONTAINER.size, b"\0"))
        if magic != MAGIC or header_size < CONTAINER.size:
            raise DamagedError(f"there is no container at offset {at:,} of its section")
        if at + header_size + size > section.size:
            raise DamagedError("a container runs past the end of its section")
        yield section.span(at + header_size, size, "GPU code")
        at += header_size + size


def _entries(container: Span) -> Iterator[Entry]:
    at = 0
    while header := container[at : at + ENTRY.size]:
        kind, header_size, size, minor, major, number, flags, full_size = ENTRY.unpack(header.ljust(ENTRY.size, b"\0"))
        at += header_size + size
        if header_size < SMALLEST_ENTRY_HEADER or at > container.size:
            raise DamagedError("an entry does not fit its container")
        suffix = "a" if flags & ONE_ARCHITECTURE else "f" if flags & ONE_FAMILY else ""
        is_compressed = header_size >= ENTRY.size and full_size > 0
        is_small = kind == CUBIN and (full_size if is_compressed else size) in EMPTY_CUBIN_SIZES
        is_empty = is_small and (is_compressed or container[at - size : at - size + 4] == b"\x7fELF")
        yield Entry(kind, Architecture(number, suffix), (major, minor), is_empty)
