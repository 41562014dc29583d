"""When a file that cannot be used means that the installation is broken, whoever imports it."""

import re

from envaudit._diagnosis.context import AuditContext
from envaudit._model.environment import NativeFile, Role
from envaudit._model.package import Package
from envaudit._simulation.compatibility import is_loadable

TEST_MODULE = re.compile(r"(^|[._])tests?([._]|$)")


def role_when_broken(file: NativeFile, role: Role) -> Role:
    """A module that is gone or damaged, or whose library is, means a broken installation. Tests may go on purpose."""
    return "required" if file.module and not TEST_MODULE.search(file.module) else role


def role_when_unfit(context: AuditContext, file: NativeFile, role: Role) -> Role:
    """A platform wheel with no module that fits is a broken installation. Any other carries spares."""
    environment, package = context.environment, file.owner
    if package is None or not file.module:
        return role
    modules = [other for other in environment.files_of(package) if other.module]
    any_fits = any(is_loadable(other, environment) for other in modules)
    if any_fits or _is_pure(package):
        return role if role == "required" else "unreached"
    return "required"


def _is_pure(package: Package) -> bool:
    return any(tag.endswith("-any") for tag in package.wheel_tags)
