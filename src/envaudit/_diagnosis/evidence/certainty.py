"""Whether a library that was not found would be absent on the real machine too."""

from envaudit._diagnosis.context import Scene
from envaudit._diagnosis.evidence.requirements import applies, is_named_like
from envaudit._diagnosis.problem import Case
from envaudit._knowledge.packaging_facts import brings_no_library
from envaudit._model import load
from envaudit._model.binary import Binary
from envaudit._model.names import BUNDLING_HASH, is_relative_to_requester, leaf
from envaudit._model.package import Package


def is_proven_absent(case: Case[load.MissingLibrary]) -> bool:
    """A machine that we cannot see might have it."""
    scene, name = case.scene, case.failure.name
    # A manylinux or musllinux tag promises that the wheel needs nothing beyond the policy's libraries.
    tags = case.package.wheel_tags if case.package and scene.environment.kind == "wheel" else ()
    has_policy = any("manylinux" in tag or "musllinux" in tag for tag in tags)
    is_promised = has_policy and scene.knowledge.system_library(name) is None
    return scene.system.visible or is_bundled(name) or is_promised


def may_come_with_a_requirement(scene: Scene, package: Package, name: str) -> bool:
    """A wheel is often audited without the wheels that it requires."""
    if scene.environment.kind != "wheel" or BUNDLING_HASH.search(leaf(name)) or scene.knowledge.is_driver(name):
        return False
    absent = [
        wanted for wanted in package.requirements if applies(scene, wanted) and not scene.packages.satisfying(wanted)
    ]
    absent = [wanted for wanted in absent if not brings_no_library(wanted.name)]
    if scene.knowledge.system_library(name) is None:
        return any(not wanted.is_extra or is_named_like(wanted, name) for wanted in absent)
    return any(
        is_named_like(wanted, name) or (scene.knowledge.framework_of(wanted.name) and not wanted.is_extra)
        for wanted in absent
    )


def is_proven_misplaced(case: Case[load.MissingLibrary], found: Binary) -> bool:
    """A library that comes with the binary is not one that an unseen machine would have as well."""
    environment = case.scene.environment
    is_own = environment.file_of(found) is not None and environment.owner_of(found) is case.package
    is_particular = is_own and case.scene.knowledge.system_library(case.failure.name) is None
    return (is_proven_absent(case) or is_particular) and not case.outcome.may_be_preloaded


def is_bundled(name: str) -> bool:
    return BUNDLING_HASH.search(leaf(name)) is not None or is_relative_to_requester(name)
