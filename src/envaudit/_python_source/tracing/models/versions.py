"""How code takes a version apart to compare it: with a library's class, or with a regular expression."""

import re

from envaudit._python_source.tracing.models.registry import Call, models
from envaudit._python_source.tracing.operators import apply_safely
from envaudit._python_source.tracing.values import UNKNOWN, Bound, Class, Instance, Model, ParsedVersion, Value

ONLY_NUMBERS = re.compile(r"[0-9]{1,9}(?:\.[0-9]{1,9}){0,5}")
# A target's pattern could take for ever. So one is run only on a short text of short numbers, and only if, without
# its groups, it is nothing but numbers with dots between them.
PATTERN_OF_NUMBERS = re.compile(r"\^?\\d\+(?:\\\.\\d\+[*+?]?){0,4}")
LONGEST_VERSION = 20
LONG_NUMBER = re.compile(r"\d{5}")


@models("packaging.version.", "Version parse")
def _parse(call: Call) -> Value:
    text = call.argument(0)
    if not isinstance(text, str) or not ONLY_NUMBERS.fullmatch(text):
        return call.tracer.blind(text)
    return ParsedVersion(tuple(map(int, text.split("."))))


@models("re.", "compile")
def _compile(call: Call) -> Value:
    pattern = call.argument(0)
    if len(call.arguments) > 1 or call.keywords or not _is_for_numbers(pattern):
        return call.tracer.blind(*call.arguments)
    methods = {name: Bound(Model(f"re.{name}"), pattern) for name in ("match", "search")}
    return Instance(Class("Pattern", []), {**methods})


@models("re.", "match search")
def _match(call: Call) -> Value:
    pattern, text = call.argument(0), call.argument(1)
    is_short = isinstance(text, str) and len(text) <= LONGEST_VERSION and not LONG_NUMBER.search(text)
    if len(call.arguments) > 2 or call.keywords or not is_short or not _is_for_numbers(pattern):
        return call.tracer.blind(*call.arguments)
    try:
        found = getattr(re, call.last_name)(pattern, text)
    except re.error:
        return UNKNOWN
    if found is None:
        return None
    groups = (found[0], *found.groups())
    methods = {name: Bound(Model(f"re.Match.{name}"), groups) for name in ("group", "__getitem__", "groups")}
    return Instance(Class("Match", []), {**methods})


@models("re.Match.", "group __getitem__")
def _group(call: Call) -> Value:
    return apply_safely(lambda groups, number=0: groups[number], *call.arguments)


@models("re.Match.", "groups")
def _groups(call: Call) -> Value:
    return apply_safely(lambda groups: groups[1:], *call.arguments)


def _is_for_numbers(pattern: Value) -> bool:
    if not isinstance(pattern, str):
        return False
    without_groups = re.sub(r"\(\?:|[()]", "", pattern.replace("[0-9]", r"\d"))
    return PATTERN_OF_NUMBERS.fullmatch(without_groups) is not None
