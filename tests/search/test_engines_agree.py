"""Every engine against networkx, on generated puzzles."""

from itertools import islice, product

import networkx as nx
import pytest
from hypothesis import assume, given, reject
from hypothesis import strategies as st

import puzzlekit as pk
from puzzlekit.search.portfolio.registry import engines

from helpers import assert_rules_agree, at_least, pinned, played, reference, rules_of
from strategies import puzzles, rule_puzzles, unpatterned_puzzles

FORMS = [name for name in engines() if name != "compiled"] + [
    "dense",
    pytest.param("paged", marks=pytest.mark.long),
    "sparse",
]


def suited_to(form):
    """Permutations are the symbolic engine's worst case, and would take it half a minute."""
    return unpatterned_puzzles if form == "symbolic" else puzzles


def swamps_diagrams(puzzle):
    """A few random rule sets would take it minutes."""
    options = {"engine": "symbolic", "max_seconds": 0.3}
    try:
        if rules_of(puzzle).goals is not None:
            pk.distances(puzzle, **options).farthest()
    except pk.LimitReached:
        return True
    return pk.explore(puzzle, **options).limit is not None


@pytest.mark.parametrize("form", FORMS)
@at_least(30)
@given(st.data())
def test_layers_and_solutions_match_networkx(form, data):
    graph, to_goal = reference(puzzle := data.draw(suited_to(form)))
    assume(form != "symbolic" or not swamps_diagrams(puzzle))
    with pinned(form) as engine:
        found = pk.explore(puzzle, engine=engine)
        assert found.layers == [len(layer) for layer in nx.bfs_layers(graph, [puzzle.start])]
        assert (found.status, found.states, found.radius) == ("complete", len(graph), len(found.layers) - 1)
        assume(form != "symbolic" or rules_of(puzzle).goals is not None)
        solution, minimum = pk.solve(puzzle, engine=engine), pk.distance(puzzle, engine=engine)
    assert minimum.distance == solution.length == to_goal.get(puzzle.start)
    assert minimum.status == solution.status == ("solved" if to_goal else "unsolvable")
    if to_goal:
        assert len(list(solution.moves)) == solution.length
        assert puzzle.is_goal(played(puzzle, solution.moves))


@pytest.mark.parametrize("form", FORMS)
@at_least(30)
@given(st.data())
def test_tables_match_networkx(form, data):
    graph, to_goal = reference(puzzle := data.draw(suited_to(form)))
    assume(form != "symbolic" or not swamps_diagrams(puzzle))
    with pinned(form) as engine:
        if form in ("dense", "paged", "sparse", "symbolic") and rules_of(puzzle).goals is None:
            with pytest.raises(pk.EngineDeclined):
                pk.distances(puzzle, engine=engine)
            reject()
        table = pk.distances(puzzle, engine=engine)
        assert all(table[state] == to_goal.get(state) for state in islice(graph, 300))
        assert set(table.farthest()) == {state for state, d in to_goal.items() if d == max(to_goal.values())}
    ways = {}
    for state in sorted(to_goal, key=to_goal.get):
        nearer = [after for _, after in graph.edges(state) if to_goal.get(after) == to_goal[state] - 1]
        ways[state] = sum(ways[after] for after in nearer) if to_goal[state] else 1
    count = ways.get(puzzle.start, 0)
    assert (table.count(), table.is_unique()) == (count, count == 1)
    some = list(islice(table.solutions(), 50))
    assert len(set(some)) == min(count, 50)
    assert all(len(moves) == table.distance() and puzzle.is_goal(played(puzzle, moves)) for moves in some)


@given(unpatterned_puzzles)
def test_rules_agree_with_the_puzzles_own_code(puzzle):
    assert_rules_agree(puzzle, None if isinstance(puzzle, pk.FinitePuzzle) else reference(puzzle)[0])


@given(rule_puzzles(most_variables=4))
def test_reversed_rules_give_exactly_the_predecessors(puzzle):
    rules = rules_of(puzzle)
    codes = list(product(*map(range, rules.sizes)))
    forward = {(code, after) for code in codes for after in rules.successors(code)}
    assert {(before, code) for code in codes for before in rules.reversed.successors(code)} == forward
    assert not rules.reversible or forward == {edge[::-1] for edge in forward}


@given(puzzles)
def test_first_wasted_move_is_the_first_that_gets_no_nearer(puzzle):
    graph, to_goal = reference(puzzle)
    state, moves, wasted = puzzle.start, [], []
    while to_goal and (to_goal[state] or len(moves) < 3):
        options = [(move, after) for _, after, move in graph.edges(state, data="move") if after in to_goal]
        if not options:
            break
        move, after = options[-1] if len(moves) < 5 else min(options, key=lambda option: to_goal[option[1]])
        moves.append(move)
        wasted += [len(moves)] * (to_goal[after] != to_goal[state] - 1)
        state = after
    result = pk.verify(puzzle, moves)
    assert result.verdict == ("incomplete" if not to_goal else "suboptimal" if wasted else "optimal")
    assert (result.first_wasted, result.minimum) == (next(iter(wasted), None), to_goal.get(puzzle.start))


def test_a_test_that_compares_too_few_cases_fails():
    @at_least(3)
    @given(st.integers(0, 9))
    def choosy(number):
        assume(number < 2)

    with pytest.raises(AssertionError, match="Only 2 cases"):
        choosy()
