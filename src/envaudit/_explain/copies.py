"""A failure in one package's native code, after another package has brought its own copy of the same library.

Most such copies never meet, so these are no rules: it takes an error in that very package.
"""

import re
from collections.abc import Sequence

from envaudit._diagnosis.cause import symbols
from envaudit._diagnosis.causes.reported.reported_error import CrossedCopies, ExportedRuntime, ReportedError
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.crossed_copies import crossings
from envaudit._explain.leads import Lead, failure_of, import_name
from envaudit._explain.loading import Loading
from envaudit._model.binary import Binary
from envaudit._model.names import bare_name
from envaudit._model.package import Package
from envaudit._model.report import Detail
from envaudit._model.text import printable

COPIES_MIXED = "copies-mixed"
FEWEST_INTERPOSED = 20  # symbols


def crossed_copies(context: AuditContext, loading: Loading, failing: Package, exception: str | None) -> Lead | None:
    """An exception, unlike a crash, has many innocent causes. So it must name the library that is there twice."""
    words = set(re.findall(r"[a-z]{3,}", exception.partition(":")[2].lower())) if exception else None
    for earlier in _with_namesakes(context, loading, failing):
        for crossing in crossings(context, earlier, failing):
            doubled = bare_name(crossing.doubled.name)
            if words is None or doubled.rstrip("0123456789") in words:
                summary = f"after {earlier.label} is imported, {failing.label} works with two copies of {doubled}"
                shared, brought = (
                    context.environment.short_path(one.path) for one in (crossing.shared, crossing.doubled)
                )
                details = [Detail("gets", printable(f"{shared} in place of its own, and with it {brought}"))]
                fix = f"install a version of {failing.name} whose libraries have other names, or import it first"
                reported = CrossedCopies(impact=failure_of(context, failing), provider=earlier)
                return Lead([*details, *loading.doubt_about(earlier)], COPIES_MIXED, printable(fix), summary, reported)
    return None


def interposed_copy(context: AuditContext, loading: Loading) -> Lead | None:
    """What is opened with RTLD_GLOBAL comes first in every later lookup, even for a library's own symbols."""
    if context.machine.platform.os != "linux":
        return None
    found = []
    for failing in loading.maybe_crashing:
        for _, own in context.libraries.owned_by([failing]):
            for file, other in context.libraries.named_like(own.name):
                earlier = file.owner
                if earlier and earlier is not failing and other.soname != own.soname:
                    if loading.may_be_in_use(earlier) and _may_be_opened_globally(context, earlier):
                        found.append((_interposed(context, failing, own, other), failing, earlier, other))
    if not found:
        return None
    count, failing, earlier, other = max(found, key=lambda one: one[0])
    if count < FEWEST_INTERPOSED:
        return None
    summary = (
        f"{failing.label} has its own copy of {bare_name(other.name)}, but gets symbols of that in {earlier.label}"
    )
    details = [
        Detail("gets", printable(f"{count} symbols from {context.environment.short_path(other.path)}")),
        Detail("unless", "that file is not opened first, or not with RTLD_GLOBAL"),
    ]
    fix = f"import {import_name(failing)} first, or use builds that share one copy, as conda-forge's do"
    return Lead(details, COPIES_MIXED, printable(fix), summary, ReportedError(impact=failure_of(context, failing)))


def exported_part(context: AuditContext, functions: Sequence[str]) -> Lead | None:
    """A function in the native stack is one of a system library, and a file that links that library exports it too.

    If that file is the first to bring the library in, the library's own calls go to the file's copy, for everyone.
    """
    for root_load in context.simulation.root_loads if context.machine.platform.os == "linux" else ():
        file, own = root_load.file, root_load.load.root.binary
        exported = own.defines(set(functions))
        for library in root_load.load.binaries[1:] if exported and file.owner else ():
            # Every C++ file has its own weak copies of templates, which do no harm.
            twice = sorted(name for name in library.defines(exported) if not name.startswith("_Z"))
            if twice and file.owner and context.environment.owner_of(library) is None:
                name = library.soname or library.name
                summary = f"{file.owner.label} exports its own {twice[0]}, which takes the place of that in {name}"
                details = [Detail("in", printable(context.environment.short_path(file.path)))]
                fix = f"set LD_PRELOAD={name}, or install another version of {file.owner.name}"
                reported = ExportedRuntime(impact=failure_of(context, file.owner, file.path), exported=symbols(twice))
                return Lead(details, COPIES_MIXED, printable(fix), summary, reported)
    return None


def _with_namesakes(context: AuditContext, loading: Loading, failing: Package) -> list[Package]:
    namesakes = (
        other
        for file, _ in context.libraries.owned_by([failing])
        for other in context.environment.files_named(file.name)
    )
    owners = dict.fromkeys(other.owner for other in namesakes)
    return [owner for owner in owners if owner and owner is not failing and loading.may_be_in_use(owner)]


def _may_be_opened_globally(context: AuditContext, package: Package) -> bool:
    """Its own code may do that. A wheel of libraries alone leaves it to a binding, or to a helper of that binding."""
    openers = [package]
    if not context.environment.has_modules(package):
        for binding in context.packages.dependents(package):
            required = filter(None, map(context.packages.satisfying, binding.requirements))
            openers += [binding, *(other for other in required if not context.environment.files_of(other))]
    return any(any(context.packages.code(opener).naming("RTLD_GLOBAL")) for opener in openers)


def _interposed(context: AuditContext, failing: Package, own: Binary, other: Binary) -> int:
    """How many symbols of its own copy the failing package asks the loader for, and would find in the other."""
    binaries = (binary for _, binary in context.libraries.owned_by([failing]))
    imported = {name for binary in binaries for group in binary.imports for name in group.names}
    return len(other.defines(own.defines(imported)))
