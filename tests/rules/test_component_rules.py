"""Rules about components, and the upstream versions in `list` and in findings."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import run
from tests.support.components import webp
from tests.support.elf import library, module
from tests.support.environments import SUFFIX
from tests.support.manual import PROJECT, blocks
from tests.support.reports import detail, finding


@pytest.fixture
def copies(venv):
    for name, version in (("imaging", 0x10301), ("maps", 0x10302)):
        library(venv / f"{name}.libs/libwebp-{version:08x}.so.7.1.7", source=webp(version))
        venv.install(name, init="")
    module(venv / f"vision/_ext{SUFFIX}", defines=["WebPGetInfo"])
    venv.install("vision", init="")
    return venv


def test_the_manuals_rule_finds_only_the_old_copy(copies):
    Path("rule.yaml").write_text(blocks("components.md", "yaml")[0])
    found = finding(copies.scan(rules="rule.yaml"), "acme/no-old-libwebp")
    assert found.message == "imaging carries libwebp 1.3.1 in imaging.libs/libwebp-00010301.so.7.1.7"


def test_the_example_also_warns_of_a_copy_without_a_version(copies):
    report = copies.scan(rules=PROJECT / "rules/examples/no-vulnerable-libwebp.yaml")
    verdicts = [(found.severity, found.package.name) for found in report.findings if found.severity != "note"]
    assert verdicts == [("error", "imaging"), ("warning", "vision")]


def test_two_libraries_in_one_file_have_fingerprints_of_their_own(venv):
    module(venv / f"pkg/_ext{SUFFIX}", defines=["WebPGetInfo", "DGifGetLine"])
    venv.install("pkg", init="")
    Path("rule.yaml").write_text(
        "version: 1\nrules: [{id: a, severity: error, for: component, match: {linked: static}, message: x}]"
    )
    assert len({found.fingerprint for found in venv.scan(rules="rule.yaml").findings}) == 2


def test_list_says_what_each_file_is_or_has(copies):
    lines = [line.strip() for line in run("list", copies.path).out.splitlines() if "libwebp " in line]
    assert lines == ["is libwebp 1.3.1", "is libwebp 1.3.2", "has libwebp (version unknown)"]


def test_the_note_about_copies_gives_their_upstream_versions(copies):
    versions = "libwebp 1.3.1 (imaging), libwebp 1.3.2 (maps)"
    assert detail(finding(copies.scan(), "duplicate-library"), "versions") == versions
    assert versions in run("scan", copies.path, "-v").out


def test_the_warning_about_two_runtimes_gives_theirs(venv):
    for name, version in (("one", "6.4.3"), ("two", "6.7.0")):
        source = f'const char *qVersion(void) {{ return "{version}"; }}'
        core = library(venv / f"{name}.libs/libQt6Core-0000000{version[2]}.so.6", source=source)
        module(venv / f"{name}/_ext{SUFFIX}", links=[core], runpath=f"$ORIGIN/../{name}.libs")
        venv.install(name, init="from . import _ext")
    assert "qt 6.7.0 in two.libs/" in detail(finding(venv.scan(), "duplicate-runtime"), "copies")


def test_a_scan_that_shows_no_component_imports_none_of_their_code(copies):
    def imports(*flags):
        command = [sys.executable, "-v", "-m", "envaudit", "scan", copies.path, *flags]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr

    assert "envaudit._components" in imports("-v")
    quiet = imports()
    assert "envaudit._components" not in quiet and "envaudit._knowledge.component" not in quiet
