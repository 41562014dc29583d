"""Gets the packages that are tried, each from its origin and within a limit on their size."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from envaudit._diagnosis.context import AuditContext
from envaudit._fixes.fix import CannotCheck
from envaudit._fixes.installers.base import split_requirement
from envaudit._fixes.installers.choice import is_condas
from envaudit._fixes.setting import machine_for_wheels, origins_of
from envaudit._model.errors import EnvauditError
from envaudit._model.machine import Machine
from envaudit._model.package import Package
from envaudit._model.text import format_size, some_of
from envaudit._packaging.conda import CondaSolver, Transaction
from envaudit._packaging.distro.archives import Archives
from envaudit._packaging.distro.downloads import Downloads
from envaudit._packaging.distro.mirrors import ArchiveUnavailable
from envaudit._packaging.http import length_at
from envaudit._packaging.indexes import FIRST_INDEX, Index
from envaudit._packaging.origin_search import OriginSearch
from envaudit._packaging.programs import IndexUnavailable, variables_outside
from envaudit._packaging.releases import Release, ResolveRequest
from envaudit._packaging.uv.client import IndexClient, Session
from envaudit._packaging.uv.command import Unpacked
from envaudit._targets.system_packages import install_system_packages

Say = Callable[[str], None]
OFFLINE = "no index was asked, because of --offline"


class NoSuchVersion(EnvauditError):
    """The index or the solver has answered, and has nothing that would do."""


class DownloadBudget:
    """What one run may fetch. A package counts once, and also if it is in the cache, so that runs do not differ."""

    def __init__(self, limit: int, is_offline: bool, scratch: Path, say: Say) -> None:
        self.limit = limit
        self.is_offline = is_offline
        self.scratch = scratch
        self.say = say
        self.refused: list[str] = []
        self.archives = Archives(Downloads(is_offline, say, self.take))
        self._sizes: dict[str, int] = {}

    def take(self, sizes: dict[str, int]) -> None:
        """Raises CannotCheck if they would go past the limit, and then counts none of them."""
        total = sum((self._sizes | sizes).values())
        if total > self.limit or sum(self._sizes.values()) >= self.limit:
            self.refused.append(max(sizes, key=sizes.__getitem__))
            raise CannotCheck(f"fetching it would go past the limit of {format_size(self.limit)} (--max-download)")
        self._sizes |= sizes

    def add(self, name: str, size: int) -> None:
        self._sizes[name] = size


class PackageFetcher:
    """For one environment. Its methods raise CannotCheck, NoSuchVersion or UnknownOrigin."""

    def __init__(self, context: AuditContext, budget: DownloadBudget, machine: Machine | None = None) -> None:
        """`machine` is the one that the wheels must fit, if that is not the environment's own."""
        self._context = context
        self._machine = machine
        self._origins = origins_of(context)
        self.budget = budget
        self.failure = OFFLINE if budget.is_offline else None  # why an index could not be asked
        environment = context.environment
        is_on_this_host = context.machine.takes_host_paths and environment.source.is_on_disk
        self._variables = variables_outside(
            context.machine.tree.display_path(environment.path) if is_on_this_host else None
        )
        self._releases: dict[tuple[str, Index], Release | None] = {}
        self._unpacked: dict[tuple[tuple[str, ...], bool], Unpacked] = {}
        self._transactions: dict[tuple[str, ...], Transaction | None] = {}

    @cached_property
    def _client(self) -> IndexClient:
        budget = self.budget
        session = Session(budget.scratch, self._variables, budget.is_offline, budget.say)
        return IndexClient(self._machine or machine_for_wheels(self._context), self._origins.access, session)

    @cached_property
    def _search(self) -> OriginSearch:
        return OriginSearch(self._context.environment, self._origins, self._client, self._count_installed_build)

    def with_system_packages(self, machine: Machine, names: Sequence[str]) -> Machine:
        self.require_index()
        try:
            installation = install_system_packages(machine, names, self.budget.archives)
        except ArchiveUnavailable as reason:
            raise CannotCheck(str(reason)) from None
        if not installation.unknown:
            return installation.machine
        # An organisation's own entry may name a package from an archive of its own.
        own = {name for known in self._context.knowledge.system_libraries for name in (known.apt, known.apk)}
        error = CannotCheck if own.issuperset(installation.unknown) else NoSuchVersion
        raise error(f"the distribution's index has no {some_of(installation.unknown)}")

    def system_packages_to_name(self, machine: Machine, names: Sequence[str]) -> list[str]:
        """Without those that the others bring along."""
        self.require_index()
        try:
            with machine.as_root():
                archive = self.budget.archives.of(machine)
                return archive.without_implied(names, archive.installed(machine.tree))
        except ArchiveUnavailable as reason:
            raise CannotCheck(str(reason)) from None

    def require_index(self) -> None:
        if self.budget.is_offline:
            raise CannotCheck(OFFLINE)

    def likely_origin(self, package: Package) -> Index:
        self.require_index()
        with self._asking():
            return self._search.likely(self._as_it_was(package.key) or package)

    def prove_origin(self, key: str) -> Index | None:
        """None for a package that is new to the environment. With `--offline`, uv's cache may still tell."""
        package = self._as_it_was(key)
        with self._asking():
            return self._search.proven(package) if package else None

    def resolve(self, request: ResolveRequest) -> list[Release] | None:
        """Each installed package that the requirements name is sought at its origin."""
        self.require_index()
        ties = {}
        for key, _ in map(split_requirement, request.requirements):
            if package := self._as_it_was(key):
                ties[key] = self.likely_origin(package)
        with self._asking():
            releases = self._client.resolve(replace(request, ties=ties)).releases
        self._releases |= {(one.pin, ties[one.name]): one for one in releases or () if one.name in ties}
        return releases

    @property
    def searches_one_index(self) -> bool:
        return len(self._client.settings.searched) == 1

    def has_a_wheel_of(self, name: str) -> bool:
        return self.resolve(ResolveRequest(requirements=[name], with_dependencies=False)) is not None

    def must_know(self, name: str) -> None:
        """Raises CannotCheck if the index has no wheel of the package at all, as when it is not the right index."""
        if not self.has_a_wheel_of(name):
            raise CannotCheck(f"the index has no wheel of {name} for this platform")

    def wheels(self, pins: Sequence[str], bypass_cache: bool = False) -> Unpacked:
        self.require_index()
        request = tuple(pins), bypass_cache
        if request not in self._unpacked:
            found = [self._look_up(pin) for pin in pins]
            sizes = {release.pin: self._size_of(release) for release, _ in found}
            self.budget.take(sizes)
            if size := sum(sizes.values()):
                self.budget.say(f"fetching {', '.join(pins)} ({format_size(size)})")
            with self._asking():
                ties = {release.name: index for release, index in found}
                unpacked = self._unpacked[request] = self._client.fetch_pins(pins, ties, bypass_cache)
            if not all(sizes.values()):
                # Nothing gave a size, so what was unpacked counts.
                files = (path for path in unpacked.prefix.rglob("*") if path.is_file())
                self.budget.add(" ".join(pins), sum(path.stat().st_size for path in files))
        return self._unpacked[request]

    def transaction(self, command: Sequence[str]) -> Transaction:
        """What a command of conda's would do."""
        self.require_index()
        if not self._context.machine.is_host:
            raise CannotCheck(f"{command[0]} can solve only for a prefix that runs on this machine")
        key = tuple(command)
        if key not in self._transactions:
            self.budget.say(f"asking {command[0]} about {command[-1]}")
            try:
                self._transactions[key] = self._conda(command[0]).solve(command[1:])
            except IndexUnavailable as error:
                raise CannotCheck(str(error)) from None
        transaction = self._transactions[key]
        if transaction is None or not transaction.link:
            raise NoSuchVersion(f"{command[0]} finds no way to install it")
        return transaction

    def conda_packages(self, tool: str, transaction: Transaction) -> list[Path]:
        self.budget.take({build.stem: build.size for build in transaction.link})
        try:
            return self._conda(tool).fetch(transaction)
        except IndexUnavailable as error:
            raise CannotCheck(str(error)) from None

    def _conda(self, tool: str) -> CondaSolver:
        return CondaSolver(tool, self.budget.scratch, self._variables)

    def _as_it_was(self, key: str) -> Package | None:
        """The package of that name that an index has supplied, before any step of the plan.

        For a variant or an extra's package, it is the one whose origin that must share.
        """
        key = self._origins.leader_of(key) or key
        package = self._context.environment.package_named(key)
        if package is None or package.key != key or package.direct_url or is_condas(self._context, package):
            return None
        return package

    def _look_up(self, pin: str) -> tuple[Release, Index]:
        key = split_requirement(pin)[0]
        origin = self.prove_origin(key)
        for known in [origin] if origin else self._origins.of(key).indexes:
            for index in [origin] if origin else self._origins.askable(known):
                if release := self._release_at(pin, index):
                    self._refuse_if_ambiguous(release, index)
                    self._origins.found.setdefault(key, known)
                    return release, index
        self.must_know(key)
        raise NoSuchVersion("the index has no wheel of it for this platform")

    def _release_at(self, pin: str, index: Index) -> Release | None:
        if (pin, index) not in self._releases:
            with self._asking():
                request = ResolveRequest(requirements=[pin], with_dependencies=False)
                self._releases[pin, index] = next(iter(self._client.at(index).resolve(request).releases or ()), None)
        return self._releases[pin, index]

    def _refuse_if_ambiguous(self, release: Release, origin: Index) -> None:
        """pip and PDM take a version from whichever of their indexes has it."""
        if self._origins.can_be_tied or self._origins.settings.strategy == FIRST_INDEX:
            return
        own_hashes = [wheel.hashes for wheel in release.wheels]
        for index in self._origins.of(release.name).indexes:
            rival = None
            if index != origin and not index.is_flat:
                with suppress(CannotCheck):
                    rival = self._release_at(release.pin, index)
            if rival and not any(wheel.hashes in own_hashes for wheel in rival.wheels):
                raise NoSuchVersion(f"{index.url} has another build of it, which could be installed in its place")

    def _count_installed_build(self, build: Release) -> None:
        size = self._size_of(build)
        self.budget.take({build.pin: size})
        in_words = f" ({format_size(size)})" if size else ""
        self.budget.say(f"fetching {build.pin}{in_words}, to see whether it is the build that is installed")

    def _size_of(self, release: Release) -> int:
        """Many private indexes state no sizes. The server is then asked, so that the limit holds beforehand."""
        if release.size or not self._client.may_use_the_network:
            return release.size
        files = release.wheels or filter(None, [release.sdist])
        return max((length_at(file.url, self._client.settings) for file in files), default=0)

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except IndexUnavailable as error:
            self.failure = self.failure or str(error)
            raise CannotCheck(str(error)) from None
