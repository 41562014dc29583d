"""Wheels, before they are installed."""

import re
from pathlib import Path

import pytest

import envaudit
from sample_envs.virtualenv import record
from tests.support.elf import linked_against, module
from tests.support.environments import Site
from tests.support.java import jar, native
from tests.support.reports import only

TAG = "cp311-cp311-manylinux_2_17_x86_64"
EXT = "_ext.cpython-311-x86_64-linux-gnu.so"
X86 = {"arch": "x86_64"}


def wheel(folder, name, members, tag=TAG, requires=(), version="1.0"):
    site = Site(Path(folder).parent / f"build-{name}-{version}-{tag}")
    for path, data in {f"{name}/__init__.py": b"from . import _ext", **members}.items():
        site.write(path).write_bytes(data)
    record(site.site, name, version, list(site.site.iterdir()), requires, tag)
    files = {
        path.relative_to(site.site).as_posix(): path.read_bytes() for path in site.site.rglob("*") if path.is_file()
    }
    return jar(Path(folder, f"{name}-{version}-{tag}.whl"), files)


def extension(name="pkg", file=EXT, **options):
    return {f"{name}/{file}": native(file, module, **{**X86, **options})}


def test_a_repaired_wheel_is_clean(tmp_path):
    members = extension(links=["libx-0a1b2c3d.so", "libc.so.6", "libz.so.1"], rpath="$ORIGIN/../pkg.libs")
    report = envaudit.scan(wheel(tmp_path / "dist", "pkg", {**members, "pkg.libs/libx-0a1b2c3d.so": native(**X86)}))
    assert report.findings == []
    assert [(target.kind, target.platform, target.python, target.binaries) for target in report.targets] == [
        ("wheel", "linux-x86_64", "3.11", 2)
    ]


def test_a_library_beyond_the_tags_policy_is_missing_even_if_this_host_has_it(tmp_path):
    path = wheel(tmp_path / "dist", "pkg", extension(links=["libnss_files.so.2"]), requires=["numpy"])
    found = only(envaudit.scan(path), "error", "missing-library")
    assert found.files == [f"{path.name}!/pkg/{EXT}"]
    assert "auditwheel repair" in found.remediations[0].summary


def test_a_glibc_newer_than_the_tag(tmp_path):
    libc = linked_against("libc.so.6", versions={"GLIBC_2.28": ["statx"]}, **X86)
    members = extension(links=[libc], calls=["statx"])
    assert only(envaudit.scan(wheel(tmp_path / "a", "pkg", members)), "error", "runtime-too-old").missing == [
        "GLIBC_2.28"
    ]
    assert envaudit.scan(wheel(tmp_path / "b", "pkg", members, TAG.replace("17", "28"))).findings == []


@pytest.mark.parametrize(
    ("members", "rule"),
    [({"arch": "aarch64"}, "wrong-platform"), ({"file": EXT.replace("311", "312")}, "python-abi-mismatch")],
)
def test_contents_that_belie_the_tag(tmp_path, members, rule):
    only(envaudit.scan(wheel(tmp_path / "dist", "pkg", extension(**members))), "error", rule)


def test_what_a_requirement_would_bring_is_unchecked_until_its_wheel_is_there(tmp_path):
    house = tmp_path / "wheelhouse"
    wheel(house, "plugin", extension("plugin", links=["libcore.so"], calls=["core_new"]), requires=["flow"])
    report = envaudit.scan(house)
    assert report.findings == []
    assert any("libcore.so" in line for line in report.targets[0].unchecked)
    wheel(
        house,
        "flow",
        {
            **extension("flow", links=["libcore.so"], runpath="$ORIGIN"),
            "flow/libcore.so": native(soname="libcore.so", defines=["core_old"], **X86),
        },
    )
    only(envaudit.scan(house), "error", "version-skew")


def test_a_wheels_data_folder_is_placed_as_an_installer_would(tmp_path):
    members = {
        **extension(links=["libdata.so"], runpath="$ORIGIN/../../.."),
        "pkg-1.0.data/data/lib/libdata.so": native(**X86),
    }
    assert envaudit.scan(wheel(tmp_path / "dist", "pkg", members)).findings == []


def test_a_wheelhouse_serves_several_platforms(tmp_path):
    house = tmp_path / "wheelhouse"
    wheel(house, "pkg", extension())
    wheel(
        house, "pkg", extension(file=EXT.replace("x86_64", "aarch64"), arch="aarch64"), TAG.replace("x86_64", "aarch64")
    )
    report = envaudit.scan(house)
    assert ([target.platform for target in report.targets], report.findings) == (["linux-aarch64", "linux-x86_64"], [])
    assert [target.platform for target in envaudit.scan(house, platform="linux-aarch64").targets] == ["linux-aarch64"]


def test_a_members_name_cannot_leave_the_wheel(tmp_path):
    path = jar(
        tmp_path / f"dist/pkg-1.0-{TAG}.whl", {"../../libup.so": native(**X86), "/libabsolute.so": native(**X86)}
    )
    assert envaudit.scan(path).targets[0].binaries == 2
    assert list(tmp_path.rglob("*.so")) == []


@pytest.mark.parametrize("name", [f"pkg-1.0-{TAG}.whl", "renamed.whl"])
def test_a_file_that_is_no_wheel_is_one_clear_error(tmp_path, name):
    (tmp_path / name).write_text("not a zip")
    with pytest.raises(envaudit.EnvauditError, match=re.escape(name)):
        envaudit.scan(name)
