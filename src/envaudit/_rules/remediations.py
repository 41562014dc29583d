"""Writes the fixes of a finding for a report: a cause's typed fixes, or the `fix:` lines of any other rule."""

from collections.abc import Iterator, Sequence

from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.context import AuditContext
from envaudit._fixes import suggestions_for
from envaudit._fixes.actions.search import FindVersions
from envaudit._fixes.fix import Fix, edits_in_words, manual, one_command
from envaudit._fixes.shell_choice import shell_for
from envaudit._model.report import Remediation, Severity
from envaudit._model.text import printable
from envaudit._rules.language.rule import Line
from envaudit._rules.subjects.base import Record
from envaudit._rules.subjects.fix_fields import INSTALLER_FIELDS, EditInWords
from envaudit._rules.system_packages import for_all_errors


def fixes_of(cause: Cause, context: AuditContext) -> list[Fix]:
    """The list that `scan` prints and `fix` checks."""
    is_fatal = cause.effect.always_fails and cause.impact.role == "required" and not cause.is_about_java
    suggest = suggestions_for(cause, context)
    first, last = (suggest.delete_leftovers(), suggest.successor()) if is_fatal else ((), ())
    return [*_range_to_narrow(cause, context), *first, *cause.fixes(context), *last]


def remediations_for(cause: Cause, context: AuditContext, severity: Severity) -> list[Remediation]:
    remediations = []
    has_definite_fix = False  # `fix` would most likely stop at it, and never search
    fixes = [fix for fix in fixes_of(cause, context) if not fix.is_tentative]
    owes_pointer = severity != "note" and any(isinstance(fix.actions[0], FindVersions) for fix in fixes)
    for fix in fixes:
        is_search = isinstance(fix.actions[0], FindVersions)
        if owes_pointer and (is_search or fix.is_a_guess) and not has_definite_fix:
            remediations.append(_pointer_to_fix_command(severity))
            owes_pointer = False
        if is_search:
            continue
        if fix.changes_packages and suggestions_for(cause, context).costs_too_much(fix.actions, severity == "error"):
            continue
        has_definite_fix |= not (fix.is_last_resort or fix.leaves_version_open)
        remediations.append(remediation_of(fix, cause, context))
    return remediations


def remediation_of(fix: Fix, cause: Cause, context: AuditContext) -> Remediation:
    title, actions = printable(fix.title), for_all_errors(fix.actions, cause, context)
    if command := one_command(actions, context):
        return Remediation(title, shell_for(context, actions).line(command))
    if edits := edits_in_words(actions, context):
        return Remediation(f"{title}:\n{printable(edits)}")
    return Remediation(title)


def remediations_from_lines(lines: Sequence[Line], record: Record, severity: Severity) -> list[Remediation]:
    remediations = []
    for line in lines:
        if severity == "error" or not _goes_back_a_major_version(line, record):
            remediations.append(_remediation_from_line(line, record))
    return remediations


def uses_an_installer(line: Line) -> bool:
    return line.command is not None and not INSTALLER_FIELDS.keys().isdisjoint(line.command.fields)


def _remediation_from_line(line: Line, record: Record) -> Remediation:
    summary = line.text.render(record)
    if line.command is None or not line.command.has_values(record):
        return Remediation(summary)
    values = [record.values(field)[0] for field in line.command.fields]
    if edits := [value for value in values if isinstance(value, EditInWords)]:
        return Remediation(f"{summary}:\n{printable('; '.join(edits))}")
    return Remediation(summary, line.command.render(record))


def _goes_back_a_major_version(line: Line, record: Record) -> bool:
    if line.command is None or not uses_an_installer(line) or not isinstance(record.item, Cause):
        return False
    from envaudit._rules.subjects.fix_values import FixValues  # a healthy scan is spared the installers

    return any(map(FixValues(record.item, record.context).goes_back_a_major_version, line.command.fields))


def _pointer_to_fix_command(severity: Severity) -> Remediation:
    flag = " --fail-on warning" if severity == "warning" else ""
    return Remediation(f"run `envaudit fix{flag}` on this target: it tries other versions, and names one that fits")


def _range_to_narrow(cause: Cause, context: AuditContext) -> Iterator[Fix]:
    """Under `--resolution`, a wheel that does not fit what it requires has declared too wide a range."""
    resolution = context.environment.source.resolution
    if resolution and cause.impact.package and cause.provider and not cause.published_package(context):
        wanted = suggestions_for(cause, context).declared_requirement or cause.provider.name
        change = "raise its lower bound" if resolution == "lowest" else "give it an upper bound"
        yield manual(f"the requirement {wanted} admits {cause.provider.label}: {change}")
