"""The report for programs."""

import json

import msgspec

from envaudit._model.report import Report


def render(report: Report, verbose: bool = False) -> str:
    return as_json(report)


def as_json(value: object) -> str:
    # ASCII only, so that it reads the same under any code page.
    return json.dumps(msgspec.to_builtins(value), indent=2) + "\n"
