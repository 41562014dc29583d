"""A symbol or version is missing, and no other cause explains it."""

from envaudit._diagnosis.cause import Cause, FilePath, paths
from envaudit._diagnosis.symbol_problem import Shortfall


class MissingSymbol(Cause, frozen=True, kw_only=True):
    id = "missing-symbol"

    linked: tuple[FilePath, ...]
    lazy: bool  # it loads, and fails at the first call


def explain(case: Shortfall) -> MissingSymbol | None:
    if not case.certain:
        return None  # the absent library is the finding
    linked = paths([case.provider.binary.path] if case.provider else ())
    return MissingSymbol(
        blame=case.blame(not case.lazy), missing=case.missing, related=linked, linked=linked, lazy=case.lazy
    )
