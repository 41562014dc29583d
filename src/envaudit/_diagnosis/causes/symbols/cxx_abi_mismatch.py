"""The function is there, but built for another `std::string` ABI or another standard library."""

from envaudit._diagnosis.cause import Cause, FilePath, Symbol, paths
from envaudit._diagnosis.symbol_problem import Shortfall
from envaudit._symbols.mangling import cxx_abi, without_abi


class CxxAbiMismatch(Cause, frozen=True, kw_only=True):
    id = "cxx-abi-mismatch"

    linked: FilePath
    linked_name: str
    wanted: Symbol
    twin: Symbol
    wanted_abi: str  # new, old or libc++
    provided_abi: str


def explain(case: Shortfall) -> CxxAbiMismatch | None:
    # A function that returns an old std::string shows nothing in its name, so the others are tried as well.
    names = sorted(case.symbols, key=lambda name: (cxx_abi(name) is None, len(name), name))
    for image in [case.failure.provider] if case.failure.provider else case.suppliers:
        for wanted, twin in case.overloads(image.binary, names):
            wanted_abi, provided_abi = cxx_abi(wanted), cxx_abi(twin)
            if wanted_abi != provided_abi and without_abi(wanted) == without_abi(twin):
                return CxxAbiMismatch(
                    blame=case.blame(),
                    provider=case.scene.environment.owner_of(image.binary),
                    missing=tuple(dict.fromkeys((wanted, *case.missing))),
                    related=paths([image.binary.path]),
                    linked=FilePath(image.binary.path),
                    linked_name=image.binary.name,
                    wanted=wanted,
                    twin=twin,
                    wanted_abi=wanted_abi or _unmarked_abi(provided_abi),
                    provided_abi=provided_abi or _unmarked_abi(wanted_abi),
                )
    return None


def _unmarked_abi(other: str | None) -> str:
    """Beside a name of libstdc++'s new ABI, one without a mark is of the old. Beside libc++ it could be either."""
    return "old" if other == "new" else "libstdc++"
