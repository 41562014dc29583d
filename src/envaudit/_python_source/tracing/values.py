"""The values that a trace computes with. Text, numbers, None and tuples stand for themselves."""

import ast
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from msgspec import Struct

from envaudit._model.names import is_library_name

Value: TypeAlias = object
Variables: TypeAlias = dict[Any, Value]

PLAIN_TYPES = frozenset({str, bytes, bool, int, float, type(None)})
MAX_OPTIONS = 12
MAX_ITEMS = 512


class Unknown(Struct, frozen=True):
    ending: str = ""  # how it ends, if it is a path whose start is unknown
    is_callers_choice: bool = False  # it comes from an argument of a function that is traced without a caller
    library: str = ""  # a library's name that went into it, as into `resource_filename("libfoo.so")`
    key: str = ""  # it is what a dict that we cannot see into has for this key

    @property
    def known_part(self) -> str:
        return self.ending if "/" in self.ending else self.library or self.ending


UNKNOWN = Unknown()
ARGUMENT = Unknown(is_callers_choice=True)
ABSENT = object()  # what a variable holds before it is set


class OneOf(Struct, frozen=True):
    """A value that differs between the paths which have led here."""

    options: tuple[Value, ...]


class Contents(Struct, frozen=True):
    items: tuple[Value, ...]
    is_exact: bool = True  # otherwise any item may be absent, and an unknown one stands for any number of others


class Items(Struct, eq=False):
    """A list, a set, or what a generator yields. Its one variable holds its `Contents`."""

    variables: Variables

    @classmethod
    def of(cls, items: Iterable[Value], is_exact: bool = True) -> "Items":
        return cls({"contents": bounded(tuple(items), is_exact)})

    @property
    def contents(self) -> Contents:
        contents = self.variables["contents"]
        assert isinstance(contents, Contents)
        return contents


class Table(Struct, eq=False):
    """A dict. The key UNKNOWN means that it may have entries that we have not seen."""

    variables: Variables


class PathObject(Struct, frozen=True):
    """A `pathlib.Path`."""

    text: str


class ParsedVersion(Struct, frozen=True):
    """A `packaging.version.Version` that has only numbers."""

    release: tuple[int, ...]

    @property
    def padded(self) -> tuple[int, ...]:
        """For comparing, since 1.0 and 1.0.0 are one version."""
        return (*self.release, *[0] * 5)[:6]


class Library(Struct, frozen=True):
    """What ctypes or cffi returns. Opening None gives the running program."""

    is_program: bool = False
    name: str | Unknown | None = None  # by which ctypes has surely opened it. cffi's attributes are not all symbols.


class Model(Struct, frozen=True):
    """Something of Python itself or of cffi, by its dotted name. `models/` says what some of them do."""

    name: str

    @property
    def is_exception(self) -> bool:
        return "." not in self.name and self.name.endswith(("Error", "Exception"))


class Lazy(Struct, eq=False):
    """A variable's value that is computed when it is first read, since most never are."""

    compute: Callable[[], Value]
    value: Value = ABSENT


class Module(Struct, eq=False):
    name: str
    path: str | None  # None for a namespace package
    is_package: bool
    variables: Variables = {}
    starred: list[Value] = []  # the modules from which it imports `*`
    definitions: dict[str, Value] = {}  # its functions and classes, before any decorator
    has_started: bool = False
    error: Value = None  # what importing it raises


class Scope(Struct, eq=False):
    module: Module
    variables: Variables
    outer: "Scope | None" = None
    shared: dict[str, Variables] = {}  # where the names live that are declared `global` or `nonlocal`
    method_of: "tuple[Class, Value] | None" = None  # what `super()` needs: the class, and the first argument


class Function(Struct, eq=False):
    node: ast.FunctionDef | ast.Lambda
    scope: Scope
    owner: "Class | None" = None


class Class(Struct, eq=False):
    name: str
    bases: list[Value]
    variables: Variables = {}
    methods: dict[str, Value] = {}  # before any decorator


class Instance(Struct, eq=False):
    of: Class
    variables: Variables = {}
    is_made_elsewhere: bool = False  # we have not seen it being initialised


class Bound(Struct, frozen=True):
    """A function with its first argument."""

    function: Value
    first: Value


class Wrapped(Struct, frozen=True):
    """A function under `staticmethod`, `classmethod` or `property`."""

    wrapper: str
    function: Value


SMALL_TYPES = PLAIN_TYPES | {Unknown, PathObject, Model, Library}


def bounded(items: tuple[Value, ...], is_exact: bool) -> Contents:
    if len(items) > MAX_ITEMS:
        return Contents((*items[: MAX_ITEMS - 1], UNKNOWN), is_exact=False)
    return Contents(items, is_exact)


def options_of(value: Value) -> tuple[Value, ...]:
    return value.options if isinstance(value, OneOf) else (value,)


def either(values: Iterable[Value]) -> Value:
    """One value that stands for all of these."""
    values = list(values)
    if len(values) == 1 or (len(values) == 2 and values[0] is values[1]):
        return values[0]  # most paths that meet bring the same value
    options = _distinct(option for value in values for option in options_of(value))
    if len(options) > 1 and isinstance(options[0], Contents):
        items = (item for option in options if isinstance(option, Contents) for item in option.items)
        return bounded(tuple(_distinct(items)), is_exact=False)
    if len(options) == 1:
        return options[0]
    return OneOf(tuple(options)) if 0 < len(options) <= MAX_OPTIONS else UNKNOWN


def unknown_from(*sources: Value) -> Unknown:
    """The result of an operation that we cannot carry out on these values."""
    is_callers_choice, library = False, ""
    for source in sources:
        for option in options_of(source):
            text = option.text if isinstance(option, PathObject) else option
            if isinstance(option, Unknown):
                is_callers_choice |= option.is_callers_choice
                library = option.library or library
            elif isinstance(text, str) and not text.startswith(".") and is_library_name(text):
                library = text
    if library:
        return Unknown("", is_callers_choice, library)
    return ARGUMENT if is_callers_choice else UNKNOWN


def truth(value: Value) -> bool | None:
    """None if it could be either."""
    match value:
        case OneOf(options):
            answers = {truth(option) for option in options}
            return answers.pop() if len(answers) == 1 else None
        case Unknown(ending):
            return True if ending else None
        case Model() if value.is_exception:
            return True
        case Model() | Lazy():
            return None
        case Items():
            return bool(value.contents.items) if value.contents.is_exact else None
        case Table(entries):
            return None if entries else False
        case Instance(of):
            return None if of.bases or {"__bool__", "__len__"} & of.variables.keys() else True
    return bool(value)


def is_plain(value: Value, depth: int = 0) -> bool:
    """Whether Python's own operators can be applied to it."""
    if type(value) in PLAIN_TYPES:
        return True
    return isinstance(value, tuple) and depth < 2 and all(is_plain(item, depth + 1) for item in value)


def contents_of(value: Value) -> Contents:
    """What iterating over it gives."""
    match value:
        case Items():
            return value.contents
        case tuple() | str():
            return bounded(tuple(value), is_exact=True)
        case Table(entries):
            return bounded(tuple(entries), is_exact=UNKNOWN not in entries)
        case OneOf(options):
            merged = either(map(contents_of, options))
            if isinstance(merged, Contents):
                return merged
    return Contents((unknown_from(value),), is_exact=False)


def _distinct(values: Iterable[Value]) -> list[Value]:
    found: dict[object, Value] = {}
    for value in values:
        # Comparing containers could take time without bound, so they count as equal only to themselves.
        is_small = type(value) in SMALL_TYPES or is_plain(value)
        found.setdefault((type(value), value) if is_small else id(value), value)
    return list(found.values())
