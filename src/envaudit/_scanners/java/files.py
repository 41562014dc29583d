"""Chooses, of all the builds in jars, those that the target's JVM could be given."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from envaudit._formats.store import BinaryStore
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.java import Build, ClassPath
from envaudit._model.platform import Platform


def jar_files(store: BinaryStore, class_paths: Sequence[ClassPath], platform: Platform) -> Iterator[NativeFile]:
    for class_path in class_paths:
        by_library = defaultdict(list)
        for build in class_path.builds:
            if build.os == platform.os and build.arch in (None, platform.arch):
                by_library[build.library].append(build)
        for builds in by_library.values():
            yield from _fitting(store, builds, platform)


def _fitting(store: BinaryStore, builds: list[Build], platform: Platform) -> list[NativeFile]:
    files = [NativeFile(b.path, content, b.artifact, for_jvm=True) for b in builds if (content := store.open(b.path))]
    is_musl = platform.libc == "musl"
    damaged = [
        file
        for file in files
        if not file.binary and not file.is_damaged("for-building") and ("musl" in file.path.lower()) <= is_musl
    ]
    fitting = [file for file in files if file.binary and file.binary.fits(platform)]
    if is_musl and not any(file.binary and file.binary.libc == "musl" for file in fitting):
        # With no build of its own, musl gets glibc's, and many of those work.
        fitting += [file for file in files if isinstance(file.content, Binary) and file.content.libc == "glibc"]
    return fitting + damaged
