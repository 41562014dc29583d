"""Loads the native libraries of class paths as a JVM would."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from envaudit._loaders.loader import Loader
from envaudit._model.environment import Environment, NativeFile, Role
from envaudit._model.java import ClassPath, is_in_archive
from envaudit._model.load import Failure, MissingLibrary, Process
from envaudit._model.names import leaf
from envaudit._model.package import Package
from envaudit._simulation.java import javacpp
from envaudit._simulation.java.jvm import jvm_process, without_jvm_symbols
from envaudit._simulation.results import Outcome

MOST_PRELOADS = 256
MOST_NESTING = 8
MOST_VERSIONS = 8


def judge_java(environment: Environment, loader: Loader) -> tuple[list[Outcome], dict[NativeFile, Role]]:
    """The outcomes, and the roles of the files that are damaged or do not fit."""
    process = jvm_process(environment, loader)
    files = [file for file in environment.files if file.for_jvm]
    outcomes: list[Outcome] = []
    damaged: dict[NativeFile, Role] = {}
    for class_path in [*environment.class_paths, ClassPath([])]:
        # The JNI libraries that lie loose belong to no artifact.
        owners: set[Package | None] = {*class_path.artifacts} or {None}
        judge = _ClassPathJudge(loader, process, class_path, [file for file in files if file.owner in owners])
        outcomes += judge.outcomes()
        damaged |= judge.damaged()
    return outcomes, damaged


class _ClassPathJudge:
    def __init__(self, loader: Loader, process: Process, class_path: ClassPath, files: Sequence[NativeFile]) -> None:
        self._loader, self._process, self._class_path, self._files = loader, process, class_path, files
        self._libraries = [
            file
            for file in files
            if file.binary
            and file.binary.arch == loader.system.platform.arch
            and file.binary.os == loader.system.platform.os
        ]
        self._names = {build.path: build.library for build in class_path.builds}
        self._gravest: Role = "optional" if class_path.is_incidental else "required"
        self._working: set[object] = set()

    def outcomes(self) -> Iterator[Outcome]:
        roots = [self._load(file, self._process, 0) for file in self._libraries if file.is_jni]
        covered = {image.binary for outcome in roots for image in outcome.load.process.images.values()}
        others = [
            self._load(file, self._process, 0)
            for file in self._libraries
            if file.binary and file.binary not in covered and not file.binary.is_executable
        ]
        self._working = {self._library(outcome.file) for outcome in roots + others if not outcome.failures}
        siblings = defaultdict(list)
        for outcome in roots:
            siblings[posixpath.dirname(outcome.file.path)].append(outcome)
        for outcome in roots + others:
            # Where several builds fit the platform, it is enough that one loads.
            if not outcome.failures or self._library(outcome.file) not in self._working:
                outcome.role = self._role(outcome.file, siblings[posixpath.dirname(outcome.file.path)])
                yield outcome

    def damaged(self) -> dict[NativeFile, Role]:
        files = (
            file for file in self._files if file not in self._libraries and self._library(file) not in self._working
        )
        return dict.fromkeys(files, self._gravest)

    def _library(self, file: NativeFile) -> object:
        return self._names.get(file.path, file)

    def _role(self, file: NativeFile, jni_siblings: Sequence[Outcome]) -> Role:
        if not file.is_jni:
            return "unreached" if jni_siblings or javacpp.is_javacpp(file) else "optional"
        # A preset has a JNI library for each of its modules, and a program uses few. A cache holds only those in use.
        is_module = javacpp.is_javacpp(file) and is_in_archive(file.path)
        return "optional" if is_module and not all(outcome.failures for outcome in jni_siblings) else self._gravest

    def _load(self, file: NativeFile, process: Process, depth: int) -> Outcome:
        assert file.binary is not None
        inherited: list[Failure] = []
        tried: set[str] = set()
        while True:
            # The JVM opens a library by its real path, and binds its calls lazily.
            load = self._loader.open(process, file.binary, lazy=True)
            missing = [failure.name for failure in load.failures if isinstance(failure, MissingLibrary)]
            ways = ((name, self._loaded_first(file, name)) for name in missing if name not in tried)
            name, copies = next(((name, copies) for name, copies in ways if copies), ("", []))
            if not copies or len(tried) > MOST_PRELOADS or depth > MOST_NESTING:
                return Outcome(file, load, [*inherited, *without_jvm_symbols(load.failures)])
            tried.add(name)
            first = self._best(file, name, copies, process, depth)
            process = self._answering(first, name)
            inherited += first.failures

    def _best(self, file: NativeFile, name: str, copies: Sequence[NativeFile], process: Process, depth: int) -> Outcome:
        """A cache may hold several versions, and we cannot know which jars were on the class path together."""
        outcomes = [self._load(copy, process, depth + 1) for copy in copies[: MOST_VERSIONS if depth < 2 else 1]]

        def failures_after(first: Outcome) -> int:
            assert file.binary is not None
            load = self._loader.open(self._answering(first, name), file.binary, lazy=True)
            return len(first.failures) + len(load.failures)

        return min(outcomes, key=failures_after) if outcomes[1:] else outcomes[0]

    def _answering(self, first: Outcome, name: str) -> Process:
        process = first.load.process
        return replace(process, names={**process.names, self._loader.key(name): first.load.root})

    def _loaded_first(self, root: NativeFile, name: str) -> list[NativeFile]:
        others = [file for file in self._libraries if file is not root]
        if self._class_path.is_cache or javacpp.is_javacpp(root):
            return javacpp.preloaded_as(self._class_path, root, name, others)
        # Other jars have loaders of their own, which extract and load their libraries in order.
        wanted = leaf(name).lower()
        found = [
            file
            for file in others
            if file.binary and wanted in (file.name.lower(), leaf(file.binary.soname or "").lower())
        ]
        return sorted(found, key=lambda file: file.owner is not root.owner) if is_in_archive(root.path) else []
