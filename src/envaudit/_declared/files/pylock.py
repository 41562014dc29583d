"""pylock.toml, the standard lock (PEP 751)."""

import os
from collections.abc import Collection
from pathlib import Path

from packaging import pylock
from packaging.specifiers import SpecifierSet

from envaudit._declared.destination import Destination
from envaudit._declared.files.text import entry_lines, read_text
from envaudit._declared.records import Lock, Locked
from envaudit._index.releases import Download
from envaudit._model.declaration import Format, Line
from envaudit._model.errors import EnvauditError
from envaudit._model.package import normalise
from envaudit._model.toml import parse_strictly


class Pylock(Lock):
    format = Format.PYLOCK

    def __init__(self, file: str) -> None:
        self.file, text = file, read_text(file)
        try:
            self._lock = pylock.Pylock.from_dict(parse_strictly(file, text))
        except (pylock.PylockValidationError, RecursionError) as error:
            raise EnvauditError(f"{file} is not a valid pylock.toml: {' '.join(str(error).split())}") from None
        self._lines = entry_lines(file, text, "packages", [package.name for package in self._lock.packages])
        self._default_groups = set(map(normalise, self._lock.default_groups or ()))
        self.python_range = self._lock.requires_python or SpecifierSet()
        named = map(normalise, [*(self._lock.extras or ()), *(self._lock.dependency_groups or ())])
        self.optional = set(named) - self._default_groups

    def packages_for(self, destination: Destination, extras: Collection[str]) -> list[Locked]:
        groups = self._default_groups | set(extras)
        markers = self._lock.environments or ()
        if markers and not any(destination.holds_in_pylock(marker, extras, groups) for marker in markers):
            raise EnvauditError(f"{self.file} is locked only for other environments than {destination.name}")
        return [
            self._locked(package, line)
            for package, line in zip(self._lock.packages, self._lines, strict=True)
            if destination.holds_in_pylock(package.marker, extras, groups)
        ]

    def _locked(self, package: pylock.Package, line: Line) -> Locked:
        files: list[pylock.PackageWheel | pylock.PackageArchive] = [
            *(package.wheels or ()),
            *([package.archive] if package.archive else []),
        ]
        wheels = tuple(wheel for wheel in map(self._download, files) if wheel.name.endswith(".whl"))
        # The version may be left out, since a wheel's name has it too.
        version = str(package.version or next((wheel.version for wheel in wheels if wheel.version), ""))
        is_from_source = not wheels and package.sdist is None
        return Locked(package.name, version, line, wheels, package.sdist is not None, package.index, is_from_source)

    def _download(self, file: pylock.PackageWheel | pylock.PackageArchive) -> Download:
        on_disk = Path(os.path.abspath(Path(self.file).parent / file.path)).as_uri() if file.path else None
        return Download(on_disk or file.url or "", file.size or 0, hashes=dict(file.hashes))
