"""The seekers, against networkx on small puzzles, and on puzzles that no exact search could finish."""

import os
import signal
import threading
from dataclasses import dataclass
from random import Random

import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit.api.session import Session
from puzzlekit.api.solve import TRY_QUICK
from puzzlekit.authoring import with_ends
from puzzlekit.model.costs import intended_fraction
from puzzlekit.puzzles import Blocks, Cube, Hanoi, Sliding
from puzzlekit.search.hints.estimates import EstimateProbe
from puzzlekit.search.method import Attempt, Question
from puzzlekit.search.observed_job import observed_job
from puzzlekit.search.portfolio import anytime, race, registry
from puzzlekit.search.portfolio.schedule import Row

from helpers import Arcs, Endless, at_least, made, played, reference, run
from strategies import puzzles, token_puzzles, weighted_puzzles


def random_start(puzzle, seed=0):
    return with_ends(puzzle, start=pk.sample(puzzle, seed=seed).instances[0]["start"])


def assert_honest(puzzle, found):
    minimum = reference(puzzle)[1].get(puzzle.start)
    if found.status == "unsolvable":
        assert minimum is None
    elif found.status == "solved":
        assert puzzle.is_goal(played(puzzle, found.moves))
        assert (
            found.lower_bound <= float(minimum) * (1 + 1e-9) and minimum <= intended_fraction(found.upper_bound) + 1e-9
        )
        assert not found.optimal or found.upper_bound == pytest.approx(float(minimum))
    elif minimum is not None:
        assert found.lower_bound <= float(minimum) * (1 + 1e-9)
    return minimum


@pytest.mark.parametrize(
    ("engine", "algorithm"),
    [("python", "beam"), ("compiled", "beam"), ("compiled", "greedy"), ("compiled", "subgoals")],
)
@at_least(20)
@settings(max_examples=40)
@given(puzzles | weighted_puzzles)
def test_a_seeker_solves_whatever_can_be_solved_and_claims_no_more(engine, algorithm, puzzle):
    minimum = reference(puzzle)[1].get(puzzle.start)
    try:
        found = pk.solve(puzzle, engine=engine, algorithm=algorithm, max_seconds=0.03 if minimum is None else 1)
    except pk.EngineDeclined:
        reject()
    assert_honest(puzzle, found)
    if algorithm != "subgoals":  # which may commit itself to a dead end
        assert (found.status == "solved") == (minimum is not None)


@pytest.mark.parametrize("algorithm", ["stabilisers", "subgroups"])
@at_least(15)
@settings(max_examples=40)
@given(token_puzzles())
def test_a_chain_decides_what_networkx_decides(algorithm, puzzle):
    try:
        found = pk.solve(puzzle, algorithm=algorithm)
    except pk.EngineDeclined:
        reject()
    minimum = assert_honest(puzzle, found)
    assert (found.status == "solved") == (minimum is not None)
    assert minimum is not None or algorithm == "subgroups" or found.status == "unsolvable"


@at_least(25)
@settings(max_examples=40)
@given(puzzles | weighted_puzzles, st.sampled_from(["auto", "greedy", "beam"]))
def test_a_quick_search_has_honest_bounds(puzzle, algorithm):
    try:
        found = pk.solve(puzzle, quick=True, algorithm=algorithm, max_seconds=2 if algorithm == "auto" else 0.05)
    except pk.EngineDeclined:
        reject()
    minimum = assert_honest(puzzle, found)
    if algorithm == "auto":
        assert found.optimal if minimum is not None else found.status == "unsolvable"


@pytest.mark.parametrize(
    ("puzzle", "algorithm", "most"),
    [
        (Sliding(n=7), "beam", 600),
        (Cube(3), "subgroups", 45),
        (Cube(3), "stabilisers", 150),
        (Sliding(n=4), "subgoals", 400),
    ],
    ids=["48-puzzle", "cube by subgroups", "cube by stabilisers", "15-puzzle by subgoals"],
)
def test_a_named_seeker_gives_its_first_solution(puzzle, algorithm, most):
    puzzle = random_start(puzzle)
    found = pk.solve(puzzle, engine="compiled", algorithm=algorithm, max_seconds=60)
    assert (found.algorithm, found.optimal, found.limit) == (algorithm, None, None)
    assert puzzle.is_goal(played(puzzle, found.moves)) and found.length <= most


def test_twenty_blocks_need_no_rules():
    puzzle = Blocks(start="ABCDEFG/HIJKLM/NOPQRST", goal="TAHNB/SGMCIO/RFLDJ/QEKP", table=True)
    found = pk.solve(puzzle, engine="python", algorithm="beam", max_seconds=60)
    assert puzzle.is_goal(played(puzzle, found.moves)) and found.length <= 40


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_shortening_turns_a_solvers_detour_into_the_minimum(engine):
    puzzle = Hanoi(5, pegs=4, start="BDACB", goal="CADBA")
    minimum = pk.distance(puzzle).distance
    assert puzzle.solvers["frame-stewart"].length > minimum
    assert pk.solve(puzzle, quick=True, engine=engine, algorithm="shortening", max_seconds=60).length == minimum


def test_a_twisted_corner_is_proved_unsolvable_by_the_exact_search_too():
    corner = [
        Cube(3).format_state(Cube(3).goal).replace("/", "").index(face) + at
        for face, at in zip("URF", (8, 0, 2), strict=True)
    ]
    stickers = list("".join(face * 9 for face in "URFDLB"))
    for at, colour in zip(corner, "RFU", strict=True):
        stickers[at] = colour
    twisted = type("Twisted", (Cube,), {"why_unsolvable": lambda self: None})(start="".join(stickers))
    for found in pk.distance(twisted, max_seconds=60), pk.solve(twisted, quick=True, max_seconds=60):
        assert (found.status, found.algorithm, found.rests_on) == ("unsolvable", "stabilisers", ())


@dataclass(frozen=True)
class Wheels:
    pieces: tuple
    twists: tuple


def turned(state, places):
    pieces, twists = list(state.pieces), list(state.twists)
    for source, target in zip(places, places[1:] + places[:1], strict=True):
        pieces[target], twists[target] = state.pieces[source], (state.twists[source] + 1) % 3
    return Wheels(tuple(pieces), tuple(twists))


def untraceable(start, goal, successors):
    def hidden(state):
        os.getpid()  # which no tracer follows
        return successors(state)

    return made(start, hidden, goal=goal)


def wheels(scramble, *, is_jammed=lambda state: False):
    def successors(state):
        return [(at, state if is_jammed(state) else turned(state, list(range(at, at + 4)))) for at in range(0, 12, 2)]

    start = goal = Wheels(tuple(range(14)), (0,) * 14)
    for at in scramble:
        start = turned(start, list(range(at, at + 4)))
    return untraceable(start, goal, successors)


SCRAMBLE = Random(0).choices(range(0, 12, 2), k=300)


def test_pieces_that_turn_are_solved_on_observed_rules():
    puzzle = wheels(SCRAMBLE)
    found = pk.solve(puzzle, algorithm="stabilisers", max_seconds=60)
    assert played(puzzle, found.moves) == puzzle.goal
    assert any("Guessing rules" in line for line in found.explanation)


def test_pieces_that_slide_are_solved_on_observed_rules():
    def successors(state):
        blank, tiles = state
        for cell in range(25):
            if abs(cell // 5 - blank // 5) + abs(cell % 5 - blank % 5) == 1:
                after = list(tiles)
                after[blank], after[cell] = tiles[cell], 0
                yield tiles[cell], (cell, tuple(after))

    goal = start = 0, tuple(range(25))
    random = Random(0)
    for _ in range(3000):
        start = random.choice(list(successors(start)))[1]
    puzzle = untraceable(start, goal, successors)
    assert played(puzzle, pk.solve(puzzle, engine="compiled", algorithm="beam", max_seconds=60).moves) == goal


def test_observed_rules_prove_nothing():
    """A move that the observation never meets makes the puzzle solvable, though the group says otherwise."""
    goal = tuple(range(12))
    odd = (1, 0, *goal[2:])

    def successors(state):
        for at in range(10):
            yield at, (*state[:at], *state[at + 1 : at + 3], state[at], *state[at + 3 :])
        if state == odd:
            yield "secret", goal

    found = pk.solve(untraceable(odd[::-1], goal, successors), quick=True, algorithm="stabilisers", max_seconds=2)
    assert (found.status, found.lower_bound) == ("unknown", 0)


def test_a_wrong_guess_gives_no_solution():
    puzzle = wheels(
        SCRAMBLE, is_jammed=lambda state: state.pieces[:8] == tuple(range(8)) or state.pieces[6:] == tuple(range(6, 14))
    )
    with pytest.raises(pk.EngineDeclined, match="turned out to be wrong"):
        pk.solve(puzzle, algorithm="stabilisers", max_seconds=60)


def test_a_class_with_only_a_goal_test_gets_a_goal_state():
    start = tuple(Random(0).sample(range(30), 30))
    flips = made(start, lambda stack: [(k, stack[:k][::-1] + stack[k:]) for k in range(2, 31)])
    puzzle = type("Flips", (pk.Puzzle,), {"start": start, "successors": staticmethod(flips.successors)})
    puzzle.is_goal = lambda self, stack: list(stack) == sorted(stack)
    assert pk.solve(puzzle(), engine="python", algorithm="beam", max_seconds=60).length < 45


def test_progress_has_the_best_so_far_and_an_interruption_keeps_it():
    puzzle, heard = random_start(Sliding(n=5)), []

    def interrupt(progress):
        if progress.best is not None:
            heard.append(progress.best)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as interruption:
        pk.solve(puzzle, quick=True, max_seconds=60, progress=interrupt)
    solution = interruption.value.solution
    assert solution.length == heard[0] and puzzle.is_goal(played(puzzle, solution.moves))


@pytest.mark.skipif(os.name == "nt", reason="sends a signal")
def test_ctrl_c_prints_the_best_solution(cli, monkeypatch, request):
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore the signal
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    start = pk.sample(Sliding(n=6)).instances[0]["start"]
    give_turn, timer = anytime.Anytime._give_turn, threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT])

    def give_turn_and_watch(search):
        give_turn(search)
        if search._job.solution and timer.ident is None:
            timer.start()

    monkeypatch.setattr(anytime.Anytime, "_give_turn", give_turn_and_watch)
    outcome = cli("solve sliding --quick --max-seconds 60", f"start={start}")
    assert outcome.status == 130 and "perhaps not optimal" in outcome.err
    assert pk.verify(Sliding(start=start), outcome.out, minimum=False).verdict == "legal"


def test_an_exact_search_that_ends_at_a_limit_points_to_the_quick_one(cli):
    assert TRY_QUICK in pk.solve(Endless(), engine="python", max_seconds=0.05).notes
    assert "--quick" in cli("distance hanoi n=40 pegs=5 --engine python --max-seconds 0.1").err
    assert TRY_QUICK not in pk.solve(Endless(), quick=True, engine="python", max_seconds=0.05).notes


@pytest.mark.long
def test_a_quick_search_ends_in_time_with_its_moves():
    start = pk.sample(Cube(3)).instances[0]["start"]
    done = run("solve", "cube", f"start={start}", "--quick", "--max-seconds", 4)
    assert done.returncode == 0 and pk.verify(Cube(start=start), done.stdout, minimum=False).verdict == "legal"


class Pile:
    def __init__(self, sizes):
        self.sizes = list(sizes)


@pytest.mark.parametrize(("engine", "algorithm"), [("python", "beam"), ("compiled", "stabilisers")])
@pytest.mark.parametrize("wrap", [Pile, np.array], ids=["object", "array"])
def test_seekers_take_keys_and_several_starts(wrap, engine, algorithm):
    def sizes(pile):
        return tuple(pile.sizes if wrap is Pile else pile.tolist())

    def flips(pile):
        return [(k, wrap(sizes(pile)[:k][::-1] + sizes(pile)[k:])) for k in range(2, 19)]

    first, second = (wrap(Random(seed).sample(range(18), 18)) for seed in range(2))
    puzzle = pk.from_functions(
        first, flips, goal=wrap(range(18)), key=sizes, yields="move,state", other_starts=[second]
    )
    found = pk.solve(puzzle, engine=engine, algorithm=algorithm, max_seconds=60)
    path = list(map(sizes, found.path))
    assert path[0] in (sizes(first), sizes(second)) and path[-1] == tuple(range(18)) and len(path) == found.length + 1


def test_a_refusal_names_the_algorithm_that_was_asked_for():
    with pytest.raises(pk.EngineDeclined, match="cannot run stabilisers on Hanoi"):
        pk.solve(Hanoi(3, routes="AB+BA+BC"), quick=True, algorithm="stabilisers", start="ABC")


def test_a_seekers_solution_refutes_a_heuristic_that_passed_its_checks(monkeypatch):
    """The estimate of A is too high, so A* misses the way through it."""
    monkeypatch.setattr(EstimateProbe, "_exceeds", lambda *_: False)
    monkeypatch.setattr(race, "rows_for", only_astar_while_it_is_trusted)
    arcs = (("S", "A"), ("A", "G"), ("S", "B"), ("B", "C"), ("C", "G"))
    members = {"heuristic": lambda self, state: 9 * (state == "A"), "solvers": {"short": lambda: ["S>A", "A>G"]}}
    puzzle = type("Misleading", (Arcs,), members)(arcs)
    found = pk.solve(puzzle, quick=True, engine="python", max_seconds=60)
    assert (found.length, found.optimal, found.rests_on) == (2, True, ()) and "missed a solution of 2" in found.notes[0]


def only_astar_while_it_is_trusted(job, *_):
    return [Row("only", registry.PYTHON_BFS if job.failed_hints else registry.PYTHON_ASTAR)]


def test_shortening_declines_a_solution_that_its_guessed_rules_lack():
    """The solution ends at another goal than the one that the rules were given."""
    goal = tuple(range(24))

    def flips(stack):
        return [(k, stack[:k][::-1] + stack[k:]) for k in range(2, 25)]

    other_goal = (1, 0, *goal[2:])
    start = other_goal[::-1]
    members = {"is_goal": lambda self, stack: stack[12:] == goal[12:]}
    job = Session(type("Half", (type(untraceable(start, goal, flips)),), members)()).job
    job.solution_through([start, other_goal])
    outcome = registry.NATIVE_SHORTENING.run(Attempt(observed_job(job), Question("solution", start), "rules"))
    assert outcome.status == "declined" and "lack the goal" in outcome.reason
