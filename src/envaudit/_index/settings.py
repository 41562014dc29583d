"""Passes the user's index settings on to uv, which reads its own but not those of pip, Poetry or PDM."""

import configparser
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from envaudit._index.programs import IndexUnavailable
from envaudit._model.toml import Table, parse_table, subtable

UV_VARIABLES = ("UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")
UV_KEYS = frozenset({"index", "index-url", "extra-index-url", "find-links", "no-index"})
TRUE = ("1", "true", "yes", "on")


class IndexSettings(Struct, frozen=True):
    """Addresses may hold passwords, so they go into variables and never onto a command line."""

    variables: Mapping[str, str] = {}
    flags: tuple[str, ...] = ()

    @property
    def names_an_index(self) -> bool:
        return "UV_DEFAULT_INDEX" in self.variables or "UV_INDEX" in self.variables


def index_settings(project: Path | None = None, prefix: Path | None = None) -> IndexSettings:
    """If uv has been told of an index, that counts alone. Otherwise the project's sources do, and then pip's."""
    folder = project or Path.cwd()
    if any(map(os.environ.get, UV_VARIABLES)) or any(UV_KEYS & table.keys() for table in _uv_tables(folder)):
        return IndexSettings()
    return (_project_sources(project) if project else None) or _from_pip(_pip_settings(prefix))


def _from_pip(pip: Mapping[str, str]) -> IndexSettings:
    # pip passes over a folder that is not there, and uv stops at it.
    links = [os.path.expanduser(link) for link in pip.get("find-links", "").split()]
    variables = {
        "UV_DEFAULT_INDEX": pip.get("index-url", ""),
        "UV_INDEX": " ".join(pip.get("extra-index-url", "").split()),
        "UV_FIND_LINKS": ",".join(link for link in links if "://" in link or os.path.exists(link)),
        "UV_INSECURE_HOST": " ".join(pip.get("trusted-host", "").split()),
        "SSL_CERT_FILE": pip.get("cert", ""),
        "SSL_CLIENT_CERT": pip.get("client-cert", ""),
        "HTTPS_PROXY": pip.get("proxy", ""),
    }
    given = {name: value for name, value in variables.items() if value and name not in os.environ}
    return IndexSettings(given, ("--no-index",) if pip.get("no-index", "").lower() in TRUE else ())


def _pip_settings(prefix: Path | None) -> dict[str, str]:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read(_pip_files(prefix), encoding="utf-8-sig")
    except (configparser.Error, UnicodeDecodeError) as error:
        # Its message quotes the line, which may hold a password.
        raise IndexUnavailable(f"{getattr(error, 'source', 'a pip.conf')} is not valid configuration for pip") from None
    pairs = [pair for section in ("global", "install") if parser.has_section(section) for pair in parser.items(section)]
    pairs += [(name.removeprefix("PIP_"), value) for name, value in os.environ.items() if name.startswith("PIP_")]
    return {name.lower().replace("_", "-"): value.strip() for name, value in pairs}


def _pip_files(prefix: Path | None) -> list[Path]:
    """In pip's order, in which a later file wins."""
    named = os.environ.get("PIP_CONFIG_FILE")
    if named == os.devnull:
        return []
    name = "pip.ini" if os.name == "nt" else "pip.conf"
    system, user = _configuration_folders()
    own = [Path.home() / ".pip", user / "pip", Path.home() / "Library/Application Support/pip"]
    if named and os.path.exists(named):
        own = []
    folders = [system / "xdg/pip", system / "pip", system, *own, *([prefix] if prefix else [])]
    return [*(folder / name for folder in folders), *([Path(named)] if named else [])]


def _uv_tables(folder: Path) -> Iterator[Table]:
    if os.environ.get("UV_NO_CONFIG", "").lower() in TRUE:
        return
    folders = [folder.absolute(), *folder.absolute().parents]
    files = [*(base / "uv/uv.toml" for base in _configuration_folders()), *(base / "uv.toml" for base in folders)]
    if named := os.environ.get("UV_CONFIG_FILE"):
        files.append(Path(named))
    projects = (subtable(_read_toml(base / "pyproject.toml"), "tool", "uv") for base in folders)
    for table in (*map(_read_toml, files), *projects):
        yield table
        yield subtable(table, "pip")


def _project_sources(project: Path) -> IndexSettings | None:
    tools = subtable(_read_toml(project / "pyproject.toml"), "tool")
    listed = (subtable(tools, tool).get("source") for tool in ("poetry", "pdm"))
    sources = [source for found in listed if isinstance(found, list) for source in found if isinstance(source, dict)]
    if not sources:
        return None
    addresses = [(str(source.get("url", "")), source) for source in sources if "url" in source]
    links = [url for url, source in addresses if source.get("type") == "find_links"]
    # PDM's source named `pypi` takes PyPI's place, and so does a primary source in Poetry.
    main = [url for url, source in addresses if source.get("name") == "pypi" or source.get("priority") == "primary"]
    variables = {
        "UV_DEFAULT_INDEX": "".join(main[:1]),
        "UV_INDEX": " ".join(url for url, _ in addresses if url not in links and url not in main[:1]),
        "UV_FIND_LINKS": ",".join(links),
    }
    return IndexSettings({name: value for name, value in variables.items() if value})


def _configuration_folders() -> tuple[Path, Path]:
    """The system's and the user's."""
    if sys.platform == "win32":
        return Path(os.environ.get("PROGRAMDATA", "C:/ProgramData")), Path(os.environ.get("APPDATA", Path.home()))
    return Path("/etc"), Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _read_toml(path: Path) -> Table:
    return parse_table(path.read_text("utf-8-sig", "replace")) if os.access(path, os.R_OK) and path.is_file() else {}
