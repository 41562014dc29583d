"""A binary was built for another version of NumPy's C API than the installed NumPy can serve."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from envaudit._diagnosis.cause import Cause, Impact, paths
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.c_apis.numpy import NumpyBuild, numpy_builds, release_of
from envaudit._diagnosis.evidence.c_apis.results import ApiMismatch
from envaudit._diagnosis.evidence.c_apis.users import c_api_results
from envaudit._diagnosis.registry import checks_environment
from envaudit._diagnosis.traits import Effect, Message, Precision
from envaudit._fixes import suggestions_for
from envaudit._fixes.actions.search import Direction, Move
from envaudit._fixes.fix import Fix, manual
from envaudit._model.environment import NativeFile
from envaudit._model.package import Package
from envaudit._model.usage import Usage

UPGRADE_OR_GO_BACK = "upgrade the package that was being imported, or install the NumPy that it was built for"
OTHER_MAJOR_VERSION = Message(
    "numpy",
    "a module was built for another major version of NumPy",
    (r"compiled using NumPy 1\.x|_ARRAY_API not found|compiled against ABI version",),
    advice=UPGRADE_OR_GO_BACK,
)
OTHER_STRUCTURES = Message(
    "numpy-type",
    "a module was built for a version of NumPy whose structures differ",
    (r"numpy\.[\w.]{1,100} (?:size changed|has the wrong size)",),
    advice=UPGRADE_OR_GO_BACK,
    precision=Precision.NAMES_THE_CAUSE,
)
NEWER_API = Message(
    "numpy-api",
    "a module was built for a newer NumPy than the one that was running",
    (r"compiled against (?:NumPy C-)?API version",),
    advice="upgrade NumPy, or rebuild the module against the installed one, without build isolation",
)
IMPORT_ARRAY_FAILED = Message(
    "numpy-import",
    "a module could not set up NumPy's C API",
    (r"numpy\._?core\.(?:multiarray|umath) failed to import",),
    unknown="whether NumPy refused the module, or could not be imported itself",
    next_step="look at the lines above it, where NumPy prints its reason",
    precision=Precision.VAGUE,
)


class NumpyAbiMismatch(Cause, frozen=True, kw_only=True):
    id = "numpy-abi-mismatch"
    effect = Effect.REFUSED_AFTER_LOADING
    can_explain = (IMPORT_ARRAY_FAILED,)
    proven_by = (OTHER_MAJOR_VERSION, OTHER_STRUCTURES, NEWER_API)

    numpy_wanted: str  # `1` or `newer`, or `other` where the numbers do not say which
    first_numpy: str | None = None  # the oldest release that has the API which it wants
    api_expected: str | None = None
    api_found: str | None = None

    def key(self) -> Hashable:
        return self.impact.package, self.impact.role == "unreached"

    def fixes(self, context: AuditContext) -> Iterator[Fix]:
        suggest = suggestions_for(self, context)
        package, numpy = self.impact.package, self.provider
        assert numpy is not None
        rebuild = manual(f"build {self.failing} from source against the installed NumPy, with --no-build-isolation")
        yield from suggest.meet_requirements()
        if self.numpy_wanted == "1":
            yield from fixes_for_a_build_for_numpy_1(self, context, build_with="NumPy 2")
        elif self.numpy_wanted == "newer":
            specifier = f">={self.first_numpy}" if self.first_numpy else ""
            if specifier:
                yield suggest.change_version(f"install NumPy {self.first_numpy} or later", numpy, specifier)
            else:
                yield suggest.upgrade("install a newer NumPy", numpy)
            yield rebuild
            older_package = [Move(package, Direction.OLDER)] if package else []
            yield from suggest.find_versions(Move(numpy, Direction.NEWER, specifier), *older_package)
        else:
            yield manual(f"install the NumPy that {self.failing} was built for")
            yield rebuild
            yield from suggest.find_versions(*(Move(side) for side in (package, numpy) if side))


def fixes_for_a_build_for_numpy_1(cause: Cause, context: AuditContext, build_with: str) -> Iterator[Fix]:
    suggest, package, numpy = suggestions_for(cause, context), cause.impact.package, cause.provider
    assert numpy is not None
    if published := cause.published_package(context):
        yield suggest.upgrade(f"install a version of {published.name} that is built for NumPy 2", published)
    else:
        yield manual(f"rebuild {cause.failing} against {build_with}; the result also runs on NumPy 1")
    yield suggest.change_version("go back to NumPy 1", numpy, "<2")
    newer_package = [Move(package, Direction.NEWER)] if package else []
    yield from suggest.find_versions(*newer_package, Move(numpy, Direction.OLDER, "<2"))


@checks_environment
def check(context: AuditContext) -> Iterator[NumpyAbiMismatch]:
    numpy = context.environment.package_named("numpy")
    if numpy is None:
        return
    for build in numpy_builds(context).values():
        if not build.is_accepted:
            yield _refused_by_import_array(context, numpy, build)
    yield from _refused_by_cython(context, numpy, release_of(numpy))


def _refused_by_import_array(context: AuditContext, numpy: Package, build: NumpyBuild) -> NumpyAbiMismatch:
    impact, newer = _impact(context, build.refused, numpy), build.newer_api
    if newer is None:
        return NumpyAbiMismatch(impact=impact, provider=numpy, numpy_wanted="1")
    return NumpyAbiMismatch(
        impact=impact,
        provider=numpy,
        is_addition=True,
        numpy_wanted="newer",
        first_numpy=newer.first_release,
        api_expected=newer.wanted,
        api_found=newer.found,
    )


def _refused_by_cython(
    context: AuditContext, numpy: Package, release: tuple[int, int] | None
) -> Iterator[NumpyAbiMismatch]:
    """A module that only does `cimport numpy` never calls `import_array()`, but Cython checks the types for it."""
    by_owner: dict[Hashable, list[ApiMismatch]] = defaultdict(list)
    for result in c_api_results(context):
        if isinstance(result, ApiMismatch) and result.provider is numpy:
            by_owner[result.file.owner or result.file].append(result)
    for mismatches in by_owner.values():
        names = tuple(dict.fromkeys(mismatch.name for mismatch in mismatches))
        # NumPy's structures have only ever grown, but for `dtype`, which NumPy 2 made smaller.
        is_for_numpy_1 = "numpy.dtype" in names and (release is None or release[0] >= 2)
        is_core_type = names[0].count(".") == 1
        yield NumpyAbiMismatch(
            impact=_impact(context, list(dict.fromkeys(mismatch.file for mismatch in mismatches)), numpy),
            provider=numpy,
            missing=names,
            is_addition=True,
            numpy_wanted="1" if is_for_numpy_1 else "newer" if is_core_type else "other",
            api_expected=mismatches[0].wanted,
            api_found=mismatches[0].found,
        )


def _impact(context: AuditContext, files: list[NativeFile], numpy: Package) -> Impact:
    return Impact(_usage(context, files, numpy), files[0].owner, paths(file.path for file in files))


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
