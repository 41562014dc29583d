"""tree, symbol and list."""

import subprocess
import sys
from pathlib import Path

import pytest

from envaudit._symbols.query import Query
from tests.support.commands import complaint, run
from tests.support.elf import library, module
from tests.support.environments import SUFFIX
from tests.support.manual import shell_examples

OLD, NEW = "_ZN2tf3getESs", "_ZN2tf3getENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
MSVC = "??0Placeholder@ops@tensorflow@@QEAA@AEBVScope@2@W4DataType@2@@Z"


def test_the_tree_shows_where_each_library_is_found_and_where_one_is_not(venv):
    base_name = library(venv / "pkg/libs/libleaf.so", links=["libmid.so"])
    mid = library(venv / "pkg/libs/libmid.so", links=[base_name, "libabsent.so"], runpath="$ORIGIN")
    module(venv / f"pkg/_ext{SUFFIX}", links=[mid], rpath="$ORIGIN/libs")
    venv.install("pkg", init="from . import _ext")
    by_path = run("tree", venv / f"pkg/_ext{SUFFIX}")
    assert by_path.out.splitlines()[:6] == [
        f"pkg/_ext{SUFFIX}",
        "└── libmid.so => pkg/libs/libmid.so [RPATH]",
        "    ├── libleaf.so => pkg/libs/libleaf.so [RUNPATH]",
        "    │   └── libmid.so => pkg/libs/libmid.so [already loaded]",
        "    └── libabsent.so: not found",
        "          tried pkg/libs/libabsent.so [RUNPATH]",
    ]
    assert run("tree", "pkg._ext", venv.path).out == by_path.out
    branches = run("tree", "libs/libmid.so", venv.path, "--format", "json").json["libraries"]
    assert [branch["depth"] for branch in branches] == [0, 1, 2, 1]
    assert "no native file is called" in complaint("tree", "libother.so", venv.path)


def test_a_symbol_is_shown_with_its_exporter_hider_importer_and_near_misses(tmp_path, glibc_host):
    library(tmp_path / "app/libhas.so", defines=[NEW])
    library(tmp_path / "app/libhides.so", hidden=[NEW])
    library(tmp_path / "app/libwants.so", calls=[NEW])
    library(tmp_path / "app/libnear.so", defines=[OLD, "_ZN2tf3getEi", "_ZN5other3getEv", "_ZN2tf6forgetEv"])
    (found,) = run("symbol", NEW, "app", "--format", "json").json["targets"]
    (use,) = found["symbols"]
    holders = [[holder["file"] for holder in use[role]] for role in ("exported_by", "hidden_in", "imported_by")]
    assert holders == [["app/libhas.so"], ["app/libhides.so"], ["app/libwants.so"]]
    assert [near["difference"] for near in found["near_misses"]] == ["another C++ ABI", "other types", "a similar name"]
    assert "hides  libhides.so" in run("symbol", "tf::get", "app/libhides.so").out
    assert run("symbol", "absent", "app").status == 1


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("tf::get", OLD, True),
        ("tf::get(std::string)", OLD, True),
        ("tf::get(std::string)", NEW, False),
        ("tf::get(std::__cxx11::string)", NEW, True),
        ("tf::get(char const *)", "_ZN2tf3getEPKc", True),
        ("tf::get(char*)", "_ZN2tf3getEPKc", False),
        ("tf::g*", NEW, True),
        ("_ZN2tf3g*", NEW, True),
        ("*[gs]et", OLD, True),
        (OLD, f"_{OLD}", True),
        ("tf::Box::operator()", "_ZN2tf3BoxclEv", True),
        ("tf::max", "_ZN2tf3maxIiEET_S1_", True),
        ("tensorflow::ops::Placeholder::Placeholder", MSVC, True),
        ("tensorflow::ops::Placeholder::Placeholder(tensorflow::Scope const&, tensorflow::DataType)", MSVC, True),
        ("get", OLD, False),
    ],
)
def test_a_name_is_understood_however_it_is_written(text, name, expected):
    query = Query(text)
    assert (query.core in name.lower() and query.matches(name)) == expected


def test_the_list_gives_size_soname_and_family_by_package(venv):
    blas = library(venv / "pkg.libs/libopenblas-1a2b3c4d.so.0")
    venv.install("pkg", init="")
    (package,) = run("list", venv.path, "--format", "json").json["targets"][0]["packages"]
    (file,) = package["files"]
    assert (package["name"], file["size"], file["soname"], file["family"]) == (
        "pkg",
        blas.stat().st_size,
        blas.name,
        "openblas",
    )


def test_the_manual_works_as_written(dali, monkeypatch):
    monkeypatch.chdir(dali.target.parent)
    error = f"{dali.plugin}: undefined symbol: _ZN4dali11start_indexEmmm"
    for arguments in shell_examples("import-errors.md"):
        done = run(*(word for word in arguments if word not in ("<", "error.txt")), stdin=error)
        assert done.status == (1 if arguments[0] == "scan" else 0), done
        assert "dali::start_index(" in done.out


def test_bash_completes_commands_and_choices(glibc_host):
    Path("completion.bash").write_text(run("completion", "bash").out)
    script = """
        envaudit() { "$PYTHON" -m envaudit "$@"; }; env() { local -x "${@:1:3}"; "${@:4}"; }
        . ./completion.bash
        COMP_WORDS=(envaudit scan --format s); COMP_CWORD=3; _envaudit_completion envaudit; echo "${COMPREPLY[@]}"
    """
    done = subprocess.run(
        ["bash", "-c", f"PYTHON={sys.executable}; {script}"], capture_output=True, text=True, check=True
    )
    assert done.stdout == "sarif\n"
