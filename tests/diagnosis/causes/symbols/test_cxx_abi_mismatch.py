import subprocess

import pytest

import envaudit
from tests.support.elf import library, linked_against
from tests.support.reports import only
from tests.support.tools import needs_glibc, tool

pytestmark = needs_glibc
OLD, NEW = "-D_GLIBCXX_USE_CXX11_ABI=0", "-D_GLIBCXX_USE_CXX11_ABI=1"
FUNCTIONS = {
    "parameter": ("void take(const std::string&)", "{}", 'lib::take("")'),
    "abi tag": ("std::string give()", '{ return ""; }', "lib::give()"),
    "container": ("void all(std::vector<std::string>, std::list<int>*)", "{}", "lib::all({}, nullptr)"),
}


def build(tmp_path, function, provider_flag, user_flag):
    declaration, body, call = FUNCTIONS[function]
    start = "#include <list>\n#include <string>\n#include <vector>\n"
    (tmp_path / "lib.cc").write_text(f"{start}namespace lib {{ {declaration} {body} }}")
    (tmp_path / "user.cc").write_text(f"{start}namespace lib {{ {declaration}; }} void use() {{ {call}; }}")
    compiler = [tool("g++"), "-shared", "-fPIC"]
    subprocess.run([*compiler, provider_flag, "lib.cc", "-o", "liblib.so"], check=True)
    link = ["-Wl,--no-as-needed", "-L.", "-llib", "-Wl,-rpath,$ORIGIN"]
    subprocess.run([*compiler, user_flag, "user.cc", "-o", "libuser.so", *link], check=True)


@pytest.mark.parametrize(("provider_flag", "user_flag"), [(OLD, NEW), (NEW, OLD)])
@pytest.mark.parametrize("function", FUNCTIONS)
def test_the_flag_in_the_fix_is_the_providers(tmp_path, function, provider_flag, user_flag):
    build(tmp_path, function, provider_flag, user_flag)
    found = only(envaudit.scan(tmp_path), "error", "cxx-abi-mismatch")
    assert found.remediations[0].summary == f"rebuild libuser.so with {provider_flag}"


def test_the_same_abi_is_fine(tmp_path):
    build(tmp_path, "parameter", OLD, OLD)
    assert envaudit.scan(tmp_path).findings == []


LIBSTDCXX = "_ZN3lib4takeERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
LIBCXX = "_ZN3lib4takeERKNSt3__112basic_stringIcNS0_11char_traitsIcEENS0_9allocatorIcEEEE"


@pytest.mark.parametrize(
    ("has", "wants", "flag"),
    [(LIBSTDCXX, LIBCXX, "-stdlib=libstdc++"), (LIBCXX, LIBSTDCXX, "-stdlib=libc++")],
    ids=["libc++", "libstdc++"],
)
def test_libcxx_against_libstdcxx(tmp_path, has, wants, flag):
    library(
        tmp_path / "libuser.so",
        links=[library(tmp_path / "liblib.so", defines=[has])],
        calls=[wants],
        runpath="$ORIGIN",
    )
    assert flag in only(envaudit.scan(tmp_path), "error", "cxx-abi-mismatch").remediations[0].summary


def test_another_parameter_list_is_not_the_abi(tmp_path):
    provider = library(tmp_path / "liblib.so", defines=["_ZN3lib4takeERKSsi"])
    library(tmp_path / "libuser.so", links=[provider], calls=[LIBSTDCXX], runpath="$ORIGIN")
    only(envaudit.scan(tmp_path), "error", "version-skew")


def test_the_recorded_provider_is_the_only_suspect(tmp_path):
    library(tmp_path / "libcore.so", versions={"CORE_1": ["other"]})
    twin = library(tmp_path / "libtwin.so", defines=[LIBCXX])
    links = [linked_against("libcore.so", versions={"CORE_1": [LIBSTDCXX]}), twin]
    library(tmp_path / "libuser.so", links=links, calls=[LIBSTDCXX], runpath="$ORIGIN")
    only(envaudit.scan(tmp_path), "error", "version-skew")


def test_another_abi_tag_of_the_librarys_own_is_not_the_standard_librarys(tmp_path):
    provider = library(tmp_path / "liblib.so", defines=["_ZN3lib4giveB5cxx11B2v2Ev", "_ZN3lib4giveIiEEvv"])
    library(tmp_path / "libuser.so", links=[provider], calls=["_ZN3lib4giveB5cxx11Ev"], runpath="$ORIGIN")
    only(envaudit.scan(tmp_path), "error", "version-skew")


def test_the_library_that_the_linker_dropped_for_having_no_matching_symbol(tmp_path):
    build(tmp_path, "parameter", OLD, NEW)
    command = ["g++", "-shared", "-fPIC", NEW, "user.cc", "-o", "libuser.so", "-Wl,--as-needed", "-L.", "-llib"]
    subprocess.run(command, check=True)
    first, second = only(envaudit.scan("."), "error", "cxx-abi-mismatch").remediations[:2]
    assert (first.summary, second.summary.partition(";")[0]) == (
        f"rebuild libuser.so with {OLD}",
        "also link with -L. -llib",
    )
