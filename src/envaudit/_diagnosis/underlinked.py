"""The symbols are in a library that the binary does not link."""

import posixpath
import shlex
from collections.abc import Iterator

from envaudit._diagnosis.cause import Cause, FilePath, paths
from envaudit._diagnosis.shortfall import Shortfall
from envaudit._model.binary import Binary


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
    owners = [scene.environment.owner_of(binary) for binary in found]
    if scene.is_published(case.package) and any(owner and owner is not case.package for owner in owners):
        return None  # nobody relinks a published wheel
    return Underlinked(
        blame=case.blame(not case.lazy),
        provider=owners[0],
        missing=case.missing,
        related=paths(binary.path for binary in found),
        linked=FilePath(case.provider.binary.path) if case.provider else None,
        found=paths(binary.path for binary in found),
        link_flags=shlex.join(dict.fromkeys(flag for binary in found for flag in _link_flags(case, binary))),
    )


def _covering(case: Shortfall) -> list[Binary]:
    """Few libraries that together have every symbol; none if some symbol is nowhere."""
    remaining, chosen = set(case.symbols), []
    for neighbours in _neighbours(case):
        have = {binary: found for binary in neighbours if (found := binary.defines(remaining))}
        while have and (best := max(have, key=lambda binary: len(have[binary] & remaining))) and have[best] & remaining:
            chosen.append(best)
            remaining -= have.pop(best)
        if not remaining:
            return chosen
    return []


def _neighbours(case: Shortfall) -> Iterator[list[Binary]]:
    """In groups, the likeliest first: its own and those of the packages that it links, the system's, then any."""
    scene = case.scene
    linked_names = {image.binary.soname or image.binary.name for image in case.image.linked}
    # Another copy of a library that it links already is a matter of shadowing, and a module is no library to link.
    libraries = [
        (file, binary)
        for file, binary in scene.libraries
        if not file.module and binary is not case.image.binary and (binary.soname or binary.name) not in linked_names
    ]
    near = {case.package, *(scene.environment.owner_of(image.binary) for image in case.suppliers)}
    yield [binary for file, binary in libraries if file.owner in near]
    names = [known.library for known in scene.knowledge.system_libraries if "*" not in known.library]
    images = (scene.loader.find(case.outcome.load.process, name) for name in names if name not in linked_names)
    yield [image.binary for image in images if image]
    yield [binary for file, binary in libraries if file.owner not in near]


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
