"""What a symbol's name says: its readable form, its namespace and its C++ ABI."""

import re
from functools import lru_cache
from typing import Literal

CxxAbi = Literal["new", "old", "libc++"]

LONGEST_DEMANGLED = 4096
MAX_NAMES_KEPT = 1 << 16
ITANIUM_START = re.compile(r"(_?_Z)(?:T[VISTC]|GV|Thn\d+_)?(N[rVK]*[RO]?)?")
NAME_LENGTH = re.compile(r"\d{1,4}")
CONSTRUCTOR_OR_OPERATOR = re.compile(r"[CD]\d|[a-z][a-zA-Z]")
C_PREFIX = re.compile(r"_*(?:[A-Za-z][A-Za-z0-9]*_|[A-Z]{2,}(?=[a-z])|[a-z]{2,}(?=[A-Z])|[A-Z][a-z]+(?=[A-Z]))")
INLINE_NAMESPACES = re.compile(r"(?<=std::)(__cxx11|__1|__ndk1)::|\[abi:\w+\]")
MSVC_NOISE = re.compile(r"\b(public:|protected:|private:|class|struct|enum|__cdecl|__thiscall) ")
STANDARD_ALIASES = {
    "std::basic_string<char, std::char_traits<char>, std::allocator<char>>": "std::string",
    "std::basic_ostream<char, std::char_traits<char>>": "std::ostream",
    "std::basic_istream<char, std::char_traits<char>>": "std::istream",
    "std::basic_iostream<char, std::char_traits<char>>": "std::iostream",
}


@lru_cache(MAX_NAMES_KEPT)
def demangle(name: str) -> str:
    mangled = name[1:] if name.startswith("__Z") else name  # Mach-O adds an underscore
    if not mangled.startswith(("_Z", "?", "_R")) or len(name) > LONGEST_DEMANGLED:
        return name
    import pycxxfilt

    try:
        return pycxxfilt.demangle(mangled) or name
    except ValueError:
        return name


def readable(name: str) -> str:
    """Demangled, with the standard library's long names shortened but its ABI still showing."""
    text = demangle(name).replace("> >", ">>")
    if name.startswith("?"):
        text = MSVC_NOISE.sub("", text)
    for inline in ("__cxx11::", "__1::", ""):
        traits = "std::__1::" if inline == "__1::" else "std::"
        long = f"std::{inline}basic_string<char, {traits}char_traits<char>, {traits}allocator<char>>"
        text = text.replace(long, f"std::{inline}string")
    return text


def without_abi(name: str) -> str:
    """Equal for two symbols that differ only in the standard library that they were built for."""
    text = INLINE_NAMESPACES.sub("", demangle(name).replace("> >", ">>"))
    for long, short in STANDARD_ALIASES.items():
        text = text.replace(long, short)
    return text


def cxx_abi(name: str) -> CxxAbi | None:
    """None if the name does not show it."""
    if "St3__1" in name:
        return "libc++"
    if "cxx11" in name:
        return "new"
    return "old" if name[:1] == "_" and re.search(r"std::(string\b|basic_string<|list<)", demangle(name)) else None


def function_prefix(name: str) -> str | None:
    """The start of a C++ name that all its overloads share."""
    if name.startswith("?"):
        scope, found, _ = name.partition("@@")
        return scope + found if found else None
    parts, end = _components(name)
    if not parts:
        return None
    is_nested = name.lstrip("_").startswith("ZN")  # otherwise the parameters come next
    return name[: end + (2 if is_nested and CONSTRUCTOR_OR_OPERATOR.match(name, end) else 0)]


@lru_cache(MAX_NAMES_KEPT)
def namespace_prefixes(name: str) -> tuple[str, ...]:
    """How other symbols of its outermost namespace, or of its C prefix, start."""
    start = ITANIUM_START.match(name)
    if start is None:
        prefix = C_PREFIX.match(name)
        return (prefix[0],) if prefix and len(prefix[0].strip("_")) > 1 else ()
    parts, _ = _components(name)
    is_function_without_namespace = start[0] == start[1]
    if not parts or is_function_without_namespace:
        return ()
    return tuple(f"{start[1]}{nested}{len(parts[0])}{parts[0]}" for nested in ("N", "NK"))


def scope_prefixes(name: str) -> tuple[str, ...]:
    """Like `namespace_prefixes`, for its innermost class or namespace."""
    start = ITANIUM_START.match(name)
    parts, end = _components(name)
    if start is None or len(parts) < 2:
        return namespace_prefixes(name)
    is_member_named = name[end : end + 1] in ("E", "I", "B") and not name.startswith(start[1] + "T")
    scope = "".join(f"{len(part)}{part}" for part in (parts[:-1] if is_member_named else parts))
    return tuple(f"{start[1]}{nested}{scope}" for nested in ("N", "NK"))


def _components(name: str) -> tuple[list[str], int]:
    """The leading plain names of an Itanium symbol, and where they end."""
    start = ITANIUM_START.match(name)
    if start is None:
        return [], 0
    parts: list[str] = []
    at = start.end()
    while (length := NAME_LENGTH.match(name, at)) and (start[2] or not parts):
        at = length.end() + int(length[0])
        parts.append(name[length.end() : at])
    return parts, at
