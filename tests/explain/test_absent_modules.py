"""The real interpreter's error for an extension module that it does not find."""

import pytest

from tests.support.commands import complaint, run
from tests.support.elf import module
from tests.support.environments import SUFFIX, Site

IMPORTS = ["from . import fast", "import pkg.fast"]


def explained(error, *target):
    (found,) = run("explain", *target, "--format", "json", stdin=error).json["errors"]
    return found["cause"], " ".join(detail["text"] for detail in found["details"])


@pytest.mark.parametrize("statement", IMPORTS)
def test_a_source_tree_in_the_working_directory_hides_the_installed_package(venv, tmp_path, statement):
    module(venv / f"pkg/fast{SUFFIX}")
    venv.install("pkg", init=statement)
    assert venv.run("import pkg") is None
    Site(tmp_path).write("pkg/__init__.py", statement)
    cause, details = explained(venv.run("import pkg"), venv.path)
    assert (cause, f"pkg from {tmp_path}/pkg" in details) == ("source-tree-first", True)


@pytest.mark.parametrize("statement", IMPORTS)
@pytest.mark.parametrize("is_installed", [True, False])
def test_a_module_whose_source_is_there_was_never_built(venv, tmp_path, statement, is_installed):
    site = venv if is_installed else Site(tmp_path)
    site.write("pkg/fast.pyx")
    site.write("pkg/__init__.py", statement)
    cause, details = explained(venv.run("import pkg"))
    assert (cause, "pkg/fast.pyx, and nothing built from it" in details) == ("module-not-built", True)


@pytest.mark.parametrize("name", ["_fast", "fast"])
def test_a_module_that_the_package_imports_and_never_had_was_not_shipped(venv, name):
    venv.install("pkg", init=f"from . import {name}")
    assert explained(venv.run("import pkg"), venv.path) == (
        "module-not-shipped",
        f"pkg.{name} pkg 1.0 was installed with no extension module at all",
    )


@pytest.mark.parametrize("code", ["import pkg._fast", "import pkg; pkg.load('pkg._fast')"])
def test_a_private_module_that_only_the_user_asks_for_gets_the_facts_and_no_cause(venv, code):
    venv.install("pkg", init="def load(name):\n    __import__(name)")
    assert explained(venv.run(code), venv.path)[0] is None


def test_a_circular_import_of_a_private_function_is_no_missing_module(venv):
    venv.write("pkg/part.py", "from pkg import _helper")
    venv.install("pkg", init="from . import part\ndef _helper(): pass")
    assert explained(venv.run("import pkg"), venv.path)[0] is None


def test_a_module_that_another_package_counts_on_is_version_skew(venv):
    module(venv / f"core/_new{SUFFIX}")
    venv.install("core", "2.0", init="")
    venv.install("pkg", init="import core._old")
    assert "pkg 1.0 imports core._old, which core 2.0 does not have" in run("explain", stdin=venv.run("import pkg")).out


def test_a_native_module_of_the_standard_library_was_left_out_of_its_build():
    assert explained("ModuleNotFoundError: No module named '_bz2'")[0] == "python-lacks-module"


def test_a_build_for_another_python_in_a_checkout_is_shown(venv, tmp_path):
    module(tmp_path / "pkg/fast.cpython-38-x86_64-linux-gnu.so")
    Site(tmp_path).write("pkg/__init__.py", IMPORTS[0])
    assert "fast.cpython-38-x86_64-linux-gnu.so, which that Python did not take" in explained(venv.run("import pkg"))[1]


def test_a_module_that_the_package_has_lost_is_the_scans_finding(venv):
    lost = module(venv / f"pkg/fast{SUFFIX}")
    venv.install("pkg", init=IMPORTS[0])
    lost.unlink()
    assert explained(venv.run("import pkg"))[0] == "missing-file"


def test_an_ordinary_name_that_is_not_there_is_no_load_error(venv):
    venv.install("pkg", init="")
    assert "holds no error" in complaint("explain", venv.path, stdin=venv.run("from pkg import helper"))


def test_a_submodule_of_an_extension_module_that_is_for_another_python(venv):
    module(venv / "pkg/_rust.cpython-27mu-x86_64-linux-gnu.so")
    venv.write("pkg/_rust/errors.pyi", "")
    venv.install("pkg", init="from pkg._rust import errors")
    (found,) = run("explain", venv.path, "--format=json", stdin=venv.run("import pkg")).json["findings"]
    assert found["rule"] == "python-abi-mismatch"


@pytest.mark.parametrize(
    ("name", "requires", "is_blamed"),
    [("libpkg", [], True), ("_pkg_swig", [], True), ("libpkg", ["libpkg-c"], False), ("libpkgconf", [], False)],
)
def test_a_module_beside_its_package_that_the_build_left_out(venv, name, requires, is_blamed):
    venv.install("pkg", init=f"import {name}", requires=requires)
    done = run("explain", venv.path, stdin=venv.run("import pkg"))
    assert (f"module-not-shipped]: pkg 1.0 came without {name}" in done.out) == is_blamed


def test_a_module_that_the_wheel_has_in_another_place(venv):
    module(venv / "pkg/libs/3_6_8/_pkg.so")
    venv.install("pkg", init="import _pkg")
    done = run("explain", venv.path, stdin=venv.run("import pkg"))
    assert "has _pkg.so only where its import of _pkg does not look" in done.out
