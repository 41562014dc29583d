"""Two packages claim one native file with differing content, or pip has replaced a conda package."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from envaudit._diagnosis import messages
from envaudit._diagnosis.cause import Cause, Impact, paths
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.registry import checks_environment
from envaudit._diagnosis.traits import Effect
from envaudit._model.package import Package
from envaudit._model.usage import Usage

ONE_COPY_WINS = Usage("optional", "one of the two copies is there, and it may serve both packages")


class ClobberedFile(Cause, frozen=True, kw_only=True):
    """The package is the one that lost its files, and the provider the one that wrote over them."""

    id = "clobbered-file"
    effect = Effect.DEPENDS_ON_ORDER
    can_explain = (messages.SYMBOL_NOT_FOUND,)

    def key(self) -> Hashable:
        return frozenset((self.impact.package, self.provider))


@checks_environment
def check(context: AuditContext) -> Iterator[ClobberedFile]:
    environment = context.environment
    claims = defaultdict(list)
    for package in environment.packages:
        for path in package.listed:
            claims[path].append(package)
    for path, claimants in claims.items():
        content = context.system.open_binary(path) if len(claimants) > 1 else None
        file = environment.file_of(content) if content else None
        if file is None or file.owner is None or file.path != path:
            continue
        for loser in claimants:
            if loser is not file.owner and _differ(path, loser, file.owner):
                yield ClobberedFile(impact=Impact(ONE_COPY_WINS, loser, paths([path])), provider=file.owner)
    for loser, winner in replaced_packages(context).items():
        if gone := [file.path for file in environment.files_of(loser) if file.is_damaged("gone")]:
            yield ClobberedFile(impact=Impact(ONE_COPY_WINS, loser, paths(gone)), provider=winner)


def replaced_packages(context: AuditContext) -> dict[Package, Package]:
    """Records that stayed behind when another release of the same distribution was installed."""
    environment = context.environment
    releases = defaultdict(list)
    for package in environment.packages:
        for alias in package.aliases:
            releases[alias].append(package)

    def files_gone(package: Package) -> int:
        return sum(file.is_damaged("gone") for file in environment.files_of(package))

    replaced: dict[Package, Package] = {}
    for packages in releases.values():
        if len(packages) > 1 and any(package.installer != "conda" for package in packages):
            winner = min(packages, key=lambda package: (package.installer == "conda", files_gone(package)))
            replaced |= {package: winner for package in packages if package is not winner}
    return replaced


def _differ(path: str, one: Package, other: Package) -> bool:
    first, second = one.checksums.get(path), other.checksums.get(path)
    return bool(first and second and first.sha256 and second.sha256 and first.sha256 != second.sha256)
