"""ctypes and cffi, as far as they open libraries."""

from typing import TYPE_CHECKING

from envaudit._model.names import is_library_name
from envaudit._python_source.loader_functions import ADD_DIRECTORY, OPEN_IN_ITS_OWN_WAY, SET_FLAGS
from envaudit._python_source.tracing.models.machine import MODES
from envaudit._python_source.tracing.models.registry import Call, models
from envaudit._python_source.tracing.operators import apply_safely, as_text, join_path
from envaudit._python_source.tracing.values import ABSENT, UNKNOWN, Library, Model, Unknown, Value, unknown_from

if TYPE_CHECKING:
    from envaudit._python_source.tracing.tracer import Tracer

LIBRARY_LOADERS = ("ctypes.cdll", "ctypes.pydll", "ctypes.windll", "ctypes.oledll")
CLASSES = ("CDLL", "PyDLL", "WinDLL", "OleDLL")
LOAD_LIBRARY_SEARCH_FLAGS = 0x1F00
SUFFIXES = {"linux": ".so", "macos": ".dylib", "windows": ".dll"}


def is_library_loader(value: Model) -> bool:
    return value.name in LIBRARY_LOADERS


def open_by_attribute(tracer: "Tracer", name: str) -> Value:
    """`cdll.msvcrt` opens the library of that name."""
    return _open(tracer, name, 0)


def symbol(tracer: "Tracer", library: Library, name: str) -> Value:
    """ctypes looks a function up as soon as it is named, and raises AttributeError if there is none.

    `CDLL(find_library("x"))` gives the program itself where x is absent, and so fails only at the first function.
    """
    if name.startswith("_"):
        return tracer.blind()  # it may be one of ctypes' own attributes
    if library.is_program and tracer.host.program_has(name) is False:
        return ABSENT
    if library.name and not tracer.doubts and tracer.host.library_lacks(library.name, name, tracer.place):
        return ABSENT
    return tracer.blind()


@models("ctypes.", " ".join(CLASSES))
@models("", " ".join(f"{loader}.{method}" for loader in LIBRARY_LOADERS for method in ("LoadLibrary", "__getitem__")))
def _open_with_ctypes(call: Call) -> Value:
    _search_path_if_asked_to(call)
    return _open(call.tracer, call.argument(0, "name"), call.argument(1, "mode", 0))


@models("ctypes.", " ".join(f"{name}.__init__" for name in CLASSES))
def _initialise_subclass(call: Call) -> Value:
    _search_path_if_asked_to(call)
    _open(call.tracer, call.argument(1, "name"), call.argument(2, "mode", 0))
    return None


@models("ctypes.", "LibraryLoader")
def _library_loader(call: Call) -> Value:
    return Model("ctypes.cdll")


@models("", "ctypes.util.find_library")
def _find_library(call: Call) -> Value:
    return _find(call.tracer, call.argument(0, "name"))


@models("", "cffi.FFI _cffi_backend.FFI")
def _ffi(call: Call) -> Value:
    return Model(call.name)


@models("cffi.FFI.", "cdef include")
def _declare(call: Call) -> Value:
    return None


@models("_cffi_backend.FFI.", "dlopen")
def _open_with_compiled_cffi(call: Call) -> Value:
    return _of_cffi(_open(call.tracer, call.argument(0, "name"), call.argument(1, "flags", 0)))


@models("cffi.FFI.", "dlopen")
def _open_with_cffi(call: Call) -> Value:
    """cffi tries a name with a dot or a slash as it is, and then what `find_library` makes of it."""
    tracer, name, mode = call.tracer, _as_name(call.argument(0, "name")), call.argument(1, "flags", 0)
    if not isinstance(name, str):
        return _of_cffi(_open(tracer, name, mode))
    if any(mark in name for mark in "./\\") and _loads(tracer, name, mode) is not False:
        return Library()
    is_path = "/" in name or "\\" in name
    found = None if is_path else _find(tracer, name)
    if found is None:
        tracer.throw("OSError")
    return _of_cffi(_open(tracer, found, mode))


def _of_cffi(library: Library) -> Library:
    return Library(library.is_program)


@models("numpy.ctypeslib.", "load_library")
def _open_with_numpy(call: Call) -> Value:
    name, directory = call.argument(0, "libname"), as_text(call.argument(1, "loader_path"))
    if not isinstance(name, str) or not isinstance(directory, str):
        return _open(call.tracer, unknown_from(name, directory), 0)
    machine = call.tracer.environment.machine
    directory = directory if machine.tree.is_directory(directory) else directory.rpartition("/")[0]
    # Without a suffix it also tries that of the interpreter's extension modules.
    names = [
        other for other in machine.tree.names(directory) if is_library_name(other) and other.startswith(f"{name}.")
    ]
    default = name if "." in name else name + SUFFIXES[machine.platform.os]
    return _open(call.tracer, join_path(directory, default if default in names or not names else names[0]), 0)


@models("", OPEN_IN_ITS_OWN_WAY)
def _open_with_a_wrapper(call: Call) -> Value:
    """The name is in the first argument or, as for NumPy's loader, in either of the first two."""
    names = [_as_name(argument) for argument in (*call.arguments, *call.keywords.values())[:2]]
    texts = [name for name in names if isinstance(name, str)]
    unknowns = [name for name in names if isinstance(name, Unknown)]
    parts = [Unknown(library=text) for text in texts if is_library_name(text) or "/" not in text] or unknowns[:1]
    for part in parts:
        if not call.tracer.host.call_wrapper(part, call.tracer.place):
            call.tracer.throw("OSError")
    return UNKNOWN


@models("", ADD_DIRECTORY)
def _add_dll_directory(call: Call) -> Value:
    directory = as_text(call.argument(0))
    call.tracer.host.add_dll_directory(
        directory if isinstance(directory, str | Unknown) else UNKNOWN, call.tracer.place
    )
    return UNKNOWN


@models("", "sys.getdlopenflags")
def _dlopen_flags(call: Call) -> Value:
    return MODES["RTLD_NOW"]


@models("", SET_FLAGS)
def _set_dlopen_flags(call: Call) -> Value:
    flags = call.argument(0)
    call.tracer.host.set_dlopen_flags(flags if isinstance(flags, int) else None, call.tracer.place)
    return None


def _search_path_if_asked_to(call: Call) -> None:
    """A `winmode` that names no directories, such as 0, brings back Windows's own search, which goes through PATH."""
    tracer, winmode = call.tracer, call.keywords.get("winmode")
    is_windows = tracer.environment.machine.platform.os == "windows"
    if not is_windows or not isinstance(winmode, int) or winmode & LOAD_LIBRARY_SEARCH_FLAGS:
        return
    path = tracer.environ.variables.get("PATH", "")
    if not isinstance(path, str):
        tracer.host.add_dll_directory(UNKNOWN, tracer.place)
        return
    for directory in filter(None, path.split(";")):
        tracer.host.add_dll_directory(directory, tracer.place)


def _as_name(name: Value) -> Value:
    if isinstance(name, bytes):
        return apply_safely(bytes.decode, name)
    return None if name is None else as_text(name)


def _find(tracer: "Tracer", name: Value) -> Value:
    if not isinstance(name, str):
        return name if isinstance(name, Unknown) and name.key else unknown_from(name)
    return tracer.host.find_library(name, tracer.environ.variables.get("PATH"), tracer.place)


def _open(tracer: "Tracer", given: Value, mode: Value) -> Library:
    name = _as_name(given)
    if name is None or name == "":
        if tracer.environment.machine.platform.os == "windows":
            tracer.throw("TypeError")
        return Library(is_program=True)
    asked = name if isinstance(name, str | Unknown) else UNKNOWN
    loads = _loads(tracer, asked, mode)
    if loads is False:
        is_windows = tracer.environment.machine.platform.os == "windows"
        tracer.throw("FileNotFoundError" if is_windows else "OSError")
    return Library(name=asked if loads else None)


def _loads(tracer: "Tracer", name: str | Unknown, mode: Value) -> bool | None:
    """None where it may load."""
    if isinstance(name, str) and tracer.seen_absent.get(name, tracer.blind_steps) < tracer.blind_steps:
        name = Unknown(library=name)  # the code saw that it is absent, and may since have downloaded or built it
    answer = tracer.host.open_library(name, mode if isinstance(mode, int) else None, tracer.place)
    if answer is None:
        tracer.blind()
    return answer
