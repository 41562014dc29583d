"""What conditions match in an environment, and what findings then say."""

import re
from pathlib import Path

import pytest

from envaudit._formats.elf.binary import ElfBinary
from envaudit._rules.subjects.registry import SUBJECT_MODULES, subject_named
from tests.support.commands import run
from tests.support.elf import library
from tests.support.manual import PROJECT, blocks, page, shell_examples
from tests.support.reports import rules, verdicts

SSL = "libssl-1a2b3c4d.so.1.1"


def findings(venv, subject, match, message="x", more=""):
    text = f"version: 1\nrules:\n- id: t\n  severity: error\n  for: {subject}\n  match: {match}\n  message: '{message}'"
    Path("rules.yaml").write_text(f"{text}\n  {more}\n")
    return [finding for finding in venv.scan(rules="rules.yaml").findings if finding.rule == "t"]


@pytest.mark.parametrize(
    ("subject", "match", "message", "expected"),
    [
        ("binary", '{soname: "libssl*.so.1*"}', "{name} {family} {format} {type}", [f"{SSL} openssl elf library"]),
        ("binary", '{path: "torch/*", name: {not: "lib?omp*", regex: so$}}', "{path}", ["torch/lib/libomp.so"]),
        ("binary", '{imports: "SSL_*", name: "_db*"}', "{needs}; {glibc}", [f"{SSL}, libsite.so.1; 2.30"]),
        ("binary", '{exports: "acme::open"}', "{exports}", ["SSL_new, acme::open(int)"]),
        ("binary", "{size: {above: 1 GB}}", "{name}", []),
        ("dependency", "{inside: true, first: true}", "{name} {provider}", [f"{SSL} db-client"]),
        ("dependency", "{inside: false, found: true}", "{name}", ["libsite.so.1"] * 2),
        ("package", "{name: DB_Client, version: 2.30}", "{name} {binaries} {{}}", ["db-client 4 {}"]),
        ("package", "{version: 2.3}", "{name}", []),
        ("package", '{version: {version: ">=2.6,<2.7"}}', "{name}", ["torch"]),
        ("package", "{glibc: {above: 2.4}}", "{families}", ["gnu-openmp, openssl"]),
        ("package", '{name: "torch*", installed: {name: torch}}', "{name}", ["torchaudio"]),
        ("package", "{any: [{name: torch}, {binaries: 0}], not: {glibc: {exists: true}}}", "{name}", ["torch", "torchaudio"]),
        ("library-group", "{copies: {above: 1}}", "{family}: {packages}", ["gnu-openmp: db-client, torch"]),
        ("environment", '{kind: venv, platform: "linux-*"}', "{families}", ["cuda-runtime, gnu-openmp, llvm-openmp and 1 more"]),
        ("load-failure", '{cause: "*-rpath", required: false}', "{package}", ["db-client"]),
    ],
)  # fmt: skip
def test_a_condition_finds_just_what_it_describes(stocked, subject, match, message, expected):
    assert [finding.message for finding in findings(stocked, subject, match, message)] == expected


@pytest.mark.parametrize("subject", [name for name in SUBJECT_MODULES if not name.startswith("load-")])
def test_every_field_is_documented_and_can_be_printed(stocked, subject):
    section = page("rule-fields.md").split(f"## `{subject}`")[1].split("\n#")[0]
    first_column = "".join(re.findall(r"^\|([^|]*)\|", section, re.MULTILINE))
    fields = subject_named(subject).fields
    assert set(re.findall(r"`(\w+)`", first_column)) == set(fields)
    message = "|".join(f"{{{name}}}" for name in fields if name != "installed")
    assert findings(stocked, subject, "{}", message)[0].message.count("|") == message.count("|")


def test_exports_are_read_only_for_the_binaries_that_a_rule_asks_about(stocked, monkeypatch):
    asked = []
    monkeypatch.setattr(ElfBinary, "exports", lambda binary, prefix="": asked.append(binary.name) or iter(()))
    findings(stocked, "binary", '{family: openssl, exports: "*_new"}')
    assert asked == [SSL]


def test_fixes_apply_by_condition_and_quote_their_values(venv):
    library(venv / "pkg/lib$(x) y.so")
    venv.install("pkg", init="")
    fixes = "fix: [{summary: a, command: 'rm {name}'}, {summary: b, when: {package: other}}, '{glibc}']"
    (found,) = findings(venv, "binary", "{}", more=fixes)
    assert [(fix.summary, fix.command) for fix in found.remediations] == [("a", "rm 'lib$(x) y.so'")]


def test_each_example_policy_is_off_until_named_and_then_finds_its_fault(stocked):
    assert verdicts(stocked.scan()) == []
    found = [rule for rule in rules(stocked.scan(rules=PROJECT / "rules/examples")) if rule.startswith("example/")]
    expected = (
        "glibc-ceiling no-cuda no-end-of-life-openssl one-openmp-copy one-openmp-kind pinned-pairs self-contained"
    )
    about_components = ["no-gpl", "no-vulnerable-libwebp", "one-openssl", "one-openssl"]
    assert sorted(found) == sorted(f"example/{name}" for name in [*expected.split(), *about_components])


def test_the_built_in_and_example_rules_all_have_tests_that_pass():
    for arguments in ([], [PROJECT / "rules/examples"]):
        done = run("rules", "test", *arguments)
        assert re.fullmatch(r"[1-9]\d* rules, \d+ tests: 0 failed\n", done.out), done


def test_the_manual_works_as_written(stocked):
    Path("policy").mkdir()
    for number, text in enumerate(blocks("rule-language.md", "yaml")):
        Path(f"policy/{number}.yaml").write_text(text)
    Path(".venv").symlink_to(stocked.path)
    tested, listed, shown, scanned = (run(*arguments) for arguments in shell_examples("rule-language.md"))
    assert tested.out == "2 rules, 5 tests: 0 failed\n"
    assert re.search(r"acme/no-openssl-1 +error +OpenSSL 1 gets", listed.out)
    assert shown.out.splitlines()[1:] == [line[2:] for line in blocks("rule-language.md", "yaml")[0].splitlines()[2:]]
    assert f"error[acme/no-openssl-1]: db-client 2.30 bundles {SSL}" in scanned.out


def test_an_organisations_knowledge_reaches_the_built_in_rules(tmp_path, glibc_host):
    Path("knowledge.yaml").write_text(blocks("rule-language.md", "yaml")[-1])
    library(tmp_path / "app/libacmert.so", links=["libacme_npu.so.1"])
    assert run("scan", "app").status == 1
    done = run("scan", "app", "--rules", "knowledge.yaml")
    assert (done.status, "device driver" in done.out) == (0, True)
