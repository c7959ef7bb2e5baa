"""Rewrites a solver's code, so that a reader sees each place where one generator passes on the moves of another.

These forms are known. Each takes every move, and treats equal moves alike, so the reader need not run it in full:

    yield from MOVES
    for move in MOVES: BODY        where the body has only `yield` and `if`; also over `reversed(list(MOVES))`
    (EXPRESSION for move in MOVES if TEST)
    map(function, MOVES), chain(MOVES, ...)

The rewritten code behaves as before, unless the reader itself is taking the generator's moves. So any other use of a
generator, such as `islice(MOVES, 1000)`, runs in full, and can hide nothing. Code inside `try` or `with` is left alone,
as it might catch an exception of the inner generator.
"""

import ast
import sys
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from itertools import chain
from types import FrameType
from typing import Any, NamedTuple, Protocol

from puzzlekit.proofs.user_solvers.snapshots import is_fresh


class Loop(NamedTuple):
    """A loop whose body only yields, perhaps under conditions."""

    inputs: tuple[str, ...]  # the names that the body reads, besides the loop's own variables
    place: tuple[int, int] = (0, 0)  # its line and column
    is_unchanged: bool = False  # whether it yields each move as it is
    is_backwards: bool = False


class Listener(Protocol):
    def is_taking_from(self, frame: FrameType) -> bool: ...
    def add_moves_of(self, moves: Iterable[Any]) -> None: ...
    def feed(self, moves: Iterable[Any], loop: Loop, frame: FrameType) -> Iterator[Any]: ...


ACTIVE_READER: ContextVar[Listener | None] = ContextVar("active_reader", default=None)


class _Hooks:
    """The functions that the rewritten code calls."""

    placeholder = "\0delegation"

    def prepared(self, tree: ast.Module) -> ast.Module:
        _Rewriter().visit(tree)
        return tree

    @staticmethod
    def delegated(moves: Iterable[Any]) -> Iterable[Any]:
        reader = ACTIVE_READER.get()
        if not reader or not reader.is_taking_from(sys._getframe(1)):
            return moves
        reader.add_moves_of(moves)
        return ()

    @staticmethod
    def looped(moves: Iterable[Any], description: tuple[Any, ...]) -> Iterator[Any]:
        loop = Loop(*description)
        reader = ACTIVE_READER.get()
        frame = sys._getframe(1)  # of the loop, which is asking for the first item
        if reader and is_fresh(moves) and reader.is_taking_from(frame):
            yield from reader.feed(moves, loop, frame)
        else:
            yield from reversed(list(moves)) if loop.is_backwards else moves

    @staticmethod
    def readable(function: Callable[..., Any]) -> Callable[..., Any]:
        """Replace `map` and `chain` by generators, whose arguments the reader can see."""
        if not ACTIVE_READER.get():
            return function
        return _mapped if function is map else _chained if function is chain else function


HOOKS = _Hooks()


def _mapped(function: Callable[[Any], Any], moves: Iterable[Any]) -> Iterator[Any]:
    for move in HOOKS.looped(moves, (("function",),)):
        yield function(move)


def _chained(*parts: Iterable[Any]) -> Iterator[Any]:
    for part in parts:
        yield from HOOKS.delegated(part)


def _hook(name: str, *arguments: ast.expr) -> ast.expr:
    function = ast.Attribute(ast.Constant(HOOKS.placeholder), name, ast.Load())
    return ast.copy_location(ast.Call(function, list(arguments), []), arguments[0])


def _reversed_moves(node: ast.expr) -> ast.expr | None:
    """Return MOVES, if the expression is `reversed(list(MOVES))` or `list(MOVES)[::-1]`."""
    match node:
        case ast.Call(ast.Name("reversed"), [ast.Call(ast.Name("list" | "tuple"), [moves], [])], []):
            return moves
        case ast.Subscript(
            ast.Call(ast.Name("list" | "tuple"), [moves], []),
            ast.Slice(None, None, ast.UnaryOp(ast.USub(), ast.Constant(1))),
        ):
            return moves
    return None


def _names_in(expression: ast.expr) -> set[str]:
    return {node.id for node in ast.walk(expression) if isinstance(node, ast.Name)}


def _expressions_of(body: list[ast.stmt]) -> list[ast.expr] | None:
    """List the tests and the yielded values of a loop's body. None if it has any other statement."""
    expressions: list[ast.expr] = []
    for statement in body:
        match statement:
            case ast.Expr(ast.Yield(ast.expr() as item)):
                expressions.append(item)
            case ast.If(test, then, otherwise) if (inner := _expressions_of(then + otherwise)) is not None:
                expressions += [test, *inner]
            case ast.Continue() | ast.Pass():
                pass
            case _:
                return None
    return expressions


def _looped(target: ast.expr, moves: ast.expr, expressions: list[ast.expr], *, is_one_yield: bool = True) -> ast.expr:
    """Return the iterable for a loop over `moves` whose body evaluates these expressions."""
    item = expressions[0] if is_one_yield else ast.Tuple(expressions, ast.Load())
    if any(isinstance(node, ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.Await) for node in ast.walk(item)):
        return moves
    if any(isinstance(node, ast.Attribute | ast.Subscript) for node in ast.walk(target)):
        return moves
    inputs = tuple(sorted(_names_in(item) - _names_in(target)))
    is_unchanged = isinstance(target, ast.Name) and isinstance(item, ast.Name) and target.id == item.id
    backwards = _reversed_moves(moves)
    description: Any = inputs, (moves.lineno, moves.col_offset), is_unchanged, backwards is not None
    return _hook("looped", backwards or moves, ast.Constant(description))


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self._is_guarded = False  # within `try` or `with`, in the current function

    def _visit_children(self, node: ast.AST, *, is_guarded: bool) -> ast.AST:
        outer, self._is_guarded = self._is_guarded, is_guarded
        self.generic_visit(node)
        self._is_guarded = outer
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return self._visit_children(node, is_guarded=False)

    def visit_Try(self, node: ast.AST) -> ast.AST:
        return self._visit_children(node, is_guarded=True)

    visit_TryStar = visit_With = visit_Try

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        self.generic_visit(node)
        if self._is_guarded or not isinstance(node.value, ast.YieldFrom):
            return node
        moves = node.value.value
        if not _reversed_moves(moves):
            node.value.value = _hook("delegated", moves)
            return node
        name = "reversed move"  # which no variable of the user's can have
        target, item = ast.Name(name, ast.Store()), ast.Name(name, ast.Load())
        return ast.copy_location(ast.For(target, _looped(target, moves, [item]), [ast.Expr(ast.Yield(item))], []), node)

    def visit_For(self, node: ast.For) -> ast.AST:
        self.generic_visit(node)
        if not self._is_guarded and (expressions := _expressions_of(node.body)):
            is_one_yield = len(node.body) == 1 and isinstance(node.body[0], ast.Expr)
            node.iter = _looped(node.target, node.iter, expressions, is_one_yield=is_one_yield)
        return node

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        self.generic_visit(node)
        match node.generators:
            case [ast.comprehension(is_async=0) as loop]:
                loop.iter = _looped(loop.target, loop.iter, [node.elt, *loop.ifs], is_one_yield=not loop.ifs)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Name("map"), [_, _], []) | ast.Call(ast.Name("chain") | ast.Attribute(attr="chain")):
                node.func = _hook("readable", node.func)
        return node
