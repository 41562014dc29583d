"""When a file that cannot be used means that the installation is broken, whoever imports it."""

import re

from envaudit._diagnosis.context import AuditContext
from envaudit._model.environment import NativeFile
from envaudit._model.usage import Usage
from envaudit._simulation.compatibility import is_loadable

TEST_MODULE = re.compile(r"(^|[._])tests?([._]|$)")


def usage_when_broken(file: NativeFile, usage: Usage) -> Usage:
    """A module counts as required if it, or a library that it needs, is gone or damaged.

    The modules of a test suite are the exception, since people delete them on purpose to make an image smaller.
    """
    if usage.role != "required" and file.module and not TEST_MODULE.search(file.module):
        return Usage("required", "an installation that has lost a module is broken, whoever imports it")
    return usage


def usage_when_unfit(context: AuditContext, file: NativeFile, usage: Usage) -> Usage:
    """How much a module matters that is built for another platform or another Python.

    If one of the package's modules fits, or the wheel is tagged `any`, the rest are for other platforms and do no harm.
    """
    environment, package = context.environment, file.owner
    if package is None or not file.module or usage.role == "required":
        return usage
    modules = [other for other in environment.files_of(package) if other.module]
    any_fits = any(is_loadable(other, environment) for other in modules)
    if any_fits or package.is_for_any_platform:
        return Usage("unreached", "it is a spare build for another platform or Python")
    return Usage("required", "none of the package's modules fits, so the installation is broken")
