"""The commands of the installer that looks after a package, as lists of words."""

import re
from collections.abc import Sequence

from envaudit._diagnosis.context import AuditContext
from envaudit._knowledge.facts import SystemLibrary
from envaudit._model.environment import python_version_text
from envaudit._model.package import Package

Command = Sequence[str]

SYSTEM_INSTALL = {
    "apt": ("apt-get", "install"),
    "dnf": ("dnf", "install"),
    "apk": ("apk", "add"),
    "brew": ("brew", "install"),
}
DISTRIBUTIONS = {"debian": "apt", "ubuntu": "apt", "fedora": "dnf", "rhel": "dnf", "centos": "dnf", "alpine": "apk"}
UV_PLATFORMS = {
    "glibc": "{}-manylinux_2_28",
    "musl": "{}-unknown-linux-musl",
    "macos": "{}-apple-darwin",
    "windows": "{}-pc-windows-msvc",
}


class Installer:
    def __init__(self, context: AuditContext, package: Package | None) -> None:
        self._environment = environment = context.environment
        self._package = package
        self._python = python = environment.python
        self._is_installed = environment.kind.is_installed and not (package and package.installer == "maven")
        made_by = python.installer if python else "pip"
        self.is_conda = environment.kind.is_conda_prefix and (package is None or package.installer == "conda")
        # A folder that no interpreter here owns is filled with `--target`.
        self._is_folder = python is None or python.interpreter is None or not context.system.has_system_files
        if self.is_conda:
            self.name = made_by
        elif made_by == "uv" or (package and package.installer == "uv") or not context.system.has_system_files:
            self.name = "uv"
        else:
            self.name = "pip"

    def install(self) -> Command | None:
        return self._install() if self._is_installed else None

    def _install(self) -> Command:
        if self.is_conda:
            return self._conda("install")
        return (
            *self._pip("install"),
            *self._foreign_platform(),
            *(["--upgrade"] if self._is_folder and self.name == "pip" else []),
        )

    def upgrade(self) -> Command | None:
        if self._package is None or not self._is_by_name():
            return None
        if self.is_conda:
            return (*self._conda("update"), self._package.name)
        if self.name == "uv":
            return (
                *self._pip("install"),
                *self._foreign_platform(),
                "--upgrade-package",
                self._package.name,
                self._package.name,
            )
        return (*self._pip("install"), "--upgrade", self._package.name)

    def reinstall(self) -> Command | None:
        package = self._package
        if package is None or package.version is None or not self._is_installed:
            return None
        if self.is_conda:
            return (*self._conda("install"), "--force-reinstall", f"{package.name}={package.version}")
        if package.installer is None and not package.wheel_tags:
            return None  # the system's package manager put it there
        # Without the cache: an installer that links to it may have had the damage written there too.
        again = ("--reinstall", "--no-cache") if self.name == "uv" else ("--force-reinstall", "--no-cache-dir")
        return (*self._install(), *again, "--no-deps", *(package.origin or [f"{package.name}=={package.version}"]))

    def uninstall(self) -> Command | None:
        if self.is_conda:
            return self._conda("remove")
        if (self.name == "pip" and self._is_folder) or not self._is_installed:
            return None
        return (*self._pip("uninstall"), *(["--yes"] if self.name == "pip" else []))

    def _is_by_name(self) -> bool:
        package = self._package
        return bool(package and package.version and not package.origin and self._is_installed)

    def _conda(self, action: str) -> Command:
        return self.name, action, "--prefix", self._environment.typed_path(self._environment.path)

    def _pip(self, action: str) -> Command:
        environment, python = self._environment, self._python
        tool = ("uv", "pip") if self.name == "uv" else ("pip",)
        if self._is_folder or python is None or python.interpreter is None:
            sites = [folder for folder in environment.import_folders if folder.endswith("-packages")]
            return (*tool, action, "--target", environment.typed_path(sites[0] if sites else environment.path))
        interpreter = environment.typed_path(python.interpreter)
        if self.name == "uv":
            return (*tool, action, "--python", interpreter)
        if environment.package_named("pip"):
            return interpreter, "-m", "pip", action
        return "pip", "--python", interpreter, action

    def _foreign_platform(self) -> Command:
        system, python = self._environment.system, self._python
        if system.has_system_files:
            return ()
        triple = UV_PLATFORMS[system.platform.loader].format(system.platform.arch)
        version = ("--python-version", python_version_text(python.version)) if python and python.version else ()
        return "--python-platform", triple, *version


def system_package_manager(context: AuditContext) -> str | None:
    if context.system.platform.os == "macos":
        return "brew"
    if context.system.platform.os != "linux" or not context.system.has_system_files:
        return None
    tree = context.system.tree
    release = tree.read_text("/etc/os-release") or tree.read_text("/usr/lib/os-release") or ""
    names = " ".join(re.findall(r"^ID(?:_LIKE)?=[\"']?([^\"'\n]*)", release, re.MULTILINE)).split()
    return next((DISTRIBUTIONS[name] for name in names if name in DISTRIBUTIONS), None)


def packages_with(libraries: Sequence[SystemLibrary], manager: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (getattr(library, manager) for library in libraries))))
