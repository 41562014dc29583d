"""Gives each failure the first cause that fits, and joins those that are one finding."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from envaudit._diagnosis.cause import Cause, paths
from envaudit._diagnosis.causes.copies import duplicate_runtime, load_order_conflict
from envaudit._diagnosis.causes.files import (
    clobbered_file,
    damaged_library,
    executable_stack,
    missing_file,
    wrong_platform,
)
from envaudit._diagnosis.causes.java import (
    class_path_natives,
    embedded_jvm,
    javacpp_version_mix,
    jni_method_missing,
    stale_cache,
)
from envaudit._diagnosis.causes.libraries import install_name_mismatch, library_off_path, missing_library
from envaudit._diagnosis.causes.paths import absolute_install_name, duplicate_rpath, search_paths
from envaudit._diagnosis.causes.python import broken_interpreter, numpy_abi_mismatch, python_abi_mismatch
from envaudit._diagnosis.causes.symbols import (
    cxx_abi_mismatch,
    hidden_symbol,
    missing_symbol,
    runtime_too_old,
    shadowed_library,
    underlinked,
    version_skew,
    wheel_tags,
)
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.problem import LoadProblem
from envaudit._diagnosis.symbol_problem import SymbolProblem
from envaudit._model import load
from envaudit._model.usage import ROLES
from envaudit._simulation.results import RootLoad

Explainer = Callable[[Any], Cause | None]

FOR_SYMBOLS: Sequence[Explainer] = (
    python_abi_mismatch.explain,
    runtime_too_old.explain,
    shadowed_library.explain,
    cxx_abi_mismatch.explain,
    underlinked.explain,
    hidden_symbol.explain,
    version_skew.explain,
    missing_symbol.explain,
)
EXPLAINERS: dict[type[load.Failure], Sequence[Explainer]] = {
    load.MissingLibrary: (
        missing_file.explain,
        damaged_library.explain_skipped,
        wrong_platform.explain,
        version_skew.explain_install_name,
        install_name_mismatch.explain,
        library_off_path.explain,
        version_skew.explain_soname,
        missing_library.explain,
    ),
    load.UnusableLibrary: (wrong_platform.explain, damaged_library.explain),
    load.Refusal: (executable_stack.explain, duplicate_rpath.explain, runtime_too_old.explain_refusal),
    load.MissingVersions: FOR_SYMBOLS,
    load.MissingSymbols: FOR_SYMBOLS,
}
# For what no single load shows.
CHECKS: Sequence[Callable[[AuditContext], Iterable[Cause]]] = (
    missing_file.check,
    damaged_library.check,
    wrong_platform.check,
    python_abi_mismatch.check,
    numpy_abi_mismatch.check,
    executable_stack.check,
    clobbered_file.check,
    broken_interpreter.check,
    load_order_conflict.check,
    duplicate_runtime.check,
    search_paths.check,
    duplicate_rpath.check,
    absolute_install_name.check,
    runtime_too_old.check,
    missing_library.check,
    wheel_tags.check,
    class_path_natives.check,
    embedded_jvm.check,
    jni_method_missing.check,
    javacpp_version_mix.check,
    stale_cache.check,
)


def diagnose(context: AuditContext) -> list[Cause]:
    groups: dict[Hashable, list[Cause]] = defaultdict(list)
    for cause in [*_explain_failures(context), *(cause for check in CHECKS for cause in check(context))]:
        groups[cause.id, cause.key()].append(cause)
    for causes in groups.values():
        causes.sort(key=lambda cause: (ROLES.index(cause.impact.role), not cause.impact.proven))
    return [causes[0].merge(causes) for causes in groups.values()]


def cause_types() -> dict[str, type[Cause]]:
    found, pending = {}, [Cause]
    while pending:
        kind = pending.pop()
        pending += kind.__subclasses__()
        if "id" in vars(kind):
            found[kind.id] = kind
    return dict(sorted(found.items()))


def _explain_failures(context: AuditContext) -> Iterator[Cause]:
    causes: dict[Hashable, Cause | None] = {}
    # Many roots meet the same failure, and it counts as the gravest of them does.
    for root_load in sorted(
        context.simulation.root_loads, key=lambda one: (ROLES.index(one.role), one.workaround is not None)
    ):
        for failure in root_load.failures:
            identity = _identity(failure)
            if identity not in causes:
                causes[identity] = _explain(context, root_load, failure)
            if (cause := causes[identity]) and (root_load.role != "unreached" or cause.impact.role == "unreached"):
                yield replace(cause, impact=replace(cause.impact, roots=paths([root_load.file.content.path])))


def _explain(context: AuditContext, root_load: RootLoad, failure: load.Failure) -> Cause | None:
    problem: LoadProblem[load.Failure] = LoadProblem(context, root_load, failure)
    if isinstance(failure, load.MissingSymbols | load.MissingVersions):
        problem = SymbolProblem(context, root_load, failure)
    explainers: list[Explainer] = (
        [load_order_conflict.explain]
        if root_load.workaround
        else [stale_cache.explain, wrong_platform.explain_borrowed, *EXPLAINERS[type(failure)]]
    )
    return next(filter(None, (explain(problem) for explain in explainers)), None)


def _identity(failure: load.Failure) -> Hashable:
    """Each process has images of its own, so compare the files behind them."""
    values = (getattr(failure, name) for name in failure.__struct_fields__ if name != "tried")
    return type(failure), *(value.binary if isinstance(value, load.MappedBinary) else value for value in values)
