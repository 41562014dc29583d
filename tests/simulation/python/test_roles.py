"""Whether a file that fails is required, optional or reached by nothing."""

import sys

import pytest

from tests.support.elf import library, module, program
from tests.support.environments import SUFFIX
from tests.support.reports import only, verdicts

ABSENT = ["libabsent.so.1"]
REQUIRED = {
    "plain": "from . import _bad",
    "absolute": "import pkg._bad",
    "star": "from ._bad import *",
    "through modules": "from .sub import thing",
    "handler raises": "try:\n    from . import _bad\nexcept ImportError as error:\n    raise RuntimeError('no') from error",
    "handler for an absent module": "try:\n    from . import _bad\nexcept ModuleNotFoundError:\n    pass",
    "unrelated handler": "try:\n    from . import _bad\nexcept KeyError:\n    pass",
    "this platform": "import sys\nif sys.platform != 'win32':\n    from . import _bad",
    "flag": "try:\n    SETUP\nexcept NameError:\n    SETUP = False\nif SETUP:\n    pass\nelse:\n    from . import _bad",
    "function that is called": "def start():\n    from . import _bad\nstart()",
    "after a definition": "def helper():\n    pass\nfrom . import _bad",
    "in a class": "class Loader:\n    from . import _bad",
    "after a definition in a docstring": '"""Use:\ndef main(): ...\n"""\nfrom . import _bad',
    "before a definition in a string": 'from . import _bad\nTEMPLATE = """\ndef main(): ...\n"""',
    "function that is called after another definition": "if True:\n    def start():\n        from . import _bad\nclass A: ...\nstart()",
    "import_module": "import importlib\nimportlib.import_module('._bad', __name__)",
    "bom and crlf": "\ufeffimport os\r\nfrom . import (\r\n    _good,\r\n    _bad,\r\n)\r\n",
}
OPTIONAL = {
    "not imported": "",
    "guarded": "try:\n    from . import _bad\nexcept ImportError:\n    _bad = None",
    "guarded further up": "try:\n    from .sub import thing\nexcept Exception:\n    pass",
    "suppressed": "import contextlib\nwith contextlib.suppress(ImportError):\n    from . import _bad",
    "in a doctest": 'def later():\n    """\n    >>> from . import _bad\n    """',
    "in a function": "def later():\n    from . import _bad",
    "after an early return": "import os\ndef start():\n    if not os.getenv('X'):\n        return\n    from . import _bad\nstart()",
    "conditional": "import os\nif os.getenv('X'):\n    from . import _bad",
    "flag that an import may set": "try:\n    from os import sep as OFF\nexcept ImportError:\n    OFF = False\nif not OFF:\n    from . import _bad",
    "type checking": "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from . import _bad",
    "another platform": "import sys\nif sys.platform == 'darwin':\n    from . import _bad",
}


@pytest.mark.parametrize("way", [*REQUIRED, *OPTIONAL])
def test_a_module_is_required_only_on_the_unguarded_import_path(venv, way):
    module(venv / f"pkg/_good{SUFFIX}")
    module(venv / f"pkg/_bad{SUFFIX}", links=ABSENT)
    venv.write("pkg/sub/__init__.py", "from .inner import thing")
    venv.write("pkg/sub/inner.py", "from .. import _bad\nthing = 1")
    venv.install("pkg", init={**REQUIRED, **OPTIONAL}[way])
    assert (venv.run("import pkg") is not None) == (way in REQUIRED)
    only(venv.scan(), "error" if way in REQUIRED else "warning", "missing-library")


@pytest.mark.parametrize(("init", "severity"), [("", "error"), (OPTIONAL["guarded"], "warning")])
def test_a_packages_only_module_is_required_unless_there_is_a_fallback(venv, init, severity):
    module(venv / f"pkg/_bad{SUFFIX}", links=ABSENT)
    venv.install("pkg", init=init)
    only(venv.scan(), severity, "missing-library")


LOAD = "import ctypes, glob, os\npaths = glob.glob(os.path.dirname(__file__) + '/lib/*')\n"


@pytest.mark.parametrize(
    ("init", "expected"),
    [
        (LOAD + "lib = ctypes.CDLL(paths[0])", ["error"]),
        (
            LOAD
            + "def load():\n    for path in paths:\n        try:\n            return ctypes.CDLL(path)\n        except OSError:\n            continue\n    raise OSError\nload()",
            ["error"],
        ),
        (LOAD + "try:\n    lib = ctypes.CDLL(paths[0])\nexcept OSError:\n    lib = None", ["warning"]),
        ("", []),
    ],
)
def test_the_main_library_of_a_ctypes_package_is_required(venv, init, expected):
    library(venv / "pkg/lib/libmain.so", links=ABSENT)
    venv.install("pkg", init=init)
    assert (venv.run("import pkg") is not None) == (expected == ["error"])
    assert [severity for severity, _ in verdicts(venv.scan())] == expected


def test_plugins_that_nothing_reaches_are_one_note(venv):
    module(venv / f"pkg/_good{SUFFIX}")
    library(venv / "pkg/plugins/libsql.so", links=["libsqlserver.so.1"])
    library(venv / "pkg/plugins/libmedia.so", links=["libcodec.so.1"])
    program(venv / "pkg/bin/selftest", links=["libcodec.so.1"])
    venv.install("pkg", init="from . import _good")
    (found,) = venv.scan().findings
    assert (found.severity, found.rule, len(found.files)) == ("note", "missing-library", 3)


@pytest.mark.parametrize(
    "names",
    [("MPI.mpich", "MPI.openmpi"), ("_codec4", "_codec5"), ("_ops_cpu", "_ops_cuda12"), ("_search", "_search_avx2")],
)
def test_alternative_builds_are_quiet_if_one_loads(venv, names):
    module(venv / f"pkg/{names[1]}{SUFFIX}", links=["libsecond.so"])
    module(venv / f"pkg/{names[0]}{SUFFIX}", links=["libfirst.so"])
    venv.install("pkg", init="")
    assert len(only(venv.scan(), "warning", "missing-library").files) == 2
    module(venv / f"pkg/{names[0]}{SUFFIX}")
    assert venv.scan().findings == []


def test_a_small_helper_with_a_like_name_is_no_alternative_build(venv):
    module(venv / f"pkg/_good{SUFFIX}")
    library(venv / "pkg/libio_helper.so", defines=["shared"])
    library(venv / "pkg/libio.so", defines=["shared", "read_a", "read_b"], links=ABSENT)
    venv.install("pkg", init="import ctypes\ndef load(folder):\n    return ctypes.CDLL(folder + '/libio.so')")
    only(venv.scan(), "warning", "missing-library")


def test_spare_builds_for_other_pythons_are_quiet(venv):
    module(venv / f"pkg/_ext{SUFFIX}")
    module(venv / "pkg/_ext.cpython-36m-x86_64-linux-gnu.so")
    venv.install("pkg", init="from . import _ext")
    assert venv.scan().findings == []


def test_a_driver_is_never_an_error_but_a_toolkit_is(venv):
    module(venv / f"pkg/_ext{SUFFIX}", links=["libcuda.so.99"], calls=["cuInit"])
    venv.install("pkg", init="from . import _ext")
    assert "driver" in only(venv.scan(), "warning", "missing-library").message
    module(venv / f"pkg/_ext{SUFFIX}", links=["libcudart.so.99"])
    only(venv.scan(), "error", "missing-library")


def test_a_program_that_is_the_whole_package_is_required(venv):
    program(venv.path / "bin/linter", links=ABSENT)
    venv.install("linter", folders=["../../../bin/linter"])
    only(venv.scan(), "error", "missing-library")


def test_a_leftover_module_that_python_never_picks_is_quiet(venv):
    module(venv / f"pkg/_ext{SUFFIX}")
    module(venv / "pkg/_ext.abi3.so", links=ABSENT)
    venv.install("pkg", init="from . import _ext")
    venv.write(f"pkg/.__ext{SUFFIX}", "what tar on a Mac leaves behind")
    assert venv.run("import pkg") is None
    assert venv.scan().findings == []


def test_an_only_module_that_is_for_another_platform_is_optional(venv):
    module(venv / f"pkg/_bad{SUFFIX}", links=ABSENT)
    venv.install("pkg", init=OPTIONAL["another platform"])
    only(venv.scan(), "warning", "missing-library")


@pytest.mark.parametrize(
    ("init", "severity"),
    [
        ("print 'old'\nimport _bad\n", "error"),
        ("try:\n    import _bad\nexcept ImportError, e:\n    print e\n", "warning"),
    ],
)
@pytest.mark.parametrize("others", [0, 1])
def test_imports_are_read_from_python_2_source(venv, init, severity, others):
    library(venv / "pkg/_bad.so", defines=["init_bad"], links=ABSENT)
    for number in range(others):
        library(venv / f"pkg/_good{number}.so", defines=[f"init_good{number}"])
    venv.install("pkg", init=init)
    only(venv.scan(python="2.7"), severity, "missing-library")


def test_a_lazy_import_is_optional_whether_or_not_this_python_can_parse_it(venv):
    module(venv / f"pkg/_good{SUFFIX}")
    module(venv / f"pkg/_bad{SUFFIX}", links=ABSENT)
    venv.install("pkg", init="from . import _good\nlazy from . import _bad")
    assert (venv.run("import pkg") is None) == (sys.version_info >= (3, 15))
    only(venv.scan(), "warning", "missing-library")
