"""A binary was built against another version of a library than the one that is installed."""

from collections.abc import Hashable

from msgspec.structs import replace

from envaudit._diagnosis.cause import Cause, FilePath, Symbol, paths, symbols
from envaudit._diagnosis.problem import Case
from envaudit._diagnosis.symbol_problem import Shortfall
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.load import MissingLibrary, MissingSymbols
from envaudit._model.names import BUNDLING_HASH, leaf, stem
from envaudit._symbols.mangling import scope_prefixes

MOST_SCOPES = 16


class VersionSkew(Cause, frozen=True, kw_only=True):
    id = "version-skew"

    linked: tuple[FilePath, ...]
    linked_name: str
    other_soname: bool = False  # what is missing is the library's own version
    install_name: str | None = None  # what a file of the right name calls itself now
    near_miss: Symbol | None = None  # the same function as the first missing one, with other parameters
    moved_to: FilePath | None = None  # a library beside the linked one that has the symbols

    def key(self) -> Hashable:
        return self.blame.package, self.provider, None if self.provider and self.blame.package else self.linked[0]


def explain(case: Shortfall) -> VersionSkew | None:
    case = _without_own_symbols(case)
    if not case.missing or (case.failure.provider and not case.certain):
        return None
    neighbour = _neighbour(case)
    linked = case.provider.binary if case.provider else neighbour
    if linked is None:
        return None
    owner = case.scene.environment.owner_of(linked)
    if owner is not None and owner is case.package:
        return None
    wanted, near_miss = next(case.overloads(linked), (None, None))
    if case.failure.provider is None and near_miss is None and _may_come_from_elsewhere(case, linked):
        return None
    # Where a library is absent too, the symbols of other namespaces are most likely its.
    missing = case.missing if case.certain else symbols(case.in_known_namespaces())
    return VersionSkew(
        blame=case.blame(),
        provider=owner,
        missing=tuple(dict.fromkeys(filter(None, (wanted, *missing)))),
        related=paths(binary.path for binary in (linked, neighbour) if binary),
        linked=paths([linked.path]),
        linked_name=linked.name,
        near_miss=near_miss,
        moved_to=FilePath(neighbour.path) if neighbour and neighbour is not linked else None,
    )


def explain_soname(case: Case[MissingLibrary]) -> VersionSkew | None:
    """A package that it requires ships the library under another version."""
    scene, name = case.scene, leaf(case.failure.name)
    if case.outcome.role == "unreached" or BUNDLING_HASH.search(name):
        return None
    for file, _ in scene.libraries_like(name):
        is_bundled = BUNDLING_HASH.search(file.name) or "/.dylibs/" in file.path
        if is_bundled or file.owner in (None, case.package):
            continue
        if stem(file.name).lower() != stem(name).lower() or file.name.lower() == name.lower():
            continue
        is_required = case.package and file.owner in scene.packages.dependencies(case.package, False)
        if is_required or (case.package is None and case.outcome.file.named):
            return _other_name(case, file)
    return None


def explain_install_name(case: Case[MissingLibrary]) -> VersionSkew | None:
    """A published plugin counts on a framework's module being loaded under an install name that it no longer has."""
    scene, name = case.scene, case.failure.name
    if not name.startswith("@rpath/") or not scene.is_published(case.package):
        return None
    for file in scene.environment.files_named(leaf(name)):
        if file.module and file.binary and file.owner not in (None, case.package) and file.binary.soname != name:
            return _other_name(case, file)
    return None


def _other_name(case: Case[MissingLibrary], file: NativeFile) -> VersionSkew:
    linked = paths([file.path])
    return VersionSkew(
        blame=case.blame(),
        provider=file.owner,
        missing=(case.failure.name,),
        related=linked,
        linked=linked,
        linked_name=file.name,
        other_soname=True,
        install_name=file.binary.soname if file.binary and file.name == leaf(case.failure.name) else None,
    )


def _without_own_symbols(case: Shortfall) -> Shortfall:
    """Plugins put their own code in their framework's namespace, and one part may expect another to be loaded."""
    if case.package is None or not isinstance(case.failure, MissingSymbols) or case.failure.provider:
        return case
    remaining = set(case.symbols)
    for file in case.scene.environment.files_of(case.package):
        if file.binary and file.binary is not case.image.binary:
            remaining -= file.binary.defines(remaining)
    if remaining == case.symbols:
        return case
    return Shortfall(case.scene, case.outcome, replace(case.failure, symbols=frozenset(remaining)))


def _neighbour(case: Shortfall) -> Binary | None:
    """A library of the providing package, or of a dependency, that has all the symbols but is not linked."""
    provider = case.scene.environment.owner_of(case.provider.binary) if case.provider else None
    others = [provider] if case.provider else case.near_packages
    for file, binary in case.scene.libraries_of(others) if case.symbols and case.certain else ():
        if file.owner and file.owner is not case.package and len(binary.defines(case.symbols)) == len(case.symbols):
            return binary
    return None


def _may_come_from_elsewhere(case: Shortfall, linked: Binary) -> bool:
    """Sharing a namespace is weak evidence, where something else could well be the provider."""
    if case.outcome.role == "unreached":
        # A plugin may take symbols from a host that it does not link, a stray file from code that was not shipped.
        if case.provider is None or any(binary.defines(case.symbols) for _, binary in case.scene.libraries):
            return True
        scopes = sorted({prefix for name in case.symbols for prefix in scope_prefixes(name)})[:MOST_SCOPES]
        if not any(case.scene.has_exports(linked, prefix) for prefix in scopes):
            return True
    if case.certain:
        return False
    # The absent libtorch_cuda has the namespaces of the present libtorch_cpu.
    absent = [link for link in case.outcome.load.links if link.image is None]
    present = {stem(image.binary.name)[:6] for image in case.suppliers}
    is_sibling_absent = any(not link.unseen and stem(link.name)[:6] in present for link in absent)
    return is_sibling_absent or case.scene.environment.owner_of(linked) is None
