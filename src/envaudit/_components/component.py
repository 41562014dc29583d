"""An upstream library that a file carries."""

from enum import StrEnum

from msgspec import Struct

from envaudit._knowledge.components import Library
from envaudit._model.environment import NativeFile


class Linked(StrEnum):
    BUNDLED = "bundled"  # the file is the library, or one of its parts
    STATIC = "static"  # it was linked into a file that is something else


class Reading(Struct, frozen=True):
    """A version, and what shows it."""

    version: str
    evidence: str


class Component(Struct, frozen=True):
    library: Library
    file: NativeFile
    linked: Linked
    proof: str  # what shows that the file carries it
    reading: Reading | None = None  # None where the evidence does not settle the version
    licence: str | None = None

    @property
    def name(self) -> str:
        return self.library.name

    @property
    def version(self) -> str | None:
        return self.reading.version if self.reading else None

    @property
    def label(self) -> str:
        return f"{self.name} {self.version}" if self.version else self.name

    @property
    def evidence(self) -> list[str]:
        return [self.proof, self.reading.evidence] if self.reading else [self.proof]
