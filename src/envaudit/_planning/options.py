"""Checks the fixes of a finding's cause, in the order in which `scan` prints them."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from envaudit._diagnosis.cause import Cause
from envaudit._fixes.actions.artifacts import AddArtifact
from envaudit._fixes.actions.binaries import ClearExecutableStack
from envaudit._fixes.actions.packages import AddExtra, AddSystemPackages, Install, InstallSuccessor, Reinstall
from envaudit._fixes.fix import Fix
from envaudit._planning import package_options
from envaudit._planning.artifact_versions import other_versions
from envaudit._planning.attempt import Attempt, Outcome
from envaudit._planning.system_packages import add_system_packages
from envaudit._rules.remediations import fixes_of


def outcomes(attempt: Attempt) -> Iterator[Outcome]:
    """Each is worked out only when it is asked for."""
    cause = attempt.diagnosed.cause
    # The maker of a wheel must fix its build, which no action here can do.
    if cause is None or not attempt.context.environment.kind.is_installed:
        return
    fixes = [fix for fix in fixes_of(cause, attempt.context) if not fix.is_last_resort]
    for leaves_version_open, in_a_row in groupby(fixes, key=lambda fix: fix.leaves_version_open):
        if leaves_version_open:
            yield from package_options.change_versions(attempt, cause, [fix.actions[0] for fix in in_a_row])
        else:
            yield from _check_each(attempt, cause, list(in_a_row))
    if cause.is_about_java:
        additions = [action.artifact for fix in fixes for action in fix.actions if isinstance(action, AddArtifact)]
        yield from other_versions(attempt, cause, additions)


def starts_with_an_installation(attempt: Attempt) -> bool:
    """Whether the first fix to be checked installs a package, or another version of one."""
    cause = attempt.diagnosed.cause
    fixes = fixes_of(cause, attempt.context) if cause and not cause.is_about_java else ()
    first = next((fix for fix in fixes if not fix.is_last_resort), None)
    return first is not None and first.actions[0].step_name == "install"


def _check_each(attempt: Attempt, cause: Cause, fixes: Sequence[Fix]) -> Iterator[Outcome]:
    for fix in fixes:
        for outcome in _check(attempt, cause, fix):
            # A dry run may show that a fix does more than was known of it.
            is_partial = outcome.is_partial or (fix.is_partial and outcome.after is None)
            yield replace(outcome, note=fix.note or outcome.note, is_partial=is_partial)


def _check(attempt: Attempt, cause: Cause, fix: Fix) -> Iterator[Outcome]:
    first, last = fix.actions[0], fix.actions[-1]
    if isinstance(first, Reinstall):
        yield from package_options.restore(attempt, cause, first)
    elif isinstance(first, AddExtra):
        yield from package_options.add_extra(attempt, cause, first, is_likely=not fix.is_tentative)
    elif isinstance(first, Install):
        yield from package_options.add_requirements(attempt, cause, first, then=fix.actions[1:])
    elif isinstance(last, InstallSuccessor):
        yield from package_options.add_requirements(attempt, cause, last, first=fix.actions[:-1])
    elif isinstance(first, AddSystemPackages) and not isinstance(last, ClearExecutableStack):
        yield add_system_packages(attempt, cause, first)
    else:
        label = " and ".join(action.describe(attempt.context).partition("\n")[0] for action in fix.actions)
        yield attempt.check(label, fix.actions)
