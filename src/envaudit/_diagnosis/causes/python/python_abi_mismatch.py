"""An extension module is built for another Python."""

from collections.abc import Hashable, Iterator

from envaudit._diagnosis.cause import Cause, symbols
from envaudit._diagnosis.context import Scene
from envaudit._diagnosis.evidence.broken_installation import role_when_unfit
from envaudit._diagnosis.symbol_problem import Shortfall
from envaudit._model.environment import NativeFile, python_version_text
from envaudit._model.names import module_tag
from envaudit._simulation.compatibility import fits_platform, linked_python
from envaudit._simulation.python.host import API_PREFIXES


class PythonAbiMismatch(Cause, frozen=True, kw_only=True):
    id = "python-abi-mismatch"

    built_for: str | None = None

    def key(self) -> Hashable:
        return self.blame.package or self.built_for, self.blame.role == "unreached"


def explain(case: Shortfall) -> PythonAbiMismatch | None:
    program = case.outcome.load.process.program
    host = case.scene.judgement.after(())
    lacking = [name for name in case.symbols if name.startswith(API_PREFIXES)]
    if not lacking or not case.certain or program is None or program is not host.program:
        return None
    # Other libraries use the prefix too: PySide's are PySide*, and NumPy's PyArray*.
    if case.provider and case.provider not in host.global_scope and "python" not in case.provider.binary.name.lower():
        return None
    return PythonAbiMismatch(blame=case.blame(), missing=symbols(lacking))


def check(scene: Scene) -> Iterator[PythonAbiMismatch]:
    for file, role in scene.judgement.unloadable.items():
        if file.module and fits_platform(file, scene.environment):
            yield PythonAbiMismatch(
                blame=scene.blame(file, role_when_unfit(scene, file, role)), built_for=_built_for(scene, file)
            )


def _built_for(scene: Scene, file: NativeFile) -> str:
    tag, python = module_tag(file.name), scene.environment.python
    if file.binary and (linked := linked_python(file.binary)) and not (tag and tag.version):
        return f"Python {python_version_text(linked)}"
    if tag is None:
        return "Python 3" if python and python.version and python.version[0] == 2 else "Python 2"
    if tag.version:
        return f"Python {python_version_text(tag.version, tag.free_threaded)}"
    if not tag.is_cpython:
        return tag.text
    if python and python.version and python.version < tag.oldest_python:
        return f"Python {python_version_text(tag.oldest_python)} or later"
    return "the stable ABI of Python 3"
