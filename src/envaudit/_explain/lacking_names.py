"""Python code has asked a native file for a function or an attribute that this version of it does not have."""

import re

from envaudit._diagnosis.cause import paths, symbols
from envaudit._diagnosis.causes.reported.lacking import LackingMember
from envaudit._diagnosis.causes.symbols.missing_symbol import MissingSymbol
from envaudit._diagnosis.causes.symbols.version_skew import VersionSkew
from envaudit._diagnosis.context import AuditContext
from envaudit._explain.leads import Lead, failure_of
from envaudit._explain.loading import Loading
from envaudit._explain.symptoms import Lack, Symptom
from envaudit._model.binary import Binary
from envaudit._model.names import base_name
from envaudit._model.package import Package
from envaudit._model.report import Detail
from envaudit._model.text import printable

MAX_RELATIVES = 2000
# Numba raises this for the package that has asked it for a function of a module which Cython has compiled.
NO_C_FUNCTION = re.compile(r"No function '(?P<name>\w{1,200})' found in __pyx_capi__ of '(?P<owner>[\w.]{1,400})'")
CFFI_LIBRARY = "lib"  # what Python calls the object that holds the functions of a module which cffi has compiled


def lacking_function(context: AuditContext, loading: Loading, symptom: Symptom) -> Lead | None:
    """A package whose Python code names the symbol has looked it up with ctypes or cffi."""
    if not loading.has_frames:
        return None
    name = symptom.name or ""
    asker = _first_naming(context, loading, name)
    library = _library_named(context, symptom)
    if asker is None or library is None:
        return None
    if any(symptom.name in group.names for group in library.imports):
        return None  # it is the library's own need, and the loader's error
    return _lead(context, asker, library, [name, *_others_lacking(context, asker, name, library)])


def lacking_attribute(context: AuditContext, loading: Loading, exception: str) -> Lead | None:
    """Of an extension module. What Python code lacks is no matter of native builds."""
    if found := NO_C_FUNCTION.search(exception):
        lack = Lack(found["owner"], found["name"])
        asker = _first_naming(context, loading, lack.name)
    elif loading.clues.lack:
        lack = loading.clues.lack
        asker = loading.raising_package if loading.is_raised_for(lack.name) else None
    else:
        return None
    module = _module_named(context, asker, lack.owner, lack.name) if asker else None
    return _lead(context, asker, module, [lack.name]) if asker and module else None


def _first_naming(context: AuditContext, loading: Loading, name: str) -> Package | None:
    return next((package for package in loading.packages if any(context.packages.code(package).naming(name))), None)


def _lead(context: AuditContext, asker: Package, lacking: Binary, names: list[str]) -> Lead:
    """The error is about the first of the names."""
    owner = context.environment.owner_of(lacking)
    reported = LackingMember(
        impact=failure_of(context, asker),
        provider=None if owner is asker else owner,
        missing=symbols(names),
        related=paths([lacking.path]),
    )
    details = [Detail("not in", printable(context.environment.short_path(lacking.path)))]
    if owner is asker:
        summary = f"{asker.label} asks for {names[0]}, which its own native code lacks"
        return Lead(details, MissingSymbol.id, "install another version of it", summary, reported)
    summary = (
        f"{asker.label} asks for {names[0]}, which {owner.label if owner else lacking.soname or lacking.name} lacks"
    )
    return Lead(details, VersionSkew.id, "change the version of either", summary, reported)


def _library_named(context: AuditContext, symptom: Symptom) -> Binary | None:
    """Only glibc's message has the file. The error may come from another machine, where it lay elsewhere."""
    for path in symptom.files:
        namesakes = [file.content for file in context.environment.files_named(base_name(path))]
        here = context.machine.open_binary(path) if path.startswith("/") and not path.startswith("//") else None
        for content in [here, *namesakes]:
            if isinstance(content, Binary) and not content.exports_symbol(symptom.name or ""):
                return content
    return None


def _others_lacking(context: AuditContext, asker: Package, name: str, library: Binary) -> list[str]:
    """The error has only the first. A version that asks for another of these would fail there instead."""
    code, prefix = context.packages.code(asker), name.partition("_")[0]
    relative = re.compile(rf"[.\"']({re.escape(prefix)}_\w{{1,200}})(?:[\"']|\.(?:argtypes|restype)\b)".encode())
    named = {found.decode() for module in code.naming(name) for found in relative.findall(code.text(module))}
    return [other for other in sorted(named)[:MAX_RELATIVES] if not library.exports_symbol(other)]


def _module_named(context: AuditContext, asker: Package, owner: str, name: str) -> Binary | None:
    """The extension module that the error calls `owner`. cffi gives only the last part of its name, or none."""
    environment = context.environment
    if files := environment.extension_modules.get(owner.removesuffix(f".{CFFI_LIBRARY}")):
        return files[0].binary
    if owner != CFFI_LIBRARY and not owner.startswith("_"):
        return None
    near = [asker, *context.packages.dependencies(asker, False)]
    modules = [file.binary for package in near for file in environment.files_of(package) if file.module and file.binary]
    by_cffi = [module for module in modules if any(module.strings(["_init_cffi_1_0_external_module"]))]
    family = name.partition("_")[0] + "_"
    with_relatives = [module for module in by_cffi if any(module.strings([family]))]
    fitting = with_relatives or by_cffi
    return fitting[0] if len(fitting) == 1 else None
