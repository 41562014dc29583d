"""Follows requirements through the metadata of unpacked wheels, to learn who asks for what."""

from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from email.message import Message
from email.parser import HeaderParser
from pathlib import Path

from msgspec import Struct
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from envaudit._declared.destination import Destination
from envaudit._declared.records import Wanted
from envaudit._model.declaration import Origin
from envaudit._model.package import normalise


class Demand(Struct):
    """All that is asked of one package."""

    origin: Origin  # the shortest way by which it comes in
    specifiers: list[SpecifierSet] = []  # one for each that asks
    extras: set[str] = set()
    requires: list[Requirement] = []  # its own requirements that apply, if it was unpacked
    python_range: SpecifierSet = SpecifierSet()  # likewise


def follow(wanted: Sequence[Wanted], site: Path, destination: Destination) -> dict[str, Demand]:
    folders = {normalise(folder.name.partition("-")[0]): folder for folder in site.glob("*.dist-info")}
    demands: dict[str, Demand] = {}
    queue = deque((one.requirement, Origin(one.line)) for one in wanted)
    while queue:
        requirement, origin = queue.popleft()
        key = normalise(requirement.name)
        is_new = key not in demands
        demand = demands.setdefault(key, Demand(origin))
        demand.specifiers.append(requirement.specifier)
        if key in folders and (is_new or not requirement.extras <= demand.extras):
            demand.extras |= requirement.extras
            headers = _headers_in(folders[key])
            with suppress(InvalidSpecifier):
                demand.python_range = SpecifierSet(headers.get("Requires-Python", ""))
            texts = headers.get_all("Requires-Dist", [])
            # Most of the lines are for extras, and parsing is slow.
            stated = parsed(text for text in texts if demand.extras or "extra ==" not in text or " or " in text)
            demand.requires = [one for one in stated if destination.holds(one.marker, demand.extras)]
            queue += [(one, Origin(origin.line, (*origin.through, key))) for one in demand.requires]
    return demands


def parsed(texts: Iterable[str]) -> list[Requirement]:
    """Installers forgive some that are not valid, and so those are passed over."""
    requirements = []
    for text in texts:
        with suppress(InvalidRequirement, RecursionError):
            requirements.append(Requirement(text))
    return requirements


def _headers_in(folder: Path) -> Message:
    return HeaderParser().parsestr((folder / "METADATA").read_text("utf-8", "replace").partition("\n\n")[0])
