import pytest

import envaudit
from tests.support.elf import library
from tests.support.reports import rules, verdicts
from tests.support.tools import needs_glibc

pytestmark = needs_glibc


@pytest.mark.parametrize(
    ("runpath", "expected"),
    [
        ("$ORIGIN:", ["unsafe-rpath"]),
        ("lib", ["unsafe-rpath"]),
        ("{open}", ["unsafe-rpath"]),
        ("{open}/to-be-made", ["unsafe-rpath"]),
        ("$ORIGIN/gone", ["dead-rpath"]),
        ("/usr/gone", ["dead-rpath"]),
        ("/usr/lib", ["absolute-rpath"]),
        ("$ORIGIN:${{ORIGIN}}/..", []),
    ],
)
def test_each_entry_gets_one_note_at_most(tmp_path, runpath, expected):
    (tmp_path / "open").mkdir()
    (tmp_path / "open").chmod(0o777)
    report = envaudit.scan(library(tmp_path / "app/libx.so", runpath=runpath.format(open=tmp_path / "open")))
    assert (rules(report), verdicts(report)) == (expected, [])


def test_conda_writes_its_own_prefix_on_purpose(conda):
    conda.add("x", "1", [library(conda.path / "lib/libx.so", rpath=str(conda.path / "lib"))])
    assert conda.scan().findings == []
