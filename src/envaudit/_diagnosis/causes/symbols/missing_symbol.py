"""A symbol or version is missing, and no other cause explains it."""

from typing import Annotated

from envaudit._diagnosis.cause import Cause, FilePath, paths
from envaudit._diagnosis.registry import explains
from envaudit._diagnosis.symbol_problem import SymbolProblem
from envaudit._diagnosis.traits import Effect, Public
from envaudit._model.load import MissingSymbols, MissingVersions


class MissingSymbol(Cause, frozen=True, kw_only=True):
    id = "missing-symbol"
    effect = Effect.SYMBOL_NOT_FOUND

    linked: Annotated[tuple[FilePath, ...], Public("The library that should have had it, if one is known")]
    lazy: Annotated[bool, Public("Whether the file loads, and fails only at the first call")]


@explains(MissingSymbols, MissingVersions, order=99)
def explain(problem: SymbolProblem) -> MissingSymbol | None:
    if not problem.certain:
        return None  # an absent library may hold the symbols, and it has a finding of its own
    linked = paths([problem.provider.binary.path] if problem.provider else ())
    return MissingSymbol(
        impact=problem.impact(not problem.lazy),
        missing=problem.missing,
        related=linked,
        linked=linked,
        lazy=problem.lazy,
    )
