"""The load requests of a package's Python code, each with how much its failure matters."""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from envaudit._knowledge.system_files import system_that_ships
from envaudit._model.application import MAIN
from envaudit._model.environment import NativeFile
from envaudit._model.load_request import LoadRequest, Mechanism
from envaudit._model.names import is_library_name, system_of_library
from envaudit._model.package import Package
from envaudit._model.usage import IgnoreReason, SourceLine, Usage, dispensable
from envaudit._python_source.evaluator import Runs
from envaudit._python_source.imports import (
    ImportPath,
    main_public_modules,
    public_children,
    stand_for_the_package,
    users_imports,
)
from envaudit._python_source.load_sites import Site, SiteSearch, calls_at_the_top
from envaudit._python_source.syntax import is_public
from envaudit._simulation.python.interpreter import Interpreter
from envaudit._simulation.python.optional_parts import absent_add_on
from envaudit._simulation.python.packages import is_named_for
from envaudit._simulation.python.whole_packages import NOTHING_WORKS
from envaudit._simulation.requests.companions import imported_companion, is_variant, preparing_companion
from envaudit._simulation.requests.package_traces import PackageTraces, Trace
from envaudit._simulation.requests.trace_host import TracedAttempt
from envaudit._simulation.results import Preload, RootLoad

MAX_MODULES = 100  # of one package, whose imports are traced
MAX_FUNCTIONS = 100
MAX_MODULES_OF_A_SMALL_PACKAGE = 30
NO_LIBRARIES = ("none", "c")  # what is left of a failed search, and a misspelling of what every process has
CARRIES_ON = dispensable(
    IgnoreReason.FALLBACK, "importing the package can succeed without it, though what uses the library may fail"
)
UNLESS_TOLD = Usage("optional", "the import fails without it, unless the package is pointed to another copy")


class SourceRequests:
    def __init__(self, interpreter: Interpreter, package: Package, sites: list[Site]) -> None:
        """The sites are those of the loader calls, and of their callers in the same modules."""
        self._interpreter = interpreter
        self._package = package
        self._code = interpreter.packages.code(package)
        self._required = interpreter.required_imports
        self._is_application = package is interpreter.environment.application
        self._sites = sites
        self.preloads: list[Preload] = []  # what the code opens
        self._traces = PackageTraces(interpreter, package, self._sites)
        self._requests: dict[str, LoadRequest] = {}  # by the key of the library. The most severe is found first.
        self.root_loads: dict[NativeFile, RootLoad] = {}  # how each file loads, when it is opened as the code opens it
        self._function_traces: dict[tuple[str, tuple[str, ...]], Trace] = {}
        self._with_unknown_callers: set[Site] = set()
        self._within_an_error: set[str] = set()  # the modules that a failing, required import runs. It has their needs.
        self._run_whole: set[str] = set()  # the packages and subpackages
        self.has_failing_function = False  # one that raises because it lacks a library
        self._called_on_import: set[SourceLine] = set()
        self.unfollowed: set[SourceLine] = set()
        self.with_unfollowed_callers: set[SourceLine] = set()  # their library is lacking, and an import may lead there

    def find(self) -> list[LoadRequest]:
        """Those that fail. A library that the code gets is in `root_loads` alone."""
        traces = self._trace_modules({site.module for site in self._sites})
        if callers := self._add_callers_from_other_modules(traces):
            self._traces = PackageTraces(self._interpreter, self._package, self._sites)
            traces = {site: trace for site, trace in traces.items() if site.module not in callers}
            traces |= self._trace_modules(callers)
        troubled = self._troubled_modules(traces)
        if troubled:
            self._traces.troubled_modules = _failing(troubled)
            self._check_imports(troubled)
        self._check_declarations({site.module for site in traces})
        self._check_functions()
        return list(self._requests.values())

    def _trace_modules(self, modules: set[str]) -> dict[Site, Trace | None]:
        """Those whose own statements may lead to the loader, each by its first such line. None is past the limit."""
        sites = [site for site in self._sites if site.module in modules and not site.is_in_function]
        first_sites = {site.module: site for site in reversed(sites)}
        traces: dict[Site, Trace | None] = {}
        # Those nearest the loader come first, so that a load is put down to the module that makes it.
        for site in sorted(first_sites.values(), key=lambda site: (site.depth, site.module)):
            trace = self._traces.glance_at(site.module) if len(traces) < MAX_MODULES else None
            if trace and trace.unfollowed and (trace.is_cut_short or self._traces.has_passed_over_a_helper):
                trace = self._traces.look_closer_at(site.module)
            traces[site] = trace
        return traces

    def _add_callers_from_other_modules(self, traces: dict[Site, Trace | None]) -> set[str]:
        """Returns the modules that have such a caller among their own statements.

        Searching a whole package is slow. It is not needed for a function that gets its library whoever calls it,
        unless some import fails: that function may be what loads a library first.
        """
        is_any_troubled = any(trace and trace.is_troubled for trace in traces.values())
        known = {site.word: site for site in self._sites}
        modules = set()
        for site in self._first_of_each_definition():
            if is_any_troubled or not site.is_in_function or self._depends_on_callers(self._function_trace(site)):
                search = SiteSearch(self._code, [site.word], in_whole_package=True)
                if not search.is_complete:
                    self._with_unknown_callers.add(site)
                for caller in search.sites:
                    if caller.word not in known and not caller.is_in_function:
                        modules.add(caller.module)
                    known.setdefault(caller.word, caller)
        self._sites = list(known.values())
        return modules

    def _first_of_each_definition(self) -> list[Site]:
        """One loader call for each function, and each mention of a loader outside them, which may be an alias."""
        sites: dict[tuple[str, tuple[str, ...] | int], Site] = {}
        for site in self._sites:
            if site.depth == 0:
                sites.setdefault((site.module, site.definitions[:2] if site.is_in_function else site.line), site)
        return list(sites.values())

    def _depends_on_callers(self, trace: Trace) -> bool:
        if trace.survives is None or trace.has_used_defaults or self._lacks_a_library(trace):
            return True
        return any(name.is_callers_choice for name in trace.unfollowed.values())

    def _lacks_a_library(self, trace: Trace) -> bool:
        return not all(map(self._is_for_another_system, trace.unmet.values()))

    def _function_trace(self, site: Site) -> Trace:
        function = site.module, site.definitions[:2]
        if function not in self._function_traces:
            self._function_traces[function] = self._traces.of_function(site)
        return self._function_traces[function]

    def _troubled_modules(self, traces: dict[Site, Trace | None]) -> dict[str, Trace]:
        """The modules that fail to get a library as they are imported, each with its trace."""
        # Generated bindings may have thousands of modules past the limit that all use one loader. One stands for them.
        untraced = [site for site, trace in traces.items() if trace is None]
        self.unfollowed.update(self._line_of(site) for site in untraced if site.depth == 0 or site is untraced[0])
        troubled = {}
        for site, trace in traces.items():
            if trace is None:
                continue
            if trace.is_inconclusive:
                self.unfollowed.add(self._line_of(site))
            self._note_loads(trace)
            self.unfollowed.update(trace.unfollowed)
            if trace.is_troubled:
                troubled[site.module] = trace
        return troubled

    def _check_imports(self, troubled: dict[str, Trace]) -> None:
        """Trace what someone may import, the most severe first."""
        tops, entries = [] if self._is_application else users_imports(self._code), self._entries(troubled)
        for top in tops:
            self._check_import(top, Usage("required", f"import {top} fails without it"))
        for module in entries:
            if usage := self._required.usage_of(module, self._what_fails(module)):
                self._check_import(module, usage)
        for top in tops:
            self._check_working_modules(top, troubled)
        for module in [] if self._is_application else _failing(troubled):
            if usage := self._required.usage_by_a_package(module, self._what_fails(module)):
                self._check_import(module, usage)
        for module in entries:
            if usage := self._required.likely_usage_of(module, self._what_fails(module)):
                self._check_import(module, usage)
        for module in [] if self._is_application else self._main_modules(tops, troubled):
            self._check_import(module, Usage("optional", f"import {module} fails without it"))
        for top in tops:
            self._note_survived(self._traces.of_import(top), CARRIES_ON)
        for module, trace in troubled.items():
            self._note_survived(trace, self._usage_in(module, trace))

    def _check_working_modules(self, top: str, troubled: dict[str, Trace]) -> None:
        """A package whose `__init__` does nothing is broken if all its modules fail. For a binding, most are enough."""
        if (
            all(trace.survives for trace in troubled.values())
            and len(self._code.paths) > MAX_MODULES_OF_A_SMALL_PACKAGE
        ):
            return
        fatal_to = self._traces.fatal_to
        if stand_for_the_package(self._code, top, lambda child: bool(fatal_to(child))):
            children = public_children(self._code, top)
            failing = next(filter(fatal_to, children))
            if any(is_named_for(self._package, attempts[0].library_key) for attempts in fatal_to(failing)) or all(
                map(fatal_to, children)
            ):
                self._check_import(failing, NOTHING_WORKS)

    def _what_fails(self, module: str) -> str:
        return "the script fails without it" if module == MAIN else f"import {module} fails without it"

    def _usage_in(self, module: str, trace: Trace) -> Usage:
        """Of what a module lacks, if nothing that users are likely to import needs it."""
        if trace.survives is False:
            return dispensable(IgnoreReason.SELDOM_USED, f"only import {module} needs it")
        if add_on := absent_add_on(self._interpreter.packages.evaluator(self._package), [module]):
            return dispensable(IgnoreReason.ADD_ON, f"it is a part for {add_on}, which is not installed")
        return CARRIES_ON

    def _entries(self, troubled: dict[str, Trace]) -> list[str]:
        """The modules that the application or a required module may import, and whose imports are worth a trace."""
        if not self._required.has_any:
            return []
        entries = self._required.entries_into(self._package)
        if len(entries) > MAX_MODULES:
            self.unfollowed.update(self._line_of(site) for site in self._sites if site.module in troubled)
        # A glob may name thousands of modules. Those that fail by themselves must not be among the ones left out.
        return list(dict.fromkeys([*entries[:MAX_MODULES], *_failing(troubled)]))

    def _main_modules(self, tops: list[str], troubled: dict[str, Trace]) -> list[str]:
        """What users import of the package, apart from the top-level modules that it exists for."""
        modules = []
        for top in tops:
            modules += [name for name in main_public_modules(self._code, top) if not self._is_tried(top, name)]
        troubled_tops = {name.partition(".")[0] for name in troubled}
        return modules + [name for name in self._code.top_level if is_public(name) and name in troubled_tops]

    def _is_tried(self, top: str, module: str) -> bool:
        """Whether the package imports it under a guard, as one of several implementations."""
        evaluator = self._interpreter.packages.evaluator(self._package)
        statements = [statement for statement in self._code.imports(top) if module in statement.modules]
        return any(evaluator.when(statement, module) == Runs.GUARDED for statement in statements)

    def _check_import(self, module: str, usage: Usage) -> None:
        if module in self._within_an_error:
            return
        trace = self._traces.of_import(module)
        self._note_loads(trace)
        self.unfollowed.update(trace.unfollowed)
        fatal = self._traces.fatal_to(module)
        if fatal and usage.role == "required":
            self._within_an_error |= self._traces.troubled_on_import_of(module)
        for attempts in fatal:
            self._add(attempts, self._required.for_application(usage, module))
        is_lost = not fatal and self._traces.may_miss_a_way_from(module)
        if trace.survives is None or is_lost or (not trace.survives and trace.unmet and not fatal):
            # The import may fail because a library is missing, and we cannot show that it does.
            failed = [attempt.source for attempt in trace.attempts if not attempt.succeeded]
            self.unfollowed.add(failed[0] if failed else self._line_of(self._sites[0]))

    def _check_declarations(self, traced: set[str]) -> None:
        """A binding may declare a library's functions, and so look them up, in other modules than that which opens it.

        That takes a run of the whole package, which is worth it only for a small one and a library from elsewhere.
        """
        is_small = len(self._code.paths) <= MAX_MODULES_OF_A_SMALL_PACKAGE and not self._is_application
        owners = (self._interpreter.environment.owner_of(library.content) for library in self.root_loads)
        if is_small and any(owner is not self._package for owner in owners):
            if not traced.issuperset(self._code.mentioning("argtypes", "restype")):
                self._check_whole_package()

    def _check_whole_package(self) -> None:
        for top in users_imports(self._code):
            usage = Usage("required", self._what_fails(top))
            for attempts in self._fatal_when_run_whole(top, self._code.paths):
                self._add(attempts, self._required.for_application(usage, top))

    def _check_functions(self) -> None:
        """Each function that calls the loader, and then the callers of those that are told what to open."""
        functions = {(site.module, site.definitions[:2]): site for site in reversed(self._sites) if site.is_in_function}
        for site in self._sites:
            if self._line_of(site) in self._called_on_import:
                functions.pop((site.module, site.definitions[:2]), None)
        nearest_first = sorted(functions.values(), key=lambda site: (site.depth, site.module, site.line))
        deepest = 0
        for number, site in enumerate(nearest_first):
            if site.depth > deepest:
                break
            if number >= MAX_FUNCTIONS:
                self.unfollowed.add(self._line_of(site))
            elif self._check_function(site):
                deepest = site.depth + 1

    def _check_function(self, site: Site) -> bool:
        """Returns whether it is the function's callers that choose the library."""
        trace = self._function_trace(site)
        if trace.survives is None:
            self.unfollowed.add(self._line_of(site))
            return False
        self.unfollowed.update(place for place, name in trace.unfollowed.items() if not name.is_callers_choice)
        if self._lacks_a_library(trace):
            self._check_whether_import_calls(site)
        reason = f"it is opened only when {'.'.join(site.definitions[:2])}() is called"
        usage = dispensable(IgnoreReason.SELDOM_USED, reason)
        if trace.survives is False and self._lacks_a_library(trace):
            self.has_failing_function = True
            usage = self._required.usage_of_call(site.module, site.definitions, reason) or usage
            if usage.is_dispensable and self._is_a_binding_of(trace.unmet.values()):
                purpose = Usage("optional", f"{reason}, but the package exists to call it", is_the_purpose=True)
                usage = self._required.for_application(purpose, site.module.partition(".")[0])
        self._note_survived(trace, usage)
        self.preloads += trace.preloads
        return any(name.is_callers_choice for name in trace.unfollowed.values())

    def _is_a_binding_of(self, lacking: Iterable[list[TracedAttempt]]) -> bool:
        """Whether it is named for each library, and has no native code. One that another requires may go unused."""
        package, interpreter = self._package, self._interpreter
        if self._is_application or interpreter.environment.files_of(package):
            return False
        is_named = all(is_named_for(package, attempts[0].library_key) for attempts in lacking)
        return is_named and not interpreter.packages.dependents(package)

    def _check_whether_import_calls(self, site: Site) -> None:
        """For a function that lacks its library. Names do not show every way to it, so a small package is run whole."""
        if self._is_application:
            return
        if len(self._code.paths) <= MAX_MODULES_OF_A_SMALL_PACKAGE:
            self._check_whole_package()
            return
        # A subpackage may choose one of its modules from a registry, and set it up as it is imported.
        parent = site.module.rpartition(".")[0]
        siblings = [module for module in self._code.paths if f"{module}.".startswith(f"{parent}.")]
        if len(siblings) <= MAX_MODULES_OF_A_SMALL_PACKAGE and calls_at_the_top(self._code, [parent]):
            for attempts in self._fatal_when_run_whole(parent, siblings):
                self._add(attempts, self._usage_of_failing(parent))
        if site in self._with_unknown_callers:
            self.with_unfollowed_callers.add(self._line_of(site))

    def _fatal_when_run_whole(self, module: str, eager: Collection[str]) -> list[list[TracedAttempt]]:
        """Nothing if it has been run before."""
        if module in self._run_whole:
            return []
        self._run_whole.add(module)
        return PackageTraces(self._interpreter, self._package, self._sites, eager=eager).fatal_to(module)

    def _usage_of_failing(self, module: str) -> Usage:
        """Of a library without which the module cannot be imported."""
        required, reason = self._required, self._what_fails(module)
        if usage := required.usage_of(module, reason) or required.usage_by_a_package(module, reason):
            return usage
        main_modules = [name for top in users_imports(self._code) for name in main_public_modules(self._code, top)]
        if ImportPath(self._interpreter.packages.evaluator(self._package), main_modules).reaches(module):
            return required.for_application(Usage("optional", reason), module)
        return required.for_application(dispensable(IgnoreReason.SELDOM_USED, f"only import {module} needs it"), module)

    def _note_survived(self, trace: Trace, usage: Usage) -> None:
        settled = [*self._requests, *(attempt.key for attempt in trace.attempts if attempt.succeeded)]
        for key, attempts in trace.unmet.items():
            is_there = any(attempt.file for attempt in attempts)
            if not is_there and self._interpreter.environment.application:
                self._add_alternatives(attempts)
            if not is_there and any(is_variant(key, other) for other in settled):
                continue  # code tries several builds of one library, and those that it passes over are no news
            if all(attempt.attempt.mechanism is Mechanism.LOOK_FOR_FILE for attempt in attempts):
                continue  # looking for a file is no request by itself
            self._add(attempts, UNLESS_TOLD if is_there and trace.unfollowed and usage is CARRIES_ON else usage)

    def _add_alternatives(self, attempts: list[TracedAttempt]) -> None:
        """Each back end of a binding may ask for another version of one library, and any of them would do."""
        request = self._requests.get(attempts[0].key)
        if request and request.file is None and request.usage.is_dispensable:
            every = dict.fromkeys([*request.attempts, *(attempt.attempt for attempt in attempts)])
            self._requests[attempts[0].key] = replace(request, attempts=tuple(every))

    def _line_of(self, site: Site) -> SourceLine:
        return self._code.source_line(site.module, site.line)

    def _note_loads(self, trace: Trace) -> None:
        self.preloads += trace.preloads
        for attempt in trace.attempts:
            self._called_on_import.add(attempt.source)
            if attempt.file and attempt.root_load and attempt.succeeded:
                self.root_loads[attempt.file] = attempt.root_load

    def _add(self, attempts: list[TracedAttempt], usage: Usage) -> None:
        """Make a request of the failed attempts to get one library, unless it has as severe a one or needs none."""
        known = self._requests.get(attempts[0].key)
        if known and known.usage.severity_rank <= usage.severity_rank:
            return
        if self._is_for_another_system(attempts) or _asks_for_no_library(attempts, usage):
            return
        found = next((attempt for attempt in attempts if attempt.file), None)
        if attempts[-1].is_lookup:
            # The code has recovered from all the lookups before the last.
            self._add_broken_library(attempts[-1:], attempts[-1], usage)
        elif found:
            self._add_broken_library(attempts, found, usage)
        else:
            self._add_missing_library(attempts, usage)

    def _add_broken_library(self, attempts: list[TracedAttempt], found: TracedAttempt, usage: Usage) -> None:
        if found.file and found.root_load:
            self.root_loads[found.file] = found.root_load
        self._requests[found.key] = self._request(attempts, found, usage)

    def _add_missing_library(self, attempts: list[TracedAttempt], usage: Usage) -> None:
        last = attempts[-1]
        if imported_companion(self._interpreter, self._package, last.key):
            self.unfollowed.add(last.source)
        else:
            self._requests[last.key] = self._request(attempts, last, self._unless_prepared(last.key, usage))

    def _request(self, attempts: list[TracedAttempt], shown: TracedAttempt, usage: Usage) -> LoadRequest:
        """The report points to the line of the attempt that is `shown`."""
        imports = usage.imports
        if self._is_application and not usage.is_dispensable:
            imports = (*imports, shown.source)
        return LoadRequest(
            asker=None if self._is_application else self._package,
            asking_file=shown.source.path,
            attempts=tuple(dict.fromkeys(attempt.attempt for attempt in attempts)),
            usage=replace(usage, source=shown.source, imports=imports),
            file=shown.file,
        )

    def _is_for_another_system(self, attempts: list[TracedAttempt]) -> bool:
        system = self._interpreter.environment.machine.platform.os
        names = (attempt.attempt.name for attempt in attempts)
        return all((system_of_library(name) or system_that_ships(name)) not in (None, system) for name in names)

    def _unless_prepared(self, key: str, usage: Usage) -> Usage:
        """A companion wheel may lead the package to the library, if the application imports that first."""
        companion = preparing_companion(self._interpreter, self._package, key) if usage.role == "required" else None
        return Usage("optional", f"{usage.reason}, unless {companion.name} is imported first") if companion else usage


def _failing(troubled: dict[str, Trace]) -> list[str]:
    return [module for module, trace in troubled.items() if trace.survives is False]


def _asks_for_no_library(attempts: list[TracedAttempt], usage: Usage) -> bool:
    """Code that can do without may be left with a failed search, or may try whatever a directory holds."""
    names = (attempt.attempt.name for attempt in attempts)
    is_absent = not any(attempt.file for attempt in attempts)
    is_any_file = is_absent and all("/" in name and not is_library_name(name) for name in names)
    return usage.is_dispensable and (attempts[0].key in NO_LIBRARIES or is_any_file)
