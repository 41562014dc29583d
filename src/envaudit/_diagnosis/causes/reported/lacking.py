"""Reported errors in which a package asks in vain for something by name."""

import re
from collections.abc import Iterator

from envaudit._diagnosis.causes.libraries.missing_library import MissingLibrary
from envaudit._diagnosis.causes.reported.reported_error import ProvableError
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.evidence.requirements import uninstalled_providers
from envaudit._fixes import suggestions_for
from envaudit._fixes.fix import Fix
from envaudit._formats.file_bytes import encode
from envaudit._model.binary import Binary
from envaudit._model.names import library_key


class Lacking(ProvableError, frozen=True, kw_only=True):
    """`missing` has the names."""

    def is_shown_by_files(self, context: AuditContext) -> bool:
        return any(self.is_asked_for(context, name) and not self.is_there(context, name) for name in self.missing)

    def is_asked_for(self, context: AuditContext, name: str) -> bool:
        raise NotImplementedError

    def is_there(self, context: AuditContext, name: str) -> bool:
        raise NotImplementedError

    def _source_has(self, context: AuditContext, name: str) -> bool:
        return self.impact.package is not None and any(context.packages.code(self.impact.package).naming(name))

    def _binaries_have(self, context: AuditContext, name: str) -> bool:
        own = context.libraries.owned_by([self.impact.package]) if self.impact.package else ()
        return any(name in binary.strings([name]) for _, binary in own)


class LackingMember(Lacking, frozen=True, kw_only=True):
    """A function or an attribute of the binaries in `related`."""

    def is_asked_for(self, context: AuditContext, name: str) -> bool:
        return self._source_has(context, name)

    def is_there(self, context: AuditContext, name: str) -> bool:
        # Another version of the provider may keep it in a file of another name.
        files = context.environment.files_of(self.provider) if self.provider else ()
        contents = [file.content for file in files] or map(context.machine.open_binary, self.related)
        binaries = (content for content in contents if isinstance(content, Binary))
        return any(binary.exports_symbol(name) or name in binary.strings([name]) for binary in binaries)


class LackingModule(Lacking, frozen=True, kw_only=True):
    def is_asked_for(self, context: AuditContext, name: str) -> bool:
        return self._source_has(context, name.rpartition(".")[2]) or self._binaries_have(context, name)

    def is_there(self, context: AuditContext, name: str) -> bool:
        return name in context.simulation.required_imports.modules or _is_defined_in_python(context, name)


class LackingHelper(LackingModule, frozen=True, kw_only=True):
    """A module that one of the failing package's requirements has, which is not installed."""

    requirement: str

    def package_fixes(self, context: AuditContext) -> Iterator[Fix]:
        yield suggestions_for(self, context).install(f"install {self.requirement}", [self.requirement])


class LackingLibrary(Lacking, frozen=True, kw_only=True):
    def is_asked_for(self, context: AuditContext, name: str) -> bool:
        is_in_source = self._source_has(context, library_key(name)) or self._source_has(context, name)
        return is_in_source or self._binaries_have(context, name)

    def is_there(self, context: AuditContext, name: str) -> bool:
        return context.loader.find(context.simulation.host_process, name) is not None

    def fixes(self, context: AuditContext) -> Iterator[Fix]:
        unknown = tuple(name for name in self.missing if not context.knowledge.system_library(name))
        package = self.impact.package
        wanted = uninstalled_providers(context, package, self.missing[0]) if package else ()
        uninstalled = tuple(requirement.name + requirement.specifier for requirement in wanted)
        as_if_scanned = MissingLibrary(
            impact=self.impact, missing=self.missing, unknown=unknown, uninstalled=uninstalled, opened=True
        )
        yield from as_if_scanned.fixes(context)


def _is_defined_in_python(context: AuditContext, name: str) -> bool:
    """`from package import _name` may ask for a function or a variable as well as for a module."""
    parent, _, last = name.rpartition(".")
    definition = re.compile(rb"(?m)^[ \t]*(?:(?:def|class) +%s\b|%s *=)" % ((re.escape(encode(last)),) * 2))
    codes = map(context.packages.code, context.packages.providing(name.partition(".")[0]))
    return any(definition.search(code.text(parent)) for code in codes if parent in code.paths)
