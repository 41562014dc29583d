"""Small stories that give the sample reports in the rules' pages, for rules whose own tests give none."""

import os
import shutil
from pathlib import Path

import pytest

import envaudit
from envaudit._fixes.suggestions import Suggestions
from sample_envs import cxx_abi_mismatch, stale_dll, underlinked
from sample_envs.virtualenv import PYTHON
from tests.support.elf import library, linked_against, module, program
from tests.support.environments import SUFFIX, Site
from tests.support.java import classes, jar, native, pom
from tests.support.macho import bundle
from tests.support.reports import finding
from tests.support.tools import needs_glibc

pytestmark = needs_glibc


@pytest.fixture
def show(sample):
    """Scans by relative paths, as a user would type them."""

    def scan_and_show(rule, target="venv", **options):
        sample(finding(envaudit.scan(target, **options), rule))

    return scan_and_show


def package(venv, name="imaging", version="2.1.0", init="from . import _core", requires=(), **options):
    module(venv / f"{name}/_core{SUFFIX}", **options)
    venv.install(name, version, init, requires=requires)


def bundling(venv, name, soname, symbols=()):
    bundled = library(venv / f"{name}.libs/{soname}", defines=symbols)
    package(venv, name, links=[bundled], calls=symbols, runpath=f"$ORIGIN/../{name}.libs")
    return bundled


def test_missing_file(venv, show):
    bundling(venv, "imaging", "libjpeg-45e70d75.so.62").unlink()
    show("missing-file")


def test_damaged_library(venv, show):
    os.truncate(bundling(venv, "imaging", "libjpeg-45e70d75.so.62", ["jpeg_read_header"]), 700)
    show("damaged-library")


def test_wrong_platform(venv, show):
    package(venv, arch="aarch64")
    show("wrong-platform")


def test_python_abi_mismatch(venv, show):
    module(venv / "imaging/_core.cpython-39-x86_64-linux-gnu.so")
    venv.install("imaging", "2.1.0", "from . import _core")
    show("python-abi-mismatch")


def test_numpy_abi_mismatch(venv, show):
    venv.install("numpy", "2.1.3", "")
    built_for_numpy_1 = ["_ARRAY_API", "numpy.core._multiarray_umath"]
    package(venv, text=built_for_numpy_1, calls=["PyCapsule_GetPointer", "PyImport_ImportModule"], requires=["numpy"])
    show("numpy-abi-mismatch")


def test_executable_stack(venv, tmp_path, show, monkeypatch):
    monkeypatch.setattr(Suggestions, "getting_tool", lambda *_: [])  # whether or not this machine has it
    library("glibc/libc.so.6", versions={"GLIBC_2.41": ["marker"]})
    package(venv, flags=["-z", "execstack"])
    venv.python.unlink()
    (venv.path / "pyvenv.cfg").write_text(f"home = {tmp_path}\n")
    program(venv.python, defines=["PyModuleDef_Init"])
    show("executable-stack", env={"LD_LIBRARY_PATH": str(tmp_path / "glibc")})


def test_clobbered_file(venv, show):
    module(venv / "cv2/cv2.abi3.so", defines=["show_window"])
    venv.install("opencv-python", "4.10.0.84", directories=["cv2"])
    module(venv / "cv2/cv2.abi3.so")
    venv.install("opencv-python-headless", "4.8.1.78", directories=["cv2"])
    show("clobbered-file")


def test_broken_interpreter(show):
    package(Site(Path(f"root/app/venv/lib/python{PYTHON}/site-packages")))
    Path("root/app/venv/pyvenv.cfg").write_text(f"home = /usr/local/bin\nversion = {PYTHON}\n")
    Path("root/app/venv/bin").mkdir()
    Path("root/app/venv/bin/python").symlink_to("/usr/local/bin/python3")
    show("broken-interpreter", "/app/venv", root="root")


def test_install_name_mismatch(venv, show):
    core = library(venv / "imaging/lib/libcodec.so.1.2.3", soname="libcodec.so.1")
    package(venv, links=[core], runpath="$ORIGIN/lib")
    show("install-name-mismatch")


def test_library_off_path(venv, show):
    package(venv, links=[library(venv.path / "lib/libtasks.so.12")])
    show("library-off-path")


def test_missing_library(show):
    library("root/app/libtrain.so", links=["libgomp.so.1"])
    library("root/lib/x86_64-linux-gnu/libc.so.6")
    Path("root/etc").mkdir()
    Path("root/etc/os-release").write_text("ID=debian\n")
    Path("root/usr/bin").mkdir(parents=True)
    Path("root/usr/bin/apt-get").touch()
    show("missing-library", "/app", root="root")


def test_runtime_too_old(show):
    library("root/lib/x86_64-linux-gnu/libc.so.6", versions={"GLIBC_2.26": ["reallocarray"]})
    newer = linked_against("libc.so.6", versions={"GLIBC_2.28": ["fcntl64"]})
    library("root/app/libtrain.so", links=[newer], calls=["fcntl64"])
    show("runtime-too-old", "/app", root="root")


def test_shadowed_library(tmp_path, show):
    stale_dll.build(tmp_path)
    show("shadowed-library", "project")


def test_cxx_abi_mismatch(tmp_path, show):
    cxx_abi_mismatch.build(tmp_path)
    show("cxx-abi-mismatch", ".venv", with_="build/libctc_decoder_with_kenlm.so")


def test_underlinked(tmp_path, show):
    underlinked.build(tmp_path)
    show("underlinked", ".venv", with_="build/libCustomOp.so")


def test_hidden_symbol(show):
    core = library("app/libcore.so", hidden=["core_reset"])
    library("app/libplugin.so", links=[core], calls=["core_reset"], runpath="$ORIGIN")
    show("hidden-symbol", "app")


def test_version_skew(venv, show):
    framework = bundling(venv, "flow", "libflow.so", ["_ZN4flow3runEi"])
    init = "import flow\nfrom . import _core"
    package(venv, "vision", "0.18.0", init, ["flow>=2.0"], links=[framework], calls=["_ZN4flow3runEv"])
    show("version-skew")


def test_missing_symbol(venv, show):
    package(venv, calls=["_ZN7imaging6resizeEii"])
    show("missing-symbol")


def test_load_order_conflict(venv, show):
    bundling(venv, "plots", "libtoolkit.so.6", ["draw"])
    bundling(venv, "viewer", "libtoolkit.so.6", ["draw", "draw_text"])
    show("load-order-conflict")


def test_duplicate_runtime(venv, show):
    bundling(venv, "solver", "libiomp5.so")
    bundling(venv, "trees", "libomp-0a1b2c3d.so")
    show("duplicate-runtime")


def test_duplicate_library(venv, show):
    copies = (("imaging", "libwebp-8b6d8948.so.7.1.7", 0x10301), ("maps", "libwebp-2a0a5086.so.7.0.5", 0x10003))
    for name, soname, version in copies:
        source = f"int WebPGetDecoderVersion(void) {{ return {version}; }}"
        os.truncate(library(venv / f"{name}.libs/{soname}", source=source), 700_000)
        venv.install(name, init="")
    show("duplicate-library")


@pytest.mark.parametrize(
    ("rule", "runpath"), [("unsafe-rpath", "lib"), ("dead-rpath", "$ORIGIN/../build"), ("absolute-rpath", "/usr/lib")]
)
def test_rpaths(show, rule, runpath):
    library("app/libplugin.so", runpath=runpath)
    show(rule, "app")


@pytest.mark.parametrize(
    ("rule", "options"),
    [
        ("duplicate-rpath", {"rpaths": ["@loader_path"] * 2, "sdk": "15.4"}),
        ("absolute-install-name", {"imports": {"/opt/homebrew/opt/libomp/lib/libomp.dylib": ["omp_get_max_threads"]}}),
    ],
)
def test_mach_o_files(tmp_path, show, rule, options):
    site = Site(tmp_path / "site", tag="py3-none-macosx_11_0_arm64")
    bundle(site / "imaging/_core.abi3.so", **options)
    site.install("imaging", "2.1.0", "from . import _core")
    show(rule, "site")


def test_jni_method_missing(show):
    shaded = classes(Codec="package shaded.com.acme; class Codec { native int open(); }")
    jar("app.jar", {**shaded, "linux/x86_64/libcodec.so": native(defines=["Java_com_acme_Codec_open"])})
    show("jni-method-missing", "app.jar")


def test_javacpp_version_mix(show):
    members = {**pom("org.bytedeco", "javacpp", "1.5.13"), **pom("org.bytedeco", "openblas", "0.3.26-1.5.10")}
    jar("app.jar", {**members, "org/bytedeco/openblas/linux-x86_64/libjniopenblas.so": native()})
    show("javacpp-version-mix", "app.jar")


def test_stale_cache(show):
    directory = Path(".javacpp/cache/openblas-0.3.31-1.5.13-linux-x86_64.jar/org/bytedeco/openblas/linux-x86_64")
    whole = library("libjniopenblas.so", defines=["JNI_OnLoad", "Java_org_bytedeco_openblas_global_openblas_run"])
    directory.mkdir(parents=True)
    os.truncate(shutil.move(whole, directory), 700)
    show("stale-cache", ".javacpp/cache")


def test_verify_failure(venv, show):
    crash = "__attribute__((constructor)) static void start(void) { *(volatile int *)0 = 1; }"
    package(venv, links=[library(venv / "imaging/libcodec.so", source=crash)], runpath="$ORIGIN")
    show("verify-failure", verify=True)


def test_verify_timeout(venv, show):
    package(venv, init="import time; time.sleep(600)\nfrom . import _core")
    show("verify-timeout", verify=True, verify_timeout=0.5)
