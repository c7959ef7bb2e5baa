"""Checks a potential that is given as a decision diagram, for all states at once.

A *potential* P maps each state to a whole number or to infinity. Suppose that

1. P is 0 at every goal, and
2. P(s) <= P(t) + w for every move from s to t, where w > 0 is the move's *weight*.

Then no solution from s weighs less than P(s), and there is none where P(s) is infinite. If also

3. every state of finite P is a goal, or has a move that lowers P by exactly its weight,

then P(s) is the exact weight of the lightest solution from s.

Without costs, every move weighs 1. With costs, a move of c units weighs c * N + 1, where N is the number of states. So
no move weighs 0, and a cycle of free moves cannot satisfy condition 3. Some cheapest solution repeats no state, and so
has fewer than N moves. The least cost is therefore the least weight divided by N, rounded down.

The diagram has one level for each variable, with level 0 at the bottom. In the certificate, "order" gives each level's
variable, "levels" gives its nodes, and "root" is the edge into the top level. A node has an edge for each value of its
variable. An edge has a weight and a child in the level below, or is None for infinity. P(s) is the sum of the weights
along the path that s selects.

The checks list no states. The paths of s and t are the same above the highest variable that a rule mentions, so those
weights cancel. It is therefore enough to check the rule from each node of that variable's level.
"""

from collections.abc import Callable, Iterator
from itertools import product
from math import prod
from typing import Any, NamedTuple

from puzzlekit.checks.documents import Refuted, array, integer, malformed, member, require
from puzzlekit.checks.instance import Effects, Guard, Instance, Rule

MOST_CASES = 1_000_000  # the most cases that `Potential._cases` may split the rules into, in all
_LEAF = 0  # the node below level 0, in the potential and in a set of states
_END = 0  # the step that ends every move

Edge = tuple[int, int] | None  # (weight, child), or None for infinity
# A set of assignments to the variables of some level and of all below it. It is a node of a second diagram, which has
# no weights, or None if it is empty.
StateSet = int | None


class _Step(NamedTuple):
    """What a move does to the variable of one level. A move is a chain of steps, and has its top step's number."""

    changes: tuple[tuple[int, int], ...]  # (old value, new value), for each old value that the guard allows
    rest: int  # the number of the step for the level below


class Potential:
    """A certificate's decision diagram, with a method that checks each of the three conditions."""

    def __init__(self, instance: Instance, data: Any, tick: Callable[[], None]) -> None:
        self.instance = instance
        self.tick = tick
        self.order = [integer(variable, "a variable") for variable in array(member(data, "order"), "the order")]
        if sorted(self.order) != list(range(len(instance.sizes))):
            malformed("the order does not list each variable once")
        self.sizes = [instance.sizes[variable] for variable in self.order]  # by level

        self.edges: list[list[Edge]] = [[]]  # by node; nodes are numbered through all levels, from the leaf up
        self.levels: list[range] = []  # the nodes of each level
        below = range(_LEAF, _LEAF + 1)
        for size, nodes in zip(self.sizes, array(member(data, "levels"), "levels", len(self.sizes)), strict=True):
            for node in array(nodes, "a level"):
                self.edges.append([_edge(edge, below) for edge in array(node, "a node", size)])
            below = range(below.stop, len(self.edges))
            self.levels.append(below)
        self.root = _edge(member(data, "root"), below)

        # Steps and sets are numbered so that equal ones share a number, and results about them can be cached.
        self.steps = [_Step((), _END)]
        self._step_numbers: dict[_Step, int] = {}
        self._sets: list[tuple[StateSet, ...]] = [()]  # each set's child for each value
        self._set_numbers: dict[tuple[StateSet, ...], int] = {}
        self._drops: dict[tuple[int, int | None, int], int | None] = {}
        self._steepest_sets: dict[tuple[int, int, int], StateSet] = {}
        self._differences: dict[tuple[int, int], StateSet] = {}
        self._state_count = prod(instance.sizes)
        self.moves = self._moves_by_top_level()

    def _weight(self, cost: int) -> int:
        return cost * self._state_count + 1 if self.instance.has_costs else 1

    def cost_of_start(self) -> int | None:
        """Returns the cost, in units, that the potential of the start stands for. None if that is infinite."""
        weight = self._of_start()
        return weight // self._state_count if weight is not None and self.instance.has_costs else weight

    def _of_start(self) -> int | None:
        """Returns the potential of the start, or None if it is infinite."""
        total, edge = 0, self.root
        for variable in reversed(self.order):
            if edge is None:
                return None
            weight, node = edge
            total += weight
            edge = self.edges[node][self.instance.start[variable]]
        return None if edge is None else total + edge[0]

    def check_goals(self) -> None:
        """Condition 1. No weight is negative, so every edge on the path of a goal must weigh 0."""
        for goal in self.instance.goals:
            if not all(goal.values()):
                continue  # some variable has no allowed value, so no state meets this guard
            nodes = {_child_at_no_cost(self.root)}
            for level in reversed(range(len(self.order))):
                self.tick()
                values = self._allowed(goal, level)
                nodes = {_child_at_no_cost(self.edges[node][value]) for node in nodes for value in values}

    def check_lower_bound(self) -> None:
        """Condition 2: no move lowers the potential by more than its weight."""
        for nodes, moves in zip(self.levels, self.moves, strict=True):
            for node, move in product(nodes, moves):
                drop = self._drop(move, node, node)
                require(drop is None or drop <= moves[move], "A move lowers the potential by more than its weight.")

    def check_upper_bound(self) -> None:
        """Condition 3: every state of finite potential that no move lowers by its weight is a goal.

        This assumes condition 2. A move that can lower the potential by more than its weight may be ignored.
        """
        # For each node: the states of finite potential that no move within the levels up to the node's can lower.
        stuck: dict[int, StateSet] = {_LEAF: _LEAF}
        for nodes, moves in zip(self.levels, self.moves, strict=True):
            for node in nodes:
                stuck[node] = self._set([None if edge is None else stuck[edge[1]] for edge in self.edges[node]])
                for move, weight in moves.items():
                    if self._drop(move, node, node) == weight:
                        stuck[node] = self._minus(stuck[node], self._steepest(move, node, node))
        remaining = stuck[self.root[1]] if self.root else None
        for goal in self.instance.goals:
            remaining = self._minus(remaining, self._states_meeting(goal))
        require(remaining is None, "Some state is not a goal, and has no move that lowers the potential.")

    def _allowed(self, guard: Guard, level: int) -> Any:
        """Returns the values that a guard allows for the variable of a level."""
        return guard.get(self.order[level], range(self.sizes[level]))

    def _states_meeting(self, guard: Guard) -> StateSet:
        states: StateSet = _LEAF
        for level, size in enumerate(self.sizes):
            allowed = self._allowed(guard, level)
            states = self._set([states if value in allowed else None for value in range(size)])
        return states

    def _cases(self) -> Iterator[Rule]:
        """Yields the rules, split into cases in which the guard fixes each variable that another is set from.

        Within a case, each variable's new value then depends only on its own old value.
        """
        cases = 0
        for guard, effects, cost in self.instance.rules:
            sources = list(
                {source for target, (source, _) in effects.items() if source is not None and source != target}
            )
            options = [guard.get(source, range(self.instance.sizes[source])) for source in sources]
            cases += prod(map(len, options))
            if cases > MOST_CASES:
                malformed(f"its rules have over {MOST_CASES} cases")
            for values in product(*options):
                fixed = {source: frozenset([value]) for source, value in zip(sources, values, strict=True)}
                yield Rule(guard | fixed, effects, cost)

    def _moves_by_top_level(self) -> list[dict[int, int]]:
        """Returns, for each level, the moves whose highest variable lies at that level, each with its least weight."""
        by_top: list[dict[int, int]] = [{} for _ in self.order]
        level_of = {variable: level for level, variable in enumerate(self.order)}
        for guard, effects, cost in self._cases():
            self.tick()
            top = max((level_of[variable] for variable in (*guard, *effects)), default=-1)
            number = _END
            for level, variable in enumerate(self.order[: top + 1]):
                olds = sorted(self._allowed(guard, level))
                news = _new_values(variable, olds, guard, effects)
                step = _Step(tuple(zip(olds, news, strict=True)), number)
                number = self._step_numbers.setdefault(step, len(self.steps))
                if number == len(self.steps):
                    self.steps.append(step)
            if number != _END:
                weight = self._weight(cost)
                by_top[top][number] = min(weight, by_top[top].get(number, weight))
        return by_top

    def _branches(self, step: int, before: int | None, after: int) -> list[tuple[int, int, int, int]]:
        """Returns the ways through this level after which the move can end at a finite potential.

        Each is an old value of the level's variable, the greatest drop with that value, and the children of the nodes
        `before` and `after`.
        """
        changes, rest = self.steps[step]
        branches = []
        for old, new in changes:
            old_edge = None if before is None else self.edges[before][old]
            new_edge = self.edges[after][new]
            if new_edge is None:
                continue
            drop = self._drop(rest, None if old_edge is None else old_edge[1], new_edge[1])
            if drop is not None:
                assert old_edge is not None  # or `_drop` would have refuted the potential
                branches.append((old, old_edge[0] - new_edge[0] + drop, old_edge[1], new_edge[1]))
        return branches

    def _drop(self, step: int, before: int | None, after: int) -> int | None:
        """Returns the most that a move lowers the potential, counting the step's level and those below it.

        The path of the old state has reached the node `before`, which is None if that path is already infinite. The
        path of the new state has reached `after`. The result is None if the move never ends at a finite potential.
        """
        if step == _END:
            require(before is not None, "A move leads from an infinite potential to a finite one.")
            return 0
        key = step, before, after
        if key not in self._drops:
            self.tick()
            self._drops[key] = max([drop for _, drop, _, _ in self._branches(step, before, after)], default=None)
        return self._drops[key]

    def _steepest(self, step: int, before: int, after: int) -> StateSet:
        """Returns the states in which the move lowers the potential by the full amount that `_drop` gives."""
        if step == _END:
            return _LEAF
        key = step, before, after
        if key not in self._steepest_sets:
            children: list[StateSet] = [None] * len(self.edges[before])
            for old, drop, old_child, new_child in self._branches(step, before, after):
                if drop == self._drop(step, before, after):
                    children[old] = self._steepest(self.steps[step].rest, old_child, new_child)
            self._steepest_sets[key] = self._set(children)
        return self._steepest_sets[key]

    def _set(self, children: list[StateSet]) -> StateSet:
        """Returns the set that has these subsets of the levels below, one for each value of its variable."""
        self.tick()
        if all(child is None for child in children):
            return None
        number = self._set_numbers.setdefault(tuple(children), len(self._sets))
        if number == len(self._sets):
            self._sets.append(tuple(children))
        return number

    def _minus(self, states: StateSet, removed: StateSet) -> StateSet:
        if removed is None:
            return states
        if states is None or states == removed:
            return None
        if (states, removed) not in self._differences:
            pairs = zip(self._sets[states], self._sets[removed], strict=True)
            self._differences[states, removed] = self._set([self._minus(left, right) for left, right in pairs])
        return self._differences[states, removed]


def _new_values(variable: int, olds: list[int], guard: Guard, effects: Effects) -> list[int]:
    """Returns the variable's new value for each old value, under one case from `Potential._cases`."""
    if variable not in effects:
        return olds
    source, table = effects[variable]
    if source == variable:
        return [table[old] for old in olds]
    index = 0 if source is None else min(guard[source])  # the guard allows the source just one value
    return [table[index]] * len(olds)


def _edge(data: Any, children: range) -> Edge:
    """Reads an edge. The certificate numbers its child within `children`, the nodes of the level below."""
    if data is None:
        return None
    weight, child = array(data, "an edge", 2)
    return integer(weight, "a weight", 0), children.start + integer(child, "a child", 0, len(children))


def _child_at_no_cost(edge: Edge) -> int:
    """Follows an edge on the path of a goal."""
    if edge is None or edge[0] != 0:
        raise Refuted("The potential is not 0 at every goal.")
    return edge[1]
