"""The package index as a scan uses it: the cache first where that cannot matter, and the cache alone if it must."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from envaudit._declared.destination import Destination
from envaudit._index.programs import IndexUnavailable
from envaudit._index.releases import Answer, Question, Release
from envaudit._index.settings import IndexSettings
from envaudit._index.uv import Unpacked, Uv, complaint
from envaudit._model.declaration import Line
from envaudit._model.errors import EnvauditError
from envaudit._model.text import format_size, plural

NOT_IN_CACHE = "network was disabled"
HASH_MISMATCH = re.compile(r"Hash mismatch for `([\w.-]+).*?Expected:\s+(\S+).*?Computed:\s+(\S+)", re.DOTALL)
PYPI, PYPI_FILES = "https://pypi.org/simple", "files.pythonhosted.org"


class Session(Struct):
    """What all the requests for one target share."""

    scratch: Path
    project: Path  # the folder whose settings for uv count
    is_offline: bool
    say: Callable[[str], None]
    failure: str | None = None  # why only the cache is asked by now
    has_relied_on_the_cache: bool = False  # for a question that the index might have answered otherwise
    said: set[str] = set()

    def say_once(self, line: str) -> None:
        if line not in self.said:
            self.said.add(line)
            self.say(line)


class Index:
    def __init__(self, destination: Destination, settings: IndexSettings, session: Session) -> None:
        self.destination, self.settings, self.session = destination, settings, session
        self._uv = Uv(destination.for_uv, settings, session.scratch, session.project)

    def at(self, address: str) -> "Index":
        """Another index, and no other beside it."""
        alone = {"UV_DEFAULT_INDEX": address, "UV_INDEX": ""}
        return Index(self.destination, IndexSettings({**self.settings.variables, **alone}), self.session)

    def for_python(self, python: tuple[int, int]) -> "Index":
        """uv knows none before 3.7."""
        return Index(
            replace(self.destination, python=max(python, (3, 7)), free_threaded=False), self.settings, self.session
        )

    @property
    def is_users_own(self) -> bool:
        """Whether the user has named an index or a folder of wheels, such as a mirror."""
        return self._uv.names_an_index

    def cached(self, question: Question) -> list[Release] | None:
        try:
            return self._uv.resolve(replace(question, offline=True))
        except IndexUnavailable:
            return None

    def answer(self, question: Question) -> Answer:
        """Raises IndexUnavailable if neither the index nor the cache can tell."""
        session = self.session
        if not (session.is_offline or session.failure):
            try:
                answer = self._uv.answer(question)
                if NOT_IN_CACHE not in answer.objection:
                    return answer
                session.is_offline = True  # by the user's settings for uv
            except IndexUnavailable as error:
                session.failure = str(error)
        session.has_relied_on_the_cache = True
        try:
            answer = self._uv.answer(replace(question, offline=True))
        except IndexUnavailable as error:
            raise self._unavailable(str(error)) from None
        if NOT_IN_CACHE in answer.objection:
            raise self._unavailable(complaint(answer.objection))
        return answer

    def newest(
        self, requirements: Sequence[str], own_indexes: Mapping[str, str] = {}, with_files: bool = True
    ) -> dict[str, Release]:
        """The newest release that meets each requirement, whatever files it has. Those without any are left out."""
        question = Question(
            requirements=requirements, admits_sources=True, with_files=with_files, own_indexes=own_indexes
        )
        releases = self.answer(question).releases if requirements else []
        if releases is not None or len(requirements) == 1:
            return {release.name: release for release in releases or ()}
        half = len(requirements) // 2
        first, second = (
            self.newest(part, own_indexes, with_files) for part in (requirements[:half], requirements[half:])
        )
        return first | second

    def newest_once_resolved(self, requirements: Sequence[str], own_indexes: Mapping[str, str]) -> dict[str, Release]:
        """Like `newest`, without the files, for packages whose pages a resolution has just put into the cache."""
        question = Question(requirements=requirements, admits_sources=True, with_files=False, own_indexes=own_indexes)
        releases = self.cached(question) if requirements else []
        if releases is None:
            return self.newest(requirements, own_indexes, with_files=False)
        return {release.name: release for release in releases}

    def fetch(self, releases: Sequence[Release], lines: Mapping[str, Line]) -> Unpacked:
        """Each release has the one wheel to take. `lines` say where their hashes come from."""
        if not all(release.wheels for release in releases):  # the cache has answered, for an index without hashes
            if lines:
                raise self._unavailable("the index gives no hashes, so they cannot be compared")
            return self._uv.fetch([release.pin for release in releases], offline=True)
        releases = [replace(release, index=self._home_of(release)) for release in releases]
        try:
            return self._uv.fetch_files(releases, offline=True, listen=lambda line: None)
        except IndexUnavailable as error:
            output = str(error)
        if not (self.session.is_offline or self.session.failure or HASH_MISMATCH.search(output)):
            size = sum(release.size for release in releases)
            total = f" ({format_size(size)} in all)" if size else ""
            self.session.say(f"fetching those of {plural(len(releases), 'wheel')}{total} that are not in uv's cache")
            try:
                return self._uv.fetch_files(releases, offline=False, listen=self._pass_on_downloads)
            except IndexUnavailable as error:
                output = str(error)
        if mismatch := HASH_MISMATCH.search(output):
            name, stated, computed = mismatch.groups()
            wheel = next((release.wheels[0].name for release in releases if release.name == name), name)
            source = f"{lines[name]}: the" if name in lines else "the index's"
            raise EnvauditError(
                f"{source} hash of {wheel} is wrong: it should be {stated}, and the file's is {computed}"
            )
        raise self._unavailable(complaint(output))

    def _pass_on_downloads(self, line: str) -> None:
        if line.startswith("Downloading "):
            self.session.say(f"  {line.removeprefix('Downloading ')}")

    def _unavailable(self, uv_says: str) -> IndexUnavailable:
        if self.session.is_offline:
            return IndexUnavailable(
                f"no index may be asked, and uv's cache does not have all that is needed; {uv_says}"
            )
        return IndexUnavailable(f"the packages cannot be fetched; {self.session.failure or uv_says}")

    def _home_of(self, release: Release) -> str | None:
        """The index under which uv keeps the wheel, so that it shares the user's cache.

        A lock's word alone is not enough: it could pass another file off as an index's, for later installations too.
        """
        host = urlsplit(release.wheels[0].url).hostname
        if host == PYPI_FILES:
            return PYPI
        on_that_host = [address for address in self._uv.index_addresses if host and urlsplit(address).hostname == host]
        is_only_one = len(on_that_host) == 1 and release.index in (None, on_that_host[0])
        return on_that_host[0] if is_only_one else None
