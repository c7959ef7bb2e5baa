"""Tables of distances by a memo of `apply`, and on rules whose goals are too many to list."""

import contextlib

import pytest
from hypothesis import given

import puzzlekit as pk
from puzzlekit.model.validation import task_for
from puzzlekit.puzzles import Rushhour
from puzzlekit.search.job import Job
from puzzlekit.search.method import Attempt, Question
from puzzlekit.search.python import bfs
from puzzlekit.search.python.move_memo import MoveMemo, Unsuitable
from puzzlekit.support.limits.budget import Budget

from helpers import at_least, finite, reference
from strategies import puzzles

BOARD = "G.E.H.G.E.HDAA...DCCF.II..FBB...FJJJ"


def by_networkx(puzzle):
    graph, distances = reference(puzzle)
    return {state: distances.get(state) for state in graph}


def with_memo(puzzle):
    task = task_for(puzzle)
    return bfs.table(Attempt(Job(task, Budget()), Question("table", task.start)), remembers_moves=True)


def dials(apply):
    return finite([range(4)] * 4, range(4), apply)


def turn(state, k):
    return {k: (state[k] + 1) % 4} if state[k - 1] != 2 else None


@at_least(30)
@given(puzzles)
def test_a_table_with_a_memo_matches_networkx(puzzle):
    assert with_memo(puzzle).reachable == by_networkx(puzzle)


def test_the_memo_gives_every_states_successors_with_a_fraction_of_the_calls():
    calls = []

    class Counted(Rushhour):
        def apply(self, state, drive):
            calls.append(drive)
            return Rushhour.apply(self, state, drive)

    graph, _ = reference(Rushhour(start=BOARD))
    task = task_for(Counted(start=BOARD))
    memo = MoveMemo(task, task.start)
    for state in graph:
        assert {memo.decode(after) for _, after, _ in memo.steps(memo.encode(state))} == set(graph[state])
    assert len(calls) < len(graph) * len(task.moves) / 5


def matching(state):
    match state:
        case (3, 3, _, _):
            return True
    return False


def swallowing(state):
    with contextlib.suppress(Exception):
        return state.count(3) == 2
    return False


@pytest.mark.parametrize(
    "is_stuck",
    [
        lambda state: state == (3, 3, 0, 1),
        lambda state: (3, 3, 0, 1) == state,  # noqa: SIM300
        lambda state: state in {(3, 3, 0, 1)},
        lambda state: sum(state) == 7,
        lambda state: state[2:] == (0, 1),
        lambda state: isinstance(state, tuple) and state[3] == 1,
        lambda state: f"{state}".endswith("1)"),
        matching,
        swallowing,
    ],
)
def test_a_move_that_rarely_uses_the_whole_state_is_not_misread(is_stuck):
    puzzle = dials(lambda state, k: None if state[0] == state[1] == 3 and is_stuck(state) else turn(state, k))
    assert with_memo(puzzle).reachable == by_networkx(puzzle) != by_networkx(dials(turn))


def test_the_memo_gives_up_if_the_recorder_changes_what_moves_do():
    task = task_for(dials(lambda state, k: turn(state, k) if type(state) is tuple else None))
    memo = MoveMemo(task, task.start)
    with pytest.raises(Unsuitable):
        memo.steps(memo.encode(task.start))


@pytest.mark.parametrize(("changes", "message"), [({0: 9}, "outside its domain"), ({-1: 0}, "numbered"), ([], "dict")])
def test_a_mistake_far_from_the_start_gets_its_usual_error(changes, message):
    puzzle = dials(lambda state, k: changes if state[0] == state[1] == state[2] == 3 else turn(state, k))
    with pytest.raises(pk.PuzzleError, match=message):
        with_memo(puzzle)


@pytest.mark.parametrize("most_goals", [0, 10**9])
def test_the_compiled_engine_makes_a_table_on_rules_with_many_goals(most_goals, monkeypatch):
    monkeypatch.setattr("puzzlekit.search.analyses._MOST_TABLE_GOALS", most_goals)
    monkeypatch.setattr("puzzlekit.search.portfolio.schedule.MOST_GOALS", 1)
    monkeypatch.setattr("puzzlekit.search.portfolio.race._SLOW_TRACING", 1e9)
    monkeypatch.setattr("puzzlekit.search.native.algorithms.backward_table._goals", never_listed)
    table = pk.distances(puzzle := Rushhour(start=BOARD), engine="compiled")
    assert dict(table.items()) == by_networkx(puzzle)
    assert not any("own code" in line for line in table._session.outcome.explanation)


def never_listed(attempt):
    while True:
        attempt.budget.tick()
