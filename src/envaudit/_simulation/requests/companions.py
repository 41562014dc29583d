"""Some packages leave their library to a companion wheel, such as `pysdl2-dll`, which tells them where it is.

It does so by means that a trace cannot always follow: a variable that its import sets, or a patch to `ctypes`.
"""

from collections.abc import Iterator

from envaudit._model.names import BUNDLING_HASH, library_key
from envaudit._model.package import Package
from envaudit._simulation.python.interpreter import Interpreter

SHARED_LETTERS = 4


def is_variant(key: str, other: str) -> bool:
    """Whether two keys may be builds of one library, such as `sdl2d` and `sdl2-2.0`."""
    return key == other or (len(key) >= SHARED_LETTERS and other.startswith(key[:SHARED_LETTERS]))


def imported_companion(interpreter: Interpreter, asker: Package, key: str) -> Package | None:
    """A package that holds the library, and that the asker imports."""
    return next((other for other in _holders(interpreter, asker, key) if _imports(interpreter, asker, other)), None)


def preparing_companion(interpreter: Interpreter, asker: Package, key: str) -> Package | None:
    """A package that holds the library, and has loader calls or patches of its own. Its users import it first."""
    for other in _holders(interpreter, asker, key):
        code = interpreter.packages.code(other)
        if not interpreter.environment.has_modules(other) and any(code.mentioning("ctypes", "environ")):
            return other
    return None


def _holders(interpreter: Interpreter, asker: Package, key: str) -> Iterator[Package]:
    """What a package with extension modules has bundled under a name of its own is for those modules."""
    environment = interpreter.environment
    for file in environment.files:
        if file.owner and file.owner is not asker and is_variant(key, library_key(file.name)):
            if not (BUNDLING_HASH.search(file.name) and environment.has_modules(file.owner)):
                yield file.owner


def _imports(interpreter: Interpreter, importer: Package, other: Package) -> bool:
    code = interpreter.packages.code(importer)
    return any(any(code.importers_of(name)) for name in other.import_names)
