"""`fix --error` plans for the real interpreter's error, whether or not a scan foresees it."""

from pathlib import Path

import pytest

import envaudit
from envaudit._config.policy import load_policy
from envaudit._explain.symptoms import read_clues
from envaudit._model.options import ScanOptions
from envaudit._planning.run import planned
from tests.support.commands import complaint, run
from tests.support.crashes import SEGFAULT, WITH_FAULTHANDLER
from tests.support.elf import library, module
from tests.support.environments import SUFFIX
from tests.support.processors import compiled, import_on, needs_x86_64
from tests.support.reports import verdicts
from tests.support.tools import needs_glibc
from tests.support.wheels import extension, follow_plan, install, plan, steps

pytestmark = needs_glibc

GUARDED = "try:\n    from . import _ext\nexcept ImportError:\n    pass"


def error_of(venv, code):
    """The arguments that give it to `fix`."""
    Path("error.txt").write_text(venv.run(code))
    return venv.path, "--error", "error.txt"


def test_what_a_scan_takes_for_a_note_is_fixed_as_an_error(index, venv):
    for version, calls in [("1.0", ["absent"]), ("2.0", ["absent"]), ("3.0", [])]:
        index.publish("pkg", version, extension(calls=calls), GUARDED)
    install(venv, "pkg==1.0")
    assert plan(venv.path)["steps"] == []
    arguments = error_of(venv, "import pkg._ext")
    assert "fix --error" in run("explain", venv.path, "error.txt").out
    Path("baseline.json").write_text(run("scan", venv.path, "--format=json").out)
    assert steps(plan(*arguments, "--baseline=baseline.json")) == [("install", ["pkg==3.0"], True)]
    follow_plan(*arguments)
    assert venv.run("import pkg._ext") is None


def test_a_version_is_found_that_asks_for_none_of_the_functions_which_the_library_lacks(index, venv, tmp_path, sample):
    path = library(tmp_path / "libwidget.so.3", defines=["widget_run"])
    for version, names in [("1.0", ["run"]), ("1.1", ["run", "stop"]), ("1.2", ["run", "new", "stop"])]:
        listed = [f"widget_{name}" for name in names]
        init = f"import ctypes\ndef start(path):\n    return [getattr(ctypes.CDLL(path), name) for name in {listed}]"
        index.publish("widgets", version, init=init)
    install(venv, "widgets==1.2")
    code = f"import widgets; widgets.start('{path}')"
    with planned(["venv"], ScanOptions(), load_policy(None, ()), 1 << 30, None, read_clues(venv.run(code))) as result:
        sample(result.plan.findings[0])
    assert steps(plan(*error_of(venv, code))) == [("install", ["widgets==1.0"], True)]
    follow_plan(*error_of(venv, code))
    assert venv.run(code) is None


def test_a_library_that_was_swapped_for_one_without_the_function_is_restored(index, venv):
    init = "import ctypes, os\ndef start(name='libwidget.so'):\n    ctypes.CDLL(os.path.join(__path__[0], name)).widget_run"
    index.publish("pkg", "1.0", lambda path: library(path / "libwidget.so", defines=["widget_run"]), init)
    install(venv, "pkg")
    (venv / "pkg/libwidget.so").unlink()
    library(venv / "pkg/libwidget.so", defines=["widget_old"])
    assert steps(plan(*error_of(venv, "import pkg; pkg.start()"))) == [("reinstall", ["pkg==1.0"], True)]


def test_a_version_is_found_that_has_the_module(index, venv):
    init = "def run():\n    from pkg import _ext"
    index.publish("pkg", "1.0", init=init)
    index.publish("pkg", "1.1", init=init)
    index.publish("pkg", "1.2", extension(), init)
    install(venv, "pkg==1.0")
    assert steps(plan(*error_of(venv, "import pkg; pkg.run()"))) == [("install", ["pkg==1.2"], True)]


def test_an_error_that_the_files_cannot_show_is_no_pass(index, venv):
    index.native("engine", "1.0", text=["OLD_FLAG"])
    index.publish("front", "1.0", init="from engine._ext import OLD_FLAG")
    install(venv, "front", "engine")
    assert run("fix", *error_of(venv, "import front")).status == 1
    assert "cannot be read" in complaint("fix", venv.path, "--error=")


def test_a_version_is_found_that_keeps_its_copy_of_the_cxx_runtime_to_itself(index, venv):
    for version, exported in [("1.0", ["__once_proxy"]), ("1.1", ["__once_proxy"]), ("1.2", [])]:
        index.native("first", version, defines=exported)
    index.native("second", "1.0", links=["libstdc++.so.6"], calls=["__once_proxy"])
    install(venv, "first==1.0", "second")
    Path("error.txt").write_text("$ python -c 'import first, second'\nSegmentation fault")
    assert steps(plan(venv.path, "--error=error.txt")) == [("install", ["first==1.2"], True)]


def test_a_guess_never_moves_the_package_that_works(index, venv):
    for version in ("1.0", "1.1"):
        index.native("engine", version)
    index.publish("front", "1.0", init="import engine\nraise ImportError('engine version 1.0 will not do')")
    install(venv, "front", "engine==1.0")
    assert steps(plan(*error_of(venv, "import front"))) == [("manual", [], False)]


def test_a_guess_stops_at_the_version_that_suits_the_other_native_packages(index, venv):
    for version in ("1.0", "2.0"):
        index.native("engine", version)
    init = "from . import _ext\nraise ImportError('two builds are not compatible with each other')"
    for version, wanted in [("1.0", "engine"), ("1.1", "engine"), ("1.2", "engine>=2")]:
        index.publish("pkg", version, extension(), init, requires=[wanted])
    install(venv, "pkg==1.0", "engine==1.0")
    assert steps(plan(*error_of(venv, "import pkg"))) == [("install", ["pkg==1.1"], False)]


def test_a_version_that_no_longer_needs_the_broken_module_fixes_the_error(index, venv):
    index.publish("pkg", "1.0", extension(calls=["absent"]), "from . import _ext")
    index.publish("pkg", "1.1", extension(calls=["absent"]), GUARDED)
    install(venv, "pkg==1.0")
    assert steps(plan(*error_of(venv, "import pkg"))) == [("install", ["pkg==1.1"], True)]


def test_the_pin_of_an_extra_is_met(index, venv):
    for version in ("1.0.1", "1.0.2", "1.0.3"):
        index.native("engine", version)
    init = "import engine\nraise ValueError('this version of engine has written a plan that we cannot read')"
    index.publish("front", "1.0", init=init, requires=['engine==1.0.1; extra == "engine"'])
    install(venv, "front", "engine")
    assert steps(plan(*error_of(venv, "import front"))) == [("install", ["engine==1.0.1"], False)]


def test_a_module_that_was_replaced_is_restored(index, venv):
    check = "from . import _ext\nraise Exception(f'Version mismatch: we get 1.0 from {_ext.__file__!r}')"
    index.publish("glue", "2.0", extension(), check)
    install(venv, "glue")
    module(venv / "glue/_ext.so", defines=["of_another_build"])
    assert steps(plan(*error_of(venv, "import glue"))) == [("reinstall", ["glue==2.0"], True)]


@pytest.mark.parametrize(("later", "chosen"), [(["1.1", "1.2", "2.0"], "1.2"), (["2.0", "3.0"], "3.0")])
def test_after_a_crash_the_newest_version_is_offered_as_a_guess(index, venv, later, chosen):
    crashing(index, "1.0")
    for version in later:
        index.native("pkg", version)
    install(venv, "pkg==1.0")
    done = run("fix", *error_of(venv, WITH_FAULTHANDLER + "import pkg"), "--format", "json")
    assert (steps(done.json), done.status) == ([("install", [f"pkg=={chosen}"], False)], 1)
    assert run("fix", venv.path, "--error=error.txt", "--apply", "--yes").status == 1
    assert done.json["steps"][0]["mends"] == [] and "only running" in done.json["steps"][0]["why_not_checked"]


@needs_x86_64
def test_an_illegal_instruction_replaces_no_package_that_needs_less(index, venv):
    for name, version, march in [("pkg", "1.0", "haswell"), ("pkg", "1.1", "nehalem"), ("other", "1.0", "sandybridge")]:
        index.publish(
            name, version, lambda path, march=march: compiled(path / f"_ext{SUFFIX}", march), "from . import _ext"
        )
    index.native("other", "1.1")
    install(venv, "pkg==1.0", "other==1.0")
    text = import_on("IvyBridge", venv, "pkg")
    assert steps(run("fix", venv.path, "--error=-", "--format=json", stdin=text).json) == [
        ("install", ["pkg==1.1"], True)
    ]


@pytest.mark.parametrize(
    ("script", "later"),
    [
        ("import ctypes\nctypes.string_at(0)", "1.2"),
        ("import os, signal\nos.kill(os.getpid(), signal.SIGSEGV)", "1.2"),
        ("import os, signal, pkg\nos.kill(os.getpid(), signal.SIGSEGV)", None),
        ("import pkg\nraise ImportError('cannot load module more than once per process')", "1.2"),
    ],
)
def test_no_guess_is_made_for_what_the_users_own_code_has_done(index, venv, script, later):
    for version in filter(None, ("1.0", "1.1", later)):
        index.native("pkg", version)
    install(venv, "pkg==1.1")
    Path("app.py").write_text(script)
    arguments = error_of(venv, WITH_FAULTHANDLER + "exec(compile(open('app.py').read(), 'app.py', 'exec'))")
    assert steps(plan(*arguments)) == [("manual", [], False)]


def test_a_loaders_error_that_does_not_happen_here_changes_nothing_and_is_no_pass(index, venv):
    index.native("pkg", "1.0")
    index.native("pkg", "1.1")
    install(venv, "pkg==1.0")
    text = f'  File "{venv / "pkg/__init__.py"}", line 1\nImportError: libgone.so.1: cannot open shared object file'
    done = run("fix", venv.path, "--error", "-", "--format", "json", stdin=text)
    assert (steps(done.json), done.status) == ([("manual", [], False)], 1)
    assert verdicts(envaudit.scan(venv.path)) == []


@pytest.mark.parametrize("code", ["raise SystemExit('all is well')", "1 / 0"])
def test_a_text_without_a_native_error_is_refused(venv, code):
    venv.install("pkg", init="")
    assert "holds no error" in complaint("fix", *error_of(venv, code))


def crashing(index, version, **metadata):
    index.publish(
        "pkg",
        version,
        lambda path: library(path / "_ext.so", source=SEGFAULT + "void PyInit__ext() {}"),
        "from . import _ext",
        **metadata,
    )


@pytest.mark.parametrize(
    ("engines", "expected"),
    [
        (["1.0", "1.1", "1.2"], ["engine==1.1", "pkg==1.3"]),
        (["1.0", "2.0"], ["pkg==1.1"]),
        (["0.1", "0.2"], ["pkg==1.1"]),
    ],
)
def test_a_last_guess_raises_a_dependency_within_its_major_version_or_goes_back(index, venv, engines, expected):
    for version in engines:
        index.native("engine", version)
    index.native("pkg", "1.0", requires=["engine"])
    index.native("pkg", "1.1", requires=["engine"])
    crashing(index, "1.2", requires=["engine"])
    index.native("pkg", "1.3", requires=[f"engine>{engines[0]}"])
    install(venv, "pkg==1.2", f"engine=={engines[0]}")
    assert steps(plan(*error_of(venv, WITH_FAULTHANDLER + "import pkg"))) == [("install", expected, False)]


@pytest.mark.parametrize(("requires", "expected"), [(["engine"], ("install", ["pkg==1.1"])), ([], ("manual", []))])
def test_a_crash_in_no_package_is_laid_at_the_only_one_without_a_rival(index, venv, requires, expected):
    for version in ("1.0", "1.1"):
        index.native("engine", version)
        index.native("pkg", version, requires=requires)
    install(venv, "pkg==1.0", "engine==1.0")
    text = (
        'Fatal Python error: Segmentation fault\n  File "<string>", line 1 in <module>\nExtension modules: engine._ext'
    )
    Path("error.txt").write_text(text)
    assert steps(plan(venv.path, "--error=error.txt")) == [(*expected, False)]


def with_a_registry(number, source=""):
    marks = f'const char *marks[] = {{"__pybind11_internals_v{number}__", "N5ceres8ManifoldE"}};'
    return lambda path: library(path / "_ext.so", soname=False, source=marks + (source or "void PyInit__ext() {}"))


def test_a_version_is_found_that_shares_its_types_with_the_other_package(index, venv):
    words = r"generic_type: type \"Own\" referenced unknown base type \"ceres::Manifold\""
    raising = f'extern void *PyExc_ImportError; int PyErr_SetString(); void *PyInit__ext() {{ PyErr_SetString(PyExc_ImportError, "{words}"); return 0; }}'
    index.publish("user", "1.0", with_a_registry(4, raising), "from . import _ext")
    for version, number in [("2.3", 4), ("2.4", 5), ("2.5", 5)]:
        index.publish("base", version, with_a_registry(number))
    install(venv, "user", "base")
    assert steps(plan(*error_of(venv, "import user"))) == [("install", ["base==2.3"], True)]


def test_a_package_that_has_no_wheels_is_moved_to_its_newest_source(index, venv):
    wheel = index.publish("pkg", "1.0", init=(init := "def run():\n    from pkg import _ext"), tag="py3-none-any")
    install(venv, "pkg")
    wheel.unlink()
    for version in ("1.0", "1.1", "1.2", "2.0"):
        index.source("pkg", version, {"pkg/__init__.py": init})
    assert steps(plan(*error_of(venv, "import pkg; pkg.run()"))) == [("install", ["pkg==1.2"], False)]
    venv.install("user", init="", requires=["pkg<1.2"])
    assert steps(plan(*error_of(venv, "import pkg; pkg.run()"))) == [("install", ["pkg==1.1"], False)]


@pytest.mark.parametrize(("first", "last"), [("old-hash==0.4", "hash==4.1"), ("hash==4.1", "old-hash==0.4")])
def test_of_two_packages_with_one_module_that_which_was_installed_last_stays(index, venv, first, last):
    index.publish("old-hash", "0.4", lambda path: module(path / f"_ext{SUFFIX}"), "from . import _ext", top="hash")
    index.publish("hash", "4.1", lambda path: module(path / "_ext.abi3.so"), "from ._ext import later")
    install(venv, first)
    install(venv, last)
    assert verdicts(venv.scan()) == [("warning", "clobbered-file")]
    expected = [("remove", [first.partition("=")[0]], True), ("reinstall", [last], True)]
    assert steps(plan(venv.path, "--fail-on=warning")) == expected
    if text := venv.run("import hash"):
        assert run("explain", venv.path, stdin=text).out.startswith("error[clobbered-file]")


def test_an_exception_from_the_users_own_module_moves_no_package(index, venv):
    for version in ("1.0", "1.1"):
        index.native("pkg", version)
    install(venv, "pkg==1.0")
    Path("app.py").write_text("import pkg\nraise SystemError('PY_SSIZE_T_CLEAN macro must be defined')")
    assert steps(plan(*error_of(venv, "import runpy; runpy.run_path('app.py')"))) == [("manual", [], False)]


def test_a_version_is_found_that_was_compiled_with_py_ssize_t_clean(index, venv):
    init = "from . import _ext\ndef run():\n    raise SystemError(\"PY_SSIZE_T_CLEAN macro must be defined for '#' formats\")"
    for version, parser in [
        ("1.0", "PyArg_ParseTuple"),
        ("1.1", "PyArg_ParseTuple"),
        ("1.2", "PyLong_AsLong"),
        ("1.3", "PyLong_AsLong"),
    ]:
        index.publish("pkg", version, extension(calls=[parser], text=["s#|i"]), init)
    install(venv, "pkg==1.0")
    assert steps(plan(*error_of(venv, "import pkg; pkg.run()"))) == [("install", ["pkg==1.2"], True)]
