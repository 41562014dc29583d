from tests.support.elf import library, module
from tests.support.environments import SUFFIX
from tests.support.reports import only, verdicts


def binding(venv, name, symbols, soname="libtoolkit.so.6", **metadata):
    toolkit = library(venv / f"{name}/{soname}", defines=symbols)
    module(venv / f"{name}/Core{SUFFIX}", links=[toolkit], calls=symbols, runpath="$ORIGIN")
    venv.install(name, init="", **metadata)


def test_it_says_which_order_works(venv):
    binding(venv, "older", ["tk_a"])
    binding(venv, "newer", ["tk_a", "tk_b"])
    assert "tk_b" in venv.run("import older.Core, newer.Core")
    assert venv.run("import newer.Core, older.Core") is None
    found = only(venv.scan(), "warning", "load-order-conflict")
    assert found.remediations[0].summary == "import newer.Core before older.Core"


def test_it_offers_no_order_where_none_works(venv):
    binding(venv, "one", ["tk_a"])
    binding(venv, "two", ["tk_b"])
    assert only(venv.scan(), "warning", "load-order-conflict").remediations[0].summary.startswith("keep only one")


def test_copies_that_serve_each_other_are_fine(venv):
    binding(venv, "one", ["tk_a"])
    binding(venv, "two", ["tk_a"])
    assert verdicts(venv.scan()) == []


def test_a_dependency_is_always_first(venv):
    binding(venv, "older", ["tk_a"], requires=["newer"])
    binding(venv, "newer", ["tk_a", "tk_b"])
    assert verdicts(venv.scan()) == []


def test_a_well_known_library_that_only_a_stranger_loads_depends_on_the_order(venv):
    binding(venv, "stranger", ["cudaMalloc"], soname="libcudart.so.99")
    module(venv / f"pkg/_ext{SUFFIX}", links=["libcudart.so.99"])
    venv.install("pkg", init="from . import _ext")
    assert venv.run("import pkg") and venv.run("import stranger.Core, pkg") is None
    assert (
        only(venv.scan(), "warning", "load-order-conflict").remediations[0].summary == "import stranger.Core before pkg"
    )


def test_it_offers_no_order_that_the_package_itself_overrules(venv):
    binding(venv, "older", ["tk_a"])
    binding(venv, "newer", ["tk_a", "tk_b"])
    venv.write("newer/__init__.py", "import older.Core")
    assert only(venv.scan(), "warning", "load-order-conflict").remediations[0].summary.startswith("keep only one")
