"""What the loaders of glibc and musl do alike."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from itertools import chain, filterfalse

from envaudit._formats.elf.binary import ElfBinary
from envaudit._loaders.loader import Binding, Loader, Request
from envaudit._model.binary import Binary, Imports
from envaudit._model.load import Candidate, Image, MissingLibrary, MissingSymbols
from envaudit._model.system import System


class ElfLoader(Loader):
    path_variable = "LD_LIBRARY_PATH"

    def __init__(self, system: System) -> None:
        super().__init__(system)
        self._providers: dict[Binary, set[Binary]] = {}  # libraries that together define all that a binary imports
        self._definers: dict[str | None, dict[str, Binary]] = defaultdict(dict)  # by version and name, the last found

    def _is_known_to_bind(self, image: Image, binding: Binding) -> bool:
        """Many roots share a library, and nearly always bind it to the same providers."""
        providers = self._providers.get(image.binary)
        return providers is not None and binding.scope.keys() >= providers

    def _look_up(
        self, image: Image, group: Imports, binding: Binding, providers: set[Binary], more: Iterable[Binary] = ()
    ) -> set[str]:
        """The names that nothing in scope, or in `more`, defines. Those that define the others join `providers`."""
        # Any definition in scope will do, so try the one that served another binary, and then the likeliest.
        definers = self._definers[group.version]
        earlier = set(map(definers.get, group.names))
        known = set(filter(None, earlier))
        unbound = set(group.names.difference(definers) if None in earlier else ())
        if unfit := known.difference(binding.scope) | (known & {image.binary}):
            unbound.update(name for name in group.names if definers.get(name) in unfit)
        providers |= known - unfit
        if not unbound:
            return unbound
        link = image.links.get(group.library or "")
        likeliest = {other.binary: None for other in ([link.image] if link and link.image else image.linked)}
        for binary in chain(likeliest, filterfalse(likeliest.__contains__, binding.scope), more):
            if binary is not image.binary and (found := binary.defines(unbound, group.version)):
                providers.add(binary)
                definers.update(dict.fromkeys(found, binary))
                unbound -= found
                if not unbound:
                    break
        return unbound

    def _check_interpreter(self, request: Request, program: Image, interpreter: str) -> bool:
        """Whether we see it. The kernel refuses a program whose interpreter is absent."""
        if not self.system.visible:
            return False
        if self.system.tree.is_file(interpreter):
            return True
        request.failures.append(MissingLibrary(program, interpreter, (Candidate(interpreter, "interpreter"),)))
        return False


def symbol_failures(
    image: Image, library: str | None, version: str | None, names: Set[str], now: frozenset[str], sees_all: bool
) -> Iterator[MissingSymbols]:
    """Of the unbound names that a relocation uses, those in `now` fail the load, and the others their first use."""
    link = image.links.get(library or "")
    if link and not link.image:
        return  # that library is a failure of its own, or is trusted
    provider = link.image if link else None
    for symbols, is_lazy in ((now, False), (relocated(image, names) - now, True)):
        if symbols:
            yield MissingSymbols(image, library, symbols, provider, version, is_lazy, sees_all or provider is not None)


def relocated(image: Image, names: Set[str]) -> frozenset[str]:
    """Those of its imports that the loader ever looks up."""
    return elf_of(image).addressed(names) | elf_of(image).called(names)


def elf_of(image: Image) -> ElfBinary:
    assert isinstance(image.binary, ElfBinary)
    return image.binary
