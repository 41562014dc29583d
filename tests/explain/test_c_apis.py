"""Complaints about a C API, where the scan cannot read the two sides."""

import pytest

from tests.support.commands import run
from tests.support.elf import library, module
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


def parsing(venv, name, function):
    source = f'int {function}(); int run(void) {{ return {function}(0, "y#:run"); }} void PyInit__ext() {{}}'
    library(venv / f"{name}/_ext{SUFFIX}", source=source, soname=False)
    venv.install(name, init="")


def test_the_module_that_was_compiled_without_ssize_t_clean_is_found_by_its_imports(venv):
    parsing(venv, "old", "PyArg_ParseTuple")
    parsing(venv, "new", "_PyArg_ParseTuple_SizeT")
    text = "SystemError: PY_SSIZE_T_CLEAN macro must be defined for '#' formats"
    assert "old 1.0 was compiled without" in first_line(venv, text)
    assert "old 1.0" not in first_line(venv, f"$ python -c 'import new'\n{text}")
