"""Root file systems and images: every lookup stays inside."""

import subprocess

import pytest

import envaudit
from sample_envs.toolchain import HOST_ARCH
from sample_envs.virtualenv import PYTHON
from tests.support.elf import library, module, program
from tests.support.environments import SUFFIX, Site
from tests.support.images import docker_save, tar_of, write_image
from tests.support.java import jar, native
from tests.support.reports import commands, only, verdicts
from tests.support.roots import APT, make_root, needing
from tests.support.tools import needs_glibc

pytestmark = needs_glibc


@pytest.mark.parametrize("kind", ["folder", "prefix"])
def test_a_root_that_is_named_as_a_target_is_not_passed_in_silence(tmp_path, kind):
    needing(make_root(tmp_path / "root"))
    if kind == "prefix":
        module(tmp_path / f"root/lib/python{PYTHON}/lib-dynload/_ssl{SUFFIX}")
    target = envaudit.scan("root").targets[0]
    assert (target.kind, sum("--root" in line for line in target.unchecked)) == (kind, 1)
    assert not any("--root" in line for line in envaudit.scan(root="root").targets[0].unchecked)
    assert not any("--root" in line for line in envaudit.scan("root/opt/venv").targets[0].unchecked)


@pytest.mark.parametrize(("has_suffix", "expected"), [(True, []), (False, [("error", "python-abi-mismatch")])])
def test_debians_python_3_13_has_the_stable_abis_suffix_with_a_platform(tmp_path, has_suffix, expected):
    suffix = f".abi3-{HOST_ARCH}-linux-gnu.so"
    make_root(tmp_path)
    text = [".abi3.so", *[suffix] * has_suffix]
    program(tmp_path / "usr/bin/python3.13", defines=["PyModuleDef_Init"], links=["libc.so.6"], text=text)
    site = Site(tmp_path / "usr", tmp_path / "usr/lib/python3.13/site-packages")
    module(site / f"pkg/_ext{suffix}")
    site.write("pkg/__init__.py", "from . import _ext")
    site.install("pkg", folders=["pkg"])
    assert verdicts(envaudit.scan("/usr", root=tmp_path, python="3.13")) == expected
    alone = (site / ".").rename(tmp_path / "packages")  # with no interpreter to ask
    assert envaudit.scan(alone, python="3.13").findings == []


def test_the_hosts_libraries_and_variables_never_count(tmp_path, monkeypatch):
    needing(make_root(tmp_path / "root"), "libm.so.6")
    library(tmp_path / "root/extra/libm.so.6")
    monkeypatch.setenv("LD_LIBRARY_PATH", "/extra")
    only(envaudit.scan("/opt/venv", root="root"), "error", "missing-library")
    assert envaudit.scan("/opt/venv", root="root", env={"LD_LIBRARY_PATH": "/extra"}).findings == []
    assert envaudit.scan("root/opt/venv", root="root", env={"LD_LIBRARY_PATH": "/extra"}).findings == []


@pytest.mark.parametrize(
    ("release", "command"),
    [
        ("ID=ubuntu\nID_LIKE=debian\n", f"{APT} libgomp1"),
        ('ID="rocky"\r\nID_LIKE="rhel centos fedora"\r\n', "dnf install -y libgomp"),
    ],
)
def test_the_fix_names_the_roots_own_package(tmp_path, release, command):
    needing(make_root(tmp_path, release), "libgomp.so.1")
    assert commands(only(envaudit.scan(root=tmp_path), "error", "missing-library")) == [command]


def test_a_headless_wheel_is_the_first_fix(tmp_path):
    needing(make_root(tmp_path), "libGL.so.1", name="opencv-python")
    assert commands(only(envaudit.scan(root=tmp_path), "error", "missing-library"))[0].endswith(
        "install --no-deps opencv-python-headless==1.0"
    )


def test_a_library_that_ldconfig_has_not_seen(tmp_path):
    needing(make_root(tmp_path), "libx.so.1")
    library(tmp_path / "usr/local/lib/libx.so.1")
    Site(tmp_path / "etc").write("ld.so.conf", "include ld.so.conf.d/*.conf\n")
    Site(tmp_path / "etc").write("ld.so.conf.d/local.conf", "# local\n/usr/local/lib\n")
    assert commands(only(envaudit.scan(root=tmp_path), "error", "library-off-path")) == ["ldconfig"]
    subprocess.run(["/sbin/ldconfig", "-r", tmp_path, "-X"], check=True)
    assert envaudit.scan(root=tmp_path).findings == []


def test_without_a_target_every_environment_is_found(tmp_path):
    make_root(tmp_path)
    Site(tmp_path / f"usr/lib/python{PYTHON}/site-packages").install("system", init="")
    Site(tmp_path / "var/task").install("layer", init="")
    (tmp_path / "opt/conda/conda-meta").mkdir(parents=True)
    (tmp_path / "opt/conda/envs/ml/conda-meta").mkdir(parents=True)
    (tmp_path / "root/.javacpp/cache").mkdir(parents=True)
    jar(tmp_path / "app/lib/x.jar", {"libx.so": native(defines=["JNI_OnLoad"])})
    jar(tmp_path / "usr/share/java/plain.jar", {"A.class": b""})
    assert {target.path: target.kind for target in envaudit.scan(root=tmp_path).targets} == {
        "/app/lib": "jars", "/opt/conda": "conda", "/opt/conda/envs/ml": "conda", "/opt/venv": "venv",
        "/root/.javacpp/cache": "javacpp-cache", "/usr": "prefix", "/var/task": "site-packages",
    }  # fmt: skip


def test_a_root_with_nothing_in_it_is_an_error(tmp_path):
    with pytest.raises(envaudit.EnvauditError, match="no Python environment"):
        envaudit.scan(root=tmp_path)


@pytest.mark.parametrize(
    ("name", "links", "expected"),
    [
        ("_ext.abi3.so", [f"libc.musl-{HOST_ARCH}.so.1"], []),
        (f"_ext{SUFFIX}", [], [("error", "wrong-platform")]),
        ("_ext.abi3.so", ["libc.so.6", "libresolv.so.2"], [("error", "wrong-platform")]),
        ("_ext.abi3.so", ["libc.so.6"], [("warning", "wrong-platform")]),
    ],
    ids=["musllinux", "a name that Python does not look for", "manylinux that fails", "manylinux that loads"],
)
def test_wheels_on_alpine(tmp_path, name, links, expected):
    site = make_root(tmp_path, "ID=alpine\n", f"libc.musl-{HOST_ARCH}.so.1", f"/lib/ld-musl-{HOST_ARCH}.so.1")
    module(site / f"pkg/{name}", links=links)
    site.install("pkg", init="from . import _ext")
    assert verdicts(envaudit.scan("/opt/venv", root=tmp_path)) == expected


def test_an_image_has_its_layers_and_its_env(tmp_path):
    needing(make_root(tmp_path / "base"), "libx.so.1", "libcuda.so.1")
    library(tmp_path / "base/opt/x/libx.so.1")
    Site(tmp_path / "cleanup/opt/x").write(".wh.libx.so.1")
    for layers, errors in ((["base"], []), (["base", "cleanup"], [["libx.so.1"]])):
        write_image(
            tmp_path / "image.tar",
            docker_save(*[tar_of(tmp_path / name) for name in layers], Env=["LD_LIBRARY_PATH=/opt/x"]),
        )
        report = envaudit.scan("image.tar")
        assert [target.path for target in report.targets] == ["image.tar!/opt/venv"]
        assert [found.missing for found in report.findings if found.severity == "error"] == errors


@pytest.mark.parametrize(
    ("init", "expected"), [("import ctypes", ["error"]), ("def later():\n    import ctypes", ["note"])]
)
def test_a_module_of_the_base_python_matters_if_a_package_is_sure_to_import_it(tmp_path, init, expected):
    make_root(tmp_path).install("pkg", init=init)
    module(tmp_path / f"usr/lib/python{PYTHON}/lib-dynload/_ctypes{SUFFIX}", links=["libffi.so.8"])
    findings = envaudit.scan("/opt/venv", root=tmp_path).findings
    assert [(found.severity, commands(found)) for found in findings] == [
        (level, [f"{APT} libffi8"]) for level in expected
    ]


def test_a_root_that_is_scanned_as_a_folder_gets_a_hint(tmp_path):
    make_root(tmp_path)
    assert any("--root" in line for line in envaudit.scan(tmp_path).targets[0].unchecked)


@pytest.mark.parametrize(
    ("system", "release", "needed", "package"),
    [
        ("ubuntu", "22.04", "libasound.so.2", "libasound2"),
        ("ubuntu", "24.04", "libasound.so.2", "libasound2t64"),
        ("debian", "12", "libaio.so.1", "libaio1"),
        ("debian", "13", "libaio.so.1", None),
    ],
)
def test_a_system_package_has_the_name_of_the_roots_release(tmp_path, system, release, needed, package):
    needing(make_root(tmp_path, f'ID={system}\nVERSION_ID="{release}"\n'), needed)
    found = only(envaudit.scan(root=tmp_path), "error", "missing-library")
    assert commands(found)[:1] == ([f"{APT} {package}"] if package else [])
