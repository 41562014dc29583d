import subprocess

import envaudit
from tests.support.elf import library, module, program
from tests.support.environments import SUFFIX
from tests.support.reports import commands, follow, only
from tests.support.tools import needs_glibc, tool


def test_a_wheels_library_in_another_folder_needs_the_variable_and_the_fix_works(venv):
    module(venv / f"pkg/_ext{SUFFIX}", links=[library(venv.path / "odd $dir/libtbb.so.99")])
    venv.install("pkg", init="from . import _ext")
    (command,) = commands(only(venv.scan(), "error", "library-off-path"))
    follow(f"{command}; {venv.python} -c 'import pkg'")
    assert venv.scan(env={"LD_LIBRARY_PATH": str(venv.path / "odd $dir")}).findings == []


def test_the_callers_own_variable_counts(venv, monkeypatch):
    module(venv / f"pkg/_ext{SUFFIX}", links=[library(venv.path / "lib/libtbb.so.99")])
    venv.install("pkg", init="from . import _ext")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(venv.path / "lib"))
    assert venv.scan().findings == []


@needs_glibc
def test_the_users_own_program_gets_a_run_path_and_the_fix_works(tmp_path):
    tool("patchelf")
    program(tmp_path / "app/bin/tool", links=[library(tmp_path / "app/lib/libcore.so")])
    command = commands(only(envaudit.scan("app"), "error", "library-off-path"))[0]
    assert command == "patchelf --add-rpath '$ORIGIN/../lib' app/bin/tool"
    follow(command)
    subprocess.run([tmp_path / "app/bin/tool"], check=True)


def test_a_link_time_stub_is_not_offered(venv):
    module(venv / f"pkg/_ext{SUFFIX}", links=[library(venv.path / "lib/stubs/libdevice.so.1")])
    venv.install("pkg", init="from . import _ext")
    only(venv.scan(), "error", "missing-library")


@needs_glibc
def test_the_fix_keeps_an_rpath_that_other_libraries_inherit(tmp_path):
    tool("patchelf")
    middle = library(tmp_path / "app/lib/libmiddle.so", links=[library(tmp_path / "app/lib/libleaf.so")])
    program(tmp_path / "app/tool", links=[middle, library(tmp_path / "app/extra/libextra.so")], rpath="$ORIGIN/lib")
    follow(commands(only(envaudit.scan("app"), "error", "library-off-path"))[0])
    subprocess.run([tmp_path / "app/tool"], check=True)
