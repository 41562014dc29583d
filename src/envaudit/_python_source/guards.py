"""Whether a `try` or a `with` would catch a failure to load."""

import ast
from collections.abc import Sequence

from envaudit._python_source.syntax import called_name

# A module that is there but fails to load raises a plain ImportError.
UNRELATED_ERRORS = {
    "ModuleNotFoundError",
    "AttributeError",
    "KeyError",
    "IndexError",
    "NameError",
    "TypeError",
    "ValueError",
}


COMPLAINTS = ("warn", "warning", "error", "exception", "critical", "print")


def is_transparent(item: ast.withitem) -> bool:
    """Whether the context manager is one that is known to let exceptions through."""
    call = item.context_expr
    return isinstance(call, ast.Call) and called_name(call) in ("catch_warnings", "open", "add_dll_directory")


def swallows_load_errors(handler: ast.ExceptHandler) -> bool:
    kinds = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    if all(isinstance(kind, ast.Name) and kind.id in UNRELATED_ERRORS for kind in kinds):
        return False
    return not _always_raises(handler.body)


def complains(handler: ast.ExceptHandler) -> bool:
    """Whether it warns or logs an error. Then the package does not think that it has a working fallback."""
    calls = (node for node in ast.walk(handler) if isinstance(node, ast.Call))
    return any(called_name(call) in COMPLAINTS for call in calls)


def _always_raises(block: Sequence[ast.stmt]) -> bool:
    for node in block:
        match node:
            case ast.Raise():
                return True
            case ast.Expr(ast.Call() as call) if called_name(call) == "exit":
                return True
            case ast.If(_, body, otherwise) if _always_raises(body) and _always_raises(otherwise):
                return True
        if any(isinstance(inner, ast.Return | ast.Continue | ast.Break) for inner in ast.walk(node)):
            return False
    return False
