"""Works out what else must change when some packages do, so that the installed packages' requirements are kept."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from packaging.version import Version

from envaudit._fixes.actions.packages import AddExtra, Install, Remove
from envaudit._fixes.fix import Action
from envaudit._fixes.installers.base import split_requirement
from envaudit._fixes.repairs import reinstallation, sharers
from envaudit._fixes.setting import project_of
from envaudit._model.package import Package
from envaudit._packaging.origin_search import UnknownOrigin
from envaudit._packaging.releases import Release, ResolveRequest
from envaudit._planning.attempt import Attempt, Outcome
from envaudit._planning.search.installed import installed_in, version_of
from envaudit._planning.search.ranges import minor_version


class Resolver:
    """Only packages with native code are put before uv at first. The others seldom have to change, each would cost a
    request, and one that has no wheel would make every question fail."""

    def __init__(
        self,
        attempt: Attempt,
        *,
        first: Sequence[Action] = (),
        then: Sequence[Action] = (),
        is_searching: bool = False,
        extra: str | None = None,
    ) -> None:
        self._attempt = attempt
        self._extra = extra  # the extra that the requirements are for
        self._is_searching = is_searching  # for another version of a package, and not for a new one
        self._first, self._then = first, then  # checked together with each installation
        self._known = installed_in(attempt.context)
        self._installed, self._movable, self._native = self._known.by_key, self._known.movable, self._known.native

    def changes(
        self,
        requirements: Sequence[str],
        held: Collection[Package] = (),
        freed: Collection[str] = (),
        lowest: bool = False,
        as_of: Mapping[str, datetime] = {},
    ) -> list[Release] | None:
        """The versions to install, or None if the requirements cannot be met.

        `held` packages keep their version. `freed` ones may change even though they have no native code. Those in
        `as_of` get the version that was their newest at that time.
        """
        named = {split_requirement(requirement)[0] for requirement in requirements}
        held = {*held, *(self._installed[key] for key in self._attempt.settled & self._movable)}
        # Holding a package spares us the versions that require another of it, so it is worth a request.
        pinned = [package for package in held if package.key not in named and self._can_be_pinned(package)]
        pins = sorted(f"{package.key}=={package.version}" for package in pinned)
        resolved = self._native | named | set(freed) | {package.key for package in pinned}
        # Only a requirement can be tied to its origin, so those that must be are made requirements.
        tied = (resolved & self._known.kept_apart) - named
        # uv is told the versions of only those packages that it is likely to meet, so that a request stays small.
        told = self._known.with_dependencies(named | tied)
        while True:
            kept = (told & self._movable) - as_of.keys()
            request = ResolveRequest(
                requirements=[*requirements, *(self._with_floor(key, lowest) for key in sorted(tied))],
                constraints=[*pins, *self._constraints(told, named | as_of.keys())],
                preferred={key: str(self._installed[key].version) for key in sorted(kept)},
                excluded=sorted(self._known.taken_as_given - resolved),
                lowest=lowest,
                as_of=as_of,
            )
            try:
                releases = self._attempt.fetcher.resolve(request)
            except UnknownOrigin as unknown:
                self._attempt.note(unknown)
                if unknown.key not in tied:
                    return None
                tied, resolved = tied - {unknown.key}, resolved - {unknown.key}
                continue
            changes = [release for release in releases or () if not self._is_installed(release)]
            changed = {release.name for release in changes} & self._movable
            if not changed <= told:
                told |= self._known.with_dependencies(changed)
                continue
            # uv may have taken the new version of an installed package from another index than its origin.
            untied = changed - named - tied
            if not untied or self._attempt.fetcher.searches_one_index:
                return None if releases is None else changes
            tied |= untied

    def has_an_origin(self, package: Package) -> bool:
        try:
            self._attempt.fetcher.likely_origin(package)
        except UnknownOrigin:
            return False
        return True

    def _with_floor(self, key: str, lowest: bool) -> str:
        """Asking for the lowest versions must not take this one back to its very first."""
        installed = version_of(self._installed[key])
        return f"{key}>={installed.public}" if lowest and installed else key

    def check(self, changes: Sequence[Release], beside: Package | None, held: Collection[Package] = ()) -> Outcome:
        """If only the packages that were left out stand in the way, they are allowed to change too."""
        changes = self._with_least_upgrades(changes, beside, held)
        outcome = self.check_as_they_are(changes, beside)
        in_the_way = {edge.installed.key for edge in outcome.unmet if edge.installed} & self._movable
        if in_the_way and outcome.after and not outcome.after.current(self._attempt.diagnosed, self._attempt.threshold):
            if wider := self.changes(
                [release.pin for release in changes],
                held,
                freed=self._movable & self._known.with_dependencies(in_the_way),
            ):
                return self.check_as_they_are(self._with_least_upgrades(wider, beside, held), beside)
        return outcome

    def _with_least_upgrades(
        self, changes: Sequence[Release], moved: Package | None, held: Collection[Package]
    ) -> Sequence[Release]:
        """uv takes a dependency that must rise to its newest version. The oldest minor version that will do is a
        smaller change, and the likeliest to be the one that the package was built against."""
        floors = {release.name: floor for release in changes if (floor := self._floor_of_upgrade(release, moved))}
        if not floors:
            return changes
        pins = [release.pin for release in changes if release.name not in floors]
        lowest = self.changes([*pins, *floors.values()], held, lowest=True)
        if lowest is None or lowest == changes:
            return changes
        ranges = (
            f"{found.name}=={minor_version(Version(found.version))}.*" for found in lowest if found.name in floors
        )
        return self.changes([*pins, *ranges], held) or lowest

    def _floor_of_upgrade(self, release: Release, moved: Package | None) -> str | None:
        package = self._installed.get(release.name)
        installed = version_of(package) if package and package is not moved else None
        return f"{release.name}>={installed.public}" if installed and Version(release.version) > installed else None

    def check_as_they_are(self, changes: Sequence[Release], beside: Package | None) -> Outcome:
        pins = tuple(release.pin for release in changes)
        install = (
            AddExtra(pins, beside, alone=True, extra=self._extra) if self._extra else Install(pins, beside, alone=True)
        )
        actions = [*self._first, *self._sparing_shared_files(install, changes), *self._then]
        return self._attempt.check(" ".join(pins), actions, searched=beside if self._is_searching else None)

    def _sparing_shared_files(self, install: Install, changes: Sequence[Release]) -> list[Action]:
        """An installer deletes all that an old version lists, and so also the files that another package lists too."""
        context = self._attempt.context
        leaving = [self._installed[release.name] for release in changes if release.name in self._native]
        if not context.environment.source.is_on_disk or project_of(context):
            return [install]
        # pip replaces one package after the other, so the second old one would take files of the first new one.
        entangled = tuple(package for package in leaving if not {*sharers(context, [package])}.isdisjoint(leaving))
        staying = [other for other in sharers(context, leaving) if other.key in self._native]
        removals = [Remove(entangled)] if entangled else []
        return [*removals, install, *reinstallation(context, staying, bypass_cache=False)]

    def _constraints(self, keys: Collection[str], named: Collection[str]) -> list[str]:
        """A requirement that is broken already, and is not about what we move, is no concern of this fix."""
        binding = (edge for key in keys for edge in self._known.limits.get(key, ()) if edge.by.key not in named)
        return sorted({edge.text for edge in binding if edge.wanted.name in named or edge.is_met})

    def _can_be_pinned(self, package: Package) -> bool:
        """Whether its index has it. PyTorch's wheels call themselves plain `linux`, as one does that was built here."""
        if package.key not in self._movable:
            return False
        if package.key in self._native:
            return True
        if not self.has_an_origin(package):
            return False
        request = ResolveRequest(requirements=[f"{package.key}=={package.version}"], with_dependencies=False)
        return self._attempt.fetcher.resolve(request) is not None

    def _is_installed(self, release: Release) -> bool:
        package = self._installed.get(release.name)
        return package is not None and version_of(package) == Version(release.version)
