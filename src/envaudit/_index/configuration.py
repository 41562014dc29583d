"""uv's own settings, cut down to those that say where packages are and which to choose.

uv is never left to read them itself. A project's files are not trusted, and a `no-binary` in any of them would
overrule `--only-binary`, so that uv would run a package's build.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from envaudit._model.toml import Table, parse_table, subtable

TRUE = ("1", "true", "yes", "on")
INDEX_KEYS = frozenset({"index", "index-url", "extra-index-url", "find-links", "no-index"})
ACCESS_KEYS = INDEX_KEYS | {
    "allow-insecure-host",
    "http-proxy",
    "https-proxy",
    "index-strategy",
    "keyring-provider",
    "native-tls",
    "no-proxy",
    "offline",
    "system-certs",
}
# These change what packages require, which holds only for the project that says so.
PROJECT_KEYS = frozenset(
    {"constraint-dependencies", "dependency-metadata", "exclude-dependencies", "override-dependencies"}
)
CHOICE_KEYS = PROJECT_KEYS | {"exclude-newer", "exclude-newer-package", "prerelease"}
PLACE_KEYS = ("cache-dir", "extra-index-url", "find-links", "index", "index-url", "url")


def uv_configuration(project: Path) -> dict[str, Any]:
    """The files that uv would read for this folder, as one. Lists are joined, and else the nearest file wins."""
    merged: dict[str, Any] = {}
    for folder, table, keys in _tables(project.absolute()):
        for section in (subtable(table, "pip"), table):
            for key in keys & section.keys():
                value = _with_absolute_paths(key, section[key], folder)
                if isinstance(value, list) and isinstance(merged.get(key), list):
                    merged[key] = merged[key] + value
                merged.setdefault(key, value)
    if isinstance(merged.get("index"), list):
        merged["index"] = _without_overruled(merged["index"])
    return merged


def configuration_folders() -> tuple[Path, Path]:
    """The system's and the user's."""
    if sys.platform == "win32":
        return Path(os.environ.get("PROGRAMDATA", "C:/ProgramData")), Path(os.environ.get("APPDATA", Path.home()))
    return Path("/etc"), Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def read_toml(path: Path) -> Table:
    return parse_table(path.read_text("utf-8-sig", "replace")) if os.access(path, os.R_OK) and path.is_file() else {}


def _tables(project: Path) -> Iterator[tuple[Path, Table, frozenset[str]]]:
    """The folder and the content of each file, the nearest first, with the keys that it may set."""
    projects_keys = ACCESS_KEYS | CHOICE_KEYS
    users_keys = projects_keys | {"cache-dir"}  # only the user says where uv may write
    if named := os.environ.get("UV_CONFIG_FILE"):
        yield Path(named).absolute().parent, read_toml(Path(named)), users_keys
    elif os.environ.get("UV_NO_CONFIG", "").lower() not in TRUE:
        for folder in (project, *project.parents):
            tables = [read_toml(folder / "uv.toml"), subtable(read_toml(folder / "pyproject.toml"), "tool", "uv")]
            # A member of a workspace may have sources of its own, and still takes the settings from above.
            if any(table.keys() - {"sources", "package"} for table in tables):
                yield from ((folder, table, projects_keys) for table in tables)
                break
        for folder in reversed(configuration_folders()):
            yield folder / "uv", read_toml(folder / "uv/uv.toml"), users_keys


def _with_absolute_paths(key: str, value: Any, folder: Path) -> Any:
    if key not in PLACE_KEYS:
        return value
    if isinstance(value, list):
        return [_with_absolute_paths(key, item, folder) for item in value]
    if isinstance(value, dict):
        return {name: _with_absolute_paths(name, item, folder) for name, item in value.items()}
    return str(folder / value) if isinstance(value, str) and "://" not in value else value


def _without_overruled(indexes: list[Any]) -> list[Table]:
    """One file may not have two indexes of one name, or two that are the default."""
    kept: list[Table] = []
    for index in (index for index in indexes if isinstance(index, dict)):
        roles = [key for key in ("name", "default") if index.get(key)]
        if not any(earlier.get(role) == index[role] for earlier in kept for role in roles):
            kept.append(index)
    return kept
