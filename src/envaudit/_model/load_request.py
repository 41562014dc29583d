"""A request for a library that no link table shows: code asks for it as it runs."""

from enum import Enum, auto

from msgspec import Struct

from envaudit._model.environment import Environment, NativeFile, is_within
from envaudit._model.package import Package
from envaudit._model.usage import Usage


class Mechanism(Enum):
    OPEN = auto()  # ctypes, cffi or native code hands a name or a path to the loader
    FIND_LIBRARY = auto()  # `ctypes.util.find_library` is asked for a short name, such as "pq"
    LOOK_FOR_FILE = auto()  # the code tests a path or a glob itself
    LOOK_UP_FUNCTION = auto()  # ctypes is asked for a function of a library that it has opened
    IMPORT = auto()  # Python imports an extension module
    ADD_DLL_DIRECTORY = auto()  # on Windows, a directory joins the search


class Attempt(Struct, frozen=True):
    """One of the ways in which a request tries to get its library."""

    name: str
    mechanism: Mechanism


class LoadRequest(Struct, frozen=True):
    asker: Package | None
    asking_file: str  # the Python file or the binary
    attempts: tuple[Attempt, ...]  # alternatives, in the order in which they are tried
    usage: Usage  # when it runs and what its failure does, with the line of source
    file: NativeFile | None = None  # what it opens. None if no attempt finds anything.
    is_global: bool = False  # its symbols serve all that is loaded later

    @property
    def lacking_function(self) -> str | None:
        """If the library opens, and the request fails only because the code then looks up this function."""
        last = self.attempts[-1]
        return last.name if last.mechanism is Mechanism.LOOK_UP_FUNCTION else None


def is_in_sight(path: str, environment: Environment) -> bool:
    """Whether the tree shows what the running code would find at a path."""
    if not path.startswith("/"):
        return False
    own = environment.application.directories if environment.application else ()
    directories = (environment.path, *environment.import_directories, *own)
    return environment.machine.has_system_files or any(is_within(path, directory) for directory in directories)
