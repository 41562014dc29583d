"""The fields of `load-failure` that fixes are made of: versions to choose, packages to install, commands."""

from collections.abc import Callable

from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.context import Scene
from envaudit._diagnosis.evidence import requirements
from envaudit._fixes.installers import SYSTEM_INSTALL, Command, Installer, packages_with, system_package_manager
from envaudit._knowledge.facts import Framework, SystemLibrary
from envaudit._knowledge.packaging_facts import classifier_for, headless_twin, is_gui_library
from envaudit._model.environment import is_within
from envaudit._model.java import Artifact
from envaudit._model.package import Package, Requirement, normalise
from envaudit._rules.subjects.base import Field


def _declared(cause: Cause, scene: Scene) -> tuple[Requirement, Package] | None:
    package, provider = cause.blame.package, cause.provider
    found = requirements.declared(scene, package, provider) if package and provider else None
    return found if found and found[0].specifier else None


def _framework(cause: Cause, scene: Scene) -> Framework | None:
    known = (scene.knowledge.framework_of(alias) for alias in sorted(cause.provider.aliases if cause.provider else ()))
    return next(filter(None, known), None)


def _declared_text(cause: Cause, scene: Scene) -> str | None:
    found = _declared(cause, scene)
    return found[0].name + found[0].specifier if found else None


def _install_declared(cause: Cause, scene: Scene) -> Command | None:
    """Under the name of what is installed, so that `tensorflow-cpu` is not joined by `tensorflow`."""
    found = _declared(cause, scene)
    if found is None or requirements.is_met(found[0], found[1].version):
        return None
    return _install(found[1], scene, found[1].name + found[0].specifier)


def _oldest_series(cause: Cause, scene: Scene) -> str | None:
    found = _declared(cause, scene)
    if found is None or not requirements.is_met(found[0], found[1].version):
        return None
    return requirements.oldest_series(found[0], found[1].version)


def _install_oldest(cause: Cause, scene: Scene) -> Command | None:
    found, series = _declared(cause, scene), _oldest_series(cause, scene)
    return _install(found[1], scene, f"{found[1].name}=={series}.*") if found and series else None


def _install_same_version(cause: Cause, scene: Scene) -> Command | None:
    package, framework = cause.blame.package, _framework(cause, scene)
    series = requirements.series(cause.provider.version) if cause.provider else None
    if not (package and framework and series and package.key in map(normalise, framework.same_version)):
        return None
    if series == requirements.series(package.version):
        return None
    installer = Installer(scene, package)
    # The plugin may require the framework under another name, and must not bring a second copy.
    is_twin = cause.provider is not None and cause.provider.key != normalise(framework.name) and not installer.is_conda
    return _install(package, scene, *(["--no-deps"] if is_twin else []), f"{package.name}=={series}.*")


def _known_libraries(cause: Cause, scene: Scene) -> list[SystemLibrary]:
    names = [*getattr(cause, "essential", cause.missing), getattr(cause, "runtime", "")]
    return list(dict.fromkeys(filter(None, map(scene.knowledge.system_library, names))))


def _install_from_system(cause: Cause, scene: Scene) -> Command | None:
    manager = system_package_manager(scene)
    names = packages_with(_known_libraries(cause, scene), manager) if manager else []
    return (*SYSTEM_INSTALL[manager], *names) if manager and names else None


def _system_packages(cause: Cause, scene: Scene) -> list[str]:
    """For a Linux system whose package manager we do not know."""
    if scene.system.platform.os != "linux" or system_package_manager(scene):
        return []
    managers = {"apk": "Alpine"} if scene.system.platform.libc == "musl" else {"apt": "Debian", "dnf": "Fedora"}
    found = {label: packages_with(_known_libraries(cause, scene), manager) for manager, label in managers.items()}
    return [f"{' '.join(names)} on {label}" for label, names in found.items() if names]


def _install_from_conda(cause: Cause, scene: Scene) -> Command | None:
    names = packages_with(_known_libraries(cause, scene), "conda") if scene.environment.kind == "conda" else []
    return _install(None, scene, "--channel", "conda-forge", *names) if names else None


def _uninstall_both(cause: Cause, scene: Scene) -> Command | None:
    package, provider = cause.blame.package, cause.provider
    uninstall = Installer(scene, provider).uninstall()
    if not (package and provider and uninstall) or "conda" in (package.installer, provider.installer):
        return None
    return *uninstall, *dict.fromkeys((package.name, provider.name))


def _install(package: Package | None, scene: Scene, *words: str) -> Command | None:
    start = Installer(scene, package).install()
    return (*start, *words) if start else None


def _remove(package: Package | None, scene: Scene) -> Command | None:
    uninstall = Installer(scene, package).uninstall()
    return (*uninstall, package.name) if package and package.version and uninstall else None


def _command(get: Callable[[Cause, Scene], Command | None]) -> Field:
    return Field("text", get, many=True)


def _classifier(cause: Cause, scene: Scene) -> str | None:
    """Under which the artifact's natives for this platform are published, if it has a jar for each platform."""
    artifact = cause.blame.package
    return (
        classifier_for(artifact.group, scene.system.platform.name)
        if isinstance(artifact, Artifact) and artifact.classifier
        else None
    )


def _clear_cache(cause: Cause, scene: Scene) -> Command | None:
    cached = {artifact for found in scene.environment.class_paths if found.is_cache for artifact in found.artifacts}
    folders = [
        artifact.path
        for artifact in cached
        if any(is_within(path, artifact.path) for path in (*cause.blame.files, *cause.related[:1]))
    ]
    return scene.remove_folders_command(sorted(folders)) if folders else None


def _headless(cause: Cause, scene: Scene) -> str | None:
    is_graphical = any(map(is_gui_library, cause.missing))
    return headless_twin(cause.blame.package.key) if cause.blame.package and is_graphical else None


FIX_FIELDS = {
    "declared": Field("text", _declared_text),
    "declared_provider": Field("name", lambda it, scene: (found := _declared(it, scene)) and found[1].name),
    "oldest_series": Field("version", _oldest_series),
    "build_flags": Field("text", lambda it, scene: (known := _framework(it, scene)) and known.build_flags),
    "classifier": Field("text", _classifier),
    "clear_cache": _command(_clear_cache),
    "headless": Field("name", _headless),
    "advice": Field("text", lambda it, scene: "; ".join(packages_with(_known_libraries(it, scene), "advice")) or None),
    "system_packages": Field("text", _system_packages, many=True),
    "install": _command(lambda it, scene: _install(it.blame.package, scene)),
    "reinstall": _command(lambda it, scene: Installer(scene, it.blame.package).reinstall()),
    "upgrade": _command(lambda it, scene: Installer(scene, it.blame.package).upgrade()),
    "uninstall": _command(lambda it, scene: _remove(it.blame.package, scene)),
    "install_provider": _command(lambda it, scene: _install(it.provider, scene)),
    "upgrade_provider": _command(lambda it, scene: Installer(scene, it.provider).upgrade()),
    "uninstall_provider": _command(lambda it, scene: _remove(it.provider, scene)),
    "uninstall_both": _command(_uninstall_both),
    "install_declared": _command(_install_declared),
    "install_oldest": _command(_install_oldest),
    "install_same_version": _command(_install_same_version),
    "install_from_system": _command(_install_from_system),
    "install_from_conda": _command(_install_from_conda),
}
