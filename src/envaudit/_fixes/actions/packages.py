"""Actions that an installer or the system's package manager carries out."""

from collections.abc import Sequence

from envaudit._diagnosis.context import AuditContext
from envaudit._fixes.actions.requirements import edit_to_add_extra, edit_to_remove, edits_to_install, is_held_back
from envaudit._fixes.fix import Action, CannotCheck, Overlay
from envaudit._fixes.installers.base import split_requirement
from envaudit._fixes.installers.choice import installer_for, is_condas
from envaudit._fixes.setting import origins_of, project_of
from envaudit._fixes.shell import Command
from envaudit._fixes.system_packages import install_commands
from envaudit._model.package import Package


class Install(Action, frozen=True):
    step_name = "install"

    requirements: tuple[str, ...]
    beside: Package | None  # the package whose installer does it; None for that of the environment itself
    alone: bool = False  # without dependencies, since the list is the whole change
    channel: str | None = None
    macos: tuple[int, ...] | None = None  # what its wheels need, if that is later than the installed ones do

    def describe(self, context: AuditContext) -> str:
        changes = []
        for requirement in self.requirements:
            installed = context.environment.package_named(split_requirement(requirement)[0])
            changes.append(f"{requirement} (now {installed.version})" if installed else requirement)
        return f"install {', '.join(changes)}"

    def commands(self, context: AuditContext) -> list[Command]:
        installer = installer_for(context, self.beside)
        # A requirement comes from the target's metadata, and must not become an option.
        if installer is None or any(requirement.startswith("-") for requirement in self.requirements):
            return []
        if project_of(context) and self._may_stray(context):
            return []
        installer.macos = self.macos
        return installer.install(self.requirements, self.alone, self.channel)

    def edits(self, context: AuditContext) -> Sequence[Action] | None:
        declaration = context.environment.source.declaration
        if declaration is None or self._may_stray(context):
            return None
        edits = []
        for requirement in self.requirements:
            edits += edits_to_install(requirement, declaration)
        return edits

    def simulate(self, overlay: Overlay) -> None:
        if is_condas(overlay.context, self.beside):
            overlay.run_conda(self, self.beside)
        else:
            overlay.install_wheels(self.requirements, self.beside)

    @property
    def package_list(self) -> Sequence[str]:
        return self.requirements

    def _may_stray(self, context: AuditContext) -> bool:
        """A project or a requirements file looks for a new package in all its indexes."""
        keys = (split_requirement(requirement)[0] for requirement in self.requirements)
        return any(map(origins_of(context).may_stray, keys))


class AddExtra(Install, frozen=True, kw_only=True):
    """Install what an extra of `beside` requires."""

    extra: str

    def describe(self, context: AuditContext) -> str:
        assert self.beside
        return f"{super().describe(context)}, for the extra {self.beside.name}[{self.extra}]"

    def edits(self, context: AuditContext) -> Sequence[Action] | None:
        declaration = context.environment.source.declaration
        if declaration is None or self.beside is None or self._may_stray(context):
            return None
        edits = [edit_to_add_extra(self.beside, self.extra, declaration)]
        for requirement in self.requirements:
            if context.environment.package_named(split_requirement(requirement)[0]):
                edits += edits_to_install(requirement, declaration)  # it must move to make room for the extra
        return edits


class InstallSuccessor(Install, frozen=True):
    """Install the package that has taken the place of `beside`, at whichever version fits."""


class ChangeVersion(Install, frozen=True):
    """Move `beside` into a range of versions that the metadata suggests, such as `numpy<2`."""

    leaves_version_open = True

    is_required: bool = False  # the range is an installed package's requirement, which is not met now


class Upgrade(Action, frozen=True):
    step_name = "install"
    leaves_version_open = True

    package: Package

    def describe(self, context: AuditContext) -> str:
        return f"upgrade {self.package.name}"

    def commands(self, context: AuditContext) -> list[Command]:
        installer = installer_for(context, self.package)
        return installer.upgrade(self.package) if installer and self._has_other_versions else []

    def edits(self, context: AuditContext) -> Sequence[Action] | None:
        package, declaration = self.package, context.environment.source.declaration
        if declaration and self._has_other_versions and is_held_back(package, declaration):
            return edits_to_install(f"{package.name}>{package.version}", declaration)
        return None

    @property
    def _has_other_versions(self) -> bool:
        return self.package.version is not None and not self.package.direct_url


class Reinstall(Action, frozen=True):
    step_name = "reinstall"

    packages: tuple[Package, ...]  # of one installer
    # An installer that links files to its cache may have had the damage written there too.
    bypass_cache: bool = True

    def describe(self, context: AuditContext) -> str:
        return f"reinstall {', '.join(package.label for package in self.packages)}"

    def commands(self, context: AuditContext) -> list[Command]:
        installer = installer_for(context, self.packages[0])
        return installer.reinstall(self.packages, self.bypass_cache) if installer else []

    def edits(self, context: AuditContext) -> Sequence[Action] | None:
        """What a requirements file names is installed afresh anyway, so there is nothing to edit."""
        return None if context.environment.source.is_on_disk else []

    def simulate(self, overlay: Overlay) -> None:
        first = self.packages[0]
        if is_condas(overlay.context, first):
            overlay.run_conda(self, first)
        elif any(package.direct_url for package in self.packages):
            raise CannotCheck("it does not come from an index, and envaudit builds nothing")
        else:
            overlay.install_wheels([f"{package.key}=={package.version}" for package in self.packages], first)

    @property
    def package_list(self) -> Sequence[str]:
        return [one.direct_url[-1] if one.direct_url else f"{one.name}=={one.version}" for one in self.packages]


class Remove(Action, frozen=True):
    step_name = "remove"

    packages: tuple[Package, ...]  # of one installer

    def describe(self, context: AuditContext) -> str:
        return f"remove {', '.join(package.label for package in self.packages)}"

    def commands(self, context: AuditContext) -> list[Command]:
        installer = installer_for(context, self.packages[0])
        return installer.remove(self.packages) if installer else []

    def edits(self, context: AuditContext) -> Sequence[Action] | None:
        declaration = context.environment.source.declaration
        if declaration is None:
            return None
        edits = []
        for package in self.packages:
            edit = edit_to_remove(package, declaration)
            if edit is None:
                return None
            edits.append(edit)
        return edits

    def simulate(self, overlay: Overlay) -> None:
        overlay.uninstall(self.packages)

    @property
    def package_list(self) -> Sequence[str]:
        return [package.name for package in self.packages]


class AddSystemPackages(Action, frozen=True):
    step_name = "system-package"
    needs_no_command = True

    names: tuple[str, ...]

    def describe(self, context: AuditContext) -> str:
        if not self.commands(context):
            return (
                f"this system has no package manager: install {', '.join(self.names)} in a build stage of the same "
                "distribution, and copy the libraries from there"
            )
        if build := context.machine.build:
            install, names = build.system_install, ", ".join(self.names)
            return (
                f"add {names} to the packages at {install.line}"
                if install
                else f"install {names} in the stage that starts at {build.start}"
            )
        if context.machine.name:
            return f"install system packages in the image that is built on {context.machine.name}"
        return "install system packages"

    def commands(self, context: AuditContext) -> list[Command]:
        return install_commands(context, self.names)

    def simulate(self, overlay: Overlay) -> None:
        overlay.install_system_packages(self.names)

    @property
    def package_list(self) -> Sequence[str]:
        return self.names


PackageAction = Install | Reinstall | Remove  # the actions that `--apply` carries out
