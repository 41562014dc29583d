"""Where no wheel helps, offers a later release that its makers mean to be built from source."""

from contextlib import suppress

from msgspec.structs import replace

from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.causes.libraries.missing_library import MissingLibrary
from envaudit._fixes.actions.packages import Install
from envaudit._fixes.actions.search import Direction, FindVersions
from envaudit._fixes.dependencies import dependency_edges
from envaudit._fixes.fix import CannotCheck
from envaudit._model.text import printable
from envaudit._packaging.origin_search import UnknownOrigin
from envaudit._packaging.releases import ResolveRequest
from envaudit._planning.attempt import Attempt, Outcome
from envaudit._planning.search.installed import is_from_an_index, version_of
from envaudit._planning.search.ranges import major_series
from envaudit._rules.remediations import fixes_of


def later_source(attempt: Attempt) -> Outcome | None:
    """Nothing of that release can be checked, so it must be of the same major version, and one that all others accept.

    Either it has no wheel for any platform, or the package has never had one for this, and so was built here too.
    """
    cause, context = attempt.diagnosed.cause, attempt.context
    package = cause.impact.package if cause else None
    installed = version_of(package) if package and is_from_an_index(context, package) else None
    if cause is None or package is None or installed is None or not _may_rise(attempt, cause):
        return None
    limits = [edge.text for edge in dependency_edges(context) if edge.installed is package and edge.is_met]
    later = f"{package.key}>{installed.public},{major_series(installed)}"
    request = ResolveRequest(requirements=[later], constraints=limits, with_dependencies=False, admits_sources=True)
    with suppress(CannotCheck, UnknownOrigin):
        for release in attempt.fetcher.resolve(request) or ():
            is_meant_to_be_built = not release.wheels and not _lacks_what_a_build_would_need(cause)
            if is_meant_to_be_built or not attempt.fetcher.has_a_wheel_of(package.key):
                outcome = attempt.assume([Install((release.pin,), package)], "it has no wheel")
                return None if outcome.rejection else replace(outcome, note=_advice(attempt, cause, release.pin))
    return None


def _lacks_what_a_build_would_need(cause: Cause) -> bool:
    return isinstance(cause, MissingLibrary) and not cause.opened


def _advice(attempt: Attempt, cause: Cause, pin: str) -> str | None:
    """What the plan would have said without this step."""
    titles = (fix.title for fix in fixes_of(cause, attempt.context) if fix.is_last_resort and fix.title)
    return next((printable(f"if {pin} does not help: {title}") for title in titles), None)


def _may_rise(attempt: Attempt, cause: Cause) -> bool:
    environment = attempt.context.environment
    if not (environment.kind.is_installed and environment.source.is_on_disk and attempt.diagnosed.is_at_least("error")):
        return False
    searches = (fix.actions[0] for fix in fixes_of(cause, attempt.context))
    moves = (move for search in searches if isinstance(search, FindVersions) for move in search.moves)
    return any(move.package is cause.impact.package and move.direction is not Direction.OLDER for move in moves)
