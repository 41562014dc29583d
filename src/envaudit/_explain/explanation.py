"""What explains each error in a pasted text: a finding, or else what the text and the target's files show."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.causes.files.cpu_too_old import CpuTooOld
from envaudit._diagnosis.causes.reported.reported_error import ReportedError, SuspectedBug
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.messages import (
    BUILDS_DIFFER,
    LIBRARY_NOT_FOUND,
    NO_MODULE,
    OPENING_FAILED,
    REGISTERED_TWICE,
    UNKNOWN_ERROR,
)
from envaudit._diagnosis.witnessed import BEING_LOADED
from envaudit._explain.catalogue import cause_proven_by, effect_of
from envaudit._explain.crashes import candidates
from envaudit._explain.dead_ends import next_step, what_was_checked
from envaudit._explain.hardware import on_the_texts_processor
from envaudit._explain.leads import Lead
from envaudit._explain.loading import Loading
from envaudit._explain.relevance import explaining
from envaudit._explain.searches import ABI_FLAGS
from envaudit._explain.suspects import Suspect, Tie, tie_of
from envaudit._explain.symptoms import NO_ERROR, Clues, Symptom, is_load_error
from envaudit._explain.unexplained import lead_for, missing_module, to_plan_for
from envaudit._model.errors import EnvauditError
from envaudit._model.names import library_key
from envaudit._model.report import Detail, Finding, Reason, Remediation
from envaudit._model.text import encodable, printable
from envaudit._symbols.mangling import cxx_abi, readable

FIX_WITH_THE_TEXT = "give this text to `envaudit fix --error`"
ASK_EXPLAIN = "give the text to `envaudit explain`, which shows what is known of the cause"
MAX_SEARCHES = 5


class LoadError(Struct):
    kind: str
    meaning: str
    name: str | None
    files: list[str]
    details: list[Detail]
    unknown: str | None  # what the text cannot tell
    cause: str | None = None  # a rule's id, or one of those in `absent_modules`, `misfits` and `registrars`
    fix: str | None = None
    findings: list[str] = []  # their fingerprints
    next: str | None = None  # what to look at if there is no cause, or else how to get a plan for the fix


class Explanation(Struct, frozen=True):
    targets: list[str]
    errors: list[LoadError]
    findings: list[Finding]


class Unexplained(Struct, frozen=True):
    """An error that no finding explained when one environment was looked at."""

    symptom: Symptom
    lead: Lead | None
    loading: Loading

    @property
    def reported(self) -> ReportedError:
        return to_plan_for(self.symptom, self.lead, self.loading.context, self.loading)

    @property
    def has_a_plan(self) -> bool:
        return any(not fix.is_last_resort for fix in self.reported.fixes(self.loading.context))


class Explainer:
    def __init__(self, clues: Clues) -> None:
        self._clues = clues
        self._errors = {symptom: _from_text(symptom, clues) for symptom in clues.symptoms}
        self._native: set[Symptom] = set()  # the vague errors that the files show to be about native code
        self._targets: list[str] = []
        self._suspects: list[Suspect] = []
        self._unexplained: list[Unexplained] = []
        self._checked: dict[Symptom, list[Detail]] = {}  # what to say if no cause is found

    def look_at(self, context: AuditContext, findings: Iterable[tuple[Finding, Cause | None]]) -> None:
        self._targets.append(encodable(context.environment.label))
        loading = Loading(context, self._clues)
        self._suspects += [Suspect(finding, cause, loading, tie_of(cause, loading)) for finding, cause in findings]
        unexplained = [symptom for symptom in self._errors if not explaining(symptom, self._clues, self._suspects)]
        for symptom in unexplained[:MAX_SEARCHES]:
            error = self._errors[symptom]
            # Some messages prove their cause, but do not say whose it is.
            is_settled = error.cause and (error.cause != cause_proven_by(symptom.kind) or symptom.files)
            lead = None if is_settled else lead_for(symptom, self._clues, context, loading)
            self._follow(symptom, lead)
            if cause_proven_by(symptom.kind) and not error.files:
                error.files = [encodable(context.environment.short_path(file.path)) for file in loading.files]
                if error.meaning == symptom.kind.meaning and loading.files and (owner := loading.files[0].owner):
                    error.meaning = printable(f"{owner.label}: {error.meaning}")
            self._unexplained.append(Unexplained(symptom, lead, loading))
            if symptom.kind is UNKNOWN_ERROR and loading.files:
                self._native.add(symptom)
            if symptom not in self._checked or loading.likely_files:
                rivals = candidates(symptom, self._suspects) if symptom.is_crash and not loading.files else []
                self._checked[symptom] = what_was_checked(context, loading, symptom, rivals)
                error.next = next_step(context, loading, symptom, self._clues)

    def conclude(self) -> Explanation:
        if not self._targets:
            for symptom in [symptom for symptom in self._errors if symptom.kind is NO_MODULE][:MAX_SEARCHES]:
                self._follow(symptom, missing_module(symptom, self._clues, None, None))
        shown: dict[str, Finding] = {}
        for symptom, error in self._errors.items():
            if found := explaining(symptom, self._clues, self._suspects):
                error.cause, error.findings = found[0].finding.rule, [one.finding.fingerprint for one in found]
                for one in found:
                    shown.setdefault(one.finding.fingerprint, _with_the_way_to_fix(_as_witnessed(symptom, one), one))
            if error.cause:
                has_a_plan = not found and any(one.has_a_plan for one in self._unexplained if one.symptom == symptom)
                error.next = f"{FIX_WITH_THE_TEXT}, which makes a plan" if has_a_plan else None
            else:
                error.details += self._checked.get(symptom, [])
        native = {
            symptom: error
            for symptom, error in self._errors.items()
            if error.findings or symptom in self._native or is_load_error(symptom)
        }
        if any(one.tie is Tie.FILE and one.finding.fingerprint in shown for one in self._suspects):
            # A package that could not load a file often adds a guess of its own at the reason.
            native = {one: error for one, error in native.items() if error.cause or one.kind is not BUILDS_DIFFER}
        errors = _without_other_spellings(native)
        in_order = dict.fromkeys(fingerprint for error in errors for fingerprint in error.findings)
        return Explanation(self._targets, errors, [shown[fingerprint] for fingerprint in in_order])

    def causes_to_fix(self) -> list[tuple[AuditContext, Cause]]:
        """Those of the findings that explain the errors or, where there are none, the main error itself."""
        explanation = self.conclude()
        fingerprints = {finding.fingerprint for finding in explanation.findings}
        suspects = (one for one in self._suspects if one.finding.fingerprint in fingerprints)
        if causes := [(one.loading.context, one.cause) for one in suspects if one.loading and one.cause]:
            return causes
        shown = [one for one in self._unexplained if self._errors[one.symptom] in explanation.errors]
        if not shown:
            raise EnvauditError(NO_ERROR)
        main = max(shown, key=self._telling)
        reported, error = main.reported, self._errors[main.symptom]
        if isinstance(reported, SuspectedBug) and (certain := self._certain_failures(main.loading)):
            return certain  # no guess is worth making while the package cannot load anyway
        is_named = reported.impact.package is None or reported.failing in error.meaning
        summary = error.meaning if is_named else f"{reported.failing}: {error.meaning}"
        by_hand = error.fix if error.cause and error.fix else ASK_EXPLAIN
        return [(main.loading.context, replace(reported, summary=summary, by_hand=by_hand))]

    def _certain_failures(self, loading: Loading) -> list[tuple[AuditContext, Cause]]:
        """Those of the files that were being loaded."""
        causes = (
            one.cause for one in self._suspects if one.loading is loading and one.tie is Tie.FILE and one.is_required
        )
        return [(loading.context, cause) for cause in causes if cause and cause.effect.always_fails]

    def _telling(self, one: Unexplained) -> tuple[bool, ...]:
        """The error whose cause is known comes first, in the environment that shows it or that the text names."""
        return bool(one.lead and one.lead.cause), bool(self._errors[one.symptom].cause), bool(one.loading.packages)

    def _follow(self, symptom: Symptom, lead: Lead | None) -> None:
        if lead:
            error = self._errors[symptom]
            error.details += lead.details
            error.cause, error.fix = lead.cause, lead.fix
            error.meaning = printable(lead.summary or error.meaning)
            self._native.add(symptom)


def _without_other_spellings(errors: dict[Symptom, LoadError]) -> list[LoadError]:
    """Code that tries several names for a library may report each. The one whose cause is best known stands for all."""
    keys = {
        one: library_key(one.name) for one in errors if one.name and one.kind in (LIBRARY_NOT_FOUND, OPENING_FAILED)
    }
    best: dict[str, LoadError] = {}
    for symptom in sorted(keys, key=lambda symptom: not errors[symptom].findings):
        if errors[symptom].cause:
            best.setdefault(keys[symptom], errors[symptom])
    return [error for one, error in errors.items() if error.findings or best.get(keys.get(one, ""), error) is error]


def _as_witnessed(symptom: Symptom, suspect: Suspect) -> Finding:
    """The scan may have found nothing that loads the file, but the error shows that something did."""
    finding, cause = suspect.finding, suspect.cause
    if isinstance(cause, CpuTooOld):
        finding = on_the_texts_processor(finding, cause, symptom, is_imported=suspect.tie is not Tie.UNKNOWN)
    has_struck = effect_of(finding.rule).always_fails or suspect.tie is Tie.FILE
    if finding.reason is None or finding.reason.role == "required" or not has_struck:
        return finding
    details = [detail for detail in finding.details if detail.label != "affects"]
    reason = Reason("required", BEING_LOADED)
    return replace(finding, severity="error", details=details, reason=reason)


def _with_the_way_to_fix(finding: Finding, suspect: Suspect) -> Finding:
    """`fix` plans only for errors. So for what a scan takes to be milder, it has to be given the text."""
    if suspect.finding.severity == "error" or suspect.cause is None or suspect.cause.impact.package is None:
        return finding
    others = [one for one in finding.remediations if "`envaudit fix" not in one.summary]
    pointer = Remediation(f"{FIX_WITH_THE_TEXT}: a scan alone does not take this for an error")
    return replace(finding, remediations=[*others, pointer])


def _from_text(symptom: Symptom, clues: Clues) -> LoadError:
    kind, name = symptom.kind, symptom.name
    details = []
    if name and kind.id in ("symbol", "link-symbol"):
        details.append(Detail("needs", printable(readable(name))))
        if abi := cxx_abi(name):
            details.append(Detail("abi", f"{abi}: what needs it was built with {ABI_FLAGS[abi]}"))
    elif name:
        details.append(Detail("twice" if kind is REGISTERED_TWICE else "needs", printable(name)))
    in_frame = clues.stack.native_file if symptom.is_crash else None
    files = [encodable(path) for path in dict.fromkeys([in_frame] if in_frame else symptom.files)]
    cause = cause_proven_by(kind)
    return LoadError(
        kind.id,
        kind.meaning,
        name and encodable(name),
        files,
        details,
        kind.unknown,
        cause,
        kind.advice,
        next=next_step(None, None, symptom, clues),
    )
