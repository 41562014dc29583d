"""Which roots can meet in one process, and what happens when they do."""

from envaudit._diagnosis.context import AuditContext
from envaudit._model.load import Load
from envaudit._simulation.results import Preload, RootLoad


def load_after(context: AuditContext, first: RootLoad, second: RootLoad) -> Load:
    assert second.file.binary is not None
    process = context.simulation.after([*first.preloads, Preload(first.file.path), *second.preloads])
    return context.loader.open(process, second.file.binary, second.file.path)


def working_roots(context: AuditContext) -> list[RootLoad]:
    """What the interpreter can load, and some package would."""
    roots = []
    for root_load in context.simulation.root_loads:
        file = root_load.file
        if (
            root_load.failures
            or file.owner is None
            or file.for_jvm
            or root_load.load.root is root_load.load.process.program
        ):
            continue
        # Nearly every conda package of libraries has a main binary, which no Python code opens.
        if file.module or (file.owner.installer != "conda" and file is context.packages.main_binary(file.owner)):
            roots.append(root_load)
    return roots
