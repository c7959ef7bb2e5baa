"""Solves a pattern at many sizes, and reads a potential for all sizes off the diagrams."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice, product
from random import Random
from typing import Any

from puzzlekit.checks.automata import Automaton, Node, Product
from puzzlekit.checks.documents import Refuted
from puzzlekit.checks.reach import from_the_start, word_counts
from puzzlekit.checks.sequences import Growth, extended
from puzzlekit.checks.theorem import Claim, Induction, Pattern
from puzzlekit.engines.induction.lemmas import lemmas_for
from puzzlekit.engines.induction.patterns import by_top, learn, unrolled
from puzzlekit.engines.induction.recurrences import fit_claim, shortest_recurrence
from puzzlekit.engines.symbolic.diagram import Diagrams, Saturation
from puzzlekit.engines.symbolic.sets import NOTHING, Sets

_SAMPLES = ((34, 6), (56, 12))  # levels that are fitted, and the longest word that may lead to a new state
_FEWEST_LEVELS, _LEAST_DEPTH = 10, 2  # the same, where only so many can be solved
_FIRSTS = (4, 10, 20, 2)
_PERIODS = {2: (2, 4, 8), 3: (3, 6, 12), 4: (4, 8), 6: (6, 12), 1: (2,)}  # that fits the data: those to argue with
_NODES_A_LEVEL = 400  # more, and no small automaton is in sight

Sequences = dict[str, dict[Node, list[int]]]


class _TooRich(Exception):
    """The distances form no small automaton."""


class _TooSlow(Exception):
    """They may, but the way to them is long."""


def _distances(sets: Sets, pattern: Pattern, store: Diagrams) -> Iterator[int]:
    """The diagram of the distances for each length from 0, until one takes too much work. Raises _TooRich."""
    longest, previous = sum(_SAMPLES[-1]), None
    goals, backward = (unrolled(sets, automaton, longest) for automaton in (pattern.goal, pattern.moves.reversed()))
    for length, (goal, moves) in enumerate(zip(goals, backward, strict=True)):

        def tick(most: int = store.work + 50 * _NODES_A_LEVEL * (length + 2)) -> None:
            sets.tick()
            if store.work > most:
                raise _TooSlow

        store.tick = tick
        saturation = Saturation(store, sets, [pattern.values] * length, by_top(sets, moves, pattern.values, length))
        if previous:
            saturation.adopt(previous)
        previous = saturation
        try:
            root = saturation.distances(goal)
            if max(map(len, store.levels(root)), default=0) > _NODES_A_LEVEL:
                raise _TooRich
        except _TooSlow:
            return
        yield root[1] if root else NOTHING


def _learn_potential(store: Diagrams, roots: list[int], levels: int) -> tuple[Automaton, dict[Node, list[int]]] | None:
    learned = learn(roots, lambda node: [(v, edge[1]) for v, edge in enumerate(store.edges[node]) if edge], levels)
    if not learned:
        return None
    automaton, nodes = learned
    weights: dict[Node, list[int]] = {}
    for state, value in automaton.arcs:
        edges = (store.edges[node][value] if node else None for node in nodes[state][1 : levels + 1])
        weights[state, value] = [edge[0] if edge else 0 for edge in edges]
    return automaton, weights


def _bounds(joint: Product, weights: dict[Node, list[int]], levels: int) -> dict[Node, list[int]]:
    """For each node and each number of levels left, the greatest sum of weights to an end; 0 where there is none."""
    best, bounds = dict.fromkeys(joint.finite, 0), {node: [0] for node in joint.nodes}
    for level in range(levels - 1):
        below, best = best, {}
        for source, target, plus, minus in joint.arcs:
            if target in below and plus in weights:
                total = weights[plus][level] - (weights[minus][level] if minus else 0) + below[target]
                best[source] = max(best.get(source, total), total)
        for node, terms in bounds.items():
            terms.append(best.get(node, 0))
    return bounds


def _common_recurrence(sequences: Sequences, first: int, period: int) -> list[int] | None:
    """A random mixture of sequences obeys just the recurrences that they all do."""
    random = Random(0)
    classes = [s[first + r :: period] for group in sequences.values() for s in group.values() for r in range(period)]
    factors = [random.getrandbits(30) for _ in classes]
    mixed = [sum(map(int.__mul__, factors, column)) for column in zip(*classes, strict=False)]
    return shortest_recurrence([term + 1 for term in mixed], spare=3)


def _resized(sequences: Sequences, resize: Callable[[list[int]], list[int]]) -> Sequences:
    return {key: {name: resize(s) for name, s in group.items() if any(s)} for key, group in sequences.items()}


def _lemmas(induction: Induction, products: dict[str, Product]) -> list[Growth] | None:
    """Those that every version of the format has, if they will do."""
    slacks = [induction.slacks(product, induction.sequences(key)) for key, product in products.items()]
    sequences = sorted(
        {tuple(terms) for found in slacks for (_, phase), terms in found.items() if phase >= induction.first}
    )
    tries = (lemmas_for(sequences, induction.order, induction.tick, scaled=scaled) for scaled in (False, True))
    return next((lemmas for lemmas in tries if lemmas is not None), None)


def guesses(sets: Sets, pattern: Pattern, smallest: int, measure: str) -> Iterator[tuple[Claim, dict[str, Any]]]:
    """Claims with their evidence, the simplest first."""
    pattern = pattern if measure == "distance" else from_the_start(pattern)
    store, roots = Diagrams(), list[int]()
    distances = _distances(sets, pattern, store)
    with suppress(_TooRich):
        for levels, depth in _SAMPLES:
            roots += islice(distances, levels + depth + 1 - len(roots))
            is_cut_short = len(roots) <= levels + depth
            levels = len(roots) - 1 - _LEAST_DEPTH if is_cut_short else levels
            if levels >= _FEWEST_LEVELS and (learned := _learn_potential(store, roots, levels)):
                yield from _fitted(sets, pattern, smallest, *learned, levels, measure)
            if is_cut_short:
                return


def _fitted(
    sets: Sets,
    pattern: Pattern,
    smallest: int,
    potential: Automaton,
    weights: dict[Node, list[int]],
    levels: int,
    measure: str,
) -> Iterator[tuple[Claim, dict[str, Any]]]:
    moves = Product(potential, pattern.moves, sets.tick, moves=True)
    start = Product(potential, potential if measure == "radius" else pattern.start, sets.tick, moves=False)
    bounded = {"drops": moves} | ({"totals": start} if measure == "radius" else {})
    sampled: Sequences = {
        "weights": weights,
        "drops": _bounds(moves, weights, levels),
        "totals": _bounds(start, weights, levels),
    }
    for first, (stride, periods) in product(_FIRSTS, _PERIODS.items()):
        if not (fitted := _common_recurrence(sampled, first, stride)):
            continue
        for period in periods:
            terms = 2 * len(fitted) + 24
            length = first + period * terms
            long = _resized(sampled, lambda s: extended(s, fitted, length, stride))  # noqa: B023
            recurrence = _common_recurrence(long, first, period) or [1]
            solvable = start.live(start.finite, length)
            totals = long["totals"].get(start.origin, [0] * length)
            minima = [
                totals[k] if start.origin in solvable[k] else None for k in range(smallest + pattern.offset, length)
            ]
            if measure == "states":
                minima = list(islice(word_counts(potential), smallest + pattern.offset, 112))
            if not (claim := fit_claim(minima[:112], smallest, spare=4)):
                continue
            stored = _resized(long, lambda s: s[: first + period * len(recurrence)])  # noqa: B023
            evidence: dict[str, Any] = {"first": first, "period": period, "recurrence": recurrence, "terms": terms}
            evidence |= {"lemmas": [], "potential": potential.written()}
            evidence |= {key: [[list(name), s] for name, s in group.items()] for key, group in stored.items()}
            with suppress(Refuted):
                if (lemmas := _lemmas(Induction(pattern, evidence, sets.tick), bounded)) is not None:
                    yield claim, evidence | {"lemmas": [lemma.written() for lemma in lemmas]}
