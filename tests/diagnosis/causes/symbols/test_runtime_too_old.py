from tests.support.elf import library, linked_against, module
from tests.support.environments import SUFFIX, Site
from tests.support.macho import bundle
from tests.support.reports import commands, detail, only
from tests.support.tools import tool


def needing(site, soname, version, symbol):
    module(site / f"pkg/_ext{SUFFIX}", links=[linked_against(soname, versions={version: [symbol]})], calls=[symbol])
    site.install("pkg", init="from . import _ext")


def test_a_wheel_for_a_newer_glibc(venv):
    needing(venv, "libc.so.6", "GLIBC_2.99", "from_the_future")
    assert "GLIBC_2.99' not found" in venv.run("import pkg")
    found = only(venv.scan(), "error", "runtime-too-old")
    assert found.missing == ["GLIBC_2.99"]
    assert detail(found, "has").startswith("up to GLIBC_2.")


def test_condas_old_libstdcxx_hides_the_systems_newer_one(conda):
    tool("g++")
    conda.add(
        "libstdcxx-ng", "4.8.5", [library(conda.path / "lib/libstdc++.so.6", versions={"GLIBCXX_3.4.19": ["old"]})]
    )
    needing(conda, "libstdc++.so.6", "GLIBCXX_3.4.20", "_ZSt24__throw_out_of_range_fmtPKcz")
    found = only(conda.scan(), "error", "runtime-too-old")
    assert "libstdc++.so.6" in detail(found, "hides")
    assert detail(found, "tags").startswith("it needs manylinux_2_24")
    assert commands(found) == [f"conda install --yes --prefix {conda.path} 'libstdcxx-ng>4.8.5'"]


def test_a_version_that_the_system_has_is_fine(venv):
    needing(venv, "libc.so.6", "GLIBC_2.17", "clock_gettime")
    assert venv.scan().findings == []


def test_a_symbol_that_is_missing_from_a_version_which_exists(venv):
    needing(venv, "libc.so.6", "GLIBC_2.17", "from_the_future")
    assert only(venv.scan(), "error", "runtime-too-old").missing == ["GLIBC_2.17", "from_the_future"]


def test_the_newest_version_that_it_has_is_of_the_series_that_is_needed(conda):
    versions = {"CXXABI_1.3.7": ["old"], "GLIBCXX_3.4.19": ["older"]}
    conda.add("libstdcxx-ng", "4.8.5", [library(conda.path / "lib/libstdc++.so.6", versions=versions)])
    needing(conda, "libstdc++.so.6", "CXXABI_1.3.99", "new")
    assert detail(only(conda.scan(), "error", "runtime-too-old"), "has") == "up to CXXABI_1.3.7"


def test_a_library_that_the_runtime_lacks_may_hold_the_symbol(conda):
    runtime = library(conda.path / "lib/libgomp.so.1", versions={"GOMP_1.0": ["old"]}, links=["libabsent.so"])
    conda.add("libgomp", "1", [runtime])
    needing(conda, "libgomp.so.1", "GOMP_1.0", "new")
    only(conda.scan(), "error", "missing-library")


def test_no_arm64_mac_is_older_than_macos_11(tmp_path):
    site = Site(tmp_path / "site", tag="cp311-cp311-macosx_10_9_universal2")
    bundle(site / "pkg/_ext.abi3.so", oldest="11.0")
    site.install("pkg", init="")
    assert site.scan(platform="macos-arm64").findings == []
