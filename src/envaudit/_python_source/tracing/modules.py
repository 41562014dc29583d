"""Python's import system, over the target's files."""

import ast
import posixpath
import sys
from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import TYPE_CHECKING

from envaudit._model.application import MAIN
from envaudit._python_source.import_statements import IMPORT_FUNCTIONS
from envaudit._python_source.package_code import runs_python_2
from envaudit._python_source.syntax import called_name, imported_modules, resolve_relative, with_parents
from envaudit._python_source.tracing import models
from envaudit._python_source.tracing.branches import DeadEnd, Exit, Trail
from envaudit._python_source.tracing.exceptions import LOAD_ERROR
from envaudit._python_source.tracing.values import (
    ABSENT,
    UNKNOWN,
    Function,
    Instance,
    Lazy,
    Model,
    Module,
    Scope,
    Value,
    either,
)

if TYPE_CHECKING:
    from envaudit._python_source.tracing.tracer import Tracer

MODELLED_PACKAGES = ("cffi", "_cffi_backend", "importlib_resources", "numpy", "packaging", "pkg_resources")
ONLY_ON_WINDOWS = ("msvcrt", "nt", "winreg", "_winapi", "winsound")
NOT_ON_WINDOWS = ("fcntl", "grp", "posix", "pwd", "resource", "termios")
MAX_FILES_IN_FOCUS, MAX_OTHER_FILES = 24, 6
STEPS_FOR_A_FILE = 150  # what parsing one costs, in steps


class Modules:
    def __init__(self, tracer: "Tracer", readable: Callable[[str], bool], eager: Collection[str]) -> None:
        self._tracer = tracer
        self._tree = tracer.environment.machine.tree
        self._native_modules = tracer.environment.extension_modules
        self._is_readable = readable
        self._eager = eager
        self.renew_allowance()
        self._found: dict[str, Value] = {}
        self.is_path_changed = False  # the code has added to `sys.path`, so any module may be there
        self.first: Module | None = None  # at which the trace starts
        self.depth = 0  # how many modules, and values that were put off, are being run inside each other

    def renew_allowance(self) -> None:
        self._files_left = {True: MAX_FILES_IN_FOCUS, False: MAX_OTHER_FILES}  # by whether the statement is in focus

    def start_at(self, name: str, path: str) -> Module:
        """Make a file the module of that name, even if an import would find another, or none as for a `.pth` file."""
        self.first = self._found[name] = Module(name, path, is_package=path.endswith("/__init__.py"))
        return self.first

    def ask_host(self, names: Iterable[str]) -> None:
        """Let the host make an import fail."""
        if failing := self._tracer.host.import_modules(names, self._tracer.place):
            self._tracer.throw("ImportError" if failing in self._native_modules else LOAD_ERROR)

    def import_now(self, name: str) -> Value:
        module: Value = UNKNOWN
        for part in with_parents(name):
            module = self._import_one(part, is_eager=True)
        return module

    def run_alone(self, name: str) -> Value:
        module = self.find(name)
        if isinstance(module, Module):
            self._run(module)
            if module.error:
                self._tracer.throw(module.error)
        return module

    def import_module(self, name: str) -> Value:
        """Import it and the packages above it, as a statement does."""
        module: Value = UNKNOWN
        for part in with_parents(name):
            module = self._import_one(part, is_eager=part in self._eager)
        return module

    def run_import(self, node: ast.Import, scope: Scope) -> None:
        self._ask_host_about(node, scope)
        for alias in node.names:
            module = self.import_module(alias.name)
            top = alias.name.partition(".")[0]
            if not alias.asname and module is not UNKNOWN:
                module = self.find(top)
            self._tracer.statements.bind(scope, alias.asname or top, module)

    def run_import_from(self, node: ast.ImportFrom, scope: Scope) -> None:
        self._ask_host_about(node, scope)
        module = self.import_module(resolve_relative("." * node.level + (node.module or ""), _package_of(scope.module)))
        for alias in node.names:
            if alias.name == "*":
                self._import_star(module, scope)
                continue
            value: Value = Lazy(partial(self._tracer.objects.attribute, module, alias.name))
            if isinstance(module, Module) and module.is_package and alias.name not in module.variables:
                if module.has_started and (child := self.find(f"{module.name}.{alias.name}")) is not ABSENT:
                    value = child
                if f"{module.name}.{alias.name}" in self._eager or self._tracer.guards:
                    self._import_child(module, alias.name)
            elif isinstance(module, Module) and alias.name in module.variables:
                value = module.variables[alias.name]
            elif isinstance(module, Model):
                value = self._tracer.objects.attribute(module, alias.name, default=module)
                if value is module:
                    self._tracer.throw("ImportError")
            self._tracer.statements.bind(scope, alias.asname or alias.name, value)

    def attribute(self, module: Module, name: str) -> Value:
        """ABSENT if it has none that we know of."""
        if name == "__file__":
            return module.path
        if name == "__path__" and module.is_package and module.path:
            return (posixpath.dirname(module.path),)
        if not self._run_on_demand(module):
            return UNKNOWN
        value = self.global_variable(module, name)
        if value is ABSENT and module.is_package:
            return self.find(f"{module.name}.{name}")
        if module.is_package and _is_a_module_proxy(self._tracer.objects.resolve(value)):
            child = self.find(f"{module.name}.{name}")
            return value if child is ABSENT else child
        return value

    def global_variable(self, module: Module, name: str) -> Value:
        """From the module's own variables, or from a module that it has imported with `*`."""
        if name in module.variables:
            return module.variables[name]
        self._tracer.step(len(module.starred))
        # Modules import `*` from each other in cycles, so this one's list is set aside during the search.
        starred, module.starred = module.starred, []
        try:
            for source in reversed(starred):
                if isinstance(source, Module) and not name.startswith("_"):
                    if not self._run_on_demand(source):
                        return UNKNOWN
                    if (value := self.global_variable(source, name)) is not ABSENT:
                        return value
                elif isinstance(source, Model) and models.is_modelled(source, name):
                    return self._tracer.objects.attribute(source, name, default=UNKNOWN)
        finally:
            module.starred = starred
        return ABSENT

    def compute(self, lazy: Lazy) -> Value:
        """A value that was put off is kept for every path, and an exception has missed its moment."""
        results: list[Value] = [UNKNOWN]
        self._run_apart(lambda: results.append(lazy.compute()))
        return results[-1]

    def find(self, name: str) -> Value:
        """The module without running it: UNKNOWN if it is there but we do not read it, and ABSENT if it is not."""
        if name not in self._found:
            self._found[name] = self._search(name)
        return self._found[name]

    def _ask_host_about(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        if not getattr(node, "is_lazy", False):  # from Python 3.15 on
            self.ask_host(imported_modules(node, _package_of(scope.module), runs_python_2(self._tracer.environment)))

    def _import_one(self, name: str, is_eager: bool) -> Value:
        tracer, module = self._tracer, self.find(name)
        if module is ABSENT:
            # Outside a `try` the package cannot do without it, which is not our business: we go on as if it were there.
            if tracer.guards and self.is_surely_absent(name):
                tracer.throw("ModuleNotFoundError")
            return tracer.blind()
        if isinstance(module, Module) and is_eager:
            self._run(module)
            if module.error:
                tracer.throw(module.error)
        elif not isinstance(module, Model) and not (isinstance(module, Module) and module.has_started):
            tracer.blind()  # it may raise
        return module

    def _import_child(self, package: Module, name: str) -> None:
        child = f"{package.name}.{name}"
        if self.find(child) is ABSENT:
            self._tracer.blind()
        else:
            self._import_one(child, is_eager=child in self._eager)

    def _import_star(self, module: Value, scope: Scope) -> None:
        scope.module.starred.append(module)
        # It may replace what the importer has set already.
        for name in [name for name in scope.variables if isinstance(name, str) and not name.startswith("_")]:
            if isinstance(module, Module) and module.has_started and name in module.variables:
                self._tracer.statements.bind(scope, name, module.variables[name])

    def is_surely_absent(self, name: str) -> bool:
        """A module that we did not read may put anything below itself, as `six` does with `six.moves`."""
        if self.is_path_changed or self._tracer.is_general:
            return False
        environment = self._tracer.environment
        if environment.may_lack_requirements:
            importer = environment.package_with_source(self._tracer.place.path)
            if environment.may_be_supplied(name.partition(".")[0], importer):
                return False
        parent = name.rpartition(".")[0]
        above = self.find(parent) if parent else None
        return not parent or (isinstance(above, Module) and above.is_package)

    def _search(self, name: str) -> Value:
        top = name.partition(".")[0]
        environment, relative = self._tracer.environment, name.replace(".", "/")
        if top in sys.stdlib_module_names:
            is_windows = environment.machine.platform.os == "windows"
            return ABSENT if top in (NOT_ON_WINDOWS if is_windows else ONLY_ON_WINDOWS) else Model(name)
        own = environment.application.modules.get(name) if environment.application else None
        if own and top not in MODELLED_PACKAGES:
            return Module(name, own, own.endswith("/__init__.py"))
        is_namespace = environment.application is not None and name in environment.application.packages
        for directory in environment.import_directories:
            base = f"{directory}/{relative}"
            path = next(filter(self._tree.is_file, (f"{base}/__init__.py", f"{base}.py")), None)
            if top in MODELLED_PACKAGES and (path or name in self._native_modules):
                return Model(name)
            if name in self._native_modules or self._tree.is_file(f"{base}.pyc"):
                return UNKNOWN
            if path:
                return Module(name, path, path.endswith("/__init__.py")) if self._is_readable(top) else UNKNOWN
            is_namespace = is_namespace or self._tree.is_directory(base)
        if is_namespace:
            return Module(name, None, is_package=True)
        # The target's Python may be older than ours, and still have what has since left the standard library.
        return UNKNOWN if top in ("distutils", "imp") else ABSENT

    def _run_on_demand(self, module: Module) -> bool:
        """Run a module whose import was put off. False if its variables remain unknown.

        Most of what a module does has no bearing on its loader calls, and could lead through a whole framework.
        So a statement that is not known to lead to such a call may open only a few files.
        """
        if not module.has_started and module.path:
            is_focused = self._tracer.is_focused
            if self._files_left[is_focused] == 0:
                self._tracer.leave_out()
                return False
            self._files_left[is_focused] -= 1
            self._run(module)
        return module.error is None

    def _run(self, module: Module) -> None:
        """A module runs once, so what it does stays even if the path that imported it is taken back."""
        tracer = self._tracer
        if module.has_started or module.path is None:
            return
        module.has_started = True
        tracer.step(STEPS_FOR_A_FILE)
        skeleton = tracer.skeletons.of(module.path)
        module.variables.update(__name__=module.name, __file__=module.path, __package__=_package_of(module))
        if tracer.is_the_script(module):
            module.variables["__name__"] = MAIN
        if module.is_package:
            module.variables["__path__"] = (posixpath.dirname(module.path),)
        errors = self._run_apart(partial(tracer.statements.run_module, skeleton.body, Scope(module, module.variables)))
        module.error = either(errors) if errors else None

    def _run_apart(self, action: Callable[[], Value]) -> list[Value]:
        """Run something whose writes are never taken back. Returns its exceptions, if it raises on every path."""
        tracer = self._tracer
        outer_trail, outer_place = tracer.trail, tracer.place
        tracer.trail = Trail(tracer.step)
        raised = Exit(tracer.trail)
        tracer.catchers.append(raised)
        self.depth += 1
        try:
            action()
        except DeadEnd:
            return [arrival.value for arrival in raised.arrivals] or [UNKNOWN]
        finally:
            self.depth -= 1
            tracer.catchers.pop()
            tracer.trail, tracer.place = outer_trail, outer_place
        return []


def _is_a_module_proxy(value: Value) -> bool:
    """A package may put an object in place of each submodule, which imports that when it is first used."""
    fallback = value.of.methods.get("__getattr__") if isinstance(value, Instance) else None
    calls = (
        (node for node in ast.walk(fallback.node) if isinstance(node, ast.Call))
        if isinstance(fallback, Function)
        else ()
    )
    return any(called_name(call) in IMPORT_FUNCTIONS for call in calls)


def _package_of(module: Module) -> str:
    return module.name if module.is_package else module.name.rpartition(".")[0]
