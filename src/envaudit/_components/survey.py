"""Finds the components in some files of an environment."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from envaudit._components.component import Component, Linked, Reading
from envaudit._components.recognition import Recogniser
from envaudit._formats.file_bytes import DamagedError
from envaudit._knowledge.components import Library
from envaudit._model.binary import Unusable
from envaudit._model.environment import NativeFile
from envaudit._model.names import base_name


class Survey(Struct, dict=True):
    components: list[Component]
    unread: list[Unusable]  # the files that may carry more

    @cached_property
    def by_file(self) -> dict[NativeFile, list[Component]]:
        carried = defaultdict(list)
        for component in self.components:
            carried[component.file].append(component)
        return carried


def survey(files: Iterable[NativeFile], libraries: Sequence[Library], bundled_only: bool = False) -> Survey:
    recogniser = Recogniser(libraries, bundled_only)
    components: list[Component] = []
    unread = []
    for file in files:
        if isinstance(file.content, Unusable):
            unread += [] if file.is_damaged("gone", "for-building") else [file.content]
            continue
        try:
            components += recogniser.components_in(file, file.content)
        except DamagedError as error:
            unread.append(Unusable(file.content.path, error.damage, str(error)))
    return Survey(_with_versions_of_other_parts(components), unread)


def _with_versions_of_other_parts(components: Sequence[Component]) -> list[Component]:
    """Of a library in several files, such as libssl and libcrypto, often only one says its version.

    Parts are of one build if they lie together in one package, and one of them links the other.
    """
    versioned = defaultdict(list)
    for part in components:
        if part.version and part.linked is Linked.BUNDLED:
            versioned[_place(part)].append(part)

    def completed(part: Component) -> Component:
        if part.version or part.linked is Linked.STATIC:
            return part
        others = [other for other in versioned[_place(part)] if _links(part, other) or _links(other, part)]
        if len({other.version for other in others}) != 1:
            return part
        other = others[0]
        reading = Reading(other.version or "", f"it was built with {other.file.name}")
        return replace(part, reading=reading, licence=part.licence or other.licence)

    return list(map(completed, components))


def _place(part: Component) -> tuple[object, ...]:
    return part.name, part.file.owner, posixpath.dirname(part.file.path)


def _links(user: Component, provider: Component) -> bool:
    names = {posixpath.basename(path).lower() for path in provider.file.paths}
    if provider.file.binary and provider.file.binary.soname:
        names.add(base_name(provider.file.binary.soname).lower())
    needs = user.file.binary.needs if user.file.binary else ()
    return any(base_name(need.name).lower() in names for need in needs)
