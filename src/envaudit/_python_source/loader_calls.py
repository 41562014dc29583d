"""The calls that a package's code may make to the loader, as its traces record them.

They say what may be loaded before a binary, so they lean to yes: a call that no trace explains may open anything.
"""

import ast
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import count, islice

from msgspec import Struct

from envaudit._formats.file_bytes import encode
from envaudit._model.names import LIBRARY_SUFFIX, base_name, is_library_name, stem
from envaudit._model.usage import SourceLine
from envaudit._python_source.evaluator import Evaluator, starts_for
from envaudit._python_source.imports import may_run_before_import
from envaudit._python_source.load_sites import Site, SiteSearch, loader_words_in
from envaudit._python_source.loader_functions import ADD_DIRECTORY, LOADER_FUNCTIONS, SET_FLAGS
from envaudit._python_source.package_code import PackageCode
from envaudit._python_source.parsing import Unparsed
from envaudit._python_source.recordings import Event, EventKind, Fault, Start
from envaudit._python_source.syntax import called_name

RTLD_LAZY, RTLD_GLOBAL = 1, 0x100
MAX_CALLERS = 8  # of one function that is told what to open
MAX_QUOTES = 50  # of a library's name in one file, which are looked at for a call around them
KINDS: dict[str, EventKind] = {ADD_DIRECTORY: "directory", SET_FLAGS: "flags"}
PATH_FUNCTIONS = ("exists", "isfile", "is_file", "join", "joinpath", "Path", "print", "endswith", "startswith")


class LoaderCall(Struct, frozen=True, eq=False):
    event: Event
    start: Start  # of the trace that leads to it
    sites: tuple[Site, ...]  # the lines of that start which lead to it
    is_global: bool
    is_lazy: bool

    @property
    def kind(self) -> EventKind:
        return self.event.kind

    @property
    def source(self) -> SourceLine:
        return self.event.source

    @property
    def is_bare(self) -> bool:
        """Whether it asks for a name without a directory, which the loader must search for."""
        return self.kind == "library" and self.event.is_exact and base_name(self.event.name) == self.event.name

    @property
    def is_opaque(self) -> bool:
        """Whether we cannot tell which library it asks for."""
        return not self.is_bare and not _is_specific(base_name(self.event.name))

    def names(self, file_name: str) -> bool:
        text, name = base_name(self.event.name).lower(), file_name.lower()
        if "*" in text:
            return _is_specific(text) and fnmatchcase(name, text + "*")
        if self.is_bare and is_library_name(text):
            return text == name
        # A wrapper, `find_library` or code that we cannot follow may add a prefix, a suffix or a version.
        return bool(text) and stem(text.rstrip(".")) in (stem(name), stem(name).removeprefix("lib"))

    def names_directory(self, directory: str) -> bool:
        named = posixpath.normpath(self.event.name.replace("\\", "/"))
        return base_name(named).lower() == base_name(directory).lower()


class LoaderCalls:
    """Those of one package, the shallowest first. Source is traced only as far as someone iterates."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._code = evaluator.code
        files = self._code.environment.files_of(self._code.package)
        self._has_lost_files = any(file.is_damaged("gone") for file in files)  # code may test for one and pass it over
        self._found: list[LoaderCall] = []
        self._rest = self._find()
        self._searches: dict[tuple[Site, ...], SiteSearch] = {}
        self._timings: dict[tuple[Start, int, str | None], bool] = {}

    def __iter__(self) -> Iterator[LoaderCall]:
        for index in count():
            if index == len(self._found):
                self._found += islice(self._rest, 1)
            if index == len(self._found):
                return
            yield self._found[index]

    def is_sure(self, call: LoaderCall) -> bool:
        """Whether the module in which the call's trace starts cannot be imported without that very library."""
        fault = Fault(call.kind, call.event.name)
        return not call.start.function and self._evaluator.is_fatal(call.start, fault, call.source)

    def is_guarded(self, call: LoaderCall) -> bool:
        """Whether the code carries on if the call fails, whatever it is asked to open."""
        failing = self._evaluator.record(call.start, Fault(call.kind, source=call.source))
        if failing.survives is None or call.source not in failing.failed_at:
            return b"except" in self._code.text(call.start.module)
        return call.source in failing.caught_at

    def may_run_before(self, call: LoaderCall, module: str | None) -> bool:
        """Whether the call can run before the module is imported. It can, unless the source proves otherwise."""
        question = call.start, call.event.module_line, module
        if question not in self._timings:
            if call.start.function:
                self._timings[question] = self._may_be_called_before(call, module)
            else:
                self._timings[question] = not call.sites or may_run_before_import(
                    self._evaluator, call.start.module, call.event.module_line, module
                )
        return self._timings[question]

    def _may_be_called_before(self, call: LoaderCall, module: str | None) -> bool:
        callers = self._callers_of(call.sites)
        if not callers.is_complete or callers.has_implicit_callers:
            return True
        for start, sites in starts_for(callers.sites).items():
            for site in sites if not start.function else ():
                if not self._evaluator.is_dead(start, site.line):
                    if may_run_before_import(self._evaluator, site.module, site.line, module):
                        return True
        return False

    def _find(self) -> Iterator[LoaderCall]:
        code = self._code
        for module in code.paths:
            if words := loader_words_in(code, module):
                yield from self._calls_in(module, SiteSearch(code, words, in_whole_package=False))
        if code.os == "windows" and not code.environment.restricts_dll_search:
            for module in code.mentioning("environ['PATH']", 'environ["PATH"]'):
                yield self._unexplained("directory", Start(module), None)

    def _calls_in(self, module: str, search: SiteSearch) -> Iterator[LoaderCall]:
        """A call is traced from its module, from its function, and from that function's callers if they choose."""
        explained: set[SourceLine] = set()
        for start, sites in starts_for(search.sites).items():
            if start.function and all(site.depth for site in sites):
                continue
            for call in self._recorded(start, sites):
                explained.add(call.source)
                if call.event.is_callers_choice and call.is_opaque and start.function:
                    yield from self._as_its_callers_make_it(call)
                else:
                    yield call
        for start, sites in starts_for(site for site in search.sites if site.depth == 0).items():
            for site in sites:
                if self._code.source_line(module, site.line) not in explained:
                    kind = self._kind_of_call_at(site)
                    if kind and not self._evaluator.is_dead(start, site.line):
                        yield self._unexplained(kind, start, site)
        if search.unfollowed:
            yield self._unexplained("library", Start(module), None)

    def _recorded(self, start: Start, sites: list[Site]) -> Iterator[LoaderCall]:
        """What the code does here, and then what it would do with other variables, files or arguments."""
        events = [event for event in self._evaluator.survey(start).events if event.kind != "import"]
        yield from (self._call(event, start, sites) for event in events)
        places = {event.source for event in events}
        lines = {line for event in events for line in (event.source.line, event.module_line)}
        is_all_seen = all(site.line in lines for site in sites) or (start.function and events and sites[0].depth)
        if is_all_seen and not self._has_lost_files:
            return
        for event in self._evaluator.survey(start, is_general=True).events:
            if event.kind != "import" and event not in events:
                call = self._call(event, start, sites)
                if not (call.is_opaque and call.source in places):
                    yield call

    def _as_its_callers_make_it(self, vague: LoaderCall) -> Iterator[LoaderCall]:
        """The calls with the names that the function's callers pass, and the vague one if there may be others."""
        callers = self._callers_of(vague.sites)
        starts = starts_for(site for site in callers.sites if site.depth > 0)
        are_all_known = callers.is_complete and len(starts) <= MAX_CALLERS
        is_any_known = False
        for start, sites in islice(starts.items(), MAX_CALLERS):
            calls = [call for call in self._recorded(start, sites) if call.source == vague.source]
            if not calls and not all(self._evaluator.is_dead(start, site.line) for site in sites):
                are_all_known = False
            for call in calls:
                if not (call.event.is_callers_choice and call.is_opaque):
                    is_any_known = True
                    yield call
        if not (are_all_known and is_any_known):
            yield vague

    def _callers_of(self, sites: tuple[Site, ...]) -> SiteSearch:
        if sites not in self._searches:
            self._searches[sites] = SiteSearch(self._code, [sites[0].word], in_whole_package=True)
        return self._searches[sites]

    def _kind_of_call_at(self, site: Site) -> EventKind | None:
        """None if the word is no call with an argument, but stands in a string or an annotation."""
        name = self._code.text(site.module)[site.word.start : site.word.end].rstrip(b"(").decode()
        if name not in LOADER_FUNCTIONS:
            return None
        kind = KINDS.get(LOADER_FUNCTIONS[name].model, "library")
        for node in self._code.skeletons.nodes_at(self._code.source_line(site.module, site.line)):
            if isinstance(node, Unparsed):
                return kind
            if isinstance(node, ast.Call) and called_name(node) == name and (node.args or node.keywords):
                opens_the_program = node.args and isinstance(node.args[0], ast.Constant) and not node.args[0].value
                return None if opens_the_program else kind
        return None

    def _unexplained(self, kind: EventKind, start: Start, site: Site | None) -> LoaderCall:
        """A call that no trace reaches. Without a site it may come at any time."""
        line = site.line if site else 1
        event = Event(kind, "", self._code.source_line(start.module, line), line, is_exact=False, mode=None)
        return self._call(event, start, [site] if site else [])

    def _call(self, event: Event, start: Start, sites: list[Site]) -> LoaderCall:
        mode = event.mode
        if mode is None:
            text = self._code.read(event.source.path)
            mode = RTLD_GLOBAL * (b"RTLD_GLOBAL" in text) + RTLD_LAZY * (b"RTLD_LAZY" in text)
        is_lazy = event.kind == "flags" and bool(mode & RTLD_LAZY)
        return LoaderCall(event, start, tuple(sites), bool(mode & RTLD_GLOBAL), is_lazy)


def passes_name_to_a_call(code: PackageCode, file_name: str) -> bool:
    """Finds the use of a wrapper that no trace can follow, such as one that a compiled module defines."""
    word = stem(file_name)
    quoted = re.compile(rb"""%s[\w.]*["']""" % re.escape(encode(word)))
    for module in code.mentioning(word):
        text = code.text(module)
        for match in islice(quoted.finditer(text), MAX_QUOTES):
            source = code.source_line(module, text.count(b"\n", 0, match.start()) + 1)
            if any(_passes_to_a_wrapper(node, word) for node in code.skeletons.nodes_at(source)):
                return True
    return False


def is_sqlite_extension(code: PackageCode, file_name: str) -> bool:
    """SQLite adds the suffix itself, so code that calls `load_extension` names the file without one."""
    quoted = re.compile(rb"""["'/]%s["']""" % re.escape(encode(stem(file_name))))
    return any(quoted.search(code.text(module)) for module in code.mentioning("load_extension"))


def _passes_to_a_wrapper(node: ast.AST, name: str) -> bool:
    """Building or testing a path loads nothing, and a loader call itself is traced."""
    if not isinstance(node, ast.Call) or called_name(node) in (*PATH_FUNCTIONS, *LOADER_FUNCTIONS):
        return False
    constants = [argument.value for argument in node.args if isinstance(argument, ast.Constant)]
    return any(isinstance(constant, str) and stem(constant) == name for constant in constants)


def _is_specific(name: str) -> bool:
    """Whether text such as `libfoo.so*` picks out one library, as `*.dll` and `.so` do not."""
    start = LIBRARY_SUFFIX.sub("", name.partition("*")[0].rstrip("."))
    return len(start.removeprefix("lib")) > 1 and (".so" in name or is_library_name(name)) and " " not in name
