"""A Mach-O file has the same run path twice, which dyld refuses in files built with a recent SDK."""

from collections.abc import Hashable, Iterator

from envaudit._diagnosis.cause import Cause, impact_on
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.problem import LoadProblem
from envaudit._formats.macho.binary import MachOBinary
from envaudit._model.load import Refusal, RefusalReason
from envaudit._model.usage import IRRELEVANT


class DuplicateRpath(Cause, frozen=True, kw_only=True):
    id = "duplicate-rpath"

    entry: str
    refused: bool

    def key(self) -> Hashable:
        return self.impact.owner_or_files


def explain(problem: LoadProblem[Refusal]) -> DuplicateRpath | None:
    if problem.failure.reason is not RefusalReason.DUPLICATE_RPATH:
        return None
    # Whether it is refused depends on the release of macOS.
    return DuplicateRpath(
        impact=problem.impact(problem.context.system.has_system_files), entry=problem.failure.detail, refused=True
    )


def check(context: AuditContext) -> Iterator[DuplicateRpath]:
    if context.system.platform.os != "macos":
        return
    failures = (failure for root_load in context.simulation.root_loads for failure in root_load.failures)
    refused = [failure.mapped.binary for failure in failures if isinstance(failure, Refusal)]
    with_refusals = {context.environment.owner_of(binary) or binary for binary in refused}
    for file, binary in context.libraries:
        repeated = binary.repeated_search_path if isinstance(binary, MachOBinary) else None
        if repeated is not None and (file.owner or binary) not in with_refusals:
            yield DuplicateRpath(impact=impact_on(file, IRRELEVANT, proven=False), entry=repeated, refused=False)
