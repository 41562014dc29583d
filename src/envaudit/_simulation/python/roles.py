"""Whether a package cannot do without a file, loads it on request, or never does."""

import ast
import re

from envaudit._model.environment import Environment, NativeFile, Role
from envaudit._model.names import base_name, is_library_name, module_tag
from envaudit._model.package import Package
from envaudit._python_source.imports import ImportPath, entry_points, has_fallback, is_never_imported, is_unconditional
from envaudit._python_source.loader_calls import LoaderCall
from envaudit._python_source.statements import Runs
from envaudit._simulation.compatibility import is_loadable
from envaudit._simulation.python.packages import PythonPackages
from envaudit._simulation.python.standard_library import wrapper_of


class Roles:
    def __init__(self, environment: Environment, packages: PythonPackages) -> None:
        self._environment = environment
        self._packages = packages
        self._import_paths: dict[tuple[Package, tuple[str, ...]], ImportPath] = {}

    def of(self, file: NativeFile) -> Role:
        if file.user_supplied:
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
        code = self._packages.code(package)
        if (
            file is self._packages.main_binary(package)
            and not has_fallback(code, module)
            and not is_never_imported(code, module)
        ):
            return "required"
        return "required" if self._is_always_imported(package, module) else "optional"

    def _is_superseded(self, package: Package, file: NativeFile) -> bool:
        """Python tries the suffix of its own version, then those of the stable ABI, then the plain one."""

        def rank(module: NativeFile) -> tuple[int, ...]:
            tag = module_tag(module.name)
            return (2,) if tag is None else (0,) if tag.version else (1, tag.free_threaded, not tag.platform)

        rivals = (other for other in self._environment.files_of(package) if other.module == file.module)
        return any(rank(other) < rank(file) and is_loadable(other, self._environment) for other in rivals)

    def _library_role(self, package: Package, file: NativeFile) -> Role:
        naming = self._calls_naming(package, file)
        if file is self._packages.main_binary(package):
            calls = naming or [
                call for call in self._packages.calls(package) if call.kind == "library" and call.is_opaque
            ]
            if calls:
                return "optional" if any(self._is_survived(package, call) for call in calls) else "required"
        if any(self._always_opens(package, call, file) for call in naming):
            return "required"
        return (
            "optional"
            if naming or (any(self._packages.calls(package)) and self._packages.is_passed_to_a_wrapper(package, file))
            else "unreached"
        )

    def _calls_naming(self, package: Package, file: NativeFile) -> list[LoaderCall]:
        names = [base_name(path) for path in file.paths]
        return [
            call for call in self._packages.calls(package) if call.kind == "library" and any(map(call.names, names))
        ]

    def _is_always_imported(self, package: Package, module: str) -> bool:
        code = self._packages.code(package)
        starts = tuple(entry_points(code, module))
        if (package, starts) not in self._import_paths:
            self._import_paths[package, starts] = ImportPath(code, starts)
        return self._import_paths[package, starts].reaches(module)

    def _always_imports(self, package: Package, outside_module: str) -> bool:
        importers = (
            module
            for module, found in self._packages.code(package).importers_of(outside_module)
            if is_unconditional(found)
        )
        return any(self._is_always_imported(package, module) for module in importers)

    def _always_opens(self, package: Package, call: LoaderCall, file: NativeFile) -> bool:
        source, statement = self._packages.code(package).source(call.module), call.statement
        if source is None or statement is None or statement.runs != Runs.ALWAYS:
            return False
        if {base_name(text) for text in call.literals if is_library_name(text) and base_name(text)[0] != "."} != {
            file.name
        }:
            return False
        runs_on_import = statement.function is None or statement.function.name in source.functions_run_on_import()
        return runs_on_import and self._is_always_imported(package, call.module)

    def _is_survived(self, package: Package, call: LoaderCall) -> bool:
        """Whether the package carries on if the call fails. A loop over paths that ends in `raise` does not."""
        source, statement = self._packages.code(package).source(call.module), call.statement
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
        return not self._is_always_imported(package, call.module) and has_fallback(
            self._packages.code(package), call.module
        )
