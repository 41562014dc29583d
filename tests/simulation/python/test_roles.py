"""Whether a file that fails is required, optional or reached by nothing."""

import sys

import pytest

from tests.support.elf import OTHER_ARCH, library, module, program
from tests.support.environments import SUFFIX
from tests.support.reports import finding, only, verdicts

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


@pytest.mark.parametrize(("init", "severity"), [("", "error"), (OPTIONAL["guarded"], "note")])
def test_a_packages_only_module_is_required_unless_there_is_a_fallback(venv, init, severity):
    module(venv / f"pkg/_bad{SUFFIX}", links=ABSENT)
    venv.install("pkg", init=init)
    assert finding(venv.scan(), "missing-library").severity == severity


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
    assert len(finding(venv.scan(), "missing-library").files) == 2
    module(venv / f"pkg/{names[0]}{SUFFIX}")
    assert venv.scan().findings == []


def test_a_small_helper_with_a_like_name_is_no_alternative_build(venv):
    module(venv / f"pkg/_good{SUFFIX}")
    library(venv / "pkg/libio_helper.so", defines=["shared"])
    library(venv / "pkg/libio.so", defines=["shared", "read_a", "read_b"], links=ABSENT)
    venv.install("pkg", init="import ctypes\ndef load(directory):\n    return ctypes.CDLL(directory + '/libio.so')")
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
    venv.install("linter", directories=["../../../bin/linter"])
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
    assert finding(venv.scan(), "missing-library").severity == "note"


@pytest.mark.parametrize(
    ("init", "severity"),
    [
        ("print 'old'\nimport _bad\n", "error"),
        ("try:\n    import _bad\nexcept ImportError, e:\n    print e\n", "note"),
    ],
)
@pytest.mark.parametrize("others", [0, 1])
def test_imports_are_read_from_python_2_source(venv, init, severity, others):
    library(venv / "pkg/_bad.so", defines=["init_bad"], links=ABSENT)
    for number in range(others):
        library(venv / f"pkg/_good{number}.so", defines=[f"init_good{number}"])
    venv.install("pkg", init=init)
    assert finding(venv.scan(python="2.7"), "missing-library").severity == severity


def test_a_lazy_import_is_optional_whether_or_not_this_python_can_parse_it(venv):
    module(venv / f"pkg/_good{SUFFIX}")
    module(venv / f"pkg/_bad{SUFFIX}", links=ABSENT)
    venv.install("pkg", init="from . import _good\nlazy from . import _bad")
    assert (venv.run("import pkg") is None) == (sys.version_info >= (3, 15))
    only(venv.scan(), "warning", "missing-library")


def role_of_failure(environment):
    return finding(environment.scan(), "missing-library").reason.role


def test_a_program_is_optional_beside_other_files_or_from_conda(venv, conda):
    program(venv.path / "bin/tool", links=ABSENT)
    module(venv / f"pkg/_good{SUFFIX}")
    venv.install("pkg", directories=["pkg", "../../../bin/tool"])
    conda.add("tool", "1.0", [program(conda.path / "bin/tool", links=ABSENT)])
    assert (role_of_failure(venv), role_of_failure(conda)) == ("optional", "optional")


@pytest.mark.parametrize(
    ("path", "role"),
    [(f"_bad{SUFFIX}", "required"), (f"directory/_bad{SUFFIX}", "optional"), ("directory/libbad.so", "unreached")],
)
def test_a_file_that_no_package_owns(venv, path, role):
    (library if "lib" in path else module)(venv / path, links=ABSENT)
    assert role_of_failure(venv) == role


@pytest.mark.parametrize(
    ("name", "files", "role"),
    [
        ("_sqlite3", {"__init__.py": "import sqlite3"}, "required"),
        ("_sqlite3", {"__init__.py": "", "store.py": "import sqlite3"}, "optional"),
        ("_curses", {"__init__.py": ""}, "optional"),
    ],
)
def test_a_module_of_the_standard_library_is_required_if_a_package_is_sure_to_need_it(conda, name, files, role):
    module(conda.site.parent / f"lib-dynload/{name}{SUFFIX}", links=ABSENT)
    conda.add("pkg", "1.0", [conda.write(f"pkg/{path}", text) for path, text in files.items()])
    assert role_of_failure(conda) == role


OPEN = "ctypes.CDLL(os.path.dirname(__file__) + '/libbad.so')"


@pytest.mark.parametrize(
    ("init", "role"),
    [
        (OPEN, "required"),
        (f"def start():\n    {OPEN}\nstart()", "required"),
        (f"def start():\n    {OPEN}", "optional"),
        (f"if os.getpid() < 0:\n    {OPEN}", "optional"),
        ("ctypes.CDLL(os.path.dirname(__file__) + ('/libbad.so' if os.getpid() < 0 else '/libgood.so'))", "optional"),
        ("", "optional"),
    ],
)
def test_a_library_beside_a_module_is_required_if_the_import_is_sure_to_open_it(venv, init, role):
    module(venv / f"pkg/_good{SUFFIX}")
    library(venv / "pkg/libgood.so")
    library(venv / "pkg/libbad.so", links=ABSENT)
    venv.write("pkg/text.py")
    venv.write("pkg/extra.py", f"import ctypes, os\n{OPEN}" if not init else "")
    venv.install("pkg", init=f"import ctypes, os\n{init}")
    assert (venv.run("import pkg") is not None) == (role == "required")
    assert role_of_failure(venv) == role


@pytest.mark.parametrize(
    "other_raise", ["def check():\n    raise ValueError\n{}", "{}\ndef check():\n    raise ValueError", "if not os:\n    raise ValueError\n{}"]
)  # fmt: skip
def test_an_unrelated_raise_does_not_undo_a_guard(venv, other_raise):
    library(venv / "pkg/libbad.so", links=ABSENT)
    guarded = f"try:\n    {OPEN}\nexcept OSError:\n    pass"
    venv.install("pkg", init="import ctypes, os\n" + other_raise.format(guarded))
    assert role_of_failure(venv) == "optional"


@pytest.mark.parametrize(
    ("way", "words"),
    [("guarded", "carries on"), ("conditional", "under a condition"), ("another platform", "not run on this platform")],
)
def test_the_reason_says_why_an_import_is_optional(venv, way, words):
    module(venv / f"pkg/_good{SUFFIX}")
    module(venv / f"pkg/_bad{SUFFIX}", links=ABSENT)
    venv.install("pkg", init=OPTIONAL[way])
    assert words in finding(venv.scan(), "missing-library").reason.text


def test_a_library_that_a_stray_file_links_is_still_required_if_the_package_opens_it(venv):
    module(venv / f"pkg/_good{SUFFIX}")
    bad = library(venv / "pkg/libbad.so", links=ABSENT)
    library(venv / "pkg/libstray.so", links=[bad], runpath="$ORIGIN")
    venv.install("pkg", init=f"import ctypes, os\n{OPEN}")
    only(venv.scan(), "error", "missing-library")


def test_a_required_build_is_not_excused_by_a_variant_that_loads(venv):
    module(venv / f"pkg/_ops_cpu{SUFFIX}")
    module(venv / f"pkg/_ops_cuda{SUFFIX}", links=ABSENT)
    venv.install("pkg", init="from . import _ops_cuda")
    only(venv.scan(), "error", "missing-library")


def test_a_variant_for_another_architecture_is_a_spare_build(venv):
    module(venv / f"pkg/_ops_avx{SUFFIX}")
    module(venv / f"pkg/_ops_neon{SUFFIX}", arch=OTHER_ARCH)
    venv.install("pkg", init="")
    assert venv.scan().findings == []


def test_a_plugin_takes_a_library_from_the_program_of_its_package(venv):
    core = library(venv / "pkg/lib/libcore.so.1")
    program(venv / "pkg/bin/server", links=[core], runpath="$ORIGIN/../lib")
    library(venv / "pkg/plugins/libextra.so", links=[core])
    venv.install("pkg", init="")
    assert venv.scan().findings == []


@pytest.mark.parametrize(("script", "severity"), [("solver", "error"), ("other", "note")])
@pytest.mark.parametrize("directory", ["bin", "_bin", "_binaries"])
def test_a_program_inside_a_package_is_a_command_if_a_script_has_its_name(venv, directory, script, severity):
    program(venv / f"solver/{directory}/solver", links=ABSENT)
    (venv.path / "bin" / script).write_text("#!/bin/sh")
    venv.install("solver", init="", directories=["solver", venv.path / "bin" / script])
    assert [found.severity for found in venv.scan().findings] == [severity]
