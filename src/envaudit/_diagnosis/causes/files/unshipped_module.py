"""A wheel was published without the extension module that its package starts by importing."""

import posixpath
import re
from collections.abc import Iterator

from envaudit._diagnosis.cause import Impact, paths
from envaudit._diagnosis.causes.files.missing_file import MissingFile
from envaudit._diagnosis.context import AuditContext
from envaudit._diagnosis.registry import checks_environment
from envaudit._model.names import is_library_name
from envaudit._model.package import Package
from envaudit._model.usage import Usage
from envaudit._python_source.evaluator import Runs

# At the start of a line, so under no condition. Extension modules mostly have private names.
PRIVATE_IMPORT = re.compile(rb"\nfrom (\w*)\.(_[A-Za-z]\w*) import ")
MAKES_MODULES = ("sys.modules", "meta_path", "__path__")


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
    for parent, child in PRIVATE_IMPORT.findall(b"\n" + code.text(top)):
        module = f"{top}.{child.decode()}"
        if parent.decode() not in ("", top) or module in code.paths or _may_be_there(context, package, module, path):
            continue
        evaluator = context.packages.evaluator(package)
        for statement in code.imports(top):
            if module in statement.modules and evaluator.when(statement, module) == Runs.ALWAYS:
                usage = Usage("required", f"import {top} fails without it", code.source_line(top, statement.line))
                impact = Impact(usage, package, paths([path]))
                yield MissingFile(impact=impact, missing=(module,), was_never_there=True, is_addition=True)
                return


def _may_be_there(context: AuditContext, package: Package, module: str, init_path: str) -> bool:
    """As a file that its record does not list, or as something that code makes up as it runs."""
    last, directory = module.rpartition(".")[2], posixpath.dirname(init_path)
    namesakes = (name for name in context.machine.tree.names(directory) if name.partition(".")[0] == last)
    if any(name in (last, f"{last}.py", f"{last}.pyc") or is_library_name(name) for name in namesakes):
        return True
    code = context.packages.code(package)
    has_a_native_half = any(other.key.startswith(package.key) for other in context.packages.dependencies(package))
    return has_a_native_half or any(code.mentioning(*MAKES_MODULES))
