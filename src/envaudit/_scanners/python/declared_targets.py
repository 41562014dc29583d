"""Requirements and locks as targets, before and after their wheels are fetched. Every scan imports this."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from envaudit._model.declaration import Declaration
from envaudit._model.environment import Python
from envaudit._model.platform import Platform
from envaudit._model.target_kind import TargetKind
from envaudit._model.tree import Tree
from envaudit._scanners.listing import TargetListing
from envaudit._scanners.python.site_packages import add_site
from envaudit._scanners.walk import native_paths

if TYPE_CHECKING:
    from envaudit._declared.records import Declared

PREFIX = "/path/to/venv"  # where the packages are put on the machine. Reports show it where a fix needs a full path


class DeclaredTarget(Struct, frozen=True, eq=False):
    declared: "Declared"

    def __str__(self) -> str:
        return self.declared.file


class Fetched(Struct, frozen=True, eq=False):
    declaration: Declaration
    platform: Platform
    python: Python
    site: str
    unchecked: Sequence[str]

    def __str__(self) -> str:
        return self.declaration.file

    def listing(self, tree: Tree) -> TargetListing:
        kind = TargetKind.LOCK if self.declaration.format.is_lock else TargetKind.REQUIREMENTS
        listing = TargetListing(kind, PREFIX, self.python, self.platform, unchecked=list(self.unchecked))
        listing.declaration = self.declaration
        listing.paths = native_paths(tree, PREFIX, listing.unchecked)
        add_site(listing, tree, self.site)
        return listing
