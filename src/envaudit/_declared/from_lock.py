"""Takes a lock's own versions and files. Nothing is resolved."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from msgspec.structs import replace

from envaudit._declared.index import PYPI, Index
from envaudit._declared.no_wheel import Lack, explained
from envaudit._declared.records import Lock, Locked
from envaudit._declared.selection import Selection
from envaudit._index.programs import IndexUnavailable
from envaudit._index.releases import Download, Question, Release
from envaudit._index.uv import Unpacked
from envaudit._model.declaration import Origin
from envaudit._model.errors import EnvauditError


def select_from_lock(lock: Lock, extras: Collection[str], index: Index) -> Selection:
    destination = index.destination
    packages: dict[str, Locked] = {}
    for package in lock.packages_for(destination, extras):
        if other := packages.get(package.name):
            both = f"{package.name} {other.version} and {package.version}"
            raise EnvauditError(f"{package.line}: the lock would install both {both} on {destination.name}")
        packages[package.name] = package
    best = {package: destination.best_wheel(package.wheels) for package in packages.values()}
    unpacked = _fetch({package: wheel for package, wheel in best.items() if wheel}, index)
    lacking = [package for package, wheel in best.items() if wheel is None and not package.is_from_source]
    lacks = [Lack(_index_of(one.index, index), one.name, one.version, one.wheels, one.has_source) for one in lacking]
    return Selection(
        unpacked=unpacked,
        origins={name: Origin(package.line) for name, package in packages.items()},
        without_wheel=explained(lacks),
        from_source={name: package.line for name, package in packages.items() if package.is_from_source},
    )


def _fetch(wheels: Mapping[Locked, Download], index: Index) -> Unpacked:
    lines = {package.name: package.line for package in wheels}

    def fetch(located: Mapping[Locked, Download]) -> Unpacked:
        releases = [Release(one.name, one.version, (wheel,), index=one.index) for one, wheel in located.items()]
        return index.fetch(releases, lines)

    nameless = {package: wheel for package, wheel in wheels.items() if ":" not in wheel.url}
    located = {**wheels, **_looked_up(nameless, index)}
    try:
        return fetch(located)
    except IndexUnavailable:
        # Behind a mirror, PyPI's own addresses cannot be reached. The hashes show that the files are the same.
        from_pypi = {
            package: wheel
            for package, wheel in wheels.items()
            if package.index in (None, PYPI) and wheel.url.startswith("http")
        }
        if not (index.is_users_own and from_pypi):
            raise
        return fetch({**located, **_looked_up(from_pypi, index)})


def _looked_up(wheels: Mapping[Locked, Download], index: Index) -> dict[Locked, Download]:
    """The wheels, with the addresses that their indexes give for them."""
    by_index: dict[str | None, list[Locked]] = defaultdict(list)
    for package in wheels:
        by_index[package.index].append(package)
    found = {}
    for address, packages in by_index.items():
        own_index, pins = _index_of(address, index), [f"{one.name}=={one.version}" for one in packages]
        addresses = _addresses(own_index.cached(Question(requirements=pins, admits_sources=True)) or ())
        if not all(wheels[package].name in addresses for package in packages):
            addresses = _addresses(own_index.newest(pins).values())
        for package in packages:
            wheel = wheels[package]
            if wheel.name not in addresses:
                raise EnvauditError(f"{package.line}: the index does not have {wheel.name}")
            found[package] = replace(wheel, url=addresses[wheel.name])
    return found


def _addresses(releases: Collection[Release]) -> dict[str, str]:
    return {wheel.name: wheel.url for release in releases for wheel in release.wheels}


def _index_of(address: str | None, index: Index) -> Index:
    return index if address is None or address.rstrip("/") == PYPI else index.at(address)
