import envaudit
from tests.support.elf import library
from tests.support.reports import only
from tests.support.tools import needs_glibc, tool

pytestmark = needs_glibc


def test_the_flags_name_every_library_that_is_needed_and_a_run_path(tmp_path):
    library(tmp_path / "app/lib/liba.so", defines=["a_run"])
    library(tmp_path / "app/lib/libb.so.2", defines=["b_run"])
    library(tmp_path / "app/libuser.so", calls=["a_run", "b_run"])
    flags = only(envaudit.scan("app"), "error", "underlinked").remediations[0].summary.split()[2:]
    assert flags == ["-Lapp/lib", "-la", f"-Wl,-rpath,{tmp_path}/app/lib", "-l:libb.so.2"]


def test_cxx_code_that_was_linked_as_c_needs_libstdcxx(tmp_path):
    tool("g++")
    found = only(
        envaudit.scan(library(tmp_path / "libuser.so", calls=["__gxx_personality_v0"])), "error", "underlinked"
    )
    assert found.remediations[0].summary == "link with -lstdc++"


def test_a_library_that_has_only_some_of_the_symbols_is_no_cure(tmp_path):
    library(tmp_path / "liba.so", defines=["a_run"])
    library(tmp_path / "libuser.so", calls=["a_run", "nowhere"])
    only(envaudit.scan(tmp_path), "error", "missing-symbol")


def test_one_library_that_has_all_the_symbols_is_preferred_to_several(tmp_path):
    library(tmp_path / "liba.so", defines=["a_run"])
    library(tmp_path / "libboth.so", defines=["a_run", "b_run"])
    library(tmp_path / "libuser.so", calls=["a_run", "b_run"])
    assert only(envaudit.scan(tmp_path), "error", "underlinked").related == ["libboth.so"]


def test_a_library_whose_symbols_the_others_have_is_not_advised(tmp_path):
    for name, defines in {"x": "abc", "y": "bcdef", "z": "ag"}.items():
        library(tmp_path / f"lib{name}.so", defines=list(defines))
    library(tmp_path / "libuser.so", calls=list("abcdefg"))
    assert only(envaudit.scan(tmp_path), "error", "underlinked").related == ["liby.so", "libz.so"]
