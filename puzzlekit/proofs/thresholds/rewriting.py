"""Instruments a source file: compiles it again, so that its operations report their operands to sites.

`disk < 70` becomes `site.test(site.operand(0, disk) < site.last_operand(1, 70))`, which has the same value and the
same order of evaluation. A syntax tree cannot hold a `Site`, so it holds a placeholder string, which is replaced among
the constants of the compiled code. The user's module therefore gains no names.

A *refusal* is a condition that only decides whether to raise, as in `if n > 1000: raise ValueError`.
"""

import ast
import os
import warnings
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from types import CodeType
from typing import Protocol

from puzzlekit.model.code_digest import PLAIN_CODE
from puzzlekit.proofs.thresholds import gaps
from puzzlekit.proofs.thresholds.sites import Site
from puzzlekit.support.data_flow import blocks_of

_GAP_FUNCTIONS_BY_OPERATOR: dict[type[ast.AST], gaps.GapFunction] = {
    ast.Add: gaps.concatenation,
    ast.Sub: gaps.difference,
    ast.Mult: gaps.repetition,
    ast.Mod: gaps.division,
    ast.FloorDiv: gaps.division,
    ast.RShift: gaps.shift,
    ast.BitAnd: gaps.intersection,
    ast.In: gaps.membership,
    ast.NotIn: gaps.membership,
}


def _only_raises(block: Sequence[ast.stmt]) -> bool:
    nodes = (node for statement in block for node in ast.walk(statement))
    leaves_early = any(isinstance(node, ast.Return | ast.Break | ast.Continue) for node in nodes)
    return bool(block) and isinstance(block[-1], ast.Raise) and not leaves_early


def _one_of(operands: list[ast.expr], position: int) -> ast.expr:
    """Build `(a, b, ...)[position]`, which evaluates all the operands and has the value of one."""
    return ast.Subscript(ast.Tuple(operands, ast.Load()), ast.Constant(position), ast.Load())


class _Rewriter(ast.NodeTransformer):
    def __init__(self, filename: str) -> None:
        self._file = os.path.basename(filename)
        self._in_refusal = False
        self._open_tries = 0  # inside a `try`, a handler may turn a `raise` into a rule, so it is no refusal
        self.sites: dict[str, Site] = {}  # by placeholder

    def _site(self, node: ast.expr, gap_function: gaps.GapFunction | None = None) -> str:
        placeholder = f"\0site {len(self.sites)}"
        place = f"a comparison in line {node.lineno} of {self._file}"
        self.sites[placeholder] = Site(place, gap_function, only_refuses=self._in_refusal)
        return placeholder

    def _reporting(self, site: str, method: str, value: ast.expr, *before: int) -> ast.expr:
        """Build `site.method(*before, value)`."""
        function = ast.Attribute(ast.Constant(site), method, ast.Load())
        return ast.copy_location(ast.Call(function, [*map(ast.Constant, before), value], []), value)

    def _watched(self, node: ast.expr, gap_function: gaps.GapFunction, *operands: ast.expr) -> list[ast.expr]:
        """Wrap the operands of one operation, so that they report to a new site."""
        site = self._site(node, gap_function)
        methods = ["operand"] * (len(operands) - 1) + ["last_operand"]
        return [self._reporting(site, methods[at], operand, at) for at, operand in enumerate(operands)]

    def _tested(self, node: ast.expr) -> ast.expr:
        """Wrap a value that decides a branch in `site.test(...)`, unless it is wrapped already."""
        is_tested = isinstance(node, ast.Call) and getattr(node.func, "attr", None) == "test"
        if is_tested and isinstance(node.func.value, ast.Constant):  # type: ignore[attr-defined]
            return node
        return self._reporting(self._site(node), "test", node)

    def _condition(self, node: ast.expr, *, is_refusal: bool) -> ast.expr:
        self._in_refusal = is_refusal and not self._open_tries
        condition = self._tested(self.visit(node))
        self._in_refusal = False
        return condition

    def visit_If(self, node: ast.If) -> ast.AST:
        condition = self._condition(node.test, is_refusal=_only_raises(node.body) or _only_raises(node.orelse))
        node.test = ast.Constant(None)  # so that the condition is not rewritten twice
        self.generic_visit(node)
        node.test = condition
        return node

    def visit_Try(self, node: ast.Try) -> ast.AST:
        self._open_tries += 1
        self.generic_visit(node)
        self._open_tries -= 1
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        node.test = self._condition(node.test, is_refusal=True)
        return node

    def visit_IfExp(self, node: ast.IfExp | ast.While) -> ast.AST:
        self.generic_visit(node)
        node.test = self._tested(node.test)
        return node

    def visit_While(self, node: ast.While) -> ast.AST:
        return self.visit_IfExp(node)

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.ifs = list(map(self._tested, node.ifs))
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        node.values[:-1] = map(self._tested, node.values[:-1])
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Not):
            node.operand = self._tested(node.operand)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        operands = [node.left, *node.comparators]
        for at, operator in enumerate(node.ops):
            gap_function = _GAP_FUNCTIONS_BY_OPERATOR.get(type(operator), gaps.comparison)
            operands[at : at + 2] = self._watched(node, gap_function, *operands[at : at + 2])
        node.left, *node.comparators = operands
        return self._tested(node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if gap_function := _GAP_FUNCTIONS_BY_OPERATOR.get(type(node.op)):
            node.left, node.right = self._watched(node, gap_function, node.left, node.right)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.target, ast.Name) and (gap_function := _GAP_FUNCTIONS_BY_OPERATOR.get(type(node.op))):
            before = ast.copy_location(ast.Name(node.target.id, ast.Load()), node.target)
            node.value = _one_of(self._watched(node.target, gap_function, before, node.value), 1)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        index = node.slice
        if isinstance(index, ast.Slice):
            bounds = [bound or ast.Constant(None) for bound in (index.lower, index.upper, index.step)]
            node.value, index.lower, index.upper, index.step = self._watched(node, gaps.slicing, node.value, *bounds)
        elif not any(isinstance(part, ast.Slice | ast.Starred) for part in getattr(index, "elts", ())):
            node.value, node.slice = self._watched(node, gaps.subscript, node.value, index)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if any(isinstance(argument, ast.Starred) for argument in node.args):
            positional = ast.copy_location(ast.Tuple(node.args, ast.Load()), node)
            node.func, watched = self._watched(node, gaps.starred_call, node.func, positional)
            node.args = [ast.Starred(watched, ast.Load())]
        elif node.args:
            keyword_values = [keyword.value for keyword in node.keywords]
            node.func, *arguments = self._watched(node, gaps.call, node.func, *node.args, *keyword_values)
            for keyword in reversed(node.keywords):
                keyword.value = arguments.pop()
            node.args = arguments
        return node

    def visit_Match(self, node: ast.Match) -> ast.AST:
        patterns = (pattern for case in node.cases for pattern in ast.walk(case.pattern))
        values = [pattern.value for pattern in patterns if isinstance(pattern, ast.MatchValue)]
        for case in node.cases:
            case.guard = self._tested(self.visit(case.guard or ast.copy_location(ast.Constant(True), case.pattern)))
            case.body = list(map(self.visit, case.body))
        operands = self._watched(node.subject, gaps.match, self.visit(node.subject), *values)
        node.subject = _one_of(operands, 0)
        return node


class Preparation(Hashable, Protocol):
    """A further change to the syntax tree, which is made before the sites are added."""

    placeholder: str  # a constant that the changed tree may hold, and that is replaced by this object

    def prepared(self, tree: ast.Module) -> ast.Module: ...


def _with_sites(code: CodeType, sites: Mapping[str, object]) -> CodeType:
    def replaced(constant: object) -> object:
        if isinstance(constant, CodeType):
            return _with_sites(constant, sites)
        return sites.get(constant, constant) if isinstance(constant, str) else constant

    return code.replace(co_consts=tuple(map(replaced, code.co_consts)))


@lru_cache(maxsize=32)
def rewritten(filename: str, source: str, preparation: Preparation | None = None) -> dict[CodeType, CodeType]:
    """Map the plain code of each function in a file to its instrumented code.

    Code objects compare by value, so a function's `__code__` is a key unless it was compiled from another source.
    """
    rewriter = _Rewriter(filename)
    try:
        with warnings.catch_warnings(action="ignore"):  # the user has seen them when the file was imported
            plain = compile(source, filename, "exec", dont_inherit=True)
            tree = ast.parse(source, filename)
            constants: dict[str, object] = {}
            if preparation:
                tree = ast.fix_missing_locations(preparation.prepared(tree))
                constants[preparation.placeholder] = preparation
            tree = ast.fix_missing_locations(rewriter.visit(tree))
            reporting = _with_sites(compile(tree, filename, "exec", dont_inherit=True), constants | rewriter.sites)
    except (SyntaxError, ValueError):  # the file was edited since, or is a notebook's cell with its own syntax
        return {}
    twins: dict[tuple[str, int], list[CodeType]] = defaultdict(list)
    for code in blocks_of(reporting):
        twins[code.co_qualname, code.co_firstlineno].append(code)
    pairs = {}
    for code in blocks_of(plain):
        # Several lambdas may share a name and a line. They are in the same order in both versions.
        if namesakes := twins[code.co_qualname, code.co_firstlineno]:
            twin = namesakes.pop(0)
            if twin.co_freevars == code.co_freevars:
                pairs[code] = twin
                PLAIN_CODE[twin] = code  # so that fingerprints do not change while the code is watched
    return pairs
