"""Compiles the inputs that fuzzing starts from: python -m fuzz.seeds FOLDER"""

import re
import shutil
import struct
import sys
import tempfile
import zlib
from pathlib import Path

from envaudit._c_apis.string_table import DECOMPRESSOR_ERROR, LZSS_ERROR
from envaudit._explain.catalogue import all_messages
from tests.c_apis.test_constants import build as build_checks
from tests.support import bundles, components, elf, java, macho, pe
from tests.support.profiles import SMALL_PROFILE


def write_elf(folder: Path) -> None:
    write_checks(folder, "linux")
    for arch in ("x86_64-linux-gnu", "i686-linux-gnu", "powerpc64-linux-gnu"):
        base = elf.library(folder / f"base-{arch}", arch=arch, versions={"BASE_1": ["base"]})
        for style in ("gnu", "sysv"):
            elf.library(
                folder / f"{style}-{arch}",
                arch=arch,
                links=[base],
                runpath="$ORIGIN",
                calls=["base"],
                uses=["data"],
                versions={"X_1": ["f"]},
                text=["libz.so"],
                flags=[f"--hash-style={style}", "-z", "max-page-size=16"],
            )
    elf.program(folder / "program", calls=["g"], defines=["f"])


def write_macho(folder: Path) -> None:
    write_checks(folder, "macos")
    options = {"defines": ["f", "fg"], "imports": {"@rpath/liby.dylib": ["y"]}, "rpaths": ["@loader_path"]}
    old = macho.dylib(folder / "opcodes", arch="x86_64", reexports=["@rpath/libz.dylib"], **options)
    new = macho.dylib(folder / "arm64", **options)
    macho.universal(folder / "universal", x86_64=old, arm64=new)
    # Not every linker writes chained fixups, so this one is packed here: one library, and one import from it.
    fixups = struct.pack("<8I", 0, 0, 28, 32, 1, 1, 0, 1) + b"_y\0"
    commands = struct.pack("<6I8s", 0xC, 32, 24, 0, 0, 0, b"liby") + struct.pack("<4I", 0x80000034, 16, 80, len(fixups))
    header = struct.pack("<8I", 0xFEEDFACF, macho.CPUS["arm64"], 0, 6, 2, len(commands), 0x80, 0)
    (folder / "chained").write_bytes(header + commands + fixups)


def write_pe(folder: Path) -> None:
    write_checks(folder, "windows")
    for arch in ("x86_64", "i686"):
        pe.dll(folder / f"{arch}.dll", arch=arch, defines=["f"], by_ordinal={"g": 9}, imports={"a.dll": ["a", "#7"]})
    pe.dll(folder / "more.dll", forwards={"h": "a.h"}, delayed={"b.dll": ["b"]}, version=(14, 26))


def write_checks(folder: Path, system: str) -> None:
    """Code with the checks between packages in it."""
    for arch in ("x86_64", "aarch64"):
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copy(build_checks(Path(scratch), system, arch, "-O2"), folder / f"checks-{arch}")


def write_cython_table(folder: Path) -> None:
    table = b"__main__rundouble (int)\0\0area\0volume\x80"
    as_plain_bytes = b"".join(b"\xff" + table[at : at + 8] for at in range(0, len(table), 8))
    (folder / "plain").write_bytes(b"\x0e" + table)
    (folder / "zlib").write_bytes(b"\x0e" + DECOMPRESSOR_ERROR + zlib.compress(table, 9))
    (folder / "lzss").write_bytes(b"\x0e" + LZSS_ERROR + b"\0" + as_plain_bytes)


def write_ld_cache(folder: Path) -> None:
    cache = struct.pack("<20s2IB19x3I12x", b"glibc-ld.so.cache1.1", 1, 13, 2, 0x303, 77, 72) + b"/lib/libx.so\0"
    (folder / "new").write_bytes(cache)
    (folder / "both").write_bytes(b"ld.so-1.7.0".ljust(16, b"\0") + cache)


def write_java_class(folder: Path) -> None:
    source = "class A implements Cloneable { long n = 1L << 40; static native int f(String s); static { f(null); } }"
    for name, data in java.classes(A=source).items():
        (folder / Path(name).name).write_bytes(data)


def write_java_text(folder: Path) -> None:
    texts = [*java.pom("g", "a", "1", "g:b:${project.version}:linux").values(), *java.manifest(Class_Path="a").values()]
    for number, text in enumerate([*texts, "-cp 'a b.jar:\\\n lib/*' # comment"]):
        (folder / str(number)).write_text(text, encoding="utf-8")


def write_pyinstaller(folder: Path) -> None:
    (folder / "app").write_bytes(b"\x7fELF" + bundles.pyinstaller_archive({"libx.so": b"data", "liby.so": "libx.so"}))


def write_error_text(folder: Path) -> None:
    texts = [
        "ImportError: /app/x.so: undefined symbol: _ZN4dali11start_indexEmmm",
        "2024-01-02T03:04:05Z [ERROR] OSError: libx.so.1: cannot open shared object file: No such file or directory",
        '{"message": "dlopen(/a/x.so, 2): Library not loaded: @rpath/liby.dylib\\n  Referenced from: /a/x.so"}',
        "The procedure entry point ?f@a@@YAXXZ could not be located in the dynamic link library C:\\a\\x.dll",
        "java.lang.UnsatisfiedLinkError: 'int a.B.f(int)'",
        "x.c:(.text+0x1): undefined reference to `a::f(int)'\nlibc.so.6: version `GLIBC_2.38' not found",
    ]
    # A fuzzer cannot see into a regular expression, so it is given the words of each.
    texts += [re.sub(r"\\.|\[.*?\]|\{.*?\}|[()?]", "", pattern) for kind in all_messages() for pattern in kind.patterns]
    for number, text in enumerate(texts):
        (folder / str(number)).write_text(text, encoding="utf-8")


def write_components(folder: Path) -> None:
    for system in components.SYSTEMS:
        for arch in ("x86_64", "aarch64"):
            for exported in (True, False):
                with tempfile.TemporaryDirectory() as scratch:
                    built = components.build(Path(scratch), components.VERSIONS, system, arch, exported=exported)
                    shutil.copy(built, folder / f"{system}-{arch}-{exported}")


def write_profile(folder: Path) -> None:
    (folder / "small").write_text(SMALL_PROFILE, encoding="utf-8")


WRITERS = {
    "elf": write_elf,
    "macho": write_macho,
    "pe": write_pe,
    "components": write_components,
    "cython-table": write_cython_table,
    "ld-cache": write_ld_cache,
    "java-class": write_java_class,
    "java-text": write_java_text,
    "pyinstaller": write_pyinstaller,
    "error-text": write_error_text,
    "profile": write_profile,
}

if __name__ == "__main__":
    for name, write in WRITERS.items():
        Path(sys.argv[1], name).mkdir(parents=True, exist_ok=True)
        write(Path(sys.argv[1], name))
