"""Two packages bundle one library under one name, and each copy links its own package's copy of a second library.

The loader serves both packages with the first copy. The later package then works with two copies of the second
library, which share no state. That does no harm to most libraries, so only an error shows that it matters.
"""

from collections.abc import Iterator
from itertools import product

from msgspec import Struct

from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.coexistence import load_after, working_roots
from envaudit._model.binary import Binary
from envaudit._model.names import stem
from envaudit._model.package import Package
from envaudit._simulation.results import RootLoad


class Crossing(Struct, frozen=True):
    shared: Binary  # the earlier package's library, which the later one gets in place of its own
    doubled: Binary  # the earlier package's copy of what the later one then has twice


def crossings(context: AuditContext, earlier: Package, later: Package) -> Iterator[Crossing]:
    roots = working_roots(context)
    firsts, seconds = (_by_sonames(context, roots, package).items() for package in (earlier, later))
    for (second_sonames, second), (first_sonames, first) in product(seconds, firsts):
        if first_sonames.isdisjoint(second_sonames):
            continue
        alone, after = set(second.load.binaries), load_after(context, first, second).closure
        own_stems = {stem(mapped.binary.name) for mapped in after if mapped.binary in alone}
        for foreign in (mapped for mapped in after if mapped.binary not in alone):
            for linked in foreign.linked:
                if linked.binary not in alone and stem(linked.binary.name) in own_stems:
                    yield Crossing(foreign.binary, linked.binary)


def _by_sonames(context: AuditContext, roots: list[RootLoad], package: Package) -> dict[frozenset[str], RootLoad]:
    """Of the package's modules that load the same bundled libraries, one stands for all."""
    return {_sonames(context, root): root for root in roots if root.file.owner is package}


def _sonames(context: AuditContext, root: RootLoad) -> frozenset[str]:
    bundled = (one for one in root.load.binaries[1:] if context.environment.owner_of(one) is root.file.owner)
    return frozenset(binary.soname for binary in bundled if binary.soname)
