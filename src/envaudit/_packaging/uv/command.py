"""Has uv resolve and fetch wheels for any platform. Nothing is built, and no code of a wheel or a target is run."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from uv import find_uv_bin

from envaudit._host.temporary import new_directory_in
from envaudit._model.machine import Machine
from envaudit._model.text import dotted
from envaudit._packaging.indexes import Index, IndexSettings
from envaudit._packaging.programs import IndexUnavailable, run_program
from envaudit._packaging.releases import Download, Release, Resolution, ResolveRequest
from envaudit._packaging.tags import best_wheel, system_release
from envaudit._packaging.uv import files, messages
from envaudit._packaging.uv.platforms import newest_named, uv_platform
from envaudit._packaging.uv.windows_layout import move_site_for_windows
from envaudit._packaging.uv_settings import CHOICE_KEYS, INDEX_VARIABLES, PROJECT_KEYS, TRUE

# These would choose other versions or another interpreter than we ask for, or refuse files that have no hashes.
OVERRULED = ("UV_PYTHON", "UV_SYSTEM_PYTHON", "UV_RESOLUTION", "UV_REQUIRE_HASHES", "UV_COMPILE_BYTECODE")
# These would have uv read another configuration than ours, take a file with a wrong hash, or ignore a package's tie.
UNSAFE = ("UV_CONFIG_FILE", "UV_NO_CONFIG", "UV_NO_VERIFY_HASHES", "UV_NO_SOURCES", "UV_TORCH_BACKEND")
LINK_MODE = "hardlink" if os.name == "nt" else "symlink"  # Windows lets few users make symbolic links
UV_PROGRAM = find_uv_bin()  # on import, since it uses `sysconfig`, whose first use is not safe in several threads

Listener = Callable[[str], None]


class Unpacked(Struct, frozen=True):
    """Wheels as they would be installed. The files may be links into uv's cache, so they must only be read."""

    prefix: Path  # has the wheels' data, such as `lib/libtbb.so`
    site: Path  # below the prefix


class UvFailed(IndexUnavailable):
    def __init__(self, output: str) -> None:
        super().__init__(messages.summary_of(output))
        self.output = output


class Uv:
    """It writes only to the scratch directory and to uv's own cache. Its methods raise UvFailed."""

    def __init__(self, machine: Machine, settings: IndexSettings, scratch: Path, variables: Mapping[str, str]):
        self._machine = machine
        self._settings = settings
        self._scratch = scratch
        dropped = (*OVERRULED, *UNSAFE, *INDEX_VARIABLES)
        self._variables = {name: value for name, value in variables.items() if name not in dropped}
        self._variables |= {**settings.variables, "UV_PYTHON_DOWNLOADS": "never"}
        self._variables["UV_NO_INSTALLER_METADATA"] = "1"  # so that a dry run does not take the packages for uv's
        if self._variables.pop("UV_NO_CACHE", "").lower() in TRUE:
            self._variables["UV_CACHE_DIR"] = str(scratch / "cache")
        if machine.platform.os == "macos":
            self._variables.setdefault("MACOSX_DEPLOYMENT_TARGET", dotted(system_release(machine)))

    def resolve(self, request: ResolveRequest) -> Resolution:
        directory = self._new_directory()
        output = directory / ("pylock.toml" if request.with_files else "pins.txt")
        if request.with_files:
            # uv keeps the versions that it finds in the file that it is about to write.
            files.write_pylock(output, [{"name": name, "version": kept} for name, kept in request.preferred.items()])
        arguments = ["compile", "--quiet", f"--output-file={output}", *_resolution_flags(request)]
        arguments += self._requirement_files(request.requirements, request.ties, directory)
        if request.constraints:
            arguments += ["--constraints", files.write_list(directory / "constraints.txt", request.constraints)]
        if request.excluded:
            arguments += ["--excludes", files.write_list(directory / "excludes.txt", request.excluded)]

        options = dict(self._settings.options)
        if request.as_of:
            # Such a limit takes the place of the user's own, and so must never be the later one.
            has_own_limit = "exclude-newer" in options or "UV_EXCLUDE_NEWER" in self._variables
            grace = timedelta(days=0 if has_own_limit else 1)
            limits = {name: (time + grace).isoformat() for name, time in request.as_of.items()}
            options["exclude-newer-package"] = limits | options.get("exclude-newer-package", {})
        if request.admits_sources:
            # With the metadata of each package given, uv has no reason to build one.
            options = {key: value for key, value in options.items() if key not in PROJECT_KEYS}
            options["dependency-metadata"] = [{"name": files.name_in(line)} for line in request.requirements]
            arguments += ["--universal", "--fork-strategy=fewest", *_python_flags(self._without_free_threading)]
        else:
            arguments += _wheels_for(self._machine)
        done = self._run(arguments, options)

        if messages.lacks_hashes(done.stderr) and request.offline and not request.admits_sources:
            # To write a lock, uv downloads each file that its index gives no hash for. The cache still tells the pins.
            return self.resolve(replace(request, with_files=False))
        if messages.has_no_solution(done.stderr):
            return Resolution(None, done.stderr)
        if done.returncode:
            raise UvFailed(done.stderr)
        return Resolution(files.releases_in(output) if request.with_files else files.pins_in(output))

    def unpack_pins(self, pins: Sequence[str], ties: Mapping[str, Index], flags: Sequence[str]) -> Unpacked:
        """Unpack the wheels that uv would choose for these exact versions."""
        arguments = [*flags, *_wheels_for(self._machine)]
        for file in self._requirement_files(pins, ties, self._new_directory()):
            arguments.append(f"--requirements={file}")
        return self._unpack(arguments)

    def unpack_files(self, releases: Sequence[Release], flags: Sequence[str], listen: Listener | None) -> Unpacked:
        """Unpack the one wheel of each release, whatever it is for, and check its hashes."""
        machine = newest_named(self._without_free_threading)
        entries = [files.lock_entry(one, best_wheel(machine, one.wheels) is not None) for one in releases]
        lock = files.write_pylock(self._new_directory() / "pylock.toml", entries)
        return self._unpack([*flags, *_wheels_for(machine), f"--requirements={lock}"], listen)

    def compare_hashes(self, key: str, wheel: Download, hashes: Sequence[str], flags: Sequence[str]) -> Unpacked:
        """For hashes in other algorithms than the index's, of which any one may be this wheel's."""
        line = " ".join([files.plain_requirement(f"{key} @ {wheel.url}"), *(f"--hash={one}" for one in hashes)])
        file = self._new_directory() / "requirements.txt"
        file.write_text(line, encoding="utf-8")
        arguments = [*flags, *_wheels_for(newest_named(self._machine)), "--require-hashes", f"--requirements={file}"]
        return self._unpack(arguments)

    def export_lock(self, text: str, selection: Sequence[str]) -> str:
        """What `uv sync` would install from a uv.lock, as a pylock.toml. uv sees nothing else of the project."""
        directory = self._new_directory()
        (directory / "uv.lock").write_text(text, encoding="utf-8")
        command = [
            UV_PROGRAM,
            "export",
            f"--directory={directory}",
            "--frozen",
            "--offline",
            "--no-config",
            "--color=never",
        ]
        command += ["--format=pylock.toml", "--no-header", f"--python={sys.executable}", *selection]
        variables = {name: value for name, value in self._variables.items() if not name.startswith("UV_")}
        done = run_program(
            command, variables | {"UV_CACHE_DIR": str(directory / "cache"), "UV_PYTHON_DOWNLOADS": "never"}
        )
        if done.returncode:
            raise UvFailed(done.stderr.replace(str(directory / "uv.lock"), "uv.lock"))
        return done.stdout

    @property
    def _without_free_threading(self) -> Machine:
        """For the work that needs no such Python on this host."""
        return replace(self._machine, python=replace(self._machine.python_or_ours, free_threaded=False))

    def _requirement_files(self, requirements: Sequence[str], ties: Mapping[str, Index], directory: Path) -> list[str]:
        ties = {**self._settings.ties, **ties}
        tied = [line for line in requirements if files.name_in(line) in ties and "@" not in line]
        paths = [files.write_list(directory / "requirements.in", [line for line in requirements if line not in tied])]
        if tied:
            paths.append(files.write_tying_project(directory / "pyproject.toml", tied, ties))
        return paths

    def _unpack(self, arguments: Sequence[str], listen: Listener | None = None) -> Unpacked:
        prefix = self._new_directory()
        options = {key: value for key, value in self._settings.options.items() if key not in CHOICE_KEYS}
        start = ["install", f"--prefix={prefix}", "--no-deps", f"--link-mode={LINK_MODE}"]
        done = self._run([*start, *arguments], options, listen)
        if done.returncode:
            raise UvFailed(done.stderr)
        # The site is where the Python that runs envaudit would have it, whatever the wheels are for.
        records = [*prefix.glob("*/*/*.dist-info"), *prefix.glob("*/*/*/*.dist-info")]
        site = records[0].parent if records else prefix
        if self._machine.platform.os == "windows" and records and site.parent.parent != prefix:
            site = move_site_for_windows(prefix, site)
        return Unpacked(prefix, site)

    def _run(
        self, arguments: Sequence[str], options: Mapping[str, Any], listen: Listener | None = None
    ) -> CompletedProcess[str]:
        """URLs may hold passwords, so they go into a private file and never onto the command line."""
        directory = self._new_directory()
        configuration = {**options, **files.index_configuration(self._settings, empty_directory=directory)}
        file = files.write_toml(directory / "uv.toml", configuration)
        flags = [f"--config-file={file}", f"--project={directory}", "--color=never"]
        return run_program([UV_PROGRAM, "pip", arguments[0], *flags, *arguments[1:]], self._variables, listen)

    def _new_directory(self) -> Path:
        return new_directory_in(self._scratch)


def _resolution_flags(request: ResolveRequest) -> list[str]:
    flags = ["--resolution=lowest-direct" if request.lowest else "--resolution=highest"]
    if request.admits_sources or not request.with_dependencies:
        flags.append("--no-deps")
    if request.offline:
        flags.append("--offline")
    if request.offline and not (request.with_files or request.admits_sources):
        # With hashes, uv reads a wheel's metadata from the same place in its cache as it did for a lock.
        flags.append("--generate-hashes")
    return flags


def _wheels_for(machine: Machine) -> list[str]:
    return ["--only-binary=:all:", f"--python-platform={uv_platform(machine)}", *_python_flags(machine)]


def _python_flags(machine: Machine) -> list[str]:
    """uv always runs some interpreter, and it must not be the target's."""
    if machine.python_or_ours.free_threaded:
        # It has no option for a free-threaded Python's wheels, and must find such a Python on this host.
        return [f"--python={machine.python_or_ours.text}", "--system"]
    return [f"--python={sys.executable}", f"--python-version={machine.python_or_ours.full_version}"]
