"""Checks theorems about the states that the start leads to: how many there are, and how far the farthest is.

Both rest on an `Induction` for the pattern that `from_the_start` gives. Once its goals and moves are checked, the
potential is the exact distance from the start. So the potential's automaton accepts exactly the reachable states, and
the radius is the greatest finite potential.
"""

from collections import Counter
from collections.abc import Iterator

from puzzlekit.checks.automata import Automaton, Product
from puzzlekit.checks.documents import require
from puzzlekit.checks.theorem import Claim, Induction, RulePattern, check_terms


def from_the_start(pattern: RulePattern) -> RulePattern:
    """Returns the pattern with the start as its goal, and with every move reversed."""
    return pattern._replace(goal=pattern.start, moves=pattern.moves.reversed())


def word_counts(automaton: Automaton) -> Iterator[int]:
    """Yields the number of accepted words of length 0, 1, 2 and so on."""
    paths = Counter({0: 1})  # for each state, the number of words of the current length that lead to it
    while True:
        yield sum(paths[state] for state in automaton.accepting)
        longer = Counter[int]()
        for (state, _), target in automaton.arcs.items():
            longer[target] += paths[state]
        paths = longer


def check_states(induction: Induction, claim: Claim) -> None:
    """Checks that the claim gives the number of words that the potential's automaton accepts.

    By the Cayley-Hamilton theorem, those numbers obey a recurrence whose order is the number of the automaton's states.
    """
    counts = word_counts(induction.potential)
    known: list[int] = []

    def term(level: int) -> int:
        while len(known) <= level:
            induction.tick()
            known.append(next(counts))
        return known[level]

    automaton_states = {0, *induction.potential.arcs.values()}
    check_terms(claim, induction.pattern.offset, term, first=0, period=1, order=len(automaton_states))


def check_radius(induction: Induction, claim: Claim) -> None:
    """Checks that the claim gives the greatest finite potential at each size.

    The evidence's "totals" bound the potential of every accepted word from above. A word attains that bound if all its
    arcs are tight, and such a word must exist at each length.
    """
    product = Product(induction.potential, induction.potential, induction.tick, moves=False)
    tight = induction.tight_arcs(product, "totals", "The radius is not shown to bound every distance.")
    # Level by level, `attaining` has the nodes from which tight arcs lead to acceptance. The loop ends at a repeat.
    phase, attaining = 0, product.finite
    seen = set()
    while (phase, attaining) not in seen:
        induction.tick()
        seen.add((phase, attaining))
        is_claimed = phase >= min(induction.first, claim.smallest + induction.pattern.offset)
        require(product.origin in attaining or not is_claimed, "No state is as far from the start as the radius.")
        attaining = frozenset(arc.source for arc in tight[phase] if arc.target in attaining)
        phase = induction.phase(phase + 1)
    induction.check_totals(claim, product)
