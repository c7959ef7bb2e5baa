import pickle
from itertools import combinations, islice, permutations
from random import Random

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit.puzzles import Hanoi

# OEIS A000225, A024023, A005665, A005666, A026599, A007664, A007665, A182058, A292764, A160002, A291876
PUBLISHED = [
    ({}, [1, 3, 7, 15, 31, 63, 127, 255]),
    ({"routes": "linear"}, [2, 8, 26, 80, 242, 728]),
    ({"routes": "cyclic", "target": "B"}, [1, 5, 15, 43, 119, 327, 895, 2447, 6687, 18271]),
    ({"routes": "cyclic"}, [2, 7, 21, 59, 163, 447, 1223, 3343, 9135, 24959]),
    ({"routes": "AB+BC+CA+BA", "source": "B", "target": "A"}, [1, 3, 9, 23, 61, 155, 401, 1023, 2629, 6723]),
    ({"pegs": 4}, [1, 3, 5, 9, 13, 17, 25, 33, 41, 49, 65, 81]),
    ({"pegs": 5}, [1, 3, 5, 7, 11, 15, 19, 23, 27, 31]),
    ({"pegs": 6}, [1, 3, 5, 7, 9, 13, 17, 21, 25]),
    ({"pegs": 4, "routes": "cyclic", "target": "C"}, [2, 8, 18, 36, 66, 120, 210, 360, 618, 1052]),
    ({"pegs": 4, "routes": "linear"}, [3, 10, 19, 34, 57, 88, 123, 176, 253, 342]),
    ({"pegs": 4, "routes": "star"}, [2, 6, 12, 20, 32, 48, 66, 90, 122, 158]),
]


@pytest.mark.long
@pytest.mark.parametrize(("parameters", "minima"), PUBLISHED)
def test_search_and_closed_forms_reproduce_published_minima(parameters, minima):
    for n, minimum in enumerate([0, *minima]):
        puzzle = Hanoi(n, **parameters)
        assert pk.distance(puzzle, engine="compiled").distance == minimum
        assert min((solver.length for solver in puzzle.solvers.values()), default=minimum) == minimum


def test_frame_stewart_lengths_beyond_quick_search():
    four = [97, 113, 129, 161, 193, 225, 257, 289, 321, 385, 449, 513]
    assert [Hanoi(n, 4).solvers["frame-stewart"].length for n in range(13, 25)] == four
    for pegs in range(4, 9):
        for n in range(0, 45, 3):
            solver, state = Hanoi(n, pegs).solvers["frame-stewart"], Hanoi(n, pegs)
            assert pk.verify(state, list(solver()), max_seconds=0.01).verdict in ("optimal", "legal", "unknown")
            assert sum(1 for _ in solver()) == solver.length


def test_shortest_solutions_on_four_pegs_are_counted():  # A143807
    assert [pk.distances(Hanoi(n, 4)).count() for n in range(1, 9)] == [1, 2, 2, 22, 40, 18, 2468, 11698]


@pytest.mark.parametrize(("n", "radius", "widest"), [(10, 49, 109_890), (12, 81, 1_174_230)])
def test_complete_search_matches_korf(n, radius, widest):
    found = pk.explore(Hanoi(n, 4))
    assert (found.states, found.radius, max(found.layers)) == (4**n, radius, widest)


def test_three_disks_take_the_seven_textbook_moves():
    moves = list(pk.solve(Hanoi(3)).moves)
    assert (len(moves), str(moves[0]), str(moves[3])) == (7, "Move disk 1 from A to C", "Move disk 3 from A to C")
    assert (moves[3].disk, moves[3].source, moves[3].target) == (3, "A", "C")


@pytest.mark.parametrize("n", range(10))
@pytest.mark.parametrize(("source", "target"), list(permutations("ABC", 2)))
def test_iterative_kth_move_and_kth_state_follow_the_recursion(n, source, target):
    puzzle = Hanoi(n, source=source, target=target)
    moves, state = list(puzzle.solvers["recursive"]()), puzzle.start
    assert list(puzzle.solvers["iterative"]()) == moves
    assert puzzle.state_after(0) == state
    for k, move in enumerate(moves, 1):
        state = dict(puzzle.successors(state))[move]
        assert (puzzle.move_at(k), puzzle.state_after(k)) == (move, state)


@given(st.integers(0, 6).flatmap(lambda n: st.tuples(*[st.text("ABC", min_size=n, max_size=n)] * 2)))
def test_recursive_is_optimal_between_any_two_states(ends):
    assert pk.verify(Hanoi(start=ends[0], goal=ends[1]), solver="recursive", engine="graph").verdict == "optimal"


def test_the_largest_disk_may_have_to_move_twice():
    moves = list(Hanoi(start="BBA", goal="AAB").solvers["recursive"]())
    assert (len(moves), [move.disk for move in moves].count(3)) == (5, 2)


def test_every_proved_solver_is_optimal_on_every_graph_of_three_pegs():
    arcs, with_solver = ["".join(arc) for arc in permutations("ABC", 2)], set()
    for routes in (routes for size in range(7) for routes in combinations(arcs, size)):
        for source, target in [*permutations("ABC", 2), "AA"]:
            puzzle = Hanoi(4, routes=routes, source=source, target=target)
            for name in puzzle.solvers:
                with_solver.add(routes)
                assert pk.verify(puzzle, solver=name, engine="python").verdict == "optimal"
    assert len(with_solver) == 18  # the strongly connected ones, A003030


def test_cyclic_hanoi_is_longer_against_the_arrows(engine):
    assert pk.verify(Hanoi(3, routes="cyclic", target="B"), solver="cyclic", engine=engine).minimum == 15
    assert pk.verify(Hanoi(3, routes="cyclic"), solver="cyclic", engine=engine).minimum == 21
    assert pk.explore(Hanoi(3, routes="cyclic"), engine=engine).states == 27


@pytest.mark.parametrize(
    ("parameters", "name"),
    [
        ({}, "recursive"),
        ({}, "iterative"),
        ({"routes": "cyclic"}, "cyclic"),
        ({"routes": "linear"}, "linear"),
        ({"pegs": 4}, "frame-stewart"),
    ],
)
def test_twenty_thousand_disks_meet_no_limit(parameters, name):
    solution = pk.solve(Hanoi(20_000, **parameters), solver=name)
    assert next(iter(solution.moves)).disk == 1
    assert len(list(islice(solution.moves, 1000))) == 1000
    assert str(solution.length).isdigit()


def test_a_length_of_6021_digits_prints_in_full():
    solution = pk.solve(Hanoi(20_000))
    assert solution.length == 2**20_000 - 1
    assert len(f"{solution.length}") == 6021
    assert str(solution.length) in repr(solution)
    assert Hanoi(20_000).move_at(2**19_999) == (20_000, "A", "C")


def test_a_solver_runs_over_the_callers_own_objects():
    rods = {"A": ["oak", "elm", "fig"], "B": [], "C": []}
    Hanoi(3).solvers["recursive"].run(lambda move: rods[move.target].append(rods[move.source].pop()))
    assert rods == {"A": [], "B": [], "C": ["oak", "elm", "fig"]}


@attrs.frozen
class NoDirect(Hanoi):
    def can_move(self, disk, source, target):
        return "B" in (source, target)


def test_a_variant_does_not_inherit_a_proof():
    assert pk.solve(NoDirect(9)).length == 3**9 - 1
    assert pk.verify(NoDirect(3), solver="recursive").verdict == "illegal"
    with pytest.raises(pk.PuzzleError, match="Move 1 is illegal"):
        pk.solve(NoDirect(3), solver="recursive")


def test_states_print_parse_and_pickle():
    puzzle = Hanoi(start="BBA", pegs=30)
    assert (puzzle.start["B"], puzzle.start[0].peek(), puzzle.format_state(puzzle.goal)) == ((2, 1), 3, "R30R30R30")
    assert puzzle.parse_state("R30R30R30") == puzzle.goal
    assert Hanoi(start=puzzle.start, pegs=30) == puzzle == pickle.loads(pickle.dumps(puzzle))
    assert pickle.loads(pickle.dumps(puzzle.start))["A"] == (3,)


@given(st.integers(3, 7), st.integers(0, 12), st.randoms(use_true_random=True))
def test_frame_stewart_joins_any_two_positions(pegs, n, random):
    start, goal = (random.choices("ABCDEFG"[:pegs], k=n) for _ in range(2))
    puzzle = Hanoi(n, pegs=pegs, start=start, goal=goal)
    solver = puzzle.solvers["frame-stewart"]
    verdict = pk.verify(puzzle, solver="frame-stewart", minimum=False)
    assert (verdict.verdict, verdict.length) == ("legal", solver.length)
    assert not solver.proved or len(set(start)) == len(set(goal)) <= 1


def test_thirty_disks_on_four_pegs_take_under_2500_moves_between_random_positions():
    random = Random(0)
    for _ in range(50):
        start, goal = (random.choices("ABCD", k=30) for _ in range(2))
        assert Hanoi(30, pegs=4, start=start, goal=goal).solvers["frame-stewart"].length < 2500
