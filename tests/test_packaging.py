"""A built wheel carries the built-in rules."""

import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support.elf import library
from tests.support.tools import needs_glibc

PROJECT = Path(__file__).parent.parent


@needs_glibc
def test_the_wheel_scans_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=PROJECT, check=True)
    (wheel,) = tmp_path.glob("native_envaudit-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "installed")
    library(tmp_path / "libx.so", links=["libabsent.so"])
    code = "import envaudit; print(envaudit.__file__, envaudit.scan('../libx.so').findings[0].rule)"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path / "installed", capture_output=True, text=True, check=True
    )
    assert done.stdout.split() == [str(tmp_path / "installed/envaudit/__init__.py"), "missing-library"]
