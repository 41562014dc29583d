import subprocess

import envaudit
from tests.support.elf import library, module, program
from tests.support.environments import SUFFIX
from tests.support.reports import commands, follow, only
from tests.support.tools import needs_glibc, tool


def test_a_lost_link_is_found_by_the_files_soname_and_the_fix_works(venv):
    core = library(venv / "pkg/lib/libcore.so.1.2.3", soname="libcore.so.1")
    module(venv / f"pkg/_ext{SUFFIX}", links=[core], runpath="$ORIGIN/lib")
    venv.install("pkg", init="from . import _ext")
    follow(commands(only(venv.scan(), "error", "install-name-mismatch"))[0])
    assert venv.run("import pkg") is None
    assert venv.scan().findings == []


@needs_glibc
def test_a_build_machines_path_is_replaced_and_the_fix_works(tmp_path):
    tool("patchelf")
    helper = library(tmp_path / "build/libhelper.so", soname=False)
    program(tmp_path / "app/tool", links=[helper])
    helper.rename(tmp_path / "app/libhelper.so")
    follow(commands(only(envaudit.scan("app"), "error", "install-name-mismatch"))[0])
    subprocess.run([tmp_path / "app/tool"], check=True)


@needs_glibc
def test_another_version_of_the_soname_is_never_to_be_linked(tmp_path):
    library(tmp_path / "libcore.so.2")
    library(tmp_path / "libuser.so", links=["libcore.so.1"], runpath="$ORIGIN")
    assert commands(only(envaudit.scan(tmp_path), "error", "missing-library")) == []
