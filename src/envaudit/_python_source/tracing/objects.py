"""Variables, attributes, calls and classes."""

import ast
import builtins
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from envaudit._python_source.tracing import models
from envaudit._python_source.tracing.operators import item_of
from envaudit._python_source.tracing.values import (
    ABSENT,
    ARGUMENT,
    UNKNOWN,
    Bound,
    Class,
    Contents,
    Function,
    Instance,
    Items,
    Lazy,
    Library,
    Model,
    Module,
    OneOf,
    Scope,
    Table,
    Unknown,
    Value,
    Variables,
    Wrapped,
    either,
    is_plain,
    options_of,
    unknown_from,
)

if TYPE_CHECKING:
    from envaudit._python_source.tracing.tracer import Tracer

MAX_CALL_DEPTH = 16


class Objects:
    def __init__(self, tracer: "Tracer") -> None:
        self._tracer = tracer
        self._running: list[Function] = []

    @property
    def call_depth(self) -> int:
        return len(self._running)

    def variable(self, name: str, scope: Scope) -> Value:
        inner: Scope | None = scope
        while inner and inner.outer:
            variables = inner.shared.get(name, inner.variables)
            if name in variables:
                return self.resolve(variables[name])
            inner = inner.outer
        if name not in scope.module.variables and name in vars(builtins) and not name.startswith("_"):
            return Model(name)
        value = self._tracer.modules.global_variable(scope.module, name)
        if value is ABSENT:
            return Model(name) if name in ("__import__", "WindowsError") else self._tracer.blind()
        return self.resolve(value)

    def resolve(self, value: Value) -> Value:
        if isinstance(value, OneOf):
            return either(map(self.resolve, value.options))
        if not isinstance(value, Lazy):
            return value
        if value.value is ABSENT:
            value.value = UNKNOWN  # in case computing it leads back here
            value.value = self.resolve(self._tracer.modules.compute(value))
        return value.value

    def attribute(self, owner: Value, name: str, default: Value = ABSENT) -> Value:
        """With a default, this is `getattr`."""
        if isinstance(owner, OneOf):
            return self._tracer.trail.follow_each(partial(self.attribute, one, name, default) for one in owner.options)
        if name == "__version__" and isinstance(owner, Module | Model):
            if (version := self._tracer.host.version_in_module(owner.name)) is not ABSENT:
                return version
        if isinstance(owner, Module):
            value = self._tracer.modules.attribute(owner, name)
            return self._tracer.blind() if value is ABSENT else self.resolve(value)
        if isinstance(owner, Instance | Class):
            value = self._member(owner, name)
        else:
            value = models.attribute(self._tracer, owner, name)
        if value is ABSENT and default is ABSENT:
            self._tracer.throw("AttributeError")
        return default if value is ABSENT else value

    def set_attribute(self, owner: Value, name: str, value: Value) -> None:
        options = options_of(owner)
        for option in options:
            if isinstance(option, Module | Class | Instance):
                kept = [option.variables[name]] if len(options) > 1 and name in option.variables else []
                self._tracer.trail.store(option.variables, name, either([value, *kept]))

    def item(self, container: Value, key: Value) -> Value:
        if isinstance(container, OneOf) or isinstance(key, OneOf):
            pairs = ((one, other) for one in options_of(container) for other in options_of(key))
            return self._tracer.trail.follow_each(partial(self.item, *pair) for pair in pairs)
        if isinstance(container, Instance | Model):
            return self.call(self.attribute(container, "__getitem__", UNKNOWN), [key])
        if isinstance(container, Library) and isinstance(key, str):
            return self.attribute(container, key)
        value = item_of(container, key)
        if value is ABSENT:
            self._tracer.throw("KeyError" if isinstance(container, Table) else "IndexError")
        return self._tracer.blind(value) if isinstance(container, Unknown) else self.resolve(value)

    def set_item(self, container: Value, key: Value, value: Value) -> None:
        for option in options_of(container):
            if isinstance(option, Table):
                self._tracer.trail.store(option.variables, key if is_plain(key) else UNKNOWN, value)
            elif isinstance(option, Items):
                self._tracer.expressions.extend(option, Contents((value,), is_exact=False))

    def call(
        self, function: Value, arguments: Sequence[Value], keywords: Variables | None = None, scope: Scope | None = None
    ) -> Value:
        """The keyword UNKNOWN means that there may be further arguments."""
        tracer, keywords = self._tracer, keywords or {}
        tracer.step()
        match function:
            case OneOf(options):
                return tracer.trail.follow_each(partial(self.call, one, arguments, keywords, scope) for one in options)
            case Bound(inner, first):
                return self.call(inner, [first, *arguments], keywords, scope)
            case Function() if tracer.may_enter_calls:
                return self._run(function, arguments, keywords)
            case Class() if tracer.may_enter_calls:
                return self._instantiate(function, arguments, keywords)
            case Function() | Class():
                return tracer.leave_out(*arguments)
            case Instance():
                return self.call(self.attribute(function, "__call__", UNKNOWN), arguments, keywords)
            case Model(name):
                return models.call(tracer, name, arguments, keywords, scope)
            case None:
                tracer.throw("TypeError")
        return tracer.blind(function, *arguments)

    def call_definition(self, module: Value, names: Sequence[str]) -> Value:
        """Call a module's function, or a method of its class, as an unknown caller would."""
        defined = self.resolve(module.definitions.get(names[0])) if isinstance(module, Module) else None
        arguments: list[Value] = []
        if isinstance(defined, Class) and len(names) > 1:
            arguments.append(Instance(defined, is_made_elsewhere=True))
            defined = defined.methods.get(names[1])
        if not isinstance(defined, Function):
            return UNKNOWN
        # ARGUMENT leaves a parameter with its default, and UNKNOWN does not.
        others = UNKNOWN if self._tracer.is_general else ARGUMENT
        return self._run(defined, arguments, {UNKNOWN: others})

    def decorate(self, defined: Value, decorators: Sequence[ast.expr], scope: Scope) -> Value:
        value = self.resolve(defined)
        for decorator in reversed(decorators):
            value = self.call(self._tracer.expressions.evaluate(decorator, scope), [value])
        return value

    def make_class(self, stub: ast.ClassDef, scope: Scope) -> Value:
        node = self._tracer.skeletons.whole(scope.module.path, stub)
        if node is None:
            return UNKNOWN
        bases = [self._tracer.expressions.evaluate(base, scope) for base in node.bases]
        made = Class(node.name, [base for base in bases if base != Model("object")])
        made.variables["__class__"] = made
        # A class is made when it is first used, so its body must not share the frame that is running then.
        self._tracer.statements.run_function(node.body, Scope(scope.module, made.variables, scope), is_generator=False)
        return made

    def inherited(self, of: Class, name: str, receiver: Value) -> Value:
        """What `super().name` gives."""
        return self._bound(self._look_up(of.bases, name), receiver)

    def _member(self, owner: Instance | Class, name: str) -> Value:
        if isinstance(owner, Class):
            found = self._bound(self._look_up([owner], name), owner)
            return self._tracer.blind() if found is ABSENT else found
        if name in owner.variables:
            return self.resolve(owner.variables[name])
        found = self._bound(self._look_up([owner.of], name), owner)
        if owner.is_made_elsewhere and not isinstance(found, Bound | Function | str | tuple | Items | Table):
            return ARGUMENT
        if found is ABSENT and (fallback := self._look_up([owner.of], "__getattr__")) is not ABSENT:
            return self.call(fallback, [owner, name])
        return self._tracer.blind() if found is ABSENT else found

    def _look_up(self, classes: Sequence[Value], name: str) -> Value:
        """A base that we cannot see into may have any member, but seldom replaces one that we can see."""
        from_other_bases = ABSENT
        for base in classes:
            self._tracer.step()
            if not isinstance(base, Class):
                from_other_bases = Model(f"{base.name}.{name}") if isinstance(base, Model) else UNKNOWN
                continue
            found = self.resolve(base.variables[name]) if name in base.variables else self._look_up(base.bases, name)
            if found is not ABSENT:
                return found
        return from_other_bases

    def _bound(self, member: Value, receiver: Value) -> Value:
        of = receiver.of if isinstance(receiver, Instance) else receiver
        match member:
            case OneOf(options):
                return either(self._bound(option, receiver) for option in options)
            case Wrapped("staticmethod", function):
                return function
            case Wrapped("classmethod", function):
                return Bound(function, of)
            case Wrapped(_, function):
                with self._tracer.doubting():  # Python would turn to `__getattr__` after an AttributeError
                    return self.call(function, [receiver]) if isinstance(receiver, Instance) else UNKNOWN
            case Function() if isinstance(receiver, Instance):
                return Bound(member, receiver)
            case Model(name) if name.endswith(".__init__") and isinstance(receiver, Instance):
                return Bound(member, receiver)
            case Instance(kind) if "__get__" in kind.variables:
                return self.call(self.attribute(member, "__get__"), [receiver, of])
        return member

    def _instantiate(self, of: Class, arguments: Sequence[Value], keywords: Variables) -> Value:
        if "__new__" in of.variables:
            return self._tracer.blind(*arguments)
        instance = Instance(of)
        initialiser = self._bound(self._look_up([of], "__init__"), instance)
        if initialiser is not ABSENT:
            self.call(initialiser, arguments, keywords)
        return instance

    def _run(self, function: Function, arguments: Sequence[Value], keywords: Variables) -> Value:
        tracer, module = self._tracer, function.scope.module
        node = (
            function.node
            if isinstance(function.node, ast.Lambda)
            else tracer.skeletons.whole(module.path, function.node)
        )
        if node is None or self._running.count(function) > 1:
            return tracer.blind(*arguments)
        if len(self._running) > MAX_CALL_DEPTH:
            return tracer.leave_out(*arguments)
        scope = Scope(module, self._parameters(node.args, arguments, keywords, function.scope), function.scope)
        if function.owner and arguments:
            scope.method_of = function.owner, arguments[0]
        place = tracer.place
        self._running.append(function)
        try:
            if isinstance(node, ast.Lambda):
                return tracer.expressions.evaluate(node.body, scope)
            return tracer.statements.run_function(node.body, scope, tracer.skeletons.is_generator(node))
        finally:
            self._running.pop()
            tracer.place = place

    def _parameters(
        self, declared: ast.arguments, arguments: Sequence[Value], keywords: Variables, scope: Scope
    ) -> Variables:
        positional = [parameter.arg for parameter in declared.posonlyargs + declared.args]
        by_keyword = [parameter.arg for parameter in declared.kwonlyargs]
        defaults: dict[str, ast.expr | None] = dict(
            zip(reversed(positional), reversed(declared.defaults), strict=False)
        )
        defaults.update(zip(by_keyword, declared.kw_defaults, strict=True))
        variables: Variables = dict(zip(positional, arguments, strict=False))
        others = dict(keywords)
        for name in positional[len(arguments) :] + by_keyword:
            default = defaults.get(name)
            if name in others:
                variables[name] = others.pop(name)
            elif default is None or others.get(UNKNOWN) is UNKNOWN:
                variables[name] = unknown_from(others.get(UNKNOWN))
            else:
                self._tracer.has_used_defaults |= not self._running
                variables[name] = Lazy(partial(self._tracer.expressions.evaluate, default, scope))
        if declared.vararg:
            rest = tuple(arguments[len(positional) :])
            variables[declared.vararg.arg] = Items.of([*rest, others[UNKNOWN]], False) if UNKNOWN in others else rest
        if declared.kwarg:
            variables[declared.kwarg.arg] = Table(others)
        return variables
