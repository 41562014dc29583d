"""How a modelled function is declared and called."""

from collections.abc import Callable
from functools import partial
from itertools import product
from math import prod
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from envaudit._python_source.tracing.values import MAX_OPTIONS, UNKNOWN, Scope, Value, Variables, options_of

if TYPE_CHECKING:
    from envaudit._python_source.tracing.tracer import Tracer


class Call(Struct, frozen=True):
    tracer: "Tracer"
    name: str
    arguments: tuple[Value, ...]  # for a method, its object comes first
    keywords: Variables
    scope: Scope | None

    def argument(self, number: int, keyword: str = "", default: Value = UNKNOWN) -> Value:
        return self.arguments[number] if number < len(self.arguments) else self.keywords.get(keyword, default)

    @property
    def last_name(self) -> str:
        return self.name.rpartition(".")[2]


ModelFunction = Callable[[Call], Value]
FUNCTIONS: dict[str, ModelFunction] = {}


def models(prefix: str, names: str) -> Callable[[ModelFunction], ModelFunction]:
    """Declare that a function stands for each of these names, which are separated by spaces."""

    def register(function: ModelFunction) -> ModelFunction:
        FUNCTIONS.update({prefix + name: function for name in names.split()})
        return function

    return register


def call_with_each_option(function: ModelFunction, call: Call) -> Value:
    """A model sees no `OneOf` among its positional arguments: each combination is a path of its own."""
    options = [options_of(argument) for argument in call.arguments]
    combinations = prod(map(len, options))
    if combinations == 1:
        return function(call)
    if combinations > MAX_OPTIONS:
        return call.tracer.blind(*call.arguments)
    paths = (partial(function, replace(call, arguments=arguments)) for arguments in product(*options))
    return call.tracer.trail.follow_each(paths)
