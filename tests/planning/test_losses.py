"""What a fix must not cost: a module that could be imported, or a major version for a warning."""

from pathlib import Path

import pytest

from envaudit._diagnosis.evidence.major_versions import goes_back_a_major_version
from tests.support.commands import run
from tests.support.elf import library, module
from tests.support.reports import commands, follow, only
from tests.support.wheels import install, plan, steps


def with_files(*paths, **options):
    """Fills a package with an extension module, and with empty files whose paths start at the site."""

    def fill(directory):
        module(directory / "_ext.so", **options)
        for path in paths:
            (directory.parent / path).parent.mkdir(parents=True, exist_ok=True)
            (directory.parent / path).touch()

    return fill


def overwrite(index, venv, first, second):
    for name, paths in (("first", first), ("second", second)):
        index.publish(name, "1.0", with_files(*paths, defines=[name]), top="cv")
        install(venv, name)


@pytest.mark.parametrize("own", ["cv/extra.py", "cv/extra/__init__.pyi"])
def test_of_two_packages_that_overwrite_each_other_the_one_with_more_modules_stays(index, venv, own):
    overwrite(index, venv, [own], ["cv/_private.py", "cv/tests/__init__.py"])
    assert steps(plan(venv.path, "--fail-on=warning")) == [
        ("remove", ["second"], True),
        ("reinstall", ["first==1.0"], True),
    ]
    (command,) = commands(only(venv.scan(), "warning", "clobbered-file"))
    follow(command)
    assert (venv.run("import cv.extra, cv._ext"), venv.scan().findings) == (None, [])


def test_if_each_has_a_module_of_its_own_neither_is_removed(index, venv):
    overwrite(index, venv, ["cv/one.py"], ["cv/two.py"])
    done = run("fix", venv.path, "--fail-on=warning", "--format=json")
    assert (done.status, steps(done.json)) == (1, [("manual", [], False)])
    assert "cv.one could no longer be imported" in done.json["steps"][0]["summary"]
    assert commands(only(venv.scan(), "warning", "clobbered-file")) == []


def test_a_twin_that_lacks_a_top_level_module_is_not_swapped_in(index, venv):
    fill = with_files("viewer.py", links=["libGL.so.99"])
    index.publish("opencv-python", "4.1", fill, "from . import _ext", top="cv2")
    index.native("opencv-python-headless", "4.1", top="cv2")
    install(venv, "opencv-python")
    assert "remove" not in [action for action, _, _ in steps(plan(venv.path))]
    install(venv, "opencv-python-headless")
    install(venv, "opencv-python", flags=["--reinstall"])
    (error,) = [finding for finding in venv.scan().findings if finding.severity == "error"]
    assert not any("uninstall" in command for command in commands(error))


@pytest.mark.parametrize(
    ("dropped", "expected"),
    [
        ("helper.py", "1.2"),
        ("space/part/__init__.py", "1.2"),
        ("tests/__init__.py", "1.1"),
        ("ab12__mypyc.py", "1.1"),
        ("codec/libbundled.so", "1.1"),
    ],
)
def test_a_version_that_drops_a_top_level_module_is_passed_over(index, venv, dropped, expected):
    index.publish("codec", "1.0", with_files(dropped, calls=["forgotten"]), "from . import _ext")
    index.publish("codec", "1.1", with_files("space/other/__init__.py"), "from . import _ext")
    index.publish("codec", "1.2", with_files(dropped), "from . import _ext")
    install(venv, "codec==1.0")
    assert steps(plan(venv.path)) == [("install", [f"codec=={expected}"], True)]


def test_for_an_error_a_subpackage_may_go_and_the_plan_says_so(index, venv):
    index.publish("codec", "1.0", with_files("codec/old/__init__.py", calls=["forgotten"]), "from . import _ext")
    index.native("codec", "1.1")
    install(venv, "codec==1.0")
    document = plan(venv.path)
    assert (steps(document), document["notes"]) == ([("install", ["codec==1.1"], True)], ["codec 1.1 has no codec.old"])


def warned_of(index, venv, version, *paths):
    """An optional part of the package cannot load."""

    def fill(directory):
        with_files(*paths)(directory)
        module(directory / "optional.so", calls=["forgotten"])

    index.publish("codec", version, fill, "from . import _ext\ndef later():\n    from . import optional\n")
    install(venv, f"codec=={version}")
    only(venv.scan(), "warning", "missing-symbol")


def test_for_a_warning_no_subpackage_goes(index, venv):
    warned_of(index, venv, "1.0", "codec/old/__init__.py")
    index.native("codec", "1.1")
    (step,) = plan(venv.path, "--fail-on=warning")["steps"]
    assert (step["action"], "codec.old could no longer be imported" in step["summary"]) == ("manual", True)


@pytest.mark.parametrize(("now", "older", "action"), [("2.0", "1.9", "manual"), ("2.1", "2.0", "install")])
def test_a_warning_is_not_worth_a_major_version(index, venv, now, older, action):
    warned_of(index, venv, now)
    index.native("codec", older)
    assert [step["action"] for step in plan(venv.path, "--fail-on=warning")["steps"]] == [action]


@pytest.mark.parametrize(("older", "action"), [("0.4.0", "manual"), ("1.0.0", "edit")])
def test_a_release_that_would_be_built_is_not_given_up_for_an_earlier_major_version(index, older, action):
    index.source("feeds", "1.1.0")
    index.publish("feeds", older)
    Path("requirements.txt").write_text("feeds~=1.1\n")
    arguments = ["requirements.txt", "--on", "python:3.12-slim", "--fail-on=warning"]
    assert [step["action"] for step in plan(*arguments)["steps"]] == [action]
    (finding,) = run("scan", *arguments, "--format=json").json["findings"]
    assert any(older in fix["summary"] for fix in finding["remediations"]) == (action == "edit")


@pytest.mark.parametrize(
    ("current", "specifier", "expected"),
    [
        ("2.1", "<2", True),
        ("2.1", "<2.1", False),
        ("2.1", "==1.26.*", True),
        ("2.1", ">=1,<=1.9", True),
        ("2.1", "~=1.4", True),
        ("2.1", "==2.0rc1", False),
        ("2.1", ">=3", False),
        ("0.9.3", "==0.8.7", True),
        ("0.9.3", "==0.9.1", False),
        ("0.9.3", "~=0.3", False),
        ("1!1.0", "==2024.1", True),
        ("9e", "<2", False),
    ],
)
def test_what_counts_as_going_back_a_major_version(current, specifier, expected):
    assert goes_back_a_major_version(current, specifier) is expected


def test_a_version_that_keeps_the_subpackage_is_preferred_to_a_nearer_one(index, venv):
    index.publish("codec", "1.0", with_files("codec/old/__init__.py", calls=["forgotten"]), "from . import _ext")
    index.native("codec", "1.1")
    index.publish("codec", "1.2", with_files("codec/old/__init__.py"), "from . import _ext")
    install(venv, "codec==1.0")
    document = plan(venv.path)
    assert (steps(document), document["notes"]) == ([("install", ["codec==1.2"], True)], [])


@pytest.mark.parametrize(
    ("init", "action"), [("import flow.extra", "manual"), ("def later():\n    import flow.extra", "install")]
)
def test_no_module_goes_that_another_package_cannot_be_imported_without(index, venv, init, action):
    index.framework("1.0", "old")

    def fill(directory):
        library(directory / "libflow.so", defines=["_ZN4flow5startEv"])
        module(directory / "_core.so", links=[directory / "libflow.so"], runpath="$ORIGIN")
        (directory / "extra.py").touch()

    index.publish("flow", "1.1", fill, "from . import _core")
    index.plugin("1.0", "old")
    index.publish("user", "1.0", init=init, requires=["flow"])
    install(venv, "flow==1.1", "plugin", "user")
    assert [step[0] for step in steps(plan(venv.path))] == [action]


@pytest.mark.parametrize(
    ("importer", "expected"), [("_glue.py", "install"), ("test_kernel.py", "manual"), ("notes.txt", "manual")]
)
def test_an_extension_module_beside_the_package_may_go_if_the_package_wraps_it(index, venv, importer, expected):
    def fill(directory):
        with_files(calls=["forgotten"])(directory)
        module(directory.parent / "kernel.so")
        (directory / importer).write_text("import kernel")

    index.publish("codec", "1.0", fill, "from . import _ext")
    index.native("codec", "1.1")
    install(venv, "codec==1.0")
    assert [action for action, _, _ in steps(plan(venv.path))] == [expected]


@pytest.mark.parametrize(("name", "expected"), [("codec", "install"), ("codec-tools", "manual")])
def test_a_namespace_with_the_packages_own_name_is_the_package(index, venv, name, expected):
    def without_an_init(*paths, **options):
        def fill(directory):
            with_files("codec/core/__init__.py", *paths, **options)(directory)
            (directory / "__init__.py").unlink()

        return fill

    index.publish(name, "1.0", without_an_init("codec/old/__init__.py", calls=["forgotten"]), top="codec")
    index.publish(name, "1.1", without_an_init(), top="codec")
    install(venv, f"{name}==1.0")
    assert [action for action, _, _ in steps(plan(venv.path))] == [expected]
