"""Loads each root of an environment as its process would."""

from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from envaudit._knowledge.facts import Knowledge
from envaudit._loaders.registry import loader_for
from envaudit._model.binary import Binary
from envaudit._model.environment import Environment, NativeFile, Role
from envaudit._model.load import Failure, Load, MissingLibrary, MissingSymbols, Process
from envaudit._model.names import leaf
from envaudit._process.judgement import Judgement, Outcome, Preload, Rescue
from envaudit._process.python_host import PythonHost, is_loadable
from envaudit._process.python_packages import PythonPackages
from envaudit._process.python_preloads import PreloadFinder
from envaudit._process.python_providers import Providers
from envaudit._process.python_standard_library import base_modules
from envaudit._process.variants import are_variants

MOST_PRELOAD_ROUNDS = 64
MOST_NESTED_ROOTS = 24


def judge(environment: Environment, knowledge: Knowledge, advance: Callable[[int, int], None]) -> Judgement:
    """`advance` is told how many binaries are done, of how many."""
    judgement = Judge(environment, knowledge).run(advance)
    if not any(file.for_jvm for file in environment.files):
        return judgement
    from envaudit._process.java_judge import judge_java

    outcomes, unloadable = judge_java(environment, judgement.loader)
    # What a JNI library needs is judged in its closure, not once more alone.
    in_jvm = {image.binary for outcome in outcomes for image in outcome.load.closure}
    others = [outcome for outcome in judgement.outcomes if not (outcome.file.named and outcome.file.binary in in_jvm)]
    return replace(judgement, outcomes=others + outcomes, unloadable={**judgement.unloadable, **unloadable})


class Judge:
    def __init__(self, environment: Environment, knowledge: Knowledge) -> None:
        self._environment = environment
        self._loader = loader_for(environment.system)
        self._host = PythonHost(environment, self._loader)
        self.packages = PythonPackages(environment, knowledge)
        self._providers = Providers(environment, self._loader, self._host.process, self.packages, self._judge_library)
        self._finder = PreloadFinder(self._providers, knowledge)
        self._loadable = {
            file: file.binary
            for file in environment.files
            if file.binary and not file.for_jvm and is_loadable(file, environment)
        }
        self._judged: dict[NativeFile, Outcome | None] = {}
        self._depth = 0
        self._processes: dict[tuple[Preload, ...], Process] = {(): self._host.process}
        self._failures: dict[tuple[Preload, ...], list[Failure]] = {}  # of the last of the preloads

    def run(self, advance: Callable[[int, int], None]) -> Judgement:
        outcomes = self._host_outcomes()
        covered = {image.binary for image in self._host.start.closure} if self._host.start else set()
        programs: list[Outcome] = []
        reached = set(covered)
        for done, file in enumerate(self._in_judging_order()):
            advance(done, len(self._loadable))
            binary = self._loadable[file]
            if binary in covered and not file.module and (binary in reached or not self._fails_as_a_root(file)):
                continue
            outcome = self._judge_program(file) if binary.is_executable else self._judge_library(file)
            assert outcome is not None
            if binary.is_executable:
                programs.append(outcome)
            elif outcome.failures and not file.module:
                outcome = self._as_plugin_of(programs, outcome)
            if outcome.failures:
                outcome.role = self.packages.role(file)
            elif not (file.module or file.named or binary.is_executable):
                outcome.role = "unreached"
            outcomes.append(outcome)
            covered.update(image.binary for image in outcome.load.closure)
            if outcome.role != "unreached" or not outcome.failures:
                reached.update(image.binary for image in outcome.load.closure)
        outcomes = [outcome for outcome in outcomes if not self._has_working_variant(outcome, outcomes)]
        for outcome in outcomes:
            if outcome.failures and outcome.role != "unreached" and outcome.file in self._judged:
                self._weigh_doubts(outcome, outcomes)
        return Judgement(
            self._environment,
            self._loader,
            self.packages,
            self.after,
            self._host.real_failures,
            outcomes,
            self._unloadable(),
        )

    def after(self, preloads: Sequence[Preload]) -> Process:
        """The host's process once these have happened."""
        done = tuple(preloads)
        if done not in self._processes:
            process, last = self.after(done[:-1]), done[-1]
            binary = self._environment.system.open_binary(last.path)
            self._failures[done] = []
            if last.is_folder:
                process = replace(process, library_folders=(*process.library_folders, last.path))
            elif isinstance(binary, Binary):
                load = self._loader.open(process, binary, last.path, is_global=last.is_global)
                process, self._failures[done] = load.process, self._host.real_failures(load.failures)
            self._processes[done] = process
        return self._processes[done]

    def _host_outcomes(self) -> list[Outcome]:
        start = self._host.start
        if start is None:
            return []
        file = self._environment.file_of(start.root.binary) or NativeFile(start.root.binary.path, start.root.binary)
        outcomes = [Outcome(file, start, start.failures, "required")]
        for module in base_modules(self._environment) if self._host.is_known else ():
            assert module.binary is not None
            if (load := self._loader.open(self._host.process, module.binary, module.path)).failures:
                outcomes.append(Outcome(module, load, load.failures, self.packages.role(module)))
        return outcomes

    def _in_judging_order(self) -> list[NativeFile]:
        """Modules and programs, then libraries, each before those that it needs: they are judged in its closure."""
        first = [file for file, binary in self._loadable.items() if file.module or binary.is_executable]
        libraries = [file for file, binary in self._loadable.items() if not (file.module or binary.is_executable)]
        by_name = {leaf(path).lower(): file for file in libraries for path in (file.path, *file.aliases)}
        needs = {
            file: {by_name[name] for need in self._loadable[file].needs if (name := leaf(need.name).lower()) in by_name}
            for file in libraries
        }
        needed_by = dict.fromkeys(libraries, 0)
        for file in libraries:
            for library in needs[file] - {file}:
                needed_by[library] += 1
        order = [file for file in libraries if not needed_by[file]]
        for file in order:
            for library in sorted(needs[file] - {file}, key=lambda library: library.path):
                needed_by[library] -= 1
                if not needed_by[library]:
                    order.append(library)
        return first + order + [file for file in libraries if needed_by[file]]

    def _fails_as_a_root(self, file: NativeFile) -> bool:
        """For a library that so far only broken, unreached files have led to: the package may open it itself."""
        outcome = self._judge_library(file)
        return bool(outcome and outcome.failures) and self.packages.role(file) != "unreached"

    def _judge_program(self, file: NativeFile) -> Outcome:
        load = self._loader.start(self._loadable[file], file.path, self._host.process.library_folders)
        return Outcome(file, load, load.failures)

    def _judge_library(self, file: NativeFile) -> Outcome | None:
        if file not in self._judged and file in self._loadable and self._depth < MOST_NESTED_ROOTS:
            self._judged[file] = None
            self._depth += 1
            self._judged[file] = self._in_context(file)
            self._depth -= 1
        return self._judged.get(file)

    def _in_context(self, file: NativeFile) -> Outcome:
        outcome = self._open(file, [])
        for _ in range(MOST_PRELOAD_ROUNDS):
            preloads = list(dict.fromkeys([*outcome.preloads, *self._finder.find(outcome)]))
            if len(preloads) == len(outcome.preloads) or self._is_loaded_by(preloads, file):
                break
            outcome = self._open(file, preloads)
        outcome = self._with_lazy_binding(outcome)
        # A library that was loaded earlier, and failed then, fails this root too.
        earlier = (
            failure
            for count in range(len(outcome.preloads))
            for failure in self._failures[tuple(outcome.preloads[: count + 1])]
        )
        outcome.failures = [
            *(failure for failure in earlier if failure.image in outcome.load.closure),
            *outcome.failures,
        ]
        return outcome

    def _is_loaded_by(self, preloads: Sequence[Preload], file: NativeFile) -> bool:
        """A root's failures show only in the load that first maps it."""
        return any(image.binary is file.content for image in self.after(preloads).images.values())

    def _open(self, file: NativeFile, preloads: list[Preload], lazy: bool = False) -> Outcome:
        load = self._loader.open(self.after(preloads), self._loadable[file], file.path, lazy=lazy)
        return Outcome(file, load, self._host.real_failures(load.failures), preloads=preloads)

    def _with_lazy_binding(self, outcome: Outcome) -> Outcome:
        """A package can ask Python to import its modules without binding their calls."""
        file = outcome.file
        if file.module and any(isinstance(failure, MissingSymbols) for failure in outcome.failures):
            if any(call.is_lazy and self.packages.runs_before(call, file) for call in self.packages.own_calls(file)):
                return self._open(file, list(outcome.preloads), lazy=True)
        return outcome

    def _as_plugin_of(self, programs: Iterable[Outcome], outcome: Outcome) -> Outcome:
        """A library may be a plugin of a program beside it, which has what it lacks."""
        file = outcome.file
        for program in programs:
            if program.file.owner is file.owner and not program.failures and _could_supply(program.load, outcome):
                load = self._loader.open(program.load.process, self._loadable[file], file.path)
                if len(load.failures) < len(outcome.failures):
                    return Outcome(file, load, load.failures)
        return outcome

    def _has_working_variant(self, outcome: Outcome, outcomes: Sequence[Outcome]) -> bool:
        if not outcome.failures or outcome.role == "required" or outcome.file.owner is None:
            return False
        return any(not other.failures and are_variants(outcome.file, other.file) for other in outcomes)

    def _weigh_doubts(self, outcome: Outcome, outcomes: Sequence[Outcome]) -> None:
        """Look for reasons why the failure may not happen after all."""
        file, load = outcome.file, outcome.load
        outcome.may_be_preloaded = self._finder.may_be_preloaded(outcome)
        names = {name for image in load.closure for name in image.links}
        copies = {copy.content: name for name in sorted(names) for copy in self._providers.answering(name)}
        for image in load.closure:
            copies.pop(image.binary, None)
        tried = {file.owner}
        for other in outcomes if copies else ():
            if other.failures or not other.file.module or other.file.owner in tried:
                continue
            if name := next((copies[image.binary] for image in other.load.closure if image.binary in copies), None):
                tried.add(other.file.owner)
                if not self._open(file, [*other.preloads, Preload(other.file.path), *outcome.preloads]).failures:
                    outcome.rescue = Rescue(other.file, name)
                    return

    def _unloadable(self) -> dict[NativeFile, Role]:
        """The roots that no loader is even asked about, unless they are spare builds."""
        roles = {}
        for file in self._environment.files:
            if file in self._loadable or file.for_jvm or not (file.module or file.named or self._may_be_opened(file)):
                continue
            siblings = (other for other in self._environment.files_of(file.owner) if other in self._loadable)
            if file.binary is None or not any(_is_spare_build(file, other) for other in siblings):
                roles[file] = self.packages.role(file)
        return roles

    def _may_be_opened(self, file: NativeFile) -> bool:
        return file.owner is not None and (file.binary is None or file is self.packages.main_binary(file.owner))


def _is_spare_build(file: NativeFile, loadable: NativeFile) -> bool:
    return file.name.partition(".")[0] == loadable.name.partition(".")[0] or are_variants(file, loadable)


def _could_supply(program: Load, outcome: Outcome) -> bool:
    for failure in outcome.failures:
        if isinstance(failure, MissingLibrary):
            return True
        if isinstance(failure, MissingSymbols) and any(
            image.binary.defines(failure.symbols) for image in program.closure
        ):
            return True
    return False
