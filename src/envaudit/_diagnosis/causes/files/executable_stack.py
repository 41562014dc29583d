"""A library asks for an executable stack, which `dlopen` refuses from glibc 2.41 on."""

from collections.abc import Hashable, Iterator
from typing import Annotated

from envaudit._diagnosis.cause import Cause, impact_on
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.problem import LoadProblem
from envaudit._diagnosis.registry import checks_environment
from envaudit._diagnosis.traits import Effect, Message, Public
from envaudit._fixes import suggestions_for
from envaudit._fixes.actions.binaries import ClearExecutableStack
from envaudit._fixes.fix import Fix, manual
from envaudit._formats.elf.binary import ElfBinary
from envaudit._model.load import Refusal, RefusalReason
from envaudit._model.usage import IRRELEVANT

STACK_REFUSED = Message(
    "stack",
    "a library asks for an executable stack, which the system refuses",
    (r"cannot enable executable stack",),
    advice="use a newer release of it, or link it with -z noexecstack",
)


class ExecutableStack(Cause, frozen=True, kw_only=True):
    id = "executable-stack"
    effect = Effect.REFUSED_BY_LOADER
    proven_by = (STACK_REFUSED,)

    refused: Annotated[bool, Public("Whether this glibc refuses the file for it")]

    def key(self) -> Hashable:
        return self.impact.owner_or_files

    def fixes(self, context: AuditContext) -> Iterator[Fix]:
        if package := self.published_package(context):
            suggest = suggestions_for(self, context)
            yield from suggest.reinstall_if_altered()
            yield from suggest.other_versions(f"install a newer version of {package.name}")
        else:
            yield manual("link it with -Wl,-z,noexecstack")
        if not self.is_in_archive(context):
            title = (
                "clear the flag, which is nearly always left by an assembly file by accident (patchelf 0.18 or later)"
            )
            patches = [ClearExecutableStack(path) for path in self.impact.files]
            # A system whose glibc refuses the file is new enough to offer a patchelf with that option.
            tool = suggestions_for(self, context).getting_tool("patchelf") if self.refused else []
            yield Fix(title, [*tool, *patches])


def explain(problem: LoadProblem[Refusal]) -> ExecutableStack | None:
    if problem.failure.reason is not RefusalReason.EXECUTABLE_STACK:
        return None
    return ExecutableStack(impact=problem.impact(), refused=True)


@checks_environment
def check(context: AuditContext) -> Iterator[ExecutableStack]:
    """Note the libraries that load today, but that a newer glibc will refuse."""
    if context.machine.platform.libc != "glibc":
        return
    for file, binary in context.libraries:
        if isinstance(binary, ElfBinary) and binary.needs_executable_stack:
            yield ExecutableStack(impact=impact_on(file, IRRELEVANT, proven=False), refused=False)
