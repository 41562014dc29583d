"""Finds the libraries that a class path's classes need and that are nowhere, and the artifact that would bring each."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from msgspec import Struct
from msgspec.structs import replace

from envaudit._diagnosis.context import AuditContext, once_per_audit
from envaudit._diagnosis.evidence.java.jni_library import JniLibrary, jni_libraries
from envaudit._formats.java_class import has_constant
from envaudit._knowledge.packaging_facts import classifier_for
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.java import Artifact, ClassPath, Coordinates, JarNative, LibraryNeed
from envaudit._model.platform import OperatingSystem
from envaudit._model.usage import Usage
from envaudit._scanners.java.names import library_name, names_a_platform, stated_arch, stated_system
from envaudit._simulation.java.jvm import library_path
from envaudit._simulation.java.usage import has_fallback

# A library with such a word in its name or its package serves one system by design.
ONE_SYSTEM = re.compile(r"epoll|kqueue|uring|inotify|fsevent|cocoa|appkit|\bwin|windows|\bmac\b|macos|osx|linux|unix")
SIGNS_OF_A_SYSTEM: dict[OperatingSystem, tuple[str, ...]] = {
    "linux": ("linux", "Linux", "nux", ".so", "so"),
    "macos": ("mac", "Mac", "darwin", "osx", ".dylib", "dylib"),
    "windows": ("windows", "Windows", "win", ".dll", "dll"),
}


class AbsentNatives(Struct, frozen=True):
    need: LibraryNeed
    elsewhere: Sequence[JarNative]  # the library's builds for other systems
    addition: Coordinates | None  # the artifact that has it for this platform


def absent_natives(context: AuditContext, class_path: ClassPath) -> Iterator[AbsentNatives]:
    system = context.system.platform.os
    by_library = defaultdict(list)
    for native in class_path.natives:
        by_library[native.library].append(native)
    accounted_for: set[Artifact] = set()
    for need in class_path.needs:
        builds = [native for name, natives in by_library.items() if _is_wanted(need, name) for native in natives]
        accounted_for.update(native.artifact for native in builds)
        # A build for another processor of this system is `wrong-platform`.
        if need.system not in (None, system) or any(native.os == system for native in builds):
            continue
        if not _is_served_otherwise(context, class_path, need):
            yield _absent(context, need, builds)
    for builds in by_library.values():
        if builds[0].artifact not in accounted_for and not any(native.os == system for native in builds):
            shown = _need_shown_by_other_systems(context, class_path, builds)
            if shown and not _is_served_otherwise(context, class_path, shown):
                yield _absent(context, shown, builds)


def _is_wanted(need: LibraryNeed, name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in need.libraries)


def _is_served_otherwise(context: AuditContext, class_path: ClassPath, need: LibraryNeed) -> bool:
    """By a file that lies loose or is installed, or by one in a jar under a name that we did not expect."""
    environment = context.environment
    loose = [file.name for file in environment.files_of(None)] + _installed_names(context)
    loose += [name for folder in class_path.library_path for name in context.system.tree.names(folder)]
    if any(_is_wanted(need, library_name(name)) for name in loose):
        return True
    known = jni_libraries(context)
    files = [*environment.files_on(class_path), *environment.loose_java_libraries]
    if not need.libraries:
        return any(_serves(known[file], need) for file in files if file in known)
    # A library of Netty's that shading has not renamed has a finding of its own.
    netty_files = (known[file].netty_file for file in files if file in known and file.owner is need.holder)
    unprefixed = {library_name(match["rest"]) for match in netty_files if match}
    return any(f"_{name}" in need.libraries[0] for name in unprefixed)


def _serves(library: JniLibrary, need: LibraryNeed) -> bool:
    owner = library.file.owner
    is_its_publisher = owner is not None and any(owner.name == one.name for one in need.publishers)
    return is_its_publisher or any(package.startswith(need.java_package) for package in library.packages)


@once_per_audit
def _installed_names(context: AuditContext) -> list[str]:
    """The files that `System.loadLibrary` would find, as where a distribution has taken the natives out of a jar."""
    return [name for folder in library_path(context.system) for name in context.system.tree.names(folder)]


def _need_shown_by_other_systems(
    context: AuditContext, class_path: ClassPath, builds: Sequence[JarNative]
) -> LibraryNeed | None:
    """A JNI library that is there only for other systems is missed here, unless it is theirs by design."""
    first = next((native for native in builds if native.os), None)
    if first is None or class_path.is_incidental or has_fallback(class_path, first.path):
        return None
    binary = context.system.open_binary(first.path)
    if not isinstance(binary, Binary):
        return None
    library = JniLibrary(NativeFile(first.path, binary), binary)
    holder = next(iter(class_path.holders_of(library.packages)), None)
    package = min(library.packages.intersection(holder.java_packages), key=len) if holder else ""
    if holder is None or ONE_SYSTEM.search(
        f"{first.library} {first.artifact.name.partition('-')[0]} {package}".lower()
    ):
        return None
    jar = first.artifact
    if names_a_platform(jar.classifier or "") or names_a_platform(jar.name):
        usage = Usage("required", "its natives come in a jar for each platform")
    elif _knows_of(holder, package, context.system.platform.os):
        usage = Usage("required", "its classes look for a build for this system")
    elif _knows_of(holder, package, first.os):
        return None  # they load it only there
    else:
        usage = Usage("optional", "its classes may load it on any system")
    publishers = (Coordinates(jar.group, jar.name, jar.version),) if jar.group and jar.classifier else ()
    return LibraryNeed(holder, package, (first.library,), usage, publishers)


def _knows_of(holder: Artifact, package: str, system: OperatingSystem | None) -> bool:
    """Whether a class that loads a library, in or near the package, has a word for the system."""
    top = "/".join(package.split("/")[:3])
    loaders = (data for data in holder.classes(lambda name: name.startswith(top)) if b"os.name" in data)
    signs = SIGNS_OF_A_SYSTEM[system] if system else ()
    return any(has_constant(data, sign) for data in loaders for sign in signs)


def _absent(context: AuditContext, need: LibraryNeed, builds: Sequence[JarNative]) -> AbsentNatives:
    additions = (_for_this_platform(context, need, publisher) for publisher in need.publishers)
    addition = next((one for one in additions if one and one.version), None)
    return AbsentNatives(need, builds, addition)


def _for_this_platform(context: AuditContext, need: LibraryNeed, publisher: Coordinates) -> Coordinates | None:
    platform = context.system.platform
    words = f"{publisher.name} {publisher.classifier or ''}"
    is_spelled_out = "$" not in words and bool(publisher.classifier or (names_a_platform(words) and not need.system))
    if is_spelled_out:
        fits = stated_system(words) == platform.os and stated_arch(words) in (None, platform.arch)
        return publisher if fits or not names_a_platform(words) else None
    # os-maven-plugin's property gives the classifiers that Netty has.
    is_detected = "os.detected" in (publisher.classifier or "")
    group = "org.bytedeco" if need.is_javacpp else "io.netty" if is_detected else publisher.group
    classifier = classifier_for(group, platform.name)
    return replace(publisher, classifier=classifier) if classifier else None
