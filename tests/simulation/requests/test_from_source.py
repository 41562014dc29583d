"""Libraries that Python code opens. Each story is also run by the real interpreter, with and without the library."""

import shutil
import sys

import pytest

from tests.support.elf import library, module
from tests.support.environments import SUFFIX
from tests.support.reports import detail, finding, only, verdicts
from tests.support.tools import tool
from tests.support.wheels import plan

HEADER = "import ctypes, ctypes.util, os, sys\n"
NAME = "libwidget.so.3"
LOOP = "for name in ['libwidget.so.4', 'libwidget.so.3']:\n    try:\n        lib = ctypes.CDLL(name)\n        break\n    except OSError:\n        pass\n"

FATAL = {
    "plain": f"ctypes.CDLL('{NAME}')",
    "LoadLibrary": f"ctypes.cdll.LoadLibrary('{NAME}')",
    "subscript": f"ctypes.cdll['{NAME}']",
    "star": f"from ctypes import *\nCDLL('{NAME}')",
    "renamed": f"from ctypes import PyDLL as Open\nOpen('{NAME}')",
    "alias": f"Open = ctypes.WinDLL if os.name == 'nt' else ctypes.CDLL\ndef load():\n    return Open('{NAME}')\nload()",
    "bytes": f"ctypes.CDLL(b'{NAME}')",
    "format": "ctypes.CDLL('lib{}.so.{major}'.format('widget', major=3))",
    "percent": "ctypes.CDLL('lib%s.so.%d' % ('widget', 3))",
    "f-string": "MAJOR = 3\nctypes.CDLL(f'libwidget.so.{MAJOR}')",
    "table": f"import platform\nctypes.CDLL({{'Linux': '{NAME}', 'Darwin': 'w.dylib'}}[platform.system()])",
    "match": f"match sys.platform:\n    case 'darwin' | 'win32':\n        name = 'libm.so.6'\n    case 'linux':\n        name = '{NAME}'\nctypes.CDLL(name)",
    "variable with a default": f"ctypes.CDLL(os.environ.get('WIDGET_LIBRARY', '{NAME}'))",
    "variable or else": f"try:\n    name = os.environ['WIDGET_LIBRARY']\nexcept KeyError:\n    name = '{NAME}'\nctypes.CDLL(name)",
    "loop with else": LOOP + "else:\n    raise ImportError('no widget')",
    "loop with a flag": "lib = None\n" + LOOP + "if lib is None:\n    raise RuntimeError('no widget')",
    "None is used": "lib = None\n" + LOOP + "lib.widget_run.restype = None",
    "generator": f"def names():\n    yield None\n    yield '{NAME}'\ndef load():\n    for name in filter(None, names()):\n        try:\n            return ctypes.CDLL(name)\n        except OSError:\n            continue\n    raise ImportError\nload()",
    "while": f"names = ['{NAME}', 'libgadget.so']\nwhile names:\n    try:\n        ctypes.CDLL(names.pop())\n        break\n    except OSError:\n        if not names:\n            raise",
    "find_library": "path = ctypes.util.find_library('widget')\nif not path:\n    raise OSError\nctypes.CDLL(path)",
    "find_library gives the program": "lib = ctypes.CDLL(ctypes.util.find_library('widget'))\nlib.widget_run",
    "assert": "path = ctypes.util.find_library('widget')\nassert path\nctypes.CDLL(path)",
    "exit": f"try:\n    ctypes.CDLL('{NAME}')\nexcept OSError:\n    sys.exit(1)",
    "unrelated handler": f"try:\n    ctypes.CDLL('{NAME}')\nexcept ImportError:\n    pass",
    "own exception": f"class Absent(RuntimeError):\n    pass\ndef load():\n    try:\n        ctypes.CDLL('{NAME}')\n    except OSError as error:\n        raise Absent from error\ntry:\n    load()\nexcept KeyError:\n    pass",
    "class": f"class Base:\n    def __init__(self, name):\n        self.lib = ctypes.CDLL(self.prefix + name)\nclass Widget(Base):\n    prefix = 'lib'\n    def __init__(self):\n        super().__init__('{NAME[3:]}')\nWidget()",
    "subclass": f"class Library(ctypes.CDLL):\n    pass\nLibrary('{NAME}')",
    "class body": f"class Api:\n    lib = ctypes.CDLL('{NAME}')",
    "cached": f"import functools\n@functools.lru_cache(maxsize=None)\ndef load():\n    return ctypes.CDLL('{NAME}')\nload()",
    "global": f"lib = None\ndef load():\n    global lib\n    try:\n        lib = ctypes.CDLL('{NAME}')\n    except OSError:\n        pass\nload()\nif not lib:\n    raise ImportError",
    "unknown branch": f"if os.getpid() % 2:\n    name = '{NAME}'\nelse:\n    name = 'libwidget.so'\nctypes.CDLL(name)",
    "wrapper in another module": "from ._loader import load\nload('widget', 3)",
    "through modules": "from . import api",
    "absent alternative": "try:\n    import pkg_binary as impl\nexcept ImportError:\n    from . import api as impl",
    "not for a documentation builder": f"if 'sphinx' not in sys.argv[0]:\n    ctypes.CDLL('{NAME}')",
    "after other builds": f"for name in ['libwidgetd.so', 'libwidget-q16.so', '{NAME}']:\n    try:\n        lib = ctypes.CDLL(name)\n        break\n    except OSError:\n        lib = None\nlib.widget_run",
    "relative paths": f"for name in ['lib/libwidget.so', '{NAME}']:\n    try:\n        ctypes.CDLL(name)\n        break\n    except OSError:\n        pass\nelse:\n    raise ImportError",
    "a name or a function": f"for way in [lambda: None, '{NAME}']:\n    name = way() if callable(way) else way\n    if name:\n        ctypes.CDLL(name)",
    "PATH is always set": f"os.environ['PATH'] += ':.'\nctypes.CDLL('{NAME}')",
    "with an optional one first": f"try:\n    ctypes.CDLL('libgadget.so.1')\nexcept OSError:\n    pass\nctypes.CDLL('{NAME}')",
}  # fmt: skip
SURVIVED = {
    "guarded": f"try:\n    ctypes.CDLL('{NAME}')\nexcept OSError:\n    pass",
    "suppressed": f"import contextlib\nwith contextlib.suppress(OSError):\n    ctypes.CDLL('{NAME}')",
    "own context manager": f"class Quiet:\n    def __enter__(self): pass\n    def __exit__(self, *_): return True\nwith Quiet():\n    ctypes.CDLL('{NAME}')",
    "another library will do": f"try:\n    ctypes.CDLL('{NAME}')\nexcept OSError:\n    ctypes.CDLL('libm.so.6')",
    "guarded import": "try:\n    from . import api\nexcept OSError:\n    api = None",
    "function": f"def open_window():\n    return ctypes.CDLL('{NAME}')",
    "method": f"class Window:\n    def __init__(self):\n        self.lib = ctypes.CDLL('{NAME}')",
    "wrapper in a function": "from ._loader import load\ndef open_window():\n    load('widget', 3)",
    "unknown branch": f"if os.getpid() < 0:\n    ctypes.CDLL('{NAME}')",
    "an earlier call raises": f"try:\n    int('x' + str(os.getpid()))\n    os.stat('/nowhere')\n    ctypes.CDLL('{NAME}')\nexcept ValueError:\n    pass",
    "a flag from a call that raises": f"try:\n    os.stat('/nowhere')\n    wanted = True\nexcept OSError:\n    wanted = False\nif wanted:\n    ctypes.CDLL('{NAME}')",
    "a decorator swallows it": f"import contextlib\nclass Quiet(contextlib.suppress, contextlib.ContextDecorator): pass\n@Quiet(OSError)\ndef load():\n    ctypes.CDLL('{NAME}')\nload()",
}  # fmt: skip
SILENT = {
    "another platform": f"if sys.platform == 'darwin':\n    ctypes.CDLL('{NAME}')",
    "a module of Windows": f"try:\n    import winreg\n    ctypes.CDLL('{NAME}')\nexcept ImportError:\n    pass",
    "a library of Windows": "def on_windows():\n    ctypes.CDLL('widget.dll')",
    "a library of Windows without its suffix": "def on_windows():\n    return ctypes.cdll.msvcrt",
    "a framework of macOS": "def on_macos():\n    ctypes.CDLL(ctypes.util.find_library('CoreAudio'))",
    "libc misspelt": "def load():\n    ctypes.CDLL(ctypes.util.find_library('libc'))",
    "frozen": f"if getattr(sys, 'frozen', False):\n    ctypes.CDLL('{NAME}')",
    "main": f"if __name__ == '__main__':\n    ctypes.CDLL('{NAME}')",
    "comment": f"# ctypes.CDLL('{NAME}')",
    "docstring": f'"""\ndef load():\n    ctypes.CDLL("{NAME}")\n"""',
    "only if loaded": f"def is_loaded():\n    return ctypes.CDLL('{NAME}', mode=os.RTLD_NOLOAD)",
    "the caller chooses": "def load(name):\n    return ctypes.CDLL(name)",
    "present": "ctypes.CDLL('libm.so.6')\nctypes.CDLL(ctypes.util.find_library('m')).cos\nctypes.CDLL(None).malloc",
}


def install(venv, init):
    if "_loader" in init:
        venv.write("pkg/_loader.py", HEADER + "def load(name, major):\n    return ctypes.CDLL(f'lib{name}.so.{major}')")
    if "api" in init:
        venv.write("pkg/_native.py", f"{HEADER}lib = ctypes.CDLL('{NAME}')")
        venv.write("pkg/api.py", "from ._native import lib")
    venv.install("pkg", init=HEADER + init)


@pytest.fixture(scope="module")
def with_widget(tmp_path_factory):
    directory = tmp_path_factory.mktemp("widget")
    library(directory / NAME, defines=["widget_run"])
    (directory / "libwidget.so").symlink_to(NAME)
    return {"LD_LIBRARY_PATH": str(directory)}


@pytest.mark.parametrize("way", FATAL)
def test_a_load_that_the_import_cannot_do_without_is_an_error(venv, with_widget, way):
    if way == "bytes" and sys.version_info >= (3, 15):
        pytest.skip("this Python's ctypes takes no bytes")
    if "find_library" in FATAL[way]:
        # With these, ctypes looks in LD_LIBRARY_PATH and reads the soname.
        tool("ld")
        tool("objdump")
    install(venv, FATAL[way])
    assert venv.run("import pkg")
    (name,) = only(venv.scan(), "error", "missing-library").missing
    assert name.startswith(("libwidget.so", "libgadget.so" if way == "while" else NAME))
    assert venv.run("import pkg", **with_widget) is None
    report = venv.scan(env=with_widget)
    assert (verdicts(report), report.targets[0].unchecked) == ([], [])


@pytest.mark.parametrize("way", SURVIVED)
def test_a_load_that_the_import_survives_is_a_note(venv, way):
    install(venv, SURVIVED[way])
    assert venv.run("import pkg") is None
    assert [(found.severity, found.missing) for found in venv.scan().findings] == [("note", [NAME])]


@pytest.mark.parametrize("way", SILENT)
def test_a_load_that_does_not_happen_or_works_is_nothing(venv, way):
    install(venv, SILENT[way])
    report = venv.scan()
    assert (venv.run("import pkg"), report.findings, report.targets[0].unchecked) == (None, [], [])


def test_the_finding_has_the_line_and_every_library_that_the_import_will_ask_for(venv):
    install(venv, "def load(name):\n    return ctypes.CDLL(name)\n\nload('libone.so.1')\nload('libtwo.so.2')")
    found = only(venv.scan(), "error", "missing-library")
    assert (found.missing, found.reason.source) == (["libone.so.1", "libtwo.so.2"], "pkg/__init__.py:3")
    assert detail(found, "opens") == "it at pkg/__init__.py:3"


def test_an_import_that_fails_for_another_reason_is_not_blamed_on_a_library(venv):
    install(venv, SURVIVED["guarded"] + "\nraise ImportError('this release is withdrawn')")
    report = venv.scan()
    assert (verdicts(report), len(report.targets[0].unchecked)) == ([], 1)


@pytest.mark.parametrize(
    "init",
    [
        "import json\nctypes.CDLL(json.loads('\"libm.so.6\"'))",
        "def load():\n    ctypes.CDLL(input())",
        "import shutil\npath = os.path.dirname(__file__) + '/libm.so'\nif not os.path.exists(path):\n    shutil.copy('/somewhere', path)\nctypes.CDLL(path)",
    ],
)
def test_a_call_that_cannot_be_followed_is_counted_as_not_checked(venv, init):
    install(venv, init)
    report = venv.scan()
    assert verdicts(report) == []
    (line,) = report.targets[0].unchecked
    assert line.startswith("1 loader call") and "pkg/__init__.py:" in line


@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({"pkg": FATAL["plain"], "extras": ""}, "warning"),
        ({"core": FATAL["plain"], "extras": ""}, "warning"),
        ({"printer": FATAL["plain"], "extras": ""}, "note"),
        ({"printer": FATAL["plain"], "scanner": "from . import printer", "errors": ""}, "error"),
    ],
)
def test_a_load_that_the_package_itself_does_not_reach_is_as_grave_as_its_module(venv, files, severity):
    for name, text in files.items():
        venv.write(f"pkg/{name}.py", HEADER + text)
    venv.install("pkg", init="__version__ = '1.0'")
    assert finding(venv.scan(), "missing-library").severity == severity


def test_a_top_level_helper_that_the_package_is_not_named_for_is_no_error(venv):
    venv.write("pkg_probe.py", HEADER + FATAL["plain"])
    venv.install("pkg", init="", directories=["pkg", "pkg_probe.py"])
    assert finding(venv.scan(), "missing-library").severity == "warning"


@pytest.mark.parametrize(
    "caller", ["for name in ['widget']:\n    load(name, 3)", "def prepare():\n    load('widget', 3)\nprepare()"]
)
def test_a_wrapper_whose_name_is_a_common_word_is_followed(venv, caller):
    venv.write("pkg/_setup.py", "from ._loader import load\n" + "# load\n" * 20 + caller)
    install(venv, "from . import _setup, _loader")
    if "prepare" in caller:
        venv.write("pkg/_loader.py", f"{HEADER}def load(name, major):\n    return ctypes.CDLL('{NAME}')")
    assert venv.run("import pkg")
    assert only(venv.scan(), "error", "missing-library").missing == [NAME]


def test_a_system_library_that_is_found_must_load_too(venv, tmp_path):
    library(tmp_path / f"lib/{NAME}", links=["libabsent.so.1"])
    install(venv, FATAL["plain"])
    variables = {"LD_LIBRARY_PATH": str(tmp_path / "lib")}
    assert "libabsent" in venv.run("import pkg", **variables)
    found = only(venv.scan(env=variables), "error", "missing-library")
    assert (found.package.name, found.missing) == ("pkg", ["libabsent.so.1"])


def test_a_path_is_followed_from_one_module_to_the_next_and_through_what_is_unknown(venv):
    library(venv / "pkg/bin/x86/libother.so")
    library(venv / "pkg/bin/libcore.so", links=["libabsent.so.1"])
    venv.write(
        "pkg/_where.py",
        "import inspect, pathlib\nPATH = pathlib.Path(inspect.stack()[0].filename).parent / 'bin' / 'libcore.so'",
    )
    install(venv, "from ._where import PATH\nfrom ctypes import CDLL as DLL\nDLL(str(PATH))")
    assert venv.run("import pkg")
    assert only(venv.scan(), "error", "missing-library").missing == ["libabsent.so.1"]


def test_a_library_that_the_wheel_should_have_had(venv):
    install(venv, "ctypes.CDLL(os.path.join(os.path.dirname(__file__), 'libcore.so'))")
    assert "own wheel should hold" in only(venv.scan(), "error", "missing-library").remediations[0].summary


def test_a_library_that_is_lost_is_one_finding(venv):
    lost = library(venv / "pkg/libcore.so")
    library(venv / "pkg/libother.so")
    install(venv, "name = 'lib' + 'CORE'.lower() + '.so'\nctypes.CDLL(os.path.join(os.path.dirname(__file__), name))")
    lost.unlink()
    only(venv.scan(), "error", "missing-file")


@pytest.mark.parametrize(("way", "severity"), [(FATAL["plain"], "error"), (SURVIVED["guarded"], "warning"), (SURVIVED["function"], "note")])  # fmt: skip
def test_a_library_that_is_installed_but_off_the_path(venv, way, severity):
    library(venv.path / f"lib/{NAME}")
    install(venv, way)
    found = finding(venv.scan(), "library-off-path")
    assert found.severity == severity
    (command,) = [fix.command for fix in found.remediations if fix.command]
    assert command.startswith(f"export LD_LIBRARY_PATH={venv.path}/lib")


def test_a_bare_name_is_answered_by_what_a_module_has_loaded(venv):
    module(venv / f"pkg/_ext{SUFFIX}", links=[library(venv / f"pkg/lib/{NAME}")], runpath="$ORIGIN/lib")
    install(venv, "from . import _ext\n" + FATAL["plain"])
    assert (venv.run("import pkg"), venv.scan().findings) == (None, [])


@pytest.mark.parametrize(("mode", "expected"), [("os.RTLD_LAZY", "warning"), ("os.RTLD_NOW", "error")])
def test_with_lazy_binding_a_missing_function_does_not_stop_the_load(venv, mode, expected):
    library(venv / "pkg/libcore.so", calls=["absent_run"], flags=["-z", "lazy"])
    install(venv, f"ctypes.CDLL(os.path.dirname(__file__) + '/libcore.so', mode={mode})")
    assert (venv.run("import pkg") is None) == (expected == "warning")
    only(venv.scan(), expected, "missing-symbol")


@pytest.mark.parametrize("name", [NAME, "widget"])
def test_cffi_tries_the_name_and_then_find_library(venv, with_widget, name):
    venv.write("cffi/__init__.py")
    install(venv, f"import cffi\nffi = cffi.FFI()\nffi.cdef('void widget_run(void);')\nffi.dlopen('{name}')")
    only(venv.scan(), "error", "missing-library")
    assert venv.scan(env=with_widget).findings == []


def test_on_a_machine_that_cannot_be_seen_it_is_a_warning(venv):
    names = "{'Darwin': 'libwidget.dylib', 'Windows': 'widget'}[platform.system()]"
    system = "ctypes.CDLL(ctypes.util.find_library('CoreFoundation')) if os.name != 'nt' else ctypes.windll.kernel32"
    install(venv, f"import platform\n{system}\nctypes.CDLL({names})")
    for platform, name in (("macos-arm64", "libwidget.dylib"), ("windows-x86_64", "widget.dll")):
        assert only(venv.scan(platform=platform), "warning", "missing-library").missing == [name]


def add_many_modules(venv):
    for number in range(120):
        venv.write(f"pkg/parts/part{number}.py")


@pytest.mark.parametrize("directory", ["engine", "testing"])
def test_every_file_of_a_large_package_is_searched(venv, directory):
    add_many_modules(venv)
    venv.write(f"pkg/{directory}/camera.py", HEADER + FATAL["plain"])
    venv.install("pkg", init=f"from .{directory} import camera")
    assert NAME in venv.run("import pkg")
    only(venv.scan(), "error", "missing-library")


def test_tests_that_the_package_does_not_import_are_left_out(venv):
    venv.write("pkg/tests/camera.py", HEADER + FATAL["plain"])
    venv.install("pkg", init="")
    assert venv.scan().findings == []


def test_the_way_to_a_module_that_many_others_import_is_followed(venv):
    venv.write("pkg/camera.py", HEADER + FATAL["plain"])
    for number in range(150):
        venv.write(f"pkg/part{number}.py", "from . import camera")
    venv.write("pkg/outer.py", "from .deep import inner")
    venv.write("pkg/deep/inner.py", "from .. import part99")
    venv.install("pkg", init="from . import outer")
    assert NAME in venv.run("import pkg")
    only(venv.scan(), "error", "missing-library")


def test_a_function_with_a_common_name_is_followed_in_a_large_package(venv):
    add_many_modules(venv)
    venv.write("pkg/camera.py", f"{HEADER}def load():\n    ctypes.CDLL('{NAME}')\n" + "# load\n" * 20)
    venv.install("pkg", init="from . import camera\ndef start():\n    camera.load()\nstart()")
    assert NAME in venv.run("import pkg")
    only(venv.scan(), "error", "missing-library")


def test_a_function_whose_callers_are_too_many_to_follow_is_not_checked(venv):
    add_many_modules(venv)
    callers = "".join(f"def use{number}():\n    load()\n" for number in range(20))
    install(venv, f"def load():\n    ctypes.CDLL('{NAME}')\n{callers}")
    (line,) = venv.scan().targets[0].unchecked
    assert line == "whether an import leads to 1 failing loader call with too many callers: pkg/__init__.py:3"


def test_another_module_may_replace_a_default_that_works(venv):
    venv.write("pkg/opener.py", f"{HEADER}def open_it(name='libm.so.6'):\n    ctypes.CDLL(name)")
    install(venv, f"from .opener import open_it\nopen_it('{NAME}')")
    assert NAME in venv.run("import pkg")
    only(venv.scan(), "error", "missing-library")


def test_a_library_off_the_path_is_only_a_note_in_a_part_for_an_absent_package(venv):
    library(venv.path / f"lib/{NAME}")
    venv.write("pkg/for_cairo.py", f"{HEADER}import cairo\n{SURVIVED['guarded']}")
    venv.write("pkg/other.py")
    install(venv, "")
    assert [found.severity for found in venv.scan().findings] == ["note"]


def test_a_method_that_is_named_like_a_loader_function_does_not_hide_its_caller(venv):
    finder = "    def find_library(self):\n        return ctypes.util.find_library('m')\n"
    install(
        venv,
        f"class Loader:\n    def load(self):\n        self.find_library()\n        ctypes.CDLL('{NAME}')\n{finder}",
    )
    assert [found.missing for found in venv.scan().findings] == [[NAME]]


def test_a_name_from_an_endless_framework_of_settings_does_not_hide_a_later_load(venv):
    work = "def work(depth):\n    for _ in range(300):\n        for _ in range(20):\n            depth += 1\n"
    venv.write("pkg/settings.py", work + "for _ in range(30):\n    work(0)\nNAME = 'libc.so.6'")
    venv.write("pkg/config.py", "from .settings import NAME\nCHOSEN = NAME")
    init = "import ctypes\nfrom .config import CHOSEN\ndef load():\n    return ctypes.CDLL(CHOSEN)\nload()\n"
    venv.install("pkg", init=init + "ctypes.CDLL('libabsent.so.1')")
    assert [found.missing for found in venv.scan().findings] == [["libabsent.so.1"]]


def test_a_load_behind_more_files_than_a_trace_opens_is_not_checked(venv):
    for number in range(40):
        venv.write(f"pkg/step{number}.py", f"from .step{number + 1} import WANTED")
    venv.write("pkg/step40.py", "WANTED = True")
    venv.install("pkg", init=f"{HEADER}from .step0 import WANTED\nif WANTED:\n    ctypes.CDLL('{NAME}')")
    (line,) = venv.scan().targets[0].unchecked
    assert "pkg/__init__.py:4" in line


def test_one_module_with_hundreds_of_loader_calls_does_not_hide_another(venv):
    venv.write("pkg/bindings.py", HEADER + "ctypes.CDLL('libm.so.6')\n" * 300)
    venv.write("pkg/camera.py", HEADER + FATAL["plain"])
    venv.install("pkg", init="from . import camera")
    report = venv.scan()
    only(report, "error", "missing-library")
    assert "pkg/bindings.py:202" in report.targets[0].unchecked[0]


UNPARSABLE = "def future[T, $]():\n    pass\n"
DECLARATIONS = "f = ctypes.c_int; f_arguments = [ctypes.c_int, ctypes.c_void_p]\n" * 40_000


@pytest.mark.parametrize(
    ("init", "reason"),
    [
        (f"{FATAL['plain']}\n{UNPARSABLE}", "cannot parse all of it"),
        (f"NAME = '{NAME}'\n@print\n{UNPARSABLE}TEXT = '''\nraise\n'''\nctypes.CDLL(NAME)", "cannot parse all of it"),
        (f"{FATAL['plain']}\n{DECLARATIONS}", "larger than 2 MB"),
        (f"{DECLARATIONS}{FATAL['plain']}", "larger than 2 MB"),
    ],
    ids=["syntax after", "syntax before", "large after", "large before"],
)
def test_a_file_that_cannot_be_parsed_in_full_is_searched_and_reported(venv, init, reason):
    install(venv, init)
    report = venv.scan()
    assert only(report, "error", "missing-library").missing == [NAME]
    (line,) = report.targets[0].unchecked
    assert "pkg/__init__.py" in line and reason in line
    assert report.targets[0].unsearched_sources == 1


def test_code_that_cannot_be_parsed_may_change_the_name_of_the_library(venv):
    install(venv, f"name = '{NAME}'\nif $:\n    name = 'libm.so.6'\nctypes.CDLL(name)")
    assert verdicts(venv.scan()) == []


def test_a_function_that_cannot_be_parsed_is_reported(venv):
    install(venv, f"def load():\n    $\n    ctypes.CDLL('{NAME}')\nload()")
    assert "cannot parse all of it" in venv.scan().targets[0].unchecked[0]


def test_a_function_is_traced_even_if_it_seems_to_open_the_packages_only_library(venv):
    library(venv / "pkg/native/libwidget.so")
    install(venv, SURVIVED["function"])
    assert [found.missing for found in venv.scan().findings] == [[NAME]]


@pytest.mark.parametrize(("other", "severity"), [("tests", "error"), ("helpers", "warning")])
def test_a_package_that_is_not_named_like_its_distribution(venv, other, severity):
    install(venv, FATAL["through modules"])
    shutil.rmtree(venv / "pkg-1.0.dist-info")
    venv.write(f"{other}/__init__.py")
    venv.install("bindings", directories=["pkg", other])
    only(venv.scan(), severity, "missing-library")


def test_a_main_module_fails_though_a_helper_has_tried_it_and_carried_on(venv):
    venv.write("pkg/version.py", "try:\n    from . import api\nexcept OSError:\n    api = None")
    install(venv, "from . import version  # api")
    assert (venv.run("import pkg"), "libwidget" in venv.run("import pkg.api")) == (None, True)
    only(venv.scan(), "error", "missing-library")


def test_a_function_that_would_try_every_library_of_a_directory_is_not_checked(venv):
    first = library(venv / "other/lib0.so", links=["libabsent.so.1"])
    for number in range(1, 10):
        shutil.copy(first, venv / f"other/lib{number}.so")
    loop = f"for file in os.listdir({str(first.parent)!r}):\n        if file.startswith(name):\n            ctypes.CDLL({str(first.parent)!r} + '/' + file)"
    install(venv, f"def load(name):\n    {loop}")
    assert venv.scan().targets[0].unchecked[0].startswith("1 loader call")


def install_companion(venv):
    library(venv / f"widget_bin/{NAME}")
    venv.install("widget-bin", init=HEADER + f"ctypes.CDLL(os.path.join(os.path.dirname(__file__), '{NAME}'))")


def test_a_companion_wheel_that_the_package_imports_may_bring_the_library(venv):
    install_companion(venv)
    install(venv, "try:\n    import widget_bin\nexcept ImportError:\n    pass\n" + FATAL["plain"])
    assert (venv.run("import pkg"), verdicts(venv.scan())) == (None, [])


def test_a_companion_wheel_that_must_be_imported_first_makes_it_a_warning(venv):
    install_companion(venv)
    install(venv, FATAL["plain"])
    assert (bool(venv.run("import pkg")), venv.run("import widget_bin, pkg")) == (True, None)
    assert "unless widget-bin is imported first" in only(venv.scan(), "warning", "library-off-path").reason.text


def test_what_an_imported_package_has_bundled_for_itself_is_of_no_help(venv):
    bundled = library(venv / "images.libs/libwidget-0a1b2c3d.so.3")
    module(venv / f"images/_core{SUFFIX}", links=[bundled], runpath="$ORIGIN/../images.libs")
    venv.install("images", init="from . import _core")
    install(venv, "import images\n" + FATAL["plain"])
    assert venv.run("import pkg")
    only(venv.scan(), "error", "missing-library")


@pytest.mark.parametrize(
    ("init", "is_unchecked"),
    [("if os.getpid():\n    from . import _step200", True), ("def main():\n    from . import _step200", False)],
)
def test_a_way_to_a_failing_load_that_is_too_long_to_follow(venv, init, is_unchecked):
    venv.write("pkg/_step0.py", HEADER + FATAL["plain"])
    for number in range(200):
        venv.write(f"pkg/_step{number + 1}.py", f"import os\nif os.getpid():\n    from . import _step{number}")
    install(venv, init)
    assert ("cannot be worked out" in " ".join(venv.scan().targets[0].unchecked)) == is_unchecked


OWN_LIBRARY = {
    "by its record": """
import importlib.metadata
for file in importlib.metadata.files('pkg'):
    if file.stem.startswith('libwidget') and '.so' in file.suffixes:
        lib = ctypes.CDLL(str(file.locate()))
        break
else:
    lib = ctypes.CDLL('libwidget.so')
""",
    "by a relative path": """
from pathlib import Path
path = Path('./libwidget-0a1b2c3d.so')
if not path.is_absolute():
    path = Path(__file__).parent / path
lib = ctypes.CDLL(str(path))
""",
}


@pytest.mark.parametrize("way", OWN_LIBRARY)
def test_a_package_finds_its_own_library(venv, way):
    library(venv / "pkg/libwidget-0a1b2c3d.so")
    install(venv, OWN_LIBRARY[way])
    report = venv.scan()
    assert (venv.run("import pkg"), report.findings, report.targets[0].unchecked) == (None, [], [])


@pytest.mark.parametrize(
    "start",
    [
        "def run(\n    lib: Optional[ctypes.CDLL],\n):",
        "def run():\n    ctypes.CDLL(\n        'libc.so.6')",
    ],
)
def test_a_function_that_is_too_long_to_follow_may_need_no_trace(venv, start):
    library(venv / "pkg/libwidget.so")
    long_loop = "\n    for a in range(500):\n        for b in range(500):\n            c = a + b"
    install(venv, "from typing import Optional\n" + start + long_loop)
    assert venv.scan().targets[0].unchecked == []


@pytest.mark.parametrize(
    ("name", "is_required", "severity"),
    [("pywidget", False, "warning"), ("pywidget", True, "note"), ("pkg", False, "note")],
)
def test_a_binding_that_opens_its_library_only_in_a_function(venv, name, is_required, severity):
    venv.install(name, init=HEADER + f"def parse():\n    return ctypes.CDLL('{NAME}')")
    venv.install("user", requires=[name] if is_required else [])
    assert (venv.run(f"import {name}"), finding(venv.scan(), "missing-library").severity) == (None, severity)
    assert bool(plan(venv.path, "--offline")["steps"]) == (severity == "warning")


def test_a_plain_name_of_a_known_library_needs_its_development_package(venv):
    install(venv, "ctypes.CDLL('libzbar.so')")
    first = only(venv.scan(), "error", "missing-library").remediations[0]
    assert "the development package" in first.summary


def test_no_development_package_helps_code_that_opens_a_path_of_its_own_choosing(venv):
    install(venv, "ctypes.CDLL('/opt/vendor/lib/libyara.so')")
    assert "development" not in str(only(venv.scan(), "error", "missing-library").remediations)


@pytest.mark.parametrize(("call", "severity"), [("load_extension", "warning"), ("describe", "note")])
def test_a_library_that_is_loaded_into_sqlite_is_named_without_its_suffix(venv, call, severity):
    library(venv / "pkg/vss0.so", links=["libabsent.so.1"])
    venv.install("pkg", init=f"import os\ndef load(db):\n    db.{call}(os.path.join(__path__[0], 'vss0'))")
    assert [finding.severity for finding in venv.scan().findings] == [severity]


def test_a_path_from_pkg_resources_is_followed(venv):
    venv.write("pkg_resources/__init__.py")
    library(venv / "pkg/build/libcore.so", links=["libabsent.so.1"])
    library(venv / "pkg/build/libother.so")
    path = "pkg_resources.resource_filename('pkg', 'build/lib' + 'core.so').replace('\\\\', '/')"
    install(venv, f"import pkg_resources\nctypes.CDLL({path})")
    assert only(venv.scan(), "error", "missing-library").missing == ["libabsent.so.1"]
