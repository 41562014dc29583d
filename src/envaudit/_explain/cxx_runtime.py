"""A crash in one package, after another has put its own copy of a part of libstdc++ into the process.

The loader binds libstdc++'s own references to the exports of the file that first brought it in. Two versions of the
same code then work on one state. Many wheels export some harmless part, such as an exception's class, so this
is no rule: it takes a crash, and a part that keeps a state.
"""

from envaudit._diagnosis.cause import symbols
from envaudit._diagnosis.causes.reported.reported_error import ExportedRuntime
from envaudit._diagnosis.context import AuditContext
from envaudit._explain.leads import Lead, failure_of
from envaudit._explain.loading import Loading
from envaudit._model.environment import NativeFile
from envaudit._model.package import Package
from envaudit._model.report import Detail
from envaudit._model.text import printable

RUNTIME_EXPORTED = "cxx-runtime-exported"
# A function of each such part.
PARTS = {
    "__once_proxy": "std::call_once",
    "_ZNSt13random_device9_M_getvalEv": "std::random_device",
    "__cxa_throw": "the whole C++ runtime",
}


def exported_runtime(context: AuditContext, loading: Loading) -> Lead | None:
    crashing = loading.native_package
    if crashing is None or context.machine.platform.os != "linux":
        return None
    binaries = [binary for _, binary in context.libraries.owned_by([crashing])]
    used = [function for function in PARTS if any(binary.imports_symbol(function) for binary in binaries)]
    exports: dict[Package, tuple[NativeFile, str]] = {}
    for file, binary in context.libraries:
        # A library that is the runtime under a name of its own is a matter for `duplicate-runtime`.
        if file.owner and file.owner is not crashing and not file.name.startswith(("libstdc++", "libc++")):
            if function := next(filter(binary.exports_symbol, used), None):
                exports.setdefault(file.owner, (file, function))
    named = [package for package in loading.packages if package in exports]
    possible = [package for package in exports if loading.may_come_before(package, crashing)]
    if not named and (len(possible) != 1 or not loading.was_importing):
        return None
    exporter = (named or possible)[0]
    return _lead(loading, exporter, crashing, *exports[exporter])


def _lead(loading: Loading, exporter: Package, crashing: Package, file: NativeFile, function: str) -> Lead:
    context = loading.context
    details = [
        Detail("in", printable(context.environment.short_path(file.path))),
        Detail("unless", "it also crashes with LD_PRELOAD=libstdc++.so.6"),
        *loading.doubt_about(exporter),
    ]
    summary = f"{exporter.label} exports its own copy of {PARTS[function]}, which {crashing.label} takes from libstdc++"
    first = crashing.main_import_name
    fix = f"import {first} first, set LD_PRELOAD=libstdc++.so.6, or install another version of {exporter.name}"
    impact, is_assumed = failure_of(context, exporter, file.path), not loading.is_in_use(exporter)
    reported = ExportedRuntime(impact=impact, exported=symbols([function]), is_assumed=is_assumed)
    return Lead(details, RUNTIME_EXPORTED, printable(fix), summary, reported)
