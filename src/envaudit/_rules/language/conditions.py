"""Compiles `match`, `unless` and `when` into tests of a record."""

from collections.abc import Callable

from envaudit._knowledge.yaml_nodes import Node
from envaudit._rules.language.operators import OPERATORS, ValueTest, compile_operator, compile_plain
from envaudit._rules.subjects.base import Subject, Values
from envaudit._rules.subjects.registry import subject_named

Condition = Callable[[Values], bool]
COMBINATORS = ("any", "all", "not")


def compile_condition(node: Node, subject: Subject) -> Condition:
    entries = condition_entries(node, subject)
    parts = []
    for key, value in entries.items():
        if key in COMBINATORS:
            parts.append(_combine(key, value, lambda part: compile_condition(part, subject)))
        else:
            parts.append(_compile_field(value, key, subject))
    return _all(parts)


def condition_entries(node: Node, subject: Subject) -> dict[str, Node]:
    """The fields and combinators that a condition names."""
    return node.mapping([*subject.fields, *COMBINATORS], "field", internal=subject.internal_fields)


def _all(parts: list[Condition]) -> Condition:
    if len(parts) == 1:
        return parts[0]

    def holds(record: Values) -> bool:
        for part in parts:  # noqa: SIM110  (a plain loop is twice as fast, and this is the hot path)
            if not part(record):
                return False
        return True

    return holds


def _combine(combinator: str, node: Node, compile_part: Callable[[Node], Condition]) -> Condition:
    parts = [compile_part(item) for item in node.items()]
    if not parts:
        node.fail(f"{combinator!r} needs at least one condition")
    if combinator == "all":
        return _all(parts)
    if combinator == "any":
        return lambda record: any(part(record) for part in parts)
    return lambda record: not any(part(record) for part in parts)


def _compile_field(node: Node, name: str, subject: Subject) -> Condition:
    field = subject.fields[name]
    if node.is_empty:
        node.fail(f"{name!r} has no value; to match where it is absent, write {{exists: false}}")
    if node.is_list and not node.items():
        node.fail(f"{name!r} has an empty list, which matches nothing")
    if node.is_list:
        return _combine("any", node, lambda part: _compile_field(part, name, subject))
    if field.kind == "packages":
        inner = compile_condition(node, subject_named("package"))
        return lambda record: any(map(inner, record.values(name)))
    if not node.is_mapping:
        return _any_value(name, subject, [compile_plain(node, name, field)])

    entries = node.mapping([*OPERATORS, "exists", *COMBINATORS], "operator")
    if not entries:
        node.fail(f"{name!r} needs a value or an operator")
    parts = [
        _combine(key, value, lambda part: _compile_field(part, name, subject))
        for key, value in entries.items()
        if key in COMBINATORS
    ]
    if "exists" in entries:
        wanted = entries["exists"].flag()
        parts.append(lambda record: bool(record.values(name)) == wanted)
    if tests := [compile_operator(key, value, name, field) for key, value in entries.items() if key in OPERATORS]:
        parts.append(_any_value(name, subject, tests))
    return _all(parts)


def _any_value(name: str, subject: Subject, tests: list[ValueTest]) -> Condition:
    """A condition that holds if one of the field's values passes all the tests."""
    field, first = subject.fields[name], tests[0]
    passes = first.passes if len(tests) == 1 else lambda value: all(test.passes(value) for test in tests)
    if field.search:
        return lambda record: any(map(passes, record.starting_with(name, first.prefix)))
    if field.kind == "path":
        return lambda record: any(map(passes, record.spellings(name)))
    return lambda record: any(map(passes, record.values(name)))
