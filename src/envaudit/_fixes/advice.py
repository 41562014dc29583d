"""The actions behind the fixes that `scan` prints. They are worked out from the target alone, with no network."""

import posixpath

from envaudit._diagnosis import remedies
from envaudit._diagnosis.cause import Cause, FilePath
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.diagnose import diagnose
from envaudit._fixes import guesses, repairs
from envaudit._fixes.actions import Action, AddSystemPackages, Install, Reinstall
from envaudit._fixes.installers.choice import can_be_replaced, installer_for
from envaudit._fixes.shell import AND, Command, Verbatim, as_operand, joined, quote
from envaudit._fixes.system_packages import BREW, known_libraries, packages_with, system_manager, system_package_of
from envaudit._model.names import base_name
from envaudit._model.package import Package


def search_may_help(cause: Cause, context: AuditContext) -> bool:
    """Whether `envaudit fix` would look for another release, since nothing simpler is likely to do."""
    for remedy in cause.remedies():
        match remedy:
            case remedies.OtherRelease():
                return bool(guesses.moves_for(remedy, cause, context))
            case remedies.Restore() if repairs.reinstalling_may_help(cause, context):
                return False
            case remedies.AddLibraries(names) if known_libraries(context, names):
                return False
            case remedies.Restore() | remedies.AddLibraries() | remedies.MeetRequirements():
                continue
            case _:
                return False
    return False


def start_of_install(context: AuditContext, beside: Package | None) -> Command | None:
    installer = installer_for(context, beside)
    return installer.start_of_install if installer else None


def upgrade(context: AuditContext, package: Package | None) -> Command | None:
    installer = installer_for(context, package)
    if installer is None or package is None or package.version is None or package.origin:
        return None
    return joined(installer.upgrade(package))


def reinstall(context: AuditContext, package: Package | None) -> list[Action]:
    return [Reinstall((package,))] if package and repairs.can_be_reinstalled(context, package) else []


def remove(context: AuditContext, package: Package | None) -> list[Action]:
    return repairs.removal(context, [package]) if package else []


def remove_both(cause: Cause, context: AuditContext) -> list[Action]:
    package, provider = cause.impact.package, cause.provider
    if package is None or provider is None or "conda" in (package.installer, provider.installer):
        return []
    return repairs.removal(context, list({package.key: package, provider.key: provider}.values()))


def swap_for_twin(cause: Cause, context: AuditContext) -> list[Action]:
    names = [remedy.name for remedy in cause.remedies() if isinstance(remedy, remedies.Swap)]
    return repairs.swap(context, cause.impact.package, names[0]) if names and cause.impact.package else []


def keep_one(cause: Cause, context: AuditContext) -> list[Action]:
    choices = [remedy for remedy in cause.remedies() if isinstance(remedy, remedies.KeepOne)]
    return repairs.keeping_one(context, choices[0].keep, choices[0].drop) if choices else []


def from_system(cause: Cause, context: AuditContext) -> list[Action]:
    """With the packages that the other errors need too, so that one command does for the whole target."""
    own = _system_packages(cause, context)
    others = (other for other in diagnose(context) if _is_fatal(other) and _is_fatal(cause))
    names = [*(name for other in others for name in _system_packages(other, context, declared_only=True)), *own]
    return [AddSystemPackages(tuple(dict.fromkeys(names)))] if own else []


def from_conda(cause: Cause, context: AuditContext) -> list[Action]:
    names = packages_with(known_libraries(context, _libraries(cause)), "conda")
    return (
        [Install(tuple(names), None, channel="conda-forge")]
        if names and context.environment.kind.is_conda_prefix
        else []
    )


def without_a_package(cause: Cause, context: AuditContext) -> str | None:
    return "; ".join(packages_with(known_libraries(context, _libraries(cause)), "advice")) or None


def system_package_names(cause: Cause, context: AuditContext) -> list[str]:
    """For a Linux system whose package manager is unknown, or was left out."""
    manager = system_manager(context)
    if context.system.platform.os != "linux" or (manager and manager.install):
        return []
    if manager:
        places = {
            manager.column: "in a build stage, and copy the libraries from there: this system has no package manager"
        }
    elif context.system.platform.libc == "musl":
        places = {"apk": "on Alpine"}
    else:
        places = {"apt": "on Debian", "dnf": "on Fedora"}
    libraries = known_libraries(context, _libraries(cause))
    found = {place: packages_with(libraries, column) for column, place in places.items()}
    return [f"{' '.join(names)} {place}" for place, names in found.items() if names]


def relink_to_brew(cause: Cause, context: AuditContext) -> Command | None:
    """For libraries that Homebrew has, but not under the names by which the files ask for them."""
    if system_manager(context) is not BREW or _system_packages(cause, context):
        return None
    formulae = {name: packages_with(known_libraries(context, [name]), "brew") for name in _libraries(cause)}
    known = {name: found[0] for name, found in formulae.items() if found}
    if not known:
        return None
    changes = [
        word
        for name, formula in known.items()
        for word in (
            "-change",
            name,
            Verbatim(f'"$(brew --prefix {quote(formula, False)})"/lib/{quote(base_name(name), False)}'),
        )
    ]
    commands: list[Command] = [("brew", "install", *dict.fromkeys(known.values())), *_detaching(cause, context)]
    for path in (as_operand(context.environment.typed_path(path)) for path in cause.impact.files):
        commands += [("install_name_tool", *changes, path), ("codesign", "--force", "--sign", "-", path)]
    return joined(commands)


def detach_files(cause: Cause, context: AuditContext) -> Command:
    """What must stand right before a command that patches the failing files. It may be empty."""
    commands = _detaching(cause, context)
    return (*joined(commands), AND, Verbatim()) if commands else (Verbatim(),)


def git_work_tree(cause: Cause, context: AuditContext) -> FilePath | None:
    folder = cause.impact.files[0]
    while folder != "/" and context.system.is_host:
        folder = FilePath(posixpath.dirname(folder))
        if context.system.tree.stat(posixpath.join(folder, ".git")):
            return folder
    return None


def _detaching(cause: Cause, context: AuditContext) -> list[Command]:
    """uv and conda link installed files to their caches, and patchelf would write through the link."""
    package = cause.impact.package
    if package is None or not can_be_replaced(context, package):
        return []
    paths = (as_operand(context.environment.typed_path(path)) for path in cause.impact.files)
    return [command for path in paths for command in (("cp", "-p", path, f"{path}~"), ("mv", "-f", f"{path}~", path))]


def _libraries(cause: Cause, declared_only: bool = False) -> list[str]:
    declared = [
        name for remedy in cause.remedies() if isinstance(remedy, remedies.AddLibraries) for name in remedy.names
    ]
    return declared if declared or declared_only else [*cause.missing, getattr(cause, "runtime", "")]


def _system_packages(cause: Cause, context: AuditContext, declared_only: bool = False) -> list[str]:
    names = _libraries(cause, declared_only)
    return list(filter(None, (system_package_of(context, name, cause.impact.files) for name in names)))


def _is_fatal(cause: Cause) -> bool:
    return cause.impact.role == "required" and cause.impact.proven
