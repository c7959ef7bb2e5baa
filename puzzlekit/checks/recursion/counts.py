"""Checks the number of shortest solutions, or of reachable states, from the layers of a proof by recursion.

`SolutionCounts` and `StateCounts` each give a vector of counts for each level, and show that it is an affine function
of the vector one period below. `check_count` then needs only a few levels to check the evidence's "count_recurrence",
and to compare the counts with the claim.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from puzzlekit.checks.automata import Automaton
from puzzlekit.checks.documents import array, integer, member, require
from puzzlekit.checks.recursion.layers import EMPTY, START, Key, ProofLayer, Way
from puzzlekit.checks.recursion.minimum import MOST_BITS, LengthRecurrence, Recursion, read_recurrence, require_obeyed
from puzzlekit.checks.sequences import extended
from puzzlekit.checks.theorem import NO_SINGLE_START, Claim, check_terms


class SolutionCounts:
    """Counts the shortest solutions of each procedure's problem.

    A solution has just one last move of the top letter, or none, so it belongs to exactly one way. A procedure's count
    is therefore a sum over the ways that *tie* with the chosen way in length. Each way adds the product of the counts
    of its two parts. The constructor checks the two conditions that make the counts affine: the same ways tie at all
    levels of a residue class, and each product has a constant factor.
    """

    def __init__(self, lengths: LengthRecurrence) -> None:
        self._recursion = lengths.recursion
        self._period = lengths.period
        self.first = self._recursion.first + 1
        for slack in lengths.slacks():
            is_zero_or_positive = not any(slack) or lengths.is_never_negative([term - 1 for term in slack])
            require(is_zero_or_positive, "Two ways are equally long at some sizes, but not at all sizes.")
        self._needed = self._needed_procedures()
        self._counts: list[dict[int, int]] = [{EMPTY: 1}]
        self._require_linear()

    def _phase(self, level: int) -> int:
        """Returns the lowest level of the same residue class from `first` on. A lower level stands for itself."""
        return level if level < self.first else self.first + (level - self.first) % self._period

    def _ties(self, level: int, index: int) -> list[Way]:
        """Returns the ways of a procedure that are as short as its chosen way. A move's cost number is its cost, 1."""
        here, below = self._recursion.lengths(level), self._recursion.lengths(level - 1)
        ways = self._recursion.layer(level).ways[index]
        return [way for way in ways if here[way.first] + way.move + below[way.last] == here[index]]

    def _answers(self, level: int) -> list[int]:
        """Returns the procedures from the start to the nearest goals."""
        answers = self._recursion.layer(level).answers or []
        lengths = self._recursion.lengths(level)
        return [index for index in answers if lengths[index] == lengths[answers[0]]]

    def _needed_procedures(self) -> dict[int, set[int]]:
        """Returns, for each phase, the procedures whose counts contribute to some answer."""
        levels = range(1, self.first + self._period)
        needed: dict[int, set[int]] = {level: set() for level in (0, *levels)}
        pending = [(level, index) for level in levels for index in self._answers(level)]
        for level, index in pending:
            if index != EMPTY and index not in needed[level]:
                needed[level].add(index)
                for way in self._ties(level, index):
                    pending += [(level, way.first), (level - 1, way.last)]
                    if level == self.first:  # when this phase comes round again, the last phase lies below it
                        pending.append((levels[-1], way.last))
        return needed

    def _counts_at(self, level: int) -> dict[int, int]:
        while len(self._counts) <= level:
            self._recursion.tick()
            current = len(self._counts)
            here, below = {EMPTY: 1}, self._counts[-1]
            lengths = self._recursion.lengths(current)
            # The first part of a way is shorter than the whole, so in this order its count is already known.
            for index in sorted(self._needed[self._phase(current)], key=lengths.__getitem__):
                here[index] = sum(here[way.first] * below[way.last] for way in self._ties(current, index))
            require(max(here.values()).bit_length() <= MOST_BITS, "The number of solutions grows too fast.")
            self._counts.append(here)
        return self._counts[level]

    def _require_linear(self) -> None:
        """Checks that each product has a constant factor.

        A count is taken for constant if it is the same in three periods. It then stays the same by induction, provided
        that both factors of all its own products are constant too.
        """

        def is_constant(level: int, index: int) -> bool:
            phase = self._phase(level)
            count = self._counts_at(phase)[index]
            return all(self._counts_at(phase + periods * self._period)[index] == count for periods in (1, 2))

        for level in range(self.first + 1, self.first + 1 + self._period):
            for index in self._needed[self._phase(level)]:
                for way in self._ties(level, index):
                    constant_factors = is_constant(level, way.first), is_constant(level - 1, way.last)
                    is_linear = all(constant_factors) if is_constant(level, index) else any(constant_factors)
                    require(is_linear, "The numbers of solutions are not shown to obey a linear recurrence.")

    def vector(self, level: int) -> list[int]:
        """Returns the counts of a level's needed procedures."""
        return [self._counts_at(level)[index] for index in (EMPTY, *sorted(self._needed[self._phase(level)]))]

    def total(self, level: int) -> int:
        """Returns the number of shortest solutions of the whole puzzle."""
        require(self._recursion.layer(level).answers is not None, NO_SINGLE_START)
        return sum(self._counts_at(level)[index] for index in self._answers(level))


def seeds_of(
    source: int,
    moves: Iterable[Key],
    words: Sequence[tuple[int, int]],
    reaches: Callable[[int], bool],
    joins: Callable[[int, int, int], bool],
) -> list[tuple[int, int]]:
    """Returns the seeds of the source word's region, each as a top letter and a tail.

    The candidates are the source itself, and the word after each of the top letter's `moves` that the source can reach.
    A candidate is dropped if another one leads to it without changing the top letter.

    `reaches(word)` tells whether the source leads to a word. `joins(letter, tail, other)` tells whether one tail leads
    to the other under that top letter.
    """
    seeds: list[tuple[int, int]] = []
    arrivals = [after for before, after in moves if reaches(before)]
    for word in [source, *arrivals]:
        letter, tail = words[word]
        if any(seed_letter == letter and joins(letter, seed_tail, tail) for seed_letter, seed_tail in seeds):
            continue
        seeds = [
            (seed_letter, seed_tail)
            for seed_letter, seed_tail in seeds
            if not (seed_letter == letter and joins(letter, tail, seed_tail))
        ]
        seeds.append((letter, tail))
    return seeds


class StateCounts:
    """Counts the states that can be reached from the start.

    A *region* is the set of all words that one word leads to in some context. Each layer lists the "regions" that the
    count needs. Every word of a region is reached from one of its *seeds* (see `seeds_of`) with no further change of
    the top letter. So a region is a union of regions of the level below, one for each seed. These parts are disjoint if
    their top letters differ or if every move can be undone, and then their sizes add up.
    """

    def __init__(self, recursion: Recursion) -> None:
        self._recursion = recursion
        self.first = recursion.first
        self._is_reversible = is_symmetric(recursion.pattern.moves)
        self._regions: list[dict[tuple[int, int], int]] = [{}]  # for each layer: (context, word) -> index of region
        self._parts: list[list[list[int]]] = [[]]  # for each layer and region: its parts in the layer below
        for level, layer in enumerate(recursion.layers[1:], 1):
            rows = (array(row, "a region", 2) for row in array(member(recursion.data(level), "regions"), "regions"))
            regions = list(dict.fromkeys((integer(context, "a context"), layer.word(word)) for context, word in rows))
            self._parts.append([self._parts_of(layer, *region) for region in regions])
            self._regions.append({region: index for index, region in enumerate(regions)})
        self._sizes = [[1]]  # level 0 has one region, which holds the empty word

    def _parts_of(self, layer: ProofLayer, context: int, source: int) -> list[int]:
        self._recursion.tick()

        def reaches(word: int) -> bool:
            return layer.procedure(context, source, word) is not None

        def joins(letter: int, tail: int, other_tail: int) -> bool:
            return layer.below.procedure(layer.under(context, letter), tail, other_tail) is not None

        moves = sorted(layer.moves(context), key=lambda move: move[1])
        seeds = seeds_of(source, moves, layer.words, reaches, joins)
        letters_differ = len({letter for letter, _ in seeds}) == len(seeds)
        require(self._is_reversible or letters_differ, "Two regions may overlap.")
        if len(self._regions) == 1:  # the layer below is level 0
            return [0] * len(seeds)
        below = self._regions[-1]
        parts = [(layer.under(context, letter), tail) for letter, tail in seeds]
        require(all(part in below for part in parts), "A region is missing.")
        return [below[part] for part in parts]

    def vector(self, level: int) -> list[int]:
        """Returns the sizes of a level's regions."""
        while len(self._sizes) <= level:
            self._recursion.tick()
            regions = self._parts[self._recursion.place(len(self._sizes))]
            self._sizes.append([sum(self._sizes[-1][part] for part in parts) for parts in regions])
        return self._sizes[level]

    def total(self, level: int) -> int:
        """Returns the size of the start's region."""
        starts = self._recursion.layer(level).keys.get((START, 0), set())
        require(len(starts) == 1, NO_SINGLE_START)
        if level == 0:
            return 1
        (start,) = next(iter(starts))
        regions = self._regions[self._recursion.place(level)]
        require((0, start) in regions, "A region is missing.")
        return self.vector(level)[regions[0, start]]


def is_symmetric(moves: Automaton) -> bool:
    """Whether every move is shown to have an inverse.

    The automaton is run on a move and on its inverse side by side. At each pair of states that the two runs can reach,
    they must have arcs for the same letters, and both must accept or both reject.
    """
    pairs = [(0, 0)]
    for state, inverse_state in pairs:
        forward = dict(moves.leaving(state))
        backward = {letters[::-1]: target for letters, target in moves.leaving(inverse_state)}
        if forward.keys() != backward.keys() or (state in moves.accepting) != (inverse_state in moves.accepting):
            return False
        pairs += {(forward[letters], backward[letters]) for letters in forward}.difference(pairs)
    return True


def check_count(
    counts: SolutionCounts | StateCounts, claim: Claim, offset: int, period: int, data: Mapping[str, Any]
) -> None:
    """Checks that the counts obey "count_recurrence" in steps of `period`, and that the claim gives their totals."""
    recurrence = read_recurrence(member(data, "count_recurrence"))
    first = counts.first
    require_obeyed(recurrence, [counts.vector(first + period * k) for k in range(len(recurrence) + 1)])
    computed = first + period * len(recurrence)  # the recurrence gives the later levels
    lowest = min(first, claim.smallest + offset)  # lower levels need have no start
    numbers = [counts.total(level) if level >= lowest else 0 for level in range(computed)]

    def term(level: int) -> int:
        numbers[:] = extended(numbers, recurrence, level + 1, period)
        return numbers[level]

    check_terms(claim, offset, term, first, period, len(recurrence))
