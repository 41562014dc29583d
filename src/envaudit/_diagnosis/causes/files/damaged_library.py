"""A file that would be loaded is not a whole, readable binary."""

from collections.abc import Hashable, Iterator
from typing import Annotated

from envaudit._diagnosis import messages
from envaudit._diagnosis.cause import Cause, Impact, impact_on, paths
from envaudit._diagnosis.causes.java.stale_cache import stale_files
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.broken_installation import usage_when_broken
from envaudit._diagnosis.problem import LoadProblem
from envaudit._diagnosis.registry import checks_environment, explains
from envaudit._diagnosis.traits import Effect, Message, Precision, Public
from envaudit._model.binary import Unusable
from envaudit._model.load import MissingLibrary, UnusableLibrary
from envaudit._model.usage import Usage

BUS_ERROR = Message(
    "crash",
    "the process touched a part of a mapped file that is not there",
    (r"SIGBUS|Bus error",),
    unknown="whether that file is a truncated library",
    precision=Precision.VAGUE,
)


class DamagedLibrary(Cause, frozen=True, kw_only=True):
    id = "damaged-library"
    effect = Effect.UNUSABLE_FILE
    can_explain = (messages.WRONG_PLATFORM, messages.NOT_A_LIBRARY, BUS_ERROR)

    damage: Annotated[str, Public("The kind of damage, such as `truncated` or `lfs-pointer`")]
    reason: Annotated[str, Public("The damage, in words that complete 'the file ...'")]

    def key(self) -> Hashable:
        return self.impact.owner_or_files


@explains(UnusableLibrary, order=99)
def explain(problem: LoadProblem[UnusableLibrary]) -> DamagedLibrary:
    file = problem.failure.file
    return _needed(
        problem, file if isinstance(file, Unusable) else Unusable(file.path, "not-binary", problem.failure.reason)
    )


@explains(MissingLibrary, order=30)
def explain_skipped(problem: LoadProblem[MissingLibrary]) -> DamagedLibrary | None:
    """Some loaders pass over a file that they cannot use, and then report that there is none."""
    tried = (problem.context.system.open_binary(candidate.path) for candidate in problem.failure.tried)
    # Had the package's own copy been whole, we might have seen how the package comes to load it.
    own = [file.content for file in problem.own_copies(problem.failure.name)]
    only_damaged = (
        own if all(isinstance(file, Unusable) and file.damage not in ("gone", "for-building") for file in own) else []
    )
    file = next((file for file in (*tried, *only_damaged) if isinstance(file, Unusable)), None)
    return _needed(problem, file) if file else None


@checks_environment
def check(context: AuditContext) -> Iterator[DamagedLibrary]:
    for archive in context.environment.damaged_archives:
        # A wheel that cannot be installed is an error. A jar may be one that the program never opens.
        impact = Impact(
            Usage("required", "it is an archive of the target"),
            None,
            paths([archive.path]),
            proven=not context.environment.kind.is_installed,
        )
        yield DamagedLibrary(impact=impact, damage=archive.damage, reason=archive.reason)
    for file, usage in context.simulation.unloadable.items():
        content = file.content
        if not isinstance(content, Unusable) or content.damage == "gone" or file.path in stale_files(context):
            continue
        if content.damage == "for-building" and not (file.module or context.environment.kind.is_single_file):
            continue
        impact = impact_on(file, usage_when_broken(file, usage), _is_proven(content))
        yield DamagedLibrary(impact=impact, damage=content.damage, reason=content.reason)


def _needed(problem: LoadProblem[MissingLibrary | UnusableLibrary], file: Unusable) -> DamagedLibrary:
    needing, listed = problem.impact(), problem.context.environment.file_of(file)
    owner, path = (listed.owner, listed.path) if listed else (None, file.path)
    usage = usage_when_broken(problem.root_load.file, needing.usage) if owner else needing.usage
    impact = Impact(usage, owner, paths([path]), needing.chain, _is_proven(file))
    return DamagedLibrary(impact=impact, damage=file.damage, reason=file.reason)


def _is_proven(file: Unusable) -> bool:
    # The application may run as a user who can read it.
    return file.damage != "unreadable"
