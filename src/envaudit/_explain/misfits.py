"""Causes of two builds that do not fit, which the scan cannot prove but an error's own words can."""

import re
from collections.abc import Collection

from envaudit._diagnosis.causes.reported.reported_error import ReplacedFile, SuspectedBug, UnmetRequirement
from envaudit._diagnosis.causes.symbols.version_skew import VersionSkew
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.requirements import applies, is_binding, is_met
from envaudit._explain.absent_modules import is_installed
from envaudit._explain.leads import Lead, failure_of, installing
from envaudit._explain.loading import Loading
from envaudit._explain.stacks import IN_SITE_PACKAGES
from envaudit._explain.symptoms import Clues, Symptom
from envaudit._fixes.actions.packages import Reinstall
from envaudit._fixes.repairs import can_be_reinstalled
from envaudit._fixes.shell import joined
from envaudit._fixes.shell_choice import shell_for
from envaudit._fixes.system_packages import usual_soname
from envaudit._formats.elf.binary import ElfBinary
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile
from envaudit._model.names import bare_name, base_name
from envaudit._model.package import Package, normalise
from envaudit._model.report import Detail
from envaudit._model.text import printable

# These are no rules, since many environments hide or patch a file on purpose, and work.
MODULE_SHADOWED = "module-shadowed"
MODULE_REPLACED = "module-replaced"
PATH = re.compile(r"(?<!\S)\S*[/\\]\S*[/\\]\S*")
ABOUT_VERSIONS = re.compile(r"(?i)\bversions?\b|\b(?:requires|needs) \S{1,100} ?[<>=]{0,2} ?\d+\.\d")
LIBRARY_WORD = re.compile(r"\blib(?!rar)[\w+-]{1,100}")
MAX_LIBRARIES = 8
A_VERSION = re.compile(r"\d\.\d")
# Other kinds of exception, such as ValueError, mostly speak of data.
A_CHECKS_CLASS = re.compile(r"[\w.]{0,400}?(?:Import|Runtime|System|Assertion|Version|Dependency)\w{0,100}:")
A_LACK = re.compile(r"(?:Import|ModuleNotFound|Attribute)Error:")


def unmet_requirement(context: AuditContext, loading: Loading, exception: str, says_so: bool) -> Lead | None:
    """A broken pin proves nothing alone. It does once the package that has it, or is pinned, says that builds differ.

    Any other error must name the pinned package, which must be native, and either speak of versions or lack something
    of it. An extra's pin always needs that, since nothing else shows that the extra is in use.
    """
    for package in loading.packages:
        for wanted in package.requirements:
            installed = context.packages.satisfying(wanted) if applies(context, wanted) else None
            if installed is None or is_met(wanted, installed.version):
                continue
            if {package, installed}.isdisjoint(loading.innermost_packages):
                continue
            is_blamed = bool(context.environment.files_of(installed)) and _is_named(installed, exception)
            has_lacked_it = A_LACK.match(exception) and package in loading.in_frames  # and not the user's own code
            is_blamed &= bool(has_lacked_it or ABOUT_VERSIONS.search(exception))
            if is_blamed or (says_so and is_binding(context, wanted)):
                requirement = installed.name + wanted.specifier
                asks = f"{package.label} asks for {requirement}, but {installed.label} is installed"
                reported = UnmetRequirement(
                    impact=failure_of(context, package), provider=installed, requirement=requirement
                )
                fix = installing(context, installed, requirement)
                summary = f"{package.label} does not fit {installed.label}"
                return Lead([Detail("asks", printable(asks))], VersionSkew.id, fix, summary, reported)
    return None


def refused_package(context: AuditContext, loading: Loading, exception: str, says_so: bool) -> Lead | None:
    """A package raises an error about versions, and names one native package in it. No requirement says which fit."""
    refuser, environment = loading.raising_package, context.environment
    message = _message_without_paths(exception)
    is_a_check = A_CHECKS_CLASS.match(exception) and ABOUT_VERSIONS.search(message) and A_VERSION.search(message)
    if refuser is None or not (says_so or is_a_check):
        return None
    native = (other for other in environment.packages if other is not refuser and environment.files_of(other))
    named = [other for other in native if _is_named(other, message)]
    if len(named) != 1:
        return None
    (other,) = named
    reported = SuspectedBug(impact=failure_of(context, refuser), provider=other)
    fix = "change the version of either, as the message says"
    return Lead([], VersionSkew.id, fix, f"{refuser.label} says that it does not fit {other.label}", reported)


def refused_library(context: AuditContext, loading: Loading, exception: str) -> Lead | None:
    """A binding raises an error about the version of a library, which it names and does get."""
    refuser, message = loading.raising_package, _message_without_paths(exception)
    if refuser is None or not ABOUT_VERSIONS.search(message):
        return None
    for name in library_words(exception):
        if found := _library_in_use(context, loading, name, message):
            details = [Detail("gets", printable(context.environment.short_path(found.path)))]
            summary = f"{refuser.label} does not accept the version of {found.soname or found.name} that it finds"
            reported = SuspectedBug(impact=failure_of(context, refuser))
            return Lead(details, VersionSkew.id, "change the version of either", summary, reported)
    return None


def _library_in_use(context: AuditContext, loading: Loading, name: str, message: str) -> Binary | None:
    """One that the files which were being loaded link, or that the system has for a package which calls the loader."""
    namesakes = (path for path in sorted(loading.mapped_paths) if bare_name(path) == bare_name(f"{name}.so"))
    for linked in map(context.machine.open_binary, namesakes if A_VERSION.search(message) else ()):
        if isinstance(linked, Binary) and context.environment.owner_of(linked) is not loading.raising_package:
            return linked
    found = context.loader.find(context.simulation.host_process, usual_soname(context, f"{name}.so"))
    return found.binary if found and loading.is_raised_by_a_binding else None


def library_words(exception: str) -> list[str]:
    return LIBRARY_WORD.findall(_message_without_paths(exception))[:MAX_LIBRARIES]


def _message_without_paths(exception: str) -> str:
    return PATH.sub("", exception.partition(":")[2])


def _is_named(package: Package, text: str) -> bool:
    words = set(map(normalise, re.findall(r"[\w-]+", text)))
    return not words.isdisjoint([package.key, *map(normalise, package.import_names)])


def module_of_another_build(context: AuditContext, loading: Loading, symptom: Symptom, clues: Clues) -> Lead | None:
    """The package's Python code has met a compiled module that is not the one which it was installed with."""
    named = {_module_name(path): path for path in symptom.files}
    if lead := _python_half_from_elsewhere(context, named, clues):
        return lead
    for package in loading.innermost_packages:
        for file in context.environment.files_of(package):
            path_in_text = named.get(_module_name(file.path)) if file.module else None
            if path_in_text and _is_from_another_site(path_in_text, clues):
                return _shadowed(context, package, file, path_in_text)
            if (path_in_text or file in loading.files) and _was_replaced(context, package, file):
                return _replaced(context, package, file)
    return None


def _python_half_from_elsewhere(context: AuditContext, modules: Collection[str], clues: Clues) -> Lead | None:
    """The error names an installed package's module, and is raised by a copy of that package outside any site."""
    raising = clues.stack.innermost[-1] if clues.stack.innermost else None
    if raising is None or raising.module:
        return None
    owners = (file.owner for file in context.environment.files if file.module and _module_name(file.path) in modules)
    for package in filter(None, owners):
        for top in sorted(package.import_names):
            outside, is_a_copy, _ = raising.path.rpartition(f"/{top}/")
            if is_a_copy and not is_installed(f"{outside}/{top}", context):
                summary = f"another copy of {package.name} hides {package.label}, and gets its compiled module"
                fix = f"take that directory off sys.path, or install the same version of {package.name} as it has"
                return Lead([Detail("gets", printable(f"{outside}/{top}"))], MODULE_SHADOWED, printable(fix), summary)
    return None


def _module_name(path: str) -> str:
    return base_name(path).partition(".")[0]


def _is_from_another_site(path: str, clues: Clues) -> bool:
    """Both paths are taken from the text, since it may come from another machine."""
    site = _site_of(path)
    sites_in_use = {_site_of(frame.path) for frame in clues.stack.innermost} - {None}
    return site is not None and bool(sites_in_use) and site not in sites_in_use


def _site_of(path: str) -> str | None:
    # An exception often quotes a path with `repr`, which doubles each backslash. And `lib64` is a link to `lib`.
    path = re.sub(r"[/\\]+", "/", path).lower().replace("/lib64/", "/lib/")
    found = IN_SITE_PACKAGES.fullmatch(path)
    return path[: found.start(1)] if found else None


def _shadowed(context: AuditContext, package: Package, file: NativeFile, other_copy: str) -> Lead:
    details = [
        Detail("gets", printable(other_copy)),
        Detail("wants", printable(f"{context.environment.short_path(file.path)}, of {package.label}")),
    ]
    fix = f"uninstall the other copy of {package.name}, or take its directory off PYTHONPATH and sys.path"
    return Lead(details, MODULE_SHADOWED, printable(fix))


def _was_replaced(context: AuditContext, package: Package, file: NativeFile) -> bool:
    """If all of a package's several binaries have changed in size, they were rather stripped or patched."""
    tree, listed = context.machine.tree, package.checksums.get(file.path)
    if listed is None or listed.sha256 is None or tree.sha256(file.path) == listed.sha256:
        return False
    others = [other for other in context.environment.files_of(package) if other is not file]
    for other in others:
        other_listed, entry = package.checksums.get(other.path), tree.stat(other.path)
        if other_listed and entry and other_listed.size == entry.size:
            return True
    return not others and not _may_be_stripped(file, listed.size)


def _may_be_stripped(file: NativeFile, listed_size: int | None) -> bool:
    """Every way of stripping makes a file smaller, and takes its debug information first."""
    binary = file.binary
    if binary is None or (listed_size is not None and binary.size >= listed_size):
        return False
    return not (isinstance(binary, ElfBinary) and binary.has_debug_info())


def _replaced(context: AuditContext, package: Package, file: NativeFile) -> Lead:
    path = context.environment.short_path(file.path)
    details = [Detail("why", printable(f"{path} is not the file that {package.label} installed"))]
    commands = Reinstall((package,)).commands(context) if can_be_reinstalled(context, package) else []
    fix = shell_for(context).line(joined(commands)) if commands else printable(f"reinstall {package.label}")
    reported = ReplacedFile(impact=failure_of(context, package, file.path))
    return Lead(details, MODULE_REPLACED, fix, to_plan_for=reported)
