"""Python code asks a native file for something that it lacks, where no scan can see that it will."""

import pytest

from tests.support.commands import complaint, run
from tests.support.elf import library, module
from tests.support.environments import SUFFIX


def explained(venv, code):
    (error,) = run("explain", venv.path, "--format", "json", stdin=venv.run(code)).json["errors"]
    return error["cause"], error["meaning"]


@pytest.fixture
def engine(venv):
    module(venv / f"engine/_ext{SUFFIX}")
    venv.install("engine", "2.0", "")


def test_a_function_that_is_looked_up_in_a_library_of_the_callers_choice(venv, tmp_path):
    path = library(tmp_path / "libwidget.so.3", defines=["widget_run"])
    venv.install("pkg", init="import ctypes\ndef start(path):\n    ctypes.CDLL(path).widget_new()")
    assert explained(venv, f"import pkg; pkg.start('{path}')") == (
        "version-skew",
        "pkg 1.0 asks for widget_new, which libwidget.so.3 lacks",
    )


def test_a_library_that_the_loader_refuses_is_no_failed_lookup(venv, tmp_path):
    path = library(tmp_path / "libwidget.so.3", calls=["widget_new"])
    venv.install("pkg", init="import ctypes\ndef start(path):\n    ctypes.CDLL(path).widget_new()")
    assert explained(venv, f"import pkg; pkg.start('{path}')")[0] == "missing-symbol"


@pytest.mark.parametrize("init", ["from engine._ext import OLD_FLAG", "from engine import _ext\n_ext.OLD_FLAG"])
def test_a_name_that_the_extension_module_of_another_package_lacks(venv, engine, init):
    venv.install("pkg", init=init)
    assert explained(venv, "import pkg") == ("version-skew", "pkg 1.0 asks for OLD_FLAG, which engine 2.0 lacks")


@pytest.mark.parametrize(
    "code",
    [
        "def mean(): pass\ndef get(name):\n    return getattr(_ext, name)\nget('me' + 'an')",
        "class Invalid(Exception): pass\ntry:\n    _ext.NEW\nexcept AttributeError:\n    raise Invalid('input')",
    ],
)
def test_a_name_that_a_caller_chose_or_whose_lack_was_handled_is_no_cause(venv, engine, code):
    venv.install("pkg", init=f"from engine import _ext\n{code}")
    assert run("explain", venv.path, stdin=venv.run("import pkg")).status != 0


def test_a_c_function_that_a_package_has_numba_look_for(venv, engine):
    words = "No function '{name}' found in __pyx_capi__ of 'engine._ext'"
    venv.install("numba", init=f"def address(name):\n    raise ValueError(f{words!r})")
    venv.install("pkg", init="import numba\nnumba.address('erfinv')")
    assert explained(venv, "import pkg") == ("version-skew", "pkg 1.0 asks for erfinv, which engine 2.0 lacks")


def test_a_name_that_its_own_extension_module_lacks(venv):
    module(venv / f"pkg/_ext{SUFFIX}")
    venv.install("pkg", init="from ._ext import OLD_FLAG")
    assert explained(venv, "import pkg")[0] == "missing-symbol"


def test_a_module_of_cffis_is_found_among_the_requirements_by_what_it_does_have(venv):
    for name, constant in [("engine", "SSL_NEW_FLAG"), ("other", "ZIP_FLAG")]:
        module(venv / f"{name}/_ext{SUFFIX}", text=["_init_cffi_1_0_external_module", constant])
        venv.install(name, "2.0", "import types\nlib = types.ModuleType('lib')")
    venv.install("pkg", init="from engine import lib\nlib.SSL_OLD_FLAG", requires=["engine", "other"])
    assert explained(venv, "import pkg") == ("version-skew", "pkg 1.0 asks for SSL_OLD_FLAG, which engine 2.0 lacks")


@pytest.mark.parametrize("code", ["from engine import _ext; _ext.mistyped", "import pkg"])
def test_the_users_own_mistake_and_a_name_of_python_code_are_no_load_errors(venv, engine, code):
    venv.install("pkg", init="import engine\nengine.OLD_FLAG")
    assert "holds no error" in complaint("explain", venv.path, stdin=venv.run(code))


@pytest.mark.parametrize(
    ("words", "named", "cause"),
    [
        ("libwidget.so.3 not loaded", "libwidget.so.3", "missing-library"),
        ("libwidget.so.3: cannot open shared object file", "libwidget.so.3", "missing-library"),
        ("libwidget.so.3: cannot open shared object file", "libother.so.1", None),
        ("libm.so.6: cannot open shared object file", "libm.so.6", None),
    ],
)
def test_a_library_that_native_code_names_and_that_is_nowhere(venv, words, named, cause):
    module(venv / f"pkg/_ext{SUFFIX}", text=[named])
    venv.install("pkg", init="def start(words):\n    raise Exception(words)")
    assert explained(venv, f"import pkg; pkg.start({words!r})")[0] == cause


@pytest.mark.parametrize(
    ("words", "status"), [("cannot read the version of libz", 0), ("libz has failed", 2), ("libgone has no version", 2)]
)
def test_a_binding_that_refuses_the_version_of_a_library(venv, words, status):
    venv.install("pkg", init=f"import ctypes\nctypes.CDLL('libz.so.1')\nraise OSError({words!r})")
    assert run("explain", venv.path, stdin=venv.run("import pkg")).status == status


def test_a_binding_that_keeps_none_in_place_of_its_library(venv):
    start = "def start():\n    return ctypes.CDLL('libwidget.so.3')\n"
    use = "def run():\n    try:\n        lib = start()\n    except OSError:\n        lib = None\n    lib.widget_run()"
    venv.install("pywidget", init=f"import ctypes\n{start}{use}")
    assert explained(venv, "import pywidget; pywidget.run()")[0] == "missing-library"


def test_a_library_that_a_wheel_seeks_among_its_own_files_is_no_fault_of_the_package_that_has_it(venv):
    library(venv / "pkg.libs/libfront-1a2b3c4d.so.2")
    venv.install("pkg", init="")
    core = library(venv / "runtime/lib/libcore.so.2")
    library(venv / "runtime/lib/libkernels.so.2", links=[core])
    venv.install("runtime", init="")
    text = f"{venv / 'pkg/../pkg.libs/libcore.so.2'}: cannot open shared object file: No such file or directory"
    assert "pkg 1.0 looks for libcore.so.2 among its own files" in run("explain", venv.path, stdin=text).out


def test_the_plain_name_in_an_error_is_that_of_the_library_which_the_scan_names(venv):
    tries = "try:\n    ctypes.CDLL('libzbar.so.0')\nexcept OSError:\n    ctypes.CDLL('libzbar.so')"
    venv.install("pkg", init=f"import ctypes\n{tries}")
    last_line = venv.run("import pkg").splitlines()[-1]
    assert run("explain", venv.path, "--format=json", stdin=last_line).json["findings"][0]["missing"] == [
        "libzbar.so.0"
    ]


def test_a_library_that_is_asked_for_by_its_short_name(venv):
    venv.install("pkg", init="def start(name='zbar'):\n    raise ImportError('No library named %s' % name)")
    assert explained(venv, "import pkg; pkg.start()") == (
        "missing-library",
        "pkg 1.0 opens libzbar.so.0 as it runs, and it cannot be found",
    )


def test_a_library_that_is_asked_for_by_a_relative_path(venv):
    library(venv / "pkg/libwidget.so")
    venv.install("pkg", init="import ctypes\ndef start(path):\n    ctypes.CDLL(path)")
    assert explained(venv, "import pkg; pkg.start('pkg/libwidget.so')")[0] == "library-off-path"


@pytest.mark.parametrize("code", ["import pkg; pkg.run", "from pkg import run"])
def test_a_name_that_went_with_the_packages_files(venv, code):
    module(venv / f"pkg/_ext{SUFFIX}")
    venv.write("pkg/data.txt", "")
    venv.install("pkg", init="from ._ext import *")
    for name in (f"_ext{SUFFIX}", "__init__.py"):
        (venv / "pkg" / name).unlink()
    assert explained(venv, code)[0] == "missing-file"


@pytest.mark.parametrize("statement", ["from engine import later", "import engine.later"])
@pytest.mark.parametrize(("wanted", "status"), [("engine>=9", 0), ("engine", 2)])
def test_python_code_that_a_native_package_lacks_counts_if_it_breaks_a_requirement(
    venv, engine, statement, wanted, status
):
    venv.install("front", init=statement, requires=[wanted])
    assert run("explain", venv.path, stdin=venv.run("import front")).status == status


@pytest.mark.parametrize("slip", ["import engine.later", "import engine; engine.later"])
def test_the_users_own_slip_is_not_laid_at_another_packages_pin(venv, engine, tmp_path, slip):
    venv.install("front", init="", requires=["engine>=9"])
    (tmp_path / "app.py").write_text(f"import front\n{slip}")
    assert run("explain", venv.path, stdin=venv.run("import runpy; runpy.run_path('app.py')")).status == 2


def test_a_library_that_went_with_the_packages_files(venv):
    library(venv / "pkg/lib_pkg.so")
    opening = "ctypes.CDLL(os.path.dirname(__file__) + '/lib_pkg.so')"
    init = f"import ctypes, os\ntry:\n    {opening}\nexcept OSError:\n    raise OSError('Cannot find pkg library file') from None"
    venv.install("pkg", init=init)
    (venv / "pkg/lib_pkg.so").unlink()
    assert explained(venv, "import pkg")[0] == "missing-file"


@pytest.mark.parametrize(("named", "cause"), [("libc.so.6", "underlinked"), ("libm.so.6", None)])
def test_a_symbol_that_an_older_glibc_sought_in_only_one_library(venv, named, cause):
    path = module(venv / f"pkg/_ext{SUFFIX}", links=["libm.so.6"], calls=["erfc"])
    venv.install("pkg", init="from . import _ext")
    text = f"ImportError: {path}: symbol erfc, version GLIBC_2.2.5 not defined in file {named} with link time reference"
    assert run("explain", venv.path, "--format=json", stdin=text).json["errors"][0]["cause"] == cause
