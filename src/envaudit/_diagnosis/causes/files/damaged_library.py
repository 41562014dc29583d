"""A file that would be loaded is not a whole, readable binary."""

from collections.abc import Hashable, Iterator

from envaudit._diagnosis.cause import Blame, Cause, paths
from envaudit._diagnosis.causes.java.stale_cache import stale_files
from envaudit._diagnosis.context import Scene
from envaudit._diagnosis.evidence.broken_installation import role_when_broken
from envaudit._diagnosis.problem import Case
from envaudit._model.binary import Unusable
from envaudit._model.load import MissingLibrary, UnusableLibrary


class DamagedLibrary(Cause, frozen=True, kw_only=True):
    id = "damaged-library"

    damage: str
    reason: str

    def key(self) -> Hashable:
        return self.blame.party


def explain(case: Case[UnusableLibrary]) -> DamagedLibrary:
    file = case.failure.file
    return _needed(case, file if isinstance(file, Unusable) else Unusable(file.path, "not-binary", case.failure.reason))


def explain_skipped(case: Case[MissingLibrary]) -> DamagedLibrary | None:
    """Some loaders pass over a file that they cannot use, and then report that there is none."""
    tried = (case.scene.system.open_binary(candidate.path) for candidate in case.failure.tried)
    # Had the package's own copy been whole, we might have seen how the package comes to load it.
    own = [file.content for file in case.own_copies(case.failure.name)]
    only_damaged = (
        own if all(isinstance(file, Unusable) and file.damage not in ("gone", "for-building") for file in own) else []
    )
    file = next((file for file in (*tried, *only_damaged) if isinstance(file, Unusable)), None)
    return _needed(case, file) if file else None


def check(scene: Scene) -> Iterator[DamagedLibrary]:
    for archive in scene.environment.damaged_archives:
        # A wheel that cannot be installed is an error. A jar may be one that the program never opens.
        blame = Blame("required", None, paths([archive.path]), proven=scene.environment.kind == "wheel")
        yield DamagedLibrary(blame=blame, damage=archive.damage, reason=archive.reason)
    for file, role in scene.judgement.unloadable.items():
        content = file.content
        if not isinstance(content, Unusable) or content.damage == "gone" or file.path in stale_files(scene):
            continue
        if content.damage == "for-building" and not (file.module or scene.environment.kind == "binary"):
            continue
        blame = scene.blame(file, role_when_broken(file, role), _is_proven(content))
        yield DamagedLibrary(blame=blame, damage=content.damage, reason=content.reason)


def _needed(case: Case[MissingLibrary | UnusableLibrary], file: Unusable) -> DamagedLibrary:
    needing, listed = case.blame(), case.scene.environment.file_of(file)
    owner, path = (listed.owner, listed.path) if listed else (None, file.path)
    role = role_when_broken(case.outcome.file, needing.role) if owner else needing.role
    blame = Blame(role, owner, paths([path]), needing.chain, _is_proven(file))
    return DamagedLibrary(blame=blame, damage=file.damage, reason=file.reason)


def _is_proven(file: Unusable) -> bool:
    # The application may run as a user who can read it.
    return file.damage != "unreadable"
