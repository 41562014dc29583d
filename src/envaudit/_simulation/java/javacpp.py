"""What JavaCPP loads before a JNI library: its preset's libraries, and those of the presets that it inherits."""

import posixpath
import re
from collections.abc import Sequence

from envaudit._formats.file_bytes import DamagedError
from envaudit._formats.java_class import class_strings
from envaudit._model.environment import NativeFile
from envaudit._model.java import JAVACPP_FOLDER, Artifact, ClassPath
from envaudit._model.names import base_name, stem


def is_javacpp(file: NativeFile) -> bool:
    return JAVACPP_FOLDER.search(file.path) is not None


def release_of(version: str | None) -> str | None:
    """A preset's version is that of its library and then JavaCPP's: `0.3.31-1.5.13`."""
    return version and version.removesuffix("-SNAPSHOT").rpartition("-")[2]


def preloaded_as(class_path: ClassPath, root: NativeFile, name: str, files: Sequence[NativeFile]) -> list[NativeFile]:
    """The files that JavaCPP may have loaded, or linked beside the root, under this name. The likeliest come first."""
    wanted = base_name(name).lower()
    presets = [file for file in files if is_javacpp(file) or class_path.is_cache]
    found = [file for file in presets if wanted in (base_name(path).lower() for path in file.paths)]
    if not found and not class_path.is_cache:
        # `x@.3` also tries plain `libx.so`, and `a#b` extracts a under the name b.
        found = [file for file in presets if stem(file.name).lower() == stem(wanted) and _has_soname(file, wanted)]
        found = found or [file for file in presets if _is_renamed(class_path, file, wanted)]
    release = release_of(root.owner.version) if root.owner else None
    return sorted(
        found,
        key=lambda file: (
            file.owner is not root.owner,
            release_of(file.owner.version if file.owner else None) != release,
            _platform_folder(file) != _platform_folder(root),
        ),
    )


def _platform_folder(file: NativeFile) -> str:
    return posixpath.basename(posixpath.dirname(file.path))


def _has_soname(file: NativeFile, name: str) -> bool:
    return file.binary is not None and base_name(file.binary.soname or "").lower() == name


def _is_renamed(class_path: ClassPath, file: NativeFile, name: str) -> bool:
    old, new = (stem(text).lower().removeprefix("lib") for text in (file.name, name))
    package = posixpath.dirname(posixpath.dirname(file.path)).rpartition("!/")[2] + "/presets"
    holders = [artifact for artifact in class_path.artifacts if package in artifact.java_packages]
    if not holders or not new.startswith(old):
        return new.startswith(f"{old}_")  # the preset's class, which would say, is not here
    rename = re.compile(rf"(lib)?{re.escape(old)}(@[^#]*)?#(lib)?{re.escape(new)}\b", re.IGNORECASE)
    return any(rename.match(text) for holder in holders for text in _preset_strings(holder, package))


def _preset_strings(artifact: Artifact, package: str) -> list[str]:
    try:
        return [
            text
            for data in artifact.classes(lambda name: name.startswith(f"{package}/"))
            for text in class_strings(data)
        ]
    except DamagedError:
        return []
