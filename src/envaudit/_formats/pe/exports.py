"""The export table of a PE file."""

import struct
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from envaudit._formats.file_bytes import LONGEST_NAME, DamagedError, decode, encode, string_at
from envaudit._formats.pe.layout import PeLayout
from envaudit._model.binary import Forward

MAX_EXPORTS = 1 << 20
NAME_BYTES_PER_FILE_BYTE = 8


class PeExports:
    """An export without a name is written `#12`, by its ordinal."""

    def __init__(self, layout: PeLayout, address: int, size: int) -> None:
        self._layout, self._address, self._size = layout, address, size
        self._targets: dict[str, int] = {}
        self._span = layout.at(address, "exports")
        name_at, self._base, functions, names, *tables = self._span.unpack("<12x7I", 0, "exports")
        if max(functions, names) > MAX_EXPORTS:
            raise DamagedError("has an invalid export table")
        self.dll_name = string_at(layout.at(name_at, "name"), 0) if name_at else None
        sizes = (functions * 4, names * 4, names * 2)
        self._function_span, self._name_span, self._ordinal_span = (
            layout.at(at, "exports").span(0, length, "exports") if length else self._span.span(0, 0, "exports")
            for at, length in zip(tables, sizes, strict=True)
        )

    def has(self, name: str) -> bool:
        return bool(self._target(name))

    def address_of(self, name: str) -> int | None:
        """Of an export of its own."""
        return None if self.forward(name) else self._target(name) or None

    def forward(self, name: str) -> Forward | None:
        target = self._target(name)
        if not self._address <= target < self._address + self._size:
            return None
        library, _, symbol = decode(self._text(target)).rpartition(".")
        return Forward(library if library.lower().endswith((".dll", ".exe")) else f"{library}.dll", symbol)

    def names(self, prefix: str) -> Iterator[str]:
        wanted, budget = encode(prefix), self._layout.file.size * NAME_BYTES_PER_FILE_BYTE
        for index in range(self._position(wanted), len(self._names)):
            name = self._text(self._names[index])
            if not name.startswith(wanted) or (budget := budget - len(name)) < 0:
                return
            yield decode(name)

    def _target(self, name: str) -> int:
        if name not in self._targets:
            self._targets[name] = self._look_up(name)
        return self._targets[name]

    def _look_up(self, name: str) -> int:
        """The address that an export stands for, or zero. Like the loader, it relies on the names being sorted."""
        if name.startswith("#") and name[1:].isdecimal() and len(name) < 8:
            index = int(name[1:]) - self._base
        else:
            at = self._position(encode(name))
            if at == len(self._names) or self._text(self._names[at]) != encode(name):
                return 0
            index = self._ordinals[at]
        return self._functions[index] if 0 <= index < len(self._functions) else 0

    def _position(self, name: bytes) -> int:
        """Of the first name that is not before this one."""
        if not self._holds_its_names:
            return bisect_left(self._names, name, key=self._text)
        # A zero ends each name and sorts first, so there is no need to look for it.
        data, start, end = self._data, -self._address, len(name) - self._address
        return bisect_left(self._names, name, key=lambda at: data[start + at : end + at])

    def _text(self, address: int) -> bytes:
        start = address - self._address
        if start >= 0 and (end := self._data.find(0, start, start + LONGEST_NAME)) >= 0:
            return self._data[start:end]
        try:
            return encode(string_at(self._layout.at(address, "exports"), 0))
        except DamagedError:
            return b""

    @cached_property
    def _data(self) -> bytes:
        return self._span[: self._size]

    @cached_property
    def _holds_its_names(self) -> bool:
        names = self._names
        return bool(names) and self._address <= min(names) and self._data.find(0, max(names) - self._address) >= 0

    @cached_property
    def _functions(self) -> tuple[int, ...]:
        return _numbers("I", self._function_span[:])

    @cached_property
    def _names(self) -> tuple[int, ...]:
        return _numbers("I", self._name_span[:])

    @cached_property
    def _ordinals(self) -> tuple[int, ...]:
        return _numbers("H", self._ordinal_span[:])


def _numbers(code: str, data: bytes) -> tuple[int, ...]:
    return struct.unpack_from(f"<{len(data) // struct.calcsize(code)}{code}", data)
