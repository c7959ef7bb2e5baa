"""Learns finite automata from decision diagrams, and turns automata back into diagrams.

Each size of a family gives three *languages*, or sets of words: its start, its goals and its moves. Each language is a
decision diagram in a `Sets` store. A rule pattern is learned by finding, for each of the three, one automaton that
accepts exactly those words at every size that was listed.
"""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cache
from math import lcm
from typing import Any, NamedTuple, TypeAlias

from puzzlekit.checks.automata import Automaton
from puzzlekit.checks.move_costs import CostSequence, MoveArc, MoveCosts
from puzzlekit.checks.theorem import RulePattern
from puzzlekit.model.costs import simplest
from puzzlekit.proofs.recurrences import shortest_recurrence
from puzzlekit.rules.decision_diagrams import LEAF, NOTHING, Sets
from puzzlekit.search.symbolic.edge_valued import EdgeValuedDiagrams, Saturation

# The diagrams of the start, the goals and the moves at one size. None stands for a set that is too large to list.
Languages: TypeAlias = tuple[int | None, int | None, int | None]

_MOST_WORK = 100_000  # operations on diagrams, in the search for the reachable states
_WINDOWS = (8, 5, 11, 3)  # those that `learn` is tried with
_BEFORE, _AFTER = 0, 1  # positions in a move's pair of letters
_SPARE_COSTS = 3  # levels that confirm a recurrence for the costs, beyond those that determine it


class LearnedMoves(NamedTuple):
    automaton: Automaton
    costs: MoveCosts | None


def learn(
    roots: Sequence[int], children: Callable[[int], Iterable[tuple[Any, int]]], window: int
) -> tuple[Automaton, list[list[int]]] | None:
    """Guess an automaton from the diagrams of the words of length 0, 1, 2 and so on.

    As in the Myhill-Nerode construction, two prefixes lead to the same state if the same suffixes can follow them.
    Only suffixes of fewer than `window` letters are compared, so the result is a guess. `children` lists a node's
    (letter, child) pairs.

    Returns the automaton and, for each of its states, the diagram nodes of its suffixes of each length. Returns None
    if there are too few diagrams to explore every state.
    """
    states = [list(roots)]  # grows while it is walked
    state_with_suffixes = {tuple(roots[:window]): 0}
    arcs = {}
    for state, nodes in enumerate(states):
        if len(nodes) <= window:
            return None
        children_by_length = [dict(children(node)) for node in nodes[1:]]
        for letter in sorted({letter for child_of in children_by_length[:window] for letter in child_of}):
            target = [child_of.get(letter, NOTHING) for child_of in children_by_length]
            suffixes = tuple(target[:window])
            if suffixes not in state_with_suffixes:
                state_with_suffixes[suffixes] = len(states)
                states.append(target)
            arcs[state, letter] = state_with_suffixes[suffixes]
    accepting = frozenset(state for state, nodes in enumerate(states) if nodes[0] == LEAF)
    return Automaton(arcs, accepting), states


def unroll(sets: Sets, automaton: Automaton, longest: int, costs: MoveCosts | None = None) -> list[int]:
    """Return the diagram of the words that the automaton accepts, for each length from 0 to `longest`.

    With `costs`, the diagrams are of priced moves.
    """

    def priced(state: int, letter: Any, length: int) -> Any:
        if not costs or (state, letter) not in costs.numbers:
            return letter
        return *letter, simplest(Fraction(costs.cost(costs.numbers[state, letter], length), costs.scale))

    leaving = {state: automaton.leaving(state) for state in {0, *automaton.arcs.values()}}
    nodes = {state: LEAF if state in automaton.accepting else NOTHING for state in leaving}
    roots = [nodes[0]]
    for length in range(1, longest + 1):
        sets.tick()
        nodes = {
            state: sets.node((priced(state, letter, length), nodes[target]) for letter, target in arcs)
            for state, arcs in leaving.items()
        }
        roots.append(nodes[0])
    return roots


def saturation_for(store: EdgeValuedDiagrams, sets: Sets, moves: int, letters: int, length: int) -> Saturation:
    """Set up saturation for a diagram of moves between words of this length, over an alphabet of so many letters."""
    # Saturation needs the moves grouped by their top, which is the highest level that they test or change.
    by_top = []
    for _ in range(length):
        arcs = dict(sets.arcs[moves])
        lower_moves = arcs.get((0, 0), NOTHING)  # those that are legal under every top letter, and keep it
        for letter in range(1, letters):
            lower_moves = sets.combine("intersection", lower_moves, arcs.get((letter, letter), NOTHING))
        by_top.append({sets.combine("difference", moves, sets.lift(lower_moves, letters)): 1})
        moves = lower_moves
    return Saturation(store, sets, [letters] * length, by_top[::-1])


def matches(sets: Sets, pattern: RulePattern, n: int, languages: Languages) -> bool:
    """Whether the rule pattern gives exactly these languages at size n. Those that are None are not compared."""
    parts = zip((pattern.start, pattern.goal, pattern.moves), (None, None, pattern.costs), languages, strict=True)
    length = n + pattern.offset
    return all(root in (None, unroll(sets, automaton, length, costs)[-1]) for automaton, costs, root in parts)


def fit_automaton(sets: Sets, roots: Iterable[int | None], shortest: int) -> Automaton | None:
    """Return a small automaton that accepts exactly these sets of states, or None if none is found.

    `roots` has the sets of words of length `shortest`, `shortest + 1` and so on. It is read up to its first None.
    """
    # The family says nothing about shorter words. The likeliest choice is a puzzle of size 0 that has one state, the
    # empty word, and no moves.
    known = _by_length(roots, shortest)
    if shortest:
        known[0] = LEAF
    learned = (learn(known, sets.arcs.__getitem__, window) for window in _WINDOWS)
    exact = [automaton for automaton, _ in filter(None, learned) if unroll(sets, automaton, len(known) - 1) == known]
    return min(exact, key=lambda automaton: len(automaton.arcs), default=None)


def fit_moves(sets: Sets, roots: Iterable[int | None], shortest: int, *, priced: bool) -> LearnedMoves | None:
    """As `fit_automaton`, for sets of moves."""

    def without_costs(node: int) -> list[tuple[Any, int]]:
        return [(letter[:2], child) for letter, child in sets.arcs[node]]

    known = _by_length(roots, shortest)
    exact = []
    for automaton, nodes in filter(None, (learn(known, without_costs, window) for window in _WINDOWS)):
        costs = _fit_costs(sets, automaton, nodes) if priced else None
        if unroll(sets, automaton, len(known) - 1, costs) == known:
            exact.append(LearnedMoves(automaton, costs))
    return min(exact, key=lambda moves: len(moves.automaton.arcs), default=None)


def _by_length(roots: Iterable[int | None], shortest: int) -> list[int]:
    known = [NOTHING] * shortest
    for root in roots:
        if root is None:
            break
        known.append(root)
    return known


def _fit_costs(sets: Sets, automaton: Automaton, nodes: list[list[int]]) -> MoveCosts | None:
    """Read each arc's costs off the nodes of its state, and fit a recurrence. A level without the arc has 0."""
    found: dict[MoveArc, list[Any]] = {}
    for state, by_length in enumerate(nodes):
        for position, node in enumerate(by_length[1:]):
            for (old, new, *price), _ in sets.arcs[node]:
                if price and (state, (old, new)) in automaton.arcs:
                    found.setdefault((state, (old, new)), [0] * (len(by_length) - 1))[position] = price[0]
    scale = lcm(*(cost.denominator for costs in found.values() for cost in costs))
    sequences = {}
    for arc, costs in found.items():
        units = [int(cost * scale) for cost in costs]
        recurrence = shortest_recurrence(units, _SPARE_COSTS)
        if recurrence is None:
            return None
        sequences[arc] = CostSequence(tuple(units[: len(recurrence)]), tuple(recurrence))
    return MoveCosts(scale, sequences)


def reachable(sets: Sets, pattern: RulePattern, longest: int) -> list[int]:
    """Return the set of reachable words for each length from 0. The list ends early if that takes too much work."""
    store = EdgeValuedDiagrams()
    store.tick = sets.tick

    @cache
    def where_finite(node: int) -> int:
        if node == LEAF:
            return LEAF
        return sets.node((letter, where_finite(edge[1])) for letter, edge in enumerate(store.edges[node]) if edge)

    starts = unroll(sets, pattern.start, longest)
    all_moves = unroll(sets, pattern.moves, longest)
    roots = []
    for length, (start, moves) in enumerate(zip(starts, all_moves, strict=True)):
        distances = saturation_for(store, sets, moves, pattern.values, length).distances(start)
        roots.append(where_finite(distances[1]) if distances else NOTHING)
        if store.work > _MOST_WORK:
            break
    return roots


def restrict_to_invariant(sets: Sets, languages: Languages, valid: int) -> Languages | None:
    """Restrict the goals and the moves to the `valid` words.

    Returns None unless `valid` is an inductive invariant: it must hold the start, and no move may lead out of it.
    """

    @cache
    def restrict(moves: int, words: int, side: int) -> int:
        """Keep the moves whose word on the given side, _BEFORE or _AFTER, is among `words`."""
        if NOTHING in (moves, words):
            return NOTHING
        if moves == LEAF:
            return LEAF
        children = dict(sets.arcs[words])
        return sets.node(
            (pair, restrict(rest, children.get(pair[side], NOTHING), side)) for pair, rest in sets.arcs[moves]
        )

    start, goals, moves = (root or NOTHING for root in languages)
    moves = restrict(moves, valid, _BEFORE)
    if restrict(moves, valid, _AFTER) != moves or sets.combine("difference", start, valid) != NOTHING:
        return None
    return start, sets.combine("intersection", goals, valid), moves
