"""The symbols are in a library that the binary does not link."""

import posixpath
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Annotated

from envaudit._diagnosis.cause import Cause, FilePath, paths
from envaudit._diagnosis.context import AuditContext, once_per_audit
from envaudit._diagnosis.registry import explains
from envaudit._diagnosis.symbol_problem import SymbolProblem
from envaudit._diagnosis.traits import Effect, Public
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.load import MissingSymbols, MissingVersions


class Underlinked(Cause, frozen=True, kw_only=True):
    id = "underlinked"
    effect = Effect.SYMBOL_NOT_FOUND

    linked: Annotated[FilePath | None, Public("The library that it does link, where the symbols might be expected")]
    found: Annotated[tuple[FilePath, ...], Public("The libraries that have the symbols")]
    link_flags: Annotated[str, Public("The linker's flags that add them")]


@explains(MissingSymbols, MissingVersions, order=60)
def explain(problem: SymbolProblem) -> Underlinked | None:
    context = problem.context
    # Where each symbol names its library, the linker has seen it there, so the library has changed since.
    if not problem.symbols or not problem.certain or problem.mapped.binary.format != "elf":
        return None
    found = _covering(problem)
    if not found:
        return None
    return Underlinked(
        impact=problem.impact(not problem.lazy),
        provider=context.environment.owner_of(found[0]),
        missing=problem.missing,
        related=paths(binary.path for binary in found),
        linked=FilePath(problem.provider.binary.path) if problem.provider else None,
        found=paths(binary.path for binary in found),
        link_flags=shlex.join(dict.fromkeys(flag for binary in found for flag in _link_flags(problem, binary))),
    )


def _covering(problem: SymbolProblem) -> list[Binary]:
    """Few libraries that together have every symbol; none if some symbol is nowhere."""
    remaining, shares = set(problem.symbols), {}
    while remaining:
        # Asking every library for thousands of symbols is slow, so one symbol picks those that are worth asking.
        sample = {min(remaining)}
        definers = ([binary for binary in group if binary.defines(sample)] for group in _neighbours(problem))
        have = {binary: binary.defines(remaining) for binary in next(filter(None, definers), [])}
        if not have:
            return []
        best = max(have, key=lambda binary: len(have[binary]))
        shares[best] = best.defines(problem.symbols)
        remaining -= have[best]
    return _without_spares(shares)


def _without_spares(shares: dict[Binary, set[str]]) -> list[Binary]:
    """The largest share first. Later choices may have all that an earlier one has."""
    holders = Counter(chain.from_iterable(shares.values()))
    kept = sorted(shares, key=lambda binary: -len(shares[binary]))
    for binary in kept[::-1]:
        if all(holders[name] > 1 for name in shares[binary]):
            holders.subtract(shares[binary])
            kept.remove(binary)
    return kept


def _neighbours(problem: SymbolProblem) -> Iterator[list[Binary]]:
    """In groups, the likeliest first: its own and those of the packages that it links, the system's, then any."""
    context = problem.context
    linked_names = {mapped.binary.soname or mapped.binary.name for mapped in problem.mapped.linked}

    def linkable(libraries: Iterable[tuple[NativeFile, Binary]]) -> list[Binary]:
        # Another copy of a library that it links already is a matter of shadowing, and a module is no library to link.
        binaries = (binary for file, binary in libraries if not file.module and binary is not problem.mapped.binary)
        return [binary for binary in binaries if (binary.soname or binary.name) not in linked_names]

    # Nobody relinks a published wheel against another package.
    is_published = context.environment.is_published(problem.package)
    linked_packages = (
        [] if is_published else [context.environment.owner_of(mapped.binary) for mapped in problem.suppliers]
    )
    yield linkable(context.libraries.owned_by([problem.package, *linked_packages]))
    yield [binary for name, binary in _system_libraries(context).items() if name not in linked_names]
    if not is_published:
        yield linkable(context.libraries)


@once_per_audit
def _system_libraries(context: AuditContext) -> dict[str, Binary]:
    names = (known.library for known in context.knowledge.system_libraries if "*" not in known.library)
    mapped = {name: context.loader.find(context.simulation.host_process, name) for name in names}
    return {name: mapped.binary for name, mapped in mapped.items() if mapped}


def _link_flags(problem: SymbolProblem, binary: Binary) -> Iterator[str]:
    environment, tree = problem.context.environment, problem.context.system.tree
    folder = posixpath.dirname(binary.path)
    name = posixpath.basename(binary.soname or binary.name)
    short = name.partition(".")[0].removeprefix("lib")
    has_plain_name = any(tree.resolve(f"{folder}/lib{short}{suffix}") == binary.path for suffix in (".so", ".dylib"))
    if environment.file_of(binary) is None:
        yield f"-l{short}"
        return
    yield f"-L{environment.typed_path(folder)}"
    yield f"-l{short}" if has_plain_name else f"-l:{name if tree.is_file(f'{folder}/{name}') else binary.name}"
    is_searched = any(tree.resolve(candidate.path) == binary.path for candidate in problem.candidates(name))
    if not is_searched and name not in problem.root_load.load.process.names:
        yield f"-Wl,-rpath,{tree.spell(folder)}"
