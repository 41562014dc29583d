"""Markdown for a pull request or a job summary.

Text from a target is only ever set as code. Escaping would not do: hosts still turn `@name` and addresses into links.
"""

import re

from envaudit._model.report import Finding, Report
from envaudit._model.text import plural, printable
from envaudit._reports.summary import all_notes, summary_line
from envaudit._reports.text import plain_finding

# GitHub refuses a comment of more than 65,536 characters.
ROOM_FOR_FINDINGS = 50_000
MAX_NOTES = 20
LONGEST_NOTE = 300


def render(report: Report, verbose: bool = False) -> str:
    blocks = [f"## envaudit {'failed' if report.failed else 'passed'}", summary_line(report)]
    shown = [finding for finding in report.findings if verbose or finding.severity != "note"]
    room = ROOM_FOR_FINDINGS
    for number, finding in enumerate(shown):
        block = _finding(finding)
        if (room := room - len(block)) < 0:
            blocks.append(f"There is no room for {plural(len(shown) - number, 'more finding')}; see another format.")
            break
        blocks.append(block)
    # The last are about the whole scan, and must not be crowded out.
    notes = [f"- {label}: {_code(line[:LONGEST_NOTE])}" for label, line in reversed(all_notes(report))]
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [f"- and {len(notes) - MAX_NOTES:,} more"]
    return "\n\n".join(filter(None, [*blocks, "\n".join(notes)])) + "\n"


def _finding(finding: Finding) -> str:
    text = plain_finding(finding)
    fence = _fence(text, 3)
    return f"### {finding.severity}: {_code(finding.rule)} in {_code(finding.target)}\n\n{fence}text\n{text}\n{fence}"


def _code(text: str) -> str:
    fence = _fence(text, 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{printable(text)}{padding}{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
