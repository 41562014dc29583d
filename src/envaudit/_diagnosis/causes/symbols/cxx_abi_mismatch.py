"""The function is there, but built for another `std::string` ABI or another standard library."""

from typing import Annotated

from envaudit._diagnosis.cause import Cause, FilePath, Symbol, paths
from envaudit._diagnosis.registry import explains
from envaudit._diagnosis.symbol_problem import SymbolProblem
from envaudit._diagnosis.traits import Effect, Public
from envaudit._model.load import MissingSymbols, MissingVersions
from envaudit._symbols.mangling import cxx_abi, without_abi


class CxxAbiMismatch(Cause, frozen=True, kw_only=True):
    id = "cxx-abi-mismatch"
    effect = Effect.SYMBOL_NOT_FOUND

    linked: Annotated[FilePath, Public("The library that has the function")]
    linked_name: Annotated[str, Public("That library's file name")]
    wanted: Annotated[Symbol, Public("The symbol that is asked for")]
    twin: Annotated[Symbol, Public("The symbol that the library has instead")]
    wanted_abi: Annotated[str, Public("The ABI of the wanted symbol: `new`, `old`, `libc++` or `libstdc++`")]
    provided_abi: Annotated[str, Public("The ABI of its twin")]


@explains(MissingSymbols, MissingVersions, order=50)
def explain(problem: SymbolProblem) -> CxxAbiMismatch | None:
    # Names that show their ABI are tried first. The rest are tried too, because the name of a function that only
    # returns an old std::string shows nothing.
    names = sorted(problem.symbols, key=lambda name: (cxx_abi(name) is None, len(name), name))
    libraries = [problem.failure.provider] if problem.failure.provider else problem.suppliers
    for mapped in libraries:
        for wanted, twin in problem.overloads(mapped.binary, names):
            wanted_abi, provided_abi = cxx_abi(wanted), cxx_abi(twin)
            if wanted_abi != provided_abi and without_abi(wanted) == without_abi(twin):
                return CxxAbiMismatch(
                    impact=problem.impact(),
                    provider=problem.context.environment.owner_of(mapped.binary),
                    missing=tuple(dict.fromkeys((wanted, *problem.missing))),
                    related=paths([mapped.binary.path]),
                    linked=FilePath(mapped.binary.path),
                    linked_name=mapped.binary.name,
                    wanted=wanted,
                    twin=twin,
                    wanted_abi=wanted_abi or _unmarked_abi(provided_abi),
                    provided_abi=provided_abi or _unmarked_abi(wanted_abi),
                )
    return None


def _unmarked_abi(other: str | None) -> str:
    """The ABI of a name that shows none, given that of its twin.

    If the twin has libstdc++'s new ABI, this has the old. If the twin is of libc++, this has either of libstdc++'s.
    """
    return "old" if other == "new" else "libstdc++"
