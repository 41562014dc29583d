"""Which loader a platform has."""

from envaudit._loaders.dyld import Dyld
from envaudit._loaders.glibc import GlibcLoader
from envaudit._loaders.loader import Loader
from envaudit._loaders.windows import WindowsLoader
from envaudit._model.errors import EnvauditError
from envaudit._model.system import System

LOADERS: dict[str, type[Loader]] = {
    "glibc": GlibcLoader,
    "macos": Dyld,
    "windows": WindowsLoader,
}


def loader_for(system: System) -> Loader:
    platform = system.platform
    if (platform.libc or platform.os) not in LOADERS:
        raise EnvauditError(f"{platform.name} cannot be audited")
    return LOADERS[platform.libc or platform.os](system)
