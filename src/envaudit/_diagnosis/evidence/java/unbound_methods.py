"""Native methods for which a library has no function, though it serves their classes."""

import posixpath
import re
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress

from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.java.jni_library import JniLibrary, is_bound, java_exports, unbound
from envaudit._diagnosis.evidence.java.mismatch import Mismatch, Pattern
from envaudit._formats.file_bytes import DamagedError
from envaudit._formats.java_class import called_methods, native_methods_in
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.java import JAVACPP_FOLDER, Artifact, ClassPath, JarNative, NativeMethod
from envaudit._model.usage import Usage
from envaudit._symbols.jni_names import long_name, parse_export, short_name

NEVER_CALLED = Usage("unreached", "released jars often declare native methods that nothing calls")
MAY_BE_CALLED = Usage("optional", "it fails only if one of these methods is called")
# A healthy release may have a stray method or two that its own code calls. With these many, something is wrong.
SUSPICIOUS_CALLS, CONCLUSIVE_CALLS = 3, 10


def mangled_functions(library: JniLibrary, class_path: ClassPath, all_exports: Set[str]) -> Iterator[Mismatch]:
    """Methods whose functions a C++ compiler has renamed, for want of `extern "C"`."""
    names = library.mangled_names
    classes = {owner for owner, _ in filter(None, map(parse_export, names))}
    # In a released jar, one such function among hundreds of sound ones is for a method that nobody calls.
    is_stray = library.file.owner is not None and len(names) < len(library.exports)
    for holder in class_path.holders_of(map(posixpath.dirname, classes)):
        candidates = unbound(native_methods_in(holder.classes(classes.__contains__)), all_exports)
        if methods := [method for method in candidates if is_bound(method, names)]:
            yield Mismatch(Pattern.MANGLED, holder, methods, usage=NEVER_CALLED if is_stray else None)


def missing_functions(
    context: AuditContext, library: JniLibrary, class_path: ClassPath, all_exports: Set[str]
) -> Iterator[Mismatch]:
    for holder, classes in _classes_by_holder(library, class_path).items():
        if mismatch := _compare(context, library, class_path, holder, classes, all_exports):
            yield mismatch


def _classes_by_holder(library: JniLibrary, class_path: ClassPath) -> dict[Artifact, set[str]]:
    """The jar from which each of the library's classes would be loaded."""
    holders = class_path.holders_of(library.packages)
    if not class_path.is_stated and isinstance(own_jar := library.file.owner, Artifact):
        # The order is unknown, so give the library the benefit of the doubt: its own jar, or else its own release.
        holders = [holder for holder in holders if class_path.are_together(holder, own_jar)] or holders
        holders.sort(key=lambda holder: (holder is not own_jar, holder.version != own_jar.version))
    by_holder: dict[Artifact, set[str]] = {}
    remaining = library.bound_classes
    for holder in holders:
        if held := set(holder.class_names(remaining.__contains__)):
            by_holder[holder], remaining = held, remaining - held
    return by_holder


def _compare(
    context: AuditContext,
    library: JniLibrary,
    class_path: ClassPath,
    holder: Artifact,
    classes: Set[str],
    all_exports: Set[str],
) -> Mismatch | None:
    release = _library_release(library.file, holder)
    are_releases_known = release is not None and holder.version is not None
    releases_differ = are_releases_known and release != holder.version
    if JAVACPP_FOLDER.search(library.file.path) and not releases_differ:
        return None  # a preset has thousands of classes, with the methods of all its platforms
    declared = list(native_methods_in(holder.classes(classes.__contains__)))
    missing = library.cannot_register(unbound(unbound(declared, all_exports), library.mangled_names))
    on_other_builds = _served_by_other_builds(context, class_path, library, missing)
    missing = [method for method in missing if not _is_for_another_system(on_other_builds, library, method)]
    if releases_differ and (missing or (declared and not library.exports)):
        # A library that registers its methods also fails if it has one that the classes lack, which we cannot read.
        usage = None if missing else Usage("optional", "it fails to load if it registers a method that they lack")
        return Mismatch(Pattern.RELEASES, holder, missing, usage=usage, library_release=release)
    if not missing:
        return None
    is_one_release = are_releases_known or holder is library.file.owner
    calls = len(_called(holder, library, missing))
    is_odd_one_out = any(method in served for served in on_other_builds.values() for method in missing)
    has_other_systems = any(native.os != library.binary.os for native in on_other_builds)
    if (
        (is_odd_one_out and calls)
        or (calls >= CONCLUSIVE_CALLS and has_other_systems)
        or (not is_one_release and _has_leftovers(library, declared, missing))
    ):
        return Mismatch(Pattern.RELEASES, holder, missing)
    is_harmless = is_one_release and calls < SUSPICIOUS_CALLS
    return Mismatch(Pattern.UNEXPLAINED, holder, missing, usage=NEVER_CALLED if is_harmless else MAY_BE_CALLED)


def _served_by_other_builds(
    context: AuditContext, class_path: ClassPath, library: JniLibrary, methods: Sequence[NativeMethod]
) -> dict[JarNative, set[NativeMethod]]:
    """Which of the methods the same release of the library has elsewhere: on each other system, and on this one."""
    own = class_path.native_at(library.file.path)
    if own is None or not methods:
        return {}
    # Builds for rarer processors are often left over from older releases.
    one_for_each_system = {
        native.os: native
        for native in class_path.natives
        if native is not own
        and (native.library, native.artifact.version) == (own.library, own.artifact.version)
        and native.os is not None
        and native.arch in (None, "x86_64", "aarch64")
    }
    served = {}
    for native in one_for_each_system.values():
        if isinstance(binary := context.system.open_binary(native.path), Binary):
            other = JniLibrary(library.file, binary)
            served[native] = set(methods).difference(other.cannot_register(unbound(methods, java_exports(binary))))
    return served


def _is_for_another_system(
    on_other_builds: dict[JarNative, set[NativeMethod]], library: JniLibrary, method: NativeMethod
) -> bool:
    """Whether just one other system has it. If more do, or another build for this one, the library is behind."""
    systems = {native.os for native, served in on_other_builds.items() if method in served}
    is_unix_only = library.binary.os == "windows" and "windows" not in systems
    return bool(systems) and library.binary.os not in systems and (len(systems) == 1 or is_unix_only)


def _called(holder: Artifact, library: JniLibrary, methods: Sequence[NativeMethod]) -> set[NativeMethod]:
    """Those of the methods that the code in the library's packages calls."""
    called: set[NativeMethod] = set()
    packages = library.packages
    for data in holder.classes(lambda name: posixpath.dirname(name) in packages):
        with suppress(DamagedError):
            called.update(called_methods(data).intersection(methods))
    return called


def _has_leftovers(library: JniLibrary, declared: Sequence[NativeMethod], missing: Sequence[NativeMethod]) -> bool:
    """Functions for which the same classes have no method show that the library was built for other classes."""
    names = {name for method in declared for name in (short_name(method), long_name(method))}
    leftovers = filter(None, map(parse_export, library.exports - names))
    return not {owner for owner, _ in leftovers}.isdisjoint(method.owner for method in missing)


def _library_release(file: NativeFile, holder: Artifact) -> str | None:
    """The library's release, if we know it in a form that can be compared with the version of the classes' jar."""
    if file.owner is None or file.owner is holder:
        # Only a full version in the file's name counts, as in libzstd-jni-1.5.5-4.so. A shorter one is a soname's.
        in_name = re.fullmatch(rf"(?:lib)?{re.escape(holder.name)}-(\d[\d.-]*\d)\.\w+", file.name)
        return in_name[1] if in_name and in_name[1].count(".") > 1 else None
    # The version of another project's jar, such as an application's fat jar, says nothing about the library in it.
    is_same_project = file.owner.name.split("-")[0] == holder.name.split("-")[0]
    return file.owner.version if is_same_project else None
