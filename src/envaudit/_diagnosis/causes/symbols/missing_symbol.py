"""A symbol or version is missing, and no other cause explains it."""

import re
from collections.abc import Iterator
from typing import Annotated

from envaudit._diagnosis.cause import Cause, FilePath, paths
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.symbol_problem import SymbolProblem
from envaudit._diagnosis.traits import Effect, Public
from envaudit._fixes import suggestions_for
from envaudit._fixes.fix import Fix, manual
from envaudit._model.names import BUNDLING_HASH, base_name, stem

CUDA_SYMBOL = re.compile(r"__cuda[A-Z]|(cuda|cublas|cudnn|cufft|curand|cusolver|cusparse|nccl)[A-Z]")


class MissingSymbol(Cause, frozen=True, kw_only=True):
    id = "missing-symbol"
    effect = Effect.SYMBOL_NOT_FOUND

    linked: Annotated[tuple[FilePath, ...], Public("The library that should have had it, if one is known")]
    lazy: Annotated[bool, Public("Whether the file loads, and fails only at the first call")]
    cpu_framework: str | None = None  # the framework whose build for GPUs would have brought the symbols
    private_to: str | None = None  # the project of which only some builds export the symbols
    bundled_name: str | None = None  # of the linked library, if the package brings that itself
    looked_up: bool = False  # the failing package's Python code asks ctypes for the function

    def fixes(self, context: AuditContext) -> Iterator[Fix]:
        if self.private_to == "Python":
            yield manual("build the wheel with a Python that was not configured --with-fpectl")
            return
        if self.private_to:
            yield manual(f"use only the public functions of {self.private_to}, or bundle it with auditwheel repair")
            return
        if self.cpu_framework:
            # No other version has the other build: that lies on another index, or goes by another name.
            yield manual(
                f"install the build of {self.cpu_framework} for CUDA, or a build of {self.failing} for the CPU"
            )
            return
        suggest = suggestions_for(self, context)
        published = self.published_package(context)
        if published is None:
            yield manual("add the source file or library that defines it to the build")
        yield from suggest.reinstall_if_altered()
        yield from suggest.other_versions(f"try another version of {published.name}" if published else None)


def explain(problem: SymbolProblem) -> MissingSymbol | None:
    if not problem.certain:
        return None  # an absent library may hold the symbols, and it has a finding of its own
    linked = paths([problem.provider.binary.path] if problem.provider else ())
    return MissingSymbol(
        impact=problem.impact(not problem.lazy),
        missing=problem.missing,
        related=linked,
        linked=linked,
        lazy=problem.lazy,
        bundled_name=stem(linked[0]) if linked and BUNDLING_HASH.search(base_name(linked[0])) else None,
        cpu_framework=_framework_without_gpu_support(problem),
    )


def _framework_without_gpu_support(problem: SymbolProblem) -> str | None:
    """A plugin for GPUs often leaves it to its framework to load CUDA, which only the framework's GPU build does."""
    context = problem.context
    if problem.failure.provider or not any(map(CUDA_SYMBOL.match, problem.symbols)):
        return None
    linked = [context.environment.owner_of(mapped.binary) for mapped in problem.suppliers]
    known = [one for one in problem.near_packages if one and context.knowledge.framework_of(one.key)]
    framework = next((one for one in [*linked, *known] if one and one is not problem.package), None)
    if framework is None:
        return None
    files = context.libraries.owned_by([framework, *context.packages.dependencies(framework, False)])
    has_gpu_support = any(
        binary.defines(problem.symbols) or any(binary.imports_starting("cuda")) for _, binary in files
    )
    return None if has_gpu_support else framework.label
