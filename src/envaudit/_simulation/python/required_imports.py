"""What must be importable: all that the application or a package imports, and what `--require` or an error names."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache, cached_property

from msgspec.structs import replace

from envaudit._model.environment import Environment
from envaudit._model.package import Package
from envaudit._model.usage import Feature, IgnoreReason, Usage
from envaudit._python_source.imports import users_imports
from envaudit._python_source.syntax import with_parents
from envaudit._simulation.python.import_chains import Certainty, Chain, ImportChains
from envaudit._simulation.python.packages import PythonPackages


class RequiredImports:
    def __init__(self, environment: Environment, packages: PythonPackages) -> None:
        self._environment = environment
        self._packages = packages
        self._application = environment.application
        names = [name.strip() for name in environment.options.required]
        self.features = {feature for feature in Feature if feature in map(str.lower, names)}
        self.globs = [name for name in names if name.lower() not in self.features]
        self.has_any = bool(self.globs or self._application or environment.options.being_imported)
        self._chains = ImportChains(environment, packages, cache(self._is_start))
        self._users_imports = cache(lambda package: users_imports(packages.code(package)))
        self._from_packages = ImportChains(environment, packages, cache(self._is_an_entry), is_from_packages=True)

    def matching(self, glob: str) -> list[str]:
        return [module for module in self.modules if fnmatchcase(module, glob)]

    def usage_of(self, module: str, reason: str | None = None) -> Usage | None:
        """None unless the application or a required module is sure to import it. `reason` says what then fails."""
        chain = self._chains.chain_to(module, Certainty.SURE) if self.has_any else None
        if chain is None:
            return None
        source = chain.lines[-1] if chain.lines else None
        if asker := self._required.get(chain.start):
            needs = f"{asker} needs"
            return Usage("required", f"{reason}, and {needs} that" if reason else f"{needs} it", source)
        imports = "the application imports"
        return Usage(
            "required", f"{reason}, and {imports} that" if reason else f"{imports} it", source, imports=chain.lines
        )

    def usage_by_a_package(self, module: str, reason: str | None = None) -> Usage | None:
        """None unless some installed package cannot be imported without it. `reason` says what then fails."""
        chain = self._from_packages.chain_to(module, Certainty.SURE)
        if chain is None:
            return None
        needs = f"import {chain.start} needs"
        source = chain.lines[0] if chain.lines else None
        return Usage("required", f"{reason}, and {needs} that" if reason else f"{needs} it", source)

    def likely_usage_of(self, module: str, reason: str) -> Usage | None:
        """None unless the application's own code may lead to the module, and nothing then recovers from a failure."""
        chain = self._chains.chain_to(module, Certainty.LIKELY) if self._application else None
        return (
            Usage("optional", f"{reason}, and the application may import that", imports=chain.lines) if chain else None
        )

    def usage_of_call(self, module: str, definitions: Sequence[str], reason: str) -> Usage | None:
        """None unless the application names the function."""
        chain = self._chains.chain_to_call(module, definitions) if self._application else None
        return Usage("optional", f"{reason}, which the application may do", imports=chain.lines) if chain else None

    def for_application(self, usage: Usage, module: str) -> Usage:
        """What becomes of a usage that was decided without the application, if it matters only to that module."""
        if self._application is None or usage.imports:
            return usage
        is_warning = usage.role == "optional" and not usage.is_dispensable
        chain = self._chain_to(module, Certainty.POSSIBLE if is_warning else Certainty.LIKELY)
        if chain and usage.role == "required":
            return replace(usage, imports=chain.lines)
        if chain:
            reason = usage.reason if is_warning else "the application may import it"
            return Usage("optional", reason, usage.source, feature=usage.feature, imports=chain.lines)
        if is_warning:
            reason = f"{usage.reason}; the application does not import {module}"
            return replace(usage, reason=reason, ignore_reason=IgnoreReason.SELDOM_USED)
        return usage

    def entries_into(self, package: Package) -> list[str]:
        """The package's modules that are required by name, start the application, or are named in its imports."""
        code = self._packages.code(package)
        named = [*self._required, *self._entries]
        if self._application and package is not self._application:
            own = self._packages.code(self._application)
            for top in sorted(code.top_level_names):
                named += [name for statement in own.importers_from_outside(top) for name in sorted(statement.modules)]
        return [module for module in dict.fromkeys(named) if module in code.paths]

    @cached_property
    def modules(self) -> set[str]:
        """All that can be imported."""
        names = [file.module for file in self._environment.files if file.module]
        for package in self._environment.packages:
            names += self._packages.code(package).paths
        return {parent for name in names for parent in with_parents(name)}

    def _chain_to(self, module: str, certainty: Certainty) -> Chain | None:
        return self._chains.chain_to(module, Certainty.SURE) or self._chains.chain_to(module, certainty)

    def _is_start(self, module: str, certainty: Certainty) -> bool:
        return module in self._required or module in self._entries or self._starts_a_source_directory(module, certainty)

    def _is_an_entry(self, module: str, certainty: Certainty) -> bool:
        """Whether it is what the users of a package import."""
        for package in self._packages.providing(module.partition(".")[0]):
            if module in self._users_imports(package):
                return True
        return False

    def _starts_a_source_directory(self, module: str, certainty: Certainty) -> bool:
        """A directory does not say where it starts, so a module that none of the others imports counts as a start."""
        application = self._application
        if application is None or application.entries or module not in application.modules:
            return False
        code = self._packages.code(application)
        if certainty is not Certainty.SURE:
            return not any(code.importers_from_outside(module))
        top = module.partition(".")[0]
        if top != module and any(
            "." not in loader or loader.startswith(f"{top}.") for loader in code.with_computed_imports
        ):
            return False  # it may be a plugin, which is chosen by a setting
        return all(f"{importer}.".startswith(f"{module}.") for importer in code.may_import(module))

    @cached_property
    def _entries(self) -> dict[str, None]:
        entries = self._application.entries if self._application else ()
        return dict.fromkeys(parent for entry in entries for parent in with_parents(entry))

    @cached_property
    def _required(self) -> dict[str, str]:
        """Each module that `--require` or a traceback names, or that is above one, with what asks for it."""
        required: dict[str, str] = {}
        for glob in self.globs:
            for module in sorted(self.matching(glob)):
                for parent in with_parents(module):
                    required.setdefault(parent, f"--require {glob}")
        for module in self._environment.options.being_imported:
            for parent in with_parents(module):
                required.setdefault(parent, "the program that gave the error")
        return required
