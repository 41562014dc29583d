"""Windows environments, scanned from any host."""

import json
import sys

import pytest

import envaudit
from envaudit._symbols.mangling import readable
from tests.support.downloads import windows_wheels
from tests.support.environments import Site
from tests.support.pe import dll, pyd
from tests.support.reports import only, verdicts

EXT = "_ext.cp311-win_amd64.pyd"
ADD = "import os\nos.add_dll_directory(os.path.join(os.path.dirname(__file__), '..', 'pkg.libs'))\n"
IMPORT = "from . import _ext\n"
from_elsewhere = pytest.mark.skipif(sys.platform == "win32", reason="on Windows the system is not uninspected")


@pytest.fixture
def site(tmp_path):
    """A virtualenv."""
    site = Site(tmp_path / "venv", tmp_path / "venv/Lib/site-packages", tag="cp311-cp311-win_amd64")
    dll(site.path / "Scripts/python.exe")
    (site.path / "pyvenv.cfg").write_text("version = 3.11.9\ninclude-system-site-packages = false\n")
    return site


def test_real_wheels_are_clean_and_show_their_platform():
    report = envaudit.scan(windows_wheels())
    assert (report.targets[0].platform, report.targets[0].python) == ("windows-x86_64", "3.11")
    assert [
        finding.message
        for finding in report.findings
        if finding.severity != "note" and "Visual C++" not in finding.message
    ] == []


@pytest.mark.parametrize(
    ("init", "expected"),
    [(ADD + IMPORT, []), (IMPORT + ADD, [("error", "library-off-path")]), (IMPORT, [("error", "library-off-path")])],
)
def test_a_dll_in_another_directory_needs_add_dll_directory_first(site, init, expected):
    dll(site / "pkg.libs/Core.DLL", defines=["core_run"])
    pyd(
        site / f"pkg/{EXT}",
        {"CORE.dll": ["core_run"], "api-ms-win-crt-heap-l1-1-0.dll": ["malloc"], "WINSPOOL.DRV": ["OpenPrinterW"]},
    )
    site.install("pkg", init=init)
    assert verdicts(site.scan()) == expected


def test_an_added_directory_serves_a_forwarder_though_another_dll_is_missing(site):
    dll(site / "pkg.libs/real.dll", defines=["run"])
    dll(site / "pkg/front.dll", forwards={"run": "real.run"})
    pyd(site / f"pkg/{EXT}", {"front.dll": ["run"], "gone.dll": ["f"]})
    site.install("pkg", init=ADD + IMPORT)
    assert [finding.missing for finding in site.scan().findings] == [["gone.dll"]]


@pytest.mark.parametrize(("version", "expected"), [("37", []), ("311", [("error", "library-off-path")])])
def test_only_an_old_python_searches_path(site, version, expected):
    dll(site / "pkg/bin/core.dll", defines=["core_run"])
    pyd(site / "pkg/_ext.pyd", {"core.dll": ["core_run"]}, python=f"python{version}.dll")
    site.install("pkg", init=IMPORT)
    assert verdicts(site.scan(python=f"3.{version[1:]}", env={"PATH": str(site / "pkg/bin")})) == expected


def test_a_pth_file_may_add_the_directory(site):
    dll(site / "system32/types.dll", defines=["convert"])
    pyd(site / "win32/api.pyd", {"types.dll": ["convert"]})
    site.write(
        "win32/lib/bootstrap.py",
        "import os, system32\nfor path in system32.__path__:\n    os.add_dll_directory(path)\n",
    )
    site.write("win.pth", "Win32\r\nwin32\\lib\r\nimport bootstrap\r\n")
    site.install("win", directories=["system32", "win32", "win.pth"])
    assert site.scan().findings == []


def test_condas_python_adds_library_bin(tmp_path):
    site = Site(tmp_path, tmp_path / "Lib/site-packages")
    (tmp_path / "conda-meta").mkdir()
    (tmp_path / "conda-meta/python.json").write_text(
        json.dumps({"name": "python", "version": "3.11.9", "subdir": "win-64"})
    )
    dll(tmp_path / "python311.dll", defines=["PyModuleDef_Init"])
    dll(tmp_path / "python.exe", imports={"python311.dll": ["PyModuleDef_Init"]})
    dll(tmp_path / "Library/bin/zlib.dll", defines=["inflate"])
    pyd(site / f"pkg/{EXT}", {"zlib.dll": ["inflate"]})
    site.install("pkg", init=IMPORT)
    assert site.scan().findings == []


def test_a_module_that_links_another_pythons_dll(site):
    pyd(site / "pkg/_ext.pyd", python="python39.dll")
    site.install("pkg", init=IMPORT)
    assert "Python 3.9," in only(site.scan(), "error", "python-abi-mismatch").message
    pyd(site / "pkg/_ext.pyd", python="python3.dll")
    assert site.scan().findings == []


@pytest.mark.parametrize(("there", "expected"), [(["real"], []), (["other"], [("error", "missing-symbol")])])
def test_a_forwarder_is_followed_and_a_delay_load_is_not(site, there, expected):
    dll(site / "pkg/front.dll", forwards={"moved": "back.real"}, by_ordinal={"quiet": 5})
    dll(site / "pkg/back.dll", defines=there)
    pyd(site / f"pkg/{EXT}", {"front.dll": ["moved", "#5"]}, delayed={"absent.dll": ["later"]})
    site.install("pkg", init=IMPORT)
    assert verdicts(site.scan()) == expected


@from_elsewhere
def test_the_redistributable_is_one_note_for_the_whole_environment(site):
    for name in ("one", "two"):
        pyd(site / f"{name}/{EXT}", {"MSVCP140.dll": ["_Xlength"], "VCRUNTIME140.dll": ["memcpy"]})
        site.install(name, init=IMPORT)
    assert [(found.severity, found.missing) for found in site.scan().findings] == [("note", ["msvcp140.dll"])]


@from_elsewhere
@pytest.mark.parametrize(("bundled", "conflicts"), [((14, 26), True), ((14, 40), False)])
def test_an_old_bundled_runtime_crashes_newer_mutexes_if_it_loads_first(site, bundled, conflicts):
    dll(site / "qt/msvcp140.dll", defines=["_Mtx_lock", "_Mtx_init_in_situ"], version=bundled)
    pyd(site / f"qt/{EXT}", {"msvcp140.dll": ["_Mtx_lock", "_Mtx_init_in_situ"]})
    site.install("qt", init=IMPORT)
    pyd(site / f"onnx/{EXT}", {"MSVCP140.dll": ["_Mtx_lock"]}, linker=(14, 40))
    site.install("onnx", init=IMPORT)
    orders = [found.remediations[0].summary for found in site.scan().findings if found.rule == "load-order-conflict"]
    assert orders == ["import onnx before qt"] * conflicts


def test_launchers_for_other_architectures_are_data(site):
    pyd(site / f"pkg/{EXT}")
    dll(site / "pkg/t32.exe", arch="i686")
    dll(site / "pkg/attach_arm.dll", arch="aarch64")
    site.install("pkg", init=IMPORT)
    assert verdicts(site.scan()) == []


def test_a_garbled_dll_is_damaged(site):
    core = dll(site / "pkg/core.dll", defines=["core_run"])
    pyd(site / f"pkg/{EXT}", {"core.dll": ["core_run"]})
    site.install("pkg", init=IMPORT)
    core.write_bytes(core.read_bytes().replace(b"PE\0\0", b"XX\0\0"))
    only(site.scan(), "error", "damaged-library")


def test_msvc_names_are_demangled():
    name = "??0Placeholder@ops@tensorflow@@QEAA@AEBVScope@2@W4DataType@2@@Z"
    assert (
        readable(name) == "tensorflow::ops::Placeholder::Placeholder(tensorflow::Scope const &, tensorflow::DataType)"
    )


def test_a_truncated_dll_in_an_added_directory_is_the_cause(site):
    core = dll(site / "pkg.libs/core.dll", defines=["core_run"])
    pyd(site / f"pkg/{EXT}", {"core.dll": ["core_run"]})
    site.install("pkg", init=ADD + IMPORT)
    core.write_bytes(core.read_bytes()[:700])
    only(site.scan(), "error", "damaged-library")


@pytest.mark.parametrize(("is_conda", "expected"), [(True, []), (False, ["missing-library"])])
def test_a_venv_that_is_made_from_condas_python_searches_its_library_bin(site, tmp_path, is_conda, expected):
    dll(tmp_path / "base/Library/bin/zlib.dll", defines=["inflate"])
    dll(tmp_path / "base/python.exe", imports={"python311.dll": ["PyModuleDef_Init"]})
    dll(tmp_path / "base/python311.dll", defines=["PyModuleDef_Init"])
    if is_conda:
        (tmp_path / "base/conda-meta").mkdir()
    (site.path / "pyvenv.cfg").write_text(f"home = {tmp_path / 'base'}\nversion = 3.11.9\n")
    pyd(site / f"pkg/{EXT}", {"zlib.dll": ["inflate"]})
    site.install("pkg", init=IMPORT)
    assert [found.rule for found in site.scan().findings] == expected


def test_a_free_threaded_venv_shows_in_its_interpreters_name(site):
    (site.path / "pyvenv.cfg").write_text("version = 3.13.2\n")
    dll(site.path / "Scripts/python3.13t.exe")
    pyd(site / "pkg/_ext.cp313t-win_amd64.pyd", python="python313t.dll")
    site.install("pkg", init=IMPORT, tag="cp313-cp313t-win_amd64")
    assert site.scan().findings == []


def test_ctypes_looks_for_a_function_in_the_dll_alone(site):
    dll(site / "pkg/base.dll", defines=["inner"])
    dll(site / "pkg/core.dll", defines=["run"], imports={"base.dll": ["inner"]})
    opens = "import ctypes, os\ncore = ctypes.CDLL(os.path.join(os.path.dirname(__file__), 'core.dll'))\n"
    site.install("pkg", init=opens + "core.run\ncore.inner")
    assert only(site.scan(), "error", "missing-symbol").missing == ["inner"]


def test_a_function_of_a_32_bit_dll_may_have_a_decorated_name(tmp_path):
    site = Site(tmp_path / "site", tag="py3-none-win32")
    dll(site / "pkg/core.dll", defines=["other"], arch="i686")
    opens = "import ctypes, os\ncore = ctypes.WinDLL(os.path.join(os.path.dirname(__file__), 'core.dll'))\n"
    site.install("pkg", init=opens + "core.run")
    assert verdicts(site.scan()) == []


def test_a_deleted_dll_that_code_opens_is_one_lost_file(site):
    core = dll(site / "pkg/core.dll", defines=["run"])
    site.install("pkg", init="import ctypes, os\nctypes.CDLL(os.path.join(os.path.dirname(__file__), 'core.dll'))")
    core.unlink()
    only(site.scan(), "error", "missing-file")
