"""The number of shortest solutions and of reachable states, from the same layers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from puzzlekit.checks.automata import Automaton
from puzzlekit.checks.documents import array, integer, member, require
from puzzlekit.checks.recursion.layers import EMPTY, START, Key, ProofLayer, Way
from puzzlekit.checks.recursion.minimum import MOST_BITS, Growing, Recursion, read_recurrence, require_obeyed
from puzzlekit.checks.sequences import extended
from puzzlekit.checks.theorem import Claim, check_terms

Place = tuple[int, int]  # a level, and a procedure of it


class Solutions:
    """A shortest solution has one last move of the top letter, so the ways that tie share them out."""

    def __init__(self, growing: Growing) -> None:
        self._recursion, self._period = growing.recursion, growing.period
        self.first = self._recursion.first + 1
        for slack in set().union(*map(self._recursion.slacks, growing.classes())):
            is_settled = not any(slack) or growing.is_never_negative([term - 1 for term in slack])
            require(is_settled, "Two ways tie at some sizes only.")
        self._needed = self._closure()
        self._counts: list[dict[int, int]] = [{EMPTY: 1}]
        self._require_linear()

    def _home(self, level: int) -> int:
        return level if level < self.first else self.first + (level - self.first) % self._period

    def _ties(self, level: int, index: int) -> list[Way]:
        here, below = self._recursion.lengths(level), self._recursion.lengths(level - 1)
        ways = self._recursion.layer(level).ways[index]
        return [way for way in ways if here[way.first] + way.moves + below[way.last] == here[index]]

    def _answers(self, level: int) -> list[int]:
        answers, lengths = self._recursion.layer(level).answers or [], self._recursion.lengths(level)
        return [index for index in answers if lengths[index] == lengths[answers[0]]]

    def _closure(self) -> dict[int, set[int]]:
        """The procedures that an answer rests on, at each level up to one period past `first`."""
        levels = range(1, self.first + self._period)
        needed: dict[int, set[int]] = {level: set() for level in (0, *levels)}
        pending = [(level, index) for level in levels for index in self._answers(level)]
        for level, index in pending:
            if index != EMPTY and index not in needed[level]:
                needed[level].add(index)
                for way in self._ties(level, index):
                    pending += [(level, way.first), (level - 1, way.last)]
                    pending += [(levels[-1], way.last)] * (level == self.first)
        return needed

    def _at(self, level: int) -> dict[int, int]:
        while len(self._counts) <= level:
            self._recursion.tick()
            at, here = len(self._counts), {EMPTY: 1}
            for index in sorted(self._needed[self._home(at)], key=self._recursion.lengths(at).__getitem__):
                here[index] = sum(here[way.first] * self._counts[-1][way.last] for way in self._ties(at, index))
            require(max(here.values()).bit_length() <= MOST_BITS, "The number of solutions grows too fast.")
            self._counts.append(here)
        return self._counts[level]

    def _require_linear(self) -> None:
        """A count that never changes must rest on such counts alone, and each product must have one as a factor."""

        def is_constant(level: int, index: int) -> bool:
            level = self._home(level)
            return (
                self._at(level)[index]
                == self._at(level + self._period)[index]
                == self._at(level + 2 * self._period)[index]
            )

        for level in range(self.first + 1, self.first + 1 + self._period):
            for index in self._needed[self._home(level)]:
                for way in self._ties(level, index):
                    fixed = is_constant(level, way.first), is_constant(level - 1, way.last)
                    require(all(fixed) if is_constant(level, index) else any(fixed), "The counts do not grow linearly.")

    def vector(self, level: int) -> list[int]:
        return [self._at(level)[index] for index in (EMPTY, *sorted(self._needed[self._home(level)]))]

    def total(self, level: int) -> int:
        require(self._recursion.layer(level).answers is not None, "The pattern lacks a single start.")
        return sum(self._at(level)[index] for index in self._answers(level))


def seeds_of(
    source: int,
    moves: Iterable[Key],
    words: Sequence[tuple[int, int]],
    reaches: Callable[[int], bool],
    joins: Callable[[int, int, int], bool],
) -> list[tuple[int, int]]:
    """Where the top letter may arrive from the source: a letter and a tail, none of which leads to another.

    `reaches(word)` is asked of the source, and `joins(letter, tail, other)` of the level below.
    """
    seeds: list[tuple[int, int]] = []
    for letter, tail in (words[word] for word in [source, *(after for before, after in moves if reaches(before))]):
        if not any(letter == theirs and joins(letter, other, tail) for theirs, other in seeds):
            seeds = [seed for seed in seeds if seed[0] != letter or not joins(letter, tail, seed[1])] + [(letter, tail)]
    return seeds


class States:
    """A region is all that a word leads to. It is made of regions of the level below, one for each of its seeds."""

    def __init__(self, recursion: Recursion) -> None:
        self._recursion, self.first = recursion, recursion.first
        self._is_reversible = is_symmetric(recursion.pattern.moves)
        self._regions: list[dict[tuple[int, int], int]] = [{}]
        self._parts: list[list[list[int]]] = [[]]
        for level, layer in enumerate(recursion.layers[1:], 1):
            rows = (array(row, "a region", 2) for row in array(member(recursion.data(level), "regions"), "regions"))
            regions = list(dict.fromkeys((integer(context, "a context"), layer.word(word)) for context, word in rows))
            self._parts.append([self._parts_of(layer, *region) for region in regions])
            self._regions.append({region: index for index, region in enumerate(regions)})
        self._sizes = [[1]]

    def _parts_of(self, layer: ProofLayer, context: int, source: int) -> list[int]:
        self._recursion.tick()
        seeds = seeds_of(
            source,
            sorted(layer.moves(context), key=lambda move: move[1]),
            layer.words,
            lambda word: layer.procedure(context, source, word) is not None,
            lambda letter, tail, other: layer.below.procedure(layer.under(context, letter), tail, other) is not None,
        )
        require(self._is_reversible or len(dict(seeds)) == len(seeds), "Two regions may overlap.")
        if len(self._regions) == 1:
            return [0] * len(seeds)
        parts = [self._regions[-1].get((layer.under(context, letter), tail), -1) for letter, tail in seeds]
        require(min(parts) >= 0, "A region is missing.")
        return parts

    def vector(self, level: int) -> list[int]:
        while len(self._sizes) <= level:
            self._recursion.tick()
            parts = self._parts[self._recursion.place(len(self._sizes))]
            self._sizes.append([sum(self._sizes[-1][part] for part in region) for region in parts])
        return self._sizes[level]

    def total(self, level: int) -> int:
        starts = self._recursion.layer(level).keys.get((START, 0), set())
        require(len(starts) == 1, "The pattern lacks a single start.")
        index = self._regions[self._recursion.place(level)].get((0, min(starts)[0])) if level else 0
        require(index is not None, "A region is missing.")
        return self.vector(level)[index or 0]


def is_symmetric(moves: Automaton) -> bool:
    """Whether every move can be undone. Two runs read it, one backwards, and must never part."""
    pairs = [(0, 0)]
    for one, other in pairs:
        forward, backward = dict(moves.leaving(one)), {pair[::-1]: target for pair, target in moves.leaving(other)}
        if forward.keys() != backward.keys() or (one in moves.accepting) != (other in moves.accepting):
            return False
        pairs += {(forward[pair], backward[pair]) for pair in forward}.difference(pairs)
    return True


def check_count(counts: Solutions | States, claim: Claim, offset: int, period: int, data: Mapping[str, Any]) -> None:
    recurrence, first = read_recurrence(member(data, "count_recurrence")), counts.first
    require_obeyed(recurrence, [counts.vector(first + period * k) for k in range(len(recurrence) + 1)])
    known = first + period * len(recurrence)
    numbers = [counts.total(level) if level >= min(first, claim.smallest + offset) else 0 for level in range(known)]

    def term(level: int) -> int:
        numbers[:] = extended(numbers, recurrence, level + 1, period)
        return numbers[level]

    check_terms(claim, offset, term, first, period, len(recurrence))
