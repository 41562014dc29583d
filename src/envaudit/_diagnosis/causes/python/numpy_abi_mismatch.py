"""A binary that uses NumPy 1's C API sits beside NumPy 2, whose structures differ."""

import re
from collections.abc import Iterator

from envaudit._diagnosis.cause import Cause, Impact, paths
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.registry import checks_environment
from envaudit._diagnosis.remedies import Direction, MeetRequirements, Move, OtherRelease, Remedy
from envaudit._diagnosis.traits import Effect, Message
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.package import Package
from envaudit._model.usage import Usage

# NumPy's headers compile the name of its core module into each user of the C API. NumPy 2's headers add both names.
OLD_MODULE, NEW_MODULE = "numpy.core._multiarray_umath", "numpy._core._multiarray_umath"

NUMPY_REFUSES = Message(
    "numpy",
    "a module was built for another major version of NumPy",
    (r"compiled using NumPy 1\.x|numpy\.dtype size changed|_ARRAY_API not found|compiled against A[BP]I version",),
    advice="upgrade the package that was being imported, or install the NumPy that it was built for",
)


class NumpyAbiMismatch(Cause, frozen=True, kw_only=True):
    id = "numpy-abi-mismatch"
    effect = Effect.REFUSED_AFTER_LOADING
    proven_by = (NUMPY_REFUSES,)

    def remedies(self) -> list[Remedy]:
        moves = [Move(self.impact.package, Direction.NEWER)] if self.impact.package else []
        moves += [Move(self.provider, Direction.OLDER, within="<2")] if self.provider else []
        return [MeetRequirements(), OtherRelease(tuple(moves))]


@checks_environment
def check(context: AuditContext) -> Iterator[NumpyAbiMismatch]:
    numpy = context.environment.package_named("numpy")
    major = re.match(r"\d{1,9}", numpy.version or "") if numpy else None
    if numpy is None or major is None or int(major[0]) < 2:
        return
    users: dict[Package | NativeFile, list[tuple[NativeFile, Binary]]] = {}
    for file, binary in context.libraries:
        if file.owner is not numpy and file not in context.simulation.unloadable:
            if binary.imports_symbol("PyCapsule_GetPointer") and binary.imports_symbol("PyImport_ImportModule"):
                users.setdefault(file.owner or file, []).append((file, binary))
    for candidates in users.values():
        # Reading strings is slow. A package is one build, so its smallest user of the API speaks for all the others.
        builds = (_numpy_built_for(binary) for _, binary in sorted(candidates, key=lambda pair: pair[1].size))
        if next(filter(None, builds), None) == 1:
            files = [file for file, binary in candidates if _numpy_built_for(binary) == 1]
            impact = Impact(_usage(context, files, numpy), files[0].owner, paths(file.path for file in files))
            yield NumpyAbiMismatch(impact=impact, provider=numpy)


def _numpy_built_for(binary: Binary) -> int | None:
    found = set(binary.strings(["numpy."]))
    if NEW_MODULE in found:
        return 2
    return 1 if OLD_MODULE in found and any(binary.strings(["_ARRAY_API"])) else None


def _usage(context: AuditContext, files: list[NativeFile], numpy: Package) -> Usage:
    """A package that does not require NumPy may well carry on without it, as PyTorch does."""
    package = files[0].owner
    if package is None:
        return context.simulation.roles.usage_of(files[0])
    if numpy in context.packages.dependencies(package, False):
        return Usage("required", "its package requires NumPy")
    main = context.packages.main_binary(package)
    if main and main.module and main in files:
        return Usage("required", "it is the package's only module")
    return Usage("optional", "its package does not require NumPy")
