import subprocess

import envaudit
from tests.support.elf import library, module, program
from tests.support.environments import SUFFIX
from tests.support.reports import commands, follow, only
from tests.support.tools import needs_glibc


def test_an_old_copy_on_ld_library_path_hides_the_right_one(venv, tmp_path):
    core = library(venv / "pkg/libcore.so.1", versions={"CORE_1": ["old"], "CORE_2": ["new"]})
    module(venv / f"pkg/_ext{SUFFIX}", links=[core], calls=["new"], runpath="$ORIGIN")
    venv.install("pkg", init="from . import _ext")
    library(tmp_path / "old/libcore.so.1", versions={"CORE_1": ["old"]})
    variables = {"LD_LIBRARY_PATH": str(tmp_path / "old")}
    assert "CORE_2' not found" in venv.run("import pkg", **variables)
    found = only(venv.scan(env=variables), "error", "shadowed-library")
    assert found.remediations[0].summary == f"take {tmp_path}/old out of LD_LIBRARY_PATH"
    assert venv.scan().findings == []


@needs_glibc
def test_a_stale_copy_beside_the_program_is_overwritten_and_the_fix_works(tmp_path):
    new = library(tmp_path / "app/build/libcore.so", defines=["core_old", "core_new"])
    library(tmp_path / "app/bin/libcore.so", defines=["core_old"])
    program(tmp_path / "app/bin/tool", links=[new], calls=["core_old", "core_new"], runpath="$ORIGIN")
    (command,) = commands(only(envaudit.scan("app"), "error", "shadowed-library"))
    assert command == "cp app/build/libcore.so app/bin/libcore.so"
    follow(command)
    subprocess.run([tmp_path / "app/bin/tool"], check=True)


@needs_glibc
def test_a_copy_that_lacks_something_else_is_no_cure(tmp_path):
    library(tmp_path / "other/libcore.so", defines=["core_new"])
    library(tmp_path / "bin/libcore.so", defines=["core_old"])
    program(tmp_path / "bin/tool", links=["libcore.so"], calls=["core_old", "core_new"], runpath="$ORIGIN")
    only(envaudit.scan(tmp_path), "error", "version-skew")


@needs_glibc
def test_the_other_copy_is_evidence_enough_without_a_shared_prefix(tmp_path):
    new = library(tmp_path / "app/lib/libcore.so", defines=["compute"])
    library(tmp_path / "old/libcore.so")
    program(tmp_path / "app/tool", links=[new], calls=["compute"], runpath="$ORIGIN/lib")
    only(envaudit.scan("app", env={"LD_LIBRARY_PATH": str(tmp_path / "old")}), "error", "shadowed-library")
