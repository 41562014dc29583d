"""Traces one package's imports and functions, and works out which libraries an import cannot do without."""

import logging
from bisect import insort
from collections.abc import Callable, Collection, Sequence

from msgspec import Struct

from envaudit._model.load_request import Mechanism
from envaudit._model.package import Package
from envaudit._model.usage import SourceLine
from envaudit._python_source.imports import MAX_MODULES_BETWEEN, ImportPath, modules_between
from envaudit._python_source.load_sites import Site
from envaudit._python_source.syntax import with_parents
from envaudit._python_source.tracing.tracer import Focus, GaveUp, Tracer
from envaudit._python_source.tracing.values import Unknown
from envaudit._simulation.python.interpreter import Interpreter
from envaudit._simulation.requests.trace_host import TracedAttempt, TraceHost
from envaudit._simulation.results import Preload

log = logging.getLogger(__name__)

MAX_FILES_OF_A_FUNCTION = 8
MAX_ROUNDS = 24  # of supplying what is lacking and tracing again


class Trace(Struct, frozen=True):
    survives: bool | None  # None if the tracer gave up
    attempts: Sequence[TracedAttempt]
    unfollowed: dict[SourceLine, Unknown]
    is_cut_short: bool  # a limit kept it from code that may lead to a loader call
    has_used_defaults: bool  # it is of a function, whose callers may pass other arguments
    preloads: Sequence[Preload]  # what it has opened

    @property
    def is_inconclusive(self) -> bool:
        """Whether a limit may have kept it from the loader call, or from seeing that a failed one is fatal."""
        if self.survives is None:
            return True
        return self.survives and self.is_cut_short and (self.is_troubled or not (self.attempts or self.unfollowed))

    @property
    def is_troubled(self) -> bool:
        """Whether a library is lacking, or a failed load may be why it raises."""
        if not self.survives:
            return not all(attempt.succeeded for attempt in self.attempts)
        # Code that only looks whether a file is there, and carries on, has asked for nothing.
        lacking = (attempt for attempts in self.unmet.values() for attempt in attempts)
        return any(attempt.attempt.mechanism is not Mechanism.LOOK_FOR_FILE for attempt in lacking)

    @property
    def unmet(self) -> dict[str, list[TracedAttempt]]:
        """The attempts for each library that the trace never gets, or whose functions it cannot do without."""
        met = {attempt.key for attempt in self.attempts if attempt.succeeded}
        found: dict[str, list[TracedAttempt]] = {}
        for attempt in self.attempts:
            if attempt.key not in met and not (attempt.is_lookup and self.survives):
                found.setdefault(attempt.key, []).append(attempt)
        return found


class PackageTraces:
    def __init__(
        self,
        interpreter: Interpreter,
        package: Package,
        sites: Sequence[Site],
        eager: Collection[str] = (),
        helpers: Package | None = None,
    ) -> None:
        """A trace of an import runs the `eager` modules, beside those that are known to lead to a loader call.

        It reads the code of `helpers` even if that is a package with extension modules.
        """
        self._helpers = helpers.import_names if helpers else frozenset()
        self._eager = eager
        self._interpreter = interpreter
        self._environment = interpreter.environment
        self._package = package
        self._evaluator = interpreter.packages.evaluator(package)
        self._code = self._evaluator.code
        self._focus = _focus_on(sites)
        self._imports: dict[tuple[str, frozenset[str]], Trace] = {}
        self._ways: dict[str, set[str]] = {}
        self._sure_ways: dict[str, set[str]] = {}
        self.troubled_modules: list[str] = []  # a trace of an import runs every module on the way to these
        # One tracer serves all the cheap traces, so that each module runs once.
        self._shared = self._tracer(self._is_own)
        self.has_passed_over_a_helper = False  # a cheap trace has met another package that is worth reading

    def glance_at(self, module: str) -> Trace:
        """The cheap trace of a module on its own, which is all that a healthy package needs."""
        return self._trace(self._shared, lambda tracer: tracer.runs_alone(module))

    def look_closer_at(self, module: str) -> Trace:
        """Like `glance_at`, with the helpers of other packages."""
        return self._trace(self._tracer(self._evaluator.is_worth_reading), lambda tracer: tracer.runs_alone(module))

    def of_function(self, site: Site) -> Trace:
        """One that searches directories for a name of its caller's would try every library there, and is cut short."""
        host = TraceHost(self._interpreter, self._package, most_files=MAX_FILES_OF_A_FUNCTION)
        return self._trace(self._shared, lambda tracer: tracer.calls(site.module, site.definitions), host)

    def of_import(self, module: str, assumed: Collection[str] = ()) -> Trace:
        """The full trace of `import module`, with the libraries of these keys taken to be there."""
        question = module, frozenset(assumed)
        if question not in self._imports:
            tracer = self._tracer(self._is_worth_reading, self._ways_from(module))
            host = TraceHost(self._interpreter, self._package, assumed)
            trace = self._trace(tracer, lambda tracer: tracer.imports(module), host)
            log.debug("import %s, given %s: survives=%s, lacks %s", module, [*assumed], trace.survives, [*trace.unmet])
            self._imports[question] = trace
        return self._imports[question]

    def fatal_to(self, module: str) -> list[list[TracedAttempt]]:
        """The attempts for each library whose absence makes `import module` fail.

        An exception after a failed load proves nothing by itself. So the libraries are supplied until the import
        works, and then each is taken away again. If it never works, the fault lies elsewhere and none is returned.
        """
        lacking: dict[str, list[TracedAttempt]] = {}
        for _ in range(MAX_ROUNDS):
            trace = self.of_import(module, lacking)
            if trace.survives or trace.survives is None or not trace.unmet:
                break
            lacking |= trace.unmet
        if not trace.survives:
            return []
        # Of several libraries that would each do, the one that stays is the easiest to act on.
        latest_first = list(lacking)[::-1]
        needed = list(lacking)
        self._drop_spare(module, sorted(latest_first, key=lambda key: self._usefulness(lacking[key])), needed)
        return [lacking[key] for key in needed]

    def may_miss_a_way_from(self, module: str) -> bool:
        """Whether a limit ended the search for the modules that lead from this one to one that fails."""
        ways = self._ways_from(module)
        if not self.troubled_modules or module in ways or len(ways) <= MAX_MODULES_BETWEEN:
            return False
        return not all(map(self._evaluator.imports_none_of_its_package, with_parents(module)))

    def troubled_on_import_of(self, module: str) -> set[str]:
        """The troubled modules that importing this one is sure to import, and those through which it does."""
        if module not in self._sure_ways:
            on_import = ImportPath(self._evaluator, with_parents(module))
            self._sure_ways[module] = {name for other in self.troubled_modules for name in on_import.chain_to(other)}
        return self._sure_ways[module]

    def _drop_spare(self, module: str, candidates: list[str], needed: list[str]) -> None:
        """Take from `needed` the candidates that the import does without. Halving spares a trace for each of them."""
        others = [key for key in needed if key not in candidates]
        if self.of_import(module, others).survives:
            needed[:] = others
        elif len(candidates) > 1:
            half = len(candidates) // 2
            self._drop_spare(module, candidates[:half], needed)
            self._drop_spare(module, candidates[half:], needed)

    def _is_own(self, top_level: str) -> bool:
        is_own = top_level in self._code.top_level_names
        self.has_passed_over_a_helper |= not is_own and self._evaluator.is_worth_reading(top_level)
        return is_own

    def _is_worth_reading(self, top_level: str) -> bool:
        return top_level in self._helpers or self._evaluator.is_worth_reading(top_level)

    def _usefulness(self, attempts: list[TracedAttempt]) -> tuple[bool, bool, bool]:
        is_there = any(attempt.file for attempt in attempts)
        knowledge, names = self._interpreter.knowledge, [attempt.attempt.name for attempt in attempts]
        is_known = any(knowledge.system_library(name) or knowledge.system_library_like(name) for name in names)
        return is_there, is_known, any(".so." in name for name in names)

    def _ways_from(self, module: str) -> set[str]:
        if module not in self._ways:
            ways = modules_between(self._code, module, self._focus.lines) | {*self._eager}
            self._ways[module] = ways | self.troubled_on_import_of(module)
        return self._ways[module]

    def _tracer(self, readable: Callable[[str], bool], eager: Collection[str] = ()) -> Tracer:
        host = TraceHost(self._interpreter, self._package)
        return Tracer(
            self._environment,
            self._code.skeletons,
            host,
            self._focus,
            readable=readable,
            eager=eager,
            is_of_application=self._package is self._environment.application,
        )

    def _trace(self, tracer: Tracer, action: Callable[[Tracer], bool], host: TraceHost | None = None) -> Trace:
        host = tracer.host = host or TraceHost(self._interpreter, self._package)
        try:
            survives: bool | None = action(tracer)
        except GaveUp:
            survives = None
        return Trace(
            survives,
            host.attempts,
            host.unfollowed,
            tracer.is_cut_short,
            tracer.has_used_defaults,
            host.preloads,
        )


def _focus_on(sites: Sequence[Site]) -> Focus:
    lines: dict[str, list[int]] = {}
    classes: set[str] = set()
    for site in sites:
        if not site.is_in_function:
            insort(lines.setdefault(site.module, []), site.line)
            classes.update(site.definitions)
    return Focus(lines, classes)
