"""Each test scans a root file system, so that the JVMs of this machine play no part."""

import pytest

import envaudit
from sample_envs.toolchain import HOST_ARCH
from tests.support.elf import OTHER_ARCH, library, module
from tests.support.environments import Site
from tests.support.java import jar
from tests.support.pe import pyd
from tests.support.reports import only, rules

ENTRY_POINT = ["JNI_CreateJavaVM"]


def install_bridge(root, build=module, text=ENTRY_POINT, jar_in="bridge"):
    site = Site(root / "site")
    build(site / "bridge/_bridge.abi3.so", text=text)
    jar(site / f"{jar_in}/bridge.jar", {"a/B.class": b""})
    site.install("other", init="")
    site.install("bridge", init="from . import _bridge")
    return site


def test_no_jvm_is_a_warning_but_only_where_we_see_the_system(tmp_path):
    site = install_bridge(tmp_path)
    assert "starts a JVM" in only(envaudit.scan("/site", root=tmp_path), "warning", "missing-library").message
    assert site.scan(platform=f"linux-{HOST_ARCH}-musl").findings == []


@pytest.mark.parametrize("difference", [{"build": library}, {"text": []}, {"jar_in": "other"}])
def test_a_package_starts_a_jvm_only_with_a_jar_and_a_module_that_names_the_entry_point(tmp_path, difference):
    install_bridge(tmp_path, **difference)
    assert "missing-library" not in rules(envaudit.scan("/site", root=tmp_path))


def test_any_jvm_that_fits_will_do_unless_java_home_names_another(tmp_path):
    install_bridge(tmp_path)
    library(tmp_path / "usr/lib/jvm/a/lib/server/libjvm.so", arch=OTHER_ARCH)
    library(tmp_path / "usr/lib/jvm/b/lib/server/libjvm.so")
    assert envaudit.scan("/site", root=tmp_path).findings == []
    only(envaudit.scan("/site", root=tmp_path, env={"JAVA_HOME": "/usr/lib/jvm/a"}), "error", "wrong-platform")


def test_a_damaged_jvm_is_no_jvm(tmp_path):
    install_bridge(tmp_path)
    Site(tmp_path / "usr/lib/jvm/a").write("lib/server/libjvm.so")
    only(envaudit.scan("/site", root=tmp_path), "warning", "missing-library")


def test_the_packages_own_jar_is_gone(tmp_path):
    site = install_bridge(tmp_path)
    library(tmp_path / "usr/lib/jvm/a/lib/server/libjvm.so")
    (site / "bridge/bridge.jar").unlink()
    assert only(envaudit.scan("/site", root=tmp_path), "error", "missing-file").missing == ["bridge.jar"]


def test_a_module_that_links_jvm_dll_needs_a_jdk(tmp_path):
    site = Site(tmp_path / "site", tag="cp311-cp311-win_amd64")
    pyd(site / "bridge/_bridge.cp311-win_amd64.pyd", {"jvm.dll": ["JNI_CreateJavaVM"]})
    site.install("bridge", init="from . import _bridge")
    (fix,) = only(site.scan(), "warning", "missing-library").remediations
    assert "set JAVA_HOME" in fix.summary
