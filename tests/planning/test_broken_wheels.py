"""A wheel that was published broken is replaced by a sound version."""

import re
from zipfile import ZipFile

import pytest

from sample_envs.toolchain import HOST_ARCH
from tests.support.elf import library, module
from tests.support.macho import bundle
from tests.support.pe import pyd
from tests.support.reports import follow
from tests.support.tools import needs_glibc
from tests.support.wheels import extension, follow_plan, install, plan, steps, uv

MAC, WINDOWS = ("--platform=macos-arm64", "--python=3.11"), ("--platform=windows-x86_64", "--python=3.11")


def publish_for_mac(index, version, macos="11_0", **options):
    def fill(directory):
        bundle(directory / "_ext.cpython-311-darwin.so", **options)

    index.publish("codec", version, fill, "from . import _ext", tag=f"cp311-cp311-macosx_{macos}_arm64")


def publish_for_windows(index, version, **options):
    def fill(directory):
        pyd(directory / "_ext.cp311-win_amd64.pyd", **options)

    index.publish("codec", version, fill, "from . import _ext", tag="cp311-cp311-win_amd64")


def install_for(platform):
    uv("pip", "install", "--target=site", f"--python-platform={platform}", "--python-version=3.11", "codec==1.0")


@needs_glibc
def test_a_wheel_that_needs_a_newer_system_than_its_tag_says_may_be_mended_by_a_later_one(index, venv):
    libc = library(index.directory.parent / "stub/libc.so.6", versions={"GLIBC_2.99": ["of_the_future"]})
    index.native("codec", "1.0", links=[libc], calls=["of_the_future"])
    index.native("codec", "1.1")
    install(venv, "codec==1.0")
    assert steps(plan(venv.path)) == [("install", ["codec==1.1"], True)]


@needs_glibc
def test_a_malformed_tag_inside_a_wheel_does_not_hide_its_origin(index, venv):
    index.native("codec", "1.0", calls=["absent"])
    index.native("codec", "1.1")
    install(venv, "codec==1.0")
    wheel_file = venv / "codec-1.0.dist-info/WHEEL"
    text = wheel_file.read_text()
    wheel_file.unlink()  # it is a link into uv's cache
    wheel_file.write_text(re.sub(r"(Tag: .*)", r"\1Build: 1", text))
    assert steps(plan(venv.path)) == [("install", ["codec==1.1"], True)]


@needs_glibc
def test_a_wheel_without_its_extension_module_is_replaced(index, venv):
    index.publish("codec", "1.0", init="from ._ext import *", tag="py3-none-any")
    index.publish("codec", "1.1", extension(), init="from ._ext import *")
    install(venv, "codec==1.0")
    follow_plan(venv.path)
    assert venv.run("import codec") is None


def test_on_windows_even_if_the_machine_may_have_the_dll(index):
    publish_for_windows(index, "1.0", imports={"zcodec.dll": ["encode"]})
    publish_for_windows(index, "1.0.1", imports={"zcodec.dll": ["encode"]})
    publish_for_windows(index, "1.1")
    install_for("x86_64-pc-windows-msvc")
    assert steps(plan("site", *WINDOWS, "--fail-on=warning")) == [("install", ["codec==1.1"], True)]


@pytest.mark.parametrize(("macos", "notes"), [("11_0", []), ("14_0", ["codec 1.1 needs macOS 14.0 or later"])])
def test_on_macos_even_if_the_sound_wheel_needs_a_later_one(index, macos, notes):
    publish_for_mac(index, "1.0", imports={"@loader_path/libcodec.dylib": ["encode"]})
    publish_for_mac(index, "1.1", macos)
    install_for("aarch64-apple-darwin")
    document = plan("site", *MAC)
    assert (steps(document), document["notes"]) == ([("install", ["codec==1.1"], True)], notes)
    follow(document["steps"][0]["command"])
    assert plan("site", *MAC)["steps"] == []


@pytest.mark.parametrize(("has_setuptools", "chosen"), [(False, "1.0"), (True, "1.1")])
def test_an_old_version_that_takes_pkg_resources_for_granted_needs_it_installed(index, venv, has_setuptools, chosen):
    index.native("pkg", "1.0")
    index.publish("pkg", "1.1", extension(), "import pkg_resources\nfrom . import _ext")
    index.native("pkg", "1.2", calls=["absent"])
    index.publish("setuptools", "70.0", top="pkg_resources")
    install(venv, "pkg", *["setuptools"] * has_setuptools)
    assert steps(plan(venv.path)) == [("install", [f"pkg=={chosen}"], True)]


@pytest.mark.parametrize(("has_other_wheels", "expected"), [(False, ["pkg==1.1"]), (True, [])])
def test_a_later_release_is_built_only_if_its_makers_publish_no_wheel(index, venv, has_other_wheels, expected):
    index.native("pkg", "1.0", calls=["absent"])
    was_built = index.source("pkg", "1.1")
    if has_other_wheels:
        index.publish("pkg", "1.1", tag="py3-none-win_amd64")
    install(venv, "pkg==1.0")
    assert [(packages, checked) for _, packages, checked in steps(plan(venv.path))] == [(expected, False)]
    assert not was_built.exists()


def test_a_later_source_release_is_no_fix_for_a_library_that_its_build_would_need_too(index, venv):
    index.native("pkg", "1.0", links=["libvendor_sdk.so.3"])
    index.source("pkg", "1.1")
    install(venv, "pkg==1.0")
    assert "install what provides libvendor_sdk.so.3" in plan(venv.path)["steps"][0]["summary"]


def test_an_early_one_of_many_builds_of_a_version_is_known_by_its_number(index, venv):
    for number in range(1, 7):
        wheel = index.native("codec", "1.0", calls=["absent"], defines=[f"build_{number}"])
        wheel = wheel.rename(wheel.with_name(wheel.name.replace("-1.0-", f"-1.0-{number}-")))
        if number == 4:
            install(venv, "codec==1.0")
    index.native("codec", "1.1")
    wheel_file = venv / "codec-1.0.dist-info/WHEEL"
    text = wheel_file.read_text()
    wheel_file.unlink()  # it is a link into uv's cache
    wheel_file.write_text(f"{text}Build: 4\n")
    assert steps(plan(venv.path)) == [("install", ["codec==1.1"], True)]


def test_a_wheel_for_pypy_is_known_by_the_python_files_of_its_source(index, venv):
    init = "from . import _ext  # ours"
    for_pypy = index.publish(
        "codec",
        "1.0",
        lambda directory: module(directory / f"_ext.pypy310-pp73-{HOST_ARCH}-linux-gnu.so"),
        init,
        tag=f"pp310-pypy310_pp73-manylinux_2_17_{HOST_ARCH}",
    )
    ZipFile(for_pypy).extractall(venv / ".")
    index.publish("codec", "1.0", extension(), init)
    index.source("codec", "1.0", {"codec/__init__.py": init})
    assert steps(plan(venv.path)) == [("reinstall", ["codec==1.0"], True)]


@pytest.mark.parametrize(
    ("has_file_list", "published", "is_replaced"),
    [(True, "ours", True), (True, "theirs", False), (False, "ours", False)],
)
def test_a_package_from_setup_py_install_is_replaced_if_pip_ran_that(
    index, venv, has_file_list, published, is_replaced
):
    module(venv / "codec/_ext.so", calls=["absent"])
    venv.write("codec/__init__.py", "from . import _ext  # ours")
    venv.write("codec-1.0-py3.6.egg-info/PKG-INFO", "Metadata-Version: 1.1\nName: codec\nVersion: 1.0\n")
    venv.write("codec-1.0-py3.6.egg-info/top_level.txt", "codec\n")
    if has_file_list:
        venv.write("codec-1.0-py3.6.egg-info/installed-files.txt", "../codec/__init__.py\n../codec/_ext.so\n")
    index.source("codec", "1.0", {"codec/__init__.py": f"from . import _ext  # {published}"})
    index.native("codec", "1.1")
    assert (steps(plan(venv.path)) == [("install", ["codec==1.1"], True)]) == is_replaced
