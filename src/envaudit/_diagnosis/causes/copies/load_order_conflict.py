"""Two packages ship different libraries under one name.

The first to be imported wins, so `import a, b` may work while `import b, a` fails.
"""

import posixpath
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import takewhile
from typing import Annotated

from msgspec.structs import replace

from envaudit._diagnosis import messages
from envaudit._diagnosis.cause import Cause, FilePath, Impact, chain_to, paths, symbols
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.contested_libraries import Clash, LibraryUser, clashes, failures_after
from envaudit._diagnosis.problem import LoadProblem
from envaudit._diagnosis.registry import checks_environment
from envaudit._diagnosis.traits import Effect, Public
from envaudit._fixes import suggestions_for
from envaudit._fixes.actions.loader import preload
from envaudit._fixes.fix import Fix, manual
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.load import Failure, MissingSymbols, MissingVersions, Refusal
from envaudit._model.names import base_name, stem
from envaudit._model.usage import Usage
from envaudit._simulation.python.standard_library import wrappers_of

RUNTIMES = ("libstdc++", "libgcc_s")


class LoadOrderConflict(Cause, frozen=True, kw_only=True):
    """The package is the one that fails, and the provider is the package whose copy makes the difference."""

    id = "load-order-conflict"
    effect = Effect.DEPENDS_ON_ORDER
    can_explain = (
        messages.VERSION_NOT_FOUND,
        messages.SYMBOL_NOT_FOUND,
        messages.LIBRARY_NOT_FOUND,
        messages.TWO_COPIES,
        messages.INIT_FAILED,
        *messages.OF_TWO_BUILDS,
    )

    library: Annotated[str, Public("The name that has two providers")]
    fails_alone: Annotated[bool, Public("Whether the package needs the other's copy, and is not spoiled by it")]
    other_copy: Annotated[FilePath | None, Public("The other package's copy")] = None
    own_copy: Annotated[FilePath | None, Public("The failing package's copy")] = None
    first: Annotated[str | None, Public("What to import first, if some order works")]
    then: Annotated[str | None, Public("What to import after that")]
    reason: Annotated[str | None, Public("Why the other copy does not do, if it lacks no symbol")] = None
    more_victims: tuple[str, ...] = ()  # the other packages that fail after some copy of the same library
    removable: bool = True  # whether one could do without either of the two packages
    preload: str | None = None  # the absolute path of a copy that serves both, if it is loaded before anything else

    def key(self) -> Hashable:
        return frozenset((self.impact.package, self.provider))

    def fixes(self, context: AuditContext) -> Iterator[Fix]:
        suggest = suggestions_for(self, context)
        if self.first and self.then:
            yield manual(f"import {self.first} before {self.then}")
        if self.preload:
            yield Fix("have the newer copy loaded when the process starts", [preload(self.preload)])
        if self.fails_alone:
            title = f"install a copy of {self.library} for {self.failing} with the system's package manager"
            yield from suggest.from_system([self.library], title)
        else:
            yield from self._fixes_for_two_copies(context)
        yield from suggest.other_versions()

    def _fixes_for_two_copies(self, context: AuditContext) -> Iterator[Fix]:
        if context.machine.platform.os == "windows" and self.other_copy and not self.own_copy:
            other_copy = context.environment.typed_path(self.other_copy)
            yield manual(f"delete {other_copy}, so that both use the system's current copy")
        if self.more_victims:
            yield manual(f"use versions of all these packages that are built on the same version of {self.library}")
        elif self.impact.package and self.provider:
            both = f"{self.impact.package.name} and {self.provider.name}"
            if self.removable:
                yield manual(f"keep only one of {both}, or use builds for the same version of {self.library}")
            else:
                yield manual(f"use builds of {both} that are made for the same version of {self.library}")


def explain(problem: LoadProblem[Failure]) -> LoadOrderConflict | None:
    """A root that fails on its own loads after an unrelated package, whose copy of a library it then gets."""
    workaround, failure = problem.root_load.workaround, problem.failure
    if workaround is None or (isinstance(failure, MissingSymbols) and not failure.certain):
        return None
    helper, name = workaround.module, failure.name or workaround.library
    return LoadOrderConflict(
        impact=problem.impact(proven=False),
        provider=helper.owner,
        missing=_missing([failure]) or (name,),
        related=paths([helper.path]),
        library=base_name(name),
        fails_alone=True,
        first=_import_name(problem.context, helper),
        then=_import_name(problem.context, problem.root_load.file),
    )


@checks_environment
def check(context: AuditContext) -> Iterator[LoadOrderConflict]:
    """Roots that load on their own may fail once another package has loaded its copy of a library."""
    by_library = defaultdict(list)
    for clash in clashes(context):
        by_library[clash.library].append(clash)
    for clash, *more in by_library.values():
        conflict = _conflict(context, clash)
        yield _with_more_victims(context, conflict, clash.victim, more) if more else conflict


def _conflict(context: AuditContext, clash: Clash) -> LoadOrderConflict:
    first, victim, failures = clash.first, clash.victim, clash.failures
    package, other = victim.file.owner, first.file.owner
    assert package is not None and other is not None and first.copy is not None
    # The order is not the user's to choose if the failing package itself imports the other.
    can_be_reordered = not context.packages.imports_package(package, other)
    works_with_victims_copy = not failures_after(context, victim, first)
    other_order_works = can_be_reordered and works_with_victims_copy
    usage = Usage("optional", "it fails only in one order of imports")
    if not other_order_works and _usage_by_the_application(context, first):
        usage = _usage_by_the_application(context, victim) or usage
    return LoadOrderConflict(
        impact=Impact(
            usage,
            package,
            files=paths(failure.mapped.binary.path for failure in failures),
            chain=chain_to(failures[0].mapped),
            proven=False,
        ),
        provider=other,
        missing=_missing(failures),
        related=paths(copy.path for copy in (first.copy, victim.copy) if copy),
        library=base_name(clash.library),
        fails_alone=False,
        other_copy=FilePath(first.copy.path),
        own_copy=FilePath(victim.copy.path) if victim.copy else None,
        first=_import_name(context, victim.file) if other_order_works else None,
        then=_import_name(context, first.file) if other_order_works else None,
        reason=next((failure.detail for failure in failures if isinstance(failure, Refusal)), None),
        removable="python" not in (package.key, other.key),
        preload=_preload(context, victim.copy) if works_with_victims_copy else None,
    )


def _usage_by_the_application(context: AuditContext, user: LibraryUser) -> Usage | None:
    """None unless the application may import some module of that package which loads the same copy."""
    simulation, reason = context.simulation, "it fails if both packages are imported"
    for root_load in simulation.root_loads:
        file = root_load.file
        if file.module and file.owner is user.file.owner and user.copy in root_load.load.binaries:
            if usage := simulation.required_imports.likely_usage_of(file.module, reason):
                return usage
    return None


def _with_more_victims(
    context: AuditContext, conflict: LoadOrderConflict, victim: LibraryUser, more: Sequence[Clash]
) -> LoadOrderConflict:
    """The copies of one library are one root cause. Its fingerprint stays that of the first two packages."""
    failures = [failure for clash in more for failure in clash.failures]
    files = paths([*conflict.impact.files, *(failure.mapped.binary.path for failure in failures)])
    users = [user for clash in more for user in (clash.first, clash.victim)]
    owners = (clash.victim.file.owner for clash in more)
    joined = replace(
        conflict,
        impact=replace(conflict.impact, files=files),
        missing=tuple(dict.fromkeys([*conflict.missing, *_missing(failures)])),
        related=paths([*conflict.related, *(user.copy.path for user in users if user.copy)]),
        more_victims=tuple(dict.fromkeys(one.label for one in owners if one and one is not victim.file.owner)),
        without_additions=conflict,
    )
    # Loading the first victim's copy early is a fix only if that copy serves them all.
    if any(failures_after(context, victim, user) for user in users):
        return replace(joined, first=None, then=None, preload=None)
    culprits = dict.fromkeys([conflict.then, *(_import_name(context, clash.first.file) for clash in more)])
    return replace(joined, then=" and ".join(filter(None, culprits))) if conflict.first else joined


def _preload(context: AuditContext, copy: Binary | None) -> str | None:
    """Only for a language runtime, whose newer copies serve every program that inherits the variable."""
    if copy is None or context.machine.platform.libc != "glibc" or stem(copy.name) not in RUNTIMES:
        return None
    by_soname = f"{posixpath.dirname(copy.path)}/{copy.soname}"  # this name outlasts an update
    return context.machine.tree.display_path(
        by_soname if context.machine.tree.resolve(by_soname) == copy.path else copy.path
    )


def _missing(failures: Sequence[Failure]) -> tuple[str, ...]:
    versions = [name for failure in failures if isinstance(failure, MissingVersions) for name in failure.versions]
    names = (name for failure in failures if isinstance(failure, MissingSymbols) for name in failure.symbols)
    return (*dict.fromkeys(versions), *symbols(names))


def _import_name(context: AuditContext, file: NativeFile) -> str:
    """What a user would import to load the file: the nearest public module."""
    if file.module is None:
        return file.owner.main_import_name if file.owner and file.owner.import_names else file.name
    if wrappers := wrappers_of(file):
        return wrappers[0]
    top, *inner = file.module.split(".")
    # A package's only module is an implementation detail if it lies in a subpackage, whatever its name.
    if file.owner and file is context.packages.main_binary(file.owner) and len(inner) > 1:
        return top
    return ".".join([top, *takewhile(lambda part: not part.startswith("_"), inner)])
