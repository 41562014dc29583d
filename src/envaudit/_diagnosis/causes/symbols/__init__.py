"""A symbol or version is not found."""

from envaudit._diagnosis.context import AuditContext


def applies_to(context: AuditContext) -> bool:
    """Nearly all of these causes come from a failed load. The checks are for ctypes and a macOS wheel's tag."""
    return bool(context.simulation.failed_lookups) or context.machine.platform.os == "macos"
