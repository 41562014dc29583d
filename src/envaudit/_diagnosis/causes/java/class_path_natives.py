"""What a class path's builds show when taken together: a platform that is not served, and one path used twice."""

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
    chosen = {file.path for file in context.environment.files if file.for_jvm}
    for class_path in context.environment.class_paths:
        yield from _unserved(context, class_path, chosen)
        first_at: dict[str, JarNative] = {}
        for native in (native for native in class_path.natives if native.path in chosen):
            first = first_at.setdefault(native.resource, native)
            if first.crc != native.crc:
                impact = Impact(ONE_COPY_WINS, native.artifact, paths([native.path]))
                yield ClobberedFile(impact=impact, provider=first.artifact, related=paths([first.path]))


def _unserved(context: AuditContext, class_path: ClassPath, chosen: set[str]) -> Iterator[WrongPlatform]:
    served = {native.library for native in class_path.natives if native.path in chosen}
    # A platform's folder may hold helpers that other platforms do without, such as libquadmath.
    supported = {_folder(native) for native in class_path.natives if native.library in served}
    unserved = defaultdict(list)
    for native in class_path.natives:
        if native.library not in served:
            unserved[native.library].append(native)
    for natives in unserved.values():
        if any(_folder(native) in supported and native.is_in_platform_folder for native in natives):
            continue
        near = [native for native in natives if _is_for_this_system(context, native)]
        usage = class_path.usage if near else Usage("unreached", "it serves only other operating systems")
        shown = near or natives
        impact = Impact(usage, shown[0].artifact, paths(native.path for native in shown))
        yield WrongPlatform(impact=impact, built_for=_platforms(context, shown, near))


def _folder(native: JarNative) -> tuple[str, str]:
    return native.artifact.path, posixpath.dirname(native.resource)


def _is_for_this_system(context: AuditContext, native: JarNative) -> bool:
    system = context.system.platform.os
    binary = context.system.open_binary(native.path) if native.os == system else None
    return isinstance(binary, Binary) and binary.os == system and not binary.is_executable


def _platforms(context: AuditContext, natives: Sequence[JarNative], opened: Sequence[JarNative]) -> str:
    names = set()
    for native in natives:
        binary = context.system.open_binary(native.path) if opened else None
        arches, libc = (
            (binary.arches, binary.libc) if isinstance(binary, Binary) else ([native.arch or "universal"], None)
        )
        names |= {Platform(native.os, arch, libc).name if native.os else "other systems" for arch in arches}
    return ", ".join(sorted(names))
