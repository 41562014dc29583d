"""Which wheels fit a target, and where they go."""

import re

from envaudit._diagnosis.context import AuditContext, once_per_audit
from envaudit._index.wheel_platform import WheelPlatform, wheel_platform
from envaudit._loaders.glibc import GlibcLoader
from envaudit._model.environment import Environment, is_within
from envaudit._model.package import Package
from envaudit._model.platform import tagged_platforms, tagged_releases


@once_per_audit
def platform_for_wheels(context: AuditContext) -> WheelPlatform:
    environment = context.environment
    python = environment.python.version_text if environment.python else None
    tags = (tag for package in environment.packages for tag in package.wheel_tags)
    return wheel_platform(context.system.platform, python, _glibc(context), tags)


def site_for(environment: Environment, package: Package | None) -> str:
    """The folder into which an installer would put the package."""
    if package and package.site and is_within(package.site, environment.path):
        return package.site
    sites = (folder for folder in environment.import_folders if folder.endswith("-packages"))
    return next(sites, environment.path)


def local_label(package: Package) -> str | None:
    """The `cpu` of `2.5.1+cpu`."""
    return (package.version or "").partition("+")[2] or None


def was_built_here(package: Package) -> bool:
    """PyPI takes no wheel that is tagged plain `linux`, so an installer has most likely built it from source."""
    return any(tag.rpartition("-")[2].startswith("linux_") for tag in package.wheel_tags)


def has_fitting_tag(context: AuditContext, package: Package) -> bool:
    """Whether an installer would choose the package's wheel again for this target."""
    parts = (tag.split("-") for tag in package.wheel_tags)
    return any(len(tag) == 3 and _fits_python(context, *tag[:2]) and _fits_system(context, tag[2]) for tag in parts)


def _fits_python(context: AuditContext, interpreter: str, abi: str) -> bool:
    python = context.environment.python
    built_for = re.fullmatch(r"cp(\d)(\d{1,3})", interpreter)
    if python is None or python.version is None or built_for is None:
        return True
    version = int(built_for[1]), int(built_for[2])
    if abi == "abi3":
        return version <= python.version and not python.free_threaded
    return version == python.version and abi.endswith("t") == python.free_threaded


def _fits_system(context: AuditContext, tag: str) -> bool:
    needed, glibc = tagged_releases([tag], "manylinux"), _glibc(context)
    if needed and glibc and min(needed) > glibc:
        return False
    return tag == "any" or context.system.platform in tagged_platforms(tag)


def _glibc(context: AuditContext) -> tuple[int, ...] | None:
    if not isinstance(context.loader, GlibcLoader):
        return None
    return context.system.libc_release or context.loader.version
