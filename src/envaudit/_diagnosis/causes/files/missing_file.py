"""A file that a package has installed is not there."""

from collections.abc import Hashable, Iterator

from envaudit._diagnosis.cause import Cause, Impact, impact_on, paths
from envaudit._diagnosis.causes.files.clobbered_file import replaced_packages
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.broken_installation import usage_when_broken
from envaudit._diagnosis.problem import LoadProblem
from envaudit._diagnosis.registry import checks_environment
from envaudit._diagnosis.traits import Effect
from envaudit._fixes import suggestions_for
from envaudit._fixes.fix import Fix, manual
from envaudit._model.environment import directory_holding
from envaudit._model.load import MissingLibrary
from envaudit._model.names import base_name
from envaudit._model.usage import Usage


class MissingFile(Cause, frozen=True, kw_only=True):
    id = "missing-file"
    effect = Effect.UNUSABLE_FILE

    was_never_there: bool = False  # the wheel came without it

    def key(self) -> Hashable:
        return self.impact.package

    def fixes(self, context: AuditContext) -> Iterator[Fix]:
        package = self.impact.package
        if self.was_never_there and package:
            suggest = suggestions_for(self, context)
            yield from suggest.other_versions(f"install another version of {package.name}")
        elif not context.environment.kind.is_installed:
            if not self.published_package(context):
                yield manual("build the wheel again; its RECORD lists files that it does not hold")
        elif not context.environment.kind.has_python_source:
            options = " ".join(f"--hidden-import {name}" for name in self.missing)
            yield manual(
                f"build the program again with {options}, since PyInstaller cannot see compiled code import it"
            )
        elif package:
            suggest = suggestions_for(self, context)
            yield suggest.reinstall(
                f"reinstall {package.name}, and if a slimming or copying step removed the files, make it keep them"
            )
            yield from suggest.other_versions()


def explain(problem: LoadProblem[MissingLibrary]) -> MissingFile | None:
    """The library is one that this package, or a package that it requires, lists in its record."""
    context, name = problem.context, base_name(problem.failure.name)
    for file in context.environment.files_named(name):
        # A binary without a package states no requirements, so it may rely on any package.
        is_relied_on = problem.package is None or problem.is_near(file.owner)
        if file.is_damaged("gone") and is_relied_on:
            usage = usage_when_broken(problem.root_load.file, problem.root_load.usage)
            impact = Impact(usage, file.owner, paths([file.path]), problem.impact().chain)
            return MissingFile(impact=impact, missing=(name,))
    return None


@checks_environment
def check(context: AuditContext) -> Iterator[MissingFile]:
    gone = {file: usage for file, usage in context.simulation.unloadable.items() if file.is_damaged("gone")}
    # What a package lost when another release was installed over it is reported as `clobbered-file`.
    replaced = replaced_packages(context) if gone else {}
    for file, usage in gone.items():
        if file.owner not in replaced:
            yield MissingFile(impact=impact_on(file, usage_when_broken(file, usage)), missing=(file.name,))


@checks_environment
def check_helper_modules(context: AuditContext) -> Iterator[MissingFile]:
    """A bundler that reads only Python source leaves out a module that only compiled modules import."""
    environment = context.environment
    present = {file.module.rpartition(".")[2] for file in environment.files if file.module}
    for file in environment.files:
        site = directory_holding(file.path, environment.import_directories)
        for helper in context.packages.compiled_imports.helpers_of(file) if site else ():
            if helper.rpartition(".")[2] not in present and not context.simulation.roles.is_superseded(file):
                path = f"{site}/{helper.replace('.', '/')}.{file.name.partition('.')[2]}"
                usage = Usage("required", f"{file.module} imports it from compiled code")
                impact = Impact(usage, file.owner, paths([path]), roots=paths([file.path]))
                yield MissingFile(impact=impact, missing=(helper,), is_addition=True)


@checks_environment
def check_path_files(context: AuditContext) -> Iterator[MissingFile]:
    """Modules that lie in no package can be imported only while a `.pth` file puts their directory on the path."""
    environment, tree = context.environment, context.machine.tree
    for package in environment.packages:
        tops = {
            file.module.partition(".")[0]
            for file in environment.files_of(package)
            if file.module and "." in file.module
        }
        if any(not tree.is_file(f"{package.site}/{top}/__init__.py") for top in tops):
            # The file for a namespace package is of no use from Python 3.3 on.
            gone = [path for path in package.path_files if not tree.stat(path) and not path.endswith("-nspkg.pth")]
            if gone:
                usage = Usage("required", "it puts the package's modules on the import path")
                impact = Impact(usage, package, paths(gone))
                yield MissingFile(impact=impact, missing=tuple(map(base_name, gone)), is_addition=True)
