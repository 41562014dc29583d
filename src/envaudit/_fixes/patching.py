"""The commands around changing a binary in place."""

from collections.abc import Mapping

from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.context import AuditContext
from envaudit._fixes.installers.choice import can_be_replaced
from envaudit._fixes.shell import Command, Verbatim, as_operand, quote
from envaudit._model.names import base_name


def detaching(cause: Cause, context: AuditContext) -> list[Command]:
    """uv and conda link installed files to their caches, and patchelf would write through the link."""
    package = cause.impact.package
    if package is None or not can_be_replaced(context, package):
        return []
    commands: list[Command] = []
    for path in _failing_paths(cause, context):
        commands += [("cp", "-p", path, f"{path}.new"), ("mv", "-f", f"{path}.new", path)]
    return commands


def relinking_to_brew(cause: Cause, context: AuditContext, formulae: Mapping[str, str]) -> list[Command]:
    """Install the formula of each install name, and have the failing files ask for its library where it then is."""
    changes: list[str] = []
    for name, formula in formulae.items():
        new_name = f'"$(brew --prefix {quote(formula, False)})"/lib/{quote(base_name(name), False)}'
        changes += ["-change", name, Verbatim(new_name)]
    commands = [("brew", "install", *dict.fromkeys(formulae.values())), *detaching(cause, context)]
    for path in _failing_paths(cause, context):
        commands += [("install_name_tool", *changes, path), ("codesign", "--force", "--sign", "-", path)]
    return commands


def _failing_paths(cause: Cause, context: AuditContext) -> list[str]:
    return [as_operand(context.environment.typed_path(path)) for path in cause.impact.files]
