"""Two packages ship different libraries under one name.

The first to be imported wins, so `import a, b` may work while `import b, a` fails.
"""

import posixpath
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import takewhile
from typing import Annotated

from msgspec import Struct

from envaudit._diagnosis import messages
from envaudit._diagnosis.cause import Cause, FilePath, Impact, paths, symbols
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.coexistence import load_after, working_roots
from envaudit._diagnosis.problem import LoadProblem
from envaudit._diagnosis.registry import checks_environment, explains
from envaudit._diagnosis.traits import Effect, Public
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.load import Failure, MissingSymbols, MissingVersions, Refusal
from envaudit._model.names import base_name, is_relative_to_requester, stem
from envaudit._model.usage import Usage
from envaudit._simulation.python.standard_library import wrapper_of
from envaudit._simulation.results import RootLoad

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
    )

    library: Annotated[str, Public("The name that has two providers")]
    fails_alone: Annotated[bool, Public("Whether the package needs the other's copy, and is not spoiled by it")]
    other_copy: Annotated[FilePath | None, Public("The other package's copy")] = None
    own_copy: Annotated[FilePath | None, Public("The failing package's copy")] = None
    first: Annotated[str | None, Public("What to import first, if some order works")]
    then: Annotated[str | None, Public("What to import after that")]
    reason: Annotated[str | None, Public("Why the other copy does not do, if it lacks no symbol")] = None
    removable: bool = True  # whether one could do without either of the two packages
    preload: str | None = None  # the absolute path of a copy that serves both, if it is loaded before anything else

    def key(self) -> Hashable:
        return frozenset((self.impact.package, self.provider))


@explains(Failure, order=0)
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


class LibraryUser(Struct, frozen=True):
    """A root, and the copy of a contested library that it gets when it is loaded alone."""

    root_load: RootLoad
    copy: Binary | None  # None for that of a system which we cannot see

    @property
    def file(self) -> NativeFile:
        return self.root_load.file


@checks_environment
def check(context: AuditContext) -> Iterator[LoadOrderConflict]:
    """Roots that load on their own may fail once another package has loaded its copy of a library."""
    in_conflict: set[Hashable] = set()
    tried: set[tuple[NativeFile, NativeFile]] = set()
    for name, users in _contested_libraries(context):
        for first, victim in _orders_to_try(users):
            packages = frozenset((first.file.owner, victim.file.owner))
            if len(packages) == 1 or packages in in_conflict or (first.file, victim.file) in tried:
                continue
            tried.add((first.file, victim.file))
            failures = _failures_after(context, first, victim)
            if failures and not _is_always_imported_before(context, victim, first):
                in_conflict.add(packages)
                yield _conflict(context, *_library_at_fault(context, name, first, victim, failures), failures)


def _contested_libraries(context: AuditContext) -> list[tuple[str, list[LibraryUser]]]:
    """The names that lead to different files for different roots, the one with most users first."""
    copies: dict[str, dict[RootLoad, Binary | None]] = defaultdict(dict)
    for root_load in working_roots(context):
        for name, copy in _copies_used(context, root_load).items():
            copies[name][root_load] = copy
    contested = [name for name, by_root in copies.items() if len(set(by_root.values())) > 1]
    contested.sort(key=lambda name: (-len(copies[name]), name))
    return [(name, [LibraryUser(*pair) for pair in copies[name].items()]) for name in contested]


def _orders_to_try(users: list[LibraryUser]) -> Iterator[tuple[LibraryUser, LibraryUser]]:
    """For each copy, the simplest root that loads it, paired with each root that wants another copy."""
    simplest_first = sorted(users, key=lambda user: (len(user.root_load.load.closure), user.file.path))
    for copy in dict.fromkeys(user.copy for user in users if user.copy):
        first = next(user for user in simplest_first if user.copy is copy)
        yield from ((first, victim) for victim in simplest_first if victim.copy is not copy)


def _failures_after(context: AuditContext, first: LibraryUser, second: LibraryUser) -> list[Failure]:
    failures = context.simulation.real_failures(load_after(context, first.root_load, second.root_load).failures)
    return [failure for failure in failures if not isinstance(failure, MissingSymbols) or failure.certain]


def _library_at_fault(
    context: AuditContext, name: str, first: LibraryUser, victim: LibraryUser, failures: list[Failure]
) -> tuple[str, LibraryUser, LibraryUser]:
    """Two roots may contest several libraries, such as libgcc and libstdc++. Find the one that lacks something."""
    theirs, own = _copies_used(context, first.root_load), _copies_used(context, victim.root_load)
    named = {context.loader.key(failure.name) for failure in failures if failure.name}
    lacking = {symbol for failure in failures if isinstance(failure, MissingSymbols) for symbol in failure.symbols}
    for other, copy in own.items():
        if theirs.get(other) not in (None, copy) and (other in named or (copy and copy.defines(lacking))):
            return other, LibraryUser(first.root_load, theirs[other]), LibraryUser(victim.root_load, copy)
    return name, first, victim


def _copies_used(context: AuditContext, root_load: RootLoad) -> dict[str, Binary | None]:
    """By the name that is asked for. One that starts at its requester means another file to each, and is left out."""
    return {
        context.loader.key(edge.name): edge.mapped.binary if edge.mapped else None
        for edge in root_load.load.edges
        if (edge.mapped or edge.unseen) and not is_relative_to_requester(edge.name)
    }


def _is_always_imported_before(context: AuditContext, one: LibraryUser, other: LibraryUser) -> bool:
    """A package is taken to import what it requires before it loads binaries of its own."""
    return other.file.owner is not None and one.file.owner in context.packages.dependencies(other.file.owner, False)


def _conflict(
    context: AuditContext, name: str, first: LibraryUser, victim: LibraryUser, failures: list[Failure]
) -> LoadOrderConflict:
    package, other = victim.file.owner, first.file.owner
    assert package is not None and other is not None and first.copy is not None
    # The order is not the user's to choose if the failing package itself imports the other.
    can_be_reordered = not context.packages.imports_package(package, other)
    works_with_victims_copy = not _failures_after(context, victim, first)
    other_order_works = can_be_reordered and works_with_victims_copy
    return LoadOrderConflict(
        impact=Impact(
            Usage("optional", "it fails only in one order of imports"),
            package,
            files=paths(failure.mapped.binary.path for failure in failures),
            chain=paths(mapped.binary.path for mapped in reversed(failures[0].mapped.chain)),
            proven=False,
        ),
        provider=other,
        missing=_missing(failures),
        related=paths(copy.path for copy in (first.copy, victim.copy) if copy),
        library=base_name(name),
        fails_alone=False,
        other_copy=FilePath(first.copy.path),
        own_copy=FilePath(victim.copy.path) if victim.copy else None,
        first=_import_name(context, victim.file) if other_order_works else None,
        then=_import_name(context, first.file) if other_order_works else None,
        reason=next((failure.detail for failure in failures if isinstance(failure, Refusal)), None),
        removable="python" not in (package.key, other.key),
        preload=_preload(context, victim.copy) if works_with_victims_copy else None,
    )


def _preload(context: AuditContext, copy: Binary | None) -> str | None:
    """Only for a language runtime, whose newer copies serve every program that inherits the variable."""
    if copy is None or context.system.platform.libc != "glibc" or stem(copy.name) not in RUNTIMES:
        return None
    by_soname = f"{posixpath.dirname(copy.path)}/{copy.soname}"  # this name outlasts an update
    return context.system.tree.spell(by_soname if context.system.tree.resolve(by_soname) == copy.path else copy.path)


def _missing(failures: Sequence[Failure]) -> tuple[str, ...]:
    versions = [name for failure in failures if isinstance(failure, MissingVersions) for name in failure.versions]
    names = (name for failure in failures if isinstance(failure, MissingSymbols) for name in failure.symbols)
    return (*dict.fromkeys(versions), *symbols(names))


def _import_name(context: AuditContext, file: NativeFile) -> str:
    """What a user would import to load the file: the nearest public module."""
    if file.module is None:
        import_names = file.owner.import_names if file.owner else frozenset()
        return min(import_names, default=file.name)
    if wrapper := wrapper_of(file):
        return wrapper
    top, *inner = file.module.split(".")
    # A package's only module is an implementation detail if it lies in a subpackage, whatever its name.
    if file.owner and file is context.packages.main_binary(file.owner) and len(inner) > 1:
        return top
    return ".".join([top, *takewhile(lambda part: not part.startswith("_"), inner)])
