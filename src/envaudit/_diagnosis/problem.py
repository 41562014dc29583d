"""One failure of one root, as a cause sees it."""

from collections.abc import Iterator
from typing import Generic, TypeVar

from envaudit._diagnosis.cause import Blame, paths
from envaudit._diagnosis.context import Scene
from envaudit._model.environment import NativeFile
from envaudit._model.load import Candidate, Failure
from envaudit._model.names import leaf
from envaudit._model.package import Package
from envaudit._simulation.results import Outcome

F = TypeVar("F", bound=Failure, covariant=True)


class Case(Generic[F]):
    def __init__(self, scene: Scene, outcome: Outcome, failure: F) -> None:
        self.scene = scene
        self.outcome = outcome
        self.failure = failure
        self.image = failure.image
        # A system library that fails is blamed on the package that brought it in.
        owners = (scene.environment.file_of(image.binary) for image in self.image.chain)
        self.package = next((file for file in owners if file), outcome.file).owner

    def blame(self, proven: bool = True) -> Blame:
        chain = paths(image.binary.path for image in reversed(self.image.chain))
        return Blame(self.outcome.role, self.package, paths([self.image.binary.path]), chain, proven)

    def candidates(self, name: str) -> Iterator[Candidate]:
        return self.scene.loader.candidates(name, self.image, self.outcome.load.process)

    @property
    def near_packages(self) -> list[Package | None]:
        """Its own and its dependencies. None stands for the user's files."""
        return [self.package, *(self.scene.packages.dependencies(self.package) if self.package else ())]

    def own_copies(self, name: str) -> list[NativeFile]:
        """The files of that name in its own package."""
        return [
            file for file in self.scene.environment.files_named(leaf(name)) if file.owner and file.owner is self.package
        ]

    def is_dependency(self, other: Package | None) -> bool:
        return self.package is not None and other in self.scene.packages.dependencies(self.package)

    def is_near(self, other: Package | None) -> bool:
        return other is self.package or self.is_dependency(other)
