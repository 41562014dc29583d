"""Has uv resolve and fetch wheels for any platform. Nothing is built, and no code of a wheel or a target is run."""

import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from uv import find_uv_bin

from envaudit._index.addresses import without_password
from envaudit._index.configuration import CHOICE_KEYS, INDEX_KEYS, PROJECT_KEYS, TRUE, uv_configuration
from envaudit._index.programs import IndexUnavailable, run_program
from envaudit._index.releases import Answer, Question, Release
from envaudit._index.settings import UV_VARIABLES, IndexSettings
from envaudit._index.uv_files import (
    lock_entry,
    name_in,
    pins_in,
    plain_requirement,
    releases_in,
    write_list,
    write_stand_ins,
    write_toml,
)
from envaudit._index.wheel_platform import WheelPlatform

NO_SOLUTION, NO_HASHES = "No solution found", "to compute missing hashes"
# These would choose other releases or another interpreter than we ask for, or refuse files that have no hashes.
OVERRULED = ("UV_PYTHON", "UV_SYSTEM_PYTHON", "UV_RESOLUTION", "UV_REQUIRE_HASHES", "UV_COMPILE_BYTECODE")
# These would have uv read another configuration than ours, or take a file with a wrong hash.
UNSAFE = ("UV_CONFIG_FILE", "UV_NO_CONFIG", "UV_NO_VERIFY_HASHES")
LOCK_HEAD = {"lock-version": "1.0", "created-by": "envaudit"}
LINK_MODE = "hardlink" if os.name == "nt" else "symlink"  # Windows lets few users make symbolic links


class Unpacked(Struct, frozen=True):
    """Wheels as they would be installed. The files may be links into uv's cache, so they must only be read."""

    prefix: Path  # has the wheels' data, such as `lib/libtbb.so`
    site: Path  # below the prefix


class Uv:
    """It writes only to the scratch folder and to uv's own cache."""

    def __init__(self, platform: WheelPlatform, settings: IndexSettings, scratch: Path, project: Path | None = None):
        self._platform = platform
        self._flags = settings.flags
        self._scratch = scratch
        configuration = uv_configuration(project or Path.cwd())
        unwanted = frozenset() if settings.is_for_the_project else PROJECT_KEYS
        self._configuration = {key: value for key, value in configuration.items() if key not in unwanted}
        # For an installation that is to find what was resolved and fetched here.
        self.user_variables = {**os.environ, **settings.variables, "UV_PYTHON_DOWNLOADS": "never"}
        if self.user_variables.pop("UV_NO_CACHE", "").lower() in TRUE:
            self.user_variables["UV_CACHE_DIR"] = str(scratch / "cache")
        self._variables = {name: value for name, value in self.user_variables.items() if name not in OVERRULED + UNSAFE}
        self._variables["UV_NO_INSTALLER_METADATA"] = "1"  # so that a what-if does not take the packages for uv's
        if platform.macos:
            self._variables.setdefault("MACOSX_DEPLOYMENT_TARGET", platform.macos)

    @property
    def names_an_index(self) -> bool:
        """Whether it has been told of an index or a folder of wheels."""
        return any(map(self._variables.get, UV_VARIABLES)) or not INDEX_KEYS.isdisjoint(self._configuration)

    @property
    def index_addresses(self) -> list[str]:
        """With those of pages of links, and without passwords."""
        variables = (self._variables.get(name, "").replace(",", " ") for name in UV_VARIABLES)
        configured = [index.get("url") for index in self._configuration.get("index", ()) if isinstance(index, dict)]
        addresses = [*" ".join(variables).split(), *configured, self._configuration.get("index-url")]
        return list(dict.fromkeys(without_password(address) for address in addresses if isinstance(address, str)))

    def resolve(self, question: Question) -> list[Release] | None:
        """The releases that answer it, or None if there are none. Raises IndexUnavailable."""
        return self.answer(question).releases

    def answer(self, question: Question) -> Answer:
        """Raises IndexUnavailable."""
        folder = self._new_folder()
        lock = folder / "pylock.toml"
        # uv keeps the versions that it finds in the file that it is about to write.
        preferred = [{"name": name, "version": version} for name, version in question.preferred.items()]
        write_toml(lock, {**LOCK_HEAD, "packages": preferred})
        arguments = ["compile", *self._inputs(question, folder), "--quiet"]
        arguments.append(f"--resolution={'lowest-direct' if question.lowest else 'highest'}")
        arguments += ["--offline"] if question.offline else []
        arguments += [] if question.with_dependencies and not question.admits_sources else ["--no-deps"]
        if question.admits_sources:
            arguments += ["--universal", "--fork-strategy=fewest"]
        else:
            arguments += _wheels_only(self._platform.triple)
        # With hashes, uv reads a wheel's metadata from the same place in its cache as it did for a lock.
        arguments += (
            ["--generate-hashes"] if question.offline and not (question.with_files or question.admits_sources) else []
        )
        output = lock if question.with_files else folder / "pins.txt"
        configuration = self._for_sources(question) if question.admits_sources else self._configuration
        if question.stand_ins:
            links = [*configuration.get("find-links", ()), write_stand_ins(self._new_folder(), question.stand_ins)]
            configuration = {**configuration, "find-links": links}
        done = self._run([*arguments, f"--output-file={output}"], configuration)
        if NO_HASHES in done.stderr and question.offline and not question.admits_sources:
            # To write a lock, uv downloads each file that its index gives no hash for. The cache still tells the pins.
            return self.answer(replace(question, with_files=False))
        if done.returncode and NO_SOLUTION not in done.stderr:
            raise IndexUnavailable(complaint(done.stderr))
        if done.returncode:
            return Answer(None, done.stderr)
        return Answer(releases_in(lock) if question.with_files else pins_in(output))

    def fetch(self, pins: Sequence[str], bypass_cache: bool = False, offline: bool = False) -> Unpacked:
        """Unpack exactly these releases into a new folder. Raises IndexUnavailable."""
        prefix, wanted = self._new_folder(), ["--quiet", "--", *map(plain_requirement, pins)]
        if bypass_cache:
            wanted.insert(0, f"--cache-dir={self._new_folder()}")
        # What is in the cache needs no request, and exact versions cannot come out differently offline.
        elif self._install(prefix, ["--offline", *wanted], self._platform.triple).returncode == 0:
            return _unpacked(prefix)
        elif offline:
            raise IndexUnavailable("no index may be asked, and uv's cache does not have all the wheels")
        done = self._install(prefix, wanted, self._platform.triple)
        if NO_SOLUTION in done.stderr:
            raise IndexUnavailable(f"the index has no wheel of {' or '.join(pins)} for this platform")
        if done.returncode:
            raise IndexUnavailable(complaint(done.stderr))
        return _unpacked(prefix)

    def fetch_files(self, releases: Sequence[Release], offline: bool, listen: Callable[[str], None]) -> Unpacked:
        """Unpack the one wheel of each release, and check its hashes. Raises IndexUnavailable with uv's output."""
        prefix, lock = self._new_folder(), self._new_folder() / "pylock.toml"
        write_toml(lock, {**LOCK_HEAD, "packages": list(map(lock_entry, releases))})
        arguments = [f"--requirements={lock}", *(["--offline"] if offline else [])]
        done = self._install(prefix, arguments, self._platform.widest_triple, listen)
        if done.returncode:
            raise IndexUnavailable(done.stderr)
        return _unpacked(prefix)

    def _inputs(self, question: Question, folder: Path) -> list[str]:
        arguments = [write_list(folder / "requirements.in", question.requirements)]
        if question.constraints:
            arguments += ["--constraints", write_list(folder / "constraints.txt", question.constraints)]
        if question.left_out:
            arguments += ["--excludes", write_list(folder / "excludes.txt", question.left_out)]
        tied = [line for line in question.requirements if name_in(line) in question.own_indexes]
        if not tied:
            return [*arguments, "--no-sources"]
        # Only a project can tie a package to an index. uv reads static dependencies without building it.
        sources = {name: {"index": question.own_indexes[name]} for name in map(name_in, tied)}
        project = {"name": "envaudit-question", "version": "0", "dependencies": tied}
        tool = {"sources": sources, "index": self._configuration.get("index", []), "workspace": {"members": []}}
        return [*arguments, write_toml(folder / "pyproject.toml", {"project": project, "tool": {"uv": tool}})]

    def _for_sources(self, question: Question) -> dict[str, Any]:
        """With the metadata of each package given, uv has no reason to build one."""
        kept = self._configuration.keys() - PROJECT_KEYS
        metadata = [{"name": name_in(line)} for line in question.requirements]
        return {key: self._configuration[key] for key in kept} | {"dependency-metadata": metadata}

    def _install(
        self, prefix: Path, arguments: Sequence[str], triple: str, listen: Callable[[str], None] | None = None
    ) -> CompletedProcess[str]:
        start = ["install", f"--prefix={prefix}", "--no-deps", "--no-sources", f"--link-mode={LINK_MODE}"]
        exact = {key: value for key, value in self._configuration.items() if key not in CHOICE_KEYS}
        return self._run([*start, *_wheels_only(triple), *arguments], exact, listen)

    def _run(
        self, arguments: Sequence[str], configuration: dict[str, Any], listen: Callable[[str], None] | None = None
    ) -> CompletedProcess[str]:
        folder = self._new_folder()
        options = [f"--config-file={write_toml(folder / 'uv.toml', configuration)}", f"--project={folder}"]
        options += ["--color=never", *self._flags, *_python_options(self._platform.python)]
        return run_program([find_uv_bin(), "pip", arguments[0], *options, *arguments[1:]], self._variables, listen)

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))


def complaint(output: str) -> str:
    """uv gives a chain of causes. The first two say what it was doing, and the last what went wrong."""
    failure = output[max(output.find("error:"), 0) :].splitlines()
    lines = (line.strip().lstrip("×╰├│─▶ ") for line in failure if not line.startswith(("warning", "hint")))  # noqa: RUF001
    causes = [line.removeprefix("error: ").removeprefix("cause: ") for line in lines if line]
    return "uv says: " + "; ".join(dict.fromkeys([*causes[:2], *causes[-1:]]))


def _wheels_only(triple: str) -> list[str]:
    return ["--only-binary=:all:", f"--python-platform={triple}"]


def _unpacked(prefix: Path) -> Unpacked:
    """The site is where the Python that runs envaudit would have it, whatever the wheels are for."""
    folders = (found for pattern in ("*/*/*.dist-info", "*/*/*/*.dist-info") for found in prefix.glob(pattern))
    return Unpacked(prefix, next((folder.parent for folder in folders), prefix))


def _python_options(version: str | None) -> list[str]:
    """uv always runs some interpreter, and it must not be the target's."""
    if version and version.endswith("t"):
        # It has no option for a free-threaded Python's wheels, and must find such a Python on the machine.
        return [f"--python={version}", "--system"]
    return [f"--python={sys.executable}", *([f"--python-version={version}"] if version else [])]
