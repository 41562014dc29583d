"""Which package of Debian has a library. The tables are large, so they are searched as text, and only on request."""

import re
from fnmatch import fnmatchcase
from functools import cache

from envaudit._knowledge.location import read_table, rules_directory
from envaudit._model.text import numbers_in, plain_start

TABLE = "debian-libraries.txt"
DEVELOPMENT_TABLE = "debian-development.txt"  # of the plain names, such as `libzbar.so`
RELEASES = ("11", "12", "13")
ABSENT, AS_BEFORE = "-", '"'
# Ubuntu is taken to have a library if the releases of Debian before and after it both do. The first gives the name.
UBUNTU_BETWEEN = {25: ("13",), 23: ("12", "13"), 21: ("12", "11"), 0: ("11",)}


def debian_packages(library: str, table: str = TABLE) -> dict[str, str]:
    """By release. A package outside main is written with its component, as in `non-free/libunrar5`."""
    text = _text(table)
    start = text.find(f"\n{library} ")
    if start < 0 or library.split() != [library] or not library.startswith("lib"):
        return {}
    _, *cells = text[start + 1 : text.index("\n", start + 1)].split()
    packages, name = {}, ABSENT
    for release, cell in zip(RELEASES, cells, strict=True):
        name = name if cell == AS_BEFORE else cell
        if name != ABSENT:
            packages[release] = name
    return packages


def package_in_release(library: str, system: str, version: str, table: str = TABLE) -> str | None:
    """The package that has the library in a release of Debian or Ubuntu, or else in Debian at large."""
    packages, numbers = debian_packages(library, table), numbers_in(version)
    if system == "debian" and numbers:
        return packages.get(min(RELEASES, key=lambda release: abs(int(release) - numbers[0])))
    # The packages that Debian 13 renamed still answer to their names in Debian 12.
    if system != "ubuntu" or not numbers:
        return packages.get("12") or packages.get("13")
    around = next(releases for first_year, releases in UBUNTU_BETWEEN.items() if numbers[0] >= first_year)
    package = packages.get(around[0]) if all(release in packages for release in around) else None
    for first, old_name, new_name in read_table("ubuntu-packages.txt"):
        if old_name == package and numbers >= numbers_in(first):
            return None if new_name == ABSENT else new_name
    return None if package and "/" in package else package


def debian_libraries_like(glob: str) -> list[str]:
    """The libraries of any release that match, in alphabetical order. Of one name, the newest version is first."""
    names = re.findall(rf"\n({re.escape(plain_start(glob))}\S*) ", _text(TABLE))
    return sorted((name for name in names if fnmatchcase(name, glob)), key=_name_and_age)


def _name_and_age(library: str) -> tuple[str, list[int]]:
    name, _, version = library.partition(".so")
    return name, [-number for number in numbers_in(version)]


@cache
def _text(table: str) -> str:
    return (rules_directory() / "knowledge" / table).read_text(encoding="utf-8")
