"""A wheel was published without the extension module that its package starts by importing."""

import ast
import posixpath
import re
import sys
from collections.abc import Iterator

from envaudit._diagnosis.cause import Impact, paths
from envaudit._diagnosis.causes.files.missing_file import MissingFile
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.registry import checks_environment
from envaudit._model.names import is_library_name
from envaudit._model.package import Package
from envaudit._model.usage import Usage
from envaudit._python_source.parsing import parse_leniently
from envaudit._python_source.syntax import resolve_relative

# At the start of a line, so under no condition. Extension modules mostly have private names.
PRIVATE_IMPORT = re.compile(rb"\nfrom (\w*)\.(_[A-Za-z]\w*) import ")


@checks_environment
def check(context: AuditContext) -> Iterator[MissingFile]:
    environment = context.environment
    if environment.may_lack_requirements:
        return  # another wheel may put the module there
    for package in environment.packages:
        if not environment.files_of(package):
            yield from _unshipped(context, package)


def _unshipped(context: AuditContext, package: Package) -> Iterator[MissingFile]:
    code, top = context.packages.code(package), package.key.replace("-", "_")
    path = code.paths.get(top, "")
    if not path.endswith("/__init__.py"):
        return
    imports = PRIVATE_IMPORT.findall(b"\n" + code.text(top))
    children = {child.decode() for parent, child in imports if parent.decode() in ("", top)}
    absent = {child for child in children if f"{top}.{child}" not in code.paths and not _is_there(context, path, child)}
    statement = _first_that_does_something(code.text(top)) if absent else None
    if not isinstance(statement, ast.ImportFrom):
        return
    module = resolve_relative("." * statement.level + (statement.module or ""), top)
    if module.removeprefix(f"{top}.") in absent and module.startswith(f"{top}."):
        usage = Usage("required", f"import {top} fails without it", code.source_line(top, statement.lineno))
        impact = Impact(usage, package, paths([path]))
        yield MissingFile(impact=impact, missing=(module,), was_never_there=True, is_addition=True)


def _is_there(context: AuditContext, init_path: str, child: str) -> bool:
    """As a file that the package's record does not list."""
    names = context.machine.tree.names(posixpath.dirname(init_path))
    namesakes = (name for name in names if name.partition(".")[0] == child)
    return any(name in (child, f"{child}.py", f"{child}.pyc") or is_library_name(name) for name in namesakes)


def _first_that_does_something(text: bytes) -> ast.stmt | None:
    """Any code that runs before the import could build the module, or install a hook that supplies it."""
    for statement in parse_leniently(text):
        match statement:
            case ast.Expr(ast.Constant()) | ast.Assign([ast.Name()], ast.Constant()):
                continue
            case ast.Import(names) if all(_is_standard(alias.name) for alias in names):
                continue
            case ast.ImportFrom(str() as module, level=0) if _is_standard(module):
                continue
        return statement
    return None


def _is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names
