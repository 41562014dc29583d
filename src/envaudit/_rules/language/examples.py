"""The made-up items under a rule's `tests`."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from envaudit._diagnosis.cause import Symbol
from envaudit._knowledge.yaml_nodes import Node
from envaudit._model.report import SEVERITIES
from envaudit._rules.language.operators import parse_number
from envaudit._rules.subjects.base import Field, Subject, Values
from envaudit._rules.subjects.registry import subject_named

EXPECTATIONS = ("flags", "passes", *SEVERITIES)


class GivenValues(Values):
    """A field that the example leaves out has no value."""

    def __init__(self, node: Node, subject: Subject) -> None:
        self._given = {
            name: _values(value, name, subject.fields[name])
            for name, value in node.mapping(subject.fields, "field", internal=subject.internal_fields).items()
        }

    def values(self, name: str) -> Sequence[Any]:
        return self._given.get(name, ())


class Example(Struct, frozen=True):
    expectation: str
    item: GivenValues
    source: Node


def read_examples(node: Node, subject: Subject) -> list[Example]:
    return [
        Example(expectation, GivenValues(item, subject), item)
        for expectation, items in node.mapping(EXPECTATIONS).items()
        for item in items.items()
    ]


def _values(node: Node, name: str, field: Field) -> list[object]:
    if len(node.items()) > 1 and not field.many:
        node.fail(f"{name!r} holds one value, not a list")
    return [_value(item, name, field) for item in node.items()]


def _value(node: Node, name: str, field: Field) -> object:
    if field.kind == "packages":
        return GivenValues(node, subject_named("package"))
    if field.kind == "flag":
        return node.flag()
    if field.kind == "number":
        return parse_number(node)
    if field.choices:
        return node.choice(field.choices, name)
    return Symbol(node.text()) if field.kind == "symbol" else node.text()
