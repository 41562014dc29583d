"""Reasons why a root that fails may do no harm, or may not fail after all."""

from collections import defaultdict
from collections.abc import Sequence

from envaudit._model.binary import Binary
from envaudit._model.package import Package
from envaudit._simulation.python.interpreter import Interpreter
from envaudit._simulation.results import ImportOrderWorkaround, Preload, RootLoad
from envaudit._simulation.variants import are_variants


def without_spare_failures(root_loads: Sequence[RootLoad]) -> list[RootLoad]:
    """An alternative build may fail, as long as another loads."""
    working = defaultdict(list)
    for root_load in root_loads:
        if not root_load.failures:
            working[root_load.file.owner].append(root_load.file)

    def is_spare(root_load: RootLoad) -> bool:
        file = root_load.file
        if not root_load.failures or root_load.role == "required" or file.owner is None:
            return False
        return any(are_variants(file, other) for other in working[file.owner])

    return [root_load for root_load in root_loads if not is_spare(root_load)]


def note_mitigations(interpreter: Interpreter, root_loads: Sequence[RootLoad]) -> None:
    failing = [
        one
        for one in root_loads
        if one.failures and one.role != "unreached" and one.file in interpreter.providers.libraries
    ]
    loading: dict[Binary, dict[Package | None, RootLoad]] = defaultdict(dict)
    for root_load in root_loads if failing else ():
        if root_load.file.module and not root_load.failures:
            for binary in root_load.load.binaries:
                loading[binary].setdefault(root_load.file.owner, root_load)
    for root_load in failing:
        root_load.may_be_preloaded = interpreter.finder.may_be_preloaded(root_load)
        root_load.workaround = _workaround(interpreter, root_load, loading)


def _workaround(
    interpreter: Interpreter, root_load: RootLoad, loading: dict[Binary, dict[Package | None, RootLoad]]
) -> ImportOrderWorkaround | None:
    """Another package's module that loads a different copy of something that the root needs, and so mends it."""
    file = root_load.file
    if any(interpreter.providers.has_lost(file.owner, name) for name in root_load.missing_libraries):
        return None
    own = set(root_load.load.binaries)
    tried = {file.owner}
    for name in sorted({edge.name for edge in root_load.load.edges}):
        copies = (
            copy.binary for copy in interpreter.providers.answering(name) if copy.binary and copy.binary not in own
        )
        for package, other in (pair for copy in copies for pair in loading.get(copy, {}).items()):
            if package not in tried:
                tried.add(package)
                if not interpreter.open(
                    file, [*other.preloads, Preload(other.file.path), *root_load.preloads]
                ).failures:
                    return ImportOrderWorkaround(other.file, name)
    return None
