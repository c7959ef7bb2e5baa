"""Sets of states and sets of moves, as multi-valued decision diagrams (MDDs).

Each variable has a *level* in the diagram, and level 0 is at the bottom. A *word* is a path from the top level down
to the leaf, and has one *letter* for each level. In a set of states, a letter is the variable's value. In a set of
moves, a letter is a pair: the variable's value before the move and after it. In a set of *priced* moves, the
first letter that a move changes is a triple, which ends in the move's cost.

A diagram is named by the number of its root node. Nodes are shared, so two sets are equal exactly if their numbers
are. No path skips a level.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import prod
from typing import Any, Final, Literal

from puzzlekit.rules.rule_set import CONSTANT, Cost, Effect, Guard, Rule, allowed, members, split
from puzzlekit.support.errors import EngineDeclined

NOTHING: Final = 0  # the empty set, at any level
LEAF: Final = 1  # the set that holds only the empty word
MOST_LOCAL_RULES = 50_000  # the most cases that `local_rules` may make by splitting

Operation = Literal["union", "intersection", "difference"]


class Sets:
    """A store of MDD nodes, with the operations on them.

    In its methods, `sizes` gives each variable's number of values, and `order` lists the variables from level 0 up.
    Long operations call `tick`, which raises if a limit has been reached.
    """

    def __init__(self, tick: Callable[[], None]) -> None:
        self.arcs: list[tuple[tuple[Any, int], ...]] = [(), ()]  # for each node, its (letter, child) pairs
        self._node_with_arcs: dict[tuple[tuple[Any, int], ...], int] = {(): NOTHING}
        self._combined: dict[tuple[str, int, int], int] = {}
        self.tick = tick

    def node(self, arcs: Iterable[tuple[Any, int]]) -> int:
        """Return the node with these (letter, child) pairs. Arcs to the empty set are dropped."""
        key = tuple(sorted([arc for arc in arcs if arc[1]]))
        if key not in self._node_with_arcs:
            self._node_with_arcs[key] = len(self.arcs)
            self.arcs.append(key)
        return self._node_with_arcs[key]

    def combine(self, operation: Operation, left: int, right: int) -> int:
        """Apply a set operation to two diagrams of the same height."""
        if left == right:
            return NOTHING if operation == "difference" else left
        if left == NOTHING:
            return right if operation == "union" else NOTHING
        if right == NOTHING:
            return NOTHING if operation == "intersection" else left
        key = operation, left, right
        if key not in self._combined:
            self.tick()
            left_children = dict(self.arcs[left])
            right_children = dict(self.arcs[right])
            arcs = []
            for letter in left_children | right_children:
                child = self.combine(operation, left_children.get(letter, NOTHING), right_children.get(letter, NOTHING))
                arcs.append((letter, child))
            self._combined[key] = self.node(arcs)
        return self._combined[key]

    def union(self, nodes: Iterable[int]) -> int:
        result = NOTHING
        for node in nodes:
            result = self.combine("union", result, node)
        return result

    def lift(self, moves: int, size: int) -> int:
        """Return the same moves under a new top variable of `size` values, which they neither test nor change."""
        return self.node(((value, value), moves) for value in range(size))

    def identities(self, sizes: Sequence[int]) -> list[int]:
        """Return the identity relation on the lowest 0, 1, 2... levels. Here `sizes` is indexed by level."""
        nodes = [LEAF]
        for size in sizes:
            nodes.append(self.lift(nodes[-1], size))
        return nodes

    def states(self, guards: Iterable[Guard], sizes: Sequence[int], order: Sequence[int]) -> int:
        """Return the set of the states that satisfy at least one of the guards."""

        def states_of(guard: Guard) -> int:
            self.tick()
            node = LEAF
            for variable in order:
                node = self.node((value, node) for value in members(allowed(guard, variable, sizes)))
            return node

        return self.union(map(states_of, guards))

    def all_moves(self, rules: Sequence[Rule], sizes: Sequence[int], order: Sequence[int]) -> int:
        """Return the whole transition relation as one diagram."""
        moves = NOTHING
        for variable, moves_at_level in zip(order, self.moves_by_top(rules, sizes, order), strict=True):
            moves = self.union([self.lift(moves, sizes[variable]), *moves_at_level])
        return moves

    def moves_by_cost(self, rules: Sequence[Rule], sizes: Sequence[int], order: Sequence[int]) -> dict[Cost, int]:
        """Return `all_moves` for the rules of each cost."""
        by_cost: dict[Cost, list[Rule]] = {}
        for rule in rules:
            by_cost.setdefault(rule.cost, []).append(rule)
        return {cost: self.all_moves(group, sizes, order) for cost, group in by_cost.items()}

    def priced(self, moves_by_cost: Mapping[Cost, int]) -> int:
        """Return all these moves as one set of priced moves. A move that has several costs gets the least."""
        marked: dict[tuple[int, Cost], int] = {}

        def with_cost(node: int, cost: Cost) -> int:
            if node not in (NOTHING, LEAF) and (node, cost) not in marked:
                arcs = [
                    ((old, new), with_cost(rest, cost)) if old == new else ((old, new, cost), rest)
                    for (old, new), rest in self.arcs[node]
                ]
                marked[node, cost] = self.node(arcs)
            return marked.get((node, cost), node)

        cheaper = priced = NOTHING
        for cost, moves in sorted(moves_by_cost.items()):
            priced = self.combine("union", priced, with_cost(self.combine("difference", moves, cheaper), cost))
            cheaper = self.combine("union", cheaper, moves)
        return priced

    def word(self, letters: Sequence[int]) -> int:
        """Return the set that holds just this word."""
        node = LEAF
        for letter in reversed(letters):
            node = self.node([(letter, node)])
        return node

    def moves_by_top(
        self, rules: Sequence[Rule], sizes: Sequence[int], order: Sequence[int], *, backward: bool = False
    ) -> list[list[int]]:
        """Return a diagram for each rule, grouped by the rule's *top*: the highest level that it tests or changes.

        Each diagram has its root at that level. Rules that are equal on the lower levels share those nodes, and so
        saturation shares its work on them. With `backward`, every move is reversed.
        """
        level_of = {variable: level for level, variable in enumerate(order)}
        identities = self.identities([sizes[variable] for variable in order])
        by_top: list[dict[int, None]] = [{} for _ in order]  # each dict is an ordered set
        built: dict[tuple[int, int, Effect | None], int] = {}
        for guard, effects, *_ in local_rules(rules, sizes):
            self.tick()
            effect_on = {effect.target: effect for effect in effects}
            levels = [level_of[variable] for variable in (*guard, *effect_on)]
            if not levels:  # the rule tests nothing and changes nothing
                continue
            node = identities[min(levels)]
            for variable in order[min(levels) : max(levels) + 1]:
                old_values = allowed(guard, variable, sizes)
                effect = effect_on.get(variable)
                key = node, old_values, effect
                if key not in built:
                    pairs = [(old, _new_value(effect, old)) for old in members(old_values)]
                    built[key] = self.node((pair[::-1] if backward else pair, node) for pair in pairs)
                node = built[key]
            by_top[max(levels)][node] = None
        return [list(nodes) for nodes in by_top]


def _new_value(effect: Effect | None, old: int) -> int:
    if effect is None:
        return old
    return effect.table[0 if effect.source == CONSTANT else old]


def local_rules(rules: Sequence[Rule], sizes: Sequence[int]) -> Iterator[Rule]:
    """Yield equivalent rules in which no variable's new value depends on another variable.

    A rule that copies between variables is split into one case for each combination of the copied values.
    """
    copied_variables = [
        {effect.source for effect in rule.effects if effect.source not in (CONSTANT, effect.target)} for rule in rules
    ]
    cases = 0
    for rule, variables in zip(rules, copied_variables, strict=True):
        if variables:
            cases += prod(allowed(rule.guard, variable, sizes).bit_count() for variable in variables)
    if cases > MOST_LOCAL_RULES:
        raise EngineDeclined("its moves copy too many variables at once for a decision diagram")
    for rule, variables in zip(rules, copied_variables, strict=True):
        if variables:
            yield from split(rule, variables, sizes)
        else:
            yield rule
