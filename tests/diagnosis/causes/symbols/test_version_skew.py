from tests.support.elf import library, module
from tests.support.environments import SUFFIX
from tests.support.reports import commands, detail, only, verdicts

RUN, RUN_WITH_INT, STOP = "_ZN4flow3runEv", "_ZN4flow3runEi", "_ZN4flow4stopEv"


def install(
    venv, calls, requires=("flow>=2.3",), links=(), name="flow", init="import flow\nfrom . import _ext", **exports
):
    core = library(venv / "flow/libflow_cpu.so", **{"defines": [RUN_WITH_INT, "_ZN4flow5startEv"], **exports})
    module(venv / f"flow/_core{SUFFIX}", links=[core], runpath="$ORIGIN")
    venv.write("flow/__init__.py", "from . import _core")
    venv.install(name, "2.5.1", folders=["flow"])
    module(venv / f"plugin/_other{SUFFIX}")
    module(venv / f"plugin/_ext{SUFFIX}", links=[core, *links], calls=calls)
    venv.install("plugin", "0.18.0", init, requires=requires)


def test_it_names_both_packages_and_the_near_miss(venv):
    install(venv, [RUN, STOP])
    found = only(venv.scan(), "error", "version-skew")
    assert found.message == "plugin 0.18.0 was built for another version of flow, not 2.5.1"
    assert detail(found, "similar") == "flow::run(int)"
    assert commands(found)[0].endswith("install 'flow==2.3.*'")


def test_the_declared_requirement_is_the_fix_under_the_installed_name(venv):
    install(venv, [STOP], requires=["flow>=2.3,<2.4"], name="flow-cpu")
    assert commands(only(venv.scan(), "error", "version-skew"))[0].endswith("install 'flow-cpu<2.4,>=2.3'")


def test_differing_versions_prove_nothing(venv):
    install(venv, [RUN_WITH_INT], requires=["flow==1.0"])
    assert venv.scan().findings == []


def test_it_is_an_error_even_in_an_optional_module(venv):
    install(venv, [STOP], init="")
    only(venv.scan(), "error", "version-skew")


def test_a_hidden_copy_is_evidence_of_skew_in_a_published_wheel(venv):
    install(venv, [STOP], hidden=[STOP])
    only(venv.scan(), "error", "version-skew")


def test_a_copy_in_a_neighbouring_library_is_too(venv):
    library(venv / "flow/libflow_extra.so", defines=[STOP])
    install(venv, [STOP])
    assert detail(only(venv.scan(), "error", "version-skew"), "moved") == "now in flow/libflow_extra.so"


def test_symbols_are_checked_even_when_another_library_is_absent(venv):
    install(venv, [STOP, "av_open"], links=["libavcodec.so.99"], init="")
    report = venv.scan()
    assert verdicts(report) == [("error", "version-skew"), ("warning", "missing-library")]
    assert report.findings[0].missing == [STOP]


def test_but_not_when_the_absent_library_is_the_frameworks_own_other_half(venv):
    install(venv, ["_ZN4flow4cuda6streamEv"], links=["libflow_cuda.so"], init="")
    only(venv.scan(), "warning", "missing-library")


def test_a_stray_file_with_its_own_code_in_the_frameworks_namespace_is_no_skew(venv):
    library(venv / "plugin/libselftest.so", links=["libflow_cpu.so"], calls=["_ZN4flow6plugin7Decoder4initEv"])
    install(venv, [RUN_WITH_INT])
    assert verdicts(venv.scan()) == []


def test_a_required_package_with_another_soname(conda):
    conda.add("icu", "75.1", [library(conda.path / "lib/libicuuc.so.975")])
    module(conda / f"pkg/_ext{SUFFIX}", links=["libicuuc.so.973"])
    conda.add("pyicu", "2.13", [conda / "pkg"], depends=["icu >=73.2,<74.0a0"])
    assert (
        commands(only(conda.scan(), "error", "version-skew"))[0]
        == f"conda install --prefix {conda.path} 'icu>=73.2,<74.0a0'"
    )
