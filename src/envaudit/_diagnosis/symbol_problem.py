"""A failure to find symbols or versions, with the library that should have had them."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from envaudit._diagnosis.cause import Symbol, symbols
from envaudit._diagnosis.context import Scene
from envaudit._diagnosis.problem import Case
from envaudit._model.binary import Binary
from envaudit._model.load import Image, MissingSymbols, MissingVersions
from envaudit._model.names import stem
from envaudit._simulation.results import Outcome
from envaudit._symbols.mangling import demangle, function_prefix, namespace_prefixes

MOST_SAMPLES = 8  # of the missing symbols, for searches through a library's names
MOST_NAMESPACES = 16
RUNTIME = re.compile(r"lib(c|m|dl|pthread|rt|stdc\+\+|gcc_s|c\+\+)|ld-(linux|musl).*")


class Shortfall(Case[MissingSymbols | MissingVersions]):
    def __init__(self, scene: Scene, outcome: Outcome, failure: MissingSymbols | MissingVersions) -> None:
        super().__init__(scene, outcome, failure)
        self.versions: tuple[str, ...] = ()
        self.symbols: frozenset[str] = frozenset()
        self.version: str | None = None
        self.lazy, self.certain = False, True
        if isinstance(failure, MissingVersions):
            self.versions = failure.versions
            return
        self.symbols, self.version = failure.symbols, failure.version
        self.lazy, self.certain = failure.lazy, failure.certain
        if failure.provider and failure.image.binary.format == "elf":
            # A versioned symbol binds in any library, so one that the provider needs and lacks may hold it.
            self.certain &= all(link.image or link.unseen for link in failure.provider.links.values())

    @property
    def missing(self) -> tuple[str, ...]:
        return self.versions or symbols(self.symbols)

    @cached_property
    def provider(self) -> Image | None:
        """The recorded one; or a linked library of which another copy has the symbols; or that has their namespace."""
        if self.failure.provider:
            return self.failure.provider
        if shadowing := next((image for image in self.suppliers if self._has_better_copy(image)), None):
            return shadowing
        votes = Counter(filter(None, map(self._namespace_holders.get, map(namespace_prefixes, sorted(self.symbols)))))
        near = (image for image in self.suppliers if any(self.overloads(image.binary)))
        return next(near, None) or next((image for image, _ in votes.most_common(1)), None)

    @cached_property
    def suppliers(self) -> Sequence[Image]:
        """The libraries that it links, the nearest first, without the language runtimes."""
        found = dict.fromkeys(self.image.linked)
        for image in list(found):
            found.update(dict.fromkeys(image.linked))
        process = self.outcome.load.process
        host = self.scene.judgement.after(()).global_scope
        found.update(dict.fromkeys(image for image in process.global_scope if image not in host))
        return [image for image in found if not RUNTIME.fullmatch(stem(image.binary.name)) and image is not self.image]

    def in_known_namespaces(self) -> list[str]:
        return [name for name in self.symbols if self._namespace_holders.get(namespace_prefixes(name))]

    def overloads(self, binary: Binary, names: Sequence[str] = ()) -> Iterator[tuple[Symbol, Symbol]]:
        """Pairs of a missing symbol and an export of the same function with other parameters, the nearest first."""
        for name in (names or sorted(self.symbols))[:MOST_SAMPLES]:
            prefix = function_prefix(name)
            exports = self.scene.exports(binary, prefix) if prefix else ()
            for export in sorted(exports, key=lambda export: abs(len(export) - len(name))):
                if export != name and _function_name(export) == _function_name(name):
                    yield Symbol(name), Symbol(export)

    def is_met_by(self, binary: Binary) -> bool:
        """Whether another copy of the provider has what is missing, and all else that the provider gives."""
        if self.provider is None or binary is self.provider.binary or not binary.fits(self.scene.system.platform):
            return False
        if not set(self.versions) <= binary.versions or binary.defines(self.symbols, self.version) != self.symbols:
            return False
        given = (
            (group, self.provider.binary.defines(group.names, group.version)) for group in self.image.binary.imports
        )
        return all(group.weak or binary.defines(names, group.version) == names for group, names in given)

    def later_copy(self) -> Binary | None:
        """A copy that would do, which the search would reach if the provider were not in the way."""
        for candidate in self.candidates(self.provider_name) if self.provider else ():
            copy = self.scene.system.open_binary(candidate.path)
            if isinstance(copy, Binary) and self.is_met_by(copy):
                return copy
        return None

    @property
    def provider_name(self) -> str:
        """The name by which the provider was asked for."""
        assert self.provider is not None
        links = (link for image in (self.image, *self.suppliers) for link in image.links.values())
        asked = (link.name for link in links if link.image is self.provider)
        return self.failure.name or next(asked, None) or posixpath.basename(self.provider.found.path)

    def _has_better_copy(self, image: Image) -> bool:
        name = posixpath.basename(image.found.path)
        copies = [self.scene.system.open_binary(candidate.path) for candidate in self.candidates(name)]
        copies += [file.content for file in self.scene.environment.files_named(name)]
        sample = set(sorted(self.symbols)[:MOST_SAMPLES])
        return any(isinstance(copy, Binary) and copy.defines(sample) == sample for copy in copies)

    @cached_property
    def _namespace_holders(self) -> dict[tuple[str, ...], Image | None]:
        counts = Counter(filter(None, map(namespace_prefixes, sorted(self.symbols))))
        return {prefixes: self._having_namespace(prefixes) for prefixes, _ in counts.most_common(MOST_NAMESPACES)}

    def _having_namespace(self, prefixes: tuple[str, ...]) -> Image | None:
        # What it already gives this binary is better evidence than what it merely exports.
        kin = {name for group in self.image.binary.imports for name in group.names if name.startswith(prefixes)}
        given = {image: len(image.binary.defines(kin)) for image in self.suppliers}
        if any(given.values()):
            return max(given, key=given.__getitem__)
        exporting = (image for image in self.suppliers for p in prefixes if self.scene.has_exports(image.binary, p))
        return next(exporting, None)


def _function_name(symbol: str) -> str:
    before_parameters = demangle(symbol).partition("(")[0].replace("[abi:cxx11]", "")
    return before_parameters.partition("<")[0].rpartition(" ")[2]
