"""The operating system, processor and C library that native code is built for."""

from typing import Literal

from msgspec import Struct

from envaudit._model.errors import EnvauditError

OperatingSystem = Literal["linux", "macos", "windows"]
Libc = Literal["glibc", "musl"]


class Platform(Struct, frozen=True):
    os: OperatingSystem
    arch: str  # x86_64, aarch64, i686 and so on, on every system
    libc: Libc | None = None

    @property
    def name(self) -> str:
        arch = "arm64" if self.arch == "aarch64" and self.os != "linux" else self.arch
        return f"{self.os}-{arch}" + ("-musl" if self.libc == "musl" else "")


PLATFORMS = {
    platform.name: platform
    for arch in ("x86_64", "aarch64")
    for platform in (
        Platform("linux", arch, "glibc"),
        Platform("linux", arch, "musl"),
        Platform("macos", arch),
        Platform("windows", arch),
    )
}


def parse_platform(name: str) -> Platform:
    try:
        return PLATFORMS[name.lower()]
    except KeyError:
        raise EnvauditError(f"unknown platform {name!r}; choose from {', '.join(sorted(PLATFORMS))}") from None
