"""What one scanner reports, before any binary is opened."""

from msgspec import Struct

from envaudit._model.environment import Python
from envaudit._model.java import ClassPath
from envaudit._model.package import Package
from envaudit._model.platform import Platform


class Survey(Struct):
    kind: str
    path: str
    python: Python | None = None
    platform: Platform | None = None  # if the metadata states it
    packages: list[Package] = []
    paths: list[str] = []  # the files that may be native
    owners: dict[str, Package] = {}  # folders whose unlisted files belong to a package
    class_paths: list[ClassPath] = []
    spellings: dict[str, str] = {}
    named: bool = False
    unchecked: list[str] = []
