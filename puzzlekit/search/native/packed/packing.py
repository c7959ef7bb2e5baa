"""Packs states into 64-bit words, and turns a rule set into the tables that `kernels.py` describes.

Variables become bit fields, guards become lookup tables of bit sets, and effects become masks, rotations and lookups.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np

from puzzlekit.rules.rule_set import CONSTANT, Code, Guard, Rule, allowed, members
from puzzlekit.rules.symmetry import Symmetry
from puzzlekit.search.native.packed.kernels import BATCH, Effects, Guards, Sums, Workspace
from puzzlekit.search.native.packed.rule_tables import joint_table, sum_table, value_tables, with_summaries
from puzzlekit.support.arrays import Array, aligned, zeros
from puzzlekit.support.caching import cached_property
from puzzlekit.support.limits.budget import Budget
from puzzlekit.support.numbering import numbered

# A field of n bits has a table of 2**n rows. Fields are wide only where the rows are short.
_NARROW_FIELD_BITS = 8
_WIDE_FIELD_BITS = 12
_FEW_GUARDS = 128
_FEW_STATES = 1024  # are unpacked in one step, which takes a word for each value
_MANY_GUARDS = 512  # beyond this, summaries spare a state most words of the bit sets


def new_workspace(width: int, most_successors: int, *, rows: int = 0, lanes: int = 0, scratch: int = 0) -> Workspace:
    """Return one thread's workspace, for states of `width` words. The keywords are the lengths of optional arrays."""
    batch_size = BATCH + most_successors
    return Workspace(
        batch=zeros(batch_size * width),
        hashes=zeros(batch_size),
        rows=zeros(rows, np.int64),
        sums=zeros(lanes),
        control=zeros(8, np.int64),
        sources=zeros(batch_size, np.int64),
        costs=zeros(most_successors, np.int64),
        scratch=zeros(scratch),
    )


class Packing:
    """The positions of the variables in a packed state. No variable straddles two words.

    Attributes:
        sizes: the number of values of each variable.
        bits: the number of bits of each variable.
        places: the word and the shift of each variable.
        width: the number of words in a state.
    """

    def __init__(self, sizes: Sequence[int]) -> None:
        self.sizes = sizes
        self.bits = [(size - 1).bit_length() for size in sizes]
        self.places: list[tuple[int, int]] = []
        word = shift = 0
        for bits in self.bits:
            if shift + max(bits, 1) > 64:
                word, shift = word + 1, 0
            self.places.append((word, shift))
            shift += bits
        self.width = word + 1

    def pack(self, code: Code) -> list[int]:
        words = [0] * self.width
        for (word, shift), value in zip(self.places, code, strict=True):
            words[word] |= value << shift
        return words

    def term(self, variable: int, value: int) -> list[int]:
        """Return the words of the state in which this variable has this value, and all others are 0."""
        word, shift = self.places[variable]
        return [value << shift if index == word else 0 for index in range(self.width)]

    def values(self, states: Array) -> Array:
        """Unpack an array of states into a matrix, with a row for each state and a column for each variable."""
        rows = states.reshape(-1, self.width)
        if len(rows) <= _FEW_STATES:
            words, shifts, masks = self._place_columns
            return np.array(rows[:, words] >> shifts & masks, np.uint16)
        codes = np.empty((len(rows), len(self.sizes)), np.uint16)
        for variable, ((word, shift), bits) in enumerate(zip(self.places, self.bits, strict=True)):
            codes[:, variable] = rows[:, word] >> np.uint64(shift) & np.uint64((1 << bits) - 1)
        return codes

    @cached_property
    def _place_columns(self) -> Array:
        return np.array([self.place(variable) for variable in range(len(self.sizes))], np.uint64).reshape(-1, 3).T

    def unpack(self, states: Array) -> list[Code]:
        return list(map(tuple, self.values(states).tolist()))

    def worker(self, rules: int, lanes: int) -> Workspace:
        """Return a workspace for so many rules, and for sums of so many lanes."""
        return new_workspace(self.width, rules, rows=2 * len(self.sizes) + 1, lanes=lanes + 4)

    def place(self, variable: int) -> tuple[int, int, int]:
        """Return the word, the shift and the mask by which a kernel reads a variable."""
        return *self.places[variable], self._mask(variable)

    def _guard_fields(self, tested: Iterable[int], count: int) -> list[list[int]]:
        if count <= _FEW_GUARDS:
            return self._fields(tested, _WIDE_FIELD_BITS)
        return self._fields(tested, _NARROW_FIELD_BITS)

    def _fields(self, variables: Iterable[int], most_bits: int) -> list[list[int]]:
        """Cover the variables with fields: runs of neighbours in one word. There is always at least one field."""
        fields: list[list[int]] = []
        for variable in sorted(variables):
            word, shift = self.places[variable]
            first_word, first_shift = self.places[fields[-1][0]] if fields else (-1, 0)
            if word == first_word and shift + self.bits[variable] - first_shift <= most_bits:
                fields[-1] += range(fields[-1][-1] + 1, variable + 1)
            else:
                fields.append([variable])
        return fields or [[]]

    def _field_place(self, field: Sequence[int]) -> tuple[int, int]:
        return self.places[field[0]] if field else (0, 0)

    def guards(self, guards: Sequence[Guard], budget: Budget | None = None) -> Guards:
        """Return the tables by which the kernels find all the guards that hold in a state."""
        if budget:
            budget.reserve(3 * max(self.sizes, default=0) * len(guards))  # for the flags of one variable
        return self.guards_from(value_tables(guards, self.sizes), len(guards), budget)

    def guards_from(self, by_value: Mapping[int, Array], count: int, budget: Budget | None) -> Guards:
        """As `guards`, from the `value_tables` of so many guards."""
        words = -(-count // 64)
        tested_fields = self._guard_fields(by_value, count)
        if budget:  # the tables are copied twice while they are built
            rows = sum(1 << sum(self.bits[variable] for variable in field) for field in tested_fields)
            budget.reserve(3 * rows * 8 * (words + 1))
        fields, tables = [], []
        offset = 0
        for field in tested_fields:
            table = joint_table(by_value, field, [1 << self.bits[variable] for variable in field], count)
            if count > _MANY_GUARDS:
                table = with_summaries(table)
            fields.append((*self._field_place(field), len(table) - 1, offset))
            tables.append(table.ravel())
            offset += table.size
        return Guards(aligned(fields, np.int64), aligned(np.concatenate(tables)), words, table.shape[1] - words)

    def sums(self, terms: Sequence[Sequence[Sequence[int]]]) -> Sums:
        """Return the tables by which the kernels add up, for each lane, `terms[lane][variable][value]` of a state."""
        lanes = len(terms)
        padded_lanes = -(-lanes // 4) * 4  # the kernels add four lanes at a time
        fields, tables = [], []
        offset = 0
        for field in self._fields(range(len(self.sizes)), _NARROW_FIELD_BITS):
            field_terms = []
            for variable in field:
                by_value = np.zeros((1 << self.bits[variable], padded_lanes), np.uint64)
                if lanes:
                    by_value[: self.sizes[variable], :lanes] = np.array([lane[variable] for lane in terms], np.uint64).T
                field_terms.append(by_value)
            table = sum_table(field_terms, padded_lanes)
            fields.append((*self._field_place(field), len(table) - 1, offset))
            tables.append(table.ravel())
            offset += table.size
        return Sums(aligned(fields, np.int64), aligned(np.concatenate(tables)), lanes)

    def images(self, symmetries: Sequence[Symmetry]) -> Sums:
        """Return the sums that compute a state's images, with a lane for each word of each symmetry's image."""
        return self.sums(
            [
                [
                    [value << self.places[variable][1] if self.places[variable][0] == word else 0 for value in values]
                    for variable, values in zip(*symmetry, strict=True)
                ]
                for symmetry in symmetries
                for word in range(self.width)
            ]
        )

    def effects(self, rules: Sequence[Rule]) -> Effects:
        """Return the tables by which the kernels apply each rule."""
        step_counts = np.zeros((len(rules), self.width, 2), np.int64)  # of copies, and of lookups
        steps: list[tuple[int, int, int, int]] = []
        tables: list[int] = []
        offsets: dict[tuple[tuple[int, ...], int], int] = {}  # in `tables`, by an effect's table and its target's shift
        for number, rule in enumerate(rules):
            reading = [effect for effect in rule.effects if effect.source != CONSTANT]
            for word, effects in groupby(sorted(reading), lambda effect: self.places[effect.target][0]):
                lookups = []
                copies: dict[tuple[int, int], int] = {}  # masks by source word and rotation; each takes one step
                for target, source, table in effects:
                    shift = self.places[target][1]
                    source_word, source_shift = self.places[source]
                    if _is_copy(table, allowed(rule.guard, source, self.sizes)):
                        key = source_word, (shift - source_shift) % 64
                        copies[key] = copies.get(key, 0) | (self._mask(source) & self._mask(target)) << shift
                        continue
                    if (table, shift) not in offsets:
                        offsets[table, shift] = len(tables)
                        tables += [value << shift for value in table]
                    lookups.append((source_word, -source_shift % 64, self._mask(source), offsets[table, shift]))
                step_counts[number, word] = len(copies), len(lookups)
                steps += [(*key, mask, 0) for key, mask in copies.items()]
                steps += lookups
        spans = np.concatenate([[0], np.cumsum(step_counts)])
        return Effects(aligned(self._masks(rules)), aligned(spans, np.int64), aligned(steps), aligned(tables))

    def _masks(self, rules: Sequence[Rule]) -> Array:
        """For each rule and word: the bits that no effect writes, and the bits that the constant effects set."""
        effects = numbered([rule.effects for rule in rules])
        words = np.array([self.places[effect.target][0] for effect in effects.distinct], np.int64)
        bits = np.zeros((len(effects.distinct), 2), np.uint64)
        for number, (target, source, table) in enumerate(effects.distinct):
            shift = self.places[target][1]
            bits[number] = self._mask(target) << shift, table[0] << shift if source == CONSTANT else 0
        masks = np.zeros((len(rules) * self.width, 2), np.uint64)
        rows = effects.owners * self.width + words[effects.numbers]
        for column in 0, 1:
            np.add.at(masks[:, column], rows, bits[effects.numbers, column])  # no two effects share a bit
        masks[:, 0] = ~masks[:, 0]
        return masks

    def _mask(self, variable: int) -> int:
        return (1 << self.bits[variable]) - 1


@lru_cache(4096)
def _is_copy(table: tuple[int, ...], mask: int) -> bool:
    """Whether an effect's table keeps each value of the mask."""
    return all(table[value] == value for value in members(mask))
