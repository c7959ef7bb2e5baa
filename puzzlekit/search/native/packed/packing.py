"""Packs states into 64-bit words, and turns a rule set into the tables that `kernels.py` describes.

Variables become bit fields, guards become lookup tables of bit sets, and effects become masks, rotations and lookups.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from puzzlekit.rules.rule_set import CONSTANT, Code, Guard, Rule, allowed, members
from puzzlekit.rules.symmetry import Symmetry
from puzzlekit.search.native.packed.kernels import BATCH, Effects, Guards, Sums, Workspace
from puzzlekit.search.native.packed.rule_tables import guard_table, sum_table
from puzzlekit.support.arrays import Array, aligned, zeros

_ONES = (1 << 64) - 1
# A field of n bits has a table of 2**n rows. Fields are wide only where the rows are short.
_NARROW_FIELD_BITS = 8
_WIDE_FIELD_BITS = 12
_FEW_GUARDS = 128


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
        codes = np.empty((len(rows), len(self.sizes)), np.uint16)
        for variable, ((word, shift), bits) in enumerate(zip(self.places, self.bits, strict=True)):
            codes[:, variable] = rows[:, word] >> np.uint64(shift) & np.uint64((1 << bits) - 1)
        return codes

    def unpack(self, states: Array) -> list[Code]:
        return list(map(tuple, self.values(states).tolist()))

    def worker(self, rules: int, lanes: int) -> Workspace:
        """Return a workspace for so many rules, and for sums of so many lanes."""
        return new_workspace(self.width, rules, rows=len(self.sizes) + 1, lanes=lanes + 4)

    def _guard_fields(self, guards: Sequence[Guard]) -> list[list[int]]:
        most_bits = _WIDE_FIELD_BITS if len(guards) <= _FEW_GUARDS else _NARROW_FIELD_BITS
        return self._fields({variable for guard in guards for variable in guard}, most_bits)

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

    def table_bytes(self, guards: Sequence[Guard]) -> int:
        """Return about how many bytes the tables for these guards take."""
        rows = sum(1 << sum(self.bits[variable] for variable in field) for field in self._guard_fields(guards))
        return rows * (len(guards) // 8 + 8)

    def guards(self, guards: Sequence[Guard]) -> Guards:
        """Return the tables by which the kernels find all the guards that hold in a state."""
        fields, tables = [], []
        offset = 0
        for field in self._guard_fields(guards):
            table = guard_table(guards, field, [1 << self.bits[variable] for variable in field])
            fields.append((*self._field_place(field), len(table) - 1, offset))
            tables.append(table.ravel())
            offset += table.size
        return Guards(aligned(fields, np.int64), aligned(np.concatenate(tables)), words=-(-len(guards) // 64))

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
        masks: list[tuple[int, int]] = []
        spans: list[int] = []
        steps: list[tuple[int, int, int, int]] = []
        tables: list[int] = []
        offsets: dict[tuple[tuple[int, ...], int], int] = {}  # in `tables`, by an effect's table and its target's shift
        for guard, effects, *_ in rules:
            for word in range(self.width):
                kept_bits, set_bits = _ONES, 0
                lookups = []
                copies: dict[tuple[int, int], int] = {}  # masks by source word and rotation; each takes one step
                for target, source, table in effects:
                    target_word, shift = self.places[target]
                    if target_word != word:
                        continue
                    kept_bits &= ~(self._mask(target) << shift)
                    if source == CONSTANT:
                        set_bits |= table[0] << shift
                        continue
                    source_word, source_shift = self.places[source]
                    is_copy = all(table[value] == value for value in members(allowed(guard, source, self.sizes)))
                    if is_copy:
                        key = source_word, (shift - source_shift) % 64
                        copies[key] = copies.get(key, 0) | (self._mask(source) & self._mask(target)) << shift
                        continue
                    if (table, shift) not in offsets:
                        offsets[table, shift] = len(tables)
                        tables += [value << shift for value in table]
                    lookups.append((source_word, -source_shift % 64, self._mask(source), offsets[table, shift]))
                masks.append((kept_bits, set_bits))
                spans += [len(steps), len(steps) + len(copies)]
                steps += [(*key, mask, 0) for key, mask in copies.items()]
                steps += lookups
        return Effects(aligned(masks), aligned([*spans, len(steps)], np.int64), aligned(steps), aligned(tables))

    def _mask(self, variable: int) -> int:
        return (1 << self.bits[variable]) - 1
