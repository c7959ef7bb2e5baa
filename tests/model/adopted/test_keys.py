"""With a `key`, states may be any objects, and every verb takes and gives the user's own."""

import json

import numpy as np
import pytest

import puzzlekit
from puzzlekit import EngineDeclined, PuzzleError, UsageError, from_functions
from puzzlekit.testing import check_puzzle, reachable_states


class Row:
    """It has no `__eq__` and no `__repr__`."""

    def __init__(self, cells):
        self.cells = list(cells)


# How to make a state of a sequence, and how to get the sequence back as a tuple.
KINDS = {
    "list": (list, tuple),
    "dict": (lambda cells: dict(enumerate(cells)), lambda state: tuple(state.values())),
    "array": (np.array, lambda state: tuple(state.tolist())),
    "object": (Row, lambda state: tuple(state.cells)),
}
START, GOAL = (2, 0, 3, 1), (0, 1, 2, 3)


def flips(cells):
    return [cells[:count][::-1] + cells[count:] for count in range(2, len(cells) + 1)]


@pytest.fixture(params=KINDS)
def kind(request):
    return KINDS[request.param]


def pancakes(kind, **options):
    make, key = kind
    return from_functions(make(START), lambda state: list(map(make, flips(key(state)))), make(GOAL), key=key, **options)


def own(kind, states):
    """The tuples of these states, which must all be of the user's type."""
    make, key = kind
    states = list(states)
    assert {type(state) for state in states} == {type(make(START))}
    return list(map(key, states))


REFERENCE = from_functions(START, flips, GOAL)


@pytest.mark.parametrize("engine", ["graph", "python", "auto"])
def test_a_solution_has_the_users_own_states_and_moves(kind, engine):
    called_with = []
    solution = puzzlekit.solve(pancakes(kind), engine=engine, on_move=called_with.append)
    path = own(kind, solution.path)
    assert (path[0], path[-1], len(path)) == (START, GOAL, 5)
    assert own(kind, solution.moves) == own(kind, called_with) == path[1:]
    assert own(kind, puzzlekit.solve(pancakes(kind), quick=True).path)[-1] == GOAL


def test_the_puzzle_itself_works_on_the_users_own_states(kind):
    puzzle = pancakes(kind)
    assert own(kind, [after for _, after in puzzle.successors(puzzle.start)]) == flips(START)
    assert puzzle.is_goal(kind[0](GOAL))
    assert not puzzle.is_goal(puzzle.start)


def test_verify_reads_moves_and_their_texts(kind):
    puzzle = pancakes(kind)
    moves = list(puzzlekit.solve(puzzle).moves)
    for answer in moves, list(map(puzzle.format_move, moves)), "\n".join(map(puzzle.format_move, moves)):
        assert puzzlekit.verify(puzzle, answer).verdict == "optimal"
    assert puzzlekit.verify(puzzle, [moves[0], puzzle.start, *moves]).first_wasted == 2
    assert puzzlekit.verify(puzzle, moves[1:]).verdict == "illegal"
    assert puzzlekit.verify(puzzle, [moves[0], 7]).first_error == 2


def test_a_table_takes_and_gives_the_users_own_states(kind):
    make, key = kind
    table, expected = puzzlekit.distances(pancakes(kind)), puzzlekit.distances(REFERENCE)
    assert {key(state): distance for state, distance in table.items()} == dict(expected.items())
    assert (table[make((1, 0, 2, 3))], table.count(), table.is_unique(make(GOAL))) == (1, expected.count(), True)
    assert sorted(own(kind, table.farthest())) == sorted(expected.farthest())
    assert own(kind, table.best_moves()) == expected.best_moves()
    assert [tuple(own(kind, moves)) for moves in table.solutions()] == list(expected.solutions())
    with pytest.raises(UsageError, match="no state of"):
        table[3.5]


def test_other_ends_may_be_values_or_texts(kind):
    make, _ = kind
    puzzle = pancakes(kind)
    near = make((1, 0, 2, 3))
    for written in near, puzzle.format_state(near):
        assert own(kind, puzzlekit.solve(puzzle, start=written).path) == [(1, 0, 2, 3), GOAL]
    assert puzzlekit.distance(puzzle, goal=make((0, 2, 3, 1))).distance == 1
    with pytest.raises(UsageError, match="is no state of"):
        puzzlekit.distance(puzzle, start="nonsense")


def test_the_users_functions_get_the_users_own_states(kind):
    _, key = kind
    puzzle = pancakes(kind, heuristic=lambda state: int(key(state) != GOAL), cost=lambda a, b: 1 + (key(a) > key(b)))
    minimum = puzzlekit.distance(puzzle, algorithm="astar").distance
    assert minimum == puzzlekit.distance(puzzle, engine="graph").distance
    assert puzzlekit.explore(puzzle, invariant=lambda state: key(state)[0] != 1).violation["length"] == 1

    def breadth_first(start, successors, is_goal, heuristic, cost):
        queue, seen = [(start, [])], {key(start)}
        for state, moves in queue:
            if is_goal(state) and not heuristic(state):
                return moves
            for move, after in successors(state):
                if key(after) not in seen and cost(state, move):
                    seen.add(key(after))
                    queue.append((after, [*moves, move]))
        return None

    assert own(kind, puzzlekit.solve(puzzle, algorithm=breadth_first).path)[-1] == GOAL


def test_the_graph_has_keys_as_nodes(kind):
    graph = puzzlekit.graph(pancakes(kind))
    assert set(graph.edges) == set(puzzlekit.graph(REFERENCE).edges)
    assert own(kind, [graph.nodes[GOAL]["state"], graph.edges[(1, 0, 2, 3), GOAL]["move"]]) == [GOAL, GOAL]
    assert graph.graph["start"] == START


def test_views_samples_and_checks_take_it(kind, tmp_path):
    puzzle = pancakes(kind)
    for name in "page.html", "stills.svg":
        assert puzzlekit.show(puzzle, output=tmp_path / name).outcome == "solved"
        assert "Keyed" not in (tmp_path / name).read_text(encoding="utf-8")
    puzzlekit.export(puzzle, output=tmp_path / "graph.json")
    assert len({node["label"] for node in json.loads((tmp_path / "graph.json").read_text())["nodes"]}) == 24
    assert puzzlekit.explore(puzzle, all_pairs=True).diameter == 4
    (row,) = puzzlekit.sample(puzzle, distance=1, prompt="From {start}").instances
    row["answer"] = puzzle.format_move(puzzle.goal)
    assert puzzlekit.grade([row], puzzle=puzzle, workers=1).results[0]["verdict"] == "optimal"
    check_puzzle(puzzle, examples=3)


@pytest.mark.long
def test_generated_states_are_the_users_own():
    from hypothesis import find

    assert find(reachable_states(pancakes(KINDS["list"])), lambda state: state[0] == 1)[0] == 1


def test_a_checkpoint_holds_such_states(kind, tmp_path):
    puzzle = pancakes(kind)
    assert puzzlekit.explore(puzzle, checkpoint=tmp_path, max_depth=2, engine="python").limit == "depth"
    resumed = puzzlekit.explore(puzzle, checkpoint=tmp_path, engine="python")
    assert resumed.layers == [1, 3, 6, 11, 3]
    assert resumed.notes == ("It went on from a checkpoint at depth 2.",)


@pytest.mark.parametrize("algorithm", ["bfs", "dijkstra", "idastar"])
def test_a_key_may_leave_out_a_history_or_merge_mirror_images(algorithm):
    def hops(state):
        at, history = state
        return [(step, (at + step, [*history, step])) for step in (-3, 1, 3, -1) if abs(at + step) <= 20]

    puzzle = from_functions((0, []), hops, lambda s: abs(s[0]) == 11, yields="move,state", key=lambda s: abs(s[0]))
    solution = puzzlekit.solve(puzzle, algorithm=algorithm, engine="python")
    *_, (at, history) = solution.path
    assert (abs(at), sum(history), history, solution.distance) == (11, at, list(solution.moves), 5)


def test_moves_back_along_the_way_may_be_left_out_except_for_a_table():
    def onwards(way):
        x, y = way[-1]
        cells = [(x + 1, y), (x, y + 1), (x - 1, y), (x, y - 1)]
        return [[*way, cell] for cell in cells if cell not in way and 0 <= min(cell) <= max(cell) < 4]

    puzzle = from_functions([(0, 0)], onwards, lambda way: way[-1] == (3, 3), key=lambda way: way[-1])
    assert puzzlekit.distance(puzzle).distance == 6
    with pytest.raises(EngineDeclined, match="only one has a move back to"):
        puzzlekit.distances(puzzle)


def shared_list(row):
    after = list(row)
    for index in range(2):
        after[index] += 1
        yield after


def in_place(row):
    row.cells[0] += 1
    return [Row(row.cells)]


def counting(pair):
    return [[pair[0] + 1, pair[1]], [pair[0], pair[1] + 1]]


@pytest.mark.parametrize(
    ("puzzle", "message"),
    [
        (from_functions([[0]], list, [[1]], key=tuple), "The key of the start .* is not hashable"),
        (from_functions([0], list, [1], key=iter), "differs from call to call"),
        (from_functions([0, 0], shared_list, [5, 5], key=tuple), "mutated a state"),
        (from_functions(Row([0]), in_place, Row([5]), key=KINDS["object"][1]), "mutated a state"),
        (from_functions([0, 0], counting, lambda pair: pair == [0, 1], key=sum), "but only one is a goal"),
        (from_functions([0, 0], counting, [9, 9], key=min), "but only one has a move to"),
        (from_functions([0, 0], counting, [9, 9], key=sum, cost=lambda a, b: 1 + a[0]), "have different costs"),
    ],
)
def test_a_key_that_would_spoil_the_answer_is_refused(puzzle, message):
    with pytest.raises(PuzzleError, match=message):
        puzzlekit.distance(puzzle, max_seconds=10)
