"""Jars, wars and Spring Boot jars as class paths, read in place."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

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
POM = re.compile(r"META-INF/maven/(?P<group>[^/]+)/(?P<artifact>[^/]+)/pom\.properties")
LARGEST_CLASS = 16 << 20
MAX_JARS = 50_000


class Jar(Artifact):
    """Its coordinates come from its file name, and from the poms that Maven embeds."""

    def __init__(self, tree: ArchiveTree, path: str, members: Mapping[str, Member]) -> None:
        super().__init__(path, *coordinates(posixpath.basename(path)))
        self._tree = tree
        folders = {name.rpartition("/")[0] + "/" for name in members if name.endswith(".class")}
        self.java_packages = frozenset(CLASS_ROOT.sub("", folder).rstrip("/") for folder in folders)
        # A shaded jar has the pom of every artifact that went into it.
        poms = {
            (pom["group"], pom["artifact"]): member
            for name, member in members.items()
            if name.endswith("/pom.properties") and (pom := POM.fullmatch(name))
        }
        self.group = next((group for group, name in poms if name == self.name), None)
        if self.group is None and self.classifier:
            self.group = _group_in_paths(members)
        if self.version is None and self.group:
            self.version = self._version_in(poms.get((self.group, self.name)))
        parts = {name: self._version_in(pom) for (group, name), pom in poms.items() if group.startswith("org.bytedeco")}
        if self.group == "org.bytedeco":
            parts.setdefault(self.name, self.version)
        self.javacpp_parts = {name: version for name, version in parts.items() if version}

    def classes(self, wanted: Callable[[str], bool]) -> Iterator[bytes]:
        for name, member in self._tree.list_archive(self.path).items():
            if name.endswith(".class") and wanted(CLASS_ROOT.sub("", name).removesuffix(".class")):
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


def _group_in_paths(names: Collection[str]) -> str | None:
    """A jar of natives often has no pom, but keeps its files under its group's path, such as org/bytedeco."""
    for group in known_groups():
        folder = group.replace(".", "/")
        if any(folder in name for name in names):
            return group
    return None


class ClassFolder(Artifact):
    """Class files that lie loose, as in a build's output.

    We do not know at which folder their packages start, so `out/com/acme/A.class` counts as `out/com/acme/A`,
    `com/acme/A`, `acme/A` and `A`. Those are the tails of its path.
    """

    def __init__(self, tree: Tree, path: str, class_files: Sequence[str]) -> None:
        super().__init__(path, posixpath.basename(path), None)
        self._tree = tree
        self._class_files = class_files
        self.java_packages = frozenset(tail for file in class_files for tail in self._tails(posixpath.dirname(file)))

    def classes(self, wanted: Callable[[str], bool]) -> Iterator[bytes]:
        for path in self._class_files:
            if any(map(wanted, self._tails(path.removesuffix(".class")))):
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
    is_plain = listing.kind in (TargetKind.BINARY, TargetKind.FOLDER)
    if is_plain and found and not any(map(is_library_name, listing.paths)):
        listing.kind = TargetKind.JARS


def _class_paths(tree: ArchiveTree, paths: Sequence[str], by_folder: bool, listing: TargetListing) -> list[ClassPath]:
    """The jars are one class path, or one for each folder. An application that holds its own jars is another."""
    # A jar with several paths, through links, is read once under the first of them.
    by_real_path = {tree.resolve(path): path for path in sorted(paths, reverse=True)}
    artifacts_of: dict[str, list[Artifact]] = defaultdict(list)
    natives_of: dict[str, list[JarNative]] = defaultdict(list)
    for path in reversed(by_real_path.values()):
        artifacts, natives = _read_with_nested(tree, path, listing)
        if not artifacts:
            continue
        folder = posixpath.dirname(path)
        # In a Maven repository each version has its own folder, and two versions are never used together.
        is_in_repository = posixpath.basename(folder) == artifacts[0].version
        if len(artifacts) > 1:
            group = path
        elif by_folder or is_in_repository:
            group = folder
        else:
            group = ""
        artifacts_of[group] += artifacts
        natives_of[group] += natives
    return [ClassPath(artifacts_of[group], natives_of[group]) for group in sorted(artifacts_of)]


def _read_with_nested(tree: ArchiveTree, top: str, listing: TargetListing) -> tuple[list[Artifact], list[JarNative]]:
    """A jar and the jars inside it, at any depth, with the native files of them all."""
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
    """Only the first bytes are unpacked, since most native files are for other platforms."""
    path = tree.mount(f"{tree.resolve(jar.path)}!", name, member)
    resource = CLASS_ROOT.sub("", name)
    try:
        header = sniff(tree.read(path, 0, START))
    except OSError:
        header = None
    if header is None and not is_library_name(name):
        return None
    system, arch = stated_system(resource), stated_arch(resource)
    if header is not None:
        header_system, arch = header
        # The BSDs and Android share Linux's header, so there the path decides.
        if header_system != "linux" or system is not None:
            system = header_system
    return JarNative(
        path=path,
        artifact=jar,
        resource=resource,
        library=library_name(resource),
        os=system,
        arch=arch,
        is_in_platform_folder=stated_arch(posixpath.dirname(resource)) is not None,
        crc=member.crc,
        size=member.size,
        modified=member.modified,
    )
