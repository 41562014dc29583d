"""What explains each error in a pasted text: a finding, or else what the text and the target's files show."""

import posixpath
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.causes.files.cpu_too_old import CpuTooOld
from envaudit._diagnosis.causes.libraries.library_off_path import LibraryOffPath
from envaudit._diagnosis.causes.reported.reported_error import ReportedError
from envaudit._diagnosis.causes.symbols.cxx_abi_mismatch import CxxAbiMismatch
from envaudit._diagnosis.causes.symbols.underlinked import Underlinked
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.link_flags import link_flags
from envaudit._diagnosis.messages import (
    BUILDS_DIFFER,
    ILLEGAL_INSTRUCTION,
    NO_MODULE,
    REGISTERED_TWICE,
    SYMBOL_NOT_FOUND,
    UNKNOWN_ERROR,
)
from envaudit._diagnosis.witnessed import BEING_LOADED
from envaudit._explain.absent_modules import look_for_helper, look_for_module
from envaudit._explain.catalogue import cause_proven_by, effect_of
from envaudit._explain.crashes import candidates, is_placed_by_its_stack
from envaudit._explain.dead_ends import next_step, what_was_checked
from envaudit._explain.hardware import lacking_instructions, on_the_texts_processor
from envaudit._explain.lacking_names import lacking_attribute, lacking_function
from envaudit._explain.leads import FIX_WITH_THE_TEXT, Lead, failure_of
from envaudit._explain.loading import Loading, Tie
from envaudit._explain.misfits import module_of_another_build, refused_package, unmet_requirement
from envaudit._explain.registrars import other_registrar
from envaudit._explain.relevance import explaining
from envaudit._explain.suspects import Suspect
from envaudit._explain.symptoms import NO_ERROR, Clues, Symptom, is_load_error
from envaudit._fixes.shell import POSIX
from envaudit._fixes.windows_shells import CMD
from envaudit._model.binary import Binary
from envaudit._model.errors import EnvauditError
from envaudit._model.names import bare_name, base_name
from envaudit._model.report import Detail, Finding, Reason, Remediation
from envaudit._model.text import encodable, printable
from envaudit._queries.symbol import find_symbol, first_exporter
from envaudit._symbols.mangling import cxx_abi, readable

ASK_EXPLAIN = "give the text to `envaudit explain`, which shows what is known of the cause"
MAX_SEARCHES = 5
MAX_HOLDERS = 3
ABI_FLAGS = {"new": "-D_GLIBCXX_USE_CXX11_ABI=1", "old": "-D_GLIBCXX_USE_CXX11_ABI=0", "libc++": "-stdlib=libc++"}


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
    next: str | None = None  # what to look at, if there is no cause


class Explanation(Struct, frozen=True):
    targets: list[str]
    errors: list[LoadError]
    findings: list[Finding]


class Explainer:
    def __init__(self, clues: Clues) -> None:
        self._clues = clues
        self._errors = {symptom: _from_text(symptom, clues) for symptom in clues.symptoms}
        self._native: set[Symptom] = set()  # the vague errors that the files show to be about native code
        self._targets: list[str] = []
        self._suspects: list[Suspect] = []
        self._reported: dict[Symptom, tuple[AuditContext, ReportedError]] = {}  # for `fix`, if no finding is the cause
        self._contexts: dict[Loading, AuditContext] = {}
        self._checked: dict[Symptom, list[Detail]] = {}  # what to say if no cause is found

    def look_at(self, context: AuditContext, findings: Iterable[tuple[Finding, Cause | None]]) -> None:
        self._targets.append(encodable(context.environment.label))
        loading = Loading(context, self._clues)
        self._contexts[loading] = context
        self._suspects += [Suspect(finding, cause, loading, loading.tie(cause)) for finding, cause in findings]
        unexplained = [symptom for symptom in self._errors if not explaining(symptom, self._clues, self._suspects)]
        for symptom in unexplained[:MAX_SEARCHES]:
            error = self._errors[symptom]
            if symptom.name and symptom.kind.id in ("symbol", "link-symbol"):
                _search_symbol(error, symptom.name, context)
            elif symptom.name and symptom.kind.id in ("library", "link-library"):
                _search_library(error, symptom.name, context)
            lead = None if error.cause else _lead(symptom, self._clues, context, loading)
            self._follow(symptom, lead)
            if lead and lead.to_plan_for:
                self._reported[symptom] = context, lead.to_plan_for
            elif symptom not in self._reported or (loading.packages and not self._reported[symptom][1].impact.package):
                self._reported[symptom] = context, _without_a_lead(context, loading, symptom, error, lead)
            if symptom.kind is UNKNOWN_ERROR and loading.files:
                self._native.add(symptom)
            if symptom not in self._checked or loading.likely_files:
                rivals = candidates(symptom, self._suspects) if symptom.is_crash and not loading.files else []
                self._checked[symptom] = what_was_checked(context, loading, symptom, rivals)
                error.next = next_step(context, loading, symptom, self._clues)

    def conclude(self) -> Explanation:
        if not self._targets:
            for symptom in [symptom for symptom in self._errors if symptom.kind is NO_MODULE][:MAX_SEARCHES]:
                self._follow(symptom, _missing_module(symptom, self._clues, None, None))
        shown: dict[str, Finding] = {}
        for symptom, error in self._errors.items():
            if found := explaining(symptom, self._clues, self._suspects):
                error.cause, error.findings = found[0].finding.rule, [one.finding.fingerprint for one in found]
                for one in found:
                    shown.setdefault(one.finding.fingerprint, _with_the_way_to_fix(_as_witnessed(symptom, one), one))
            if error.cause:
                error.next = None
            else:
                error.details += self._checked.get(symptom, [])
        errors = [
            error
            for symptom, error in self._errors.items()
            if error.findings or symptom in self._native or is_load_error(symptom)
        ]
        in_order = dict.fromkeys(fingerprint for error in errors for fingerprint in error.findings)
        return Explanation(self._targets, errors, [shown[fingerprint] for fingerprint in in_order])

    def to_plan_for(self) -> list[tuple[AuditContext, Cause]]:
        """The causes of the findings that explain the errors or, where there are none, the main error itself."""
        explanation = self.conclude()
        if not explanation.errors:
            raise EnvauditError(NO_ERROR)
        fingerprints = {finding.fingerprint for finding in explanation.findings}
        suspects = [one for one in self._suspects if one.finding.fingerprint in fingerprints]
        if suspects:
            return [(self._contexts[one.loading], one.cause) for one in suspects if one.loading and one.cause]
        shown = [symptom for symptom in self._reported if self._errors[symptom] in explanation.errors]
        symptom = min(shown or self._reported, key=lambda symptom: not self._errors[symptom].cause)
        (context, reported), error = self._reported[symptom], self._errors[symptom]
        is_named = reported.impact.package is None or reported.failing in error.meaning
        summary = error.meaning if is_named else f"{reported.failing}: {error.meaning}"
        advice = error.fix if error.cause and error.fix and FIX_WITH_THE_TEXT not in error.fix else ASK_EXPLAIN
        return [(context, replace(reported, summary=summary, by_hand=advice))]

    def _follow(self, symptom: Symptom, lead: Lead | None) -> None:
        if lead:
            error = self._errors[symptom]
            error.details += lead.details
            error.cause, error.fix = lead.cause, lead.fix
            error.meaning = printable(lead.summary or error.meaning)
            self._native.add(symptom)


def _lead(symptom: Symptom, clues: Clues, context: AuditContext, loading: Loading) -> Lead | None:
    kind, exception = symptom.kind, clues.exception
    if kind is SYMBOL_NOT_FOUND and symptom.name:
        return lacking_function(context, loading, symptom)
    if kind is ILLEGAL_INSTRUCTION:
        return lacking_instructions(context, loading)
    if kind is REGISTERED_TWICE and symptom.name:
        return other_registrar(context, loading, symptom.name)
    if kind not in (NO_MODULE, BUILDS_DIFFER, UNKNOWN_ERROR):
        return None
    if lead := lacking_attribute(context, loading, exception):
        return module_of_another_build(context, loading, symptom, clues) or lead
    if kind is NO_MODULE:
        return _missing_module(symptom, clues, context, loading)
    lead = unmet_requirement(context, loading, exception, says_so=kind is BUILDS_DIFFER)
    if kind is BUILDS_DIFFER:
        lead = lead or module_of_another_build(context, loading, symptom, clues)
    return lead or refused_package(context, loading, exception)


def _without_a_lead(
    context: AuditContext, loading: Loading, symptom: Symptom, error: LoadError, lead: Lead | None
) -> ReportedError:
    """A crash or a refusal in a package's native code may be its bug.

    That is unlikely where a lead puts the cause with the user, or where the loader's error does not happen here.
    """
    is_the_users = lead is not None and lead.cause is not None
    may_be_a_bug = not is_the_users and (is_placed_by_its_stack(symptom) or error.cause is not None)
    return ReportedError(impact=failure_of(context, loading.native_package), may_be_a_bug=may_be_a_bug)


def _missing_module(
    symptom: Symptom, clues: Clues, context: AuditContext | None, loading: Loading | None
) -> Lead | None:
    name = symptom.name or ""
    absence = look_for_module(name, clues.python_files, context, loading.raising_package if loading else None)
    return absence if absence and absence.cause else look_for_helper(name, context, loading) or absence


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


def _search_symbol(error: LoadError, name: str, context: AuditContext) -> None:
    search = find_symbol(context, name)
    exporters = [holder for use in search.symbols for holder in use.exported_by][:MAX_HOLDERS]
    hiders = [holder for use in search.symbols for holder in use.hidden_in][:MAX_HOLDERS]
    error.details += [Detail("found", printable(holder.short_path)) for holder in exporters]
    error.details += [Detail("hidden", printable(holder.short_path)) for holder in hiders]
    near = [] if exporters else [use for use in search.near_misses if use.difference != "a similar name"]
    for use in near[:MAX_HOLDERS]:
        text = f"{use.demangled} in {use.exported_by[0].short_path} ({use.difference})"
        error.details.append(Detail("similar", printable(text)))
    twin_abi = (cxx_abi(near[0].name) or "old") if near and near[0].difference == "another C++ ABI" else None
    # That some file exports the symbol settles a linker's error. It does not settle a loader's, since the process that
    # failed may have loaded other files than we think.
    if exporters and error.kind == "link-symbol":
        exported = next(use.name for use in search.symbols if use.exported_by)
        error.cause, error.fix = Underlinked.id, _link_advice(context, first_exporter(context, exported))
    elif twin_abi and twin_abi != cxx_abi(name):
        error.cause, error.fix = CxxAbiMismatch.id, f"rebuild what needs it with {ABI_FLAGS[twin_abi]}"


def _search_library(error: LoadError, name: str, context: AuditContext) -> None:
    wanted = bare_name(name)
    copies = [binary for file, binary in context.libraries if bare_name(file.name) == wanted]
    for copy in sorted(copies, key=lambda copy: copy.name != base_name(name))[:MAX_HOLDERS]:
        error.details.append(Detail("found", printable(context.environment.short_path(copy.path))))
    is_relative = "/" in name and not name.startswith(("/", "@")) and name[1:2] != ":"
    if is_relative and any(copy.path.endswith(posixpath.normpath(f"/{name}")) for copy in copies):
        error.details.append(Detail("why", "it is asked for by a path that starts at the working directory"))
        error.cause = LibraryOffPath.id
        error.fix = "open it by its full path; if a package chooses the path, try another version of that package"
    elif copies and error.kind == "link-library":
        error.cause, error.fix = LibraryOffPath.id, _link_advice(context, copies[0])


def _link_advice(context: AuditContext, library: Binary) -> str:
    if library.format == "pe":
        return f"link with the import library of {CMD.quote(library.name)}"
    return "link with " + POSIX.words(link_flags(context.environment, library))
