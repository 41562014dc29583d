"""Compares symbols across the ways in which people and tools write them."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

from envaudit._symbols.mangling import demangle, readable, without_abi

DECORATION = re.compile(r"\b(?:class|struct|enum|union|__ptr64|__cdecl|__thiscall)\b|\[abi:\w+\]|\s")
TEMPLATE_ARGUMENTS = re.compile(r"<[^<>]*>")
DEEPEST_TEMPLATE = 16


@lru_cache(4096)
def qualified_name(name: str) -> str:
    """Without a return type, template arguments or parameters: `dali::start_index`."""
    text = re.sub(r"\[abi:\w+\]", "", demangle(name)).replace("(anonymous namespace)::", "")
    for _ in range(DEEPEST_TEMPLATE):
        text = TEMPLATE_ARGUMENTS.sub("", text)
    start, operator, rest = re.sub(r"(?<!operator)\(.*", "", text).partition("::operator")
    return (start.split() or [""])[-1].lstrip("&") + operator + rest


def core(name: str) -> str:
    """The last word of a symbol's qualified name, in lower case and without a trailing number.

    A mangled name holds this word as it is, so looking for it rules most names out without demangling them.
    """
    words = re.findall(r"\w+", re.sub(r"\[[^\[\]]*\]|\boperator\b.*", " ", qualified_name(name)))
    return words[-1].lower().lstrip("_").rstrip("_0123456789") if words else ""


class Query:
    """A raw name, a demangled one with or without its parameters, or a glob over either."""

    def __init__(self, text: str) -> None:
        self.text = text.strip()
        self.is_mangled = demangle(self.text) != self.text
        # In a signature a star is a pointer, and an MSVC name starts with question marks.
        self.is_glob = not self.is_mangled and re.search(r"[*?]", self.text.partition("(")[0]) is not None
        self.core = core(self.text)

    def matches(self, name: str, c_prefix: str = "") -> bool:
        if self.text in (name, name.removeprefix(c_prefix)):
            return True
        if self.is_mangled:
            return name.lstrip("_") == self.text.lstrip("_")
        signatures = (demangle(name), readable(name))
        spellings = (*signatures, qualified_name(name))
        if self.is_glob:
            return any(fnmatchcase(text, self.text) for text in (name, name.removeprefix(c_prefix), *spellings))
        if self.text in spellings:
            return True
        # Compare signatures from the end, since MSVC writes the access and the return type first.
        wanted = _squeezed(self.text)
        has_same_name = "(" in self.text and qualified_name(self.text) == qualified_name(name)
        return has_same_name and any(_squeezed(text).endswith(wanted) for text in signatures)

    def difference(self, name: str) -> str | None:
        """How a symbol that does not match comes close, if it does."""
        if self.is_glob or not self.core:
            return None
        if qualified_name(name) != qualified_name(self.text):
            is_close = core(name) == self.core or ("::" not in demangle(name) and core(name).endswith(f"_{self.core}"))
            return "a similar name" if is_close else None
        if demangle(name) == name:
            return "C linkage"
        return "another C++ ABI" if _squeezed(without_abi(name)) == _squeezed(without_abi(self.text)) else "other types"


def _squeezed(text: str) -> str:
    return DECORATION.sub("", text)
