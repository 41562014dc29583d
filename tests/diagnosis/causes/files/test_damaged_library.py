import pytest

import envaudit
from tests.support.elf import library, module, program
from tests.support.environments import SUFFIX
from tests.support.reports import only, rules, verdicts
from tests.support.tools import needs_glibc

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12345\n"
SCRIPT = b"INPUT(libcore.so.1)\n"
DAMAGE = {
    "cut off": lambda data: data[:700],
    "empty": lambda data: b"",
    "Git LFS": lambda data: POINTER,
    "not a native library": lambda data: bytes(len(data)),
}


@pytest.mark.parametrize("reason", DAMAGE)
@pytest.mark.parametrize("name", [f"_ext{SUFFIX}", "libcore.so.1"], ids=["module", "library"])
def test_a_damaged_file_that_is_loaded_is_one_error(venv, name, reason):
    module(
        venv / f"pkg/_ext{SUFFIX}",
        links=[library(venv / "pkg/libcore.so.1", defines=["f"])],
        calls=["f"],
        runpath="$ORIGIN",
    )
    venv.install("pkg", init="from . import _ext")
    (venv / f"pkg/{name}").write_bytes(DAMAGE[reason]((venv / f"pkg/{name}").read_bytes()))
    assert venv.run("import pkg")
    found = only(venv.scan(), "error", "damaged-library")
    assert found.message.startswith(name) and reason in found.message


def test_a_linker_script_is_damaged_only_if_something_loads_it(venv):
    venv.write("pkg/libcore.so", "/* GNU ld script */\nINPUT(libcore.so.1)\n")
    module(venv / f"pkg/_ext{SUFFIX}")
    venv.install("pkg", init="from . import _ext")
    assert venv.scan().findings == []
    module(venv / f"pkg/_ext{SUFFIX}", links=["libcore.so"], runpath="$ORIGIN")
    assert "linker script" in only(venv.scan(), "error", "damaged-library").message


@needs_glibc
def test_the_scan_goes_on_after_a_damaged_file(tmp_path):
    (tmp_path / "liba.so").write_bytes(b"\x7fELF" + bytes(100))
    library(tmp_path / "libb.so", links=["libabsent.so"])
    assert rules(envaudit.scan(tmp_path)) == ["damaged-library", "missing-library"]


def test_a_program_in_place_of_a_library_is_named_as_such(venv):
    program(venv / "pkg/libcore.so")
    module(venv / f"pkg/_ext{SUFFIX}", links=["libcore.so"], runpath="$ORIGIN")
    venv.install("pkg", init="from . import _ext")
    assert "cannot dynamically load" in venv.run("import pkg")
    assert "is an executable" in only(venv.scan(), "error", "damaged-library").message


@pytest.mark.parametrize(
    ("content", "has_whole_copy", "is_the_cause"), [(b"", False, True), (b"", True, False), (SCRIPT, False, False)]
)
def test_a_packages_own_copy_off_the_path_is_the_cause_only_if_every_copy_is_damaged(
    venv, content, has_whole_copy, is_the_cause
):
    module(venv / f"pkg/_ext{SUFFIX}", links=["libcore.so"])
    venv.write("pkg/lib/libcore.so").write_bytes(content)
    if has_whole_copy:
        library(venv / "pkg/spare/libcore.so")
    venv.install("pkg", init="from . import _ext")
    (error,) = [rule for severity, rule in verdicts(venv.scan()) if severity == "error"]
    assert (error == "damaged-library") == is_the_cause


def test_a_linker_script_is_damaged_where_it_stands_for_a_module_or_is_the_target(venv, tmp_path):
    venv.write(f"pkg/_ext{SUFFIX}").write_bytes(SCRIPT)
    venv.install("pkg", init="from . import _ext")
    only(venv.scan(), "error", "damaged-library")
    library(tmp_path / "lib/libcore.so.1")
    (tmp_path / "lib/libcore.so").write_bytes(SCRIPT)
    assert envaudit.scan("lib").findings == []
    only(envaudit.scan("lib/libcore.so"), "error", "damaged-library")
