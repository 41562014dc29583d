"""Recognises what a target is, and turns it into environments."""

import os
import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager

from msgspec import Struct
from msgspec.structs import replace

from envaudit._formats.store import BinaryStore
from envaudit._model.binary import Binary
from envaudit._model.environment import Environment, Python
from envaudit._model.errors import EnvauditError
from envaudit._model.names import module_tag
from envaudit._model.platform import Platform
from envaudit._model.system import System
from envaudit._model.tree import Kind, Tree
from envaudit._scanners import conda, prefix, venv
from envaudit._scanners.folder import scan_folder
from envaudit._scanners.inference import commonest_platform, commonest_python
from envaudit._scanners.native_files import native_files, open_native
from envaudit._scanners.survey import Survey
from envaudit._sources.folder import FolderTree, tree_path
from envaudit._sources.host import host_platform

Version = tuple[int, int]
Scanner = Callable[[Tree, str, Version | None], Survey]

SCANNERS: list[tuple[Callable[[Tree, str, list[str]], bool], Scanner]] = [
    (conda.is_conda, conda.scan_conda),
    (venv.is_venv, venv.scan_venv),
    (prefix.is_site, prefix.scan_site),
    (prefix.is_prefix, prefix.scan_prefix),
]


class TargetOptions(Struct, frozen=True):
    with_paths: Sequence[str] = ()
    root: str | None = None
    platform: Platform | None = None
    python: Version | None = None
    free_threaded: bool = False
    variables: Mapping[str, str] = {}


@contextmanager
def open_target(target: str | None, options: TargetOptions) -> Iterator[Iterable[Environment]]:
    """The environments in a target, whose files can be read until the block ends."""
    with closing(FolderTree()) as tree:
        yield scan_target(tree, target or ".", options)


def scan_target(tree: Tree, target: str, options: TargetOptions) -> list[Environment]:
    """One environment, or several for a folder that has environments inside it."""
    typed_paths = {_locate(tree, typed): typed for typed in [*options.with_paths, target]}
    extra = [_named_paths(tree, _locate(tree, typed), typed) for typed in options.with_paths]
    path = _locate(tree, target)
    environments = []
    for survey in _surveys(tree, path, options.python):
        label = posixpath.join(target, posixpath.relpath(survey.path, path)) if survey.path != path else target
        environment = _assemble(tree, survey, label, [path for paths in extra for path in paths], options)
        environment.typed_paths = typed_paths
        if environment.files or not survey.named:
            environments.append(environment)
    if not environments:
        raise EnvauditError(f"nothing to audit in {target}: it is not an environment and holds no native library")
    return environments


def _locate(tree: Tree, typed: str) -> str:
    path = tree_path(typed)
    real_path = tree.resolve(path)
    if real_path is None:
        raise EnvauditError(
            f"{typed} is a link that leads nowhere" if tree.link_target(path) else f"{typed} does not exist"
        )
    if tree.is_folder(real_path):
        try:
            tree.entries(real_path)
        except OSError as error:
            raise EnvauditError(f"{typed} cannot be read: {error.strerror}") from None
        return real_path
    # A library's $ORIGIN is the folder of the link through which it is opened.
    return posixpath.join(tree.resolve(posixpath.dirname(path)) or "/", posixpath.basename(path))


def _named_paths(tree: Tree, path: str, typed: str) -> list[str]:
    paths = list(open_native(BinaryStore(tree), scan_folder(tree, path).paths))
    if not paths:
        raise EnvauditError(f"nothing to audit in {typed}: it holds no native library or program")
    return paths


def _scanner_for(tree: Tree, path: str, names: list[str]) -> Scanner | None:
    return next((scan for recognises, scan in SCANNERS if recognises(tree, path, names)), None)


def _surveys(tree: Tree, path: str, version: Version | None) -> list[Survey]:
    if scan := _scanner_for(tree, path, tree.names(path)):
        return [scan(tree, path, version)]
    inner: list[Survey] = []

    def is_environment(folder: str, entries: Mapping[str, Kind]) -> bool:
        if scan := _scanner_for(tree, folder, list(entries)):
            inner.append(scan(tree, folder, version))
        return scan is not None

    return [scan_folder(tree, path, is_environment), *inner]


def _assemble(tree: Tree, survey: Survey, label: str, named: list[str], options: TargetOptions) -> Environment:
    host = host_platform()
    store = BinaryStore(tree)
    platform = options.platform or _shown_platform(store, survey, host) or host
    store.choose(platform.arch)
    files = native_files(tree, store, survey, named)
    python = survey.python
    if options.python:
        python = replace(python or Python(), version=options.python, free_threaded=options.free_threaded)
    elif python and python.version is None:
        version, free_threaded = commonest_python(files, survey.packages)
        python = replace(python, version=version, free_threaded=free_threaded)
    runs_here = platform == host
    runs_here = runs_here or (host.os, platform.os, platform.arch) == ("macos", "macos", "x86_64")  # under Rosetta
    variables = {**os.environ, **options.variables} if runs_here else options.variables
    system = System(tree, platform, store.open, runs_here, variables, tree_path(".") if runs_here else None, runs_here)
    return Environment(label, survey.path, survey.kind, system, python, survey.packages, files, survey.unchecked)


def _shown_platform(store: BinaryStore, survey: Survey, host: Platform) -> Platform | None:
    interpreter = store.open(survey.python.interpreter) if survey.python and survey.python.interpreter else None
    if isinstance(interpreter, Binary) and len(interpreter.arches) == 1:
        return commonest_platform([interpreter], host)
    if survey.platform:
        return survey.platform
    binaries = [found for found in open_native(store, survey.paths).values() if isinstance(found, Binary)]
    # Packages carry launchers and helpers for other platforms, but seldom modules.
    modules = [binary for binary in binaries if module_tag(binary.name) or binary.name.endswith(".pyd")]
    libraries = [binary for binary in binaries if not binary.is_executable or survey.named]
    # A universal interpreter runs as this host's processor, if the host is a Mac.
    if isinstance(interpreter, Binary) and interpreter.os == host.os and host.arch in interpreter.arches:
        return host
    return commonest_platform(modules or libraries, host)
