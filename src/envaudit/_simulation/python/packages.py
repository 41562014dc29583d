"""What the installed packages are to each other, and to their own binaries."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import combinations

from envaudit._knowledge.facts import Knowledge
from envaudit._model.environment import Environment, NativeFile
from envaudit._model.names import base_name
from envaudit._model.package import Package, Requirement, StandardLibrary, normalise
from envaudit._python_source.evaluator import Evaluator
from envaudit._python_source.loader_calls import LoaderCall, LoaderCalls, passes_name_to_a_call
from envaudit._python_source.package_code import PackageCode
from envaudit._simulation.python.compiled_imports import CompiledImports
from envaudit._simulation.python.standard_library import standard_library_of

MAX_SOURCE_IN_MEMORY = 4 << 20  # bytes, beside that of the packages in use
PACKAGES_IN_USE = 2
SHORTEST_NAME = 3  # that means something when it is found inside another


def is_named_for(package: Package, library_key: str) -> bool:
    """Whether the package is a binding of that library, as pyzbar is of `zbar` and Wand of `magickwand`."""
    name = library_key.partition("-")[0].rstrip("0123456789._")
    return min(len(name), len(package.key)) >= SHORTEST_NAME and (name in package.key or package.key in name)


class PythonPackages:
    def __init__(self, environment: Environment, knowledge: Knowledge) -> None:
        self._environment = environment
        self._knowledge = knowledge
        self._evaluators: dict[Package, Evaluator] = {}
        self._in_memory: list[Evaluator] = []  # those whose source is kept, the one that was used last at the end
        self.skipped_sources: dict[str, str] = {}  # why each of these Python files was not read in full
        self.run_at_start = [package for package in environment.packages if package.startup_files]
        self.dependencies = cache(self._dependencies)
        self.compiled_imports = CompiledImports(environment, self.dependents)
        self.calls = cache(self._calls)
        self.main_binary = cache(self._main_binary)

    def code(self, package: Package) -> PackageCode:
        return self.evaluator(package).code

    def evaluator(self, package: Package) -> Evaluator:
        """Asking for it makes room for its source, by releasing that of the packages which were used longest ago."""
        evaluator = self._evaluator(package)
        # Every chain of imports comes back to the application, so its source stays.
        if package is not self._environment.application and evaluator not in self._in_memory[-1:]:
            used = [other for other in self._in_memory if other is not evaluator and other.code.size_in_memory]
            while sum(other.code.size_in_memory for other in used[: 1 - PACKAGES_IN_USE]) > MAX_SOURCE_IN_MEMORY:
                used.pop(0).release()
            self._in_memory = [*used, evaluator]
        return evaluator

    def may_import_from(self, package: Package, top_level: str) -> bool:
        """Whether the package has that top-level module, or names it in an import. None of its source is kept."""
        code = self._evaluator(package).code
        return top_level in code.top_level_names or code.index.mentions(top_level)

    @cached_property
    def standard_library(self) -> StandardLibrary | None:
        return standard_library_of(self._environment)

    def providing(self, top_level: str) -> Sequence[Package]:
        """The installed packages that have a module of that name, or below it."""
        return self._by_top_level_name.get(top_level, ())

    @cached_property
    def _by_top_level_name(self) -> dict[str, list[Package]]:
        found = defaultdict(list)
        for package in self._environment.packages:
            native = {file.module.partition(".")[0] for file in self._environment.files_of(package) if file.module}
            for name in native | self._evaluator(package).code.top_level_names:
                found[name].append(package)
        return found

    def _evaluator(self, package: Package) -> Evaluator:
        if package not in self._evaluators:
            self._evaluators[package] = Evaluator(PackageCode(self._environment, package, self.skipped_sources))
        return self._evaluators[package]

    def satisfying(self, requirement: Requirement) -> Package | None:
        """The installed package of that name, or its twin: `tensorflow-cpu` serves a plugin of `tensorflow`."""
        if package := self._environment.package_named(requirement.name):
            return package
        framework = self._knowledge.framework_of(requirement.name)
        twins = (
            self._environment.package_named(normalise(name))
            for name in ((framework.name, *framework.twins) if framework else ())
        )
        # An unknown twin has the required name within its own, and installs the same top-level package.
        import_name = requirement.name.replace("-", "_")
        namesakes = (
            other
            for other in self._by_name_part.get(requirement.name, ())
            if import_name in map(str.lower, other.import_names)
        )
        return next(filter(None, twins), None) or next(namesakes, None)

    @cached_property
    def _by_name_part(self) -> dict[str, list[Package]]:
        """`intel-tensorflow-avx` is found under `intel`, `intel-tensorflow`, `tensorflow` and so on."""
        found = defaultdict(list)
        for package in filter(self._environment.files_of, self._environment.packages):
            words = package.key.split("-")[:8]
            for start, end in combinations(range(len(words) + 1), 2):
                found["-".join(words[start:end])].append(package)
        return found

    def dependents(self, package: Package) -> Sequence[Package]:
        """The installed packages that require it directly, if only for an extra."""
        return self._dependents.get(package, ())

    def is_required(self, package: Package) -> bool:
        """By another package, and not just by one of its extras."""
        return any(package in self.dependencies(user, False) for user in self.dependents(package))

    @cached_property
    def _dependents(self) -> dict[Package | None, list[Package]]:
        found = defaultdict(list)
        for package in self._environment.packages:
            for required in dict.fromkeys(map(self.satisfying, package.requirements)):
                found[required].append(package)
        return found

    def imports_package(self, package: Package, other: Package) -> bool:
        code = self.code(package)
        return any(any(code.importers_of(name)) for name in other.import_names - package.import_names)

    def runs_before(self, call: LoaderCall, file: NativeFile) -> bool:
        """Whether a call of the file's own package may run before the file is loaded."""
        return file.owner is not None and self.calls(file.owner).may_run_before(call, file.module)

    def own_calls(self, file: NativeFile) -> Iterable[LoaderCall]:
        return self.calls(file.owner) if file.owner else ()

    def is_passed_to_a_wrapper(self, package: Package, file: NativeFile) -> bool:
        return passes_name_to_a_call(self.code(package), file.name)

    def _main_binary(self, package: Package) -> NativeFile | None:
        """The file that a package exists for, if there is just one.

        That is its only module or, in a package without modules, the only library that its other libraries do not link.
        """
        files = self._environment.files_of(package)
        if modules := [file for file in files if file.module]:
            return modules[0] if len(modules) == 1 else None
        platform = self._environment.machine.platform
        needed = {base_name(need.name).lower() for file in files if file.binary for need in file.binary.needs}
        libraries = [file for file in files if not (file.binary and file.binary.is_executable)]
        fitting = [file for file in libraries if file.binary is None or file.binary.fits(platform)]
        tops = [
            file for file in fitting or libraries if needed.isdisjoint(base_name(path).lower() for path in file.paths)
        ]
        return tops[0] if len(tops) == 1 else None

    def _calls(self, package: Package) -> LoaderCalls:
        return LoaderCalls(self.evaluator(package))

    def _dependencies(self, package: Package, extras: bool = True) -> Sequence[Package]:
        """The installed packages that it requires, directly or not, the nearest first.

        Only the package's own extras count, since those of its dependencies would reach almost every package.
        """
        found = {package: None}
        pending = [package]
        while pending:
            current = pending.pop(0)
            for requirement in current.requirements:
                if requirement.is_extra and not (extras and current is package):
                    continue
                if (dependency := self.satisfying(requirement)) and dependency not in found:
                    found[dependency] = None
                    pending.append(dependency)
        return list(found)[1:]
