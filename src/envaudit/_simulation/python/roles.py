"""Decides whether a package cannot do without a file, loads it on request, or never loads it, and says why."""

import logging
import posixpath
import re
from collections.abc import Sequence
from functools import cached_property

from envaudit._model.environment import Environment, NativeFile, is_within
from envaudit._model.names import base_name, module_tag
from envaudit._model.package import Package
from envaudit._model.usage import IgnoreReason, Role, Usage, dispensable
from envaudit._python_source.imports import (
    ImportPath,
    entry_points,
    guarded_import,
    is_never_imported,
    is_tried_through_a_function,
)
from envaudit._python_source.loader_calls import LoaderCall, is_sqlite_extension
from envaudit._simulation.compatibility import is_loadable
from envaudit._simulation.python.optional_parts import absent_add_on, optional_module_usage
from envaudit._simulation.python.packages import PythonPackages
from envaudit._simulation.python.required_imports import RequiredImports
from envaudit._simulation.python.standard_library import is_often_left_broken, wrappers_of

log = logging.getLogger(__name__)


class Roles:
    def __init__(self, environment: Environment, packages: PythonPackages, required_imports: RequiredImports) -> None:
        self._required_imports = required_imports
        self._environment = environment
        self._packages = packages
        self._import_paths: dict[tuple[Package, tuple[str, ...]], ImportPath] = {}
        self._usages: dict[NativeFile, Usage] = {}

    def of(self, file: NativeFile) -> Role:
        return self.usage_of(file).role

    def usage_of(self, file: NativeFile) -> Usage:
        if file not in self._usages:
            usage = self._usages[file] = self._decide(file)
            log.debug("%s is %s: %s", file.path, usage.role, usage.reason)
        return self._usages[file]

    def _decide(self, file: NativeFile) -> Usage:
        if file.user_supplied:
            return Usage("required", "you named it, or the directory that holds it")
        if file.module and (required := self._required_imports.usage_of(file.module)) and not self.is_superseded(file):
            return required
        usage = self._usage_in_its_package(file)
        if file.module and usage.role != "required" and not self.is_superseded(file):
            return self._required_imports.usage_by_a_package(file.module) or usage
        return usage

    def _usage_in_its_package(self, file: NativeFile) -> Usage:
        if file.binary and file.binary.is_executable:
            return self._program_usage(file)
        if wrappers := wrappers_of(file):
            return self._standard_module_usage(file, wrappers)
        if (
            (application := self._environment.application)
            and file.owner is None
            and file.path in application.extension_modules
        ):
            if self.is_superseded(file):
                return Usage("unreached", "Python prefers another file of the same module")
            return Usage("optional", "it is one of the application's own modules")
        if file.owner is None:
            return _unowned_usage(file)
        if file.module and not self._environment.kind.is_installed and "/site-packages/" not in file.path:
            return Usage("unreached", "the wheel installs it as data, outside the import path")
        if file.module:
            return self._module_usage(file.owner, file, file.module)
        return self._library_usage(file.owner, file)

    def _program_usage(self, file: NativeFile) -> Usage:
        python, package = self._environment.python, file.owner
        commands = re.compile(rf"{re.escape(python.prefix or '')}/(?:bin|Scripts)/([^/]+)") if python else None
        # A wheel may keep its program in its own directory, and install a script of that name which starts it.
        paths = [file.path, *(package.all_files if package else ())]
        found = (commands.fullmatch(path) for path in paths) if commands else ()
        if not any(command and command[1] == file.name for command in found):
            return Usage("unreached", "it is a program, but not one of the environment's commands")
        # conda also installs programs that nobody asked for, as the dependencies of libraries.
        if package and not package.is_from_conda and len(self._environment.files_of(package)) == 1:
            return Usage("required", "its package exists to install this program")
        if package and package.is_from_conda and package.key in self._requirements:
            return dispensable(IgnoreReason.SELDOM_USED, "it is a command of a package that others only depend on")
        return Usage("optional", "it is one of the environment's commands")

    @cached_property
    def _requirements(self) -> set[str]:
        return {wanted.name for package in self._environment.packages for wanted in package.requirements}

    def _standard_module_usage(self, file: NativeFile, wrappers: Sequence[str]) -> Usage:
        """For a module such as `_ssl`, without which its wrapper in the standard library cannot be imported."""
        is_meant_to_work = not (
            is_often_left_broken(file, self._environment) and self._environment.kind.has_python_source
        )
        role: Role = "optional" if is_meant_to_work and self._environment.file_of(file.content) else "unreached"
        return Usage(role, f"no installed package is sure to import {wrappers[0]}")

    def _module_usage(self, package: Package, file: NativeFile, module: str) -> Usage:
        if not self._environment.kind.has_python_source:
            return Usage("optional", "it was bundled because some code imports it, perhaps with a fallback")
        if self._has_a_preferred_rival(file):
            return Usage("unreached", "Python prefers another file of the same module")
        usage = self._usage_by_source(package, file, module)
        if usage.role == "required":
            return usage
        compiled = self._packages.compiled_imports
        # A module matters as much as those that import it as they start.
        needing = [file]
        for imported in needing:
            importers = compiled.sure_importers(imported.module or "")
            needing += [other for other in importers if other.owner is package and other not in needing]
        usages = [self._usage_by_source(package, other, other.module or "") for other in needing[1:]]
        is_in_source = any(self._packages.code(package).importers_of(module))
        if is_in_source or not usages:
            usages.insert(0, usage)
        if len(needing) == 1 and not is_in_source and (namer := next(iter(compiled.naming(module)), None)):
            usages.append(Usage("optional", f"the compiled code of {namer.module} names it, and may import it"))
        return min(usages, key=lambda usage: usage.severity_rank)

    def _usage_by_source(self, package: Package, file: NativeFile, module: str) -> Usage:
        evaluator = self._packages.evaluator(package)
        if self._is_always_imported(package, module):
            statement = self._import_path(package, module).statement_importing(module)
            return Usage("required", "importing the package imports it", statement)
        guard = guarded_import(evaluator, module)
        if file is self._packages.main_binary(package) and not guard:
            if not is_never_imported(evaluator, module) and not is_tried_through_a_function(evaluator, module):
                return Usage("required", "it is the package's only module, and there is no fallback")
        return optional_module_usage(evaluator, module, guard)

    def is_superseded(self, file: NativeFile) -> bool:
        """Whether the application, or a required module, would get another file if it imported that module."""
        application, top = self._environment.application, (file.module or "").partition(".")[0]
        # A source directory is not on the import path, and may be that of the very package that is installed.
        own = application.modules.get(top) if application and application.entries else None
        if own and not (own.endswith("/__init__.py") and is_within(file.path, posixpath.dirname(own))):
            return True
        if application and file.module in application.modules and not is_loadable(file, self._environment):
            return True  # it is left from a build for another Python, which does not hide the source
        return self._has_a_preferred_rival(file)

    def _has_a_preferred_rival(self, file: NativeFile) -> bool:
        rivals = (other for other in self._environment.files_of(file.owner) if other.module == file.module)
        earlier = (other for other in rivals if suffix_rank(other) < suffix_rank(file))
        return any(is_loadable(other, self._environment) for other in earlier)

    def _library_usage(self, package: Package, file: NativeFile) -> Usage:
        names = [base_name(path) for path in file.paths]
        calls = [call for call in self._packages.calls(package) if call.kind == "library"]
        naming = [call for call in calls if any(map(call.names, names))]
        if file is self._packages.main_binary(package):
            # A call whose argument we cannot work out can only mean the package's one library.
            if opening := naming or [call for call in calls if call.is_opaque]:
                return self._main_library_usage(package, opening)
        for call in naming:
            if self._always_opens(package, call, file):
                return Usage("required", "importing the package opens it", call.source)
        if naming:
            source = naming[0].source
            if add_on := absent_add_on(self._packages.evaluator(package), [call.start.module for call in naming]):
                return dispensable(IgnoreReason.ADD_ON, f"it is a part for {add_on}, which is not installed", source)
            return Usage("optional", "the package may open it", source)
        if any(self._packages.calls(package)) and self._packages.is_passed_to_a_wrapper(package, file):
            return Usage("optional", "the package passes its name to a function, which may open it")
        if is_sqlite_extension(self._packages.code(package), file.name):
            return Usage("optional", "the package may load it into SQLite")
        return Usage("unreached", "no module links it, and the package's code does not name it")

    def _main_library_usage(self, package: Package, calls: list[LoaderCall]) -> Usage:
        for call in calls:
            if self._is_survived(package, call):
                return Usage("optional", "the package carries on if this load fails", call.source)
        return Usage("required", "the package opens it, and has no other native code", calls[0].source)

    def _import_path(self, package: Package, module: str) -> ImportPath:
        evaluator = self._packages.evaluator(package)
        starts = tuple(entry_points(evaluator.code, module))
        if (package, starts) not in self._import_paths:
            self._import_paths[package, starts] = ImportPath(evaluator, starts)
        return self._import_paths[package, starts]

    def _is_always_imported(self, package: Package, module: str) -> bool:
        return self._import_path(package, module).reaches(module)

    def _always_opens(self, package: Package, call: LoaderCall, file: NativeFile) -> bool:
        if base_name(call.event.name) != file.name:
            return False  # it may open another library instead
        return self._packages.calls(package).is_sure(call) and self._is_always_imported(package, call.start.module)

    def _is_survived(self, package: Package, call: LoaderCall) -> bool:
        """Whether the package carries on if the call fails."""
        if self._packages.calls(package).is_guarded(call):
            return True
        module = call.start.module
        if self._is_always_imported(package, module):
            return False
        return guarded_import(self._packages.evaluator(package), module) is not None


def _unowned_usage(file: NativeFile) -> Usage:
    if not file.module:
        return Usage("unreached", "no package owns it, and no module links it")
    if "." not in file.module and "lib-dynload" not in file.path:
        return Usage("required", "someone put it at the top of site-packages in order to import it")
    return Usage("optional", "no package owns it, but a program may import it")


def suffix_rank(module: NativeFile) -> tuple[int, ...]:
    """Python tries the suffix of its own version, then those of the stable ABI, then the plain one."""
    tag = module_tag(module.name)
    if tag is None:
        return (2,)
    if tag.version:
        return (0,)
    return (1, tag.free_threaded, not tag.platform)
