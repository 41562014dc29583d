"""Whether a loader call can run before a module is imported. It can, unless the source proves otherwise."""

import ast

from envaudit._python_source.imports import ImportPath, is_unconditional
from envaudit._python_source.loader_calls import LoaderCall
from envaudit._python_source.package_code import PackageCode
from envaudit._python_source.statements import Runs
from envaudit._python_source.syntax import Function, with_parents

MAX_STEPS = 40
MAX_FILES = 8  # that are read to prove that an earlier import leads to the module


def may_run_before(code: PackageCode, call: LoaderCall, module: str | None) -> bool:
    if call.statement is None:
        return True
    return _Timing(code, module).may_run(call.module, call.statement.line, call.statement.function)


class _Timing:
    def __init__(self, code: PackageCode, target: str | None) -> None:
        self._code = code
        self._target = target
        self._visited: set[tuple[str, int]] = set()

    def may_run(self, module: str, line: int, function: Function | None) -> bool:
        if (module, line) in self._visited:
            return False
        self._visited.add((module, line))
        if len(self._visited) > MAX_STEPS:
            return True
        if function:
            return self._may_be_called(function)
        return not self._is_past_target(module, line) and self._may_be_imported(module)

    def _may_be_called(self, function: Function) -> bool:
        if function.decorator_list or function.name.startswith("__"):
            return True
        for module in self._code.naming(function.name):
            source = self._code.source(module)
            if source is None:
                return True
            for statement in source.statements_with(function.name):
                if statement.runs != Runs.NEVER and _refers_to(statement.node, function.name):
                    if self.may_run(module, statement.line, statement.function):
                        return True
        return False

    def _may_be_imported(self, module: str) -> bool:
        if module in self._code.top_level or self._target is None:
            return True
        # A user who imports either this module or the target runs this one first.
        if module in with_parents(self._target):
            return True
        if any(self._target in found.modules for found in self._code.imports(module)):
            return True
        word = module.rpartition(".")[2]
        if any(self._code.mentioning(f'{word}"', f"{word}'")):
            return True  # perhaps by a computed name
        for importer, found in self._code.importers_of(module):
            if found.runs != Runs.NEVER and (found.function or self.may_run(importer, found.line, None)):
                return True
        return False

    def _is_past_target(self, module: str, line: int) -> bool:
        """Whether the imports above this line have imported the target already, so that the line comes too late."""
        earlier = [found for found in self._code.imports(module) if is_unconditional(found) and found.line < line]
        starts = sorted({name for found in earlier for name in found.modules})
        path = ImportPath(self._code, starts, with_parents(module))
        return self._target is not None and path.soon_reaches(self._target, MAX_FILES)


def _refers_to(statement: ast.AST, name: str) -> bool:
    for node in ast.walk(statement):
        match node:
            case ast.Name(word) | ast.Attribute(attr=word) if word == name:
                return True
            case ast.alias(word, alias) if word == name and alias:
                return True
    return False
