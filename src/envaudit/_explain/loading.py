"""Judges which packages the failing program had in use, and whose native code it was running."""

from functools import cached_property

from envaudit._explain import scripts
from envaudit._explain.placed_stack import PlacedStack
from envaudit._model.environment import NativeFile
from envaudit._model.names import base_name
from envaudit._model.package import Package
from envaudit._model.report import Detail
from envaudit._model.text import printable


class Loading(PlacedStack):
    @cached_property
    def packages(self) -> list[Package]:
        """Those that the text names in any way, the innermost first."""
        modules = [*self._stack.loaded_modules, *self._imported_in_the_text, *self._imported_earlier]
        tops = [module.partition(".")[0] for module in modules] + [base_name(frame) for frame in self.clues.frames]
        named = [package for top in dict.fromkeys(tops) for package in self.providers(top.removesuffix(".py"))]
        return list(dict.fromkeys([*self.innermost_packages, *self.in_frames, *named]))

    @cached_property
    def likely_files(self) -> list[NativeFile]:
        """Failing those, the modules of the package that may have been running."""
        if self.files:
            return self.files
        modules = [file for package in self._running for file in self._environment.files_of(package) if file.module]
        return [file for file in modules if file.module in self._stack.loaded_modules] or modules

    @cached_property
    def native_package(self) -> Package | None:
        """The one whose native code was running last. That may be the native half of the package that was imported."""
        for package in self._running[::-1]:
            required = self.context.packages.dependencies(package, False)
            halves = [other for other in required if package.has_as_part(other.key)]
            if native := next(filter(self._environment.files_of, [package, *halves]), None):
                return native
        return None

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
        return bool(self._environment.application or self._stack.has_command or self._imported_earlier)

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
        native = list(filter(self._has_code_for_this_system, possible))
        required = {other for package in native for other in self.context.packages.dependencies(package, False)}
        rest = [package for package in native if package not in required]
        return rest if len(rest) == 1 else named[:1]

    def _has_code_for_this_system(self, package: Package) -> bool:
        """pip and setuptools have launchers for Windows, and those are never loaded anywhere."""
        binaries = filter(None, (file.binary for file in self._environment.files_of(package)))
        return any(binary.fits(self.context.machine.platform) and not binary.is_executable for binary in binaries)

    def _is_listed_as_loaded(self, package: Package) -> bool:
        return any(file.module in self._stack.loaded_modules for file in self._environment.files_of(package))

    @cached_property
    def _in_use(self) -> set[Package]:
        dependencies = self.context.packages.dependencies
        return {*self.packages, *(other for package in self.packages for other in dependencies(package))}

    @cached_property
    def _imported_earlier(self) -> list[str]:
        return scripts.imported_earlier(self._stack)
