"""Beam search in machine code, with ever wider beams.

Where the rules can be reversed, a second thread runs a second beam, from the goal to the start.
The last beams before a deadline change their width as they go, so that they end just in time.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from math import ceil, inf
from time import perf_counter
from typing import NamedTuple

import numpy as np

from puzzlekit.rules.problem import Problem
from puzzlekit.rules.rule_set import Code, RuleSet, guard_of
from puzzlekit.search.method import Attempt
from puzzlekit.search.native.algorithms.quick import beam_kernels as kernels
from puzzlekit.search.native.algorithms.quick.common import QUOTA, offer, open_problem, transitions_for
from puzzlekit.search.native.algorithms.quick.fact_flow import FactFlow
from puzzlekit.search.native.algorithms.quick.scores import Ranking, ranking_for
from puzzlekit.search.native.heuristic.queue_kernels import FOUND, PAUSED
from puzzlekit.search.native.packed.transitions import RuleTransitions
from puzzlekit.search.native.runtime.threads import thread_pool
from puzzlekit.support.arrays import zeros
from puzzlekit.support.errors import EngineDeclined
from puzzlekit.support.limits.budget import Budget

_FIRST_WIDTH = 64
_GROWTH = 6  # of the width, from one round to the next
_SPARE_CANDIDATES = 1024  # so that a narrow beam does not lose its new candidates to those that it has seen
_MOST_GOALS = 64  # of which the nearest is chosen
_LEAST_PATIENCE = 100  # layers
_DETOUR = 10  # a beam gives up at this many times the sum of the start's distances, plus its patience
_USED_TIME = 0.94  # the part of the remaining time that the last round plans for
_TIMED_SECONDS = 0.15  # after which the speed of the last round is known


class _Direction(NamedTuple):
    rules: RuleSet
    transitions: RuleTransitions
    start: Code
    ranking: Ranking
    is_backward: bool


def solution(attempt: Attempt) -> None:
    problem = open_problem(attempt, "quick")
    budget = attempt.budget
    flow = FactFlow(problem.rules, problem.start, budget.tick)
    directions = [_forward(attempt, problem, flow)]
    width = _FIRST_WIDTH
    _run_round(attempt, problem, directions, width)
    with suppress(EngineDeclined):
        directions.append(_backward(attempt, problem))
    seconds = 0.0
    while True:
        width *= _GROWTH
        expected_moves = attempt.best.length if attempt.best else 0
        is_last = expected_moves and _GROWTH * (_GROWTH + 1) * seconds > budget.seconds_left
        began = perf_counter()
        if is_last:
            width = ceil(width * budget.seconds_left / (_GROWTH * seconds))
            directions = directions[: budget.threads]
        if not _run_round(attempt, problem, directions, width, expected_moves if is_last else 0) or is_last:
            return
        seconds = perf_counter() - began


def _forward(attempt: Attempt, problem: Problem, flow: FactFlow) -> _Direction:
    """The scores lead to the goal that seems nearest, but a beam stops at any goal."""
    start_facts = flow.facts_of(problem.start)
    goals = (problem.rules.goals or ())[:_MOST_GOALS]
    nearest = min(goals, key=lambda goal: sum(map(flow.distances(goal).__getitem__, start_facts)))
    transitions = transitions_for(attempt.job, problem)
    ranking = ranking_for(flow, transitions.packing, problem.start, nearest, attempt.budget.tick)
    return _Direction(problem.rules, transitions, problem.start, ranking, is_backward=False)


def _backward(attempt: Attempt, problem: Problem) -> _Direction:
    if not problem.rules.is_light or problem.obstacle_to_reversing or len(problem.goals or ()) != 1:
        raise EngineDeclined("it has no one goal to go back from")
    assert problem.goals and problem.rules.reversed
    rules, goal, target, budget = problem.rules.reversed, problem.goals[0], guard_of(problem.start), attempt.budget
    transitions = RuleTransitions(rules, [target], budget)
    ranking = ranking_for(FactFlow(rules, goal, budget.tick), transitions.packing, goal, target, budget.tick)
    return _Direction(rules, transitions, goal, ranking, is_backward=True)


def _run_round(
    attempt: Attempt, problem: Problem, directions: Sequence[_Direction], width: int, expected_moves: int = 0
) -> bool:
    """Run a beam in each direction, and offer their solutions. Returns whether wider beams could do better.

    With `expected_moves`, the width is only a guess at what fits in the remaining time.
    """
    budget, statistics = attempt.budget, attempt.statistics
    most_moves = attempt.best.length if attempt.best and not problem.rules.has_costs else inf
    room = budget.room() // (2 * len(directions))
    beams = [_Beam(direction, 2 * width if expected_moves else width, most_moves, room) for direction in directions]
    was_crowded = False
    running = beams.copy()
    with thread_pool(min(budget.threads, len(beams))) as in_parallel:
        while running:
            budget.tick()
            for beam in running:
                beam.set_width(beam.width_in_time(budget, expected_moves) or width)
            outcomes = in_parallel(partial(_advance, running))
            for beam, outcome in zip(running.copy(), outcomes, strict=False):
                expanded, generated = beam.take_counts()
                statistics.states = statistics.expanded = statistics.expanded + expanded
                statistics.add_generated(generated)
                if outcome == FOUND:
                    offer(attempt, problem, beam.path())
                if outcome != PAUSED:
                    running.remove(beam)
                    was_crowded |= beam.capacity >= width and beam.widest_layer >= width
    return was_crowded


def _advance(beams: Sequence["_Beam"], thread: int) -> int:
    return beams[thread].advance() if thread < len(beams) else PAUSED


class _Beam:
    """One beam search. Its `capacity` is the wanted width, or as much of that as fits in `room` bytes."""

    def __init__(self, direction: _Direction, width: int, most_moves: float, room: int) -> None:
        self._direction = direction
        transitions, ranking = direction.transitions, direction.ranking
        words, rules = transitions.width, transitions.most_successors
        patience = _LEAST_PATIENCE + len(direction.start)
        last_depth = int(min(most_moves, _DETOUR * ranking.moves + patience))
        bytes_a_state = 4 * last_depth + 40 * words + 140
        self.capacity = capacity = max(min(width, room // bytes_a_state, (1 << 32) // rules - 1), 1)
        candidates = 4 * capacity + 2 * rules + _SPARE_CANDIDATES
        self._raw = raw = kernels.Beam(
            layer=kernels.States(zeros(capacity * words), zeros(capacity, np.int64)),
            candidates=kernels.States(zeros(candidates * words), zeros(candidates, np.int64)),
            hashes=zeros(candidates),
            sources=zeros(candidates, np.uint32),
            order=zeros(candidates, np.uint32),
            buckets=zeros(kernels.BUCKETS + 1, np.int64),
            seen=zeros(8 * capacity + (1 << 16), np.uint32),
            trail=zeros(1 + capacity * last_depth, np.uint32),
            layer_starts=zeros(last_depth + 1, np.int64),
            control=zeros(16, np.int64),
            width=words,
            rule_count=rules,
        )
        raw.layer.words[:words] = transitions.pack(direction.start)
        raw.layer.scores[0] = raw.control[kernels.LOWEST] = ranking.of_start
        has_one_goal = direction.is_backward or len(direction.rules.goals or ()) == 1
        raw.control[[kernels.LAST_DEPTH, kernels.PATIENCE]] = last_depth, patience
        raw.control[[kernels.SIZE, kernels.CUTOFF]] = 1, kernels.NO_CUTOFF
        raw.control[kernels.GOAL_SCORE] = 0 if has_one_goal else kernels.NO_CUTOFF
        self._worker = transitions.worker()
        self._began = perf_counter()
        self._expanded = 0

    def set_width(self, width: int) -> None:
        self._raw.control[kernels.BEAM_WIDTH] = min(width, self.capacity)

    def width_in_time(self, budget: Budget, expected_moves: int) -> int | None:
        """The width at which the beam would reach the depth `expected_moves` just in time, or None if unknown."""
        seconds = perf_counter() - self._began
        if not expected_moves or seconds < _TIMED_SECONDS:
            return None
        layers_left = max(expected_moves - int(self._raw.control[kernels.DEPTH]), 0) + 2
        return ceil(_USED_TIME * budget.seconds_left * self._expanded / seconds / layers_left) or 1

    def advance(self) -> int:
        transitions, scores = self._direction.transitions, self._direction.ranking.scores
        return kernels.advance_beam(transitions.moves, transitions.goals, scores, self._raw, self._worker, 2 * QUOTA)

    def take_counts(self) -> tuple[int, int]:
        """The states expanded and generated since the last call."""
        counters = [kernels.EXPANDED, kernels.GENERATED]
        expanded, generated = self._raw.control[counters].tolist()
        self._raw.control[counters] = 0
        self._expanded += expanded
        return expanded, generated

    @property
    def widest_layer(self) -> int:
        depth = self._raw.control[kernels.DEPTH]
        return int(np.diff(self._raw.layer_starts[: depth + 1]).max(initial=self._raw.control[kernels.SIZE]))

    def path(self) -> list[Code]:
        """The states from the puzzle's start to its goal, once the beam has found them."""
        raw, direction = self._raw, self._direction
        position = int(raw.control[kernels.CURSOR])
        choices = []
        for depth in range(raw.control[kernels.DEPTH], 0, -1):
            position, choice = divmod(int(raw.trail[raw.layer_starts[depth] + position]), raw.rule_count)
            choices.append(choice)
        codes = [direction.start]
        for choice in reversed(choices):
            rule = list(direction.rules.enabled(codes[-1]))[choice]
            codes.append(direction.rules.rules[rule].fire(codes[-1]))
        return codes[::-1] if direction.is_backward else codes
