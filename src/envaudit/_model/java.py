"""Jars, their native libraries and their `native` methods."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from msgspec import Struct

from envaudit._model.binary import Binary
from envaudit._model.package import Package
from envaudit._model.platform import OperatingSystem
from envaudit._model.usage import Usage

JAVACPP_PLATFORM = r"(?:linux|macosx|windows|android|ios)-(?:x86_64|x86|arm64|armhf|arm|ppc64le|riscv64)(?:-[a-z\d]+)*"
JAVACPP_FOLDER = re.compile(rf"/(?:bytedeco|javacpp)/(?:[^/]+/)?{JAVACPP_PLATFORM}/")


class NativeMethod(Struct, frozen=True):
    owner: str  # its class, with slashes
    name: str
    descriptor: str


class Artifact(Package):
    """A jar, or the folder that JavaCPP extracted one to."""

    def __init__(self, path: str, name: str, version: str | None, classifier: str | None = None) -> None:
        super().__init__(name, version, "maven")
        self.path = path
        self.classifier = classifier
        self.group: str | None = None
        self.java_packages: frozenset[str] = frozenset()  # with slashes
        self.javacpp_parts: Mapping[str, str] = {}  # the version of each of JavaCPP's artifacts that is in it

    @property
    def file_name(self) -> str:
        return posixpath.basename(self.path)

    def classes(self, wanted: Callable[[str], bool]) -> Iterator[bytes]:
        """The class files whose names, with slashes and without suffix, are wanted."""
        return iter(())


class JarNative(Struct, frozen=True, eq=False):
    """A native file in a jar, for any platform."""

    path: str
    artifact: Artifact
    resource: str  # its path inside the jar
    library: str  # the same for all its builds
    os: OperatingSystem | None
    arch: str | None
    is_in_platform_folder: bool  # one that is named for a processor
    crc: int
    size: int
    modified: float


class ClassPath(Struct, frozen=True, eq=False):
    artifacts: Sequence[Artifact]
    natives: Sequence[JarNative] = ()
    is_cache: bool = False
    is_incidental: bool = False  # it came with a Python package, which may never start it

    @property
    def usage(self) -> Usage:
        """How much the JNI libraries on it matter."""
        if self.is_incidental:
            return Usage("optional", "its jar came with a Python package, which may never start it")
        return Usage("required", "classes on the class path load it")


def is_in_archive(path: str) -> bool:
    return "!/" in path


def is_jar_name(path: str) -> bool:
    return path.lower().endswith((".jar", ".war", ".ear"))


def mangled_jni_names(binary: Binary) -> Iterator[str]:
    """The names that its JNI functions would have had with C linkage."""
    for name in binary.exports():
        if "Java_" in name[:12] and (found := re.match(r"_?_Z(\d{1,4})(Java_\w*)|\?(Java_\w*)@@", name)):
            yield found[3] or found[2][: int(found[1])]
