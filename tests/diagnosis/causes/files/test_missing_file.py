import os
import shutil

import pytest

from tests.support.elf import library, module
from tests.support.environments import SUFFIX
from tests.support.reports import commands, only, rules, verdicts


def install(venv):
    blas = library(venv / "pkg.libs/libblas-0a1b2c3d.so")
    module(venv / f"pkg/_ext{SUFFIX}", links=[blas], rpath="$ORIGIN/../pkg.libs")
    module(venv / f"pkg/_extra{SUFFIX}")
    module(venv / f"pkg/tests/_checks{SUFFIX}")
    library(venv / "pkg.libs/libunused.so")
    venv.install("pkg", "2.1", "from . import _ext", installer="uv")


def test_a_deleted_bundled_library_is_one_error_that_names_it(venv):
    install(venv)
    shutil.rmtree(venv / "pkg.libs")
    found = only(venv.scan(), "error", "missing-file")
    assert found.missing[0] == "libblas-0a1b2c3d.so"
    assert commands(found) == [f"uv pip install --python {venv.python} --reinstall --no-cache --no-deps pkg==2.1"]


def test_a_deleted_module_is_an_error_even_if_optional(venv):
    install(venv)
    (venv / f"pkg/_extra{SUFFIX}").unlink()
    only(venv.scan(), "error", "missing-file")


def test_deleted_tests_and_unused_libraries_are_no_error(venv):
    install(venv)
    assert venv.scan().findings == []
    (venv / "pkg.libs/libunused.so").unlink()
    assert (rules(venv.scan()), verdicts(venv.scan())) == (["missing-file"], [])
    shutil.rmtree(venv / "pkg/tests")
    assert (rules(venv.scan()), verdicts(venv.scan())) == (["missing-file"], [])


@pytest.mark.parametrize(
    ("damage", "rule"), [(os.remove, "missing-file"), (lambda path: os.truncate(path, 0), "damaged-library")]
)
def test_a_modules_library_must_be_whole_even_if_the_package_imports_it_only_on_request(venv, damage, rule):
    install(venv)
    venv.write("pkg/__init__.py", "")
    damage(venv / "pkg.libs/libblas-0a1b2c3d.so")
    only(venv.scan(), "error", rule)


@pytest.mark.parametrize("lost", ["libfortran-0a1b2c3d.so", "libquad-0a1b2c3d.so"])
def test_another_wheels_copy_does_not_make_up_for_a_lost_library(venv, lost):
    for name in ("pkg", "other"):
        quad = library(venv / f"{name}.libs/libquad-0a1b2c3d.so")
        fortran = library(venv / f"{name}.libs/libfortran-0a1b2c3d.so", links=[quad], rpath="$ORIGIN")
        module(venv / f"{name}/_ext{SUFFIX}", links=[fortran], rpath=f"$ORIGIN/../{name}.libs")
        venv.install(name, "1.0", "from . import _ext")
    (venv / "pkg.libs" / lost).unlink()
    assert only(venv.scan(), "error", "missing-file").missing == [lost]


@pytest.mark.parametrize(("requires", "rule"), [(["other"], "missing-file"), ([], "missing-library")])
def test_another_packages_lost_library_is_the_cause_only_if_that_package_is_required(venv, requires, rule):
    lost = library(venv / "other/libcore.so")
    venv.install("other", init="")
    module(venv / f"pkg/_ext{SUFFIX}", links=[lost], rpath="$ORIGIN/../other")
    venv.install("pkg", init="from . import _ext", requires=requires)
    lost.unlink()
    assert ("error", rule) in verdicts(venv.scan())
