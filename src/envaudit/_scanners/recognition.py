"""Recognises what kind of thing a path is, and finds the environments below a folder."""

import posixpath
from collections.abc import Callable, Mapping

from envaudit._model.target_kind import TargetKind
from envaudit._model.tree import Kind, Tree
from envaudit._scanners.folder import scan_folder
from envaudit._scanners.java import javacpp_cache
from envaudit._scanners.java.runtimes import is_java_home
from envaudit._scanners.listing import TargetListing
from envaudit._scanners.python import conda, prefix, site_folder, venv
from envaudit._scanners.walk import walk

Version = tuple[int, int]
Scanner = Callable[[Tree, str, Version | None], TargetListing]

SCANNERS: list[tuple[Callable[[Tree, str, list[str]], bool], Scanner]] = [
    (conda.is_conda, conda.scan_conda),
    (venv.is_venv, venv.scan_venv),
    (javacpp_cache.is_javacpp_cache, javacpp_cache.scan_javacpp_cache),
    (site_folder.is_site, site_folder.scan_site),
    (prefix.is_prefix, prefix.scan_prefix),
]
SEEMS_A_ROOTFS = "its own system libraries: it looks like a root file system, so scan it with --root"
KERNEL_FOLDERS = ("/proc", "/sys", "/dev")
# Caches of packages that are not installed, and the JVMs' own jars.
NOT_SEARCHED = ("/.cache", "/var/cache", "/.m2", "/.gradle", "/.conda/pkgs", "/usr/lib/jvm")


def list_target(tree: Tree, path: str, version: Version | None) -> list[TargetListing]:
    """One survey, or several for a plain folder that has environments inside it."""
    scan = _scanner_for(tree, path, tree.names(path))
    listings = [scan(tree, path, version)] if scan else _list_folder(tree, path, version)
    if "os-release" in tree.names(posixpath.join(path, "etc")):
        listings[0].unchecked.append(SEEMS_A_ROOTFS)
    return listings


def _list_folder(tree: Tree, path: str, version: Version | None) -> list[TargetListing]:
    inner: list[TargetListing] = []

    def is_environment(folder: str, entries: Mapping[str, Kind]) -> bool:
        if scan := _scanner_for(tree, folder, list(entries)):
            inner.append(scan(tree, folder, version))
        return scan is not None

    return [scan_folder(tree, path, is_environment), *inner]


def list_rootfs(tree: Tree, version: Version | None) -> list[TargetListing]:
    """Every environment, folder of jars and added Java runtime in a root. The rest is its distribution's care."""
    listings: list[TargetListing] = []
    unchecked: list[str] = []

    def is_done(folder: str, entries: Mapping[str, Kind]) -> bool:
        if folder in KERNEL_FOLDERS or folder.endswith(NOT_SEARCHED):
            return True
        if any(listing.kind is TargetKind.PREFIX and folder in listing.import_folders for listing in listings):
            return True
        scan = _scanner_for(tree, folder, list(entries))
        if scan is None and "release" in entries and is_java_home(tree, folder):
            listings.append(scan_folder(tree, folder))
            return True
        if scan is None:
            return False
        listing = scan(tree, folder, version)
        is_covered = any(
            other.python and set(listing.import_folders) <= set(other.import_folders) for other in listings
        )
        if not (is_covered and scan is prefix.scan_prefix):
            listings.append(listing)
        if scan is conda.scan_conda:
            paths = (f"{folder}/envs/{name}" for name in tree.names(f"{folder}/envs"))
            listings.extend(scan(tree, path, version) for path in paths if conda.is_conda(tree, path, tree.names(path)))
        return scan is not prefix.scan_prefix  # which may be /usr, with much else below it

    for folder, entries in walk(tree, "/", unchecked, is_done):
        if jars := [posixpath.join(folder or "/", name) for name in sorted(entries) if name.endswith((".jar", ".war"))]:
            listings.append(TargetListing(TargetKind.JARS, folder or "/", paths=jars, user_supplied=True))
    if listings:
        listings[0].unchecked += unchecked
    return sorted(listings, key=lambda listing: listing.path)


def _scanner_for(tree: Tree, path: str, names: list[str]) -> Scanner | None:
    return next((scan for recognises, scan in SCANNERS if recognises(tree, path, names)), None)
