"""A Mach-O file has the same run path twice, which dyld refuses in files built with a recent SDK."""

from collections.abc import Hashable, Iterator

from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.context import Scene
from envaudit._diagnosis.problem import Case
from envaudit._formats.macho.binary import MachOBinary
from envaudit._model.load import Refusal


class DuplicateRpath(Cause, frozen=True, kw_only=True):
    id = "duplicate-rpath"

    entry: str
    refused: bool

    def key(self) -> Hashable:
        return self.blame.party


def explain(case: Case[Refusal]) -> DuplicateRpath | None:
    if case.failure.reason != DuplicateRpath.id:
        return None
    # Whether it is refused depends on the release of macOS.
    return DuplicateRpath(blame=case.blame(case.scene.system.visible), entry=case.failure.detail, refused=True)


def check(scene: Scene) -> Iterator[DuplicateRpath]:
    if scene.system.platform.os != "macos":
        return
    failures = (failure for outcome in scene.judgement.outcomes for failure in outcome.failures)
    refused = [failure.image.binary for failure in failures if isinstance(failure, Refusal)]
    with_refusals = {scene.environment.owner_of(binary) or binary for binary in refused}
    for file, binary in scene.libraries:
        repeated = binary.repeated_search_path if isinstance(binary, MachOBinary) else None
        if repeated is not None and (file.owner or binary) not in with_refusals:
            yield DuplicateRpath(blame=scene.blame(file, "unreached", proven=False), entry=repeated, refused=False)
