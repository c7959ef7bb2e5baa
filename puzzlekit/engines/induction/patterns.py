"""Learns the automata that a family of puzzles follows at every size, and matches them against its rules."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import takewhile
from typing import Any

from puzzlekit.checks.automata import Automaton
from puzzlekit.checks.theorem import Pattern
from puzzlekit.engines.symbolic.diagram import Diagrams, Saturation
from puzzlekit.engines.symbolic.sets import LEAF, NOTHING, Sets

Languages = tuple[int | None, int | None, int | None]  # the start, the goals and the moves; None if too large to list
_MOST_WORK = 100_000  # operations on diagrams
_WINDOWS = (8, 5, 11, 3)


def learn(
    roots: Sequence[int], children: Callable[[int], Iterable[tuple[Any, int]]], window: int
) -> tuple[Automaton, list[list[int]]] | None:
    """An automaton for the diagrams of 0, 1, 2... levels, and each of its states' nodes by the levels left.

    Two words are taken to lead to one state when they lead to the same node at each of the lowest `window` levels.
    """
    states, numbers, arcs = [list(roots)], {tuple(roots[:window]): 0}, {}
    for state, nodes in enumerate(states):
        if len(nodes) <= window:
            return None
        below = [dict(children(node)) for node in nodes[1:]]
        for letter in sorted({letter for options in below[:window] for letter in options}):
            target = [options.get(letter, NOTHING) for options in below]
            arcs[state, letter] = numbers.setdefault(tuple(target[:window]), len(states))
            states += [target] * (len(numbers) - len(states))
    return Automaton(arcs, frozenset(state for state, nodes in enumerate(states) if nodes[0] == LEAF)), states


def unrolled(sets: Sets, automaton: Automaton, longest: int) -> list[int]:
    """The automaton's words of each length up to the longest."""
    leaving = {state: automaton.leaving(state) for state in {0, *automaton.arcs.values()}}
    nodes = {state: LEAF if state in automaton.accepting else NOTHING for state in leaving}
    roots = [nodes[0]]
    for _ in range(longest):
        sets.tick()
        nodes = {state: sets.node((x, nodes[target]) for x, target in arcs) for state, arcs in leaving.items()}
        roots.append(nodes[0])
    return roots


def by_top(sets: Sets, moves: int, values: int, length: int) -> list[list[int]]:
    """Split a set of moves by the highest level that they do not ignore."""
    split = []
    for _ in range(length):
        arcs = dict(sets.arcs[moves])
        ignoring = arcs.get((0, 0), NOTHING)
        for value in range(1, values):
            ignoring = sets.combine("common", ignoring, arcs.get((value, value), NOTHING))
        split.append([sets.combine("minus", moves, sets.keeping(values, ignoring))])
        moves = ignoring
    return split[::-1]


def matches(sets: Sets, pattern: Pattern, n: int, languages: Languages) -> bool:
    automata = pattern.start, pattern.goal, pattern.moves
    pairs = zip(automata, languages, strict=True)
    return all(root in (None, unrolled(sets, automaton, n + pattern.offset)[-1]) for automaton, root in pairs)


def fitting(sets: Sets, roots: Iterable[int | None], shortest: int, *, moves: bool = False) -> Automaton | None:
    """An automaton that gives exactly these sets, of words of consecutive lengths."""
    # Shorter lengths are free to be anything. The empty puzzle is the likeliest to fit in.
    known = [NOTHING if moves else LEAF, *[NOTHING] * shortest][:shortest]
    known += takewhile(lambda root: root is not None, roots)  # type: ignore[arg-type]
    guesses = filter(None, (learn(known, sets.arcs.__getitem__, window) for window in _WINDOWS))
    exact = [automaton for automaton, _ in guesses if unrolled(sets, automaton, len(known) - 1) == known]
    return min(exact, key=lambda automaton: len(automaton.arcs), default=None)


def reachable(sets: Sets, pattern: Pattern, longest: int) -> list[int]:
    """For each length, the words that the start leads to. The list ends early where that takes much work."""
    store = Diagrams()
    store.tick = sets.tick

    @cache
    def finite(node: int) -> int:
        edges = enumerate(store.edges[node])
        return node if node == LEAF else sets.node((value, finite(edge[1])) for value, edge in edges if edge)

    roots = []
    for length, (start, moves) in enumerate(
        zip(*(unrolled(sets, a, longest) for a in (pattern.start, pattern.moves)), strict=True)
    ):
        saturation = Saturation(store, sets, [pattern.values] * length, by_top(sets, moves, pattern.values, length))
        roots.append(finite(root[1]) if (root := saturation.distances(start)) else NOTHING)
        if store.work > _MOST_WORK:
            break
    return roots


def confined(sets: Sets, languages: Languages, valid: int) -> Languages | None:
    """Among the valid words alone. None unless those hold the start, and no move leaves them."""

    @cache
    def restricted(moves: int, words: int, side: int) -> int:
        if moves <= LEAF or words <= LEAF:
            return moves and words
        children = dict(sets.arcs[words])
        return sets.node(
            (pair, restricted(rest, children.get(pair[side], NOTHING), side)) for pair, rest in sets.arcs[moves]
        )

    start, goals, moves = (root or NOTHING for root in languages)
    moves = restricted(moves, valid, 0)
    is_closed = restricted(moves, valid, 1) == moves and not sets.combine("minus", start, valid)
    return (start, sets.combine("common", goals, valid), moves) if is_closed else None
