"""The wording that every format shares."""

from msgspec.structs import replace

from envaudit._model.report import SEVERITIES, Finding, Remediation, Report, count
from envaudit._model.text import plural, printable


def summary_line(report: Report) -> str:
    scope = plural(sum(target.binaries for target in report.targets), "binary", "binaries")
    if packages := sum(target.packages for target in report.targets):
        scope += f" in {plural(packages, 'package')}"
    return f"{scope}: " + ", ".join(plural(count(report, severity), severity) for severity in SEVERITIES)


def labelled_fixes(finding: Finding) -> list[tuple[str, Remediation]]:
    """Fixes are alternatives, except one that starts with "also"."""
    fixes = []
    for number, fix in enumerate(finding.remediations):
        if number and fix.summary.startswith("also "):
            fixes.append(("also", replace(fix, summary=fix.summary.removeprefix("also "))))
        else:
            fixes.append(("or" if number else "fix", fix))
    return fixes


def unchecked_lines(report: Report) -> list[str]:
    several = len(report.targets) > 1
    return [
        printable(f"{target.path}: {line}" if several else line)
        for target in report.targets
        for line in target.unchecked
    ]


def side_notes(report: Report) -> list[tuple[str, str]]:
    """Labelled lines on what was hidden, what was verified, and what the configuration should no longer hold."""
    notes = [("config", printable(line)) for line in (report.configuration, *report.notices) if line]
    counts_hidden = report.hidden
    reasons = {
        "by the baseline": counts_hidden.baseline,
        "by ignores": counts_hidden.ignored,
        "by rules that are off": counts_hidden.rule_off,
    }
    if hidden := [f"{plural(number, 'finding')} {reason}" for reason, number in reasons.items() if number]:
        notes.append(("hidden", ", ".join(hidden)))
    if loaded := [target.loaded for target in report.targets if target.loaded is not None]:
        verdicts = [finding.verified for finding in report.findings]
        counts = f"{verdicts.count('confirmed')} confirmed, {verdicts.count('contradicted')} contradicted"
        notes.append(("verified", f"tried to load {plural(sum(loaded), 'file')}; of the findings, {counts}"))
    return notes


def all_notes(report: Report) -> list[tuple[str, str]]:
    return [*(("not checked", line) for line in unchecked_lines(report)), *side_notes(report)]
