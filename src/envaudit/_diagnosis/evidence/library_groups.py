"""Groups the libraries of an environment by family."""

from collections import defaultdict

from msgspec import Struct

from envaudit._diagnosis.context import AuditContext, once_per_audit
from envaudit._knowledge.facts import Family
from envaudit._model.environment import NativeFile


class LibraryGroup(Struct, frozen=True):
    family: Family
    copies: tuple[NativeFile, ...]  # real files, so links do not count


@once_per_audit
def library_groups(context: AuditContext) -> list[LibraryGroup]:
    copies = defaultdict(list)
    for file, _ in context.libraries:
        if not file.module and not file.for_jvm:
            copies[context.knowledge.family_of(file.name)].append(file)
    return [
        LibraryGroup(family, tuple(files)) for family, files in sorted(copies.items(), key=lambda item: item[0].name)
    ]
