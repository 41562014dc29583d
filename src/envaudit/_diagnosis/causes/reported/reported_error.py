"""An error that the user has given to `fix`, and that no check of a scan foresees. `_explain` makes these."""

from collections.abc import Iterator
from typing import Self

from msgspec.structs import replace

from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.crossed_copies import crossings
from envaudit._diagnosis.evidence.int_lengths import has_int_lengths
from envaudit._diagnosis.evidence.type_registries import registries_of
from envaudit._diagnosis.traits import Effect
from envaudit._fixes import suggestions_for
from envaudit._fixes.actions.packages import ChangeVersion
from envaudit._fixes.actions.search import Direction, Move
from envaudit._fixes.fix import Fix, manual
from envaudit._model.package import Package


class ReportedError(Cause, frozen=True, kw_only=True):
    """One that only a person can fix. A subclass knows which change of packages may help."""

    id = "reported-error"
    effect = Effect.NONE

    summary: str = ""
    by_hand: str = ""  # what a person can do, if no package helps

    @property
    def is_provable(self) -> bool:
        return False

    def as_it_stands(self, context: AuditContext) -> Self | None:
        """The same error in the target as a fix would leave it. None if it is gone, or for all we know may be."""
        before = [self.impact.package, self.provider]
        after = [package and context.environment.package_named(package.key) for package in before]
        if any(old and not new for old, new in zip(before, after, strict=True)):
            return None
        now = replace(self, impact=replace(self.impact, package=after[0]), provider=after[1])
        return now if now.still_holds(context, has_moved=_labels(before) != _labels(after)) else None

    def still_holds(self, context: AuditContext, has_moved: bool) -> bool:
        return not has_moved

    def fixes(self, context: AuditContext) -> Iterator[Fix]:
        yield from self.package_fixes(context)
        yield manual(self.by_hand)

    def package_fixes(self, context: AuditContext) -> Iterator[Fix]:
        yield from ()


class SuspectedBug(ReportedError, frozen=True, kw_only=True):
    """In the failing package, which another release may not have."""

    may_go_back: bool = False  # it fails as it is imported, so the user's code can hardly be to blame

    def package_fixes(self, context: AuditContext) -> Iterator[Fix]:
        # This is a guess, so it must not put at risk a package that works.
        if package := self.published_package(context):
            move = Move(package, None if self.may_go_back else Direction.NEWER, is_a_guess=True)
            yield from suggestions_for(self, context).find_versions(move)


class UnmetRequirement(ReportedError, frozen=True, kw_only=True):
    """Of the failing package, on the provider."""

    requirement: str

    def package_fixes(self, context: AuditContext) -> Iterator[Fix]:
        action = ChangeVersion((self.requirement,), self.provider, is_required=True)
        yield Fix(f"install {self.requirement}, as {self.failing} asks", [action])
        yield from SuspectedBug(impact=self.impact).package_fixes(context)


class ProvableError(ReportedError, frozen=True, kw_only=True):
    """The files show whether another version has it too, so either side may move."""

    is_assumed: bool = False  # the text does not show that this is what went wrong

    @property
    def is_provable(self) -> bool:
        return not self.is_assumed

    def still_holds(self, context: AuditContext, has_moved: bool) -> bool:
        return self.is_shown_by_files(context)

    def is_shown_by_files(self, context: AuditContext) -> bool:
        raise NotImplementedError

    def package_fixes(self, context: AuditContext) -> Iterator[Fix]:
        suggest = suggestions_for(self, context)
        parties = [one for one in (self.impact.package, self.provider) if one and context.environment.is_published(one)]
        yield from suggest.reinstall_if_altered()
        if parties:
            yield from suggest.meet_requirements()
            yield from suggest.find_versions(*map(Move, parties))


class ReplacedFile(ProvableError, frozen=True, kw_only=True):
    """The failing file is not the one that its package installed."""

    def is_shown_by_files(self, context: AuditContext) -> bool:
        return suggestions_for(self, context).is_altered

    def package_fixes(self, context: AuditContext) -> Iterator[Fix]:
        yield suggestions_for(self, context).reinstall(f"reinstall {self.failing}")


class ExportedRuntime(ProvableError, frozen=True, kw_only=True):
    exported: tuple[str, ...]  # the symbols that the failing package exports, and must not

    def is_shown_by_files(self, context: AuditContext) -> bool:
        own = context.libraries.owned_by([self.impact.package])
        return any(binary.defines(set(self.exported)) for _, binary in own)


class IntLengths(ProvableError, frozen=True, kw_only=True):
    """The failing package was compiled without PY_SSIZE_T_CLEAN."""

    def is_shown_by_files(self, context: AuditContext) -> bool:
        own = context.libraries.owned_by([self.impact.package])
        return any(file.module and has_int_lengths(binary) for file, binary in own)

    def package_fixes(self, context: AuditContext) -> Iterator[Fix]:
        if package := self.published_package(context):
            suggest = suggestions_for(self, context)
            yield from suggest.find_versions(Move(package, Direction.NEWER))
            yield from suggest.successor()


class CrossedCopies(ProvableError, frozen=True, kw_only=True):
    """The failing package gets some of the provider's bundled libraries in place of its own."""

    def is_shown_by_files(self, context: AuditContext) -> bool:
        failing, earlier = self.impact.package, self.provider
        return failing is not None and earlier is not None and any(crossings(context, earlier, failing))

    def package_fixes(self, context: AuditContext) -> Iterator[Fix]:
        if package := self.published_package(context):
            yield from suggestions_for(self, context).find_versions(Move(package))


class SeparateRegistries(ProvableError, frozen=True, kw_only=True):
    """The failing package builds on the provider's types, and looks for them in another registry."""

    def is_shown_by_files(self, context: AuditContext) -> bool:
        own, others = (registries_of(context.environment.files_of(one)) for one in (self.impact.package, self.provider))
        return own.isdisjoint(others)


def _labels(packages: list[Package | None]) -> list[str]:
    return [package.label for package in packages if package]
