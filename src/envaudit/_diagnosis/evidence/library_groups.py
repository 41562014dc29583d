"""Groups the libraries of an environment by family."""

import re
from collections import defaultdict

from msgspec import Struct

from envaudit._diagnosis.context import AuditContext, once_per_audit
from envaudit._knowledge.facts import Family
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile

QT_LIBRARY = re.compile(r"Qt(\d)[A-Z]|Qt\w+\.framework/Versions/(?:(\d)|A)/")


class LibraryGroup(Struct, frozen=True):
    family: Family
    copies: tuple[NativeFile, ...]  # real files, so links do not count


@once_per_audit
def library_groups(context: AuditContext) -> list[LibraryGroup]:
    copies = defaultdict(list)
    for file, binary in context.libraries:
        if not file.module and not file.for_jvm:
            copies[context.knowledge.family_of(file.name), _qt_generation(binary)].append(file)
    groups = (LibraryGroup(family, tuple(files)) for (family, _), files in copies.items())
    return sorted(groups, key=lambda group: group.family.name)


def _qt_generation(binary: Binary) -> str | None:
    """The plugins of Qt 5 and Qt 6 have the same file names, but one cannot stand in for the other."""
    found = (QT_LIBRARY.search(need.name) for need in binary.needs)
    return next((name[1] or name[2] or "6" for name in found if name), None)
