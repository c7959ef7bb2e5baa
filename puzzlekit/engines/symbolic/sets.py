"""Sets of equally long words as decision diagrams. Equal sets are the same node.

A word is read from the top level down to level 0. Its letters are values (a set of states) or pairs of an old and a
new value (a set of moves).
"""

from collections.abc import Callable, Iterable, Sequence
from math import prod
from typing import Any, Final, Literal

from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.rules import CONSTANT, Guard, Rule, allowed, members, split

NOTHING: Final = 0
LEAF: Final = 1
MOST_LOCAL_RULES = 50_000

Operation = Literal["union", "common", "minus"]


class Sets:
    def __init__(self, tick: Callable[[], None]) -> None:
        self.arcs: list[tuple[tuple[Any, int], ...]] = [(), ()]  # each node's letters and children
        self._ids: dict[tuple[tuple[Any, int], ...], int] = {(): NOTHING}
        self._results: dict[tuple[str, int, int], int] = {}
        self.tick = tick

    def node(self, arcs: Iterable[tuple[Any, int]]) -> int:
        key = tuple(sorted([arc for arc in arcs if arc[1]]))
        if key not in self._ids:
            self._ids[key] = len(self.arcs)
            self.arcs.append(key)
        return self._ids[key]

    def combine(self, operation: Operation, a: int, b: int) -> int:
        if a == b or not a or not b:
            return {"union": a or b, "common": a and b, "minus": NOTHING if a == b else a}[operation]
        if (operation, a, b) not in self._results:
            self.tick()
            left, right = dict(self.arcs[a]), dict(self.arcs[b])
            self._results[operation, a, b] = self.node(
                [(x, self.combine(operation, left.get(x, NOTHING), right.get(x, NOTHING))) for x in left | right]
            )
        return self._results[operation, a, b]

    def union(self, nodes: Iterable[int]) -> int:
        result = NOTHING
        for node in nodes:
            result = self.combine("union", result, node)
        return result

    def keeping(self, size: int, below: int) -> int:
        """The same moves, under one more variable that they ignore."""
        return self.node(((value, value), below) for value in range(size))

    def identities(self, sizes: Sequence[int]) -> list[int]:
        """For each number of levels, the move that changes nothing."""
        nodes = [LEAF]
        for size in sizes:
            nodes.append(self.keeping(size, nodes[-1]))
        return nodes

    def states(self, guards: Iterable[Guard], sizes: Sequence[int], order: Sequence[int]) -> int:
        """The states that meet any of the guards. `order` lists the variables from level 0 up."""

        def chain(guard: Guard) -> int:
            self.tick()
            node = LEAF
            for variable in order:
                node = self.node((value, node) for value in members(allowed(guard, variable, sizes)))
            return node

        return self.union(map(chain, guards))

    def all_moves(self, rules: Sequence[Rule], sizes: Sequence[int], order: Sequence[int]) -> int:
        moves = NOTHING
        for variable, local in zip(order, self.moves_by_top(rules, sizes, order), strict=True):
            moves = self.union([self.keeping(sizes[variable], moves), *local])
        return moves

    def moves_by_top(
        self, rules: Sequence[Rule], sizes: Sequence[int], order: Sequence[int], *, backward: bool = False
    ) -> list[list[int]]:
        """Each rule as a node at the highest level that it touches. Equal tails are shared, and so is work on them."""
        level_of = {variable: level for level, variable in enumerate(order)}
        identities = self.identities([sizes[variable] for variable in order])
        by_top: list[dict[int, None]] = [{} for _ in order]
        known: dict[tuple[int, int, Any], int] = {}
        for guard, effects, *_ in local_rules(rules, sizes):
            self.tick()
            changes = {effect.target: effect for effect in effects}
            if not (levels := [level_of[variable] for variable in (*guard, *changes)]):
                continue
            node = identities[min(levels)]
            for variable in order[min(levels) : max(levels) + 1]:
                key = node, allowed(guard, variable, sizes), changes.get(variable)
                if key not in known:
                    pairs = [(old, _new(key[2], old)) for old in members(key[1])]
                    known[key] = self.node((pair[::-1] if backward else pair, node) for pair in pairs)
                node = known[key]
            by_top[max(levels)][node] = None
        return [list(nodes) for nodes in by_top]


def _new(effect: Any, old: int) -> Any:
    return old if effect is None else effect.table[0 if effect.source == CONSTANT else old]


def local_rules(rules: Sequence[Rule], sizes: Sequence[int]) -> Iterable[Rule]:
    """The same moves, by rules in which no variable's new value depends on another variable."""
    sources = [{e.source for e in rule.effects if e.source not in (CONSTANT, e.target)} for rule in rules]
    cases = (prod(allowed(r.guard, v, sizes).bit_count() for v in s) for r, s in zip(rules, sources, strict=True) if s)
    if sum(cases) > MOST_LOCAL_RULES:
        raise EngineDeclined("its moves carry too many values at once")
    for rule, variables in zip(rules, sources, strict=True):
        yield from split(rule, variables, sizes) if variables else [rule]
