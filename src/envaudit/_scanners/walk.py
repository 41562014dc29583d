"""Finds the files below a directory that may be native or hold natives, by their names alone."""

import re
from collections.abc import Callable, Iterator, Mapping

from envaudit._model.environment import is_within
from envaudit._model.names import LIBRARY_SUFFIX
from envaudit._model.tree import Kind, Tree

SKIPPED_DIRECTORIES = frozenset({"__pycache__", ".git", ".hg", "conda-meta"})
# Programs and the binaries of macOS frameworks have no suffix. Elsewhere such files are data, by the thousand.
PROGRAM_DIRECTORY = re.compile(r"(^|/)([s_]?bin|_?binaries|libexec|Scripts|MacOS)$|\.framework(/Versions/[^/]+)?$")
NOT_A_PROGRAM = re.compile(r"\.(py[ci]?|sh|c?sh|fish|ps1|bat|nu|txt|json|conf)$")
SUFFIX_HINT = re.compile(r"\.(?:so|dylib|jnilib|dll|DLL|pyd|exe|jar|framework/)")
HINTS = (SUFFIX_HINT, *map(re.compile, ("bin/", "binaries/", "libexec/", "Scripts/")))


def may_be_native(path: str) -> bool:
    directory, _, name = path.rpartition("/")
    if LIBRARY_SUFFIX.search(name) or name.endswith((".exe", ".jar")):
        return True
    return PROGRAM_DIRECTORY.search(directory) is not None and not NOT_A_PROGRAM.search(name)


def hinted_lines(text: str) -> list[str]:
    """The lines with one of the hints. A pattern that starts with fixed text is many times quicker than their union."""
    ends = {}
    for hint in HINTS:
        end = 0
        while found := hint.search(text, end):
            end = text.find("\n", found.start())
            end = ends[text.rfind("\n", 0, found.start()) + 1] = len(text) if end < 0 else end
    return [text[start : ends[start]] for start in sorted(ends)]


def walk(
    tree: Tree, top: str, unchecked: list[str], skip: Callable[[str, Mapping[str, Kind]], bool] | None = None
) -> Iterator[tuple[str, Mapping[str, Kind]]]:
    """Each directory with its entries, once. `skip` sees those below the top, and can leave one out whole."""
    real_top = tree.resolve(top)
    pending = [(top.rstrip("/"), real_top)] if real_top else []
    followed: set[str] = set()
    while pending:
        directory, real_directory = pending.pop()
        try:
            entries = tree.entries(real_directory)
        except OSError as error:
            unchecked.append(f"{tree.display_path(directory)} cannot be read: {error.strerror or error}")
            continue
        if skip and real_directory != real_top and skip(directory, entries):
            continue
        yield directory, entries
        for name in sorted([name for name, kind in entries.items() if kind != "file"], reverse=True):
            path, real_path = f"{directory}/{name}", f"{real_directory.rstrip('/')}/{name}"
            # Headers come by the ten thousand, but a Python package may have that name too.
            if name in SKIPPED_DIRECTORIES or (name == "include" and not tree.is_file(f"{path}/__init__.py")):
                continue
            if entries[name] == "directory":
                pending.append((path, real_path))
            elif "site-packages" in directory and tree.is_directory(path):
                # A package may be a link to elsewhere. Links within the top, or above it, add nothing new.
                target = tree.resolve(path) or "/"
                if not any(is_within(target, seen) or is_within(seen, target) for seen in (real_top or "/", *followed)):
                    followed.add(target)
                    pending.append((path, target))


def native_paths(
    tree: Tree, top: str, unchecked: list[str], skip: Callable[[str, Mapping[str, Kind]], bool] | None = None
) -> list[str]:
    paths = []
    for directory, entries in walk(tree, top, unchecked, skip):
        holds_programs = PROGRAM_DIRECTORY.search(directory) is not None
        if not holds_programs and not SUFFIX_HINT.search("\n".join(entries)):
            continue
        names = entries if holds_programs else filter(SUFFIX_HINT.search, entries)
        paths += [
            path for name in names if entries[name] != "directory" and may_be_native(path := f"{directory}/{name}")
        ]
    return paths
