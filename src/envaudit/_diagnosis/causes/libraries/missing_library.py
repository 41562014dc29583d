"""The library is nowhere."""

import posixpath
from collections.abc import Hashable, Iterator, Sequence
from typing import Self

from msgspec.structs import replace

from envaudit._diagnosis.cause import Blame, Cause, FilePath, paths
from envaudit._diagnosis.context import Scene
from envaudit._diagnosis.evidence.certainty import is_bundled, is_proven_absent, may_come_with_a_requirement
from envaudit._diagnosis.evidence.requirements import uninstalled_providers
from envaudit._diagnosis.problem import Case
from envaudit._knowledge.system_files import is_redistributable
from envaudit._model import load
from envaudit._model.binary import Need
from envaudit._model.load import BY_PATH
from envaudit._model.names import leaf


class MissingLibrary(Cause, frozen=True, kw_only=True):
    id = "missing-library"

    driver: bool = False  # it comes with the machine's hardware, or the container runtime mounts it
    redistributable: bool = False
    jvm: bool = False
    bundled: bool = False  # its name is one that only its own wheel gives it
    unknown: tuple[str, ...] = ()  # those for which we know no package
    expected_at: FilePath | None = None  # where it is asked for by a path
    searched: tuple[FilePath, ...] = ()
    dangling_links: tuple[FilePath, ...] = ()
    uninstalled: tuple[str, ...] = ()  # requirements of the package that would bring it
    essential: tuple[str, ...] = ()  # those that the gravest failures lack
    inessential: tuple[str, ...] = ()  # those that only optional parts lack, where a required one fails too

    def key(self) -> Hashable:
        return self.redistributable or (super().key(), self.driver, self.jvm)

    @classmethod
    def merge(cls, causes: Sequence[Self]) -> Self:
        """The message and the fixes are about what keeps the package from working at all."""
        gravest = super().merge([cause for cause in causes if cause.blame.role == causes[0].blame.role])
        whole = super().merge(causes)
        inessential = tuple(name for name in whole.missing if name not in gravest.missing)
        return replace(
            gravest, blame=whole.blame, missing=whole.missing, essential=gravest.missing, inessential=inessential
        )


def explain(case: Case[load.MissingLibrary]) -> MissingLibrary | None:
    scene, name = case.scene, case.failure.name
    if case.package and may_come_with_a_requirement(scene, case.package, name):
        return None  # the report counts it as unchecked
    tree = scene.system.tree
    own = [tried.path for tried in case.failure.tried if tried.rule not in ("ld.so.cache", "default folder")]
    wanted = uninstalled_providers(scene, case.package, name) if case.package else ()
    return MissingLibrary(
        blame=case.blame(is_proven_absent(case)),
        missing=(name,),
        driver=scene.knowledge.is_driver(name),
        bundled=is_bundled(name),
        unknown=() if scene.knowledge.system_library(name) else (leaf(name),),
        expected_at=next((FilePath(posixpath.normpath(t.path)) for t in case.failure.tried if t.rule == BY_PATH), None),
        searched=paths(filter(None, (tree.resolve(posixpath.dirname(path)) for path in own))),
        dangling_links=paths(
            posixpath.normpath(t.path) for t in case.failure.tried if tree.link_target(t.path) and not tree.stat(t.path)
        ),
        uninstalled=tuple(requirement.name + requirement.specifier for requirement in wanted),
    )


def check(scene: Scene) -> Iterator[MissingLibrary]:
    """Nearly every Windows machine has the Visual C++ runtime, so on an unseen one it is a single, mild finding."""
    if scene.system.platform.os != "windows":
        return
    roots = (outcome for outcome in scene.judgement.outcomes if outcome.file.module or outcome.file.named)
    links = {(image.binary, link) for root in roots for image in root.load.closure for link in image.links.values()}
    for binary, link in sorted(links, key=lambda pair: (pair[0].path, pair[1].name)):
        is_needed = Need(link.name) in binary.needs
        if link.unseen and link.rule == "system" and is_needed and is_redistributable(link.name):
            yield MissingLibrary(
                blame=Blame("optional", None, paths([binary.path]), proven=False),
                missing=(link.name.lower(),),
                redistributable=True,
            )
