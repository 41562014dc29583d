"""The plugins that a native framework is sure to open when it is used for a window or a GPU."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from msgspec import Struct

from envaudit._knowledge.location import read_table
from envaudit._model.names import base_name
from envaudit._model.platform import OperatingSystem
from envaudit._model.usage import Feature


class Plugin(Struct, frozen=True):
    path: str  # how its path ends
    feature: Feature
    reason: str

    @property
    def file_name(self) -> str:
        return base_name(self.path)


def plugins_for(system: OperatingSystem, variables: Mapping[str, str]) -> Iterator[Plugin]:
    for on_system, feature, path, choice, *reason in read_table("plugins.txt"):
        variable, _, default = choice.partition("=")
        # Qt's variable may go on with options after a colon, and with further choices after a semicolon.
        chosen = variables.get(variable, "").replace(";", ":").partition(":")[0].lower() or default
        if on_system == system:
            yield Plugin("/" + path.replace("*", chosen), Feature(feature), " ".join(reason))


def feature_of_library(key: str) -> Feature | None:
    """What a library is for, by its name without `lib`, version and suffix, if that is a window or a GPU."""
    for feature, *globs in read_table("feature-libraries.txt"):
        if any(fnmatchcase(key, glob) for glob in globs):
            return Feature(feature)
    return None
