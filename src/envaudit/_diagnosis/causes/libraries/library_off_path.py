"""The library is present, in a folder that the loader does not search."""

import posixpath
import re
from collections.abc import Hashable

from envaudit._diagnosis.cause import Cause, FilePath, Words, paths
from envaudit._diagnosis.context import Scene
from envaudit._diagnosis.evidence.certainty import is_proven_misplaced
from envaudit._diagnosis.problem import Case
from envaudit._formats.elf.binary import ElfBinary
from envaudit._loaders.ld_so_conf import read_ld_so_conf
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile, is_within
from envaudit._model.java import is_in_archive
from envaudit._model.load import MissingLibrary
from envaudit._model.names import is_relative_to_requester, leaf

LOCAL_FOLDERS = ("/usr/local/lib", "/usr/local/lib64")


class LibraryOffPath(Cause, frozen=True, kw_only=True):
    id = "library-off-path"

    found: tuple[FilePath, ...]
    folders: tuple[str, ...]  # absolute
    run_path: str  # the entry that leads there from the first failing file
    patchelf_flags: tuple[str, ...]  # without --force-rpath it would turn an RPATH, which is inherited, into a RUNPATH
    copy: tuple[str, ...]  # the command that puts it beside the root
    cache_is_stale: bool  # the folder is in ld.so.conf, but ldconfig has not run since

    def key(self) -> Hashable:
        # One search path mends all that a package cannot find, whoever provides it.
        return self.blame.package or self.folders, self.blame.role == "unreached"


def explain(case: Case[MissingLibrary]) -> LibraryOffPath | None:
    scene, name = case.scene, leaf(case.failure.name)
    is_path = name != case.failure.name and scene.system.platform.os == "linux"
    if is_path or is_relative_to_requester(case.failure.name):
        return None  # no search is made for it
    configured = scene.shared(_configured_folders)
    outside = [f"{folder}/{name}" for folder in _outside_folders(scene, name, configured)]
    for path in _in_environment(case, name) + outside:
        binary = scene.system.open_binary(path)
        if isinstance(binary, Binary) and binary.fits(scene.system.platform) and not binary.is_executable:
            folder = posixpath.dirname(path)
            return LibraryOffPath(
                blame=case.blame(is_proven_misplaced(case, binary)),
                provider=scene.environment.owner_of(binary),
                missing=(case.failure.name,),
                related=paths([path]),
                found=paths([path]),
                folders=(scene.system.tree.spell(folder),),
                run_path=_run_path(case, folder),
                patchelf_flags=Words(["--force-rpath"] * _has_rpath(case.image.binary) + ["--add-rpath"]),
                copy=scene.copy_command(path, posixpath.dirname(case.outcome.file.path)),
                cache_is_stale=folder in configured,
            )
    return None


def _has_rpath(binary: Binary) -> bool:
    return isinstance(binary, ElfBinary) and binary.rpath is not None


def _run_path(case: Case[MissingLibrary], folder: str) -> str:
    """Relative where the two are likely to move together."""
    start = posixpath.dirname(case.image.binary.path)
    if not any(is_within(start, top) and is_within(folder, top) for top in case.scene.environment.typed_paths):
        return folder
    origin = case.image.binary.origin
    return origin if folder == start else f"{origin}/{posixpath.relpath(folder, start)}"


def _in_environment(case: Case[MissingLibrary], name: str) -> list[str]:
    """The nearest first. Link-time stubs, such as CUDA's, must never be put on the path."""
    key = case.scene.loader.key
    files = [file for file in case.scene.environment.files_named(name) if _may_be_put_on_path(case, file)]
    files.sort(key=lambda file: (file.owner is not case.package, not case.is_dependency(file.owner)))
    found = [path for file in files for path in file.paths if key(leaf(path)) == key(name)]
    return [path for path in found if not re.search("/(stubs|sysroot)/", path)]


def _may_be_put_on_path(case: Case[MissingLibrary], file: NativeFile) -> bool:
    """Not what is in an archive, or what an unrelated wheel has bundled, which is its own affair."""
    if file.for_jvm and is_in_archive(file.path):
        return False
    return case.is_near(file.owner) or not re.search(r"\.(dy)?libs/", file.path)


def _outside_folders(scene: Scene, name: str, configured: list[str]) -> list[str]:
    if not scene.system.visible:
        return []
    known, python = scene.knowledge.system_library(name), scene.environment.python
    base = [f"{posixpath.dirname(python.home)}/lib"] if python and python.home else []
    return [*configured, *LOCAL_FOLDERS, *(known.folders if known else ()), *base]


def _configured_folders(scene: Scene) -> list[str]:
    return read_ld_so_conf(scene.system.tree) if scene.system.visible else []
