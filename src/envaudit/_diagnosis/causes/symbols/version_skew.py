"""A binary was built against another version of a library than the one that is installed."""

import posixpath
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Annotated

from msgspec.structs import replace

from envaudit._diagnosis import messages
from envaudit._diagnosis.cause import FilePath, Symbol, paths, symbols
from envaudit._diagnosis.causes.gpu.cuda_fixes import cuda_fixes
from envaudit._diagnosis.context import AuditContext, once_per_audit
from envaudit._diagnosis.evidence.cuda_needs import MayLackCuda, with_cuda_evidence
from envaudit._diagnosis.evidence.cuda_versions import shared_cuda_files
from envaudit._diagnosis.problem import LoadProblem
from envaudit._diagnosis.symbol_problem import SymbolProblem
from envaudit._diagnosis.traits import Effect, Public
from envaudit._fixes import suggestions_for
from envaudit._fixes.actions.search import Direction, Move
from envaudit._fixes.fix import Fix, manual
from envaudit._knowledge.cuda import cuda_library
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.java import Artifact
from envaudit._model.load import MissingLibrary, MissingSymbols
from envaudit._model.names import BUNDLING_HASH, base_name, stem
from envaudit._model.package import Package
from envaudit._model.text import some_of
from envaudit._symbols.mangling import scope_prefixes

MAX_SCOPES = 16
FAMILY_PREFIX = 6  # libraries whose names share this many first letters are taken for parts of one project


class VersionSkew(MayLackCuda, frozen=True, kw_only=True):
    id = "version-skew"
    effect = Effect.SYMBOL_NOT_FOUND
    can_explain = (messages.LIBRARY_NOT_FOUND, messages.BUILDS_DIFFER)
    proven_by = (messages.C_API_REFUSED,)

    linked: Annotated[tuple[FilePath, ...], Public("The libraries that are of another version")]
    linked_name: Annotated[str, Public("The file name of the first")]
    other_soname: Annotated[bool, Public("Whether what is missing is the library's own soname")] = False
    install_name: Annotated[str | None, Public("What a file of the right name calls itself now")] = None
    near_miss: Annotated[
        Symbol | None, Public("The first missing function, as the library has it with other parameters")
    ] = None
    moved_to: Annotated[FilePath | None, Public("A library beside the linked one that has the symbols")] = None
    c_api: bool = False  # whether it is a check between two packages that fails, and not the loader
    checks_the_version: bool = False  # the failing package's Python code does, and raises
    looked_up: bool = False  # the failing package's Python code asks ctypes for the function
    api_expected: str | None = None
    api_found: str | None = None
    needs_a_newer_provider: bool = False

    def key(self) -> Hashable:
        if self.cuda_mix:
            return self.impact.owner_or_files, self.cuda_built_for
        # Between two packages there is one finding, however many libraries differ. Otherwise each library has its own.
        is_between_packages = self.provider and self.impact.package
        return self.impact.package, self.provider, None if is_between_packages else self.linked[0]

    def fixes(self, context: AuditContext) -> Iterator[Fix]:
        if isinstance(self.provider, Artifact) and self.missing and self.missing[0].startswith("jnidispatch "):
            yield from self._fixes_for_jna(context, self.provider)
            return
        suggest = suggestions_for(self, context)
        yield from suggest.meet_requirements()
        if self.cuda_mix:
            yield from cuda_fixes(self, context)
            return
        if self.provider and self.needs_a_newer_provider:
            yield suggest.upgrade(f"install a newer version of {self.provider.name}", self.provider)
            older = [Move(self.impact.package, Direction.OLDER)] if self.impact.package else []
            yield from suggest.find_versions(Move(self.provider, Direction.NEWER), *older)
            return
        yield from suggest.match_provider()
        if self.provider is None and self.looked_up:
            yield manual(f"install a version of {self.linked_name} that has {self.missing[0]}")
        elif self.provider is None:
            linked = some_of(map(context.environment.typed_path, self.linked))
            yield manual(f"rebuild {self.failing} against {linked}")
            yield manual(f"install the version of {self.linked_name} that {self.failing} was built for")
        else:
            if not self.published_package(context):
                yield manual(f"rebuild {self.failing} against the installed {self.provider.label}")
            if not suggest.knows_providers_version:
                yield manual(f"install the version of {self.provider.name} that {self.failing} was built for")
        # Even for the user's own binary, the version that it was built for is worth finding.
        yield from suggest.find_versions(*(Move(side) for side in (self.impact.package, self.provider) if side))

    def _fixes_for_jna(self, context: AuditContext, classes: Artifact) -> Iterator[Fix]:
        if not self.is_in_archive(context):
            file = context.environment.typed_path(self.file)
            yield manual(
                f"delete {file}, so that JNA unpacks its own, or replace it with the one in {classes.file_name}"
            )
        if isinstance(self.impact.package, Artifact):
            yield manual(
                f"exclude {self.impact.package.file_name}, or put {classes.file_name} before it on the class path"
            )


def explain(problem: SymbolProblem) -> VersionSkew | None:
    problem = _without_own_symbols(problem)
    if not problem.missing or (problem.failure.provider and not problem.certain):
        return None
    neighbour = _neighbour(problem)
    linked = problem.provider.binary if problem.provider else neighbour
    if linked is None:
        return None
    owner = problem.context.environment.owner_of(linked)
    if owner is not None and owner is problem.package:
        return None  # a package cannot be of another version than itself
    wanted, near_miss = next(problem.overloads(linked), (None, None))
    if problem.failure.provider is None and near_miss is None and _may_come_from_elsewhere(problem, linked):
        return None
    # If some library is absent too, the symbols from other namespaces most likely belong to that one.
    missing = problem.missing if problem.certain else symbols(problem.in_known_namespaces())
    return VersionSkew(
        impact=problem.impact(),
        provider=owner,
        missing=tuple(dict.fromkeys(filter(None, (wanted, *missing)))),
        related=paths(binary.path for binary in (linked, neighbour) if binary),
        linked=paths([linked.path]),
        linked_name=linked.name,
        near_miss=near_miss,
        moved_to=FilePath(neighbour.path) if neighbour and neighbour is not linked else None,
    )


def explain_soname(problem: LoadProblem[MissingLibrary]) -> VersionSkew | None:
    """A package that the failing one requires ships the missing library under another version of its soname.

    A bundled copy is private, unless the failing file asks for such a copy and looks in that very directory.
    """
    context, name = problem.context, base_name(problem.failure.name)
    if problem.root_load.role == "unreached":
        return None
    asks_for_a_bundled_copy = BUNDLING_HASH.search(name) is not None
    searched = {posixpath.normpath(posixpath.dirname(one.path)) for one in problem.failure.tried}
    for file, _ in context.libraries.named_like(name):
        is_bundled = BUNDLING_HASH.search(file.name) or "/.dylibs/" in file.path
        is_meant = posixpath.dirname(file.path) in searched if asks_for_a_bundled_copy else not is_bundled
        if not is_meant or file.owner in (None, problem.package):
            continue
        is_other_version = stem(file.name).lower() == stem(name).lower() and file.name.lower() != name.lower()
        if is_other_version and _is_built_on(problem, file.owner):
            return _other_name(problem, file)
    return None


def explain_cuda(problem: LoadProblem[MissingLibrary]) -> VersionSkew | None:
    """The packages that it is built on have another CUDA. However many libraries it lacks, that is one cause."""
    context, name = problem.context, base_name(problem.failure.name)
    if problem.root_load.role == "unreached" or BUNDLING_HASH.search(name) or cuda_library(name) is None:
        return None
    files = [file for file in shared_cuda_files(context) if file.owner not in (None, problem.package)]
    others = [file for file in files if _is_built_on(problem, file.owner)]
    if not others:
        return None
    other = next((file for file in others if stem(file.name) == stem(name)), others[0])
    asker, tried = context.environment.file_of(problem.mapped.binary), problem.failure.tried
    directories = [posixpath.dirname(one.path) for one in tried]
    cause = with_cuda_evidence(_other_name(problem, other), context, asker, directories)
    return cause if cause.cuda_mix else None


def _is_built_on(problem: LoadProblem[MissingLibrary], other: Package | None) -> bool:
    """A binary that the user names declares no requirements, so it may be built on any package."""
    if problem.package is None:
        return problem.root_load.file.user_supplied
    return other in problem.context.packages.dependencies(problem.package, False)


def explain_install_name(problem: LoadProblem[MissingLibrary]) -> VersionSkew | None:
    """A published plugin counts on a framework's module being loaded under an install name that it no longer has."""
    context, name = problem.context, problem.failure.name
    if not name.startswith("@rpath/") or not context.environment.is_published(problem.package):
        return None
    for file in context.environment.files_named(base_name(name)):
        if file.module and file.binary and file.owner not in (None, problem.package) and file.binary.soname != name:
            return _other_name(problem, file)
    return None


def _other_name(problem: LoadProblem[MissingLibrary], file: NativeFile) -> VersionSkew:
    linked = paths([file.path])
    return VersionSkew(
        impact=problem.impact(),
        provider=file.owner,
        missing=(problem.failure.name,),
        related=linked,
        linked=linked,
        linked_name=file.name,
        other_soname=True,
        install_name=file.binary.soname if file.binary and file.name == base_name(problem.failure.name) else None,
    )


def _without_own_symbols(problem: SymbolProblem) -> SymbolProblem:
    """Leave out the symbols that another file of the failing package defines.

    A plugin often puts its own code in its framework's namespace, and that code says nothing about the framework.
    """
    if problem.package is None or not isinstance(problem.failure, MissingSymbols) or problem.failure.provider:
        return problem
    definers = _definers_in_own_package(problem.context)[problem.package]
    remaining = {name for name in problem.symbols if definers[name] <= {problem.mapped.binary}}
    if remaining == problem.symbols:
        return problem
    return SymbolProblem(problem.context, problem.root_load, replace(problem.failure, symbols=frozenset(remaining)))


@once_per_audit
def _definers_in_own_package(context: AuditContext) -> dict[Package | None, dict[str, set[Binary]]]:
    """For each failing package, those of its files that define each missing symbol. Each file is asked only once."""
    environment = context.environment
    definers: dict[Package | None, dict[str, set[Binary]]] = defaultdict(lambda: defaultdict(set))
    missing: dict[Package | None, set[str]] = defaultdict(set)
    for root_load in context.simulation.root_loads:
        for failure in root_load.failures:
            if isinstance(failure, MissingSymbols) and not failure.provider:
                missing[LoadProblem(context, root_load, failure).package] |= failure.symbols
    for package, names in missing.items():
        for binary in filter(None, (file.binary for file in environment.files_of(package))) if package else ():
            for name in binary.defines(names):
                definers[package][name].add(binary)
    return definers


def _neighbour(problem: SymbolProblem) -> Binary | None:
    """A library of the providing package, or of a dependency, that has all the symbols but is not linked."""
    if not problem.symbols or not problem.certain:
        return None
    context = problem.context
    packages = [context.environment.owner_of(problem.provider.binary)] if problem.provider else problem.near_packages
    others = [package for package in packages if package and package is not problem.package]
    for _, binary in context.libraries.owned_by(others):
        if binary.defines(problem.symbols) == problem.symbols:
            return binary
    return None


def _may_come_from_elsewhere(problem: SymbolProblem, linked: Binary) -> bool:
    """Whether something else could well be the provider, when a shared namespace is all that points to this library."""
    if problem.root_load.role == "unreached" and _may_be_for_another_host(problem, linked):
        return True
    if problem.certain:
        return False
    # Some library is absent. If it is a sibling of a present one, as libtorch_cuda is of libtorch_cpu, they have the
    # same namespaces.
    absent = [edge.name for edge in problem.root_load.load.edges if edge.mapped is None and not edge.uninspected]
    present_families = {stem(mapped.binary.name)[:FAMILY_PREFIX] for mapped in problem.suppliers}
    is_sibling_absent = any(stem(name)[:FAMILY_PREFIX] in present_families for name in absent)
    return is_sibling_absent or problem.context.environment.owner_of(linked) is None


def _may_be_for_another_host(problem: SymbolProblem, linked: Binary) -> bool:
    """A file that nothing loads may be a plugin of a host that it does not link, or need code that was not shipped."""
    libraries = problem.context.libraries
    if any(binary.defines(problem.symbols) for _, binary in libraries):
        return True
    # So ask for more than the outermost namespace: the library must have the very class or inner namespace.
    scopes = sorted({prefix for name in problem.symbols for prefix in scope_prefixes(name)})[:MAX_SCOPES]
    return not any(libraries.has_exports(linked, prefix) for prefix in scopes)
