"""Finite automata that read a state, or a move, from the top variable down. State 0 is the initial one."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from puzzlekit.checks.documents import array, integer, member, require

DEAD = -1  # where the potential's automaton goes when it has no arc

Node = tuple[int, ...]


class Automaton(NamedTuple):
    arcs: dict[tuple[int, Any], int]  # from a state and a letter
    accepting: frozenset[int]

    @classmethod
    def read(cls, data: Any, values: int, *, pairs: bool = False) -> "Automaton":
        arcs = {}
        for arc in array(member(data, "arcs"), "arcs", most=100_000):
            source, *letter, target = array(arc, "an arc", 3 + pairs)
            letter = [integer(value, "a value", 0, values) for value in letter]
            arcs[integer(source, "a state", 0), tuple(letter) if pairs else letter[0]] = integer(target, "a state", 0)
        require(len(arcs) == len(data["arcs"]), "An automaton has two arcs for one letter.")
        return cls(
            arcs, frozenset(integer(state, "a state", 0) for state in array(member(data, "accepting"), "states"))
        )

    def written(self) -> dict[str, Any]:
        arcs = [[s, *(letter if isinstance(letter, tuple) else [letter]), t] for (s, letter), t in self.arcs.items()]
        return {"arcs": arcs, "accepting": sorted(self.accepting)}

    def leaving(self, state: int) -> list[tuple[Any, int]]:
        return [(letter, target) for (source, letter), target in self.arcs.items() if source == state]

    def reversed(self) -> "Automaton":
        """Of moves: each from its end to its beginning."""
        return Automaton({(state, pair[::-1]): target for (state, pair), target in self.arcs.items()}, self.accepting)

    def before(self, letter: Any, states: frozenset[int]) -> frozenset[int]:
        return frozenset(source for (source, x), target in self.arcs.items() if x == letter and target in states)


class Arc(NamedTuple):
    """An arc of a product. Its weight is that of the potential's arc `plus`, less that of `minus` if there is one."""

    source: Node
    target: Node
    plus: tuple[int, int]
    minus: tuple[int, int] | None


class Product:
    """The potential's automaton run beside another: once on a set of states, or twice on a set of moves."""

    def __init__(self, potential: Automaton, other: Automaton, tick: Callable[[], None], *, moves: bool) -> None:
        self.origin: Node = (0,) * (2 + moves)
        self.nodes, self.arcs = [self.origin], list[Arc]()
        known = {self.origin}
        for node in self.nodes:
            tick()
            for letter, state in other.leaving(node[-1]):
                plus, minus = ((node[0], letter[0]), (node[1], letter[1])) if moves else ((node[0], letter), None)
                if minus is None or minus in potential.arcs:
                    target = (potential.arcs.get(plus, DEAD), *([potential.arcs[minus]] if minus else []), state)
                    self.arcs.append(Arc(node, target, plus, minus))
                    self.nodes += {target} - known
                    known.add(target)
        ends = {n for n in self.nodes if n[-1] in other.accepting and (not moves or n[1] in potential.accepting)}
        self.finite = frozenset(node for node in ends if node[0] in potential.accepting)
        self.infinite = frozenset(ends - self.finite)

    def live(self, ends: Iterable[Node], levels: int) -> list[frozenset[Node]]:
        """For each k up to `levels`, the nodes from which k more letters can lead to one of these ends."""
        sets = [frozenset(ends)]
        for _ in range(levels):
            sets.append(frozenset(arc.source for arc in self.arcs if arc.target in sets[-1]))
        return sets
