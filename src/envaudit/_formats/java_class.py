"""Reads a Java class file: its name, its `native` methods, its text and the methods that it calls."""

import re
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import TypeVar

from msgspec import Struct

from envaudit._formats.file_bytes import DamagedError
from envaudit._model.java import NativeMethod

MAGIC = b"\xca\xfe\xba\xbe"
UTF8, LONG, DOUBLE, CLASS, METHOD, NAME_AND_TYPE = 1, 5, 6, 7, 10, 12
CONSTANT_SIZES = {
    3: 4,
    4: 4,
    5: 8,
    6: 8,
    7: 2,
    8: 2,
    9: 4,
    10: 4,
    11: 4,
    12: 4,
    15: 3,
    16: 2,
    17: 4,
    18: 4,
    19: 2,
    20: 2,
}
ACC_NATIVE = 0x100
INVOKE_STATIC = b"\xb8"
NAME_BYTES_PER_FILE_BYTE = 64  # methods share their names and descriptors, but not without bound

T = TypeVar("T")


def native_methods(data: bytes) -> list[NativeMethod]:
    return _read(data, _ClassFile.native_methods)


def native_methods_in(classes: Iterable[bytes]) -> Iterator[NativeMethod]:
    """A damaged class is passed over, since a JVM minds only if the class is used."""
    for data in classes:
        with suppress(DamagedError):
            yield from native_methods(data)


def class_name(data: bytes) -> str:
    return _read(data, _ClassFile.name)


def class_strings(data: bytes) -> list[str]:
    """All the text in its constant pool, where annotations keep their values too."""
    return _read(data, lambda file: [file.text(index) for index in file.texts])


def called_methods(data: bytes) -> set[NativeMethod]:
    """The methods that its code refers to, whether they are native or not."""
    return set(_read(data, _ClassFile.called_methods).values())


def called_on_loading(data: bytes) -> set[NativeMethod]:
    """The static methods that its static initialiser calls, so that the class cannot be used without them."""
    return _read(data, _ClassFile.called_on_loading)


def has_constant(data: bytes, text: str) -> bool:
    """Whether the constant pool has just this text. It searches the bytes, which is much quicker than parsing them."""
    encoded = text.encode(errors="replace")[:0xFFFF]
    return struct.pack(">BH", UTF8, len(encoded)) + encoded in data


def _read(data: bytes, part: Callable[["_ClassFile"], T]) -> T:
    try:
        return part(_ClassFile(data))
    except (LookupError, struct.error, UnicodeError):
        raise DamagedError("is not a valid class file") from None


class _Member(Struct, frozen=True):
    """A field or a method. Its name and descriptor are indexes in the constant pool."""

    flags: int
    name: int
    descriptor: int
    attributes: slice


class _ClassFile:
    def __init__(self, data: bytes) -> None:
        if not data.startswith(MAGIC):
            raise DamagedError("is not a class file")
        self._data = data
        self.texts: dict[int, slice] = {}
        self._class_names: dict[int, int] = {}
        self._pairs: dict[int, int] = {}  # where the two numbers of each method, and of each name and type, are
        at, index, count = 10, 1, data[8] << 8 | data[9]
        while index < count:
            tag, number = data[at], data[at + 1] << 8 | data[at + 2]
            if tag == UTF8:
                self.texts[index] = slice(at + 3, at + 3 + number)
            elif tag == CLASS:
                self._class_names[index] = number
            elif tag in (METHOD, NAME_AND_TYPE):
                self._pairs[index] = at + 1
            at += 3 + number if tag == UTF8 else 1 + CONSTANT_SIZES[tag]
            index += 2 if tag in (LONG, DOUBLE) else 1
        self._at = at

    def text(self, index: int) -> str:
        """Java's modified UTF-8 holds UTF-16 code units, which is also what JNI's escapes count in."""
        return self._data[self.texts[index]].replace(b"\xc0\x80", b"\0").decode("utf-8", "surrogatepass")

    def name(self) -> str:
        (this,) = struct.unpack_from(">2xH", self._data, self._at)
        return self.text(self._class_names[this])

    def called_methods(self) -> dict[int, NativeMethod]:
        """By their indexes in the constant pool."""
        text = cache(self.text)  # many methods share a long name
        methods = {}
        for index, at in self._pairs.items():
            if self._data[at - 1] == METHOD:
                owner, name_and_type = struct.unpack_from(">2H", self._data, at)
                name, descriptor = struct.unpack_from(">2H", self._data, self._pairs[name_and_type])
                methods[index] = NativeMethod(text(self._class_names[owner]), text(name), text(descriptor))
        return methods

    def called_on_loading(self) -> set[NativeMethod]:
        initialisers = (one for one in self._methods() if self._data[self.texts[one.name]] == b"<clinit>")
        code = next((self._data[method.attributes] for method in initialisers), b"")
        # The instructions are not decoded. Three bytes that spell such a call by chance are too rare to matter.
        indexes = {int.from_bytes(call[1]) for call in re.finditer(INVOKE_STATIC + b"(?=(..))", code, re.DOTALL)}
        return {method for index, method in self.called_methods().items() if index in indexes}

    def native_methods(self) -> list[NativeMethod]:
        owner, budget, methods = self.name(), len(self._data) * NAME_BYTES_PER_FILE_BYTE, []
        for member in self._methods():
            if member.flags & ACC_NATIVE:
                methods.append(method := NativeMethod(owner, self.text(member.name), self.text(member.descriptor)))
                if (budget := budget - len(owner) - len(method.name) - len(method.descriptor)) < 0:
                    raise DamagedError("has more method names than it can hold")
        return methods

    def _methods(self) -> list[_Member]:
        *_, interfaces = self._numbers(">4H")
        self._at += 2 * interfaces
        self._members()  # the fields
        return self._members()

    def _members(self) -> list[_Member]:
        members = []
        for _ in range(self._numbers(">H")[0]):
            flags, name, descriptor, attributes = self._numbers(">4H")
            start = self._at
            for _ in range(attributes):
                (size,) = self._numbers(">2xI")
                self._at += size
            members.append(_Member(flags, name, descriptor, slice(start, self._at)))
        return members

    def _numbers(self, layout: str) -> tuple[int, ...]:
        numbers = struct.unpack_from(layout, self._data, self._at)
        self._at += struct.calcsize(layout)
        return numbers
