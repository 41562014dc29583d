"""The versions of NumPy's and sip's C APIs that a module asks for."""

from envaudit._c_apis.cython_imports import STEPS_BETWEEN_USES
from envaudit._formats.code.calls import Code

NUMPY_LEVEL_ERROR = b"module compiled against API version 0x%x"
LARGEST_NUMPY_LEVEL = 0x40
LARGEST_SIP_NUMBER = 100


def numpy_api_level(code: Code) -> int | None:
    """The level that `import_array()` demands, which is the first number in its error message."""
    for message_at in code.space.find(NUMPY_LEVEL_ERROR):
        for call in code.calls_given(message_at):
            level = call.variadic(2)[0]
            if isinstance(level, int) and 0 < level < LARGEST_NUMPY_LEVEL:
                return level
    return None


def sip_api_version(code: Code, capsule_name: str) -> tuple[int, int] | None:
    """A module opens sip's capsule, and at once registers itself there with the version that it was generated for."""
    for reference in code.references(set(code.space.find(capsule_name.encode() + b"\0"))):
        for call in code.calls_from(reference, lambda call: 0, STEPS_BETWEEN_USES):
            definition, major, minor = call.arguments[:3]
            if definition is not None and isinstance(major, int) and isinstance(minor, int):
                if 0 < major < LARGEST_SIP_NUMBER and 0 <= minor < LARGEST_SIP_NUMBER:
                    return major, minor
    return None
