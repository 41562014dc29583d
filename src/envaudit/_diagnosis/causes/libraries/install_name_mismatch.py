"""The library is present, but under another file name than the one that is asked for."""

import posixpath
from collections.abc import Hashable

from envaudit._diagnosis.cause import Cause, FilePath, paths
from envaudit._diagnosis.evidence.certainty import is_proven_misplaced
from envaudit._diagnosis.problem import Case
from envaudit._model.binary import Binary
from envaudit._model.load import MissingLibrary
from envaudit._model.names import BUNDLING_HASH, leaf


class InstallNameMismatch(Cause, frozen=True, kw_only=True):
    id = "install-name-mismatch"

    asked: str
    found: FilePath
    install_name: str | None  # what the file calls itself
    link: FilePath | None = None  # where a link to the file would be found
    link_target: str | None = None
    copy: tuple[str, ...] = ()  # the command for a system without links
    better_name: str | None = None  # what to ask for instead, where the request is a path

    def key(self) -> Hashable:
        return super().key(), self.asked


def explain(case: Case[MissingLibrary]) -> InstallNameMismatch | None:
    scene, name = case.scene, case.failure.name
    tree, key = scene.system.tree, scene.loader.key
    searched = {folder: None for tried in case.failure.tried if (folder := tree.resolve(posixpath.dirname(tried.path)))}
    same_file_name = [file for file in scene.environment.files_named(leaf(name)) if file.binary]
    renamed = [binary for _, binary in scene.libraries_like(name) if key(leaf(binary.soname or "")) == key(leaf(name))]
    renamed = [binary for binary in renamed if not BUNDLING_HASH.search(binary.name)]
    renamed = [binary for binary in renamed if scene.environment.file_of(binary) not in same_file_name]
    in_reach = [binary for binary in renamed if posixpath.dirname(binary.path) in searched]
    near = [binary for binary in renamed if _is_near(case, binary)]
    if found := next(iter(in_reach or ([] if same_file_name else near)), None):
        own_folders = [folder for folder in searched if folder.startswith(scene.environment.path)]
        folder = (
            posixpath.dirname(found.path) if in_reach or case.outcome.file.for_jvm else next(iter(own_folders), None)
        )
        link = FilePath(f"{folder}/{leaf(name)}") if folder else None
        return _cause(case, found, link=link, link_target=folder and posixpath.relpath(found.path, folder))
    # A library without a soname is recorded by the path that the linker was given.
    is_path = "/" in name and not name.startswith("@rpath/")
    by_path = [file.binary for file in same_file_name if file.binary and file.binary.fits(scene.system.platform)]
    if is_path and (found := next((binary for binary in by_path if _is_near(case, binary)), None)):
        way = posixpath.relpath(found.path, posixpath.dirname(case.image.binary.path))
        return _cause(case, found, better_name=f"{found.origin}/{way}")
    return None


def _is_near(case: Case[MissingLibrary], binary: Binary) -> bool:
    return case.package is None or case.is_near(case.scene.environment.owner_of(binary))


def _cause(
    case: Case[MissingLibrary],
    found: Binary,
    link: FilePath | None = None,
    link_target: str | None = None,
    better_name: str | None = None,
) -> InstallNameMismatch:
    return InstallNameMismatch(
        blame=case.blame(is_proven_misplaced(case, found)),
        provider=case.scene.environment.owner_of(found),
        missing=(case.failure.name,),
        related=paths([found.path]),
        asked=case.failure.name,
        found=FilePath(found.path),
        install_name=found.soname,
        link=link,
        link_target=link_target,
        copy=case.scene.copy_command(found.path, link) if link else (),
        better_name=better_name,
    )
