"""Where `explain` and `fix --error` get their text: from an argument, a log file, or standard input."""

import os
import re
import sys
from collections.abc import Sequence
from typing import BinaryIO

import click

from envaudit._explain.symptoms import NO_ERROR, Clues, read_clues
from envaudit._model.errors import EnvauditError
from envaudit._model.text import decode_text

LARGEST_TEXT = 4 << 20
# Any other .txt file may be a target, as a requirements file is.
LOG_NAME = re.compile(
    r".*\.(log|err)|(?!.*requirements)(.*[-_./\\])?((std)?err(ors?)?|log|output|crash|(stack)?trace(back)?)\.txt"
)
NO_TEXT = (
    "no text was given; errors go to stderr, so pipe that too, as in `python app.py 2>&1 | envaudit explain`,"
    " or give a file, as in `envaudit explain < error.txt`"
)


def text_and_targets(arguments: Sequence[str]) -> tuple[str, list[str]]:
    texts, targets = [], []
    for argument in arguments:
        if LOG_NAME.fullmatch(argument.lower()) and os.path.isfile(argument):
            texts.append(_read_log(argument))
        elif _is_text(argument):
            texts.append(argument)
        else:
            targets.append(argument)
    return "\n".join(texts) if texts else _read_input(), targets


def read_error(path: str) -> str:
    return _read_input() if path == "-" else _read_log(path)


def clues_in(text: str) -> Clues:
    clues = read_clues(text)
    if not clues.symptoms:
        raise EnvauditError(NO_ERROR)
    return clues


def _is_text(argument: str) -> bool:
    """A target need not be a path on this machine: it may be an image, or lie inside one."""
    if os.path.lexists(argument):
        return False
    is_a_sentence = "\n" in argument or ": " in argument
    return is_a_sentence or ("/" not in argument.partition(" ")[0] and bool(read_clues(argument).symptoms))


def _read_log(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return _read(file)
    except OSError as error:
        raise EnvauditError(f"{path} cannot be read: {error.strerror}") from None


def _read_input() -> str:
    if sys.stdin.isatty():
        click.echo("Paste the error, then press Ctrl-D (on Windows, Ctrl-Z and Enter).", err=True)
    text = _read(sys.stdin.buffer)
    if not text.strip():
        raise EnvauditError(NO_TEXT)
    return text


def _read(stream: BinaryIO) -> str:
    data = stream.read(LARGEST_TEXT + 1)
    if len(data) > LARGEST_TEXT:
        raise EnvauditError(f"the text is longer than {LARGEST_TEXT >> 20} MB; give just the part with the error")
    return decode_text(data)
