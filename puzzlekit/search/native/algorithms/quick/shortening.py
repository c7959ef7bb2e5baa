"""Shortens the job's solution in machine code: it drops needless moves, and searches ever larger neighbourhoods."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from puzzlekit.model.puzzle import State
from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import Code, Rule, RuleSet, holds
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.algorithms.quick import shortening_kernels as kernels
from puzzlekit.search.native.algorithms.quick.common import (
    BEST_FIRST_KERNELS,
    QUOTA,
    open_problem,
    rounded_costs,
    transitions_for,
)
from puzzlekit.search.native.heuristic import queue_kernels
from puzzlekit.search.native.heuristic.bucket_queue import grown_for, new_queue
from puzzlekit.search.native.heuristic.queue_kernels import FOUND, PAUSED
from puzzlekit.search.native.stores.sparse.state_store import StateStore
from puzzlekit.search.shortening import keep_shortening
from puzzlekit.support.arrays import zeros
from puzzlekit.support.errors import EngineDeclined

_LEAST_SIZE = 1 << 12  # states in a neighbourhood
_BYTES_A_STATE = 16  # for its cost, and its entry in the queue
_MOST_MOVES_TO_THIN = 400  # the work grows with the square of the length


def solution(attempt: Attempt) -> None:
    problem = open_problem(attempt, *BEST_FIRST_KERNELS)
    keep_shortening(attempt, partial(_shortened, attempt, problem), _LEAST_SIZE)


def _shortened(attempt: Attempt, problem: Problem, states: Sequence[State], size: int) -> tuple[list[State], bool]:
    rules = problem.rules
    codes = list(map(rules.encode, states))
    moves = _rules_along(rules, codes, attempt.budget.tick)
    if len(codes) <= _MOST_MOVES_TO_THIN and size == _LEAST_SIZE:
        codes = _without_needless_moves(rules, moves, codes, attempt.budget.tick)
    codes, is_whole_space = _cheapest_near(attempt, problem, codes, size)
    return list(map(rules.decode, codes)), is_whole_space


def _rules_along(rules: RuleSet, codes: list[Code], tick: Callable[[], None]) -> list[Rule]:
    """The cheapest rule for each move. Raises EngineDeclined if the rules, being only observed, lack this solution."""
    moves = []
    for code, after in pairwise(codes):
        tick()
        try:
            moves.append(rules.rules[rules.cheapest_rule(code, after)])
        except ValueError:
            raise EngineDeclined("its guessed rules lack a move of the solution") from None
    if not rules.is_goal(codes[-1]):
        raise EngineDeclined("its guessed rules lack the goal of the solution")
    return moves


def _without_needless_moves(
    rules: RuleSet, moves: list[Rule], codes: list[Code], tick: Callable[[], None]
) -> list[Code]:
    """Try to leave out each move, with the later ones that then become illegal. They may lie far apart."""
    position = 0
    while position < len(moves):
        tick()
        rest, path = _legal_part(moves[position + 1 :], codes[position])
        if rules.is_goal(path[-1]):
            moves[position:], codes[position:] = rest, path
        else:
            position += 1
    return codes


def _legal_part(moves: list[Rule], start: Code) -> tuple[list[Rule], list[Code]]:
    """Make each move that is legal when its turn comes. Returns those moves, and the states along them."""
    made, path = [], [start]
    for rule in moves:
        if holds(rule.guard, path[-1]):
            made.append(rule)
            path.append(rule.fire(path[-1]))
    return made, path


def _cheapest_near(attempt: Attempt, problem: Problem, codes: list[Code], size: int) -> tuple[list[Code], bool]:
    """Return the cheapest solution among the `size` states nearest this one, and whether there are no other states."""
    budget, statistics = attempt.budget, attempt.statistics
    transitions, rule_costs = transitions_for(attempt.job, problem), rounded_costs(problem)
    moves, worker, pushes = transitions.moves, transitions.worker(), len(rule_costs)
    seeds = list(dict.fromkeys(codes))
    store = StateStore(transitions, seeds, budget, budget.room() // 2, pushes, _BYTES_A_STATE, keeps_parents=True)
    while kernels.surround(moves, store.raw, worker, len(seeds) + size, QUOTA) == PAUSED:
        budget.tick()
        if store.full:
            store.grow()
    statistics.states += store.count
    statistics.expanded += int(worker.control[kernels.CURSOR])

    costs = zeros(store.count, np.int64)
    costs[0] = 1
    queue = grown_for(new_queue(0), 1, store.most, budget)
    queue_kernels.push(queue, 0, 1)
    outcome = PAUSED
    while outcome == PAUSED:
        budget.tick()
        queue = grown_for(queue, pushes, store.most, budget)
        outcome = kernels.cheapest_within(moves, transitions.goals, rule_costs, store.raw, costs, queue, worker, QUOTA)
    assert outcome == FOUND  # the solution itself lies within its neighbourhood
    numbers = [int(worker.control[kernels.GOAL])]
    while numbers[-1]:
        numbers.append(int(store.raw.parents[numbers[-1]]))
    is_whole_space = worker.control[kernels.CURSOR] == store.count
    return transitions.unpack(store.rows()[numbers[::-1]].ravel()), is_whole_space
