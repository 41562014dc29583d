"""Holds a scan to an error that the user has seen, which proves more than the files can."""

from collections.abc import Hashable, Sequence

from msgspec.structs import replace

from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.causes.reported.reported_error import ReportedError
from envaudit._diagnosis.context import AuditContext
from envaudit._model.usage import Usage

BEING_LOADED = "the error shows that it was being loaded"


def with_witnessed(causes: Sequence[Cause], witnessed: Sequence[Cause], context: AuditContext) -> list[Cause]:
    """`witnessed` has the causes of that error, as they were found in the target before any fix."""
    reported = (cause.as_it_stands(context) for cause in witnessed if isinstance(cause, ReportedError))
    raised = [_raised(cause) if any(_is_like(cause, other) for other in witnessed) else cause for cause in causes]
    return [*raised, *filter(None, reported)]


def _is_like(cause: Cause, witnessed: Cause) -> bool:
    """Another version has other files, so those count only where there is no package to go by."""
    if _subject(cause) != _subject(witnessed):
        return False
    if cause.impact.usage.severity_rank > witnessed.impact.usage.severity_rank:
        return False  # this version loads the file less readily, as after it has learnt to ask the processor first
    if cause.missing and witnessed.missing and set(cause.missing).isdisjoint(witnessed.missing):
        return False
    have_a_file_in_common = not set(cause.impact.files).isdisjoint(witnessed.impact.files)
    return have_a_file_in_common or cause.impact.package is not None


def _subject(cause: Cause) -> Hashable:
    return cause.id, *(package and package.key for package in (cause.impact.package, cause.provider))


def _raised(cause: Cause) -> Cause:
    usage = Usage("required", BEING_LOADED, cause.impact.usage.source, is_witnessed=True)
    return replace(cause, impact=replace(cause.impact, usage=usage, proven=True))
