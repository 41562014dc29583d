"""pybind11 and nanobind keep the types of all modules in one registry, whose name depends on how a module was built."""

from collections.abc import Iterable

from envaudit._model.environment import NativeFile

NAME_STARTS = ("__pybind11_internals_", "__nb_internals_")


def registries_of(files: Iterable[NativeFile]) -> set[str]:
    """Modules share their types if these names agree."""
    return {name for file in files if file.binary for name in file.binary.strings(NAME_STARTS)}
