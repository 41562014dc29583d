"""Compiles Cython modules for this Python, with the installed Cython or an older release."""

import os
import subprocess
import sys
import sysconfig
from textwrap import dedent

from tests.support.downloads import installed_wheels
from tests.support.environments import SUFFIX
from tests.support.tools import tool


def cython_module(folder, path, files, release=None):
    """`files` are written into the folder. `path` is that of the module's source among them, without `.pyx`."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))
        (folder / name).with_name("__init__.py").touch()
    variables = {"PYTHONPATH": str(installed_wheels("any", f"cython=={release}"))} if release else {}
    cython = [sys.executable, "-m", "cython", "-3", f"{path}.pyx"]
    subprocess.run(cython, cwd=folder, env={**os.environ, **variables}, check=True)
    compiler = [tool("gcc"), "-shared", "-fPIC", "-O1", "-w", f"-I{sysconfig.get_path('include')}"]
    subprocess.run([*compiler, f"{path}.c", "-o", f"{path}{SUFFIX}"], cwd=folder, check=True)
    return folder / f"{path}{SUFFIX}"
