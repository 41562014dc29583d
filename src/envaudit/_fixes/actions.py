"""The changes that a fix is made of. `commands.py` writes them as commands, and a what-if lays them over a tree."""

from msgspec import Struct

from envaudit._diagnosis.remedies import AddArtifact, CopyFile, Delete, LinkFile
from envaudit._model.package import Package


class Install(Struct, frozen=True):
    requirements: tuple[str, ...]
    beside: Package | None  # the package whose installer does it; None for that of the environment itself
    alone: bool = False  # without dependencies, since the list is the whole change
    channel: str | None = None


class Reinstall(Struct, frozen=True):
    packages: tuple[Package, ...]  # of one installer
    # An installer that links files to its cache may have had the damage written there too.
    bypass_cache: bool = True


class Remove(Struct, frozen=True):
    packages: tuple[Package, ...]  # of one installer


class AddSystemPackages(Struct, frozen=True):
    names: tuple[str, ...]


class SetVariable(Struct, frozen=True):
    name: str
    value: str
    extends: bool = False  # the value goes before what the variable holds already


PackageAction = Install | Reinstall | Remove
# The remedies that change files are exact enough to be actions as they are.
FileAction = LinkFile | CopyFile | Delete
Action = PackageAction | FileAction | AddSystemPackages | SetVariable | AddArtifact
