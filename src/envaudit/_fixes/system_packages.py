"""The package manager of the target's system, and the packages in it that have some libraries."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from glob import escape

from msgspec import Struct

from envaudit._diagnosis.context import AuditContext, once_per_audit
from envaudit._fixes.shell import Command
from envaudit._knowledge.debian_libraries import (
    DEVELOPMENT_TABLE,
    debian_libraries_like,
    debian_packages,
    package_in_release,
)
from envaudit._knowledge.facts import SystemLibrary
from envaudit._model.names import base_name
from envaudit._model.os_release import os_release
from envaudit._model.tree import Tree


class Manager(Struct, frozen=True):
    column: str  # the key under which an entry of `system-libraries` may name a package
    install: Command | None  # asks no questions. None for a system that was built without its manager
    refresh: Command | None = None
    tidy: Command | None = None  # keeps the manager's lists out of an image's layer


APT = Manager(
    "apt",
    ("env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-y", "--no-install-recommends"),
    refresh=("apt-get", "update"),
    tidy=("find", "/var/lib/apt/lists", "-type", "f", "-delete"),
)
RPM_MANAGERS = {
    tool: Manager("dnf", (tool, "install", "-y"), tidy=(tool, "clean", "all")) for tool in ("dnf", "microdnf", "yum")
}
APK = Manager("apk", ("apk", "add", "--no-cache"))
BREW = Manager("brew", ("brew", "install"))
NO_MANAGER = "in a build stage, and copy the libraries from there: this system has no package manager"
FONT_PACKAGES = {"apt": "fonts-dejavu-core", "dnf": "dejavu-sans-fonts", "apk": "ttf-dejavu"}
RPM_SYSTEMS = {"fedora", "rhel", "centos", "amzn"}
# Where dyld finds a library of Homebrew's by a name that outlives an upgrade.
BREW_DIRECTORY = re.compile(r"/(opt/homebrew|usr/local)/(lib|opt/[^/]+/lib)(/(?!gcc/\d)|$)")
BREW_FORMULA = re.compile(r"/(?:opt/homebrew|usr/local)/opt/([a-z0-9][a-z0-9@.+_-]*)/lib/")


@once_per_audit
def system_manager(context: AuditContext) -> Manager | None:
    if context.machine.platform.os == "macos":
        return BREW
    if context.machine.platform.os != "linux" or not context.machine.has_system_files:
        return None
    tree = context.machine.tree
    release = os_release(tree)
    systems = {release.get("ID"), *release.get("ID_LIKE", "").split()}
    if systems & {"debian", "ubuntu"}:
        # A distroless image lists its packages in a directory, and a chiselled Ubuntu in a manifest. Neither has dpkg.
        is_bare = any(map(tree.is_directory, ("/var/lib/dpkg/status.d", "/var/lib/chisel")))
        is_bare = is_bare or "distroless" in release.get("PRETTY_NAME", "").lower()
        return Manager("apt", None) if is_bare and not tree.is_file("/usr/bin/apt-get") else APT
    if systems & RPM_SYSTEMS:
        return _rpm_manager(tree, release)
    return APK if "alpine" in systems else None


def _rpm_manager(tree: Tree, release: dict[str, str]) -> Manager:
    for tool, manager in RPM_MANAGERS.items():
        if tree.is_file(f"/usr/bin/{tool}"):
            return manager
    if tree.is_file("/usr/bin/bash"):
        return Manager("dnf", None)  # a whole system, such as UBI Micro, from which the manager was left out
    is_before_dnf = release.get("VERSION_ID", "").partition(".")[0] in ("2", "6", "7")
    return RPM_MANAGERS["yum" if is_before_dnf else "dnf"]


def install_commands(context: AuditContext, names: Sequence[str], for_image: bool = False) -> list[Command]:
    manager = system_manager(context)
    if manager is None or manager.install is None or not names:
        return []
    commands = filter(None, (manager.refresh, (*manager.install, *names), manager.tidy if for_image else None))
    needs_sudo = context.machine.is_host and manager is not BREW and not for_image and not _is_root()
    return [("sudo", *command) if needs_sudo else command for command in commands]


def known_libraries(context: AuditContext, names: Iterable[str]) -> list[SystemLibrary]:
    return list(dict.fromkeys(filter(None, map(context.knowledge.system_library, names))))


def packages_with(libraries: Sequence[SystemLibrary], column: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (getattr(library, column) for library in libraries))))


def packages_by_distribution(context: AuditContext, libraries: Sequence[str]) -> list[str]:
    """Such as "libgomp1 on Debian". Only for a Linux system whose package manager is unknown, or was left out."""
    platform, manager = context.machine.platform, system_manager(context)
    if platform.os != "linux" or (manager and manager.install):
        return []
    if manager:
        places = {manager.column: NO_MANAGER}
    elif platform.libc == "musl":
        places = {"apk": "on Alpine"}
    else:
        places = {"apt": "on Debian", "dnf": "on Fedora"}
    found = []
    for column, place in places.items():
        names = (_package_name(context, column, library) for library in libraries)
        if known := dict.fromkeys(filter(None, names)):
            found.append(f"{' '.join(known)} {place}")
    return found


def system_package_of(context: AuditContext, library: str, needed_by: Sequence[str]) -> str | None:
    """The package after whose installation the loader would find the library, for the files that need it."""
    manager = system_manager(context)
    if manager is None or (manager is BREW and not _would_find_brews(context, library, needed_by)):
        return None
    in_formula = BREW_FORMULA.match(library) if manager is BREW else None
    return _package_name(context, manager.column, library) or (in_formula[1] if in_formula else None)


def jvm_directory(context: AuditContext) -> str | None:
    """Where the package of the system's Java puts libjvm.so, which is never on the loader's path."""
    manager, known = system_manager(context), context.knowledge.system_library("libjvm.so")
    if manager is None or known is None:
        return None
    return dict(zip(("apt", "dnf", "apk"), known.directories, strict=False)).get(manager.column)


def fonts_to_add(context: AuditContext, libraries: Sequence[str], needed_by: Sequence[str]) -> list[str]:
    """A Java runtime fails without a font. Only on Alpine does fontconfig's package not bring one."""
    is_for_java = "libfontconfig.so.1" in libraries and "libfontmanager.so" in map(base_name, needed_by)
    return [FONT_PACKAGES[APK.column]] if is_for_java and system_manager(context) is APK else []


def is_from_debians_table(context: AuditContext, library: str) -> bool:
    """Whether the table names a package for this machine, or for Debian if the machine's system is unknown."""
    return _uses_debians_names(context) and _debian_package(context, library) is not None


def in_disabled_component(context: AuditContext, library: str) -> tuple[str, str] | None:
    """The component and the package, such as `non-free` and `libunrar5`, if apt would first have to be told of it."""
    found = _debian_package(context, library) if _uses_debians_names(context) else None
    component, _, name = (found or "").rpartition("/")
    return (component, name) if component and not _is_enabled(context, component) else None


def development_package_of(context: AuditContext, library: str) -> str | None:
    """The one with a plain name such as `libzbar.so`, where the system's packages have the library under a version."""
    manager = system_manager(context)
    if manager is None or manager.column != "apt" or usual_soname(context, library) == library:
        return None
    release = os_release(context.machine.tree)
    package = package_in_release(library, release.get("ID", ""), release.get("VERSION_ID", ""), DEVELOPMENT_TABLE)
    return None if package and "/" in package else package


def usual_soname(context: AuditContext, library: str) -> str:
    """For code that takes any version of `libname.so`: the one in this system's runtime package."""
    if not _uses_debians_names(context):
        return library
    known = context.knowledge.system_library(library)
    for glob in filter(None, (f"{escape(library)}.*", known.library if known else None)):
        for name in debian_libraries_like(glob):
            if ".so." in name and _debian_package(context, name):
                return name
    return library


def _package_name(context: AuditContext, column: str, library: str) -> str | None:
    known = context.knowledge.system_library(library)
    stated: str | None = getattr(known, column) if known else None
    if stated is not None:
        return stated or None
    if column == "apt":
        component, _, name = (_debian_package(context, library) or "").rpartition("/")
        return name if name and (not component or _is_enabled(context, component)) else None
    if column == "brew" or not _is_a_distributions_soname(context, library):
        return None
    # Both managers take a soname in place of a package's name.
    if column == "apk":
        return f"so:{base_name(library)}"
    return base_name(library) + ("" if context.machine.platform.arch in ("i686", "arm") else "()(64bit)")


def _is_a_distributions_soname(context: AuditContext, library: str) -> bool:
    """One name that the manager does not know makes it install nothing, so it is asked only for likely ones."""
    known = context.knowledge.system_library(library)
    if known and (known.advice or ".so." in base_name(library)):
        return not known.advice
    return any("/" not in name and not name.endswith("-dev") for name in debian_packages(library).values())


def _debian_package(context: AuditContext, library: str) -> str | None:
    known = context.knowledge.system_library(library)
    # No package puts a library at a path of the requester's own choosing.
    is_on_the_path = known is not None or library.startswith(("/lib/", "/usr/lib/"))
    release = os_release(context.machine.tree) if context.machine.has_system_files else {}
    name = base_name(library) if is_on_the_path else library
    package = package_in_release(name, release.get("ID", ""), release.get("VERSION_ID", ""))
    # Debian's builds of NVIDIA's libraries must match its own driver packages, so the advice on them stands.
    is_vendors = (known is not None and known.advice) or context.knowledge.is_driver(library)
    return None if package and "/" in package and is_vendors else package


def _uses_debians_names(context: AuditContext) -> bool:
    manager = system_manager(context)
    return manager.column == "apt" if manager else context.machine.platform.libc == "glibc"


def _is_enabled(context: AuditContext, component: str) -> bool:
    from envaudit._packaging.distro.apt import enabled_components

    return context.machine.has_system_files and component in enabled_components(context.machine.tree, "debian")


def _would_find_brews(context: AuditContext, library: str, needed_by: Sequence[str]) -> bool:
    """dyld looks only where the name says, so a path into an old version's directory stays dead."""
    if not library.startswith("@rpath/"):
        return "/" not in library or BREW_DIRECTORY.match(library) is not None
    files = (context.environment.file_of(found) for found in map(context.machine.open_binary, needed_by) if found)
    rpaths = (entry for file in files if file and file.binary for entry in file.binary.search_paths)
    return any(map(BREW_DIRECTORY.match, rpaths))


def _is_root() -> bool:
    return sys.platform == "win32" or os.geteuid() == 0  # Windows has no sudo
