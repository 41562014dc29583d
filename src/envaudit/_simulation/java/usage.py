"""How much a native library on a class path matters, as far as the Java code shows."""

from collections.abc import Iterable

from envaudit._formats.java_class import has_constant
from envaudit._knowledge.java_libraries import Reliance, java_library
from envaudit._model.java import Artifact, ClassPath
from envaudit._model.names import base_name, stem


def has_fallback(class_path: ClassPath, path: str) -> bool:
    """Whether the classes that load the native file at this path carry on when that fails."""
    native = class_path.native_at(path)
    known = java_library(native.library) if native else None
    if known is None or known.reliance is Reliance.ALWAYS:
        return False
    is_promised = any(artifact.holds(known.publisher.name) for artifact in class_path.artifacts)
    return known.reliance is Reliance.FALLBACK or not is_promised


def is_asked_for_by_name(library: str, artifacts: Iterable[Artifact]) -> bool:
    """Whether a class that can load libraries, with `System.load` or with JNA, has this one's name in it."""
    file_name = base_name(library)
    short_name = stem(file_name).removeprefix("lib")
    for artifact in artifacts:
        for data in artifact.classes(lambda name: not name.startswith("com/sun/jna/")):
            can_load = b"com/sun/jna/" in data or has_constant(data, "loadLibrary") or has_constant(data, "load")
            if can_load and (has_constant(data, short_name) or file_name.encode(errors="replace") in data):
                return True
    return False
