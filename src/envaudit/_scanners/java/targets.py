"""The targets that only Java has: a class path, and jars that are named together. Every scan imports this."""

import posixpath
from typing import TYPE_CHECKING

from msgspec import Struct

from envaudit._model.java import is_jar_name
from envaudit._model.target_kind import TargetKind
from envaudit._scanners.folder import scan_folder
from envaudit._scanners.listing import StatedClassPath, TargetListing
from envaudit._scanners.machine import Machine

if TYPE_CHECKING:
    from envaudit._sources.archives import ArchiveTree

BUILD_FILES = ("/pom.xml", ".gradle", ".gradle.kts")
LONGEST_LABEL = 80


def is_for_java(path: str) -> bool:
    return path.endswith((".class", *BUILD_FILES)) or is_jar_name(path)


class JavaTarget(Struct, frozen=True, cache_hash=True):
    """Either of the two, as the user typed it."""

    class_path: str = ""
    jars: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.jars:
            return f"{self.jars[0]} and {len(self.jars) - 1} more"
        return self.class_path if len(self.class_path) <= LONGEST_LABEL else f"{self.class_path[:LONGEST_LABEL]}..."

    def listings(self, machine: Machine, tree: "ArchiveTree") -> tuple[list[TargetListing], dict[str, str]]:
        """Returns the listings, and how the user spelled each path in them."""
        from envaudit._scanners.java.class_path_option import list_class_path
        from envaudit._scanners.java.class_paths import is_application

        if self.jars:
            typed_paths = {machine.locate(typed): typed for typed in self.jars}
            if all(is_application(tree, path) for path in typed_paths):
                return [scan_folder(tree, path) for path in typed_paths], typed_paths
            stated = StatedClassPath([[path] for path in typed_paths], is_exact=False)
            listing = TargetListing(TargetKind.JARS, "/", stated_class_paths=[stated], user_supplied=True)
        else:
            listing, typed_paths = list_class_path(machine, self.class_path)
        # Fingerprints count a file as the target's own only if it is below this path.
        listing.path = posixpath.commonpath([posixpath.dirname(path) for path in typed_paths] or ["/"])
        return [listing], typed_paths
