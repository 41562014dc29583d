"""Checks the ways to fix one finding, and says of each whether it works."""

from collections.abc import Callable, Sequence, Set
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidName, canonicalize_name

from envaudit._diagnosis.causes.files.clobbered_file import ClobberedFile
from envaudit._diagnosis.evidence.major_versions import goes_back_a_major_version
from envaudit._fixes.actions.packages import Install
from envaudit._fixes.dependencies import DependencyEdge, dependency_edges
from envaudit._fixes.fix import Action, CannotCheck, can_be_done
from envaudit._fixes.installers.base import split_requirement
from envaudit._fixes.installers.choice import is_condas
from envaudit._fixes.losses import (
    dropped_modules,
    lost_modules,
    major_downgrades,
    modules_lost_by_removal,
    removed_by,
    undeclared_need,
)
from envaudit._fixes.repairs import wheels_needed
from envaudit._model.package import Package
from envaudit._model.report import Severity
from envaudit._model.text import some_of
from envaudit._packaging.origin_search import UnknownOrigin
from envaudit._packaging.releases import ResolveRequest
from envaudit._pipeline import DiagnosedFinding, ScanResult
from envaudit._planning.difference import Difference, difference, keys_of_parties
from envaudit._planning.dry_run import DryRun
from envaudit._planning.fetcher import NoSuchVersion

NO_COMMAND = "no command does that here"
FINDING_STAYS = "the finding stays"
AWAITS_DRY_RUN = "its dry run is yet to be made"


class Proposal(Struct, frozen=True):
    """Actions that are to be checked by a dry run."""

    label: str
    actions: Sequence[Action]
    # They only put back what should be there, and so cannot be to blame for an error.
    restores: bool = False
    bypass_cache: bool = False
    searched: Package | None = None  # the package of which a search has found this other version


class Outcome(Struct, frozen=True, kw_only=True):
    actions: Sequence[Action]
    proposal: Proposal | None = None  # None if there was no dry run, and none is due
    rejection: str | None = None  # why it must not go into the plan
    not_checked: str | None = None  # why there was no dry run
    after: ScanResult | None = None
    uncovered: Sequence[DiagnosedFinding] = ()  # findings that could not be seen before, and that the plan must fix too
    unmet: Sequence[DependencyEdge] = ()
    leaving: Sequence[Package] = ()  # the packages that the dry run took away, or replaced by another version
    arriving: Sequence[Package] = ()
    note: str | None = None  # what the user gives up by it
    drops_subpackages: bool = False  # so that a fix without that loss is worth a few more tries
    is_unavailable: bool = False  # it is rejected since the index has no such wheel
    is_unfinished: bool = False  # it fixes the finding, and is rejected only for those that it uncovers
    lacks_a_wheel: bool = False  # it works only if the installer can build one, or find one elsewhere
    is_partial: bool = False  # it is needed, but not enough


class Attempt:
    """One finding, in the target as the steps so far leave it."""

    def __init__(
        self,
        diagnosed: DiagnosedFinding,
        scan: ScanResult,
        threshold: Severity,
        dry_run: DryRun,
        veto: Callable[[Sequence[Action]], str | None] = lambda actions: None,
        settled: Set[str] = frozenset(),
    ) -> None:
        self.diagnosed = diagnosed
        self.scan = scan
        self.context = scan.context
        self.original = dry_run.start.context  # commands are written for the target as it really is
        self.dry_run = dry_run
        self.fetcher = dry_run.fetcher
        self.jars = dry_run.jars
        self.threshold = threshold
        self.veto = veto  # has the last word on actions that work here
        self.settled = settled  # the packages whose versions an unfinished fix has chosen, and which must keep them
        self.only_proposes = False  # the caller makes the dry runs, for several attempts at once
        self.tried: dict[str, Outcome] = {}
        self.obstacle: str | None = None  # why a search could not be carried through
        self.unknown_origins: dict[str, str] = {}  # why each of these packages was left as it is

    def check(
        self,
        label: str,
        actions: Sequence[Action],
        *,
        restores: bool = False,
        bypass_cache: bool = False,
        searched: Package | None = None,
    ) -> Outcome:
        """The arguments are those of a `Proposal`."""
        if label in self.tried:
            return self.tried[label]
        if rejection := self._why_not_possible(actions):
            return Outcome(actions=actions, rejection=rejection)
        proposal = Proposal(label, actions, restores, bypass_cache, searched)
        if rejection := self._plain_rejection(actions):
            outcome = Outcome(actions=actions, rejection=rejection)
        elif self.only_proposes:
            return Outcome(actions=actions, proposal=proposal, rejection=AWAITS_DRY_RUN)
        else:
            outcome = self._run_dry(proposal)
        self.record(label, outcome)
        return outcome

    def record(self, label: str, outcome: Outcome) -> None:
        self.tried[label] = outcome
        if outcome.rejection:
            # A whole simulation is too large to keep for each candidate that has failed.
            self.tried[label] = Outcome(
                actions=outcome.actions, rejection=outcome.rejection, is_unavailable=outcome.is_unavailable
            )
        cause = self.diagnosed.cause
        success = "it adds no errors" if cause and not cause.is_provable else "it works"
        result = f"not checked: {outcome.not_checked}" if outcome.not_checked else success
        self.fetcher.budget.say(f"trying {label}: {outcome.rejection or result}")

    def verdict(self, proposal: Proposal, change: Difference) -> Outcome:
        """What the dry run shows of the proposal on this machine."""
        # A package whose metadata was lost could not state its requirements before.
        unmet = () if proposal.restores else change.unmet
        is_unfinished = False
        rejection = self._why_unfixed(proposal, change)
        if rejection is None:
            rejection = f"{unmet[0].by.label} requires {unmet[0].text}" if unmet else self._loss(change)
            if change.new_findings and not proposal.restores:
                is_unfinished = rejection is None
                rejection = f"then {change.new_findings[0].finding.message}"
        dropped = self._dropped_subpackages(change) if is_unfinished or not rejection else None
        return Outcome(
            actions=proposal.actions,
            proposal=proposal,
            rejection=rejection,
            after=change.after,
            uncovered=change.new_findings,
            unmet=unmet,
            leaving=change.leaving,
            arriving=change.arriving,
            note=dropped,
            drops_subpackages=dropped is not None,
            is_unfinished=is_unfinished,
        )

    def note(self, unknown: UnknownOrigin) -> None:
        self.unknown_origins[unknown.key] = str(unknown)

    def assume(self, actions: Sequence[Action], reason: str) -> Outcome:
        """An outcome without a dry run."""
        rejection = self._why_not_possible(actions) or self._plain_rejection(actions)
        if rejection:
            return Outcome(actions=actions, rejection=rejection, not_checked=reason)
        return self._unchecked(actions, reason)

    def _why_not_possible(self, actions: Sequence[Action]) -> str | None:
        """A command can be written only once it is known where its packages must come from."""
        try:
            with suppress(CannotCheck):
                self.fetcher.require_index()
                for requirement in wheels_needed(self.context, actions):
                    self.fetcher.prove_origin(split_requirement(requirement)[0])
        except UnknownOrigin as unknown:
            self.note(unknown)
            return str(unknown)
        return None if can_be_done(actions, self.original) else NO_COMMAND

    def _unchecked(self, actions: Sequence[Action], reason: str) -> Outcome:
        is_from_conda = any(isinstance(one, Install) and is_condas(self.context, one.beside) for one in actions)
        if is_from_conda and removed_by(actions):
            return Outcome(actions=actions, rejection=reason)  # conda may have nothing to put in the package's place
        lacking = next(filter(self._is_known_to_lack, wheels_needed(self.context, actions)), None)
        if lacking is None:
            return Outcome(actions=actions, not_checked=reason)
        reason = f"the index has no wheel of {lacking} for this platform"
        if removed_by(actions):
            return Outcome(actions=actions, rejection=reason)  # the removal alone would leave things worse
        return Outcome(actions=actions, not_checked=reason, lacks_a_wheel=True)

    def _is_known_to_lack(self, requirement: str) -> bool:
        """The text comes from the target, and only a well-formed name and specifier may go before uv."""
        key, specifier = split_requirement(requirement)
        try:
            request = ResolveRequest(
                requirements=[canonicalize_name(key, validate=True) + str(SpecifierSet(specifier))],
                with_dependencies=False,
            )
            return self.fetcher.resolve(request) is None
        except (CannotCheck, InvalidName, InvalidSpecifier):
            return False

    def _run_dry(self, proposal: Proposal) -> Outcome:
        actions = proposal.actions
        try:
            after = self.dry_run.after(self.scan, actions, proposal.bypass_cache)
        except CannotCheck as reason:
            return self._unchecked(actions, str(reason))
        except NoSuchVersion as reason:
            return Outcome(actions=actions, rejection=str(reason), is_unavailable=True)
        outcome = self.verdict(proposal, difference(self.scan, after, self.threshold))
        return outcome if outcome.rejection else replace(outcome, rejection=self.veto(actions))

    def _why_unfixed(self, proposal: Proposal, change: Difference) -> str | None:
        after, package = change.after, proposal.searched
        if after.current(self.diagnosed, self.threshold):
            return FINDING_STAYS
        if package is None:
            return None
        # A version can hide the fault from us without fixing it, by loading the module later or by having none.
        if self.diagnosed.is_at_least("warning") and self._stays_as_a_warning(after):
            return f"{FINDING_STAYS}, as a warning"
        # It may have moved its native code to a part of its own, as polars has to polars-runtime-32.
        parts = [new for new in change.arriving if f"{new.key}-".startswith(f"{package.key}-")]
        had_native_code = bool(parts and self.context.environment.files_of(package))
        if had_native_code and not any(map(after.context.environment.files_of, parts)):
            return "that version has no native code"
        return None

    def _stays_as_a_warning(self, after: ScanResult) -> bool:
        """Two packages that overwrite each other may only have changed places."""
        if after.current(self.diagnosed, "warning"):
            return True
        rule, parties = self.diagnosed.finding.rule, keys_of_parties(self.diagnosed, self.context)
        alike = (found for found in after.at_least("warning") if found.finding.rule == rule == ClobberedFile.id)
        return any(keys_of_parties(found, after.context) == parties for found in alike)

    def _loss(self, change: Difference) -> str | None:
        """What the user would lose, and must not, if the one set of packages made way for the other."""
        for old, new in change.changes_of_version:
            if not self._is_for_error and goes_back_a_major_version(old.version, f"=={new.version}"):
                return _not_for_a_warning(old)
            absent = undeclared_need(change.after.context, new)
            if absent and not undeclared_need(self.context, old):
                return f"{new.label} imports {absent}, which is not installed"
        lost = lost_modules(self.context, change.leaving, change.arriving, self._is_for_error, self._failing_package)
        return _import_loss(lost)

    def _dropped_subpackages(self, change: Difference) -> str | None:
        """Nearly every step back, such as that to NumPy 1, drops some, so they do not rule out the fix of an error."""
        notes = []
        for old, new in change.changes_of_version:
            modules = dropped_modules(self.context, old, change.arriving)
            if names := [module.name for module in modules if module.is_package]:
                notes.append(f"{new.label} has no {some_of(names)}")
        return "; ".join(notes) or None

    def _plain_rejection(self, actions: Sequence[Action]) -> str | None:
        """What speaks against the actions even without a dry run."""
        if not self._is_for_error and (downgraded := major_downgrades(self.context, actions)):
            return _not_for_a_warning(downgraded[0])
        removed = removed_by(actions)
        if not removed:
            return None
        staying: set[str] = set()
        for package in self.context.environment.packages:
            if package not in removed:
                staying.update(package.aliases)
        for edge in dependency_edges(self.context):
            if edge.installed in removed and edge.by not in removed and edge.wanted.name not in staying:
                return f"{edge.by.label} requires {edge.text}"
        return _import_loss(modules_lost_by_removal(self.context, actions, self._is_for_error, self._failing_package))

    @property
    def _is_for_error(self) -> bool:
        return self.diagnosed.is_at_least("error")

    @property
    def _failing_package(self) -> Package | None:
        """The package that cannot be loaded. One that was overwritten may work in part, and is not given up."""
        cause = self.diagnosed.cause
        return cause.impact.package if cause and cause.effect.always_fails else None


def _import_loss(modules: Sequence[str]) -> str | None:
    return f"then {some_of(modules)} could no longer be imported" if modules else None


def _not_for_a_warning(package: Package) -> str:
    return f"only an error is worth taking {package.label} back a major version"
