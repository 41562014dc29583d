"""A symbol or version is missing, and no other cause explains it."""

from envaudit._diagnosis.cause import Cause, FilePath, paths
from envaudit._diagnosis.symbol_problem import SymbolProblem


class MissingSymbol(Cause, frozen=True, kw_only=True):
    id = "missing-symbol"

    linked: tuple[FilePath, ...]
    lazy: bool  # it loads, and fails at the first call


def explain(problem: SymbolProblem) -> MissingSymbol | None:
    if not problem.certain:
        return None  # the absent library is the finding
    linked = paths([problem.provider.binary.path] if problem.provider else ())
    return MissingSymbol(
        impact=problem.impact(not problem.lazy),
        missing=problem.missing,
        related=linked,
        linked=linked,
        lazy=problem.lazy,
    )
