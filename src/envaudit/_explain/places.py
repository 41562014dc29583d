"""Finds the environment that a path on this machine belongs to."""

import os
import re
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from envaudit._formats.store import BinaryStore
from envaudit._host.console import legacy_encoding
from envaudit._host.paths import tree_path
from envaudit._model.names import base_name, stem
from envaudit._scanners.native_files import open_native
from envaudit._scanners.python.site_packages import SITE_NAMES
from envaudit._sources.directory import DirectoryTree
from envaudit._targets.interpreters import environment_of_interpreter
from envaudit._targets.machines import this_host


def exists_here(path: str) -> bool:
    """Pasted text must not make Windows call another machine, as a path that starts with two slashes would."""
    return not path.replace("\\", "/").startswith("//") and os.path.exists(path)


def as_on_disk(path: str) -> str:
    r"""A traceback that went through a pipe on Windows is in a code page, with an escape for each letter that it lacks.

    Read as UTF-8, it has `Jos\xe9` for `José` and `\u674e` for `李`. But either may also be a real directory's name.
    """
    if exists_here(path):
        return path
    data = re.sub(
        rb"\\x([89a-f][0-9a-f])", lambda found: bytes.fromhex(found[1].decode()), path.encode(errors="replace")
    )
    text = data.decode(legacy_encoding(), "surrogateescape")
    return re.sub(r"\\u([0-9a-f]{4})", lambda found: chr(int(found[1], 16)), text)


def is_native(path: str) -> bool:
    with closing(DirectoryTree()) as tree:
        return os.path.isfile(path) and any(open_native(BinaryStore(tree), [tree_path(path)]))


def environment_of(path: str) -> str | None:
    directories = Path(os.path.abspath(path)).parents
    for directory in directories:
        is_cache = directory.parts[-2:] == (".javacpp", "cache")
        if is_cache or os.path.isfile(directory / "pyvenv.cfg") or os.path.isdir(directory / "conda-meta"):
            return _as_typed(directory)
    return next((_as_typed(directory) for directory in directories if directory.name in SITE_NAMES), None)


def is_outside(path: str, targets: Iterable[str]) -> bool:
    # Installers link files to a cache elsewhere, so only the directory is resolved.
    real = Path(os.path.realpath(os.path.dirname(path) or "."), os.path.basename(path))
    return not any(real.is_relative_to(os.path.realpath(place_of(target))) for target in targets)


def place_of(target: str) -> str:
    """For an interpreter, that is its environment."""
    host = this_host()
    with closing(host.tree):
        found = environment_of_interpreter(host, target)
    return found.typed if found else target


def _as_typed(directory: Path) -> str:
    return str(directory.relative_to(Path.cwd()) if directory.is_relative_to(Path.cwd()) else directory)


def is_copy_of(path_in_jar: str, other: str) -> bool:
    """A library from a jar is loaded as a temporary copy, with more in its name."""
    own = re.escape(stem(base_name(path_in_jar).lower()))
    return "!/" in path_in_jar and bool(re.search(rf"(^|[-_]){own}([-_\d][\w.-]*)?\.\w+$", base_name(other).lower()))
