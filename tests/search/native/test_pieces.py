"""Pieces that slide or turn: their estimates, pruning, search and exploration, each against networkx."""

from collections import Counter
from itertools import islice
from unittest.mock import patch

import networkx as nx
import pytest
from hypothesis import assume, given, reject, settings
from hypothesis import strategies as st
from piece_helpers import eager, no_tick, pieces_of, zoo
from piece_strategies import piece_puzzles, reversal_puzzles, sliding_puzzles, turning_puzzles

import puzzlekit as pk
from puzzlekit.api.session import Session
from puzzlekit.puzzles import Cube, Pancake, Sliding
from puzzlekit.rules.pieces.gaps import gap_heuristic_of
from puzzlekit.rules.pieces.move_pruning import pruning_automaton
from puzzlekit.rules.pieces.symmetries import symmetries_of
from puzzlekit.search.analyses import problem_for
from puzzlekit.search.native.algorithms.piece_idastar import guidance as library
from puzzlekit.search.native.packed.kernels import DEAD
from puzzlekit.search.native.pattern_databases import piece_generator
from puzzlekit.support.limits.budget import Budget

from helpers import at_least, finite, pinned, played, reference


def walk(puzzle):
    """Returns the pieces, and the true distance of each reachable (locations, blank set).

    On the way, it checks that the pieces have the same moves and goals as the puzzle.
    """
    pieces, (graph, to_goal) = pieces_of(puzzle), reference(puzzle)
    assume(pieces and pieces.goals and len(graph) > 20)
    problem = problem_for(Session(puzzle).job, puzzle.start)
    codes, pending = {(pieces.start, pieces.start_blank_set): problem.start}, [(pieces.start, pieces.start_blank_set)]
    for locations, blank_set in pending:
        code, afters = codes[locations, blank_set], set()
        for move in map(pieces.moves.__getitem__, pieces.moves_from[blank_set]):
            afters.add(problem.rules.decode(after := move.fire(code)))
            if (node := (move.moved(locations), move.after)) not in codes:
                pending.append(node)
            assert codes.setdefault(node, after) == after
        state = problem.rules.decode(code)
        assert afters | {state} == {state, *graph[state]}
        assert pieces.is_goal(locations, blank_set) == puzzle.is_goal(state)
    return pieces, {node: to_goal.get(problem.rules.decode(code)) for node, code in codes.items()}


@pytest.mark.long
@at_least(25)
@given(piece_puzzles, st.sampled_from([30, 200, 2000, 10**6]))
def test_tables_never_overestimate_and_whole_ones_are_exact(puzzle, size):
    (pieces, distances), budget = walk(puzzle), Budget()
    library.forget()
    with patch.object(piece_generator, "FREE_ENTRIES", 1):
        guidance = library.guidance_for(pieces, budget)
    guidance.build_ahead(size, budget)
    lookups = guidance.lookups(budget)
    is_whole = [len(database.spec.members) for database in lookups.databases] == [len(pieces.start)]
    for node, distance in islice(distances.items(), 0, None, 1 + len(distances) // 60):
        root = lookups.root(*node)
        assert distance is None or root.estimate <= distance
        assert not is_whole or root.estimate == (DEAD if distance is None else distance)


@pytest.mark.long
@at_least(15)
@given(reversal_puzzles())
def test_gaps_never_overestimate(puzzle):
    pieces, distances = walk(puzzle)
    with patch("puzzlekit.rules.pieces.gaps._LEAST_USEFUL_ESTIMATE", 1):
        assume(gaps := gap_heuristic_of(pieces, no_tick))
    estimates = {node: gaps.estimate(pieces, node[0]) for node in distances}
    assert all(estimates[node] <= distance for node, distance in distances.items())


@pytest.mark.long
@at_least(12)
@settings(max_examples=50)
@given(turning_puzzles() | sliding_puzzles())
def test_symmetric_and_dual_states_are_as_far_from_the_goal(puzzle):
    pieces, distances = walk(puzzle)
    symmetries, by_locations = (
        symmetries_of(pieces, no_tick),
        {node[0]: d for node, d in distances.items() if d is not None},
    )
    assume(by_locations and (symmetries.dual or len(symmetries.geometric) > 1))
    for locations, distance in islice(by_locations.items(), 200):
        images = [tuple(image.location_in(locations) for image in symmetry) for symmetry in symmetries.geometric]
        images += [symmetries.dual(locations)] if symmetries.dual else []
        assert {by_locations.get(image, distance) for image in images} == {distance}
        assert pieces.slides or set(images) <= set(by_locations)


@pytest.mark.long
@at_least(25)
@given(piece_puzzles, st.sampled_from([30, 300, 3000]))
def test_pruning_leaves_a_shortest_path_to_every_state(puzzle, sequences):
    pieces, _ = walk(puzzle)

    def depths(arcs):
        found, seen, depth = {}, set(), 0
        layer = {(pieces.start, pieces.start_blank_set)}
        while layer:
            seen |= layer
            found = {locations: depth for locations, _ in layer} | found
            layer = {(pieces.moves[m].moved(at), to) for at, state in layer for m, to in arcs[state]} - seen
            depth += 1
            if len(found) == len(free):
                break
        return found

    free = ()
    free = depths([[(move, pieces.moves[move].after) for move in moves] for moves in pieces.moves_from])
    assert depths(pruning_automaton(pieces, sequences, no_tick).arcs) == free


def test_pruning_leaves_the_cubes_canonical_sequences():  # Korf (1997) has 18, 243, 3240, 43254
    arcs, counts, totals = pruning_automaton(pieces_of(Cube()), 4000, no_tick).arcs, Counter({0: 1}), []
    for _ in range(4):
        counts = sum((Counter({to: count}) for state, count in counts.items() for _, to in arcs[state]), Counter())
        totals.append(counts.total())
    assert totals == [18, 243, 3240, 43254]


@pytest.mark.long
@at_least(70)
@settings(max_examples=80)
@given(piece_puzzles, st.sampled_from([1, 7, 256]), st.integers(1, 3), st.integers(0, 2))
def test_the_search_matches_networkx(puzzle, batch, threads, excess):
    assume(pieces_of(puzzle))
    minimum = reference(puzzle)[1].get(puzzle.start)
    options = {"engine": "compiled", "algorithm": "idastar", "threads": threads, "max_seconds": 5}
    with eager(batch):
        found = pk.solve(puzzle, **options)
        if found.limit and minimum is None:
            reject()
        assert (found.status, found.length) == ("unsolvable" if minimum is None else "solved", minimum)
        if minimum:
            assert "nodes a second" in found.explanation[-1]
            assert puzzle.is_goal(played(puzzle, found.moves))
            assert Session(puzzle, **options).shortest(puzzle.start, known=minimum + excess).distance == minimum


@pytest.mark.long
@at_least(20)
@given(turning_puzzles() | reversal_puzzles(), st.integers(1, 3))
def test_two_bits_a_state_count_the_layers_of_networkx(puzzle, threads):
    with pinned("ranked") as engine, patch("puzzlekit.search.native.pattern_databases.builders.turning._QUOTA", 64):
        found = pk.explore(puzzle, engine=engine, threads=threads)
    assert found.layers == list(map(len, nx.bfs_layers(reference(puzzle)[0], [puzzle.start])))
    assume("same pieces" in found.explanation[-1])


POCKET = [1, 9, 54, 321, 1847, 9992, 50136, 227536, 870072, 1887748, 623800, 2644]  # OEIS A079761
MODELS = ["rubiks_cube.py:Pieces", "rubiks_cube.py:Stickers", "rubiks_cube.py:Located"]


@pytest.mark.long
@pytest.mark.parametrize("name", [*MODELS, "pocket_cube.py:CubeFinite", "pocket_cube.py:CubeFlat"])
def test_each_model_of_the_pocket_cube_is_explored_in_two_bits(name):
    found = pk.explore(zoo(name), engine="compiled")
    assert (found.layers, "two bits" in found.explanation[-1]) == (POCKET, True)


@pytest.mark.parametrize("name", MODELS)
def test_each_model_of_the_cube_has_its_pieces_and_symmetries(name):
    pieces = pieces_of(zoo(f"{name} n=3"))
    symmetries = symmetries_of(pieces, no_tick)
    assert (len(pieces.start), len(pieces.slots), len(symmetries.geometric), bool(symmetries.dual)) == (
        20,
        48,
        48,
        True,
    )


def test_the_cube_agrees_with_a_search_from_both_ends():
    puzzle = Cube(scramble="R U2 F' L D B2 R' U F2")
    found = pk.solve(puzzle, algorithm="idastar")
    assert found.length == pk.distance(puzzle, algorithm="bidirectional").distance == 9


@pytest.mark.long
@pytest.mark.parametrize(("n", "minimum"), [(30, 27), (60, 59)])
def test_pancakes_get_the_gap_heuristic_unasked(n, minimum):
    found = pk.distance(zoo(f"permutations.py:Flips n={n} seed=1"))
    assert (found.distance, found.rests_on) == (minimum, ())
    assert f"gaps among {n} pairs of neighbours, of which a move changes 1." in " ".join(found.explanation)
    assert f"The start's estimate is {minimum}." in found.explanation[-1]


def test_the_gaps_of_pancakes_are_helmerts():
    pieces = pieces_of(Pancake(start="3 2 5 1 6 4"))
    assert gap_heuristic_of(pieces, no_tick).estimate(pieces, pieces.start) == 5


def test_korfs_fifteen_puzzles():
    boards = {"14 1 9 6/4 8 12 5/7 2 3 0/10 11 13 15": 45, "14 13 15 7/11 12 9 5/6 0 2 1/4 8 10 3": 57}
    for start, minimum in boards.items():
        found = pk.solve(Sliding(start=start, goal=tuple(range(16))))
        assert (found.length, found.optimal, found.rests_on) == (minimum, True, ())
    assert found.algorithm == "idastar"
    assert "added up, read under 2 symmetries" in " ".join(found.explanation)


@pytest.mark.long
def test_tables_stay_within_the_memory_allowed():
    library.forget()
    start = "2 17 4 13 7/12 10 3 0 16/21 24 8 5 18/20 15 19 14 9/22 11 6 1 23"
    found = pk.distance(
        Sliding(start=start, goal=tuple(range(25))), algorithm="idastar", max_seconds=2, max_memory="40M"
    )
    assert (found.status, found.limit) == ("unknown", "seconds")
    assert 60 < found.lower_bound <= 82
    assert found.memory < 40 << 20


@pytest.mark.long
def test_a_cube_of_over_256_locations_agrees_with_a_search_from_both_ends():
    puzzle = zoo("large_cube.py n=8 turns=4")
    assert len(pieces_of(puzzle).slots) > 256
    found = pk.solve(puzzle, algorithm="idastar")
    assert "pieces, of which the greatest counts" in " ".join(found.explanation)
    assert puzzle.is_goal(played(puzzle, found.moves))
    assert found.length == pk.distance(puzzle, algorithm="bidirectional").distance


def test_a_piece_may_have_over_256_locations():
    def apply(state, move):
        return {0: (state[0] + move) % 300, 1: (state[1] + move * move) % 7}

    puzzle = finite([range(300), range(7)], [1, 17, 101], apply, (0, 0), (280, 3))
    found = pk.solve(puzzle, engine="compiled", algorithm="idastar")
    assert "nodes a second" in found.explanation[-1]
    assert found.length == reference(puzzle)[1][puzzle.start]
