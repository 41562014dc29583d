"""Python code opens a library with ctypes, and then looks up a function that it does not have."""

from collections.abc import Iterator

from envaudit._diagnosis.cause import Cause, Impact, paths, symbols
from envaudit._diagnosis.causes.symbols.missing_symbol import MissingSymbol
from envaudit._diagnosis.causes.symbols.version_skew import VersionSkew
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.registry import checks_environment


@checks_environment
def check(context: AuditContext) -> Iterator[Cause]:
    for request in context.simulation.failed_lookups:
        assert request.file and request.lacking_function
        impact = Impact(request.usage, request.asker, paths([request.asking_file]))
        missing, linked = symbols([request.lacking_function]), paths([request.file.content.path])
        owner = context.environment.owner_of(request.file.content)
        if owner is not None and owner is request.asker:
            yield MissingSymbol(
                impact=impact,
                missing=missing,
                related=linked,
                is_addition=True,
                linked=linked,
                lazy=False,
                looked_up=True,
            )
        else:
            yield VersionSkew(
                impact=impact,
                provider=owner,
                missing=missing,
                related=linked,
                is_addition=True,
                linked=linked,
                linked_name=request.file.name,
                looked_up=True,
            )
