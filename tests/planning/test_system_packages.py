from zipfile import ZipFile

import pytest

from tests.support.commands import run
from tests.support.distro import ALPINE, BOOKWORM
from tests.support.elf import library, linked_against, module
from tests.support.environments import Site
from tests.support.roots import LIB, make_root, needing
from tests.support.tools import needs_glibc


def root_needing(tmp_path, *libraries, release=BOOKWORM):
    site = make_root(tmp_path / "root", release)
    needing(site, *libraries)
    return site


def steps(tmp_path, *options):
    done = run("fix", "/opt/venv", "--root", tmp_path / "root", "--format", "json", *options)
    return done.json["steps"]


def scanned(tmp_path):
    return " ".join(run("scan", "/opt/venv", "--root", tmp_path / "root").out.split())


def test_the_step_is_checked_and_names_nothing_that_comes_along(tmp_path, mirror):
    mirror.deb("libpq5", ["libpq.so.5", "libnameless.so.1"], depends="libsasl2-2")
    mirror.deb("libsasl2-2", ["libsasl2.so.2"])
    mirror.publish()
    root_needing(tmp_path, "libsasl2.so.2", "libpq.so.5", "libnameless.so.1")
    assert "libpq5" in scanned(tmp_path)
    assert mirror.requests == []
    (step,) = steps(tmp_path)
    assert (step["packages"], step["checked"]) == (["libpq5"], True)


def test_a_library_that_the_first_one_hid_joins_the_step(tmp_path, mirror):
    mirror.deb("libpq5", ["libpq.so.5"], links=["libsasl2.so.2"])
    mirror.deb("libsasl2-2", ["libsasl2.so.2"])
    mirror.publish()
    root_needing(tmp_path, "libpq.so.5")
    (step,) = steps(tmp_path)
    assert (step["packages"], step["checked"]) == (["libpq5", "libsasl2-2"], True)


@pytest.mark.parametrize("name", ["libpq5", "another"])
def test_a_package_that_lacks_the_library_or_does_not_exist_is_no_step(tmp_path, mirror, index, name):
    mirror.deb(name)
    mirror.publish()
    root_needing(tmp_path, "libpq.so.5")
    assert [step["action"] for step in steps(tmp_path)] == ["manual"]


def test_a_package_that_supplies_only_some_is_a_step_and_the_rest_is_by_hand(tmp_path, mirror, index):
    mirror.deb("libpq5", ["libpq.so.5"])
    mirror.publish()
    root_needing(tmp_path, "libpq.so.5", "libnameless.so.1")
    assert [step["action"] for step in steps(tmp_path)] == ["system-package", "manual"]


@pytest.mark.parametrize("options", [["--offline"], ["--max-download", "1KB"], []])
def test_without_the_archive_the_step_stays_unchecked(tmp_path, mirror, options):
    deb = mirror.deb("libpq5", ["libpq.so.5"])
    mirror.publish()
    if not options:
        deb.unlink()
    root_needing(tmp_path, "libpq.so.5")
    (step,) = steps(tmp_path, *options)
    assert (step["packages"], step["checked"]) == (["libpq5"], False)
    assert bool(mirror.requests) == (options != ["--offline"])
    assert any(path.endswith(".deb") for path in mirror.requests) == (not options)


def test_an_organisations_own_package_goes_before_the_table_and_need_not_be_in_the_index(tmp_path, mirror):
    mirror.deb("libpq5", ["libpq.so.5"])
    mirror.publish()
    root_needing(tmp_path, "libpq.so.5")
    (tmp_path / "own.yaml").write_text("version: 1\nsystem-libraries:\n- {library: libpq.so.5, apt: acme-pq}\n")
    (step,) = steps(tmp_path, "--rules", tmp_path / "own.yaml")
    assert (step["packages"], step["checked"]) == (["acme-pq"], False)


def test_a_system_without_a_package_manager_is_not_taken_to_have_the_base_packages(tmp_path, mirror):
    mirror.deb("libpq5", ["libpq.so.5"], priority="required")
    mirror.publish()
    root_needing(tmp_path, "libpq.so.5")
    (tmp_path / "root/var/lib/dpkg/status.d").mkdir(parents=True)
    (step,) = steps(tmp_path)
    assert (step["packages"], step["checked"]) == (["libpq5"], False)


def test_a_damaged_cache_leaves_the_step_unchecked(tmp_path, mirror):
    mirror.deb("libpq5", ["libpq.so.5"])
    mirror.publish()
    root_needing(tmp_path, "libpq.so.5")
    assert steps(tmp_path)[0]["checked"]
    next((tmp_path / "cache").glob("envaudit/*/package-*/listing")).write_bytes(b"")
    assert "is damaged; delete it" in steps(tmp_path)[0]["why_not_checked"]


def test_alpine_is_not_asked_for_a_soname_that_it_is_known_to_lack(tmp_path, glibc_host):
    root_needing(tmp_path, "libopenblas.so.0", release=ALPINE)
    assert "apk add" not in scanned(tmp_path)


def test_ubuntu_is_asked_at_its_own_mirror_with_universe_and_security_updates(tmp_path, mirror):
    mirror.deb("libc-bin", place="noble/main")
    mirror.deb("libpq5", place="noble/universe", compression="zstd")
    mirror.deb("libpq5", ["libpq.so.5"], place="noble-security/universe", compression="zstd", version="1.0ubuntu0.1")
    mirror.publish()
    root_needing(tmp_path, "libpq.so.5", release="ID=ubuntu\nVERSION_ID=24.04\n")
    (step,) = steps(tmp_path)
    assert (step["packages"], step["checked"]) == (["libpq5"], True)
    assert all(path.startswith("/ubuntu/") for path in mirror.requests)


def test_a_linked_jvm_is_also_put_on_the_search_path(tmp_path, mirror):
    server = "usr/lib/jvm/default-java/lib/server"
    library(mirror.files_of("default-jre-headless") / server / "libjvm.so")
    mirror.deb("default-jre-headless")
    mirror.publish()
    root_needing(tmp_path, "libjvm.so")
    assert f"LD_LIBRARY_PATH=/{server}" in scanned(tmp_path)
    install, search = steps(tmp_path)
    assert (install["packages"], install["checked"], search["checked"]) == (["default-jre-headless"], True, True)
    library(tmp_path / "root" / server / "libjvm.so")
    assert "library-off-path" in scanned(tmp_path)


def test_alpine_is_asked_by_soname_and_checked(tmp_path, mirror):
    mirror.apk("libpq", ["libpq.so.5"])
    mirror.publish()
    root_needing(tmp_path, "libpq.so.5", release=ALPINE)
    (step,) = steps(tmp_path)
    assert (step["packages"], step["checked"]) == (["so:libpq.so.5"], True)


@pytest.mark.parametrize(
    ("system", "soname", "package"),
    [
        ("debian 11", "libodbc.so.2", "libodbc1"),
        ("debian 12", "libodbc.so.2", "libodbc2"),
        ("debian 11", "libtiff.so.6", None),
        ("debian 12", "libgdal.so.32", "libgdal32"),
        ("debian 13", "libgdal.so.32", None),
        ("debian 13", "libgdal.so.36", "libgdal36"),
        ("debian 13", "liblber.so.2", "libldap2"),
        ("debian 13", "libtirpc.so.3", "libtirpc3t64"),
        ("debian 12", "libpcap.so.1", None),
        ("debian 12", "libglut.so.3", None),
        ("debian 12", "libblas.so.3", "libblas3"),
        ("debian 12", "libsystemd.so.0", "libsystemd0"),
        ("debian 12", "libtorch_cpu.so", None),
        ("ubuntu 22.04", "libtiff.so.6", None),
        ("ubuntu 24.04", "libjpeg.so.62", None),
        ("ubuntu 24.04", "libasound.so.2", "libasound2t64"),
        ("ubuntu 26.04", "libxml2.so.2", None),
        ("fedora 42", "libzbar.so.0", "'libzbar.so.0()(64bit)'"),
        ("fedora 42", "libbz2.so.1.0", None),
        ("fedora 42", "libnameless.so.1", None),
    ],
)
def test_scan_names_the_package_of_that_release(tmp_path, glibc_host, system, soname, package):
    root_needing(tmp_path, soname, release="ID={}\nVERSION_ID={}\n".format(*system.split()))
    _, has_command, after = scanned(tmp_path).replace(" --no-install-recommends", "").partition(" install -y ")
    assert (after.split()[0] if has_command else None) == package


@pytest.mark.parametrize(
    ("name", "package"), [("MagickWand", "libmagickwand-6.q16-6"), ("rtlsdr", "librtlsdr0"), ("udev", "libudev1")]
)
def test_find_library_gets_a_runtime_package(tmp_path, glibc_host, name, package):
    site = make_root(tmp_path / "root", BOOKWORM)
    site.write("pkg/__init__.py", f"import ctypes, ctypes.util\nctypes.CDLL(ctypes.util.find_library('{name}')).go()")
    site.install("pkg", directories=["pkg"])
    assert f"--no-install-recommends {package} " in scanned(tmp_path)


def test_a_component_that_apt_lacks_is_named(tmp_path, glibc_host):
    root_needing(tmp_path, "libunrar.so.5")
    assert "add Debian's non-free component to apt's sources, and install libunrar5" in scanned(tmp_path)
    Site(tmp_path / "root").write("etc/apt/sources.list", "deb http://127.0.0.1/debian bookworm main non-free\n")
    assert "--no-install-recommends libunrar5" in scanned(tmp_path)


def test_ldconfig_is_not_advised_for_a_file_that_skips_the_default_directories(tmp_path, glibc_host):
    site = make_root(tmp_path / "root", BOOKWORM)
    Site(tmp_path / "root").write("etc/ld.so.conf", f"/{LIB}\n")
    needing(site)
    there = library(tmp_path / "root" / LIB / "libthere.so.1")
    module(site / "pkg/_ext.abi3.so", links=[there], flags=["-z", "nodefaultlib"])
    report = scanned(tmp_path)
    assert "library-off-path" in report
    assert "ldconfig" not in report


def test_a_version_that_needs_no_library_comes_before_a_package_with_only_some_of_them(tmp_path, mirror, index):
    mirror.deb("libpq5", ["libpq.so.5"])
    mirror.publish()
    wheel = index.native("pkg", "1.0", links=[linked_against("libpq.so.5"), linked_against("libnameless.so.1")])
    ZipFile(wheel).extractall(make_root(tmp_path / "root") / ".")
    assert [step["packages"] for step in steps(tmp_path)] == [["libpq5"], []]
    index.native("pkg", "1.1")
    assert [step["packages"] for step in steps(tmp_path)] == [["pkg==1.1"]]


@pytest.mark.parametrize(
    ("name", "package"), [("libportmidi.so", "libportmidi-dev"), ("libpython3.11.so.1.0", "libpython3.11")]
)
def test_code_that_opens_a_plain_name_or_a_long_soname_gets_the_package_with_that_name(tmp_path, mirror, name, package):
    mirror.deb(package, [name])
    mirror.publish()
    make_root(tmp_path / "root", BOOKWORM).install("pkg", init=f"import ctypes\nctypes.CDLL({name!r})")
    (step,) = steps(tmp_path)
    assert (step["packages"], step["checked"]) == ([package], True)


def test_a_file_that_links_a_plain_name_gets_no_development_package(tmp_path):
    root_needing(tmp_path, "libportmidi.so")
    assert "libportmidi-dev" not in scanned(tmp_path)


@needs_glibc
def test_of_the_names_that_code_may_open_the_one_that_a_package_has_is_installed(tmp_path):
    init = "import ctypes\ntry:\n    ctypes.CDLL('libcrypto.so.10')\nexcept OSError:\n    ctypes.CDLL('libcrypto.so')"
    make_root(tmp_path / "root", BOOKWORM).install("pkg", init=init)
    assert "--no-install-recommends libssl-dev" in scanned(tmp_path)


def test_a_library_that_comes_to_light_once_another_is_on_the_path_joins_the_plan(tmp_path, mirror, index):
    mirror.deb("libpq5", ["libpq.so.5"])
    mirror.publish()
    site = make_root(tmp_path / "root", BOOKWORM)
    own = library(site / "pkg/libraries/libown.so.1", links=[linked_against("libpq.so.5")])
    module(site / "pkg/_ext.so", links=[own])
    site.install("pkg", init="from . import _ext")
    taken = [(step["action"], step["checked"]) for step in steps(tmp_path)]
    assert taken == [("system-package", True), ("set-variable", True)]
