"""Knows every cause. The modules below `causes/` are imported, and register their functions with these decorators."""

from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct

from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.context import AuditContext
from envaudit._model.load import Failure

Explain = TypeVar("Explain", bound=Callable[[Any], Cause | None])
Check = Callable[[AuditContext], Iterable[Cause]]
SomeCheck = TypeVar("SomeCheck", bound=Check)


class Explainer(Struct, frozen=True):
    explain: Callable[[Any], Cause | None]
    failures: tuple[type[Failure], ...]
    order: int


_explainers: list[Explainer] = []
_checks: list[Check] = []


def explains(*failures: type[Failure], order: int) -> Callable[[Explain], Explain]:
    """Register a function that is given a `LoadProblem` for such a failure, and returns its cause or None.

    The lowest order is asked first, and the first cause wins. Those that fit any failure of their type have 99.
    """

    def register(explain: Explain) -> Explain:
        _explainers.append(Explainer(explain, failures, order))
        return explain

    return register


def checks_environment(check: SomeCheck) -> SomeCheck:
    """Register a function that yields the causes which no failed load shows. It runs in every scan."""
    _checks.append(check)
    return check


def explainers_for(failure: Failure) -> list[Explainer]:
    _import_causes()
    fitting = [explainer for explainer in _explainers if isinstance(failure, explainer.failures)]
    return sorted(fitting, key=lambda explainer: explainer.order)


def all_checks() -> list[Check]:
    _import_causes()
    return sorted(_checks, key=lambda check: check.__module__)


@cache
def cause_types() -> dict[str, type[Cause]]:
    """Every cause, by its id."""
    _import_causes()
    found, pending = {}, [Cause]
    while pending:
        cause = pending.pop()
        pending += cause.__subclasses__()
        if "id" in vars(cause):
            found[cause.id] = cause
    return dict(sorted(found.items()))


@cache
def _import_causes() -> None:
    for path in sorted(Path(__file__).with_name("causes").glob("*/[a-z]*.py")):
        import_module(f"{__package__}.causes.{path.parent.name}.{path.stem}")
