"""The fixes that many causes share. A cause's `fixes()` picks from these, and adds its own."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.context import AuditContext
from envaudit._fixes import guesses, losses, other_builds, repairs
from envaudit._fixes.actions.binaries import RelinkToHomebrew
from envaudit._fixes.actions.files import Delete
from envaudit._fixes.actions.loader import search_also
from envaudit._fixes.actions.packages import AddSystemPackages, ChangeVersion, Install, Reinstall, Upgrade
from envaudit._fixes.actions.search import FindVersions, Move
from envaudit._fixes.fix import Action, Fix, manual
from envaudit._fixes.installers.choice import can_be_replaced
from envaudit._fixes.system_packages import (
    BREW,
    development_package_of,
    fonts_to_add,
    in_disabled_component,
    known_libraries,
    packages_by_distribution,
    packages_with,
    system_manager,
    system_package_of,
)
from envaudit._knowledge.packaging_facts import VariantKind
from envaudit._model.package import Package
from envaudit._model.text import some_of


class Suggestions:
    """For one cause. A method that returns an iterator gives nothing where its fix does not apply."""

    def __init__(self, cause: Cause, context: AuditContext) -> None:
        self.cause = cause
        self.context = context
        self.package = cause.impact.package
        self.provider = cause.provider

    # Reinstalling and removing.

    @cached_property
    def is_altered(self) -> bool:
        return repairs.differs_from_record(self.cause, self.context)

    @cached_property
    def reinstalling_may_help(self) -> bool:
        return repairs.reinstalling_may_help(self.cause, self.context)

    def reinstall(self, title: str) -> Fix:
        """Install the same version of the failing package again."""
        if self.package is None or not repairs.can_be_reinstalled(self.context, self.package):
            return manual(title)
        return Fix(title, [Reinstall((self.package,))])

    def reinstall_if_altered(self) -> Iterator[Fix]:
        """For a cause that does not itself show that the installed files are the wrong ones."""
        # Comparing files with their record is slow, and not worth it for a part that nothing needs.
        if self.package is None or self.cause.is_about_java or not self._is_needed:
            return
        if self.context.environment.source.is_on_disk and repairs.can_be_reinstalled(self.context, self.package):
            if self.is_altered:
                yield self.reinstall(f"reinstall {self.package.name}, whose files are not all those that it installed")

    def delete_leftovers(self) -> Iterator[Fix]:
        if self.package and (leftovers := repairs.leftover_modules(self.cause, self.context)):
            title = f"delete this module, which {self.package.label} did not install and has in Python"
            yield Fix(title, [Delete(tuple(leftovers))])

    def keep_one(self, title: str, keep: Package, drop: Package) -> Iterator[Fix]:
        """Of two packages that share files, remove one and restore the other."""
        if actions := repairs.keeping_one(self.context, keep, drop):
            yield Fix(title, actions)

    def replace_with_condas(self, title: str) -> Fix:
        """Remove the failing package, and have the provider's installer bring it."""
        actions = repairs.removal(self.context, [self.package]) if self.package else []
        if self.package is None or not actions:
            return manual(title)
        return Fix(title, [*actions, Install((self.package.name,), self.provider)])

    # Other builds of the same code.

    def variant(self, kind: VariantKind, package: Package | None = None) -> Iterator[Fix]:
        """Of the failing package, unless another is given."""
        if package := package or self.package:
            yield from other_builds.variant(self.context, package, kind)

    def successor(self) -> Iterator[Fix]:
        if self.package:
            yield from other_builds.successor(self.context, self.package)

    def extras(self, libraries: Sequence[str]) -> Iterator[Fix]:
        if self.package and self._is_needed and not self.cause.is_about_java:
            yield from other_builds.extras(self.context, self.package, libraries)

    # Other versions. `fix` settles each unbroken run of these fixes with one search.

    def upgrade(self, title: str, package: Package) -> Fix:
        return Fix(title, [Upgrade(package)], is_a_guess=guesses.is_pinned(self.context, package))

    def change_version(self, title: str, package: Package, specifier: str) -> Fix:
        return Fix(title, [ChangeVersion((package.name + specifier,), package)])

    def meet_requirements(self) -> Iterator[Fix]:
        """Move whatever breaks a declared requirement of, or on, the failing package or the provider."""
        if not self._is_needed and not (self.package and self.provider):
            return
        broken = guesses.broken_requirements(self.cause, self.context)
        declared = guesses.declared_version(self.cause, self.context)
        for installed, edge in broken.items():
            action = ChangeVersion((installed.name + edge.wanted.specifier,), installed, is_required=True)
            yield Fix(f"install the {installed.name} that {edge.by.name} asks for", [action])
        if self.package and declared and declared.beside and declared.beside not in broken:
            yield Fix(f"install the {declared.beside.name} that {self.package.name} asks for", [declared])

    def match_provider(self) -> Iterator[Fix]:
        """Bring a published plugin and its framework to versions that go together."""
        package, provider = self.package, self.provider
        if package is None or provider is None or not self.context.environment.is_published(package):
            return
        matching = guesses.matching_version(self.cause, self.context)
        oldest = guesses.oldest_version(self.cause, self.context)
        by_soname = guesses.version_by_soname(self.cause, self.context)
        if matching:
            yield Fix(f"install the version of {package.name} that goes with {provider.label}", [matching])
        if oldest and oldest.beside:
            version = guesses.oldest_minor_version(self.cause, self.context)
            reason = f"the oldest that {package.name} accepts and most likely the one that it was built for"
            yield Fix(f"go back to {oldest.beside.name} {version}, {reason}", [oldest])
        if by_soname and not oldest:
            yield Fix(f"install the {provider.name} that has {self.cause.missing[0]}", [by_soname])
        if not matching:
            title = f"install a version of {package.name} that was built for {provider.label}, if there is one"
            yield Fix(title, [Upgrade(package)], is_a_guess=True)

    def find_versions(self, *moves: Move) -> Iterator[Fix]:
        """Without moves, any published package that is involved may move either way."""
        movable = []
        for move in moves or self._any_move():
            if not move.package.direct_url and can_be_replaced(self.context, move.package):
                movable.append(move)
        if movable:
            action = FindVersions(tuple(movable))
            yield Fix(action.describe(self.context), [action])

    def other_versions(self, upgrade_title: str | None = None) -> Iterator[Fix]:
        """The usual three: meet a broken requirement, upgrade the failing package, search."""
        yield from self.meet_requirements()
        if upgrade_title and self.package:
            yield self.upgrade(upgrade_title, self.package)
        yield from self.find_versions()

    @property
    def knows_providers_version(self) -> bool:
        """Whether the metadata or a soname says which version of the provider the failing package was built for."""
        cause, context = self.cause, self.context
        ways = (guesses.declared_version, guesses.oldest_version, guesses.version_by_soname)
        return any(way(cause, context) for way in ways)

    @property
    def declared_requirement(self) -> str | None:
        """The failing package's requirement on the provider, if it limits the version."""
        found = guesses.declared_limit(self.cause, self.context)
        return found[0].name + found[0].specifier if found else None

    @property
    def declared_provider(self) -> str | None:
        """The installed package that this requirement is about."""
        found = guesses.declared_limit(self.cause, self.context)
        return found[1].name if found else None

    @property
    def build_flags(self) -> str | None:
        framework = guesses.framework_of(self.cause, self.context)
        return framework.build_flags if framework else None

    # Packages and libraries that are not there.

    def install(self, title: str, requirements: Sequence[str], directories: Sequence[str] = ()) -> Fix:
        """`directories` are those of the new packages that must then go on the search path."""
        actions: list[Action] = [Install(tuple(requirements), self.package)]
        if directories:
            actions.append(search_also(self.context, directories))
        return Fix(title, actions)

    def from_conda(self, libraries: Sequence[str]) -> Iterator[Fix]:
        names = packages_with(known_libraries(self.context, libraries), "conda")
        if names and self.context.environment.kind.is_conda_prefix:
            yield Fix("install from conda-forge", [Install(tuple(names), None, channel="conda-forge")])

    def from_system(
        self, libraries: Sequence[str], title: str = "install with the system's package manager"
    ) -> Iterator[Fix]:
        packages = [system_package_of(self.context, name, self.cause.impact.files) for name in libraries]
        packages += fonts_to_add(self.context, libraries, self.cause.impact.files)
        known = tuple(dict.fromkeys(filter(None, packages)))
        if by_distribution := packages_by_distribution(self.context, libraries):
            title = f"install {some_of(by_distribution)}"
        if known:
            yield Fix(title, [AddSystemPackages(known)], is_partial=not all(packages))
        elif by_distribution:
            yield manual(title)
        for component, name in filter(None, (in_disabled_component(self.context, name) for name in libraries)):
            advice = f"add Debian's {component} component to apt's sources, and install {name}"
            yield manual(f"also {advice}" if known else advice)

    def getting_tool(self, name: str) -> list[Action]:
        """For a command that a fix runs, and whose system package has the same name. Empty if it is there."""
        tree, installation = self.context.machine.tree, AddSystemPackages((name,))
        is_there = any(tree.is_file(f"{directory}/{name}") for directory in ("/usr/bin", "/usr/local/bin"))
        return [] if is_there or not installation.commands(self.context) else [installation]

    def plain_names(self, libraries: Sequence[str]) -> Iterator[Fix]:
        """For code that opens `libname.so` and no other name, which only a development package has."""
        packages = [development_package_of(self.context, name) for name in libraries]
        if known := tuple(dict.fromkeys(filter(None, packages))):
            title = f"install the development package, which has the plain name {some_of(libraries)}"
            yield Fix(title, [AddSystemPackages(known)], is_partial=not all(packages))

    def relink_to_homebrew(self, libraries: Sequence[str]) -> Iterator[Fix]:
        """For libraries that Homebrew has, but not under the names by which the files ask for them."""
        if system_manager(self.context) is not BREW or self.cause.is_in_archive(self.context):
            return
        files, formulae = self.cause.impact.files, {}
        for name in libraries:
            known = self.context.knowledge.system_library(name)
            if known and known.brew and not system_package_of(self.context, name, files):
                formulae[name] = known.brew
        if formulae:
            title = "install it with Homebrew, and ask for it where Homebrew keeps it"
            yield Fix(title, [RelinkToHomebrew(files, formulae)])

    def how_to_get(self, libraries: Sequence[str]) -> str | None:
        """In words, for libraries that no package manager has."""
        return "; ".join(packages_with(known_libraries(self.context, libraries), "advice")) or None

    # What a fix may cost.

    def costs_too_much(self, actions: Sequence[Action], is_error: bool) -> bool:
        """What `scan` can tell without an index. Only an error is worth a major version, or a package that works."""
        if not is_error and losses.major_downgrades(self.context, actions):
            return True
        is_broken = is_error and self.cause.effect.always_fails
        return bool(losses.modules_lost_by_removal(self.context, actions, is_broken, self.package))

    @property
    def _is_needed(self) -> bool:
        usage = self.cause.impact.usage
        return usage.role != "unreached" and not usage.is_dispensable

    def _any_move(self) -> list[Move]:
        involved = guesses.parties(self.cause, self.context)
        failing = [self.package] if self.package or self.provider else involved
        # The user's own binary is better rebuilt: no other version is likely to make up for a fault in it.
        if not all(map(self.context.environment.is_published, failing)):
            return []
        return [Move(package) for package in involved]
