"""A binary that uses NumPy 1's C API sits beside NumPy 2, whose structures differ."""

import re
from collections.abc import Iterator

from envaudit._diagnosis.cause import Blame, Cause, paths
from envaudit._diagnosis.context import Scene
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile, Role
from envaudit._model.package import Package

# NumPy's headers compile these names into each user of the C API. Those of NumPy 2 have both.
OLD_MODULE, NEW_MODULE = "numpy.core._multiarray_umath", "numpy._core._multiarray_umath"


class NumpyAbiMismatch(Cause, frozen=True, kw_only=True):
    id = "numpy-abi-mismatch"


def check(scene: Scene) -> Iterator[NumpyAbiMismatch]:
    numpy = scene.environment.package_named("numpy")
    major = re.match(r"\d{1,9}", numpy.version or "") if numpy else None
    if numpy is None or major is None or int(major[0]) < 2:
        return
    users: dict[Package | NativeFile, list[tuple[NativeFile, Binary]]] = {}
    for file, binary in scene.libraries:
        if file.owner is not numpy and file not in scene.judgement.unloadable:
            if binary.imports_symbol("PyCapsule_GetPointer") and binary.imports_symbol("PyImport_ImportModule"):
                users.setdefault(file.owner or file, []).append((file, binary))
    for candidates in users.values():
        # One package is one build, so the first user of the API speaks for all.
        builds = (_numpy_built_for(binary) for _, binary in sorted(candidates, key=lambda pair: pair[1].size))
        if next(filter(None, builds), None) == 1:
            files = [file for file, binary in candidates if _numpy_built_for(binary) == 1]
            blame = Blame(_role(scene, files, numpy), files[0].owner, paths(file.path for file in files))
            yield NumpyAbiMismatch(blame=blame, provider=numpy)


def _numpy_built_for(binary: Binary) -> int | None:
    found = set(binary.strings(["numpy."]))
    if NEW_MODULE in found:
        return 2
    return 1 if OLD_MODULE in found and any(binary.strings(["_ARRAY_API"])) else None


def _role(scene: Scene, files: list[NativeFile], numpy: Package) -> Role:
    """A package that does not require NumPy may well carry on without it, as PyTorch does."""
    package = files[0].owner
    if package is None:
        return scene.judgement.roles.of(files[0])
    if numpy in scene.packages.dependencies(package, False):
        return "required"
    main = scene.packages.main_binary(package)
    return "required" if main and main.module and main in files else "optional"
