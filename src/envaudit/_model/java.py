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
    owner: str  # the name of its class, with slashes between the parts
    name: str
    descriptor: str


class Artifact(Package):
    """A jar, or the folder that JavaCPP extracted one to."""

    def __init__(self, path: str, name: str, version: str | None, classifier: str | None = None) -> None:
        super().__init__(name, version, "maven")
        self.path = path
        self.classifier = classifier
        self.group: str | None = None
        self.java_packages: frozenset[str] = frozenset()  # the packages of its classes, with slashes
        self.javacpp_parts: Mapping[str, str] = {}  # the version of each of JavaCPP's artifacts that is in it

    @property
    def file_name(self) -> str:
        return posixpath.basename(self.path)

    def classes(self, wanted: Callable[[str], bool]) -> Iterator[bytes]:
        """The content of each class file that is wanted. `wanted` is given names such as `java/lang/String`."""
        return iter(())


class JarNative(Struct, frozen=True, eq=False):
    """A native file in a jar, for any platform."""

    path: str
    artifact: Artifact
    resource: str  # its path inside the jar
    library: str  # its name without the words for a platform, and so the same on every platform
    os: OperatingSystem | None
    arch: str | None
    is_in_platform_folder: bool  # whether its folder's path names a processor
    crc: int
    size: int
    modified: float


class ClassPath(Struct, frozen=True, eq=False):
    """The jars that one JVM would be started with, and the native files in them."""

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
    """The JNI functions that were compiled as C++, each under the name that it would have had with C linkage."""
    for name in binary.exports():
        if "Java_" not in name[:12]:
            continue
        if itanium := re.match(r"_?_Z(?P<length>\d{1,4})(?P<rest>Java_\w*)", name):
            yield itanium["rest"][: int(itanium["length"])]
        elif microsoft := re.match(r"\?(?P<name>Java_\w*)@@", name):
            yield microsoft["name"]
