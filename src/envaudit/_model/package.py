"""An installed package: what owns a native file."""

import re
from collections.abc import Mapping, Sequence

from msgspec import Struct

ECOSYSTEMS = ("pypi", "conda", "maven")  # as a package URL names them


def normalise(name: str) -> str:
    """The form in which package names are compared (PEP 503)."""
    return re.sub(r"[-_.]+", "-", name).lower()


class Requirement(Struct, frozen=True):
    name: str  # normalised
    specifier: str = ""
    marker: str = ""
    has_url: bool = False  # so an index's package of that name may be a stranger's

    @property
    def is_extra(self) -> bool:
        return "extra" in self.marker


class ListedFile(Struct, frozen=True):
    """What a package's record says of a file."""

    sha256: str | None = None  # in hexadecimal
    size: int | None = None


class Package:
    """Scanners subclass this, to read the costly parts of the metadata only on request."""

    ecosystem = "pypi"  # one of ECOSYSTEMS
    site: str | None = None  # the directory that a Python distribution is installed in
    record_path: str | None = None  # its metadata directory, or conda's record of it
    channel: str | None = None  # where conda got it
    is_fetched = True  # False for one that would be installed, and of which there is no wheel to read

    def __init__(self, name: str, version: str | None, installer: str | None) -> None:
        self.name = name
        self.version = version
        self.installer = installer  # pip, uv, conda, maven and so on
        self.key = normalise(name)
        self.aliases = {self.key}  # a conda package may have another name on PyPI
        self.listed: Sequence[str] = ()  # the paths of the native files in its record
        self.startup_files: list[str] = []  # its `.pth` files with code, which runs whenever Python starts

    def recorded_sha256(self, path: str) -> str | None:
        """For any of its files. `checksums` has only the native ones."""
        return None

    def has_as_part(self, key: str) -> bool:
        """Whether a package of that name is named after this one, as its native half is: jaxlib, or pydantic-core."""
        return key.startswith(self.key)

    @property
    def label(self) -> str:
        return f"{self.name} {self.version}" if self.version else self.name

    @property
    def is_from_conda(self) -> bool:
        return self.installer == "conda"

    @property
    def requirements(self) -> Sequence[Requirement]:
        return ()

    @property
    def import_names(self) -> frozenset[str]:
        return frozenset()

    @property
    def main_import_name(self) -> str:
        """The one that is most like the package's own name."""
        names = sorted(self.import_names, key=lambda name: (normalise(name) != self.key, name.startswith("_"), name))
        return names[0] if names else self.name

    @property
    def sources(self) -> Sequence[str]:
        """The paths of its Python files."""
        return ()

    @property
    def path_files(self) -> Sequence[str]:
        """The paths of the `.pth` files that its record lists, whether or not they are there."""
        return ()

    @property
    def all_files(self) -> Sequence[str]:
        """The paths of all that its installer would remove."""
        return ()

    @property
    def checksums(self) -> Mapping[str, ListedFile]:
        return {}

    @property
    def is_legacy_install(self) -> bool:
        """Whether pip has installed it with `setup.py install`, which leaves no record of a wheel's kind."""
        return False

    @property
    def wheel_tags(self) -> Sequence[str]:
        return ()

    @property
    def is_for_any_platform(self) -> bool:
        return any(tag.endswith("-any") for tag in self.wheel_tags)

    @property
    def direct_url(self) -> Sequence[str]:
        """The installer's arguments that name it, if it did not come from an index. The last is a `Url`."""
        return ()

    def __repr__(self) -> str:
        return f"<package {self.label}>"


class StandardLibrary(Package):
    """Its Python files are read like a package's. It is not among the environment's packages."""

    def __init__(self, directory: str, sources: Sequence[str]) -> None:
        super().__init__("the standard library", None, None)
        self.directory = directory
        self._sources = sources

    @property
    def sources(self) -> Sequence[str]:
        return self._sources


class UnfetchedPackage(Package):
    is_fetched = False
