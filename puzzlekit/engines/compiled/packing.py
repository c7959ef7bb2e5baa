"""Lays a rule set out for the kernels on packed states: variables as bit fields, effects as masks and rotations."""

from collections.abc import Iterable, Sequence

import numpy as np

from puzzlekit.engines.compiled.packed_kernels import BATCH, Effects, Guards, Sums, Worker
from puzzlekit.engines.compiled.runtime.native import Array
from puzzlekit.engines.compiled.search import aligned, guard_table, sum_table, zeros
from puzzlekit.engines.structure.symmetry import Symmetry
from puzzlekit.model.rules import CONSTANT, Code, Guard, Rule, allowed, members

_ONES = (1 << 64) - 1


def new_worker(width: int, most_successors: int, *, rows: int = 0, lanes: int = 0, scratch: int = 0) -> Worker:
    batch = BATCH + most_successors
    rows_, control, sources, costs = (zeros(size, np.int64) for size in (rows, 8, batch, most_successors))
    return Worker(zeros(batch * width), zeros(batch), rows_, zeros(lanes), control, sources, costs, zeros(scratch))


class Packing:
    """No variable straddles two words."""

    def __init__(self, sizes: Sequence[int]) -> None:
        self.sizes, self.bits = sizes, [(size - 1).bit_length() for size in sizes]
        self.places: list[tuple[int, int]] = []  # word and shift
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
        """The words of a state in which all other variables are 0."""
        word, shift = self.places[variable]
        return [value << shift if other == word else 0 for other in range(self.width)]

    def values(self, states: Array) -> Array:
        """A row for each state."""
        rows = states.reshape(-1, self.width)
        codes = np.empty((len(rows), len(self.sizes)), np.uint16)
        for variable, ((word, shift), bits) in enumerate(zip(self.places, self.bits, strict=True)):
            codes[:, variable] = rows[:, word] >> np.uint64(shift) & np.uint64((1 << bits) - 1)
        return codes

    def unpack(self, states: Array) -> list[Code]:
        return list(map(tuple, self.values(states).tolist()))

    def worker(self, rules: int, lanes: int) -> Worker:
        return new_worker(self.width, rules, rows=len(self.sizes) + 1, lanes=lanes + 4)

    def _fields(self, guards: Sequence[Guard]) -> list[list[int]]:
        return self._runs({variable for guard in guards for variable in guard}, 12 if len(guards) <= 128 else 8)

    def _runs(self, variables: Iterable[int], most_bits: int) -> list[list[int]]:
        """Neighbouring variables that one look-up covers."""
        fields: list[list[int]] = []
        for variable in sorted(variables):
            word, shift = self.places[variable]
            first_word, first_shift = self.places[fields[-1][0]] if fields else (-1, 0)
            if word == first_word and shift + self.bits[variable] - first_shift <= most_bits:
                fields[-1] += range(fields[-1][-1] + 1, variable + 1)
            else:
                fields.append([variable])
        return fields or [[]]

    def table_bytes(self, guards: Sequence[Guard]) -> int:
        rows = sum(1 << sum(self.bits[variable] for variable in field) for field in self._fields(guards))
        return rows * (len(guards) // 8 + 8)

    def guards(self, guards: Sequence[Guard]) -> Guards:
        rows, tables, offset = [], [], 0
        for field in self._fields(guards):
            table = guard_table(guards, field, [1 << self.bits[variable] for variable in field])
            rows.append((*(self.places[field[0]] if field else (0, 0)), len(table) - 1, offset))
            tables.append(table.ravel())
            offset += table.size
        return Guards(aligned(rows, np.int64), aligned(np.concatenate(tables)), -(-len(guards) // 64))

    def sums(self, terms: Sequence[Sequence[Sequence[int]]]) -> Sums:
        """`terms[lane][variable][value]`."""
        rows, tables, offset, padded = [], [], 0, len(terms) + 3 & -4
        for field in self._runs(range(len(self.sizes)), 8):
            shares = [np.zeros((1 << self.bits[variable], padded), np.uint64) for variable in field]
            for share, variable in zip(shares, field if terms else (), strict=False):
                share[: self.sizes[variable], : len(terms)] = np.array([lane[variable] for lane in terms], np.uint64).T
            table = sum_table(shares, padded)
            rows.append((*(self.places[field[0]] if field else (0, 0)), len(table) - 1, offset))
            tables.append(table.ravel())
            offset += table.size
        return Sums(aligned(rows, np.int64), aligned(np.concatenate(tables)), len(terms))

    def images(self, symmetries: Sequence[Symmetry]) -> Sums:
        """A lane for each word of each image."""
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
        masks: list[tuple[int, int]] = []
        spans: list[int] = []
        steps: list[tuple[int, int, int, int]] = []
        tables: list[int] = []
        offsets: dict[tuple[tuple[int, ...], int], int] = {}
        for guard, effects, *_ in rules:
            for word in range(self.width):
                kept, fixed, look_ups = _ONES, 0, []
                copies: dict[tuple[int, int], int] = {}  # those that travel equally far go in one step
                for target, source, table in effects:
                    if self.places[target][0] != word:
                        continue
                    shift = self.places[target][1]
                    kept &= ~((1 << self.bits[target]) - 1 << shift)
                    if source == CONSTANT:
                        fixed |= table[0] << shift
                        continue
                    from_word, from_shift = self.places[source]
                    if all(table[value] == value for value in members(allowed(guard, source, self.sizes))):
                        key = from_word, (shift - from_shift) % 64
                        copies[key] = copies.get(key, 0) | (1 << min(self.bits[source], self.bits[target])) - 1 << shift
                        continue
                    if (table, shift) not in offsets:
                        offsets[table, shift] = len(tables)
                        tables += [value << shift for value in table]
                    look_ups.append((from_word, -from_shift % 64, (1 << self.bits[source]) - 1, offsets[table, shift]))
                masks.append((kept, fixed))
                spans += len(steps), len(steps) + len(copies)
                steps += [(*key, mask, 0) for key, mask in copies.items()] + look_ups
        return Effects(aligned(masks), aligned([*spans, len(steps)], np.int64), aligned(steps), aligned(tables))
