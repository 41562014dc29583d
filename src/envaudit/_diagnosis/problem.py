"""One failure of one root, as a cause sees it."""

from collections.abc import Iterator
from typing import Generic, TypeVar

from envaudit._diagnosis.cause import Impact, paths
from envaudit._diagnosis.context import AuditContext
from envaudit._model.environment import NativeFile
from envaudit._model.load import Candidate, Failure
from envaudit._model.names import base_name
from envaudit._model.package import Package
from envaudit._simulation.results import RootLoad

F = TypeVar("F", bound=Failure, covariant=True)


class LoadProblem(Generic[F]):
    def __init__(self, context: AuditContext, root_load: RootLoad, failure: F) -> None:
        self.context = context
        self.root_load = root_load
        self.failure = failure
        self.mapped = failure.mapped
        # A system library that fails is blamed on the package that brought it in.
        owners = (context.environment.file_of(mapped.binary) for mapped in self.mapped.chain)
        self.package = next((file for file in owners if file), root_load.file).owner

    def impact(self, proven: bool = True) -> Impact:
        chain = paths(mapped.binary.path for mapped in reversed(self.mapped.chain))
        return Impact(self.root_load.usage, self.package, paths([self.mapped.binary.path]), chain, proven)

    def candidates(self, name: str) -> Iterator[Candidate]:
        return self.context.loader.candidates(name, self.mapped, self.root_load.load.process)

    @property
    def near_packages(self) -> list[Package | None]:
        """Its own and its dependencies. None stands for the user's files."""
        return [self.package, *(self.context.packages.dependencies(self.package) if self.package else ())]

    def own_copies(self, name: str) -> list[NativeFile]:
        """The files of that name in its own package."""
        return [
            file
            for file in self.context.environment.files_named(base_name(name))
            if file.owner and file.owner is self.package
        ]

    def is_dependency(self, other: Package | None) -> bool:
        return self.package is not None and other in self.context.packages.dependencies(self.package)

    def is_near(self, other: Package | None) -> bool:
        return other is self.package or self.is_dependency(other)
