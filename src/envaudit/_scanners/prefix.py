"""A Python installation that is neither a venv nor a conda prefix, or one site-packages folder."""

import posixpath

from msgspec.structs import replace

from envaudit._model.environment import Python
from envaudit._model.tree import Tree
from envaudit._scanners import site_packages
from envaudit._scanners.python_layout import read_python, site_folders, standard_library_folders, version_in
from envaudit._scanners.survey import Survey
from envaudit._scanners.walk import native_paths


def is_prefix(tree: Tree, path: str, names: list[str]) -> bool:
    if {"lib", "lib64", "Lib"}.isdisjoint(names):
        return False
    python = read_python(tree, path)
    return bool(site_folders(tree, path, python.version) or standard_library_folders(tree, python))


def scan_prefix(tree: Tree, path: str, version: tuple[int, int] | None) -> Survey:
    """The prefix may be /usr, so only Python's own folders are walked."""
    python = read_python(tree, path, version)
    standard = standard_library_folders(tree, python)
    survey = Survey("prefix", path, replace(python, import_folders=tuple(standard)))
    sites = site_folders(tree, path, python.version)
    for folder in standard + sites:
        survey.paths += native_paths(tree, folder, survey.unchecked)
    for site in sites:
        for distribution in site_packages.add_site(survey, tree, site):
            survey.paths += distribution.listed
    return survey


def is_site(tree: Tree, path: str, names: list[str]) -> bool:
    return site_packages.is_site(path, names)


def scan_site(tree: Tree, path: str, version: tuple[int, int] | None) -> Survey:
    survey = Survey("site-packages", path, _enclosing_python(tree, path))
    survey.paths = native_paths(tree, path, survey.unchecked)
    for distribution in site_packages.add_site(survey, tree, path):
        survey.paths += distribution.listed
        # `pip install --target` moves scripts and data, but leaves their old places in the record.
        distribution.listed = [file for file in distribution.listed if file.startswith(path) or tree.is_file(file)]
    return survey


def _enclosing_python(tree: Tree, site: str) -> Python:
    library = posixpath.dirname(site)
    version, free_threaded = version_in(posixpath.basename(library))
    if version is None:
        return Python()
    python = read_python(tree, posixpath.dirname(posixpath.dirname(library)), version)
    if python.version == version and python.interpreter and tree.is_file(python.interpreter):
        return python
    return Python(version, free_threaded)
