"""Decides which of the known libraries a file carries."""

import re
from collections.abc import Sequence, Set
from fnmatch import fnmatchcase

from envaudit._components.component import Component, Linked
from envaudit._components.constants import StringSet
from envaudit._components.contents import Contents
from envaudit._components.versions import read_version
from envaudit._knowledge.components import STRINGS_NEEDED, Library, compile_pattern
from envaudit._knowledge.glob_table import GlobTable
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.names import stem

DOTTED_HASH = re.compile(r"\.[0-9a-f]{8}$")  # as in PyTorch's libpng16.7f72a3c5.so.16


class Recogniser:
    def __init__(self, libraries: Sequence[Library]) -> None:
        self._libraries = libraries
        self._symbols = {name for library in libraries for name in (*library.symbols, *library.version_symbols)}
        self._strings = StringSet(text for library in libraries for text in library.strings)
        self._own_files = {library.name: GlobTable((glob, True) for glob in library.files) for library in libraries}

    def components_in(self, file: NativeFile, binary: Binary) -> list[Component]:
        """Raises DamagedError."""
        contents = Contents(binary, self._symbols)
        held = contents.constants.holding(self._strings)
        if not held and not contents.addresses:
            return []
        name = None if file.module else short_name(file.name)
        proven: list[tuple[Library, Linked, str]] = []
        for library in self._libraries:
            linked = Linked.BUNDLED if name and self._own_files[library.name].first(name) else Linked.STATIC
            if proof := _proof(library, contents, linked, held):
                proven.append((library, linked, proof))
        forked = {original for library, _, _ in proven for original in library.instead_of}
        components = []
        for library, linked, proof in proven:
            if library.name not in forked:
                reading = read_version(library, contents, linked, file.owner)
                licence = _licence(library, contents, reading.version if reading else None)
                components.append(Component(library, file, linked, proof, reading, licence))
        return components


def short_name(file_name: str) -> str:
    """What a library's `files` are matched with: `libwebp-8b6d8948.so.7.1.7` and `webp.dll` give `webp`."""
    return DOTTED_HASH.sub("", stem(file_name)).lower().removeprefix("lib")


def _proof(library: Library, contents: Contents, linked: Linked, held: Set[str]) -> str | None:
    # A port to another language may define a library's public functions, but it does not take its file name too.
    symbols = [*library.symbols, *library.version_symbols] if linked is Linked.BUNDLED else library.symbols
    for symbol in library.symbols if library.requires else symbols:
        if symbol in contents.addresses:
            return f"it defines {symbol}"
    strings = [text for text in library.strings if text in held]
    if len(strings) < STRINGS_NEEDED:
        return None
    if library.requires and not compile_pattern(library.requires).search(contents.constants.numbered):
        return None
    return "it holds " + " and ".join(f'"{text}"' for text in strings[:STRINGS_NEEDED])


def _licence(library: Library, contents: Contents, version: str | None) -> str | None:
    for licence in library.licences:
        fits_version = licence.versions is None or (version is not None and fnmatchcase(version, licence.versions))
        if fits_version and (licence.string is None or contents.constants.has(licence.string)):
            return licence.expression
    return None
