"""Sends the debug log to stderr while a command runs with ENVAUDIT_DEBUG set."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

from envaudit._model.text import printable


class PrintableFormatter(logging.Formatter):
    """Names from a target must not reach the terminal as control codes."""

    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def is_debugging() -> bool:
    return bool(os.environ.get("ENVAUDIT_DEBUG"))


@contextmanager
def debug_log() -> Iterator[None]:
    if not is_debugging():
        yield
        return
    handler = logging.StreamHandler()
    handler.setFormatter(PrintableFormatter("%(module)s: %(message)s"))
    logger = logging.getLogger("envaudit")
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)
