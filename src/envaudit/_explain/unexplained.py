"""Chooses what to look for in the target, for each kind of error that no finding explains."""

import re
from collections.abc import Iterable, Iterator

from envaudit._diagnosis.causes.python.python_abi_mismatch import USE_REFUSED
from envaudit._diagnosis.causes.reported.reported_error import ReportedError, SuspectedBug
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.messages import (
    BUILDS_DIFFER,
    C_API_REFUSED,
    CRASH,
    ILLEGAL_INSTRUCTION,
    IMPORTED_TWICE,
    NO_MODULE,
    OPENING_FAILED,
    REGISTERED_TWICE,
    SYMBOL_NOT_FOUND,
    UNKNOWN_ERROR,
)
from envaudit._explain.absent_modules import look_for_helper, look_for_module
from envaudit._explain.bindings import A_LIBRARY, speaks_of_absence
from envaudit._explain.c_apis import refused_api, with_int_lengths
from envaudit._explain.catalogue import cause_proven_by
from envaudit._explain.copies import crossed_copies, exported_part, interposed_copy
from envaudit._explain.crashes import is_placed_by_its_stack
from envaudit._explain.cxx_runtime import exported_runtime
from envaudit._explain.hardware import lacking_instructions
from envaudit._explain.lacking_names import lacking_attribute, lacking_function
from envaudit._explain.leads import Lead, failure_of
from envaudit._explain.loading import Loading
from envaudit._explain.misfits import (
    MAX_LIBRARIES,
    library_words,
    module_of_another_build,
    refused_library,
    refused_package,
    unmet_requirement,
)
from envaudit._explain.registrars import holder_of_the_base_type, other_registrar
from envaudit._explain.searches import absent_library, misplaced_library, search_library, search_symbol
from envaudit._explain.symptoms import Clues, Symptom
from envaudit._fixes.system_packages import usual_soname
from envaudit._model.names import is_library_name
from envaudit._model.package import Package

A_LIBRARYS_NAME = re.compile(r"(?<![\w/\\.+-])lib[\w+-]{1,100}\.so(?:\.\d{1,9}){0,4}\b")


def lead_for(symptom: Symptom, clues: Clues, context: AuditContext, loading: Loading) -> Lead | None:
    kind, name = symptom.kind, symptom.name
    if name and kind.id in ("symbol", "link-symbol"):
        looked_up = lacking_function(context, loading, symptom) if kind is SYMBOL_NOT_FOUND else None
        return looked_up or search_symbol(context, name, is_linkers=kind.id == "link-symbol")
    if name and kind.id in ("library", "link-library"):
        return search_library(context, loading, name, is_linkers=kind.id == "link-library")
    if name and kind is OPENING_FAILED:
        return absent_library(context, loading, _as_sonames(context, loading, [name]))
    if name and kind is REGISTERED_TWICE:
        return other_registrar(context, loading, name)
    if kind is USE_REFUSED:
        return with_int_lengths(context, loading) if "PY_SSIZE_T_CLEAN" in clues.exception else None
    if kind is C_API_REFUSED:
        return refused_api(context, loading, symptom, clues)
    if kind is ILLEGAL_INSTRUCTION:
        return lacking_instructions(context, loading)
    if kind is CRASH:
        return _for_a_crash(clues, context, loading)
    if kind in (NO_MODULE, BUILDS_DIFFER, UNKNOWN_ERROR):
        return _for_an_exception(symptom, clues, context, loading)
    return None


def missing_module(
    symptom: Symptom, clues: Clues, context: AuditContext | None, loading: Loading | None
) -> Lead | None:
    name = symptom.name or ""
    absence = look_for_module(name, clues.python_files, context, loading.raising_package if loading else None)
    return absence if absence and absence.cause else look_for_helper(name, context, loading) or absence


def to_plan_for(symptom: Symptom, lead: Lead | None, context: AuditContext, loading: Loading) -> ReportedError:
    """Where no lead says more, a crash or a refusal in a package's native code may be its bug.

    That is unlikely where a lead puts the cause with the user, or where the loader's error does not happen here.
    """
    reported = lead.to_plan_for if lead else None
    if reported and not isinstance(reported, SuspectedBug) and reported.as_it_stands(context):
        return reported
    # If the files seem to have what is lacking, they cannot show that another version does better.
    if reported:
        return SuspectedBug(impact=reported.impact, provider=reported.provider, may_go_back=loading.was_importing)
    # An exception has a frame in the package that it comes from. A crash need not.
    is_placed = symptom.is_crash or bool(loading.innermost_packages)
    impact = failure_of(context, loading.native_package if is_placed else None)
    is_the_users = (lead is not None and lead.cause is not None) or symptom.kind is IMPORTED_TWICE
    is_of_the_package = is_placed_by_its_stack(symptom) or cause_proven_by(symptom.kind) is not None
    if is_of_the_package and not is_the_users:
        return SuspectedBug(impact=impact, may_go_back=loading.was_importing)
    return ReportedError(impact=impact)


def _for_a_crash(clues: Clues, context: AuditContext, loading: Loading) -> Lead | None:
    crashing, stack = loading.native_package, clues.stack
    lead = exported_part(context, loading, stack) or exported_runtime(context, loading)
    if not lead and crashing:
        lead = crossed_copies(context, loading, crashing, " ".join([stack.native_file or "", *stack.native_functions]))
    return lead or interposed_copy(context, loading)


def _for_an_exception(symptom: Symptom, clues: Clues, context: AuditContext, loading: Loading) -> Lead | None:
    """The loader was content, and Python code or a module's own check has raised."""
    kind, exception = symptom.kind, clues.exception
    if lead := lacking_attribute(context, loading, exception):
        return module_of_another_build(context, loading, symptom, clues) or lead
    lead = unmet_requirement(context, loading, exception, says_so=kind is BUILDS_DIFFER)
    if kind is NO_MODULE:
        absence = missing_module(symptom, clues, context, loading)
        return absence if absence and absence.cause else lead or absence
    if kind is BUILDS_DIFFER:
        lead = lead or (holder_of_the_base_type(context, loading, symptom.name) if symptom.name else None)
        lead = lead or module_of_another_build(context, loading, symptom, clues)
    lead = lead or refused_package(context, loading, exception, says_so=kind is BUILDS_DIFFER)
    lead = lead or refused_library(context, loading, exception)
    if not lead and (raising := loading.raising_in_native_code):
        lead = crossed_copies(context, loading, raising, exception.partition(":")[2])
    if lead or "[Errno" in exception:  # that is no loader's error
        return lead
    libraries = A_LIBRARYS_NAME.findall(exception)
    is_a_bindings = speaks_of_absence(exception) and _calls_the_loader(context, loading.raising_package)
    if is_a_bindings and not libraries:
        libraries = library_words(exception)
    lead = misplaced_library(context, loading) if is_a_bindings and A_LIBRARY.search(exception) else None
    return lead or absent_library(context, loading, _as_sonames(context, loading, libraries[:MAX_LIBRARIES]))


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


def _calls_the_loader(context: AuditContext, package: Package | None) -> bool:
    return package is not None and any(context.packages.code(package).with_loader_hints())
