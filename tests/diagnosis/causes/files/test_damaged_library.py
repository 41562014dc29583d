import pytest

import envaudit
from tests.support.elf import library, module
from tests.support.environments import SUFFIX
from tests.support.reports import only, rules
from tests.support.tools import needs_glibc

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12345\n"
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
