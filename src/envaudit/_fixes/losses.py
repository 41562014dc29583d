"""What a fix would cost the user: modules that can no longer be imported, and major versions."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec import Struct

from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.major_versions import goes_back_a_major_version
from envaudit._fixes.actions.packages import Install, Remove
from envaudit._fixes.fix import Action
from envaudit._fixes.installers.base import split_requirement
from envaudit._formats.file_bytes import encode
from envaudit._knowledge.packaging_facts import successor_of
from envaudit._model.package import Package, normalise
from envaudit._python_source.imports import ImportPath, users_imports

# A stub stands for a module that native code makes, as in OpenCV.
MODULE_FILE = re.compile(r"(\w+)(\.pyi?|(?:\.[\w-]+)?\.(?:so|pyd))")
# Wheels bring these along, often by mistake, and no application imports them.
NOT_FOR_IMPORT = re.compile(r"_.*|.*__mypyc|tests?|conftest|docs?|examples?|benchmarks?|scripts|build|setup")


class Module(Struct, frozen=True, order=True):
    name: str
    is_top_level: bool  # or the first below a namespace package, as `google.protobuf` is
    is_package: bool


def lost_modules(
    context: AuditContext,
    leaving: Collection[Package],
    arriving: Collection[Package],
    is_for_error: bool,
    failing: Package | None,
) -> list[str]:
    """The public modules that a fix would take away and must not. `failing` is the package that the finding is about.

    Top-level modules always count. So do all others of a package that is removed while it works, and, for the sake of
    a mere warning, the subpackages of one that changes version. A variant must have every module of its original,
    while a successor is like a later version. Whatever the application imports counts too, and so does what another
    package cannot be imported without.
    """
    lost = []
    staying = [package for package in context.environment.packages if package not in leaving]
    for package in leaving:
        changes_version = any(package.aliases & other.aliases for other in (*staying, *arriving))
        changes_version |= any(other.key == successor_of(package.key) for other in arriving)
        users = [user for user in context.packages.dependents(package) if user not in leaving]
        for module in dropped_modules(context, package, [*staying, *arriving]):
            if changes_version:
                counts = module.is_package and not is_for_error
            else:
                has_variant = any(package.import_names & other.import_names for other in arriving)
                counts = has_variant or not (is_for_error and package is failing)
            if module.is_top_level or counts or _is_in_use(context, module, users):
                lost.append(module.name)
    return lost


def _is_in_use(context: AuditContext, module: Module, users: Sequence[Package]) -> bool:
    return _is_imported_by_the_application(context, module) or any(_needs(context, user, module) for user in users)


def _is_imported_by_the_application(context: AuditContext, module: Module) -> bool:
    application = context.environment.application
    if application is None:
        return False
    code = context.packages.code(application)
    for importer in code.mentioning(module.name.rpartition(".")[2]):
        imported = (name for statement in code.imports(importer) for name in statement.modules)
        if any(f"{name}.".startswith(f"{module.name}.") for name in imported):
            return True
    return False


def _needs(context: AuditContext, user: Package, module: Module) -> bool:
    """`from package import name` does not count, since the other version may have the name as an attribute."""
    evaluator = context.packages.evaluator(user)
    code = evaluator.code
    import_path = ImportPath(evaluator, users_imports(code))
    for statement in code.importers_from_outside(module.name):
        if statement.is_plain and encode(module.name) in code.text(statement.importer).splitlines()[statement.line - 1]:
            if import_path.reaches(statement.importer):
                return True
    return False


def undeclared_need(context: AuditContext, package: Package) -> str | None:
    """Old releases took these modules for granted, and so do not require the setuptools that has them."""
    for name in ("pkg_resources", "setuptools"):
        if not context.packages.providing(name) and _needs(context, package, Module(name, True, True)):
            return name
    return None


def dropped_modules(context: AuditContext, package: Package, remaining: Iterable[Package]) -> list[Module]:
    """The package's public modules that none of the others has. A package stands for all that is inside it."""
    provided: set[str] = set()
    for other in remaining:
        if other.import_names & package.import_names or other.aliases & package.aliases:
            for _, parts in _files_in_site(other):
                names = [*parts[:-1], parts[-1].partition(".")[0]]
                provided.update(".".join(names[:length]) for length in range(1, len(names) + 1))
    modules = _public_modules(context, package)
    dropped = {module.name for module in modules} - provided
    return sorted(one for one in modules if one.name in dropped and one.name.rpartition(".")[0] not in dropped)


def _public_modules(context: AuditContext, package: Package) -> list[Module]:
    """Only those that are there, since a record may have outlived its files."""
    extension_modules = {file.path for file in context.environment.files_of(package) if file.module}
    is_package_by_name: dict[tuple[str, ...], bool] = {}
    for path, parts in _files_in_site(package):
        found = MODULE_FILE.fullmatch(parts[-1])
        if found is None or (found[2] not in (".py", ".pyi") and path not in extension_modules):
            continue
        is_package = found[1] == "__init__"
        names = tuple(parts[:-1]) if is_package else (*parts[:-1], found[1])
        is_public = all(name.isidentifier() and not NOT_FOR_IMPORT.fullmatch(name) for name in names)
        if names and is_public and context.machine.tree.is_file(path):
            is_package_by_name[names] = is_package
            if normalise(names[0]) == package.key:
                is_package_by_name.setdefault(names[:1], True)  # a namespace with the package's name is its own
    wrapped = _wrapped_extension_modules(context, package)
    modules = []
    for names, is_package in is_package_by_name.items():
        name = ".".join(names)
        is_inside = any(names[:length] in is_package_by_name for length in range(1, len(names)))
        modules.append(Module(name, not is_inside and name not in wrapped, is_package))
    return modules


def _wrapped_extension_modules(context: AuditContext, package: Package) -> set[str]:
    """Some builds put the native parts of a Python package beside it. They are its own business all the same."""
    names = (file.module for file in context.environment.files_of(package) if file.module)
    beside = [name for name in names if "." not in name and normalise(name) != package.key]
    statements = context.packages.code(package).importers_of
    return {name for name in beside if not all(_is_a_test_or_tool(one.importer) for one in statements(name))}


def _is_a_test_or_tool(module: str) -> bool:
    public_parts = (part for part in module.split(".") if not part.startswith("_"))
    return any(NOT_FOR_IMPORT.fullmatch(part) or part.startswith("test_") for part in public_parts)


def _files_in_site(package: Package) -> Iterator[tuple[str, list[str]]]:
    """Each path, with its parts below the site. A conda package has no site of its own."""
    for path in package.all_files:
        _, separator, inside = path.partition(f"{package.site}/" if package.site else "/site-packages/")
        if separator:
            yield path, inside.split("/")


def removed_by(actions: Iterable[Action]) -> list[Package]:
    removed: list[Package] = []
    for action in actions:
        if isinstance(action, Remove):
            removed += action.packages
    return removed


def modules_lost_by_removal(
    context: AuditContext, actions: Sequence[Action], is_for_error: bool, failing: Package | None
) -> list[str]:
    """Empty if the actions also install something, since only a dry run shows which modules that brings."""
    if any(isinstance(action, Install) for action in actions):
        return []
    return lost_modules(context, removed_by(actions), (), is_for_error, failing)


def major_downgrades(context: AuditContext, actions: Sequence[Action]) -> list[Package]:
    """The packages that the actions are sure to take back a major version."""
    found = []
    for action in actions:
        if not isinstance(action, Install):
            continue
        for key, specifier in map(split_requirement, action.requirements):
            installed = context.environment.package_named(key)
            if installed and goes_back_a_major_version(installed.version, specifier):
                found.append(installed)
    return found
