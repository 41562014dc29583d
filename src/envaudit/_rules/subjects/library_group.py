"""The `library-group` subject: the copies of one family of libraries."""

from collections import defaultdict
from typing import TYPE_CHECKING

from envaudit._diagnosis.cause import FilePath
from envaudit._diagnosis.context import AuditContext, once_per_audit
from envaudit._diagnosis.evidence.library_groups import LibraryGroup, library_groups
from envaudit._model.environment import NativeFile
from envaudit._model.names import library_version
from envaudit._model.report import Duplicate
from envaudit._model.text import encodable
from envaudit._rules.subjects.base import Field, Location, Subject

if TYPE_CHECKING:
    from envaudit._components.component import Component


def _owners(group: LibraryGroup) -> list[str]:
    return list(dict.fromkeys(file.owner.name for file in group.copies if file.owner))


def _sizes(group: LibraryGroup) -> list[int]:
    return [file.binary.size for file in group.copies if file.binary]


def _versions(group: LibraryGroup) -> list[str]:
    names = (file.name for file in group.copies)
    return sorted(set(filter(None, map(library_version, names))))


@once_per_audit
def _upstream(context: AuditContext) -> "dict[NativeFile, Component]":
    """What the copies in every group of several are. They are read together, since most of the cost is to start."""
    from envaudit._diagnosis.evidence.components import what_they_are

    return what_they_are(
        context, (file for group in library_groups(context) if len(group.copies) > 1 for file in group.copies)
    )


def _upstream_of(group: LibraryGroup, context: AuditContext) -> list[str]:
    owners = defaultdict(list)
    for file in group.copies:
        component = _upstream(context).get(file)
        if component and component.version:
            owners[component.label].append(file.owner.name if file.owner else "no package")
    return [f"{label} ({', '.join(dict.fromkeys(names))})" for label, names in sorted(owners.items())]


def duplicates(context: AuditContext) -> list[Duplicate]:
    """The families that several packages bundle, the largest first."""
    found = [
        Duplicate(
            family=encodable(group.family.name),
            copies=len(group.copies),
            packages=list(map(encodable, _owners(group))),
            size=sum(_sizes(group)),
            wasted=_wasted(group),
        )
        for group in library_groups(context)
        if len(_owners(group)) > 1
    ]
    return sorted(found, key=lambda duplicate: -duplicate.size)


def _wasted(group: LibraryGroup) -> int:
    return sum(_sizes(group)) - max(_sizes(group))


LIBRARY_GROUP = Subject(
    "library-group",
    "One for each family of libraries.",
    {
        "family": Field("text", "The family's name", lambda it, _: it.family.name),
        "copies": Field("number", "How many real files there are", lambda it, _: len(it.copies)),
        "files": Field("path", "Their paths", lambda it, _: [FilePath(file.path) for file in it.copies], many=True),
        "packages": Field("name", "Their owners", lambda it, _: _owners(it), many=True),
        "package_count": Field("number", "How many owners there are", lambda it, _: len(_owners(it))),
        "versions": Field("version", "The versions in the names of the files", lambda it, _: _versions(it), many=True),
        "upstream": Field(
            "text",
            "If there are several copies, each [upstream version](components.md) among them, with its packages",
            _upstream_of,
            many=True,
        ),
        "size": Field("number", "The bytes of all copies", lambda it, _: sum(_sizes(it))),
        "in_conda": Field(
            "flag", "Whether the target is a conda prefix", lambda _, context: context.environment.kind.is_conda_prefix
        ),
        "wasted": Field("number", "The bytes of all copies but the largest", lambda it, _: _wasted(it)),
    },
    lambda context, _: library_groups(context),
    lambda it, _: Location(files=[file.path for file in it.copies]),
)
