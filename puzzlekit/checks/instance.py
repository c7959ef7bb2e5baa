"""One puzzle as a certificate states it, and the two checks that follow its states one at a time.

A state gives each variable a value. A *guard* allows a set of values for each of some variables. A rule is a guard and
some effects, and firing a rule is one move. A goal is a state that meets any of the goal guards. Costs are whole
numbers of *units*, of which `scale` make a cost of 1. In a puzzle that has no scale, every move costs 1.

`check_solution` proves that the minimum is at most d. `check_layers` proves that it is at least d, or that there is no
solution.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from puzzlekit.checks.documents import array, integer, malformed, member, require

State = tuple[int, ...]
Guard = dict[int, frozenset[int]]  # variable -> its allowed values
# variable -> (source variable, table). The new value is table[old value of the source], or table[0] with no source.
Effects = dict[int, tuple[int | None, tuple[int, ...]]]

MOST_VARIABLES = 5000
MOST_VALUES = 5000


class Rule(NamedTuple):
    guard: Guard
    effects: Effects
    cost: int


class Instance:
    """The "puzzle" of a certificate, with every variable and value checked to be in range."""

    def __init__(self, data: Any) -> None:
        domains = array(member(data, "domains"), "domains", most=MOST_VARIABLES)
        self.sizes = [integer(size, "a domain's size", 1, MOST_VALUES) for size in domains]
        self._sets: dict[frozenset[int], frozenset[int]] = {}  # equal value sets share one object
        self.start = self.state(member(data, "start"))
        self.goals = [self._guard(goal) for goal in array(member(data, "goals"), "goals")]
        self.has_costs = "scale" in data
        self.scale = integer(data.get("scale", 1), "the scale", 1)
        self.rules = [self._rule(rule) for rule in array(member(data, "rules"), "rules")]

    def state(self, data: Any) -> State:
        """Reads a state from the certificate."""
        values = array(data, "a state", len(self.sizes))
        return tuple([integer(value, "a value", 0, size) for value, size in zip(values, self.sizes, strict=True)])

    def _rule(self, data: Any) -> Rule:
        guard, effects = self._guard(member(data, "if")), self._effects(member(data, "set"))
        if ("cost" in data) != self.has_costs:
            malformed("either the puzzle has a scale and every rule has a cost, or none of them")
        return Rule(guard, effects, integer(data.get("cost", 1), "a cost", 0))

    def _variable(self, data: Any, taken: Any = ()) -> int:
        variable = integer(data, "a variable", 0, len(self.sizes))
        require(variable not in taken, "A rule or goal names one variable twice.")
        return variable

    def _values(self, data: Any, variable: int, length: int | None = None) -> tuple[int, ...]:
        return tuple([integer(value, "a value", 0, self.sizes[variable]) for value in array(data, "values", length)])

    def _guard(self, data: Any) -> Guard:
        guard: Guard = {}
        for condition in array(data, "a guard"):
            variable = self._variable(array(condition, "a condition", 2)[0], guard)
            values = frozenset(self._values(condition[1], variable))
            guard[variable] = self._sets.setdefault(values, values)
        return guard

    def _effects(self, data: Any) -> Effects:
        effects: Effects = {}
        for effect in array(data, "effects"):
            target = self._variable(array(effect, "an effect", 3)[0], effects)
            source = None if effect[1] is None else self._variable(effect[1])
            table_length = 1 if source is None else self.sizes[source]
            effects[target] = source, self._values(effect[2], target, table_length)
        return effects

    def is_goal(self, state: State) -> bool:
        return any(meets(state, goal) for goal in self.goals)

    def same_as(self, other: "Instance") -> bool:
        """Whether both have the same domains, start, goals and rules. The order of goals and rules is ignored."""

        def parts(instance: Instance) -> object:
            rules = {
                (frozenset(rule.guard.items()), frozenset(rule.effects.items()), rule.cost) for rule in instance.rules
            }
            goals = {frozenset(goal.items()) for goal in instance.goals}
            return instance.sizes, instance.start, goals, rules, instance.scale

        return parts(self) == parts(other)


def meets(state: State, guard: Guard) -> bool:
    return all(state[variable] in values for variable, values in guard.items())


def after(state: State, effects: Effects) -> State:
    """Returns the state after the effects, which all read the old state."""
    result = list(state)
    for target, (source, table) in effects.items():
        result[target] = table[0 if source is None else state[source]]
    return tuple(result)


def check_solution(instance: Instance, data: Any, distance: int, tick: Callable[[], None]) -> None:
    """Checks the upper bound: `data` lists rules by index, which lead from the start to a goal at this cost."""
    state = instance.start
    total = 0
    for number, rule in enumerate(array(data, "the solution"), 1):
        tick()
        guard, effects, cost = instance.rules[integer(rule, "a rule's number", 0, len(instance.rules))]
        require(meets(state, guard), f"Move {number} of the solution is illegal.")
        state = after(state, effects)
        total += cost
    require(total == distance, "The solution does not cost what the claim says.")
    require(instance.is_goal(state), "The solution does not end at a goal.")


def _depths(instance: Instance, evidence: Any, distance: int | None) -> dict[State, int]:
    """Reads the depth of each listed state. Without costs, that is the index of its layer."""
    layers = array(member(evidence, "layers"), "layers")
    if instance.has_costs:
        depths = [integer(depth, "a depth", 0) for depth in array(member(evidence, "depths"), "depths", len(layers))]
    else:
        require(distance is None or len(layers) == distance, "The number of layers differs from the claimed minimum.")
        depths = list(range(len(layers)))
    pairs = zip(depths, layers, strict=True)
    return {instance.state(state): depth for depth, layer in pairs for state in array(layer, "a layer")}


def check_layers(instance: Instance, evidence: Any, distance: int | None, tick: Callable[[], None]) -> None:
    """Checks the lower bound. The evidence lists states in layers, each with a *depth*. None of them may be a goal.

    For a `distance` d, the start has depth 0. A move of cost c from depth i, where i + c < d, leads to a listed state
    of depth i + c or less. By induction, every state that the start reaches for less than d is listed. So no goal is
    that near.

    For a `distance` of None, the listed states include the start and are closed under moves. So no goal is reachable.
    """
    depths = _depths(instance, evidence, distance)
    require(distance == 0 or depths.get(instance.start) == 0, "The start is not in the first layer.")
    allowing: dict[tuple[int, int], int] = {}  # (variable, value) -> a bit for each rule whose guard allows that

    def enabled_rules(state: State) -> Iterator[Rule]:
        enabled = (1 << len(instance.rules)) - 1
        for fact in enumerate(state):
            if fact not in allowing:
                variable, value = fact
                allowing[fact] = sum(
                    1 << number
                    for number, (guard, _, _) in enumerate(instance.rules)
                    if variable not in guard or value in guard[variable]
                )
            enabled &= allowing[fact]
        while enabled:
            number = enabled.bit_length() - 1
            yield instance.rules[number]
            enabled ^= 1 << number

    for state, depth in depths.items():
        tick()
        require(not instance.is_goal(state), "A goal is among the listed states.")
        for _, effects, cost in enabled_rules(state):
            if distance is None or depth + cost < distance:
                successor = after(state, effects)
                require(successor in depths, "A move leads out of the listed states.")
                require(distance is None or depths[successor] <= depth + cost, "A move skips a layer.")
