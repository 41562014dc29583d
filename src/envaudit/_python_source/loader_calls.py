"""Finds where a package's Python code calls the loader, and what it may ask for."""

import ast
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import count, islice
from typing import Literal

from msgspec import Struct

from envaudit._model.names import LIBRARY_SUFFIX, base_name, is_library_name, stem
from envaudit._python_source.origins import Origins
from envaudit._python_source.package_code import PackageCode
from envaudit._python_source.statements import Runs, Source, Statement
from envaudit._python_source.syntax import called_name

CallKind = Literal["library", "folder", "flags"]

CALLS: dict[str, CallKind] = {
    **dict.fromkeys(("CDLL", "PyDLL", "WinDLL", "OleDLL", "dlopen", "load_library", "load_op_library"), "library"),
    **dict.fromkeys(("LoadLibrary", "LoadLibraryW", "LoadLibraryExW", "load_library_permanently"), "library"),
    **dict.fromkeys(("add_dll_directory", "AddDllDirectory", "SetDllDirectoryW"), "folder"),
    "setdlopenflags": "flags",
}
LIBRARY_WORDS = ("DLL(", "dlopen", "load_library", "load_op_library", "LoadLibrary")
FOLDER_WORDS = ("dll_directory", "DllDirectory")
PATH_FUNCTIONS = ("exists", "isfile", "is_file", "join", "joinpath", "Path", "print", "endswith", "startswith")
GLOBAL_MODES = ("RTLD_GLOBAL", 0x100, 0x101, 0x102)


class LoaderCall(Struct, frozen=True, eq=False):
    kind: CallKind
    module: str
    statement: Statement | None  # None in a file that could not be parsed
    literals: frozenset[str] = frozenset()  # all the text that may go into its argument
    is_bare: bool = False  # the argument is a name without a folder, which the loader must search for
    is_global: bool = False
    is_lazy: bool = False

    @property
    def is_opaque(self) -> bool:
        """Whether we cannot tell which library it asks for."""
        return not self.is_bare and not any(_is_specific(base_name(text)) for text in self.literals)

    def names(self, file_name: str) -> bool:
        return any(spells(text, file_name, exact=self.is_bare) for text in self.literals)

    def names_folder(self, folder: str) -> bool:
        return any(base_name(text.rstrip("/\\")).lower() == base_name(folder).lower() for text in self.literals)


def spells(literal: str, file_name: str, exact: bool = False) -> bool:
    """Whether code could turn the literal into the file's name, by adding a prefix, a suffix or a version."""
    text, name = base_name(literal).lower(), file_name.lower()
    if text == name or len(text) > 255:
        return text == name
    if "*" in text or "{" in text or "%" in text:
        glob = re.sub(r"\{[^}]*\}|%[sd]", "*", text)
        return _is_specific(glob) and fnmatchcase(name, glob + "*")
    if exact and is_library_name(text):
        return False
    return bool(text) and stem(text.rstrip(".")) in (stem(name), stem(name).removeprefix("lib"))


class LoaderCalls:
    """Those of one package, the shallowest first. Source is read only as far as someone iterates."""

    def __init__(self, code: PackageCode) -> None:
        self._found: list[LoaderCall] = []
        self._rest = (call for call in _find_calls(code) if call.kind != "folder" or code.os == "windows")

    def __iter__(self) -> Iterator[LoaderCall]:
        for index in count():
            if index == len(self._found):
                self._found += islice(self._rest, 1)
            if index == len(self._found):
                return
            yield self._found[index]


def _find_calls(code: PackageCode) -> Iterator[LoaderCall]:
    words = LIBRARY_WORDS + FOLDER_WORDS if code.os == "windows" else LIBRARY_WORDS
    for module in code.mentioning(*words):
        source = code.source(module)
        if source is None:
            is_global = b"RTLD_GLOBAL" in code.text(module)
            yield from (LoaderCall(kind, module, None, is_global=is_global) for kind in ("library", "folder"))
            continue
        for statement in source.statements_with(*words):
            for node in ast.walk(statement.node) if statement.runs != Runs.NEVER else ():
                if isinstance(node, ast.Call) and called_name(node) in CALLS and (node.args or node.keywords):
                    yield from _read_call(source, module, statement, node)
    if code.os == "windows" and code.searches_path:
        yield from (
            LoaderCall("folder", module, None) for module in code.mentioning("environ['PATH']", 'environ["PATH"]')
        )


def passes_name_to_a_call(code: PackageCode, file_name: str) -> bool:
    """Finds the use of a wrapper that is defined in another file, as in `_load_lib("libtorchaudio")`."""
    word = stem(file_name)
    in_call = rb"""\w\([^()]{0,200}["'][\w./]*""" + re.escape(word.encode("utf-8", "replace")) + rb"""[\w.]*["']"""
    for module in code.mentioning(word):
        source = code.source(module) if re.search(in_call, code.text(module)) else None
        for statement in source.statements_with(word) if source else ():
            calls = (node for node in ast.walk(statement.node) if isinstance(node, ast.Call))
            for argument in (argument for call in calls if _may_wrap_the_loader(call) for argument in call.args):
                match argument:
                    case ast.Constant(str(text)) if statement.runs != Runs.NEVER and stem(text) == word:
                        return True
    return False


def _may_wrap_the_loader(call: ast.Call) -> bool:
    """Building or testing a path loads nothing, and a loader call itself is read elsewhere."""
    return called_name(call) not in CALLS and called_name(call) not in PATH_FUNCTIONS


def _is_specific(text: str) -> bool:
    """Whether text such as `libfoo.so*` picks out one library, as `*.dll` and `lib{}.so` do not."""
    name = re.sub(r"\{[^}]*\}|%[sd]", "*", text)
    start = LIBRARY_SUFFIX.sub("", name.partition("*")[0].rstrip("."))
    return len(start.removeprefix("lib")) > 1 and (".so" in name or is_library_name(name)) and " " not in name


def _read_call(source: Source, module: str, statement: Statement, call: ast.Call) -> Iterator[LoaderCall]:
    kind = CALLS[called_name(call)]
    arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
    if kind == "library" and isinstance(arguments[0], ast.Constant) and not arguments[0].value:
        return  # the program itself
    modes = arguments if kind == "flags" else arguments[1:]
    words = {_word(node) for mode in modes for node in Origins(source, statement.function).of(mode)}
    # NumPy's `load_library(name, folder)` spreads the path over two arguments.
    origins = Origins(source, statement.function)
    nodes = [node for part in arguments[: 2 if called_name(call) == "load_library" else 1] for node in origins.of(part)]
    literals = frozenset(filter(None, map(_text, nodes)))
    is_bare = kind == "library" and origins.is_constant and not any(re.search(r"[/\\]", text) for text in literals)
    yield LoaderCall(
        kind,
        module,
        statement,
        literals,
        is_bare=is_bare and called_name(call) != "load_library",
        is_global=not words.isdisjoint(GLOBAL_MODES),
        is_lazy=kind == "flags" and "RTLD_LAZY" in words and "RTLD_NOW" not in words,
    )


def _word(node: ast.AST) -> object:
    match node:
        case ast.Name(name) | ast.Attribute(attr=name) | ast.Constant(str(name)):
            return name.lstrip("_")
        case ast.Constant(value):
            return value
    return None


def _text(node: ast.AST) -> str | None:
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(_text(part) or "*" for part in parts)
    return None
