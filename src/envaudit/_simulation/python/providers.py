"""Which files of an environment could answer a need."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from envaudit._loaders.loader import Loader
from envaudit._model.binary import Binary
from envaudit._model.environment import Environment, NativeFile
from envaudit._model.load import Candidate, MappedBinary, Process, SearchStep
from envaudit._model.names import base_name
from envaudit._model.package import Package
from envaudit._simulation.compatibility import is_loadable
from envaudit._simulation.python.packages import PythonPackages
from envaudit._simulation.requests.find_library import LibraryFinder


class Providers:
    def __init__(
        self,
        environment: Environment,
        loader: Loader,
        base: Process,
        packages: PythonPackages,
    ) -> None:
        self.environment = environment
        self.loader = loader
        self.base = base
        self.packages = packages
        self.library_finder = LibraryFinder(environment, loader)
        self.needing = cache(self._needing)

    @cached_property
    def loadable(self) -> dict[NativeFile, Binary]:
        """The libraries, modules and programs that a loader may be asked about."""
        files = (file for file in self.environment.files if not file.for_jvm and is_loadable(file, self.environment))
        return {file: file.binary for file in files if file.binary}

    @cached_property
    def libraries(self) -> dict[NativeFile, Binary]:
        return {file: binary for file, binary in self.loadable.items() if not binary.is_executable}

    def has_lost(self, package: Package | None, name: str) -> bool:
        """Whether the package shipped this library and has lost it. Then it never counted on another's copy."""
        return any(
            file.owner is package and file.is_damaged("gone") for file in self.environment.files_named(base_name(name))
        )

    def answering(self, name: str) -> Sequence[NativeFile]:
        """The files that would satisfy a need for this name, if they were loaded."""
        return self._by_name.get(self.loader.key(name), ())

    def _needing(self, copy: NativeFile) -> Sequence[NativeFile]:
        """The files that link a library of one of the copy's names, whichever file that leads them to."""
        soname = copy.binary.soname if copy.binary else None
        names = {base_name(name).lower() for name in (*copy.paths, soname) if name}
        return [file for name in names for file in self._by_need.get(name, ())]

    def leading_to(self, copies: Iterable[NativeFile]) -> list[NativeFile]:
        """The copies, and the files that need one of them, directly or not. Loading any other cannot bring a copy."""
        pending = list(copies)
        found = set(pending)
        for file in pending:
            new = set(self.needing(file)) - found
            found |= new
            pending += new
        return sorted(found, key=lambda file: file.path)

    def is_within_reach(self, package: Package, copy: NativeFile, extras: bool = True) -> bool:
        """Whether it is the package's own, or that of one of its dependencies."""
        return copy.owner is package or copy.owner in self.packages.dependencies(package, extras)

    @cached_property
    def _by_need(self) -> dict[str, list[NativeFile]]:
        by_need = defaultdict(list)
        for file, binary in self.libraries.items():
            for need in binary.needs:
                by_need[base_name(need.name).lower()].append(file)
        return by_need

    @cached_property
    def _by_name(self) -> dict[str, list[NativeFile]]:
        by_name = defaultdict(list)
        for file, binary in self.libraries.items():
            # A library without a soname answers to the name by which a search found it.
            names = self.loader.names_of(
                MappedBinary(binary, Candidate(file.path, SearchStep.BY_PATH)), None if binary.soname else file.name
            )
            for name in dict.fromkeys(names):
                by_name[self.loader.key(name)].append(file)
        return by_name
