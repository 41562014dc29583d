"""The machine that wheels are chosen for, as uv names it."""

import re
from collections.abc import Iterable

from msgspec import Struct

from envaudit._model.platform import Platform, tagged_releases

TRIPLES = {"musl": "unknown-linux-musl", "macos": "apple-darwin", "windows": "pc-windows-msvc"}
MANYLINUX_LEVELS = (17, 28, *range(31, 41))  # the minor releases of glibc that uv has a name for
USUAL_GLIBC = (2, 28)
UV_MACOS = (13, 0)  # what uv takes a Mac to run, unless it is told otherwise


class WheelPlatform(Struct, frozen=True):
    triple: str
    python: str | None  # such as 3.11 or 3.13t
    macos: str | None = None  # for MACOSX_DEPLOYMENT_TARGET

    @property
    def widest_triple(self) -> str:
        """For a wheel that is known to fit. uv has no name for some releases of glibc, and would refuse it."""
        return re.sub(r"manylinux_2_\d+", f"manylinux_2_{MANYLINUX_LEVELS[-1]}", self.triple)


def wheel_platform(
    platform: Platform, python: str | None, glibc: tuple[int, ...] | None, installed_tags: Iterable[str] = ()
) -> WheelPlatform:
    """Where the system cannot be seen, it is taken to be as new as the wheels that are installed for it need."""
    tags = list(installed_tags)
    if platform.libc == "glibc":
        minor = (glibc or max([USUAL_GLIBC, *tagged_releases(tags, "manylinux")]))[1]
        level = max((level for level in MANYLINUX_LEVELS if level <= minor), default=MANYLINUX_LEVELS[0])
        return WheelPlatform(f"{platform.arch}-manylinux_2_{level}", python)
    macos = max([UV_MACOS, *tagged_releases(tags, "macosx")])
    needs_telling = platform.os == "macos" and macos > UV_MACOS
    triple = f"{platform.arch}-{TRIPLES[platform.loader]}"
    return WheelPlatform(triple, python, "{}.{}".format(*macos) if needs_telling else None)
