"""Decides which findings explain a crash. Its text names nothing that is missing, so only the stack can tell."""

from collections.abc import Sequence

from envaudit._diagnosis.causes.files.clobbered_file import ClobberedFile
from envaudit._diagnosis.causes.files.cpu_too_old import CPU_REFUSED, CpuTooOld
from envaudit._diagnosis.causes.python.pybind11_too_old import Pybind11TooOld
from envaudit._diagnosis.messages import BUILDS_DIFFER, ILLEGAL_INSTRUCTION, REGISTERED_TWICE, UNKNOWN_ERROR
from envaudit._explain.catalogue import causes_of
from envaudit._explain.hardware import CRASHED, is_met_by_this_host
from envaudit._explain.loading import Loading
from envaudit._explain.suspects import Suspect, Tie, has_all_parties_in_use
from envaudit._explain.symptoms import Symptom
from envaudit._model.cpu import V2, Extension
from envaudit._model.report import SEVERITIES


def is_placed_by_its_stack(symptom: Symptom) -> bool:
    return symptom.is_crash or symptom.kind in (CPU_REFUSED, BUILDS_DIFFER, REGISTERED_TWICE, UNKNOWN_ERROR)


def explaining_by_stack(symptom: Symptom, suspects: Sequence[Suspect]) -> list[Suspect]:
    fitting = [suspect for suspect in candidates(symptom, suspects) if _may_have_struck(symptom, suspect)]
    closest = max((suspect.tie for suspect in fitting), default=Tie.NONE)
    fitting = [suspect for suspect in fitting if suspect.tie is closest]
    if closest is Tie.UNKNOWN:
        return _the_only_one(fitting)
    if symptom.kind in (ILLEGAL_INSTRUCTION, CPU_REFUSED):
        # A processor that lacks any of the extensions lacks the newest.
        newest = max(map(_need, fitting), default=0)
        fitting = [suspect for suspect in fitting if _need(suspect) == newest]
    worst = min(map(_rank, fitting), default=0)
    return [suspect for suspect in fitting if _rank(suspect) == worst]


def candidates(symptom: Symptom, suspects: Sequence[Suspect]) -> list[Suspect]:
    """The findings that can lead to such an error, unless the text shows that their packages were not in use."""
    able = (one for one in suspects if one.finding.rule in causes_of(symptom.kind) and one.can_lead_to(symptom.kind))
    return [one for one in able if one.tie is Tie.FILE or (one.tie is not Tie.NONE and one.finding.severity != "note")]


def _may_have_struck(symptom: Symptom, suspect: Suspect) -> bool:
    cause, tie, loading = suspect.cause, suspect.tie, suspect.loading
    if cause is None or loading is None:
        return False
    if symptom.kind is UNKNOWN_ERROR and isinstance(cause, ClobberedFile):
        return _lacks_what_was_overwritten(cause, loading)
    if symptom.kind is UNKNOWN_ERROR:
        # Any bug raises an exception, so only a finding that is sure to stop this very import explains one.
        return cause.effect.always_fails and (tie is Tie.FILE or (tie is Tie.PACKAGE and suspect.is_required))
    if cause.impact.package is None and len(cause.impact.files) > 1 and not has_all_parties_in_use(cause, loading):
        return False
    if isinstance(cause, Pybind11TooOld) and loading.was_importing:
        return False  # it does harm only once an array is passed
    if tie is Tie.FILE:
        return True
    if tie is not Tie.PACKAGE and loading.files and symptom.is_crash:
        return False  # the stack shows where it crashed, and that is elsewhere
    if isinstance(cause, CpuTooOld) and symptom.kind is ILLEGAL_INSTRUCTION and _is_far_fetched(cause, suspect):
        return False
    if tie is Tie.UNKNOWN:
        return suspect.is_required and (
            loading.context.environment.application is None or bool(cause.impact.usage.imports)
        )
    return suspect.is_required or (tie is Tie.PACKAGE and not (loading.files and cause.effect.always_fails))


def _lacks_what_was_overwritten(cause: ClobberedFile, loading: Loading) -> bool:
    """Python has sought a name in a package whose extension module is now another package's."""
    lack, loser = loading.clues.lack, cause.impact.package
    if lack is None or loser is None or loser not in loading.providers(lack.owner.partition(".")[0]):
        return False
    is_a_packages_wish = loading.raising_package is not None and loading.is_raised_for(lack.name)
    if not is_a_packages_wish and not any(loading.context.packages.code(loser).naming(lack.name)):
        return False  # it may be the user's slip
    modules = (file for files in loading.context.environment.extension_modules.values() for file in files)
    return any(file.path in cause.impact.files for file in modules)


def _is_far_fetched(cause: CpuTooOld, suspect: Suspect) -> bool:
    """Nearly every processor has x86-64-v2, so a need for it is no explanation unless the stack is in its package."""
    is_guessed = cause.cpu == CRASHED and suspect.tie < Tie.PACKAGE
    return is_guessed and cause.extension in V2 and is_met_by_this_host(Extension(cause.extension))


def _the_only_one(suspects: list[Suspect]) -> list[Suspect]:
    """With nothing to say what the program imports, a finding is named only if it has no rival."""
    return suspects if len(suspects) == 1 else []


def _need(suspect: Suspect) -> int:
    cause = suspect.cause
    return list(Extension).index(Extension(cause.extension)) if isinstance(cause, CpuTooOld) else 0


def _rank(suspect: Suspect) -> int:
    return SEVERITIES.index(suspect.finding.severity)
