"""What a machine would get from a file: the wheels, unpacked, and all that could not be had."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from envaudit._index.uv import Unpacked
from envaudit._model.declaration import Line, Origin, WithoutWheel


class Selection(Struct, kw_only=True):
    unpacked: Unpacked
    origins: Mapping[str, Origin]
    lines: Mapping[str, Sequence[Line]] = {}
    without_wheel: Sequence[WithoutWheel] = ()
    from_source: Mapping[str, Line] = {}  # by name, or by the line's text where the name is unknown
    unchecked: Sequence[str] = ()
