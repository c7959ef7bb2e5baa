"""Checks a theorem that gives the minimum at every size, by one potential for all sizes.

A `RulePattern` writes the states of each size as words. A *potential* P maps each word to a number or to infinity. P is
the exact distance to a goal if

1. P is 0 at every goal;
2. no move lowers P by more than 1; and
3. every word of finite P is a goal, or has a move that lowers P by exactly 1.

The claim follows if it gives P of the start at every size.

P is given by a weighted automaton. P of a word is the sum of the weights along its path, or infinity if the word is
rejected. An arc's weight depends on the *level*, the number of letters that follow. So each arc has a sequence of
weights, and the evidence has these keys:

- "potential" and "weights": the automaton, and the sequence of each arc.
- "drops": for each node of the product with the moves, a bound on how far the rest of a move can lower P.
- "totals": for each node of the product with the start, the weight of the rest of the word.
- "first", "period" and "recurrence": from level `first` on, every sequence obeys this recurrence in steps of `period`.
- "terms" and "lemmas": how many terms of a sequence to compute, and lemmas that show that it keeps growing.

The bounds are proved by induction on the level. For each arc, the bound at its source must be at least its weight plus
the bound at its target. The difference is the arc's *slack*, and an arc with no slack is *tight*.

Infinitely many levels reduce to finitely many *phases*. A phase is one level below `first`, or one residue class modulo
`period` of the levels from `first` on. Within a class, a slack is a sum of sequences that obey the recurrence. So the
slack obeys it too, and finitely many terms show that the slack is always zero, or never negative.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from puzzlekit.checks.automata import Arc, Automaton, Node, Product
from puzzlekit.checks.documents import array, integer, member, require
from puzzlekit.checks.move_costs import MoveCosts
from puzzlekit.checks.sequences import extended, never_negative, read_lemmas

NO_SINGLE_START = "The pattern does not have exactly one start at each size."


class RulePattern(NamedTuple):
    """A puzzle at every size n. Its states are the words of n + `offset` letters, each letter below `values`.

    The three automata accept the start, the goals and the legal moves. A move is a word of (old, new) pairs.
    Without `costs`, every move costs 1.
    """

    values: int
    offset: int
    start: Automaton
    goal: Automaton
    moves: Automaton
    costs: MoveCosts | None = None

    @classmethod
    def read(cls, data: Any) -> "RulePattern":
        values = integer(member(data, "values"), "values", 1, 1000)
        offset = integer(member(data, "offset"), "offset", -9, 99)
        start = Automaton.read(member(data, "start"), values)
        goal = Automaton.read(member(data, "goal"), values)
        moves = Automaton.read(member(data, "moves"), values, pairs=True)
        costs = MoveCosts.read(data["costs"]) if "costs" in data else None
        return cls(values, offset, start, goal, moves, costs)

    def written(self) -> dict[str, Any]:
        """Returns the pattern as a certificate stores it."""
        automata = {"start": self.start.written(), "goal": self.goal.written(), "moves": self.moves.written()}
        costs = {"costs": self.costs.written()} if self.costs else {}
        return automata | {"values": self.values, "offset": self.offset} | costs

    @property
    def scale(self) -> int:
        """The number of units in a cost of 1. A claim about the distance counts units."""
        return self.costs.scale if self.costs else 1

    def cost_number(self, state: int, letters: tuple[int, int]) -> int:
        """Returns the index, in the lists of `costs_at`, of the cost of the moves that first change a letter so."""
        if not self.costs:
            return 1
        require((state, letters) in self.costs.numbers, "A move has no cost.")
        return self.costs.numbers[state, letters]

    def costs_at(self, level: int) -> list[int]:
        """Returns the costs of changing the top letter of a word of this length. The first, 0, is that of no move."""
        return self.costs.at(level) if self.costs else [0, 1]


class Claim(NamedTuple):
    """What a theorem states: a value a(n) for each size n from `smallest` on, or None for a size with no solution.

    `first` lists the first values. After those, a(n) = constant + recurrence[0] * a(n - 1) + recurrence[1] * a(n - 2)
    + ..., where None counts as 0. Such a later size has no solution if the size n - `period` has none.
    """

    smallest: int
    first: list[int | None]
    recurrence: list[int]
    constant: int
    period: int

    @classmethod
    def read(cls, data: Any) -> "Claim":
        values = array(member(data, "first"), "first", most=500)
        first = [None if value is None else integer(value, "a minimum", 0) for value in values]
        recurrence = [integer(c, "a coefficient") for c in array(member(data, "recurrence"), "the recurrence")]
        require(len(recurrence) <= len(first), "The claim has too few first values for its recurrence.")
        period = integer(member(data, "period"), "the period", 1, min(len(first), 24) + 1)
        smallest = integer(member(data, "smallest"), "smallest", 0, 99)
        constant = integer(member(data, "constant"), "constant")
        return cls(smallest, first, recurrence, constant, period)

    def terms(self) -> Iterator[tuple[int, int | None]]:
        """Yields, for each size, the number that the recurrence gives and the claimed value, which may be None.

        The terms come one at a time, because those of a false claim may grow too large to compute.
        """
        numbers = [value or 0 for value in self.first]
        minima = list(self.first)
        yield from zip(numbers, minima, strict=True)
        while True:
            numbers.append(self.constant + sum(c * numbers[-back] for back, c in enumerate(self.recurrence, 1)))
            minima.append(None if minima[-self.period] is None else numbers[-1])
            yield numbers[-1], minima[-1]

    def minima(self, count: int) -> list[int | None]:
        """Returns the claimed values of the first `count` sizes."""
        return [minimum for _, minimum in islice(self.terms(), count)]


class Induction:
    """The evidence for a potential. Call `check_goals`, `check_moves` and then `check_claim`."""

    def __init__(self, pattern: RulePattern, data: Any, tick: Callable[[], None]) -> None:
        self.pattern = pattern
        self.tick = tick
        self._data = data
        self.first = integer(member(data, "first"), "first", 1, 65)
        self.period = integer(member(data, "period"), "the period", 1, 25)
        self.recurrence = [
            integer(c, "a coefficient") for c in array(member(data, "recurrence"), "recurrence", most=32)
        ]
        self.order = integer(len(self.recurrence), "the recurrence's length", 1)
        terms = integer(member(data, "terms"), "terms", self.order + 2, 200)
        self.span = self.first + self.period * terms  # sequences are computed up to this level
        self.phases = range(self.first + self.period)
        self.lemmas = read_lemmas(member(data, "lemmas"))
        self.potential = Automaton.read(member(data, "potential"), pattern.values)
        self.zero = [0] * (self.span + 1)
        self.weights = self.sequences("weights")

    def sequences(self, key: str) -> dict[Node, list[int]]:
        """Returns the sequences under a key of the evidence, by arc or by node. One that is not listed is all zeros."""
        found = {}
        for entry in array(member(self._data, key), key):
            self.tick()
            name, terms = array(entry, "a sequence", 2)
            terms = [
                integer(term, "a term") for term in array(terms, "a sequence", self.first + self.period * self.order)
            ]
            name = tuple(integer(part, "a name") for part in array(name, "a name"))
            found[name] = extended(terms, self.recurrence, self.span + 1, self.period)
        return found

    def levels(self, phase: int) -> range:
        """Returns the levels of a phase, as far as the sequences are computed."""
        if phase < self.first:
            return range(phase, phase + 1)
        return range(phase, self.span, self.period)

    def phase(self, level: int) -> int:
        """Returns the phase of a level. A phase is numbered by its lowest level."""
        return level if level < self.first else self.first + (level - self.first) % self.period

    def live(self, product: Product, ends: frozenset[Node]) -> list[frozenset[Node]]:
        """Returns, for each phase, the nodes from which that many letters can lead into `ends`.

        Each level's set determines the next. So if the sets repeat once with the period, they repeat for ever.
        """
        live = product.live(ends, len(self.phases))
        require(live[-1] == live[self.first], "The automata do not repeat with the stated period.")
        return live

    def slacks(self, product: Product, bounds: dict[Node, list[int]]) -> dict[tuple[Arc, int], list[int]]:
        """Returns the first terms of the slack of each arc, in each phase where the arc can lead to acceptance.

        It also checks the base of the induction: with no letters left, the bound at an accepting node is 0.
        """
        live = self.live(product, product.finite)
        slacks = {}
        require(not any(bounds.get(node, self.zero)[0] for node in live[0]), "A bound is not 0 at the last level.")
        for arc in product.arcs:
            self.tick()
            here, there = bounds.get(arc.source, self.zero), bounds.get(arc.target, self.zero)
            plus = self.weights.get(arc.plus, self.zero)
            minus = self.zero if arc.minus is None else self.weights.get(arc.minus, self.zero)
            for phase in self.phases:
                if arc.target in live[phase]:
                    slacks[arc, phase] = [here[k + 1] - (plus[k] - minus[k] + there[k]) for k in self.levels(phase)]
        return slacks

    def tight_arcs(self, product: Product, key: str, failure: str) -> list[list[Arc]]:
        """Checks that the sequences under `key` bound the weight of every path, by showing that no slack is negative.

        Returns, for each phase, the arcs that are tight at all its levels. `failure` is the message if the check fails.
        """
        slacks = self.slacks(product, self.sequences(key))
        tight: list[list[Arc]] = [[] for _ in self.phases]
        for (arc, phase), terms in slacks.items():
            self.tick()
            if phase < self.first:
                require(terms[0] >= 0, failure)
            else:
                require(never_negative(terms, self.order, self.lemmas), failure)
            if not any(terms):
                tight[phase].append(arc)
        return tight

    def check_goals(self) -> None:
        """Condition 1: the potential's automaton accepts every goal, along arcs that all weigh 0."""
        product = Product(self.potential, self.pattern.goal, self.tick, moves=False)
        is_weightless = _all_tight(self.slacks(product, bounds={}))
        require(is_weightless and not product.infinite, "The potential is not 0 at every goal.")

    def check_moves(self) -> None:
        """Conditions 2 and 3. The "drops" at the product's origin bound how far a whole move lowers the potential."""
        product = Product(self.potential, self.pattern.moves, self.tick, moves=True)
        require(not product.infinite, "A move leads from an infinite potential to a finite one.")
        drops = self.sequences("drops").get(product.origin, self.zero)
        tight = self.tight_arcs(
            product, "drops", "A bound on how far a move lowers the potential is not shown to hold."
        )
        for phase in self.phases:
            # A sequence whose computed terms are all equal stays constant, because it obeys the recurrence.
            is_constant = all(drops[level] == drops[phase] for level in self.levels(phase))
            require(is_constant and drops[phase] <= 1, "A move may lower the potential by more than 1.")
        self._check_descent(product, tight, drops)

    def _check_descent(self, product: Product, tight: list[list[Arc]], drops: list[int]) -> None:
        """Condition 3. A move along tight arcs lowers the potential by exactly its bound, which must be 1.

        This is a subset construction that reads all words from the last letter to the first. Besides its phase, a word
        is summed up by three sets: the states from which the potential's automaton accepts it, the same for the goal
        automaton, and the product's nodes from which tight arcs accept a move out of it. There are only finitely many
        such summaries.
        """
        queue = [(0, self.potential.accepting, self.pattern.goal.accepting, product.finite)]
        seen = set(queue)
        for phase, finite, goal, lowered in queue:
            self.tick()
            if 0 in finite and 0 not in goal:  # as a whole word, it has a finite potential and is not a goal
                can_descend = product.origin in lowered and drops[phase] == 1
                require(can_descend, "Some state is not a goal, and has no move that lowers the potential.")
            for letter in range(self.pattern.values):
                finite_above = self.potential.before(letter, finite)
                goal_above = self.pattern.goal.before(letter, goal)
                lowered_above = frozenset(
                    arc.source for arc in tight[phase] if arc.plus[1] == letter and arc.target in lowered
                )
                summary = self.phase(phase + 1), finite_above, goal_above, lowered_above
                if finite_above and summary not in seen:
                    seen.add(summary)
                    queue.append(summary)

    def check_claim(self, claim: Claim) -> None:
        """Checks that the claim gives the potential of the start. The "totals" must be exact sums, with no slack."""
        product = Product(self.potential, self.pattern.start, self.tick, moves=False)
        slacks = self.slacks(product, self.sequences("totals"))
        require(_all_tight(slacks), "The totals along the start do not add up.")
        self.check_totals(claim, product)

    def check_totals(self, claim: Claim, product: Product) -> None:
        """Checks that the claim equals the "totals" at the product's origin, and is None where they are infinite."""
        finite = self.live(product, product.finite)
        infinite = self.live(product, product.infinite)
        totals = list(self.sequences("totals").get(product.origin, self.zero))

        def term(level: int) -> int | None:
            totals[:] = extended(totals, self.recurrence, level + 1, self.period)
            is_solvable = product.origin in finite[self.phase(level)]
            is_unsolvable = product.origin in infinite[self.phase(level)]
            require(is_solvable != is_unsolvable, NO_SINGLE_START)
            return totals[level] if is_solvable else None

        check_terms(claim, self.pattern.offset, term, self.first, self.period, self.order)


def _all_tight(slacks: dict[tuple[Arc, int], list[int]]) -> bool:
    return not any(any(terms) for terms in slacks.values())


def check_terms(
    claim: Claim, offset: int, term: Callable[[int], int | None], first: int, period: int, order: int
) -> None:
    """Checks that the claim gives `term(n + offset)` at every size n.

    The caller has shown that, from level `first` on and with None as 0, the terms obey a recurrence of this `order` in
    steps of `period`. The claim obeys a recurrence too. Their difference then obeys one whose order is the sum of the
    two orders, so it is zero for ever if that many terms in a row are zero.
    """
    require(claim.smallest + offset >= 0, "The claim begins at a size that has no states.")
    # This covers the irregular first terms of both sequences, both orders and both periods, with a margin.
    count = 2 * len(claim.first) + first + period * (order + claim.period) + 12
    for n, (number, value) in enumerate(islice(claim.terms(), count), claim.smallest):
        expected = term(n + offset)
        require((number, value) == (expected or 0, expected), f"The claim differs from the evidence at n = {n}.")
