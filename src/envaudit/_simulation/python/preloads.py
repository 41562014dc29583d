"""For a root that fails alone, finds what its process would have loaded first."""

from collections.abc import Iterator, Sequence

from envaudit._knowledge.facts import Knowledge
from envaudit._model.environment import NativeFile
from envaudit._model.load import SearchStep
from envaudit._model.names import is_library_name
from envaudit._model.package import Package
from envaudit._python_source.loader_calls import LoaderCall
from envaudit._simulation.python.providers import Preloads, Providers
from envaudit._simulation.results import Preload, RootLoad

MAX_SAMPLES = 32  # of the missing symbols, since every library is asked for them


class PreloadFinder:
    def __init__(self, providers: Providers, knowledge: Knowledge) -> None:
        self._providers = providers
        self._packages = providers.packages
        self._environment = providers.environment
        self._knowledge = knowledge

    def find(self, root_load: RootLoad) -> Preloads:
        """The next thing that would happen before the root, and that changes its load."""
        file = root_load.file
        for name in dict.fromkeys(self._open_needs(root_load)):
            copies = [copy for copy in self._providers.answering(name) if copy is not file]
            if copies and not set(preloads := self._for_library(file, name, copies)) <= set(root_load.preloads):
                return preloads
        missing = sorted(root_load.missing_symbols)
        return self._for_symbols(file, set(missing[:: len(missing) // MAX_SAMPLES + 1])) if missing else []

    def may_be_preloaded(self, root_load: RootLoad) -> bool:
        """Whether a call that we cannot follow might open what the root lacks."""
        missing = root_load.missing_libraries
        if not missing or not all(map(self._providers.answering, missing)):
            return False
        opaque = (call for call in self._packages.own_calls(root_load.file) if call.is_opaque and call.kind != "flags")
        return any(self._packages.runs_before(call, root_load.file) for call in opaque)

    def _open_needs(self, root_load: RootLoad) -> Iterator[str]:
        """The needs that a library which was loaded earlier could answer differently than the search did."""
        file = root_load.file
        yield from root_load.missing_libraries
        if not (root_load.failures or file.user_supplied or not self._environment.system.has_system_files):
            return
        for edge in root_load.load.edges:
            if edge.unseen:
                if file.owner and any(copy.owner is file.owner for copy in self._providers.answering(edge.name)):
                    yield edge.name
            elif (
                edge.mapped
                and edge.via is not SearchStep.ALREADY_LOADED
                and not self._environment.owner_of(edge.mapped.binary)
            ):
                if root_load.failures or (file.user_supplied and self._knowledge.system_library(edge.name) is None):
                    yield edge.name

    def _for_library(self, file: NativeFile, name: str, copies: Sequence[NativeFile]) -> Preloads:
        providers, package = self._providers, file.owner
        if package is None:
            # The user's own plugin comes after the packages that provide what it needs.
            owners = [copy.owner for copy in copies if copy.owner] if file.user_supplied else []
            return providers.loaded_by(owners, copies) or self._by_code_of(owners, copies, file)
        is_own = all(copy.owner is package for copy in copies)
        dependencies = () if is_own else self._packages.dependencies(package)
        may_borrow = not is_own and not providers.has_lost(package, name)
        return (
            providers.loaded_by(dependencies, copies)
            or self._by_own_code(package, copies, file)
            or self._by_code_of([*dependencies, *self._packages.run_at_start], copies, file)
            or providers.loaded_by([package], copies, only_modules=True)
            or (self._by_undeclared_framework(package, name, copies) if may_borrow else [])
        )

    def _by_own_code(self, package: Package, copies: Sequence[NativeFile], root: NativeFile) -> Preloads:
        providers, calls = self._providers, self._packages.calls(package)
        if preloads := self._by_calls_of(package, copies, root):
            return preloads
        for copy in copies:
            is_ruled_out = any(call.names(copy.name) for call in calls)
            if copy.owner is package and not is_ruled_out and self._packages.is_passed_to_a_wrapper(package, copy):
                return providers.with_its_preloads(copy)
        return []

    def _by_code_of(self, packages: Sequence[Package], copies: Sequence[NativeFile], root: NativeFile) -> Preloads:
        for package in packages:
            near = [copy for copy in copies if self._providers.is_within_reach(package, copy)]
            if near and (preloads := self._by_calls_of(package, near, root)):
                return preloads
        return []

    def _by_calls_of(self, package: Package, copies: Sequence[NativeFile], root: NativeFile) -> Preloads:
        providers, calls = self._providers, self._packages.calls(package)
        return providers.in_folder_added_by(package, copies, root) or providers.opened_by(package, calls, copies, root)

    def _by_undeclared_framework(self, package: Package, name: str, copies: Sequence[NativeFile]) -> Preloads:
        others = dict.fromkeys(copy.owner for copy in copies if copy.owner and copy.owner is not package)
        loading = [other for other in others if self._providers.loaded_by([other], copies)]
        imported = [other for other in loading if self._packages.imports_package(package, other)]
        # A well-known library that some other wheel happens to bundle is no framework.
        is_framework = len(copies) == 1 and self._knowledge.system_library(name) is None
        return self._providers.loaded_by(imported or (loading if is_framework else []), copies)

    def _for_symbols(self, file: NativeFile, missing: set[str]) -> Preloads:
        """Only a global preload adds symbols, unless the loader shares them all."""
        providers = self._providers
        if file.owner is None and not file.user_supplied:
            return []
        related = [file.owner, *self._packages.dependencies(file.owner)] if file.owner else self._environment.packages
        files = (other for package in related for other in self._environment.files_of(package) if other is not file)
        definers = [
            other for other in files if other in providers.libraries and providers.libraries[other].defines(missing)
        ]
        for package in related:
            near = [
                other
                for other in definers
                if other.owner is package or (file.owner and providers.is_within_reach(package, other))
            ]
            if near or package is file.owner:
                if preloads := self._global_preloads(package, near, missing, file):
                    return preloads
        return []

    def _global_preloads(
        self, package: Package, definers: Sequence[NativeFile], missing: set[str], root: NativeFile
    ) -> Preloads:
        providers, shares_all = self._providers, self._providers.loader.shares_all_symbols
        calls = [call for call in self._packages.calls(package) if call.is_global or shares_all]
        calls = [call for call in calls if providers.is_in_time(call, package, root)]
        if preloads := providers.opened_by(package, calls, definers, root) or self._from_the_system(calls, missing):
            return preloads
        if shares_all or any(call.kind == "flags" for call in calls):
            if preloads := providers.loaded_by([package], definers, only_modules=True):
                return [*preloads[:-1], Preload(preloads[-1].path, is_global=True)]
        return []

    def _from_the_system(self, calls: Sequence[LoaderCall], missing: set[str]) -> Preloads:
        loader, base = self._providers.loader, self._providers.base
        for text in sorted({text for call in calls for text in call.literals if call.is_bare or text.startswith("/")}):
            # `find_library("z")` gives the soname of libz.
            names = [text] if is_library_name(text) else [f"lib{text}.so.{major}" for major in range(10)]
            mapped = next(filter(None, (loader.find(base, name) for name in names)), None)
            closure = loader.open(base, mapped.binary, mapped.found.path).closure if mapped else ()
            if mapped and any(member.binary.defines(missing) for member in closure):
                return [Preload(mapped.found.path, is_global=True)]
        return []
