"""Compiles Java, and packs jars."""

import io
import subprocess
import tempfile
import zipfile
from pathlib import Path

from sample_envs.toolchain import HOST_ARCH
from tests.support.elf import library
from tests.support.tools import tool

JAVACPP_PLATFORM = {"x86_64": "linux-x86_64", "aarch64": "linux-arm64"}[HOST_ARCH]


def classes(**sources):
    """The class files, by their paths in a jar. Each source is given under its class's simple name."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in sources.items():
            Path(scratch, f"{name}.java").write_text(text, encoding="utf-8")
        command = [
            tool("javac"),
            "-J-XX:TieredStopAtLevel=1",
            "-encoding",
            "utf-8",
            "-d",
            f"{scratch}/out",
            "-h",
            f"{scratch}/out",
        ]
        subprocess.run([*command, *Path(scratch).glob("*.java")], check=True)
        return {
            path.relative_to(f"{scratch}/out").as_posix(): path.read_bytes()
            for path in Path(scratch, "out").rglob("*.*")
            if path.is_file()
        }


def native(name="libx.so", build=library, **options):
    with tempfile.TemporaryDirectory() as scratch:
        return build(Path(scratch, name), **options).read_bytes()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def jar(path, members, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(zipped(members, **options))
    return Path(path)


def pom(group, artifact, version):
    return {f"META-INF/maven/{group}/{artifact}/pom.properties": f"artifactId={artifact}\r\nversion={version}\r\n"}
