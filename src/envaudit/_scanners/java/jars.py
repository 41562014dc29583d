"""Jars, wars and Spring Boot jars as class paths, read in place."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from envaudit._formats.sniff import sniff
from envaudit._knowledge.packaging_facts import known_groups
from envaudit._model.java import Artifact, ClassPath, JarNative, is_jar_name
from envaudit._model.names import is_library_name
from envaudit._model.target_kind import TargetKind
from envaudit._model.tree import Tree
from envaudit._scanners.java.names import NATIVE_NAME, coordinates, library_name, stated_arch, stated_system
from envaudit._scanners.listing import TargetListing
from envaudit._sources.archives import START, ArchiveTree, Member

CLASS_ROOT = re.compile(r"^((WEB|BOOT)-INF/classes/|META-INF/versions/\d+/)+")
POM = re.compile(r"META-INF/maven/([^/]+)/([^/]+)/pom\.properties")
LARGEST_CLASS = 16 << 20
MAX_JARS = 50_000


class Jar(Artifact):
    def __init__(self, tree: ArchiveTree, path: str, members: Mapping[str, Member]) -> None:
        super().__init__(path, *coordinates(posixpath.basename(path)))
        self._tree = tree
        folders = {name.rpartition("/")[0] + "/" for name in members if name.endswith(".class")}
        self.java_packages = frozenset(CLASS_ROOT.sub("", folder).rstrip("/") for folder in folders)
        poms = {
            (pom[1], pom[2]): member
            for name, member in members.items()
            if name.endswith("/pom.properties") and (pom := POM.fullmatch(name))
        }
        self.group = next((group for group, name in poms if name == self.name), None)
        if self.group is None and self.classifier:
            # A jar of natives often has no pom, but keeps its files under its group's path.
            self.group = next(
                (group for group in known_groups() if any(group.replace(".", "/") in name for name in members)), None
            )
        if self.version is None and self.group:
            self.version = self._version_in(poms.get((self.group, self.name)))
        parts = {name: self._version_in(pom) for (group, name), pom in poms.items() if group.startswith("org.bytedeco")}
        if self.group == "org.bytedeco":
            parts.setdefault(self.name, self.version)
        self.javacpp_parts = {name: version for name, version in parts.items() if version}

    def classes(self, wanted: Callable[[str], bool]) -> Iterator[bytes]:
        for name, member in self._tree.list_archive(self.path).items():
            if name.endswith(".class") and wanted(CLASS_ROOT.sub("", name)[:-6]):
                try:
                    yield self._tree.unpack(member, LARGEST_CLASS)
                except OSError:
                    continue

    def _version_in(self, pom: Member | None) -> str | None:
        try:
            found = re.search(rb"(?m)^version=([\w.+-]+)", self._tree.unpack(pom, 1 << 16) if pom else b"")
        except OSError:
            return None
        return found[1].decode() if found else None


class ClassFolder(Artifact):
    """Class files that lie loose, as in a build's output. Where their packages start is unknown, so any tail counts."""

    def __init__(self, tree: Tree, path: str, class_files: Sequence[str]) -> None:
        super().__init__(path, posixpath.basename(path), None)
        self._tree = tree
        self._class_files = class_files
        self.java_packages = frozenset(tail for file in class_files for tail in self._tails(posixpath.dirname(file)))

    def classes(self, wanted: Callable[[str], bool]) -> Iterator[bytes]:
        for path in self._class_files:
            if any(map(wanted, self._tails(path[:-6]))):
                try:
                    yield self._tree.read_bytes(path)
                except OSError:
                    continue

    def _tails(self, path: str) -> list[str]:
        parts = path[len(self.path) + 1 :].split("/")
        return ["/".join(parts[at:]) for at in range(len(parts) + 1)]


def add_class_paths(
    listing: TargetListing, tree: ArchiveTree, own: Sequence[str], named: Sequence[str], class_files: Sequence[str]
) -> None:
    """`own` are the jars in the target, and `named` those that the user gave beside it."""
    if listing.user_supplied:
        own, named = [*own, *named], []
    found = _class_paths(tree, own, not listing.user_supplied, listing)
    listing.class_paths += [replace(class_path, is_incidental=not listing.user_supplied) for class_path in found]
    listing.class_paths += _class_paths(tree, named, False, listing)
    if class_files:
        listing.class_paths.append(ClassPath([ClassFolder(tree, listing.path, class_files)]))
    if (
        listing.kind in (TargetKind.BINARY, TargetKind.FOLDER)
        and found
        and not any(map(is_library_name, listing.paths))
    ):
        listing.kind = TargetKind.JARS


def _class_paths(tree: ArchiveTree, paths: Sequence[str], by_folder: bool, listing: TargetListing) -> list[ClassPath]:
    """The jars are one class path, or one for each folder. An application that holds its own jars is another."""
    groups: dict[str, tuple[list[Artifact], list[JarNative]]] = defaultdict(lambda: ([], []))
    for path in {tree.resolve(path): path for path in sorted(paths, reverse=True)}.values():
        artifacts, natives = _read_with_nested(tree, path, listing)
        folder = posixpath.dirname(path)
        # In a Maven repository, the versions of an artifact are never used together.
        is_apart = by_folder or any(posixpath.basename(folder) == artifact.version for artifact in artifacts[:1])
        group = groups[path if len(artifacts) > 1 else folder if is_apart else ""]
        group[0][:0], group[1][:0] = artifacts, natives
    return [ClassPath(artifacts, natives) for _, (artifacts, natives) in sorted(groups.items()) if artifacts]


def _read_with_nested(tree: ArchiveTree, top: str, listing: TargetListing) -> tuple[list[Artifact], list[JarNative]]:
    artifacts: list[Artifact] = []
    natives = []
    pending = [top]
    for path in pending:
        try:
            members = tree.list_archive(path)
            jar = Jar(tree, path, members)
        except OSError as error:
            listing.note_unreadable(tree, path, error)
            continue
        artifacts.append(jar)
        for name, member in members.items():
            if name.endswith(".class") or posixpath.basename(name).startswith("._"):
                continue
            if is_jar_name(name) and len(pending) < MAX_JARS:
                pending.append(tree.mount(f"{tree.resolve(path)}!", name, member))
            elif NATIVE_NAME.search(name) and (native := _native(tree, jar, name, member)):
                natives.append(native)
    return artifacts, natives


def _native(tree: ArchiveTree, jar: Jar, name: str, member: Member) -> JarNative | None:
    """Only the first bytes are unpacked, since most builds are for other platforms."""
    path = tree.mount(f"{tree.resolve(jar.path)}!", name, member)
    resource = CLASS_ROOT.sub("", name)
    try:
        shown = sniff(tree.read(path, 0, START))
    except OSError:
        shown = None
    if shown is None and not is_library_name(name):
        return None
    stated = stated_system(resource)
    # The BSDs and Android share Linux's header, so there the path decides.
    system = stated if shown is None or (shown[0] == "linux" and stated is None) else shown[0]
    arch = shown[1] if shown else stated_arch(resource)
    in_folder = stated_arch(posixpath.dirname(resource)) is not None
    return JarNative(
        path, jar, resource, library_name(resource), system, arch, in_folder, member.crc, member.size, member.modified
    )
