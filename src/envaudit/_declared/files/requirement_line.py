"""One requirement, as a requirements file or a project gives it: a name, a wheel, or something to build."""

import os
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from envaudit._declared.files.text import LONGEST_REQUIREMENT, parse_marker
from envaudit._declared.records import FromSource, Wanted
from envaudit._index.addresses import ARCHIVES, is_wheel_address
from envaudit._model.declaration import Line
from envaudit._model.errors import EnvauditError
from envaudit._model.package import normalise

ADDRESS = re.compile(r"[a-z][a-z0-9+]+:/", re.IGNORECASE)
EXTRAS = re.compile(r"\[[\w, .-]*\]$")
HASH_FRAGMENT = re.compile(r"[#&](sha256|sha384|sha512)=([0-9a-fA-F]+)")
EGG = re.compile(r"[#&]egg=([\w.-]+)")
HINTS = {
    r"[\w\]]\s*=\s*\d": "write == for an exact version",
    r"^[\w.-]+\s+\d": "put == between the name and the version",
    r"[\^]|~\d": "that is Poetry's way to write a range; use >= and <",
    r"\S#": "put a space before the #",
    r"^(<<<<<<<|=======|>>>>>>>)": "a merge was left unfinished",
    r"[^\x00-\x7f]": "it has a character that is not ASCII",
}


def read_requirement(text: str, line: Line, hashes: tuple[str, ...] = ()) -> Wanted | FromSource:
    """`text` may differ from the line's own, by the variables that were put into it. Those must not be shown."""
    if len(text) > LONGEST_REQUIREMENT:
        raise EnvauditError(f"{line}: a requirement may have at most {LONGEST_REQUIREMENT:,} characters")
    if _is_place(text):
        return _from_place(text, line, hashes)
    try:
        requirement = Requirement(text)
    except (InvalidRequirement, RecursionError):
        hint = next((f"; {hint}" for pattern, hint in HINTS.items() if re.search(pattern, line.text)), "")
        raise EnvauditError(f"{line}: {line.text!r} is not a valid requirement{hint}") from None
    if requirement.url and not ADDRESS.match(requirement.url):
        requirement.url = _file_address(requirement.url, line)
    if requirement.url and not _is_wheel(requirement.url, line):
        return FromSource(normalise(requirement.name), line, requirement.marker)
    return _wanted(requirement, line, hashes)


def folder_of(line: Line) -> tuple[Path, list[str]] | None:
    """The folder of the project that a line such as `.[gpu]` names, and the extras that it asks for."""
    if ADDRESS.match(line.text):
        return None
    place, extras, _ = _split_place(line.text)
    folder = _path(place, line)
    return (folder, re.findall(r"[\w.-]+", extras)) if os.path.isdir(folder) else None


def _is_place(text: str) -> bool:
    """Whether it is a path or an address, without a name before it."""
    start = re.split(r"[@;\[]", text, maxsplit=1)[0].strip()
    return start.startswith(".") or "/" in start or "\\" in start or start.lower().endswith(ARCHIVES)


def _split_place(text: str) -> tuple[str, str, str]:
    """The path or address, its extras with their brackets, and its marker."""
    start, _, marker = text.partition(";")
    place = EXTRAS.sub("", start.rstrip())
    return place, start.rstrip().removeprefix(place), marker.strip()


def _from_place(text: str, line: Line, hashes: tuple[str, ...]) -> Wanted | FromSource:
    place, extras, marker_text = _split_place(text)
    marker = parse_marker(marker_text, line)
    address = place if ADDRESS.match(text) else _file_address(place, line)
    if not _is_wheel(address, line):
        egg = EGG.search(text)
        return FromSource(normalise(egg[1]) if egg else None, line, marker)
    try:
        name = parse_wheel_filename(unquote(os.path.basename(urlsplit(address).path)))[0]
        requirement = Requirement(f"{name}{extras} @ {address}")
    except (InvalidWheelFilename, InvalidRequirement):
        raise EnvauditError(f"{line}: {line.text!r} is not named like a wheel") from None
    requirement.marker = marker
    return _wanted(requirement, line, hashes)


def _wanted(requirement: Requirement, line: Line, hashes: tuple[str, ...]) -> Wanted:
    """An address may end in its file's hash."""
    if found := HASH_FRAGMENT.search(requirement.url or ""):
        requirement.url = found.string.partition("#")[0]
        hashes = hashes or (f"{found[1]}:{found[2].lower()}",)
        return Wanted(requirement, line, hashes, asks_for_all_hashes=False)
    return Wanted(requirement, line, hashes, asks_for_all_hashes=bool(hashes))


def _is_wheel(address: str, line: Line) -> bool:
    try:
        return is_wheel_address(address)
    except ValueError:
        raise EnvauditError(f"{line}: {line.text!r} has no valid address") from None


def _file_address(typed: str, line: Line) -> str:
    path = _path(typed, line)
    if not os.path.exists(path):
        raise EnvauditError(f"{line}: {line.text!r} names a file or folder that does not exist")
    return Path(os.path.abspath(path)).as_uri()


def _path(typed: str, line: Line) -> Path:
    """pip looks from the working folder. It is usually run beside the file, so that place is tried first."""
    beside = Path(line.file).parent / typed
    is_bare_folder = os.path.isdir(beside) and not os.path.exists(beside / "pyproject.toml")
    return beside if os.path.exists(beside) and not (is_bare_folder and os.path.isdir(typed)) else Path(typed)
