"""What the installed packages are to each other, and to their own binaries."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import combinations

from envaudit._knowledge.facts import Knowledge
from envaudit._model.environment import Environment, NativeFile, Role
from envaudit._model.names import is_library_name, leaf, module_tag
from envaudit._model.package import Package, Requirement, normalise
from envaudit._process.python_code import PackageCode
from envaudit._process.python_host import is_loadable
from envaudit._process.python_imports import ImportPath, entry_points, has_fallback, is_never_imported, is_unconditional
from envaudit._process.python_loader_calls import LoaderCall, LoaderCalls, passes_name_to_a_call
from envaudit._process.python_source import Runs
from envaudit._process.python_standard_library import wrapper_of
from envaudit._process.python_timing import may_run_before

MOST_PACKAGES_IN_MEMORY = 2


class PythonPackages:
    def __init__(self, environment: Environment, knowledge: Knowledge) -> None:
        self._environment = environment
        self._knowledge = knowledge
        self._code: dict[Package, PackageCode] = {}
        self._in_memory: list[PackageCode] = []  # those whose source text is kept
        self._import_paths: dict[tuple[Package, tuple[str, ...]], ImportPath] = {}
        self._timings: dict[tuple[LoaderCall, NativeFile], bool] = {}
        self.run_at_start = [package for package in environment.packages if package.startup_files]
        self.dependencies = cache(self._dependencies)
        self.calls = cache(self._calls)
        self.main_binary = cache(self._main_binary)

    def code(self, package: Package) -> PackageCode:
        if package not in self._code:
            self._code[package] = PackageCode(self._environment, package)
        code = self._code[package]
        if code not in self._in_memory:
            self._in_memory.append(code)
            if len(self._in_memory) > MOST_PACKAGES_IN_MEMORY:
                self._in_memory.pop(0).release()
        return code

    def satisfying(self, requirement: Requirement) -> Package | None:
        """The installed package of that name, or its twin: `tensorflow-cpu` serves a plugin of `tensorflow`."""
        if package := self._environment.package_named(requirement.name):
            return package
        framework = self._knowledge.framework_of(requirement.name)
        twins = (
            self._environment.package_named(normalise(name))
            for name in ((framework.name, *framework.twins) if framework else ())
        )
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

    def imports_package(self, package: Package, other: Package) -> bool:
        code = self.code(package)
        return any(any(code.importers_of(name)) for name in other.import_names - package.import_names)

    def runs_before(self, call: LoaderCall, file: NativeFile) -> bool:
        """Whether a call of the file's own package may run before the file is loaded."""
        if (call, file) not in self._timings:
            self._timings[call, file] = file.owner is not None and may_run_before(
                self.code(file.owner), call, file.module
            )
        return self._timings[call, file]

    def own_calls(self, file: NativeFile) -> Iterable[LoaderCall]:
        return self.calls(file.owner) if file.owner else ()

    def is_passed_to_a_wrapper(self, package: Package, file: NativeFile) -> bool:
        return passes_name_to_a_call(self.code(package), file.name)

    def role(self, file: NativeFile) -> Role:
        if file.named:
            return "required"
        if file.binary and file.binary.is_executable:
            return self._program_role(file)
        if wrapper := wrapper_of(file):
            is_needed = any(self._always_imports(package, wrapper) for package in self._environment.packages)
            return "required" if is_needed else "optional" if self._environment.file_of(file.content) else "unreached"
        if file.owner is None:
            # Someone put a module at the top of site-packages in order to import it.
            is_loose = file.module and "." not in file.module and "lib-dynload" not in file.path
            return "required" if is_loose else "optional" if file.module else "unreached"
        return self._module_role(file.owner, file, file.module) if file.module else self._library_role(file.owner, file)

    def _program_role(self, file: NativeFile) -> Role:
        python = self._environment.python
        if python is None or not re.fullmatch(rf"{re.escape(python.prefix or '')}/(bin|Scripts)/[^/]+", file.path):
            return "unreached"
        is_whole_package = (
            file.owner and file.owner.installer != "conda" and len(self._environment.files_of(file.owner)) == 1
        )
        return "required" if is_whole_package else "optional"

    def _module_role(self, package: Package, file: NativeFile, module: str) -> Role:
        if self._is_superseded(package, file):
            return "unreached"
        code = self.code(package)
        if file is self.main_binary(package) and not has_fallback(code, module) and not is_never_imported(code, module):
            return "required"
        return "required" if self._is_always_imported(package, module) else "optional"

    def _is_superseded(self, package: Package, file: NativeFile) -> bool:
        """Python tries the suffix of its own version, then that of the stable ABI, then the plain one."""

        def rank(module: NativeFile) -> int:
            tag = module_tag(module.name)
            return 2 if tag is None else 0 if tag.version else 1

        rivals = (other for other in self._environment.files_of(package) if other.module == file.module)
        return any(rank(other) < rank(file) and is_loadable(other, self._environment) for other in rivals)

    def _library_role(self, package: Package, file: NativeFile) -> Role:
        naming = self._calls_naming(package, file)
        if file is self.main_binary(package):
            calls = naming or [call for call in self.calls(package) if call.kind == "library" and call.is_opaque]
            if calls:
                return "optional" if any(self._is_survived(package, call) for call in calls) else "required"
        if any(self._always_opens(package, call, file) for call in naming):
            return "required"
        return (
            "optional"
            if naming or (any(self.calls(package)) and self.is_passed_to_a_wrapper(package, file))
            else "unreached"
        )

    def _calls_naming(self, package: Package, file: NativeFile) -> list[LoaderCall]:
        names = [leaf(path) for path in (file.path, *file.aliases)]
        return [call for call in self.calls(package) if call.kind == "library" and any(map(call.names, names))]

    def _is_always_imported(self, package: Package, module: str) -> bool:
        code = self.code(package)
        starts = tuple(entry_points(code, module))
        if (package, starts) not in self._import_paths:
            self._import_paths[package, starts] = ImportPath(code, starts)
        return self._import_paths[package, starts].reaches(module)

    def _always_imports(self, package: Package, outside_module: str) -> bool:
        importers = (
            module for module, found in self.code(package).importers_of(outside_module) if is_unconditional(found)
        )
        return any(self._is_always_imported(package, module) for module in importers)

    def _always_opens(self, package: Package, call: LoaderCall, file: NativeFile) -> bool:
        source, statement = self.code(package).source(call.module), call.statement
        if source is None or statement is None or statement.runs != Runs.ALWAYS:
            return False
        if {leaf(text) for text in call.literals if is_library_name(text) and leaf(text)[0] != "."} != {file.name}:
            return False
        runs_on_import = statement.function is None or statement.function.name in source.functions_run_on_import()
        return runs_on_import and self._is_always_imported(package, call.module)

    def _is_survived(self, package: Package, call: LoaderCall) -> bool:
        """Whether the package carries on if the call fails. A loop over paths that ends in `raise` does not."""
        source, statement = self.code(package).source(call.module), call.statement
        if source is None or statement is None:
            return False
        if statement.runs == Runs.GUARDED:
            later = (other for other in source.statements if other.line > statement.line)
            if not any(other.function is statement.function and isinstance(other.node, ast.Raise) for other in later):
                return True
        if statement.function:
            guarded = (
                node for other in source.statements if other.runs == Runs.GUARDED for node in ast.walk(other.node)
            )
            if any(isinstance(node, ast.Name) and node.id == statement.function.name for node in guarded):
                return True
        return not self._is_always_imported(package, call.module) and has_fallback(self.code(package), call.module)

    def _main_binary(self, package: Package) -> NativeFile | None:
        """Its only module or, if it has none, the only library that none of its others needs."""
        files = self._environment.files_of(package)
        if modules := [file for file in files if file.module]:
            return modules[0] if len(modules) == 1 else None
        platform = self._environment.system.platform
        needed = {leaf(need.name).lower() for file in files if file.binary for need in file.binary.needs}
        libraries = [file for file in files if not (file.binary and file.binary.is_executable)]
        fitting = [file for file in libraries if file.binary is None or file.binary.fits(platform)]
        tops = [
            file
            for file in fitting or libraries
            if needed.isdisjoint(leaf(path).lower() for path in (file.path, *file.aliases))
        ]
        return tops[0] if len(tops) == 1 else None

    def _calls(self, package: Package) -> Iterable[LoaderCall]:
        return LoaderCalls(self.code(package))

    def _dependencies(self, package: Package, extras: bool = True) -> Sequence[Package]:
        """The nearest first. Only the package's own extras count: those of its dependencies reach half the world."""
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
