"""Looks through the target for a symbol or a library that an error names."""

import posixpath

from msgspec.structs import replace

from envaudit._diagnosis.causes.libraries.library_off_path import LibraryOffPath
from envaudit._diagnosis.causes.libraries.missing_library import MissingLibrary
from envaudit._diagnosis.causes.reported.reported_error import SuspectedBug
from envaudit._diagnosis.causes.symbols.cxx_abi_mismatch import CxxAbiMismatch
from envaudit._diagnosis.causes.symbols.underlinked import Underlinked
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.link_flags import link_flags
from envaudit._explain.leads import Lead, failure_of
from envaudit._explain.loading import Loading
from envaudit._explain.opened_libraries import absent_library
from envaudit._explain.symptoms import Symptom
from envaudit._fixes.shell import POSIX
from envaudit._fixes.windows_shells import CMD
from envaudit._model.binary import Binary
from envaudit._model.load import SearchStep
from envaudit._model.names import bare_name, base_name
from envaudit._model.report import Detail
from envaudit._model.text import printable
from envaudit._queries.symbol import find_symbol, first_exporter
from envaudit._symbols.mangling import cxx_abi

MAX_HOLDERS = 3
STOPPED_EARLY = "with link time reference"
ABI_FLAGS = {"new": "-D_GLIBCXX_USE_CXX11_ABI=1", "old": "-D_GLIBCXX_USE_CXX11_ABI=0", "libc++": "-stdlib=libc++"}


def search_symbol(context: AuditContext, name: str, is_linkers: bool) -> Lead:
    search = find_symbol(context, name)
    exporters = [holder for use in search.symbols for holder in use.exported_by][:MAX_HOLDERS]
    hiders = [holder for use in search.symbols for holder in use.hidden_in][:MAX_HOLDERS]
    details = [Detail("found", printable(holder.short_path)) for holder in exporters]
    details += [Detail("hidden", printable(holder.short_path)) for holder in hiders]
    near = [] if exporters else [use for use in search.near_misses if use.difference != "a similar name"]
    for use in near[:MAX_HOLDERS]:
        text = f"{use.demangled} in {use.exported_by[0].short_path} ({use.difference})"
        details.append(Detail("similar", printable(text)))
    twin_abi = (cxx_abi(near[0].name) or "old") if near and near[0].difference == "another C++ ABI" else None
    # That some file exports the symbol settles a linker's error. It does not settle a loader's, since the process that
    # failed may have loaded other files than we think.
    exported = next((use.name for use in search.symbols if use.exported_by), None)
    if is_linkers and exported and (exporter := first_exporter(context, exported)):
        return Lead(details, Underlinked.id, _link_advice(context, exporter))
    if twin_abi and twin_abi != cxx_abi(name):
        return Lead(details, CxxAbiMismatch.id, f"rebuild what needs it with {ABI_FLAGS[twin_abi]}")
    return Lead(details)


def sought_in_one_library(context: AuditContext, symptom: Symptom) -> Lead | None:
    """An older glibc gives up at the library that a symbol's version names, though a later one in scope may have it."""
    named = [base_name(path) for path in symptom.files]
    file = next((file for name in named for file in context.environment.files_named(name) if file.owner), None)
    definer = first_exporter(context, symptom.name or "")
    if file is None or file.owner is None or definer is None or context.environment.owner_of(definer):
        return None
    if not (file.binary and file.binary.imports_symbol(symptom.name or "")) or definer.soname in named:
        return None
    summary = f"{file.owner.label} asks {named[-1]} for {symptom.name}, which {definer.soname or definer.name} has"
    details = [Detail("why", "this glibc looks no further than the library that was named at link time")]
    fix = printable(f"install another version of {file.owner.name}, or set LD_PRELOAD={definer.soname or definer.name}")
    return Lead(details, Underlinked.id, fix, summary, SuspectedBug(impact=failure_of(context, file.owner, file.path)))


def search_library(context: AuditContext, loading: Loading, name: str, is_linkers: bool) -> Lead:
    wanted = bare_name(name)
    copies = [binary for file, binary in context.libraries if bare_name(file.name) == wanted]
    likeliest = sorted(copies, key=lambda copy: copy.name != base_name(name))[:MAX_HOLDERS]
    details = [Detail("found", printable(context.environment.short_path(copy.path))) for copy in likeliest]
    if copies and is_linkers:
        return Lead(details, LibraryOffPath.id, _link_advice(context, copies[0]))
    is_relative = "/" in name and not name.startswith(("/", "@")) and name[1:2] != ":"
    if is_relative and any(copy.path.endswith(posixpath.normpath(f"/{name}")) for copy in copies):
        summary = "a library is asked for by a relative path, which is not right from the working directory"
        fix = "open it by its full path; if a package chooses the path, try another version of that package"
        reported = SuspectedBug(impact=failure_of(context, loading.raising_package))
        return Lead(details, LibraryOffPath.id, fix, summary, reported)
    if is_linkers:
        return Lead(details)
    lead = _not_among_its_files(context, loading, name, copies) or _found_only_after_another(context, loading, name)
    if lead:
        return replace(lead, details=details)
    return absent_library(context, loading, [name]) or Lead(details)


def _not_among_its_files(context: AuditContext, loading: Loading, path: str, copies: list[Binary]) -> Lead | None:
    """The error has a full path, in a directory of one package."""
    if len(loading.owners_of_named_places) != 1 or path == base_name(path):
        return None
    (asker,) = loading.owners_of_named_places
    if any(context.environment.owner_of(copy) is asker and copy.name == base_name(path) for copy in copies):
        return None
    # Without a copy in another package, the path must be the package's own choice, and not its caller's.
    is_being_imported = any(name.partition(".")[0] in asker.import_names for name in loading.clues.stack.being_imported)
    if not (copies or is_being_imported or any(context.packages.code(asker).naming(base_name(path)))):
        return None
    summary = f"{asker.label} looks for {base_name(path)} among its own files, and its wheel came without it"
    is_elsewhere = any(context.environment.owner_of(copy) is not asker for copy in copies)
    cause = LibraryOffPath.id if is_elsewhere else MissingLibrary.id
    fix = printable(f"install another version of {asker.name}")
    return Lead([], cause, fix, summary, SuspectedBug(impact=failure_of(context, asker)))


def _found_only_after_another(context: AuditContext, loading: Loading, name: str) -> Lead | None:
    """The scan took another package to have loaded the library by then. The error shows that it had not."""
    for root_load in context.simulation.root_loads:
        asker = root_load.file.owner
        if asker is None or root_load.file not in loading.files or not root_load.preloads:
            continue
        for edge in root_load.load.edges:
            is_preloaded = edge.name == name and edge.via is SearchStep.ALREADY_LOADED
            provider = context.environment.owner_of(edge.mapped.binary) if is_preloaded and edge.mapped else None
            if provider and provider is not asker:
                summary = f"{asker.label} finds {name} only if {provider.label} has loaded it before"
                modules = (file.module for file in context.environment.files_of(provider) if file.module)
                first = next(modules, provider.main_import_name).partition(".")[0]
                fix = f"import {first} first, or install another version of {asker.name}"
                reported = SuspectedBug(impact=failure_of(context, asker, root_load.file.path), provider=provider)
                return Lead([], LibraryOffPath.id, printable(fix), summary, reported)
    return None


def _link_advice(context: AuditContext, library: Binary) -> str:
    if library.format == "pe":
        return f"link with the import library of {CMD.quote(library.name)}"
    return "link with " + POSIX.words(link_flags(context.environment, library))
