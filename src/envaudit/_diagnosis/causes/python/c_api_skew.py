"""A module was compiled against another version of a package's C API, and that package's check refuses it."""

from collections.abc import Iterator

from msgspec.structs import replace

from envaudit._diagnosis.cause import Cause, Impact, impact_on, paths
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.c_apis.results import ApiMismatch, ApiResult, UnreadApi
from envaudit._diagnosis.evidence.c_apis.users import c_api_results
from envaudit._diagnosis.evidence.requirements import declared, is_met
from envaudit._diagnosis.registry import checks_environment
from envaudit._model.package import Package
from envaudit._model.usage import IRRELEVANT


@checks_environment
def check(context: AuditContext) -> Iterator[Cause]:
    results = c_api_results(context)
    mismatches = [result for result in results if isinstance(result, ApiMismatch)]
    for mismatch in mismatches:
        if mismatch.provider.key != "numpy":  # NumPy has a rule of its own
            impact = impact_on(mismatch.file, context.simulation.roles.usage_of(mismatch.file))
            yield _skew(mismatch, impact)
    proven = {(mismatch.file.owner, mismatch.provider) for mismatch in mismatches}
    unread = [result for result in results if isinstance(result, UnreadApi)]
    suspects = {
        pair for pair in {(one.file.owner, one.provider) for one in unread} - proven if _is_unmet(context, *pair)
    }
    for result in unread:
        if (result.file.owner, result.provider) in suspects:
            yield _skew(result, impact_on(result.file, IRRELEVANT, proven=False))


def _is_unmet(context: AuditContext, package: Package | None, provider: Package) -> bool:
    """A broken requirement proves nothing, since many pins are only cautious. But it is all that we have left."""
    found = declared(context, package, provider) if package else None
    return found is not None and not is_met(found[0], found[1].version)


def _skew(result: ApiResult, impact: Impact) -> Cause:
    from envaudit._diagnosis.causes.symbols.version_skew import VersionSkew  # a healthy scan is spared the import

    linked = paths([result.providing_file.path])
    skew = VersionSkew(
        impact=impact,
        provider=result.provider,
        related=linked,
        is_addition=True,
        linked=linked,
        linked_name=result.providing_file.name,
        c_api=True,
    )
    if isinstance(result, UnreadApi):
        return skew
    return replace(
        skew,
        missing=(result.name,),
        api_expected=result.wanted,
        api_found=result.found,
        needs_a_newer_provider=result.needs_a_newer_provider,
    )
