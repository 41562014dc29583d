"""Runs the programs that reach an index."""

import logging
import subprocess
from collections.abc import Mapping, Sequence

from envaudit._model.errors import EnvauditError

log = logging.getLogger(__name__)


class IndexUnavailable(EnvauditError):
    """The index could not be asked, so it is not known what it has."""


def run_program(command: Sequence[str], variables: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    log.debug("running %s", " ".join(command))
    try:
        done = subprocess.run(
            command, env=variables, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
        )
    except OSError as error:
        raise IndexUnavailable(f"{command[0]} cannot be run: {error.strerror}") from None
    log.debug("it exits with %d: %s", done.returncode, done.stderr.strip())
    return done
