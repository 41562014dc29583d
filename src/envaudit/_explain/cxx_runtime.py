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
    earlier = [package for package in loading.packages if package is not crashing]
    for file, binary in context.libraries.owned_by(earlier):
        # A library that is the runtime under a name of its own is a matter for `duplicate-runtime`.
        is_the_runtime = file.name.startswith(("libstdc++", "libc++"))
        if file.owner and not is_the_runtime and (function := next(filter(binary.exports_symbol, used), None)):
            return _lead(context, file, file.owner, crashing, function)
    return None


def _lead(context: AuditContext, file: NativeFile, exporter: Package, crashing: Package, function: str) -> Lead:
    details = [
        Detail("in", printable(context.environment.short_path(file.path))),
        Detail("unless", "it also crashes with LD_PRELOAD=libstdc++.so.6"),
    ]
    summary = f"{exporter.label} exports its own copy of {PARTS[function]}, which {crashing.label} takes from libstdc++"
    fix = f"import {crashing.name} first, set LD_PRELOAD=libstdc++.so.6, or install another version of {exporter.name}"
    reported = ExportedRuntime(impact=failure_of(context, exporter, file.path), exported=symbols([function]))
    return Lead(details, RUNTIME_EXPORTED, printable(fix), summary, reported)
