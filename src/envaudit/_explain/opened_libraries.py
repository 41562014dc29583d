"""A library that a package opens as it runs, and of which the scan has seen nothing."""

import re
from collections.abc import Iterable, Iterator

from envaudit._diagnosis.causes.libraries.library_off_path import LibraryOffPath
from envaudit._diagnosis.causes.libraries.missing_library import MissingLibrary
from envaudit._diagnosis.causes.reported.lacking import LackingLibrary
from envaudit._diagnosis.causes.reported.reported_error import SuspectedBug
from envaudit._diagnosis.context import AuditContext
from envaudit._explain.bindings import A_LIBRARY, speaks_of_absence
from envaudit._explain.leads import Lead, failure_of
from envaudit._explain.loading import Loading
from envaudit._explain.misfits import MAX_LIBRARIES, library_words
from envaudit._fixes.system_packages import usual_soname
from envaudit._model.environment import NativeFile, is_within
from envaudit._model.names import base_name, is_library_name, system_of_library
from envaudit._model.report import Detail
from envaudit._model.text import printable
from envaudit._rules.remediations import remediations_for

A_LIBRARYS_NAME = re.compile(r"(?<![\w/\\.+-])lib[\w+-]{1,100}\.so(?:\.\d{1,9}){0,4}\b")


def library_in_an_exception(context: AuditContext, loading: Loading, exception: str) -> Lead | None:
    """Any exception may give a library's file name. Looser words count only from a package that calls the loader."""
    if "[Errno" in exception:  # that is no loader's error
        return None
    names = A_LIBRARYS_NAME.findall(exception)[:MAX_LIBRARIES]
    if not (speaks_of_absence(exception) and loading.is_raised_by_a_binding):
        return library_by_any_name(context, loading, names)
    misplaced = _misplaced_library(context, loading) if A_LIBRARY.search(exception) else None
    return misplaced or library_by_any_name(context, loading, names or library_words(exception))


def library_by_any_name(context: AuditContext, loading: Loading, names: Iterable[str]) -> Lead | None:
    return absent_library(context, loading, _as_sonames(context, loading, names))


def absent_library(context: AuditContext, loading: Loading, names: Iterable[str]) -> Lead | None:
    """Native code may open a library as it runs, which no scan sees.

    It is the cause if a package that was in use has its name, and neither the target nor the machine has the file.
    """
    if not context.machine.has_system_files:
        return None
    for name in names:
        if not is_library_name(name) or name != base_name(name) or context.environment.files_named(name):
            continue
        if system_of_library(name) not in (None, context.machine.platform.os):
            continue
        for package in loading.packages:
            reported = LackingLibrary(impact=failure_of(context, package), missing=(name,))
            if reported.as_it_stands(context):
                first = remediations_for(reported, context, "error")[0]
                fix = first.command or first.summary
                summary = f"{package.label} opens {name} as it runs, and it cannot be found"
                return Lead([], MissingLibrary.id, fix, summary, reported)
    return None


def _misplaced_library(context: AuditContext, loading: Loading) -> Lead | None:
    """A binding has not found its own library, which its record lists outside all of its directories.

    A build does that with a data file whose path is absolute.
    """
    package = loading.raising_package
    for file in context.environment.files_of(package) if package else ():
        if package and _is_astray(context, file) and any(context.packages.code(package).naming(file.name)):
            summary = f"{package.label} has {file.name}, but its build put it where the package does not look"
            details = [Detail("found", printable(context.environment.short_path(file.path)))]
            reported = SuspectedBug(impact=failure_of(context, package, file.path))
            fix = printable(f"install another version of {package.name}")
            return Lead(details, LibraryOffPath.id, fix, summary, reported)
    return None


def _is_astray(context: AuditContext, file: NativeFile) -> bool:
    """Whether it lies below site-packages, in a directory that its package neither has code in nor names."""
    site = file.owner.site if file.owner else None
    if file.owner is None or site is None or not is_within(file.path, site):
        return False
    directories = file.path[len(site) + 1 :].split("/")[:-1]
    code = context.packages.code(file.owner)
    if not directories or "." in directories[0] or directories[0] in code.top_level_names:
        return False
    return not all(any(code.naming(directory)) for directory in directories)


def _as_sonames(context: AuditContext, loading: Loading, names: Iterable[str]) -> Iterator[str]:
    """A short name stands for any version, so only one that the system's packages have can be looked for.

    A package that calls `find_library` may report the short name as `libname.so`.
    """
    raiser = loading.raising_package
    takes_any_version = raiser is not None and any(context.packages.code(raiser).naming("find_library"))
    for name in names:
        if is_library_name(name):
            yield usual_soname(context, name) if name.endswith(".so") and takes_any_version else name
        elif ".so." in (soname := usual_soname(context, f"lib{name.removeprefix('lib')}.so")):
            yield soname
