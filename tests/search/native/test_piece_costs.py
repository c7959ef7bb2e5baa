"""Pieces whose moves have costs: their model, estimates, pruning and search, each against networkx."""

from fractions import Fraction
from itertools import islice
from unittest.mock import patch

import networkx as nx
import pytest
from hypothesis import assume, given, reject, settings
from hypothesis import strategies as st
from piece_helpers import eager, no_tick, pieces_of, zoo
from piece_strategies import costly_puzzles, costly_reversals, costly_turns

import puzzlekit as pk
from puzzlekit.api.session import Session
from puzzlekit.model.costs import intended_fraction
from puzzlekit.puzzles import Pancake, Sliding
from puzzlekit.rules.pieces.costs import MOVED_PIECE, least_cost
from puzzlekit.rules.pieces.gaps import gap_heuristic_of
from puzzlekit.rules.pieces.move_pruning import pruning_automaton
from puzzlekit.rules.pieces.symmetries import symmetries_of
from puzzlekit.search.analyses import problem_for
from puzzlekit.search.native.algorithms.piece_idastar import guidance as library
from puzzlekit.search.native.packed.kernels import DEAD
from puzzlekit.search.native.pattern_databases import piece_generator
from puzzlekit.support.errors import EngineDeclined
from puzzlekit.support.limits.budget import Budget

from helpers import at_least, reference

IDASTAR = {"engine": "compiled", "algorithm": "idastar"}


def cheapest(puzzle):
    """The state graph with exact costs as weights, and each state's least cost to a goal."""
    graph = reference(puzzle)[0]
    for state, _, edge in graph.edges(data=True):
        edge["weight"] = intended_fraction(puzzle.cost(state, edge["move"]))
    goals = [state for state in graph if puzzle.is_goal(state)]
    return graph, nx.multi_source_dijkstra_path_length(graph.reverse(copy=False), goals) if goals else {}


def paid(puzzle, moves):
    state, total = puzzle.start, 0
    for move in moves:
        total += intended_fraction(puzzle.cost(state, move))
        state = dict(puzzle.successors(state))[move]
    assert puzzle.is_goal(state)
    return total


def cost_in(pieces, move, locations):
    known = {MOVED_PIECE: locations.index(move.source)} if pieces.slides else {}
    if pieces.state_costs:
        known = dict(fact for spots, at in zip(pieces.state_costs.spots, locations, strict=True) for fact in spots[at])
    return least_cost(move.cases, known)


def walk(puzzle):
    """As `followed`, for a generated puzzle that is worth testing."""
    pieces = pieces_of(puzzle)
    assume(pieces and pieces.goals and pieces.has_costs)
    found = followed(puzzle, pieces)
    assume(len(found[2]) > 20)
    return found


def followed(puzzle, pieces):
    """Returns the pieces, the cost of each move from each (locations, blank set), and its least cost to a goal.

    On the way, it checks that the pieces have the same moves as the puzzle, at the same costs.
    """
    graph, to_goal = cheapest(puzzle)
    problem = problem_for(Session(puzzle).job, puzzle.start)
    pending = [(pieces.start, pieces.start_blank_set)]
    codes, costs = {pending[0]: problem.start}, {}
    for locations, blank_set in pending:
        code, least = codes[locations, blank_set], {}
        for number in pieces.moves_from[blank_set]:
            move = pieces.moves[number]
            if (cost := cost_in(pieces, move, locations)) is not None:
                costs[locations, number] = cost
                after = problem.rules.decode(move.fire(code))
                least[after] = min(cost, least.get(after, cost))
                if (node := (move.moved(locations), move.after)) not in codes:
                    codes[node] = move.fire(code)
                    pending.append(node)
        state = problem.rules.decode(code)
        expected = {after: min(edge["weight"] for edge in edges.values()) for after, edges in graph[state].items()}
        assert least | {state: 0} == expected | {state: 0}
    return pieces, costs, {node: to_goal.get(problem.rules.decode(code)) for node, code in codes.items()}


@pytest.mark.long
@at_least(20)
@given(costly_puzzles, st.sampled_from([30, 200, 2000, 10**6]))
def test_tables_never_overestimate_and_whole_ones_lose_little(puzzle, size):
    (pieces, _, distances), budget = walk(puzzle), Budget()
    library.forget()
    with patch.object(piece_generator, "FREE_ENTRIES", 1):
        guidance = library.guidance_for(pieces, budget)
    guidance.build_ahead(size, budget)
    lookups = guidance.lookups(budget)
    estimated = exact = 0
    for node, distance in islice(distances.items(), 0, None, 1 + len(distances) // 60):
        if distance is not None:
            root = lookups.root(*node)
            assert root.estimate * pieces.unit <= distance
            assert DEAD not in root.values
            estimated, exact = estimated + root.estimate * pieces.unit, exact + distance
    if [len(database.spec.members) for database in lookups.databases] == [len(pieces.start)]:
        assert estimated >= exact * Fraction(3, 4)


@pytest.mark.long
@at_least(10)
@settings(max_examples=20)
@given(costly_reversals)
def test_weighted_gaps_never_overestimate(puzzle):
    pieces, _, distances = walk(puzzle)
    with patch("puzzlekit.rules.pieces.gaps._LEAST_USEFUL_ESTIMATE", 1):
        assume(gaps := gap_heuristic_of(pieces, no_tick))
    assert all(gaps.estimate(pieces, node[0]) * pieces.unit <= distance for node, distance in distances.items())


@pytest.mark.long
@at_least(5)
@settings(max_examples=12)
@given(costly_turns)
def test_symmetric_and_dual_states_cost_as_much(puzzle):
    assume((pieces := pieces_of(puzzle)) and pieces.has_fixed_costs)
    symmetries = symmetries_of(pieces, no_tick)
    assume(symmetries.dual or len(symmetries.geometric) > 1)
    by_locations = {node[0]: distance for node, distance in walk(puzzle)[2].items() if distance is not None}
    assume(by_locations)
    for locations, distance in islice(by_locations.items(), 200):
        images = [tuple(image.location_in(locations) for image in symmetry) for symmetry in symmetries.geometric]
        images += [symmetries.dual(locations)] if symmetries.dual else []
        assert {by_locations.get(image, distance) for image in images} == {distance}


@pytest.mark.long
@at_least(12)
@settings(max_examples=20)
@given(costly_puzzles, st.sampled_from([30, 100, 300]))
def test_pruning_leaves_a_cheapest_path_to_every_state(puzzle, sequences):
    pieces, costs, _ = walk(puzzle)

    def least_costs(arcs):
        graph, pending = nx.MultiDiGraph(), [(pieces.start, pieces.start_blank_set)]
        graph.add_node(pending[0])
        for locations, state in pending:
            for move, next_state in arcs[state]:
                if (locations, move) in costs:
                    if (node := (pieces.moves[move].moved(locations), next_state)) not in graph:
                        pending.append(node)
                    graph.add_edge((locations, state), node, weight=costs[locations, move])
            assume(len(pending) < 10_000)
        lengths = nx.single_source_dijkstra_path_length(graph, pending[0])
        return {locations: cost for (locations, _), cost in sorted(lengths.items(), key=lambda item: -item[1])}

    unpruned = [[(move, pieces.moves[move].after) for move in moves] for moves in pieces.moves_from]
    assert least_costs(pruning_automaton(pieces, sequences, no_tick).arcs) == least_costs(unpruned)


@pytest.mark.long
@at_least(50)
@settings(max_examples=60)
@given(costly_puzzles, st.sampled_from([1, 7, 256]), st.integers(1, 3))
def test_the_search_matches_networkx(puzzle, batch, threads):
    assume(pieces_of(puzzle))
    minimum = cheapest(puzzle)[1].get(puzzle.start)
    options = {**IDASTAR, "threads": threads, "max_seconds": 1 if minimum else 0.2}
    with eager(batch):
        try:
            found = pk.solve(puzzle, **options)
        except EngineDeclined as refusal:
            assume("next to nothing" not in str(refusal))
            raise
        if found.limit:
            assert minimum is None or found.lower_bound <= minimum
            reject()
        assert found.status == ("unsolvable" if minimum is None else "solved")
        if minimum:
            assert paid(puzzle, found.moves) == minimum
            assert "nodes a second" in found.explanation[-1]
            session = Session(puzzle, **options)
            distance = session.shortest(puzzle.start).distance
            assert session.shortest(puzzle.start, known=distance).moves is None
            assert paid(puzzle, session.shortest(puzzle.start, known=distance + 1).moves()) == minimum


@pytest.mark.parametrize(
    "line",
    [
        *(f"Tiles n=3 seed=3 weight={weight}" for weight in ("heavy", "inverse", "root")),
        *(f"Pancakes n=6 weight={weight}" for weight in ("length", "top", "bottom", "larger", "largest")),
    ],
)
def test_weighted_tiles_and_pancakes_agree_with_dijkstra(line):
    puzzle = zoo(f"weighted_pieces.py:{line}")
    with eager(256):
        found = pk.solve(puzzle, **IDASTAR)
    assert "Estimates" in " ".join(found.explanation)
    assert paid(puzzle, found.moves) == paid(puzzle, pk.solve(puzzle, engine="python", algorithm="dijkstra").moves)


def test_databases_add_up_where_one_pancake_decides_the_cost():
    puzzle = zoo("weighted_pieces.py:Pancakes n=6 weight=bottom")
    pieces, _, distances = followed(puzzle, pieces_of(puzzle))
    library.forget()
    guidance = library.guidance_for(pieces, Budget())
    guidance.collection.use(128, Budget())
    lookups = guidance.lookups(Budget())
    assert guidance.describe(lookups) == "2 pattern databases over 3 + 3 pieces, added up"
    roots = {node: lookups.root(*node) for node in distances}
    assert all(max(root.values) <= root.estimate <= distances[node] for node, root in roots.items())
    assert any(max(root.values) < root.estimate == distances[node] for node, root in roots.items())


def costing(base, cost):
    return type("Costly", (base,), {"cost": lambda self, state, move: cost(state, move)})


def test_cycles_of_free_moves_end():
    puzzle = costing(Pancake, lambda state, k: 0 if state[0] < 3 else k)(start="3 6 1 5 2 4")
    assert pk.distance(puzzle, **IDASTAR).distance == cheapest(puzzle)[1][puzzle.start] > 0


def test_long_runs_of_free_moves_are_declined():
    puzzle = costing(Pancake, lambda state, k: int(k == 9))(start="3 6 1 9 5 2 8 4 7")
    with pytest.raises(EngineDeclined, match="moves in a row can cost next to nothing"):
        pk.distance(puzzle, **IDASTAR)


def test_a_cost_that_reads_a_tile_which_stays_gives_no_pieces():
    assert pieces_of(costing(Sliding, lambda state, move: 1 + state[0])(start="1 2 3/4 5 6/7 _ 8")) is None


def test_equal_costs_keep_the_search_and_the_tables_of_unit_costs():
    puzzle = costing(Pancake, lambda state, k: 2.5)(start="3 6 1 5 2 4")
    assert pieces_of(puzzle).key == pieces_of(Pancake(n=6)).key
    assert pk.distance(puzzle, **IDASTAR).distance == 2.5 * pk.distance(Pancake(start="3 6 1 5 2 4")).distance


def test_stored_tables_serve_only_the_same_costs(tmp_path, monkeypatch):
    monkeypatch.setenv("PUZZLEKIT_CACHE", str(tmp_path))

    def estimate(weight, seed):
        library.forget()
        pieces = pieces_of(zoo(f"weighted_pieces.py:Tiles n=3 weight={weight} seed={seed}"))
        guidance = library.guidance_for(pieces, Budget())
        before = guidance.collection.counts.built
        guidance.build_ahead(70_000, Budget())
        root = guidance.lookups(Budget()).root(pieces.start, pieces.start_blank_set)
        return guidance.collection.counts.built - before, root.estimate * pieces.unit

    with patch("puzzlekit.storage.pattern_files.LEAST_STORED", 10):
        built, first = estimate("heavy", 1)
        assert built
        assert estimate("heavy", 1) == (0, first)
        assert estimate("heavy", 2)[0] == 0
        assert estimate("inverse", 1)[0] == built
    library.forget()


@pytest.mark.long
@pytest.mark.parametrize("line", ["Tiles weight=inverse", "Pancakes weight=top"])
def test_large_weighted_puzzles_get_estimates_unasked(line):
    found = pk.distance(zoo(f"weighted_pieces.py:{line}"))
    assert (found.status, found.algorithm, found.rests_on) == ("solved", "idastar", ())
