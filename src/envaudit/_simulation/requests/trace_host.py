"""Answers a trace's loader calls with the loader's model, and notes each attempt."""

import posixpath
from collections.abc import Collection

from msgspec import Struct

from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.load import Process
from envaudit._model.load_request import Attempt, Mechanism, is_in_sight
from envaudit._model.names import base_name, is_library_name, library_key
from envaudit._model.package import Package
from envaudit._model.usage import SourceLine
from envaudit._python_source.tracing.tracer import GaveUp, Host
from envaudit._python_source.tracing.values import UNKNOWN, Unknown, Value
from envaudit._simulation.compatibility import is_loadable
from envaudit._simulation.python.interpreter import Interpreter
from envaudit._simulation.results import Preload, RootLoad

RTLD_LAZY, RTLD_NOLOAD, RTLD_GLOBAL = 1, 4, 0x100
ALL_FUNCTIONS = "()"  # after the key of a library, it stands for all that code may look up there


class TracedAttempt(Struct, frozen=True):
    attempt: Attempt
    source: SourceLine
    succeeded: bool
    file: NativeFile | None = None  # what the loader came to, whether or not it loads
    root_load: RootLoad | None = None

    @property
    def is_lookup(self) -> bool:
        return self.attempt.mechanism is Mechanism.LOOK_UP_FUNCTION

    @property
    def library_key(self) -> str:
        return library_key(self.file.name if self.file and self.is_lookup else self.attempt.name)

    @property
    def key(self) -> str:
        """What a trace would have to be given for the attempt to succeed."""
        return self.library_key + (ALL_FUNCTIONS if self.is_lookup else "")


class TraceHost(Host):
    """The libraries whose keys are `assumed` are taken to be there, to learn what the code would do if they were."""

    def __init__(
        self, interpreter: Interpreter, package: Package, assumed: Collection[str] = (), most_files: int | None = None
    ) -> None:
        """The trace gives up rather than open more than `most_files`."""
        self._files_left = most_files
        self._interpreter = interpreter
        self._environment = interpreter.environment
        self._loader = interpreter.providers.loader
        self._finder = interpreter.providers.library_finder
        self._package = package
        self._assumed = assumed
        self._is_of_application = package is interpreter.environment.application
        self.preloads: list[Preload] = []
        self._has_unknown_directory = False
        self.attempts: list[TracedAttempt] = []
        self.unfollowed: dict[SourceLine, Unknown] = {}
        self._opening_files: set[str] = set()
        self._opened: dict[str | Unknown, RootLoad | None] = {}  # by the name that the code gave

    def open_library(self, name: str | Unknown, mode: int | None, source: SourceLine) -> bool | None:
        mode = mode or 0
        self._opening_files.add(source.path)
        if mode & RTLD_NOLOAD:
            return None  # it only asks whether the library is loaded already
        if isinstance(name, Unknown) and self._is_a_failed_search_again(name):
            return False
        if isinstance(name, Unknown):
            own = self._own_file_ending_in(name.ending)
            if own is None:
                self.unfollowed.setdefault(source, name)
                return None
            name = own.path
        if library_key(name) in self._assumed:
            return True
        attempt, file = Attempt(name, Mechanism.OPEN), self._locate(name)
        if file is None:
            if self._process.assumed and self._process.assumed.fullmatch(name):
                return True  # the interpreter, which we cannot see, has loaded it
            if self._loader.trusts(name, list(self._loader.candidates(name, None, self._process))):
                return True
            if self._has_unknown_directory or self._depends_on_working_directory(name):
                self.unfollowed.setdefault(source, UNKNOWN)
                return None
            self.attempts.append(TracedAttempt(attempt, source, succeeded=False))
            return False
        if self._files_left is not None:
            if self._files_left == 0:
                raise GaveUp
            self._files_left -= 1
        root_load = self._load(file, is_lazy=bool(mode & RTLD_LAZY))
        succeeded = root_load is not None and not root_load.must_fail
        self.attempts.append(TracedAttempt(attempt, source, succeeded, file, root_load))
        if succeeded and root_load:
            opened = Preload(file.path, is_global=bool(mode & RTLD_GLOBAL))
            self.preloads = list(dict.fromkeys([*self.preloads, *root_load.preloads, opened]))
        return succeeded

    def find_library(self, name: str, path_variable: Value, source: SourceLine) -> Value:
        if library_key(name) in self._assumed:
            return f"lib{library_key(name)}.so"
        found = self._finder.find(name, path_variable if isinstance(path_variable, str) else "")
        is_windows = self._environment.machine.platform.os == "windows"
        if found is None and is_windows and not isinstance(path_variable, str | None):
            return UNKNOWN  # the code has added to PATH
        if found is None:
            self.attempts.append(TracedAttempt(Attempt(name, Mechanism.FIND_LIBRARY), source, succeeded=False))
        return found

    def finds_file(self, path: str, exists: bool, source: SourceLine) -> bool:
        is_library = is_library_name(path.rstrip("*.")) or is_library_name(path)
        if exists or not is_library:
            return exists
        if library_key(path) in self._assumed:
            return True
        self.attempts.append(TracedAttempt(Attempt(path, Mechanism.LOOK_FOR_FILE), source, succeeded=False))
        return False

    def program_has(self, symbol: str) -> bool | None:
        if not self._interpreter.host.is_known or self._loader.shares_all_symbols:
            return None
        return any(mapped.binary.exports_symbol(symbol) for mapped in self._process.global_scope)

    def library_lacks(self, library: str | Unknown, function: str, source: SourceLine) -> bool:
        opened = self._load_of(library)
        if opened is None or not opened.load.lacks(function, self._environment.machine.described):
            return False
        if library_key(opened.file.name) + ALL_FUNCTIONS in self._assumed:
            return False
        if self._may_be_in_another_copy(opened.file, function) or self._may_be_set_by_the_code(function, source):
            return False
        attempt = Attempt(function, Mechanism.LOOK_UP_FUNCTION)
        self.attempts.append(TracedAttempt(attempt, source, False, opened.file, opened))
        return True

    def add_dll_directory(self, directory: str | Unknown, source: SourceLine) -> None:
        if isinstance(directory, Unknown):
            self._has_unknown_directory = True
            return
        directory = self._environment.machine.tree.parse(directory) or directory.replace("\\", "/")
        if is_in_sight(directory, self._environment):
            self.preloads.append(Preload(posixpath.normpath(directory), is_directory=True))

    @property
    def _process(self) -> Process:
        return self._interpreter.after(self.preloads)

    def _load_of(self, library: str | Unknown) -> RootLoad | None:
        """A module runs only once, so it may have opened the library in an earlier trace, with another host."""
        if library not in self._opened:
            file = self._own_file_ending_in(library.ending) if isinstance(library, Unknown) else self._locate(library)
            root_load = self._load(file, is_lazy=False) if file else None
            self._opened[library] = None if root_load is None or root_load.must_fail else root_load
        return self._opened[library]

    def _may_be_in_another_copy(self, library: NativeFile, function: str) -> bool:
        """An extension module, which no trace loads, may have brought another file of that name in first."""
        copies = (copy.binary for copy in self._interpreter.providers.answering(library.name))
        return any(copy.exports_symbol(function) for copy in copies if copy)

    def _may_be_set_by_the_code(self, function: str, source: SourceLine) -> bool:
        """A binding may give the library's object attributes of its own, in code that the trace has passed over."""
        code = self._interpreter.packages.code(self._package)
        near = (source.path, *self._opening_files)
        return function in code.assigned_attributes or any(map(code.sets_attributes_by_name, near))

    def _depends_on_working_directory(self, name: str) -> bool:
        """The package may have moved to a directory from which a relative path leads to one of the target's files."""
        is_relative = "/" in name and not name.startswith("/") and name[1:2] != ":"
        if self._is_of_application:
            return is_relative or (name == base_name(name) and self._environment.machine.platform.os != "linux")
        return is_relative and bool(self._environment.files_named(base_name(name)))

    def _is_a_failed_search_again(self, name: Unknown) -> bool:
        """Code may back `find_library` with an index of its own, which cannot hold what is installed nowhere."""
        failed_search = Attempt(name.key, Mechanism.FIND_LIBRARY)
        if not name.key or not any(one.attempt == failed_search for one in self.attempts):
            return False
        key = library_key(name.key)
        if any(library_key(file.name) == key for file in self._environment.files):
            return False
        versions = (f"lib{name.key}.so{ending}" for ending in ("", *(f".{major}" for major in range(10))))
        is_linux = self._environment.machine.platform.os == "linux"
        return is_linux and not any(self._loader.find(self._process, version) for version in versions)

    def _own_file_ending_in(self, ending: str) -> NativeFile | None:
        """Code often finds its own directory by means that we cannot follow, and then adds the file's name."""
        if "/" not in ending or not is_library_name(ending):
            return None
        files = [file for file in self._environment.files_named(base_name(ending)) if file.owner is self._package]
        fitting = [file for file in files if file.path.endswith(ending) and is_loadable(file, self._environment)]
        return fitting[0] if len(fitting) == 1 else None

    def _locate(self, name: str) -> NativeFile | None:
        environment, machine = self._environment, self._environment.machine
        is_windows = machine.platform.os == "windows"
        path: str | None = (machine.tree.parse(name) or name.replace("\\", "/")) if is_windows else name
        if name == base_name(name):
            path = self._search(name)
        elif machine.command is not None:
            path = posixpath.join(machine.working_directory or "/", name)
        elif path and is_windows:
            path = posixpath.normpath(path if "." in base_name(path) else f"{path}.dll")
            path = (machine.tree.find_ignoring_case(path) or path) if path.startswith("/") else None
        if path is None or not is_in_sight(path, environment):
            return None
        content = machine.open_binary(path)
        if content is None:
            lost = (file for file in environment.files_named(base_name(path)) if file.is_damaged("gone"))
            return next((file for file in lost if file.path == posixpath.normpath(path)), None)
        known = environment.file_of(content)
        owner = None if self._is_of_application else self._package
        return known or (NativeFile(path, content, owner) if isinstance(content, Binary) else None)

    def _search(self, name: str) -> str | None:
        if mapped := self._loader.find(self._process, name):
            return mapped.found.path
        # The trace does not load extension modules, which may have brought the library in under that name.
        copies = self._interpreter.providers.answering(name)
        if copies and self._is_of_application:
            return copies[0].path  # it may have imported any package
        loaded = (copy.path for copy in copies if self._interpreter.finder.is_loaded_on_import(copy, self._package))
        return next(loaded, None)

    def _load(self, file: NativeFile, is_lazy: bool) -> RootLoad | None:
        """None for a file that no loader would take."""
        if file.binary is None or not is_loadable(file, self._environment):
            return None
        root_load = self._interpreter.open_after(file, self.preloads, is_lazy)
        if root_load.failures and not is_lazy:
            # What the package's imports have loaded first is beyond the trace.
            settled = self._interpreter.load_root(file)
            if settled and len(settled.failures) <= len(root_load.failures):
                return settled
        return root_load
