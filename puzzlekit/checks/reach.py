"""Theorems on all that the start leads to. Their potential is the distance from the start."""

from collections import Counter
from collections.abc import Iterator

from puzzlekit.checks.automata import Automaton, Product
from puzzlekit.checks.documents import require
from puzzlekit.checks.theorem import Claim, Induction, Pattern, check_terms


def from_the_start(pattern: Pattern) -> Pattern:
    """With the start as its goal, and every move backwards."""
    return pattern._replace(goal=pattern.start, moves=pattern.moves.reversed())


def word_counts(automaton: Automaton) -> Iterator[int]:
    """How many words it accepts of each length, from 0."""
    paths = Counter({0: 1})
    while True:
        yield sum(paths[state] for state in automaton.accepting)
        paths, shorter = Counter[int](), paths
        for (state, _), target in automaton.arcs.items():
            paths[target] += shorter[state]


def check_states(induction: Induction, claim: Claim) -> None:
    """The counts obey a recurrence whose order is the number of the automaton's states."""
    counts, known = word_counts(induction.potential), list[int]()

    def term(level: int) -> int:
        while len(known) <= level:
            induction.tick()
            known.append(next(counts))
        return known[level]

    check_terms(claim, induction.pattern.offset, term, 0, 1, len({0, *induction.potential.arcs.values()}))


def check_radius(induction: Induction, claim: Claim) -> None:
    """No word's potential exceeds the totals, and at each length one attains them."""
    product = Product(induction.potential, induction.potential, induction.tick, moves=False)
    tight = induction.tight_arcs(product, "totals", "The radius is not shown to bound every distance.")
    phase, attaining, seen = 0, product.finite, set()
    while (phase, attaining) not in seen:
        induction.tick()
        seen.add((phase, attaining))
        is_claimed = phase >= min(induction.first, claim.smallest + induction.pattern.offset)
        require(product.origin in attaining or not is_claimed, "No state lies at the radius.")
        attaining = frozenset(arc.source for arc in tight[phase] if arc.target in attaining)
        phase = induction.phase(phase + 1)
    induction.check_totals(claim, product)
