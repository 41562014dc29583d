import envaudit
from tests.support.elf import library
from tests.support.reports import cli, only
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
