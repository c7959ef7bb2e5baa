"""Generates small puzzles in the Python that compiles, and compares their machine code with Python state by state."""

import sys
from collections import Counter
from itertools import count, islice

import numpy as np
from hypothesis import strategies as st

from puzzlekit.jit.driver.fallback import PythonFallback
from puzzlekit.jit.driver.program import JitProgram, Replanned
from puzzlekit.jit.frontend.cost_units import in_units
from puzzlekit.jit.layout.bulk_unpacking import unpack_rows
from puzzlekit.jit.runtime.context import Trap
from puzzlekit.model.validation import task_for
from puzzlekit.support.limits.budget import Budget

# In a template, a name in braces stands for any expression of that type.
EXPRESSIONS = {
    "int": """x | y | a | 0 | 1 | 2 | -3 | 7 | p.u | v
        ({int} + {int}) | ({int} - {int}) | ({int} * {int}) | ({int} // ({int} or 2)) | ({int} % ({int} or -3)) | -{int}
        ({int} << {int} % 70) | ({int} >> {int} % 5) | ({int} & {int}) | ({int} ^ {int}) | ~{int} | abs({int})
        min({int}, {int}) | max({int}, {int}, {int}) | ({int} if {bool} else {int}) | int({bool}) | ({bool} + {bool})
        len({sized}) | sum({ints}) | min({ints}, default=4) | max({ints}, key=lambda v: {int}, default=0)
        ({tuple} + (5,))[{int} % 2 - 1] | {list}.count({int}) | ({list} + [x]).index(x) | {str}.find({str})
        D.get({int}, {int}) | TABLE[{int} % 4] | TABLE.get({int}, 9) | next(({int} for v in {ints} if {bool}), -1)
        helper({int}, {int}) | inner({int}) | divmod({int}, 3)[0] | {int}.bit_length() | {str}.count('a')
        bin({int}).count('1') | ({int} and {int}) | {point}.total | Counter({ints})[{int}] | {list}[{int}]
        int({float}) | round({float}) | math.floor({float}) | int({complex}.real) | int({numpy}) | {list}[{numpy}]
        BIG[{int} % 50, {int} % 40] | BIG.get(({int}, {int}), 3) | GRID[{int} % 60 - 9][{int} % 45]
        FAR.get({complex}, 0) | hash({int}) | (hash(({tuple}, {int})) % 1000) | partial(helper, b={int})({int})
        ({maybe} or B).size | sum(Q or ()) | sum(m.total() for m in [*R, {maybe}] if m is not None)
        sum(v * i for v, i in Counter({ints}).most_common({end})) | sum(map(max, zip(*(({int}, v) for v in {ints}))))
        int(str({int} * 9973)[:3] + u.replace('a', '1').strip('bc')[:1]) | (3 ** ({int} % 4 - x % 2) > 2)
        sum(map(min, zip(*[{list} for v in range({int} % 3)]))) | BOARD[{int}, {int}]
        {box}.size | len({box}.items) | {box}.total() | remembered({int}) | DEFAULTS[{int} % 9, {int}] | checked({int})
        bisect_left(sorted({ints}), {int}) | len(str({list})) | len({{(v, x, y, a) for v in {ints}}})""",
    "float": """f | 0.5 | -1.25
        ({int} / ({int} or 4)) | ({float} + {float}) | ({float} * {int}) | ({int} - {float}) | abs({float}) | -{float}
        math.sqrt(abs({int})) | math.hypot({int}, {int}) | (abs({float}) ** 0.3) | abs({complex}) | float({numpy})
        max({float}, {float}) | ({complex}.imag % 3) | ({complex}.real // 2) | ({float} if {bool} else {float})""",
    "complex": """z | 1j | (2 - 1j)
        complex({int}, {int}) | ({complex} + {complex}) | ({complex} * {complex}) | ({complex} - {int}) | -{complex}
        ({int} * {complex}) | {complex}.conjugate() | ({complex} if {bool} else {complex})""",
    "numpy": """n | ARRAY[1, 2]
        ARRAY[{int} % 41, {int} % 30] | ARRAY[{numpy}][{int} % 7] | ({numpy} + {int}) | ({int} * {numpy}) | -{numpy}
        ({numpy} // ({int} or 3)) | ({numpy} % 5) | abs({numpy}) | ({numpy} & {numpy})""",
    "box": """B | C
        Box({int}, {list}) | copy({box}) | deepcopy({box}) | ({box} if {bool} else {box}) | ({box} + {int})
        [B, C][{int} % 2]""",
    "maybe": "O | None | B\n({box} if {bool} else None) | R[{int} % len(R)] | ({maybe} if {bool} else {maybe})",
    "bool": """p.flag | True
        ({int} < {int}) | ({int} == {int}) | ({int} != {int}) | (0 <= {int} < 4) | (not {sized}) | (not {int})
        ({int} in {sized_ints}) | ({int} in map(abs, {ints}))
        ({str} in {str}) | ({set} <= {set}) | ({set} == {set}) | ({tuple} < {tuple})
        ({tuple} == {tuple}) | ({list} == {list}) | ({str} >= {str}) | ({bool} and {bool}) | ({bool} or {bool})
        any({bool} for v in {ints}) | all({bool} for v in {ints}) | {set}.isdisjoint({ints}) | ({point} == p)
        {str}.startswith({str}) | {str}.endswith({str}) | ({bool} is True) | ({bool} ^ {bool}) | (L is M)
        isinstance({int} or {bool}, bool) | (({int}, {int}) in PAIRS) | ({tuple} == {list}) | ({int} / 2 == {int})
        ({float} < {int}) | ({float} == {float}) | ({complex} != {int}) | bool({numpy} < {int}) | (not {complex})
        (({int}, {int}) in BIG) | ({complex} in FAR) | ({box} == {box}) | ({box} is B) | (not {box})
        ({maybe} is None) | (not {maybe}) | (Q is None) | (Q == {list}) | (x is ZERO)""",
    "tuple": """t | () | (1, 2) | (x, y)
        ({int},) | ({tuple} + {tuple}) | {tuple}[{end}:{end}] | {tuple}[::-1] | tuple({ints}) | (*{ints}, {int})
        {tuple}[{end}:{end}:2] | ({tuple} * ({int} % 3)) | ({tuple} if {bool} else {tuple}) | divmod({int}, 4)""",
    "list": """L | M | [x, 3]
        list({ints}) | [{int} for v in {ints} if {bool}] | sorted({ints}) | {list}[{end}:{end}] | ({list} + {list})
        sorted({ints}, key=lambda v: {int}, reverse={bool}) | ([{int}] * 2) | ({list} if {bool} else {list})
        {list}.copy() | G[{int} % 2]""",
    "set": """s | S | T | frozenset()
        set({ints}) | frozenset({ints}) | {{{int} % 9, x % 9}} | ({set} - {set}) | ({set} & {set}) | ({set} ^ {set})
        {set}.union({ints}) | {set}.difference({ints}) | {{{int} % 11 - 5 for v in {ints}}}
        ({set} if {bool} else {set})""",
    "str": """w | u | 'a' | 'ab' | ''
        ({str} + {str}) | {str}[{end}:{end}] | {str}[::-1] | {str}.replace({str} or 'b', {str}) | ''.join(sorted({str}))
        'c'.join({str}) | {str}.strip('a') | ({str} if {bool} else {str}) | 'abc'[{int} % 3] | {str}.upper().lower()
        ''.join(c for c in {str} if c != 'b') | {str}.replace('a', 'cc', 1) | f"{{u}}b{{w}}" | ({str} * 2)""",
    "point": "p | Point(1, False)\nPoint({int}, {bool}) | p._replace(u={int})",
    "ints": """t | L | s | range(3)
        {tuple} | {list} | {set} | range({int} % 5) | range({int} % 5, -2, -2) | reversed({list}) | D | D.values()
        ({int} for v in {ints}) | map(abs, {ints}) | filter(None, {ints}) | chain({ints}, {ints}) | counted({int} % 4)
        (i * v for i, v in enumerate({ints})) | (i - v for i, v in zip({ints}, {tuple})) | islice({ints}, 2)
        (i - 2 * v for i, v in combinations({tuple}, 2)) | (i * v for i, v in product({tuple}, (1, -1)))
        accumulate({tuple}) | (len(list(g)) for _, g in groupby({str})) | (i - v for i, v in pairwise({list}))
        range({int} % 7)[{end}:{end}:-1] | range(1, {int} % 9, 2)[{end}:] | GRID[{int} % 51][:3]
        nsmallest(2, {list})""",
    "sized_ints": "t | s\n{tuple} | {list} | {set} | D | range({int} % 6)",
    "sized": "t | w\n{sized_ints} | {str}",
    "end": "None | 1 | -1 | 2\n{int} % 7 - 3",
}
STATEMENTS = """x = {int} | y = {int} | x += {int} | x, y = y, {int} | u = {str} | u += {str} | L = {list} | M = L
    M = {list} | L.append({int}) | M.extend({tuple}) | L += {tuple} | L.sort() | M.reverse() | x = L.pop() if L else 0
    L.insert({int} % 5 - 2, {int}) | M[{end}:{end}] = {tuple} | del L[:1] | (M or [0])[-1] = {int} | G[x % 2].append(y)
    G[0] = M | S.add({int} % 9) | T.discard({int}) | T = S | S = set({ints}) | S -= {set} | T.update({tuple})
    D[{int} % 5] = {int} | D.pop({int}, 0) | D = {{v: {int} for v in {ints}}} | x, *L = *{tuple}, y
    x = S.pop() if S else 1 | g = counted(3); x = next(g); y = sum(g) | x = next(iter({set}), 0)
    items = iter({tuple}); x = next(items, 3); y = sum(items) | yield out(x, y, L, S, u)
    f = {float} | z = {complex} | n = {numpy} | B = {box} | C = {box} | {box}.size = {int} | B.size += {int}
    {box}.items.append({int}) | C.items = {list} | heappush(L, {int}) | x = heappop(M) if M else 0 | heapify(M)
    self.calls += 1 | LOG.append({int}) | L.remove({int}) | x = D[{int}] | x = next(v for v in {ints} if {bool})
    O = {maybe} | R.append({maybe}) | Q = {tuple} if {bool} else None | Q = {list} if {bool} else False
    assert {bool} | M.append(0); M[0], y = {int}, M[0]; x += sum(M); M[0] = y; M.pop()
    for v in {set}: old = G[1][0]; G[1][0] = v; T.add(sum(G[1]) % 7); G[1][0] = old if {bool} else v"""
HANDLERS = [
    "except (IndexError, KeyError):",
    "except ValueError:",
    "except Exception:",
    "except Odd as error:",
    "finally:",
]
BLOCKS = [*["if {bool}:", "for v in {ints}:", "try:"] * 2, "while (fuel := fuel - 1) > 0 and {bool}:"]
PUZZLE = """
import math
from bisect import bisect_left
from collections import Counter, defaultdict
from copy import copy, deepcopy
from functools import partial
from heapq import heapify, heappop, heappush, nsmallest
from itertools import accumulate, chain, combinations, groupby, islice, pairwise, product
from typing import NamedTuple
import numpy
import puzzlekit

GRID = [[(row * column + row) % 11 - 2 for column in range(45 - row % 2)] for row in range(51)]
BIG = {{(row, column): cell for row, cells in enumerate(GRID) for column, cell in enumerate(cells) if cell != 5}}
FAR = {{complex(row * row * row, column - 3): cell for (row, column), cell in BIG.items()}}
ARRAY, DEFAULTS, MEMO, LOG = numpy.array([row[:30] for row in GRID[:41]]), defaultdict(lambda: 4, BIG), {{2: 9}}, []
TABLE, PAIRS = {{0: 3, 1: -1, 2: 8, 3: 0}}, {{(0, 1), (2, 2), (1, 0)}}

class Point(NamedTuple):
    u: int
    flag: bool
    total = property(lambda self: self.u + self.flag)

class Box:
    def __init__(self, size, items):
        self.size, self.items = size, items
    def __eq__(self, other):
        return self.size == other.size and self.items == other.items
    def __add__(self, more):
        return Box(self.size + more, self.items)
    def __len__(self):
        return self.size % 2
    def total(self):
        return self.size + sum(self.items)

class Board:
    def __getitem__(self, at):
        return GRID[at[0] % 51][at[1] % 44]

BOARD, ZERO = Board(), 0

class Odd(ValueError):
    pass

def checked(n):
    if n % 4 == 3:
        raise Odd(n)
    return n

def remembered(n):
    if n not in MEMO:
        MEMO[n] = n * n % 7
    return MEMO[n]

def helper(a, b=2):
    if a > b:
        return a - b
    return b * 2

def counted(n):
    while n > 0:
        yield n
        n -= 1

def out(x, y, L, S, u):
    kept = frozenset(v % 5 * 7 - 9 for v in S)
    check = (x + 3 * y + sum(L) + len(u)) % 1009
    return check, (x % 5 - 1, tuple(v % 4 for v in L[:4]), kept, u[:4], Point(y % 3, x > y))

class Made(puzzlekit.Puzzle):
    start = goal = (1, (2, 0, 3), frozenset({{-9, 5, 12}}), "abc", Point(0, True))
    calls = 0

    def cost(self, state, move):
        return move

    def successors(self, state):
        a, t, s, w, p = state
        x, y, v, fuel, u, L, M, S, T, D = a, p.u, 1, 6, w, list(t), [a], set(s), {{2}}, {{1: a}}
        G = [L, [y]]
        f, z, n, B, C = a / 4, complex(a, y), ARRAY[a, y], Box(a, M), Box(y, [1])
        O, Q, R = None, None, [None]
        def inner(n):
            return n + x
        yield out(x + 1, y + len(t), [*L[1:], a], {{a, *S}} - {{y * 7 - 9}}, w[1:] + "abc"[a % 3])
{body}
        yield out(x, y, L, S, u)
        yield out(sum(D.values()), len(G[0]), M, T, w)
        yield out(int(4 * f + z.real - 2 * z.imag), int(n) + B.size - 2 * C.size, B.items + C.items, T, w)
"""


def options_in(text):
    return [option.strip() for line in text.splitlines() for option in line.split(" | ")]


class Writer(dict):
    def __init__(self, chance, depth, expressions=EXPRESSIONS):
        self._chance, self._depth, self._expressions = chance, depth, expressions

    def __missing__(self, kind):
        text = self._expressions[kind]
        is_leaf = self._depth == 0 or self._chance.random() < 0.3
        template = self._chance.choice(options_in(text.partition("\n")[0] if is_leaf else text))
        written = template.format_map(Writer(self._chance, self._depth - 1, self._expressions))
        return f"({written})" if kind in ("int", "float", "complex", "numpy") else written


def _block(chance, indent, *, in_loop=False):
    lines = []
    for _ in range(chance.randint(1, 3)):
        if indent < 4 and chance.random() < 0.3:
            head = chance.choice(BLOCKS)
            lines.append("    " * indent + head.format_map(Writer(chance, 2)))
            lines += _block(chance, indent + 1, in_loop=in_loop or head.startswith(("for", "while")))
            if head == "try:":
                lines += ["    " * indent + chance.choice(HANDLERS), *_block(chance, indent + 1, in_loop=in_loop)]
            elif chance.random() < 0.3:
                lines += ["    " * indent + "else:", *_block(chance, indent + 1, in_loop=in_loop)]
        else:
            leaving = ["if {bool}: break", "if {bool}: continue"] * 4 if in_loop else []
            lines.append(
                "    " * indent + chance.choice(options_in(STATEMENTS) + leaving).format_map(Writer(chance, 2))
            )
    return lines


def source_of(chance):
    return PUZZLE.format(body="\n".join(_block(chance, 2) + _block(chance, 2)))


sources = st.randoms(use_true_random=True).map(source_of)


def puzzle_from(source):
    """It has no file, so the compiler has only its bytecode."""
    exec(compile(source, "<made>", "exec"), scope := {"__name__": "made"})
    return scope["Made"]()


_PROGRAM_ERRORS = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    NameError,
    RuntimeError,
    StopIteration,
    TypeError,
    ValueError,
)


def _python_steps(puzzle, state):
    """None where it raises."""
    earlier, lines = sys.gettrace(), count()

    def watch(*_):
        if next(lines) > 100_000:
            raise TimeoutError
        return watch

    try:
        sys.settrace(watch)
        steps = list(islice(task_for(puzzle).steps(state), 200))
        return [(after, cost) for _, after, cost in steps] if len(steps) < 200 else None
    except _PROGRAM_ERRORS:
        return None
    finally:
        sys.settrace(earlier)


def compared(puzzle, most=400):
    """On the reachable states. Counts those that machine code took under None, and the others by their reason.

    The audit of new states is off, so that it hides nothing. The other audits run last, and must find no fault.
    """
    start = task_for(puzzle).start
    steps, states = {start: _python_steps(puzzle, start)}, [start]
    for state in states:
        for after, _ in steps[state] or ():
            if after not in steps and len(states) < most:
                steps[after] = _python_steps(puzzle, after)
                states.append(after)
    program = JitProgram(task_for(puzzle), Budget(), ["successors"], with_costs=True)
    program.sample.states = [*states, *(after for pairs in steps.values() for after, _ in pairs or ())]
    program.sample.costs = [cost for pairs in steps.values() for _, cost in pairs or ()]
    program.sample.most_successors = 50
    while True:
        try:
            program.prepare()
            fallback, reasons = PythonFallback(program), Counter()
            fallback.auditor._comparison.check = lambda *_: None
            codes = list(map(program.pack, states))
            together = unpack_rows(program.plan.layout, np.array(codes, np.uint64))
            assert [(type(one), one) for one in together] == [(type(one), one) for one in map(program.unpack, codes)]
            for state in states:
                result = fallback.run_machine_code("successors", program.pack(state))
                reasons[result.reason if isinstance(result, Trap) else None] += 1
                if not isinstance(result, Trap):
                    assert steps[state] is not None, f"Python raises in {state}"
                    made = [
                        (program.plan.layout.unpack(packed), cost) for packed, cost in fallback.last_successors(result)
                    ]
                    assert Counter(made) == Counter(
                        (after, in_units(program.plan.scale)(cost)) for after, cost in steps[state]
                    ), state
            fallback.auditor.check_packing()
            fallback.auditor.check_operands()
            return reasons
        except Replanned:
            continue
