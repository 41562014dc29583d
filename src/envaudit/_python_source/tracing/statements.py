"""Evaluates statements: assignments, branches, loops and exceptions."""

import ast
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct

from envaudit._model.usage import SourceLine
from envaudit._python_source.parsing import Unparsed
from envaudit._python_source.syntax import called_name
from envaudit._python_source.tracing.branches import Arrival, DeadEnd, Junction
from envaudit._python_source.tracing.exceptions import catches
from envaudit._python_source.tracing.values import (
    UNKNOWN,
    Class,
    Contents,
    Function,
    Items,
    Lazy,
    Model,
    PathObject,
    Scope,
    Value,
    contents_of,
    either,
    options_of,
    truth,
    unknown_from,
)

if TYPE_CHECKING:
    from envaudit._python_source.tracing.tracer import Tracer

# Besides `suppress`, packages write context managers of their own that catch exceptions. These are known not to.
TRANSPARENT_MANAGERS = ("catch_warnings", "open", "add_dll_directory")
# Most of a ctypes binding sets these, and nothing that a trace asks about depends on their values.
DECLARATIONS = ("argtypes", "restype", "_fields_", "__slots__")
MAX_ROUNDS = 16  # of a `while` loop
# A name that is assigned, defined or imported, or whose list or dict is changed.
CHANGED_NAME = re.compile(
    r"\b(\w+)(?=\s*(?:[-+|:]?=(?!=)|[,:\[])|\.(?:append|extend|insert|update|add)\b)|\b(?:def|class|as|import) +(\w+)"
)


class Loop(Struct, frozen=True):
    end: Junction
    next_round: Junction


class Frame(Struct):
    """What belongs to one call of a function, or to one module."""

    returns: Junction
    loops: list[Loop] = []
    handling: list[Value] = []  # the exceptions whose handlers are running
    yielded: Items | None = None


class Handler(Struct, frozen=True):
    caught: Value  # a class of exceptions, or a tuple of them
    run: Callable[[Value], None]


class Statements:
    def __init__(self, tracer: "Tracer") -> None:
        self._tracer = tracer
        self._frames: list[Frame] = []
        self._end_of_script: Junction | None = None  # while the application's script is running

    @property
    def frame(self) -> Frame:
        return self._frames[-1]

    @property
    def yielded(self) -> Items | None:
        """Of the generator that is running. A decorator may be evaluated outside every frame."""
        return self.frame.yielded if self._frames else None

    def run_module(self, body: Sequence[ast.stmt], scope: Scope) -> None:
        tracer = self._tracer
        ends_early = tracer.focus.ends_at_last_line and tracer.modules.depth == 1 and not tracer.focus.lines_of_function
        self._frames.append(Frame(Junction(tracer.trail)))
        try:
            if tracer.focus.skims_helpers and scope.module is not tracer.modules.first:
                self._skim(body, scope)
                return
            run = partial(self._run_with_focus, body, scope, tracer.focus.lines.get(scope.module.name, ()), ends_early)
            if tracer.is_the_script(scope.module):
                self._run_script(run)
            else:
                run()
        finally:
            self._frames.pop()

    def end_script(self) -> None:
        """End the current path as a success, if it is in the application's script and is handling no exception."""
        end = self._end_of_script
        if end and end.trail is self._tracer.trail and not any(frame.handling for frame in self._frames):
            end.arrive()
            raise DeadEnd

    def _run_script(self, run: Callable[[], None]) -> None:
        end = self._end_of_script = self.frame.returns
        try:
            end.follow(run)
        finally:
            self._end_of_script = None
        end.join()

    def run_function(self, body: Sequence[ast.stmt], scope: Scope, is_generator: bool) -> Value:
        """A generator is run to its end at once, and gives the list of what it yields."""
        frame = Frame(Junction(self._tracer.trail), yielded=Items.of([]) if is_generator else None)
        focus, run = self._tracer.focus, partial(self.run, body, scope)
        if focus.lines_of_function and not self._frames and self._tracer.modules.depth == 0:
            run = partial(self._run_with_focus, body, scope, focus.lines_of_function, focus.ends_at_last_line)
        self._frames.append(frame)
        self._tracer.doubts += is_generator
        try:
            frame.returns.follow(run)
        finally:
            self._tracer.doubts -= is_generator
            self._frames.pop()
        returned = frame.returns.join()
        return frame.yielded or returned

    def run(self, block: Sequence[ast.stmt], scope: Scope) -> None:
        tracer = self._tracer
        for node in block:
            tracer.step()
            tracer.place = SourceLine(scope.module.path or "", node.lineno)
            if scope.outer is None and tracer.modules.depth == 1:
                tracer.module_line = node.lineno
            self._run_one(node, scope)

    def bind(self, scope: Scope, name: str, value: Value) -> None:
        self._tracer.trail.store(scope.shared.get(name, scope.variables), name, value)

    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None:
        evaluate, objects = self._tracer.expressions.evaluate, self._tracer.objects
        match target:
            case ast.Name():
                self.bind(scope, target.id, value)
            case ast.Attribute(owner, name):
                objects.set_attribute(evaluate(owner, scope), name, value)
            case ast.Subscript(owner, key):
                objects.set_item(evaluate(owner, scope), evaluate(key, scope), value)
            case ast.Starred(inner):
                self.assign(inner, unknown_from(value), scope)
            case ast.Tuple(parts) | ast.List(parts):
                for part, item in zip(parts, _unpacked(value, len(parts)), strict=True):
                    self.assign(part, item, scope)

    def branch(self, condition: Value, if_true: Callable[[], Value], if_false: Callable[[], Value]) -> Value:
        answer = truth(condition)
        if answer is None:
            return self._tracer.trail.follow_each([if_true, if_false])
        return if_true() if answer else if_false()

    def each(self, contents: Contents, visit: Callable[[Value], Value]) -> None:
        with self._tracer.doubting():
            for item in contents.items:
                self._tracer.step()
                self.branch(contents.is_exact or UNKNOWN, partial(visit, item), lambda: None)

    def _skim(self, body: Sequence[ast.stmt], scope: Scope) -> None:
        """Run a module of which few values are needed. Computing all of them would lead through a whole framework."""
        tracer, was_focused = self._tracer, self._tracer.is_focused
        try:
            for node in body:
                tracer.is_focused = was_focused and isinstance(node, ast.If | ast.Try)
                match node:
                    case ast.Assign([ast.Attribute(attr=name)]) if name in DECLARATIONS:
                        pass
                    case ast.Assign([ast.Name(name)], ast.Call() | ast.Attribute() | ast.Compare() as expression):
                        self._assign_later(name, expression, scope)
                    case _:
                        self.run([node], scope)
        finally:
            tracer.is_focused = was_focused

    def _assign_later(self, name: str, expression: ast.expr, scope: Scope) -> None:
        evaluate = self._tracer.expressions.evaluate
        read = self._tracer.skeletons.names_in(expression)
        present = {name: scope.variables[name] for name in read if name in scope.variables}
        if any(isinstance(value, Function) for value in present.values()):
            self.bind(scope, name, evaluate(expression, scope))  # the module's own function may set its other variables
        else:
            self.bind(scope, name, Lazy(partial(evaluate, expression, Scope(scope.module, present, scope))))

    def _run_with_focus(self, body: Sequence[ast.stmt], scope: Scope, lines: Sequence[int], ends_early: bool) -> None:
        """Run a body, with the focus on each of its statements that holds one of the lines."""
        tracer, was_focused = self._tracer, self._tracer.is_focused
        try:
            for node in body:
                following = bisect_left(lines, node.lineno)
                if ends_early and following == len(lines):
                    break
                has_line_in_focus = following < len(lines) and lines[following] <= (node.end_lineno or 0)
                tracer.is_focused = was_focused or has_line_in_focus
                self.run([node], scope)
        finally:
            tracer.is_focused = was_focused

    def _run_one(self, node: ast.stmt, scope: Scope) -> None:
        tracer, evaluate = self._tracer, self._tracer.expressions.evaluate
        match node:
            case ast.Assign():
                first = node.targets[0]
                is_declaration = isinstance(first, ast.Attribute) and first.attr in DECLARATIONS
                value = UNKNOWN if is_declaration else evaluate(node.value, scope)
                for target in node.targets:
                    self.assign(target, value, scope)
            case ast.Expr():
                evaluate(node.value, scope)
            case ast.ImportFrom():
                tracer.modules.run_import_from(node, scope)
            case ast.Import():
                tracer.modules.run_import(node, scope)
            case ast.FunctionDef() | ast.ClassDef():
                self._define(node, scope)
            case ast.If(test, body, otherwise):
                condition = evaluate(test, scope)
                self._note_branch(body, scope, truth(condition) is not False)
                self._note_branch(otherwise, scope, truth(condition) is not True)
                self.branch(condition, partial(self.run, body, scope), partial(self.run, otherwise, scope))
            case ast.AnnAssign(target, _, ast.expr() as expression):
                self.assign(target, evaluate(expression, scope), scope)
            case ast.AugAssign(target, operator, expression):
                old, more = evaluate(target, scope), evaluate(expression, scope)
                self.assign(target, tracer.expressions.update(operator, old, more), scope)
            case ast.Return(result):
                self.frame.returns.arrive(evaluate(result, scope) if result else None)
                raise DeadEnd
            case ast.Raise(None):
                tracer.throw(self.frame.handling[-1] if self.frame.handling else UNKNOWN)
            case ast.Raise(ast.Call(ast.Name("SystemExit"), [status])) if self._end_of_script:
                tracer.objects.call(Model("sys.exit"), [evaluate(status, scope)])
            case ast.Raise(ast.expr() as error):
                self._raise(evaluate(error.func if isinstance(error, ast.Call) else error, scope))
            case ast.Assert(test):
                self.branch(evaluate(test, scope), lambda: None, partial(self._raise, Model("AssertionError")))
            case ast.Try() | ast.TryStar():
                self._try(node, scope)
            case ast.With():
                self._with(node, scope)
            case ast.For() | ast.While():
                self._loop(node, scope)
            case ast.Break() | ast.Continue() if self.frame.loops:
                loop = self.frame.loops[-1]
                (loop.end if isinstance(node, ast.Break) else loop.next_round).arrive()
                raise DeadEnd
            case ast.Match():
                self._match(node, scope)
            case ast.Global(names):
                scope.shared.update(dict.fromkeys(names, scope.module.variables))
            case ast.Nonlocal(names) if scope.outer:
                scope.shared.update(dict.fromkeys(names, scope.outer.variables))
            case ast.AsyncFunctionDef(name):
                self.bind(scope, name, UNKNOWN)
            case Unparsed():
                self._pass_over(node, scope)

    def _note_branch(self, block: Sequence[ast.stmt], scope: Scope, is_taken: bool) -> None:
        if block:
            self._tracer.host.note_branch(
                scope.module, range(block[0].lineno, (block[-1].end_lineno or 0) + 1), is_taken
            )

    def _pass_over(self, node: Unparsed, scope: Scope) -> None:
        self._tracer.skeletons.skipped[scope.module.path or ""] = node.reason
        self._tracer.blind()
        changed = {match[1] or match[2] for match in CHANGED_NAME.finditer(node.text.decode(errors="replace"))}
        for name in changed & scope.variables.keys():
            self.bind(scope, name, UNKNOWN)

    def _raise(self, error: Value) -> None:
        self._tracer.raised_at = self._tracer.place
        self._tracer.throw(UNKNOWN if isinstance(error, str) else error)

    def _define(self, node: ast.FunctionDef | ast.ClassDef, scope: Scope) -> None:
        objects = self._tracer.objects
        owner = scope.variables.get("__class__")
        defined: Value
        if isinstance(node, ast.ClassDef):
            make = partial(objects.make_class, node, scope)
            defined = make() if node.name in self._tracer.focus.classes else Lazy(make)
        elif isinstance(owner, Class):
            # A method does not see its class's variables.
            defined = owner.methods[node.name] = Function(node, scope.outer or scope, owner)
        else:
            defined = Function(node, scope)
        if scope.outer is None:
            scope.module.definitions[node.name] = defined
        if node.decorator_list:
            defined = Lazy(partial(objects.decorate, defined, node.decorator_list, scope))
        self.bind(scope, node.name, defined)

    def _loop(self, node: ast.For | ast.While, scope: Scope) -> None:
        end = Junction(self._tracer.trail)

        def run_body() -> None:
            loop = Loop(end, Junction(self._tracer.trail))
            self.frame.loops.append(loop)
            loop.next_round.follow(partial(self.run, node.body, scope))
            self.frame.loops.pop()
            loop.next_round.join()

        def run_round(target: ast.expr, item: Value) -> None:
            self.assign(target, item, scope)
            run_body()

        def run_all_rounds() -> None:
            if isinstance(node, ast.For):
                contents = contents_of(self._tracer.expressions.evaluate(node.iter, scope))
                self.each(contents, partial(run_round, node.target))
            else:
                self._repeat_while(node.test, run_body, scope)
            self.run(node.orelse, scope)

        end.follow(run_all_rounds)
        end.join()

    def _repeat_while(self, test: ast.expr, run_body: Callable[[], None], scope: Scope) -> None:
        for _ in range(MAX_ROUNDS):
            condition = self._tracer.expressions.evaluate(test, scope)
            self.branch(condition, run_body, lambda: None)
            if not truth(condition):
                return

    def _match(self, node: ast.Match, scope: Scope) -> None:
        subject = self._tracer.expressions.evaluate(node.subject, scope)

        def from_case(number: int) -> None:
            if number < len(node.cases):
                case = node.cases[number]
                fits = self._fits(subject, case.pattern, scope)
                if case.guard and truth(fits):
                    fits = self._tracer.expressions.evaluate(case.guard, scope)
                self._note_branch(case.body, scope, truth(fits) is not False)
                self.branch(fits, partial(self.run, case.body, scope), partial(from_case, number + 1))

        for case in node.cases:
            self._note_branch(case.body, scope, is_taken=False)
        from_case(0)

    def _fits(self, subject: Value, pattern: ast.pattern, scope: Scope) -> Value:
        match pattern:
            case ast.MatchAs(None, None):
                return True
            case ast.MatchValue(expected):
                return self._tracer.expressions.compare(
                    ast.Eq(), subject, self._tracer.expressions.evaluate(expected, scope)
                )
            case ast.MatchOr(patterns):
                answers = [truth(self._fits(subject, inner, scope)) for inner in patterns]
                return any(answers) or (UNKNOWN if None in answers else False)
        return UNKNOWN

    def _try(self, node: ast.Try | ast.TryStar, scope: Scope) -> None:
        def handle(handler: ast.ExceptHandler, error: Value) -> None:
            if handler.name:
                self.bind(scope, handler.name, error)
            self.frame.handling.append(error)
            try:
                self.run(handler.body, scope)
            finally:
                self.frame.handling.pop()

        handlers = []
        for handler in node.handlers:
            caught = self._tracer.expressions.evaluate(handler.type, scope) if handler.type else Model("BaseException")
            handlers.append(Handler(caught, partial(handle, handler)))
        if any(isinstance(last, ast.Return) for last in node.finalbody):
            handlers.append(Handler(Model("BaseException"), lambda error: None))  # the return swallows it
        self._guarded(partial(self.run, node.body, scope), partial(self.run, node.orelse, scope), handlers)
        self.run(node.finalbody, scope)

    def _with(self, node: ast.With, scope: Scope) -> None:
        evaluate, handlers = self._tracer.expressions.evaluate, []
        for item in node.items:
            manager = item.context_expr
            if isinstance(manager, ast.Call) and called_name(manager) == "suppress":
                handlers.append(Handler(tuple(evaluate(kind, scope) for kind in manager.args), lambda error: None))
                continue
            value = evaluate(manager, scope)
            if item.optional_vars:
                self.assign(item.optional_vars, _entered(value), scope)
            if not (isinstance(manager, ast.Call) and called_name(manager) in TRANSPARENT_MANAGERS):
                handlers.append(Handler(UNKNOWN, lambda error: None))  # it may swallow any exception
        self._guarded(partial(self.run, node.body, scope), lambda: None, handlers)

    def _guarded(self, body: Callable[[], None], otherwise: Callable[[], None], handlers: list[Handler]) -> None:
        """Run a block, then `otherwise` if it has not raised, and else the handlers that fit."""
        if not handlers:
            body()
            otherwise()
            return
        tracer = self._tracer
        end, raised, finished = Junction(tracer.trail), Junction(tracer.trail), Junction(tracer.trail)
        blind_steps = tracer.blind_steps
        tracer.catchers.append(raised)
        tracer.guards += 1
        finished.follow(body)
        tracer.guards -= 1
        tracer.catchers.pop()
        errors = [Arrival(one.writes, error) for one in raised.arrivals for error in options_of(one.value)]
        # What we could not follow may have raised anything, so any handler may run.
        guesses = [Arrival({}, UNKNOWN)] if tracer.blind_steps > blind_steps else []
        end.follow(partial(_go_on_from, finished, finished.arrivals, lambda _: otherwise()))
        for handler in handlers:
            answers = [catches(handler.caught, error.value) for error in errors]
            caught = [error for error, answer in zip(errors, answers, strict=True) if answer is not False]
            errors = [error for error, answer in zip(errors, answers, strict=True) if answer is not True]
            end.follow(partial(_go_on_from, raised, caught + guesses, handler.run))
        end.follow(partial(_go_on_from, raised, errors, tracer.throw))
        end.join()


def _go_on_from(junction: Junction, arrivals: list[Arrival], run: Callable[[Value], None]) -> None:
    run(junction.join(arrivals))


def _entered(manager: Value) -> Value:
    """A function under `contextmanager` has been run as a generator. The managers that we model give themselves."""
    if isinstance(manager, Items):
        return either(manager.contents.items)
    return manager if isinstance(manager, Model | PathObject) else unknown_from(manager)


def _unpacked(value: Value, count: int) -> list[Value]:
    rows = [contents_of(option) for option in options_of(value)]
    if all(row.is_exact and len(row.items) == count for row in rows):
        return [either(column) for column in zip(*(row.items for row in rows), strict=True)]
    return [unknown_from(value)] * count
