"""A file that says which packages to install: requirements, a project, or a lock."""

import os
import re
from collections.abc import Mapping, Sequence
from enum import StrEnum

from msgspec import Struct

# `requirements.zip` is a Lambda bundle, and `requirements_parser-1.0-py3-none-any.whl` a wheel.
PACKED_OR_NATIVE = re.compile(r"\.(whl|zip|t?gz|tar|xz|zst|bz2|jar|pex|pyz|so|dll|dylib|pyd)$")


class Format(StrEnum):
    REQUIREMENTS = "requirements"
    PYPROJECT = "pyproject.toml"
    PYLOCK = "pylock.toml"
    UV_LOCK = "uv.lock"
    POETRY_LOCK = "poetry.lock"

    @property
    def is_lock(self) -> bool:
        return self not in (Format.REQUIREMENTS, Format.PYPROJECT)


def format_of(typed: str) -> Format | None:
    """Of a file that the user has named. None for any other kind of target."""
    name = os.path.basename(typed).lower()
    if os.path.isdir(typed):
        return None
    if name.endswith((".txt", ".in")) or (name.startswith("requirements") and not PACKED_OR_NATIVE.search(name)):
        return Format.REQUIREMENTS
    if re.fullmatch(r"pylock\.([^.]+\.)?toml", name):
        return Format.PYLOCK
    return next((known for known in Format if known == name), None)


class Line(Struct, frozen=True):
    file: str  # as a path from the working folder
    number: int | None = None
    text: str = ""  # the requirement, without comments and options

    def __str__(self) -> str:
        return f"{self.file}:{self.number}" if self.number else self.file


class Origin(Struct, frozen=True):
    """The line that brings a package in."""

    line: Line
    through: tuple[str, ...] = ()  # the packages from the one that the line names down to the one that requires it


class WithoutWheel(Struct, frozen=True):
    """A release that would be installed, and has no wheel for the machine."""

    name: str
    version: str
    reason: str  # a whole sentence, without its full stop
    has_source: bool
    nearest: str | None = None  # the nearest release that has one
    is_nearest_known: bool = True  # False if the index could not be asked


class Declaration(Struct, frozen=True, kw_only=True):
    """What is known of an environment that was put together from such a file, beyond its files."""

    file: str  # as the user typed it
    path: str  # in this host's tree
    format: Format
    origins: Mapping[str, Origin]  # by the package's normalised name
    lines: Mapping[str, Sequence[Line]]  # all that limit a package's version, and so must change with it
    without_wheel: Sequence[WithoutWheel]
    unfetched: frozenset[str]  # the packages that an installer would add, and we could not
    has_hashes: bool
    index_variables: Mapping[str, str]  # with these and the flags, uv finds the file's packages
    index_flags: tuple[str, ...]

    @property
    def folder(self) -> str:
        return os.path.dirname(self.file) or "."
