"""The copy of a library that is found lacks what another copy has."""

import posixpath
from collections.abc import Hashable

from envaudit._diagnosis.cause import Cause, FilePath, paths
from envaudit._diagnosis.symbol_problem import Shortfall
from envaudit._model.binary import Binary
from envaudit._model.names import leaf


class ShadowedLibrary(Cause, frozen=True, kw_only=True):
    id = "shadowed-library"

    library: str
    found: FilePath
    found_by: str
    found_folder: str
    found_in_target: bool
    by_variable: bool
    better_copy: FilePath
    better_folder: FilePath
    copy: tuple[str, ...]  # the command that puts the better copy over the other
    remove: tuple[str, ...]
    better_copy_is_searched: bool  # so that taking the other away is enough

    def key(self) -> Hashable:
        return self.found, self.blame.role == "unreached"


def explain(case: Shortfall) -> ShadowedLibrary | None:
    if case.provider is None:
        return None
    scene, found = case.scene, case.provider
    owner = scene.environment.owner_of(found.binary)
    by_variable = found.found.rule.endswith(("LIBRARY_PATH", "PRELOAD")) or found.found.rule == "PATH"
    if owner and not by_variable and _is_meant(case):
        return None
    later = case.later_copy()
    better = later or _copy_elsewhere(case)
    if better is None:
        return None
    return ShadowedLibrary(
        blame=case.blame(),
        provider=owner,
        missing=case.missing,
        related=paths([found.binary.path, better.path]),
        library=leaf(case.provider_name),
        found=FilePath(found.binary.path),
        found_by=found.found.rule,
        found_folder=scene.system.tree.spell(posixpath.normpath(posixpath.dirname(found.found.path))),
        by_variable=by_variable,
        better_copy=FilePath(better.path),
        better_folder=FilePath(posixpath.dirname(better.path)),
        copy=scene.copy_command(better.path, found.binary.path),
        remove=scene.remove_command(found.binary.path),
        found_in_target=scene.environment.file_of(found.binary) is not None,
        better_copy_is_searched=later is not None,
    )


def _is_meant(case: Shortfall) -> bool:
    """Whether the copy that is found belongs to the very package that the binary is built on. Then it is skew."""
    assert case.provider is not None
    owner = case.scene.environment.owner_of(case.provider.binary)
    if case.package is None:
        return case.scene.knowledge.system_library(case.provider_name) is None and bool(case.outcome.preloads)
    return owner is not case.package and case.is_dependency(owner)


def _copy_elsewhere(case: Shortfall) -> Binary | None:
    """Among the user's files, or those of the binary's own package and its dependencies."""
    name = leaf(case.provider_name).lower()
    for file, binary in case.scene.libraries_of(case.near_packages):
        # A jar may ship a library under any name, since its loader extracts and opens it by path.
        is_beside = file.for_jvm and posixpath.dirname(file.path) == posixpath.dirname(case.outcome.file.path)
        if is_beside or name in (file.name.lower(), leaf(binary.soname or "").lower()):
            if binary is not case.image.binary and case.is_met_by(binary):
                return binary
    return None
