"""Gets the packages that are tried, within a bound on their size."""

from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Lock

from envaudit._diagnosis.context import AuditContext
from envaudit._fixes.installers.base import split_requirement
from envaudit._fixes.projects import project_of
from envaudit._fixes.wheel_choice import platform_for_wheels
from envaudit._index.conda import CondaSolver, Transaction
from envaudit._index.programs import IndexUnavailable
from envaudit._index.releases import Question, Release
from envaudit._index.settings import IndexSettings, index_settings
from envaudit._index.uv import Unpacked, Uv
from envaudit._model.declaration import Format
from envaudit._model.errors import EnvauditError
from envaudit._model.package import Package
from envaudit._model.text import format_size

Say = Callable[[str], None]
OFFLINE = "no index was asked, because of --offline"


class CannotCheck(EnvauditError):
    """A step may well work, but its what-if cannot be made."""


class NoSuchRelease(EnvauditError):
    """The index or the solver has answered, and has nothing that would do."""


class Allowance:
    """What one run may fetch. A package counts once, and also if it is in the cache, so that runs do not differ."""

    def __init__(self, limit: int, is_offline: bool, scratch: Path, say: Say) -> None:
        self.limit = limit
        self.is_offline = is_offline
        self.scratch = scratch
        self.say = say
        self.refused: list[str] = []
        self._sizes: dict[str, int] = {}

    def take(self, sizes: dict[str, int]) -> None:
        """Raises CannotCheck if they would go past the limit, and then counts none of them."""
        total = sum((self._sizes | sizes).values())
        if total > self.limit or sum(self._sizes.values()) >= self.limit:
            self.refused.append(max(sizes, key=sizes.__getitem__))
            raise CannotCheck(f"fetching it would go past the bound of {format_size(self.limit)} (--max-download)")
        self._sizes |= sizes

    def add(self, name: str, size: int) -> None:
        self._sizes[name] = size


class Supplies:
    """For one environment. Once an index has failed, it is not asked again."""

    def __init__(self, context: AuditContext, allowance: Allowance) -> None:
        self._context = context
        self.allowance = allowance
        self.failure = OFFLINE if allowance.is_offline else None
        self.settings: IndexSettings | None = None  # known once uv has been needed
        self._uv: Uv | None = None
        self._lock = Lock()  # a search asks from several threads
        self._releases: dict[str, Release] = {}
        self._on_index: dict[str, bool] = {}
        self._unpacked: dict[tuple[tuple[str, ...], bool], Unpacked] = {}
        self._transactions: dict[tuple[str, ...], Transaction | None] = {}

    @property
    def uv(self) -> Uv:
        with self._lock:
            self._uv = self._uv or self._start_uv()
            return self._uv

    def _start_uv(self) -> Uv:
        system, project = self._context.system, project_of(self._context)
        if declaration := self._context.environment.declaration:
            is_for_the_project = declaration.format is not Format.REQUIREMENTS
            self.settings = IndexSettings(declaration.index_variables, declaration.index_flags, is_for_the_project)
            return Uv(
                platform_for_wheels(self._context), self.settings, self.allowance.scratch, Path(declaration.folder)
            )
        # The settings inside an image or another root are not the user's.
        folder = Path(system.tree.spell(project.folder)) if project and system.is_host else None
        prefix = Path(system.tree.spell(self._context.environment.path)) if system.is_host else None
        self.settings = index_settings(folder, prefix)
        return Uv(platform_for_wheels(self._context), self.settings, self.allowance.scratch, folder)

    def require_index(self) -> None:
        if self.failure:
            raise CannotCheck(self.failure)

    def resolve(self, question: Question) -> list[Release] | None:
        self.require_index()
        try:
            releases = self.uv.resolve(question)
        except IndexUnavailable as error:
            self.failure = str(error)
            raise CannotCheck(self.failure) from None
        self._releases |= {release.pin: release for release in releases or ()}
        return releases

    def has(self, package: Package) -> bool:
        pin = f"{package.key}=={package.version}"
        if pin not in self._on_index:
            question = Question(requirements=[pin], with_dependencies=False)
            self._on_index[pin] = pin in self._releases or self.resolve(question) is not None
        return self._on_index[pin]

    @property
    def relies_on_pips_settings(self) -> bool:
        """Whether uv, left to itself, might not find what was fetched."""
        if self.settings is None:
            return False
        fetched = (self._releases.get(pin) for pins, _ in self._unpacked for pin in pins)
        has_local_wheel = any(release.is_local for release in fetched if release)
        return self.settings.names_an_index or (has_local_wheel and "UV_FIND_LINKS" in self.settings.variables)

    def must_know(self, name: str) -> None:
        """Raises CannotCheck if the index has no wheel of the package at all, as when it is not the right index."""
        if self.resolve(Question(requirements=[name], with_dependencies=False)) is None:
            raise CannotCheck(f"the index has no wheel of {name} for this platform")

    def wheels(self, pins: Sequence[str], bypass_cache: bool = False) -> Unpacked:
        key = tuple(pins), bypass_cache
        if key not in self._unpacked:
            sizes = {release.pin: release.size for release in self._look_up(pins)}
            self.allowance.take(sizes)
            if size := sum(sizes.values()):
                self.allowance.say(f"fetching {', '.join(pins)} ({format_size(size)})")
            try:
                unpacked = self._unpacked[key] = self.uv.fetch(pins, bypass_cache)
            except IndexUnavailable as error:
                raise CannotCheck(str(error)) from None
            if not all(sizes.values()):
                # The index gave no size, so what was unpacked counts.
                files = (path for path in unpacked.prefix.rglob("*") if path.is_file())
                self.allowance.add(" ".join(pins), sum(path.stat().st_size for path in files))
        return self._unpacked[key]

    def transaction(self, command: Sequence[str]) -> Transaction:
        """What a command of conda's would do."""
        if self.allowance.is_offline:
            raise CannotCheck(OFFLINE)
        if not self._context.system.is_host:
            raise CannotCheck(f"{command[0]} can solve only for a prefix that runs on this machine")
        key = tuple(command)
        if key not in self._transactions:
            self.allowance.say(f"asking {command[0]} about {command[-1]}")
            try:
                self._transactions[key] = CondaSolver(command[0], self.allowance.scratch).solve(command[1:])
            except IndexUnavailable as error:
                raise CannotCheck(str(error)) from None
        transaction = self._transactions[key]
        if transaction is None or not transaction.link:
            raise NoSuchRelease(f"{command[0]} finds no way to install it")
        return transaction

    def conda_packages(self, tool: str, transaction: Transaction) -> list[Path]:
        self.allowance.take({build.stem: build.size for build in transaction.link})
        try:
            return CondaSolver(tool, self.allowance.scratch).fetch(transaction)
        except IndexUnavailable as error:
            raise CannotCheck(str(error)) from None

    def _look_up(self, pins: Sequence[str]) -> list[Release]:
        if all(pin in self._releases for pin in pins):
            return [self._releases[pin] for pin in pins]
        releases = self.resolve(Question(requirements=pins, with_dependencies=False))
        if releases is None:
            if len(pins) == 1:
                self.must_know(split_requirement(pins[0])[0])
            raise NoSuchRelease("the index has no wheel of it for this platform")
        return releases
