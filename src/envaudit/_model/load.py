"""What a loader does with a binary: what it maps from where, and what fails."""

import re
from collections.abc import Container, Hashable, Iterator, Mapping
from enum import StrEnum

from msgspec import Struct

from envaudit._model.binary import Binary, Unusable


class SearchStep(StrEnum):
    """Why the loader looks in a place. Each value is how reports say it."""

    BY_PATH = "its own path"
    ALREADY_LOADED = "already loaded"
    RPATH = "RPATH"
    RUNPATH = "RUNPATH"
    LC_RPATH = "LC_RPATH"
    LD_LIBRARY_PATH = "LD_LIBRARY_PATH"
    DYLD_LIBRARY_PATH = "DYLD_LIBRARY_PATH"
    DYLD_FRAMEWORK_PATH = "DYLD_FRAMEWORK_PATH"
    DYLD_FALLBACK_LIBRARY_PATH = "DYLD_FALLBACK_LIBRARY_PATH"
    DYLD_FALLBACK_FRAMEWORK_PATH = "DYLD_FALLBACK_FRAMEWORK_PATH"
    PATH = "PATH"
    LD_SO_CACHE = "ld.so.cache"
    DEFAULT_DIRECTORY = "default directory"
    INTERPRETER = "interpreter"
    MUSL_ITSELF = "musl itself"
    OPENED_FILES_DIRECTORY = "the directory of what is opened"
    PROGRAMS_DIRECTORY = "the program's directory"
    ADDED_DLL_DIRECTORY = "add_dll_directory"
    UNINSPECTED_HOST_PROGRAM = "the host program"
    UNINSPECTED_SYSTEM = "system"

    @property
    def is_system_wide(self) -> bool:
        """Whether every program on the machine searches there."""
        return self in (SearchStep.LD_SO_CACHE, SearchStep.DEFAULT_DIRECTORY)

    @property
    def is_library_path_variable(self) -> bool:
        """Whether the user put the directory on the search path for libraries, through the environment."""
        return self in (
            SearchStep.LD_LIBRARY_PATH,
            SearchStep.DYLD_LIBRARY_PATH,
            SearchStep.DYLD_FALLBACK_LIBRARY_PATH,
            SearchStep.PATH,
        )


class RefusalReason(StrEnum):
    """A property of a binary for which the loader turns it down."""

    EXECUTABLE_STACK = "executable-stack"
    DUPLICATE_RPATH = "duplicate-rpath"
    RUNTIME_TOO_OLD = "runtime-too-old"
    STATIC_TLS = "static-tls"
    MISALIGNED = "misaligned"
    UNSIGNED = "unsigned"


class Candidate(Struct, frozen=True):
    """A path that the loader tries for a name."""

    path: str
    via: SearchStep


class DependencyEdge(Struct, frozen=True):
    """One library that a binary needs, and the file that the loader found for it, if any."""

    name: str
    mapped: "MappedBinary | None"
    via: SearchStep | None = None
    uninspected: bool = False  # a library of a system that we cannot see, taken on trust


class MappedBinary(Struct, eq=False):
    """A binary as one process has it mapped."""

    binary: Binary
    found: Candidate
    parent: "MappedBinary | None" = None  # the binary that first needed it
    edges: dict[str, DependencyEdge] = {}

    @property
    def chain(self) -> "list[MappedBinary]":
        """This binary, the one that needed it, and so on back to the file at which loading started."""
        chain = [self]
        while parent := chain[-1].parent:
            chain.append(parent)
        return chain

    @property
    def linked(self) -> "list[MappedBinary]":
        return [edge.mapped for edge in self.edges.values() if edge.mapped]

    def __repr__(self) -> str:
        return f"<mapped {self.found.path}>"


class Process(Struct, frozen=True, eq=False):
    """The binaries that are loaded already. Loading more gives a new process, and leaves this one as it is."""

    program: MappedBinary | None = None
    mapped: Mapping[Hashable, MappedBinary] = {}  # by the identity of the file, in load order
    names: Mapping[str, MappedBinary] = {}  # the names that an already loaded library answers to
    global_scope: tuple[MappedBinary, ...] = ()
    # On Windows a process may add directories to the search, and take PATH and the working directory out of it.
    library_directories: tuple[str, ...] = ()
    is_search_restricted: bool = False
    # Windows looks beside a DLL for what it needs only if it is asked to. Python and JNA ask; the JVM does not.
    searches_beside_opened: bool = True
    # If we cannot see the host program, the libraries whose names match are taken to be loaded by it.
    assumed: re.Pattern[str] | None = None


class Failure(Struct, frozen=True):
    """Something that a loader could not do. Each subclass is one way to fail."""

    mapped: MappedBinary  # the binary whose need is not met
    name: str | None  # the name of the library that the failure concerns


class MissingLibrary(Failure, frozen=True):
    """The search for a library ended without finding a file."""

    name: str
    tried: tuple[Candidate, ...]


class UnusableLibrary(Failure, frozen=True):
    """The search ended at a file that the loader cannot use."""

    name: str
    found: Candidate
    file: Binary | Unusable
    reason: str


class MissingVersions(Failure, frozen=True):
    """A library was found, but it lacks symbol versions that the binary requires of it."""

    name: str
    provider: MappedBinary
    versions: tuple[str, ...]


class MissingSymbols(Failure, frozen=True):
    """The binary imports symbols that no library in its scope defines."""

    symbols: frozenset[str]
    provider: MappedBinary | None = None  # the library that is recorded as their provider, if any
    version: str | None = None
    lazy: bool = False  # the load succeeds, and the first call fails
    certain: bool = True  # False if a library that is absent or uninspected could hold them


class Refusal(Failure, frozen=True):
    """The loader turns the binary down because of a property of the file itself."""

    reason: RefusalReason
    detail: str = ""


class Load(Struct, frozen=True, eq=False):
    """One request to the loader. It carries on past failures, so that all of them are seen."""

    process: Process  # the state afterwards, with all that could be mapped
    closure: tuple[MappedBinary, ...]  # the requested binary first, then all that it needs
    failures: tuple[Failure, ...]

    @property
    def root(self) -> MappedBinary:
        return self.closure[0]

    @property
    def binaries(self) -> list[Binary]:
        return [mapped.binary for mapped in self.closure]

    @property
    def edges(self) -> Iterator[DependencyEdge]:
        return (edge for mapped in self.closure for edge in mapped.edges.values())

    def lacks(self, function: str, described: Container[str]) -> bool:
        """Whether a lookup through the library's handle, as by `dlsym`, is sure to find no such function.

        The files at the `described` paths are known only from a profile, which lists none of their symbols.
        """
        # Windows looks in the DLL alone. The other systems go on to all that it links.
        is_alone = self.root.binary.format == "pe"
        if is_alone and self.root.binary.arch == "i686":
            return False  # there ctypes and JNA also try the name as `__stdcall` decorates it
        for binary in [self.root.binary] if is_alone else self.binaries:
            if binary.path in described or binary.exports_symbol(function):
                return False
        return is_alone or all(edge.mapped for edge in self.edges)
