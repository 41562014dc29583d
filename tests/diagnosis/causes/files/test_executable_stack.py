import pytest

import envaudit
from sample_envs.toolchain import HOST_ARCH
from tests.support.elf import library, module, program
from tests.support.environments import SUFFIX
from tests.support.reports import commands, only, rules, verdicts
from tests.support.roots import LIB, make_root


def scan(venv, tmp_path, glibc, stack, **variables):
    """With a stub for libc on the search path, which says what release it is."""
    library(tmp_path / "glibc/libc.so.6", versions={f"GLIBC_{glibc}": ["marker"]})
    module(venv / f"pkg/_ext{SUFFIX}", flags=["-z", stack])
    venv.install("pkg", init="from . import _ext")
    venv.python.unlink()
    (venv.path / "pyvenv.cfg").write_text(f"home = {tmp_path}\n")
    program(venv.python, defines=["PyModuleDef_Init"])
    return venv.scan(env={"LD_LIBRARY_PATH": str(tmp_path / "glibc"), **variables})


def test_glibc_2_41_refuses_it(venv, tmp_path):
    assert (
        "this system's glibc refuses"
        in only(scan(venv, tmp_path, "2.41", "execstack"), "error", "executable-stack").message
    )


@pytest.mark.parametrize(("glibc", "variables"), [("2.39", {}), ("2.42", {"GLIBC_TUNABLES": "glibc.rtld.execstack=2"})])
def test_where_it_is_allowed_it_is_a_note(venv, tmp_path, glibc, variables):
    report = scan(venv, tmp_path, glibc, "execstack", **variables)
    assert (rules(report), verdicts(report)) == (["executable-stack"], [])


def test_an_ordinary_stack_is_fine(venv, tmp_path):
    assert scan(venv, tmp_path, "2.41", "noexecstack").findings == []


def test_musl_never_refuses_it(tmp_path):
    path = library(tmp_path / "libx.so", flags=["-z", "execstack"])
    assert envaudit.scan(path, platform=f"linux-{HOST_ARCH}-musl").findings == []


@pytest.mark.parametrize("has_patchelf", [False, True])
def test_patchelf_is_installed_first_where_the_system_lacks_it(tmp_path, has_patchelf):
    site = make_root(tmp_path / "root", "ID=debian\nVERSION_ID=13\n")
    library(tmp_path / "root" / LIB / "libc.so.6", versions={"GLIBC_2.41": ["marker"]})
    module(site / f"pkg/_ext{SUFFIX}", flags=["-z", "execstack"])
    site.install("pkg", init="from . import _ext")
    if has_patchelf:
        (tmp_path / "root/usr/bin/patchelf").touch()
    patch = commands(only(envaudit.scan("/opt/venv", root=tmp_path / "root"), "error", "executable-stack"))[-1]
    assert "--clear-execstack" in patch
    assert ("--no-install-recommends patchelf &&" in patch) != has_patchelf
