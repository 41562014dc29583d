"""The command line. Each command has a file."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from envaudit._cli.completion import completion
from envaudit._cli.explain import explain
from envaudit._cli.inventory import list_binaries
from envaudit._cli.rules import rules
from envaudit._cli.scan import scan
from envaudit._cli.symbol import symbol
from envaudit._cli.tree import tree
from envaudit._model.errors import EnvauditError
from envaudit._model.text import printable

CANNOT_SCAN, INTERRUPTED = 2, 130


@click.group(
    commands=[scan, explain, tree, symbol, list_binaries, rules, completion],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="native-envaudit", prog_name="envaudit")
def envaudit() -> None:
    """Find out why native libraries will not load, without running them.

    \b
    Examples:
      envaudit scan .venv
      envaudit scan .venv --with build/libmy_op.so
      envaudit explain .venv < error.txt
      envaudit tree build/libmy_op.so .venv
      envaudit symbol 'dali::start_index' .venv
      envaudit list .venv
    """


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    # A scan keeps nearly all that it allocates, so frequent collections would only cost time.
    gc.set_threshold(200_000, 20, 100)
    # A cancelled CI job sends SIGTERM. Unwinding, as Ctrl-C does, removes temporary files and ends children.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = envaudit.main(arguments, "envaudit", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = CANNOT_SCAN
    except click.Abort:
        status = _complain("interrupted", INTERRUPTED)
    except EnvauditError as error:
        status = _complain(str(error), CANNOT_SCAN)
    except Exception as error:
        if os.environ.get("ENVAUDIT_DEBUG"):
            raise
        status = _complain(f"internal error: {error!r} (set ENVAUDIT_DEBUG=1 for the traceback)", CANNOT_SCAN)
    sys.exit(status or 0)


def _complain(message: str, status: int) -> int:
    click.echo(f"envaudit: {printable(message)}", err=True)
    return status
