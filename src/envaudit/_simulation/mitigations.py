"""Reasons why a root that fails may do no harm, or may not fail after all."""

from collections import defaultdict
from collections.abc import Sequence

from envaudit._model.binary import Binary
from envaudit._model.package import Package
from envaudit._simulation.python.interpreter import PythonContext
from envaudit._simulation.results import Outcome, Preload, Rescue
from envaudit._simulation.variants import are_variants


def without_spare_failures(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """An alternative build may fail, as long as another loads."""
    working = defaultdict(list)
    for outcome in outcomes:
        if not outcome.failures:
            working[outcome.file.owner].append(outcome.file)

    def is_spare(outcome: Outcome) -> bool:
        file = outcome.file
        if not outcome.failures or outcome.role == "required" or file.owner is None:
            return False
        return any(are_variants(file, other) for other in working[file.owner])

    return [outcome for outcome in outcomes if not is_spare(outcome)]


def weigh_doubts(context: PythonContext, outcomes: Sequence[Outcome]) -> None:
    failing = [
        one for one in outcomes if one.failures and one.role != "unreached" and one.file in context.providers.libraries
    ]
    loading: dict[Binary, dict[Package | None, Outcome]] = defaultdict(dict)
    for outcome in outcomes if failing else ():
        if outcome.file.module and not outcome.failures:
            for binary in outcome.load.binaries:
                loading[binary].setdefault(outcome.file.owner, outcome)
    for outcome in failing:
        outcome.may_be_preloaded = context.finder.may_be_preloaded(outcome)
        outcome.rescue = _rescue(context, outcome, loading)


def _rescue(
    context: PythonContext, outcome: Outcome, loading: dict[Binary, dict[Package | None, Outcome]]
) -> Rescue | None:
    """Another package's module that loads a different copy of something that the root needs, and so mends it."""
    file = outcome.file
    if any(context.providers.has_lost(file.owner, name) for name in outcome.missing_libraries):
        return None
    own = set(outcome.load.binaries)
    tried = {file.owner}
    for name in sorted({link.name for link in outcome.load.links}):
        copies = (copy.binary for copy in context.providers.answering(name) if copy.binary and copy.binary not in own)
        for package, other in (pair for copy in copies for pair in loading.get(copy, {}).items()):
            if package not in tried:
                tried.add(package)
                if not context.open(file, [*other.preloads, Preload(other.file.path), *outcome.preloads]).failures:
                    return Rescue(other.file, name)
    return None
