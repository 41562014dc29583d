"""A package checks the version of a native package as it is imported, and refuses the one that is installed."""

import re
from collections.abc import Iterator

from envaudit._diagnosis.cause import Cause, Impact, paths
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.requirements import applies, is_met
from envaudit._diagnosis.registry import checks_environment
from envaudit._model.package import Package
from envaudit._model.usage import Usage

LEADING_NUMBERS = re.compile(r"\d{1,9}(?:\.\d{1,9}){0,5}")
BOUND = re.compile(rf"(==|~=|>=?|<=?)\s*({LEADING_NUMBERS.pattern})(\.\*)?")


@checks_environment
def check(context: AuditContext) -> Iterator[Cause]:
    """A broken requirement proves nothing alone, since many pins are only cautious. It shows where to look."""
    for package in context.environment.packages:
        for provider in dict.fromkeys(_out_of_bounds(context, package)):
            yield from _refusal(context, package, provider)


def _out_of_bounds(context: AuditContext, package: Package) -> Iterator[Package]:
    """The native packages that are not at the version which this one asks for."""
    environment = context.environment
    for wanted in package.requirements:
        # Most extras are for tests and tools, but one may bring the package's native half.
        if not wanted.specifier or (wanted.is_extra and not package.has_as_part(wanted.name)):
            continue
        provider = environment.package_named(wanted.name)
        if provider is None or provider is package or not environment.files_of(provider):
            continue
        # Requirements for other Pythons are often out of bounds, and reading a marker takes a slow import too.
        if wanted.marker and _is_asked_for_twice(package, wanted.name):
            continue
        if _is_out_of_bounds(wanted.specifier, provider.version or "") and applies(context, wanted):
            if not is_met(wanted, provider.version):
                yield provider


def _is_asked_for_twice(package: Package, name: str) -> bool:
    return sum(wanted.name == name and not wanted.is_extra for wanted in package.requirements) > 1


def _is_out_of_bounds(specifier: str, version: str) -> bool:
    """By the leading numbers alone, which spares a healthy scan the slow import of a full parser."""
    installed = LEADING_NUMBERS.match(version)
    if installed is None:
        return False
    for operator, bound, is_prefix in BOUND.findall(specifier):
        wanted = _numbers(bound)
        has = _numbers(installed[0])
        if is_prefix:
            wanted, has = wanted[: bound.count(".") + 1], has[: bound.count(".") + 1]
        is_too_old = has < wanted and not operator.startswith("<")
        is_too_new = (has > wanted and operator in ("==", "<=")) or (has >= wanted and operator == "<")
        is_of_another_series = operator == "~=" and has[: bound.count(".")] != wanted[: bound.count(".")]
        if is_too_old or is_too_new or is_of_another_series:
            return True
    return False


def _numbers(version: str) -> list[int]:
    """Filled up with zeros, since 1.0 and 1.0.0 are one version."""
    return [*map(int, version.split(".")), *[0] * 5][:6]


def _refusal(context: AuditContext, package: Package, provider: Package) -> Iterator[Cause]:
    # A healthy scan is spared these imports.
    from envaudit._diagnosis.causes.symbols.version_skew import VersionSkew
    from envaudit._python_source.refusals import refusal_of

    if refusal := refusal_of(context.packages.evaluator(package), provider):
        usage = Usage("required", f"import {refusal.module} checks the version of {provider.name}", refusal.statement)
        yield VersionSkew(
            impact=Impact(usage, package, paths([refusal.statement.path])),
            provider=provider,
            is_addition=True,
            linked=paths([context.environment.files_of(provider)[0].path]),
            linked_name=provider.name,
            c_api=True,
            checks_the_version=True,
        )
