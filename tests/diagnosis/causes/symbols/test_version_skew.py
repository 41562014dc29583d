from pathlib import Path

import pytest

import envaudit
from tests.support.elf import library, linked_against, module
from tests.support.environments import SUFFIX, Site
from tests.support.macho import bundle, dylib
from tests.support.reports import commands, detail, only, rules, verdicts

RUN, RUN_WITH_INT, STOP = "_ZN4flow3runEv", "_ZN4flow3runEi", "_ZN4flow4stopEv"
LAZY = "def start():\n    from . import _ext"


def install(
    venv, calls, requires=("flow>=2.3",), links=(), name="flow", init="import flow\nfrom . import _ext", **exports
):
    core = library(venv / "flow/libflow_cpu.so", **{"defines": [RUN_WITH_INT, "_ZN4flow5startEv"], **exports})
    module(venv / f"flow/_core{SUFFIX}", links=[core], runpath="$ORIGIN")
    venv.write("flow/__init__.py", "from . import _core")
    venv.install(name, "2.5.1", directories=["flow"])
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
    install(venv, [STOP, "av_open"], links=["libavcodec.so.99"], init=LAZY)
    report = venv.scan()
    assert verdicts(report) == [("error", "version-skew"), ("warning", "missing-library")]
    assert report.findings[0].missing == [STOP]


def test_but_not_when_the_absent_library_is_the_frameworks_own_other_half(venv):
    install(venv, ["_ZN4flow4cuda6streamEv"], links=["libflow_cuda.so"], init=LAZY)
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
        == f"conda install --yes --prefix {conda.path} 'icu>=73.2,<74.0a0'"
    )


def plugin_needing(venv, soname, requires=("flow",), init="from . import _ext"):
    module(venv / f"plugin/_ext{SUFFIX}", links=[soname])
    venv.install("plugin", init=init, requires=requires)


@pytest.mark.parametrize(
    ("path", "soname", "needed", "requires", "rule"),
    [
        ("flow/libflow.so.2", True, "libflow.so.1", ["flow"], "version-skew"),
        ("flow/libflow.so.2", True, "libflow.so.1", [], "missing-library"),
        ("flow/libflow.so.2", True, "libflow.so.1", ["flow; extra == 'all'"], "missing-library"),
        ("flow/libflow.so.2", True, "libflow-0a1b2c3d.so.1", ["flow"], "missing-library"),
        ("flow/libflow-0a1b2c3d.so.2", True, "libflow.so.1", ["flow"], "missing-library"),
        ("flow/.dylibs/libflow.so.2", True, "libflow.so.1", ["flow"], "missing-library"),
        ("flow/libother.so", "libflow.so.2", "libflow.so.1", ["flow"], "missing-library"),
        ("flow/libflow.so.1", True, "/build/LIBflow.so.1", ["flow"], "install-name-mismatch"),
    ],
)
def test_another_soname_is_skew_only_as_a_required_packages_own_library(venv, path, soname, needed, requires, rule):
    library(venv / path, soname=soname)
    venv.install("flow", init="")
    plugin_needing(venv, needed, requires)
    assert venv.scan().findings[0].rule == rule


def test_the_users_own_file_may_be_built_on_any_package_but_a_stray_one_is_not(venv, tmp_path):
    library(venv / "flow/libflow.so.2")
    venv.install("flow", init="")
    only(venv.scan(with_=library(tmp_path / "libop.so", links=["libflow.so.1"])), "error", "version-skew")
    module(venv / "loose.so", links=["libflow.so.1"])
    only(venv.scan(), "error", "missing-library")


def test_a_file_that_nothing_loads_may_be_for_another_version(venv):
    library(venv / "flow/libflow.so.2")
    venv.install("flow", init="")
    library(venv / "plugin/libfor_flow1.so", links=["libflow.so.1"])
    venv.install("plugin", init="", requires=["flow"])
    assert verdicts(venv.scan()) == []


def test_two_packages_have_one_finding_however_many_libraries_differ(venv):
    links = [linked_against(f"libflow_{part}.so", versions={"V2": [part]}) for part in ("cpu", "io")]
    for link in links:
        library(venv / f"flow/{link.name}", versions={"V1": ["old"]})
    venv.install("flow", init="")
    module(venv / f"plugin/_ext{SUFFIX}", links=links, calls=["cpu", "io"], runpath="$ORIGIN/../flow")
    venv.install("plugin", init="from . import _ext")
    assert len(only(venv.scan(), "error", "version-skew").related) == 2
    plugin = library(venv.path.parent / "libop.so", links=links, calls=["cpu", "io"], runpath=venv / "flow")
    assert len(verdicts(venv.scan(with_=plugin))) == 3


def test_a_package_is_never_of_another_version_than_itself(venv):
    core = library(venv / "pkg/libcore.so", defines=["core_old"])
    module(venv / f"pkg/_ext{SUFFIX}", links=[core], calls=["core_new"], runpath="$ORIGIN")
    venv.install("pkg", init="from . import _ext")
    only(venv.scan(), "error", "missing-symbol")


def test_what_the_plugins_other_module_defines_is_not_the_frameworks(venv):
    module(venv / f"plugin/_helper{SUFFIX}", defines=["_ZN4flow6helperEv"])
    install(venv, [STOP, "_ZN4flow6helperEv"])
    assert only(venv.scan(), "error", "version-skew").missing == [STOP]


def test_a_dependency_that_has_the_symbols_is_the_provider_though_nothing_links_it(venv):
    library(venv / "flow/libother.so", defines=["unrelated"])
    library(venv / "flow/libsplit.so", defines=["run"])
    venv.install("flow", init="")
    module(venv / f"plugin/_ext{SUFFIX}", calls=["run"])
    venv.install("plugin", init="from . import _ext", requires=["flow"])
    found = only(venv.scan(), "error", "version-skew")
    assert (detail(found, "links"), [one for one in found.details if one.label == "moved"]) == ("flow/libsplit.so", [])


def stray_plugin(venv, calls, **exports):
    library(venv / "plugin/libstray.so", links=["libflow_cpu.so"], calls=calls)
    install(venv, [], **exports)
    return verdicts(venv.scan())


def test_a_file_that_nothing_loads_is_skew_if_the_library_has_the_very_class(venv):
    assert stray_plugin(venv, ["_ZN4flow5Graph4stopEv"], defines=["_ZN4flow5Graph3runEv"]) == [
        ("error", "version-skew")
    ]


def test_but_not_if_some_other_package_could_be_its_host(venv):
    library(venv / "host/libhost.so", defines=["_ZN4flow5Graph4stopEv"])
    venv.install("host", init="")
    assert stray_plugin(venv, ["_ZN4flow5Graph4stopEv"], defines=["_ZN4flow5Graph3runEv"]) == []


def test_a_near_miss_is_evidence_even_beside_an_absent_sibling(venv):
    install(venv, [RUN], links=["libflow_cuda.so"], init=LAZY)
    assert ("error", "version-skew") in verdicts(venv.scan())


def test_a_shared_prefix_with_a_library_of_no_package_is_too_weak_beside_an_absent_one(tmp_path, glibc_host):
    core = library(tmp_path / "libcore.so", defines=["av_old"])
    library(tmp_path / "libuser.so", links=[core, "libabsent.so"], calls=["av_new"], runpath="$ORIGIN")
    only(envaudit.scan(tmp_path), "error", "missing-library")


def test_a_library_that_the_recorded_provider_lacks_may_hold_the_symbol(tmp_path, glibc_host):
    library(tmp_path / "libcore.so", versions={"V1": ["old"]}, links=["libabsent.so"])
    built_with = linked_against("libcore.so", versions={"V1": ["new"]})
    library(tmp_path / "libuser.so", links=[built_with], calls=["new"], runpath="$ORIGIN")
    only(envaudit.scan(tmp_path), "error", "missing-library")


@pytest.mark.parametrize(
    ("absent", "its_version", "is_skew"),
    [("libvlc.so.5", "VLC_1", True), ("libvlc.so.5", "FLOW_2", False), ("libabsent.so", "VLC_1", False)],
)
def test_but_a_system_library_of_another_project_does_not(venv, absent, its_version, is_skew):
    gone = linked_against(absent, versions={its_version: ["draw"]})
    library(venv / "flow/libflow.so", versions={"FLOW_1": ["old"]}, links=[gone], calls=["draw"])
    venv.install("flow", init="")
    built_with = linked_against("libflow.so", versions={"FLOW_1": ["new"]})
    module(venv / f"plugin/_ext{SUFFIX}", links=[built_with], calls=["new"], runpath="$ORIGIN/../flow")
    venv.install("plugin", init="from . import _ext", requires=["flow"])
    assert (("error", "version-skew") in verdicts(venv.scan())) == is_skew


def linked_to(tmp_path, calls, **libraries):
    links = [library(tmp_path / f"lib{name}.so", defines=defines) for name, defines in libraries.items()]
    library(tmp_path / "libuser.so", links=links, calls=calls, runpath="$ORIGIN")
    return detail(only(envaudit.scan(tmp_path), "error", "version-skew"), "links")


def test_the_library_with_a_near_miss_is_likelier_than_one_with_only_the_namespace(tmp_path, glibc_host):
    assert linked_to(tmp_path, [RUN], one=[STOP, "_ZN4flow3run5innerEv"], two=[RUN_WITH_INT]) == "libtwo.so"


def test_the_library_that_supplies_the_rest_of_the_namespace_is_likelier_too(tmp_path, glibc_host):
    assert linked_to(tmp_path, ["av_new", "av_used"], one=["av_other"], two=["av_used"]) == "libtwo.so"


def test_the_c_library_is_no_suspect_for_a_prefix_that_it_shares(tmp_path, glibc_host):
    library(tmp_path / "libuser.so", links=["libc.so.6"], calls=["posix_of_our_own"])
    only(envaudit.scan(tmp_path), "error", "missing-symbol")


def test_neither_is_the_failing_file_itself_in_a_cycle(tmp_path, glibc_host):
    other = library(tmp_path / "libother.so", links=["libuser.so"], runpath="$ORIGIN")
    library(tmp_path / "libuser.so", links=[other], defines=["own_old"], calls=["own_new"], runpath="$ORIGIN")
    only(envaudit.scan(tmp_path), "error", "missing-symbol")


def test_nor_what_the_interpreter_itself_has_loaded(venv):
    module(venv / f"pkg/_ext{SUFFIX}", calls=["inflateSomethingNew", "XML_SomethingNew"])
    venv.install("pkg", init="from . import _ext")
    only(venv.scan(), "error", "missing-symbol")


@pytest.mark.parametrize(
    ("file", "install_name", "is_users", "is_skew"),
    [
        ("flow/_core.so", "out/libcore.dylib", False, True),
        ("flow/_core.so", "out/libcore.dylib", True, False),
        ("flow/_core.so", "@rpath/_core.so", False, False),
        ("flow/_plain.so", "out/libcore.dylib", False, False),
        ("plugin/_core.so", "out/libcore.dylib", False, False),
    ],
)
def test_a_changed_install_name_is_skew_only_in_another_packages_module(
    tmp_path, file, install_name, is_users, is_skew
):
    site = Site(tmp_path / "site", tag="cp311-cp311-macosx_11_0_arm64")
    name = dylib(site / file, install_name=install_name, defines=["PyInit__core"]).name
    site.install("flow", init="")
    plugin = bundle((tmp_path if is_users else site / "plugin") / "_ext.so", imports={f"@rpath/{name}": []})
    site.install("plugin", init="")
    assert ("version-skew" in rules(site.scan(with_=[plugin] * is_users))) == is_skew


def test_the_neighbour_is_of_the_providers_package(venv):
    library(venv / "extra/libextra.so", defines=[STOP])
    venv.install("extra", init="")
    install(venv, [STOP], requires=["extra", "flow"])
    assert [Path(path).name for path in only(venv.scan(), "error", "version-skew").related] == ["libflow_cpu.so"]


def test_a_version_that_is_missing_has_no_neighbour_and_a_recorded_symbol_is_never_the_plugins_own(venv):
    library(venv / "flow/libextra.so")
    library(venv / "flow/libflow.so", versions={"V1": ["old"]})
    venv.install("flow", init="")
    module(venv / f"plugin/_other{SUFFIX}", defines=["new"])
    for version, missing in (("V2", "V2"), ("V1", "new")):
        built_with = linked_against("libflow.so", versions={version: ["new"]})
        module(venv / f"plugin/_ext{SUFFIX}", links=[built_with], calls=["new"], runpath="$ORIGIN/../flow")
        venv.install("plugin", init="from . import _ext")
        found = only(venv.scan(), "error", "version-skew")
        assert (found.missing, len(found.related)) == ([missing], 1)


def test_only_imports_of_the_same_namespace_point_to_a_supplier(tmp_path, glibc_host):
    assert linked_to(tmp_path, ["av_new", "used"], one=["used"], two=["av_other"]) == "libtwo.so"


@pytest.mark.parametrize(("directory", "rule"), [("store.libs", "version-skew"), ("pkg.libs", "missing-library")])
def test_a_wheel_may_count_on_the_copy_that_another_wheel_bundles(venv, directory, rule):
    library(venv / "store.libs/libhdf5-9f9f9f9f.so.310")
    venv.install("store", "2.0", "")
    module(venv / f"pkg/_ext{SUFFIX}", links=["libhdf5-1a2b3c4d.so.310"], rpath=f"$ORIGIN/../{directory}")
    venv.install("pkg", init="from . import _ext", requires=["store"])
    assert venv.run("import pkg")
    only(venv.scan(), "error", rule)
