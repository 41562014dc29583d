"""The symbols are in a library that the binary does not link."""

import posixpath
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from envaudit._diagnosis.cause import Cause, FilePath, paths
from envaudit._diagnosis.context import Scene
from envaudit._diagnosis.symbol_problem import Shortfall
from envaudit._model.binary import Binary
from envaudit._model.environment import NativeFile


class Underlinked(Cause, frozen=True, kw_only=True):
    id = "underlinked"

    linked: FilePath | None  # the library that it does link, where the symbols might be expected
    found: tuple[FilePath, ...]
    link_flags: str


def explain(case: Shortfall) -> Underlinked | None:
    scene = case.scene
    # Where each symbol names its library, the linker has seen it there, so the library has changed since.
    if not case.symbols or not case.certain or case.image.binary.format != "elf":
        return None
    found = _covering(case)
    if not found:
        return None
    return Underlinked(
        blame=case.blame(not case.lazy),
        provider=scene.environment.owner_of(found[0]),
        missing=case.missing,
        related=paths(binary.path for binary in found),
        linked=FilePath(case.provider.binary.path) if case.provider else None,
        found=paths(binary.path for binary in found),
        link_flags=shlex.join(dict.fromkeys(flag for binary in found for flag in _link_flags(case, binary))),
    )


def _covering(case: Shortfall) -> list[Binary]:
    """Few libraries that together have every symbol; none if some symbol is nowhere."""
    remaining, shares = set(case.symbols), {}
    while remaining:
        # Asking every library for thousands of symbols is slow, so one symbol picks those that are worth asking.
        sample = {min(remaining)}
        definers = ([binary for binary in group if binary.defines(sample)] for group in _neighbours(case))
        have = {binary: binary.defines(remaining) for binary in next(filter(None, definers), [])}
        if not have:
            return []
        best = max(have, key=lambda binary: len(have[binary]))
        shares[best] = best.defines(case.symbols)
        remaining -= have[best]
    return _without_spares(shares)


def _without_spares(shares: dict[Binary, set[str]]) -> list[Binary]:
    """The largest share first. Later choices may have all that an earlier one has."""
    holders = Counter(chain.from_iterable(shares.values()))
    kept = sorted(shares, key=lambda binary: -len(shares[binary]))
    for binary in kept[::-1]:
        if all(holders[name] > 1 for name in shares[binary]):
            holders.subtract(shares[binary])
            kept.remove(binary)
    return kept


def _neighbours(case: Shortfall) -> Iterator[list[Binary]]:
    """In groups, the likeliest first: its own and those of the packages that it links, the system's, then any."""
    scene = case.scene
    linked_names = {image.binary.soname or image.binary.name for image in case.image.linked}

    def linkable(libraries: Iterable[tuple[NativeFile, Binary]]) -> list[Binary]:
        # Another copy of a library that it links already is a matter of shadowing, and a module is no library to link.
        binaries = (binary for file, binary in libraries if not file.module and binary is not case.image.binary)
        return [binary for binary in binaries if (binary.soname or binary.name) not in linked_names]

    # Nobody relinks a published wheel against another package.
    is_published = scene.is_published(case.package)
    linked_packages = [] if is_published else [scene.environment.owner_of(image.binary) for image in case.suppliers]
    yield linkable(scene.libraries_of([case.package, *linked_packages]))
    yield [binary for name, binary in scene.shared(_system_libraries).items() if name not in linked_names]
    if not is_published:
        yield linkable(scene.libraries)


def _system_libraries(scene: Scene) -> dict[str, Binary]:
    names = (known.library for known in scene.knowledge.system_libraries if "*" not in known.library)
    images = {name: scene.loader.find(scene.judgement.after(()), name) for name in names}
    return {name: image.binary for name, image in images.items() if image}


def _link_flags(case: Shortfall, binary: Binary) -> Iterator[str]:
    environment, tree = case.scene.environment, case.scene.system.tree
    folder = posixpath.dirname(binary.path)
    name = posixpath.basename(binary.soname or binary.name)
    short = name.partition(".")[0].removeprefix("lib")
    has_plain_name = any(tree.resolve(f"{folder}/lib{short}{suffix}") == binary.path for suffix in (".so", ".dylib"))
    if environment.file_of(binary) is None:
        yield f"-l{short}"
        return
    yield f"-L{environment.typed_path(folder)}"
    yield f"-l{short}" if has_plain_name else f"-l:{name if tree.is_file(f'{folder}/{name}') else binary.name}"
    is_searched = any(tree.resolve(candidate.path) == binary.path for candidate in case.candidates(name))
    if not is_searched and name not in case.outcome.load.process.names:
        yield f"-Wl,-rpath,{tree.spell(folder)}"
