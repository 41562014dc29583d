"""Packages with no extension module, whose native code only an import of their Python code opens."""

from collections.abc import Iterator

from envaudit._diagnosis.context import AuditContext
from envaudit._model.binary import Unusable
from envaudit._model.environment import NativeFile
from envaudit._python_source.imports import users_imports


def wrapper_modules(context: AuditContext) -> Iterator[NativeFile]:
    """What a user imports of each such package. It is given as a module, so that it is tried and reported as one."""
    for package in context.environment.packages:
        if context.environment.has_modules(package):
            continue
        if any(call.kind == "library" for call in context.packages.calls(package)):
            code = context.packages.code(package)
            for name in users_imports(code):
                source = Unusable(code.paths[name], "not-binary", "is Python code")
                yield NativeFile(source.path, source, package, module=name)
