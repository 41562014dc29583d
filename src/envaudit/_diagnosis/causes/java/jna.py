"""What fails under JNA: a library that it does not find, a function that it cannot bind, or its own library."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from envaudit._diagnosis.cause import Impact, paths
from envaudit._diagnosis.causes.libraries.missing_library import MissingLibrary
from envaudit._diagnosis.causes.symbols.version_skew import VersionSkew
from envaudit._diagnosis.context import AuditContext, once_per_audit
from envaudit._diagnosis.registry import checks_environment
from envaudit._formats.file_bytes import DamagedError
from envaudit._knowledge import jna
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.java import Artifact, ClassPath, JavaMethod
from envaudit._model.load import Process
from envaudit._model.usage import Usage

if TYPE_CHECKING:
    from envaudit._simulation.java.named_loads import NamedLoad

VERSION = re.compile(r"(\d{1,3})\.(\d{1,3})\.\d{1,3}")
LOOSE_COPY = Usage("optional", "JNA takes it in place of its own if jna.boot.library.path leads to it")


@checks_environment
def check(context: AuditContext) -> list[VersionSkew]:
    return dispatch_skews(context)


@once_per_audit
def dispatch_skews(context: AuditContext) -> list[VersionSkew]:
    return [skew for class_path in context.environment.class_paths for skew in _skews(context, class_path)]


def _skews(context: AuditContext, class_path: ClassPath) -> Iterator[VersionSkew]:
    """JNA compares a version string in its library with one in its classes, and refuses to start if they differ."""
    holders = [artifact for artifact in class_path.artifacts if artifact.has_class(jna.VERSION)]
    if not holders:
        return
    for file in [*context.environment.files_on(class_path), *context.environment.loose_java_libraries]:
        if jna.DISPATCH not in file.name or file.owner in holders:
            continue
        expected, found = _expected_version(holders[0]), _own_version(file)
        if expected and found and not (found[1] == expected[1] and int(found[2]) >= int(expected[2])):
            yield VersionSkew(
                impact=Impact(class_path.usage if file.owner else LOOSE_COPY, file.owner, paths([file.path])),
                provider=holders[0],
                missing=(f"jnidispatch {expected[0]}",),
                related=paths([holders[0].path]),
                linked=paths([holders[0].path]),
                linked_name=holders[0].file_name,
            )


def _expected_version(holder: Artifact) -> re.Match[str] | None:
    """The class has two constants: JNA's release, and then the version of its native interface."""
    from envaudit._formats.java_class import class_strings

    for data in holder.classes(lambda name: name == jna.VERSION):
        with suppress(DamagedError):
            versions = [found for text in class_strings(data) if (found := VERSION.fullmatch(text))]
            return versions[-1] if versions else None
    return None


def _own_version(file: NativeFile) -> re.Match[str] | None:
    texts = file.binary.strings([f"{major}." for major in range(3, 10)]) if file.binary else ()
    return next(filter(None, map(VERSION.fullmatch, texts)), None)


def absent_library(context: AuditContext, named: "NamedLoad", impact: Impact) -> MissingLibrary:
    """JNA takes any version, so the fix is the package with the usual soname, and not a development package."""
    is_linux = context.machine.platform.os == "linux"
    usual = context.knowledge.system_library_like(named.name) if is_linux else None
    name = usual.library if usual and "*" not in usual.library else named.file_name
    return MissingLibrary(
        impact=impact,
        missing=(name,),
        driver=context.knowledge.is_driver(name),
        unknown=() if context.knowledge.system_library(name) else (name,),
        searched=paths(named.searched),
        opened=True,
        any_version=(name,) if name.endswith(".so") else (),
    )


def unmapped_methods(context: AuditContext, named: "NamedLoad", binary: Binary) -> list[JavaMethod]:
    """`Native.register` looks up every native method of the class at once."""
    if not named.mapped_methods:
        return []
    load = context.loader.open(Process(), binary, lazy=True)
    if load.failures:
        return []
    return [one for one in dict.fromkeys(named.mapped_methods) if load.lacks(one.name, context.machine.described)]
