"""Whether a library that was not found would be absent on the real machine too."""

from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.requirements import applies, is_named_like
from envaudit._diagnosis.problem import LoadProblem
from envaudit._knowledge.packaging_facts import brings_no_library
from envaudit._model import load
from envaudit._model.binary import Binary
from envaudit._model.names import BUNDLING_HASH, base_name, is_relative_to_requester
from envaudit._model.package import Package


def is_proven_absent(problem: LoadProblem[load.MissingLibrary]) -> bool:
    """A machine that we cannot see might have it."""
    context, name = problem.context, problem.failure.name
    # A manylinux or musllinux tag promises that the wheel needs nothing beyond the policy's libraries.
    tags = problem.package.wheel_tags if problem.package and context.environment.kind.is_for_any_machine else ()
    has_policy = any("manylinux" in tag or "musllinux" in tag for tag in tags)
    is_promised = has_policy and context.knowledge.system_library(name) is None
    return context.system.has_system_files or is_bundled(name) or is_promised


def may_come_with_a_requirement(context: AuditContext, package: Package, name: str) -> bool:
    """A wheel is often audited without the wheels that it requires."""
    if (
        context.environment.kind.is_installed
        or BUNDLING_HASH.search(base_name(name))
        or context.knowledge.is_driver(name)
    ):
        return False
    absent = [
        wanted
        for wanted in package.requirements
        if applies(context, wanted) and not context.packages.satisfying(wanted)
    ]
    absent = [wanted for wanted in absent if not brings_no_library(wanted.name)]
    if context.knowledge.system_library(name) is None:
        return any(not wanted.is_extra or is_named_like(wanted, name) for wanted in absent)
    return any(
        is_named_like(wanted, name) or (context.knowledge.framework_of(wanted.name) and not wanted.is_extra)
        for wanted in absent
    )


def is_proven_misplaced(problem: LoadProblem[load.MissingLibrary], found: Binary) -> bool:
    """A library that comes with the binary is not one that an unseen machine would have as well."""
    environment = problem.context.environment
    is_own = environment.file_of(found) is not None and environment.owner_of(found) is problem.package
    is_particular = is_own and problem.context.knowledge.system_library(problem.failure.name) is None
    return (is_proven_absent(problem) or is_particular) and not problem.root_load.may_be_preloaded


def is_bundled(name: str) -> bool:
    return BUNDLING_HASH.search(base_name(name)) is not None or is_relative_to_requester(name)
