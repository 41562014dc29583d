"""What every cause looks at: the judged environment."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import TypeVar, cast

from envaudit._diagnosis.cause import Command, Impact, paths
from envaudit._knowledge.facts import Knowledge
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile, Role
from envaudit._model.names import stem
from envaudit._model.package import Package
from envaudit._simulation.results import Simulation

T = TypeVar("T")


class AuditContext:
    def __init__(self, simulation: Simulation, knowledge: Knowledge) -> None:
        self.simulation = simulation
        self.knowledge = knowledge
        self.environment = simulation.environment
        self.system = simulation.environment.system
        self.loader = simulation.loader
        self.packages = simulation.packages
        self._shared: dict[object, object] = {}
        # Searching a large library's names is slow, and many files miss the same symbol.
        self.exports = cache(lambda binary, prefix: sorted(set(binary.exports(prefix))))
        self.has_exports = cache(lambda binary, prefix: any(binary.exports(prefix)))

    def shared(self, compute: "Callable[[AuditContext], T]") -> T:
        """Something derived from the whole scene, computed once."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        return cast(T, self._shared[compute])

    @cached_property
    def libraries(self) -> list[tuple[NativeFile, Binary]]:
        """The environment's libraries and modules for this platform."""
        binaries = [(file, file.binary) for file in self.environment.files if file.binary]
        return [
            (file, binary)
            for file, binary in binaries
            if binary.fits(self.system.platform) and not binary.is_executable
        ]

    def libraries_like(self, name: str) -> Sequence[tuple[NativeFile, Binary]]:
        """Those whose file name or soname is this one, apart from the version."""
        return self._by_stem.get(stem(name).lower(), ())

    def libraries_of(self, packages: Iterable[Package | None]) -> list[tuple[NativeFile, Binary]]:
        return [pair for package in dict.fromkeys(packages) for pair in self._by_owner.get(package, ())]

    @cached_property
    def _by_stem(self) -> dict[str, list[tuple[NativeFile, Binary]]]:
        found = defaultdict(list)
        for file, binary in self.libraries:
            for key in {stem(file.name).lower(), stem(binary.soname or file.name).lower()}:
                found[key].append((file, binary))
        return found

    @cached_property
    def _by_owner(self) -> dict[Package | None, list[tuple[NativeFile, Binary]]]:
        found = defaultdict(list)
        for file, binary in self.libraries:
            found[file.owner].append((file, binary))
        return found

    def is_published(self, package: Package | None) -> bool:
        """Whether someone else built it, so that the user cannot simply rebuild."""
        if self.environment.kind == "wheel":
            return False  # whoever audits a wheel is usually its maker
        return package is not None and not (package.origin and not package.origin[-1].endswith(".whl"))

    def copy_command(self, source: str, target: str) -> Command:
        return self._file_command("cp", "copy", source, target)

    def remove_command(self, path: str) -> Command:
        return self._file_command("rm", "del", path)

    def remove_folders_command(self, folders: Sequence[str]) -> Command:
        return self._file_command("rm -r", "rmdir /s", *folders)

    def _file_command(self, posix: str, windows: str, *paths: str) -> Command:
        typed = [self.environment.typed_path(path) for path in paths]
        if self.system.platform.os == "windows":
            return Command((*windows.split(), *(path.replace("/", "\\") for path in typed)))
        return Command((*posix.split(), *typed))

    def impact(self, file: NativeFile, role: Role, proven: bool = True) -> Impact:
        return Impact(role, file.owner, paths([file.path]), proven=proven)
