"""A native file that a package's record lists is not there."""

from collections.abc import Hashable, Iterator

from envaudit._diagnosis.cause import Blame, Cause, paths
from envaudit._diagnosis.causes.files.clobbered_file import replaced_packages
from envaudit._diagnosis.context import Scene
from envaudit._diagnosis.evidence.broken_installation import role_when_broken
from envaudit._diagnosis.problem import Case
from envaudit._model.load import MissingLibrary
from envaudit._model.names import leaf


class MissingFile(Cause, frozen=True, kw_only=True):
    id = "missing-file"

    def key(self) -> Hashable:
        return self.blame.package


def explain(case: Case[MissingLibrary]) -> MissingFile | None:
    scene, name = case.scene, leaf(case.failure.name)
    for file in scene.environment.files_named(name):
        if file.is_damaged("gone") and (case.package is None or case.is_near(file.owner)):
            role = role_when_broken(case.outcome.file, case.outcome.role)
            blame = Blame(role, file.owner, paths([file.path]), case.blame().chain)
            return MissingFile(blame=blame, missing=(name,))
    return None


def check(scene: Scene) -> Iterator[MissingFile]:
    gone = {file: role for file, role in scene.judgement.unloadable.items() if file.is_damaged("gone")}
    replaced = replaced_packages(scene) if gone else {}
    for file, role in gone.items():
        if file.owner not in replaced:
            yield MissingFile(blame=scene.blame(file, role_when_broken(file, role)), missing=(file.name,))
