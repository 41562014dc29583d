"""A finding that may explain an error, with what ties it to the failing process."""

from enum import IntEnum, auto

from msgspec import Struct

from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.causes.files.clobbered_file import ClobberedFile
from envaudit._diagnosis.traits import Effect, Message
from envaudit._explain.loading import Loading
from envaudit._model.java import Artifact
from envaudit._model.package import Package
from envaudit._model.report import Finding


class Tie(IntEnum):
    """How closely the text ties a finding to the failing process."""

    NONE = auto()  # the text shows which packages were in use, and the finding is about others
    UNKNOWN = auto()
    DEPENDENCY = auto()  # one of those packages, or something that they require
    PACKAGE = auto()  # the package in which the failure happened
    FILE = auto()  # a file that was being loaded or run at that moment


class Suspect(Struct, frozen=True):
    finding: Finding
    cause: Cause | None = None  # None for a rule that reports no cause, as most policies do
    loading: Loading | None = None  # None for the message of a single load, which has no stack
    tie: Tie = Tie.UNKNOWN

    @property
    def is_required(self) -> bool:
        return self.cause is not None and self.cause.impact.role == "required"

    def can_lead_to(self, message: Message) -> bool:
        return self.cause is None or self.cause.can_lead_to(message)


def tie_of(cause: Cause | None, loading: Loading) -> Tie:
    if cause is None:
        return Tie.UNKNOWN
    if not loading.mapped_paths.isdisjoint([*cause.impact.files, *cause.impact.roots]):
        return Tie.FILE
    owners = _owners(cause, loading)
    if not owners.isdisjoint(loading.innermost_packages):
        return Tie.PACKAGE
    if loading.has_crashed and not loading.innermost_packages and loading.native_package in owners:
        return Tie.PACKAGE
    lack = loading.clues.lack if cause.effect is Effect.UNUSABLE_FILE or cause.id == ClobberedFile.id else None
    if lack and not owners.isdisjoint(loading.providers(lack.owner.partition(".")[0])):
        return Tie.PACKAGE
    if any(map(loading.is_in_use, owners)):
        return Tie.DEPENDENCY
    is_in_python_packages = owners and not any(isinstance(owner, Artifact) for owner in owners)
    return Tie.NONE if is_in_python_packages and loading.innermost_packages else Tie.UNKNOWN


def has_all_parties_in_use(cause: Cause, loading: Loading) -> bool:
    """Two copies do no harm until both are loaded."""
    return all(map(loading.is_in_use, _owners(cause, loading)))


def _owners(cause: Cause, loading: Loading) -> set[Package]:
    impact, environment = cause.impact, loading.context.environment
    owners = {owner for path in (*impact.files, *impact.roots) for owner in environment.owners_at(path)}
    return owners | {impact.package} if impact.package else owners
