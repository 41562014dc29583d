"""Decides which of the known libraries a file carries."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from msgspec.structs import replace

from envaudit._components.component import Component, Linked
from envaudit._components.constants import StringSet
from envaudit._components.contents import Contents
from envaudit._components.versions import read_version
from envaudit._knowledge.components import STRINGS_NEEDED, Library, compile_pattern
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile


class Recogniser:
    def __init__(self, libraries: Sequence[Library], bundled_only: bool = False) -> None:
        """With `bundled_only` it asks only whether a file is the library that its name suggests, which is quick."""
        self._libraries, self._bundled_only = libraries, bundled_only
        self._marks = [{*library.symbols, *library.version_symbols, *library.strings} for library in libraries]
        self._symbols = {name for library in libraries for name in (*library.symbols, *library.version_symbols)}
        self._strings = StringSet(text for library in libraries for text in library.strings)

    def components_in(self, file: NativeFile, binary: Binary) -> list[Component]:
        """Raises DamagedError."""
        contents = Contents(binary, self._symbols, self._strings, exports_only=self._bundled_only)
        proven = [one for library in self._candidates(file, contents) if (one := _proven(library, file, contents))]
        forked = {original for component in proven for original in component.library.instead_of}
        return [_with_version(component, contents) for component in proven if component.name not in forked]

    def _candidates(self, file: NativeFile, contents: Contents) -> list[Library]:
        if self._bundled_only:
            return [library for library in self._libraries if _is_own(library, file)]
        marks = {*contents.addresses, *contents.strings}
        return [library for library, own in zip(self._libraries, self._marks, strict=True) if own & marks]


def _proven(library: Library, file: NativeFile, contents: Contents) -> Component | None:
    is_own = _is_own(library, file)
    proof = _proof_by_symbol(library, contents, is_own) or _proof_by_strings(library, contents, is_own)
    return Component(library, file, Linked.BUNDLED if is_own else Linked.STATIC, proof) if proof else None


def _is_own(library: Library, file: NativeFile) -> bool:
    """A binding is often named after the library that is linked into it."""
    return library.is_named(file.name) and not file.module and not (file.for_jvm and file.is_jni)


def _proof_by_symbol(library: Library, contents: Contents, is_own: bool) -> str | None:
    # A port to another language may define the function that gives the version, but does not take the file's name too.
    symbols = [*library.symbols, *library.version_symbols] if is_own and not library.requires else library.symbols
    return next((f"it defines {symbol}" for symbol in symbols if symbol in contents.addresses), None)


def _proof_by_strings(library: Library, contents: Contents, is_own: bool) -> str | None:
    strings = [text for text in library.strings if text in contents.strings]
    # A file that links the library may have borrowed a few lines of it.
    if len(strings) < STRINGS_NEEDED or (not is_own and contents.links(library)):
        return None
    if library.requires and not compile_pattern(library.requires).search(contents.constants.numbered):
        return None
    return "it holds " + " and ".join(f'"{text}"' for text in strings[:STRINGS_NEEDED])


def _with_version(component: Component, contents: Contents) -> Component:
    reading = read_version(component, contents)
    licence = _licence(component.library, contents, reading.version if reading else None)
    return replace(component, reading=reading, licence=licence)


def _licence(library: Library, contents: Contents, version: str | None) -> str | None:
    for licence in library.licences:
        fits_version = licence.versions is None or (version is not None and fnmatchcase(version, licence.versions))
        if fits_version and (licence.string is None or contents.constants.has(licence.string)):
            return licence.expression
    return None
