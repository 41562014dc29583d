"""Opens a root in the interpreter's process, after whatever would be loaded before it."""

from collections.abc import Sequence

from msgspec.structs import replace

from envaudit._knowledge.facts import Knowledge
from envaudit._loaders.loader import Loader
from envaudit._model.binary import Binary
from envaudit._model.environment import Environment, NativeFile
from envaudit._model.load import Failure, Process
from envaudit._simulation.python.demands import Demands
from envaudit._simulation.python.host import PythonHost
from envaudit._simulation.python.packages import PythonPackages
from envaudit._simulation.python.preloads import PreloadFinder
from envaudit._simulation.python.providers import Providers
from envaudit._simulation.python.roles import Roles
from envaudit._simulation.results import Preload, RootLoad

MAX_PRELOAD_ROUNDS = 64
MAX_NESTED_ROOTS = 24


class Interpreter:
    def __init__(self, environment: Environment, knowledge: Knowledge, loader: Loader) -> None:
        self.environment = environment
        self._loader = loader
        self.host = PythonHost(environment, loader)
        self.packages = PythonPackages(environment, knowledge)
        self.knowledge = knowledge
        self.demands = Demands(environment, self.packages)
        self.roles = Roles(environment, self.packages, self.demands)
        self.providers = Providers(environment, loader, self.host.process, self.packages)
        self.finder = PreloadFinder(self.providers, self.roles, knowledge, self.load_root)
        self._simulated: dict[NativeFile, RootLoad | None] = {}
        self._depth = 0
        # For each sequence of preloads, the process afterwards and the failures so far.
        self._states: dict[tuple[Preload, ...], tuple[Process, list[Failure]]] = {(): (self.host.process, [])}

    def load_root(self, file: NativeFile) -> RootLoad | None:
        """Simulate loading the file, once. Returns None if it cannot be opened, or is part of a cycle of preloads."""
        if file not in self._simulated and file in self.providers.libraries and self._depth < MAX_NESTED_ROOTS:
            self._simulated[file] = None
            self._depth += 1
            self._simulated[file] = self._settle(file)
            self._depth -= 1
        return self._simulated.get(file)

    def open(self, file: NativeFile, preloads: Sequence[Preload], lazy: bool = False) -> RootLoad:
        assert file.binary is not None
        load = self._loader.open(self.after(preloads), file.binary, file.path, lazy=lazy)
        return RootLoad(file, load, self.host.real_failures(load.failures), preloads=preloads)

    def open_after(self, file: NativeFile, preloads: Sequence[Preload], lazy: bool = False) -> RootLoad:
        """Like `open`, with the failures of those preloaded libraries that the file links."""
        root_load = self.open(file, preloads, lazy)
        _, earlier = self._state(tuple(preloads))
        inherited = [failure for failure in earlier if failure.mapped in root_load.load.closure]
        root_load.failures = [*inherited, *root_load.failures]
        return root_load

    def after(self, preloads: Sequence[Preload]) -> Process:
        """The interpreter's process once these preloads have happened."""
        return self._state(tuple(preloads))[0]

    def _settle(self, file: NativeFile) -> RootLoad:
        """Open the file, and add what its package would load first until that changes nothing more."""
        root_load = self.open(file, [])
        for _ in range(MAX_PRELOAD_ROUNDS):
            preloads = list(dict.fromkeys([*root_load.preloads, *self.finder.find(root_load)]))
            if len(preloads) == len(root_load.preloads) or self._is_loaded_by(preloads, file):
                break
            root_load = self.open(file, preloads)
        is_lazy = self._is_bound_lazily(root_load)
        return self.open_after(file, root_load.preloads, is_lazy) if root_load.preloads or is_lazy else root_load

    def _is_loaded_by(self, preloads: Sequence[Preload], file: NativeFile) -> bool:
        """Whether a preload maps the file itself. Opening it after that would succeed, and hide its failures."""
        return any(mapped.binary is file.content for mapped in self.after(preloads).mapped.values())

    def _is_bound_lazily(self, root_load: RootLoad) -> bool:
        """A package can ask Python to import its modules without binding their calls."""
        file = root_load.file
        if not file.module or not root_load.missing_symbols:
            return False
        return any(call.is_lazy and self.packages.runs_before(call, file) for call in self.packages.own_calls(file))

    def _state(self, preloads: tuple[Preload, ...]) -> tuple[Process, list[Failure]]:
        if preloads not in self._states:
            (process, failures), last = self._state(preloads[:-1]), preloads[-1]
            if last.is_folder:
                process = replace(process, library_folders=(*process.library_folders, last.path))
            elif isinstance(binary := self._loader.system.open_binary(last.path), Binary):
                load = self._loader.open(process, binary, last.path, is_global=last.is_global)
                process, failures = load.process, failures + self.host.real_failures(load.failures)
            self._states[preloads] = process, failures
        return self._states[preloads]
