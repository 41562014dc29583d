"""Which roots can meet in one process, and what happens when they do."""

from envaudit._diagnosis.context import Scene
from envaudit._model.load import Load
from envaudit._simulation.results import Outcome, Preload


def load_after(scene: Scene, first: Outcome, second: Outcome) -> Load:
    assert second.file.binary is not None
    process = scene.judgement.after([*first.preloads, Preload(first.file.path), *second.preloads])
    return scene.loader.open(process, second.file.binary, second.file.path)


def working_roots(scene: Scene) -> list[Outcome]:
    """What the interpreter can load, and some package would."""
    roots = []
    for outcome in scene.judgement.outcomes:
        file = outcome.file
        if outcome.failures or file.owner is None or file.for_jvm or outcome.load.root is outcome.load.process.program:
            continue
        # Nearly every conda package of libraries has a main binary, which no Python code opens.
        if file.module or (file.owner.installer != "conda" and file is scene.packages.main_binary(file.owner)):
            roots.append(outcome)
    return roots
