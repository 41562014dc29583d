"""The files through which uv is asked, and answers."""

import os
import re
import zipfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import tomli
import tomli_w
from msgspec.structs import replace
from packaging.requirements import InvalidRequirement, Requirement

from envaudit._index.addresses import ARCHIVES, is_wheel_address
from envaudit._index.programs import IndexUnavailable
from envaudit._index.releases import Download, Release
from envaudit._model.package import normalise

PIN = re.compile(r"^([\w.-]+)==([^\s;]+)", re.MULTILINE)


def write_toml(path: Path, table: dict[str, Any]) -> str:
    path.write_text(tomli_w.dumps(table), encoding="utf-8")
    return str(path)


def write_list(path: Path, lines: Collection[str]) -> str:
    path.write_text("".join(f"{plain_requirement(line)}\n" for line in lines), encoding="utf-8")
    return str(path)


def plain_requirement(requirement: str) -> str:
    """Names and versions come from the target. An option, or the address of any source, could have uv run a build."""
    with suppress(InvalidRequirement):
        url = Requirement(requirement).url
        if requirement.isprintable() and (is_wheel_address(url) if url else not requirement.endswith(ARCHIVES)):
            return requirement
    raise IndexUnavailable(f"{requirement!r} is no requirement that an index could answer")


def name_in(requirement: str) -> str:
    return normalise(Requirement(requirement).name)


def lock_entry(release: Release) -> dict[str, Any]:
    (wheel,) = release.wheels
    entry = {"name": release.name, "version": release.version, "wheels": [{"url": wheel.url, "hashes": wheel.hashes}]}
    return entry | ({"index": release.index} if release.index else {})


def write_stand_ins(folder: Path, releases: Collection[tuple[str, str]]) -> str:
    for name, version in releases:
        stem = f"{name.replace('-', '_')}-{version}"
        info = f"{stem}.dist-info"
        with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")
    return str(folder)


def releases_in(lock: Path) -> list[Release] | None:
    try:
        releases = msgspec.convert(tomli.loads(lock.read_text("utf-8")).get("packages", []), list[Release])
    except msgspec.ValidationError:
        return None  # the user's settings take a package from a folder or a repository, so it has no version

    def with_address(wheel: Download) -> Download:
        return replace(wheel, url=Path(os.path.abspath(lock.parent / wheel.path)).as_uri()) if wheel.path else wheel

    return [
        replace(release, wheels=tuple(map(with_address, [release.archive] if release.archive else release.wheels)))
        for release in releases
    ]


def pins_in(file: Path) -> list[Release]:
    return [Release(name, version) for name, version in PIN.findall(file.read_text("utf-8"))]
