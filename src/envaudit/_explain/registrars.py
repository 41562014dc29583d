"""Finds the other module behind a type that is registered twice, or that cannot be found."""

import re
from collections.abc import Sequence
from itertools import islice

from envaudit._diagnosis.causes.reported.reported_error import SeparateRegistries, SuspectedBug
from envaudit._diagnosis.causes.symbols.version_skew import VersionSkew
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.type_registries import registries_of
from envaudit._diagnosis.messages import IMPORTED_TWICE
from envaudit._explain.leads import Lead, failure_of
from envaudit._explain.loading import Loading
from envaudit._model.environment import NativeFile
from envaudit._model.report import Detail
from envaudit._model.text import printable
from envaudit._symbols.mangling import demangle

# This is no rule, since a scan cannot tell which types a module registers, nor whether a program imports both.
REGISTERED_BY_TWO = "registered-twice"
MAX_HOLDERS = 3
MAX_STRINGS = 200_000  # of each module
SHORTEST_TELLING_NAME = 4
# GCC and Clang keep the name of a class for `typeid` as `4Mesh`, or in a namespace as `N3geo4MeshE`.
TYPE_NAME_STARTS = tuple("N123456789")
TYPE_NAME = re.compile(r"N?[1-9]\d?[A-Za-z_]\w{1,200}")
CLASS_NAME = re.compile(r"(?!std::|pybind11::|nanobind::|__)(?:\w+::)*\w+")


def other_registrar(context: AuditContext, loading: Loading, name: str) -> Lead | None:
    """Looks for the module of another package that has the type, and keeps its types in the same registry."""
    own = {file.owner for file in loading.files}
    marks = registries_of(loading.with_own_libraries(loading.files))
    rivals = [file for file, _ in context.libraries if file.owner not in own]
    if marks:
        rivals = [file for file in rivals if marks & registries_of([file])]
    holders = [file for file in rivals if file.binary and name in file.binary.strings([name])]
    if marks and not holders:
        holders = _with_the_same_class(loading, rivals, name)
    if only := _only_registrar(context, loading, holders, rivals, name):
        path = printable(context.environment.short_path(only.path))
        details = [Detail("only in", path), Detail("unless", "a module from outside the target has that type too")]
        return Lead(details, IMPORTED_TWICE.id, IMPORTED_TWICE.advice, IMPORTED_TWICE.meaning)
    in_use = [file for file in holders if file.owner in loading.packages]
    holders = in_use or holders
    details = [
        Detail("also in", printable(context.environment.short_path(file.path))) for file in holders[:MAX_HOLDERS]
    ]
    others = {file.owner.name for file in holders if file.owner}
    if len(others) != 1 or len(own) != 1 or not (marks or in_use):
        return Lead(details) if details else None
    names = " and ".join(sorted({*others, *(owner.name for owner in own if owner)}))
    fix = (
        f"keep only one of {names}, try another version of either, or import them in separate processes; "
        "in your own module, use module_local"
    )
    first = next(file.owner for file in holders if file.owner)
    reported = SuspectedBug(impact=failure_of(context, own.pop()), provider=first)
    return Lead(details, REGISTERED_BY_TWO, printable(fix), to_plan_for=reported)


def holder_of_the_base_type(context: AuditContext, loading: Loading, name: str) -> Lead | None:
    """The module of another package has the class, and keeps it in a registry that the failing one does not share."""
    own, failing = registries_of(loading.with_own_libraries(loading.files)), loading.native_package
    others = [file for file, _ in context.libraries if file.module and file.owner not in (None, failing)] if own else []
    apart = (file for file in others if (theirs := registries_of([file])) and own.isdisjoint(theirs))
    holders = [file for file in apart if name in _classes_in(file)]
    provider = holders[0].owner if len({file.owner for file in holders}) == 1 else None
    if failing is None or provider is None:
        return None
    summary = f"{failing.label} builds on {name} of {provider.label}, but the two cannot share types"
    why = f"their builds name different registries: {min(own)} and {min(registries_of(holders))}"
    reported = SeparateRegistries(impact=failure_of(context, failing), provider=provider)
    fix = "install versions of the two that were released together, or build both with one compiler and pybind11"
    return Lead([Detail("why", printable(why))], VersionSkew.id, fix, summary, reported)


def _only_registrar(
    context: AuditContext, loading: Loading, holders: Sequence[NativeFile], rivals: Sequence[NativeFile], name: str
) -> NativeFile | None:
    """The module that has the type, if no other can have registered it first. It has then been started twice."""
    if not loading.files:
        return holders[0] if len(holders) == 1 and registries_of(holders) else None
    file = loading.files[0]
    in_package = context.libraries.owned_by([file.owner])
    own_holders = [other for other, binary in in_package if name in binary.strings([name])]
    if holders or own_holders != [file] or not registries_of([file]):
        return None
    classes = _classes_in(file)
    return None if any(classes & _classes_in(rival) for rival in rivals) else file


def _with_the_same_class(loading: Loading, rivals: Sequence[NativeFile], name: str) -> list[NativeFile]:
    """The registry goes by the C++ class, and the error gives only its name in Python, which each module chooses.

    Unrelated modules share classes too, so one counts only if its name is like that, or the text shows both in use.
    """
    own_classes = {found for file in loading.with_own_libraries(loading.files) for found in _classes_in(file)}
    holders = []
    for file in rivals:
        shared = own_classes & _classes_in(file)
        if any(file.owner in loading.packages or _is_like(name, found) for found in shared):
            holders.append(file)
    return holders


def _classes_in(file: NativeFile) -> set[str]:
    strings = islice(file.binary.strings(TYPE_NAME_STARTS), MAX_STRINGS) if file.binary else ()
    # The demangler takes no bare type, so each is made the symbol of a variable.
    names = (demangle(f"_Z{text}") for text in set(strings) if TYPE_NAME.fullmatch(text))
    return {name for name in names if CLASS_NAME.fullmatch(name) and not name.startswith("_Z")}


def _is_like(python_name: str, class_name: str) -> bool:
    plain = (name.replace("_", "").lower() for name in (python_name, class_name.rpartition("::")[2]))
    shorter, longer = sorted(plain, key=len)
    return len(shorter) >= SHORTEST_TELLING_NAME and shorter in longer
