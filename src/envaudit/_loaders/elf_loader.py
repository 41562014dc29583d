"""What the loaders of glibc and musl do alike."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from itertools import chain, filterfalse

from envaudit._formats.elf.binary import ElfBinary
from envaudit._loaders.loader import Binding, Loader, Request
from envaudit._model.binary import Binary, Imports
from envaudit._model.load import Candidate, MappedBinary, MissingLibrary, MissingSymbols, SearchStep
from envaudit._model.system import System


class ElfLoader(Loader):
    path_variable = SearchStep.LD_LIBRARY_PATH

    def __init__(self, system: System) -> None:
        super().__init__(system)
        self._providers: dict[Binary, set[Binary]] = {}  # libraries that together define all that a binary imports
        self._definers: dict[str | None, dict[str, Binary]] = defaultdict(dict)  # by version and name, the last found

    def _is_known_to_bind(self, mapped: MappedBinary, binding: Binding) -> bool:
        """Many roots share a library, and nearly always bind it to the same providers."""
        providers = self._providers.get(mapped.binary)
        return providers is not None and binding.scope.keys() >= providers

    def _look_up(
        self,
        mapped: MappedBinary,
        group: Imports,
        binding: Binding,
        providers: set[Binary],
        more: Iterable[Binary] = (),
    ) -> set[str]:
        """The names that nothing in scope, or in `more`, defines. Those that define the others join `providers`."""
        # Any definition in scope will do, so try the one that served another binary, and then the likeliest.
        definers = self._definers[group.version]
        earlier = set(map(definers.get, group.names))
        known = set(filter(None, earlier))
        unbound = set(group.names.difference(definers) if None in earlier else ())
        if unfit := known.difference(binding.scope) | (known & {mapped.binary}):
            unbound.update(name for name in group.names if definers.get(name) in unfit)
        providers |= known - unfit
        if not unbound:
            return unbound
        edge = mapped.edges.get(group.library or "")
        likeliest = {other.binary: None for other in ([edge.mapped] if edge and edge.mapped else mapped.linked)}
        for binary in chain(likeliest, filterfalse(likeliest.__contains__, binding.scope), more):
            if binary is not mapped.binary and (found := binary.defines(unbound, group.version)):
                providers.add(binary)
                definers.update(dict.fromkeys(found, binary))
                unbound -= found
                if not unbound:
                    break
        return unbound

    def _check_interpreter(self, request: Request, program: MappedBinary, interpreter: str) -> bool:
        """Whether we see it. The kernel refuses a program whose interpreter is absent."""
        if not self.system.has_system_files:
            return False
        if self.system.tree.is_file(interpreter):
            return True
        request.failures.append(MissingLibrary(program, interpreter, (Candidate(interpreter, SearchStep.INTERPRETER),)))
        return False


def symbol_failures(
    mapped: MappedBinary, library: str | None, version: str | None, names: Set[str], now: frozenset[str], sees_all: bool
) -> Iterator[MissingSymbols]:
    """Of the unbound names that a relocation uses, those in `now` fail the load, and the others their first use."""
    edge = mapped.edges.get(library or "")
    if edge and not edge.mapped:
        return  # that library is a failure of its own, or is trusted
    provider = edge.mapped if edge else None
    for symbols, is_lazy in ((now, False), (relocated(mapped, names) - now, True)):
        if symbols:
            yield MissingSymbols(mapped, library, symbols, provider, version, is_lazy, sees_all or provider is not None)


def relocated(mapped: MappedBinary, names: Set[str]) -> frozenset[str]:
    """Those of its imports that the loader ever looks up."""
    return elf_of(mapped).addressed(names) | elf_of(mapped).called(names)


def elf_of(mapped: MappedBinary) -> ElfBinary:
    assert isinstance(mapped.binary, ElfBinary)
    return mapped.binary
