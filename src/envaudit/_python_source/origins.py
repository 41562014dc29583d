"""Follows an expression back through the assignments, parameters and functions of its file."""

import ast
from collections.abc import Iterator

from envaudit._python_source.statements import Runs, Source, Statement
from envaudit._python_source.syntax import Function, called_name

MAX_NODES = 4000  # that are followed back from one argument


class Origins:
    def __init__(self, source: Source, function: Function | None) -> None:
        self._source = source
        self._function = function
        self._followed: set[tuple[str, Function | None]] = set()
        self.is_constant = True  # nothing but literals went into it

    def of(self, expression: ast.AST) -> list[ast.AST]:
        nodes: list[ast.AST] = []
        pending = [(expression, self._function)]
        while pending and len(nodes) < MAX_NODES:
            node, function = pending.pop()
            nodes.append(node)
            if isinstance(node, ast.Call) and called_name(node) == "find_library":
                pending += [(argument, function) for argument in node.args]
                continue
            if not isinstance(node, ast.Constant | ast.Name | ast.Tuple | ast.List | ast.expr_context):
                self.is_constant = False
            name = node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else None
            if name and (name, function) not in self._followed:
                self._followed.add((name, function))
                values = list(self._values(name, function))
                self.is_constant &= bool(values)
                pending += values
            pending += [(child, function) for child in ast.iter_child_nodes(node)]
        return nodes

    def _values(self, name: str, function: Function | None) -> Iterator[tuple[ast.AST, Function | None]]:
        parameters = [parameter.arg for parameter in function.args.args + function.args.kwonlyargs] if function else []
        callers: set[Statement] = set()
        if function and name in parameters:
            callers.update(self._source.statements_with(function.name))
            self.is_constant = False  # other files may call it too
            yield from ((default, None) for default in function.args.defaults)
        mentions = self._source.statements_with(name, *([function.name] if function and callers else []))
        for statement in self._source.statements if name in self._source.functions else mentions:
            if statement.runs == Runs.NEVER:
                continue
            node, scope = statement.node, statement.function
            if scope and scope is self._source.functions.get(name):
                if isinstance(node, ast.Return) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Yield)):
                    yield node, scope
            elif scope in (None, function) and (value := _assigned(node, name)):
                yield value, scope
            elif function and statement in callers:
                for call in ast.walk(node):
                    if isinstance(call, ast.Call) and called_name(call) == function.name:
                        yield from ((argument, scope) for argument in (*call.args, *call.keywords))


def _assigned(node: ast.AST, name: str) -> ast.AST | None:
    """What a statement stores in a variable, or adds to it."""
    match node:
        case ast.Assign(targets, value):
            stored = (part for target in targets for part in ast.walk(target))
            return value if any(isinstance(part, ast.Name) and part.id == name for part in stored) else None
        case ast.AugAssign(ast.Name(target)) if target == name:
            return node
        case ast.AnnAssign(ast.Name(target), _, annotated) if target == name:
            return annotated
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(target), "append" | "extend" | "insert" | "add"), arguments)):
            return ast.List(arguments) if target == name else None
    return None
