"""What the target's files add to an error that no finding explains."""

from msgspec import Struct

from envaudit._diagnosis.cause import Impact, paths
from envaudit._diagnosis.causes.reported.reported_error import ReportedError
from envaudit._diagnosis.context import AuditContext
from envaudit._fixes.installers.choice import installer_for
from envaudit._fixes.shell import joined
from envaudit._fixes.shell_choice import shell_for
from envaudit._model.package import Package
from envaudit._model.report import Detail
from envaudit._model.text import printable
from envaudit._model.usage import Usage


class Lead(Struct, frozen=True):
    details: list[Detail]
    cause: str | None = None
    fix: str | None = None
    summary: str | None = None  # what happened, in place of what the message alone means
    to_plan_for: ReportedError | None = None  # what `fix --error` makes of it


def failure_of(context: AuditContext, package: Package | None, path: str | None = None) -> Impact:
    """A finding needs a file, so without a path any of the package's stands in."""
    own = [file.path for file in context.environment.files_of(package)] + list(package.sources) if package else []
    usage = Usage("required", "the error shows that it fails", is_witnessed=True)
    return Impact(usage, package, paths([path or min(own, default=context.environment.path)]))


def installing(context: AuditContext, beside: Package, requirement: str) -> str:
    installer = installer_for(context, beside)
    commands = installer.install([requirement]) if installer else []
    return shell_for(context).line(joined(commands)) if commands else printable(f"install {requirement}")
