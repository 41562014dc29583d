"""The record of a root cause: what fails, how much that matters, and the evidence."""

import posixpath
from collections.abc import Hashable, Iterable, Sequence
from typing import ClassVar, Self

from msgspec import Struct
from msgspec.structs import replace

from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.traits import Effect, Message
from envaudit._fixes.fix import Fix
from envaudit._model.environment import NativeFile
from envaudit._model.java import Artifact, is_in_archive
from envaudit._model.load import MappedBinary
from envaudit._model.package import Package
from envaudit._model.usage import Role, Usage


class FilePath(str):
    """A path in the tree, which each part of a report spells in its own way."""


class Symbol(str):
    """A raw symbol name, which messages show demangled."""


def paths(items: Iterable[str]) -> tuple[FilePath, ...]:
    return tuple(map(FilePath, dict.fromkeys(items)))


def chain_to(mapped: MappedBinary) -> tuple[FilePath, ...]:
    """From the file at which loading started to this one."""
    return paths(step.binary.path for step in reversed(mapped.chain))


def symbols(items: Iterable[str]) -> tuple[Symbol, ...]:
    return tuple(map(Symbol, sorted(set(items))))


class Impact(Struct, frozen=True):
    """Who fails, and how much that matters."""

    usage: Usage
    package: Package | None
    files: tuple[FilePath, ...]
    chain: tuple[FilePath, ...] = ()  # from the root to the first failing file
    proven: bool = True
    roots: tuple[FilePath, ...] = ()  # the modules and programs that it breaks

    @property
    def role(self) -> Role:
        return self.usage.role

    @property
    def owner_or_files(self) -> Hashable:
        """The failing package, or the failing files if no package owns them."""
        return self.package or self.files


def impact_on(file: NativeFile, usage: Usage, proven: bool = True) -> Impact:
    return Impact(usage, file.owner, paths([file.path]), proven=proven)


class Cause(Struct, frozen=True, kw_only=True):
    """A subclass adds its evidence as attributes, which its rule in `rules/` turns into words."""

    id: ClassVar[str]  # also that of its rule
    effect: ClassVar[Effect]
    can_explain: ClassVar[tuple[Message, ...]] = ()  # the messages that it can lead to, beyond those of its effect
    proven_by: ClassVar[tuple[Message, ...]] = ()  # the messages that nothing else can lead to

    impact: Impact
    provider: Package | None = None
    missing: tuple[str, ...] = ()
    related: tuple[FilePath, ...] = ()
    # Set this in a check that is newer than a release of its rule. If the cause joins a finding which that release
    # gave too, it then leaves the fingerprint as it was, and users' baselines still hide the finding.
    is_addition: bool = False
    without_additions: "Cause | None" = (
        None  # what the fingerprint is taken from, where causes of both kinds are joined
    )

    def key(self) -> Hashable:
        """Causes with equal keys are one finding."""
        # Files that no package owns may have nothing to do with each other. They are one finding only if they involve
        # the same libraries or, where none is known, lack the same names.
        evidence = None if self.impact.package else self.related or self.missing
        return self.impact.package, self.provider, self.impact.role == "unreached", evidence

    def fixes(self, context: AuditContext) -> Iterable[Fix]:
        """The best first. `scan` prints them as they are, and `fix` checks them in this order."""
        return ()

    def can_lead_to(self, message: Message) -> bool:
        """Override it where only some of a cause's forms lead to a message that its class declares."""
        return True

    @property
    def is_provable(self) -> bool:
        """Whether the files show when it is gone. Otherwise only running the program does."""
        return True

    @property
    def file(self) -> FilePath:
        """The first failing file."""
        return self.impact.files[0]

    @property
    def failing(self) -> str:
        """What fails: the package and its version, or else the first file's name."""
        return self.impact.package.label if self.impact.package else posixpath.basename(self.file)

    @property
    def is_about_java(self) -> bool:
        return isinstance(self.impact.package, Artifact) or isinstance(self.provider, Artifact)

    def is_in_archive(self, context: AuditContext) -> bool:
        """Whether the first failing file is inside a jar or another archive, where no command can change it."""
        return is_in_archive(context.environment.relative_path(self.file))

    def published_package(self, context: AuditContext) -> Package | None:
        """The failing package, if others built it. None means that the failing files are the user's own build."""
        return self.impact.package if context.environment.is_published(self.impact.package) else None

    @classmethod
    def merge(cls, causes: Sequence[Self]) -> Self:
        """Join causes with equal keys, which come sorted with the most severe first.

        Their lists are joined. Every single value comes from the first, so that the parts of a message fit together.
        """
        first = causes[0]
        lists: dict[str, tuple[object, ...]] = {
            name: tuple(dict.fromkeys(item for cause in causes for item in getattr(cause, name)))
            for name in cls.__struct_fields__
            if type(getattr(first, name)) is tuple
        }
        files = paths(file for cause in causes for file in cause.impact.files)
        roots = paths(root for cause in causes for root in cause.impact.roots)
        return replace(first, impact=replace(first.impact, files=files, roots=roots), **lists)
