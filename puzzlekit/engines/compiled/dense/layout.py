"""Lays a rule set out for the dense kernels: which variables share a block, and each rule as masks and rotations."""

from collections.abc import Callable, Sequence
from math import prod

import numpy as np

from puzzlekit.engines.caching import cached_property
from puzzlekit.engines.compiled.dense.kernels import CHUNK, STOP, BitMoves, SymmetryTables
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import aligned, guard_table, sum_table
from puzzlekit.engines.structure.symmetry import Symmetry
from puzzlekit.model.rules import CONSTANT, Code, Guard, Rule, RuleSet, allowed, members, split

BLOCK = 256
MOST_BITS, MOST_BLOCKS = BLOCK, CHUNK  # tests lower these, to give small puzzles many chunks
MOST_CROSSING = 0.1  # the share of moves that may leave their chunk, if each is to be mapped by symmetry
MOST_MOVES = 8192
MOST_CHUNKS = 1 << 42  # keeps a state's number within a word, and division by a reciprocal exact
_GROUP = 4096


class Layout:
    """A state's number is `BLOCK * (CHUNK * chunk + block) + bit`, each of the three in mixed radix."""

    def __init__(self, rules: RuleSet) -> None:
        self.sizes, activity = rules.sizes, rules.activity
        self.levels: tuple[list[int], ...] = [], [], []  # the variables that pick the bit, the block and the chunk
        self.weights, counts = [0] * len(self.sizes), [1, 1, 1]
        for variable in sorted(range(len(self.sizes)), key=lambda v: -activity[v]):
            size = self.sizes[variable]
            level = 0 if counts[0] * size <= MOST_BITS else 1 if counts[1] * size <= MOST_BLOCKS else 2
            self.levels[level].append(variable)
            self.weights[variable] = counts[level] * (1, BLOCK, BLOCK * CHUNK)[level]
            counts[level] *= size
        self.bits, self.blocks, self.chunks = counts
        self.inner, self.outer = self.levels[0], self.levels[1] + self.levels[2]
        self.local = sum(activity[v] for v in self.levels[2]) <= MOST_CROSSING * sum(activity)

    def number(self, code: Code) -> int:
        return sum(map(int.__mul__, self.weights, code))

    def code(self, number: int) -> Code:
        code = [0] * len(self.sizes)
        for level, part in zip(self.levels, (number % BLOCK, number % (BLOCK * CHUNK), number), strict=True):
            for variable in level:
                code[variable] = part // self.weights[variable] % self.sizes[variable]
        return tuple(code)

    def keeps(self, symmetry: Symmetry) -> bool:
        """Whether it maps blocks to blocks, and chunks to chunks."""
        return all({symmetry.variables[variable] for variable in level} == set(level) for level in self.levels)

    @cached_property
    def _groups(self) -> list[list[int]]:
        """The chunk's variables, in runs that one look-up covers."""
        groups: list[list[int]] = []
        for variable in self.levels[2]:
            if not groups or prod(self.sizes[member] for member in groups[-1]) * self.sizes[variable] > _GROUP:
                groups.append([])
            groups[-1].append(variable)
        return groups

    def group_rows(self) -> Array:
        rows, first = [], self.blocks
        for group in self._groups:
            size = prod(self.sizes[variable] for variable in group)
            rows.append((size, -(-(1 << 64) // size), first))
            first += size
        return aligned(rows).view(np.int64)

    def maps(self, symmetries: Sequence[Symmetry]) -> SymmetryTables:
        def images(variables: Sequence[int], unit: int) -> Array:
            shares = [
                np.array([np.array(g.values[v]) * (self.weights[g.variables[v]] // unit) for g in symmetries]).T
                for v in variables
            ]
            return sum_table(shares, len(symmetries)).ravel()

        rows = [images(self.levels[1], BLOCK), *(images(group, BLOCK * CHUNK) for group in self._groups)]
        return SymmetryTables(
            aligned(images(self.inner, 1), np.int64), aligned(np.concatenate(rows), np.int64), len(symmetries)
        )

    def _cases(self, rule: Rule) -> list[int]:
        """The block variables whose values decide where the rule leads."""
        involved = {variable for effect in rule.effects for variable in effect[:2] if variable != CONSTANT}
        return sorted(involved.intersection(self.outer))

    def feasible(self, rules: RuleSet) -> bool:
        cases = (
            prod(allowed(rule.guard, variable, self.sizes).bit_count() for variable in self._cases(rule))
            for rule in rules.rules
        )
        return self.chunks <= MOST_CHUNKS and sum(cases) <= MOST_MOVES

    def _bits_where(self, guard: Guard) -> list[int]:
        bits = [0]
        for variable in self.inner:
            steps = [value * self.weights[variable] for value in members(allowed(guard, variable, self.sizes))]
            bits = [bit + step for step in steps for bit in bits]
        return bits

    def moves(self, rules: RuleSet, watched: Sequence[Guard], tick: Callable[[], None]) -> BitMoves | None:
        """None if they are too many."""
        masks: dict[tuple[frozenset[tuple[int, int]], int, int], int] = {}  # by block guard, step and rotation
        outer, codes = set(self.outer), [list(self.code(bit)) for bit in range(self.bits)]

        def add(guard: Guard, step: int, rotation: int, mask: int) -> None:
            key = frozenset(item for item in guard.items() if item[0] in outer), step, rotation
            masks[key] = masks.get(key, 0) | mask

        for whole in rules.rules:
            tick()
            for case in split(whole, self._cases(whole), self.sizes):
                # Moving a bit's value into a block variable makes the step depend on the bit too.
                carried = {e.source for e in case.effects if e.target in outer and e.source != CONSTANT}
                for guard, effects, *_ in split(case, carried, self.sizes):
                    far = [e for e in effects if e.target in outer]
                    step = sum((e.table[0] - guard[e.target].bit_length() + 1) * self.weights[e.target] for e in far)
                    near = [e for e in effects if e.target not in outer]
                    turns: dict[int, int] = {}
                    for bit in self._bits_where(guard) if effects else ():
                        to = bit + sum(
                            (e.value(codes[bit]) - codes[bit][e.target]) * self.weights[e.target] for e in near
                        )
                        rotation = (to // 64 - bit // 64) % 4 * 64 + (to - bit) % 64
                        turns[rotation] = turns.get(rotation, 0) | 1 << bit
                    for rotation, mask in turns.items():
                        add(guard, step // BLOCK, rotation, mask)
            if len(masks) > MOST_MOVES:
                return None
        for guard in watched:
            add(guard, 0, STOP, sum(1 << bit for bit in self._bits_where(guard)))
        return self._tables(masks) if len(masks) <= 2 * MOST_MOVES else None

    def _tables(self, masks: dict[tuple[frozenset[tuple[int, int]], int, int], int]) -> BitMoves:
        inner, outer, guards = [], [], []
        for (guard, step, rotation), mask in masks.items():
            lanes = [mask >> 64 * lane & (1 << 64) - 1 for lane in range(4)]
            if guard or step or rotation == STOP:
                outer.append([*lanes, step % (1 << 64), rotation % (1 << 64), 0, 0])
                guards.append(dict(guard))
            else:
                inner.append((rotation >> 6, [*lanes, *[rotation & 63] * 4]))
        inner.sort(reverse=True)
        ends = [sum(lanes >= least for lanes, _ in inner) for least in (3, 2, 1, 0)]

        groups = self.levels[1], *self._groups
        tables = [guard_table(guards, group, [self.sizes[variable] for variable in group]) for group in groups]
        return BitMoves(
            aligned([row for _, row in inner]),
            aligned(ends, np.int64),
            aligned(outer),
            aligned(np.concatenate([table.ravel() for table in tables])),
            tables[0].shape[1],
        )
