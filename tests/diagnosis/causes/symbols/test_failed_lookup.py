"""Functions that ctypes looks up, in a library that lacks them. The real interpreter runs each story too."""

import json

import pytest

from tests.support.elf import library, module
from tests.support.environments import SUFFIX
from tests.support.reports import cli, detail, only, verdicts

NAME = "libwidget.so.3"
OPENS = f"import ctypes, os\nlib = ctypes.CDLL('{NAME}')\n"

FATAL = {
    "declared": "lib.widget_new.restype = None",
    "named": "f = lib.widget_new",
    "subscript": "lib['widget_new']",
    "by its name": "def declare(name):\n    getattr(lib, name).restype = None\ndeclare('widget_new')",
    "in a helper": "def declare(lib):\n    lib.widget_new.argtypes = []\ndeclare(lib)",
    "after a probe": "try:\n    lib.widget_extra\nexcept AttributeError:\n    pass\nlib.widget_new",
    "unrelated handler": "try:\n    lib.widget_new\nexcept OSError:\n    pass",
    "in another module": "from . import api",
}
SURVIVED = {
    "present": "lib.widget_run.restype = None",
    "in a library that it links": "lib.malloc",
    "guarded": "try:\n    lib.widget_new\nexcept AttributeError:\n    pass",
    "asked for": "if hasattr(lib, 'widget_new'):\n    lib.widget_new.restype = None",
    "with a default": "getattr(lib, 'widget_new', None)",
    "by the library's version": "if lib.widget_run() > 1 << 40:\n    lib.widget_new",
    "in a function": "def new():\n    return lib.widget_new()",
    "of ctypes itself": "lib._handle",
    "assigned": "lib.widget_new = lib.widget_run\nlib.widget_new",
    "assigned with others": "lib.major, lib.minor = 1, 2\nlib.patch: int = 3\nlib.major, lib.minor, lib.patch",
    "through its variables": "vars(lib).update(widget_new=1)\nlib.widget_new",
    "a proxy is probed": "class Proxy:\n    def __getattr__(self, name):\n        return getattr(lib, name)\nhasattr(Proxy(), 'widget_new')\ngetattr(Proxy(), 'widget_new', None)",
    "a property falls back": "class Api:\n    @property\n    def new(self):\n        return lib.widget_new\n    def __getattr__(self, name):\n        pass\nApi().new",
    "a table is pruned": "names = {'widget_run': 1, 'widget_new': 2}\ndel names['widget_new']\nfor name in names:\n    getattr(lib, name)",
    "a generator is not used up": "def functions():\n    yield lib.widget_run\n    yield lib.widget_new\nnext(functions())",
    "finally returns": "def declare():\n    try:\n        lib.widget_new\n    finally:\n        return\ndeclare()",
    "set by name": "for name in os.environ.get('NAMES', 'new').split():\n    setattr(lib, 'widget_' + name, 1)\nlib.widget_new",
}


def with_widget(directory, *functions):
    library(directory / NAME, defines=["widget_run", *functions], links=["libc.so.6"])
    return {"LD_LIBRARY_PATH": str(directory)}


def install(venv, code):
    if "api" in code:
        venv.write("pkg/api.py", "from . import lib\nlib.widget_new.restype = None")
    venv.install("pkg", init=OPENS + code)


@pytest.mark.parametrize("way", FATAL)
def test_a_function_that_the_import_cannot_do_without_is_an_error(venv, tmp_path, way):
    install(venv, FATAL[way])
    old, new = with_widget(tmp_path / "old"), with_widget(tmp_path / "new", "widget_new")
    assert "undefined symbol: widget_new" in venv.run("import pkg", **old)
    found = only(venv.scan(env=old), "error", "version-skew")
    assert (found.message, found.missing) == (f"pkg 1.0 was written for another version of {NAME}", ["widget_new"])
    assert venv.run("import pkg", **new) is None
    assert venv.scan(env=new).findings == []


@pytest.mark.parametrize("way", SURVIVED)
def test_a_lookup_that_works_or_is_survived_is_nothing(venv, tmp_path, way):
    install(venv, SURVIVED[way])
    old = with_widget(tmp_path / "old")
    report = venv.scan(env=old)
    assert (venv.run("import pkg", **old), report.findings, report.targets[0].unchecked) == (None, [], [])


def test_a_binding_that_imports_and_then_cannot_start_is_a_warning(venv, tmp_path):
    venv.install("pywidget", init=f"import ctypes\ndef start():\n    return ctypes.CDLL('{NAME}').widget_new()")
    assert verdicts(venv.scan(env=with_widget(tmp_path / "old"))) == [("warning", "version-skew")]


def test_the_library_of_another_package_makes_that_the_provider(venv):
    path = library(venv / f"widget_libs/{NAME}", defines=["widget_run"], links=["libc.so.6"])
    venv.install("widget-libs", "2.0", init="")
    venv.install("pkg", init=f"import ctypes\nctypes.CDLL('{path}').widget_new", requires=["widget-libs"])
    found = only(venv.scan(), "error", "version-skew")
    assert found.message == "pkg 1.0 was written for another version of widget-libs, not 2.0"
    assert detail(found, "at") == "pkg/__init__.py:2"


def test_a_package_whose_own_library_lacks_the_function_is_broken(venv):
    library(venv / f"pkg/{NAME}", defines=["widget_run"], links=["libc.so.6"])
    venv.install("pkg", init=f"import ctypes, os\nctypes.CDLL(os.path.dirname(__file__) + '/{NAME}').widget_new")
    assert venv.run("import pkg")
    assert only(venv.scan(), "error", "missing-symbol").missing == ["widget_new"]


def test_a_newer_copy_that_a_module_has_loaded_first_serves_the_lookup(venv, tmp_path):
    newer = library(venv / f"other/{NAME}", defines=["widget_run", "widget_new"], links=["libc.so.6"])
    module(venv / f"other/_core{SUFFIX}", links=[newer], calls=["widget_run"], rpath="$ORIGIN")
    venv.install("other", init="from . import _core")
    venv.install("pkg", init=f"import other\n{OPENS}lib.widget_new", requires=["other"])
    old = with_widget(tmp_path / "old")
    assert (venv.run("import pkg", **old), verdicts(venv.scan(env=old))) == (None, [])


def test_what_cffi_declares_need_not_be_a_symbol(venv, tmp_path):
    venv.install("cffi", init="")
    code = f"import cffi\nffi = cffi.FFI()\nffi.cdef('#define WIDGET_MAX 3')\nffi.dlopen('{NAME}').WIDGET_MAX"
    venv.install("pkg", init=code)
    assert venv.scan(env=with_widget(tmp_path / "old")).findings == []


def test_explain_and_verify_agree_with_the_real_error(venv, tmp_path):
    install(venv, FATAL["declared"])
    old = with_widget(tmp_path / "old")
    error, setting = venv.run("import pkg", **old), f"LD_LIBRARY_PATH={old['LD_LIBRARY_PATH']}"
    explained = json.loads(cli("explain", venv.path, "--env", setting, "--format", "json", input=error).stdout)
    assert [one["cause"] for one in explained["errors"]] == ["version-skew"]
    assert detail(only(venv.scan(env=old, verify=True), "error", "version-skew"), "verify").startswith("confirmed")
