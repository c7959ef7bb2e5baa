"""Deterministic finite automata over words, and their products, for theorems about every size of a puzzle.

A puzzle's state is written as a word. An automaton reads the word from its first letter, the *top*, to its last. A move
is a word of pairs (old letter, new letter). In this module a "state" is a state of an automaton, and state 0 is always
the initial one.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from puzzlekit.checks.documents import array, integer, member, require

DEAD = -1  # the state that an automaton reaches when it has no arc for a letter; it accepts nothing

Node = tuple[int, ...]  # a state of a product: one state for each automaton that runs in it


class Automaton(NamedTuple):
    """A deterministic automaton. It rejects a word for which an arc is missing."""

    arcs: dict[tuple[int, Any], int]  # (source state, letter) -> target state
    accepting: frozenset[int]

    @classmethod
    def read(cls, data: Any, values: int, *, pairs: bool = False) -> "Automaton":
        """Reads an automaton from a certificate. Letters lie below `values`; with `pairs`, each arc reads two."""
        arcs = {}
        for arc in array(member(data, "arcs"), "arcs", most=100_000):
            source, *letters, target = array(arc, "an arc", 4 if pairs else 3)
            letters = [integer(value, "a value", 0, values) for value in letters]
            letter = tuple(letters) if pairs else letters[0]
            arcs[integer(source, "a state", 0), letter] = integer(target, "a state", 0)
        require(len(arcs) == len(data["arcs"]), "An automaton has two arcs from one state for the same letter.")
        accepting = frozenset(integer(state, "a state", 0) for state in array(member(data, "accepting"), "states"))
        return cls(arcs, accepting)

    def written(self) -> dict[str, Any]:
        """Returns the automaton as a certificate stores it."""
        arcs = []
        for (source, letter), target in self.arcs.items():
            letters = letter if isinstance(letter, tuple) else [letter]
            arcs.append([source, *letters, target])
        return {"arcs": arcs, "accepting": sorted(self.accepting)}

    def leaving(self, state: int) -> list[tuple[Any, int]]:
        """Returns the letter and the target of each arc out of a state."""
        return [(letter, target) for (source, letter), target in self.arcs.items() if source == state]

    def reversed(self) -> "Automaton":
        """For an automaton of moves: returns the automaton that accepts each move played backwards."""
        return Automaton({(state, pair[::-1]): target for (state, pair), target in self.arcs.items()}, self.accepting)

    def before(self, letter: Any, states: frozenset[int]) -> frozenset[int]:
        """Returns the states from which this letter leads into `states`."""
        return frozenset(
            source for (source, label), target in self.arcs.items() if label == letter and target in states
        )


class Arc(NamedTuple):
    """An arc of a `Product`.

    `plus` and `minus` each name an arc of the potential's automaton, as (state, letter). This arc weighs as much as
    `plus`, less the weight of `minus`. Only a product with the moves has a `minus`.
    """

    source: Node
    target: Node
    plus: tuple[int, int]
    minus: tuple[int, int] | None


class Product:
    """The potential's automaton, run in step with another automaton that selects some words or some moves.

    For words, a node is (potential, other), and a path weighs the potential of its word.

    For `moves`, the potential's automaton runs twice: on the word before the move and on the word after it. A node is
    (before, after, other), and a path weighs the amount by which its move lowers the potential. Moves that end at an
    infinite potential are left out, as they cannot lower it.

    Attributes:
        origin: the initial node.
        finite: the nodes where an accepted path ends, if its word (before the move) has a finite potential.
        infinite: the other nodes where an accepted path ends.
    """

    def __init__(self, potential: Automaton, other: Automaton, tick: Callable[[], None], *, moves: bool) -> None:
        self.origin: Node = (0, 0, 0) if moves else (0, 0)
        self.nodes: list[Node] = [self.origin]
        self.arcs: list[Arc] = []
        known = set(self.nodes)
        for node in self.nodes:  # the list grows as new nodes are found
            tick()
            for letter, state in other.leaving(node[-1]):
                if moves:
                    plus, minus = (node[0], letter[0]), (node[1], letter[1])
                    if minus not in potential.arcs:
                        continue
                    arc = Arc(node, (potential.arcs.get(plus, DEAD), potential.arcs[minus], state), plus, minus)
                else:
                    plus = node[0], letter
                    arc = Arc(node, (potential.arcs.get(plus, DEAD), state), plus, None)
                self.arcs.append(arc)
                if arc.target not in known:
                    known.add(arc.target)
                    self.nodes.append(arc.target)
        ends = {node for node in self.nodes if node[-1] in other.accepting}
        if moves:
            ends = {node for node in ends if node[1] in potential.accepting}
        self.finite = frozenset(node for node in ends if node[0] in potential.accepting)
        self.infinite = frozenset(ends - self.finite)

    def live(self, ends: Iterable[Node], levels: int) -> list[frozenset[Node]]:
        """Returns, for each k from 0 to `levels`, the nodes from which exactly k letters can lead into `ends`."""
        sets = [frozenset(ends)]
        for _ in range(levels):
            sets.append(frozenset(arc.source for arc in self.arcs if arc.target in sets[-1]))
        return sets
