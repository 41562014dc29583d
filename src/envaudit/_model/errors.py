"""The one exception that leaves the package."""


class EnvauditError(Exception):
    """The scan could not be done. The message is one line that says why."""
