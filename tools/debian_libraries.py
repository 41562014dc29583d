"""Writes the tables rules/knowledge/debian-*.txt from Debian's archive: `python -m tools.debian_libraries DIRECTORY`.

apt fetches and verifies the indexes into DIRECTORY, so this needs a Debian host.
"""

import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import partial
from itertools import pairwise
from pathlib import Path

import yaml

from envaudit._knowledge.debian_libraries import ABSENT, AS_BEFORE, DEVELOPMENT_TABLE, RELEASES, TABLE
from envaudit._knowledge.location import rules_directory
from envaudit._packaging.distro.archive import stanzas
from envaudit._packaging.distro.archives import CODENAMES
from tools.base_images.debian import Archive

COMPONENTS = ("main", "contrib", "non-free")
# The loader's default directories, and those whose libraries update-alternatives links into them.
ON_THE_PATH = re.compile(
    r"(?:usr/)?lib/(?:x86_64-linux-gnu/(?:(?:blas|lapack|openblas-pthread)/)?)?(lib[^/\s]*\.so(?:\.\d[^/\s]*)?)\s+(\S+)"
)
HEADER = f"""\
# Written by tools/debian_libraries.py from Debian's archive for amd64. Do not edit it.
# Each line has a library, and the {{kind}} package that has it in Debian {", ".join(RELEASES)}.
# {ABSENT} means that there is none, and {AS_BEFORE} repeats the column before.
# A package outside main has its component before it.
"""
INFERRED = "# The lists of files of Debian {} could not be verified, so its column is inferred from names.\n"
Packages = Mapping[str, Mapping[str, str]]


def main() -> None:
    well_known = _well_known_libraries()
    header, runtime, development = HEADER, [], []
    for release in RELEASES:
        suite = CODENAMES["debian"][release]
        open_archive = partial(Archive, Path(sys.argv[1]).absolute() / suite, suite, "x86_64", COMPONENTS)
        try:
            archive = open_archive(with_contents=True)
        except subprocess.CalledProcessError:
            archive = open_archive()
            packages = _packages(archive)
            holders = list(_inferred_holders(archive, packages, runtime[-1] | development[-1], well_known))
            header += INFERRED.format(release)
        else:
            packages = _packages(archive)
            holders = [pair for file in archive.indexes("Contents") for pair in _libraries_in(_text(file))]
        chosen = _chosen_packages(holders, packages)
        development.append({library: name for library, name in chosen.items() if _is_a_link(library, name, well_known)})
        runtime.append({library: name for library, name in chosen.items() if library not in development[-1]})
    _write(TABLE, header.format(kind="runtime"), runtime)
    _write(DEVELOPMENT_TABLE, header.format(kind="development"), development)


def _write(table: str, header: str, columns: list[dict[str, str]]) -> None:
    lines = []
    for library in sorted(set().union(*columns)):
        names = [column.get(library, ABSENT) for column in columns]
        later = [AS_BEFORE if name == before != ABSENT else name for before, name in pairwise(names)]
        lines.append(" ".join([library, names[0], *later]) + "\n")
    (rules_directory() / "knowledge" / table).write_text(header + "".join(lines))


def _packages(archive: Archive) -> Packages:
    return {fields["Package"]: fields for file in archive.indexes("Packages") for fields in stanzas(_text(file))}


def _inferred_holders(
    archive: Archive, packages: Packages, before: Mapping[str, str], well_known: list[str]
) -> Iterator[tuple[str, str]]:
    """Debian's policy names a library's package after its soname, and renames the package when that changes."""
    current_names = {name: name for name in packages}
    for name, fields in packages.items():
        if "t64" in name:  # renamed for the 64-bit time_t, with the same soname
            for provided in re.findall(r"(?:^|, )([^\s,]+)", fields.get("Provides", "")):
                current_names.setdefault(provided, name)
    old_names = {library: name.rpartition("/")[2] for library, name in before.items()}
    carried_over = {current_names.get(name) for name in old_names.values()}
    new_by_stem = defaultdict(list)
    for name, fields in packages.items():
        if name not in carried_over and fields["Architecture"] != "all":
            new_by_stem[_stem(name)].append(name)

    # What has taken the place of a well-known library's package is opened, so that nothing about it is inferred.
    opened = set()
    for library, old_name in old_names.items():
        if old_name in current_names:
            yield library, current_names[old_name]
        elif any(fnmatchcase(library, glob) for glob in [*well_known, "libpython3*"]):
            opened.update(new_by_stem[_stem(old_name)])
    for name in sorted(opened):
        yield from _libraries_in("\n".join(f"{path} {name}" for path in archive.files_of(name)))
    for names in new_by_stem.values():
        for name in set(names) - opened:
            match = re.fullmatch(r"(lib.*?)-?(\d+)", name.removesuffix("t64"))
            if match and not match[1].endswith(".") and packages[name].get("Section", "").endswith("libs"):
                yield f"{match[1]}.so.{match[2]}", name


def _stem(package: str) -> str:
    return re.sub(r"[\d.-]", "", package.removesuffix("t64"))


def _well_known_libraries() -> list[str]:
    table = yaml.safe_load((rules_directory() / "knowledge/system-libraries.yaml").read_text())
    return [entry["library"] for entry in table["system-libraries"] if "advice" not in entry]


def _chosen_packages(pairs: Iterable[tuple[str, str]], packages: Packages) -> dict[str, str]:
    holders = defaultdict(set)
    for library, name in pairs:
        if name in packages:
            holders[library].add(name)

    dependents = Counter(name for fields in packages.values() for name in _dependencies(fields))

    def cost(name: str) -> tuple[int, bool, int, int, str]:
        """Packages with one library conflict, as libelogind0 does with libsystemd0. So the usual one goes first."""
        component = COMPONENTS.index(_component(packages[name]))
        return component, name.endswith("-dev"), -dependents[name], _size_with_dependencies(name, packages), name

    chosen = {}
    for library in holders.keys() - _full_versions(holders):
        name = min(holders[library], key=cost) if len(holders[library]) > 1 else min(holders[library])
        component = _component(packages[name])
        chosen[library] = name if component == "main" else f"{component}/{name}"
    return chosen


def _is_a_link(library: str, package: str, well_known: list[str]) -> bool:
    """A wheel that links `libtorch.so` wants PyTorch's own, and not the link in a development package."""
    is_for_building = package.endswith("-dev") and library.endswith(".so")
    return is_for_building and not any(fnmatchcase(library, glob) for glob in well_known)


def _libraries_in(contents: str) -> Iterator[tuple[str, str]]:
    for line in contents.splitlines():
        if ".so" in line and (match := ON_THE_PATH.fullmatch(line)):
            yield from ((match[1], place.rpartition("/")[2]) for place in match[2].split(","))


def _full_versions(libraries: Mapping[str, object]) -> set[str]:
    """Names such as `libz.so.1.2.13`, which nothing asks for: a shorter one has a version too, and none is longer.

    One with only two numbers may be a soname all the same, as `libpython3.11.so.1.0` is.
    """
    extended, extending = set(), set()
    for library in libraries:
        shorter = library
        while ".so." in (shorter := shorter.rpartition(".")[0]):
            if shorter in libraries:
                extended.add(shorter)
                extending.add(library)
    return {library for library in extending - extended if library.partition(".so.")[2].count(".") > 1}


def _size_with_dependencies(name: str, packages: Packages) -> int:
    closure = [name]
    for member in closure:
        for needed in _dependencies(packages[member]):
            if needed in packages and needed not in closure:
                closure.append(needed)
    return sum(int(packages[member].get("Installed-Size", 0)) for member in closure)


def _dependencies(package: Mapping[str, str]) -> list[str]:
    """The first of each set of alternatives."""
    return [re.split(r"[\s:|]", relation.strip())[0] for relation in package.get("Depends", "").split(",")]


def _component(package: Mapping[str, str]) -> str:
    return package["Filename"].split("/")[1]


def _text(index: Path) -> str:
    command = ["/usr/lib/apt/apt-helper", "cat-file", index]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.decode(errors="replace")


if __name__ == "__main__":
    main()
