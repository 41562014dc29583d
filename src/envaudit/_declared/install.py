"""Puts together, in a scratch folder, the environment that a file declares for a machine."""

import os
import re
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec import Struct

from envaudit._declared.destination import Destination, admits
from envaudit._declared.from_lock import select_from_lock
from envaudit._declared.from_requirements import Resolution
from envaudit._declared.index import Index, Session
from envaudit._declared.records import Declared, Requirements
from envaudit._declared.selection import Selection
from envaudit._declared.wishes import Wishes
from envaudit._index.settings import IndexSettings, index_settings
from envaudit._index.uv import Unpacked
from envaudit._model.declaration import Declaration, Format
from envaudit._model.errors import EnvauditError
from envaudit._sources.folder import tree_path

KNOWN_PYTHONS = [(3, minor) for minor in range(8, 20)]


class Installation(Struct, frozen=True):
    unpacked: Unpacked
    declaration: Declaration
    unchecked: list[str]


def usual_python(declared: Declared) -> tuple[int, int]:
    """For a machine that has none: that of `.python-version`, or else the nearest to ours that the file allows."""
    pin = Path(declared.file).parent / ".python-version"
    text = pin.read_text("utf-8-sig", "replace") if os.access(pin, os.R_OK) and pin.is_file() else ""
    if stated := re.search(r"^[\w@-]*?3\.(\d{1,2})\b", text, re.MULTILINE):
        return 3, int(stated[1])
    ours = sys.version_info[:2]
    allowed = (python for python in KNOWN_PYTHONS if admits(declared.python_range, python))
    return min(allowed, key=lambda python: abs(python[1] - ours[1]), default=ours)


def install(
    declared: Declared, destination: Destination, extras: Collection[str], lowest: bool, session: Session
) -> Installation:
    if not admits(declared.python_range, destination.python):
        has = f"{destination.name} has Python {destination.python_text}"
        raise EnvauditError(f"{declared.file} is for Python {declared.python_range}, and {has}")
    index = Index(destination, _settings(declared, session.project), session)
    if isinstance(declared, Requirements):
        selection = Resolution(Wishes(declared, extras, destination), lowest, index).select()
    else:
        selection = select_from_lock(declared, extras, index)
    declaration = Declaration(
        file=declared.file,
        path=tree_path(declared.file),
        format=declared.format,
        origins=selection.origins,
        lines=selection.lines,
        without_wheel=selection.without_wheel,
        unfetched=frozenset([*selection.from_source, *(one.name for one in selection.without_wheel)]),
        has_hashes=isinstance(declared, Requirements) and any(one.hashes for one in declared.wanted),
        index_variables=index.settings.variables,
        index_flags=index.settings.flags,
    )
    unchecked = list(_unchecked(declared, extras, selection, session))
    return Installation(_named_for(destination, selection.unpacked), declaration, unchecked)


def _settings(declared: Declared, project: Path) -> IndexSettings:
    """A requirements file's options add to the user's, as they do for pip. A lock names each package's own index."""
    users = index_settings(project, with_sources=declared.format is Format.PYPROJECT)
    if not isinstance(declared, Requirements):
        return users
    variables = dict(users.variables)
    for name, value in declared.index_variables.items():
        earlier = "" if name == "UV_DEFAULT_INDEX" else variables.get(name) or os.environ.get(name, "")
        variables[name] = ("," if name == "UV_FIND_LINKS" else " ").join(filter(None, [value, earlier]))
    if "UV_DEFAULT_INDEX" in declared.index_variables:
        variables["UV_INDEX_URL"] = ""
    if "UV_INDEX" in declared.index_variables and "UV_INDEX_STRATEGY" not in os.environ:
        variables["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # pip takes the best release of all its indexes
    flags = tuple(dict.fromkeys([*users.flags, *declared.index_flags]))
    return IndexSettings(variables, flags, is_for_the_project=declared.format is Format.PYPROJECT)


def _unchecked(declared: Declared, extras: Collection[str], selection: Selection, session: Session) -> Iterator[str]:
    for name, line in selection.from_source.items():
        yield f"{name} ({line}), which would be built from its source"
    yield from selection.unchecked
    if others := sorted(set(declared.optional) - set(extras)):
        yield f"the extras and groups that --extra does not name: {', '.join(others)}"
    if isinstance(declared, Requirements) and session.has_relied_on_the_cache:
        why = "could not be reached" if session.failure else "was not asked"
        yield f"whether there are newer releases than uv's cache knows of, since the index {why}"


def _named_for(destination: Destination, unpacked: Unpacked) -> Unpacked:
    """uv names the site's folder after the Python that runs it, and reports should show the machine's."""
    library = unpacked.site.parent
    if not library.name.startswith("python"):
        return unpacked
    renamed = library.rename(library.with_name(f"python{destination.python_text}"))
    return Unpacked(unpacked.prefix, renamed / unpacked.site.name)
