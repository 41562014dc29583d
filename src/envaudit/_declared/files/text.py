"""What all the readers need: a file's text and shape, and markers, with clear complaints."""

import io
import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from packaging.markers import InvalidMarker, Marker
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from envaudit._model.declaration import Line
from envaudit._model.errors import EnvauditError
from envaudit._model.package import normalise

T = TypeVar("T")
LARGEST_FILE = 32 << 20
LONGEST_REQUIREMENT = 16_000  # uv's markers for projects with conflicting extras run to thousands of characters
MAX_PACKAGES, MAX_RELEASES = 10_000, 50


def read_text(file: str) -> str:
    """With plain line ends."""
    if not os.path.isfile(file):
        raise EnvauditError(f"{file} {'is not a regular file' if os.path.lexists(file) else 'does not exist'}")
    try:
        if os.path.getsize(file) > LARGEST_FILE:
            raise EnvauditError(f"{file} is larger than {LARGEST_FILE >> 20} MB, the limit for such a file")
        data = Path(file).read_bytes()
    except OSError as error:
        raise EnvauditError(f"{file} cannot be read: {error.strerror}") from None
    # PowerShell's `pip freeze > requirements.txt` writes UTF-16.
    return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), "replace").read()


def converted(file: str, table: dict[str, Any], shape: type[T]) -> T:
    try:
        return msgspec.convert(table, shape)
    except msgspec.ValidationError as error:
        raise EnvauditError(f"{file} is not a valid {os.path.basename(file)}: {error}") from None


def entry_lines(file: str, text: str, table: str, names: Sequence[str]) -> list[Line]:
    """The line of each `[[table]]`'s name, in order. A lock that is laid out in another way gets no numbers."""
    count = len(names)
    if count > MAX_PACKAGES or max(Counter(map(normalise, names)).values(), default=0) > MAX_RELEASES:
        raise EnvauditError(f"{file} may have at most {MAX_PACKAGES:,} packages, with {MAX_RELEASES} releases of each")
    header, lines = re.compile(rf"\s*\[\[\s*{table}\s*\]\]"), text.split("\n")
    numbers = []
    for number, line in enumerate(lines, 1):
        if header.match(line):
            is_name_next = number < len(lines) and lines[number].lstrip().startswith("name")
            numbers.append(number + 1 if is_name_next else number)
    return [Line(file, number) for number in numbers] if len(numbers) == count else [Line(file)] * count


def parse_marker(text: str | None, line: Line) -> Marker | None:
    try:
        if text and len(text) > LONGEST_REQUIREMENT:
            raise EnvauditError(f"{line}: a marker may have at most {LONGEST_REQUIREMENT:,} characters")
        return _marker(text) if text else None
    except (InvalidMarker, RecursionError):
        raise EnvauditError(f"{line}: {text!r} is not a valid marker") from None


def parse_python_range(text: str | None, file: str) -> SpecifierSet:
    try:
        return SpecifierSet(text or "")
    except InvalidSpecifier:
        raise EnvauditError(f"{file}: {text!r} is not a valid range of Python versions") from None


@lru_cache(maxsize=4096)
def _marker(text: str) -> Marker:
    """A lock repeats a few markers many times."""
    return Marker(text)
