"""Two packages claim one native file with differing content, or pip has replaced a conda package."""

import posixpath
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from msgspec.structs import replace

from envaudit._diagnosis import messages
from envaudit._diagnosis.cause import Cause, Impact, paths
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.mixed_sources import broken_imports
from envaudit._diagnosis.registry import checks_environment
from envaudit._diagnosis.traits import Effect, Message
from envaudit._fixes import suggestions_for
from envaudit._fixes.actions.search import Direction, Move
from envaudit._fixes.fix import Fix, manual
from envaudit._model.package import Package
from envaudit._model.usage import Usage
from envaudit._simulation.compatibility import is_loadable
from envaudit._simulation.python.roles import suffix_rank

ONE_COPY_WINS = Usage("optional", "one of the two copies is there, and it may serve both packages")


class ClobberedFile(Cause, frozen=True, kw_only=True):
    """The package is the one that lost its files, and the provider the one that wrote over them."""

    id = "clobbered-file"
    effect = Effect.DEPENDS_ON_ORDER
    can_explain = (
        messages.SYMBOL_NOT_FOUND,
        messages.C_API_REFUSED,
        messages.NO_MODULE,
        messages.UNKNOWN_ERROR,
        *messages.OF_TWO_BUILDS,
    )

    is_hidden: bool = False  # each has its own file for one module, and Python takes only one of them

    def key(self) -> Hashable:
        return frozenset((self.impact.package, self.provider))

    def can_lead_to(self, message: Message) -> bool:
        return message is not messages.NO_MODULE or bool(self.missing)

    def fixes(self, context: AuditContext) -> Iterator[Fix]:
        loser, winner = self.impact.package, self.provider
        if loser is None or winner is None:
            return
        if self.is_about_java:
            yield manual(
                "keep one of them: find what brings the other with mvn dependency:tree or gradle dependencies, "
                f"and give it an <exclusion> or exclude(module: '{loser.name}')"
            )
            return
        suggest = suggestions_for(self, context)
        if loser.is_from_conda and not winner.is_from_conda:
            # conda's other packages were built against conda's copy.
            yield from suggest.keep_one("keep conda's: remove the other, then reinstall it", loser, winner)
            yield manual(
                f"remove conda's {loser.name} from the environment's specification, and install it only with pip"
            )
            return
        choices = [(winner, loser), (loser, winner)]  # each is the one to keep, and the one to drop
        if self.impact.usage.is_witnessed:
            choices.reverse()  # the error speaks against the copy that is there
        choices.sort(key=lambda choice: context.packages.is_required(choice[1]))
        for keep, drop in choices:
            reason = "since removing either takes the files that they share"
            yield from suggest.keep_one(f"remove {drop.label}, and reinstall {keep.label}, {reason}", keep, drop)
        if self.impact.role == "required":
            # A later version may require the other package, in place of bringing its own copy.
            yield from suggest.find_versions(Move(winner, Direction.NEWER))
            title = f"reinstall {loser.label}, so that all its modules come from one build and not from {winner.name}'s"
            note = (
                f"{loser.name} and {winner.name} still share files, and the parts of {winner.name} that use them may "
                "now fail; if you need those parts, give each package an environment of its own"
            )
            yield replace(suggest.reinstall(title), note=note)
        yield manual(
            "remove both, then install only the one that you want; "
            "if you import both, give each an environment of its own"
        )


@checks_environment
def check(context: AuditContext) -> Iterator[ClobberedFile]:
    shared = list(_shared_files(context))
    usages = {
        loser: _usage_of_two_builds(context, loser, shared) for loser in {cause.impact.package for cause in shared}
    }
    for cause in shared:
        yield replace(cause, impact=replace(cause.impact, usage=usages[cause.impact.package]))
    for loser, winner in replaced_packages(context).items():
        if gone := [file.path for file in context.environment.files_of(loser) if file.is_damaged("gone")]:
            yield ClobberedFile(impact=Impact(ONE_COPY_WINS, loser, paths(gone)), provider=winner)
    yield from _hidden_modules(context)
    for found in broken_imports(context):
        reason = (
            f"a module that is left from {found.loser.label} imports {found.name}, which {found.winner.label} lacks"
        )
        impact = Impact(Usage("required", reason, found.statement), found.loser, paths([found.overwritten]))
        yield ClobberedFile(impact=impact, provider=found.winner, missing=(found.name,), is_addition=True)


def _shared_files(context: AuditContext) -> Iterator[ClobberedFile]:
    """Files that several packages list with different checksums. The owner is the one whose content is on disk."""
    claims = defaultdict(list)
    for package in context.environment.packages:
        for path in package.listed:
            claims[path].append(package)
    for path, claimants in claims.items():
        if len(claimants) == 1:
            continue
        content = context.machine.open_binary(path)
        file = context.environment.file_of(content) if content else None
        # A link is passed over, since the file that it leads to is checked under its own path.
        if file is None or file.owner is None or file.path != path:
            continue
        for claimant in claimants:
            if _checksums_differ(path, claimant, file.owner):
                yield ClobberedFile(impact=Impact(ONE_COPY_WINS, claimant, paths([path])), provider=file.owner)


def _hidden_modules(context: AuditContext) -> Iterator[ClobberedFile]:
    """Two packages have put one module into one directory under different suffixes, of which Python takes the first."""
    environment = context.environment
    for module, files in environment.extension_modules.items():
        if len(files) == 1:
            continue
        usable = sorted((file for file in files if file.owner and is_loadable(file, environment)), key=suffix_rank)
        for file in usable[1:]:
            taken, directory = usable[0], posixpath.dirname(file.path)
            if file.owner is not taken.owner and directory == posixpath.dirname(taken.path):
                came_last = _has_written(context, file.owner, directory) > _has_written(context, taken.owner, directory)
                loser, winner = (taken.owner, file.owner) if came_last else (file.owner, taken.owner)
                impact = Impact(ONE_COPY_WINS, loser, paths([taken.path, file.path]))
                yield ClobberedFile(impact=impact, provider=winner, missing=(module,), is_addition=True, is_hidden=True)


def _has_written(context: AuditContext, package: Package | None, directory: str) -> bool:
    """Whether the directory's `__init__.py` is this package's own."""
    path = f"{directory}/__init__.py"
    recorded = package.recorded_sha256(path) if package else None
    return recorded is not None and context.machine.tree.is_file(path) and recorded == context.machine.tree.sha256(path)


def _usage_of_two_builds(context: AuditContext, loser: Package | None, shared: Sequence[ClobberedFile]) -> Usage:
    """A module that was left over must fit the modules that it imports, which are now those of another build."""
    environment, own = context.environment, [cause for cause in shared if cause.impact.package is loser]
    winner, overwritten = own[0].provider, {cause.impact.files[0] for cause in own}
    if loser is None or winner is None or loser.version == winner.version:
        return ONE_COPY_WINS
    replaced = {file.module for file in environment.files_of(winner) if file.module and file.path in overwritten}
    for file in environment.files_of(loser) if replaced else ():
        if not (file.module and file.binary):
            continue
        imported = replaced.intersection(file.binary.strings([f"{file.module.partition('.')[0]}."]))
        for code in map(context.packages.code, (winner, loser)) if imported else ():
            if statement := next(code.importers_of(file.module), None):
                reason = f"{file.module} is left from {loser.label}, and imports {min(imported)} of {winner.label}"
                return Usage("required", reason, code.source_line(statement.importer, statement.line))
    return ONE_COPY_WINS


def replaced_packages(context: AuditContext) -> dict[Package, Package]:
    """Each package whose record stayed behind when another release was installed over it, with that release."""
    environment = context.environment
    releases = defaultdict(list)
    for package in environment.packages:
        for alias in package.aliases:
            releases[alias].append(package)

    def signs_of_being_older(package: Package) -> tuple[bool, int]:
        """It is usually pip that installs over conda, and the older release that has lost files."""
        files_gone = sum(file.is_damaged("gone") for file in environment.files_of(package))
        return package.is_from_conda, files_gone

    replaced: dict[Package, Package] = {}
    for packages in releases.values():
        # Several conda packages may share a name on PyPI, as matplotlib and matplotlib-base do.
        if len(packages) > 1 and not all(package.is_from_conda for package in packages):
            winner = min(packages, key=signs_of_being_older)
            replaced |= {package: winner for package in packages if package is not winner}
    return replaced


def _checksums_differ(path: str, one: Package, other: Package) -> bool:
    """False if either record has no checksum for the file."""
    listed = [package.checksums.get(path) for package in (one, other)]
    return len({entry.sha256 for entry in listed if entry and entry.sha256}) == 2
