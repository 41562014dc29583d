"""The result of a scan. Its fields are those of the JSON report."""

from typing import Literal

from msgspec import Struct

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


class PackageId(Struct, frozen=True):
    name: str
    version: str | None


class Detail(Struct, frozen=True):
    """A labelled line of evidence."""

    label: str
    text: str


class Remediation(Struct, frozen=True):
    summary: str
    command: str | None = None


class Finding(Struct, frozen=True, kw_only=True):
    """One root cause, however many files and symbols it breaks."""

    rule: str
    severity: Severity
    target: str
    package: PackageId | None
    files: list[str]
    missing: list[str]
    related: list[str]
    message: str
    details: list[Detail]
    remediations: list[Remediation]
    fingerprint: str
    chain: list[str] = []  # how the first failing file comes to be loaded


class Target(Struct, frozen=True, kw_only=True):
    path: str
    kind: str
    platform: str
    python: str | None = None
    packages: int = 0
    binaries: int
    unchecked: list[str]


class Report(Struct, frozen=True, kw_only=True):
    """What `envaudit.scan` returns: the targets, and their findings with the gravest first."""

    schema: Literal[1] = 1
    targets: list[Target]
    findings: list[Finding]


def count(report: Report, severity: Severity) -> int:
    return sum(finding.severity == severity for finding in report.findings)


def has_finding_at(report: Report, threshold: str) -> bool:
    """Whether anything is at or above a severity. Nothing is at `never`."""
    return threshold in SEVERITIES and any(
        SEVERITIES.index(finding.severity) <= SEVERITIES.index(threshold) for finding in report.findings
    )
