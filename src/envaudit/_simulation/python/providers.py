"""Which files could answer a need, and the ways in which a package may come to load one."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, product

from envaudit._loaders.loader import Loader
from envaudit._model.binary import Binary
from envaudit._model.environment import Environment, NativeFile
from envaudit._model.load import Candidate, MappedBinary, Process, SearchStep
from envaudit._model.names import base_name
from envaudit._model.package import Package
from envaudit._python_source.loader_calls import LoaderCall
from envaudit._simulation.compatibility import is_loadable
from envaudit._simulation.python.packages import PythonPackages
from envaudit._simulation.python.roles import Roles
from envaudit._simulation.results import Preload, RootLoad

Preloads = list[Preload]


class Providers:
    def __init__(
        self,
        environment: Environment,
        loader: Loader,
        base: Process,
        packages: PythonPackages,
        roles: Roles,
        load_root: Callable[[NativeFile], RootLoad | None],
    ) -> None:
        self.environment = environment
        self.loader = loader
        self.base = base
        self.packages = packages
        self._roles = roles
        self._load_root = load_root  # gives None for a root that is being judged already

    @cached_property
    def libraries(self) -> dict[NativeFile, Binary]:
        files = (file for file in self.environment.files if not file.for_jvm and is_loadable(file, self.environment))
        return {file: file.binary for file in files if file.binary and not file.binary.is_executable}

    def has_lost(self, package: Package | None, name: str) -> bool:
        """Whether the package shipped this library and has lost it. Then it never counted on another's copy."""
        return any(
            file.owner is package and file.is_damaged("gone") for file in self.environment.files_named(base_name(name))
        )

    def answering(self, name: str) -> Sequence[NativeFile]:
        """The files that would satisfy a need for this name, if they were loaded."""
        return self._by_name.get(self.loader.key(name), ())

    def is_within_reach(self, package: Package, copy: NativeFile, extras: bool = True) -> bool:
        """Whether it is the package's own, or that of one of its dependencies."""
        return copy.owner is package or copy.owner in self.packages.dependencies(package, extras)

    def loaded_by(
        self, packages: Sequence[Package], copies: Sequence[NativeFile], only_modules: bool = False
    ) -> Preloads:
        """The first of the packages' roots that loads one of the copies."""
        for package, copy in product(packages, copies):
            if self.environment.files_of(package) and self.is_within_reach(package, copy):
                if root_load := next(self._roots_loading(copy, package, only_modules), None):
                    return [*root_load.preloads, Preload(root_load.file.path)]
        return []

    def opened_by(
        self, package: Package, calls: Iterable[LoaderCall], copies: Sequence[NativeFile], root: NativeFile
    ) -> Preloads:
        """The copy that one of the calls opens before the root, by itself or through a library that needs it."""
        ways = [
            (copy, file)
            for copy in self._meant(package, copies)
            for file in dict.fromkeys([copy, *self._needing(copy, package)])
        ]
        for call in calls if ways else ():
            for copy, file in ways:
                if file is root or not self._opens(package, call, file) or not self.is_in_time(call, package, root):
                    continue
                if file is copy or _loads(self._load_root(file), copy):
                    return self.with_its_preloads(file, call.is_global)
        return []

    def in_folder_added_by(self, package: Package, copies: Sequence[NativeFile], root: NativeFile) -> Preloads:
        """The folder of a copy that the package passes to `os.add_dll_directory`."""
        if self.environment.system.platform.os != "windows":
            return []
        own_folders = {_folder(file) for file in self.environment.files_of(package) if not file.module}
        for call in (call for call in self.packages.calls(package) if call.kind == "folder"):
            for copy in self._meant(package, copies):
                is_unknown = self.is_within_reach(package, copy) and not any(map(call.names_folder, own_folders))
                if (is_unknown or call.names_folder(_folder(copy))) and self.is_in_time(call, package, root):
                    return [Preload(_folder(copy), is_folder=True)]
        return []

    def is_in_time(self, call: LoaderCall, package: Package, root: NativeFile) -> bool:
        return package is not root.owner or self.packages.runs_before(call, root)

    def with_its_preloads(self, file: NativeFile, is_global: bool = False) -> Preloads:
        root_load = self._load_root(file)
        return [*(root_load.preloads if root_load else ()), Preload(file.path, is_global)]

    def _meant(self, package: Package, copies: Sequence[NativeFile]) -> Sequence[NativeFile]:
        """A call means the package's own copy if it has one, and else one of its dependencies'."""
        own = [copy for copy in copies if copy.owner is package]
        return own or [copy for copy in copies if self.is_within_reach(package, copy)] or copies

    def _roots_loading(self, copy: NativeFile, package: Package, only_modules: bool) -> Iterator[RootLoad]:
        modules = (file for file in self.environment.files_of(package) if file.module)
        opened = (file for file in self._needing(copy, package) if self._roles.of(file) != "unreached")
        for file in modules if only_modules else chain(modules, opened):
            if (root_load := self._load_root(file)) and _loads(root_load, copy):
                yield root_load

    def _needing(self, copy: NativeFile, package: Package) -> Iterator[NativeFile]:
        """The package's libraries that link the copy, or are it."""
        for file in self.environment.files_of(package):
            if not file.module and file in self.libraries:
                names = (need.name for need in self.libraries[file].needs)
                if file is copy or any(base_name(name) == copy.name or copy in self.answering(name) for name in names):
                    yield file

    def _opens(self, package: Package, call: LoaderCall, file: NativeFile) -> bool:
        if call.kind != "library":
            return False
        names = [name for name in map(base_name, file.paths) if call.names(name)]
        if call.is_bare:
            return any((mapped := self.loader.find(self.base, name)) and mapped.binary is file.binary for name in names)
        return bool(names) or (call.is_opaque and self.is_within_reach(package, file, extras=False))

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


def _folder(file: NativeFile) -> str:
    return posixpath.dirname(file.path)


def _loads(root_load: RootLoad | None, copy: NativeFile) -> bool:
    return root_load is not None and copy.binary in root_load.load.binaries
