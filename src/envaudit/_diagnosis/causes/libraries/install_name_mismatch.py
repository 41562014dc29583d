"""The library is present, but under another file name than the one that is asked for."""

import posixpath
from collections.abc import Hashable
from typing import Annotated

from envaudit._diagnosis.cause import Cause, FilePath, paths
from envaudit._diagnosis.evidence.certainty import is_proven_misplaced
from envaudit._diagnosis.evidence.file_commands import copy_command
from envaudit._diagnosis.problem import LoadProblem
from envaudit._diagnosis.registry import explains
from envaudit._diagnosis.traits import Effect, Public
from envaudit._model.binary import Binary
from envaudit._model.load import MissingLibrary
from envaudit._model.names import BUNDLING_HASH, base_name


class InstallNameMismatch(Cause, frozen=True, kw_only=True):
    id = "install-name-mismatch"
    effect = Effect.LIBRARY_NOT_FOUND

    asked: Annotated[str, Public("The name that is asked for")]
    found: Annotated[FilePath, Public("The file that is there")]
    install_name: Annotated[str | None, Public("What that file calls itself")]
    link: Annotated[FilePath | None, Public("Where a link to the file would be found")] = None
    link_target: Annotated[str | None, Public("What that link should point to")] = None
    copy: Annotated[tuple[str, ...], Public("The command that copies the file there, for a system without links")] = ()
    better_name: Annotated[str | None, Public("What to ask for instead, where the request is a path")] = None

    def key(self) -> Hashable:
        return super().key(), self.asked


@explains(MissingLibrary, order=60)
def explain(problem: LoadProblem[MissingLibrary]) -> InstallNameMismatch | None:
    context, name = problem.context, problem.failure.name
    tree, key = context.system.tree, context.loader.key
    searched = {
        folder: None for tried in problem.failure.tried if (folder := tree.resolve(posixpath.dirname(tried.path)))
    }
    same_file_name = [file for file in context.environment.files_named(base_name(name)) if file.binary]
    renamed = [
        binary
        for _, binary in context.libraries.named_like(name)
        if key(base_name(binary.soname or "")) == key(base_name(name))
    ]
    renamed = [binary for binary in renamed if not BUNDLING_HASH.search(binary.name)]
    renamed = [binary for binary in renamed if context.environment.file_of(binary) not in same_file_name]
    in_reach = [binary for binary in renamed if posixpath.dirname(binary.path) in searched]
    near = [binary for binary in renamed if _is_near(problem, binary)]
    if found := next(iter(in_reach or ([] if same_file_name else near)), None):
        own_folders = [folder for folder in searched if folder.startswith(context.environment.path)]
        folder = (
            posixpath.dirname(found.path)
            if in_reach or problem.root_load.file.for_jvm
            else next(iter(own_folders), None)
        )
        link = FilePath(f"{folder}/{base_name(name)}") if folder else None
        return _cause(problem, found, link=link, link_target=folder and posixpath.relpath(found.path, folder))
    # A library without a soname is recorded by the path that the linker was given.
    is_path = "/" in name and not name.startswith("@rpath/")
    by_path = [file.binary for file in same_file_name if file.binary and file.binary.fits(context.system.platform)]
    if is_path and (found := next((binary for binary in by_path if _is_near(problem, binary)), None)):
        way = posixpath.relpath(found.path, posixpath.dirname(problem.mapped.binary.path))
        return _cause(problem, found, better_name=f"{found.origin}/{way}")
    return None


def _is_near(problem: LoadProblem[MissingLibrary], binary: Binary) -> bool:
    return problem.package is None or problem.is_near(problem.context.environment.owner_of(binary))


def _cause(
    problem: LoadProblem[MissingLibrary],
    found: Binary,
    link: FilePath | None = None,
    link_target: str | None = None,
    better_name: str | None = None,
) -> InstallNameMismatch:
    return InstallNameMismatch(
        impact=problem.impact(is_proven_misplaced(problem, found)),
        provider=problem.context.environment.owner_of(found),
        missing=(problem.failure.name,),
        related=paths([found.path]),
        asked=problem.failure.name,
        found=FilePath(found.path),
        install_name=found.soname,
        link=link,
        link_target=link_target,
        copy=copy_command(problem.context.environment, found.path, link) if link else (),
        better_name=better_name,
    )
