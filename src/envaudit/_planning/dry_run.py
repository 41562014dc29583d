"""Simulates actions on an overlay of a target, and scans the result. The target stays as it is."""

import copy
import json
import posixpath
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from envaudit._diagnosis.context import AuditContext
from envaudit._fixes.fix import Action, CannotCheck
from envaudit._fixes.installers.base import split_requirement
from envaudit._fixes.installers.choice import installer_for
from envaudit._fixes.installers.conda import Conda
from envaudit._fixes.setting import site_for
from envaudit._host.paths import tree_path
from envaudit._host.temporary import new_directory_in
from envaudit._model.binary import Binary
from envaudit._model.java import Coordinates
from envaudit._model.package import Package, normalise
from envaudit._model.readings import KeptReadings, Readings
from envaudit._packaging.maven.client import jar_path
from envaudit._pipeline import ScanResult
from envaudit._planning.artifact_fetcher import ArtifactFetcher
from envaudit._planning.fetcher import PackageFetcher
from envaudit._sources.directory import DirectoryTree
from envaudit._sources.overlay import OverlayTree, lay_wheels

FETCHED_JARS = "/.envaudit/.m2/repository"  # in the overlay. A path in a repository tells a jar's group


class DryRun:
    def __init__(self, start: ScanResult, fetcher: PackageFetcher) -> None:
        self.start = start
        self.fetcher = fetcher
        self.jars = ArtifactFetcher(start.context, fetcher.budget)

    def after(self, scan: ScanResult, actions: Sequence[Action], bypass_cache: bool = False) -> ScanResult:
        """Raises CannotCheck, or NoSuchVersion."""
        overlay = _Overlay(scan, self.start.context, self.fetcher, self.jars, bypass_cache)
        for action in actions:
            action.simulate(overlay)
        original = self.start.context.environment
        before = scan.target.narrowed_to(original)
        machine = replace(before.machine, tree=overlay.tree, described=overlay.binaries, readings=overlay.readings())
        options = replace(before.options, variables=overlay.variables, added_jars=overlay.added_jars)
        changed = replace(before, machine=machine, options=options)
        for environment in changed.environments():
            if (environment.path, environment.kind) == (original.path, original.kind):
                start = self.start
                return ScanResult(changed, environment, start.policy, original=start.context, witnessed=start.witnessed)
        raise CannotCheck("nothing would be left to audit")


class _Overlay:
    """The `Overlay` that actions are given."""

    def __init__(
        self,
        scan: ScanResult,
        original: AuditContext,
        fetcher: PackageFetcher,
        jars: ArtifactFetcher,
        bypass_cache: bool,
    ) -> None:
        self.tree = OverlayTree(scan.target.machine.tree)
        self._has_new_system_packages = False
        self.binaries = dict(scan.target.machine.described)  # by real path, those that are not read from their files
        self.variables = dict(scan.target.options.variables)
        self.added_jars = list(scan.target.options.added_jars)
        self.context = scan.context
        self._machine = scan.target.machine
        self._jars = jars
        self._environment = scan.context.environment
        self._original = original
        self._fetcher = fetcher
        self._bypass_cache = bypass_cache
        self._host = DirectoryTree()
        self._uninstalled: set[Package] = set()

    def readings(self) -> Readings:
        """Those of the scan before, for each file that the actions have left as it was."""
        tree = self.tree
        if self._has_new_system_packages:
            return KeptReadings()  # their files are in a layer of their own
        return self._machine.readings.after(lambda path: tree.is_unchanged(path.partition("!/")[0]))

    def add_link(self, path: str, target: str) -> None:
        self.binaries.pop(path, None)
        self.tree.add_link(path, target)

    def copy_file(self, source: str, path: str) -> None:
        self.binaries.pop(path, None)
        self.tree.add_file(path, self.context.machine.tree, source)

    def delete(self, path: str) -> None:
        self.binaries.pop(path, None)
        self.tree.hide(path)
        self._uninstalled.update(found for found in self._environment.packages if found.record_path == path)

    def binary_to_patch(self, path: str) -> Binary:
        binary = self.context.machine.open_binary(path)
        if not isinstance(binary, Binary):
            raise CannotCheck(f"{self._environment.short_path(path)} cannot be read")
        patched = self.binaries[binary.path] = copy.copy(self.binaries.get(binary.path, binary))
        return patched

    def install_wheels(self, pins: Sequence[str], beside: Package | None) -> None:
        unpacked = self._fetcher.wheels(pins, self._bypass_cache)
        keys = {split_requirement(pin)[0] for pin in pins}
        self.uninstall(found for found in self._environment.packages if found.key in keys and found.site)
        prefix = self._environment.python.prefix if self._environment.python else None
        source, source_site = tree_path(str(unpacked.prefix)), tree_path(str(unpacked.site))
        lay_wheels(self.tree, self._host, source, source_site, site_for(self._environment, beside), prefix)

    def install_system_packages(self, names: Sequence[str]) -> None:
        if not self.context.machine.has_system_files:
            raise CannotCheck("the machine that will run it is not at hand")
        before = replace(self._machine, tree=self.tree, described=self.binaries)
        after = self._fetcher.with_system_packages(before, names)
        self.tree, self.binaries = OverlayTree(after.tree), dict(after.described)
        self._has_new_system_packages = True

    def uninstall(self, packages: Iterable[Package]) -> None:
        for package in packages:
            if package not in self._uninstalled and package.record_path:
                self._uninstalled.add(package)
                self.tree.uninstall([*package.all_files, package.record_path])
                for file in self._environment.files_of(package):
                    self.binaries.pop(file.content.path, None)  # an earlier step's patch goes with the file

    def add_jar(self, artifact: Coordinates) -> None:
        fetched, path = self._jars.jar(artifact), f"{FETCHED_JARS}/{jar_path(artifact)}"
        self.tree.add_file(path, self._host, tree_path(str(fetched)))
        self.added_jars.append(path)

    def run_conda(self, action: Action, beside: Package | None) -> None:
        if not isinstance(installer_for(self._original, beside), Conda):
            raise CannotCheck("pixi solves only when it changes the project")
        (command,) = action.commands(self._original)
        transaction = self._fetcher.transaction(command)
        directories = self._fetcher.conda_packages(command[0], transaction)
        names = {normalise(build.name) for build in (*transaction.unlink, *transaction.link)}
        self.uninstall(found for found in self._environment.packages if found.key in names and not found.site)
        for build, directory in zip(transaction.link, directories, strict=True):
            self._add_conda_package(build.stem, directory)

    def _add_conda_package(self, stem: str, directory: Path) -> None:
        prefix, source = self._environment.path, tree_path(str(directory))
        site = site_for(self._environment, None)
        self.tree.add_directory(prefix, self._host, source, leave_out=[f"{source}/info", f"{source}/site-packages"])
        if self._host.is_directory(f"{source}/site-packages"):  # of a package that is for every Python
            self.tree.add_directory(site, self._host, f"{source}/site-packages")
        in_prefix = posixpath.relpath(site, prefix)
        files = []
        for entry in json.loads((directory / "info/paths.json").read_bytes())["paths"]:
            top, _, rest = entry["_path"].partition("/")
            files.append(f"{in_prefix}/{rest}" if top == "site-packages" else entry["_path"])
        record = new_directory_in(self._fetcher.budget.scratch) / "record.json"
        record.write_text(json.dumps(json.loads((directory / "info/index.json").read_bytes()) | {"files": files}))
        self.tree.add_file(f"{prefix}/conda-meta/{stem}.json", self._host, tree_path(str(record)))
