"""Decides the conditions in Python source that depend only on the platform."""

import ast
from collections.abc import Mapping

from envaudit._model.platform import PYTHON_NAMES, OperatingSystem


def decide(test: ast.expr, os: OperatingSystem, flags: Mapping[str, bool]) -> bool | None:
    """The value of a condition, or None if it depends on more than the platform and the module's own flags."""
    match test:
        case ast.Constant(constant):
            return bool(constant)
        case ast.Name("TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING"):
            return False
        case ast.Name("__package__"):
            return True
        case ast.Name(name):
            return flags.get(name)
        case ast.UnaryOp(ast.Not(), operand):
            answer = decide(operand, os, flags)
            return None if answer is None else not answer
        case ast.BoolOp(operator, operands):
            answers = [decide(operand, os, flags) for operand in operands]
            decisive = isinstance(operator, ast.Or)  # one true operand settles `or`, and one false operand `and`
            if decisive in answers:
                return decisive
            return None if None in answers else not decisive
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return False
        case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn() as operator], [right]):
            value, other = _value(left, os), _value(right, os)
            if not isinstance(value, str) or other is None:
                return None
            holds = value == other if isinstance(operator, ast.Eq | ast.NotEq) else value in other
            return holds == isinstance(operator, ast.Eq | ast.In)
        case ast.Call(ast.Attribute(subject, "startswith"), [argument]):
            value, other = _value(subject, os), _value(argument, os)
            return value.startswith(other) if isinstance(value, str) and other is not None else None
    return None


def _value(node: ast.expr, os: OperatingSystem) -> str | tuple[str, ...] | None:
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Tuple(items) | ast.List(items) | ast.Set(items):
            texts = tuple(part for item in items if isinstance(part := _value(item, os), str))
            return texts if len(texts) == len(items) else None
        case ast.Attribute(ast.Name(module), name):
            return _platform_name(f"{module.lstrip('_')}.{name}", os)
        case ast.Call(ast.Attribute(ast.Name(module), name), []):
            return _platform_name(f"{module.lstrip('_')}.{name}()", os)
    return None


def _platform_name(expression: str, os: OperatingSystem) -> str | None:
    names = PYTHON_NAMES[os]
    return {"sys.platform": names.sys_platform, "os.name": names.os_name, "platform.system()": names.system}.get(
        expression
    )
