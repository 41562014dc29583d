"""Which roots can meet in one process, and what happens when they do."""

from envaudit._diagnosis.context import AuditContext
from envaudit._model.load import Load
from envaudit._simulation.results import Preload, RootLoad


def load_after(context: AuditContext, first: RootLoad, second: RootLoad) -> Load:
    """Load the second root into a process that has loaded the first."""
    assert second.file.binary is not None
    process = context.simulation.after([*first.preloads, Preload(first.file.path), *second.preloads])
    return context.loader.open(process, second.file.binary, second.file.path)


def working_roots(context: AuditContext) -> list[RootLoad]:
    """The files that load on their own, and that importing some package would bring into Python's process."""
    roots = []
    for root_load in context.simulation.root_loads:
        file, package = root_load.file, root_load.file.owner
        if root_load.failures or package is None or file.for_jvm:
            continue
        # A wheel with no module opens its main library through ctypes. A conda package of libraries has no Python code.
        if file.module or (not package.is_from_conda and file is context.packages.main_binary(package)):
            roots.append(root_load)
    return roots
