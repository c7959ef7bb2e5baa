"""Checks, by induction on the number of variables, a certificate that gives the minimum at every size.

The potential is an automaton whose arcs weigh a sequence, indexed by the number of levels left. From level `first` on,
every sequence obeys one recurrence in steps of `period`. So does any sum of them on each residue class, and finitely
many terms settle whether it is zero, or never negative. A *phase* is a level below `first`, or one such class.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from puzzlekit.checks.automata import Arc, Automaton, Node, Product
from puzzlekit.checks.documents import array, integer, member, require
from puzzlekit.checks.sequences import extended, never_negative, read_lemmas


class Pattern(NamedTuple):
    """A puzzle at every size n: its states are the words of n + offset values."""

    values: int
    offset: int
    start: Automaton
    goal: Automaton
    moves: Automaton

    @classmethod
    def read(cls, data: Any) -> "Pattern":
        values, offset = (
            integer(member(data, "values"), "values", 1, 1000),
            integer(member(data, "offset"), "offset", -9, 99),
        )
        start, goal = (Automaton.read(member(data, key), values) for key in ("start", "goal"))
        return cls(values, offset, start, goal, Automaton.read(member(data, "moves"), values, pairs=True))


class Claim(NamedTuple):
    """The first minima, None where there is no solution, and how they go on."""

    smallest: int
    first: list[int | None]
    recurrence: list[int]
    constant: int
    period: int  # past `first`, a size is unsolvable if the size this much smaller is

    @classmethod
    def read(cls, data: Any) -> "Claim":
        first = [
            v if v is None else integer(v, "a minimum", 0) for v in array(member(data, "first"), "first", most=500)
        ]
        recurrence = [integer(c, "a coefficient") for c in array(member(data, "recurrence"), "the recurrence")]
        require(len(recurrence) <= len(first), "The claim has too few first values for its recurrence.")
        period = integer(member(data, "period"), "the period", 1, min(len(first), 24) + 1)
        smallest, constant = (
            integer(member(data, "smallest"), "smallest", 0, 99),
            integer(member(data, "constant"), "constant"),
        )
        return cls(smallest, first, recurrence, constant, period)

    def terms(self) -> Iterator[tuple[int, int | None]]:
        """For each size, the recurrence's number and the minimum. Lazily, as a false claim's may grow very long."""
        numbers, minima = [value or 0 for value in self.first], list(self.first)
        yield from zip(numbers, minima, strict=True)
        while True:
            numbers.append(self.constant + sum(c * numbers[-back] for back, c in enumerate(self.recurrence, 1)))
            minima.append(None if minima[-self.period] is None else numbers[-1])
            yield numbers[-1], minima[-1]

    def minima(self, count: int) -> list[int | None]:
        return [minimum for _, minimum in islice(self.terms(), count)]


class Induction:
    def __init__(self, pattern: Pattern, data: Any, tick: Callable[[], None]) -> None:
        self.pattern, self.tick, self._data = pattern, tick, data
        self.first = integer(member(data, "first"), "first", 1, 65)
        self.period = integer(member(data, "period"), "the period", 1, 25)
        self.recurrence = [
            integer(c, "a coefficient") for c in array(member(data, "recurrence"), "recurrence", most=32)
        ]
        self.order = integer(len(self.recurrence), "the recurrence's length", 1)
        self.span = self.first + self.period * integer(member(data, "terms"), "terms", self.order + 2, 200)
        self.phases = range(self.first + self.period)
        self.lemmas = read_lemmas(member(data, "lemmas"))
        self.potential = Automaton.read(member(data, "potential"), pattern.values)
        self.zero = [0] * (self.span + 1)
        self.weights = self.sequences("weights")

    def sequences(self, key: str) -> dict[Node, list[int]]:
        """By arc or by node; one that is not given is zero."""
        found = {}
        for entry in array(member(self._data, key), key):
            self.tick()
            name, terms = array(entry, "a sequence", 2)
            terms = [integer(t, "a term") for t in array(terms, "a sequence", self.first + self.period * self.order)]
            name = tuple(integer(part, "a name") for part in array(name, "a name"))
            found[name] = extended(terms, self.recurrence, self.span + 1, self.period)
        return found

    def levels(self, phase: int) -> range:
        return range(phase, phase + 1 if phase < self.first else self.span, self.period)

    def phase(self, level: int) -> int:
        return level if level < self.first else self.first + (level - self.first) % self.period

    def live(self, product: Product, ends: frozenset[Node]) -> list[frozenset[Node]]:
        live = product.live(ends, len(self.phases))
        require(live[-1] == live[self.first], "The automata do not repeat with the stated period.")
        return live

    def slacks(self, product: Product, bounds: dict[Node, list[int]]) -> dict[tuple[Arc, int], list[int]]:
        """By how much a node's bound exceeds an arc's weight plus the next bound, at the first levels of each phase."""
        live, slacks = self.live(product, product.finite), {}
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
        """Checks that these sequences bound the product's sums. Gives each phase's arcs that never have any slack."""
        slacks = self.slacks(product, self.sequences(key))
        for (_, phase), terms in slacks.items():
            self.tick()
            require(terms[0] >= 0 if phase < self.first else never_negative(terms, self.order, self.lemmas), failure)
        return [[arc for (arc, at), terms in slacks.items() if at == phase and not any(terms)] for phase in self.phases]

    def check_goals(self) -> None:
        """The potential is 0 at every goal."""
        product = Product(self.potential, self.pattern.goal, self.tick, moves=False)
        exact = not any(map(any, self.slacks(product, {}).values()))
        require(exact and not product.infinite, "The potential is not 0 at every goal.")

    def check_moves(self) -> None:
        """No move lowers the potential by more than 1. Where it is finite, short of a goal, one lowers it by 1."""
        product = Product(self.potential, self.pattern.moves, self.tick, moves=True)
        require(not product.infinite, "A move leads from an infinite potential to a finite one.")
        drops = self.sequences("drops")
        tight = self.tight_arcs(
            product, "drops", "A bound on how far a move lowers the potential is not shown to hold."
        )
        steepest = [{drops.get(product.origin, self.zero)[k] for k in self.levels(phase)} for phase in self.phases]
        require(all(len(d) == 1 and max(d) <= 1 for d in steepest), "A move may lower the potential by more than 1.")

        # Read every state from the bottom up, keeping the automata's states from which what was read is accepted.
        queue = [(0, self.potential.accepting, self.pattern.goal.accepting, product.finite)]
        seen = set(queue)
        for phase, finite, goal, lowered in queue:
            self.tick()
            fine = 0 not in finite or 0 in goal or (product.origin in lowered and steepest[phase] == {1})
            require(fine, "Some state that is no goal has no move that lowers the potential.")
            for value in range(self.pattern.values):
                above = frozenset(a.source for a in tight[phase] if a.plus[1] == value and a.target in lowered)
                entry = (
                    self.phase(phase + 1),
                    self.potential.before(value, finite),
                    self.pattern.goal.before(value, goal),
                    above,
                )
                if entry[1] and entry not in seen:
                    seen.add(entry)
                    queue.append(entry)

    def check_claim(self, claim: Claim) -> None:
        """The potential at the start is what the claim says."""
        product = Product(self.potential, self.pattern.start, self.tick, moves=False)
        totals = self.sequences("totals")
        require(not any(map(any, self.slacks(product, totals).values())), "The totals along the start do not add up.")
        self.check_totals(claim, product)

    def check_totals(self, claim: Claim, product: Product) -> None:
        """The claim is the total at the product's first node."""
        finite, infinite = self.live(product, product.finite), self.live(product, product.infinite)
        totals = list(self.sequences("totals").get(product.origin, self.zero))

        def term(level: int) -> int | None:
            totals[:] = extended(totals, self.recurrence, level + 1, self.period)
            solvable = product.origin in finite[self.phase(level)]
            require(solvable != (product.origin in infinite[self.phase(level)]), "The pattern lacks a single start.")
            return totals[level] if solvable else None

        check_terms(claim, self.pattern.offset, term, self.first, self.period, self.order)


def check_terms(
    claim: Claim, offset: int, term: Callable[[int], int | None], first: int, period: int, order: int
) -> None:
    """From level `first` on, the terms obey a recurrence of this order in steps of `period`, with None as 0."""
    require(claim.smallest + offset >= 0, "The claim begins at a size that has no states.")
    # Two recurrent sequences that agree on as many terms as their orders add up to agree for ever.
    count = 2 * len(claim.first) + first + period * (order + claim.period) + 12
    for n, (number, value) in enumerate(islice(claim.terms(), count), claim.smallest):
        expected = term(n + offset)
        require((number, value) == (expected or 0, expected), f"The claim is not borne out at n = {n}.")
