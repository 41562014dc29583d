"""One rule, compiled from its YAML."""

import re
from collections.abc import Sequence
from fnmatch import filter as matching

from msgspec import Struct

from envaudit._knowledge.yaml_nodes import Node
from envaudit._model.report import SEVERITIES, Severity
from envaudit._rules.language.conditions import Condition, compile_condition, condition_entries
from envaudit._rules.language.examples import Example, read_examples
from envaudit._rules.language.templates import Template, Use
from envaudit._rules.subjects.base import Subject
from envaudit._rules.subjects.failure import CAUSE_IDS, failure_subject
from envaudit._rules.subjects.registry import SUBJECT_MODULES, subject_named

KEYS = ("id", "description", "severity", "for", "match", "unless", "message", "details", "fix", "tests")
ID = re.compile(r"[\w.-]+(/[\w.-]+)*", re.ASCII)


class Line(Struct, frozen=True):
    """A message, a detail or a fix."""

    text: Template
    when: Condition | None = None
    label: str = ""
    command: Template | None = None
    always: bool = False  # shown even if a placeholder has no value, as a line is that stands alone and not in a list


class Rule(Struct, frozen=True, eq=False):
    id: str
    description: str | None
    subject: Subject
    match: Condition
    unless: Condition | None
    severities: Sequence[tuple[Severity, Condition | None]]  # the first whose condition holds counts
    messages: Sequence[Line]  # the first that applies is used
    details: Sequence[Line]
    fixes: Sequence[Line]
    examples: Sequence[Example]
    source: Node


def compile_rule(node: Node, is_built_in: bool) -> Rule:
    """A built-in rule may name every field, and any other only the public ones."""
    keys = node.mapping(KEYS, required=("id", "severity", "for", "match", "message"))
    rule_id = keys["id"].text()
    if not ID.fullmatch(rule_id):
        keys["id"].fail(
            f"{rule_id!r} is not an id; use letters, digits, '-', '_', '.' and '/', as in acme/no-openssl-1"
        )
    if is_built_in and rule_id in CAUSE_IDS:
        whole_subject = subject = failure_subject([rule_id])
    else:
        whole_subject = subject_named(keys["for"].choice(SUBJECT_MODULES, "subject"))
        subject = _narrowed(whole_subject, keys["match"])
    if not is_built_in:
        whole_subject, subject = whole_subject.for_users(), subject.for_users()
    messages = _lines(keys["message"], subject, "message")
    if not messages or messages[-1].when:
        keys["message"].fail("the last message must have no 'when', so that there always is one")
    return Rule(
        rule_id,
        keys["description"].text().strip() if "description" in keys else None,
        subject,
        compile_condition(keys["match"], subject),
        _unless(keys["unless"], subject) if "unless" in keys else None,
        _severities(keys["severity"], subject),
        messages,
        _lines(keys["details"], subject, "detail") if "details" in keys else (),
        _lines(keys["fix"], subject, "summary") if "fix" in keys else (),
        read_examples(keys["tests"], whole_subject) if "tests" in keys else (),
        node,
    )


def _narrowed(subject: Subject, match: Node) -> Subject:
    """If a rule matches only certain causes, it may name only their fields."""
    if subject.name != "load-failure":
        return subject
    cause = condition_entries(match, subject).get("cause")
    if cause is None or any(item.is_mapping or item.is_list for item in cause.items()):
        return subject
    causes = [name for item in cause.items() for name in matching(CAUSE_IDS, item.text().lower())]
    return failure_subject(causes) if causes else subject


def _unless(node: Node, subject: Subject) -> Condition:
    parts = [compile_condition(item, subject) for item in node.items()]
    if node.is_mapping and not condition_entries(node, subject):
        node.fail("an empty 'unless' holds for everything, so the rule would match nothing")
    return lambda record: any(part(record) for part in parts)


def _severities(node: Node, subject: Subject) -> list[tuple[Severity, Condition | None]]:
    if not node.is_mapping:
        chosen = node.choice(SEVERITIES, "severity")
        return [(severity, None) for severity in SEVERITIES if severity == chosen]
    conditions = node.mapping(SEVERITIES, "severity")
    if not conditions:
        node.fail("expected at least one severity")
    return [(level, compile_condition(conditions[level], subject)) for level in SEVERITIES if level in conditions]


def _lines(node: Node, subject: Subject, use: Use) -> list[Line]:
    stands_alone = not node.is_list
    return [_line(item, subject, use, stands_alone) for item in node.items()]


def _line(node: Node, subject: Subject, use: Use, stands_alone: bool) -> Line:
    if use == "detail":
        keys = node.mapping(("text", "when", "label"), required=("text", "label"))
    elif not node.is_mapping:
        return Line(Template(node, subject, use), always=stands_alone)
    elif use == "summary":
        keys = node.mapping(("summary", "when", "command"), required=["summary"])
    else:
        keys = node.mapping(("text", "when"), required=["text"])
    return Line(
        Template(keys["summary" if use == "summary" else "text"], subject, use),
        compile_condition(keys["when"], subject) if "when" in keys else None,
        keys["label"].text() if "label" in keys else "",
        Template(keys["command"], subject, "command") if "command" in keys else None,
        always=use == "summary" and stands_alone,
    )
