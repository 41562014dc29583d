"""A wheel that came without a module of its own."""

import pytest

from tests.support.reports import detail, only

IMPORT = "from ._native import run\n"


@pytest.mark.parametrize("init", [IMPORT, '"""Fast."""\nfrom pkg._native import (\n    run,\n)'])
def test_a_private_module_that_is_always_imported_and_is_not_there(venv, init):
    venv.write("pkg/_native.pyi")
    venv.install("pkg", init=init)
    assert "No module named 'pkg._native'" in venv.run("import pkg")
    found = only(venv.scan(), "error", "missing-file")
    assert (found.missing, detail(found, "imports").startswith("it at pkg/__init__.py")) == (["pkg._native"], True)


@pytest.mark.parametrize(
    "init",
    [
        f"try:\n    {IMPORT}except ImportError:\n    pass",
        f'"""\n{IMPORT}"""',
        f"import pathlib\npathlib.Path(__file__).with_name('_native.py').write_text('run = 1')\n{IMPORT}",
        f"import sys, types\nsys.modules['pkg._native'] = types.SimpleNamespace(run=1)\n{IMPORT}",
    ],
)
def test_an_import_that_works_without_the_file_is_nothing(venv, init):
    venv.install("pkg", init=init)
    assert (venv.scan().findings, venv.run("import pkg")) == ([], None)


def test_a_module_that_no_record_lists_is_there_all_the_same(venv):
    venv.install("pkg", init=IMPORT)
    venv.write("pkg/_native.py", "run = 1")
    assert (venv.run("import pkg"), venv.scan().findings) == (None, [])


def test_another_package_may_put_the_module_in_place(venv):
    venv.install("pkg-core", init="import sys, types\nsys.modules['pkg._native'] = types.SimpleNamespace(run=1)")
    venv.install("pkg", init=f"import pkg_core\n{IMPORT}", requires=["pkg-core"])
    assert (venv.run("import pkg"), venv.scan().findings) == (None, [])
