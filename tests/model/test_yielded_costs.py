"""A puzzle's `successors` may yield `(move, state, cost)`."""

import time
from fractions import Fraction

import numpy as np
import pytest

import puzzlekit
from puzzlekit import Puzzle, PuzzleError
from puzzlekit.model.task import Task
from puzzlekit.testing import check_puzzle

ENGINES = ["graph", "python", "auto"]


class Tolls(Puzzle):
    """From 0 to 10. A jump of 3 costs less than three steps, and a taxi goes where a step does, at a higher price."""

    start, goal = 0, 10

    def successors(self, n):
        if n < 10:
            yield "taxi", n + 1, 7
            yield "step", n + 1, 2
            yield "jump", n + 3, 5


def with_items(items_of, **members):
    return type("Odd", (Puzzle,), {"start": 0, "goal": 3, "successors": lambda _, n: items_of(n), **members})()


def test_the_task_gives_pairs_and_triples_for_either_kind_of_puzzle():
    task = Task.of(Tolls())
    assert task.yields_costs
    assert task.has_costs
    assert list(task.successors(0)) == [("taxi", 1), ("step", 1), ("jump", 3)]
    assert list(task.steps(0)) == [("taxi", 1, 7), ("step", 1, 2), ("jump", 3, 5)]
    assert task.cost(0, "step") == 2

    plain = with_items(lambda n: [("up", n + 1)])
    assert Task.of(plain).successors == plain.successors
    assert list(Task.of(plain).steps(0)) == [("up", 1, 1)]
    priced = with_items(lambda n: [("up", n + 1)], cost=lambda self, state, move: 4)
    assert not Task.of(priced).yields_costs
    assert list(Task.of(priced).steps(0)) == [("up", 1, 4)]


@pytest.mark.parametrize("engine", ENGINES)
def test_the_cheapest_of_two_moves_to_one_state_is_taken(engine):
    solution = puzzlekit.solve(Tolls(), engine=engine)
    assert (solution.distance, solution.metric) == (17, "cost")
    assert sorted(solution.moves) == ["jump", "jump", "jump", "step"]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_move_that_is_yielded_twice_has_the_lower_cost(engine):
    puzzle = with_items(lambda n: [("up", n + 1, 5), ("up", n + 1, 2)] if n < 3 else [])
    assert puzzlekit.distance(puzzle, engine=engine).distance == 6
    assert puzzlekit.verify(puzzle, ["up"] * 3, engine=engine).cost == 6


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("cost", "total"), [(np.uint8(200), 600), (Fraction(1, 3), 1), (0.5, 1.5), (0, 0)])
def test_costs_may_be_any_kind_of_number(engine, cost, total):
    puzzle = with_items(lambda n: [("up", n + 1, cost)] if n < 3 else [])
    assert puzzlekit.distance(puzzle, engine=engine).distance == total


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("where", [0, 90])
@pytest.mark.parametrize("cost", [-1, -0.5, float("inf"), float("nan"), "far", None])
def test_a_bad_cost_is_refused_near_the_start_and_far_from_it(engine, where, cost):
    puzzle = with_items(lambda n: [("up", n + 1, cost if n == where else 1)] if n < 99 else [], goal=99)
    with pytest.raises(PuzzleError, match=r"Odd.successors gave the cost .* for 'up'. Costs are finite"):
        puzzlekit.distance(puzzle, engine=engine)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("where", [1, 90])
def test_pairs_and_triples_may_not_be_mixed(engine, where):
    lacking = with_items(lambda n: [("up", n + 1) if n == where else ("up", n + 1, 1)] if n < 99 else [], goal=99)
    with pytest.raises(PuzzleError, match="but its other moves have costs"):
        puzzlekit.distance(lacking, engine=engine)
    extra = with_items(lambda n: [("up", n + 1, 1) if n == where else ("up", n + 1)] if n < 99 else [], goal=99)
    with pytest.raises(PuzzleError, match="but its other moves have no cost"):
        puzzlekit.distance(extra, engine=engine)


def test_a_bare_state_of_three_parts_is_not_taken_for_a_move_with_a_cost():
    puzzle = with_items(lambda state: [(state[0] + 1, state[1], state[2])], start=(0, 0, 0))
    with pytest.raises(PuzzleError, match=r"gave only the state \(1, 0, 0\)"):
        puzzlekit.distance(puzzle)


def test_costs_may_not_be_given_twice():
    with pytest.raises(PuzzleError, match="gives its costs twice"):
        puzzlekit.distance(with_items(lambda n: [("up", n + 1, 1)], cost=lambda self, state, move: 1))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_start_without_moves_is_unsolvable_and_another_start_has_costs(engine):
    puzzle = with_items(lambda n: [("up", n + 1, 4)] if 0 < n < 3 else [])
    assert puzzlekit.distance(puzzle, engine=engine).status == "unsolvable"
    assert puzzlekit.distance(puzzle, start=1, engine=engine).distance == 8


def test_limits_hold_while_the_first_item_is_awaited():
    def never(n):
        while True:
            pass

    began = time.monotonic()
    assert puzzlekit.distance(with_items(never), max_seconds=0.2).limit == "seconds"
    assert time.monotonic() - began < 5


def test_machine_code_reads_the_costs():
    found = puzzlekit.distance(Tolls(), engine="compiled")
    assert (found.distance, found.engine) == (17, "compiled")


def test_the_other_verbs_read_the_costs(tmp_path):
    puzzle = Tolls()
    table = puzzlekit.distances(puzzle)
    assert (table[7], table.best_moves(8), table.count()) == (5, ["step"], 4)
    verdict = puzzlekit.verify(puzzle, "jump\njump\ntaxi\njump")
    assert (verdict.verdict, verdict.cost, verdict.first_wasted) == ("suboptimal", 22, 3)
    assert puzzlekit.graph(puzzle).edges[0, 1] == {"move": "step", "moves": ["taxi", "step"], "cost": 2}
    assert puzzlekit.explore(puzzle, invariant=lambda n: n != 4).violation["length"] == 2
    assert puzzlekit.show(puzzle, output=tmp_path / "tolls.html").outcome == "solved"
    check_puzzle(puzzle, examples=5)


def test_predecessors_may_yield_costs_too():
    class BothWays(Tolls):
        def predecessors(self, n):
            yield from (("back", before, 1) for before in (n - 1, n - 3) if 0 <= before < 10)

    check_puzzle(BothWays(), examples=2)
    assert puzzlekit.verify(BothWays(), ["jump", "jump", "jump", "step"]).verdict == "optimal"
