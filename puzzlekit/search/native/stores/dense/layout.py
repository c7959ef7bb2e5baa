"""Numbers the states of a rule set for the dense kernels, and turns its rules into masks and rotations.

`kernels` defines blocks, chunks and groups. An *inner* variable helps to select a state's bit within its block. An
*outer* variable helps to select the block or the chunk.
"""

from collections.abc import Callable, Sequence
from math import prod
from typing import TypeAlias

import numpy as np

from puzzlekit.rules.rule_set import CONSTANT, Code, Effect, Guard, Rule, RuleSet, allowed, members, split
from puzzlekit.rules.symmetry import Symmetry
from puzzlekit.search.native.packed.rule_tables import joint_table, sum_table, value_tables
from puzzlekit.search.native.stores.dense.kernels import CHUNK, STOP, BitMoves, SymmetryTables
from puzzlekit.support.arrays import Array, aligned
from puzzlekit.support.caching import cached_property

BLOCK = 256  # states
MOST_BITS, MOST_BLOCKS = BLOCK, CHUNK  # tests lower these, to give small puzzles many chunks
MOST_CROSSING = 0.1  # the fraction of moves that may leave their chunk, if symmetry is used: each must then be mapped
MOST_MOVES = 8192
MOST_CHUNKS = 1 << 42  # keeps a state's number within a word, and division by a reciprocal exact
_GROUP = 4096  # the most combinations of values in a group

# The bits that each move applies to, by the move's guard on outer variables, its step in blocks, and its rotation.
_MoveMasks: TypeAlias = dict[tuple[frozenset[tuple[int, int]], int, int], int]


class BitmapLayout:
    """A numbering of states: `BLOCK * (CHUNK * chunk + block) + bit`, with each of the three parts in mixed radix.

    The variables that change most often select the bit, so that most moves stay within a block.

    Attributes:
        levels: the variables that select the bit, the block and the chunk.
        weights: what each variable's value is multiplied by in a state's number.
        bits: how many bits of a block are used.
        blocks: how many blocks of a chunk are used.
        chunks: how many chunks there are.
        local: whether so few moves leave their chunk that symmetry pays.
    """

    def __init__(self, rules: RuleSet) -> None:
        self.sizes = rules.sizes
        self.levels: tuple[list[int], ...] = [], [], []
        self.weights = [0] * len(self.sizes)
        activity = rules.activity
        counts = [1, 1, 1]  # of the combinations of values on each level
        for variable in sorted(range(len(self.sizes)), key=lambda variable: -activity[variable]):
            size = self.sizes[variable]
            if counts[0] * size <= MOST_BITS:
                level, unit = 0, 1
            elif counts[1] * size <= MOST_BLOCKS:
                level, unit = 1, BLOCK
            else:
                level, unit = 2, BLOCK * CHUNK
            self.levels[level].append(variable)
            self.weights[variable] = counts[level] * unit
            counts[level] *= size
        self.bits, self.blocks, self.chunks = counts
        self.inner = self.levels[0]
        self.outer = self.levels[1] + self.levels[2]
        self.local = sum(activity[variable] for variable in self.levels[2]) <= MOST_CROSSING * sum(activity)

    def number(self, code: Code) -> int:
        return sum(map(int.__mul__, self.weights, code))

    def code(self, number: int) -> Code:
        code = [0] * len(self.sizes)
        for level, part in zip(self.levels, (number % BLOCK, number % (BLOCK * CHUNK), number), strict=True):
            for variable in level:
                code[variable] = part // self.weights[variable] % self.sizes[variable]
        return tuple(code)

    def keeps(self, symmetry: Symmetry) -> bool:
        """Return whether the symmetry maps blocks to blocks, and chunks to chunks, as the kernels require."""
        return all({symmetry.variables[variable] for variable in level} == set(level) for level in self.levels)

    @cached_property
    def _groups(self) -> list[list[int]]:
        """The variables that select the chunk, in groups that are small enough to index a table."""
        groups: list[list[int]] = []
        for variable in self.levels[2]:
            if not groups or prod(self.sizes[member] for member in groups[-1]) * self.sizes[variable] > _GROUP:
                groups.append([])
            groups[-1].append(variable)
        return groups

    def group_rows(self) -> Array:
        """Return, for each group, its count of values, that count's reciprocal, and its first row in the tables."""
        rows = []
        first_row = self.blocks
        for group in self._groups:
            size = prod(self.sizes[variable] for variable in group)
            reciprocal = -(-(1 << 64) // size)  # the kernels divide by multiplying
            rows.append((size, reciprocal, first_row))
            first_row += size
        return aligned(rows).view(np.int64)

    def maps(self, symmetries: Sequence[Symmetry]) -> SymmetryTables:
        """Return the tables by which the kernels apply these symmetries. The layout must keep each of them."""

        def images(variables: Sequence[int], unit: int) -> Array:
            terms = []
            for variable in variables:
                by_symmetry = [
                    np.array(symmetry.values[variable]) * (self.weights[symmetry.variables[variable]] // unit)
                    for symmetry in symmetries
                ]
                terms.append(np.array(by_symmetry).T)
            return sum_table(terms, len(symmetries)).ravel()

        bits = aligned(images(self.inner, 1), np.int64)
        rows = [images(self.levels[1], BLOCK), *(images(group, BLOCK * CHUNK) for group in self._groups)]
        return SymmetryTables(bits, aligned(np.concatenate(rows), np.int64), len(symmetries))

    def _case_variables(self, rule: Rule) -> list[int]:
        """Return the outer variables that the rule's effects involve. Each case of their values is its own move."""
        involved = {variable for effect in rule.effects for variable in effect[:2] if variable != CONSTANT}
        return sorted(involved.intersection(self.outer))

    def feasible(self, rules: RuleSet) -> bool:
        """Return whether the chunks and the rules' cases are few enough. `moves` may still find too many moves."""
        cases = (
            prod(allowed(rule.guard, variable, self.sizes).bit_count() for variable in self._case_variables(rule))
            for rule in rules.rules
        )
        return self.chunks <= MOST_CHUNKS and sum(cases) <= MOST_MOVES

    def _bits_where(self, guard: Guard) -> list[int]:
        """Return the bits of a block whose inner variables satisfy the guard."""
        bits = [0]
        for variable in self.inner:
            steps = [value * self.weights[variable] for value in members(allowed(guard, variable, self.sizes))]
            bits = [bit + step for step in steps for bit in bits]
        return bits

    def moves(self, rules: RuleSet, stop_guards: Sequence[Guard], tick: Callable[[], None]) -> BitMoves | None:
        """Return the rules and the stop guards as the kernels take them, or None if they make too many moves."""
        masks: _MoveMasks = {}
        outer = set(self.outer)
        bit_codes = [list(self.code(bit)) for bit in range(self.bits)]

        def add(guard: Guard, step: int, rotation: int, mask: int) -> None:
            key = frozenset(item for item in guard.items() if item[0] in outer), step, rotation
            masks[key] = masks.get(key, 0) | mask

        for rule in rules.rules:
            tick()
            for case in split(rule, self._case_variables(rule), self.sizes):
                # Copying an inner variable to an outer one makes the step depend on the inner variable too.
                copied = {source for target, source, _ in case.effects if target in outer and source != CONSTANT}
                for guard, effects, *_ in split(case, copied, self.sizes):
                    if not effects:
                        continue
                    step = self._step(guard, [effect for effect in effects if effect.target in outer])
                    inner_effects = [effect for effect in effects if effect.target not in outer]
                    for rotation, mask in self._rotations(guard, inner_effects, bit_codes).items():
                        add(guard, step, rotation, mask)
            if len(masks) > MOST_MOVES:
                return None
        for guard in stop_guards:
            add(guard, 0, STOP, sum(1 << bit for bit in self._bits_where(guard)))
        return self._tables(masks) if len(masks) <= 2 * MOST_MOVES else None

    def _step(self, guard: Guard, outer_effects: Sequence[Effect]) -> int:
        """Return by how many blocks the effects move a state. They are constant, and the guard fixes their targets."""
        change = 0
        for effect in outer_effects:
            old_value = guard[effect.target].bit_length() - 1
            change += (effect.table[0] - old_value) * self.weights[effect.target]
        return change // BLOCK

    def _rotations(
        self, guard: Guard, inner_effects: Sequence[Effect], bit_codes: Sequence[list[int]]
    ) -> dict[int, int]:
        """Return, for each rotation of a block's vector, the mask of the bits that the effects move in that way."""
        masks: dict[int, int] = {}
        for bit in self._bits_where(guard):
            code = bit_codes[bit]
            new_bit = bit
            for effect in inner_effects:
                new_bit += (effect.value(code) - code[effect.target]) * self.weights[effect.target]
            lanes = (new_bit // 64 - bit // 64) % 4
            rotation = 64 * lanes + (new_bit - bit) % 64
            masks[rotation] = masks.get(rotation, 0) | 1 << bit
        return masks

    def _tables(self, masks: _MoveMasks) -> BitMoves:
        inner_moves, outer_moves, guards = [], [], []
        for (guard, step, rotation), mask in masks.items():
            mask_words = [(mask >> 64 * lane) % (1 << 64) for lane in range(4)]
            if guard or step or rotation == STOP:
                outer_moves.append([*mask_words, step % (1 << 64), rotation % (1 << 64), 0, 0])
                guards.append(dict(guard))
            else:
                lanes, bits = divmod(rotation, 64)
                inner_moves.append((lanes, [*mask_words, bits, bits, bits, bits]))
        inner_moves.sort(reverse=True)
        inner_ends = [sum(lanes >= least for lanes, _ in inner_moves) for least in (3, 2, 1, 0)]

        groups = self.levels[1], *self._groups
        by_value = value_tables(guards, self.sizes)
        tables = [
            joint_table(by_value, group, [self.sizes[variable] for variable in group], len(guards)) for group in groups
        ]
        return BitMoves(
            inner=aligned([row for _, row in inner_moves]),
            inner_ends=aligned(inner_ends, np.int64),
            outer=aligned(outer_moves),
            allows=aligned(np.concatenate([table.ravel() for table in tables])),
            words=tables[0].shape[1],
        )
