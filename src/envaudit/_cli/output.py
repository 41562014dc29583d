"""Writes a command's result to the terminal, a pipe or a file."""

import os
import stat
import sys
from contextlib import suppress

import click

from envaudit._model.errors import EnvauditError


def emit(text: str, path: str | None = None) -> None:
    if path is None or path == "-":
        _write_stdout(text)
        return
    try:
        _write_file(os.path.realpath(path), click.unstyle(text).encode())
    except OSError as error:
        raise EnvauditError(f"cannot write {path}: {error.strerror}") from None


def _write_stdout(text: str) -> None:
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        text = click.unstyle(text)
    encoding = sys.stdout.encoding or "utf-8"
    try:
        # A legacy console code page lacks most characters.
        click.echo(text.encode(encoding, "backslashreplace").decode(encoding), nl=False)
    except OSError as error:
        # Python would try to flush again on exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise EnvauditError(f"cannot write the report: {error.strerror}") from None


def _write_file(path: str, data: bytes) -> None:
    """Whole or not at all, so that an earlier report survives a full disk."""
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as device:
            device.write(data)
        return
    temporary = f"{path}.{os.getpid()}.tmp"
    try:
        with open(temporary, "xb") as file:
            file.write(data)
        if os.path.exists(path):
            os.chmod(temporary, stat.S_IMODE(os.stat(path).st_mode))
        os.replace(temporary, path)
    finally:
        with suppress(OSError):
            os.remove(temporary)
