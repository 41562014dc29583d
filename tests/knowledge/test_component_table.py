"""The built-in table of libraries, and an organisation's own entries."""

from pathlib import Path

import pytest
from license_expression import get_spdx_licensing

from envaudit._knowledge.component_table import known_libraries, libraries_named, table_files
from envaudit._rules.rule_set import load_rules
from tests.support.commands import complaint, run
from tests.support.components import webp
from tests.support.elf import library
from tests.support.manual import blocks

ENTRY = blocks("components.md", "yaml")[-1]


def test_every_built_in_entry_passes_the_checks_of_a_users_own_with_its_samples():
    checked = load_rules(table_files()).knowledge.components
    assert len(checked) == len(known_libraries(())) >= 100
    assert set(checked) == set(known_libraries(()))


def test_forks_name_known_libraries_and_licences_are_spdx():
    libraries, spdx = known_libraries(()), get_spdx_licensing()
    assert {name for one in libraries for name in one.instead_of} <= {one.name for one in libraries}
    expressions = {licence.expression for one in libraries for licence in one.licences}
    assert [text for text in expressions if spdx.validate(text).errors] == []


def test_picking_entries_out_of_the_text_gives_the_same_as_parsing_it_all():
    libraries = known_libraries(())
    names = {f"lib{one.files[0].replace('*', '').replace('?', '1').replace('[56]', '5')}.so" for one in libraries}
    assert libraries_named((), names) == libraries
    assert [one.name for one in libraries_named((), ["libwebp.so.7", "libunknown.so"])] == ["libwebp"]


def listed(*arguments):
    (target,) = run("list", "app", "--format", "json", *arguments).json["targets"]
    return [(one["name"], one["version"]) for file in target["packages"][0]["files"] for one in file["components"]]


@pytest.mark.parametrize(
    "saved", [ENTRY, "\ufeff" + ENTRY.replace("\n", "\r\n"), ENTRY.replace("symbols:", "Symbols:")]
)
def test_the_manuals_entry_finds_its_library(tmp_path, saved):
    Path("own.yaml").write_bytes(saved.encode())
    source = "int acme_version(void) { return 0x30002; }"
    library(tmp_path / "app/libacmecodec.so", defines=["acme_decode_frame"], source=source)
    assert (listed(), listed("--rules", "own.yaml")) == ([], [("acme-codec", "3.0.2")])


def test_an_own_entry_replaces_the_built_in_one(tmp_path):
    Path("own.yaml").write_text("version: 1\ncomponents: [{name: libwebp, symbols: [WebPGetInfo]}]")
    library(tmp_path / "app/libwebp.so", source=webp(0x10301))
    assert listed("--rules", "own.yaml") == [("libwebp", None)]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("licence:", "license:", "4: unknown key 'license'; did you mean 'licence'?"),
        ("acme:codec", "cpe:2.3:a:acme:codec", "5: expected a CPE's vendor:product"),
        ('"acme: frame header is corrupt", ', "", "8: give at least 2 strings"),
        ("acme: frame header is corrupt", "corrupt", "8: expected a string of 12 to"),
        ("0x20401, 2.4.1", "0x20401, 2.4.2", "10: the sample '0x20401' gives 2.4.1, not 2.4.2"),
        (", sample: [0x20401, 2.4.1]", "", "10: missing key 'sample'"),
        ("[0x20401, 2.4.1]", "2.4.1", "10: a sample is a list of two"),
        ("0x100, 1]", "0, 1]", "10: expected a number from 1 to"),
        ("function: acme_version", "function: acme_version, variable: v", "10: a version has exactly one source"),
        ("{string:", "{units: 1, string:", "11: 'units' does not go with 'string'"),
        ("\\(", "(", "11: bad regex"),
    ],
)
def test_a_mistake_in_an_entry_is_pointed_at(old, new, expected):
    assert old in ENTRY
    Path("own.yaml").write_text(ENTRY.replace(old, new))
    assert complaint("rules", "list", "--rules", "own.yaml").startswith(f"own.yaml:{expected}")
