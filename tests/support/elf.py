"""Builds ELF files from a few words, so that a test reads as a story."""

import os
import tempfile
from pathlib import Path

from sample_envs.sample import MODULE_SOURCE
from sample_envs.toolchain import HOST_ARCH, build_elf

OTHER_ARCH = "aarch64" if HOST_ARCH == "x86_64" else "x86_64"
INTERPRETER = {"x86_64": "/lib64/ld-linux-x86-64.so.2", "aarch64": "/lib/ld-linux-aarch64.so.1"}[HOST_ARCH]


def c_source(defines=(), calls=(), uses=(), weak=(), hidden=(), text=()):
    """`calls` are bound through the PLT, and `uses` have their address taken. Names may be mangled."""
    lines = []
    for number, name in enumerate([*defines, *hidden]):
        visibility = '__attribute__((visibility("hidden")))' if name in hidden else ""
        lines += [f'{visibility} void d{number}(void) __asm__("{name}");', f"void d{number}(void) {{}}"]
    for number, name in enumerate(calls):
        lines.append(f'void c{number}(void) __asm__("{name}");')
        lines.append(f"__attribute__((used)) static void call{number}(void) {{ c{number}(); }}")
    for number, name in enumerate([*uses, *weak]):
        lines.append(f'{"__attribute__((weak))" if name in weak else ""} void u{number}(void) __asm__("{name}");')
        lines.append(f"__attribute__((used)) static void *use{number} = u{number};")
    lines += [f'__attribute__((used)) static const char t{n}[] = "{value}";' for n, value in enumerate(text)]
    return "\n".join(lines) + "\n"


def library(
    path, *, soname=True, links=(), rpath=None, runpath=None, versions=None, flags=(), arch=HOST_ARCH, source="", **code
):
    """`links` are files, or the sonames of libraries that need not exist. `versions` maps a version to its symbols."""
    path = Path(path)
    link_flags = list(flags)
    if soname:
        link_flags.append(f"-soname={path.name if soname is True else soname}")
    if rpath is not None:
        link_flags += ["--disable-new-dtags", f"-rpath={rpath}"]
    if runpath is not None:
        link_flags += ["--enable-new-dtags", f"-rpath={runpath}"]
    with tempfile.TemporaryDirectory() as scratch:
        for number, link in enumerate(links):
            is_file = isinstance(link, os.PathLike)
            link_flags.append(link if is_file else library(f"{scratch}/{number}.so", soname=link, arch=arch))
        if versions:
            nodes = (
                f"{name} {{ {' '.join(f'{symbol};' for symbol in symbols)} }};" for name, symbols in versions.items()
            )
            Path(scratch, "versions").write_text("\n".join(nodes))
            link_flags.append(f"--version-script={scratch}/versions")
            code["defines"] = [*code.get("defines", ()), *(name for names in versions.values() for name in names)]
        Path(scratch, "code.c").write_text(c_source(**code) + source)
        target = arch if "-" in arch else f"{arch}-linux-gnu"
        path.unlink(missing_ok=True)
        return build_elf(path, Path(scratch, "code.c"), *link_flags, target=target)


def module(path, **options):
    """An extension module that Python can really import."""
    name = Path(path).name.partition(".")[0]
    return library(path, soname=False, source=f"#define NAME {name}\n{MODULE_SOURCE.read_text()}", **options)


def program(path, *, interpreter=INTERPRETER, flags=(), **options):
    """An executable that exits with 0 once it is loaded. It needs no C library."""
    exits = {"x86_64": "mov $60, %eax; xor %edi, %edi; syscall", "aarch64": "mov x8, 93\\nmov x0, 0\\nsvc 0"}
    source = f'void _start(void) {{ __asm__ volatile ("{exits[HOST_ARCH]}"); }}'
    link_flags = ["-pie", "-z", "now", "--export-dynamic", f"--dynamic-linker={interpreter}", *flags]
    return library(path, soname=False, source=source, flags=[*link_flags, "--unresolved-symbols=ignore-all"], **options)


def linked_against(soname, **options):
    """A library as it was on the build machine, for linking only."""
    return library(Path(tempfile.mkdtemp(dir=os.environ["BUILD_MACHINE"]), soname), **options)
