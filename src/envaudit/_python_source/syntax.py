"""Parses Python source, and reads names in it: of what is called, and of modules."""

import ast
import warnings

LARGEST_SOURCE = 2 << 20

Function = ast.FunctionDef | ast.AsyncFunctionDef


def called_name(call: ast.Call) -> str:
    match call.func:
        case ast.Name(name) | ast.Attribute(attr=name):
            return name
    return ""


def with_parents(module: str) -> list[str]:
    parts = module.split(".")
    return [".".join(parts[:count]) for count in range(1, len(parts) + 1)]


def resolve_relative(name: str, package: str) -> str:
    """The full name of a module that the package imports by a name which may start with dots."""
    level = len(name) - len(name.lstrip("."))
    if not level:
        return name
    parts = package.split(".")
    return ".".join(filter(None, [*parts[: len(parts) - level + 1], name[level:]]))


def parse(text: bytes) -> ast.Module:
    """Raises SyntaxError for whatever keeps this Python from parsing it."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error)) from error


def is_public(module: str) -> bool:
    return not any(part.startswith("_") for part in module.split("."))
