"""Reads a file that declares packages, of whichever kind it is."""

from collections.abc import Callable

from envaudit._declared.files.poetry_lock import PoetryLock
from envaudit._declared.files.pyproject import read_pyproject
from envaudit._declared.files.requirements_txt import read_requirements_txt
from envaudit._declared.files.uv_lock import UvLock
from envaudit._declared.records import Declared
from envaudit._model.declaration import Format


def _read_pylock(file: str) -> Declared:
    from envaudit._declared.files.pylock import Pylock  # slow to import

    return Pylock(file)


READERS: dict[Format, Callable[[str], Declared]] = {
    Format.REQUIREMENTS: read_requirements_txt,
    Format.PYPROJECT: read_pyproject,
    Format.PYLOCK: _read_pylock,
    Format.UV_LOCK: UvLock,
    Format.POETRY_LOCK: PoetryLock,
}
