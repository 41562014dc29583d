"""Has uv resolve and fetch wheels for any platform. Nothing is built, and no code of a wheel or a target is run."""

import json
import os
import sys
import tempfile
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from subprocess import CompletedProcess

import msgspec
import tomli
from msgspec import Struct, field
from packaging.requirements import InvalidRequirement, Requirement
from uv import find_uv_bin

from envaudit._index.programs import IndexUnavailable, run_program
from envaudit._index.settings import TRUE, IndexSettings
from envaudit._index.wheel_platform import WheelPlatform

ARCHIVES = (".whl", ".zip", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".tar")
NO_SOLUTION = "No solution found"
# These would choose other releases or another interpreter than we ask for, or refuse files that have no hashes.
OVERRULED = ("UV_PYTHON", "UV_SYSTEM_PYTHON", "UV_RESOLUTION", "UV_REQUIRE_HASHES", "UV_COMPILE_BYTECODE")


class Wheel(Struct, frozen=True):
    url: str = "file:"
    size: int = 0  # where the index states it
    uploaded: datetime | None = field(name="upload-time", default=None)


class Release(Struct, frozen=True):
    """A package of a resolution, with those of its wheels that fit the platform."""

    name: str
    version: str
    wheels: tuple[Wheel, ...] = ()

    @property
    def pin(self) -> str:
        return f"{self.name}=={self.version}"

    @property
    def size(self) -> int:
        return max((wheel.size for wheel in self.wheels), default=0)

    @property
    def is_local(self) -> bool:
        return all(wheel.url.startswith("file:") for wheel in self.wheels)

    @property
    def uploaded(self) -> datetime | None:
        return min((wheel.uploaded for wheel in self.wheels if wheel.uploaded), default=None)


class Lock(Struct, frozen=True):
    packages: list[Release] = []


class Question(Struct, frozen=True, kw_only=True):
    """What to resolve. Every line must be a plain requirement, since it goes into a requirements file."""

    requirements: Sequence[str]
    constraints: Sequence[str] = ()
    preferred: Mapping[str, str] = {}  # versions to keep where they do
    left_out: Collection[str] = ()  # packages that are taken as given, with all that they require
    lowest: bool = False  # of the requirements themselves; their dependencies are still the highest
    with_dependencies: bool = True


class Unpacked(Struct, frozen=True):
    """Wheels as they would be installed. The files may be links into uv's cache, so they must only be read."""

    prefix: Path  # has the wheels' data, such as `lib/libtbb.so`
    site: Path  # below the prefix


class Uv:
    """It writes only to the scratch folder and to uv's own cache."""

    def __init__(self, platform: WheelPlatform, settings: IndexSettings, scratch: Path, project: Path | None = None):
        self._scratch = scratch
        # For an installation that is to find what was resolved and fetched here.
        self.user_variables = {**os.environ, **settings.variables, "UV_PYTHON_DOWNLOADS": "never"}
        if self.user_variables.pop("UV_NO_CACHE", "").lower() in TRUE:
            self.user_variables["UV_CACHE_DIR"] = str(scratch / "cache")
        self._variables = {name: value for name, value in self.user_variables.items() if name not in OVERRULED}
        self._variables["UV_NO_INSTALLER_METADATA"] = "1"  # so that a what-if does not take the packages for uv's
        if platform.macos:
            self._variables.setdefault("MACOSX_DEPLOYMENT_TARGET", platform.macos)
        self._options = ["--quiet", "--color=never", "--only-binary=:all:", "--no-sources", *settings.flags]
        self._options += [f"--python-platform={platform.triple}", *_python_options(platform.python)]
        if project:
            self._options.append(f"--project={project}")

    def resolve(self, question: Question) -> list[Release] | None:
        """The releases that answer it, or None if there are none. Raises IndexUnavailable."""
        folder = self._new_folder()
        lock = folder / "pylock.toml"
        lock.write_text(_preferences(question.preferred), encoding="utf-8")
        arguments = ["compile", _listed(folder / "requirements.in", question.requirements), f"--output-file={lock}"]
        arguments.append(f"--resolution={'lowest-direct' if question.lowest else 'highest'}")
        if question.constraints:
            arguments += ["--constraints", _listed(folder / "constraints.txt", question.constraints)]
        if question.left_out:
            arguments += ["--excludes", _listed(folder / "excludes.txt", question.left_out)]
        if not question.with_dependencies:
            arguments.append("--no-deps")
        if not self._run(arguments):
            return None
        try:
            return msgspec.convert(tomli.loads(lock.read_text("utf-8")), Lock).packages
        except msgspec.ValidationError:
            return None  # the user's settings take a package from a folder or a repository, so it has no version

    def fetch(self, pins: Sequence[str], bypass_cache: bool = False) -> Unpacked:
        """Unpack exactly these releases into a new folder. Raises IndexUnavailable."""
        prefix, pins = self._new_folder(), list(map(_plain, pins))
        # Windows lets few users make symbolic links.
        link_mode = "hardlink" if os.name == "nt" else "symlink"
        arguments = ["install", f"--prefix={prefix}", "--no-deps", f"--link-mode={link_mode}"]
        if bypass_cache:
            arguments.append(f"--cache-dir={self._new_folder()}")
        # What is in the cache needs no request, and exact versions cannot come out differently offline.
        elif self._ask([*arguments, "--offline", "--", *pins]).returncode == 0:
            return _unpacked(prefix)
        if not self._run([*arguments, "--", *pins]):
            raise IndexUnavailable(f"the index has no wheel of {' or '.join(pins)} for this platform")
        return _unpacked(prefix)

    def _run(self, arguments: Sequence[str]) -> bool:
        """Returns False if the requirements cannot be met."""
        done = self._ask(arguments)
        if done.returncode and NO_SOLUTION not in done.stderr:
            raise IndexUnavailable(_complaint(done.stderr))
        return not done.returncode

    def _ask(self, arguments: Sequence[str]) -> CompletedProcess[str]:
        return run_program([find_uv_bin(), "pip", arguments[0], *self._options, *arguments[1:]], self._variables)

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))


def _unpacked(prefix: Path) -> Unpacked:
    """The site is where the Python that runs envaudit would have it, whatever the wheels are for."""
    folders = (found for pattern in ("*/*/*.dist-info", "*/*/*/*.dist-info") for found in prefix.glob(pattern))
    return Unpacked(prefix, next(folders).parent)


def _python_options(version: str | None) -> list[str]:
    """uv always runs some interpreter, and it must not be the target's."""
    if version and version.endswith("t"):
        # It has no option for a free-threaded Python's wheels, and must find such a Python on the machine.
        return [f"--python={version}", "--system"]
    return [f"--python={sys.executable}", *([f"--python-version={version}"] if version else [])]


def _preferences(versions: Mapping[str, str]) -> str:
    """uv keeps the versions that it finds in the file that it is about to write."""
    head = 'lock-version = "1.0"\ncreated-by = "envaudit"\n' + ("" if versions else "packages = []\n")
    entries = (
        f"[[packages]]\nname = {json.dumps(name)}\nversion = {json.dumps(versions[name])}\n" for name in versions
    )
    return head + "".join(entries)


def _listed(path: Path, lines: Collection[str]) -> str:
    path.write_text("".join(f"{_plain(line)}\n" for line in lines), encoding="utf-8")
    return str(path)


def _plain(requirement: str) -> str:
    """Names and versions come from the target. An option, a path or an address among them could have uv run a build."""
    with suppress(InvalidRequirement):
        if requirement.isprintable() and not requirement.endswith(ARCHIVES) and Requirement(requirement).url is None:
            return requirement
    raise IndexUnavailable(f"{requirement!r} is no requirement that an index could answer")


def _complaint(output: str) -> str:
    """uv gives a chain of causes. The first two say what it was doing, and the last what went wrong."""
    lines = (line.strip().lstrip("×╰├│─▶ ") for line in output.splitlines() if not line.startswith(("warning", "hint")))  # noqa: RUF001
    causes = [line.removeprefix("error: ").removeprefix("cause: ") for line in lines if line]
    return "uv says: " + "; ".join(dict.fromkeys([*causes[:2], *causes[-1:]]))
