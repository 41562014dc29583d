"""Packages that are built against each other, and state loose bounds, may fit only as they were published together."""

from collections.abc import Callable, Iterator

from envaudit._diagnosis.context import AuditContext
from envaudit._model.package import Package
from envaudit._packaging.releases import ResolveRequest
from envaudit._planning.attempt import Attempt, Outcome
from envaudit._planning.search.resolving import Resolver


def as_published_together(
    attempt: Attempt, resolver: Resolver, can_move: Callable[[Package], bool]
) -> Iterator[Outcome]:
    """The top package keeps its version, or else rises to its newest. Those below it are as they were on that day."""
    cause, context = attempt.diagnosed.cause, attempt.context
    if cause is None or cause.impact.package is None or cause.provider is None:
        return
    top = _topmost_user(context, cause.impact.package)
    below = (_linked_below(context, top) | {cause.impact.package, cause.provider}) - {top}
    if not all(map(can_move, [top, *below])):
        return
    for specifier in (f"=={top.version}", f">{top.version}"):
        request = ResolveRequest(requirements=[top.key + specifier], with_dependencies=False)
        for release in attempt.fetcher.resolve(request) or ():
            dates = {package.key: release.uploaded for package in below if release.uploaded}
            if dates and (changes := resolver.changes([release.pin], as_of=dates)):
                yield resolver.check_as_they_are(changes, top)


def _topmost_user(context: AuditContext, package: Package) -> Package:
    """Of the packages that link into it, the one that links into the most others."""
    native = filter(context.environment.files_of, context.environment.packages)
    users = [other for other in native if package in _linked_below(context, other)]
    return max(users, key=lambda user: len(_linked_below(context, user)), default=package)


def _linked_below(context: AuditContext, package: Package) -> set[Package]:
    loads = (root_load.load for root_load in context.simulation.root_loads if root_load.file.owner is package)
    owners = {context.environment.owner_of(binary) for load in loads for binary in load.binaries}
    return {owner for owner in owners if owner and owner is not package}
