import pytest

from tests.support.elf import library, module
from tests.support.environments import SUFFIX, Site
from tests.support.reports import commands, detail, only

NUMPY_1 = ["_ARRAY_API", "numpy.core._multiarray_umath"]
NUMPY_2 = [*NUMPY_1, "numpy._core._multiarray_umath"]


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
    (command,) = commands(only(venv.scan(), "warning", "numpy-abi-mismatch"))
    assert command.endswith("--upgrade pkg"), "a warning is not worth going back to NumPy 1"


@pytest.mark.parametrize(("text", "numpy"), [(NUMPY_1, "1.26.4"), (NUMPY_2, "2.1.3"), (NUMPY_2, "1.26.4")])
def test_the_other_pairs_work(venv, text, numpy):
    install(venv, text, numpy)
    assert venv.scan().findings == []


def test_a_module_from_the_headers_before_numpy_1_16_is_refused_too(venv):
    abi_check = "module compiled against ABI version 0x%x but this version of numpy is 0x%x"
    install(venv, ["_ARRAY_API", "numpy.core.multiarray", abi_check], "2.1.3")
    assert "built for NumPy 1" in only(venv.scan(), "error", "numpy-abi-mismatch").message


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


NAMED = "module was compiled against NumPy C-API version 0x%x (NumPy {}) but the running NumPy has C-API version 0x%x."
UNNAMED = """
void PyErr_Format(void *, const char *, ...);
int check(unsigned level) {
    if (level >= 0x10) return 0;
    PyErr_Format(0, "module compiled against API version 0x%x but this version of numpy is 0x%x", 0x10, level);
    return -1;
}
"""


@pytest.mark.parametrize(
    ("target", "numpy", "expects"),
    [
        ("2.0", "1.26.4", "C API version 0x12, which came with NumPy 2.0"),
        ("1.19", "1.17.5", None),
        ("2.1", "2.2.6", None),
        ("2.99", "2.4.0", "the C API of NumPy 2.99"),
    ],
)
def test_newer_headers_name_the_oldest_numpy_that_the_module_runs_on(venv, target, numpy, expects):
    install(venv, [*NUMPY_2, NAMED.format(target)], numpy)
    assert [detail(found, "expects") for found in venv.scan().findings] == ([expects] if expects else [])


@pytest.mark.parametrize(("numpy", "fits"), [("1.22.4", False), ("1.23.0", True)])
def test_older_headers_leave_the_level_in_the_code(venv, numpy, fits):
    venv.install("numpy", numpy, "")
    calls = ["PyCapsule_GetPointer", "PyImport_ImportModule"]
    library(venv / f"pkg/_ext{SUFFIX}", defines=["PyInit__ext"], text=NUMPY_1, calls=calls, source=UNNAMED)
    venv.install("pkg", init="from . import _ext")
    if fits:
        assert venv.scan().findings == []
    else:
        found = only(venv.scan(), "error", "numpy-abi-mismatch")
        assert detail(found, "found") == "version 0xf, in numpy 1.22.4"
        assert commands(found)[0].endswith("'numpy>=1.23'")


DTYPE = 'struct { long head[3]; const char *name; long size, items; } dtype = {{1}, "numpy.dtype", 88, 0};'
CIMPORT = """
void *PyImport_ImportModule(const char *);
static const char *volatile error = "%s.%s size changed, may indicate binary incompatibility";
__attribute__((weak)) void *import_type(void *module, const char *module_name, const char *name, long size) { return 0; }
void *start(void) { return error ? import_type(PyImport_ImportModule("numpy"), "numpy", "dtype", 96) : 0; }
"""


def add_cimporting_module(venv):
    library(venv / f"numpy/_core{SUFFIX}", defines=["PyInit__core"], source=DTYPE)
    library(venv / f"pkg/_cimports{SUFFIX}", defines=["PyInit__cimports"], calls=["PyTraceBack_Here"], source=CIMPORT)


def test_a_module_that_only_cimports_numpy_is_refused_for_the_size_of_dtype(venv):
    add_cimporting_module(venv)
    install(venv, [], "2.1.3")
    found = only(venv.scan(), "error", "numpy-abi-mismatch")
    assert (found.message, found.missing) == (
        "pkg 1.0 is built for NumPy 1, but numpy 2.1.3 is installed",
        ["numpy.dtype"],
    )


def test_a_baseline_from_the_first_release_hides_a_finding_that_has_since_gained_files(tmp_path, glibc_host):
    site = Site(tmp_path / "site")
    add_cimporting_module(site)
    module(site / "pkg/_ext.abi3.so", text=NUMPY_1, calls=["PyCapsule_GetPointer", "PyImport_ImportModule"])
    site.install("numpy", "2.1.3", "")
    site.install("pkg", init="from . import _ext", requires=["numpy"])
    assert len(only(site.scan(), "error", "numpy-abi-mismatch").files) == 2
    # Release 0.1.0 gave this fingerprint, for a finding with only the first of the two files.
    (tmp_path / "baseline.json").write_text('{"findings": [{"fingerprint": "b977d0394f166337672d14e922e5c553"}]}')
    report = site.scan(baseline=tmp_path / "baseline.json")
    assert (report.findings, report.hidden.baseline) == ([], 1)
