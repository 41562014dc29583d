"""Which loader a platform has."""

from envaudit._loaders.dyld import Dyld
from envaudit._loaders.glibc import GlibcLoader
from envaudit._loaders.loader import Loader
from envaudit._loaders.musl import MuslLoader
from envaudit._loaders.windows import WindowsLoader
from envaudit._model.system import System

LOADERS: dict[str, type[Loader]] = {
    "glibc": GlibcLoader,
    "musl": MuslLoader,
    "macos": Dyld,
    "windows": WindowsLoader,
}


def loader_for(system: System) -> Loader:
    return LOADERS[system.platform.libc or system.platform.os](system)
