"""What the parts of Python, ctypes and cffi do that code uses to name a library and open it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from envaudit._python_source.tracing.exceptions import built_in_exception
from envaudit._python_source.tracing.models import built_ins, containers, files, loading, machine, versions
from envaudit._python_source.tracing.models.registry import FUNCTIONS, Call, call_with_each_option
from envaudit._python_source.tracing.values import (
    ABSENT,
    Bound,
    Library,
    Model,
    ParsedVersion,
    PathObject,
    Scope,
    Unknown,
    Value,
    Variables,
    unknown_from,
)

if TYPE_CHECKING:
    from envaudit._python_source.tracing.tracer import Tracer

__all__ = ["attribute", "built_ins", "call", "is_modelled", "versions"]

# These neither raise nor make files, so calling them does not blind a trace.
HARMLESS = ("logging.", "warnings.", "typing.", "ctypes.", "print", "repr", "sys.stderr.", "traceback.")


def attribute(tracer: "Tracer", owner: Value, name: str) -> Value:
    """Of anything but the target's own modules and classes. ABSENT if it surely has none."""
    match owner:
        case None:
            return ABSENT
        case Model():
            dotted = f"{owner.name}.{name}"
            if loading.is_library_loader(owner) and not name.startswith(("_", "Load")):
                return loading.open_by_attribute(tracer, name)
            if loading.is_library_loader(owner) and name == "_dlltype":
                return Model("ctypes.CDLL")
            return machine.constant(tracer, dotted, Model(dotted))
        case Library():
            return loading.symbol(tracer, owner, name)
        case PathObject():
            return files.path_attribute(owner, name)
        case ParsedVersion() if name in ("major", "minor", "release"):
            return {"major": owner.padded[0], "minor": owner.padded[1], "release": owner.release}[name]
        case built_ins.Super(of, receiver):
            found = tracer.objects.inherited(of, name, receiver)
            return Model("typing.nothing") if found is ABSENT else found
        case Unknown():
            return _attribute_of_unknown(tracer, owner, name)
    method = f"{containers.type_name(owner)}.{name}"
    return Bound(Model(method), owner) if method in FUNCTIONS else machine.field(owner, name)


def call(tracer: "Tracer", name: str, arguments: Sequence[Value], keywords: Variables, scope: Scope | None) -> Value:
    if name in FUNCTIONS:
        return call_with_each_option(FUNCTIONS[name], Call(tracer, name, tuple(arguments), keywords, scope))
    if built_in_exception(Model(name)):
        return Model(name)
    if name == "logging.getLogger":
        return Model("logging.Logger")
    return unknown_from(*arguments) if name.startswith(HARMLESS) else tracer.blind(*arguments)


def is_modelled(module: Model, name: str) -> bool:
    """Whether `from module import *` brings something of that name that we know."""
    dotted = f"{module.name}.{name}"
    return dotted in FUNCTIONS or dotted in machine.FIXED or loading.is_library_loader(Model(dotted))


def _attribute_of_unknown(tracer: "Tracer", owner: Unknown, name: str) -> Value:
    if owner.ending and name in files.SAME_FILE:
        return Bound(Model("typing.same"), owner)
    return tracer.blind(owner)
