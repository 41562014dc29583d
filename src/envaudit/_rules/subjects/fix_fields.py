"""The fields of `load-failure` that fixes are made of: versions to choose, packages to install, commands."""

from collections.abc import Callable

from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence import requirements
from envaudit._diagnosis.evidence.file_commands import remove_folders_command
from envaudit._fixes.installers import SYSTEM_INSTALL, Command, Installer, packages_with, system_package_manager
from envaudit._knowledge.facts import Framework, SystemLibrary
from envaudit._knowledge.packaging_facts import classifier_for, headless_twin, is_gui_library
from envaudit._model.environment import is_within
from envaudit._model.java import Artifact
from envaudit._model.package import Package, Requirement, normalise
from envaudit._rules.subjects.base import Field


def _declared(cause: Cause, context: AuditContext) -> tuple[Requirement, Package] | None:
    package, provider = cause.impact.package, cause.provider
    found = requirements.declared(context, package, provider) if package and provider else None
    return found if found and found[0].specifier else None


def _framework(cause: Cause, context: AuditContext) -> Framework | None:
    known = (
        context.knowledge.framework_of(alias) for alias in sorted(cause.provider.aliases if cause.provider else ())
    )
    return next(filter(None, known), None)


def _declared_text(cause: Cause, context: AuditContext) -> str | None:
    found = _declared(cause, context)
    return found[0].name + found[0].specifier if found else None


def _install_declared(cause: Cause, context: AuditContext) -> Command | None:
    """Under the name of what is installed, so that `tensorflow-cpu` is not joined by `tensorflow`."""
    found = _declared(cause, context)
    if found is None or requirements.is_met(found[0], found[1].version):
        return None
    return _install(found[1], context, found[1].name + found[0].specifier)


def _oldest_series(cause: Cause, context: AuditContext) -> str | None:
    found = _declared(cause, context)
    if found is None or not requirements.is_met(found[0], found[1].version):
        return None
    return requirements.oldest_series(found[0], found[1].version)


def _install_oldest(cause: Cause, context: AuditContext) -> Command | None:
    found, series = _declared(cause, context), _oldest_series(cause, context)
    return _install(found[1], context, f"{found[1].name}=={series}.*") if found and series else None


def _install_same_version(cause: Cause, context: AuditContext) -> Command | None:
    package, framework = cause.impact.package, _framework(cause, context)
    series = requirements.series(cause.provider.version) if cause.provider else None
    if not (package and framework and series and package.key in map(normalise, framework.same_version)):
        return None
    if series == requirements.series(package.version):
        return None
    installer = Installer(context, package)
    # The plugin may require the framework under another name, and must not bring a second copy.
    is_twin = cause.provider is not None and cause.provider.key != normalise(framework.name) and not installer.is_conda
    return _install(package, context, *(["--no-deps"] if is_twin else []), f"{package.name}=={series}.*")


def _known_libraries(cause: Cause, context: AuditContext) -> list[SystemLibrary]:
    names = [*getattr(cause, "essential", cause.missing), getattr(cause, "runtime", "")]
    return list(dict.fromkeys(filter(None, map(context.knowledge.system_library, names))))


def _install_from_system(cause: Cause, context: AuditContext) -> Command | None:
    manager = system_package_manager(context)
    names = packages_with(_known_libraries(cause, context), manager) if manager else []
    return (*SYSTEM_INSTALL[manager], *names) if manager and names else None


def _system_packages(cause: Cause, context: AuditContext) -> list[str]:
    """For a Linux system whose package manager we do not know."""
    if context.system.platform.os != "linux" or system_package_manager(context):
        return []
    managers = {"apk": "Alpine"} if context.system.platform.libc == "musl" else {"apt": "Debian", "dnf": "Fedora"}
    found = {label: packages_with(_known_libraries(cause, context), manager) for manager, label in managers.items()}
    return [f"{' '.join(names)} on {label}" for label, names in found.items() if names]


def _install_from_conda(cause: Cause, context: AuditContext) -> Command | None:
    names = packages_with(_known_libraries(cause, context), "conda") if context.environment.kind.is_conda_prefix else []
    return _install(None, context, "--channel", "conda-forge", *names) if names else None


def _uninstall_both(cause: Cause, context: AuditContext) -> Command | None:
    package, provider = cause.impact.package, cause.provider
    uninstall = Installer(context, provider).uninstall()
    if not (package and provider and uninstall) or "conda" in (package.installer, provider.installer):
        return None
    return *uninstall, *dict.fromkeys((package.name, provider.name))


def _install(package: Package | None, context: AuditContext, *words: str) -> Command | None:
    start = Installer(context, package).install()
    return (*start, *words) if start else None


def _remove(package: Package | None, context: AuditContext) -> Command | None:
    uninstall = Installer(context, package).uninstall()
    return (*uninstall, package.name) if package and package.version and uninstall else None


def _command(description: str, get: Callable[[Cause, AuditContext], Command | None]) -> Field:
    return Field("text", description, get, many=True)


def _classifier(cause: Cause, context: AuditContext) -> str | None:
    """Under which the artifact's natives for this platform are published, if it has a jar for each platform."""
    artifact = cause.impact.package
    return (
        classifier_for(artifact.group, context.system.platform.name)
        if isinstance(artifact, Artifact) and artifact.classifier
        else None
    )


def _clear_cache(cause: Cause, context: AuditContext) -> Command | None:
    cached = {artifact for found in context.environment.class_paths if found.is_cache for artifact in found.artifacts}
    folders = [
        artifact.path
        for artifact in cached
        if any(is_within(path, artifact.path) for path in (*cause.impact.files, *cause.related[:1]))
    ]
    return remove_folders_command(context.environment, sorted(folders)) if folders else None


def _headless(cause: Cause, context: AuditContext) -> str | None:
    is_graphical = any(map(is_gui_library, cause.missing))
    return headless_twin(cause.impact.package.key) if cause.impact.package and is_graphical else None


FIX_FIELDS = {
    "declared": Field(
        "text", "The failing package's requirement on the provider, if it limits the version", _declared_text
    ),
    "declared_provider": Field(
        "name",
        "The installed package that this requirement is about",
        lambda it, context: (found := _declared(it, context)) and found[1].name,
    ),
    "oldest_series": Field("version", "The oldest minor release of it that the requirement accepts", _oldest_series),
    "build_flags": Field(
        "text",
        "Where a plugin of the providing framework gets its compiler flags",
        lambda it, context: (known := _framework(it, context)) and known.build_flags,
    ),
    "classifier": Field("text", "The Maven classifier of the artifact's natives for this platform", _classifier),
    "clear_cache": _command("A command that clears the folders of JavaCPP's cache that are involved", _clear_cache),
    "headless": Field("name", "The same package without a GUI, if a GUI library is what it lacks", _headless),
    "advice": Field(
        "text",
        "How to get the missing libraries, where no package manager has them",
        lambda it, context: "; ".join(packages_with(_known_libraries(it, context), "advice")) or None,
    ),
    "system_packages": Field(
        "text",
        "The packages that have them, where the system's package manager is unknown",
        _system_packages,
        many=True,
    ),
    "install": _command(
        "The start of a command that installs beside the failing package; add the requirements",
        lambda it, context: _install(it.impact.package, context),
    ),
    "reinstall": _command(
        "A command that installs the same release of the failing package again",
        lambda it, context: Installer(context, it.impact.package).reinstall(),
    ),
    "upgrade": _command(
        "A command that upgrades the failing package",
        lambda it, context: Installer(context, it.impact.package).upgrade(),
    ),
    "uninstall": _command(
        "A command that removes the failing package", lambda it, context: _remove(it.impact.package, context)
    ),
    "install_provider": _command(
        "The start of a command that installs beside the provider", lambda it, context: _install(it.provider, context)
    ),
    "upgrade_provider": _command(
        "A command that upgrades the provider", lambda it, context: Installer(context, it.provider).upgrade()
    ),
    "uninstall_provider": _command(
        "A command that removes the provider", lambda it, context: _remove(it.provider, context)
    ),
    "uninstall_both": _command("A command that removes the failing package and the provider", _uninstall_both),
    "install_declared": _command(
        "A command that installs what `declared` asks for, if it is not met", _install_declared
    ),
    "install_oldest": _command("A command that installs `oldest_series`", _install_oldest),
    "install_same_version": _command(
        "A command that installs the plugin's release with its framework's minor version", _install_same_version
    ),
    "install_from_system": _command(
        "A command that installs the missing libraries with the system's package manager", _install_from_system
    ),
    "install_from_conda": _command("A command that installs them from conda-forge", _install_from_conda),
}
