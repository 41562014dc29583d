"""Why Python did not find an extension module: a source tree hides it, it was never built, or it is not there."""

import os
import posixpath
import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from envaudit._diagnosis.causes.reported.lacking import LackingHelper, LackingModule
from envaudit._diagnosis.causes.reported.reported_error import SuspectedBug
from envaudit._diagnosis.causes.symbols.version_skew import VersionSkew
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.requirements import uninstalled_requirements
from envaudit._explain.leads import Lead, failure_of, installing
from envaudit._explain.loading import Loading
from envaudit._explain.places import exists_here
from envaudit._model.environment import NativeFile
from envaudit._model.names import is_library_name, stem
from envaudit._model.package import Package, normalise
from envaudit._model.report import Detail
from envaudit._model.text import printable
from envaudit._scanners.python.site_packages import SITE_NAMES
from envaudit._simulation.python.compiled_imports import MYPYC_HELPER
from envaudit._simulation.python.standard_library import WRAPPERS

# These are no rules, since no scan can find them: they depend on where and how Python was started.
SOURCE_TREE_FIRST, NOT_BUILT = "source-tree-first", "module-not-built"
HELPER_MISSING, NOT_SHIPPED = "helper-module-missing", "module-not-shipped"
PLACEHOLDER = "placeholder-wheel"
NOT_IN_THIS_PYTHON = "python-lacks-module"
IN_A_BUNDLE = "if a tool such as PyInstaller bundled the program, name it there as a hidden import"
ABOUT_PLATFORMS = re.compile(r"(?i)\b(?:platform|system|architecture|wheel|binar(?:y|ies))s?\b")
SOURCE_SUFFIXES = (".pyx", ".pyx.in", ".pyx.tp", ".c", ".cc", ".cpp", ".cxx", ".rs", ".f", ".f90", ".pyf")


def look_for_module(
    name: str, python_files: Sequence[str], context: AuditContext | None, importer: Package | None
) -> Lead | None:
    """None if nothing shows that the name is that of an extension module."""
    if name in WRAPPERS:
        return _not_in_this_python(name)
    top, _, inner = name.partition(".")
    imported_from = _package_directory(top, python_files) if inner else None
    installed = next((file for file in context.environment.files if file.module == name), None) if context else None
    if imported_from and not is_installed(imported_from, context):
        if context and installed and installed.binary:
            return _hidden(name, imported_from, installed, context)
        directory = posixpath.join(imported_from, *inner.split(".")[:-1])
        return _unbuilt(name, directory, _names_here, is_checkout=True)
    if context is None or installed:
        return None
    if importer and not inner:
        return _absent_beside(name, context, importer)
    tree = context.machine.tree
    for site in context.environment.import_directories:
        directory = posixpath.join(site, *name.split(".")[:-1])
        if inner and tree.is_directory(directory):
            absent = _absent(name, directory, context, importer)
            unbuilt = _unbuilt(name, directory, tree.names, is_checkout=False)
            return replace(unbuilt, to_plan_for=absent.to_plan_for) if unbuilt and absent else unbuilt or absent
    return None


def look_for_helper(name: str, context: AuditContext | None, loading: Loading | None) -> Lead | None:
    """For a module that compiled code imports, so that no tool which reads Python source knows that it is needed."""
    files = loading.files if loading else []
    importer = next((file for file in files if file.binary and name in file.binary.strings([name])), None)
    if context is None or importer is None or importer.module == name or importer.owner is None:
        if name.endswith(MYPYC_HELPER):
            fix = f"reinstall the package that imports it, whose compiled code it holds; {IN_A_BUNDLE}"
            return Lead([], HELPER_MISSING, fix)
        return None
    package = importer.owner
    details = [Detail("for", printable(f"{context.environment.short_path(importer.path)}, which imports it"))]
    words = set(normalise(name).split("-"))
    for wanted in uninstalled_requirements(context, package):
        if set(wanted.name.split("-")) <= words:
            details.append(Detail("asks", printable(f"{package.label} requires {wanted.name}, which is not installed")))
            if wanted.has_url:
                return Lead(details, HELPER_MISSING, printable(f"install it from the URL that {package.name} gives"))
            requirement = wanted.name + wanted.specifier
            reported = LackingHelper(impact=failure_of(context, package), missing=(name,), requirement=requirement)
            return Lead(details, HELPER_MISSING, installing(context, package, requirement), to_plan_for=reported)
    return Lead(
        details, HELPER_MISSING, printable(f"install what provides it, or reinstall {package.name}; {IN_A_BUNDLE}")
    )


def placeholder(context: AuditContext, loading: Loading) -> Lead | None:
    """Some projects publish a wheel for any platform that only raises. It is taken where no other fits."""
    package, frame = loading.raising_package, next(reversed(loading.clues.stack.innermost), None)
    if package is None or frame is None or not package.is_for_any_platform or context.environment.files_of(package):
        return None
    code = context.packages.code(package)
    if frame.module is None or list(code.paths) != [frame.module]:
        return None
    raising_line = b"".join(code.text(frame.module).splitlines()[frame.line - 1 : frame.line])
    always_raises = raising_line.startswith(b"raise ")  # an indented statement depends on something
    if not (always_raises and ABOUT_PLATFORMS.search(loading.clues.exception)):
        return None
    summary = f"the wheel of {package.label} that was installed is a placeholder, which raises whenever it is imported"
    fix = f"use a Python and a platform for which {package.name} has a compiled wheel, or another version of it"
    return Lead([], PLACEHOLDER, printable(fix), summary, SuspectedBug(impact=failure_of(context, package)))


def _package_directory(top: str, python_files: Sequence[str]) -> str | None:
    """From where the failing process imported the package, going by the innermost frame that lies in it."""
    for path in python_files:
        before, found, _ = f"/{path}".replace("\\", "/").rpartition(f"/{top}/")
        if found:
            return f"{before}/{top}"[1:]
    return None


def is_installed(directory: str, context: AuditContext | None) -> bool:
    parent = posixpath.dirname(directory)
    if posixpath.basename(parent) in SITE_NAMES:
        return True
    if context is None:
        return False
    # A directory that packages were installed into may have any name, and the error may come from another machine.
    sites = [site for site in context.environment.import_directories if site == context.environment.path]
    return any(posixpath.basename(site) == posixpath.basename(parent) for site in sites)


def _hidden(name: str, imported_from: str, installed: NativeFile, context: AuditContext) -> Lead | None:
    if installed.path.startswith(f"{imported_from}/"):
        return None  # an editable install, whose module has been built since
    top = name.partition(".")[0]
    details = [
        Detail("gets", printable(f"{top} from {imported_from}, which is not the installed copy")),
        Detail("found", printable(context.environment.relative_path(installed.path))),
    ]
    fix = (
        "start Python in another directory or with -P, and keep that tree off PYTHONPATH; or build it: pip install -e ."
    )
    return Lead(details, SOURCE_TREE_FIRST, fix)


def _unbuilt(name: str, directory: str, list_names: Callable[[str], list[str]], is_checkout: bool) -> Lead | None:
    last = name.rpartition(".")[2]
    namesakes = [entry for entry in list_names(directory) if entry.partition(".")[0] == last]
    if built := next(filter(is_library_name, namesakes), None):
        return Lead([Detail("found", printable(f"{directory}/{built}, which that Python did not take"))])
    if any(entry in (last, f"{last}.py") for entry in namesakes):
        return None
    source = next((entry for entry in namesakes if entry.removeprefix(last) in SOURCE_SUFFIXES), None)
    if source is None:
        return None
    if is_checkout:
        fix = "build the project in place with pip install -e ., or install it and start Python in another directory"
    else:
        fix = "install a wheel of it for this platform, or build it again and look for the compiler's error"
    return Lead([Detail("found", printable(f"{directory}/{source}, and nothing built from it"))], NOT_BUILT, fix)


def _absent(name: str, directory: str, context: AuditContext, importer: Package | None) -> Lead | None:
    """A private name or a stub suggests an extension module, and so does a wheel for one platform that has none."""
    environment = context.environment
    top, last = name.partition(".")[0], name.rpartition(".")[2]
    owner = next((package for package in environment.packages if top in package.import_names), None)
    beside = context.machine.tree.names(directory)
    if owner is None or last in beside or f"{last}.py" in beside:
        return None
    has_modules = environment.has_modules(owner)
    has_lost_all = bool(owner.wheel_tags) and not (owner.is_for_any_platform or environment.files_of(owner))
    own = _lacking(context, owner, name)
    if not ("._" in name or f"{last}.pyi" in beside or (importer is owner and has_lost_all)):
        return None
    if own.is_there(context, name):
        return None  # it is no module, and the import is circular
    what = "no module of that name" if has_modules else "no extension module at all"
    details = [Detail("has", printable(f"{owner.label} was installed with {what}"))]
    if importer and importer is not owner and (others := _lacking(context, importer, name)).is_asked_for(context, name):
        summary = f"{importer.label} imports {name}, which {owner.label} does not have"
        return Lead(details, VersionSkew.id, "change the version of either", summary, replace(others, provider=owner))
    if not own.is_asked_for(context, name):
        return Lead(details)  # the name may be the user's own mistake
    return _not_shipped(context, owner, own, details)


def _absent_beside(name: str, context: AuditContext, importer: Package) -> Lead | None:
    """SWIG and cffi put the module beside its package, under a name such as `_package` or `libpackage`."""
    is_its_own = any(f"{name}_".startswith((f"_{own}_", f"lib{own}_")) for own in importer.import_names)
    absent = uninstalled_requirements(context, importer)
    if not is_its_own or any(not wanted.is_extra or normalise(name).strip("-") in wanted.name for wanted in absent):
        return None
    lacking = _lacking(context, importer, name)
    return _not_shipped(context, importer, lacking, []) if lacking.as_it_stands(context) else None


def _not_shipped(context: AuditContext, owner: Package, lacking: LackingModule, details: list[Detail]) -> Lead:
    name, fix = lacking.missing[0], printable(f"install another version of {owner.name}")
    namesakes = (file for file in context.environment.files_of(owner) if stem(file.name) == name.rpartition(".")[2])
    if elsewhere := next(namesakes, None):
        summary = f"{owner.label} has {elsewhere.name} only where its import of {name} does not look"
        found = Detail("found", printable(context.environment.short_path(elsewhere.path)))
        return Lead([found], NOT_SHIPPED, fix, summary, lacking)
    return Lead(details, NOT_SHIPPED, fix, f"{owner.label} came without {name}, which its code imports", lacking)


def _lacking(context: AuditContext, importer: Package, name: str) -> LackingModule:
    return LackingModule(impact=failure_of(context, importer), missing=(name,))


def _not_in_this_python(name: str) -> Lead:
    """CPython's build leaves out each module whose library it does not find, and says so only in passing."""
    details = [Detail("why", f"it is the native part of the standard library's {WRAPPERS[name][0]}")]
    fix = (
        "if Python was built from source, as by pyenv, install the development package of that module's library and "
        "build Python again; otherwise install the system's package for the module, such as python3-tk"
    )
    return Lead(details, NOT_IN_THIS_PYTHON, fix, f"this Python was built or packaged without {name}")


def _names_here(directory: str) -> list[str]:
    try:
        return sorted(os.listdir(directory)) if exists_here(directory) else []
    except (OSError, ValueError):
        return []
