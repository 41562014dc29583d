"""For a root that fails alone, finds what its process would have loaded first."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain, product

from envaudit._knowledge.facts import Knowledge
from envaudit._loaders.loader import Loader
from envaudit._model.binary import Binary
from envaudit._model.environment import Environment, NativeFile
from envaudit._model.load import BY_PATH, Candidate, Image, Load, MissingLibrary, MissingSymbols, Process
from envaudit._model.names import leaf
from envaudit._model.package import Package
from envaudit._process.judgement import Outcome, Preload
from envaudit._process.python_host import fits_platform, fits_python
from envaudit._process.python_loader_calls import LoaderCall
from envaudit._process.python_packages import PythonPackages

Preloads = list[Preload]
MOST_SAMPLES = 32  # of the missing symbols, since every library is asked for them


class PreloadFinder:
    def __init__(
        self,
        environment: Environment,
        knowledge: Knowledge,
        loader: Loader,
        base: Process,
        packages: PythonPackages,
        judge: Callable[[NativeFile], Outcome | None],
    ) -> None:
        self._environment = environment
        self._knowledge = knowledge
        self._loader = loader
        self._base = base
        self._packages = packages
        self._judge = judge  # gives None for a root that is being judged already

    def find(self, file: NativeFile, load: Load) -> Preloads:
        for name in self._wanted_names(file, load):
            if preloads := self._for_library(file, name):
                return preloads
        missing = {name for failure in load.failures if isinstance(failure, MissingSymbols) for name in failure.symbols}
        return self._for_symbols(file, set(sorted(missing)[:: len(missing) // MOST_SAMPLES + 1])) if missing else []

    def _wanted_names(self, file: NativeFile, load: Load) -> list[str]:
        """The needs that something loaded earlier could answer otherwise."""
        names = [failure.name for failure in load.failures if isinstance(failure, MissingLibrary)]
        for image in load.closure if load.failures else load.closure[:1]:
            for link in image.links.values():
                if (
                    link.image
                    and link.rule != "already loaded"
                    and self._environment.owner_of(link.image.binary) is None
                ):
                    is_framework = file.named and self._knowledge.system_library(link.name) is None
                    names += [link.name] if load.failures or is_framework else []
        return [name for name in dict.fromkeys(names) if self.answering(name)]

    def answering(self, name: str) -> Sequence[NativeFile]:
        """The files that would satisfy a need for this name, if they were loaded."""
        return self._by_name.get(self._loader.key(name), ())

    def _roots_loading(self, copy: NativeFile, package: Package, only_modules: bool) -> Iterator[Outcome]:
        """Those of a package's modules, and of the libraries that it opens itself, that load the copy."""
        files = self._environment.files_of(package)
        modules = (file for file in files if file.module)
        libraries = (file for file in files if not file.module and self._may_need(file, copy))
        opened = (file for file in libraries if self._packages.role(file) != "unreached")
        for file in modules if only_modules else chain(modules, opened):
            if (outcome := self._judge(file)) and _loads(outcome.load, copy):
                yield outcome

    def may_be_preloaded(self, file: NativeFile, load: Load) -> bool:
        missing = [failure.name for failure in load.failures if isinstance(failure, MissingLibrary)]
        if not missing or not all(map(self.answering, missing)):
            return False
        opaque = (call for call in self._packages.own_calls(file) if call.is_opaque and call.kind != "flags")
        return any(self._packages.runs_before(call, file) for call in opaque)

    def _for_library(self, file: NativeFile, name: str) -> Preloads:
        copies = [copy for copy in self.answering(name) if copy is not file]
        package = file.owner
        if package is None:
            # The user's own plugin comes after the packages that provide what it needs.
            owners = [copy.owner for copy in copies if copy.owner] if file.named else []
            return self._loaded_by(owners, copies) or self._opened_by(file, owners, copies)
        dependencies = self._packages.dependencies(package)
        return (
            self._loaded_by(dependencies, copies)
            or self._opened_by_own_code(file, package, copies)
            or self._opened_by(file, dependencies, copies)
            or self._loaded_by([package], copies, only_modules=True)
            or self._loaded_by_undeclared_framework(package, name, copies)
        )

    def _loaded_by(
        self, packages: Sequence[Package], copies: Sequence[NativeFile], only_modules: bool = False
    ) -> Preloads:
        for package in packages:
            for copy in copies:
                if self._may_load(package, copy) and (
                    outcome := next(self._roots_loading(copy, package, only_modules), None)
                ):
                    return [*outcome.preloads, Preload(outcome.file.path)]
        return []

    def _loaded_by_undeclared_framework(self, package: Package, name: str, copies: Sequence[NativeFile]) -> Preloads:
        others = [other for other in self._environment.packages if other is not package]
        loading = [other for other in others if self._loaded_by([other], copies)]
        imported = [other for other in loading if self._packages.imports_package(package, other)]
        # A well-known library that some other wheel happens to bundle is no framework.
        is_framework = len(copies) == 1 and self._knowledge.system_library(name) is None
        return self._loaded_by(imported or (loading if is_framework else []), copies)

    def _opened_by_own_code(self, file: NativeFile, package: Package, copies: Sequence[NativeFile]) -> Preloads:
        calls = self._packages.calls(package)
        if preloads := self._opened(file, package, calls, copies):
            return preloads
        for copy in copies:
            is_ruled_out = any(call.names(copy.name) for call in calls)
            if copy.owner is package and not is_ruled_out and self._packages.is_passed_to_a_wrapper(package, copy):
                return self._with_its_preloads(copy, False)
        return []

    def _opened_by(self, root: NativeFile, packages: Sequence[Package], copies: Sequence[NativeFile]) -> Preloads:
        for package in packages:
            near = [copy for copy in copies if self._may_load(package, copy)]
            if near and (preloads := self._opened(root, package, self._packages.calls(package), near)):
                return preloads
        return []

    def _opened(
        self, root: NativeFile, package: Package, calls: Sequence[LoaderCall], copies: Sequence[NativeFile]
    ) -> Preloads:
        """The copy that one of the calls opens before the root, by itself or through a library that needs it."""
        # A call that names a library means the package's own copy, if it has one.
        near = [copy for copy in copies if copy.owner is package] or [c for c in copies if self._may_load(package, c)]
        for copy in (near or copies) if calls else ():
            through = [
                file for file in self._environment.files_of(package) if not file.module and self._may_need(file, copy)
            ]
            for file, call in product(dict.fromkeys([copy, *through]), calls):
                if file is root or not self._opens(package, call, file) or not self._is_in_time(call, package, root):
                    continue
                if file is copy or ((outcome := self._judge(file)) and _loads(outcome.load, copy)):
                    return self._with_its_preloads(file, call.is_global)
        return []

    def _is_in_time(self, call: LoaderCall, package: Package, root: NativeFile) -> bool:
        return package is not root.owner or self._packages.runs_before(call, root)

    def _opens(self, package: Package, call: LoaderCall, file: NativeFile) -> bool:
        if call.kind != "library" or file.binary is None:
            return False
        names = [name for name in map(leaf, (file.path, *file.aliases)) if call.names(name)]
        if call.is_bare:
            return any((image := self._loader.find(self._base, name)) and image.binary is file.binary for name in names)
        return bool(names) or (call.is_opaque and self._may_load(package, file, extras=False))

    def _for_symbols(self, file: NativeFile, missing: set[str]) -> Preloads:
        """Only a global preload adds symbols."""
        if file.owner is None and not file.named:
            return []
        definers = [
            other for other in self._libraries if other is not file and other.binary and other.binary.defines(missing)
        ]
        if file.owner:
            related = [file.owner, *self._packages.dependencies(file.owner)] if definers else [file.owner]
        else:
            related = list(dict.fromkeys(other.owner for other in definers if other.owner))
        for package in related:
            near = [other for other in definers if self._may_load(package, other)]
            if not near and package is not file.owner:
                continue
            calls = [
                call
                for call in self._packages.calls(package)
                if call.is_global and self._is_in_time(call, package, file)
            ]
            if preloads := self._opened(file, package, calls, near) or self._system_preloads(calls, missing):
                return preloads
            if any(call.kind == "flags" for call in calls) and (
                preloads := self._loaded_by([package], near, only_modules=True)
            ):
                return [*preloads[:-1], Preload(preloads[-1].path, is_global=True)]
        return []

    def _system_preloads(self, calls: Sequence[LoaderCall], missing: set[str]) -> Preloads:
        for text in sorted({text for call in calls for text in call.literals if call.is_bare or text.startswith("/")}):
            image = self._loader.find(self._base, text)
            closure = self._loader.open(self._base, image.binary, image.found.path).closure if image else ()
            if image and any(member.binary.defines(missing) for member in closure):
                return [Preload(image.found.path, is_global=True)]
        return []

    def _with_its_preloads(self, file: NativeFile, is_global: bool) -> Preloads:
        outcome = self._judge(file)
        return [*(outcome.preloads if outcome else ()), Preload(file.path, is_global)]

    def _may_load(self, package: Package, copy: NativeFile, extras: bool = True) -> bool:
        """Rules out, without reading source, the packages that have nothing to do with a copy."""
        if copy.owner is package:
            return True
        return bool(self._environment.files_of(package) or not extras) and copy.owner in self._packages.dependencies(
            package, extras
        )

    def _may_need(self, file: NativeFile, copy: NativeFile) -> bool:
        if file is copy or file.binary is None or file.binary.is_executable:
            return file is copy
        return any(copy in self.answering(need.name) for need in file.binary.needs) or any(
            copy.name == leaf(need.name) for need in file.binary.needs
        )

    @cached_property
    def _libraries(self) -> list[NativeFile]:
        environment = self._environment
        fitting = [
            file for file in environment.files if fits_platform(file, environment) and fits_python(file, environment)
        ]
        return [file for file in fitting if file.binary and not file.binary.is_executable]

    @cached_property
    def _by_name(self) -> dict[str, list[NativeFile]]:
        by_name = defaultdict(list)
        for file in self._libraries:
            assert isinstance(file.content, Binary)
            image = Image(file.content, Candidate(file.path, BY_PATH))
            # A library without a soname answers to the name by which a search found it.
            for name in dict.fromkeys(
                self._loader.names_of(image, None if file.content.soname else posixpath.basename(file.path))
            ):
                by_name[self._loader.key(name)].append(file)
        return by_name


def _loads(load: Load, copy: NativeFile) -> bool:
    return any(image.binary is copy.content for image in load.closure)
