"""Faults of a class path as a whole: a library that no jar has for this platform, or that two jars have."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence

from envaudit._diagnosis.cause import Impact, paths
from envaudit._diagnosis.causes.files.clobbered_file import ONE_COPY_WINS, ClobberedFile
from envaudit._diagnosis.causes.files.wrong_platform import WrongPlatform
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.registry import checks_environment
from envaudit._model.binary import Binary
from envaudit._model.java import ClassPath, JarNative
from envaudit._model.platform import Platform
from envaudit._model.usage import Usage


@checks_environment
def check(context: AuditContext) -> Iterator[WrongPlatform | ClobberedFile]:
    for_this_platform = {file.path for file in context.environment.files if file.for_jvm}
    for class_path in context.environment.class_paths:
        usable = [native for native in class_path.natives if native.path in for_this_platform]
        yield from _libraries_for_other_platforms(context, class_path, usable)
        yield from _hidden_copies(usable)


def _hidden_copies(natives: Sequence[JarNative]) -> Iterator[ClobberedFile]:
    """Of several jars with a file at one path, a class loader reads only the first."""
    first_at: dict[str, JarNative] = {}
    for native in natives:
        first = first_at.setdefault(native.resource, native)
        if first.crc != native.crc:
            impact = Impact(ONE_COPY_WINS, native.artifact, paths([native.path]))
            yield ClobberedFile(impact=impact, provider=first.artifact, related=paths([first.path]))


def _libraries_for_other_platforms(
    context: AuditContext, class_path: ClassPath, usable: Sequence[JarNative]
) -> Iterator[WrongPlatform]:
    served = {native.library for native in usable}
    folders_of_served = {_folder(native) for native in class_path.natives if native.library in served}
    unserved = defaultdict(list)
    for native in class_path.natives:
        if native.library not in served:
            unserved[native.library].append(native)
    for natives in unserved.values():
        # Another platform's folder may hold helpers that this platform does without, such as libquadmath.
        if any(native.is_in_platform_folder and _folder(native) in folders_of_served for native in natives):
            continue
        if same_system := [native for native in natives if _is_library_for_this_system(context, native)]:
            impact = Impact(class_path.usage, same_system[0].artifact, paths(native.path for native in same_system))
            platforms = {name for native in same_system for name in _platforms_in_header(context, native)}
        else:
            usage = Usage("unreached", "it serves only other operating systems")
            impact = Impact(usage, natives[0].artifact, paths(native.path for native in natives))
            platforms = set(map(_platform_at_first_sight, natives))
        yield WrongPlatform(impact=impact, built_for=", ".join(sorted(platforms)))


def _folder(native: JarNative) -> tuple[str, str]:
    return native.artifact.path, posixpath.dirname(native.resource)


def _is_library_for_this_system(context: AuditContext, native: JarNative) -> bool:
    system = context.system.platform.os
    binary = context.system.open_binary(native.path) if native.os == system else None
    return isinstance(binary, Binary) and binary.os == system and not binary.is_executable


def _platforms_in_header(context: AuditContext, native: JarNative) -> list[str]:
    binary = context.system.open_binary(native.path)
    assert isinstance(binary, Binary)
    return [Platform(context.system.platform.os, arch, binary.libc).name for arch in binary.arches]


def _platform_at_first_sight(native: JarNative) -> str:
    """From the first bytes and the path alone, since a library for another system is not worth unpacking."""
    return Platform(native.os, native.arch or "universal").name if native.os else "other systems"
