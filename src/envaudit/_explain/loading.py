"""Places a text's stack in an environment, to learn which of its files the failing process was loading."""

import posixpath
import re
from collections.abc import Iterable
from enum import IntEnum, auto
from functools import cached_property

from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.traits import Effect
from envaudit._explain import scripts
from envaudit._explain.places import is_copy_of
from envaudit._explain.stacks import IN_SITE_PACKAGES, Frame
from envaudit._explain.symptoms import Clues
from envaudit._model.environment import NativeFile, is_within
from envaudit._model.java import Artifact
from envaudit._model.names import base_name
from envaudit._model.package import Package
from envaudit._model.report import Detail
from envaudit._model.text import printable
from envaudit._python_source.syntax import with_parents

# The top-level module in which Python has looked for a name in vain.
LACKING_MODULE = re.compile(
    r"module '(\w{1,200})[\w.]{0,400}' has no attribute|cannot import name '\w{1,200}' from '(\w{1,200})"
)


class Tie(IntEnum):
    """How closely the text ties a finding to the failing process."""

    NONE = auto()  # the text shows which packages were in use, and the finding is about others
    UNKNOWN = auto()
    DEPENDENCY = auto()  # one of those packages, or something that they require
    PACKAGE = auto()  # the package in which the failure happened
    FILE = auto()  # a file that was being loaded or run at that moment


class Loading:
    def __init__(self, context: AuditContext, clues: Clues) -> None:
        self.context, self._environment = context, context.environment
        self._clues, self._stack = clues, clues.stack
        self._imported_earlier = scripts.imported_earlier(clues.stack)
        self._imported_in_the_text = [name for names in clues.stack.imports for name in names]
        self.application = context.environment.application

    @cached_property
    def files(self) -> list[NativeFile]:
        """Those that the process was loading or running when it failed, as far as the text shows."""
        if in_frame := self._files_named(self._stack.native_file):
            return in_frame
        modules = {module for frame in self._stack.innermost for module in self._imported_at(frame)}
        folders = [folder for symptom in self._clues.symptoms for folder in self._folders(symptom.folders)]
        files = self._environment.files
        return [file for file in files if file.module in modules or any(is_within(file.path, one) for one in folders)]

    @cached_property
    def own_binaries(self) -> list[NativeFile]:
        """Those files, with the libraries of their own package that they link. A module may be only a stub."""
        own = (other for file in self.files for other in self._environment.files_of(file.owner) if file.owner)
        return list(dict.fromkeys([*self.files, *(file for file in own if file.content.path in self._mapped_paths)]))

    @cached_property
    def likely_files(self) -> list[NativeFile]:
        """Failing those, the modules of the package that may have been running."""
        if self.files:
            return self.files
        modules = [file for package in self._running for file in self._environment.files_of(package) if file.module]
        return [file for file in modules if file.module in self._stack.loaded_modules] or modules

    @cached_property
    def packages(self) -> list[Package]:
        """Those that the text names in any way, the innermost first."""
        modules = [*self._stack.loaded_modules, *self._imported_in_the_text, *self._imported_earlier]
        tops = [module.partition(".")[0] for module in modules] + [base_name(frame) for frame in self._clues.frames]
        named = [package for top in dict.fromkeys(tops) for package in self.providers(top.removesuffix(".py"))]
        return list(dict.fromkeys([*self.innermost_packages, *self.in_frames, *named]))

    @cached_property
    def in_frames(self) -> list[Package]:
        return list(dict.fromkeys(filter(None, map(self._package_at, self._stack.frames))))

    @property
    def was_importing(self) -> bool:
        return bool(self._stack.being_imported or self.files)

    @property
    def has_frames(self) -> bool:
        return bool(self._stack.frames)

    @cached_property
    def owners_of_named_places(self) -> list[Package]:
        """The packages in whose directories a file was sought in vain, as the errors name it by its full path."""
        paths = (posixpath.normpath(one.name) for one in self._clues.symptoms if one.name and one.kind.id == "library")
        directories = self._folders(map(posixpath.dirname, paths))
        inside = (file for file in self._environment.files if posixpath.dirname(file.path) in directories)
        return list(dict.fromkeys(file.owner for file in inside if file.owner))

    @cached_property
    def raising_package(self) -> Package | None:
        """That of the line of Python at which the last traceback ends."""
        return self._package_at(self._stack.innermost[-1]) if self._stack.innermost else None

    @cached_property
    def is_raised_by_a_binding(self) -> bool:
        """Whether the Python code of that package calls the loader."""
        package = self.raising_package
        return package is not None and any(self.context.packages.code(package).with_loader_hints())

    def is_raised_for(self, name: str) -> bool:
        """Whether that line has the name, or starts an import that may go on to it. If not, a caller has chosen it."""
        line = self._stack.innermost[-1].source.strip() if self._stack.innermost else ""
        return name in re.findall(r"\w+", line) or (line.startswith("from ") and line.endswith(("(", "\\", ",")))

    @cached_property
    def native_package(self) -> Package | None:
        """The one whose native code was running last. That may be the native half of the package that was imported."""
        for package in self._running[::-1]:
            required = self.context.packages.dependencies(package, False)
            halves = [other for other in required if package.has_as_part(other.key)]
            if native := next(filter(self._environment.files_of, [package, *halves]), None):
                return native
        return None

    @property
    def raising_in_native_code(self) -> Package | None:
        return next(iter(self.providers(self._stack.raised_in_cython or "")), None)

    @cached_property
    def maybe_crashing(self) -> list[Package]:
        """If the stack shows no package, any whose modules faulthandler lists."""
        is_placed = self.native_package and self.innermost_packages
        listed = [] if is_placed else filter(self._is_listed_as_loaded, self.packages)
        return list(dict.fromkeys(filter(None, [self.native_package, *listed])))

    def is_in_use(self, package: Package) -> bool:
        return package in self._in_use

    def may_be_in_use(self, package: Package) -> bool:
        """Any package may be, if nothing shows what the program itself imports."""
        return self.is_in_use(package) or not self._shows_the_program

    def may_come_before(self, earlier: Package, later: Package) -> bool:
        """Whether the program may choose to import them in this order. What a package requires is no such choice."""
        dependencies = self.context.packages.dependencies
        if earlier is later or earlier in dependencies(later) or not self.may_be_in_use(earlier):
            return False
        for module in [*self._imported_earlier, *self._imported_in_the_text]:
            providers = self.providers(module.partition(".")[0])
            brought = {*providers, *(other for package in providers for other in dependencies(package, False))}
            if earlier in brought or later in brought:
                return earlier in brought or not self._shows_the_program
        return True

    def doubt_about(self, package: Package) -> list[Detail]:
        doubt = Detail("unless", printable(f"the program does not import {package.name}"))
        return [] if self.is_in_use(package) else [doubt]

    @cached_property
    def _shows_the_program(self) -> bool:
        """As a pasted command does, or a script that is on this machine."""
        return bool(self.application or self._stack.has_command or self._imported_earlier)

    def tie(self, cause: Cause | None) -> Tie:
        if cause is None:
            return Tie.UNKNOWN
        if not self._mapped_paths.isdisjoint([*cause.impact.files, *cause.impact.roots]):
            return Tie.FILE
        owners = self._owners(cause)
        if not owners.isdisjoint(self.innermost_packages):
            return Tie.PACKAGE
        lacking = LACKING_MODULE.search(self._clues.exception) if cause.effect is Effect.UNUSABLE_FILE else None
        if lacking and not owners.isdisjoint(self.providers(lacking[1] or lacking[2])):
            return Tie.PACKAGE
        if not owners.isdisjoint(self._in_use):
            return Tie.DEPENDENCY
        is_in_python_packages = owners and not any(isinstance(owner, Artifact) for owner in owners)
        return Tie.NONE if is_in_python_packages and self.innermost_packages else Tie.UNKNOWN

    def has_all_parties(self, cause: Cause) -> bool:
        """Whether every package with a file in the finding is in use. Two copies do no harm until both are loaded."""
        return self._owners(cause) <= self._in_use

    @cached_property
    def innermost_packages(self) -> list[Package]:
        owners = [file.owner for file in self.files] or list(map(self._package_at, self._stack.innermost))
        if not any(owners):
            imported = [name for frame in self._stack.innermost for name in scripts.imported_at(frame, self._stack)]
            if not self._stack.frames:
                imported = self._imported_in_the_text
            owners = [package for name in imported for package in self.providers(name.partition(".")[0])]
        return [owner for owner in dict.fromkeys(owners) if owner]

    @cached_property
    def _running(self) -> list[Package]:
        """Where the text does not say, a package is taken only if it has no rival.

        It must be the only one with native code, among those that the text names or else in the whole environment,
        apart from those that it requires.
        """
        if self.innermost_packages or self._stack.ends_in_ctypes:
            return self.innermost_packages
        # faulthandler lists only some of the modules that were loaded, so its list rules no package out.
        named = [package for package in self.packages if not self._is_listed_as_loaded(package)]
        possible = self.packages if named or self._shows_the_program else self._environment.packages
        native = list(filter(self._environment.files_of, possible))
        required = {other for package in native for other in self.context.packages.dependencies(package, False)}
        rest = [package for package in native if package not in required]
        return rest if len(rest) == 1 else named[:1]

    def _is_listed_as_loaded(self, package: Package) -> bool:
        return any(file.module in self._stack.loaded_modules for file in self._environment.files_of(package))

    @cached_property
    def _in_use(self) -> set[Package]:
        dependencies = self.context.packages.dependencies
        return {*self.packages, *(other for package in self.packages for other in dependencies(package))}

    @cached_property
    def _mapped_paths(self) -> set[str]:
        files = set(self.files)
        loads = (root_load.load for root_load in self.context.simulation.root_loads if root_load.file in files)
        own = {path for file in files for path in (*file.paths, file.content.path)}
        return own | {binary.path for load in loads for binary in load.binaries}

    def _owners(self, cause: Cause) -> set[Package]:
        impact = cause.impact
        owners = {owner for path in (*impact.files, *impact.roots) for owner in self._environment.owners_at(path)}
        return owners | {impact.package} if impact.package else owners

    def _imported_at(self, frame: Frame) -> list[str]:
        """The modules that the frame's line imports. The source of a frame outside the environment is in the text."""
        module, package = frame.module, self._package_at(frame)
        if module is None or package is None:
            return [parent for name in scripts.imported_at(frame, self._stack) for parent in with_parents(name)]
        statements = [one for one in self.context.packages.code(package).imports(module) if one.line == frame.line]
        if all(statement.modules for statement in statements):
            return [name for statement in statements for name in statement.modules]
        # A name that is computed is most likely that of a module beside the file, if there is only one.
        parent = module if frame.path.endswith("/__init__.py") else module.rpartition(".")[0]
        own = (file.module for file in self._environment.files_of(package) if file.module)
        beside = [name for name in own if name.rpartition(".")[0] == parent]
        return beside if len(beside) == 1 else []

    def _package_at(self, frame: Frame) -> Package | None:
        module = frame.module
        candidates = self.providers(module.partition(".")[0]) if module else []
        # Several packages share a namespace, or one has been installed over another.
        holding = (one for one in candidates if len(candidates) == 1 or module in self.context.packages.code(one).paths)
        return next(holding, None)

    def providers(self, top_name: str) -> list[Package]:
        return self._by_import_name.get(top_name, [])

    @cached_property
    def _by_import_name(self) -> dict[str, list[Package]]:
        found: dict[str, list[Package]] = {}
        for package in self._environment.packages:
            modules = (file.module for file in self._environment.files_of(package) if file.module)
            for name in {*package.import_names, *(module.partition(".")[0] for module in modules)}:
                found.setdefault(name, []).append(package)
        return found

    def _files_named(self, path: str | None) -> list[NativeFile]:
        if path is None:
            return []
        path = posixpath.normpath(path.replace("\\", "/"))
        namesakes = list(self._environment.files_named(base_name(path)))
        in_place = [file for file in namesakes if path.endswith("/" + self._environment.short_path(file.path))]
        return in_place or namesakes or [file for file in self._environment.files if is_copy_of(file.path, path)]

    def _folders(self, folders: Iterable[str]) -> list[str]:
        inside = [found[1] for folder in folders if (found := IN_SITE_PACKAGES.fullmatch(folder.replace("\\", "/")))]
        return [posixpath.join(site, folder) for site in self._environment.import_directories for folder in inside]
