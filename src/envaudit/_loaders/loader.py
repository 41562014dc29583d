"""What all dynamic loaders do alike: map a file, then what it needs, then bind symbols."""

import posixpath
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from envaudit._model.binary import Binary, Need, Unusable
from envaudit._model.errors import EnvauditError
from envaudit._model.load import (
    BY_PATH,
    Candidate,
    Failure,
    Image,
    Link,
    Load,
    MissingLibrary,
    Process,
    UnusableLibrary,
)
from envaudit._model.names import leaf
from envaudit._model.system import System

# Needs times search paths can be vast in a small file. A path counts as its length, and what its record takes.
MOST_SEARCH_BYTES, CANDIDATE_BYTES = 64 << 20, 256


class Binding:
    """What the images that one request has mapped are bound against."""

    def __init__(self, closure: Sequence[Image], process: Process, lazy: bool) -> None:
        self.closure, self.process, self.lazy = closure, process, lazy

    @cached_property
    def scope(self) -> dict[Binary, Image]:
        """In the order of lookup: the global scope, then the closure."""
        return {image.binary: image for image in (*self.process.global_scope, *self.closure)}

    @cached_property
    def is_complete(self) -> bool:
        """Whether we see every library of the closure."""
        return all(link.image for image in self.closure for link in image.links.values())

    @property
    def is_start(self) -> bool:
        return self.closure[0] is self.process.program


class Loader(ABC):
    path_variable: str  # the environment variable that adds folders to the search
    is_depth_first = False
    shares_all_symbols = False  # there is no local scope

    def __init__(self, system: System) -> None:
        self.system = system

    def start(self, program: Binary, path: str | None = None, library_folders: tuple[str, ...] = ()) -> Load:
        """Run an executable."""
        image = Image(program, Candidate(path or program.path, BY_PATH))
        request = Request(self, Process(program=image, library_folders=library_folders))
        request.add(image, None)
        return request.finish([image, *self.map_before_needs(request, image)], lazy=True, is_global=True)

    def open(
        self, process: Process, binary: Binary, path: str | None = None, *, lazy: bool = False, is_global: bool = False
    ) -> Load:
        """Open a library by its path, as `dlopen` or `LoadLibraryEx` does."""
        request = Request(self, process)
        image = request.loaded(binary) or request.add(Image(binary, Candidate(path or binary.path, BY_PATH)), None)
        return request.finish([image], lazy=lazy, is_global=is_global)

    def find(self, process: Process, name: str) -> Image | None:
        """The file that opening a bare name would give."""
        request = Request(self, process)
        return request.link(Need(name), process.program).image

    @abstractmethod
    def candidates(self, name: str, requester: Image | None, process: Process) -> Iterator[Candidate]:
        """Every path that the search for a name would try, in order."""

    @abstractmethod
    def names_of(self, image: Image, requested: str | None) -> Iterable[str]:
        """The requests that this image answers without a search, once it is loaded."""

    @abstractmethod
    def passes_over(self, file: Binary | Unusable) -> bool:
        """Whether the search goes on after meeting this file."""

    @abstractmethod
    def objection(self, binary: Binary) -> str | None:
        """Why a file at which the search has ended cannot be loaded. It completes "the file ..."."""

    @abstractmethod
    def is_system_library(self, name: str) -> bool:
        """Whether every machine of this platform has it."""

    @abstractmethod
    def bind(self, image: Image, binding: Binding) -> Iterable[Failure]:
        """Check a newly mapped image's versions and symbols."""

    def trusts(self, name: str, tried: Sequence[Candidate]) -> bool:
        """Whether to take a library that the search did not find as part of a system that we cannot see."""
        return not self.system.visible and self.is_system_library(name)

    def key(self, name: str) -> str:
        """The form in which names are compared."""
        return name

    def expand(self, search_path: str, image: Image) -> str | None:
        """The folder that an entry of an image's search path stands for, if that can be known."""
        return self.absolute(search_path)

    def map_before_needs(self, request: "Request", program: Image) -> Iterable[Image]:
        """Map what a process has before the program's own needs."""
        return ()

    def absolute(self, path: str) -> str | None:
        folder = self.system.working_folder
        return path if path.startswith("/") else folder and posixpath.join(folder, path)


def requesters(requester: Image | None, process: Process) -> Iterable[Image]:
    """Whose search paths a request inherits: each image up the chain, and then the program."""
    return dict.fromkeys([*(requester.chain if requester else ()), *filter(None, [process.program])])


class Request:
    """One request in progress."""

    def __init__(self, loader: Loader, process: Process) -> None:
        self._loader = loader
        self._images = dict(process.images)
        self._names = dict(process.names)
        self._process = replace(process, images=self._images, names=self._names)
        self._new: list[Image] = []
        self._search_budget = MOST_SEARCH_BYTES
        self.failures: list[Failure] = []

    def loaded(self, binary: Binary) -> Image | None:
        return self._images.get(self._identity(binary))

    def add(self, image: Image, requested: str | None) -> Image:
        self._images[self._identity(image.binary)] = image
        self._new.append(image)
        self._name(image, requested)
        return image

    def link(self, need: Need, requester: Image | None) -> Link:
        loader, name = self._loader, need.name
        if image := self._names.get(loader.key(name)):
            return Link(name, image, "already loaded")
        if self._process.assumed and self._process.assumed.fullmatch(leaf(name)):
            return Link(name, None, "the host program", unseen=True)
        tried = []
        for candidate in loader.candidates(name, requester, self._process):
            self._search_budget -= len(candidate.path) + CANDIDATE_BYTES
            if self._search_budget < 0:
                asker = requester.binary.path if requester else name
                raise EnvauditError(f"gave up on {asker}: it needs too many libraries from too many folders")
            file = loader.system.open_binary(candidate.path)
            if file is None or loader.passes_over(file):
                tried.append(candidate)
                continue
            if isinstance(file, Binary) and (image := self.loaded(file)):
                self._name(image, name)
                return Link(name, image, candidate.rule)
            reason = file.reason if isinstance(file, Unusable) else loader.objection(file)
            if isinstance(file, Binary) and reason is None:
                return Link(name, self.add(Image(file, candidate, requester), name), candidate.rule)
            if requester and not need.optional:
                self.failures.append(UnusableLibrary(requester, name, candidate, file, reason or ""))
            return Link(name, None)
        if loader.trusts(name, tried):
            return Link(name, None, "system", unseen=True)
        if requester and not need.optional:
            self.failures.append(MissingLibrary(requester, name, tuple(tried)))
        return Link(name, None)

    def preload(self, names: Iterable[str], requester: Image | None) -> list[Image]:
        """A preload that cannot be found is passed over."""
        return [image for name in names if (image := self.link(Need(name, optional=True), requester).image)]

    def finish(self, first: list[Image], *, lazy: bool, is_global: bool) -> Load:
        closure = dict.fromkeys(first)
        queue = deque(closure)
        while queue:
            image = queue.popleft()
            if not image.links:
                image.links = {need.name: self.link(need, image) for need in image.binary.needs}
            new = []
            for link in image.links.values():
                if link.image and link.image not in closure:
                    closure[link.image] = None
                    new.append(link.image)
            if self._loader.is_depth_first:
                queue.extendleft(reversed(new))
            else:
                queue.extend(new)
        order = tuple(closure)
        binding = Binding(order, self._process, lazy)
        for image in list(self._new):
            self.failures += self._loader.bind(image, binding)
        process = self._process
        if is_global:
            process = replace(process, global_scope=tuple(dict.fromkeys(process.global_scope + order)))
        return Load(process, order, tuple(self.failures))

    def _name(self, image: Image, requested: str | None) -> None:
        for name in self._loader.names_of(image, requested):
            self._names.setdefault(self._loader.key(name), image)

    def _identity(self, binary: Binary) -> Hashable:
        entry = self._loader.system.tree.stat(binary.path)
        return (entry and entry.identity) or binary.path
