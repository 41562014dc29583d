import pytest

from tests.support.elf import library, module
from tests.support.environments import SUFFIX
from tests.support.reports import detail, only, rules, verdicts


def test_a_symbol_that_is_nowhere_is_shown_demangled(venv):
    module(venv / f"pkg/_ext{SUFFIX}", calls=["_ZN3pkg6forgotEi"])
    venv.install("pkg", init="from . import _ext")
    found = only(venv.scan(), "error", "missing-symbol")
    assert (found.missing, detail(found, "needs")) == (["_ZN3pkg6forgotEi"], "pkg::forgot(int)")


def test_an_undefined_symbol_that_no_relocation_uses_is_never_looked_up(venv):
    module(
        venv / f"pkg/_ext{SUFFIX}", flags=["--undefined=unused", "--export-dynamic-symbol=unused"], weak=["optional"]
    )
    venv.install("pkg", init="from . import _ext")
    assert venv.run("import pkg") is None
    assert venv.scan().findings == []


def test_parts_that_a_host_puts_together_at_run_time_are_a_note(conda):
    parts = [
        library(conda.path / "lib/libmkl_core.so", calls=["mkl_thread_run"]),
        library(conda.path / "lib/libtclsql.so", calls=["Host_Eval"]),
    ]
    conda.add("parts", "1.0", parts)
    assert (rules(conda.scan()), verdicts(conda.scan())) == (["missing-symbol"], [])


def test_it_names_the_packages_own_library_that_should_have_had_it(venv):
    core = library(venv / "pkg/libcore.so", defines=["core_old"])
    module(venv / f"pkg/_ext{SUFFIX}", links=[core], calls=["core_new"], runpath="$ORIGIN")
    venv.install("pkg", init="from . import _ext")
    assert detail(only(venv.scan(), "error", "missing-symbol"), "links") == "pkg/libcore.so, which does not have it"


@pytest.mark.parametrize(("framework_calls", "is_cpu_build"), [([], True), (["cudaMalloc"], False)])
def test_a_gpu_plugin_beside_its_frameworks_cpu_build(venv, framework_calls, is_cpu_build):
    core = library(venv / "flow/libflow.so", weak=framework_calls)
    module(venv / f"flow/_core{SUFFIX}", links=[core], runpath="$ORIGIN")
    venv.install("flow", "2.5+cpu", "from . import _core")
    module(venv / f"plugin/_ext{SUFFIX}", links=[core], calls=["__cudaRegisterFatBinary"])
    venv.install("plugin", init="import flow\nfrom . import _ext", requires=["flow"])
    advice = only(venv.scan(), "error", "missing-symbol").remediations[0].summary
    assert advice.startswith("install the build of flow 2.5+cpu for CUDA") == is_cpu_build


def test_a_bundled_library_that_is_too_old_is_not_taken_for_one_that_is_not_linked(venv):
    """The system's zlib has the function."""
    bundled = library(venv / "pkg.libs/libz-1a2b3c4d.so.1", defines=["inflateEnd"])
    calls = ["inflateEnd", "inflateValidate"]
    module(venv / f"pkg/_ext{SUFFIX}", links=[bundled], calls=calls, runpath="$ORIGIN/../pkg.libs")
    venv.install("pkg", init="from . import _ext")
    assert "inflateValidate" in venv.run("import pkg")
    assert only(venv.scan(), "error", "missing-symbol").message.endswith("its bundled copy of libz lacks")
