"""The machine that packages are chosen for: which markers hold on it, which wheels fit it, and why none does."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache

from msgspec import Struct
from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.tags import Tag, compatible_tags, cpython_tags, mac_platforms
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from envaudit._index.releases import Download
from envaudit._index.wheel_platform import MANYLINUX_LEVELS, WheelPlatform, wheel_platform
from envaudit._model.environment import LAST_PATCH, python_version_text
from envaudit._model.errors import EnvauditError
from envaudit._model.package import normalise
from envaudit._model.platform import (
    NAMED_MANYLINUX_TAGS,
    TAG_SYSTEMS,
    Platform,
    tagged_platforms,
    tagged_releases,
)
from envaudit._model.text import dotted

# For a machine that we cannot see, so that no wheel is refused for its age.
NEWEST_RELEASES = {"glibc": (2, MANYLINUX_LEVELS[-1]), "musl": (1, 2), "macos": (15, 0), "windows": (10, 0)}
SYSTEM_NAMES = {"linux": "Linux", "macos": "macOS", "windows": "Windows"}
KERNEL_RELEASES = {"linux": "6.1.0", "macos": "24.0.0", "windows": "10"}
EXTRA_TEST = re.compile(r'\bextra (==|!=) "([^"]*)"')
ALWAYS, NEVER = 'os_name != ""', 'os_name == ""'

_parsed = lru_cache(maxsize=1024)(Marker)


class Destination(Struct, frozen=True, dict=True):
    name: str  # for messages
    platform: Platform
    python: tuple[int, int]
    free_threaded: bool = False
    system_release: tuple[int, ...] | None = None  # of the C library, or of macOS

    @property
    def python_text(self) -> str:
        return python_version_text(self.python, self.free_threaded)

    @property
    def for_uv(self) -> WheelPlatform:
        python = self.python_text if self.free_threaded else self._markers["python_full_version"]
        triple = wheel_platform(self.platform, python, self._release).triple
        return WheelPlatform(triple, python, dotted(self._release) if self.platform.os == "macos" else None)

    @property
    def has_glibc_that_uv_lacks(self) -> bool:
        """uv is then told of an older one, and passes over some wheels that fit."""
        return self.platform.libc == "glibc" and self._release[1] not in MANYLINUX_LEVELS and self._release < (2, 31)

    def holds(self, marker: Marker | None, extras: Collection[str] = ()) -> bool:
        """`extra == "x"` holds if x is among the extras, and `extra != "x"` if it is not."""
        if marker is None:
            return True

        def decided(test: re.Match[str]) -> str:
            return ALWAYS if (test[2] in chosen) == (test[1] == "==") else NEVER

        chosen = set(map(normalise, extras))
        text, count = EXTRA_TEST.subn(decided, str(marker)) if extras else ("", 0)
        return self._evaluate(_parsed(text) if count else marker, {"extra": ""})

    def holds_in_pylock(self, marker: Marker | None, extras: Collection[str], groups: Collection[str]) -> bool:
        chosen = {"extras": frozenset(extras), "dependency_groups": frozenset(groups)}
        return marker is None or self._evaluate(marker, chosen)

    def best_wheel(self, wheels: Sequence[Download]) -> Download | None:
        """The one that an installer would take."""
        ranks = {wheel.url: min(self._ranks_of(wheel.name), default=None) for wheel in wheels}
        fitting = [wheel for wheel in wheels if ranks[wheel.url] is not None]
        # Of two builds with the same tags, the later one sorts last.
        return min(reversed(fitting), key=lambda wheel: ranks[wheel.url] or 0, default=None)

    def why_none_fits(self, wheels: Sequence[Download]) -> str:
        """The first of these that rules all out: the system, the processor, the C library, Python, the system's age."""
        platform, system = self.platform, SYSTEM_NAMES[self.platform.os]
        tags = [tag for wheel in wheels for tag in _tags_of(wheel.name)]
        if not tags:
            return f"it has no wheel for Python {self.python_text}, on any platform"
        where = {tag: tagged_platforms(tag.platform) or ({platform} if tag.platform == "any" else ()) for tag in tags}
        platforms = {found for tag in tags for found in where[tag]}
        if not any(found.os == platform.os for found in platforms):
            others = _listed({SYSTEM_NAMES[found.os] for found in platforms}) or "other systems"
            return f"it has wheels for {others}, but none for {system}"
        arches = {found.arch for found in platforms if found.os == platform.os}
        if platform.arch not in arches:
            return f"its wheels for {system} are for {_listed(arches)}, and this machine's processor is {platform.arch}"
        if platform not in platforms:
            other = "glibc" if platform.libc == "musl" else "musl"
            return f"its wheels for {platform.arch} need {other}, and this machine has {platform.libc}"
        tags = [tag for tag in tags if platform in where[tag]]
        pythons = {(tag.interpreter, tag.abi) for tag in self._ranks}
        for_this_python = [tag for tag in tags if (tag.interpreter, tag.abi) in pythons]
        if not for_this_python:
            return f"its wheels {_pythons_of(tags, self.python)}, and this machine has Python {self.python_text}"
        runtime = platform.libc or system
        needed = min(_release_of(tag.platform) for tag in for_this_python)
        return f"its wheels need {runtime} {dotted(needed)}, and this machine has {runtime} {dotted(self._release)}"

    @property
    def _release(self) -> tuple[int, int]:
        major, minor, *_ = self.system_release or NEWEST_RELEASES[self.platform.loader]
        return major, minor

    def _evaluate(self, marker: Marker, more: dict[str, str] | dict[str, frozenset[str]]) -> bool:
        try:
            return marker.evaluate({**self._markers, **more})
        except (ValueError, KeyError) as error:
            raise EnvauditError(f"the marker {str(marker)!r} cannot be evaluated: {error}") from None

    @cached_property
    def _markers(self) -> dict[str, str]:
        """Every one of them, since what is left out would be taken from the machine that runs envaudit."""
        version = python_version_text(self.python)
        return {
            **self.platform.markers,
            "implementation_name": "cpython",
            "implementation_version": f"{version}.{LAST_PATCH}",
            "platform_python_implementation": "CPython",
            "platform_release": KERNEL_RELEASES[self.platform.os],
            "platform_version": "",
            "python_full_version": f"{version}.{LAST_PATCH}",
            "python_version": version,
        }

    def _ranks_of(self, name: str) -> list[int]:
        return [self._ranks[tag] for tag in _tags_of(name) if tag in self._ranks]

    @cached_property
    def _ranks(self) -> dict[Tag, int]:
        interpreter, platforms = "cp{}{}".format(*self.python), self._platform_tags()
        abi = interpreter + ("t" if self.free_threaded else "m" if self.python < (3, 8) else "")
        tags = [*cpython_tags(self.python, [abi], platforms), *compatible_tags(self.python, interpreter, platforms)]
        return {tag: rank for rank, tag in enumerate(tags)}

    def _platform_tags(self) -> list[str]:
        (major, minor), machine = self._release, self.platform.machine.lower()
        if self.platform.os == "macos":
            return list(mac_platforms((major, minor), machine))
        if self.platform.os == "windows":
            return [f"win_{machine}"]
        tags = []
        for older in range(minor, -1, -1):
            tags.append(f"{'musl' if self.platform.libc == 'musl' else 'many'}linux_{major}_{older}_{machine}")
            if self.platform.libc == "glibc":
                tags += [f"{name}_{machine}" for name, named in NAMED_MANYLINUX_TAGS.items() if named == (major, older)]
        return [*tags, f"linux_{machine}"]


def admits(python_range: SpecifierSet, python: tuple[int, int]) -> bool:
    """Whether some patch release of this Python is in the range."""
    return any(python_range.contains("{}.{}.{}".format(*python, patch)) for patch in range(LAST_PATCH, -1, -1))


def _tags_of(name: str) -> frozenset[Tag]:
    try:
        return parse_wheel_filename(name)[3]
    except InvalidWheelFilename:
        return frozenset()


def _release_of(platform_tag: str) -> tuple[int, int]:
    releases = (release for family in TAG_SYSTEMS for release in tagged_releases([platform_tag], family))
    return next(releases, (0, 0))


def _pythons_of(tags: Sequence[Tag], python: tuple[int, int]) -> str:
    """It completes "its wheels". Those for much older Pythons are not always listed."""
    named = {tag: re.fullmatch(r"(?:cp|py)(\d)(\d*)", tag.interpreter) for tag in tags}
    builds = {
        (int(found[1]), int(found[2] or 0), " and later" if tag.abi == "abi3" else "t" * tag.abi.endswith("t"))
        for tag, found in named.items()
        if found
    }
    words = [f"{major}.{minor}{suffix}" if minor else str(major) for major, minor, suffix in sorted(builds)]
    if not words:
        return "are for other implementations of Python"
    return f"end at Python {words[-1]}" if max(builds)[:2] < python else f"are for Python {', '.join(words)}"


def _listed(names: Collection[str]) -> str:
    return " and ".join(sorted(names))
