"""A binding that cannot open its library, and does not pass the loader's message on."""

import pytest

from envaudit._explain.symptoms import read_clues
from tests.support.commands import run
from tests.support.elf import library, module
from tests.support.environments import SUFFIX
from tests.support.tools import needs_glibc
from tests.support.wheels import install

pytestmark = needs_glibc


def opening(soname):
    return f"def start():\n    try:\n        return ctypes.CDLL({soname!r})\n    except OSError:\n        return None\n"


def blamed(venv, code):
    """The libraries that `explain` names, or None if it takes the text for no load error."""
    done = run("explain", venv.path, "--format=json", stdin=venv.run(code))
    return None if done.status == 2 else [name for found in done.json["findings"] for name in found["missing"]]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("you probably do not have Widget installed", ["libwidget.so.3"]),
        ("no function 'libwidget_new'", ["libwidget.so.3"]),
        ("the client library could not be determined", ["libwidget.so.3"]),
        ("the widget is too wide", None),
        ("no such colour", None),
    ],
)
def test_its_own_words_count_if_they_say_that_the_library_is_absent(venv, words, expected):
    use = f"def run():\n    if start() is None:\n        raise LookupError({words!r})"
    venv.install("pkg", init=f"import ctypes\n{opening('libwidget.so.3')}{use}")
    assert blamed(venv, "import pkg; pkg.run()") == expected


def test_a_slip_in_the_name_of_a_bindings_attribute_is_no_load_error(venv, tmp_path):
    venv.install("widget", init=f"import ctypes\n{opening('libwidget.so.3')}")
    (tmp_path / "app.py").write_text("import widget; widget.nosuch")
    assert blamed(venv, "import runpy; runpy.run_path('app.py')") is None


def test_the_library_of_another_package_is_not_blamed(venv):
    venv.install("other", init=f"import ctypes\n{opening('libwidget.so.3')}")
    venv.install("pkg", init="raise LookupError('no widget library')")
    assert blamed(venv, "import other, pkg") is None


def test_a_function_that_ctypes_sought_in_python_itself(venv):
    venv.install("pkg", init="import ctypes.util\nlib = ctypes.CDLL(ctypes.util.find_library('widget'))\nlib.wg_start")
    assert "undefined symbol: wg_start" in venv.run("import pkg")
    assert blamed(venv, "import pkg") == ["libwidget.so"]


def test_the_module_that_was_being_imported_is_set_apart_from_the_packages_other_parts(venv):
    for part in ("sound", "video"):
        venv.write(f"pkg/parts/_{part}.py", f"import ctypes\nctypes.CDLL('lib{part}.so.1')")
    venv.install("pkg", init="")
    assert blamed(venv, "import pkg.parts._video") == ["libvideo.so.1"]


def test_the_other_names_that_it_tried_are_no_errors_of_their_own(venv):
    init = """import ctypes
errors = []
for name in ('libzbar.so.0', 'libzbar.so.1', 'libzbar.0.dylib'):
    try:
        ctypes.CDLL(name)
        break
    except OSError as error:
        errors.append(str(error))
else:
    raise OSError('\\n'.join(errors))"""
    venv.install("pkg", init=init)
    errors = run("explain", venv.path, "--format=json", stdin=venv.run("import pkg")).json["errors"]
    assert errors and all(error["findings"] for error in errors)


@pytest.mark.parametrize("words", ["cannot find a supported version of libzbar", "Library libzbar.so not found"])
def test_a_library_whose_name_the_scan_cannot_work_out(venv, words):
    init = f"import ctypes.util\ndef start(name):\n    if not ctypes.util.find_library(name):\n        raise OSError({words!r})"
    venv.install("pkg", init=f"{init}\nNAME = 'zbar'")
    done = run("explain", venv.path, stdin=venv.run("import pkg; pkg.start(pkg.NAME)"))
    assert done.out.startswith("error[missing-library]: pkg 1.0 opens libzbar.so.0 as it runs")


def test_a_requirement_that_would_bring_the_library_comes_before_the_systems_package(venv):
    init = "def start(name='zbar'):\n    raise ImportError('No library named %s' % name)"
    venv.install("pkg", init=init, requires=["zbarlib"])
    (error,) = run("explain", venv.path, "--format=json", stdin=venv.run("import pkg; pkg.start()")).json["errors"]
    assert error["fix"].endswith(" zbarlib")


@pytest.mark.parametrize(("place", "status"), [("usr/lib/pkg", 0), ("pkg/lib", 2), ("top", 2)])
def test_its_own_library_that_its_build_put_elsewhere(venv, place, status):
    library(venv / f"{place}/libcore.so")
    init = "import ctypes\ndef start(top):\n    ctypes.CDLL(top + 'libcore.so')\nraise ImportError('fail to load the library')"
    venv.install("pkg", init=init, directories=["pkg", place])
    done = run("explain", venv.path, stdin=venv.run("import pkg"))
    assert (done.status, "where the package does not look" in done.out) == (status, status == 0)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Failed to load the driver", ["libabsent.so.1"]),
        ("Failed to load the model", None),
        ("cannot load plugin 'cvs'", None),
    ],
)
def test_a_part_that_only_native_code_opens_is_blamed_if_the_package_cannot_load_one(venv, words, expected):
    library(venv / "pkg/drivers/libdriver.so", links=["libabsent.so.1"])
    venv.install("pkg", init=f"def connect():\n    raise RuntimeError({words!r})")
    assert blamed(venv, "import pkg; pkg.connect()") == expected


def cause_of(venv, code):
    done = run("explain", venv.path, "--format=json", stdin=venv.run(code))
    return None if done.status == 2 else done.json["errors"][0]["cause"]


def test_a_file_that_a_package_seeks_in_its_own_directory_was_left_out_of_its_wheel(venv):
    computed = "__path__[0] + bytes.fromhex('2f6c69622f6c69627769646765742e736f').decode()"
    venv.install("pkg", init=f"import ctypes\nctypes.CDLL(eval({computed!r}))")
    done = run("explain", venv.path, stdin=venv.run("import pkg"))
    assert "looks for libwidget.so among its own files" in done.out


def test_a_path_that_the_caller_has_chosen_is_not_the_wheels_fault(venv):
    venv.install("pkg", init="import ctypes\ndef load(name):\n    ctypes.CDLL(f'{__path__[0]}/{name}')")
    venv.install("app", init="import pkg\npkg.load('libtypo.so')")
    assert cause_of(venv, "import app") is None


@pytest.mark.parametrize(
    ("condition", "words", "cause"),
    [
        ("", "is not available on this system", "placeholder-wheel"),
        ("if __name__:\n    ", "is not available on this system", None),
        ("", "was renamed", None),
    ],
)
def test_a_wheel_for_any_platform_that_only_raises_is_a_placeholder(index, venv, condition, words, cause):
    init = f"{condition}raise ImportError('pkg {words}')"
    index.publish("pkg", "1.0", init=init, tag="py3-none-any")
    install(venv, "pkg")
    assert cause_of(venv, "import pkg") == cause


def test_a_module_that_counts_on_another_package_to_load_its_library(venv):
    core = library(venv / "engine/libengine.so")
    module(venv / f"engine/_core{SUFFIX}", links=[core], runpath="$ORIGIN")
    venv.write("engine/__init__.py", "from . import _core")
    venv.install("engine-gpu", directories=["engine"])
    module(venv / f"pkg/_ext{SUFFIX}", links=[core], text=["engine"])
    venv.install("pkg", init="from . import _ext\nimport engine", requires=["engine-gpu"])
    done = run("explain", venv.path, stdin=venv.run("import pkg"))
    assert "only if engine-gpu 1.0 has loaded it before" in done.out and "import engine first" in done.out
    assert venv.run("import engine, pkg") is None


def test_the_error_may_have_any_of_the_names_that_the_code_tries(venv):
    names = ["widget-1.0-0", "libwidget-1.0.so.0"]
    attempts = "    try:\n        ctypes.CDLL(name)\n        break\n    except OSError:\n        pass"
    venv.install("pkg", init=f"import ctypes\nfor name in {names}:\n{attempts}\nelse:\n    ctypes.CDLL({names[0]!r})")
    assert "libwidget-1.0.so.0" in blamed(venv, "import pkg")


def test_a_packages_wrong_guess_at_the_reason_is_no_second_error(venv):
    module(venv / f"pkg/_ext{SUFFIX}", links=["libabsent.so.1"])
    guess = "raise ImportError('this Python is incompatible with the one that it was built for')"
    venv.install("pkg", init=f"try:\n    from . import _ext\nexcept ImportError:\n    {guess}")
    errors = run("explain", venv.path, "--format=json", stdin=venv.run("import pkg")).json["errors"]
    assert [error["cause"] for error in errors] == ["missing-library"]


def test_the_library_in_the_error_is_not_left_among_those_of_optional_parts(venv):
    module(venv / f"pkg/core{SUFFIX}", links=["libglue.so.1"])
    shared = library(venv / "pkg/libinput.so", links=["libkeys.so.1"])
    module(venv / f"pkg/bus{SUFFIX}", links=[shared], runpath="$ORIGIN")
    module(venv / f"pkg/gui{SUFFIX}", links=["libdraw.so.1", shared, "libglue.so.1"], runpath="$ORIGIN")
    module(venv / f"pkg/sound{SUFFIX}", links=["libnoise.so.1", "libglue.so.1"])
    venv.install("pkg", init="from . import core")
    text = "ImportError: libdraw.so.1: cannot open shared object file: No such file or directory"
    (found,) = run("explain", venv.path, "--format=json", stdin=text).json["findings"]
    assert found["message"].startswith("pkg 1.0 needs libdraw.so.1")
    assert [name in found["message"] for name in ("libdraw", "libkeys", "libnoise")] == [True, True, False]


def test_a_version_is_not_taken_for_a_librarys_name():
    assert read_clues("OSError: GL ES 2.0 library not found").symptoms == []


@pytest.mark.parametrize(("name", "expected"), [("OpenWidget", ["libWG.so.1"]), ("libother.so.2", [])])
def test_a_loose_name_stands_for_the_library_that_the_raising_file_opens(venv, name, expected):
    venv.install(
        "pkg",
        init=f"import ctypes\n{opening('libWG.so.1')}if not start():\n    raise OSError('Could not load {name} library')",
    )
    assert blamed(venv, "import pkg") == expected
