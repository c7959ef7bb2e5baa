"""Guesses a proof by a potential function: the exact distance of every state, at every size.

If a function is 0 at the goals, falls by at most 1 along every move, and falls by exactly 1 along some move from every
other state where it is finite, then it is the distance to the goal. The checker proves those facts for a potential that
is a weighted automaton. Such an automaton reads a word and adds up the weights of the arcs that it takes. An arc's
weight is a sequence, indexed by the number of letters that are left: in Hanoi, a misplaced disk k may weigh 2**(k-1).

The guess takes four steps:

1. Compute the distances at many sizes by saturation, each as an edge-valued decision diagram.
2. Learn one automaton from the shapes of those diagrams, and read the weights off their edges.
3. Compute two more families of sequences. The *drops* bound how far a move can lower the potential, and the *totals*
   add the potential up along the start.
4. Fit one linear recurrence to all those sequences, and find lemmas that show that no slack is negative.

For the states and the radius, the potential is the distance from the start instead. The mean distance needs both.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, product
from random import Random
from typing import Any, NamedTuple, TypeAlias

from puzzlekit.checks.automata import Automaton, Node, Product
from puzzlekit.checks.documents import Malformed, Refuted
from puzzlekit.checks.families import checked_potential
from puzzlekit.checks.mean import DistanceSums
from puzzlekit.checks.reachable import from_the_start, word_counts
from puzzlekit.checks.sequences import GrowthLemma, extended
from puzzlekit.checks.theorem import Claim, Induction, RulePattern
from puzzlekit.proofs.learning import learn, saturation_for, unroll
from puzzlekit.proofs.lemmas import lemmas_for
from puzzlekit.proofs.recurrences import claim_for, fit_claim, shortest_recurrence
from puzzlekit.rules.decision_diagrams import NOTHING, Sets
from puzzlekit.search.symbolic.edge_valued import EdgeValuedDiagrams

# Each round solves `levels + depth` sizes. The weights are sampled at that many levels, and `depth` is the longest
# prefix that may lead to a new state of the automaton.
_ROUNDS = ((34, 6), (56, 12))
# What is still worth a try if the larger sizes take too long to solve.
_FEWEST_LEVELS = 10
_LEAST_DEPTH = 2
_FIRST_LEVELS = (4, 10, 20, 2)  # from which the recurrence may hold, the likeliest first
# If a recurrence fits every stride-th term, the proof is tried with these periods. A longer period can turn a negative
# or complex root into a positive one, which the lemmas need.
_PERIODS_BY_STRIDE = {2: (2, 4, 8), 3: (3, 6, 12), 4: (4, 8), 6: (6, 12), 1: (2,)}
_MOST_NODES_PER_LEVEL = 400  # a wider diagram will give no small automaton
_WORK_PER_LEVEL = 50 * _MOST_NODES_PER_LEVEL  # operations on diagrams that one size may take for each of its levels
_SPARE_EVIDENCE_TERMS = 24  # that the checker examines, beyond those that determine the recurrence
_CLAIM_TERMS = 112  # to which a claim is fitted

Sequences: TypeAlias = dict[Node, list[int]]  # a sequence over the levels, for each arc or node of an automaton
SequenceGroups: TypeAlias = dict[str, Sequences]  # the "weights", "drops" and "totals"


class _WeightedAutomaton(NamedTuple):
    automaton: Automaton
    weights: Sequences  # by arc, which is a (state, letter) pair
    levels: int  # the length of each sequence


class _TooWide(Exception):
    """The diagram of the distances is too wide to come from a small automaton."""


class _TooSlow(Exception):
    """Saturation takes too much work at this size. The smaller sizes may still be enough."""


def guesses(sets: Sets, pattern: RulePattern, smallest: int, measure: str) -> Iterator[tuple[Claim, dict[str, Any]]]:
    """Yield claims about the sizes from `smallest` on, each with its evidence, the simplest first."""
    if measure != "distance":
        pattern = from_the_start(pattern)
    store = EdgeValuedDiagrams()
    diagrams = _distance_diagrams(sets, pattern, store)
    roots: list[int] = []
    with suppress(_TooWide):
        for levels, depth in _ROUNDS:
            roots += islice(diagrams, levels + depth + 1 - len(roots))
            is_cut_short = len(roots) <= levels + depth
            if is_cut_short:
                levels = len(roots) - 1 - _LEAST_DEPTH
            potential = _learn_potential(store, roots, levels) if levels >= _FEWEST_LEVELS else None
            if potential:
                yield from _claims_from(potential, pattern, smallest, measure, sets.tick)
            if is_cut_short:
                return


def guesses_of_mean(
    sets: Sets, pattern: RulePattern, smallest: int
) -> Iterator[tuple[dict[str, Claim], dict[str, Any]]]:
    """Yield the claims about the total of the distances and the count of the states, with their evidence."""

    def potential_for(measure: str, of_pattern: RulePattern) -> tuple[Induction, dict[str, Any]] | None:
        for _, evidence in guesses(sets, pattern, smallest, measure):
            with suppress(Refuted, Malformed):
                return checked_potential(of_pattern, evidence, sets.tick), evidence
        return None

    to_goal = potential_for("distance", pattern)
    from_start = to_goal and potential_for("states", from_the_start(pattern))
    if not (to_goal and from_start):
        return
    sums = DistanceSums(to_goal[0], from_start[0])
    total, count = (claim_for(measured, smallest, pattern.offset) for measured in (sums.total, sums.count))
    if total and count:
        yield {"claim": total, "count": count}, to_goal[1] | {"from_start": from_start[1]}


def _distance_diagrams(sets: Sets, pattern: RulePattern, store: EdgeValuedDiagrams) -> Iterator[int]:
    """Yield the root node of the distances for each length from 0, until one takes too much work. Raises _TooWide."""

    def tick(work_limit: int) -> None:
        sets.tick()
        if store.work > work_limit:
            raise _TooSlow

    longest = sum(_ROUNDS[-1])
    goals = unroll(sets, pattern.goal, longest)
    backward_moves = unroll(sets, pattern.moves.reversed(), longest)
    previous = None
    for length, (goal, moves) in enumerate(zip(goals, backward_moves, strict=True)):
        store.tick = partial(tick, store.work + _WORK_PER_LEVEL * (length + 2))
        saturation = saturation_for(store, sets, moves, pattern.values, length)
        if previous:
            saturation.reuse_caches(previous)
        previous = saturation
        try:
            root = saturation.distances(goal)
            if max(map(len, store.levels(root)), default=0) > _MOST_NODES_PER_LEVEL:
                raise _TooWide
        except _TooSlow:
            return
        yield root[1] if root else NOTHING


def _learn_potential(store: EdgeValuedDiagrams, roots: list[int], levels: int) -> _WeightedAutomaton | None:
    def children(node: int) -> list[tuple[int, int]]:
        return [(letter, edge[1]) for letter, edge in enumerate(store.edges[node]) if edge]

    learned = learn(roots, children, levels)
    if not learned:
        return None
    automaton, nodes = learned
    weights: Sequences = {}
    for state, letter in automaton.arcs:
        edges = (store.edges[node][letter] if node else None for node in nodes[state][1 : levels + 1])
        weights[state, letter] = [edge[0] if edge else 0 for edge in edges]
    return _WeightedAutomaton(automaton, weights, levels)


def _heaviest_paths(graph: Product, potential: _WeightedAutomaton) -> Sequences:
    """For each node and each number of letters left, find the greatest weight of a path to an accepting node.

    The graph is the product of the potential with another automaton. Each of its arcs weighs as much as the potential's
    arc `plus`, less the arc `minus`. Where there is no path, the term is 0.
    """
    weights = potential.weights
    heaviest = dict.fromkeys(graph.finite, 0)
    sequences = {node: [0] for node in graph.nodes}
    for level in range(potential.levels - 1):
        below = heaviest
        heaviest = {}
        for source, target, plus, minus in graph.arcs:
            if target in below and plus in weights:
                total = weights[plus][level] - (weights[minus][level] if minus else 0) + below[target]
                heaviest[source] = max(heaviest.get(source, total), total)
        for node, terms in sequences.items():
            terms.append(heaviest.get(node, 0))
    return sequences


def _claims_from(
    potential: _WeightedAutomaton, pattern: RulePattern, smallest: int, measure: str, tick: Callable[[], None]
) -> Iterator[tuple[Claim, dict[str, Any]]]:
    """Fit recurrences to a potential's sequences, and yield each claim for which lemmas are found."""
    automaton = potential.automaton
    over_moves = Product(automaton, pattern.moves, tick, moves=True)
    # The radius is the greatest potential of any state, so its totals range over all states and are bounds too.
    over_ends = Product(automaton, automaton if measure == "radius" else pattern.start, tick, moves=False)
    bounded = {"drops": over_moves}
    if measure == "radius":
        bounded["totals"] = over_ends
    sampled: SequenceGroups = {
        "weights": potential.weights,
        "drops": _heaviest_paths(over_moves, potential),
        "totals": _heaviest_paths(over_ends, potential),
    }
    lowest = smallest + pattern.offset  # the level of the smallest size

    def measured(groups: SequenceGroups, length: int) -> list[int | None]:
        if measure == "states":
            return list(islice(word_counts(automaton), lowest, _CLAIM_TERMS))
        solvable = over_ends.live(over_ends.finite, length)
        totals = groups["totals"].get(over_ends.origin, [0] * length)
        return [totals[level] if over_ends.origin in solvable[level] else None for level in range(lowest, length)]

    for first, (stride, periods) in product(_FIRST_LEVELS, _PERIODS_BY_STRIDE.items()):
        fitted = _common_recurrence(sampled, first, stride)
        if not fitted:
            continue
        terms = 2 * len(fitted) + _SPARE_EVIDENCE_TERMS
        for period in periods:
            length = first + period * terms
            continued = _continued(sampled, fitted, length, stride)
            recurrence = _common_recurrence(continued, first, period) or [1]
            claim = fit_claim(measured(continued, length)[:_CLAIM_TERMS], smallest, spare=4)
            if not claim:
                continue
            evidence: dict[str, Any] = {
                "first": first,
                "period": period,
                "recurrence": recurrence,
                "terms": terms,
                "lemmas": [],
                "potential": automaton.written(),
            }
            stored = first + period * len(recurrence)  # the checker computes all later terms from these
            for key, sequences in continued.items():
                evidence[key] = [[list(name), values[:stored]] for name, values in sequences.items() if any(values)]
            with suppress(Refuted):
                lemmas = _lemmas(Induction(pattern, evidence, tick), bounded)
                if lemmas is not None:
                    yield claim, evidence | {"lemmas": [lemma.written() for lemma in lemmas]}


def _continued(groups: SequenceGroups, recurrence: list[int], length: int, stride: int) -> SequenceGroups:
    """Continue each sequence to `length` terms by the recurrence. Those that are all zero are left out."""
    return {
        key: {name: extended(terms, recurrence, length, stride) for name, terms in sequences.items() if any(terms)}
        for key, sequences in groups.items()
    }


def _common_recurrence(groups: SequenceGroups, first: int, period: int) -> list[int] | None:
    """Find one recurrence for every sequence and for a constant, from level `first` on and in steps of `period`.

    A random linear combination of sequences almost surely obeys only the recurrences that all of them obey.
    """
    subsequences = [
        terms[first + residue :: period]
        for sequences in groups.values()
        for terms in sequences.values()
        for residue in range(period)
    ]
    random = Random(0)
    factors = [random.getrandbits(30) for _ in subsequences]
    combined = [1 + sum(map(int.__mul__, factors, column)) for column in zip(*subsequences, strict=False)]
    return shortest_recurrence(combined, spare=3)


def _lemmas(induction: Induction, bounded: dict[str, Product]) -> list[GrowthLemma] | None:
    """Find lemmas for all the slacks. Unscaled lemmas come first, as they fit the oldest format of certificates."""
    slacks = set()
    for key, graph in bounded.items():
        for (_, phase), terms in induction.slacks(graph, induction.sequences(key)).items():
            if phase >= induction.first:  # an earlier phase is a single level, which the checker tests directly
                slacks.add(tuple(terms))
    for scaled in False, True:
        lemmas = lemmas_for(sorted(slacks), induction.order, induction.tick, scaled=scaled)
        if lemmas is not None:
            return lemmas
    return None
