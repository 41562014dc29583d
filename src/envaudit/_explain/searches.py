"""Looks through the target for a symbol or a library that an error names."""

import posixpath

from envaudit._diagnosis.causes.libraries.library_off_path import LibraryOffPath
from envaudit._diagnosis.causes.reported.reported_error import SuspectedBug
from envaudit._diagnosis.causes.symbols.cxx_abi_mismatch import CxxAbiMismatch
from envaudit._diagnosis.causes.symbols.underlinked import Underlinked
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.link_flags import link_flags
from envaudit._explain.leads import Lead, failure_of
from envaudit._explain.loading import Loading
from envaudit._explain.opened_libraries import absent_library
from envaudit._fixes.shell import POSIX
from envaudit._fixes.windows_shells import CMD
from envaudit._model.binary import Binary
from envaudit._model.names import bare_name, base_name
from envaudit._model.report import Detail
from envaudit._model.text import printable
from envaudit._queries.symbol import find_symbol, first_exporter
from envaudit._symbols.mangling import cxx_abi

MAX_HOLDERS = 3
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
    if exporters and is_linkers:
        exported = next(use.name for use in search.symbols if use.exported_by)
        return Lead(details, Underlinked.id, _link_advice(context, first_exporter(context, exported)))
    if twin_abi and twin_abi != cxx_abi(name):
        return Lead(details, CxxAbiMismatch.id, f"rebuild what needs it with {ABI_FLAGS[twin_abi]}")
    return Lead(details)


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
    if copies and name != base_name(name) and len(loading.owners_of_named_places) == 1:
        (asker,) = loading.owners_of_named_places
        if all(context.environment.owner_of(copy) is not asker for copy in copies):
            summary = f"{asker.label} looks for {base_name(name)} among its own files, and its wheel came without it"
            reported = SuspectedBug(impact=failure_of(context, asker))
            return Lead(
                details, LibraryOffPath.id, printable(f"install another version of {asker.name}"), summary, reported
            )
    return (None if is_linkers else absent_library(context, loading, [name])) or Lead(details)


def _link_advice(context: AuditContext, library: Binary) -> str:
    if library.format == "pe":
        return f"link with the import library of {CMD.quote(library.name)}"
    return "link with " + POSIX.words(link_flags(context.environment, library))
