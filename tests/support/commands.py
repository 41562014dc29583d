"""Runs the command line inside the test's process, which is several times quicker than starting one."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest.mock import patch

from envaudit import _cli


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
    with redirect_stdout(out), redirect_stderr(err), patch("sys.stdin", piped):
        status = _cli.run([str(argument) for argument in arguments])
    return Done(status, out.getvalue(), err.getvalue())


def complaint(*arguments, **options):
    """The one line with which a command refuses."""
    done = run(*arguments, **options)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1), done
    return done.err.removeprefix("envaudit: ").strip()
