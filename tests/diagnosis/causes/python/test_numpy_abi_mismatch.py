import pytest

from tests.support.elf import module
from tests.support.environments import SUFFIX
from tests.support.reports import commands, only

NUMPY_1 = ["_ARRAY_API", "numpy.core._multiarray_umath"]
NUMPY_2 = [*NUMPY_1, "numpy._core._multiarray_umath"]
OLD_PYBIND11 = ["_ARRAY_API", "numpy.core.multiarray"]


def install(venv, text, numpy, requires=("numpy",)):
    venv.install("numpy", numpy, "")
    module(venv / f"pkg/_other{SUFFIX}")
    module(venv / f"pkg/_ext{SUFFIX}", text=text, calls=["PyCapsule_GetPointer", "PyImport_ImportModule"])
    venv.install("pkg", init="from . import _ext", requires=requires)


def test_a_module_built_for_numpy_1_fails_on_numpy_2(venv):
    install(venv, NUMPY_1, "2.1.3")
    assert commands(only(venv.scan(), "error", "numpy-abi-mismatch"))[1].endswith("'numpy<2'")


def test_a_package_that_can_do_without_numpy_gets_a_warning(venv):
    install(venv, NUMPY_1, "2.1.3", requires=[])
    only(venv.scan(), "warning", "numpy-abi-mismatch")


@pytest.mark.parametrize(
    ("text", "numpy"), [(NUMPY_1, "1.26.4"), (NUMPY_2, "2.1.3"), (NUMPY_2, "1.26.4"), (OLD_PYBIND11, "2.1.3")]
)
def test_the_other_pairs_work(venv, text, numpy):
    install(venv, text, numpy)
    assert venv.scan().findings == []


def test_a_packages_only_module_is_required_whatever_the_package_declares(venv):
    venv.install("numpy", "2.1.3", "")
    module(venv / f"pkg/_ext{SUFFIX}", text=NUMPY_1, calls=["PyCapsule_GetPointer", "PyImport_ImportModule"])
    venv.install("pkg", init="")
    only(venv.scan(), "error", "numpy-abi-mismatch")


def test_a_module_that_only_names_numpys_core_does_not_use_its_c_api(venv):
    install(venv, ["numpy.core._multiarray_umath"], "2.1.3")
    assert venv.scan().findings == []


def test_only_the_modules_that_use_numpy_and_can_be_loaded_are_listed(venv):
    calls = ["PyCapsule_GetPointer", "PyImport_ImportModule"]
    module(venv / f"numpy/_own{SUFFIX}", text=NUMPY_1, calls=calls)
    module(venv / f"pkg/_plain{SUFFIX}", calls=calls)
    module(venv / f"pkg/_old{SUFFIX.replace('cpython-3', 'cpython-39')}", text=NUMPY_1, calls=calls)
    install(venv, NUMPY_1, "2.1.3")
    assert [file.rpartition("/")[2] for file in only(venv.scan(), "error", "numpy-abi-mismatch").files] == [
        f"_ext{SUFFIX}"
    ]
