"""The steps that need no other release."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.commands import run
from tests.support.elf import OTHER_ARCH, library, module
from tests.support.environments import SUFFIX, Site
from tests.support.reports import commands, follow, only
from tests.support.wheels import follow_plan, install, plan, steps, uv


def test_a_lost_file_is_restored(index, venv):
    index.native("codec", "1.0")
    install(venv, "codec")
    (venv / "codec/_ext.so").unlink()
    assert steps(plan(venv.path)) == [("reinstall", ["codec==1.0"], True)]
    follow_plan(venv.path)
    assert venv.run("import codec") is None


def test_a_version_that_is_no_version_is_not_put_before_uv(index, venv):
    module(venv / "codec/_ext.so")
    venv.install("codec", "1\n.", "from . import _ext")
    (venv / "codec/_ext.so").unlink()
    done = run("fix", venv.path, "--format", "json")
    assert (steps(done.json), done.err) == ([("manual", [], False)], "")


def test_links_into_a_cache_that_has_gone_are_lost_files(index, venv, tmp_path):
    index.native("codec", "1.0")
    install(venv, "codec", flags=["--link-mode=symlink", f"--cache-dir={tmp_path / 'gone'}"])
    shutil.rmtree(tmp_path / "gone")
    follow(commands(only(venv.scan(), "error", "missing-file"))[0])
    assert venv.run("import codec._ext") is None


def test_damage_that_went_through_a_link_into_the_cache(server, venv, monkeypatch):
    server.public.native("codec", "1.0")
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url("public"))
    install(venv, "codec", flags=["--link-mode=hardlink"])
    os.truncate(venv / "codec/_ext.so", 700)
    done = run("fix", venv.path, "--format", "json")
    assert steps(done.json) == [("reinstall", ["codec==1.0"], True)]
    assert "not from the cache: it works" in done.err
    follow_plan(venv.path)
    assert venv.run("import codec") is None


def test_packages_for_another_platform_are_one_step_from_one_what_if(index, venv):
    for name in ("one", "two", "three"):
        index.native(name, "1.0")
        index.native(name, "1.0", tag=f"py3-none-manylinux_2_17_{OTHER_ARCH}", arch=OTHER_ARCH)
    install(venv, "one", "two", "three", flags=[f"--python-platform={OTHER_ARCH}-manylinux_2_28"])
    done = run("fix", venv.path, "--format", "json")
    assert steps(done.json) == [("reinstall", ["one==1.0", "three==1.0", "two==1.0"], True)]
    assert done.err.count("trying") == 1


def test_where_no_wheel_fits_a_build_from_source_is_left_to_the_user(index, venv):
    index.native("codec", "0.1", calls=["forgotten"])
    index.native("codec", "1.0", tag=f"py3-none-manylinux_2_17_{OTHER_ARCH}", arch=OTHER_ARCH)
    install(venv, "codec", flags=[f"--python-platform={OTHER_ARCH}-manylinux_2_28"])
    (step,) = plan(venv.path)["steps"]
    assert (step["command"], "build it from source: uv pip install" in step["summary"]) == (None, True)


def test_what_a_reinstallation_brings_to_light_is_fixed_too(index, venv):
    index.native("codec", "1.0", calls=["forgotten"])
    index.native("codec", "1.1")
    install(venv, "codec==1.0", flags=["--link-mode=copy"])
    (venv / "codec/_ext.so").unlink()
    assert steps(plan(venv.path)) == [("reinstall", ["codec==1.0"], True), ("install", ["codec==1.1"], True)]
    (index.directory / next(index.directory.glob("codec-1.1*"))).unlink()
    done = run("fix", venv.path, "--format", "json")
    assert (done.status, steps(done.json)) == (1, [("reinstall", ["codec==1.0"], False), ("manual", [], False)])


@pytest.fixture
def two_builds(index, venv):
    index.native("cv-desktop", "4.1", top="cv", defines=["show_window"])
    index.native("cv-headless", "4.1", top="cv")
    install(venv, "cv-desktop")
    install(venv, "cv-headless")
    return venv


def test_of_two_packages_that_share_files_one_is_left_whole(two_builds):
    expected = [("remove", ["cv-desktop"], True), ("reinstall", ["cv-headless==4.1"], True)]
    assert steps(plan(two_builds.path, "--fail-on", "warning")) == expected
    follow(commands(only(two_builds.scan(), "warning", "clobbered-file"))[0])
    assert (two_builds.run("import cv._ext"), two_builds.scan().findings) == (None, [])


def test_the_one_that_another_package_requires_stays(index, two_builds):
    index.publish("app", "1.0", requires=["cv-desktop"])
    install(two_builds, "app")
    assert steps(plan(two_builds.path, "--fail-on", "warning"))[0] == ("remove", ["cv-headless"], True)


def test_a_package_that_lacks_a_gui_library_is_swapped_for_its_twin(index, venv):
    index.native("opencv-python", "4.1", top="cv2", links=["libGL.so.99"])
    index.native("opencv-python-headless", "4.1", top="cv2")
    install(venv, "opencv-python")
    document = plan(venv.path)
    assert steps(document) == [("remove", ["opencv-python"], True), ("install", ["opencv-python-headless==4.1"], True)]
    assert "cannot open windows" in document["notes"][0]
    follow_plan(venv.path)
    assert venv.run("import cv2") is None


def test_a_module_of_an_earlier_release_that_hides_a_python_file_is_deleted(venv):
    venv.write("pkg/text.py")
    venv.install("pkg", init="from . import text")
    module(venv / f"pkg/text{SUFFIX}", calls=["PyUnicode_Gone"])
    assert venv.run("import pkg")
    follow_plan(venv.path, "--offline")
    assert venv.run("import pkg") is None


def test_the_module_of_a_release_that_was_installed_over_goes_with_its_record(index, venv):
    module(venv / "imaging/_ext.so", defines=["old"])
    module(venv / f"imaging/text{SUFFIX}")
    venv.install("imaging", "1.0", "").rename(venv.path / "aside")
    index.publish("imaging", "2.0", lambda path: (module(path / "_ext.so"), (path / "text.py").write_text("NEW = 1")))
    install(venv, "imaging")
    (venv.path / "aside").rename(venv / "imaging-1.0.dist-info")
    assert venv.run("from imaging.text import NEW")
    follow_plan(venv.path, "--fail-on=warning")
    assert venv.run("from imaging.text import NEW") is None


def test_pips_leftover_is_deleted_and_the_working_package_stays(index, venv):
    module(venv / "imaging/_ext.so", defines=["old"])
    venv.install("imaging", "1.0", "").rename(venv.path / "aside")
    (venv / "imaging").rename(venv / "~maging")
    index.native("imaging", "2.0")
    install(venv, "imaging")
    (venv.path / "aside").rename(venv / "~maging-1.0.dist-info")
    (command,) = commands(only(venv.scan(), "warning", "clobbered-file"))
    assert "uninstall" not in command
    assert [action for action, _, checked in steps(plan(venv.path, "--fail-on=warning")) if checked] == [
        "edit",
        "reinstall",
    ]
    follow(command)
    assert (venv.run("import imaging._ext"), list(venv.site.glob("~*"))) == (None, [])


def test_a_reinstallation_in_a_directory_spares_the_neighbours_in_its_namespace(index, tmp_path):
    index.native("acme-one", "1.0", top="acme/one")
    index.native("acme-two", "1.0", top="acme/two")
    uv("pip", "install", "--target=site", "acme-one", "acme-two")
    for name in tmp_path.glob("site/*/INSTALLER"):
        name.write_text("pip\n")
    Path("site/acme/one/_ext.so").unlink()
    follow(commands(only(Site(tmp_path / "site").scan(), "error", "missing-file"))[0])
    assert len(list(tmp_path.glob("site/acme/*/_ext.so"))) == 2


def test_a_patch_does_not_go_through_a_hard_link(index, venv):
    index.native("codec", "1.0", flags=["-z", "execstack"], links=["/build/libgone.so"])
    install(venv, "codec", flags=["--link-mode=hardlink"])
    library(venv / "codec/libgone.so", soname=False)
    (cached,) = Path(os.environ["UV_CACHE_DIR"]).rglob("_ext.so")
    before = cached.read_bytes()
    (step,) = plan(venv.path)["steps"]
    assert (step["action"], step["checked"], "patchelf" in step["command"]) == ("edit", True, True)
    follow_plan(venv.path)
    assert cached.read_bytes() == before != (venv / "codec/_ext.so").read_bytes()


def test_a_variable_is_checked_with_no_index(venv):
    module(venv / "pkg/_ext.so", links=[library(venv.path / "odd $dir/libtasks.so.9")])
    venv.install("pkg", init="from . import _ext")
    assert steps(plan(venv.path, "--offline")) == [("set-variable", [], True)]
    follow_plan(venv.path, "--offline", then=f"{venv.python} -c 'import pkg'")
    line = f'ENV LD_LIBRARY_PATH="{venv.path}/odd \\$dir${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"'
    assert line in run("fix", venv.path, "--offline", "--format", "dockerfile").out.splitlines()


def test_a_directory_with_an_old_copy_is_taken_off_the_path(venv, tmp_path):
    core = library(venv / "pkg/libcore.so.1", defines=["new"])
    module(venv / "pkg/_ext.so", links=[core], calls=["new"], runpath="$ORIGIN")
    venv.install("pkg", init="from . import _ext")
    library(tmp_path / "old/libcore.so.1")
    (step,) = plan(venv.path, "--offline", "--env", f"LD_LIBRARY_PATH={tmp_path}/old/:/opt/lib")["steps"]
    assert (step["command"], step["checked"]) == ("export LD_LIBRARY_PATH=/opt/lib", True)


def test_a_link_is_checked(glibc_host):
    core = library("app/libcore.so.1.2", soname="libcore.so.1")
    library("app/libuser.so", links=[core], runpath="$ORIGIN")
    assert steps(plan("app")) == [("edit", [], True)]
    follow_plan("app")
    assert run("scan", "app").status == 0


def test_the_users_own_build_is_left_to_them(dali):
    done = run("fix", dali.target, "--with", dali.plugin, "--format", "json")
    assert (done.status, steps(done.json), done.err) == (1, [("manual", [], False)], "")
    assert "-ldali_operators" in done.json["steps"][0]["summary"]


def test_what_only_a_real_load_shows_remains(venv):
    module(venv / "pkg/_ext.so")
    venv.install("pkg", init="import os; os.abort()\nfrom . import _ext")
    done = run("fix", venv.path, "--verify", "--format", "json")
    assert (done.status, steps(done.json), len(done.json["remaining"])) == (1, [("manual", [], False)], 1)


def test_a_healthy_target_needs_nothing(venv):
    done = run("fix", venv.path, "--format", "json")
    assert (done.status, done.json["steps"], done.json["remaining"]) == (0, [], [])


def test_findings_that_are_accepted_are_left_alone(dali):
    arguments = [dali.target, "--with", dali.plugin]
    run("scan", *arguments, "--format", "json", "--output", "known.json")
    assert run("fix", *arguments, "--baseline", "known.json").out == "nothing to fix\n"


def test_a_step_that_needs_a_wheel_which_the_index_lacks_leaves_its_finding(index, venv):
    wheel = index.native("codec", "1.0")
    install(venv, "codec", flags=["--link-mode=copy"])
    (venv / "codec/_ext.so").unlink()
    wheel.unlink()
    done = run("fix", venv.path)
    assert (done.status, "the origin of codec 1.0 cannot be told" in done.out) == (1, True)
    (venv.path.parent / "requirements.txt").write_text("--no-index\ncodec\n")
    done = run("fix", venv.path)
    assert (done.status, "1 remains" in done.out, "the index has no wheel of codec==1.0" in done.out) == (1, True, True)
    assert run("fix", venv.path, "--offline").status == 0


def test_no_removal_is_planned_if_the_index_lacks_what_must_follow(index, two_builds):
    for wheel in index.directory.glob("cv_*"):
        wheel.unlink()
    done = run("fix", two_builds.path, "--fail-on=warning", "--format=json")
    assert (done.status, steps(done.json)) == (1, [("manual", [], False)])
