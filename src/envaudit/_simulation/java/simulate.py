"""Loads the native libraries of class paths as a JVM would."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from envaudit._loaders.loader import Loader
from envaudit._model.environment import Environment, NativeFile
from envaudit._model.java import ClassPath, is_in_archive
from envaudit._model.load import Failure, MissingLibrary, Process
from envaudit._model.names import base_name
from envaudit._model.package import Package
from envaudit._model.usage import Usage
from envaudit._simulation.java import javacpp
from envaudit._simulation.java.jvm import jvm_process, without_jvm_symbols
from envaudit._simulation.results import RootLoad

MAX_PRELOADS = 256
MAX_NESTING = 8
MAX_VERSIONS = 8


def simulate_java(environment: Environment, loader: Loader) -> tuple[list[RootLoad], dict[NativeFile, Usage]]:
    """The outcomes, and the roles of the files that are damaged or do not fit."""
    process = jvm_process(environment, loader)
    files = [file for file in environment.files if file.for_jvm]
    root_loads: list[RootLoad] = []
    damaged: dict[NativeFile, Usage] = {}
    for class_path in [*environment.class_paths, ClassPath([])]:
        # The JNI libraries that lie loose belong to no artifact.
        owners: set[Package | None] = {*class_path.artifacts} or {None}
        simulator = _ClassPathSimulator(loader, process, class_path, [file for file in files if file.owner in owners])
        root_loads += simulator.root_loads()
        damaged |= simulator.damaged()
    return root_loads, damaged


class _ClassPathSimulator:
    def __init__(self, loader: Loader, process: Process, class_path: ClassPath, files: Sequence[NativeFile]) -> None:
        self._loader, self._process, self._class_path, self._files = loader, process, class_path, files
        self._libraries = [
            file
            for file in files
            if file.binary
            and file.binary.arch == loader.system.platform.arch
            and file.binary.os == loader.system.platform.os
        ]
        self._names = {native.path: native.library for native in class_path.natives}
        self._gravest = class_path.usage
        self._working: set[object] = set()

    def root_loads(self) -> Iterator[RootLoad]:
        roots = [self._load(file, self._process, 0) for file in self._libraries if file.is_jni]
        covered = {mapped.binary for root_load in roots for mapped in root_load.load.process.mapped.values()}
        others = [
            self._load(file, self._process, 0)
            for file in self._libraries
            if file.binary and file.binary not in covered and not file.binary.is_executable
        ]
        self._working = {self._library(root_load.file) for root_load in roots + others if not root_load.failures}
        siblings = defaultdict(list)
        for root_load in roots:
            siblings[posixpath.dirname(root_load.file.path)].append(root_load)
        for root_load in roots + others:
            # Where several builds fit the platform, it is enough that one loads.
            if not root_load.failures or self._library(root_load.file) not in self._working:
                root_load.usage = self._usage(root_load.file, siblings[posixpath.dirname(root_load.file.path)])
                yield root_load

    def damaged(self) -> dict[NativeFile, Usage]:
        files = (
            file for file in self._files if file not in self._libraries and self._library(file) not in self._working
        )
        return dict.fromkeys(files, self._gravest)

    def _library(self, file: NativeFile) -> object:
        return self._names.get(file.path, file)

    def _usage(self, file: NativeFile, jni_siblings: Sequence[RootLoad]) -> Usage:
        if not file.is_jni:
            if jni_siblings or javacpp.is_javacpp(file):
                return Usage("unreached", "no JNI library links it")
            return Usage("optional", "it has no JNI functions, but Java code may open it by name")
        # A preset has a JNI library for each of its modules, and a program uses few. A cache holds only those in use.
        is_module = javacpp.is_javacpp(file) and is_in_archive(file.path)
        if is_module and not all(sibling.failures for sibling in jni_siblings):
            return Usage("optional", "other modules of its preset load, and a program uses few of them")
        return self._gravest

    def _load(self, file: NativeFile, process: Process, depth: int) -> RootLoad:
        assert file.binary is not None
        inherited: list[Failure] = []
        tried: set[str] = set()
        while True:
            # The JVM opens a library by its real path, and binds its calls lazily.
            load = self._loader.open(process, file.binary, lazy=True)
            missing = [failure.name for failure in load.failures if isinstance(failure, MissingLibrary)]
            ways = ((name, self._loaded_first(file, name)) for name in missing if name not in tried)
            name, copies = next(((name, copies) for name, copies in ways if copies), ("", []))
            if not copies or len(tried) > MAX_PRELOADS or depth > MAX_NESTING:
                return RootLoad(file, load, [*inherited, *without_jvm_symbols(load.failures)])
            tried.add(name)
            first = self._best(file, name, copies, process, depth)
            process = self._answering(first, name)
            inherited += first.failures

    def _best(
        self, file: NativeFile, name: str, copies: Sequence[NativeFile], process: Process, depth: int
    ) -> RootLoad:
        """A cache may hold several versions, and we cannot know which jars were on the class path together."""
        root_loads = [self._load(copy, process, depth + 1) for copy in copies[: MAX_VERSIONS if depth < 2 else 1]]

        def failures_after(first: RootLoad) -> int:
            assert file.binary is not None
            load = self._loader.open(self._answering(first, name), file.binary, lazy=True)
            return len(first.failures) + len(load.failures)

        return min(root_loads, key=failures_after) if root_loads[1:] else root_loads[0]

    def _answering(self, first: RootLoad, name: str) -> Process:
        process = first.load.process
        return replace(process, names={**process.names, self._loader.key(name): first.load.root})

    def _loaded_first(self, root: NativeFile, name: str) -> list[NativeFile]:
        others = [file for file in self._libraries if file is not root]
        if self._class_path.is_cache or javacpp.is_javacpp(root):
            return javacpp.preloaded_as(self._class_path, root, name, others)
        # Other jars have loaders of their own, which extract and load their libraries in order.
        wanted = base_name(name).lower()
        found = [
            file
            for file in others
            if file.binary and wanted in (file.name.lower(), base_name(file.binary.soname or "").lower())
        ]
        return sorted(found, key=lambda file: file.owner is not root.owner) if is_in_archive(root.path) else []
