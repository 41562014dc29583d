"""A linked library has the symbol, but does not export it."""

from envaudit._diagnosis.cause import Cause, FilePath, Symbol, paths, symbols
from envaudit._diagnosis.symbol_problem import SymbolProblem
from envaudit._formats.full_symbols import hidden_symbols


class HiddenSymbol(Cause, frozen=True, kw_only=True):
    id = "hidden-symbol"

    linked: FilePath
    hidden: tuple[Symbol, ...]


def explain(problem: SymbolProblem) -> HiddenSymbol | None:
    context = problem.context
    if not problem.certain or problem.root_load.role == "unreached":
        return None
    direct = [mapped for mapped in problem.suppliers if mapped in problem.mapped.linked]
    for mapped in [problem.failure.provider] if problem.failure.provider else direct:
        owner = context.environment.owner_of(mapped.binary)
        if context.environment.is_published(problem.package) and owner is not problem.package:
            continue  # it was exported when the wheel was built, so this is skew
        hidden = hidden_symbols(context.system.tree, mapped.binary, problem.symbols)
        if hidden and 2 * len(hidden) >= len(problem.symbols):
            return HiddenSymbol(
                impact=problem.impact(not problem.lazy),
                provider=owner,
                missing=problem.missing,
                related=paths([mapped.binary.path]),
                linked=FilePath(mapped.binary.path),
                hidden=symbols(hidden),
            )
    return None
