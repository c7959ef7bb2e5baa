"""Writes certificates of a minimum. The format is in docs/certificates.md.

The evidence is a *potential*, which is a decision diagram of every state's distance to a goal. If that diagram grows
too large, the evidence is the layers of a breadth-first search instead.
"""

import json
import os
from collections.abc import Iterable
from functools import cache
from itertools import pairwise, starmap
from typing import Any

from puzzlekit.checks.documents import FORMAT, LARGEST_FILE, VERSION, Refuted
from puzzlekit.checks.instance import Instance
from puzzlekit.checks.minimum import check_minimum
from puzzlekit.model.puzzle import State
from puzzlekit.rules.decision_diagrams import LEAF
from puzzlekit.rules.rule_set import CONSTANT, Code, Effect, Guard, RuleSet, holds, members
from puzzlekit.search.job import Job
from puzzlekit.search.symbolic.distance_function import DistanceFunction
from puzzlekit.search.symbolic.saturation import descend, to_goal
from puzzlekit.support.breadth_first import BreadthFirst, path_to
from puzzlekit.support.errors import EngineDeclined, InternalError
from puzzlekit.support.files import write_atomically

MOST_LISTED_VALUES = 20_000_000  # states times variables, in a certificate that lists states
MOST_LISTED_STATES = 1_200_000
SYMBOLIC_OPERATIONS = 5e6  # that building a potential may take, unless the symbolic engine has built it already
_LONGEST_SOLUTION = 1_000_000  # moves, that a certificate with a potential may list
_SMALL_DIAGRAM = 20_000  # nodes, up to which the upper bound is quicker to check without a solution


class CertificateTooLarge(Exception):
    """The answer stands, but its evidence would not fit."""


def certified_rules(job: Job) -> RuleSet:
    """The puzzle's rules. Raises EngineDeclined unless there are rules that include the goals."""
    try:
        if job.task.has_costs:
            raise EngineDeclined("its moves have costs")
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

    return {
        "domains": list(rules.sizes),
        "start": list(rules.encode(start)),
        "goals": list(map(written_guard, rules.goals or ())),
        "rules": [
            {"if": written_guard(rule.guard), "set": list(map(written_effect, rule.effects))} for rule in rules.rules
        ],
    }


def minimum_certificate(job: Job, minimum: int | None) -> dict[str, Any]:
    """The certificate of this minimum, or of "unsolvable" for None. It has passed the checker."""
    rules = certified_rules(job)
    start = rules.encode(job.task.start)
    try:
        evidence: dict[str, Any] = {"potential": _written_potential(to_goal(job, max_operations=SYMBOLIC_OPERATIONS))}
    except EngineDeclined:
        evidence = _listed_layers(job, rules, start)
    else:
        nodes = sum(map(len, evidence["potential"]["levels"]))
        if minimum is not None and minimum <= _LONGEST_SOLUTION and (nodes > _SMALL_DIAGRAM or minimum < nodes):
            evidence["solution"] = _rule_numbers(rules, descend(job, start))
    claim = {"minimum": "unsolvable" if minimum is None else minimum}
    puzzle = written_instance(rules, job.task.start)
    document = {"kind": "minimum", "claim": claim, "puzzle": puzzle, "evidence": evidence}
    try:
        check_minimum(document, Instance(puzzle), job.budget.tick)
    except Refuted as failure:
        raise InternalError(f"The answer {claim['minimum']} fails its own certificate: {failure}") from None
    return document


def _written_potential(function: DistanceFunction) -> dict[str, Any]:
    numbers = {LEAF: 0}  # the index of each node of the level below

    def written_edge(edge: tuple[int, int] | None) -> list[int] | None:
        return None if edge is None else [edge[0], numbers[edge[1]]]

    levels = []
    for nodes in function.store.levels(function.root):
        levels.append([list(map(written_edge, function.store.edges[node])) for node in nodes])
        numbers = {node: number for number, node in enumerate(nodes)}
    root = None if function.root is None else [function.root[0], 0]
    return {"order": list(function.order), "levels": levels or [[] for _ in function.order], "root": root}


def _rule_numbers(rules: RuleSet, codes: Any) -> list[int]:
    """For each step along a path, the index of a rule that makes it."""
    return [
        next(number for number in rules.enabled(code) if rules.rules[number].fire(code) == after)
        for code, after in pairwise(codes)
    ]


def _listed_layers(job: Job, rules: RuleSet, start: Code) -> dict[str, Any]:
    """Evidence that lists each layer of a breadth-first search before the goal's. Raises TooLarge."""
    most = min(MOST_LISTED_STATES, MOST_LISTED_VALUES // max(len(start), 1))
    layers: list[list[list[int]]] = []

    def successors(code: Code) -> Iterable[tuple[int, Code]]:
        job.budget.tick()
        return enumerate(rules.successors(code))

    search = BreadthFirst([start], successors)
    while search.layer:
        for code in search.layer:
            if any(holds(guard, code) for guard in rules.goals or ()):
                return {"layers": layers, "solution": _rule_numbers(rules, path_to(code, search.parents))}
        layers.append(list(map(list, search.layer)))
        if any(len(search.parents) > most for _ in search.deepen()):
            raise CertificateTooLarge(f"its decision diagram grows too fast, and it has over {most:,} states to list")
    return {"layers": layers}


def write_certificate(path: "str | os.PathLike[str]", document: dict[str, Any]) -> None:
    """Replace the file atomically. Each key gets a line, so that the claim can be read at the top."""
    parts = ({"format": FORMAT, "version": VERSION} | document).items()
    text = "{\n" + ",\n".join(f'"{key}": {json.dumps(value, separators=(",", ":"))}' for key, value in parts) + "\n}\n"
    if len(text) > LARGEST_FILE:
        raise CertificateTooLarge(f"its certificate would exceed {LARGEST_FILE >> 20} MiB")
    write_atomically(path, text.encode())
