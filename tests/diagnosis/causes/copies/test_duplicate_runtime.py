import pytest

from tests.support.elf import library, module
from tests.support.environments import SUFFIX
from tests.support.reports import detail, only, rules, verdicts


def bundling(venv, name, soname):
    module(
        venv / f"{name}/_ext{SUFFIX}", links=[library(venv / f"{name}.libs/{soname}")], rpath=f"$ORIGIN/../{name}.libs"
    )
    venv.install(name, init="from . import _ext")


def test_intels_and_llvms_openmp_collide(venv):
    bundling(venv, "one", "libiomp5.so")
    bundling(venv, "two", "libomp-0a1b2c3d.so")
    assert "OMP Error #15" in detail(only(venv.scan(), "warning", "duplicate-runtime"), "why")


@pytest.mark.parametrize("names", [("libgomp-0a1b2c3d.so.1", "libgomp-ffffffff.so.1"), ("libomp.so", "libomp.so")])
def test_gnu_openmp_lives_with_itself_and_one_soname_loads_once(venv, names):
    bundling(venv, "one", names[0])
    bundling(venv, "two", names[1])
    assert rules(venv.scan()) == ["duplicate-library"]


@pytest.mark.parametrize(
    ("version", "requires", "expected"), [("21206", ["one"], True), ("21307", ["one"], False), ("21206", [], False)]
)
def test_static_copies_collide_if_they_differ_and_one_package_uses_the_other(venv, version, requires, expected):
    module(venv / f"one/_ext{SUFFIX}", defines=["xmlFreeDoc"], text=["21308"])
    venv.install("one", init="")
    module(venv / f"two/_ext{SUFFIX}", defines=["xmlFreeDoc"], text=[version])
    venv.install("two", init="", requires=requires)
    assert verdicts(venv.scan()) == [("warning", "duplicate-runtime")] * expected
