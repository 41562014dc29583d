"""The symbols are in a library that the binary does not link."""

import posixpath
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Annotated

from envaudit._diagnosis.cause import Cause, FilePath, paths
from envaudit._diagnosis.context import AuditContext, once_per_audit
from envaudit._diagnosis.evidence.definers import definers_anywhere, definers_by_package
from envaudit._diagnosis.evidence.link_flags import link_flags
from envaudit._diagnosis.symbol_problem import SymbolProblem
from envaudit._diagnosis.traits import Effect, Public
from envaudit._fixes import suggestions_for
from envaudit._fixes.fix import Fix, manual
from envaudit._model.binary import Binary
from envaudit._model.names import stem
from envaudit._model.text import some_of

UNINSPECTED_LIBRARY_FLAGS = {
    "libgcc_s.so.1": "-lgcc_s",
    "libstdc++.so.6": "-lstdc++",
    "libgomp.so.1": "-fopenmp",
    "libatomic.so.1": "-latomic",
    "libz.so.1": "-lz",
}


class Underlinked(Cause, frozen=True, kw_only=True):
    id = "underlinked"
    effect = Effect.SYMBOL_NOT_FOUND

    linked: Annotated[FilePath | None, Public("The library that it does link, where the symbols might be expected")]
    found: Annotated[tuple[FilePath, ...], Public("The libraries that have the symbols")]
    link_flags: Annotated[str, Public("The linker's flags that add them")]

    def fixes(self, context: AuditContext) -> Iterator[Fix]:
        suggest = suggestions_for(self, context)
        package = self.published_package(context)
        if package is None:
            yield manual(f"link with {self.link_flags}")
            return
        yield from suggest.reinstall_if_altered()
        yield from suggest.other_versions(
            f"install another version of {package.name}; its build must link with {self.link_flags}"
        )
        if self.found:
            libraries = some_of(map(context.environment.typed_path, self.found))
            yield manual(f"before importing it, load {libraries} with ctypes.CDLL(path, ctypes.RTLD_GLOBAL)")


def explain(problem: SymbolProblem) -> Underlinked | None:
    context = problem.context
    # Mach-O and PE record each symbol's library. The linker saw the symbol there, so that library has changed since.
    if not problem.symbols or not problem.certain or problem.mapped.binary.format != "elf":
        return None
    found = _covering(problem)
    if not found:
        return _with_uninspected_library(problem)
    flags = [flag for binary in found for flag in _flags_to_link_and_find(problem, binary)]
    return Underlinked(
        impact=problem.impact(not problem.lazy),
        provider=context.environment.owner_of(found[0]),
        missing=problem.missing,
        related=paths(binary.path for binary in found),
        linked=FilePath(problem.provider.binary.path) if problem.provider else None,
        found=paths(binary.path for binary in found),
        link_flags=shlex.join(dict.fromkeys(flags)),
    )


def _with_uninspected_library(problem: SymbolProblem) -> Underlinked | None:
    """Where the system cannot be read, the names of a few of its libraries' symbols are telling enough."""
    if problem.context.machine.has_system_files or problem.failure.provider:
        return None
    from envaudit._knowledge.system_exports import possible_exports

    for soname, flag in UNINSPECTED_LIBRARY_FLAGS.items():
        possible = possible_exports(soname)
        if possible and possible.among(problem.symbols) == problem.symbols:
            impact = problem.impact(not problem.lazy)
            return Underlinked(impact=impact, missing=problem.missing, linked=None, found=(), link_flags=flag)
    return None


def _covering(problem: SymbolProblem) -> list[Binary]:
    """A few libraries that together have every missing symbol. Empty if some symbol is nowhere."""
    remaining = set(problem.symbols)
    shares: dict[Binary, set[str]] = {}
    while remaining:
        # Asking every library for thousands of symbols is slow, so one symbol picks those that are worth asking.
        defined = {binary: binary.defines(remaining) for binary in _likeliest_definers(problem, min(remaining))}
        if not defined:
            return []
        best = max(defined, key=lambda binary: len(defined[binary]))
        shares[best] = best.defines(problem.symbols)
        remaining -= defined[best]
    return _without_spares(shares)


def _likeliest_definers(problem: SymbolProblem, symbol: str) -> list[Binary]:
    for group in _definers_in_groups(problem, symbol):
        if group:
            return group
    return []


def _without_spares(shares: dict[Binary, set[str]]) -> list[Binary]:
    """Drop each library whose symbols the others all have. The one with most symbols comes first."""
    holders = Counter(chain.from_iterable(shares.values()))
    kept = sorted(shares, key=lambda binary: -len(shares[binary]))
    for binary in kept[::-1]:
        if all(holders[name] > 1 for name in shares[binary]):
            holders.subtract(shares[binary])
            kept.remove(binary)
    return kept


def _definers_in_groups(problem: SymbolProblem, symbol: str) -> Iterator[list[Binary]]:
    """The likeliest first: those of its own package and of the packages that it links, the system's, any."""
    context = problem.context
    linked_names = {mapped.binary.soname or mapped.binary.name for mapped in problem.mapped.linked}

    def linkable(binaries: Iterable[Binary]) -> list[Binary]:
        # Another copy of a library that it links already is a matter of shadowing.
        others = (binary for binary in binaries if binary is not problem.mapped.binary)
        return [binary for binary in others if (binary.soname or binary.name) not in linked_names]

    # Nobody relinks a published wheel against another package, so for a wheel only its own and the system's count.
    can_be_relinked = not context.environment.is_published(problem.package)
    packages = [problem.package]
    if can_be_relinked:
        packages += [context.environment.owner_of(mapped.binary) for mapped in problem.suppliers]
    definers_in = definers_by_package(context)
    yield linkable(binary for package in dict.fromkeys(packages) for binary in definers_in(package).of(symbol))
    system = _system_libraries(context)
    # A wheel's bundled copy has a name of its own. If that lacks the symbol, it is too old, and the link is right.
    linked_stems = set(map(stem, linked_names))
    yield [binary for name, binary in system.items() if stem(name) not in linked_stems and binary.defines({symbol})]
    if can_be_relinked:
        yield linkable(definers_anywhere(context).of(symbol))


@once_per_audit
def _system_libraries(context: AuditContext) -> dict[str, Binary]:
    """The well-known libraries that this system has, by soname."""
    names = (known.library for known in context.knowledge.all_system_libraries if "*" not in known.library)
    found = {name: context.loader.find(context.simulation.host_process, name) for name in names}
    return {name: mapped.binary for name, mapped in found.items() if mapped and not mapped.binary.may_define_anything}


def _flags_to_link_and_find(problem: SymbolProblem, library: Binary) -> list[str]:
    """The flags that link the library, with an rpath unless the loader would find it without one."""
    environment, tree = problem.context.environment, problem.context.machine.tree
    flags = link_flags(environment, library)
    soname = posixpath.basename(library.soname or library.name)
    is_searched = any(tree.resolve(candidate.path) == library.path for candidate in problem.candidates(soname))
    is_loaded = soname in problem.root_load.load.process.names
    if environment.file_of(library) and not is_searched and not is_loaded:
        flags.append(f"-Wl,-rpath,{tree.display_path(posixpath.dirname(library.path))}")
    return flags
