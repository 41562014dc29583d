"""A failure in one package's native code, after another package has brought its own copy of the same library.

Most such copies never meet, so these are no rules: it takes an error in that very package.
"""

import re
from collections.abc import Iterator

from envaudit._diagnosis.cause import symbols
from envaudit._diagnosis.causes.reported.reported_error import CrossedCopies, ExportedRuntime, ReportedError
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.crossed_copies import crossings
from envaudit._explain.leads import Lead, failure_of
from envaudit._explain.loading import Loading
from envaudit._explain.stacks import Stack
from envaudit._model.binary import Binary
from envaudit._model.names import bare_name
from envaudit._model.package import Package
from envaudit._model.report import Detail
from envaudit._model.text import printable

COPIES_MIXED = "copies-mixed"
FEWEST_INTERPOSED = 20  # symbols


def crossed_copies(context: AuditContext, loading: Loading, failing: Package, text: str) -> Lead | None:
    """Many packages have such copies and work. So the exception or the native stack must name the doubled library."""
    words = {word.removeprefix("lib") for word in re.findall(r"[a-z]{3,}", text.lower())}
    for earlier in _with_namesakes(context, loading, failing):
        for crossing in crossings(context, earlier, failing):
            doubled = bare_name(crossing.doubled.name)
            if doubled.rstrip("0123456789") in words:
                summary = f"after {earlier.label} is imported, {failing.label} works with two copies of {doubled}"
                shared, brought = (
                    context.environment.short_path(one.path) for one in (crossing.shared, crossing.doubled)
                )
                details = [Detail("gets", printable(f"{shared} in place of its own, and with it {brought}"))]
                fix = f"install a version of {failing.name} whose libraries have other names, or import it first"
                is_assumed = not loading.is_in_use(earlier)
                reported = CrossedCopies(impact=failure_of(context, failing), provider=earlier, is_assumed=is_assumed)
                return Lead([*details, *loading.doubt_about(earlier)], COPIES_MIXED, printable(fix), summary, reported)
    return None


def interposed_copy(context: AuditContext, loading: Loading) -> Lead | None:
    """What is opened with RTLD_GLOBAL comes first in every later lookup, even for a library's own symbols."""
    if context.machine.platform.os != "linux":
        return None
    found = [one for failing in loading.maybe_crashing for one in _global_copies(context, loading, failing)]
    if not found:
        return None
    count, failing, earlier, other = max(found, key=lambda one: one[0])
    if count < FEWEST_INTERPOSED:
        return None
    summary = (
        f"{failing.label} has its own copy of {bare_name(other.name)}, but gets symbols of that in {earlier.label}"
    )
    if not loading.is_in_use(earlier):
        return Lead([Detail("may be", printable(f"{summary}, if the program imports that first"))])
    details = [
        Detail("gets", printable(f"{count} symbols from {context.environment.short_path(other.path)}")),
        Detail("unless", "that file is not opened first, or not with RTLD_GLOBAL"),
    ]
    fix = f"import {failing.main_import_name} first, or use builds that share one copy, as conda-forge's do"
    return Lead(details, COPIES_MIXED, printable(fix), summary, ReportedError(impact=failure_of(context, failing)))


def exported_part(context: AuditContext, loading: Loading, stack: Stack) -> Lead | None:
    """A function in the native stack is one of a system library, and a file that links that library exports it too.

    If that file is the first to bring the library in, the library's own calls go to the file's copy, for everyone.
    """
    # Every C++ file has its own weak copies of templates, which do no harm.
    functions = {name for name in stack.native_functions if not name.startswith("_Z")}
    for root_load in context.simulation.root_loads if context.machine.platform.os == "linux" else ():
        file, package = root_load.file, root_load.file.owner
        is_elsewhere = stack.native_file is not None and file not in loading.files
        if package is None or is_elsewhere or not loading.may_be_in_use(package):
            continue
        exported = root_load.load.root.binary.defines(functions)
        for library in root_load.load.binaries[1:] if exported else ():
            twice = symbols(library.defines(exported))
            if twice and context.environment.owner_of(library) is None:
                name = library.soname or library.name
                summary = f"{package.label} exports its own {twice[0]}, which takes the place of that in {name}"
                details = [Detail("in", printable(context.environment.short_path(file.path)))]
                fix = f"set LD_PRELOAD={name}, or install another version of {package.name}"
                impact, is_assumed = failure_of(context, package, file.path), not loading.is_in_use(package)
                reported = ExportedRuntime(impact=impact, exported=twice, is_assumed=is_assumed)
                return Lead([*details, *loading.doubt_about(package)], COPIES_MIXED, printable(fix), summary, reported)
    return None


def _with_namesakes(context: AuditContext, loading: Loading, failing: Package) -> list[Package]:
    namesakes = (
        other
        for file, _ in context.libraries.owned_by([failing])
        for other in context.environment.files_named(file.name)
    )
    owners = dict.fromkeys(other.owner for other in namesakes)
    return [owner for owner in owners if owner and loading.may_come_before(owner, failing)]


def _may_be_opened_globally(context: AuditContext, package: Package) -> bool:
    """Its own code may do that. A wheel of libraries alone leaves it to a binding, or to a helper of that binding."""
    openers = [package]
    if not context.environment.has_modules(package):
        for binding in context.packages.dependents(package):
            required = filter(None, map(context.packages.satisfying, binding.requirements))
            openers += [binding, *(other for other in required if not context.environment.files_of(other))]
    return any(any(context.packages.code(opener).naming("RTLD_GLOBAL")) for opener in openers)


def _global_copies(
    context: AuditContext, loading: Loading, failing: Package
) -> Iterator[tuple[int, Package, Package, Binary]]:
    """Each copy that may come before one of the package's own, with how many of its imports that would serve."""
    libraries = [binary for _, binary in context.libraries.owned_by([failing])]
    imported = {name for binary in libraries for group in binary.imports for name in group.names}
    for own in libraries:
        for file, other in context.libraries.named_like(own.name):
            earlier = file.owner
            if earlier is None or other.soname == own.soname:
                continue
            if loading.may_come_before(earlier, failing) and _may_be_opened_globally(context, earlier):
                yield len(other.defines(own.defines(imported))), failing, earlier, other
