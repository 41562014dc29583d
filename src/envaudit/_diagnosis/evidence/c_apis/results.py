"""What comes of comparing the two sides of a C API."""

from msgspec import Struct

from envaudit._model.environment import NativeFile
from envaudit._model.package import Package


class ApiMismatch(Struct, frozen=True):
    """A check that a module makes while it is imported, and that must fail."""

    file: NativeFile
    provider: Package
    providing_file: NativeFile
    name: str  # of the type, function or module, as Python's error gives it
    wanted: str  # these two complete "it expects" and "the provider has"
    found: str
    needs_a_newer_provider: bool = False  # where the two versions are numbers, and so show that


class UnreadApi(Struct, frozen=True):
    """A module uses another package's C API, but we could not compare the two."""

    file: NativeFile
    provider: Package
    providing_file: NativeFile
    is_checked_on_import: bool = True  # False for an API that has no check of its own, and fails only in use


ApiResult = ApiMismatch | UnreadApi
