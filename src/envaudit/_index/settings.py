"""Passes the user's index settings on to uv, which reads its own but not those of pip, Poetry or PDM."""

import configparser
import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from envaudit._index.configuration import INDEX_KEYS, TRUE, configuration_folders, read_toml, uv_configuration
from envaudit._index.programs import IndexUnavailable
from envaudit._model.toml import subtable

UV_VARIABLES = ("UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")


class IndexSettings(Struct, frozen=True):
    """Addresses may hold passwords, so they go into variables and never onto a command line."""

    variables: Mapping[str, str] = {}
    flags: tuple[str, ...] = ()
    is_for_the_project: bool = True  # so its constraints and overrides count

    @property
    def names_an_index(self) -> bool:
        return "UV_DEFAULT_INDEX" in self.variables or "UV_INDEX" in self.variables


def index_settings(project: Path | None = None, prefix: Path | None = None, with_sources: bool = True) -> IndexSettings:
    """If uv has been told of an index, that counts alone. Otherwise the project's sources do, and then pip's."""
    folder = project or Path.cwd()
    if any(map(os.environ.get, UV_VARIABLES)) or INDEX_KEYS & uv_configuration(folder).keys():
        return IndexSettings()
    return (_project_sources(project) if project and with_sources else None) or _from_pip(_pip_settings(prefix))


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
    system, user = configuration_folders()
    own = [Path.home() / ".pip", user / "pip", Path.home() / "Library/Application Support/pip"]
    if named and os.path.exists(named):
        own = []
    folders = [system / "xdg/pip", system / "pip", system, *own, *([prefix] if prefix else [])]
    return [*(folder / name for folder in folders), *([Path(named)] if named else [])]


def _project_sources(project: Path) -> IndexSettings | None:
    tools = subtable(read_toml(project / "pyproject.toml"), "tool")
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
