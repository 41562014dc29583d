import pytest

from tests.support.elf import library, module, program
from tests.support.environments import SUFFIX, Site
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


def test_a_package_that_brings_both_copies_has_made_its_own_choice(venv):
    for name, soname in (("_a", "libiomp5.so"), ("_b", "libomp.so")):
        module(venv / f"pkg/{name}{SUFFIX}", links=[library(venv / f"pkg/{soname}")], rpath="$ORIGIN")
    venv.install("pkg", init="")
    assert verdicts(venv.scan()) == []


@pytest.mark.parametrize(("suffix", "expected"), [("gnu", [("warning", "duplicate-runtime")]), ("musl", [])])
def test_copies_of_libstdcxx_collide_on_glibc_only(tmp_path, suffix, expected):
    site = Site(tmp_path / "site")
    for name, digits in (("one", "0a1b2c3d"), ("two", "ffffffff")):
        runtime = library(site / f"{name}/libstdc++-{digits}.so.6", arch="x86_64")
        module(
            site / f"{name}/_ext.cpython-311-x86_64-linux-{suffix}.so", links=[runtime], rpath="$ORIGIN", arch="x86_64"
        )
        site.install(name, init="from . import _ext")
    assert verdicts(site.scan(platform="linux-x86_64" + "-musl" * (suffix == "musl"))) == expected


def test_shared_copies_of_a_family_that_is_known_by_its_static_ones_are_fine(venv):
    bundling(venv, "one", "libxml2-0a1b2c3d.so.2")
    bundling(venv, "two", "libxml2-ffffffff.so.2")
    assert verdicts(venv.scan()) == []


@pytest.mark.parametrize(
    ("defines", "text", "expected"),
    [(["xmlFreeDoc"], ["21206"], True), ([], ["21206"], False), (["xmlFreeDoc"], ["21206", "20914"], False)],
    ids=["a copy", "only a number", "no certain version"],
)
def test_a_static_copy_needs_both_its_symbol_and_one_version(venv, defines, text, expected):
    module(venv / f"one/_ext{SUFFIX}", defines=["xmlFreeDoc"], text=["21308"])
    venv.install("one", init="", requires=["two"])
    module(venv / f"two/_ext{SUFFIX}", defines=defines, text=text)
    venv.install("two", init="")
    assert verdicts(venv.scan()) == [("warning", "duplicate-runtime")] * expected


def test_a_package_that_cannot_load_collides_with_nothing(venv):
    bundling(venv, "one", "libiomp5.so")
    module(venv / f"two/_ext{SUFFIX}", links=[library(venv / "two/libomp.so"), "libabsent.so"], rpath="$ORIGIN")
    venv.install("two", init="from . import _ext")
    only(venv.scan(), "error", "missing-library")


@pytest.mark.parametrize(("others", "expected"), [([], [("warning", "duplicate-runtime")]), (["libmore.so"], [])])
def test_a_wheels_one_main_library_is_taken_to_be_opened(venv, others, expected):
    bundling(venv, "one", "libiomp5.so")
    for name in ["libomp.so", *others]:
        library(venv / f"two/{name}")
    venv.install("two", init="")
    assert verdicts(venv.scan()) == expected


def test_no_python_code_opens_the_library_of_a_conda_package(conda):
    bundling(conda, "one", "libiomp5.so")
    conda.add("llvm-openmp", "18", [library(conda.path / "lib/libomp.so")])
    assert verdicts(conda.scan()) == []


def test_a_package_with_several_modules_collides_too(venv):
    bundling(venv, "one", "libiomp5.so")
    module(venv / f"two/_other{SUFFIX}")
    bundling(venv, "two", "libomp.so")
    only(venv.scan(), "warning", "duplicate-runtime")


def test_a_program_has_a_process_of_its_own(venv):
    bundling(venv, "one", "libiomp5.so")
    runtime = library(venv.path / "lib/libomp.so")
    program(venv / "two/tool", links=[runtime], rpath=runtime.parent)
    venv.install("two", init="")
    assert verdicts(venv.scan()) == []


def test_each_of_many_copies_is_named_in_the_one_finding(venv):
    for number in range(10):
        bundling(venv, f"user{number}", "libomp.so")
    bundling(venv, "worse", "libiomp5.so")
    assert len(only(venv.scan(), "warning", "duplicate-runtime").files) == 11
