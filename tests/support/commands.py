"""Runs the command line inside the test's process, which is several times quicker than starting one."""

import io
import json
import signal
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest.mock import patch

import pytest

from envaudit._cli import main


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)


def run(*arguments, stdin=""):
    out, err = io.StringIO(), io.StringIO()
    piped = io.TextIOWrapper(io.BytesIO(stdin if isinstance(stdin, bytes) else stdin.encode()))
    handler = signal.getsignal(signal.SIGTERM)
    with redirect_stdout(out), redirect_stderr(err), patch("sys.stdin", piped), pytest.raises(SystemExit) as ended:
        main([str(argument) for argument in arguments])
    signal.signal(signal.SIGTERM, handler)
    return Done(ended.value.code, out.getvalue(), err.getvalue())


def complaint(*arguments, **options):
    """The one line with which a command refuses."""
    done = run(*arguments, **options)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1), done
    return done.err.removeprefix("envaudit: ").strip()
