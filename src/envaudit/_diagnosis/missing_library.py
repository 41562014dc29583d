"""The library is nowhere."""

import posixpath
from collections.abc import Hashable, Sequence
from typing import Self

from msgspec.structs import replace

from envaudit._diagnosis.cause import Cause, FilePath, paths
from envaudit._diagnosis.requirements import uninstalled_providers
from envaudit._diagnosis.scene import Case
from envaudit._model import load
from envaudit._model.names import BUNDLING_HASH, leaf


class MissingLibrary(Cause, frozen=True, kw_only=True):
    id = "missing-library"

    driver: bool  # it comes with the machine's hardware, or the container runtime mounts it
    bundled: bool  # its name is one that only its own wheel gives it
    unknown: tuple[str, ...]  # those for which we know no package
    searched: tuple[FilePath, ...]
    dangling_links: tuple[FilePath, ...]
    uninstalled: tuple[str, ...]  # requirements of the package that would bring it

    essential: tuple[str, ...] = ()  # those that the gravest failures lack
    inessential: tuple[str, ...] = ()  # those that only optional parts lack, where a required one fails too

    def key(self) -> Hashable:
        return super().key(), self.driver

    @classmethod
    def merge(cls, causes: Sequence[Self]) -> Self:
        """The message and the fixes are about what keeps the package from working at all."""
        gravest = super().merge([cause for cause in causes if cause.blame.role == causes[0].blame.role])
        whole = super().merge(causes)
        inessential = tuple(name for name in whole.missing if name not in gravest.missing)
        return replace(
            gravest, blame=whole.blame, missing=whole.missing, essential=gravest.missing, inessential=inessential
        )


def explain(case: Case[load.MissingLibrary]) -> MissingLibrary:
    scene, name = case.scene, case.failure.name
    tree = scene.system.tree
    own = [tried.path for tried in case.failure.tried if tried.rule not in ("ld.so.cache", "default folder")]
    wanted = uninstalled_providers(scene, case.package, name) if case.package else ()
    return MissingLibrary(
        blame=case.blame(is_proven_absent(case)),
        missing=(name,),
        driver=scene.knowledge.is_driver(name),
        bundled=_is_bundled(name),
        unknown=() if scene.knowledge.system_library(name) else (name,),
        searched=paths(filter(None, (tree.resolve(posixpath.dirname(path)) for path in own))),
        dangling_links=paths(
            posixpath.normpath(t.path) for t in case.failure.tried if tree.link_target(t.path) and not tree.stat(t.path)
        ),
        uninstalled=tuple(requirement.name + requirement.specifier for requirement in wanted),
    )


def is_proven_absent(case: Case[load.MissingLibrary]) -> bool:
    """A machine that we cannot see might have it."""
    return case.scene.system.visible or _is_bundled(case.failure.name)


def _is_bundled(name: str) -> bool:
    return BUNDLING_HASH.search(leaf(name)) is not None or name.startswith(("@loader_path/", "$ORIGIN/"))
