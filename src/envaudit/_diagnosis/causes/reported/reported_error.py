"""An error that the user has given to `fix`, and that no check of a scan foresees. `_explain` makes these."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace

from envaudit._diagnosis.cause import Cause
from envaudit._diagnosis.causes.libraries.missing_library import MissingLibrary
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.traits import Effect
from envaudit._fixes import suggestions_for
from envaudit._fixes.actions.packages import ChangeVersion
from envaudit._fixes.actions.search import Direction, Move
from envaudit._fixes.fix import Fix, manual
from envaudit._formats.file_bytes import encode
from envaudit._model.binary import Binary
from envaudit._model.names import library_key
from envaudit._model.package import Package


class ReportedError(Cause, frozen=True, kw_only=True):
    """`missing` has the names that the failing package asks for in vain, and `related` the files that lack them."""

    id = "reported-error"
    effect = Effect.NONE

    summary: str = ""
    by_hand: str = ""  # what a person can do, if no package helps
    lacks: Literal["member", "module", "library"] = "member"  # what `missing` names. A member is part of a binary.
    exported: tuple[str, ...] = ()  # the symbols that the failing package exports, and must not
    is_replaced: bool = False  # the failing file is not the one that its package installed
    requirement: str | None = None  # of the failing package, which is not installed
    providers_range: str | None = None  # the specifier that the failing package has for the provider, which breaks it
    may_be_a_bug: bool = True  # in the failing package, which a later release may have fixed

    @property
    def is_provable(self) -> bool:
        return bool(self.missing or self.exported) or self.is_replaced

    def as_it_stands(self, context: AuditContext) -> "ReportedError | None":
        """The same error in the target as a fix would leave it. None if it is gone, or for all we know may be."""
        before = [self.impact.package, self.provider]
        after = [package and context.environment.package_named(package.key) for package in before]
        if any(old and not new for old, new in zip(before, after, strict=True)):
            return None
        now = replace(self, impact=replace(self.impact, package=after[0]), provider=after[1])
        if self.is_replaced:
            stands = suggestions_for(now, context).is_altered
        elif self.exported:
            stands = any(binary.defines(set(self.exported)) for _, binary in context.libraries.owned_by(after[:1]))
        elif self.missing:
            stands = any(now.is_asked_for(context, name) and not now.has(context, name) for name in self.missing)
        else:
            stands = _labels(before) == _labels(after)
        return now if stands else None

    def is_asked_for(self, context: AuditContext, name: str) -> bool:
        package = self.impact.package
        if package is None:
            return False
        in_source = {"member": name, "module": name.rpartition(".")[2], "library": library_key(name)}[self.lacks]
        code = context.packages.code(package)
        if any(code.naming(in_source)) or (self.lacks == "library" and any(code.naming(name))):
            return True
        binaries = (file.binary for file in context.environment.files_of(package))
        return self.lacks != "member" and any(name in binary.strings([name]) for binary in binaries if binary)

    def has(self, context: AuditContext, name: str) -> bool:
        if self.lacks == "library":
            return context.loader.find(context.simulation.host_process, name) is not None
        if self.lacks == "module":
            return name in context.simulation.required_imports.modules or _is_defined_in_python(context, name)
        # Another version of the provider may keep it in a file of another name.
        files = context.environment.files_of(self.provider) if self.provider else ()
        contents = [file.content for file in files] or map(context.machine.open_binary, self.related)
        binaries = (content for content in contents if isinstance(content, Binary))
        return any(binary.exports_symbol(name) or name in binary.strings([name]) for binary in binaries)

    def fixes(self, context: AuditContext) -> Iterator[Fix]:
        suggest = suggestions_for(self, context)
        parties = [one for one in (self.impact.package, self.provider) if one and context.environment.is_published(one)]
        if self.is_replaced:
            yield suggest.reinstall(f"reinstall {self.failing}")
        elif self.requirement:
            yield suggest.install(f"install {self.requirement}", [self.requirement])
        elif self.lacks == "library":
            unknown = tuple(name for name in self.missing if not context.knowledge.system_library(name))
            as_if_scanned = MissingLibrary(impact=self.impact, missing=self.missing, unknown=unknown, opened=True)
            yield from as_if_scanned.fixes(context)
            return
        elif self.is_provable and parties:
            yield from suggest.meet_requirements()
            yield from suggest.find_versions(*map(Move, parties))
        elif self.provider and self.providers_range:
            action = ChangeVersion((self.provider.name + self.providers_range,), self.provider, is_required=True)
            yield Fix(f"install the {self.provider.name} that {self.failing} asks for", [action])
        elif self.may_be_a_bug and (package := self.published_package(context)):
            # This is a guess, so it must not put at risk a package that works.
            yield from suggest.find_versions(Move(package, Direction.NEWER, is_to_newest=True))
        yield manual(self.by_hand)


def _is_defined_in_python(context: AuditContext, name: str) -> bool:
    """`from package import _name` may ask for a function or a variable as well as for a module."""
    parent, _, last = name.rpartition(".")
    definition = re.compile(rb"(?m)^[ \t]*(?:(?:def|class) +%s\b|%s *=)" % ((re.escape(encode(last)),) * 2))
    codes = map(context.packages.code, context.packages.providing(name.partition(".")[0]))
    return any(definition.search(code.text(parent)) for code in codes if parent in code.paths)


def _labels(packages: list[Package | None]) -> list[str]:
    return [package.label for package in packages if package]
