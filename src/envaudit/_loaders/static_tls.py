"""Initial-exec thread-local storage, for which a loader has little or no room once the process has started."""

import re
from collections.abc import Iterator, Mapping

from envaudit._formats.elf.binary import ElfBinary
from envaudit._loaders.loader import Binding
from envaudit._model.load import MappedBinary, Refusal, RefusalReason
from envaudit._model.names import base_name

# glibc's elf/dl-tls.c keeps this much spare for each namespace but the first, and for the tunable.
BYTES_PER_NAMESPACE, DEFAULT_NAMESPACES, DEFAULT_OPTIONAL_BYTES = 288, 4, 512
ROUNDING = 64  # the block's size is rounded up to its alignment, which can add this much


def glibc_spare_room(variables: Mapping[str, str]) -> int:
    def tunable(name: str, default: int) -> int:
        found = re.search(
            rf"glibc\.rtld\.{name}=(0x[\da-fA-F]{{1,12}}|[1-9]\d{{0,12}})", variables.get("GLIBC_TUNABLES", "")
        )
        return int(found[1], 0) if found else default

    namespaces = tunable("nns", DEFAULT_NAMESPACES)
    return namespaces * BYTES_PER_NAMESPACE + tunable("optional_static_tls", DEFAULT_OPTIONAL_BYTES) + ROUNDING


class StaticTls:
    """What a process loads at its start gets all the room that it wants. What it opens later shares what is spare."""

    def __init__(self, spare_room: int, variables: Mapping[str, str]) -> None:
        self._spare_room = spare_room
        self._loaded_at_start: set[MappedBinary] = set()
        # These are loaded at the start even in a process whose program we cannot see.
        preloads = re.findall(r"[^:\s]+", variables.get("LD_PRELOAD", ""))
        self._always_loaded = {"libc.so.6", "libpthread.so.0", *map(base_name, preloads)}

    def refusals(self, binding: Binding) -> Iterator[Refusal]:
        """For the first library of a request that does not fit any more."""
        if binding.is_start:
            self._loaded_at_start.update(binding.process.mapped.values())
            return
        opened = [mapped for mapped in binding.process.mapped.values() if mapped not in self._loaded_at_start]
        sizes = {mapped: size for mapped in opened if (size := self._size(mapped))}
        if sum(sizes.values()) <= self._spare_room:
            return
        uses = {mapped: mapped.binary.initial_exec for mapped in opened if isinstance(mapped.binary, ElfBinary)}
        imported = frozenset().union(*(use.imported for use in uses.values()))
        taken = 0
        for mapped, size in sizes.items():
            if uses[mapped].has_own or mapped.binary.defines(imported):
                taken += size
                if taken > self._spare_room and mapped in binding.closure:
                    yield Refusal(mapped, None, RefusalReason.STATIC_TLS, str(taken))
                    return

    def _size(self, mapped: MappedBinary) -> int:
        binary = mapped.binary
        if not isinstance(binary, ElfBinary) or not binary.tls_size:
            return 0
        names = (binary.soname, binary.name, base_name(mapped.found.path))
        return binary.tls_size if self._always_loaded.isdisjoint(names) else 0
