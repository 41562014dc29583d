"""Chooses, of all the builds in jars, those that the target's JVM could be given."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from envaudit._formats.store import BinaryStore
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.java import ClassPath, JarNative
from envaudit._model.platform import Platform


def jar_files(store: BinaryStore, class_paths: Sequence[ClassPath], platform: Platform) -> Iterator[NativeFile]:
    for class_path in class_paths:
        by_library = defaultdict(list)
        for native in class_path.natives:
            if native.os == platform.os and native.arch in (None, platform.arch):
                by_library[native.library].append(native)
        for natives in by_library.values():
            yield from _fitting(store, natives, platform)


def _fitting(store: BinaryStore, natives: list[JarNative], platform: Platform) -> list[NativeFile]:
    files = [NativeFile(b.path, content, b.artifact, for_jvm=True) for b in natives if (content := store.open(b.path))]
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
