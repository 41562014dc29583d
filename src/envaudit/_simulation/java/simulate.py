"""Loads the native libraries of class paths as a JVM would."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from envaudit._loaders.loader import Loader
from envaudit._model.environment import Environment, NativeFile
from envaudit._model.java import ClassPath, is_in_archive
from envaudit._model.load import Failure, Load, MissingLibrary, Process
from envaudit._model.names import base_name
from envaudit._model.package import Package
from envaudit._model.usage import Usage
from envaudit._simulation.java import javacpp
from envaudit._simulation.java.jvm import jvm_process, without_jvm_symbols
from envaudit._simulation.results import RootLoad

MAX_PRELOADS = 256  # libraries that are loaded ahead of one root
MAX_NESTING = 8  # levels of preloads that have preloads of their own
MAX_VERSIONS = 8  # copies of one preload that are tried


def simulate_java(environment: Environment, loader: Loader) -> tuple[list[RootLoad], dict[NativeFile, Usage]]:
    """Returns the load of each root, and the usage of each file that is too damaged or unfit to be loaded."""
    process = jvm_process(environment, loader)
    files = [file for file in environment.files if file.for_jvm]
    root_loads: list[RootLoad] = []
    damaged: dict[NativeFile, Usage] = {}
    # The last class path, without artifacts, is for the JNI libraries that lie loose and so have no owner.
    for class_path in [*environment.class_paths, ClassPath([])]:
        owners: set[Package | None] = {*class_path.artifacts} or {None}
        simulator = _ClassPathSimulator(loader, process, class_path, [file for file in files if file.owner in owners])
        root_loads += simulator.root_loads()
        damaged |= simulator.damaged()
    return root_loads, damaged


class _ClassPathSimulator:
    def __init__(self, loader: Loader, process: Process, class_path: ClassPath, files: Sequence[NativeFile]) -> None:
        self._loader, self._process, self._class_path, self._files = loader, process, class_path, files
        platform = loader.system.platform
        # The C library is not compared, since musl is given libraries that were built for glibc.
        self._libraries = [
            file for file in files if file.binary and (file.binary.os, file.binary.arch) == (platform.os, platform.arch)
        ]
        self._library_names = {native.path: native.library for native in class_path.natives}
        self._working: set[str | NativeFile] = set()

    def root_loads(self) -> Iterator[RootLoad]:
        """Load each JNI library, and then each library that none of those has brought in."""
        jni_loads = [self._load(file, self._process) for file in self._libraries if file.is_jni]
        covered = {mapped.binary for root_load in jni_loads for mapped in root_load.load.process.mapped.values()}
        other_loads = [
            self._load(file, self._process)
            for file in self._libraries
            if file.binary and file.binary not in covered and not file.binary.is_executable
        ]
        root_loads = jni_loads + other_loads
        self._working = {self._library(root_load.file) for root_load in root_loads if not root_load.failures}
        jni_loads_by_folder = defaultdict(list)
        for root_load in jni_loads:
            jni_loads_by_folder[posixpath.dirname(root_load.file.path)].append(root_load)
        for root_load in root_loads:
            # Where several variants of a library fit the platform, it is enough that one loads.
            if root_load.failures and self._library(root_load.file) in self._working:
                continue
            root_load.usage = self._usage(root_load.file, jni_loads_by_folder[posixpath.dirname(root_load.file.path)])
            yield root_load

    def damaged(self) -> dict[NativeFile, Usage]:
        """The files that cannot be given to the loader, unless `root_loads` found a variant of them that works."""
        unloadable = (file for file in self._files if file not in self._libraries)
        return {file: self._class_path.usage for file in unloadable if self._library(file) not in self._working}

    def _library(self, file: NativeFile) -> str | NativeFile:
        """A key that is equal for all the variants of one library. A file outside a jar has no variants."""
        return self._library_names.get(file.path, file)

    def _usage(self, file: NativeFile, jni_siblings: Sequence[RootLoad]) -> Usage:
        if not file.is_jni:
            if jni_siblings or javacpp.is_javacpp(file):
                return Usage("unreached", "no JNI library links it")
            return Usage("optional", "it has no JNI functions, but Java code may open it by name")
        # A preset has a JNI library for each of its modules, and a program uses few. A cache holds only those in use.
        is_module = javacpp.is_javacpp(file) and is_in_archive(file.path)
        if is_module and not all(sibling.failures for sibling in jni_siblings):
            return Usage("optional", "other modules of its preset load, and a program uses few of them")
        return self._class_path.usage

    def _load(self, file: NativeFile, process: Process, depth: int = 0) -> RootLoad:
        """Open a library. While it lacks one that Java code would have loaded first, load that and try again."""
        assert file.binary is not None
        preload_failures: list[Failure] = []
        preloaded: set[str] = set()
        while True:
            # The JVM opens a library by its real path, and binds its calls lazily.
            load = self._loader.open(process, file.binary, lazy=True)
            name, copies = self._next_preload(file, load, preloaded)
            if not copies or len(preloaded) > MAX_PRELOADS or depth > MAX_NESTING:
                return RootLoad(file, load, [*preload_failures, *without_jvm_symbols(load.failures)])
            preloaded.add(name)
            preload = self._best_preload(file, name, copies, process, depth)
            process = self._process_after(preload, name)
            preload_failures += preload.failures

    def _next_preload(self, file: NativeFile, load: Load, preloaded: set[str]) -> tuple[str, list[NativeFile]]:
        """The first missing library that the class path can supply, with the files that could be it."""
        for failure in load.failures:
            if isinstance(failure, MissingLibrary) and failure.name not in preloaded:
                if copies := self._preloadable_as(file, failure.name):
                    return failure.name, copies
        return "", []

    def _best_preload(
        self, file: NativeFile, name: str, copies: Sequence[NativeFile], process: Process, depth: int
    ) -> RootLoad:
        """Load the copy that serves the file best.

        A cache may hold several versions, and we cannot know which jars were on the class path together.
        """
        most = MAX_VERSIONS if depth < 2 else 1  # the work multiplies with each level
        preloads = [self._load(copy, process, depth + 1) for copy in copies[:most]]

        def failures_after(preload: RootLoad) -> int:
            assert file.binary is not None
            load = self._loader.open(self._process_after(preload, name), file.binary, lazy=True)
            return len(preload.failures) + len(load.failures)

        return min(preloads, key=failures_after) if len(preloads) > 1 else preloads[0]

    def _process_after(self, preload: RootLoad, name: str) -> Process:
        """The preload answers to the name from now on, as if it had been extracted or linked under that name."""
        process = preload.load.process
        return replace(process, names={**process.names, self._loader.key(name): preload.load.root})

    def _preloadable_as(self, root: NativeFile, name: str) -> list[NativeFile]:
        others = [file for file in self._libraries if file is not root]
        if self._class_path.is_cache or javacpp.is_javacpp(root):
            return javacpp.preloaded_as(self._class_path, root, name, others)
        if not is_in_archive(root.path):
            return []
        # Other jars have loaders of their own, which extract and load their libraries in order.
        wanted = base_name(name).lower()
        found = [
            file
            for file in others
            if file.binary and wanted in (file.name.lower(), base_name(file.binary.soname or "").lower())
        ]
        return sorted(found, key=lambda file: file.owner is not root.owner)
