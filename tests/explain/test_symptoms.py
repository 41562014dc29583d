"""What is picked out of each tool's messages, however they arrive."""

import json
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envaudit._explain.symptoms import read_clues

MANGLED = "_ZN10tensorflow11GetNodeAttrERKNS_9AttrSliceEPNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
MSVC = "??0Placeholder@ops@tensorflow@@QEAA@AEBVScope@2@W4DataType@2@@Z"
TRACEBACK = f"""\
Traceback (most recent call last):
  File "/srv/env/lib/python3.11/site-packages/speech/__init__.py", line 3, in <module>
ImportError: /srv/env/lib/python3.11/site-packages/speech/libdecoder.so: undefined symbol: {MANGLED}
Done
"""


@pytest.mark.parametrize(
    ("text", "kind", "name", "requester"),
    [
        ("./app: error while loading shared libraries: libx.so.1: cannot open shared object file", "library", "libx.so.1", "./app"),
        ("OSError: /my env/a b/x.so: undefined symbol: f, version V_1", "symbol", "f", "/my env/a b/x.so"),
        ("/lib/libc.so.6: version `GLIBC_2.38' not found (required by /e/x.so)", "system-version", "GLIBC_2.38", "/e/x.so"),
        ("/e/libz.so.1: version `ZLIB_1.2.9' not found (required by /e/x.so)", "version", "ZLIB_1.2.9", "/e/x.so"),
        ("\tlibx.so.1 => not found", "library", "libx.so.1", "libx.so.1"),
        ("ImportError: /e/x.so: invalid ELF header", "damage", None, "/e/x.so"),
        ("ImportError: libx.so.1: Kann die Shared-Object-Datei nicht öffnen", "dependency", "libx.so.1", "libx.so.1"),
        (f"OSError: /e/x.so: symbole indéfini : {MANGLED}", "symbol", MANGLED, "/e/x.so"),
        ("Error loading shared library libx.so: No such file or directory (needed by /e/y.so)", "library", "libx.so", "/e/y.so"),
        ("AttributeError: dlsym(0x7f9d8b4fbf90, widget_new): symbol not found", "symbol", "widget_new", None),
        ("AttributeError: function 'widget_new' not found", "symbol", "widget_new", None),
        ("Error relocating /e/x.so: __strdup: symbol not found", "symbol", "__strdup", "/e/x.so"),
        ("Library not loaded: @rpath/libomp.dylib\n  Referenced from: <0A-1B> /e/x.dylib\n  Reason: tried: '/usr/lib/libomp.dylib' (no such file)", "library", "@rpath/libomp.dylib", "/e/x.dylib"),
        (f"dyld: Symbol not found: _{MANGLED}\n Referenced from: /e/x.dylib\n Expected in: /e/y.dylib", "symbol", f"_{MANGLED}", "/e/x.dylib"),
        ("dlopen(/e/x.so, 0x0002): symbol not found in flat namespace '_f'", "symbol", "_f", "/e/x.so"),
        ("dlopen(/e/x.so, 2): tried: '/e/x.so' (mach-o file, but is an incompatible architecture (have 'x86_64', need 'arm64'))", "platform", None, "/e/x.so"),
        ("ImportError: DLL load failed while importing _C: 找不到指定的模块。", "dependency", "_C", None),
        ('[WinError 126] Error loading "C:\\Program Files\\e\\fbgemm.dll" or one of its dependencies.', "dependency", None, "C:\\Program Files\\e\\fbgemm.dll"),
        ("[WinError 193] %1 ist keine zulässige Win32-Anwendung", "damage", None, None),
        (f'Der Prozedureinsprungpunkt "{MSVC}" wurde in der DLL "C:\\a\\app.exe" nicht gefunden.', "symbol", MSVC, "C:\\a\\app.exe"),
        ("java.lang.UnsatisfiedLinkError: no jnitensorflow in java.library.path: /usr/lib", "library", "jnitensorflow", None),
        ("java.lang.UnsatisfiedLinkError: 'int a.b.Zstd.level(int)'", "java-method", "a.b.Zstd.level", None),
        ("a.cc:(.text+0x1d): undefined reference to `dali::f(int)'", "link-symbol", "dali::f(int)", None),
        ("a.cc:(.text+0x1d): Warnung: undefinierter Verweis auf »dali::f(int)«", "link-symbol", "dali::f(int)", None),
        ("ld.lld: error: undefined symbol: dali::f(int)\n>>> referenced by a.cc", "link-symbol", "dali::f(int)", None),
        ('Undefined symbols for architecture arm64:\n  "_f", referenced from:', "link-symbol", "_f", None),
        (f'a.obj : error LNK2019: unresolved external symbol "public: x(int)" ({MSVC}) referenced in function main', "link-symbol", MSVC, None),
        ("ValueError: greenlet.greenlet size changed, may indicate binary incompatibility.", "c-api", "greenlet.greenlet", None),
        ("ImportError: /e/x.so: symbol _Z1fv, version Qt_5 not defined in file libQt5Core.so.5 with link time reference", "symbol", "_Z1fv", "/e/x.so"),
        ("ImportError: blis.cy does not export expected C function sgemm", "c-api", "blis.cy.sgemm", None),
        ("TypeError: C variable a.b.table has wrong signature (expected int, got long)", "c-api", "a.b.table", None),
        ("Error relocating /e/x.so: (null): initial-exec TLS resolves to dynamic definition in /e/x.so", "static-tls", None, "/e/x.so"),
        ("OSError: cannot load library 'gobject-2.0-0': error 0x7e.", "opened-library", "gobject-2.0-0", None),
        ("ImportError: failed to find libmagic.  Check your installation", "opened-library", "libmagic", None),
        ("- couldn't import psycopg 'python' implementation: libpq library not found", "opened-library", "libpq", None),
        ("OSError: PortAudio library not found", "opened-library", "PortAudio", None),
        ("ImportError: Unable to find zbar shared library", "opened-library", "zbar", None),
        ("OSError: Could not find lib geos_c or load any of its variants", "opened-library", "geos_c", None),
        ("Could not locate cudnn_ops_infer64_8.dll. Please make sure it is in your library path!", "opened-library", "cudnn_ops_infer64_8.dll", "cudnn_ops_infer64_8.dll"),
        ('Error loading "C:\\e\\rtx.dll" (Error 1114: "A dynamic link library (DLL) initialization routine failed.")', "initialisation", None, "C:\\e\\rtx.dll"),
        ("/usr/bin/ld: cannot find -ldali: No such file or directory", "link-library", "dali", None),
    ],
)  # fmt: skip
def test_each_tools_message_is_read(text, kind, name, requester):
    symptom = read_clues(text).symptoms[0]
    assert (symptom.kind.id, symptom.name, next(iter(symptom.requesters), None)) == (kind, name, requester)


def cut(text, width):
    return "\n".join(line[at : at + width] for line in text.splitlines() for at in range(0, len(line), width))


@pytest.mark.parametrize(
    "text",
    [
        TRACEBACK.replace("\n", "\r\n"),
        f"\x1b[31m{TRACEBACK}".replace("symbol: ", "symbol: \x1b[1m"),
        json.dumps({"level": "error", "log": TRACEBACK}),
        textwrap.indent(cut(TRACEBACK, 70), "2025-03-01T10:00:00.123Z [ERROR] "),
        textwrap.indent(cut(TRACEBACK, 90), "worker-1  | "),
        textwrap.fill(TRACEBACK.splitlines()[2], 85),
        *(cut(TRACEBACK, width) for width in (41, 60, 77, 80, 100, 120, 150)),
    ],
)
def test_logs_and_terminals_do_no_harm(text):
    assert [(symptom.kind.id, symptom.name) for symptom in read_clues(text).symptoms] == [("symbol", MANGLED)]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(TRACEBACK.split()) | st.text(max_size=5), max_size=30), st.sampled_from(" \n"))
def test_an_error_is_found_amid_any_noise(noise, separator):
    clues = read_clues(f"{separator.join(noise)}\n\nlibx.so: cannot open shared object file\n")
    assert "libx.so" in [symptom.name for symptom in clues.symptoms + clues.variants]
