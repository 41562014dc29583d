"""`fix --apply`."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import envaudit
from tests.support.commands import complaint, run
from tests.support.environments import Venv
from tests.support.reports import cli, commands, follow
from tests.support.wheels import install, plan, snapshot, uv


@pytest.fixture
def skewed(index, venv):
    index.framework("2.0", "new")
    index.plugin("1.0", "old")
    index.plugin("1.1", "new", requires=["flow", "extra"])
    index.publish("extra", "1")
    install(venv, "flow", "plugin==1.0")
    return venv


@pytest.fixture
def two_builds(index, venv):
    index.native("cv-desktop", "4.1", top="cv", defines=["show_window"])
    index.native("cv-headless", "4.1", top="cv")
    install(venv, "cv-desktop")
    install(venv, "cv-headless")
    return venv


def give_to_pip(venv):
    for marker in venv.site.glob("*/INSTALLER"):
        marker.write_text("pip\n")


def way_back(done):
    return " && ".join(
        line for line in done.stderr.partition("to go back:")[2].split("running")[0].splitlines() if line
    )


def test_it_mends_scans_again_and_says_how_to_go_back(skewed):
    done = cli("fix", skewed.path, "--apply", "--yes")
    assert (done.returncode, skewed.run("import plugin")) == (0, None), done.stderr
    assert "0 errors" in done.stdout
    follow(way_back(done))
    assert sorted(path.name for path in skewed.site.glob("*-info")) == ["flow-2.0.dist-info", "plugin-1.0.dist-info"]


def test_without_a_terminal_it_needs_yes(skewed):
    before = snapshot(skewed.path)
    done = run("fix", skewed.path, "--apply")
    assert (done.status, "needs --yes" in done.err, snapshot(skewed.path)) == (2, True, before)


@pytest.mark.parametrize(("answer", "status"), [("n", 1), ("y", 0)])
def test_on_a_terminal_it_asks(skewed, answer, status):
    ours, theirs = os.openpty()
    os.write(ours, f"{answer}\n".encode())
    done = cli("fix", skewed.path, "--apply", stdin=theirs)
    os.close(ours)
    os.close(theirs)
    assert (done.returncode, skewed.run("import plugin") is None) == (status, answer == "y")


def test_pip_does_the_work_in_its_own_venv(two_builds):
    give_to_pip(two_builds)
    done = cli("fix", two_builds.path, "--fail-on=warning", "--apply", "--yes")
    verbs = [line.split()[4] for line in done.stderr.splitlines() if line.startswith("running pip")]
    assert (done.returncode, verbs) == (0, ["download", "uninstall", "install"]), done.stderr
    assert two_builds.run("import cv._ext") is None


def test_nothing_is_removed_if_what_must_follow_cannot_be_fetched(index, two_builds):
    next(index.folder.glob("cv_headless*")).unlink()
    before = snapshot(two_builds.path)
    done = cli("fix", two_builds.path, "--fail-on=warning", "--apply", "--yes")
    assert (done.returncode, "nothing was changed" in done.stderr, snapshot(two_builds.path)) == (2, True, before)


def test_ctrl_c_after_a_removal_waits_for_what_must_follow(two_builds):
    command = [sys.executable, "-m", "envaudit", "fix", two_builds.path, "--fail-on=warning", "--apply", "--yes"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as child:
        next(line for line in child.stderr if line.startswith("running uv pip uninstall"))
        os.killpg(child.pid, signal.SIGINT)
        child.stderr.read()
    assert (child.returncode, two_builds.run("import cv._ext"), two_builds.scan().findings) == (130, None, [])


def test_a_root_is_refused(tmp_path):
    assert "does not change an image, a root" in complaint("fix", "--root", tmp_path, "--apply", "--yes")


def test_an_environment_in_a_cache_is_refused(index, skewed):
    cached = Venv(Path(os.environ["UV_CACHE_DIR"], "environments/tool"))
    install(cached, "flow", "plugin==1.0")
    done = run("fix", cached.path, "--apply", "--yes")
    assert (done.status, "does not change what is in a cache" in done.err) == (2, True)


def test_in_a_uv_project_the_next_sync_keeps_the_fix(index, skewed, tmp_path):
    settings = tmp_path / "app/pyproject.toml"
    settings.parent.mkdir()
    text = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\n[dependency-groups]\ndev = ["plugin==1.0"]\n'
    settings.write_text(text)
    uv("sync", "--project=app", f"--python={sys.executable}")
    (step,) = plan("app/.venv")["steps"]
    assert step["command"].endswith(f"uv add --project {settings.parent} --group=dev plugin==1.1")
    assert commands(envaudit.scan("app/.venv").findings[0])[0].startswith("uv add ")
    done = cli("fix", "app/.venv", "--apply", "--yes", env={**os.environ, "TMPDIR": str(tmp_path)})
    assert done.returncode == 0, done.stderr
    uv("run", "--project=app", "python", "-c", "import plugin")
    follow(way_back(done))
    assert (settings.read_text(), run("scan", "app/.venv").status) == (text, 1)
