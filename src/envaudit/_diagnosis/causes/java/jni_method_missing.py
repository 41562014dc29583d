"""A `native` method has no export. Many honestly have none, so only a pattern is a fault."""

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

MATCHING_SHARE = 0.5  # of a relocated class's methods that the library must export under the old package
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
    def __init__(self, context: AuditContext, class_path: ClassPath) -> None:
        self._scene, self._class_path = context, class_path
        owners = {None, *class_path.artifacts}
        files = [file for file in context.environment.files if file.for_jvm and file.owner in owners]
        self._exports = {file: _java_exports(file.binary) for file in files if file.binary}
        self._mangled_names = {file: set(mangled_jni_names(file.binary)) for file in files if file.binary}
        self._all_exports = {name for names in self._exports.values() for name in names}
        self._gravest = class_path.usage

    def causes(self) -> Iterator[JniMethodMissing]:
        for file, exports in self._exports.items():
            yield from self._mangled(file)
            served = set(filter(None, map(parse_export, exports)))
            packages = {posixpath.dirname(owner) for owner, _ in served}
            holders = [
                artifact for artifact in self._class_path.artifacts if not packages.isdisjoint(artifact.java_packages)
            ]
            if served and file.owner not in holders:
                yield from self._relocated(file, served, anywhere=not holders)
            # Its own jar's classes, if it has them, are the ones that it was built for.
            for holder in [holder for holder in holders if holder is file.owner] or holders[:1]:
                yield from self._unmatched(file, holder, served, packages)

    def _mangled(self, file: NativeFile) -> Iterator[JniMethodMissing]:
        """Functions that a C++ compiler has renamed, for want of `extern "C"`."""
        names = self._mangled_names[file]
        owners = {served[0] for served in map(parse_export, names) if served}
        # In a released jar, one among hundreds is a method that nobody calls.
        is_stray = file.owner is not None and len(names) < len(self._exports[file])
        usage = NEVER_CALLED if is_stray else self._gravest
        for artifact in self._class_path.artifacts if owners else ():
            if not artifact.java_packages.isdisjoint(map(posixpath.dirname, owners)):
                unbound = self._unbound(_methods(artifact, owners.__contains__))
                if methods := [
                    method for method in unbound if not names.isdisjoint((short_name(method), long_name(method)))
                ]:
                    yield self._cause(file, artifact, methods, "mangled", usage)

    def _relocated(self, file: NativeFile, served: Set[tuple[str, str]], anywhere: bool) -> Iterator[JniMethodMissing]:
        old_owners = {posixpath.basename(owner): owner for owner, _ in sorted(served)}
        last_parts = {posixpath.basename(posixpath.dirname(owner)) for owner in old_owners.values()}
        for artifact in self._class_path.artifacts:
            is_likely = anywhere and any(
                posixpath.basename(package) in last_parts for package in artifact.java_packages
            )
            if not (artifact is file.owner or is_likely):
                continue
            unbound = self._unbound(_methods(artifact, lambda name: posixpath.basename(name) in old_owners))
            moved = [
                method
                for method in unbound
                if (old_owners.get(posixpath.basename(method.owner)), method.name) in served
            ]
            if moved and len(moved) >= MATCHING_SHARE * len(unbound):
                new = min(moved, key=lambda method: method.owner.count("/")).owner
                old = old_owners[posixpath.basename(new)]
                names = (posixpath.dirname(owner).replace("/", ".") for owner in (old, new))
                yield self._cause(file, artifact, moved, "relocated", self._gravest, *names)

    def _unmatched(
        self, file: NativeFile, holder: Artifact, served: Set[tuple[str, str]], packages: Set[str]
    ) -> Iterator[JniMethodMissing]:
        own_release = _release(file, holder)
        differ = None if own_release is None or holder.version is None else own_release != holder.version
        is_one_build = differ is False or (holder is file.owner and not differ)
        # RegisterNatives may bind any method, unless the two are known to be of different releases.
        if not differ and file.binary and file.binary.exports_symbol("JNI_OnLoad"):
            return
        methods = _methods(holder, lambda name: posixpath.dirname(name) in packages)
        served_classes = {owner for owner, _ in served}
        missing = [method for method in self._unbound(methods) if method.owner in served_classes]
        missing = self._unbound(missing, self._mangled_names[file])
        if not missing or not (missing := self._not_for_other_platforms(file, missing)):
            return
        declared = {name for method in methods for name in (short_name(method), long_name(method))}
        lacking = {method.owner for method in missing}
        has_leftovers = any((parse_export(name) or ("",))[0] in lacking for name in self._exports[file] - declared)
        if differ or (has_leftovers and not is_one_build):
            yield self._cause(file, holder, missing, "releases", self._gravest)
        else:
            yield self._cause(file, holder, missing, "unexplained", NEVER_CALLED if is_one_build else MAY_BE_CALLED)

    def _unbound(self, methods: Sequence[NativeMethod], exports: Set[str] | None = None) -> list[NativeMethod]:
        names = self._all_exports if exports is None else exports
        return [method for method in methods if short_name(method) not in names and long_name(method) not in names]

    def _not_for_other_platforms(self, file: NativeFile, methods: list[NativeMethod]) -> list[NativeMethod]:
        own = next((native for native in self._class_path.natives if native.path == file.path), None)
        others = {
            native.os: native
            for native in self._class_path.natives
            if own
            and native.library == own.library
            and native.os != own.os
            and native.artifact.version == own.artifact.version
        }
        for native in others.values():
            if methods and isinstance(binary := self._scene.system.open_binary(native.path), Binary):
                methods = self._unbound(methods, _java_exports(binary))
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


def _java_exports(binary: Binary) -> set[str]:
    """Without Mach-O's underscore, or the decoration of 32-bit Windows."""
    return {name.lstrip("_").partition("@")[0] for name in binary.exports() if name.startswith(("Java_", "_Java_"))}


def _methods(artifact: Artifact, wanted: Callable[[str], bool]) -> list[NativeMethod]:
    methods = []
    for data in artifact.classes(wanted):
        try:
            methods += native_methods(data)
        except DamagedError:
            continue
    return list(dict.fromkeys(methods))


def _release(file: NativeFile, holder: Artifact) -> str | None:
    """Of the library, where it can be compared with that of the classes: a fat jar's version is its application's."""
    if file.owner is None or file.owner is holder:
        in_name = re.fullmatch(rf"(?:lib)?{re.escape(holder.name)}-(\d[\d.-]*\d)\.\w+", file.name)
        return in_name[1] if in_name and in_name[1].count(".") > 1 else None
    is_same_project = file.owner.name.split("-")[0] == holder.name.split("-")[0]
    return file.owner.version if is_same_project else None
