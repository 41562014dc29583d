"""An environment with its findings: as it is, or as it would be after some steps."""

from collections.abc import Hashable, Sequence
from functools import cached_property

from msgspec import Struct

from envaudit._config.policy import Policy
from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.diagnose import diagnose
from envaudit._diagnosis.remedies import Remedy
from envaudit._model.report import SEVERITIES, Finding, Remediation, Severity
from envaudit._rules.findings import advice_without_installers, finding_of, matches
from envaudit._scanners.machine import Machine
from envaudit._scanners.target import TargetOptions


class Trouble(Struct, frozen=True, eq=False):
    """A finding, with what lies behind it."""

    finding: Finding
    cause: Cause | None = None  # None for a rule that is about something else, as most policies are
    advice: Sequence[Remediation] = ()  # the rule's own fixes, apart from those that the planner works out itself

    @property
    def remedies(self) -> Sequence[Remedy]:
        return self.cause.remedies() if self.cause else ()

    def is_at_least(self, severity: Severity) -> bool:
        return SEVERITIES.index(self.finding.severity) <= SEVERITIES.index(severity)

    def is_like(self, other: "Trouble") -> bool:
        """Whether they are one problem. Another release has other files, so the fingerprints may differ."""
        ours, theirs = self.finding, other.finding
        if ours.fingerprint == theirs.fingerprint:
            return True
        if self.subject != other.subject:
            return False
        lack_the_same = not set(ours.missing).isdisjoint(theirs.missing) or not (ours.missing or theirs.missing)
        return lack_the_same and (ours.package is not None or not set(ours.files).isdisjoint(theirs.files))

    @property
    def subject(self) -> Hashable:
        """Its rule, and the packages that it is between."""
        package, provider = self.finding.package, self.cause.provider if self.cause else None
        return self.finding.rule, package.name.lower() if package else None, provider.key if provider else None


class Situation(Struct, eq=False, dict=True):
    machine: Machine
    options: TargetOptions
    context: AuditContext
    troubles: Sequence[Trouble]

    def current(self, trouble: Trouble, at_least: Severity) -> Trouble | None:
        """What has become of a trouble of an earlier situation. None if it is gone, or milder than this."""
        related = self._by_subject.get(trouble.subject, ())
        alike = [found for found in related if found.is_like(trouble) and found.is_at_least(at_least)]
        same = (found for found in alike if found.finding.fingerprint == trouble.finding.fingerprint)
        return next(same, alike[0]) if alike else None

    def new_since(self, earlier: "Situation", at_least: Severity) -> list[Trouble]:
        """The troubles that were not there, or were milder."""
        grave = (trouble for trouble in self.troubles if trouble.is_at_least(at_least))
        return [trouble for trouble in grave if not earlier.current(trouble, trouble.finding.severity)]

    @cached_property
    def _by_subject(self) -> dict[Hashable, list[Trouble]]:
        found: dict[Hashable, list[Trouble]] = {}
        for trouble in self.troubles:
            found.setdefault(trouble.subject, []).append(trouble)
        return found


def judge(machine: Machine, options: TargetOptions, context: AuditContext, policy: Policy) -> Situation:
    causes = diagnose(context)
    troubles = [
        Trouble(
            finding_of(match),
            match.record.item if isinstance(match.record.item, Cause) else None,
            advice_without_installers(match),
        )
        for match in matches(policy.active_rules({cause.id for cause in causes}), context, causes)
        if match.severity != "note" or policy.fail_on == "note"
    ]
    troubles.sort(key=lambda trouble: (SEVERITIES.index(trouble.finding.severity), trouble.finding.message))
    return Situation(machine, options, context, troubles)
