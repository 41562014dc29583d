"""From the error that a real tool prints to its cause."""

import re
import subprocess

import pytest

from sample_envs import cxx_abi_mismatch, javacpp_install_name, javacpp_shadowed, stale_dll, version_skew
from tests.support.commands import complaint, run
from tests.support.elf import library, module
from tests.support.environments import SUFFIX, Site
from tests.support.pe import dll, pyd
from tests.support.tools import needs_glibc, tool


def real_error(sample, package):
    code = f"import ctypes, {package}; ctypes.CDLL({str(sample.plugin)!r})"
    return subprocess.run([sample.target / "bin/python", "-Bc", code], capture_output=True, check=False).stderr


def causes(text, *arguments):
    done = run("explain", *arguments, "--format", "json", stdin=text)
    assert done.status == 0, done
    return [finding["rule"] for finding in done.json["findings"]]


def test_the_users_own_binary_is_taken_from_the_text(dali):
    assert causes(real_error(dali, "nvidia.dali"), dali.target) == ["underlinked"]


@needs_glibc
@pytest.mark.parametrize(("sample", "cause"), [(version_skew, "version-skew"), (cxx_abi_mismatch, "cxx-abi-mismatch")])
def test_a_tensorflow_plugins_error_gives_its_cause(tmp_path, sample, cause):
    built = sample.build(tmp_path)
    assert causes(real_error(built, "tensorflow"), built.target) == [cause]


def test_the_windows_dialog_gives_the_stale_dll(tmp_path):
    text = (
        "The procedure entry point\n??0Placeholder@ops@tensorflow@@QEAA@AEBVScope@2@W4DataType\n@2@@Z could not be\n"
        "located in the dynamic link library C:\\project\\app\\app.exe."
    )
    assert causes(text, stale_dll.build(tmp_path).target) == ["shadowed-library"]


@pytest.mark.parametrize(
    ("sample", "reason", "cause"),
    [
        (javacpp_shadowed, "Symbol not found: _TF_LoadSessionFromSavedModel\n  Referenced from: {jni}\n  Expected in: {old}", "shadowed-library"),
        (javacpp_install_name, "Library not loaded: @rpath/libtensorflow.so\n  Referenced from: {jni}\n  Reason: image not found", "install-name-mismatch"),
    ],
)  # fmt: skip
def test_a_java_stack_trace_from_a_mac_gives_its_cause(tmp_path, sample, reason, cause):
    cache = sample.build(tmp_path).target
    (jni,) = cache.rglob("libjnitensorflow.dylib")
    there = "/Users/me/.javacpp/cache/" + jni.relative_to(cache).as_posix()
    text = (
        'Exception in thread "main" java.lang.UnsatisfiedLinkError: no jnitensorflow in java.library.path\n'
        "\tat java.lang.ClassLoader.loadLibrary(ClassLoader.java:1867)\n"
        f"Caused by: java.lang.UnsatisfiedLinkError: {there}: dlopen({there}, 1): "
    ) + reason.format(jni=there, old=there.replace(jni.name, "libtensorflow.so"))
    done = run("explain", cache, stdin=text)
    assert (done.status, re.findall("^error.*?:", done.out, re.MULTILINE)) == (0, [f"error[{cause}]:"]), done.out


def test_only_the_package_in_the_traceback_is_shown_and_its_environment_is_found(venv, tmp_path):
    for name, needed in (("one", "libabsent.so.1"), ("two", "libabsent.so.1"), ("three", "libother.so")):
        module(venv / f"{name}/_ext{SUFFIX}", links=[needed])
        venv.install(name, init="from . import _ext")
    (tmp_path / "envaudit.toml").write_text('[severity]\nmissing-library = "off"')
    error = venv.run("import two")
    assert [found["package"]["name"] for found in run("explain", "--format", "json", stdin=error).json["findings"]] == [
        "two"
    ]

    done = run("explain", venv.path, stdin=error.replace("libabsent", "libunrelated"))
    assert (done.status, "No cause found in" in done.out, "libabsent" in done.out) == (1, True, False)


def test_a_linkers_error_gives_the_flags_that_fix_it(dali, tmp_path):
    (tmp_path / "a.cc").write_text(
        "namespace dali { long start_index(unsigned long, unsigned long, unsigned long); } int main() { dali::start_index(1, 2, 3); }"
    )
    error = subprocess.run([tool("g++"), "a.cc"], capture_output=True, check=False).stderr
    done = run("explain", dali.target, "--format", "json", stdin=error)
    (found,) = done.json["errors"]
    assert (done.status, found["cause"]) == (0, "underlinked")
    subprocess.run(["g++", "a.cc", *found["fix"].split()[2:], "-Wl,--allow-shlib-undefined"], check=True)


def test_with_no_environment_it_says_what_the_text_shows_and_what_it_cannot():
    done = run(
        "explain", stdin="/gone/x.so: undefined symbol: _Z1fNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
    )
    assert done.status == 1
    for expected in ("f(std::__cxx11::string)", "-D_GLIBCXX_USE_CXX11_ABI=1", "unknown", "No environment was audited"):
        assert expected in done.out
    done = run(
        "explain", stdin=b"\xef\xbb\xbf/gone/libc.so.6: version `GLIBC_2.99' not found (required by /\xff\x07.so)"
    )
    assert (done.status, "error[runtime-too-old]" in done.out, "/\\xff\\x07.so" in done.out) == (0, True, True)


@pytest.mark.parametrize("text", ["KeyError: 'libx.so'", "ModuleNotFoundError: No module named 'requests'"])
def test_text_with_no_load_error_is_refused(text):
    assert "holds no error" in complaint("explain", stdin=text)


def test_text_that_cannot_be_read_is_refused_with_the_reason():
    assert "longer than 4 MB" in complaint("explain", stdin="x" * (5 << 20))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_text_as_powershell_saves_it_is_read(encoding):
    text = "x.so: undefined symbol: f\r\n"
    assert run("explain", stdin=text.encode(encoding)) == run("explain", stdin=text)


@pytest.mark.parametrize(
    ("text", "cause", "words"),
    [
        ("dynamic module does not define module export function (PyInit__core)", None, "was renamed"),
        ("module compiled against API version 0x10 but this version of numpy is 0xf", "numpy-abi-mismatch", "a newer NumPy"),
        ("OSError: [WinError 193] %1 is not a valid Win32 application", None, "next  envaudit scan FILE"),
        ('Could not load the Qt platform plugin "xcb" in "" even though it was found.', None, "QT_DEBUG_PLUGINS=1"),
        ("RuntimeError: the sip module implements API v12.0 to v12.13 but the PyQt5.QtCore module", "version-skew", "C API"),
    ],
)  # fmt: skip
def test_the_text_alone_gives_only_the_cause_that_it_proves(text, cause, words):
    assert run("explain", "--format", "json", stdin=text).json["errors"][0]["cause"] == cause
    assert words in run("explain", stdin=text).out


def test_another_fault_of_the_same_package_is_not_offered_as_the_cause(venv):
    module(venv / f"pkg/_ext{SUFFIX}", links=["libabsent.so"])
    venv.install("pkg", init="from . import _ext")
    text = f'File "{venv / "pkg/__init__.py"}", line 1\nImportError: failed to find libmagic.  Check your installation'
    assert run("explain", "--format", "json", stdin=text).json["findings"] == []


def test_a_file_that_the_error_shows_being_loaded_is_not_said_to_be_unused(venv):
    plugin = library(venv / "pkg/libplugin.so", links=["libabsent.so"])
    venv.install("pkg", init="")
    done = run("explain", venv.path, stdin=venv.run(f"import ctypes; ctypes.CDLL({str(plugin)!r})"))
    assert done.out.startswith("error[missing-library]") and "no code here loads it" not in done.out


def test_a_failed_initialisation_is_traced_through_the_package_whose_exception_it_is(tmp_path):
    site = Site(tmp_path / "site", tag="cp311-cp311-win_amd64")
    dll(site / "qt/msvcp140.dll", defines=["_Mtx_lock", "_Mtx_init_in_situ"], version=(14, 26))
    pyd(site / "qt/_ext.pyd", {"msvcp140.dll": ["_Mtx_lock", "_Mtx_init_in_situ"]})
    pyd(site / "onnx/_ext.pyd", {"msvcp140.dll": ["_Mtx_lock"]}, linker=(14, 40))
    for name in ("qt", "onnx"):
        site.install(name, init="from . import _ext")
    text = 'Traceback (most recent call last):\n{}.state.Fail: Error loading "C:\\x\\plugin.dll" (Error 1114: "failed")'
    assert causes(text.format("onnx"), site.path) == ["load-order-conflict"]
    assert run("explain", site.path, stdin=text.format("other")).status == 1


@pytest.mark.parametrize(
    ("absent", "expected"),
    [("libframeworkmeta.so.6", ["version-skew", "missing-library"]), ("libother.so.1", ["missing-library"])],
)
def test_a_library_that_only_the_frameworks_other_version_has_leads_to_the_skew(venv, tmp_path, absent, expected):
    core = "libframeworkcore.so.6"
    newer = library(tmp_path / core, versions={"V1": ["old"], "V2": ["new"]})
    library(venv / f"framework/{core}", versions={"V1": ["old"]})
    venv.install("framework", init="")
    module(venv / f"addon/_ext{SUFFIX}", links=[newer, absent], calls=["new"], runpath="$ORIGIN/../framework")
    venv.install("addon", init="from . import _ext", requires=["framework"])
    assert causes(venv.run("import addon"), venv.path) == expected


def test_the_symbol_of_an_operator_leads_to_its_finding(venv):
    module(venv / f"pkg/_ext{SUFFIX}", calls=["_ZdlPvm"])
    venv.install("pkg", init="from . import _ext")
    (found,) = run("explain", venv.path, "--format=json", stdin=venv.run("import pkg")).json["findings"]
    assert found["missing"] == ["_ZdlPvm"]
