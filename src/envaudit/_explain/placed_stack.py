"""Places a text's stack in an environment, to learn which of its files the failing process was loading."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from envaudit._diagnosis.context import AuditContext
from envaudit._explain import scripts
from envaudit._explain.places import is_copy_of
from envaudit._explain.stacks import IN_SITE_PACKAGES, Frame
from envaudit._explain.symptoms import Clues
from envaudit._model.environment import NativeFile, is_within
from envaudit._model.names import base_name
from envaudit._model.package import Package
from envaudit._python_source.syntax import with_parents

SIGNED_COMPLAINT = re.compile(r"\AImportError: ([\w.]{1,200}): ")


class PlacedStack:
    def __init__(self, context: AuditContext, clues: Clues) -> None:
        self.context, self._environment = context, context.environment
        self.clues, self._stack = clues, clues.stack
        self._imported_in_the_text = [name for names in clues.stack.imports for name in names]

    @cached_property
    def files(self) -> list[NativeFile]:
        """Those that the process was loading or running when it failed, as far as the text shows."""
        if in_frame := self._files_named(self._stack.native_file):
            return in_frame
        modules = {module for frame in self._stack.innermost for module in self._imported_at(frame)}
        folders = [folder for symptom in self.clues.symptoms for folder in self._folders(symptom.folders)]
        files = self._environment.files
        return [file for file in files if file.module in modules or any(is_within(file.path, one) for one in folders)]

    def with_own_libraries(self, files: Sequence[NativeFile]) -> list[NativeFile]:
        """With the libraries of their own package that they link. A module may be only a stub."""
        mapped = self._paths_mapped_by(files)
        owners = dict.fromkeys(file.owner for file in files if file.owner)
        own = (file for owner in owners for file in self._environment.files_of(owner))
        return list(dict.fromkeys([*files, *(file for file in own if file.content.path in mapped)]))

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
    def in_frames(self) -> list[Package]:
        return list(dict.fromkeys(filter(None, map(self._package_at, self._stack.frames))))

    @property
    def was_importing(self) -> bool:
        return bool(self._stack.being_imported or self.files)

    @property
    def has_crashed(self) -> bool:
        return any(symptom.is_crash for symptom in self.clues.symptoms)

    @property
    def has_frames(self) -> bool:
        return bool(self._stack.frames)

    @cached_property
    def owners_of_named_places(self) -> list[Package]:
        """The packages in whose directories a file was sought in vain, as the errors name it by its full path."""
        paths = (posixpath.normpath(one.name) for one in self.clues.symptoms if one.name and one.kind.id == "library")
        directories = self._folders(map(posixpath.dirname, paths))
        inside = (file for file in self._environment.files if posixpath.dirname(file.path) in directories)
        if owners := list(dict.fromkeys(file.owner for file in inside if file.owner)):
            return owners
        raiser = self.raising_package
        own = self._folders(f"site-packages/{name}" for name in raiser.import_names) if raiser else []
        return [raiser] if raiser and any(is_within(one, top) for one in directories for top in own) else []

    @cached_property
    def raising_package(self) -> Package | None:
        """That of the line of Python at which the last traceback ends, or else of the module that it imports."""
        package = self._package_at(self._stack.innermost[-1]) if self._stack.innermost else None
        return package or next((file.owner for file in self.files), None)

    @cached_property
    def is_raised_by_a_binding(self) -> bool:
        """Whether the Python code of that package calls the loader."""
        package = self.raising_package
        return package is not None and any(self.context.packages.code(package).with_loader_hints())

    def is_raised_for(self, name: str) -> bool:
        """Whether that line has the name, or starts an import that may go on to it. If not, a caller has chosen it."""
        line = self._stack.innermost[-1].source.strip() if self._stack.innermost else ""
        return name in re.findall(r"\w+", line) or (line.startswith("from ") and line.endswith(("(", "\\", ",")))

    @property
    def raising_in_native_code(self) -> Package | None:
        return next(iter(self.providers(self._stack.raised_in_cython or "")), None)

    @cached_property
    def mapped_paths(self) -> set[str]:
        return self._paths_mapped_by(self.files)

    def _paths_mapped_by(self, roots: Sequence[NativeFile]) -> set[str]:
        files = set(roots)
        loads = (root_load.load for root_load in self.context.simulation.root_loads if root_load.file in files)
        own = {path for file in files for path in (*file.paths, file.content.path)}
        return own | {binary.path for load in loads for binary in load.binaries}

    def providers(self, top_name: str) -> list[Package]:
        return self._by_import_name.get(top_name, [])

    def _imported_at(self, frame: Frame) -> list[str]:
        """The modules that the frame's line imports. The source of a frame outside the environment is in the text."""
        module, package = frame.module, self._package_at(frame)
        if module is None or package is None:
            # Where the text has no source, a module may still have put its name before its complaint.
            names = scripts.imported_at(frame, self._stack) or SIGNED_COMPLAINT.findall(self.clues.exception)
            return [parent for name in names for parent in with_parents(name)]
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
