"""States a puzzle as a STRIPS planning task with no negative conditions, so that any planner accepts it.

From rules, there is a fact for each set of values that some guard tests: `(v3-1-2)` says that variable 3 has the value
1 or 2. An action that assigns a variable adds the facts that hold for the new value, and deletes the variable's others.
From a state graph, there is a fact for each state. The fact `(ready)` always holds, and stands in for an empty
condition.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import networkx as nx

from puzzlekit.model.puzzle import Puzzle
from puzzlekit.notation import plans
from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import CONSTANT, Guard, Rule, members, split
from puzzlekit.search.graph import goals_in, starts_in
from puzzlekit.support.errors import UsageError
from puzzlekit.support.text import brief

MOST_ACTIONS = 50_000
MOST_TOTAL_COST = (1 << 29) - 1  # Fast Downward keeps a path's cost in 30 bits, with a sign
_SOLVED = "solved"


class Action(NamedTuple):
    name: str
    preconditions: Sequence[str]
    adds: Sequence[str]
    deletes: Sequence[str]
    cost: int = 1


class PddlTask(NamedTuple):
    actions: list[Action]
    start: list[str]
    goals: list[list[str]]  # alternatives, each a conjunction of facts
    has_costs: bool = False

    @property
    def needs_finish_action(self) -> bool:
        """STRIPS has one goal. With several, each gets a last action that makes the single fact `(solved)` true."""
        return len(self.goals) != 1


def from_rules(problem: Problem) -> PddlTask | None:
    """The task for a puzzle's rules. None if it needs too many actions, a cost is not whole, or goals are unknown."""
    rules = problem.rules
    if rules.goals is None or rules.cost_scale != 1:
        return None
    # A STRIPS effect is a constant. So a rule that copies a variable is split into a case for each of its values.
    cases: list[Rule] = []
    for rule in rules.rules:
        sources = {effect.source for effect in rule.effects} - {CONSTANT}
        for case in split(rule, sources, rules.sizes):
            problem.tick()
            if len(cases) >= MOST_ACTIONS:
                return None
            if case.effects:
                cases.append(case)
    tested_masks: list[set[int]] = [set() for _ in rules.sizes]  # for each variable, its sets of values as bit masks
    for guard in [*(case.guard for case in cases), *rules.goals]:
        for variable, mask in guard.items():
            tested_masks[variable].add(mask)

    def facts_that_are(truth: bool, values: Iterable[tuple[int, int]]) -> list[str]:
        """The facts about these variables that are true, or false, once the variables have these values."""
        return _facts(
            (variable, mask)
            for variable, value in values
            for mask in tested_masks[variable]
            if bool(mask >> value & 1) == truth
        )

    actions = []
    for number, (guard, effects, _, cost) in enumerate(cases):
        values = [(effect.target, effect.table[0]) for effect in effects]
        name = plans.assignment_action(
            {variable: (_only_value(guard, variable), value) for variable, value in values}, number
        )
        adds, deletes = facts_that_are(True, values), facts_that_are(False, values)
        actions.append(Action(name, _facts(guard.items()), adds, deletes, int(cost)))
    start = facts_that_are(True, enumerate(problem.start))
    return PddlTask(actions, start, [_facts(goal.items()) for goal in rules.goals], rules.has_costs)


def _facts(tests: Iterable[tuple[int, int]]) -> list[str]:
    """The name of the fact for each pair of a variable and a mask of values."""
    return [f"v{variable}-{'-'.join(map(str, members(mask)))}" for variable, mask in sorted(tests)]


def _only_value(guard: Guard, variable: int) -> int | None:
    """The variable's value, if the guard allows exactly one."""
    mask = guard.get(variable, 0)
    return mask.bit_length() - 1 if mask.bit_count() == 1 else None


def from_graph(puzzle: Puzzle, graph: "nx.DiGraph[Any]") -> PddlTask:
    """The task with a fact for each state, and an action for each edge."""
    names = {state: f"s{number}" for number, state in enumerate(graph)}
    actions: list[Action] = []
    for state, after, edge in graph.edges(data=True):
        cost = edge.get("cost", 1)
        if cost != int(cost):
            raise UsageError(f"Planners take whole costs, not {brief(cost)}. Scale the costs up.")
        if state != after:
            name = plans.move_action(puzzle.format_move(edge["move"]), len(actions))
            actions.append(Action(name, [names[state]], [names[after]], [names[state]], int(cost)))
    goals = [[names[state]] for state in goals_in(graph)]
    has_costs = any("cost" in edge for edge in graph.edges.values())
    return PddlTask(actions, [names[start] for start in starts_in(graph)], goals, has_costs)


def greatest_path_cost(graph: "nx.DiGraph[Any]") -> int:
    """The highest cost of a path that an optimal search could meet."""
    reached = nx.multi_source_dijkstra_path_length(graph, starts_in(graph), weight="cost")
    return int(max((reached[state] + cost for state, _, cost in graph.edges(data="cost", default=1)), default=0))


def texts(task: PddlTask) -> tuple[str, str]:
    """The texts of the domain file and of the problem file."""
    if task.needs_finish_action:
        goal = [_SOLVED]
        finishes = [Action(plans.finish_action(number), facts, goal, [], 0) for number, facts in enumerate(task.goals)]
        task = task._replace(actions=task.actions + finishes)
    else:
        (goal,) = task.goals
    return _domain_text(task, goal), _problem_text(task, goal)


def _listed(facts: Iterable[str], template: str = "({})") -> str:
    return "".join(f" {template.format(fact)}" for fact in facts)


def _domain_text(task: PddlTask, goal: list[str]) -> str:
    facts = {"ready", *task.start, *goal}
    for action in task.actions:
        facts.update(action.preconditions, action.adds, action.deletes)
    requirements = ":strips :action-costs" if task.has_costs else ":strips"
    lines = ["(define (domain puzzle)", f"  (:requirements {requirements})", f"  (:predicates{_listed(sorted(facts))})"]
    if task.has_costs:
        lines.append("  (:functions (total-cost) - number)")
    for action in task.actions:
        effects = _listed(action.adds) + _listed(action.deletes, "(not ({}))")
        if task.has_costs:
            effects += f" (increase (total-cost) {action.cost})"
        lines.append(f"  (:action {action.name}")
        lines.append(f"    :parameters () :precondition (and{_listed(action.preconditions or ['ready'])})")
        lines.append(f"    :effect (and{effects}))")
    return "\n".join(lines) + ")\n"


def _problem_text(task: PddlTask, goal: list[str]) -> str:
    initial_cost = " (= (total-cost) 0)" if task.has_costs else ""
    lines = [
        "(define (problem task) (:domain puzzle)",
        f"  (:init (ready){_listed(task.start)}{initial_cost})",
        f"  (:goal (and{_listed(goal or ['ready'])}))",
    ]
    if task.has_costs:
        lines.append("  (:metric minimize (total-cost))")
    return "\n".join(lines) + ")\n"
