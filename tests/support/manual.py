"""The examples in the pages under docs/."""

import re
import shlex
from pathlib import Path

PROJECT = Path(__file__).parent.parent.parent


def page(name):
    return (PROJECT / "docs" / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE)


def shell_examples(name):
    """The arguments of each envaudit command."""
    lines = (line for block in blocks(name, "sh") for line in block.splitlines())
    return [shlex.split(line)[1:] for line in lines if line.startswith("envaudit ")]
