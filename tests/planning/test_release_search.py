"""Finding the release that fits."""

import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.support.commands import run
from tests.support.environments import Venv
from tests.support.manual import blocks
from tests.support.wheels import extension, follow_plan, install, plan, snapshot, steps


@pytest.fixture
def skewed(index, venv):
    """The framework has dropped a function that the plugin calls."""
    index.framework("2.0", "new")
    index.plugin("1.0", "old")
    install(venv, "flow==2.0", "plugin==1.0")
    return venv


def installs(*pins):
    return [("install", list(pins), True)]


def test_the_nearest_release_that_fits_is_named_and_works(index, skewed):
    for version, function in (("1.1", "old"), ("1.2.0", "new"), ("1.2.1", "new"), ("2.0", "new")):
        index.plugin(version, function)
    before = snapshot(skewed.path)
    done = run("fix", skewed.path, "--format", "json")
    assert (done.status, steps(done.json), done.json["remaining"]) == (0, installs("plugin==1.2.1"), [])
    assert done.json["steps"][0]["mends"] == [skewed.scan().findings[0].fingerprint]
    assert "trying plugin==1.1: the finding stays" in done.err
    assert snapshot(skewed.path) == before
    follow_plan(skewed.path)
    assert skewed.run("import plugin") is None


@pytest.mark.parametrize(
    ("releases", "expected"),
    [
        ({"1.0.post1": "new", "1.1": "new"}, "1.0.post1"),
        ({"1.1.0": "new", "1.1.1": "old"}, "1.1.0"),
        ({"0.9": "new"}, "0.9"),
        ({"1.1rc1": "new", "7.3": "new"}, "7.3"),
        ({"1.1": "unheard", "1.2": "new"}, "1.2"),
    ],
    ids=["a post-release", "an earlier patch", "an older one", "no pre-release", "no new error"],
)
def test_where_it_looks(index, skewed, releases, expected):
    for version, function in releases.items():
        index.plugin(version, function)
    assert steps(plan(skewed.path)) == installs(f"plugin=={expected}")


def test_a_patch_that_adds_packages_is_preferred_to_the_next_major_version(index, skewed):
    index.publish("helper", "1")
    index.publish("other", "1")
    index.plugin("1.0.1", "new", requires=["helper", "other"])
    index.plugin("2.0", "new")
    ((_, pins, _),) = steps(plan(skewed.path))
    assert sorted(pins) == ["helper==1", "other==1", "plugin==1.0.1"]


def test_the_other_side_moves_if_the_plugin_has_no_release_that_fits(index, skewed):
    index.framework("1.4", "old")
    assert steps(plan(skewed.path)) == installs("flow==1.4")


def test_the_provider_moves_once_rather_than_every_plugin(index, skewed):
    index.framework("1.4", "old")
    index.plugin("1.1", "new")
    index.plugin("1.0", "old", name="second")
    index.plugin("1.1", "new", name="second")
    install(skewed, "second==1.0")
    document = plan(skewed.path)
    assert (steps(document), len(document["steps"][0]["mends"])) == (installs("flow==1.4"), 2)


def test_a_release_that_would_break_another_package_is_passed_over(index, skewed):
    index.framework("1.4", "old")
    index.plugin("3.0", "new", name="modern")
    install(skewed, "modern")
    done = run("fix", skewed.path, "--format", "json")
    assert (done.status, steps(done.json)) == (1, [("manual", [], False)])
    assert done.json["remaining"] == done.json["steps"][0]["about"] != []
    assert "flow==1.4 (then modern 3.0 was built for another version of flow" in done.json["steps"][0]["summary"]


def test_the_other_packages_requirements_are_kept(index, skewed):
    index.plugin("1.1", "new")
    index.plugin("1.2", "new")
    index.publish("app", "1.0", requires=["plugin!=1.1"])
    install(skewed, "app")
    assert steps(plan(skewed.path)) == installs("plugin==1.2")


def test_a_broken_requirement_is_met_first(index, venv):
    for version in ("1.0", "1.4", "1.5", "2.0"):
        index.framework(version, "old" if version < "2" else "new")
    index.plugin("1.0", "old", requires=["flow<1.5"])
    index.plugin("1.0.1", "new")
    install(venv, "flow==2.0", "plugin==1.0")
    assert steps(plan(venv.path)) == installs("flow==1.4")


def test_a_newer_plugin_is_a_smaller_change_than_all_that_the_old_one_asks_for(index, venv):
    index.framework("1.4", "old", requires=["helper", "other"])
    index.publish("helper", "1")
    index.publish("other", "1")
    index.framework("2.0", "new")
    index.plugin("1.0", "old", requires=["flow<2"])
    index.plugin("1.1", "new")
    install(venv, "flow==2.0", "plugin==1.0")
    assert steps(plan(venv.path)) == installs("plugin==1.1")


def test_what_the_new_release_needs_comes_with_it(index, skewed):
    index.plugin("1.1", "new", requires=["flow", "helper>=2", "extra"])
    for name, version in (("helper", "1"), ("helper", "2"), ("helper", "2.0.1"), ("helper", "3"), ("extra", "1")):
        index.publish(name, version)
    install(skewed, "helper==1")
    assert steps(plan(skewed.path)) == installs("extra==1", "helper==2.0.1", "plugin==1.1")


def test_a_package_that_pins_the_plugin_moves_with_it(index, skewed):
    index.plugin("1.1", "new")
    for version in ("1.0", "1.1"):
        index.publish("bundle", version, requires=[f"plugin=={version}"])
    install(skewed, "bundle==1.0")
    assert steps(plan(skewed.path)) == installs("bundle==1.1", "plugin==1.1")


def test_a_frameworks_twin_is_not_joined_by_the_framework(index, venv):
    index.framework("2.0", "new", name="flow-cpu")
    index.framework("2.0", "new")
    index.plugin("1.0", "old")
    index.plugin("1.1", "new")
    install(venv, "flow-cpu", "plugin==1.0")
    assert steps(plan(venv.path)) == installs("plugin==1.1")


def test_a_release_that_loads_but_asks_for_another_framework_is_no_fix(index, venv):
    index.framework("2.0", "new", name="flow-cpu")
    for version, function, wanted in (("1.0", "old", "1.0"), ("1.1", "new", "1.5"), ("1.2", "new", "2.0")):
        index.plugin(version, function, requires=[f"flow=={wanted}"])
    install(venv, "flow-cpu", "plugin==1.0")
    assert steps(plan(venv.path)) == installs("plugin==1.2")


def test_a_release_without_the_native_code_is_no_fix(index, skewed):
    index.publish("plugin", "1.1")
    assert steps(plan(skewed.path)) == [("manual", [], False)]


def test_a_wheel_that_was_published_broken_is_replaced_and_not_reinstalled(index, venv):
    index.native("codec", "1.0", calls=["forgotten"])
    index.native("codec", "1.0.1")
    install(venv, "codec==1.0")
    done = run("fix", venv.path, "--format", "json")
    assert steps(done.json) == installs("codec==1.0.1")
    assert "again" not in done.err


def test_an_uninstalled_requirement_is_installed(index, venv):
    index.framework("2.0", "new")
    index.plugin("1.0", "new")
    install(venv, "plugin")
    assert steps(plan(venv.path)) == installs("flow==2.0")


def test_the_bound_on_bytes_is_kept_and_stated(index, skewed):
    for version in ("1.1", "1.2", "1.3"):
        index.plugin(version, "new" if version == "1.3" else "old")
    done = run("fix", skewed.path, "--max-download", "1kB")
    assert done.status == 1
    assert "the limit of 1.0 kB was hit, so plugin==1.0" in done.out


def test_a_source_release_is_never_built(index, skewed, tmp_path):
    (tmp_path / "plugin-1.1").mkdir()
    (tmp_path / "plugin-1.1/setup.py").write_text(f"open({str(tmp_path / 'built')!r}, 'w')")
    with tarfile.open(index.directory / "plugin-1.1.tar.gz", "w:gz") as archive:
        archive.add("plugin-1.1")
    assert steps(plan(skewed.path)) == [("install", ["plugin==1.1"], False)]
    assert not (tmp_path / "built").exists()


@pytest.mark.parametrize("obstacle", ["--offline", "an empty index", "a broken setting"])
def test_without_an_index_it_gives_what_the_metadata_says_unchecked(index, venv, tmp_path, obstacle):
    index.framework("2.0", "new")
    index.plugin("1.0", "old", requires=["flow<2"])
    install(venv, "flow", "plugin")
    for wheel in index.directory.iterdir():
        wheel.unlink()
    Path("requirements.txt").write_text("--no-index\nflow\nplugin\n")
    if obstacle == "a broken setting":
        index.directory.rmdir()
    (step,) = plan(venv.path, *([obstacle] if obstacle == "--offline" else []))["steps"]
    assert (step["packages"], step["checked"]) == (["flow<2"], False)
    reasons = {"--offline": "--offline", "an empty index": "has no wheel of flow", "a broken setting": "uv says"}
    assert reasons[obstacle] in step["why_not_checked"]


def test_an_index_that_fails_is_asked_once_and_named_without_its_password(index, skewed, monkeypatch):
    requests = []

    class Failing(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(503)

    with HTTPServer(("127.0.0.1", 0), Failing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("UV_NO_CONFIG", "1")
        monkeypatch.delenv("UV_CONFIG_FILE")
        monkeypatch.delenv("PIP_FIND_LINKS")
        monkeypatch.setenv("UV_HTTP_RETRIES", "0")
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://me:secret@127.0.0.1:{server.server_port}/simple")
        done = run("fix", skewed.path)
        server.shutdown()
    assert (done.status, "503" in done.out, "secret" in done.out + done.err) == (1, True, False)
    assert len(requests) == len(set(requests))


def test_offline_no_version_is_made_up(index, skewed):
    done = run("fix", skewed.path, "--offline")
    assert done.status == 1
    assert "by hand: the search for another version could not be finished" in done.out


def test_a_local_build_is_not_swapped_for_the_usual_one(index, venv):
    wheel = index.publish("codec", "1.0+cpu", extension(calls=["forgotten"]), "from . import _ext")
    install(venv, "codec")
    wheel.unlink()
    index.native("codec", "1.1")
    assert steps(plan(venv.path)) == [("manual", [], False)]


def test_the_manuals_plan_is_real(index, tmp_path):
    index.framework("2.0", "new")
    for version, function in (("1.0", "old"), ("1.2", "new")):
        index.plugin(version, function)
    install(Venv(tmp_path / ".venv"), "flow", "plugin==1.0")
    assert blocks("fix.md", "console") == ["$ envaudit fix .venv\n" + run("fix", ".venv").out]


@pytest.mark.parametrize(("beside", "expected"), [([], "pyqt6-qt6==6.5"), (["pyqt6==6.4"], "plugin==1.0")])
def test_a_framework_stays_in_step_with_the_packages_that_follow_its_version(index, venv, beside, expected):
    index.framework("6.4", "old", name="pyqt6-qt6")
    index.framework("6.5", "old", "new", name="pyqt6-qt6")
    for version, function in [("1.0", "old"), ("1.1", "new"), ("1.2", "new"), ("1.3", "new")]:
        index.plugin(version, function, requires=["pyqt6-qt6"])
    index.plugin("6.4", "old", name="pyqt6", requires=["pyqt6-qt6"])
    install(venv, "pyqt6-qt6==6.4", "plugin==1.3", *beside)
    assert steps(plan(venv.path)) == [("install", [expected], True)]
