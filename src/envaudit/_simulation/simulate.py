"""Loads each root of an environment as its process would."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from envaudit._knowledge.facts import Knowledge
from envaudit._loaders.loader import Loader
from envaudit._loaders.registry import loader_for
from envaudit._model.environment import Environment, NativeFile
from envaudit._model.load import Load
from envaudit._model.package import Package
from envaudit._model.usage import Usage
from envaudit._simulation.mitigations import note_mitigations, without_spare_failures
from envaudit._simulation.python.application import retry_after_own_loads, usage_of_file
from envaudit._simulation.python.interpreter import Interpreter
from envaudit._simulation.python.standard_library import base_modules, is_often_left_broken
from envaudit._simulation.python.whole_packages import weigh_failures_together
from envaudit._simulation.requests.gather import apply_requests, gather_requests
from envaudit._simulation.results import RootLoad, Simulation
from envaudit._simulation.root_order import in_load_order
from envaudit._simulation.variants import are_variants

Advance = Callable[[int, int], None]  # is told how many binaries are done, of how many


def simulate(environment: Environment, knowledge: Knowledge, advance: Advance) -> Simulation:
    loader = loader_for(environment.machine)
    interpreter = Interpreter(environment, knowledge, loader)
    roots = _Roots(environment, loader, interpreter)
    root_loads, unloadable = list(roots.root_loads(advance)), roots.unloadable()
    requests = gather_requests(interpreter, root_loads)
    root_loads = without_spare_failures(apply_requests(requests, interpreter, root_loads, unloadable))
    retry_after_own_loads(interpreter, root_loads, requests.own_preloads)
    weigh_failures_together(interpreter, root_loads)
    for root_load in root_loads:
        if root_load.failures:
            root_load.usage = usage_of_file(interpreter, root_load.file, root_load.usage)
    unloadable = {file: usage_of_file(interpreter, file, usage) for file, usage in unloadable.items()}
    note_mitigations(interpreter, root_loads)
    java = None
    if environment.class_paths or any(file.for_jvm for file in environment.files):
        from envaudit._simulation.java.simulate import JavaSimulation

        java = JavaSimulation(environment, loader)
        in_jvm = java.root_loads
        # What a JNI library needs is checked in its closure, not once more alone.
        needed = {binary for root_load in in_jvm for binary in root_load.load.binaries}
        root_loads = [one for one in root_loads if not (one.file.user_supplied and one.file.binary in needed)] + in_jvm
        unloadable |= java.unloadable
    return Simulation(
        environment,
        loader,
        interpreter.packages,
        interpreter.roles,
        interpreter.after,
        interpreter.host.real_failures,
        root_loads,
        unloadable,
        [request for request in requests.requests if request.file is None],
        requests.unfollowed,
        requests.with_unfollowed_callers,
        interpreter.providers.library_finder,
        interpreter.required_imports,
        java,
        requests.opened,
        [request for request in requests.requests if request.lacking_function],
    )


class _Roots:
    """Loads the interpreter, its modules, the programs, and the libraries that none of those needs."""

    def __init__(self, environment: Environment, loader: Loader, interpreter: Interpreter) -> None:
        self._environment, self._loader, self._interpreter = environment, loader, interpreter
        self._files = [file for file in environment.files if not file.for_jvm]
        self._loadable = interpreter.providers.loadable
        self._programs: dict[Package | None, list[Load]] = defaultdict(list)

    def root_loads(self, advance: Advance) -> Iterator[RootLoad]:
        yield from self._interpreter_loads()
        start = self._interpreter.host.start
        covered = set(start.binaries) if start else set()  # in the closure of some root
        reached = set(covered)  # in the closure of a root that loads, or that some code uses
        for done, file in enumerate(in_load_order(self._loadable)):
            advance(done, len(self._loadable))
            binary = self._loadable[file]
            if binary in covered and not file.module and (binary in reached or not self._fails_as_a_root(file)):
                continue
            root_load = self._program(file) if binary.is_executable else self._library(file)
            if root_load.failures:
                root_load.usage = self._interpreter.roles.usage_of(file)
            elif not (file.module or file.user_supplied or binary.is_executable):
                root_load.usage = Usage("unreached", "no module or program links it")
            closure = set(root_load.load.binaries)
            covered |= closure
            if root_load.role != "unreached" or not root_load.failures:
                reached |= closure
            yield root_load

    def unloadable(self) -> dict[NativeFile, Usage]:
        """The roots that are damaged, or built for something else, so that no loader is asked about them."""
        files = (file for file in self._files if file not in self._loadable and self._may_be_root(file))
        return {file: self._interpreter.roles.usage_of(file) for file in files if not self._is_spare_build(file)}

    def _interpreter_loads(self) -> Iterator[RootLoad]:
        host = self._interpreter.host
        if host.start is not None:
            program = host.start.root.binary
            file = self._environment.file_of(program) or NativeFile(program.path, program)
            usage = Usage("required", "it is the environment's interpreter")
            yield RootLoad(file, host.start, host.start.failures, usage)
        # A profile has no interpreter to start, but may describe some of its modules.
        if not (host.is_known or (host.start is None and self._environment.machine.described)):
            return
        for module in base_modules(self._environment):
            if (root_load := self._interpreter.open(module, [])).failures:
                root_load.usage = usage_of_file(self._interpreter, module, self._interpreter.roles.usage_of(module))
                if root_load.role != "unreached" or not is_often_left_broken(module, self._environment):
                    yield root_load

    def _program(self, file: NativeFile) -> RootLoad:
        load = self._loader.start(self._loadable[file], file.path, self._interpreter.host.process.library_directories)
        if not load.failures:
            self._programs[file.owner].append(load)
        return RootLoad(file, load, load.failures)

    def _library(self, file: NativeFile) -> RootLoad:
        root_load = self._interpreter.load_root(file)
        assert root_load is not None
        if file.module or not root_load.failures:
            return root_load
        # It may be a plugin of a program in the same package, which supplies what it lacks.
        for program in self._programs[file.owner]:
            if _could_supply(program, root_load):
                load = self._loader.open(program.process, self._loadable[file], file.path)
                if len(load.failures) < len(root_load.failures):
                    return RootLoad(file, load, load.failures)
        return root_load

    def _fails_as_a_root(self, file: NativeFile) -> bool:
        """Whether the package opens this library itself, and that fails.

        It is asked where only broken, unreached files link the library, which would make its failure a note.
        """
        root_load = self._interpreter.load_root(file)
        return bool(root_load and root_load.failures) and self._interpreter.roles.of(file) != "unreached"

    def _may_be_root(self, file: NativeFile) -> bool:
        if file.module or file.user_supplied:
            return True
        if file.owner is None:
            return False
        return file.binary is None or file is self._interpreter.packages.main_binary(file.owner)

    def _is_spare_build(self, file: NativeFile) -> bool:
        """Whether its package has another build of the same file, which does fit."""
        siblings = (other for other in self._environment.files_of(file.owner) if other in self._loadable)
        stem = file.name.partition(".")[0]
        return bool(file.binary) and any(
            other.name.partition(".")[0] == stem or are_variants(file, other) for other in siblings
        )


def _could_supply(program: Load, root_load: RootLoad) -> bool:
    symbols = set(root_load.missing_symbols)
    return bool(root_load.missing_libraries) or any(binary.defines(symbols) for binary in program.binaries)
