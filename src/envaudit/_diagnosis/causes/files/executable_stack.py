"""A library asks for an executable stack, which `dlopen` refuses from glibc 2.41 on."""

from collections.abc import Hashable, Iterator

from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.context import Scene
from envaudit._diagnosis.problem import Case
from envaudit._formats.elf.binary import ElfBinary
from envaudit._model.load import Refusal


class ExecutableStack(Cause, frozen=True, kw_only=True):
    id = "executable-stack"

    refused: bool

    def key(self) -> Hashable:
        return self.blame.party


def explain(case: Case[Refusal]) -> ExecutableStack | None:
    return ExecutableStack(blame=case.blame(), refused=True) if case.failure.reason == ExecutableStack.id else None


def check(scene: Scene) -> Iterator[ExecutableStack]:
    if scene.system.platform.libc != "glibc":
        return
    for file, binary in scene.libraries:
        if isinstance(binary, ElfBinary) and binary.needs_executable_stack:
            yield ExecutableStack(blame=scene.blame(file, "unreached", proven=False), refused=False)
