"""Reads the sections of a rule file that extend what the built-in rules know."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from envaudit._knowledge.facts import Embedded, Family, Framework, Knowledge, SystemLibrary
from envaudit._knowledge.yaml_nodes import Node

if TYPE_CHECKING:
    from envaudit._knowledge.components import Library

SECTIONS = ("frameworks", "drivers", "families", "system-libraries", "components")
MANAGERS = ("apt", "dnf", "apk", "conda", "brew", "advice")


def read_knowledge(sections: Mapping[str, Node]) -> Knowledge:
    def entries(name: str) -> list[Node]:
        return sections[name].items() if name in sections else []

    return Knowledge(
        tuple(map(_framework, entries("frameworks"))),
        tuple(node.text() for node in entries("drivers")),
        tuple(map(_family, entries("families"))),
        tuple(map(_system_library, entries("system-libraries"))),
        tuple(map(_component, entries("components"))),
    )


def _component(node: Node) -> "Library":
    from envaudit._knowledge.component_entries import read_library

    return read_library(node, check=True)


def _texts(keys: Mapping[str, Node], name: str) -> tuple[str, ...]:
    return tuple(item.text() for item in keys[name].items()) if name in keys else ()


def _text(keys: Mapping[str, Node], name: str) -> str | None:
    return keys[name].text().strip() if name in keys else None


def _framework(node: Node) -> Framework:
    keys = node.mapping(("name", "twins", "same-version", "build-flags"), required=["name"])
    return Framework(
        keys["name"].text(), _texts(keys, "twins"), _texts(keys, "same-version"), _text(keys, "build-flags")
    )


def _family(node: Node) -> Family:
    keys = node.mapping(("name", "libraries", "single", "platforms", "embedded"), required=["name", "libraries"])
    return Family(
        keys["name"].text(),
        _texts(keys, "libraries"),
        _text(keys, "single"),
        _texts(keys, "platforms") or ("*",),
        _embedded(keys["embedded"]) if "embedded" in keys else None,
    )


def _embedded(node: Node) -> Embedded:
    names = ("symbol", "version-prefixes", "version-pattern")
    keys = node.mapping(names, required=names)
    pattern = keys["version-pattern"]
    try:
        re.compile(pattern.text())
    except (re.error, OverflowError) as error:
        pattern.fail(f"bad regex {pattern.text()!r}: {error}")
    return Embedded(keys["symbol"].text(), _texts(keys, "version-prefixes"), pattern.text())


def _system_library(node: Node) -> SystemLibrary:
    keys = node.mapping(("library", "folders", *MANAGERS), required=["library"])
    named = {name: _text(keys, name) for name in MANAGERS}
    return SystemLibrary(keys["library"].text(), folders=_texts(keys, "folders"), **named)
