"""Knows every cause. When a module below `causes/` is imported, these decorators register its functions."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from msgspec import Struct

from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.schedule import is_due
from envaudit._model.load import Failure

Explain = TypeVar("Explain", bound=Callable[[Any], Cause | None])
Check = Callable[[AuditContext], Iterable[Cause]]
SomeCheck = TypeVar("SomeCheck", bound=Check)


class Explainer(Struct, frozen=True):
    explain: Callable[[Any], Cause | None]
    failures: tuple[type[Failure], ...]
    order: int


_explainers: list[Explainer] = []
_checks: dict[str, list[Check]] = defaultdict(list)  # by module


def explains(*failures: type[Failure], order: int) -> Callable[[Explain], Explain]:
    """Register a function that is given a `LoadProblem` for such a failure, and returns its cause or None.

    The lowest order is asked first, and the first cause wins. Those that fit any failure of their type have 99.
    """

    def register(explain: Explain) -> Explain:
        _explainers.append(Explainer(explain, failures, order))
        return explain

    return register


def checks_environment(check: SomeCheck) -> SomeCheck:
    """Register a function that yields the causes which no failed load shows. `schedule.py` says when it runs."""
    _checks[check.__module__].append(check)
    return check


def explainers_for(failure: Failure) -> list[Explainer]:
    _import_all()
    fitting = [explainer for explainer in _explainers if isinstance(failure, explainer.failures)]
    return sorted(fitting, key=lambda explainer: (explainer.order, explainer.explain.__module__))


def checks_for(context: AuditContext) -> Iterator[Check]:
    for module in cause_modules():
        if is_due(module, context):
            yield from checks_in(module)


def checks_in(module: str) -> list[Check]:
    return _checks[_imported(module).__name__]


@cache
def cause_modules() -> list[str]:
    """Each as its family and its name, such as `java.jna`."""
    files = Path(__file__).with_name("causes").glob("*/[a-z]*.py")
    return sorted(f"{file.parent.name}.{file.stem}" for file in files)


@cache
def cause_types() -> dict[str, type[Cause]]:
    """Every cause, by its id."""
    _import_all()
    return dict(sorted(_imported_causes().items()))


def cause_type(cause_id: str) -> type[Cause]:
    """One that has occurred is found without importing the others."""
    return _imported_causes().get(cause_id) or cause_types()[cause_id]


def _imported_causes() -> dict[str, type[Cause]]:
    found, pending = {}, [Cause]
    while pending:
        cause = pending.pop()
        pending += cause.__subclasses__()
        if "id" in vars(cause):
            found[cause.id] = cause
    return found


@cache
def _import_all() -> None:
    for module in cause_modules():
        _imported(module)


def _imported(module: str) -> ModuleType:
    return import_module(f"{__package__}.causes.{module}")
