"""Code asks for a library as it runs, and none of its attempts finds one."""

import posixpath
from collections.abc import Iterator

from envaudit._diagnosis.cause import Cause, FilePath, Impact, paths
from envaudit._diagnosis.causes.libraries.library_off_path import (
    LibraryOffPath,
    configured_directories,
    copies_off_path,
    usage_when_installed,
)
from envaudit._diagnosis.causes.libraries.missing_library import MissingLibrary
from envaudit._diagnosis.context import AuditContext, once_per_audit
from envaudit._diagnosis.evidence.cuda_needs import with_cuda_evidence
from envaudit._diagnosis.evidence.requested_names import file_names
from envaudit._diagnosis.evidence.requirements import may_come_with_a_requirement, uninstalled_providers
from envaudit._diagnosis.evidence.stock_system import why_a_stock_system_lacks
from envaudit._diagnosis.registry import checks_environment
from envaudit._model.environment import is_within
from envaudit._model.load import Process
from envaudit._model.load_request import LoadRequest, Mechanism
from envaudit._model.package import Package


@checks_environment
def check(context: AuditContext) -> Iterator[Cause]:
    for request in context.simulation.unmet_requests:
        names = file_names(context, request)
        if request.asker and may_come_with_a_requirement(context, request.asker, names[0]):
            continue  # the report counts it as unchecked
        if request.usage.is_dispensable and (request.asker, names[0]) in _lacking_in_link_tables(context):
            continue  # it is an attempt to load that library ahead of what links it, and that failure is the finding
        yield _off_path(context, request, names) or _missing(context, request, names[0])


@once_per_audit
def _lacking_in_link_tables(context: AuditContext) -> set[tuple[Package | None, str]]:
    root_loads = context.simulation.root_loads
    return {(one.file.owner, name) for one in root_loads if one.role == "required" for name in one.missing_libraries}


def _off_path(context: AuditContext, request: LoadRequest, names: list[str]) -> LibraryOffPath | None:
    """The library is on the machine, but the loader, or `find_library`, does not look where it is."""
    opened = {attempt.name for attempt in request.attempts if attempt.mechanism is Mechanism.OPEN}
    is_found_by_name = any(attempt.mechanism is Mechanism.FIND_LIBRARY for attempt in request.attempts)
    by_loader = [name for name in names if name in opened]
    for name in names if is_found_by_name else by_loader:
        found = copies_off_path(context, request.asker, name)
        if is_found_by_name and (mapped := context.loader.find(context.simulation.host_process, name)):
            found.insert(0, mapped.found.path)
        if not found:
            continue
        directory = posixpath.dirname(found[0])
        content = context.machine.open_binary(found[0])
        finder = context.simulation.library_finder
        is_in_a_usual_directory = context.loader.find(Process(), name) is not None
        return LibraryOffPath(
            impact=Impact(
                usage_when_installed(request.usage),
                request.asker,
                paths([request.asking_file]),
                proven=context.machine.has_system_files,
            ),
            provider=context.environment.owner_of(content) if content else None,
            missing=(name,),
            related=paths(found[:1]),
            found=paths(found[:1]),
            folders=(context.machine.tree.display_path(directory),),
            run_path=directory,
            cache_is_stale=finder.can_use_cache
            and (directory in configured_directories(context) or is_in_a_usual_directory),
            opened=True,
            only_by_find_library=name not in by_loader and context.machine.platform.os == "linux",
            finder_needs_linker=finder.is_blind,
        )
    return None


def _missing(context: AuditContext, request: LoadRequest, name: str) -> MissingLibrary:
    environment = context.environment
    own_paths = [
        posixpath.normpath(attempt.name)
        for attempt in request.attempts
        if any(is_within(attempt.name, directory) for directory in environment.import_directories)
    ]
    # A file that belongs inside the package is absent on every machine.
    is_only_bundled = len(own_paths) == len(request.attempts)
    stock_system_lacks = why_a_stock_system_lacks(context, request.asker, name)
    is_proven = context.machine.has_system_files or is_only_bundled or stock_system_lacks is not None
    is_opened = any(attempt.mechanism is Mechanism.OPEN and attempt.name == name for attempt in request.attempts)
    is_found_by_name = any(attempt.mechanism is Mechanism.FIND_LIBRARY for attempt in request.attempts)
    finder = context.simulation.library_finder
    wanted = uninstalled_providers(context, request.asker, name) if request.asker else ()
    cause = MissingLibrary(
        impact=Impact(request.usage, request.asker, paths([request.asking_file]), proven=is_proven),
        missing=(name,),
        driver=context.knowledge.is_driver(name),
        unknown=() if context.knowledge.system_library(name) else (name,),
        bundled=is_only_bundled,
        expected_at=FilePath(own_paths[0]) if is_only_bundled else None,
        uninstalled=tuple(requirement.name + requirement.specifier for requirement in wanted),
        opened=True,
        also_tried=tuple(attempt.name for attempt in request.attempts if attempt.name != name),
        only_by_path=all(_is_a_private_path(attempt.name) for attempt in request.attempts),
        any_version=(name,) if name.endswith(".so") and is_found_by_name else (),
        other_version=_other_version(context, name),
        finder_needs_linker=not is_opened and not own_paths and finder.is_blind,
        stock_system_lacks=stock_system_lacks,
    )
    return with_cuda_evidence(cause, context, None, [])


def _is_a_private_path(name: str) -> bool:
    return "/" in name and not name.startswith(("/lib/", "/usr/lib/"))


def _other_version(context: AuditContext, name: str) -> FilePath | None:
    """The usual soname of the library, where the system has that and the code asks for another name."""
    known = context.knowledge.system_library_like(name.removeprefix("lib").partition(".so")[0])
    mapped = context.loader.find(context.simulation.host_process, known.library) if known else None
    return FilePath(mapped.found.path) if mapped else None
