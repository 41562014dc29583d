"""What a package's metadata says about the versions that it needs."""

import re
from collections.abc import Iterator

from envaudit._diagnosis.context import AuditContext
from envaudit._model.environment import python_version_text
from envaudit._model.names import stem
from envaudit._model.package import Package, Requirement, normalise

MARKER_SYSTEMS = {
    "linux": ("linux", "Linux", "posix"),
    "macos": ("darwin", "Darwin", "posix"),
    "windows": ("win32", "Windows", "nt"),
}
MARKER_MACHINES = {("macos", "aarch64"): "arm64", ("windows", "x86_64"): "AMD64", ("windows", "aarch64"): "ARM64"}


def declared(context: AuditContext, package: Package, provider: Package) -> tuple[Requirement, Package] | None:
    """The requirement through which a package gets a provider, and the installed package that answers it."""
    found = [
        (wanted, context.packages.satisfying(wanted)) for wanted in package.requirements if applies(context, wanted)
    ]
    installed = [(wanted, answer) for wanted, answer in found if answer and answer is not package]
    direct = [pair for pair in installed if pair[1] is provider]
    # conda splits a framework: a plugin requires pytorch, whose libraries are in libtorch.
    indirect = [
        (wanted, answer)
        for wanted, answer in installed
        if answer.version == provider.version and any(inner.name == provider.key for inner in answer.requirements)
    ]
    return min(direct or indirect, key=lambda pair: (not pair[0].specifier, pair[0].is_extra), default=None)


def is_met(requirement: Requirement, version: str | None) -> bool:
    """True where the versions cannot be compared."""
    from packaging.specifiers import SpecifierSet
    from packaging.version import Version

    try:
        return SpecifierSet(requirement.specifier).contains(Version(version or ""), prereleases=True)
    except ValueError:
        return True


def oldest_series(requirement: Requirement, installed: str | None) -> str | None:
    """The series of its lower bound, which is usually the one that a plugin was built for: `>=2.3.0` gives `2.3`."""
    bound = re.search(r"(?:>=|~=)\s*((\d+)\.\d+)", requirement.specifier)
    if bound is None or not (installed or "").startswith(f"{bound[2]}.") or series(installed) == bound[1]:
        return None
    return bound[1]


def series(version: str | None) -> str | None:
    found = re.match(r"\d+\.\d+", version or "")
    return found[0] if found else None


def uninstalled_providers(context: AuditContext, package: Package, library: str) -> Iterator[Requirement]:
    """The package's requirements that are not installed and are named like the library."""
    for wanted in package.requirements:
        if is_named_like(wanted, library) and not wanted.is_extra and applies(context, wanted):
            if not context.packages.satisfying(wanted):
                yield wanted


def is_named_like(requirement: Requirement, library: str) -> bool:
    name = normalise(stem(library)).removeprefix("lib")
    words = [word.removeprefix("lib") for word in requirement.name.split("-")]
    return len(name) > 2 and any(len(word) > 2 and (word in name or name in word or name[:4] == word) for word in words)


def applies(context: AuditContext, requirement: Requirement) -> bool:
    """Whether its marker holds for the target, with whichever extra it names."""
    if not requirement.marker:
        return True
    from packaging.markers import Marker

    platform, python = context.system.platform, context.environment.python
    values = dict(zip(("sys_platform", "platform_system", "os_name"), MARKER_SYSTEMS[platform.os], strict=True))
    values["platform_machine"] = MARKER_MACHINES.get((platform.os, platform.arch), platform.arch)
    if python and python.version:
        values["python_version"] = values["python_full_version"] = python_version_text(python.version)
    extra = re.search(r"""extra == ["']([^"']*)""", requirement.marker)
    try:
        return Marker(requirement.marker).evaluate({**values, "extra": extra[1] if extra else ""})
    except (ValueError, KeyError):
        return True
