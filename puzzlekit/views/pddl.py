"""A puzzle as a STRIPS planning task, with no negation, so that any planner takes it.

`(v3-1-2)` says that variable 3 has value 1 or 2. There is such a fact for each set of values that a rule tests.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import networkx as nx

from puzzlekit.engines.graph import goals_in
from puzzlekit.engines.structure.problem import Problem
from puzzlekit.model.errors import UsageError
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.rules import CONSTANT, Guard, Rule, members, split
from puzzlekit.model.text import brief
from puzzlekit.notation import plans

MOST_ACTIONS = 50_000
MOST_TOTAL_COST = (1 << 29) - 1  # Fast Downward keeps a path's cost in 30 bits, with a sign
_SOLVED = "solved"


class Action(NamedTuple):
    name: str
    needs: Sequence[str]
    adds: Sequence[str]
    deletes: Sequence[str]
    cost: int = 1


class Task(NamedTuple):
    actions: list[Action]
    start: list[str]
    goals: list[list[str]]  # any of them will do
    costs: bool = False

    @property
    def extra_step(self) -> bool:
        """STRIPS has one goal, so several need a last action that notices any of them."""
        return len(self.goals) != 1


def from_rules(problem: Problem) -> Task | None:
    """None if the actions are too many, or the goals do not trace."""
    rules, cases = problem.rules, list[Rule]()
    if rules.goals is None:
        return None
    for rule in rules.rules:
        for case in split(rule, {e.source for e in rule.effects} - {CONSTANT}, rules.sizes):
            problem.tick()
            if len(cases) >= MOST_ACTIONS:
                return None
            if case.effects:
                cases.append(case)
    tested: list[set[int]] = [set() for _ in rules.sizes]
    for guard in [*(case.guard for case in cases), *rules.goals]:
        for variable, mask in guard.items():
            tested[variable].add(mask)

    def facts(pairs: Iterable[tuple[int, int]]) -> list[str]:
        return [f"v{variable}-{'-'.join(map(str, members(mask)))}" for variable, mask in sorted(pairs)]

    def holding(values: Iterable[tuple[int, int]], true: bool = True) -> list[str]:
        return facts((v, mask) for v, value in values for mask in tested[v] if bool(mask >> value & 1) == true)

    def pinned(guard: Guard, variable: int) -> int | None:
        return mask.bit_length() - 1 if (mask := guard.get(variable, 0)).bit_count() == 1 else None

    actions = []
    for number, (guard, effects, *_) in enumerate(cases):
        values = [(effect.target, effect.table[0]) for effect in effects]
        name = plans.setting({variable: (pinned(guard, variable), value) for variable, value in values}, number)
        actions.append(Action(name, facts(guard.items()), holding(values), holding(values, False)))
    return Task(actions, holding(enumerate(problem.start)), [facts(goal.items()) for goal in rules.goals])


def from_graph(puzzle: Puzzle, graph: "nx.DiGraph[Any]") -> Task:
    """A fact for each state, and an action for each edge."""
    names, actions = {state: f"s{number}" for number, state in enumerate(graph)}, list[Action]()
    for state, after, edge in graph.edges(data=True):
        if (cost := edge.get("cost", 1)) != int(cost):
            raise UsageError(f"Planners take whole costs, not {brief(cost)}. Scale the costs up.")
        if state != after:
            name = plans.playing(puzzle.format_move(edge["move"]), len(actions))
            actions.append(Action(name, [names[state]], [names[after]], [names[state]], int(cost)))
    goals = [[names[state]] for state in goals_in(graph)]
    return Task(actions, [names[graph.graph["start"]]], goals, any("cost" in edge for edge in graph.edges.values()))


def greatest_total(graph: "nx.DiGraph[Any]") -> int:
    """The highest cost of a path that an optimal search could meet."""
    reached = nx.single_source_dijkstra_path_length(graph, graph.graph["start"], weight="cost")
    return int(max((reached[state] + cost for state, _, cost in graph.edges(data="cost", default=1)), default=0))


def texts(task: Task) -> tuple[str, str]:
    """The domain and the problem."""
    actions, goal = task.actions, [_SOLVED] if task.extra_step else task.goals[0]
    if task.extra_step:
        actions = actions + [Action(plans.finishing(k), needs, goal, [], 0) for k, needs in enumerate(task.goals)]
    used = {"ready", *task.start, *goal, *(fact for action in actions for part in action[1:4] for fact in part)}

    def listed(facts: Iterable[str], form: str = "({})") -> str:
        return "".join(f" {form.format(fact)}" for fact in facts)

    domain = ["(define (domain puzzle)", f"  (:requirements :strips{' :action-costs' * task.costs})"]
    domain += [f"  (:predicates{listed(sorted(used))})", *["  (:functions (total-cost) - number)"] * task.costs]
    for name, needs, adds, deletes, cost in actions:
        price = f" (increase (total-cost) {cost})" * task.costs
        domain += [f"  (:action {name}", f"    :parameters () :precondition (and{listed(needs or ['ready'])})"]
        domain.append(f"    :effect (and{listed(adds)}{listed(deletes, '(not ({}))')}{price}))")
    problem = ["(define (problem task) (:domain puzzle)"]
    problem.append(f"  (:init (ready){listed(task.start)}{' (= (total-cost) 0)' * task.costs})")
    problem += [f"  (:goal (and{listed(goal or ['ready'])}))", *["  (:metric minimize (total-cost))"] * task.costs]
    return "\n".join(domain) + ")\n", "\n".join(problem) + ")\n"
