"""An extension module is built for another Python."""

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Annotated

from envaudit._diagnosis import messages
from envaudit._diagnosis.cause import Cause, impact_on, symbols
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.broken_installation import usage_when_unfit
from envaudit._diagnosis.registry import checks_environment
from envaudit._diagnosis.traits import Effect, Message, Public
from envaudit._fixes import suggestions_for
from envaudit._fixes.fix import Fix, manual
from envaudit._model.environment import NativeFile, python_version_text
from envaudit._model.names import module_tag
from envaudit._simulation.compatibility import fits_platform, linked_python
from envaudit._simulation.python.host import API_PREFIXES

if TYPE_CHECKING:
    from envaudit._diagnosis.symbol_problem import SymbolProblem

OTHER_PYTHON = Message(
    "python",
    "a module was built for another version of Python",
    (r"Module use of python\d{1,3}\.dll conflicts", r"Python version mismatch: module was compiled for"),
    advice="install the package again with this Python",
)
USE_REFUSED = Message(
    "python",
    "a module uses Python's C API in a way that only older versions of Python accept",
    (
        r"PY_SSIZE_T_CLEAN macro must be defined",
        r"method: bad call flags",
        r"has the Py_TPFLAGS_HAVE_GC flag but has no traverse function",
    ),
    advice="install a newer version of its package, or use an older Python",
)


class PythonAbiMismatch(Cause, frozen=True, kw_only=True):
    id = "python-abi-mismatch"
    effect = Effect.UNUSABLE_FILE
    can_explain = (messages.SYMBOL_NOT_FOUND, messages.CRASH)
    proven_by = (OTHER_PYTHON, USE_REFUSED)

    built_for: Annotated[str | None, Public("The Python that the module is for")] = None
    abi3_from: str | None = None  # the oldest Python that its wheel's abi3 tag admits
    abi3_needs: str | None = None  # the oldest whose stable ABI has the symbols
    only_for: str | None = None  # the one Python that the module of such a wheel is named for
    needs_gil: bool = False  # it is for the ordinary Python, and a free-threaded one imports it all the same
    lacks_abi3t: bool = False  # its wheel is tagged abi3t, and its name is one that no free-threaded Python tries

    def key(self) -> Hashable:
        return self.impact.package or self.built_for, self.impact.role == "unreached"

    def can_lead_to(self, message: Message) -> bool:
        return message is not USE_REFUSED and (self.needs_gil or message is not messages.CRASH)

    def fixes(self, context: AuditContext) -> Iterator[Fix]:
        package, python = self.impact.package, context.environment.python
        is_wheel, is_own_build = not context.environment.kind.is_installed, not self.published_package(context)
        if package and not is_wheel:
            suggest = suggestions_for(self, context)
            if suggest.reinstalling_may_help and (self.built_for or suggest.is_altered or is_own_build):
                yield suggest.reinstall(f"reinstall {package.name} with this environment's own Python")
                yield from suggest.other_versions()
            else:
                yield from suggest.other_versions(
                    f"install another version of {package.name}: this one would only come again as it is"
                )
        if self.needs_gil and not is_own_build:
            yield manual("make the environment again with the ordinary Python, which is not free-threaded")
        if self.lacks_abi3t:
            yield manual("build the module for abi3t and name it .abi3t.so, or take abi3t out of the wheel's tag")
            return
        if self.abi3_needs:
            yield manual(f"tag the wheel as abi3 for Python {self.abi3_needs} and later")
        if self.abi3_from:
            yield manual(
                f"build with Py_LIMITED_API set for Python {self.abi3_from}, "
                "or else make a wheel for each version of Python"
            )
        elif is_wheel and is_own_build and python and python.version_text:
            yield manual(f"build the wheel for Python {python.version_text}, and tag it so")
        if package is None:
            yield manual(f"rebuild {context.environment.typed_path(self.file)} with this environment's own Python")


def explain(problem: "SymbolProblem") -> PythonAbiMismatch | None:
    program = problem.root_load.load.process.program
    host = problem.context.simulation.host_process
    lacking = [name for name in problem.symbols if name.startswith(API_PREFIXES)]
    if not lacking or not problem.certain or program is None or program is not host.program:
        return None
    # Other libraries use the prefix too: PySide's symbols start with PySide, and NumPy's with PyArray.
    provider = problem.provider
    if provider and provider not in host.global_scope and "python" not in provider.binary.name.lower():
        return None
    return PythonAbiMismatch(impact=problem.impact(), missing=symbols(lacking))


@checks_environment
def check(context: AuditContext) -> Iterator[PythonAbiMismatch]:
    for file, usage in context.simulation.unloadable.items():
        if file.module and fits_platform(file, context.environment):
            yield PythonAbiMismatch(
                impact=impact_on(file, usage_when_unfit(context, file, usage)), built_for=_built_for(context, file)
            )


def _built_for(context: AuditContext, file: NativeFile) -> str:
    """The Python that could import the module, in words."""
    tag, python = module_tag(file.name), context.environment.python
    running = python.version if python else None
    if tag and tag.version:
        return f"Python {python_version_text(tag.version, tag.free_threaded)}"
    if file.binary and (linked := linked_python(file.binary)):
        return f"Python {python_version_text(linked)}"
    if tag is None:
        # Without a tag, a module is refused only for having the other major version's kind of init function.
        return "Python 3" if running and running[0] == 2 else "Python 2"
    if not tag.is_cpython:
        return tag.text
    if running and running < tag.oldest_python:
        return f"Python {python_version_text(tag.oldest_python)} or later"
    return "the stable ABI of Python 3"
