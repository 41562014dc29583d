"""Which failures are one finding."""

import envaudit
from tests.support.elf import OTHER_ARCH, library, module, program
from tests.support.environments import SUFFIX
from tests.support.reports import detail, only, verdicts
from tests.support.tools import needs_glibc

pytestmark = needs_glibc


def files_of_each(report):
    return [finding.files for finding in report.findings]


def test_the_damaged_files_of_a_package_are_one_finding(venv):
    for name in ("_a", "_b"):
        venv.write(f"pkg/{name}{SUFFIX}")
    venv.install("pkg", init="")
    assert len(only(venv.scan(), "error", "damaged-library").files) == 2


def test_damaged_files_of_no_package_are_a_finding_each(tmp_path):
    library(tmp_path / "libgood.so")
    for name in ("liba.so", "libb.so"):
        (tmp_path / name).touch()
    assert files_of_each(envaudit.scan(tmp_path)) == [["liba.so"], ["libb.so"]]


def test_files_of_no_package_are_joined_by_what_they_lack(tmp_path):
    for name, needed in (("liba.so", "libx.so"), ("libb.so", "libx.so"), ("libc1.so", "liby.so")):
        library(tmp_path / name, links=[needed])
    assert files_of_each(envaudit.scan(tmp_path)) == [["liba.so", "libb.so"], ["libc1.so"]]


def test_files_of_no_package_are_joined_by_the_library_that_they_forgot(tmp_path):
    library(tmp_path / "libcore.so", defines=["one", "two"])
    library(tmp_path / "liba.so", calls=["one"])
    library(tmp_path / "libb.so", calls=["two"])
    assert files_of_each(envaudit.scan(tmp_path)) == [["liba.so", "libb.so"]]


def test_neither_a_program_nor_a_foreign_build_is_a_library_to_link(tmp_path):
    program(tmp_path / "tool", defines=["compute"], uses=["nowhere"])
    library(tmp_path / "libforeign.so", defines=["compute"], arch=OTHER_ARCH)
    library(tmp_path / "libuser.so", calls=["compute"])
    assert ("error", "underlinked") not in verdicts(envaudit.scan(tmp_path))


def test_a_damaged_namesake_in_another_package_is_not_the_missing_library(venv):
    venv.write("other/libcore.so")
    venv.install("other", init="")
    module(venv / f"pkg/_ext{SUFFIX}", links=["libcore.so"])
    venv.install("pkg", init="from . import _ext")
    only(venv.scan(), "error", "missing-library")


def test_a_damaged_namesake_elsewhere_among_the_users_files_is_not_either(tmp_path):
    library(tmp_path / "app/libuser.so", links=["libcore.so"])
    (tmp_path / "libcore.so").touch()
    assert ("error", "missing-library") in verdicts(envaudit.scan(tmp_path))


def test_a_finding_lists_the_modules_that_it_breaks_but_no_file_that_nothing_loads(venv):
    core = library(venv / "pkg/libcore.so", links=["libabsent.so"])
    module(venv / "pkg/_ext.so", links=[core], runpath="$ORIGIN")
    library(venv / "pkg/libstray.so", links=[core], runpath="$ORIGIN")
    venv.install("pkg", init="from . import _ext")
    assert detail(only(venv.scan(), "error", "missing-library"), "breaks") == "pkg/_ext.so"
