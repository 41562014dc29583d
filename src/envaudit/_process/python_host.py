"""The interpreter as the host program: what it has loaded, and which modules it can import."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from envaudit._loaders.loader import Loader
from envaudit._model.binary import Binary
from envaudit._model.environment import Environment, NativeFile
from envaudit._model.load import Failure, Load, Process
from envaudit._model.names import module_tag
from envaudit._model.platform import Platform
from envaudit._process.host_program import assumed_process, without_symbols

API_PREFIXES = ("Py", "_Py", "__Py")
INTERPRETER_LIBRARIES = re.compile(
    r"python\d+t?\.dll|vcruntime140(_1)?\.dll|libpython\d[\d.]*[a-z]*\.(so[\d.]*|dylib)|Python3?", re.IGNORECASE
)
CONDA_DLL_FOLDERS = ("Library/mingw-w64/bin", "Library/usr/bin", "Library/bin", "Scripts", "bin")


class PythonHost:
    def __init__(self, environment: Environment, loader: Loader) -> None:
        self._environment = environment
        self._loader = loader
        self.start = self._start()
        self.is_known = self.start is not None and not self.start.failures
        process = self.start.process if self.start and self.is_known else self._assumed_process()
        self.process = replace(
            process, is_search_restricted=restricts_dll_search(environment), library_folders=self._dll_folders()
        )

    def real_failures(self, failures: Iterable[Failure]) -> list[Failure]:
        """Without the names that an interpreter which we cannot see would supply."""
        return list(failures) if self.is_known else without_symbols(failures, API_PREFIXES)

    def _start(self) -> Load | None:
        python, system = self._environment.python, self._environment.system
        path = python.interpreter if python else None
        if python and system.platform.os == "windows" and self._environment.kind == "venv":
            path = python.home and f"{python.home}/python.exe"  # the venv's own only launches this one
        program = system.open_binary(path) if path else None
        if isinstance(program, Binary) and program.is_executable and program.fits(system.platform):
            return self._loader.start(program, library_folders=self._dll_folders())
        return None

    def _assumed_process(self) -> Process:
        is_python = self._environment.python is not None or any(file.module for file in self._environment.files)
        return assumed_process(self._loader, INTERPRETER_LIBRARIES if is_python else None)

    def _dll_folders(self) -> tuple[str, ...]:
        """conda's Python adds these, whether or not the prefix is activated."""
        environment = self._environment
        if environment.kind != "conda" or environment.system.platform.os != "windows":
            return ()
        return tuple(f"{environment.path}/{folder}" for folder in CONDA_DLL_FOLDERS)


def restricts_dll_search(environment: Environment) -> bool:
    """From 3.8 on, Python does not look for a module's DLLs on PATH or in the working folder."""
    python = environment.python
    return python is not None and (python.version or (3, 8)) >= (3, 8)


def is_loadable(file: NativeFile, environment: Environment) -> bool:
    return fits_platform(file, environment) and fits_python(file, environment)


def linked_python(binary: Binary) -> tuple[int, int] | None:
    """On Windows a module links the DLL of one version, and another version refuses it."""
    found = (re.fullmatch(r"python(\d)(\d{1,3})t?\.dll", need.name.lower()) for need in binary.needs)
    return next(((int(dll[1]), int(dll[2])) for dll in found if dll), None)


def fits_platform(file: NativeFile, environment: Environment) -> bool:
    """Whether the loader would be given it. musl takes files that were built for glibc, and some of them work."""
    platform, python = environment.system.platform, environment.python
    if file.binary is None or not (file.binary.fits(platform) or is_borrowed_from_glibc(file.binary, platform)):
        return False
    # From 3.11 on a module's name says which C library it is for, and Python looks for no other.
    tag = module_tag(file.name) if file.module else None
    suffix = tag.platform.rpartition("-")[2] if tag and tag.platform else None
    if platform.libc == "musl":
        return suffix != "gnu" or bool(python and python.version and python.version < (3, 11))
    return suffix != "musl"


def is_borrowed_from_glibc(binary: Binary, platform: Platform) -> bool:
    return platform.libc == "musl" and binary.fits(replace(platform, libc="glibc")) and binary.libc == "glibc"


def fits_python(file: NativeFile, environment: Environment) -> bool:
    """Whether the interpreter would even look at a module of this name."""
    python, tag = environment.python, module_tag(file.name)
    if not file.module or not file.binary or python is None or python.version is None:
        return True
    is_pypy = "pypy" in (environment.system.tree.resolve(python.interpreter or "/") or "").rpartition("/")[2]
    if linked_python(file.binary) not in (None, python.version):
        return False
    if tag is None:
        entry = file.module.rpartition(".")[2]
        is_for_python_2 = file.binary.exports_symbol(f"init{entry}") and not file.binary.exports_symbol(
            f"PyInit_{entry}"
        )
        return is_pypy or is_for_python_2 == (python.version[0] == 2)
    if not tag.is_cpython:
        return is_pypy or python.interpreter is None
    if tag.version is None:
        return python.version[0] > 2 and (tag.free_threaded or not python.free_threaded)
    return (tag.version, tag.free_threaded) == (python.version, python.free_threaded)
