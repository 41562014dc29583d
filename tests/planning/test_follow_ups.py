"""A fix that uncovers further findings is finished, and is one step."""

import os

import pytest

from envaudit._planning.search import versions
from tests.support.commands import run
from tests.support.elf import library, linked_against, module
from tests.support.reports import commands, only
from tests.support.wheels import extension, follow_plan, install, plan, steps


def publish_library(index, name, major, needs=None):
    """Its soname has its major version. `needs` is the name and major version of another such package."""
    links = [linked_against(f"lib{needs[0]}.so.{needs[1]}")] if needs else []
    runpath = f"$ORIGIN/../{needs[0]}" if needs else None

    def fill(directory):
        library(directory / f"lib{name}.so.{major}", links=links, runpath=runpath)

    index.publish(name, f"{major}.0", fill, requires=[needs[0]] if needs else [])


@pytest.fixture
def stack(index, venv):
    """robot was built for model 1, and sets no upper bound. Nor does model, which needs the xml of its own time."""
    fill = extension(links=[linked_against("libmodel.so.1")], runpath="$ORIGIN/../model")
    index.publish("robot", "1.0", fill, "from . import _ext", requires=["model"])
    publish_library(index, "model", 1, needs=("xml", 1))
    publish_library(index, "model", 2, needs=("xml", 2))
    publish_library(index, "xml", 2)
    install(venv, "robot", "model", "xml")
    return venv


def test_the_right_version_of_one_package_takes_another_along(index, stack):
    publish_library(index, "xml", 1)
    document = plan(stack.path)
    assert (steps(document), document["remaining"]) == ([("install", ["model==1.0", "xml==1.0"], True)], [])
    follow_plan(stack.path)
    assert stack.run("import robot") is None


def test_it_goes_on_to_a_third_package(index, stack):
    publish_library(index, "xml", 1, needs=("text", 1))
    publish_library(index, "text", 1)
    publish_library(index, "text", 2)
    install(stack, "text==2.0")
    assert steps(plan(stack.path)) == [("install", ["model==1.0", "xml==1.0", "text==1.0"], True)]


def test_half_of_a_fix_is_not_planned(stack):
    done = run("fix", stack.path, "--format=json")
    assert (done.status, steps(done.json)) == (1, [("manual", [], False)])
    assert "model==1.0 (then model 1.0 was built for another version of xml" in done.json["steps"][0]["summary"]


def test_a_version_close_by_that_needs_no_follow_up_is_preferred(index, stack):
    publish_library(index, "xml", 1)
    for version, major in (("1.1", 1), ("1.2", 2)):
        fill = extension(links=[linked_against(f"libmodel.so.{major}")], runpath="$ORIGIN/../model")
        index.publish("robot", version, fill, "from . import _ext", requires=["model"])
    assert steps(plan(stack.path)) == [("install", ["robot==1.2"], True)]


def test_scan_leads_with_the_version_that_the_soname_names(stack):
    first, *_ = commands(only(stack.scan(), "error", "version-skew"))
    assert first.endswith("'model==1.*'")


def test_scan_does_not_lead_with_a_guess(index, venv):
    index.framework("2.0", "new")
    index.plugin("1.0", "old")
    install(venv, "flow", "plugin")
    first, second, *_ = only(venv.scan(), "error", "version-skew").remediations
    assert ("envaudit fix" in first.summary, "--upgrade" in second.command) == (True, True)


@pytest.mark.parametrize("fail_on", ["error", "warning"])
def test_a_package_that_was_half_overwritten_is_made_whole(index, venv, fail_on):
    def whole(directory):
        module(directory / "core.so", defines=["old"])
        module(directory / "extra.so", text=["kit.core"])

    def overwriting(directory):
        module(directory / "core.so", defines=["new"])
        (directory.parent / "cad.py").touch()

    index.publish("kit", "1.0", whole, "from . import extra")
    index.publish("cad", "7.0", overwriting, "from . import extra", top="kit")
    install(venv, "kit")
    install(venv, "cad")
    only(venv.scan(), "error", "clobbered-file")
    document = plan(venv.path, "--fail-on", fail_on)
    assert [step[:2] for step in steps(document) if step[0] != "manual"] == [("reinstall", ["kit==1.0"])]
    assert "still share files" in document["notes"][0]
    follow_plan(venv.path, "--fail-on", fail_on)
    assert "error" not in [finding.severity for finding in venv.scan().findings]


@pytest.mark.parametrize("kit", ["1.0", "1.1"])
def test_a_version_that_overwrites_nothing_is_better_than_overwriting_it_in_turn(index, venv, kit):
    def whole(directory):
        module(directory / "core.so", defines=["old"])
        module(directory / "extra.so", text=["kit.core"])

    def overwriting(directory):
        module(directory / "core.so", defines=["new"])
        (directory.parent / "cad.py").touch()

    for version in ("1.0", "1.1"):
        index.publish("kit", version, whole, "from . import extra")
    for version in ("7.0", "7.0.1"):
        index.publish("cad", version, overwriting, "from . import extra", top="kit")
    index.native("cad", "7.1", requires=[f"kit=={kit}"])
    install(venv, "kit==1.0")
    install(venv, "cad==7.0")
    follow_plan(venv.path)
    assert (venv.run("import cad._ext, kit.core"), venv.scan().findings) == (None, [])


@pytest.mark.parametrize(("is_robot_sound", "expected"), [(True, "1.0"), (False, "9.0")])
def test_a_stack_moves_to_the_versions_that_were_published_together(
    server, venv, monkeypatch, is_robot_sound, expected
):
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url("public"))
    monkeypatch.setattr(versions, "MAX_TRIES", 0)  # as when many releases lie between
    for major in (1, 5, 9):
        publish_library(server.public, "model", major)
        server.public.publish("viewer", f"{major}.0", lambda directory: library(directory / "libviewer.so"))
        if major != 5:
            links = [
                linked_against(f"libmodel.so.{major if is_robot_sound or major == 9 else 0}"),
                linked_against("libviewer.so"),
            ]
            fill = extension(links=links, runpath="$ORIGIN/../model:$ORIGIN/../viewer")
            server.public.publish("robot", f"{major}.0", fill, "from . import _ext", requires=["model", "viewer"])
        for wheel in server.public.directory.glob(f"*-{major}.0-*"):
            time = 1_500_000_000 + major * 10_000_000 - 60 * wheel.name.startswith("robot")
            os.utime(wheel, (time, time))
    install(venv, "robot==1.0", "model==5.0", "viewer==5.0")
    ((_, pins, is_checked),) = steps(plan(venv.path))
    assert is_checked and {f"model=={expected}", f"viewer=={expected}"} <= set(pins)
    follow_plan(venv.path)
    assert venv.run("import robot") is None
