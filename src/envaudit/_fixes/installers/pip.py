"""pip and `uv pip`, for an environment that no project's lock governs."""

import posixpath
from collections.abc import Sequence

from envaudit._diagnosis.context import AuditContext
from envaudit._fixes.actions import Install, Reinstall, Remove
from envaudit._fixes.installers.base import Installer
from envaudit._fixes.shell import Command
from envaudit._fixes.wheel_choice import local_label, platform_for_wheels, site_for
from envaudit._knowledge.packaging_facts import index_of_local_build
from envaudit._model.environment import is_within
from envaudit._model.package import Package


class Pip(Installer):
    def __init__(self, context: AuditContext, package: Package | None) -> None:
        python = context.environment.python
        self._package = package
        self._interpreter = python.interpreter if python and context.system.has_system_files else None
        # A folder that no interpreter here owns is filled with `--target`. There pip can remove nothing, and it
        # upgrades by deleting whole top folders, with the other packages in `google/` or `nvidia/`.
        is_uvs = "uv" in (python and python.installer, package and package.installer)
        super().__init__(context, "uv" if is_uvs or self._interpreter is None else "pip")

    @property
    def start_of_install(self) -> Command:
        if self._interpreter:
            return self._start("install")
        platform = platform_for_wheels(self.context)
        words = self._start("install")
        if not self.context.system.has_system_files:
            # What was built from source would be for the machine that runs the command.
            words += ("--python-platform", platform.triple, "--only-binary", ":all:")
        if platform.python:
            words += ("--python-version", platform.python.removesuffix("t"))
        return ("env", f"MACOSX_DEPLOYMENT_TARGET={platform.macos}", *words) if platform.macos else words

    def install(self, action: Install) -> list[Command]:
        flags = ["--no-deps"] if action.alone else []
        return [(*self.start_of_install, *flags, *_index_flags(action.beside), *action.requirements)]

    def upgrade(self, package: Package) -> list[Command]:
        flags = ("--upgrade-package", package.name) if self.tool == "uv" else ("--upgrade",)
        return [(*self.start_of_install, *_index_flags(package), *flags, package.name)]

    def reinstall(self, action: Reinstall) -> list[Command]:
        again, no_cache = (
            ("--reinstall", "--no-cache") if self.tool == "uv" else ("--force-reinstall", "--no-cache-dir")
        )
        start = (*self.start_of_install, again, *([no_cache] if action.bypass_cache else []), "--no-deps")
        by_index: dict[Command, list[str]] = {}
        for package in action.packages:
            by_index.setdefault(_index_flags(package), []).extend(
                package.origin or [f"{package.name}=={package.version}"]
            )
        return [(*start, *flags, *requirements) for flags, requirements in by_index.items()]

    def remove(self, action: Remove) -> list[Command]:
        if not self._are_inside(action.packages):
            return []
        flags = ["--yes"] if self.tool == "pip" else []
        return [(*self._start("uninstall"), *flags, *(package.name for package in action.packages))]

    def download(self, pins: Sequence[str], folder: str) -> Command:
        """Only pip has such a command."""
        start = (word for word in self._start("download") if word != "--break-system-packages")
        return *start, "--no-deps", "--dest", folder, *_index_flags(self._package), *pins

    def _are_inside(self, packages: Sequence[Package]) -> bool:
        """A venv can see its base's packages, but must not remove them."""
        return all(is_within(package.site or self.environment.path, self.environment.path) for package in packages)

    def _start(self, verb: str) -> Command:
        if self._interpreter is None:
            return "uv", "pip", verb, "--target", self.typed(site_for(self.environment, self._package))
        interpreter = self.typed(self._interpreter)
        flags = ["--break-system-packages"] if self._is_externally_managed() else []
        if self.tool == "uv":
            return "uv", "pip", verb, "--python", interpreter, *flags
        if self.environment.package_named("pip"):
            return interpreter, "-m", "pip", verb, *flags
        return "pip", "--python", interpreter, verb, *flags

    def _is_externally_managed(self) -> bool:
        """PEP 668. Whoever installed the package there has overruled it already."""
        python = self.environment.python
        if python is None or self.environment.kind.has_base_python:
            return False
        marker = posixpath.join(python.prefix or "/", f"lib/python{python.version_text}/EXTERNALLY-MANAGED")
        return self.context.system.tree.is_file(marker)


def _index_flags(package: Package | None) -> Command:
    """A version such as `2.5.1+cpu` is never on PyPI, and no record says where it came from."""
    label = local_label(package) if package and not package.origin else None
    index = index_of_local_build(package.key, label) if package and label else None
    return ("--extra-index-url", index) if index else ()
