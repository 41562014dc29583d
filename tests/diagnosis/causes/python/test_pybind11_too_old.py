import pytest

from tests.support.commands import run
from tests.support.crashes import WITH_FAULTHANDLER
from tests.support.elf import module
from tests.support.environments import SUFFIX
from tests.support.reports import only
from tests.support.wheels import extension, install, plan, steps

# As in the modules that pybind11 2.11 and 2.12 build.
CHECK = ["_ARRAY_API", "pybind11 numpy support requires numpy >= 1.7.0"]
OLD, NEW = [*CHECK, "numpy.core.multiarray"], [*CHECK, "numpy.lib", "numpy.core", "numpy._core"]
CALLS = ["PyCapsule_GetPointer", "PyImport_ImportModule"]


def beside_numpy(venv, text, version):
    venv.install("numpy", version, "")
    module(venv / f"pkg/_ext{SUFFIX}", text=text, calls=CALLS)
    venv.install("pkg", init="from . import _ext", requires=["numpy"])


def test_it_is_a_warning_since_the_module_loads(venv, sample):
    beside_numpy(venv, OLD, "2.1.3")
    found = only(venv.scan(), "warning", "pybind11-too-old")
    assert "pybind11 for NumPy 1, but numpy 2.1.3" in found.message
    sample(found)


@pytest.mark.parametrize(("text", "version"), [(OLD, "1.26.4"), (NEW, "2.1.3"), (["numpy.core.multiarray"], "2.1.3")])
def test_the_other_pairs_work(venv, text, version):
    beside_numpy(venv, text, version)
    assert venv.scan().findings == []


@pytest.mark.parametrize(("has_a_rival", "status"), [(False, 0), (True, 1)])
def test_it_explains_a_crash_that_can_only_be_in_its_package(venv, has_a_rival, status):
    beside_numpy(venv, OLD, "2.1.3")
    if has_a_rival:
        module(venv / f"other/_ext{SUFFIX}")
        venv.install("other", init="from . import _ext")
    assert run("explain", venv.path, "Segmentation fault (core dumped)").status == status


def test_after_a_crash_it_is_worth_going_back_to_numpy_1(index, venv, tmp_path):
    for version in ("1.26.4", "2.1.3"):
        index.publish("numpy", version)
    init = "from . import _ext\ndef run():\n    import os; os.kill(os.getpid(), 11)"
    index.publish("pkg", "1.0", extension(text=OLD, calls=CALLS), init, requires=["numpy"])
    install(venv, "pkg", "numpy")
    (tmp_path / "error.txt").write_text(venv.run(f"{WITH_FAULTHANDLER}import pkg; pkg.run()"))
    assert steps(plan(venv.path, "--fail-on=warning")) == [("manual", [], False)]
    assert steps(plan(venv.path, "--error=error.txt")) == [("install", ["numpy==1.26.4"], True)]


def test_it_does_not_explain_a_crash_at_the_import(venv):
    beside_numpy(venv, OLD, "2.1.3")
    venv.write("pkg/__init__.py", "import os; os.kill(os.getpid(), 11)")
    assert run("explain", venv.path, stdin=venv.run(f"{WITH_FAULTHANDLER}import pkg")).status == 1
