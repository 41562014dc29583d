"""The function is there, but built for another `std::string` ABI or another standard library."""

from envaudit._diagnosis.cause import Cause, FilePath, Symbol, paths
from envaudit._diagnosis.symbol_problem import SymbolProblem
from envaudit._symbols.mangling import cxx_abi, without_abi


class CxxAbiMismatch(Cause, frozen=True, kw_only=True):
    id = "cxx-abi-mismatch"

    linked: FilePath
    linked_name: str
    wanted: Symbol
    twin: Symbol
    wanted_abi: str  # new, old or libc++
    provided_abi: str


def explain(problem: SymbolProblem) -> CxxAbiMismatch | None:
    # A function that returns an old std::string shows nothing in its name, so the others are tried as well.
    names = sorted(problem.symbols, key=lambda name: (cxx_abi(name) is None, len(name), name))
    for mapped in [problem.failure.provider] if problem.failure.provider else problem.suppliers:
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
    """Beside a name of libstdc++'s new ABI, one without a mark is of the old. Beside libc++ it could be either."""
    return "old" if other == "new" else "libstdc++"
