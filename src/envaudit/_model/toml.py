"""Looks into other tools' TOML files, in which anything may be absent or of another type."""

from collections.abc import Mapping
from typing import Any

Table = Mapping[str, Any]


def parse_table(text: str | None) -> Table:
    """A broken file counts as empty. The tool that owns it will say what is wrong."""
    import tomli

    try:
        return tomli.loads(text or "")
    except (ValueError, RecursionError):
        return {}


def subtable(table: Table, *keys: str) -> Table:
    for key in keys:
        inner = table.get(key)
        table = inner if isinstance(inner, dict) else {}
    return table
