"""Runs a rule on its own examples."""

from collections.abc import Iterator

from envaudit._rules.findings import severity_of
from envaudit._rules.language.rule import Rule

EXPECTED = {
    "flags": "a finding",
    "passes": "no finding",
    "error": "an error",
    "warning": "a warning",
    "note": "a note",
}


def failed_tests(rule: Rule) -> Iterator[str]:
    for example in rule.examples:
        severity = severity_of(rule, example.item) if rule.match(example.item) else None
        fulfilled = ("flags", severity) if severity else ("passes",)
        if example.expectation not in fulfilled:
            place = f"{example.source.file}:{example.source.line}"
            wanted, got = EXPECTED[example.expectation], EXPECTED[severity or "passes"]
            yield f"{place}: {rule.id} should give {wanted}, but gives {got}"
