"""What came of loading an environment's binaries as its processes would."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from envaudit._loaders.loader import Loader
from envaudit._model.environment import Environment, NativeFile
from envaudit._model.load import Failure, Load, MissingLibrary, MissingSymbols, Process
from envaudit._model.load_request import LoadRequest
from envaudit._model.package import Package
from envaudit._model.usage import Role, SourceLine, Usage
from envaudit._simulation.python.packages import PythonPackages
from envaudit._simulation.python.required_imports import RequiredImports
from envaudit._simulation.python.roles import Roles
from envaudit._simulation.requests.find_library import LibraryFinder

if TYPE_CHECKING:
    from envaudit._simulation.java.simulate import JavaSimulation

NOT_ASKED = Usage("optional", "it loads, so nobody asked what needs it")


class ImportOrderWorkaround(Struct, frozen=True):
    """A root that fails alone does load after this module of an unrelated package, which brings this library."""

    module: NativeFile
    library: str


class RootLoad(Struct, eq=False):
    """The result of loading one root: a file that a program opens itself, and not because another file links it."""

    file: NativeFile
    load: Load
    failures: Sequence[Failure]
    # Telling required from optional means reading source, so it is done only for a root that fails.
    usage: Usage = NOT_ASKED
    preloads: Sequence["Preload"] = ()
    may_be_preloaded: bool = False  # by a loader call whose path we cannot work out
    workaround: ImportOrderWorkaround | None = None

    @property
    def role(self) -> Role:
        return self.usage.role

    @property
    def must_fail(self) -> bool:
        """Whether it fails to open. A lazily bound symbol, or one from an uninspected library, is no failure."""
        symbols = [failure for failure in self.failures if isinstance(failure, MissingSymbols)]
        return len(symbols) < len(self.failures) or any(one.certain and not one.lazy for one in symbols)

    @property
    def missing_libraries(self) -> list[str]:
        return [failure.name for failure in self.failures if isinstance(failure, MissingLibrary)]

    @property
    def missing_symbols(self) -> list[str]:
        return [name for failure in self.failures if isinstance(failure, MissingSymbols) for name in failure.symbols]


class Preload(Struct, frozen=True):
    """Something that happens in the process before a root is opened."""

    path: str
    is_global: bool = False
    is_directory: bool = False  # added to the search path


class Simulation(Struct, frozen=True, eq=False):
    environment: Environment
    loader: Loader
    packages: PythonPackages
    roles: Roles
    after: Callable[[Sequence[Preload]], Process]  # the host program's process once these have happened
    real_failures: Callable[[Iterable[Failure]], list[Failure]]  # without what the host program would supply
    root_loads: Sequence[RootLoad]
    unloadable: Mapping[NativeFile, Usage]  # modules and named files that are damaged or do not fit
    unmet_requests: Sequence[LoadRequest]  # those for which no library is found
    unfollowed: Sequence[SourceLine]  # the loader calls whose library we could not work out
    with_unfollowed_callers: Sequence[SourceLine]  # those whose library is lacking, and which an import may lead to
    library_finder: LibraryFinder
    required_imports: RequiredImports
    in_jvm: "JavaSimulation | None" = None
    opened_by_code: Sequence[tuple[Package, Load]] = ()  # what loader calls open, with the package that makes each
    failed_lookups: Sequence[LoadRequest] = ()  # those whose library opens, and lacks a function

    def usage_of(self, root_load: RootLoad) -> Usage:
        """Also for a Python root that loads, of which the simulation has not asked what needs it."""
        is_settled = root_load.failures or root_load.file.for_jvm or root_load.role == "required"
        return root_load.usage if is_settled else self.roles.usage_of(root_load.file)

    @property
    def java(self) -> "JavaSimulation":
        """Only for an environment with a class path."""
        assert self.in_jvm is not None
        return self.in_jvm

    @property
    def host_process(self) -> Process:
        """The interpreter's process as it starts, before anything is imported."""
        return self.after(())
