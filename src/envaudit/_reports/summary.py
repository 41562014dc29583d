"""The closing lines that every format gives."""

from envaudit._model.report import SEVERITIES, Report, count
from envaudit._model.text import plural, printable


def summary_line(report: Report) -> str:
    scope = plural(sum(target.binaries for target in report.targets), "binary", "binaries")
    if packages := sum(target.packages for target in report.targets):
        scope += f" in {plural(packages, 'package')}"
    return f"{scope}: " + ", ".join(plural(count(report, severity), severity) for severity in SEVERITIES)


def unchecked_lines(report: Report) -> list[str]:
    several = len(report.targets) > 1
    return [
        printable(f"{target.path}: {line}" if several else line)
        for target in report.targets
        for line in target.unchecked
    ]
