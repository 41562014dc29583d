"""What only a publisher can know: variants of wheels, Maven classifiers, and who ships libraries."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from envaudit._knowledge.location import read_table

VariantKind = Literal["headless", "bundled", "baseline", "baseline-add-on"]


class Variant(Struct, frozen=True):
    name: str
    refused_calls: Sequence[str]


def variant_of(key: str, kind: VariantKind) -> Variant | None:
    for original, name, its_kind, *refused_calls in read_table("variants.txt"):
        if (original, its_kind) == (key, kind):
            return Variant(name, refused_calls)
    return None


def successor_of(key: str) -> str | None:
    return next((name for original, name in read_table("successors.txt") if original == key), None)


def index_of_local_build(key: str, label: str) -> str | None:
    """Where a version such as `2.5.1+cpu` is published."""
    rows = (row for row in read_table("local-version-indexes.txt") if key in row[1:])
    return next((row[0] + label for row in rows if label.replace(".", "").isalnum()), None)


def libraries_once_built(key: str) -> list[str]:
    """The sonames that a package without wheels was seen to link."""
    return next((row[2:] for row in read_table("source-builds.txt") if row[0] == key), [])


def is_gui_library(name: str) -> bool:
    return any(name.startswith(tuple(row)) for row in read_table("gui-libraries.txt"))


def brings_no_library(key: str) -> bool:
    return any(key in row for row in read_table("self-contained-packages.txt"))


def classifier_for(group: str | None, platform: str) -> str | None:
    return next((row[2] for row in read_table("maven-classifiers.txt") if row[:2] == [group, platform]), None)


def known_groups() -> list[str]:
    return sorted({row[0] for row in read_table("maven-classifiers.txt")})
