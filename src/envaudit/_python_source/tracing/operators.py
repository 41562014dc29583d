"""Python's operators on single values. Each gives `Unknown` where it cannot be sure, and never makes a large value."""

import ast
import operator
import posixpath
import re
from collections.abc import Callable
from typing import Any

from envaudit._python_source.tracing.values import (
    ABSENT,
    UNKNOWN,
    Items,
    Model,
    ParsedVersion,
    PathObject,
    Table,
    Unknown,
    Value,
    contents_of,
    either,
    is_plain,
    truth,
    unknown_from,
)

LONGEST_TEXT = 4096
LARGEST_NUMBER = 1 << 70
WIDE_FIELD = re.compile(r"%[^a-zA-Z%]*(\d{3}|\*)|\{[^}]*(\d{3}|[.\[{])")
FIELD = re.compile(r"\{\w*\}|%[sd]")

ARITHMETIC: dict[type[ast.operator], Callable[[Any, Any], Value]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.LShift: operator.lshift,
    ast.Pow: operator.pow,
}
ORDERINGS: dict[type[ast.cmpop], Callable[[Any, Any], Value]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def apply_safely(function: Callable[..., Value], *arguments: Value, **keywords: Value) -> Value:
    """Apply one of Python's own pure functions to plain values."""
    if not all(map(is_plain, [*arguments, *keywords.values()])):
        return unknown_from(*arguments, *keywords.values())
    try:
        result = function(*arguments, **keywords)
    except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError):
        return UNKNOWN
    if isinstance(result, list):
        return Items.of(result)
    if isinstance(result, str | bytes | tuple) and len(result) > LONGEST_TEXT:
        return UNKNOWN
    return UNKNOWN if isinstance(result, int) and abs(result) > LARGEST_NUMBER else result


def as_text(value: Value) -> Value:
    """What `str` gives."""
    if isinstance(value, PathObject):
        return value.text
    return value if isinstance(value, Unknown) else apply_safely(str, value)


def concatenate(left: Value, right: Value) -> Value:
    if isinstance(left, Unknown) and isinstance(right, str):
        library = left.library + right if left.library.endswith("*") and "/" not in right else left.library
        return Unknown((left.ending + right)[-LONGEST_TEXT:], left.is_callers_choice, library)
    if isinstance(right, Unknown):
        start = left.ending if isinstance(left, Unknown) else left
        library = right.library or (library_glob(f"{start}*") if isinstance(start, str) else "")
        return Unknown(right.ending, unknown_from(left, right).is_callers_choice, library)
    return apply_safely(operator.add, left, right)


def library_glob(template: str) -> str:
    """A glob for a library's name of which a part is unknown, as in `libfoo.so.{}`. Empty for any other text."""
    glob = FIELD.sub("*", template).rpartition("/")[2]
    return glob if re.fullmatch(r"lib\w[\w.+*-]{1,200}", glob) else ""


def join_path(left: Value, right: Value) -> Value:
    left, right = (value.text if isinstance(value, PathObject) else value for value in (left, right))
    if isinstance(right, str) and (isinstance(left, str) or right.startswith("/")):
        return apply_safely(posixpath.join, left if isinstance(left, str) else "", right)
    return concatenate(concatenate(left, "/"), right)


def binary(kind: ast.operator, left: Value, right: Value) -> Value:
    if isinstance(kind, ast.Div) and not isinstance(left, int | float):
        joined = join_path(left, right)
        return PathObject(joined) if isinstance(joined, str) else joined
    if isinstance(kind, ast.Add):
        if isinstance(left, Items | tuple) or isinstance(right, Items | tuple):
            return _joined_lists(left, right)
        return concatenate(left, right)
    if isinstance(kind, ast.Mod) and isinstance(left, str):
        return _formatted(left, right)
    if type(kind) not in ARITHMETIC or not (isinstance(left, int) and isinstance(right, int)):
        return unknown_from(left, right)
    if isinstance(kind, ast.Pow | ast.LShift) and right > 64:
        return UNKNOWN
    return apply_safely(ARITHMETIC[type(kind)], left, right)


def compare(kind: ast.cmpop, left: Value, right: Value) -> Value:
    if isinstance(left, ParsedVersion) and isinstance(right, ParsedVersion):
        left, right = left.padded, right.padded
    if isinstance(kind, ast.NotEq | ast.IsNot | ast.NotIn):
        opposite = compare(ast.In() if isinstance(kind, ast.NotIn) else ast.Eq(), left, right)
        return not opposite if isinstance(opposite, bool) else opposite
    if isinstance(kind, ast.Eq | ast.Is):
        return _equals(left, right)
    if isinstance(kind, ast.In):
        return _contains(right, left)
    return apply_safely(ORDERINGS[type(kind)], left, right)


def item_of(container: Value, key: Value) -> Value:
    """ABSENT if it is sure to have no such item."""
    if isinstance(container, Table):
        entries = container.variables
        if not is_plain(key):
            return key if isinstance(key, Unknown) and key.key else unknown_from(key)
        unknown_value = Unknown(key=key) if isinstance(key, str) else UNKNOWN
        return entries.get(key, unknown_value if UNKNOWN in entries else ABSENT)
    if not isinstance(container, Items | tuple | str):
        return unknown_from(container, key)
    contents = contents_of(container)
    if isinstance(key, slice):
        if isinstance(container, Items):
            return Items.of(contents.items[key], True) if contents.is_exact else Items.of(contents.items, False)
        return container[key]
    if not contents.is_exact or not isinstance(key, int):
        return either(contents.items) if isinstance(key, int) else unknown_from(key)
    return contents.items[key] if -len(contents.items) <= key < len(contents.items) else ABSENT


def _joined_lists(left: Value, right: Value) -> Value:
    first, second = contents_of(left), contents_of(right)
    joined = Items.of(first.items + second.items, first.is_exact and second.is_exact)
    return joined.contents.items if isinstance(left, tuple) and joined.contents.is_exact else joined


def _formatted(template: str, arguments: Value) -> Value:
    if WIDE_FIELD.search(template):
        return UNKNOWN
    values = arguments if isinstance(arguments, tuple) else (arguments,)
    texts = tuple(value.text if isinstance(value, PathObject) else value for value in values)
    if not is_plain(texts):
        ending = re.split(r"%(?:\(\w+\))?.", template)[-1]
        return Unknown(ending, unknown_from(*texts).is_callers_choice, library_glob(template))
    return apply_safely(lambda *plain: template % plain, *texts)


def _equals(left: Value, right: Value) -> Value:
    if is_plain(left) and is_plain(right):
        return left == right
    for one, other in ((left, right), (right, left)):
        is_surely_something = not isinstance(one, Unknown | Model) or truth(one)
        if other is None and is_surely_something:
            return False
    return unknown_from(left, right)


def _contains(container: Value, item: Value) -> Value:
    if isinstance(container, str):
        return apply_safely(operator.contains, container, item)
    contents = contents_of(container)
    answers = [_equals(item, other) for other in contents.items]
    if all(answer is False for answer in answers):
        return False
    return True if contents.is_exact and any(answer is True for answer in answers) else unknown_from(item)
