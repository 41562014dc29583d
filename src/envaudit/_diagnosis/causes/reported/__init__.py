"""Only the user's error shows that something is wrong."""

from envaudit._diagnosis.context import AuditContext


def applies_to(context: AuditContext) -> bool:
    """There is nothing to check."""
    return False
