"""Built-in functions, decorators and `importlib`."""

import ast
import posixpath

from msgspec import Struct

from envaudit._model.names import is_library_name
from envaudit._python_source.syntax import resolve_relative, with_parents
from envaudit._python_source.tracing.models.loading import is_library_loader
from envaudit._python_source.tracing.models.registry import FUNCTIONS, Call, models
from envaudit._python_source.tracing.operators import apply_safely, as_text, binary
from envaudit._python_source.tracing.values import (
    ABSENT,
    UNKNOWN,
    Bound,
    Class,
    Function,
    Instance,
    Items,
    Model,
    Module,
    PathObject,
    Table,
    Unknown,
    Value,
    Wrapped,
    either,
    is_plain,
    options_of,
    truth,
    unknown_from,
)

TYPE_NAMES = {"str": str, "bytes": bytes, "int": int, "bool": bool, "tuple": tuple, "list": Items, "dict": Table}
NOTHING = Model("typing.nothing")


class Super(Struct, frozen=True):
    of: Class
    receiver: Value


@models("", "str os.fspath os.fsdecode")
def _text(call: Call) -> Value:
    return as_text(call.argument(0, default=""))


@models("", "int")
def _number(call: Call) -> Value:
    return apply_safely(int, *call.arguments)


@models("", "bool")
def _truth(call: Call) -> Value:
    answer = truth(call.argument(0))
    return UNKNOWN if answer is None else answer


@models("", "isinstance")
def _is_instance(call: Call) -> Value:
    value, wanted = call.argument(0), call.argument(1)
    kinds = wanted if isinstance(wanted, tuple) else (wanted,)
    if wanted == Model("ctypes.LibraryLoader") and isinstance(value, Model):
        return is_library_loader(value)
    types = tuple(TYPE_NAMES[kind.name] for kind in kinds if isinstance(kind, Model) and kind.name in TYPE_NAMES)
    if len(types) == len(kinds) and (is_plain(value) or isinstance(value, Items | Table | tuple | PathObject)):
        return isinstance(value, types)
    return unknown_from(value)


@models("", "callable")
def _is_callable(call: Call) -> Value:
    value = call.argument(0)
    if isinstance(value, Function | Bound):
        return True
    return False if is_plain(value) or isinstance(value, PathObject) else unknown_from(value)


@models("", "getattr")
def _get_attribute(call: Call) -> Value:
    name = call.argument(1)
    if not isinstance(name, str):
        return call.tracer.blind(*call.arguments)
    if len(call.arguments) == 3 and _is_a_flag_of_its_own_tools(call, name):
        return call.argument(2)
    return _attribute(call, name, call.argument(2, default=ABSENT))


def _attribute(call: Call, name: str, default: Value) -> Value:
    """With a default, Python also catches an AttributeError from the object's own code, which we do not."""
    owner = call.argument(0)
    with call.tracer.doubting(default is not ABSENT and isinstance(owner, Instance | Class)):
        return call.tracer.objects.attribute(owner, name, default)


def _is_a_flag_of_its_own_tools(call: Call, name: str) -> bool:
    """Such as `sys.is_pyglet_doc_run`, which is named for the package and which only its documentation builder sets."""
    package = call.scope.module.name.partition(".")[0] if call.scope else ""
    return call.argument(0) == Model("sys") and package in name.split("_")[1:] and not call.tracer.is_general


@models("", "hasattr")
def _has_attribute(call: Call) -> Value:
    name = call.argument(1)
    if not isinstance(name, str):
        return UNKNOWN
    found = options_of(_attribute(call, name, NOTHING))
    return either(False if one is NOTHING else UNKNOWN if _may_be_absent(one) else True for one in found)


def _may_be_absent(value: Value) -> bool:
    return isinstance(value, Unknown) or (isinstance(value, Model) and value.name not in FUNCTIONS)


@models("", "setattr")
def _set_attribute(call: Call) -> Value:
    if isinstance(name := call.argument(1), str):
        call.tracer.objects.set_attribute(call.argument(0), name, call.argument(2))
    return None


@models("", "importlib.metadata.version")
def _installed_version(call: Call) -> Value:
    name = call.argument(0)
    version = call.tracer.host.version_of_distribution(name) if isinstance(name, str) else ABSENT
    return call.tracer.blind(name) if version is ABSENT else version


@models("", "globals")
def _globals(call: Call) -> Value:
    return Table(call.scope.module.variables) if call.scope else UNKNOWN


@models("", "super")
def _super(call: Call) -> Value:
    return Super(*call.scope.method_of) if call.scope and call.scope.method_of else UNKNOWN


@models("", "staticmethod classmethod property functools.cached_property")
def _wrap(call: Call) -> Value:
    return Wrapped(call.last_name, call.argument(0))


@models("", "typing.same typing.final functools.cache contextlib.contextmanager iter")
@models("", "importlib.resources.as_file importlib_resources.as_file")
def _same(call: Call) -> Value:
    return call.argument(0)


@models("dataclasses.", "dataclass")
def _dataclass(call: Call) -> Value:
    """Its class methods can be followed. Its instances cannot, since its fields are set by code that it generates."""
    decorated = call.argument(0, default=None)
    if decorated is None:
        return Model(call.name)  # it was given only options
    if not isinstance(decorated, Class):
        return UNKNOWN
    methods = {name: value for name, value in decorated.variables.items() if name in decorated.methods}
    return Class(decorated.name, [UNKNOWN], {**methods, "__new__": UNKNOWN}, decorated.methods)


@models("", "typing.cast")
def _cast(call: Call) -> Value:
    return call.argument(1)


@models("functools.", "lru_cache wraps")
def _decorator_factory(call: Call) -> Value:
    is_applied_directly = call.last_name == "lru_cache" and isinstance(call.argument(0), Function)
    return call.argument(0) if is_applied_directly else Model("typing.same")


@models("functools.", "partial")
def _partial(call: Call) -> Value:
    function = call.argument(0)
    for argument in call.arguments[1:]:
        function = Bound(function, argument)
    return UNKNOWN if call.keywords else function


@models("", "sys.exit exit quit")
def _exit(call: Call) -> Value:
    """An application's `sys.exit(main())` is its ordinary end, and no failure."""
    status = call.argument(0, default=None)
    if truth(status) is not True:
        call.tracer.statements.end_script()
    call.tracer.throw("SystemExit")


@models("", "importlib.import_module __import__")
def _import(call: Call) -> Value:
    name, package = call.argument(0, "name"), call.argument(1, "package")
    if not isinstance(name, str) or (name.startswith(".") and not isinstance(package, str)):
        return call.tracer.blind(name)
    if call.name == "__import__" and call.argument(4, "level", default=0) != 0:
        return call.tracer.blind()
    full_name = resolve_relative(name, package if isinstance(package, str) else "")
    call.tracer.modules.ask_host(with_parents(full_name))
    module = call.tracer.modules.import_module(full_name)
    returns_top_package = call.name == "__import__" and "." in name and len(call.arguments) + len(call.keywords) == 1
    return call.tracer.modules.import_module(name.partition(".")[0]) if returns_top_package else module


@models("", "importlib.util.find_spec pkgutil.find_loader")
def _find_spec(call: Call) -> Value:
    name = call.argument(0, "name")
    if not isinstance(name, str):
        return UNKNOWN
    modules = call.tracer.modules
    module = modules.find(name)
    if module is ABSENT:
        return None if modules.is_surely_absent(name) else UNKNOWN
    return Instance(Class("ModuleSpec", []), {"origin": module.path} if isinstance(module, Module) else {})


@models("importlib.machinery.", "FileFinder")
def _file_finder(call: Call) -> Value:
    find_spec = Bound(Model(f"{call.name}.find_spec"), as_text(call.argument(0, "path")))
    return Instance(Class("FileFinder", []), {"find_spec": find_spec})


@models("importlib.machinery.FileFinder.", "find_spec")
def _find_file(call: Call) -> Value:
    """PyTorch's extensions find their libraries so, to be spared each system's suffix."""
    directory, name = call.argument(0), call.argument(1, "fullname")
    if not isinstance(directory, str) or not isinstance(name, str):
        return unknown_from(directory, name)
    files = call.tracer.environment.machine.tree.names(directory)
    found = [file for file in files if file.startswith(f"{name}.") and is_library_name(file)]
    return Instance(Class("ModuleSpec", []), {"origin": f"{directory}/{found[0]}"}) if len(found) == 1 else UNKNOWN


@models("", "importlib.resources.files importlib_resources.files")
def _package_directory(call: Call) -> Value:
    module = call.argument(0)
    module = call.tracer.modules.find(module) if isinstance(module, str) else module
    return PathObject(posixpath.dirname(module.path)) if isinstance(module, Module) and module.path else UNKNOWN


@models("", "importlib.resources.path importlib_resources.path")
def _package_file(call: Call) -> Value:
    return binary(ast.Div(), _package_directory(call), call.argument(1))


@models("pkg_resources.", "resource_filename")
def _resource_path(call: Call) -> Value:
    return as_text(_package_file(call))


@models("sys.path.", "append insert extend")
def _change_import_path(call: Call) -> Value:
    call.tracer.modules.is_path_changed = True
    return None
