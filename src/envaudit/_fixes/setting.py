"""The setting in which an environment is changed: its project, its packages' origins, and the wheels that fit it."""

from msgspec.structs import replace

from envaudit._diagnosis.context import AuditContext, once_per_audit
from envaudit._loaders.glibc import GlibcLoader
from envaudit._model.environment import Environment, is_within
from envaudit._model.machine import Machine
from envaudit._model.package import Package
from envaudit._model.platform import tagged_releases
from envaudit._packaging.origins import Origins
from envaudit._packaging.projects import ManagedProject, find_project
from envaudit._packaging.tags import supports_any

USUAL_GLIBC = (2, 28)
USUAL_MACOS = (13, 0)  # what uv takes a Mac to run, unless it is told otherwise


@once_per_audit
def project_of(context: AuditContext) -> ManagedProject | None:
    return project_of(context.original) if context.original else find_project(context.environment)


@once_per_audit
def origins_of(context: AuditContext) -> Origins:
    """No step of a plan changes where packages come from, so a dry run shares these with the real target."""
    if context.original:
        return origins_of(context.original)
    return Origins(context.environment, project_of(context))


@once_per_audit
def machine_for_wheels(context: AuditContext) -> Machine:
    """Where the system cannot be inspected, it is taken to be as new as the wheels that are installed for it need."""
    environment, platform = context.environment, context.machine.platform
    tags = [tag for package in environment.packages for tag in package.wheel_tags]
    release: tuple[int, ...] | None = None
    if isinstance(context.loader, GlibcLoader):
        needed = max([USUAL_GLIBC, *tagged_releases(tags, "manylinux")])
        release = context.machine.system_release or context.loader.version or needed
    elif platform.os == "macos":
        mac = context.machine.mac
        release = (mac and mac.release) or max([USUAL_MACOS, *tagged_releases(tags, "macosx")])
    return replace(context.machine, system_release=release)


def site_for(environment: Environment, package: Package | None) -> str:
    """The directory into which an installer would put the package."""
    if package and package.site and is_within(package.site, environment.path):
        return package.site
    sites = (directory for directory in environment.import_directories if directory.endswith("-packages"))
    return next(sites, environment.path)


def local_label(package: Package) -> str | None:
    """The `cpu` of `2.5.1+cpu`."""
    return (package.version or "").partition("+")[2] or None


def was_built_here(package: Package) -> bool:
    """PyPI takes no wheel that is tagged plain `linux`, so an installer has most likely built it from source."""
    return package.is_legacy_install or any(tag.rpartition("-")[2].startswith("linux_") for tag in package.wheel_tags)


def has_fitting_tag(context: AuditContext, package: Package) -> bool:
    """Whether an installer would choose the package's wheel again for this target."""
    return supports_any(machine_for_wheels(context), package.wheel_tags)
