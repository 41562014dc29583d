"""What explains each error in a pasted text: a finding, or else what the text and the target's files show."""

import posixpath
from collections.abc import Sequence

from msgspec import Struct

from envaudit._diagnosis.causes.libraries.library_off_path import LibraryOffPath
from envaudit._diagnosis.causes.symbols.cxx_abi_mismatch import CxxAbiMismatch
from envaudit._diagnosis.causes.symbols.hidden_symbol import HiddenSymbol
from envaudit._diagnosis.causes.symbols.underlinked import Underlinked
from envaudit._diagnosis.context import AuditContext
from envaudit._explain.catalogue import cause_proven_by
from envaudit._explain.relevance import explaining
from envaudit._explain.symptoms import Clues, Symptom, is_load_error
from envaudit._model.names import base_name, stem
from envaudit._model.report import Detail, Finding
from envaudit._model.text import encodable, printable
from envaudit._queries.symbol import find_symbol
from envaudit._rules.language.templates import quote
from envaudit._symbols.mangling import cxx_abi, readable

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
    cause: str | None = None  # a rule's id
    fix: str | None = None
    findings: list[str] = []  # their fingerprints


class Explanation(Struct, frozen=True):
    targets: list[str]
    errors: list[LoadError]
    findings: list[Finding]


class Explainer:
    def __init__(self, clues: Clues) -> None:
        self._clues = clues
        self._errors = {symptom: _from_text(symptom) for symptom in clues.symptoms}
        self._targets: list[str] = []
        self._findings: list[Finding] = []

    def look_at(self, context: AuditContext, findings: Sequence[Finding]) -> None:
        self._targets.append(encodable(context.environment.label))
        self._findings += findings
        unexplained = [symptom for symptom in self._errors if not explaining(symptom, self._clues, self._findings)]
        for symptom in unexplained[:MAX_SEARCHES]:
            if symptom.name and symptom.kind.id in ("symbol", "link-symbol"):
                _search_symbol(self._errors[symptom], symptom.name, context)
            elif symptom.name and symptom.kind.id in ("library", "link-library"):
                _search_library(self._errors[symptom], symptom.name, context)

    def conclude(self) -> Explanation:
        shown: list[Finding] = []
        for symptom, error in self._errors.items():
            if found := explaining(symptom, self._clues, self._findings):
                error.cause, error.findings = found[0].rule, [finding.fingerprint for finding in found]
                shown += [finding for finding in found if finding not in shown]
        errors = [error for symptom, error in self._errors.items() if error.findings or is_load_error(symptom)]
        return Explanation(self._targets, errors, shown)


def _from_text(symptom: Symptom) -> LoadError:
    kind, name = symptom.kind, symptom.name
    details = []
    if name and kind.id in ("symbol", "link-symbol"):
        details.append(Detail("needs", printable(readable(name))))
        if abi := _abi(name):
            details.append(Detail("abi", f"{abi}: what needs it was built with {ABI_FLAGS[abi]}"))
    elif name:
        details.append(Detail("needs", printable(name)))
    files = [encodable(path) for path in dict.fromkeys(symptom.files)]
    cause = cause_proven_by(kind)
    return LoadError(kind.id, kind.meaning, name and encodable(name), files, details, kind.unknown, cause, kind.advice)


def _abi(name: str) -> str | None:
    """A linker prints names demangled."""
    return "libc++" if "std::__1::" in name else cxx_abi(name)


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
    # That some file has a symbol settles a linker's error, but not a loader's: we may not have seen what was loaded.
    if exporters and error.kind == "link-symbol":
        error.cause, error.fix = Underlinked.id, f"link with {_link_flags(exporters[0].file, context)}"
    elif near and near[0].difference == "another C++ ABI" and (abi := cxx_abi(near[0].name) or "old") != _abi(name):
        error.cause, error.fix = CxxAbiMismatch.id, f"rebuild what needs it with {ABI_FLAGS[abi]}"
    elif hiders and not exporters:
        error.cause, error.fix = HiddenSymbol.id, "use the library's public interface, or a build that exports it"


def _search_library(error: LoadError, name: str, context: AuditContext) -> None:
    wanted = stem(name).removeprefix("lib").lower()
    copies = [file for file, _ in context.libraries if stem(file.name).removeprefix("lib").lower() == wanted]
    for file in sorted(copies, key=lambda file: file.name != base_name(name))[:MAX_HOLDERS]:
        error.details.append(Detail("found", printable(context.environment.short_path(file.path))))
    if copies and error.kind == "link-library":
        error.cause = LibraryOffPath.id
        error.fix = f"link with {_link_flags(context.environment.typed_path(copies[0].path), context)}"


def _link_flags(path: str, context: AuditContext) -> str:
    folder, name = posixpath.split(path.replace("\\", "/"))
    system = context.system.platform.os
    if system == "windows":
        return f"the import library of {quote(name, True)}"
    plain = stem(name).removeprefix("lib")
    if name in (f"lib{plain}.so", f"lib{plain}.dylib"):
        return f"{quote(f'-L{folder or posixpath.curdir}', False)} {quote(f'-l{plain}', False)}"
    return quote(path, False)
