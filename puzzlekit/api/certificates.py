"""Writes certificates of a minimum. The format is in docs/certificates.md.

The evidence is a *potential*, which is a decision diagram of every state's distance to a goal. If that diagram grows
too large, the evidence is the layers of a uniform-cost search instead.
"""

import json
import os
from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from heapq import heappop, heappush
from itertools import pairwise, starmap
from typing import Any

from puzzlekit.checks.documents import FORMAT, LARGEST_FILE, MOST_DIGITS, PLAIN_VERSION, VERSION, Refuted
from puzzlekit.checks.instance import Instance
from puzzlekit.checks.minimum import check_minimum
from puzzlekit.model.costs import same_cost
from puzzlekit.model.puzzle import State
from puzzlekit.rules.decision_diagrams import LEAF
from puzzlekit.rules.rule_set import CONSTANT, Code, Cost, Effect, Guard, Rule, RuleSet, members
from puzzlekit.search.job import Job
from puzzlekit.search.symbolic.distance_function import DistanceFunction
from puzzlekit.search.symbolic.saturation import descend, route_weights, to_goal
from puzzlekit.support.errors import EngineDeclined, InternalError
from puzzlekit.support.files import write_atomically

MOST_LISTED_VALUES = 20_000_000  # states times variables, in a certificate that lists states
MOST_LISTED_STATES = 1_200_000
SYMBOLIC_OPERATIONS = 5e6  # that building a potential may take, unless the symbolic engine has built it already
_LONGEST_SOLUTION = 1_000_000  # moves, that a certificate with a potential may list
_SMALL_DIAGRAM = 20_000  # nodes, up to which the upper bound is quicker to check without a solution
_TOO_LONG = 10**MOST_DIGITS


class CertificateTooLarge(Exception):
    """The answer stands, but its evidence would not fit."""


def certified_rules(job: Job) -> RuleSet:
    """The puzzle's rules. Raises EngineDeclined unless there are rules that include the goals."""
    try:
        if job.rules().goals is None:
            raise EngineDeclined(f"its {job.rules().why_no_goals}")
    except EngineDeclined as obstacle:
        raise EngineDeclined(f"A certificate states rules as data, and {job.task.name} has none: {obstacle}.") from None
    return job.rules()


def written_instance(rules: RuleSet, start: State) -> dict[str, Any]:
    """The `puzzle` of a certificate."""

    @cache  # a condition recurs in many rules, which then share one list
    def condition(variable: int, mask: int) -> list[Any]:
        return [variable, list(members(mask))]

    def written_guard(guard: Guard) -> list[Any]:
        return list(starmap(condition, guard.items()))

    def written_effect(effect: Effect) -> list[Any]:
        return [effect.target, None if effect.source == CONSTANT else effect.source, list(effect.table)]

    def written_rule(rule: Rule) -> dict[str, Any]:
        written: dict[str, Any] = {"if": written_guard(rule.guard), "set": list(map(written_effect, rule.effects))}
        if rules.has_costs:
            written["cost"] = _within_digits(_in_units(rules, rule.cost))
        return written

    scale = {"scale": _within_digits(rules.cost_scale)} if rules.has_costs else {}
    return {
        **scale,
        "domains": list(rules.sizes),
        "start": list(rules.encode(start)),
        "goals": list(map(written_guard, rules.goals or ())),
        "rules": list(map(written_rule, rules.rules)),
    }


def _in_units(rules: RuleSet, cost: Cost) -> int:
    return int(cost * rules.cost_scale)


def _within_digits(number: int) -> int:
    if number >= _TOO_LONG:
        raise CertificateTooLarge(f"its exact costs need numbers of over {MOST_DIGITS:,} digits")
    return number


def minimum_certificate(job: Job, minimum: float | None) -> dict[str, Any]:
    """The certificate of this minimum, or of "unsolvable" for None. It has passed the checker.

    It claims the exact sum of the rules' costs, which a minimum that is a float only approximates.
    """
    rules = certified_rules(job)
    puzzle = written_instance(rules, job.task.start)
    start = rules.encode(job.task.start)
    try:
        exact, evidence = _by_potential(job, rules, start)
    except EngineDeclined:
        exact, evidence = _by_layers(job, rules, start)
    if not _is_same_minimum(minimum, None if exact is None else rules.total(exact)):
        raise InternalError(f"The answer {minimum} differs from that of its own certificate, which is {exact}.")
    document = {
        "version": VERSION if rules.has_costs else PLAIN_VERSION,
        "kind": "minimum",
        "claim": {"minimum": _written_minimum(exact)},
        "puzzle": puzzle,
        "evidence": evidence,
    }
    try:
        check_minimum(document, Instance(puzzle), job.budget.tick)
    except Refuted as failure:
        raise InternalError(f"The answer {minimum} fails its own certificate: {failure}") from None
    return document


def _is_same_minimum(found: float | None, certified: float | None) -> bool:
    if found is None or certified is None:
        return found is certified
    return found == certified or same_cost(found, certified)  # the first for a total that has been rounded


def _written_minimum(minimum: Cost | None) -> Any:
    if minimum is None:
        return "unsolvable"
    numerator = _within_digits(minimum.numerator)
    return numerator if minimum.denominator == 1 else [numerator, minimum.denominator]


def _by_potential(job: Job, rules: RuleSet, start: Code) -> tuple[Cost | None, dict[str, Any]]:
    """The minimum, and a potential as evidence. Raises EngineDeclined if its diagram grows too fast."""
    function = to_goal(job, max_operations=SYMBOLIC_OPERATIONS)
    evidence: dict[str, Any] = {"potential": _written_potential(function)}
    weight = function(start)
    if weight is None:
        return None, evidence
    weights = route_weights(job)
    length = weights.length(weight)
    nodes = sum(map(len, evidence["potential"]["levels"]))
    if length <= _LONGEST_SOLUTION and (nodes > _SMALL_DIAGRAM or length < nodes):
        evidence["solution"] = _rule_numbers(rules, descend(job, start))
    return weights.cost(weight), evidence


def _written_potential(function: DistanceFunction) -> dict[str, Any]:
    numbers = {LEAF: 0}  # the index of each node of the level below

    def written_edge(edge: tuple[int, int] | None) -> list[int] | None:
        return None if edge is None else [_within_digits(edge[0]), numbers[edge[1]]]

    levels = []
    for nodes in function.store.levels(function.root):
        levels.append([list(map(written_edge, function.store.edges[node])) for node in nodes])
        numbers = {node: number for number, node in enumerate(nodes)}
    root = None if function.root is None else [function.root[0], 0]
    return {"order": list(function.order), "levels": levels or [[] for _ in function.order], "root": root}


def _rule_numbers(rules: RuleSet, codes: Iterable[Code]) -> list[int]:
    """For each step along a path, the index of a cheapest rule that makes it."""
    return [rules.cheapest_rule(code, after) for code, after in pairwise(codes)]


def _by_layers(job: Job, rules: RuleSet, start: Code) -> tuple[Cost | None, dict[str, Any]]:
    """The minimum, and evidence that lists the states before the goal, in layers of equal cost.

    Raises CertificateTooLarge.
    """
    most = min(MOST_LISTED_STATES, MOST_LISTED_VALUES // max(len(start), 1))
    costs = [_in_units(rules, rule.cost) for rule in rules.rules]
    arrivals: dict[Code, tuple[int, Code | None]] = {start: (0, None)}  # the least depth so far, and the parent there
    waiting = {0: [start]}  # by depth. A free move opens its own depth again.
    waiting_depths = [0]  # a heap
    layers: list[list[list[int]]] = []
    depths: list[int] = []
    evidence: dict[str, Any] = {"layers": layers, "depths": depths} if rules.has_costs else {"layers": layers}

    def expand(code: Code, depth: int) -> None:
        for number in rules.enabled(code):
            after, deeper = rules.rules[number].fire(code), depth + costs[number]
            if after not in arrivals or deeper < arrivals[after][0]:
                arrivals[after] = deeper, code
                if deeper not in waiting:
                    waiting[deeper] = []
                    heappush(waiting_depths, deeper)
                waiting[deeper].append(after)

    def path_to(code: Code) -> list[Code]:
        path = [code]
        while (parent := arrivals[path[-1]][1]) is not None:
            path.append(parent)
        return path[::-1]

    while waiting_depths:
        depth = heappop(waiting_depths)
        layer = [code for code in waiting.pop(depth) if arrivals[code][0] == depth]
        for code in layer:
            if rules.is_goal(code):
                return Fraction(depth, rules.cost_scale), evidence | {"solution": _rule_numbers(rules, path_to(code))}
        layers.append(list(map(list, layer)))
        depths.append(_within_digits(depth))
        for code in layer:
            job.budget.tick()
            expand(code, depth)
            if len(arrivals) > most:
                raise CertificateTooLarge(
                    f"its decision diagram grows too fast, and it has over {most:,} states to list"
                )
    return None, evidence


def write_certificate(path: "str | os.PathLike[str]", document: dict[str, Any]) -> None:
    """Replace the file atomically. Each key gets a line, so that the claim can be read at the top."""
    parts = ({"format": FORMAT} | document).items()
    text = "{\n" + ",\n".join(f'"{key}": {json.dumps(value, separators=(",", ":"))}' for key, value in parts) + "\n}\n"
    if len(text) > LARGEST_FILE:
        raise CertificateTooLarge(f"its certificate would exceed {LARGEST_FILE >> 20} MiB")
    write_atomically(path, text.encode())
