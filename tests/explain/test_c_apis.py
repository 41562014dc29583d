"""Complaints about a C API, where the scan cannot read the two sides."""

import pytest

from tests.support.commands import run
from tests.support.elf import module
from tests.support.environments import SUFFIX

GROWN = "<frozen importlib._bootstrap>:219: RuntimeWarning: {}.Task size changed, may indicate binary incompatibility."


def first_line(venv, text):
    return run("explain", venv.path, stdin=text).out.partition("\n")[0]


@pytest.mark.parametrize(
    ("provider", "end", "expected"),
    [
        (
            "engine",
            "Segmentation fault",
            "error[version-skew]: user 1.0 was built for another version of engine, not 1.0",
        ),
        ("engine", "done", ""),
        ("numpy", "Segmentation fault", "error: the process crashed in native code"),
    ],
)
def test_a_type_that_has_grown_counts_only_before_a_crash(venv, provider, end, expected):
    for name, requires in ((provider, []), ("user", [provider])):
        module(venv / f"{name}/_ext{SUFFIX}")
        venv.install(name, init="from . import _ext", requires=requires)
    assert first_line(venv, f"{GROWN.format(provider)}\n{end}") == expected


@pytest.mark.parametrize(("wanted", "older"), [("12.7", "Toolkit-sip"), ("11.3", "Editor")])
def test_sips_words_name_both_packages_and_which_is_behind(venv, wanted, older):
    for name, file in (("Toolkit-sip", "sip"), ("Editor", "Edit")):
        module(venv / f"Toolkit/{file}{SUFFIX}")
        venv.install(name, "4.19", directories=[f"Toolkit/{file}{SUFFIX}"])
    text = (
        f"RuntimeError: the sip module implements API v12.0 to v12.6 but the Toolkit.Edit module requires API v{wanted}"
    )
    out = run("explain", venv.path, stdin=text).out
    assert "Editor 4.19 was built for another version of Toolkit-sip" in out and f"newer version of {older}," in out
