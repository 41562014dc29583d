"""A failure to find symbols or versions, with the library that should have had them."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from envaudit._diagnosis.cause import Symbol, symbols
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.problem import LoadProblem
from envaudit._model.binary import Binary
from envaudit._model.load import MappedBinary, MissingSymbols, MissingVersions
from envaudit._model.names import stem
from envaudit._simulation.results import RootLoad
from envaudit._symbols.mangling import demangle, function_prefix, namespace_prefixes

MAX_SAMPLES = 8  # of the missing symbols, for searches through a library's names
MAX_NAMESPACES = 16
RUNTIME = re.compile(r"lib(c|m|dl|pthread|rt|stdc\+\+|gcc_s|c\+\+)|ld-(linux|musl).*")


class SymbolProblem(LoadProblem[MissingSymbols | MissingVersions]):
    def __init__(self, context: AuditContext, root_load: RootLoad, failure: MissingSymbols | MissingVersions) -> None:
        super().__init__(context, root_load, failure)
        self.versions: tuple[str, ...] = ()
        self.symbols: frozenset[str] = frozenset()
        self.version: str | None = None
        self.lazy, self.certain = False, True
        if isinstance(failure, MissingVersions):
            self.versions = failure.versions
            return
        self.symbols, self.version = failure.symbols, failure.version
        self.lazy, self.certain = failure.lazy, failure.certain
        if failure.provider and failure.mapped.binary.format == "elf":
            # A versioned symbol binds in any library, so one that the provider needs and lacks may hold it.
            self.certain &= all(edge.mapped or edge.unseen for edge in failure.provider.edges.values())

    @property
    def missing(self) -> tuple[str, ...]:
        return self.versions or symbols(self.symbols)

    @cached_property
    def provider(self) -> MappedBinary | None:
        """The recorded one; or a linked library of which another copy has the symbols; or that has their namespace."""
        if self.failure.provider:
            return self.failure.provider
        if shadowing := next((mapped for mapped in self.suppliers if self._has_better_copy(mapped)), None):
            return shadowing
        votes = Counter(filter(None, map(self._namespace_holders.get, map(namespace_prefixes, sorted(self.symbols)))))
        near = (mapped for mapped in self.suppliers if any(self.overloads(mapped.binary)))
        return next(near, None) or next((mapped for mapped, _ in votes.most_common(1)), None)

    @cached_property
    def suppliers(self) -> Sequence[MappedBinary]:
        """The libraries that it links, the nearest first, without the language runtimes."""
        found = dict.fromkeys(self.mapped.linked)
        for mapped in list(found):
            found.update(dict.fromkeys(mapped.linked))
        process = self.root_load.load.process
        host = self.context.simulation.host_process.global_scope
        found.update(dict.fromkeys(mapped for mapped in process.global_scope if mapped not in host))
        return [
            mapped for mapped in found if not RUNTIME.fullmatch(stem(mapped.binary.name)) and mapped is not self.mapped
        ]

    def in_known_namespaces(self) -> list[str]:
        return [name for name in self.symbols if self._namespace_holders.get(namespace_prefixes(name))]

    def overloads(self, binary: Binary, names: Sequence[str] = ()) -> Iterator[tuple[Symbol, Symbol]]:
        """Pairs of a missing symbol and an export of the same function with other parameters, the nearest first."""
        for name in (names or sorted(self.symbols))[:MAX_SAMPLES]:
            prefix = function_prefix(name)
            exports = self.context.libraries.exports(binary, prefix) if prefix else ()
            for export in sorted(exports, key=lambda export: abs(len(export) - len(name))):
                if export != name and _function_name(export) == _function_name(name):
                    yield Symbol(name), Symbol(export)

    def is_met_by(self, binary: Binary) -> bool:
        """Whether another copy of the provider has what is missing, and all else that the provider gives."""
        if self.provider is None or binary is self.provider.binary or not binary.fits(self.context.system.platform):
            return False
        if not set(self.versions) <= binary.versions or binary.defines(self.symbols, self.version) != self.symbols:
            return False
        given = (
            (group, self.provider.binary.defines(group.names, group.version)) for group in self.mapped.binary.imports
        )
        return all(group.weak or binary.defines(names, group.version) == names for group, names in given)

    def later_copy(self) -> Binary | None:
        """A copy that would do, which the search would reach if the provider were not in the way."""
        for candidate in self.candidates(self.provider_name) if self.provider else ():
            copy = self.context.system.open_binary(candidate.path)
            if isinstance(copy, Binary) and self.is_met_by(copy):
                return copy
        return None

    @property
    def provider_name(self) -> str:
        """The name by which the provider was asked for."""
        assert self.provider is not None
        edges = (edge for mapped in (self.mapped, *self.suppliers) for edge in mapped.edges.values())
        asked = (edge.name for edge in edges if edge.mapped is self.provider)
        return self.failure.name or next(asked, None) or posixpath.basename(self.provider.found.path)

    def _has_better_copy(self, mapped: MappedBinary) -> bool:
        name = posixpath.basename(mapped.found.path)
        copies = [self.context.system.open_binary(candidate.path) for candidate in self.candidates(name)]
        copies += [file.content for file in self.context.environment.files_named(name)]
        sample = set(sorted(self.symbols)[:MAX_SAMPLES])
        return any(isinstance(copy, Binary) and copy.defines(sample) == sample for copy in copies)

    @cached_property
    def _namespace_holders(self) -> dict[tuple[str, ...], MappedBinary | None]:
        counts = Counter(filter(None, map(namespace_prefixes, sorted(self.symbols))))
        return {prefixes: self._having_namespace(prefixes) for prefixes, _ in counts.most_common(MAX_NAMESPACES)}

    def _having_namespace(self, prefixes: tuple[str, ...]) -> MappedBinary | None:
        # What it already gives this binary is better evidence than what it merely exports.
        kin = {name for group in self.mapped.binary.imports for name in group.names if name.startswith(prefixes)}
        given = {mapped: len(mapped.binary.defines(kin)) for mapped in self.suppliers}
        if any(given.values()):
            return max(given, key=given.__getitem__)
        exporting = (
            mapped
            for mapped in self.suppliers
            for p in prefixes
            if self.context.libraries.has_exports(mapped.binary, p)
        )
        return next(exporting, None)


def _function_name(symbol: str) -> str:
    before_parameters = demangle(symbol).partition("(")[0].replace("[abi:cxx11]", "")
    return before_parameters.partition("<")[0].rpartition(" ")[2]
