"""What a class path's builds show when taken together: a platform that is not served, and one path used twice."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence

from envaudit._diagnosis.cause import Blame, paths
from envaudit._diagnosis.causes.files.clobbered_file import ClobberedFile
from envaudit._diagnosis.causes.files.wrong_platform import WrongPlatform
from envaudit._diagnosis.context import Scene
from envaudit._model.binary import Binary
from envaudit._model.environment import Role
from envaudit._model.java import Build, ClassPath
from envaudit._model.platform import Platform


def check(scene: Scene) -> Iterator[WrongPlatform | ClobberedFile]:
    chosen = {file.path for file in scene.environment.files if file.for_jvm}
    for class_path in scene.environment.class_paths:
        yield from _unserved(scene, class_path, chosen)
        first_at: dict[str, Build] = {}
        for build in (build for build in class_path.builds if build.path in chosen):
            first = first_at.setdefault(build.resource, build)
            if first.crc != build.crc:
                blame = Blame("optional", build.artifact, paths([build.path]))
                yield ClobberedFile(blame=blame, provider=first.artifact, related=paths([first.path]))


def _unserved(scene: Scene, class_path: ClassPath, chosen: set[str]) -> Iterator[WrongPlatform]:
    served = {build.library for build in class_path.builds if build.path in chosen}
    # A platform's folder may hold helpers that other platforms do without, such as libquadmath.
    supported = {_folder(build) for build in class_path.builds if build.library in served}
    unserved = defaultdict(list)
    for build in class_path.builds:
        if build.library not in served:
            unserved[build.library].append(build)
    for builds in unserved.values():
        if any(_folder(build) in supported and build.is_in_platform_folder for build in builds):
            continue
        near = [build for build in builds if _is_for_this_system(scene, build)]
        role: Role = "unreached" if not near else "optional" if class_path.is_incidental else "required"
        shown = near or builds
        blame = Blame(role, shown[0].artifact, paths(build.path for build in shown))
        yield WrongPlatform(blame=blame, built_for=_platforms(scene, shown, near))


def _folder(build: Build) -> tuple[str, str]:
    return build.artifact.path, posixpath.dirname(build.resource)


def _is_for_this_system(scene: Scene, build: Build) -> bool:
    system = scene.system.platform.os
    binary = scene.system.open_binary(build.path) if build.os == system else None
    return isinstance(binary, Binary) and binary.os == system and not binary.is_executable


def _platforms(scene: Scene, builds: Sequence[Build], opened: Sequence[Build]) -> str:
    names = set()
    for build in builds:
        binary = scene.system.open_binary(build.path) if opened else None
        arches, libc = (
            (binary.arches, binary.libc) if isinstance(binary, Binary) else ([build.arch or "universal"], None)
        )
        names |= {Platform(build.os, arch, libc).name if build.os else "other systems" for arch in arches}
    return ", ".join(sorted(names))
