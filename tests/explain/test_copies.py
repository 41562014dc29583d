"""Real failures of two packages that each bundle a copy of one library."""

from pathlib import Path

import pytest

from tests.support.commands import run
from tests.support.crashes import WITH_FAULTHANDLER
from tests.support.elf import library, module
from tests.support.tools import needs_glibc
from tests.support.wheels import follow_plan, install, plan, steps

pytestmark = needs_glibc

STORE = "static int *slot, value; void store_open(void) { slot = &value; } int store_read(void) { return *slot; }"
HELPER = "int store_read(void); int helper_read(void) { return store_read(); }"
USER = "void store_open(void); int helper_read(void); int work(void) { store_open(); return helper_read(); }"
INIT = "import ctypes, os\nfrom . import _ext\ndef work():\n    ctypes.CDLL(os.path.dirname(__file__) + '/libuser.so').work()"


def with_a_store(store_hash, helper_hash):
    """The helper library reads what the package has opened in the store, so both must mean the same copy."""

    def fill(directory):
        store = library(directory / f"libstore-{store_hash}.so.1", source=STORE)
        helper = library(directory / f"libhelper-{helper_hash}.so.1", source=HELPER, links=[store], runpath="$ORIGIN")
        library(directory / "libuser.so", soname=False, source=USER, links=[helper, store], runpath="$ORIGIN")
        module(directory / "_ext.so", links=[helper, store], runpath="$ORIGIN")

    return fill


def cause_of(venv, text):
    done = run("explain", venv.path, "--format=json", stdin=text)
    return done.json["errors"][0]["cause"] if done.status < 2 else "no error"


@pytest.fixture
def crossed(index, venv):
    index.publish("first", "1.0", with_a_store("1a1a1a1a", "0f0f0f0f"), INIT)
    index.publish("second", "1.0", with_a_store("2b2b2b2b", "0f0f0f0f"), INIT)
    index.publish("second", "1.1", with_a_store("2b2b2b2b", "0f0f0f0f"), INIT)
    index.publish("second", "1.2", with_a_store("2b2b2b2b", "3c3c3c3c"), INIT)
    install(venv, "first", "second==1.0")


def test_a_namesake_that_brings_the_other_packages_copy_is_found_and_fixed(venv, crossed):
    code = WITH_FAULTHANDLER + "import first, second; second.work()"
    assert venv.run("import second; second.work()") is None
    assert cause_of(venv, venv.run(code)) is None  # nothing shows that it crashed in the store
    Path("error.txt").write_text(text := venv.run(code) + "\n#0  0x00007f12 in store_read ()")
    assert cause_of(venv, text) == "copies-mixed"
    assert "the program does not import first" in run("explain", venv.path, stdin=text).out
    assert cause_of(venv, f"$ python -c 'import second'\n{text}".replace("first._ext", "")) is None
    assert steps(plan(venv.path, "--error=error.txt")) == [("install", ["second==1.2"], False)]
    Path("error.txt").write_text(f"$ python -c 'import first, second'\n{text}")
    assert steps(plan(venv.path, "--error=error.txt")) == [("install", ["second==1.2"], True)]
    follow_plan(venv.path, "--error=error.txt")
    assert venv.run(code) is None


@pytest.mark.parametrize(("words", "cause"), [("Store error", "copies-mixed"), ("no such key", "no error")])
def test_an_exception_of_compiled_code_must_name_the_library_that_is_there_twice(venv, crossed, words, cause):
    text = f'Traceback (most recent call last):\n  File "<string>", line 1, in <module>\n  File "second/_ext.pyx", line 7, in second._ext.read\nRuntimeError: {words}'
    assert cause_of(venv, text) == cause


def test_the_copy_of_a_package_that_it_requires_is_always_with_it(index, venv):
    index.publish("first", "1.0", with_a_store("1a1a1a1a", "0f0f0f0f"), INIT)
    index.publish("second", "1.0", with_a_store("2b2b2b2b", "0f0f0f0f"), INIT, requires=["first"])
    install(venv, "first", "second")
    assert cause_of(venv, "$ python -c 'import second'\n#0  0x00007f12 in store_read ()\nSegmentation fault") is None


@pytest.mark.parametrize(
    ("mode", "command", "cause"),
    [
        ("ctypes.RTLD_GLOBAL", "python -c 'import first, second'", "copies-mixed"),
        ("ctypes.RTLD_GLOBAL", "python -c 'import second, first'", None),
        ("ctypes.RTLD_GLOBAL", "python app.py", None),
        ("0", "python -c 'import first, second'", None),
    ],
)
def test_a_copy_that_is_opened_globally_takes_the_place_of_another(venv, mode, command, cause):
    functions = [f"grid_{number}" for number in range(30)]
    library(venv / "first/libgrid.so", defines=functions)
    venv.install("first", init=f"import ctypes, os\nctypes.CDLL(os.path.dirname(__file__) + '/libgrid.so', {mode})")
    own = library(venv / "second/libgrid-2b2b2b2b.so.1", defines=functions)
    module(venv / "second/_ext.so", links=[own], calls=functions, runpath="$ORIGIN")
    venv.install("second", init="from . import _ext")
    text = f'Fatal Python error: Segmentation fault\n  File "{venv / "second/__init__.py"}", line 1 in <module>'
    assert cause_of(venv, f"$ {command}\n{text}") == cause


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        ("1   deflateReset", "copies-mixed"),
        ("#0  0x00007f1234567890 in deflateReset ()", "copies-mixed"),
        ("1   deflateEnd", None),
        ("1   pkg_run", None),
        ("#0  0x00007f1234567890 in deflateReset () from /lib/libz.so.1", None),
        ("$ python -c 'import os'\n1   deflateReset", None),
    ],
)
def test_a_function_of_a_system_library_that_a_package_exports_too(venv, frame, cause):
    module(venv / "pkg/_ext.so", links=["libz.so.1"], defines=["deflateReset", "pkg_run"])
    venv.install("pkg", init="from . import _ext")
    assert cause_of(venv, f"{frame}\nSegmentation fault") == cause
