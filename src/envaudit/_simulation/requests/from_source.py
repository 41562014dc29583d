"""The load requests of a package's Python code, each with how much its failure matters."""

from msgspec.structs import replace

from envaudit._knowledge.system_files import system_that_ships
from envaudit._model.environment import NativeFile
from envaudit._model.load_request import LoadRequest, Mechanism
from envaudit._model.names import is_library_name, system_of_library
from envaudit._model.package import Package
from envaudit._model.usage import Excuse, SourceLine, Usage, dispensable
from envaudit._python_source.imports import main_public_modules, public_children, users_imports
from envaudit._python_source.load_sites import Site
from envaudit._python_source.statements import Runs
from envaudit._python_source.syntax import is_public
from envaudit._python_source.tracing.skeleton import Skeletons
from envaudit._simulation.python.interpreter import Interpreter
from envaudit._simulation.requests.companions import imported_companion, is_variant, preparing_companion
from envaudit._simulation.requests.package_traces import PackageTraces, Trace
from envaudit._simulation.requests.trace_host import TracedAttempt
from envaudit._simulation.results import RootLoad

MAX_MODULES = 24  # of one package, whose imports are traced
MAX_FUNCTIONS = 24
MAX_MODULES_RUN_WHOLE = 30
NO_LIBRARIES = ("none", "c")  # what is left of a failed search, and a misspelling of what every process has
CARRIES_ON = dispensable(Excuse.FALLBACK, "the package carries on without it")
UNLESS_TOLD = Usage("optional", "the import fails without it, unless the package is pointed to another copy")
NOTHING_IMPORTS = Usage("required", "none of the package's public modules can be imported without it")


class SourceRequests:
    def __init__(self, interpreter: Interpreter, package: Package, sites: list[Site]) -> None:
        self._interpreter = interpreter
        self._package = package
        self._code = interpreter.packages.code(package)
        self._sites = sites
        self._skeletons = Skeletons(interpreter.environment.system.tree, sites)
        self._traces = PackageTraces(interpreter, package, self._skeletons)
        self._requests: dict[str, LoadRequest] = {}  # by the key of the library. The gravest is found first.
        self.root_loads: dict[NativeFile, RootLoad] = {}  # how each file loads, when it is opened as the code opens it
        self._called_on_import: set[SourceLine] = set()
        self._has_run_whole = False
        self.unfollowed: set[SourceLine] = set()

    def find(self) -> list[LoadRequest]:
        """Those that fail. A library that the code gets is in `root_loads` alone."""
        troubled = self._troubled_modules()
        if troubled:
            self._judge_imports(troubled)
        self._judge_functions()
        return list(self._requests.values())

    def _troubled_modules(self) -> dict[str, Trace]:
        """The modules that fail to get a library as they are imported, each with its trace."""
        first_sites = {site.module: site for site in reversed(self._sites) if not site.is_in_function}
        troubled = {}
        # Those nearest the loader come first, so that a load is put down to the module that makes it.
        for number, site in enumerate(sorted(first_sites.values(), key=lambda site: (site.depth, site.module))):
            trace = self._traces.glance_at(site.module) if number < MAX_MODULES else None
            if trace and trace.unfollowed:
                trace = self._traces.look_closer_at(site.module)
            if trace is None or trace.survives is None:
                self.unfollowed.add(self._code.source_line(site.module, site.line))
            if trace is None:
                break
            self._note_loads(trace)
            self.unfollowed.update(trace.unfollowed)
            if trace.is_troubled:
                troubled[site.module] = trace
        return troubled

    def _judge_imports(self, troubled: dict[str, Trace]) -> None:
        """Trace what someone may import, the gravest first, since a library keeps the first usage that it gets."""
        tops = users_imports(self._code)
        for top in tops:
            self._judge_import(top, Usage("required", f"import {top} fails without it"))
        for module, demand in list(self._interpreter.demands.entries_into(self._package).items())[:MAX_MODULES]:
            self._judge_import(module, Usage("required", f"import {module} fails without it, and {demand}"))
        for top in tops:
            children = public_children(self._code, top)
            if self._is_empty(top) and 0 < len(children) <= MAX_MODULES and all(map(self._traces.fatal_to, children)):
                self._judge_import(children[0], NOTHING_IMPORTS)
        main = [name for top in tops for name in main_public_modules(self._code, top) if not self._is_tried(top, name)]
        troubled_tops = {name.partition(".")[0] for name in troubled}
        for module in main + [name for name in self._code.top_level if is_public(name) and name in troubled_tops]:
            self._judge_import(module, Usage("optional", f"import {module} fails without it"))
        for top in tops:
            self._note_survived(self._traces.of_import(top), CARRIES_ON)
        for module, trace in troubled.items():
            only_this_import = dispensable(Excuse.SELDOM_USED, f"only import {module} needs it")
            self._note_survived(trace, only_this_import if trace.survives is False else CARRIES_ON)

    def _is_tried(self, top: str, module: str) -> bool:
        """Whether the package imports it under a guard, as one of several implementations."""
        return any(module in found.modules and found.runs == Runs.GUARDED for found in self._code.imports(top))

    def _is_empty(self, top: str) -> bool:
        source = self._code.source(top)
        imported = (name for found in self._code.imports(top) for name in found.modules)
        return source is not None and not source.functions and not any(name.startswith(f"{top}.") for name in imported)

    def _judge_import(self, module: str, usage: Usage) -> None:
        trace = self._traces.of_import(module)
        self._note_loads(trace)
        self.unfollowed.update(trace.unfollowed)
        fatal = self._traces.fatal_to(module)
        for attempts in fatal:
            self._add(attempts, usage)
        if trace.survives is None or (not trace.survives and trace.unmet and not fatal):
            # The import may fail for want of a library, and we cannot show that it does.
            places = [attempt.source for attempt in trace.attempts if not attempt.succeeded]
            sites = [self._code.source_line(site.module, site.line) for site in self._sites]
            self.unfollowed.add((places or sites)[0])

    def _judge_functions(self) -> None:
        """Each function that calls the loader, and then the callers of those that are told what to open."""
        functions = {(site.module, site.definitions[:2]): site for site in reversed(self._sites) if site.is_in_function}
        for site in self._sites:
            if self._code.source_line(site.module, site.line) in self._called_on_import:
                functions.pop((site.module, site.definitions[:2]), None)
        deepest = 0
        for site in sorted(functions.values(), key=lambda site: (site.depth, site.module, site.line))[:MAX_FUNCTIONS]:
            if site.depth > deepest:
                break
            trace = self._traces.of_function(site)
            if trace.survives is None:
                self.unfollowed.add(self._code.source_line(site.module, site.line))
                continue
            if any(name.is_callers_choice for name in trace.unfollowed.values()):
                deepest = site.depth + 1
            self.unfollowed.update(place for place, name in trace.unfollowed.items() if not name.is_callers_choice)
            reason = f"it is opened only when {'.'.join(site.definitions[:2])}() is called"
            if trace.unmet:
                self._judge_imports_in_full()
            self._note_survived(trace, dispensable(Excuse.SELDOM_USED, reason))

    def _judge_imports_in_full(self) -> None:
        """Names do not show every way to a function. Where one lacks its library, a small package is run whole."""
        if self._has_run_whole or len(self._code.paths) > MAX_MODULES_RUN_WHOLE:
            return
        self._has_run_whole = True
        whole = PackageTraces(self._interpreter, self._package, self._skeletons, eager=self._code.paths)
        for top in users_imports(self._code):
            for attempts in whole.fatal_to(top):
                self._add(attempts, Usage("required", f"import {top} fails without it"))

    def _note_survived(self, trace: Trace, usage: Usage) -> None:
        settled = [*self._requests, *(attempt.key for attempt in trace.attempts if attempt.succeeded)]
        for key, attempts in trace.unmet.items():
            if not any(attempt.file for attempt in attempts) and any(is_variant(key, other) for other in settled):
                continue  # code tries several builds of one library, and those that it passes over are no news
            if all(attempt.attempt.mechanism is Mechanism.LOOK_FOR_FILE for attempt in attempts):
                continue  # looking for a file is no request by itself
            is_there = any(attempt.file for attempt in attempts)
            self._add(attempts, UNLESS_TOLD if is_there and trace.unfollowed and usage is CARRIES_ON else usage)

    def _note_loads(self, trace: Trace) -> None:
        for attempt in trace.attempts:
            self._called_on_import.add(attempt.source)
            if attempt.file and attempt.root_load and attempt.succeeded:
                self.root_loads[attempt.file] = attempt.root_load

    def _add(self, attempts: list[TracedAttempt], usage: Usage) -> None:
        key = attempts[0].key
        if key in self._requests or self._is_for_another_system(attempts) or _asks_for_no_library(attempts, usage):
            return
        found = next((attempt for attempt in attempts if attempt.file), None)
        source = (found or attempts[-1]).source
        if found is None and imported_companion(self._interpreter, self._package, key):
            self.unfollowed.add(source)
            return
        if found and found.file and found.root_load:
            self.root_loads[found.file] = found.root_load
        self._requests[key] = LoadRequest(
            asker=self._package,
            asking_file=source.path,
            attempts=tuple(dict.fromkeys(attempt.attempt for attempt in attempts)),
            usage=replace(usage if found else self._unless_prepared(key, usage), source=source),
            file=found.file if found else None,
        )

    def _is_for_another_system(self, attempts: list[TracedAttempt]) -> bool:
        system = self._interpreter.environment.system.platform.os
        names = (attempt.attempt.name for attempt in attempts)
        return all((system_of_library(name) or system_that_ships(name)) not in (None, system) for name in names)

    def _unless_prepared(self, key: str, usage: Usage) -> Usage:
        """A companion wheel may lead the package to the library, if the application imports that first."""
        companion = preparing_companion(self._interpreter, self._package, key) if usage.role == "required" else None
        return Usage("optional", f"{usage.reason}, unless {companion.name} is imported first") if companion else usage


def _asks_for_no_library(attempts: list[TracedAttempt], usage: Usage) -> bool:
    """Code that can do without may be left with a failed search, or may try whatever a folder holds."""
    names = (attempt.attempt.name for attempt in attempts)
    is_absent = not any(attempt.file for attempt in attempts)
    is_any_file = is_absent and all("/" in name and not is_library_name(name) for name in names)
    return usage.is_dispensable and (attempts[0].key in NO_LIBRARIES or is_any_file)
