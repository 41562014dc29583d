"""A library asks for an executable stack, which `dlopen` refuses from glibc 2.41 on."""

from collections.abc import Hashable, Iterator

from envaudit._diagnosis.cause import Cause, impact_on
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.problem import LoadProblem
from envaudit._formats.elf.binary import ElfBinary
from envaudit._model.load import Refusal, RefusalReason
from envaudit._model.usage import IRRELEVANT


class ExecutableStack(Cause, frozen=True, kw_only=True):
    id = "executable-stack"

    refused: bool

    def key(self) -> Hashable:
        return self.impact.owner_or_files


def explain(problem: LoadProblem[Refusal]) -> ExecutableStack | None:
    return (
        ExecutableStack(impact=problem.impact(), refused=True)
        if problem.failure.reason is RefusalReason.EXECUTABLE_STACK
        else None
    )


def check(context: AuditContext) -> Iterator[ExecutableStack]:
    if context.system.platform.libc != "glibc":
        return
    for file, binary in context.libraries:
        if isinstance(binary, ElfBinary) and binary.needs_executable_stack:
            yield ExecutableStack(impact=impact_on(file, IRRELEVANT, proven=False), refused=False)
