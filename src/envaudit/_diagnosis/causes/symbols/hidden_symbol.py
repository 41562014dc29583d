"""A linked library has the symbol, but does not export it."""

from envaudit._diagnosis.cause import Cause, FilePath, Symbol, paths, symbols
from envaudit._diagnosis.symbol_problem import Shortfall
from envaudit._formats.full_symbols import hidden_symbols


class HiddenSymbol(Cause, frozen=True, kw_only=True):
    id = "hidden-symbol"

    linked: FilePath
    hidden: tuple[Symbol, ...]


def explain(case: Shortfall) -> HiddenSymbol | None:
    scene = case.scene
    if not case.certain or case.outcome.role == "unreached":
        return None
    direct = [image for image in case.suppliers if image in case.image.linked]
    for image in [case.failure.provider] if case.failure.provider else direct:
        owner = scene.environment.owner_of(image.binary)
        if scene.is_published(case.package) and owner is not case.package:
            continue  # it was exported when the wheel was built, so this is skew
        hidden = hidden_symbols(scene.system.tree, image.binary, case.symbols)
        if hidden and 2 * len(hidden) >= len(case.symbols):
            return HiddenSymbol(
                blame=case.blame(not case.lazy),
                provider=owner,
                missing=case.missing,
                related=paths([image.binary.path]),
                linked=FilePath(image.binary.path),
                hidden=symbols(hidden),
            )
    return None
