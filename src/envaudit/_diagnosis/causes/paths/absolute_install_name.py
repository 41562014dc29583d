"""A Mach-O file asks for a library by the absolute path that it had on the build machine."""

from collections.abc import Hashable, Iterator

from envaudit._diagnosis.cause import Cause, impact_on
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.registry import checks_environment
from envaudit._diagnosis.traits import Effect
from envaudit._model.environment import is_within
from envaudit._model.usage import IRRELEVANT


class AbsoluteInstallName(Cause, frozen=True, kw_only=True):
    id = "absolute-install-name"
    effect = Effect.NONE

    def key(self) -> Hashable:
        return self.impact.package


@checks_environment
def check(context: AuditContext) -> Iterator[AbsoluteInstallName]:
    """A library's own install name, such as delocate's placeholder, is not looked at: only requests count."""
    environment = context.environment
    for file, binary in context.libraries if context.system.platform.os == "macos" else ():
        paths = (
            need.name
            for need in binary.needs
            if need.name.startswith("/") and not context.loader.is_system_library(need.name)
        )
        # conda writes the prefix into its binaries on purpose.
        if names := tuple(
            path for path in paths if not (environment.kind.is_conda_prefix and is_within(path, environment.path))
        ):
            yield AbsoluteInstallName(impact=impact_on(file, IRRELEVANT), missing=names)
