"""Chooses what to look for in the target, for each kind of error that no finding explains."""

from collections.abc import Iterator

from envaudit._diagnosis.causes.python.python_abi_mismatch import USE_REFUSED
from envaudit._diagnosis.causes.reported.reported_error import ReportedError, SuspectedBug
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.messages import (
    BUILDS_DIFFER,
    C_API_REFUSED,
    CRASH,
    ILLEGAL_INSTRUCTION,
    NO_MODULE,
    OPENING_FAILED,
    REGISTERED_TWICE,
    SYMBOL_NOT_FOUND,
    UNKNOWN_ERROR,
)
from envaudit._explain.absent_modules import look_for_helper, look_for_module, placeholder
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
    module_of_another_build,
    refused_library,
    refused_package,
    unmet_requirement,
)
from envaudit._explain.opened_libraries import library_by_any_name, library_in_an_exception
from envaudit._explain.registrars import holder_of_the_base_type, other_registrar
from envaudit._explain.searches import STOPPED_EARLY, search_library, search_symbol, sought_in_one_library
from envaudit._explain.symptoms import Clues, Symptom


def lead_for(symptom: Symptom, clues: Clues, context: AuditContext, loading: Loading) -> Lead | None:
    kind, name = symptom.kind, symptom.name
    if name and kind.id in ("symbol", "link-symbol"):
        looked_up = lacking_function(context, loading, symptom) if kind is SYMBOL_NOT_FOUND else None
        misplaced = sought_in_one_library(context, symptom) if STOPPED_EARLY in clues.exception else None
        return looked_up or misplaced or search_symbol(context, name, is_linkers=kind.id == "link-symbol")
    if name and kind.id in ("library", "link-library"):
        return search_library(context, loading, name, is_linkers=kind.id == "link-library")
    if name and kind is OPENING_FAILED:
        return library_by_any_name(context, loading, [name])
    if name and kind is REGISTERED_TWICE:
        return other_registrar(context, loading, name)
    if kind is USE_REFUSED:
        return with_int_lengths(context, loading) if "PY_SSIZE_T_CLEAN" in clues.exception else None
    if kind is C_API_REFUSED:
        return refused_api(context, loading, symptom, clues)
    if kind is ILLEGAL_INSTRUCTION:
        return lacking_instructions(context, loading)
    if kind is CRASH:
        return next(filter(None, _for_a_crash(clues, context, loading)), None)
    if kind in (NO_MODULE, BUILDS_DIFFER, UNKNOWN_ERROR):
        return next(filter(None, _for_an_exception(symptom, clues, context, loading)), None)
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
    is_the_users = (lead is not None and lead.cause is not None) or symptom.kind.is_a_cause
    is_of_the_package = is_placed_by_its_stack(symptom) or cause_proven_by(symptom.kind) is not None
    if is_of_the_package and not is_the_users:
        return SuspectedBug(impact=impact, may_go_back=loading.was_importing)
    return ReportedError(impact=impact)


def _for_a_crash(clues: Clues, context: AuditContext, loading: Loading) -> Iterator[Lead | None]:
    """The surest first."""
    stack = clues.stack
    yield exported_part(context, loading, stack)
    yield exported_runtime(context, loading)
    if crashing := loading.native_package:
        yield crossed_copies(context, loading, crashing, " ".join([stack.native_file or "", *stack.native_functions]))
    yield interposed_copy(context, loading)


def _for_an_exception(symptom: Symptom, clues: Clues, context: AuditContext, loading: Loading) -> Iterator[Lead | None]:
    """The loader was content, and Python code or a module's own check has raised. The surest come first."""
    exception, builds_differ = clues.exception, symptom.kind is BUILDS_DIFFER
    if lacking := lacking_attribute(context, loading, exception):
        yield module_of_another_build(context, loading, symptom, clues) or lacking
    absence = missing_module(symptom, clues, context, loading) if symptom.kind is NO_MODULE else None
    if absence and absence.cause:
        yield absence
    yield unmet_requirement(context, loading, exception, says_so=builds_differ)
    if symptom.kind is NO_MODULE:
        yield absence
        return
    if builds_differ and symptom.name:
        yield holder_of_the_base_type(context, loading, symptom.name)
    if builds_differ:
        yield module_of_another_build(context, loading, symptom, clues)
    yield refused_package(context, loading, exception, says_so=builds_differ)
    yield refused_library(context, loading, exception)
    if raising := loading.raising_in_native_code:
        yield crossed_copies(context, loading, raising, exception.partition(":")[2])
    yield library_in_an_exception(context, loading, exception)
    yield placeholder(context, loading)
