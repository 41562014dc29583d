"""One name has two providers, the first to load serves both, and one order breaks."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Annotated

from envaudit._diagnosis import messages
from envaudit._diagnosis.cause import Cause, FilePath, Impact, paths, symbols
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.coexistence import load_after, working_roots
from envaudit._diagnosis.problem import LoadProblem
from envaudit._diagnosis.registry import checks_environment, explains
from envaudit._diagnosis.traits import Effect, Public
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.load import Failure, MissingSymbols, MissingVersions, Refusal
from envaudit._model.names import base_name
from envaudit._model.usage import Usage
from envaudit._simulation.results import RootLoad


class LoadOrderConflict(Cause, frozen=True, kw_only=True):
    """The package is the one that fails, and the provider the other party."""

    id = "load-order-conflict"
    effect = Effect.DEPENDS_ON_ORDER
    can_explain = (
        messages.VERSION_NOT_FOUND,
        messages.SYMBOL_NOT_FOUND,
        messages.LIBRARY_NOT_FOUND,
        messages.TWO_COPIES,
    )

    library: Annotated[str, Public("The name that has two providers")]
    fails_alone: Annotated[bool, Public("Whether the package needs the other's copy, and is not spoiled by it")]
    other_copy: Annotated[FilePath | None, Public("The other package's copy")] = None
    own_copy: Annotated[FilePath | None, Public("The failing package's copy")] = None
    first: Annotated[str | None, Public("What to import first, if some order works")]
    then: Annotated[str | None, Public("What to import after that")]
    reason: Annotated[str | None, Public("Why the other copy does not do, if it lacks no symbol")] = None

    def key(self) -> Hashable:
        return frozenset((self.impact.package, self.provider))


@explains(Failure, order=0)
def explain(problem: LoadProblem[Failure]) -> LoadOrderConflict | None:
    workaround, failure = problem.root_load.workaround, problem.failure
    if workaround is None or (isinstance(failure, MissingSymbols) and not failure.certain):
        return None
    helper, name = workaround.module, workaround.library
    return LoadOrderConflict(
        impact=problem.impact(proven=False),
        provider=helper.owner,
        missing=_missing([failure]) or (failure.name or name,),
        related=paths([helper.path]),
        library=base_name(name),
        fails_alone=True,
        first=_title(problem.context, helper),
        then=_title(problem.context, problem.root_load.file),
    )


@checks_environment
def check(context: AuditContext) -> Iterator[LoadOrderConflict]:
    settled: set[Hashable] = set()
    tried: set[tuple[NativeFile, NativeFile]] = set()
    for name, users in _contested(context):
        for copy, loading in users.items():
            if copy is None:
                continue
            first = min(loading, key=lambda root_load: (len(root_load.load.closure), root_load.file.path))
            victims = [root_load for other, others in users.items() if other is not copy for root_load in others]
            for victim in sorted(victims, key=lambda root_load: (len(root_load.load.closure), root_load.file.path)):
                pair = frozenset((first.file.owner, victim.file.owner))
                if len(pair) == 1 or pair in settled or (first.file, victim.file) in tried:
                    continue
                tried.add((first.file, victim.file))
                if (failures := _failures_after(context, first, victim)) and not _is_always_first(
                    context, victim, first
                ):
                    settled.add(pair)
                    own = next(other for other, others in users.items() if victim in others)
                    yield _conflict(context, name, (first, copy), (victim, own), failures)


def _contested(context: AuditContext) -> list[tuple[str, dict[Binary | None, list[RootLoad]]]]:
    """The names that different roots resolve to different files, the most used first. None is the unseen system's."""
    users: dict[str, dict[Binary | None, list[RootLoad]]] = defaultdict(lambda: defaultdict(list))
    for root_load in working_roots(context):
        edges = {context.loader.key(edge.name): edge for edge in root_load.load.edges}
        for name, edge in edges.items():
            # A path that starts at the requester names another file for each.
            if (edge.mapped or edge.unseen) and not name.startswith(("@loader_path", "$")):
                users[name][edge.mapped.binary if edge.mapped else None].append(root_load)
    contested = [(name, copies) for name, copies in users.items() if len(copies) > 1]
    return sorted(contested, key=lambda item: (-sum(map(len, item[1].values())), item[0]))


def _failures_after(context: AuditContext, first: RootLoad, second: RootLoad) -> list[Failure]:
    failures = context.simulation.real_failures(load_after(context, first, second).failures)
    return [failure for failure in failures if not isinstance(failure, MissingSymbols) or failure.certain]


def _is_always_first(context: AuditContext, one: RootLoad, other: RootLoad) -> bool:
    return other.file.owner is not None and one.file.owner in context.packages.dependencies(other.file.owner, False)


def _conflict(
    context: AuditContext,
    name: str,
    first: tuple[RootLoad, Binary],
    victim: tuple[RootLoad, Binary | None],
    failures: list[Failure],
) -> LoadOrderConflict:
    owners = victim[0].file.owner, first[0].file.owner
    # The order is not the user's to choose if the one package imports the other.
    is_fixed = (
        owners[0] is not None and owners[1] is not None and context.packages.imports_package(owners[0], owners[1])
    )
    works = not is_fixed and not _failures_after(context, victim[0], first[0])
    chain = paths(mapped.binary.path for mapped in reversed(failures[0].mapped.chain))
    return LoadOrderConflict(
        impact=Impact(
            Usage("optional", "it fails only in one order of imports"),
            victim[0].file.owner,
            paths(failure.mapped.binary.path for failure in failures),
            chain,
            False,
        ),
        provider=first[0].file.owner,
        missing=_missing(failures),
        related=paths(binary.path for binary in (first[1], victim[1]) if binary),
        library=base_name(name),
        fails_alone=False,
        other_copy=FilePath(first[1].path),
        own_copy=FilePath(victim[1].path) if victim[1] else None,
        first=_title(context, victim[0].file) if works else None,
        then=_title(context, first[0].file) if works else None,
        reason=next((failure.detail for failure in failures if isinstance(failure, Refusal)), None),
    )


def _missing(failures: Sequence[Failure]) -> tuple[str, ...]:
    versions = [name for failure in failures if isinstance(failure, MissingVersions) for name in failure.versions]
    names = (name for failure in failures if isinstance(failure, MissingSymbols) for name in failure.symbols)
    return (*dict.fromkeys(versions), *symbols(names))


def _title(context: AuditContext, file: NativeFile) -> str:
    """What a user would import to load it: the nearest public module."""
    if file.module is None:
        return min(file.owner.import_names, default=file.name) if file.owner else file.name
    parts = file.module.split(".")
    if file.owner and file is context.packages.main_binary(file.owner) and len(parts) > 2:
        return parts[0]
    private = next((at for at, part in enumerate(parts) if at and part.startswith("_")), len(parts))
    return ".".join(parts[:private])
