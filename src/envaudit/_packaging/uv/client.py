"""The package indexes as `scan` and `fix` use them: the cache first where that cannot matter, and alone if it must."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from envaudit._host.temporary import new_directory_in
from envaudit._model.errors import EnvauditError
from envaudit._model.machine import Machine, PythonBuild
from envaudit._model.source import Line
from envaudit._model.text import format_size, plural
from envaudit._model.urls import without_login
from envaudit._packaging.indexes import FIRST_INDEX, PYPI, Index, IndexSettings
from envaudit._packaging.programs import IndexUnavailable
from envaudit._packaging.releases import Download, Release, Resolution, ResolveRequest
from envaudit._packaging.uv import messages
from envaudit._packaging.uv.command import Unpacked, Uv, UvFailed
from envaudit._packaging.uv_settings import TRUE

PYPI_FILES = "files.pythonhosted.org"
OLDEST_PYTHON = (3, 6)  # that uv knows


class Session(Struct):
    """What all the requests for one target share."""

    scratch: Path
    variables: Mapping[str, str]  # for the programs that are run
    is_offline: bool
    say: Callable[[str], None]
    failures: dict[frozenset[Index], str] = {}  # why only the cache is asked about these indexes by now
    has_relied_on_the_cache: bool = False  # for a request that the index might have answered otherwise
    said: set[str] = set()

    def say_once(self, line: str) -> None:
        if line not in self.said:
            self.said.add(line)
            self.say(line)


class IndexClient:
    """Its methods raise IndexUnavailable if neither the indexes nor the cache can answer."""

    def __init__(self, machine: Machine, settings: IndexSettings, session: Session) -> None:
        self.machine, self.settings, self.session = machine, settings, session
        self.uv = Uv(machine, settings, session.scratch, session.variables)
        self._indexes = frozenset(settings.searched)

    def at(self, *indexes: Index) -> "IndexClient":
        """A client for these indexes, and no other beside them."""
        return IndexClient(self.machine, self.settings.with_indexes(indexes), self.session)

    def for_python(self, python: tuple[int, int]) -> "IndexClient":
        machine = replace(self.machine, python=PythonBuild(max(python, OLDEST_PYTHON)))
        return IndexClient(machine, self.settings, self.session)

    @property
    def failure(self) -> str | None:
        """Once an index has failed, it is not asked again."""
        return self.session.failures.get(self._indexes)

    @property
    def may_use_the_network(self) -> bool:
        """For requests of our own, which must heed the user's settings for uv too."""
        by_variable = self.session.variables.get("UV_OFFLINE", "").lower() in TRUE
        return self._may_ask and not (by_variable or self.settings.options.get("offline"))

    def resolve(self, request: ResolveRequest) -> Resolution:
        if self._may_ask:
            try:
                resolution = self.uv.resolve(request)
            except UvFailed as error:
                self.session.failures[self._indexes] = str(error)
            else:
                if resolution.releases is None:
                    self._raise_if_refused(request, resolution.failure)
                if not messages.needs_the_network(resolution.failure):
                    return resolution
                self.session.is_offline = True  # by the user's settings for uv
        self.session.has_relied_on_the_cache = True
        try:
            resolution = self.uv.resolve(replace(request, offline=True))
        except UvFailed as error:
            raise self._unavailable(error.output) from None
        if messages.needs_the_network(resolution.failure):
            raise self._unavailable(resolution.failure)
        return resolution

    def resolve_from_cache(self, request: ResolveRequest) -> list[Release] | None:
        try:
            return self.uv.resolve(replace(request, offline=True)).releases
        except UvFailed:
            return None

    def newest(self, requirements: Sequence[str], with_files: bool = True) -> dict[str, Release]:
        """The newest release that meets each requirement, whatever files it has. Those without any are left out."""
        if not requirements:
            return {}
        request = ResolveRequest(requirements=requirements, admits_sources=True, with_files=with_files)
        releases = self.resolve(request).releases
        if releases is not None or len(requirements) == 1:
            return {release.name: release for release in releases or ()}
        half = len(requirements) // 2
        return self.newest(requirements[:half], with_files) | self.newest(requirements[half:], with_files)

    def newest_in_cache(self, requirements: Sequence[str], with_files: bool = True) -> dict[str, Release]:
        """Like `newest`, for exact versions or for pages that were just fetched. The index is asked only if need be."""
        request = ResolveRequest(requirements=requirements, admits_sources=True, with_files=with_files)
        releases = self.resolve_from_cache(request) if requirements else None
        if releases is None:
            return self.newest(requirements, with_files)
        return {release.name: release for release in releases}

    def fetch_pins(self, pins: Sequence[str], ties: Mapping[str, Index] = {}, bypass_cache: bool = False) -> Unpacked:
        if bypass_cache:
            own_cache = f"--cache-dir={new_directory_in(self.session.scratch)}"
            return self._fetch(lambda flags: self.uv.unpack_pins(pins, ties, [*flags, own_cache]))
        return self._fetch(lambda flags: self.uv.unpack_pins(pins, ties, flags))

    def fetch_files(
        self, releases: Sequence[Release], hashed_lines: Mapping[str, Line] = {}, is_quiet: bool = False
    ) -> Unpacked:
        """Each release has the one wheel to take. `hashed_lines` say where their hashes come from."""
        if not all(release.wheels for release in releases):  # the cache has answered, for an index without hashes
            if hashed_lines:
                raise IndexUnavailable("the index gives no hashes, so they cannot be compared without asking it")
            return self.fetch_pins([release.pin for release in releases])
        releases = [replace(release, index=self._index_in_cache(release)) for release in releases]

        def unpack(flags: Sequence[str]) -> Unpacked:
            if is_quiet or "--offline" in flags:
                return self.uv.unpack_files(releases, flags, None)
            size = sum(release.size for release in releases)
            total = f" ({format_size(size)} in all)" if size else ""
            self.session.say(f"fetching those of {plural(len(releases), 'wheel')}{total} that are not in uv's cache")
            return self.uv.unpack_files(releases, flags, self._pass_on_download)

        return self._fetch(unpack, {release.name: release.wheels[0] for release in releases}, hashed_lines)

    def compare_hashes(self, key: str, wheel: Download, hashes: Sequence[str], line: Line) -> None:
        """Raises EnvauditError unless one of the hashes is the wheel's."""
        self._fetch(lambda flags: self.uv.compare_hashes(key, wheel, hashes, flags), {key: wheel}, {key: line})

    def _fetch(
        self,
        unpack: Callable[[Sequence[str]], Unpacked],
        wheels: Mapping[str, Download] = {},
        hashed_lines: Mapping[str, Line] = {},
    ) -> Unpacked:
        """What is in the cache needs no request, and exact versions cannot come out differently offline."""
        attempts = [["--offline"], []] if self._may_ask else [["--offline"]]
        for flags in attempts:
            try:
                return unpack(flags)
            except UvFailed as error:
                output = error.output
            if mismatch := messages.hash_mismatch(output):
                key = mismatch.package
                whose = f"{hashed_lines[key]}: the" if key in hashed_lines else "the index's"
                raise EnvauditError(
                    f"{whose} hash of {wheels[key].name if key in wheels else key} is wrong: "
                    f"it should be {mismatch.expected}, and the file's is {mismatch.computed}"
                )
        raise self._unavailable(output)

    def _raise_if_refused(self, request: ResolveRequest, output: str) -> None:
        """uv tells of a refused login only if it is to stop at the first index that has a package."""
        if self.settings.extra and self.settings.strategy != FIRST_INDEX and messages.finds_no_package(output):
            settings = replace(self.settings, strategy=FIRST_INDEX)
            with suppress(UvFailed):
                output = IndexClient(self.machine, settings, self.session).uv.resolve(request).failure
        if refusal := messages.refused_login(output):
            raise IndexUnavailable(refusal)

    @property
    def _may_ask(self) -> bool:
        return not self.session.is_offline and self.failure is None

    def _pass_on_download(self, line: str) -> None:
        if download := messages.download_in(line):
            self.session.say(f"  {download}")

    def _unavailable(self, output: str) -> IndexUnavailable:
        summary = messages.refused_login(output) or messages.summary_of(output)
        if self.session.is_offline:
            return IndexUnavailable(
                f"uv's cache does not have all that is needed, so run it once without --offline; {summary}"
            )
        return IndexUnavailable(f"the packages cannot be fetched; {self.failure or summary}")

    def _index_in_cache(self, release: Release) -> str | None:
        """The index under which uv keeps the wheel, so that it shares the user's cache.

        A lock's word alone is not enough: it could pass another file off as an index's, for later installations too.
        """
        host = urlsplit(release.wheels[0].url).hostname
        if host == PYPI_FILES:
            return PYPI.url.reveal()
        urls = [without_login(index.url.reveal()) for index in self.settings.known]
        on_that_host = [url for url in urls if host and urlsplit(url).hostname == host]
        if len(on_that_host) == 1 and release.index in (None, on_that_host[0]):
            return on_that_host[0]
        return None
