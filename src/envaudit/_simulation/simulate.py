"""Loads each root of an environment as its process would."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from envaudit._knowledge.facts import Knowledge
from envaudit._loaders.loader import Loader
from envaudit._loaders.registry import loader_for
from envaudit._model.environment import Environment, NativeFile, Role
from envaudit._model.load import Load
from envaudit._model.package import Package
from envaudit._simulation.compatibility import is_loadable
from envaudit._simulation.mitigations import weigh_doubts, without_spare_failures
from envaudit._simulation.python.interpreter import PythonContext
from envaudit._simulation.python.standard_library import base_modules
from envaudit._simulation.results import Judgement, Outcome
from envaudit._simulation.root_order import in_judging_order
from envaudit._simulation.variants import are_variants

Advance = Callable[[int, int], None]  # is told how many binaries are done, of how many


def judge(environment: Environment, knowledge: Knowledge, advance: Advance) -> Judgement:
    loader = loader_for(environment.system)
    context = PythonContext(environment, knowledge, loader)
    roots = _Roots(environment, loader, context)
    outcomes, unloadable = without_spare_failures(list(roots.outcomes(advance))), roots.unloadable()
    weigh_doubts(context, outcomes)
    if any(file.for_jvm for file in environment.files):
        from envaudit._simulation.java.simulate import judge_java

        in_jvm, unloadable_in_jvm = judge_java(environment, loader)
        # What a JNI library needs is judged in its closure, not once more alone.
        needed = {binary for outcome in in_jvm for binary in outcome.load.binaries}
        outcomes = [one for one in outcomes if not (one.file.named and one.file.binary in needed)] + in_jvm
        unloadable |= unloadable_in_jvm
    return Judgement(
        environment,
        loader,
        context.packages,
        context.roles,
        context.after,
        context.host.real_failures,
        outcomes,
        unloadable,
    )


class _Roots:
    """All but the JVM's: the interpreter, its modules, programs, and the libraries that none of them needs."""

    def __init__(self, environment: Environment, loader: Loader, context: PythonContext) -> None:
        self._environment, self._loader, self._context = environment, loader, context
        self._files = [file for file in environment.files if not file.for_jvm]
        self._loadable = {file: file.binary for file in self._files if file.binary and is_loadable(file, environment)}
        self._programs: dict[Package | None, list[Load]] = defaultdict(list)

    def outcomes(self, advance: Advance) -> Iterator[Outcome]:
        yield from self._interpreter()
        start = self._context.host.start
        covered = set(start.binaries) if start else set()
        reached = set(covered)
        for done, file in enumerate(in_judging_order(self._loadable)):
            advance(done, len(self._loadable))
            binary = self._loadable[file]
            if binary in covered and not file.module and (binary in reached or not self._fails_as_a_root(file)):
                continue
            outcome = self._program(file) if binary.is_executable else self._library(file)
            if outcome.failures:
                outcome.role = self._context.roles.of(file)
            elif not (file.module or file.named or binary.is_executable):
                outcome.role = "unreached"
            closure = set(outcome.load.binaries)
            covered |= closure
            if outcome.role != "unreached" or not outcome.failures:
                reached |= closure
            yield outcome

    def unloadable(self) -> dict[NativeFile, Role]:
        """The roots that no loader is even asked about, unless they are spare builds."""
        files = (file for file in self._files if file not in self._loadable and self._may_be_root(file))
        return {file: self._context.roles.of(file) for file in files if not self._is_spare_build(file)}

    def _interpreter(self) -> Iterator[Outcome]:
        host = self._context.host
        if host.start is None:
            return
        program = host.start.root.binary
        file = self._environment.file_of(program) or NativeFile(program.path, program)
        yield Outcome(file, host.start, host.start.failures, "required")
        for module in base_modules(self._environment) if host.is_known else ():
            if (outcome := self._context.open(module, [])).failures:
                outcome.role = self._context.roles.of(module)
                yield outcome

    def _program(self, file: NativeFile) -> Outcome:
        load = self._loader.start(self._loadable[file], file.path, self._context.host.process.library_folders)
        if not load.failures:
            self._programs[file.owner].append(load)
        return Outcome(file, load, load.failures)

    def _library(self, file: NativeFile) -> Outcome:
        outcome = self._context.judge(file)
        assert outcome is not None
        # It may be a plugin of a program beside it, which has what it lacks.
        for program in self._programs[file.owner] if outcome.failures and not file.module else ():
            if _could_supply(program, outcome):
                load = self._loader.open(program.process, self._loadable[file], file.path)
                if len(load.failures) < len(outcome.failures):
                    return Outcome(file, load, load.failures)
        return outcome

    def _fails_as_a_root(self, file: NativeFile) -> bool:
        """For a library that so far only broken, unreached files have led to: the package may open it itself."""
        outcome = self._context.judge(file)
        return bool(outcome and outcome.failures) and self._context.roles.of(file) != "unreached"

    def _may_be_root(self, file: NativeFile) -> bool:
        if file.module or file.named:
            return True
        if file.owner is None:
            return False
        return file.binary is None or file is self._context.packages.main_binary(file.owner)

    def _is_spare_build(self, file: NativeFile) -> bool:
        siblings = (other for other in self._environment.files_of(file.owner) if other in self._loadable)
        stem = file.name.partition(".")[0]
        return bool(file.binary) and any(
            other.name.partition(".")[0] == stem or are_variants(file, other) for other in siblings
        )


def _could_supply(program: Load, outcome: Outcome) -> bool:
    symbols = set(outcome.missing_symbols)
    return bool(outcome.missing_libraries) or any(binary.defines(symbols) for binary in program.binaries)
