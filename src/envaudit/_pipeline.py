"""The stages, from arguments to findings. Every command runs them here, and so does each dry run of `fix`."""

from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property, partial

from msgspec import Struct
from msgspec.structs import replace

from envaudit._config.policy import Policy, with_configured_options
from envaudit._config.required_names import RequiredNames
from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.diagnose import diagnose
from envaudit._model.environment import Environment
from envaudit._model.errors import EnvauditError
from envaudit._model.options import ScanOptions
from envaudit._model.package import normalise
from envaudit._model.readings import KeptReadings
from envaudit._model.report import SEVERITIES, Finding, Severity
from envaudit._rules.dockerfile import in_the_dockerfile, softened
from envaudit._rules.findings import Match, finding_of, matches
from envaudit._simulation.simulate import simulate
from envaudit._targets.opening import OpenTarget, machine_names, machine_opener, open_target, targets_of

Progress = Callable[[str, int, int], None]  # the target, and how many of its binaries are done of how many


class DiagnosedFinding(Struct, frozen=True, eq=False):
    """A finding, with what lies behind it."""

    finding: Finding
    match: Match | None = None  # None for one that only a real load has shown

    @property
    def cause(self) -> Cause | None:
        """None for a rule that is about something else, as most policies are."""
        item = self.match.record.item if self.match else None
        return item if isinstance(item, Cause) else None

    def is_at_least(self, severity: Severity) -> bool:
        return _is_at_least(self.finding.severity, severity)

    def is_like(self, other: "DiagnosedFinding") -> bool:
        """Whether they are one problem. Another version has other files, so the fingerprints may differ."""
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
        packages = self.finding.package, self.finding.provider
        return self.finding.rule, *(package and normalise(package.name) for package in packages)


class ScanResult:
    """One environment, loaded as its processes would load it. The rules are applied only if findings are asked for."""

    def __init__(
        self,
        target: OpenTarget,
        environment: Environment,
        policy: Policy,
        progress: Callable[[int, int], None] = lambda done, total: None,
        original: AuditContext | None = None,
        witnessed: Sequence[Cause] = (),
    ) -> None:
        """`witnessed` has the causes of an error that the user has seen."""
        self.target = target
        self.witnessed = witnessed
        self.policy = policy
        knowledge = policy.rule_set.knowledge
        self.context = AuditContext(simulate(environment, knowledge, progress), knowledge, original)
        self._diagnosed: dict[Severity, list[DiagnosedFinding]] = {}
        self._by_subject: dict[Severity, dict[Hashable, list[DiagnosedFinding]]] = {}

    @property
    def findings(self) -> list[Finding]:
        """In the order of a report."""
        return sorted((diagnosed.finding for diagnosed in self.at_least("note")), key=_place_in_a_report)

    def take_as_witnessed(self, causes: Sequence[Cause]) -> None:
        """The findings are then worked out again, from the same simulation."""
        self.witnessed, self._diagnosed, self._by_subject = causes, {}, {}
        vars(self).pop("_matches", None)

    def at_least(self, severity: Severity) -> list[DiagnosedFinding]:
        """Milder findings are not put into words, which saves each dry run some time."""
        if severity not in self._diagnosed:
            severe = [match for match in self._matches if _is_at_least(match.severity, severity)]
            self._diagnosed[severity] = [
                DiagnosedFinding(in_the_dockerfile(finding_of(match), match), match) for match in severe
            ]
        return self._diagnosed[severity]

    def current(self, earlier: DiagnosedFinding, at_least: Severity) -> DiagnosedFinding | None:
        """What has become of a finding of another result. None if it is gone, or milder than this."""
        if at_least not in self._by_subject:
            self._by_subject[at_least] = {}
            for found in self.at_least(at_least):
                self._by_subject[at_least].setdefault(found.subject, []).append(found)
        alike = [found for found in self._by_subject[at_least].get(earlier.subject, ()) if found.is_like(earlier)]
        same = [found for found in alike if found.finding.fingerprint == earlier.finding.fingerprint]
        return next(iter(same or alike), None)

    def new_since(self, earlier: "ScanResult", at_least: Severity) -> list[DiagnosedFinding]:
        """The findings that were not there, or were milder. The most severe come first."""
        new = [found for found in self.at_least(at_least) if not earlier.current(found, found.finding.severity)]
        return by_severity(new)

    @cached_property
    def _matches(self) -> list[Match]:
        causes = diagnose(self.context)
        if self.witnessed:
            from envaudit._diagnosis.witnessed import with_witnessed  # only `fix --error` has a use for it

            causes = with_witnessed(causes, self.witnessed, self.context)
        rules = self.policy.active_rules({cause.id for cause in causes})
        return list(map(_with_final_severity, matches(rules, self.context, causes)))


def _with_final_severity(match: Match) -> Match:
    is_witnessed = match.own_cause is not None and match.own_cause.impact.usage.is_witnessed
    return replace(match, severity="error") if is_witnessed else softened(match)


@contextmanager
def scanned(
    arguments: Sequence[str],
    options: ScanOptions,
    policy: Policy,
    progress: Progress | None = None,
    keeps_targets_open: bool = False,
    checks_required_names: bool = True,
) -> Iterator[Iterator[ScanResult]]:
    """A result for each environment on each machine, one at a time.

    A target is closed once the next is taken or, with `keeps_targets_open`, when the block ends. What is read
    of its files is then kept too, for scanning it again.
    """
    report_progress = progress or (lambda label, done, total: None)
    options = replace(with_configured_options(options, policy), all_targets=arguments)
    required = RequiredNames()

    def results(until_the_end: ExitStack) -> Generator[ScanResult, None, None]:
        targets, names = targets_of(arguments, options), machine_names(options)
        # An image is slow to open, so several targets share it.
        shared = {name: machine_opener(name, options, until_the_end) for name in names if name and targets[1:]}
        for target, name in ((target, name) for target in targets for name in names):
            advance = partial(report_progress, target.typed)
            advance(0, 0)
            with ExitStack() as until_the_next:
                stack = until_the_end if keeps_targets_open else until_the_next
                on = shared.get(name) or machine_opener(name, options, stack) if name else None
                opened = open_target(target, on, options, stack)
                if keeps_targets_open:
                    opened = replace(opened, machine=replace(opened.machine, readings=KeptReadings()))
                for environment in opened.environments():
                    result = ScanResult(opened, environment, policy, advance)
                    required.look_at(result.context)
                    yield result
        if checks_required_names:
            required.refuse_unmatched()

    try:
        with ExitStack() as stack, closing(results(stack)) as found:
            yield found
    except OSError as error:
        file = error.filename or "a file"
        raise EnvauditError(f"{file} could not be read during the scan: {error.strerror}") from None


def by_severity(findings: Sequence[DiagnosedFinding]) -> list[DiagnosedFinding]:
    return sorted(findings, key=lambda found: (SEVERITIES.index(found.finding.severity), found.finding.message))


def _is_at_least(severity: Severity, threshold: Severity) -> bool:
    return SEVERITIES.index(severity) <= SEVERITIES.index(threshold)


def _place_in_a_report(finding: Finding) -> tuple[str, str, list[str], str]:
    return finding.package.name.lower() if finding.package else "", finding.rule, finding.files, finding.message
