"""The libraries in `rules/components/`, together with an organisation's own."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from pathlib import Path

import yaml

from envaudit._knowledge.component_entries import read_library
from envaudit._knowledge.components import Library
from envaudit._knowledge.glob_table import GlobTable
from envaudit._knowledge.location import rules_folder
from envaudit._knowledge.yaml_nodes import LOADER, Node, read_documents

ENTRY_START = "\n  - name: "
FILES = re.compile(r"\n    files: \[(.*)\]")


def known_libraries(own: Sequence[Library]) -> list[Library]:
    return _overridden(_built_in(), own)


def libraries_with_files(own: Sequence[Library], names: Collection[str]) -> dict[str, list[Library]]:
    """For each short file name that is some library's, the libraries whose it may be.

    Parsing the whole table would take a tenth of a scan, so the entries are picked out of its text.
    """
    built_in = []
    for file in table_files():
        for entry in file.read_text(encoding="utf-8").split(ENTRY_START)[1:]:
            listed = FILES.search(entry)
            if listed and _matching(names, listed[1].replace('"', "").split(", ")):
                lists = (Node(str(file), node) for node in yaml.compose_all(ENTRY_START + entry, LOADER))
                built_in += [read_library(node, check=False) for one in lists for node in one.items()]
    found: dict[str, list[Library]] = {}
    for library in _overridden(built_in, own):
        for name in _matching(names, library.files):
            found.setdefault(name, []).append(library)
    return found


def table_files() -> list[Path]:
    return sorted((rules_folder() / "components").glob("*.yaml"))


@cache
def _built_in() -> list[Library]:
    documents = (document for file in table_files() for document in read_documents(file))
    sections = (document.mapping(("version", "components"))["components"] for document in documents)
    return [read_library(node, check=False) for section in sections for node in section.items()]


def _overridden(built_in: Sequence[Library], own: Sequence[Library]) -> list[Library]:
    """An organisation's entry takes the place of a built-in one with its name. Among its own, the first wins."""
    return list({library.name: library for library in [*built_in, *reversed(own)]}.values())


def _matching(names: Collection[str], globs: Iterable[str]) -> list[str]:
    table = GlobTable((glob, True) for glob in globs)
    return list(filter(table.first, names))
