"""Compiles C and C++ for any platform, with the clang and lld inside the `ziglang` package."""

import platform
import subprocess
import tempfile
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

ZIG = Path(find_spec("ziglang").origin).parent / "zig"
HOST_ARCH = {"arm64": "aarch64", "amd64": "x86_64"}.get(platform.machine().lower(), platform.machine().lower())


def run(*command: object) -> None:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))}\n{done.stdout}{done.stderr}")


def compile_object(source: Path, output: Path, target: str, flags: Iterable[object] = ()) -> Path:
    no_runtime = ["-nostdinc", "-fno-builtin", "-fno-stack-protector", "-fno-exceptions"]
    run(ZIG, "clang", "-target", target, *no_runtime, *flags, "-c", source, "-o", output)
    return output


def build_elf(
    output: Path,
    source: Path,
    *link_flags: object,
    compile_flags: Iterable[object] = (),
    target: str = f"{HOST_ARCH}-linux-gnu",
) -> Path:
    """A shared library without a C library, unless the flags ask for something else."""
    output.parent.mkdir(parents=True, exist_ok=True)
    kind = [] if "-pie" in link_flags else ["-shared"]
    with tempfile.TemporaryDirectory() as scratch:
        compiled = compile_object(source, Path(scratch, "code.o"), target, ["-fPIC", *compile_flags])
        run(ZIG, "ld.lld", *kind, "--allow-shlib-undefined", compiled, *link_flags, "-o", output)
    return output


def build_pe(
    output: Path, source: Path, *link_flags: object, compile_flags: Iterable[object] = (), arch: str = "x86_64"
) -> Path:
    """A DLL without a C runtime, with its import library beside it, or a program that starts at `start`."""
    output.parent.mkdir(parents=True, exist_ok=True)
    kind = ["/entry:start", "/subsystem:console"] if output.suffix == ".exe" else ["/dll", "/noentry"]
    with tempfile.TemporaryDirectory() as scratch:
        compiled = compile_object(source, Path(scratch, "code.obj"), f"{arch}-pc-windows-msvc", compile_flags)
        run(ZIG, "lld-link", *kind, "/nodefaultlib", compiled, *link_flags, f"/out:{output}")
    return output


def build_macho(output: Path, source: Path, *flags: object) -> Path:
    """An x86-64 dylib."""
    output.parent.mkdir(parents=True, exist_ok=True)
    run(ZIG, "cc", "-target", "x86_64-macos", "-shared", "-O1", "-fno-sanitize=all", source, *flags, "-o", output)
    return output
