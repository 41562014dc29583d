"""The fields of `load-failure` that fixes are made of: versions to choose, packages to install, commands."""

from collections.abc import Callable, Sequence

from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.file_commands import remove_folders_command
from envaudit._fixes import advice, guesses
from envaudit._fixes.actions import Action
from envaudit._fixes.commands import one_command
from envaudit._fixes.repairs import differs_from_record, reinstalling_may_help
from envaudit._knowledge.packaging_facts import classifier_for, headless_twin, is_gui_library
from envaudit._model.environment import is_within
from envaudit._model.java import Artifact
from envaudit._rules.subjects.base import Field

Words = Sequence[str] | None


def _command(description: str | None, get: Callable[[Cause, AuditContext], Words]) -> Field:
    return Field("text", description, get, many=True)


def _actions(description: str | None, get: Callable[[Cause, AuditContext], Sequence[Action | None]]) -> Field:
    """The command for some actions, as `envaudit fix` would write it."""
    return _command(description, lambda cause, context: one_command(filter(None, get(cause, context)), context))


def _declared_text(cause: Cause, context: AuditContext) -> str | None:
    found = guesses.declared_limit(cause, context)
    return found[0].name + found[0].specifier if found else None


def _classifier(cause: Cause, context: AuditContext) -> str | None:
    """Under which the artifact's natives for this platform are published, if it has a jar for each platform."""
    artifact = cause.impact.package
    return (
        classifier_for(artifact.group, context.system.platform.name)
        if isinstance(artifact, Artifact) and artifact.classifier
        else None
    )


def _clear_cache(cause: Cause, context: AuditContext) -> Words:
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


# `envaudit fix` works these out itself and checks them, so it passes over a rule's fixes that use one.
INSTALLER_FIELDS = {
    "install": _command(
        "The start of a command that installs beside the failing package; add the requirements",
        lambda it, context: advice.start_of_install(context, it.impact.package),
    ),
    "reinstall": _actions(
        "A command that installs the same release of the failing package again",
        lambda it, context: advice.reinstall(context, it.impact.package),
    ),
    "upgrade": _command(
        "A command that upgrades the failing package", lambda it, context: advice.upgrade(context, it.impact.package)
    ),
    "uninstall": _actions(
        "A command that removes the failing package, and restores any that shares files with it",
        lambda it, context: advice.remove(context, it.impact.package),
    ),
    "install_provider": _command(
        "The start of a command that installs beside the provider",
        lambda it, context: advice.start_of_install(context, it.provider),
    ),
    "upgrade_provider": _command(
        "A command that upgrades the provider", lambda it, context: advice.upgrade(context, it.provider)
    ),
    "uninstall_provider": _actions(
        "A command that removes the provider, likewise", lambda it, context: advice.remove(context, it.provider)
    ),
    "uninstall_both": _actions("A command that removes the failing package and the provider", advice.remove_both),
    "install_declared": _actions(
        "A command that installs what `declared` asks for, if it is not met",
        lambda it, context: [guesses.declared_release(it, context)],
    ),
    "install_oldest": _actions(
        "A command that installs `oldest_series`", lambda it, context: [guesses.oldest_release(it, context)]
    ),
    "install_same_version": _actions(
        "A command that installs the plugin's release with its framework's minor version",
        lambda it, context: [guesses.matching_release(it, context)],
    ),
    "install_from_system": _actions(
        "A command that installs the missing libraries with the system's package manager", advice.from_system
    ),
    "install_from_conda": _actions("A command that installs them from conda-forge", advice.from_conda),
    "install_known": _actions(None, lambda it, _: guesses.known_releases(it)[:1]),
    "swap": _actions(None, advice.swap_for_twin),
    "keep_one": _actions(None, advice.keep_one),
}

FIX_FIELDS = {
    "declared": Field(
        "text", "The failing package's requirement on the provider, if it limits the version", _declared_text
    ),
    "declared_provider": Field(
        "name",
        "The installed package that this requirement is about",
        lambda it, context: (found := guesses.declared_limit(it, context)) and found[1].name,
    ),
    "oldest_series": Field(
        "version", "The oldest minor release of it that the requirement accepts", guesses.oldest_series
    ),
    "build_flags": Field(
        "text",
        "Where a plugin of the providing framework gets its compiler flags",
        lambda it, context: (known := guesses.framework_of(it, context)) and known.build_flags,
    ),
    "classifier": Field("text", "The Maven classifier of the artifact's natives for this platform", _classifier),
    "clear_cache": _command("A command that clears the folders of JavaCPP's cache that are involved", _clear_cache),
    "headless": Field("name", "The same package without a GUI, if a GUI library is what it lacks", _headless),
    "advice": Field(
        "text", "How to get the missing libraries, where no package manager has them", advice.without_a_package
    ),
    "system_packages": Field(
        "text", "The packages that have them, where no command can be given", advice.system_package_names, many=True
    ),
    "altered": Field("flag", None, differs_from_record),
    "reinstall_helps": Field("flag", None, reinstalling_may_help),
    "detach": _command(None, advice.detach_files),
    "work_tree": Field("path", None, advice.git_work_tree),
    "relink_to_brew": _command(None, advice.relink_to_brew),
    **INSTALLER_FIELDS,
}
