"""Recognises what kind of thing a path is, and finds the environments below a folder."""

from collections.abc import Callable, Mapping

from envaudit._model.environment import is_within
from envaudit._model.tree import Kind, Tree
from envaudit._scanners.bundles import pyinstaller
from envaudit._scanners.bundles.candidates import packed_among
from envaudit._scanners.folder import scan_folder
from envaudit._scanners.java import javacpp_cache
from envaudit._scanners.listing import TargetListing
from envaudit._scanners.machine import is_rootfs
from envaudit._scanners.other_hosts import without_node_modules
from envaudit._scanners.python import conda, prefix, site_folder, venv
from envaudit._scanners.python.unlisted import scan_unlisted_site, unlisted_sites

Version = tuple[int, int]
Scanner = Callable[[Tree, str, Version | None], TargetListing]

SCANNERS: list[tuple[Callable[[Tree, str, list[str]], bool], Scanner]] = [
    (conda.is_conda, conda.scan_conda),
    (venv.is_venv, venv.scan_venv),
    (javacpp_cache.is_javacpp_cache, javacpp_cache.scan_javacpp_cache),
    (pyinstaller.is_pyinstaller, pyinstaller.scan_pyinstaller),
    (site_folder.is_site, site_folder.scan_site),
    (prefix.is_prefix, prefix.scan_prefix),
]


def list_target(tree: Tree, path: str, version: Version | None) -> list[TargetListing]:
    """One listing, or several for a plain folder that has environments inside it."""
    scan = scanner_for(tree, path, tree.names(path))
    return [scan(tree, path, version)] if scan else _list_folder(tree, path, version)


def _list_folder(tree: Tree, path: str, version: Version | None) -> list[TargetListing]:
    inner: list[TargetListing] = []
    roots: list[str] = []
    pexes: list[str] = []

    def is_taken(folder: str, entries: Mapping[str, Kind]) -> bool:
        if "etc" in entries and is_rootfs(tree, folder):
            roots.append(f"{tree.spell(folder)} is a root file system, which is audited only when it is named")
        elif "PEX-INFO" in entries:
            pexes.append(folder)
        elif scan := scanner_for(tree, folder, list(entries)):
            inner.append(scan(tree, folder, version))
        else:
            return False
        return True

    own = scan_folder(tree, path, is_taken)
    if not tree.is_folder(path):
        return [own]
    own.unchecked += roots
    own.paths = without_node_modules(path, own.paths, own.unchecked)
    sites = [scan_unlisted_site(tree, site) for site in unlisted_sites(tree, own.paths) if is_within(site, path)]
    in_sites = {file for site in sites for file in site.paths}
    own.paths = [file for file in own.paths if file not in in_sites]
    own.packed = [*pexes, *packed_among(tree, own.paths)]
    return [own, *sites, *inner]


def scanner_for(tree: Tree, path: str, names: list[str]) -> Scanner | None:
    return next((scan for recognises, scan in SCANNERS if recognises(tree, path, names)), None)
