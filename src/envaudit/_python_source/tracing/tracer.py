"""One trace: its state, and the questions that it asks of the machine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NoReturn

from msgspec import Struct

from envaudit._model.environment import Environment
from envaudit._model.usage import SourceLine
from envaudit._python_source.tracing.branches import DeadEnd, Exit, Junction, Trail
from envaudit._python_source.tracing.expressions import Expressions
from envaudit._python_source.tracing.models.machine import variables_of_a_process
from envaudit._python_source.tracing.modules import Modules
from envaudit._python_source.tracing.objects import Objects
from envaudit._python_source.tracing.skeleton import Skeletons
from envaudit._python_source.tracing.statements import Statements
from envaudit._python_source.tracing.values import ABSENT, UNKNOWN, Model, Module, Table, Unknown, Value, unknown_from

MAX_STEPS = 100_000
MAX_STEPS_OF_A_FUNCTION = 10_000  # its loads are only notes, and a package may have dozens of such functions
MAX_SIDE_STEPS = 2_000
# A value may come from a framework of settings, which would use up all the steps and still leave it unknown.
DEPTH_OF_A_HELPER, MAX_STEPS_FOR_DEEPER_HELPERS = 3, 10_000


class GaveUp(Exception):
    """The code is too long, or too deeply nested, to follow."""


class Focus(Struct, frozen=True):
    """The statements that a trace is about. Their calls are followed furthest."""

    lines: Mapping[str, Sequence[int]]  # in order, by module, outside its functions
    classes: Collection[str] = ()  # those whose bodies hold such a line. Others are made only when they are used.
    lines_of_function: Sequence[int] = ()  # of the one that the trace calls. Without any, all of it is in focus.
    ends_at_last_line: bool = False  # the rest of the module or function at which the trace starts is not run
    skims_helpers: bool = False  # another module, which is run to learn one of its values, computes only that one


class Host(ABC):
    """The process around the traced code. It is told what the code does, and says what comes of it."""

    @abstractmethod
    def open_library(self, name: str | Unknown, mode: int | None, source: SourceLine) -> bool | None:
        """Whether it loads. None if that cannot be known."""

    @abstractmethod
    def find_library(self, name: str, path_variable: Value, source: SourceLine) -> Value:
        """What `ctypes.util.find_library` returns."""

    @abstractmethod
    def finds_file(self, path: str, exists: bool, source: SourceLine) -> bool:
        """The answer to give when the code itself looks for a library at this path, or by this glob."""

    @abstractmethod
    def add_dll_directory(self, directory: str | Unknown, source: SourceLine) -> None: ...

    def program_has(self, symbol: str) -> bool | None:
        return None

    def library_lacks(self, library: str | Unknown, function: str, source: SourceLine) -> bool:
        """Whether a library that `open_library` has opened is sure to have no such function."""
        return False

    def version_in_module(self, module: str) -> Value:
        """Its `__version__`. ABSENT leaves that to the module's code."""
        return ABSENT

    def version_of_distribution(self, name: str) -> Value:
        """What `importlib.metadata.version` returns. ABSENT if that is not known, so that it may also raise."""
        return ABSENT

    def import_modules(self, names: Iterable[str], source: SourceLine) -> str | None:
        """The one of these modules that fails to load, if any does."""
        return None

    def call_wrapper(self, name: Unknown, source: SourceLine) -> bool:
        """The code calls a function that opens a library in its own way. False makes the call raise."""
        return True

    def set_dlopen_flags(self, flags: int | None, source: SourceLine) -> None:
        return None

    def note_branch(self, module: Module, lines: range, is_taken: bool) -> None:
        return None


class Tracer:
    """Holds what the parts of the evaluator share. Imports are put off until their names are used, unless `eager`."""

    def __init__(
        self,
        environment: Environment,
        skeletons: Skeletons,
        host: Host,
        focus: Focus,
        *,
        readable: Callable[[str], bool],
        eager: Collection[str] = (),
        is_general: bool = False,
        is_of_application: bool = False,
    ) -> None:
        """A general trace knows the platform, but not the environment variables, the files or any argument."""
        self.focus = focus
        self.is_general = is_general
        # People start their application with arguments and variables that no scan is told of.
        self.is_of_application = is_of_application
        self.environment = environment
        self.skeletons = skeletons
        self.host = host
        self.modules = Modules(self, readable, eager)
        self.statements = Statements(self)
        self.expressions = Expressions(self)
        self.objects = Objects(self)
        self.trail = Trail(self.step)
        self.catchers: list[Junction] = []  # where an exception goes, the innermost last
        self.guards = 0  # how many `try` blocks are open, in this module and those that are importing it
        # How many loops, generators, properties and probes are open. A real run may skip or survive what fails there.
        self.doubts = 0
        self.place = SourceLine("", 0)
        self.raised_at: SourceLine | None = None  # the last `raise` or `assert` that a path has ended in
        self.module_line = 0  # of the first module's own statement that is running
        self.all_steps = 0
        self.blind_steps = 0  # how many operations we could not follow. Any of them may have raised, or made a file.
        self.seen_absent: dict[str, int] = {}  # the paths that the code has looked for, with `blind_steps` then
        self.environ = Table({UNKNOWN: UNKNOWN} if is_general else variables_of_a_process(environment))
        if is_of_application:
            self.environ.variables[UNKNOWN] = UNKNOWN
        self.is_focused = False  # the statement in progress may lead to a loader call
        self.is_cut_short = False  # a limit has kept a statement in focus out of a function or a module
        self.has_used_defaults = False  # for the parameters of the function that `calls` has called
        self._steps = self._side_steps = 0
        self._steps_for_deeper_helpers = MAX_STEPS if eager else MAX_STEPS_FOR_DEEPER_HELPERS
        self._end_of_deeper_helpers = 0
        self._max_side_steps = MAX_SIDE_STEPS * (10 if eager else 1)

    def imports(self, module: str) -> bool:
        """Whether there is a path on which importing the module succeeds. Raises GaveUp."""
        return self._survives(lambda: self.modules.import_now(module))

    def runs_alone(self, module: str) -> bool:
        """Like `imports`, without the packages above the module."""
        return self._survives(lambda: self.modules.run_alone(module))

    def calls(self, module: str, names: Sequence[str]) -> bool:
        """Whether a function, or a class's method, can return when it is called with unknown arguments."""

        def call() -> Value:
            found = self.modules.run_alone(module)
            self.is_focused, self._steps = True, MAX_STEPS - MAX_STEPS_OF_A_FUNCTION
            if self.focus.lines_of_function:
                self.is_focused, self._side_steps = False, 0
                self.modules.renew_allowance()
            return self.objects.call_definition(found, names)

        return self._survives(call)

    def is_the_script(self, module: Module) -> bool:
        """Whether it is the file that the application is started with."""
        application = self.environment.application
        return application is not None and module.path == application.main

    def throw(self, error: Value | str) -> NoReturn:
        """Raise an exception on the current path. Text is the name of a built-in one."""
        self.catchers[-1].arrive(Model(error) if isinstance(error, str) else error)
        raise DeadEnd

    @contextmanager
    def doubting(self, is_doubtful: bool = True) -> Iterator[None]:
        self.doubts += is_doubtful
        try:
            yield
        finally:
            self.doubts -= is_doubtful

    def blind(self, *sources: Value) -> Unknown:
        """The result of an operation that we cannot follow."""
        self.blind_steps += 1
        return unknown_from(*sources)

    @property
    def may_enter_calls(self) -> bool:
        """Statements that are not known to lead to a loader call have only a small allowance between them."""
        if self.modules.depth > DEPTH_OF_A_HELPER and self.all_steps > self._end_of_deeper_helpers:
            return False
        return self.is_focused or self._side_steps < self._max_side_steps

    def leave_out(self, *sources: Value) -> Unknown:
        """The result of a call, or of a module's code, that a limit keeps the trace from following."""
        self.is_cut_short |= self.is_focused
        return self.blind(*sources)

    def step(self, cost: int = 1) -> None:
        self._steps += cost
        self.all_steps += cost
        if not self.is_focused:
            self._side_steps += cost
        if self._steps > MAX_STEPS:
            raise GaveUp

    def _survives(self, action: Callable[[], Value]) -> bool:
        self._steps, self.guards, self.is_focused = 0, 0, False
        self._end_of_deeper_helpers = self.all_steps + self._steps_for_deeper_helpers
        self.has_used_defaults = self.is_cut_short = False
        self.trail = Trail(self.step)
        self.catchers = [Exit(self.trail)]
        try:
            action()
        except DeadEnd:
            return False
        except RecursionError:
            raise GaveUp from None
        return True
