"""What `import_array()`, which NumPy's headers compile into each user of its C API, demands of the running NumPy."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache

from msgspec import Struct

from envaudit._diagnosis.context import AuditContext, once_per_audit
from envaudit._knowledge.location import read_table
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.package import Package
from envaudit._model.text import major_and_minor

Release = tuple[int, int]

# The headers name NumPy's core module. Those of NumPy 2 have both names.
OLD_MODULE, NEW_MODULE = "numpy.core._multiarray_umath", "numpy._core._multiarray_umath"
# Headers before 1.16 name this one. So does pybind11 before 2.12, which does not check the ABI.
OLDEST_MODULE, ABI_CHECK = "numpy.core.multiarray", "module compiled against ABI version"
# Every pybind11 that handles arrays has the first. From 2.12 on, it puts the name of that module together as it runs.
PYBIND11_CHECK, NEW_PACKAGE = "pybind11 numpy support requires numpy", "numpy._core"
# Newer headers put the release into their error message. Older ones have the level only as a number in the code.
NAMED_RELEASE = "module was compiled against NumPy C-API version 0x%x (NumPy "
HIGHEST_UNNAMED_LEVELS = {1: 0x11, 2: 0x12}  # by the major version of the headers


class NewerApi(Struct, frozen=True):
    first_release: str
    wanted: str
    found: str


class NumpyBuild(Struct, frozen=True):
    refused: list[NativeFile]
    newer_api: NewerApi | None = None  # None where the files are refused for being built for NumPy 1

    @property
    def is_accepted(self) -> bool:
        return not self.refused


def release_of(numpy: Package) -> Release | None:
    return major_and_minor(numpy.version)


@once_per_audit
def numpy_builds(context: AuditContext) -> dict[Package | NativeFile, NumpyBuild]:
    """For each package that calls `import_array()`, and each such file of no package."""
    release = _installed_release(context)
    if release is None:
        return {}
    builds = {owner: _build(context, files, release) for owner, files in _possible_users(context).items()}
    return {owner: build for owner, build in builds.items() if build}


def misreading_files(context: AuditContext) -> Iterator[NativeFile]:
    """Those whose pybind11 knows only NumPy 1's structures, beside NumPy 2.

    A package that calls `import_array()` too is judged by that.
    """
    release = _installed_release(context)
    if release is None or release[0] < 2:
        return
    for owner, files in _possible_users(context).items():
        if owner in numpy_builds(context):
            continue
        for file, binary in files:
            names = _numpy_names(context)(binary)
            if OLDEST_MODULE in names and NEW_PACKAGE not in names and any(binary.strings([PYBIND11_CHECK])):
                yield file


def _installed_release(context: AuditContext) -> Release | None:
    numpy = context.environment.package_named("numpy")
    return release_of(numpy) if numpy else None


@once_per_audit
def _possible_users(context: AuditContext) -> dict[Package | NativeFile, list[tuple[NativeFile, Binary]]]:
    numpy, users = context.environment.package_named("numpy"), defaultdict(list)
    for file, binary in context.libraries:
        if file.owner is not numpy and file not in context.simulation.unloadable:
            if binary.imports_symbol("PyCapsule_GetPointer") and binary.imports_symbol("PyImport_ImportModule"):
                users[file.owner or file].append((file, binary))
    return users


@once_per_audit
def _numpy_names(context: AuditContext) -> Callable[[Binary], set[str]]:
    return cache(lambda binary: set(binary.strings(["numpy."])))


def _build(context: AuditContext, candidates: list[tuple[NativeFile, Binary]], release: Release) -> NumpyBuild | None:
    """Reading strings is slow. A package is one build, so its smallest user of the API speaks for all the others."""
    for _, sample in sorted(candidates, key=lambda candidate: candidate[1].size):
        major = _built_for_major(context, sample)
        if major == 1 and release[0] >= 2:
            return NumpyBuild([file for file, binary in candidates if _built_for_major(context, binary) == 1])
        if major and (newer := _newer_api_wanted(sample, major, release)):
            return NumpyBuild([file for file, binary in candidates if _newer_api_wanted(binary, major, release)], newer)
        if major:
            return NumpyBuild([])
    return None


def _built_for_major(context: AuditContext, binary: Binary) -> int | None:
    """The major version of the headers. None if it does not call `import_array()`."""
    found = _numpy_names(context)(binary)
    if NEW_MODULE in found:
        return 2
    if OLD_MODULE in found:
        return 1 if any(binary.strings(["_ARRAY_API"])) else None
    return 1 if OLDEST_MODULE in found and any(binary.strings([ABI_CHECK])) else None


def _newer_api_wanted(binary: Binary, major: int, installed: Release) -> NewerApi | None:
    """A build runs on the level of the API that it was made for, and on every later one."""
    message = next(binary.strings([NAMED_RELEASE]), "") if major == 2 else ""
    if named := major_and_minor(message.removeprefix(NAMED_RELEASE)):
        level = _level_of(named)
        if level < max(_first_releases()):
            named = _first_releases()[level]  # the headers may name a later release of the same level
        wanted = named
    elif _level_of(installed) < HIGHEST_UNNAMED_LEVELS[major]:
        from envaudit._c_apis.versions import numpy_api_level
        from envaudit._formats.code.calls import Code

        level = numpy_api_level(Code(binary)) or 0
        wanted = _first_releases().get(level, installed)
    else:
        return None
    if wanted <= installed:
        return None
    first_release = "{}.{}".format(*wanted)
    if wanted not in _first_releases().values():  # a release that is newer than our table
        return NewerApi(first_release, f"the C API of NumPy {first_release}", "that of NumPy {}.{}".format(*installed))
    expected = f"C API version {level:#x}, which came with NumPy {first_release}"
    return NewerApi(first_release, expected, f"version {_level_of(installed):#x}")


def _first_releases() -> dict[int, Release]:
    return {int(level, 16): major_and_minor(release) or (0, 0) for level, release in read_table("numpy-api-levels.txt")}


def _level_of(release: Release) -> int:
    return max((level for level, first in _first_releases().items() if first <= release), default=0)
