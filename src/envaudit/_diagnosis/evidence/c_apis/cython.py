"""Compares the types and functions that Cython modules import with what their providers define."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache

from msgspec import Struct

from envaudit._c_apis.cython_exports import CythonExports
from envaudit._c_apis.cython_imports import (
    FUNCTION_CHECK,
    SIZE_CHECK,
    SMALLEST_OBJECT,
    CythonImport,
    TypeImport,
    module_names,
    read_imports,
)
from envaudit._c_apis.function_lists import FunctionImport, ListImport
from envaudit._c_apis.type_objects import object_size
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.c_apis.results import ApiMismatch, ApiResult, UnreadApi
from envaudit._formats.code.calls import Code
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.package import Package

Module = tuple[NativeFile, Binary]
MAX_DEFINERS = 3  # of a package's modules, in which a type that its `__init__` passes on is looked for
MAX_PROVIDERS_IN_MEMORY = 8
SOURCE_SUFFIXES = (".pxd", ".pyx", ".pyi", ".c", ".cpp", ".h")
NUMPY_CORE = "._multiarray_umath"  # every user of NumPy's API imports it, and takes only a capsule from it


class Source(Struct, frozen=True):
    """A module of another package from which a Cython module may import."""

    provider: Package
    definers: Sequence[Module]  # the extension module of that name, or else the provider's largest ones
    is_extension: bool = False
    is_absent: bool = False


class CythonApis:
    def __init__(self, context: AuditContext, modules: Mapping[Package | None, Sequence[Module]]) -> None:
        self._context = context
        self._modules = modules
        self._by_name = {file.module: (file, binary) for own in modules.values() for file, binary in own}
        self._code = lru_cache(MAX_PROVIDERS_IN_MEMORY)(Code)
        self._exports = lru_cache(MAX_PROVIDERS_IN_MEMORY)(lambda binary: CythonExports(self._code(binary)))
        self._object_size = cache(lambda binary, name: object_size(self._code(binary).space, name))
        self._source = cache(self._find_source)

    def compare(self, users: Sequence[Module], providers: Sequence[Package]) -> Iterator[ApiResult]:
        """The users are the modules of one package, the smallest first.

        They were compiled with the same headers, and Cython imports every type that a header declares. So once one
        module's types have fitted, the others' need not be read. Each takes only the functions that it calls.
        """
        tops = {(file.module or "").partition(".")[0]: other for other in providers for file, _ in self._modules[other]}
        fitting: set[str] = set()
        for file, binary in users:
            code = Code(binary)
            names = module_names(code.space, tops)
            sources = {name: self._source(name, tops[name.partition(".")[0]]) for name in set(names.values())}
            yield from self._capsules(file, sorted(sources), tops)
            to_read = {
                name: source
                for name, source in sources.items()
                if source and source.provider is not file.owner and self._may_use(code, name, source, fitting)
            }
            imports = read_imports(code, {address: name for address, name in names.items() if name in to_read})
            if not code.is_readable:
                imports = {name: [] for name, source in to_read.items() if source.is_extension}
            for name, wanted in imports.items():
                results = list(self._compare_module(file, name, wanted, to_read[name]))
                if wanted and not any(isinstance(result, ApiMismatch) for result in results):
                    fitting.add(name)
                yield from results
            if file.owner is None:
                fitting.clear()  # files of no package were not built together

    def _may_use(self, code: Code, name: str, source: Source, fitting: set[str]) -> bool:
        has_functions = source.is_extension or source.is_absent
        if has_functions and code.space.holds(FUNCTION_CHECK.encode()):
            return True
        return name not in fitting and code.space.holds(SIZE_CHECK.encode())

    def _capsules(self, file: NativeFile, names: Sequence[str], tops: Mapping[str, Package]) -> Iterator[UnreadApi]:
        """A plain capsule, such as `greenlet._C_API`, is a table of pointers that says nothing about its version."""
        for name in names:
            provider = tops[name.partition(".")[0]]
            if name.endswith(("_C_API", "_CAPI")) and not name.endswith(".sip._C_API"):
                yield UnreadApi(file, provider, self._modules[provider][0][0], is_checked_on_import=False)

    def _find_source(self, name: str, provider: Package) -> Source | None:
        """None for a name that no C API can go by: a module of Python code, or an attribute of some module."""
        if name.endswith(NUMPY_CORE):
            return None
        if extension := self._by_name.get(name):
            owner = extension[0].owner
            return Source(owner, [extension], is_extension=True) if owner else None
        largest = sorted(self._modules[provider], key=lambda module: -module[1].size)[:MAX_DEFINERS]
        if "." not in name:
            return Source(provider, largest)
        tree, path = self._context.system.tree, name.replace(".", "/")
        for folder in self._context.environment.import_folders:
            parent, _, last = f"{folder}/{path}".rpartition("/")
            if tree.is_folder(parent):
                is_there = any(
                    entry.partition(".")[0] == last and not entry.endswith(SOURCE_SUFFIXES)
                    for entry in tree.names(parent)
                )
                return None if is_there else Source(provider, largest, is_absent=True)
        return None

    def _compare_module(
        self, file: NativeFile, name: str, imports: Sequence[CythonImport], source: Source
    ) -> Iterator[ApiResult]:
        providing_file = source.definers[0][0]
        if not imports:
            if source.is_extension:
                yield UnreadApi(file, source.provider, providing_file)
            return
        if source.is_absent:
            yield ApiMismatch(file, source.provider, providing_file, name, f"the module {name}", "no such module")
            return
        for wanted in imports:
            if isinstance(wanted, TypeImport):
                yield from self._compare_type(file, wanted, source)
            elif isinstance(wanted, FunctionImport):
                yield from self._compare_function(file, wanted, source)
            else:
                yield from self._compare_list(file, wanted, source)

    def _compare_list(self, file: NativeFile, wanted: ListImport, source: Source) -> Iterator[ApiResult]:
        definer, binary = source.definers[0]
        exports = self._exports(binary)
        if exports.is_readable and any(
            all(map(exports.has, reading)) for reading in (wanted.likeliest, *wanted.readings) if reading
        ):
            return
        if not wanted.likeliest:
            yield UnreadApi(file, source.provider, definer)
        for function in wanted.likeliest:
            yield from self._compare_function(file, function, source)

    def _compare_type(self, file: NativeFile, wanted: TypeImport, source: Source) -> Iterator[ApiResult]:
        """Cython refuses a type whose objects are smaller than it expects. Larger ones at most give a warning."""
        name = f"{wanted.module}.{wanted.name}"
        if wanted.size == SMALLEST_OBJECT:
            return
        for definer, binary in source.definers:
            if (size := self._object_size(binary, name)) is not None:
                if size < wanted.size:
                    expected = f"{name} to have {wanted.size} bytes"
                    yield ApiMismatch(file, source.provider, definer, name, expected, f"{size} bytes")
                return
        yield UnreadApi(file, source.provider, source.definers[0][0])

    def _compare_function(self, file: NativeFile, wanted: FunctionImport, source: Source) -> Iterator[ApiResult]:
        (definer, binary), name = source.definers[0], f"{wanted.module}.{wanted.name}"
        exports = self._exports(binary)
        if not source.is_extension or not exports.is_readable:
            yield UnreadApi(file, source.provider, definer)
        elif not exports.has_name(wanted):
            yield ApiMismatch(
                file, source.provider, definer, name, f"{wanted.module} to export {wanted.name}", "no such export"
            )
        elif wanted.signature and not exports.has_signature(wanted.signature):
            found = exports.signature_of(wanted.name) or "another signature"
            yield ApiMismatch(file, source.provider, definer, name, f"{name} to be {wanted.signature}", found)
