"""Which causes a scan imports and asks."""

import subprocess
import sys

import pytest

from envaudit._diagnosis.registry import cause_modules, cause_types, checks_in
from envaudit._diagnosis.schedule import CHECKS_ONLY_IF, has_no_check
from envaudit._rules.subjects.failure import CAUSE_IDS
from tests.support.elf import module
from tests.support.environments import SUFFIX

SCAN_AND_LIST_MODULES = "import envaudit, sys; print(envaudit.scan(sys.argv[1]).findings[0].rule, *sys.modules)"


@pytest.mark.parametrize("name", CHECKS_ONLY_IF)
def test_only_a_module_without_a_check_is_never_due(name):
    assert name in cause_modules()
    assert bool(checks_in(name)) == (CHECKS_ONLY_IF[name] is not has_no_check)


def test_the_rule_files_name_every_cause():
    assert list(cause_types()) == CAUSE_IDS


def test_a_scan_with_only_a_note_imports_no_cause_or_reader_that_it_does_not_need(venv):
    module(venv / f"pkg/_ext{SUFFIX}", runpath="$ORIGIN/gone")
    venv.install("pkg", init="from . import _ext")
    command = [sys.executable, "-c", SCAN_AND_LIST_MODULES, venv.path]
    rule, *imported = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert rule == "dead-rpath"
    unneeded = [f"_diagnosis.causes.{name}" for name in CHECKS_ONLY_IF] + ["_formats.macho", "_formats.pe"]
    assert [name for name in unneeded if f"envaudit.{name}" in imported] == []
