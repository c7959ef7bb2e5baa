"""Generates plain classes whose states have every shape that gets rules, and whose loops carry values between turns."""

from programs import Writer, options_in, puzzle_from

# Each part of a state: its variable, a start, and how the variable is brought back into a small space.
PARTS = {
    "counter": ("c", "1", "c % 4"),
    "row": ("t", "(0, 2, 1)", "tuple([cell % 3 for cell in t])"),
    "grid": ("g", "((0, 1), (1, 0))", "tuple(tuple(cell % 2 for cell in row) for row in g)"),
    "word": ("w", "'abca'", "w"),
    "set": ("s", "frozenset({0, 2})", "frozenset(s)"),
    "bits": ("b", "0b1000101", "b & 0b1010101"),
    "stacks": ("P", "((3, 2, 1), (), ())", "P"),
    "stacks, top first": ("P", "((1, 2), (3,), ())", "P"),
    "pegs": ("Q", "(frozenset({1, 2}), frozenset({3}), frozenset())", "Q"),
    "record": ("p", "Point(1, False)", "Point(p.u % 3, bool(p.flag))"),
}
CHANGES = {
    "c": "c += 1 | c = {int} | c -= {int}",
    "t": """t = t[1:] + t[:1] | t = (*t[:i], {int}, *t[i + 1 :]) | t = swapped(t, i, j) | t = t[:j][::-1] + t[j:]
        t = tuple(cell + 1 if {bool} else cell for cell in t) | t = tuple(sorted(t))""",
    "g": """g = g[::-1] | g = tuple(zip(*g)) | rows = [list(row) for row in g]; rows[i % 2][j % 2] += 1; g = rows
        rows = [list(g[0])] * 2; rows[i % 2][j % 2] = {int}; g = rows""",
    "w": """w = w[1:] + w[0] | w = w[:i] + 'abc'[{int} % 3] + w[i + 1 :] | w = w.replace('ab', 'ba', 1) | w = w[::-1]
        w = ''.join(swapped(w, i, j)) | w = w.replace('c', 'a') | w = ''.join('b' if {bool} else k for k in w)""",
    "s": """s = s ^ {{i}} | s = s - {{i}} | s = s.union([{int} % 4]) | s = {{(k + 1) % 4 for k in s}}
        s = frozenset(k for k in range(4) if {bool}) | s = s - {{max(s, default=0)}}""",
    "b": "b ^= 1 << 2 * i | b &= ~(1 << 2 * j) | b = b >> 2 ^ 64 | b = b & b - 1 | b = b << 2 ^ 1 | b += 4",
    "P": """P = moved(P, i, j) | P = moved(P, i, j) if P[i] and (not P[j] or P[i][-1] < P[j][-1]) else P
        P = swapped(P, i, j) | P = lifted(P, i, j) if P[i] and P[i][:1] < (P[j] or (9,))[:1] else P
        P = (P[0][::-1], *P[1:])""",
    "Q": """Q = swapped(Q, i, j) | Q = carried(Q, i, j)
        Q = carried(Q, i, j) if min(Q[i] or [9]) < min(Q[j] or [8]) else Q""",
    "p": "p = p._replace(u={int}) | p = Point(p.u + 1, not p.flag) | p = Point({int}, {bool})",
}
EXPRESSIONS = {
    "int": """c | i | j | x | 1 | 2 | p.u | t[i] | g[i % 2][j % 2] | len(s) | len(P[i]) | len(Q[j])
        {int} + {int} | {int} - {int} | {int} * {int} % 5 | max({int}, {int}) | {int} if {bool} else {int}
        t[{int} % 3]
        w.find('b') | w.count('a') | t.count({int}) | sum(t) | sum(s) | min(s, default=2) | b >> i & 1 | b.bit_count()
        (P[i] or (0,))[-1] | sum(P[j]) | max(Q[i], default=0) | int(bool({bool}))
        sum(1 for k in s if {bool}) | len(seen)
        next((k for k in range(3) if {bool}), 0) | sum(map(sum, g)) | scratch[0] | table.get({int}, 1) | t.index(max(t))
        sorted(t)[1] | len(set(w)) | bin(b).count('1') | next(iter(s), 0) | 6 // ({int} + 2) | sum(seen)""",
    "bool": """p.flag | P[i] | i in s | w[i] == 'a' | b & 1 << 2 * i | t[i] < t[j] | i != j | x
        ({int} < {int}) | ({int} == {int}) | ({int} in t) | ({int} in s) | (not {bool}) | ({bool} and {bool})
        ({bool} or {bool}) | any({bool} for k in s) | all(k > {int} for k in P[j]) | ('ab' in w) | w.startswith('a')
        (s <= {{0, 1, 2}}) | (t == (1, 1, 1)) | (g[0] == g[1]) | (P[i][-1:] < P[j][-1:]) | ({int} in seen)
        (w[:i] == 'a' * i) | any(SETS[k] for k in t if k) | ((1, 2) in [(k, 2 // k) for k in t if k])
        ([w[:k] for k in t if {bool}].count('a') == 1) | ('1a' in [f'{{k}}{{w[k]}}' for k in t if {bool}])
        ({int} in Q[i]) | (t < t[::-1]) | (b == 5) | (w[i] != w[j]) | (list(t) == sorted(t)) | s.isdisjoint(Q[j])""",
}
CARRIED = """x += {int} | x = {int} | seen.append({int}) | scratch[0] = {int} | table[{int} % 3] = {int} | pass | pass
    if {bool}: continue | if {bool}: continue | if {bool}: break | if {bool}: x = 1 | if {bool}: seen.append(i)
    if {bool}: table.pop(i, None) | if {bool}: scratch.reverse()"""
LOOPS = """for i, j in PAIRS: | for i, j in PAIRS: | for i, j in [(k, 2 - k) for k in range(3) if {bool}]:
    for i, j in ((k % 3, 1) for k in sorted(s)): | for i, j in enumerate(k % 3 for k in t):
    for i, j in ((k % 3, 0) for k in s): | for i, j in ((k - 1, 0) for k in P[0]):"""
CLASS = """
from typing import NamedTuple
import puzzlekit

PAIRS = (0, 1), (1, 2), (2, 0), (1, 0)
SETS = {{1: frozenset(), 2: frozenset({{5}})}}

class Point(NamedTuple):
    u: int
    flag: bool

def swapped(items, i, j):
    items = list(items)
    items[i], items[j] = items[j], items[i]
    return tuple(items)

def moved(P, i, j):
    stacks = [list(stack) for stack in P]
    if stacks[i]:
        stacks[j].append(stacks[i].pop())
    return tuple(map(tuple, stacks))

def lifted(P, i, j):
    return tuple(P[k][1:] if k == i != j else P[i][:1] + P[k] if k == j != i else P[k] for k in range(3))

def carried(Q, i, j):
    top = {{min(Q[i])}} if Q[i] else set()
    return tuple(Q[k] | top if k == j else Q[k] - top for k in range(3))

def parts(state):
    {constants}
    {names} = state
    return c, t, g, w, s, b, P, Q, p

class Made(puzzlekit.Puzzle):
    start = {start}

    def is_goal(self, state):
        c, t, g, w, s, b, P, Q, p = parts(state)
        i, j, x, seen, scratch, table = 0, 2, 0, [], [0, 1], {{}}
        return {goal}

    def successors(self, state):
        i, j, x, seen, scratch, table, found = 0, 1, 0, [], [0, 1], {{}}, []
{loops}
        {ending}
"""
COSTS = "{int} | abs({int}) | i + j | abs({int}) / 10 | 3 if {bool} else 0 | (i + abs({int})) ** 0.5"
COST_METHOD = """
    def cost(self, state, move):
        c, t, g, w, s, b, P, Q, p = parts(state)
        x, i, j = move
        seen, scratch, table = [], [0, 1], {{}}
        return {cost}
"""
LOOP = """\
        c, t, g, w, s, b, P, Q, p = parts(state)
        {loop}
            c, t, g, w, s, b, P, Q, p = parts(state)
            {before}
            if {test}:
                {change}
                {emit}
            {after}"""


def source_of(chance, costs=None):
    def written(text):
        return chance.choice(options_in(text)).format_map(Writer(chance, 2, EXPRESSIONS))

    def listed(parts):
        return parts[0] if len(parts) == 1 else f"({', '.join(parts)})"

    chosen = {part[0]: part for part in chance.sample(sorted(PARTS.values()), chance.randint(1, 3))}
    names, starts, results = zip(*chosen.values(), strict=True)
    yields = chance.random() < 0.5
    loops = []
    for number, name in enumerate([*names, chance.choice(names)]):
        item = f"({number}, i, j), {listed(results)}"
        if costs == "yielded":
            item += f", {written(COSTS)}"
        loops.append(
            LOOP.format(
                loop=written(LOOPS),
                before=written(CARRIED),
                test=written("True | {bool}"),
                change=written(CHANGES[name]),
                emit=f"yield {item}" if yields else f"found.append(({item}))",
                after=written(CARRIED),
            )
        )
    source = CLASS.format(
        constants="; ".join(f"{name} = {start}" for name, start, _ in PARTS.values()),
        names=listed(names),
        start=listed(starts),
        goal=written("{bool} and {bool}"),
        loops="\n".join(loops),
        ending="return" if yields else "return found",
    )
    return source + COST_METHOD.format(cost=written(COSTS)) if costs == "method" else source


def generated_class(chance, costs=None):
    """The source, to show when a test fails, and the puzzle. `costs` may be "yielded" or "method"."""
    source = source_of(chance, costs)
    return source, puzzle_from(source)
