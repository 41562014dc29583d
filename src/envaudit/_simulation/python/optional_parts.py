"""Tells the optional parts that a program may well use from those whose failure is nothing to act on."""

import sys
from collections.abc import Sequence

from envaudit._model.environment import Environment
from envaudit._model.package import normalise
from envaudit._model.usage import Excuse, SourceLine, Usage, dispensable
from envaudit._python_source.imports import is_unconditional
from envaudit._python_source.package_code import PackageCode
from envaudit._python_source.statements import Import, Runs
from envaudit._python_source.syntax import is_public, with_parents


def optional_module_usage(environment: Environment, code: PackageCode, module: str, guard: SourceLine | None) -> Usage:
    """For an extension module that importing its package does not need. `guard` is a `try` on the way to it."""
    imports = list(code.importers_of(module))
    if guard and _has_fallback(code, imports, guard):
        return dispensable(Excuse.FALLBACK, "the package carries on without it if this import fails", guard)
    if not imports:
        return _unimported_usage(code, module)
    importer, found = imports[0]
    source = code.source_line(importer, found.line)
    if add_on := absent_add_on(environment, code, [importer for importer, _ in imports]):
        return dispensable(Excuse.ADD_ON, f"it is a part for {add_on}, which is not installed", source)
    if all(found.runs == Runs.NEVER for _, found in imports) and not is_public(module):
        return dispensable(Excuse.SELDOM_USED, _why_optional(importer, found), source)
    return Usage("optional", _why_optional(importer, found), source)


def absent_add_on(environment: Environment, code: PackageCode, users: Sequence[str]) -> str | None:
    """A package that is neither installed nor required, without which none of these modules can be imported."""
    add_ons = [_absent_import(environment, code, module) for module in users]
    return add_ons[0] if all(add_ons) else None


def _absent_import(environment: Environment, code: PackageCode, module: str) -> str | None:
    if environment.may_lack_requirements:
        return None
    required = {wanted.name for wanted in code.package.requirements if not wanted.is_extra}
    imports = (found for parent in with_parents(module) for found in code.imports(parent) if is_unconditional(found))
    for name in sorted({name for found in imports for name in found.modules if "." not in name}):
        is_known = not name or name in sys.stdlib_module_names or normalise(name) in required
        if not is_known and not any(_is_in(folder, name, environment) for folder in environment.import_folders):
            return name
    return None


def _is_in(folder: str, module: str, environment: Environment) -> bool:
    return any(name.partition(".")[0] == module for name in environment.system.tree.names(folder))


def _has_fallback(code: PackageCode, imports: list[tuple[str, Import]], guard: SourceLine) -> bool:
    """A package that warns of the failure has none. Nor has a public module that imports it without a guard."""
    guarding = next(name for name, path in code.paths.items() if path == guard.path)
    source = code.source(guarding)
    if source and source.complains_of_failure_at(guard.line):
        return False
    return not any(found.runs < Runs.GUARDED and is_public(importer) for importer, found in imports)


def _unimported_usage(code: PackageCode, module: str) -> Usage:
    top, last = module.partition(".")[0], module.rpartition(".")[2]
    is_top_level = top == module
    # A folder of modules with no public Python module in it is cargo, unless the distribution is named like it.
    packages = {name.partition(".")[0] for name in code.top_level if is_public(name)}
    is_in_a_package = top in code.paths or top in packages or normalise(top) in code.package.key
    if is_top_level or (is_public(module) and (is_in_a_package or not code.top_level)):
        return Usage("optional", "the package's own code does not import it, but a program may")
    if is_in_a_package and any(code.naming(last)):
        return Usage("optional", "the package names it, and may import it by a computed name")
    return dispensable(Excuse.SELDOM_USED, "nothing imports it, and it is no public module")


def _why_optional(importer: str, found: Import) -> str:
    if found.runs == Runs.NEVER:
        return "this import does not run on this platform"
    if found.runs == Runs.GUARDED:
        return "the package carries on if this import fails"
    if found.function:
        return f"it is imported only when {found.function}() is called"
    if found.runs == Runs.SOMETIMES:
        return "it is imported only under a condition"
    return f"{importer} imports it, but importing the package may not lead there"
