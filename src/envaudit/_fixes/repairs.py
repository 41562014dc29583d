"""Reinstalling and removing packages, so that it helps and no other package suffers."""

import posixpath
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.context import AuditContext, once_per_audit
from envaudit._fixes.actions.files import Delete
from envaudit._fixes.actions.packages import Install, Reinstall, Remove
from envaudit._fixes.fix import Action
from envaudit._fixes.installers.choice import can_be_replaced, is_condas
from envaudit._fixes.setting import has_fitting_tag, local_label, origins_of, was_built_here
from envaudit._model.package import Package
from envaudit._packaging.indexes import PYPI


def can_be_reinstalled(context: AuditContext, package: Package) -> bool:
    """Whether we can say where the same version is to be had."""
    if not can_be_replaced(context, package):
        return False
    if is_condas(context, package) or package.direct_url or not local_label(package):
        return True
    # PyPI has no version such as `2.5.1+cpu`.
    return any(index != PYPI and not index.is_flat for index in origins_of(context).of(package.key).indexes)


def reinstalling_may_help(cause: Cause, context: AuditContext) -> bool:
    """False where it would only bring the same files again."""
    package = cause.impact.package
    if package is None or not context.environment.source.is_on_disk:
        return False
    if not is_condas(context, package):
        if package.direct_url or was_built_here(package) or not has_fitting_tag(context, package):
            return True
    return differs_from_record(cause, context)


def differs_from_record(cause: Cause, context: AuditContext) -> bool:
    """Every native file of the failing package is compared by size, and those that are involved by content."""
    package, tree = cause.impact.package, context.machine.tree
    if package is None:
        return False
    involved, to_hash = {*cause.impact.files, *cause.related, *cause.impact.chain}, {}
    own = context.environment.files_of(package)
    if involved.intersection(package.listed) - {path for file in own for path in file.paths}:
        return True  # another package has written over it
    if cause.provider and involved.intersection(package.sources).intersection(cause.provider.sources):
        return True  # or over its Python code
    for file in own:
        listed, entry = package.checksums.get(file.path), tree.stat(file.path)
        if entry is None or (listed and listed.size not in (None, entry.size)):
            return True
        if file.path in involved or file.content.path in involved:
            if listed is None or listed.sha256 is None:
                return True
            to_hash[file.path] = listed.sha256
    # Where hundreds of files fail, the one that has changed is likely to be the library that they all link.
    likeliest_first = sorted(to_hash, key=lambda path: path not in cause.related)
    return any(_digests(context)(path) != to_hash[path] for path in likeliest_first)


@once_per_audit
def _digests(context: AuditContext) -> Callable[[str], str | None]:
    """Several fixes of several findings may ask about one file, which can have hundreds of megabytes."""
    return cache(context.machine.tree.sha256)


def leftover_modules(cause: Cause, context: AuditContext) -> list[str]:
    """The failing extension modules that the package's record has only as `.py` files, which they hide.

    Mostly an earlier release has left them. No installer will remove them.
    """
    package = cause.impact.package
    if package is None or not package.wheel_tags:
        return []  # only a wheel's record is sure to list all its files
    unlisted = set(cause.impact.files).difference(package.listed)
    files = (file for file in context.environment.files_of(package) if file.path in unlisted)
    return [file.path for file in files if file.module in context.packages.code(package).paths]


def removal(context: AuditContext, packages: Sequence[Package]) -> list[Action]:
    """An installer deletes every file that a package lists, so those that share some must be restored afterwards."""
    if not all(can_be_replaced(context, package) for package in packages):
        return []
    return [Remove(tuple(packages)), *reinstallation(context, sharers(context, packages), bypass_cache=False)]


def reinstallation(context: AuditContext, packages: Iterable[Package], bypass_cache: bool = True) -> list[Reinstall]:
    """One action for each installer and site."""
    groups: dict[tuple[bool, str | None], list[Package]] = {}
    for package in packages:
        groups.setdefault((is_condas(context, package), package.site), []).append(package)
    return [Reinstall(tuple(group), bypass_cache) for group in groups.values()]


def keeping_one(context: AuditContext, keep: Package, drop: Package) -> list[Action]:
    """Leave only one of two packages that share files."""
    if not can_be_reinstalled(context, keep) or drop.record_path is None:
        return []
    is_same_distribution = drop.key == keep.key and not (is_condas(context, keep) or is_condas(context, drop))
    if is_leftover(drop) or is_same_distribution:
        # An installer would go by the name, and remove the package that works.
        stale = (*_leftover_paths(context, drop), *_hiding_modules(context, drop, keep))
        return [Delete(stale), Reinstall((keep,), bypass_cache=False)]
    if not can_be_replaced(context, drop):
        return []
    restored = dict.fromkeys([keep, *sharers(context, [drop])])
    return [Remove((drop,)), *reinstallation(context, restored, bypass_cache=False)]


def wheels_needed(context: AuditContext, actions: Iterable[Action]) -> list[str]:
    """The requirements that the actions' commands would ask a Python package index for."""
    needed: list[str] = []
    for action in actions:
        if isinstance(action, Install) and not is_condas(context, action.beside):
            needed += action.requirements
        elif isinstance(action, Reinstall):
            from_an_index = [one for one in action.packages if not (is_condas(context, one) or one.direct_url)]
            needed += [f"{package.key}=={package.version}" for package in from_an_index]
    return needed


def swap(context: AuditContext, package: Package, name: str) -> list[Action]:
    """Replace a package by the same version of another distribution, which may be installed already."""
    if other := context.environment.package_named(name):
        return keeping_one(context, other, package)
    removed = removal(context, [package])
    return [*removed, Install((f"{name}=={package.version}",), package, alone=True)] if removed else []


def is_leftover(package: Package) -> bool:
    """pip renames `pillow` to `~illow` while it replaces it, and leaves that behind if it is interrupted."""
    return package.name.startswith("~")


def _leftover_paths(context: AuditContext, package: Package) -> tuple[str, ...]:
    assert package.record_path is not None
    site = posixpath.dirname(package.record_path)
    tops = {path[len(site) + 1 :].partition("/")[0] for path in package.all_files} if is_leftover(package) else set()
    renamed = (f"{site}/~{top[1:]}" for top in sorted(tops) if not top.endswith("-info"))
    return package.record_path, *filter(context.machine.tree.is_directory, renamed)


def _hiding_modules(context: AuditContext, drop: Package, keep: Package) -> list[str]:
    """Those that only the one release installed, and that Python may take in place of the other's."""
    environment = context.environment
    kept = {*context.packages.code(keep).paths, *(file.module for file in environment.files_of(keep))}
    own = (file for file in environment.files_of(drop) if file.module and not file.is_damaged("gone"))
    others = {path for package in environment.packages if package is not drop for path in package.listed}
    return [file.path for file in own if file.module in kept and file.path not in others]


def sharers(context: AuditContext, packages: Sequence[Package]) -> list[Package]:
    """The other packages that list some of their files."""
    names = {name for package in packages for name in package.import_names}
    paths = {path for package in packages for path in (*package.listed, *package.sources)}
    found = []
    for other in context.environment.packages:
        if other in packages or is_leftover(other):
            continue
        shares_sources = names & other.import_names and not paths.isdisjoint(other.sources)
        if shares_sources or not paths.isdisjoint(other.listed):
            found.append(other)
    return found
