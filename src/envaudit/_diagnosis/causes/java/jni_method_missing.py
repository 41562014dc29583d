"""A `native` method has no export in any library.

Healthy jars have such methods too. It is an error only with evidence of shading, C++ mangling or mixed releases.
"""

import posixpath
import re
from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from typing import Annotated

from envaudit._diagnosis import messages
from envaudit._diagnosis.cause import Cause, FilePath, Impact, paths
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.registry import checks_environment
from envaudit._diagnosis.traits import Effect, Public
from envaudit._formats.file_bytes import DamagedError
from envaudit._formats.java_class import native_methods
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.java import Artifact, ClassPath, NativeMethod, mangled_jni_names
from envaudit._model.usage import Usage
from envaudit._symbols.jni_names import describe, long_name, parse_export, short_name

# Classes count as relocated if the library exports at least this share of their methods under another package.
MATCHING_SHARE = 0.5
NEVER_CALLED = Usage("unreached", "released jars often declare native methods that nothing calls")
MAY_BE_CALLED = Usage("optional", "it fails only if one of these methods is called")


class JniMethodMissing(Cause, frozen=True, kw_only=True):
    id = "jni-method-missing"
    effect = Effect.NONE
    can_explain = (messages.JAVA_METHOD,)

    pattern: Annotated[str, Public("`relocated`, `mangled`, `releases` or `unexplained`")]
    methods: Annotated[tuple[str, ...], Public("The methods, as Java source names them")]
    classes: Annotated[FilePath, Public("The jar that has their classes")]
    classes_release: Annotated[str | None, Public("That jar's version")] = None
    old_package: Annotated[str | None, Public("The Java package that the library was built for")] = None
    new_package: Annotated[str | None, Public("The package that the classes were moved to")] = None

    def key(self) -> Hashable:
        return self.impact.owner_or_files, self.pattern, self.old_package


@checks_environment
def check(context: AuditContext) -> Iterator[JniMethodMissing]:
    for class_path in context.environment.class_paths:
        if any(artifact.java_packages for artifact in class_path.artifacts):
            yield from _Matching(context, class_path).causes()


class _Matching:
    """Matches the native methods on one class path with the exports of its libraries."""

    def __init__(self, context: AuditContext, class_path: ClassPath) -> None:
        self._context, self._class_path = context, class_path
        owners = {None, *class_path.artifacts}
        files = [file for file in context.environment.files if file.for_jvm and file.owner in owners]
        self._exports = {file: _java_exports(file.binary) for file in files if file.binary}
        self._mangled_names = {file: set(mangled_jni_names(file.binary)) for file in files if file.binary}
        self._all_exports = {name for names in self._exports.values() for name in names}

    def causes(self) -> Iterator[JniMethodMissing]:
        for file, exports in self._exports.items():
            yield from self._mangled(file)
            served = set(filter(None, map(parse_export, exports)))  # pairs of a class and a method
            packages = {posixpath.dirname(owner) for owner, _ in served}
            holders = self._holders_of(packages)
            if served and file.owner not in holders:
                yield from self._relocated(file, served, in_any_jar=not holders)
            # If the library's own jar has the classes, those are the ones that it was built for.
            if holder := next((holder for holder in holders if holder is file.owner), holders[0] if holders else None):
                yield from self._unmatched(file, holder, served, packages)

    def _holders_of(self, packages: Set[str]) -> list[Artifact]:
        """The jars that have classes in any of these Java packages."""
        return [artifact for artifact in self._class_path.artifacts if not packages.isdisjoint(artifact.java_packages)]

    def _mangled(self, file: NativeFile) -> Iterator[JniMethodMissing]:
        """Methods whose functions a C++ compiler has renamed, for want of `extern "C"`."""
        names = self._mangled_names[file]
        classes = {owner for owner, _ in filter(None, map(parse_export, names))}
        # In a released jar, one such function among hundreds of sound ones is for a method that nobody calls.
        is_stray = file.owner is not None and len(names) < len(self._exports[file])
        usage = NEVER_CALLED if is_stray else self._class_path.usage
        for holder in self._holders_of(set(map(posixpath.dirname, classes))):
            unbound = _unbound(_methods(holder, classes.__contains__), self._all_exports)
            if methods := [method for method in unbound if _is_bound(method, names)]:
                yield self._cause(file, holder, methods, "mangled", usage)

    def _relocated(
        self, file: NativeFile, served: Set[tuple[str, str]], in_any_jar: bool
    ) -> Iterator[JniMethodMissing]:
        """Classes that have the simple names and the methods which the library serves, but are in another package."""
        old_classes = {posixpath.basename(owner): owner for owner, _ in sorted(served)}  # by their simple names
        # Shading changes how a package's name starts, and keeps how it ends.
        endings = {posixpath.basename(posixpath.dirname(owner)) for owner in old_classes.values()}
        for artifact in self._class_path.artifacts:
            is_likely = in_any_jar and not endings.isdisjoint(map(posixpath.basename, artifact.java_packages))
            if not (artifact is file.owner or is_likely):
                continue
            namesakes = _methods(artifact, lambda name: posixpath.basename(name) in old_classes)
            unbound = _unbound(namesakes, self._all_exports)
            moved = [
                method
                for method in unbound
                if (old_classes.get(posixpath.basename(method.owner)), method.name) in served
            ]
            if moved and len(moved) >= MATCHING_SHARE * len(unbound):
                new_class = min(moved, key=lambda method: method.owner.count("/")).owner
                old_class = old_classes[posixpath.basename(new_class)]
                old, new = (posixpath.dirname(owner).replace("/", ".") for owner in (old_class, new_class))
                yield self._cause(file, artifact, moved, "relocated", self._class_path.usage, old, new)

    def _unmatched(
        self, file: NativeFile, holder: Artifact, served: Set[tuple[str, str]], packages: Set[str]
    ) -> Iterator[JniMethodMissing]:
        """Methods without a function, in classes whose other methods the library does serve."""
        library_release = _library_release(file, holder)
        are_releases_known = library_release is not None and holder.version is not None
        releases_differ = are_releases_known and library_release != holder.version
        is_one_release = not releases_differ and (are_releases_known or holder is file.owner)
        # RegisterNatives may bind any method, unless the two are known to be of different releases.
        if not releases_differ and file.binary and file.binary.exports_symbol("JNI_OnLoad"):
            return
        methods = _methods(holder, lambda name: posixpath.dirname(name) in packages)
        served_classes = {owner for owner, _ in served}
        missing = [method for method in _unbound(methods, self._all_exports) if method.owner in served_classes]
        missing = self._not_for_other_systems(file, _unbound(missing, self._mangled_names[file]))
        if not missing:
            return
        # Functions for which the same classes have no method show that the library was built for other classes.
        declared = {name for method in methods for name in (short_name(method), long_name(method))}
        leftovers = filter(None, map(parse_export, self._exports[file] - declared))
        has_leftovers = not {owner for owner, _ in leftovers}.isdisjoint(method.owner for method in missing)
        if releases_differ or (has_leftovers and not is_one_release):
            yield self._cause(file, holder, missing, "releases", self._class_path.usage)
        else:
            yield self._cause(file, holder, missing, "unexplained", NEVER_CALLED if is_one_release else MAY_BE_CALLED)

    def _not_for_other_systems(self, file: NativeFile, methods: list[NativeMethod]) -> list[NativeMethod]:
        """Leave out the methods that the same release of the library exports on another operating system."""
        own = next((native for native in self._class_path.natives if native.path == file.path), None)
        if own is None:
            return methods
        one_for_each_system = {
            native.os: native
            for native in self._class_path.natives
            if native.library == own.library and native.os != own.os and native.artifact.version == own.artifact.version
        }
        for native in one_for_each_system.values():
            if methods and isinstance(binary := self._context.system.open_binary(native.path), Binary):
                methods = _unbound(methods, _java_exports(binary))
        return methods

    def _cause(
        self,
        file: NativeFile,
        holder: Artifact,
        methods: Sequence[NativeMethod],
        pattern: str,
        usage: Usage,
        old: str | None = None,
        new: str | None = None,
    ) -> JniMethodMissing:
        return JniMethodMissing(
            impact=Impact(usage, file.owner, paths([file.path])),
            provider=holder,
            missing=tuple(dict.fromkeys(map(short_name, methods))),
            related=paths([holder.path]),
            pattern=pattern,
            methods=tuple(map(describe, methods)),
            classes=FilePath(holder.path),
            classes_release=holder.version,
            old_package=old,
            new_package=new,
        )


def _is_bound(method: NativeMethod, exports: Set[str]) -> bool:
    return short_name(method) in exports or long_name(method) in exports


def _unbound(methods: Sequence[NativeMethod], exports: Set[str]) -> list[NativeMethod]:
    return [method for method in methods if not _is_bound(method, exports)]


def _java_exports(binary: Binary) -> set[str]:
    """The names of its JNI functions, without Mach-O's underscore or the decoration of 32-bit Windows."""
    return {name.lstrip("_").partition("@")[0] for name in binary.exports() if name.startswith(("Java_", "_Java_"))}


def _methods(artifact: Artifact, wanted: Callable[[str], bool]) -> list[NativeMethod]:
    methods = []
    for data in artifact.classes(wanted):
        try:
            methods += native_methods(data)
        except DamagedError:
            continue
    return list(dict.fromkeys(methods))


def _library_release(file: NativeFile, holder: Artifact) -> str | None:
    """The library's release, if we know it in a form that can be compared with the version of the classes' jar."""
    if file.owner is None or file.owner is holder:
        # Only a full version in the file's name counts, as in libzstd-jni-1.5.5-4.so. A shorter one is a soname's.
        in_name = re.fullmatch(rf"(?:lib)?{re.escape(holder.name)}-(\d[\d.-]*\d)\.\w+", file.name)
        return in_name[1] if in_name and in_name[1].count(".") > 1 else None
    # The version of another project's jar, such as an application's fat jar, says nothing about the library in it.
    is_same_project = file.owner.name.split("-")[0] == holder.name.split("-")[0]
    return file.owner.version if is_same_project else None
