"""What loading one file brings in, from where, and why."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from envaudit._diagnosis.context import Scene
from envaudit._model.environment import Environment, NativeFile
from envaudit._model.errors import EnvauditError
from envaudit._model.load import (
    Failure,
    Image,
    Link,
    Load,
    MissingLibrary,
    MissingSymbols,
    MissingVersions,
    Refusal,
    UnusableLibrary,
)
from envaudit._model.text import encodable
from envaudit._sources.folder import tree_path


class Place(Struct, frozen=True):
    path: str
    rule: str


class Branch(Struct, kw_only=True):
    """One library, below the nearest earlier one of a lesser depth."""

    depth: int
    name: str
    path: str | None = None
    rule: str | None = None
    repeated: bool = False  # what it needs is listed at another branch
    problem: str | None = None
    tried: list[Place] = []
    lacks: list[str] = []  # the symbols and versions that nothing supplies


class LoadTree(Struct, frozen=True):
    target: str
    after: list[str]  # what its package or its dependencies load first
    libraries: list[Branch]


def files_meant(environment: Environment, typed: str) -> list[NativeFile]:
    """By its path, the end of its path, or its module's name."""
    real_path = environment.system.tree.resolve(tree_path(typed))
    end = "/" + typed.replace("\\", "/").lstrip("/")
    return [file for file in environment.files if file.content.path == real_path] or [
        file for file in environment.files if file.module == typed or any(path.endswith(end) for path in file.paths)
    ]


def load_tree(scene: Scene, file: NativeFile) -> LoadTree:
    environment = scene.environment
    if not file.binary:
        reason = getattr(file.content, "reason", "")
        raise EnvauditError(f"{environment.typed_path(file.path)} {reason}")
    outcomes = sorted(scene.judgement.outcomes, key=lambda outcome: outcome.file is not file)
    holding = ((one, image) for one in outcomes for image in one.load.closure if image.binary is file.binary)
    outcome, root = next(holding, (None, None))
    if outcome and root:
        load, failures = outcome.load, outcome.failures
        after = [preload.path for preload in outcome.preloads] + [image.binary.path for image in root.chain[:0:-1]]
    elif file.binary.fits(scene.system.platform):
        load = scene.loader.open(scene.judgement.after(()), file.binary, file.path)
        root, failures, after = load.root, scene.judgement.real_failures(load.failures), []
    else:
        platform = scene.system.platform.name
        raise EnvauditError(f"{environment.typed_path(file.path)} is not for {platform}; see --platform")
    branches = list(_branches(scene, load, root, failures))
    return LoadTree(encodable(environment.label), [_spelled(scene, path) for path in after], branches)


def _branches(scene: Scene, load: Load, root: Image, failures: Sequence[Failure]) -> Iterator[Branch]:
    # A library's needs go where the loader first met it, which is nearest the root.
    homes: dict[Image, Image | None] = {root: None}
    for image in (order := [root]):
        for linked in image.linked:
            if linked not in homes:
                homes[linked] = image
                order.append(linked)
    pending: list[tuple[int, Image | None, Link]] = [(0, None, Link(root.binary.name, root))]
    while pending:
        depth, parent, link = pending.pop()
        branch = Branch(depth=depth, name=encodable(link.name), rule=link.rule)
        if link.image:
            branch.path = _spelled(scene, link.image.binary.path)
            branch.repeated = link.image not in homes or homes[link.image] is not parent
            if not branch.repeated:
                del homes[link.image]
                if link.rule and link.rule != link.image.found.rule:
                    branch.rule = f"{link.rule}, by {link.image.found.rule}"
                _add_own_failures(branch, [failure for failure in failures if failure.image is link.image])
                pending += [(depth + 1, link.image, need) for need in reversed(link.image.links.values())]
        elif parent and not link.unseen:
            _add_search(branch, scene, load, parent, link.name)
        yield branch


def _add_own_failures(branch: Branch, failures: Sequence[Failure]) -> None:
    for failure in failures:
        if isinstance(failure, MissingSymbols) and failure.certain:
            branch.lacks += map(encodable, sorted(failure.symbols))
        elif isinstance(failure, MissingVersions):
            branch.lacks += map(encodable, failure.versions)
        elif isinstance(failure, Refusal):
            branch.problem = f"refused: {failure.reason}"


def _add_search(branch: Branch, scene: Scene, load: Load, parent: Image, name: str) -> None:
    failure = next((found for found in load.failures if found.image is parent and found.name == name), None)
    if isinstance(failure, UnusableLibrary):
        branch.path, branch.rule = _spelled(scene, failure.found.path), failure.found.rule
        branch.problem = encodable(f"the file {failure.reason}")
        return
    is_optional = any(need.optional for need in parent.binary.needs if need.name == name)
    branch.problem = "not found, and optional" if is_optional else "not found"
    tried = (
        failure.tried if isinstance(failure, MissingLibrary) else scene.loader.candidates(name, parent, load.process)
    )
    branch.tried = list(dict.fromkeys(Place(_spelled(scene, place.path), place.rule) for place in tried))


def _spelled(scene: Scene, path: str) -> str:
    return encodable(scene.environment.short_path(path))
