"""Fetches and reads a source distribution. uv cannot help, since it fetches one only to build it."""

import base64
import hashlib
import posixpath
import tarfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path
from typing import IO

from envaudit._host.temporary import new_directory_in
from envaudit._model.text import format_size
from envaudit._model.urls import redact
from envaudit._packaging.http import open_url
from envaudit._packaging.programs import IndexUnavailable
from envaudit._packaging.releases import Download
from envaudit._packaging.uv.client import IndexClient

MAX_UNPACKED_SIZE = 1 << 30
MAX_MEMBERS = 100_000
LARGEST_PYTHON_FILE = 32 << 20


class UnreadableSdist(IndexUnavailable):
    pass


def fetch_sdist(sdist: Download, client: IndexClient, limit: int = MAX_UNPACKED_SIZE) -> Path:
    """Into the session's scratch directory."""
    if client.session.is_offline and not sdist.url.startswith("file:"):
        raise IndexUnavailable(f"no index may be asked for {sdist.name}")
    too_large = UnreadableSdist(f"{sdist.name} is larger than {format_size(limit)}")
    if sdist.size > limit:
        raise too_large
    path = new_directory_in(client.session.scratch) / "sdist"
    try:
        with open_url(sdist.url, client.settings) as response, path.open("wb") as file:
            while chunk := response.read(1 << 20):
                file.write(chunk)
                if file.tell() > limit:
                    raise too_large
    except (OSError, ValueError, HTTPException) as error:
        raise UnreadableSdist(f"{sdist.name} cannot be fetched ({redact(str(error))})") from None
    return path


def sdist_files(sdist: Path, largest: int) -> Iterator[tuple[str, bytes]]:
    """Each file by its path below the top directory, with at most `largest` bytes of it. Raises UnreadableSdist."""
    total = 0
    try:
        for count, (name, size, file) in enumerate(_members(sdist)):
            total += size
            if total > MAX_UNPACKED_SIZE or count > MAX_MEMBERS:
                raise UnreadableSdist("its source archive is too large to read")
            parts = posixpath.normpath(name).split("/")[1:]
            if file and parts and ".." not in parts and name.isprintable():
                yield "/".join(parts), file.read(largest)
    except (OSError, ValueError, EOFError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, zlib.error) as error:
        raise UnreadableSdist(f"its source archive cannot be read ({error})") from None


def python_file_hashes(sdist: Path) -> dict[str, set[str]]:
    """For each name of a Python file, the hashes of the files of that name."""
    hashes: dict[str, set[str]] = defaultdict(set)
    for path, content in sdist_files(sdist, LARGEST_PYTHON_FILE):
        if path.endswith(".py"):
            hashes[posixpath.basename(path)].add(record_hash(content))
    return dict(hashes)


def record_hash(content: bytes) -> str:
    return as_in_a_record(hashlib.sha256(content).digest())


def as_in_a_record(sha256: bytes) -> str:
    return "sha256=" + base64.urlsafe_b64encode(sha256).decode().rstrip("=")


def _members(sdist: Path) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    """The name, the size and, for a regular file, the content. Older source distributions may be zips."""
    if zipfile.is_zipfile(sdist):
        with zipfile.ZipFile(sdist) as zipped:
            for entry in zipped.infolist():
                yield entry.filename, entry.file_size, None if entry.is_dir() else zipped.open(entry)
    else:
        with tarfile.open(sdist, "r|*") as archive:
            for member in archive:
                yield member.name, member.size, archive.extractfile(member) if member.isfile() else None
