"""Who exports, hides and imports a symbol."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from envaudit._diagnosis.context import AuditContext, once_per_audit
from envaudit._formats.file_bytes import Span
from envaudit._formats.full_symbols import LARGEST_FILE, FullSymbols
from envaudit._model.binary import Binary
from envaudit._model.text import encodable, plain_start
from envaudit._symbols.mangling import readable
from envaudit._symbols.query import Query, qualified_name

MAX_NEAR_MISSES = 20
MAX_PREFIXES = 4
CLOSEST_FIRST = ("another C++ ABI", "C linkage", "other types", "a similar name")


class Holder(Struct, frozen=True):
    file: str  # as a path from the working directory
    short_path: str
    package: str | None


class SymbolUse(Struct):
    name: str
    demangled: str
    difference: str | None = None  # from what was asked for, in a near miss
    exported_by: list[Holder] = []
    hidden_in: list[Holder] = []
    imported_by: list[Holder] = []


class SymbolSearch(Struct, frozen=True):
    target: str
    symbols: list[SymbolUse]
    near_misses: list[SymbolUse]


def find_symbol(context: AuditContext, text: str) -> SymbolSearch:
    query = Query(text)
    uses: dict[str, SymbolUse] = {}
    near: dict[str, SymbolUse] = {}
    silent = []
    for binary, exports in _all_exports(context).items():
        holder, is_silent = _holder(context, binary), True
        imports = (name for group in binary.imports for name in group.names)
        for names, is_export in ((exports, True), (imports, False)):
            # Demangling is the slow part, so look for the plain word first.
            for name in {name for name in names if query.core in name.lower()}:
                if query.matches(name, binary.c_prefix):
                    use, is_silent = _use(uses, name), False
                    (use.exported_by if is_export else use.imported_by).append(holder)
                elif is_export and (difference := query.difference(name)):
                    _use(near, name, difference).exported_by.append(holder)
        if is_silent and context.environment.file_of(binary):
            silent.append(binary)
    for binary, name in _hidden(context, silent, query, list(uses)):
        _use(uses, name).hidden_in.append(_holder(context, binary))
    closest = sorted(near.values(), key=lambda use: (CLOSEST_FIRST.index(use.difference or ""), use.name))
    return SymbolSearch(
        encodable(context.environment.label), [uses[name] for name in sorted(uses)], closest[:MAX_NEAR_MISSES]
    )


def first_exporter(context: AuditContext, name: str) -> Binary | None:
    """The binary behind the first holder that `find_symbol` lists as exporting the raw name."""
    return next((binary for binary, exports in _all_exports(context).items() if name in exports), None)


@once_per_audit
def _all_exports(context: AuditContext) -> dict[Binary, list[str]]:
    """Of the target's binaries, and of the system's that they load."""
    own = (file.binary for file in context.environment.files if file.binary)
    loaded = (binary for root_load in context.simulation.root_loads for binary in root_load.load.binaries)
    return {binary: list(binary.exports()) for binary in dict.fromkeys([*own, *loaded])}


def _use(uses: dict[str, SymbolUse], name: str, difference: str | None = None) -> SymbolUse:
    return uses.setdefault(name, SymbolUse(encodable(name), encodable(readable(name)), difference))


def _holder(context: AuditContext, binary: Binary) -> Holder:
    environment, owner = context.environment, context.environment.owner_of(binary)
    typed, short = environment.typed_path(binary.path), environment.short_path(binary.path)
    return Holder(encodable(typed), encodable(short), encodable(owner.label) if owner else None)


def _hidden(
    context: AuditContext, binaries: Iterable[Binary], query: Query, known: list[str]
) -> Iterator[tuple[Binary, str]]:
    """Parsing a full symbol table is costly, so first search the file's bytes for names that could match."""
    prefixes = _raw_prefixes(query, known)
    for binary in binaries if prefixes else ():
        if binary.size <= LARGEST_FILE and binary.format != "pe":
            texts = Span(context.machine.tree, binary.path, 0, binary.size).strings(prefixes)
            names = {start + text for text in texts if query.matches(text) for start in ("", binary.c_prefix)}
            names = {name for name in names if " " not in name}
            yield from ((binary, name) for name in sorted(FullSymbols(context.machine.tree).hidden(binary, names)))


def _raw_prefixes(query: Query, known: list[str]) -> list[str]:
    if query.is_mangled:
        return ["_" + query.text.lstrip("_")]
    if query.is_glob:
        start = plain_start(query.text)
        return [start] if len(start) > 3 and "::" not in start else known[:MAX_PREFIXES]
    parts = qualified_name(query.text).split("::")
    if len(parts) == 1:
        return [parts[0], f"_Z{len(parts[0])}{parts[0]}"] if parts[0] else []
    is_constructor = parts[-1].lstrip("~") == parts[-2]
    nested = "".join(f"{len(part)}{part}" for part in (parts[:-1] if is_constructor else parts))
    return [f"_ZN{nested}", f"_ZNK{nested}"]
