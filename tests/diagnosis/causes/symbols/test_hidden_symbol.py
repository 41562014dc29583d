import pytest

import envaudit
from tests.support.elf import library, linked_against, module
from tests.support.reports import cli, only, rules
from tests.support.tools import needs_glibc

pytestmark = needs_glibc


def build(tmp_path, flags=()):
    core = library(tmp_path / "libcore.so", hidden=["secret"], flags=flags)
    library(tmp_path / "libuser.so", links=[core], calls=["secret"], runpath="$ORIGIN")


def test_a_symbol_that_is_there_but_not_exported(tmp_path):
    build(tmp_path)
    found = only(envaudit.scan(tmp_path), "error", "hidden-symbol")
    assert (found.missing, found.related) == (["secret"], ["libcore.so"])


def test_a_stripped_library_cannot_show_it(tmp_path):
    build(tmp_path, ["--strip-all"])
    only(envaudit.scan(tmp_path), "error", "missing-symbol")


def test_lief_says_nothing_on_stderr(tmp_path):
    build(tmp_path)
    done = cli("scan", tmp_path)
    assert ("hidden-symbol" in done.stdout, done.stderr) == (True, "")


def test_a_private_namesake_among_many_missing_symbols_is_chance(tmp_path):
    core = library(tmp_path / "libcore.so", hidden=["alpha"])
    library(tmp_path / "libuser.so", links=[core], calls=["alpha", "beta", "delta"], runpath="$ORIGIN")
    only(envaudit.scan(tmp_path), "error", "missing-symbol")


def test_an_absent_library_may_export_what_a_present_one_hides(tmp_path):
    core = library(tmp_path / "libcore.so", hidden=["secret"])
    library(tmp_path / "libuser.so", links=[core, "libabsent.so"], calls=["secret"], runpath="$ORIGIN")
    only(envaudit.scan(tmp_path), "error", "missing-library")


def test_only_a_library_that_it_links_itself_can_be_meant(tmp_path):
    middle = library(tmp_path / "libmiddle.so", links=[library(tmp_path / "libcore.so", hidden=["secret"])])
    library(tmp_path / "libuser.so", links=[middle], calls=["secret"], rpath="$ORIGIN")
    only(envaudit.scan(tmp_path), "error", "missing-symbol")


def test_the_recorded_provider_is_the_only_suspect(tmp_path):
    library(tmp_path / "libcore.so", versions={"CORE_1": ["other"]})
    links = [
        linked_against("libcore.so", versions={"CORE_1": ["secret"]}),
        library(tmp_path / "libx.so", hidden=["secret"]),
    ]
    library(tmp_path / "libuser.so", links=links, calls=["secret"], runpath="$ORIGIN")
    only(envaudit.scan(tmp_path), "error", "version-skew")


@pytest.mark.parametrize(("build", "rule"), [(module, "hidden-symbol"), (library, "missing-symbol")])
def test_a_wheels_own_library_may_hide_it_but_a_file_that_nothing_loads_is_not_looked_into(venv, build, rule):
    core = library(venv / "pkg/libcore.so", hidden=["secret"])
    build(venv / "pkg/_ext.so", links=[core], calls=["secret"], runpath="$ORIGIN")
    venv.install("pkg", init="")
    assert rules(venv.scan()) == [rule]


def test_a_package_that_the_user_built_may_use_what_another_hides(venv):
    core = library(venv / "flow/libcore.so", hidden=["secret"])
    venv.install("flow", init="")
    module(venv / "pkg/_ext.so", links=[core], calls=["secret"], runpath="$ORIGIN/../flow")
    info = venv.install("pkg", init="from . import _ext")
    (info / "direct_url.json").write_text('{"url": "file:///project", "dir_info": {}}')
    only(venv.scan(), "error", "hidden-symbol")
