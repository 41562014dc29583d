import sys

import pytest

from sample_envs.toolchain import HOST_ARCH
from sample_envs.virtualenv import PYTHON
from tests.support.elf import module
from tests.support.reports import only, verdicts


def test_a_module_tagged_for_another_python_is_an_error(venv):
    module(venv / f"pkg/_ext.cpython-39-{HOST_ARCH}-linux-gnu.so")
    venv.install("pkg", init="from . import _ext")
    assert (
        only(venv.scan(), "error", "python-abi-mismatch").message
        == f"pkg 1.0 is built for Python 3.9, but this is Python {PYTHON}"
    )


def test_a_function_that_the_interpreter_lacks_is_an_error(venv):
    module(venv / "pkg/_ext.abi3.so", calls=["PyLong_FromLong", "PyFuture_Function"])
    venv.install("pkg", init="from . import _ext")
    assert "PyFuture_Function" in venv.run("import pkg")
    assert only(venv.scan(), "error", "python-abi-mismatch").missing == ["PyFuture_Function"]


def test_an_absent_library_may_hold_names_that_look_like_pythons(venv):
    module(venv / "pkg/_ext.abi3.so", links=["libbindings.so"], calls=["PyEnumMeta_Check"])
    venv.install("pkg", init="from . import _ext")
    only(venv.scan(), "error", "missing-library")


def test_the_stable_abi_fits(venv):
    module(venv / "pkg/_ext.abi3.so", calls=["PyLong_FromLong"])
    venv.install("pkg", init="from . import _ext")
    assert venv.scan().findings == []


@pytest.mark.parametrize("suffix", [f".abi3-{HOST_ARCH}-linux-gnu.so", ".abi3t.so"])
def test_the_stable_abis_newer_suffixes_need_python_3_15(venv, suffix):
    module(venv / f"pkg/_ext{suffix}")
    venv.install("pkg", init="from . import _ext")
    is_new_enough = sys.version_info >= (3, 15)
    assert (venv.run("import pkg") is None) == is_new_enough
    assert verdicts(venv.scan()) == ([] if is_new_enough else [("error", "python-abi-mismatch")])
    assert "built for Python 3.15 or later" in venv.scan(python="3.12").findings[0].message
    assert venv.scan(python="3.15").findings == []
