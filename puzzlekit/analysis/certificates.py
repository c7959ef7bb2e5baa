"""Writes certificates."""

import json
import os
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from puzzlekit.checks.documents import FORMAT, LARGEST_FILE, Refuted
from puzzlekit.checks.instance import Instance
from puzzlekit.checks.minimum import check_minimum
from puzzlekit.engines.job import Job
from puzzlekit.engines.symbolic.function import DistanceFunction
from puzzlekit.engines.symbolic.saturation import descend, to_goal
from puzzlekit.engines.symbolic.sets import LEAF
from puzzlekit.model.breadth_first import BreadthFirst, path_to
from puzzlekit.model.errors import EngineDeclined, InternalError
from puzzlekit.model.files import write_atomically
from puzzlekit.model.rules import CONSTANT, Code, Guard, RuleSet, holds, members

MOST_LISTED_VALUES = 20_000_000  # states times variables, in a certificate that lists states
MOST_LISTED_STATES = 1_200_000
SYMBOLIC_OPERATIONS = 5e6  # that it may take, where that engine has not already answered
_LONGEST_SOLUTION = 1_000_000
_SMALL_DIAGRAM = 20_000  # nodes, up to which the upper bound is quicker to check without a solution


class TooLarge(Exception):
    """The answer stands, but its evidence would not fit."""


def certified_rules(job: Job) -> RuleSet:
    try:
        if job.rules().goals is None:
            raise EngineDeclined(f"its {job.rules().why_no_goals}")
    except EngineDeclined as obstacle:
        raise EngineDeclined(f"A certificate states rules as data, and {job.task.name} has none: {obstacle}.") from None
    return job.rules()


def written_instance(job: Job) -> dict[str, Any]:
    rules, lists = certified_rules(job), dict[tuple[int, int], list[Any]]()

    def guard(conditions: Guard) -> list[Any]:
        return [
            lists.get(item) or lists.setdefault(item, [item[0], [*members(item[1])]]) for item in conditions.items()
        ]

    return {
        "domains": list(rules.sizes),
        "start": list(rules.encode(job.task.start)),
        "goals": list(map(guard, rules.goals or ())),
        "rules": [
            {"if": guard(when), "set": [[t, None if s == CONSTANT else s, list(table)] for t, s, table in effects]}
            for when, effects in rules.rules
        ],
    }


def minimum_certificate(job: Job, minimum: int | None) -> dict[str, Any]:
    """Evidence for an answer, already checked."""
    rules = certified_rules(job)
    start = rules.encode(job.task.start)
    try:
        evidence: dict[str, Any] = {"potential": _written_potential(to_goal(job, SYMBOLIC_OPERATIONS))}
    except EngineDeclined:
        evidence = _listed_layers(job, rules, start)
    else:
        nodes = sum(map(len, evidence["potential"]["levels"]))
        if minimum is not None and minimum <= _LONGEST_SOLUTION and (nodes > _SMALL_DIAGRAM or minimum < nodes):
            evidence["solution"] = _rule_numbers(rules, descend(job, start))
    claim = {"minimum": "unsolvable" if minimum is None else minimum}
    document = {"kind": "minimum", "claim": claim, "puzzle": written_instance(job), "evidence": evidence}
    try:
        check_minimum(document, Instance(document["puzzle"]), job.budget.tick)
    except Refuted as failure:
        raise InternalError(f"The answer {claim['minimum']} fails its own certificate: {failure}") from None
    return document


def _written_potential(function: DistanceFunction) -> dict[str, Any]:
    numbers, levels = {LEAF: 0}, []
    for nodes in function.store.levels(function.root):
        levels.append([[edge and [edge[0], numbers[edge[1]]] for edge in function.store.edges[node]] for node in nodes])
        numbers = {node: number for number, node in enumerate(nodes)}
    root = function.root and [function.root[0], 0]
    return {"order": list(function.order), "levels": levels or [[] for _ in function.order], "root": root}


def _rule_numbers(rules: RuleSet, codes: Any) -> list[int]:
    return [
        next(number for number in rules.enabled(code) if rules.rules[number].fire(code) == after)
        for code, after in pairwise(codes)
    ]


def _listed_layers(job: Job, rules: RuleSet, start: Code) -> dict[str, Any]:
    """Breadth-first search, keeping every layer short of the goal's."""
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
            raise TooLarge(f"its decision diagram grows too fast, and it has over {most:,} states to list")
    return {"layers": layers}


def write_certificate(path: "str | os.PathLike[str]", document: dict[str, Any]) -> None:
    """One key a line, so that the claim can be read at the top. The file is replaced whole, or not at all."""
    parts = ({"format": FORMAT, "version": 1} | document).items()
    text = "{\n" + ",\n".join(f'"{key}": {json.dumps(value, separators=(",", ":"))}' for key, value in parts) + "\n}\n"
    if len(text) > LARGEST_FILE:
        raise TooLarge(f"its certificate would exceed {LARGEST_FILE >> 20} MiB")
    write_atomically(path, text.encode())
