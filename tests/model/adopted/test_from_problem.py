"""`from_problem` takes problems in the styles of AIMA's search.py, of its search4e, and of simpleai."""

from math import inf

import pytest

import puzzlekit
from puzzlekit import PuzzleError, UsageError, from_problem
from puzzlekit.model.task import Task


def is_in(value, values):
    return any(value is listed for listed in values)


class Node:
    def __init__(self, state):
        self.state = state


class Hopping:
    """Hop along a line by 1 or by 4."""

    def actions(self, state):
        return [hop for hop in (1, 4) if state[0] + hop <= 20]

    def result(self, state, action):
        return (state[0] + action,)


class Third(Hopping):
    def __init__(self, initial=(0,), goal=(9,)):
        self.initial = initial
        self.goal = goal

    def goal_test(self, state):
        return is_in(state, self.goal) if isinstance(self.goal, list) else state == self.goal

    def path_cost(self, spent, before, action, after):
        """A docstring does not hide the default."""
        return spent + 1


class Fourth(Hopping):
    __init__ = Third.__init__

    def is_goal(self, here):
        return here == self.goal

    def action_cost(self, before, action, after):
        return 1

    def h(self, node):
        return 0


class Simple(Hopping):
    initial_state = (0,)

    def is_goal(self, state):
        return state == (9,)

    def cost(self, before, action, after):
        return 1

    def heuristic(self, state):
        return 0

    def state_representation(self, state):
        return str(state)


def variant(base, **members):
    return type("Variant", (base,), members)()


@pytest.mark.parametrize("family", [Third, Fourth, Simple])
def test_default_costs_and_estimates_make_no_weighted_or_informed_search(family):
    puzzle = from_problem(family())
    task = Task.of(puzzle)
    assert not (task.has_costs or task.has_heuristic or task.overrides("format_state"))
    solution = puzzlekit.solve(puzzle)
    assert (sorted(solution.moves), solution.metric, solution.algorithm) == ([1, 4, 4], "moves", "bfs")
    assert puzzlekit.verify(puzzle, "4, 1, 4").verdict == "optimal"


@pytest.mark.parametrize("engine", ["python", "compiled"])
@pytest.mark.parametrize(
    "problem",
    [
        variant(Third, path_cost=lambda self, spent, a, hop, b: spent + hop**2, h=lambda self, n: n.state[0] < 9),
        variant(Fourth, action_cost=lambda self, a, hop, b: hop**2, h=lambda self, node: max(9 - node.state[0], 0)),
        variant(Simple, cost=lambda self, a, hop, b: hop**2, heuristic=lambda self, state: max(9 - state[0], 0)),
    ],
)
def test_own_costs_and_estimates_are_used(problem, engine):
    found = puzzlekit.distance(from_problem(problem), algorithm="astar", engine=engine)
    assert (found.distance, found.rests_on, found.engine) == (9, ("heuristic",), engine)


def test_a_cost_that_only_resembles_the_default_is_used():
    assert puzzlekit.distance(from_problem(variant(Third, path_cost=lambda self, c, a, hop, b: c + 2))).distance == 6
    assert puzzlekit.distance(from_problem(variant(Fourth, action_cost=lambda self, a, hop, b: hop + 1))).distance == 12


def test_a_path_cost_that_is_no_sum_is_refused():
    with pytest.raises(PuzzleError, match=r"Variant.path_cost does not add a fixed cost for 1"):
        puzzlekit.distance(from_problem(variant(Third, path_cost=lambda self, spent, a, hop, b: max(spent, hop))))


@pytest.mark.parametrize(
    "h",
    [
        lambda self, node: int(node.state[0] < 9) + node.depth,
        lambda self, node: int((node.state if isinstance(node, Node) else node)[0] < 9),
        lambda self, state: int(state[0] < 9),
    ],
)
def test_h_gets_a_node_or_the_state_as_it_expects(h):
    puzzle = from_problem(variant(Third, h=h))
    assert (puzzle.heuristic((0,)), puzzle.heuristic((9,))) == (1, 0)


def test_an_h_of_infinity_is_no_claim_that_there_is_no_solution():
    found = puzzlekit.distance(from_problem(variant(Third, h=lambda self, node: inf)))
    assert (found.distance, found.notes) == (3, ())


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_a_list_of_goals_is_matched_by_value(engine):
    assert puzzlekit.distance(from_problem(Third(goal=[(9,), (8,)])), engine=engine).distance == 2


@pytest.mark.parametrize("family", [Third, Fourth])
def test_a_problem_without_a_goal_can_only_be_explored(family):
    puzzle = from_problem(family(goal=None))
    assert puzzlekit.explore(puzzle).states == 21
    with pytest.raises(PuzzleError, match="has no goal"):
        puzzlekit.distance(puzzle)


def test_representations_and_the_docstring_are_used():
    problem = variant(
        Simple,
        __doc__="Hop to 9.",
        state_representation=lambda self, state: f"at {state[0]}",
        action_representation=lambda self, hop: f"hop {hop}",
    )
    assert puzzlekit.verify(from_problem(problem), "hop 4\nhop 1", start="at 4").verdict == "optimal"
    prompt = puzzlekit.sample(from_problem(problem), distance=3, prompt="{rules} {moves}").instances[0]["prompt"]
    assert prompt == "Hop to 9. hop 1; hop 4"


def test_an_invariant_may_be_a_method_of_the_problem_and_h_may_be_a_number():
    problem = variant(Third, is_low=lambda self, state: state[0] < self.h, h=8)
    assert puzzlekit.explore(from_problem(problem), invariant="is_low").violation["moves"] == ["4", "4"]
    assert puzzlekit.distance(from_problem(problem)).distance == 3


def test_states_that_are_lists_need_a_key():
    problem = variant(
        Simple, initial_state=[0], result=lambda self, s, hop: [s[0] + hop], is_goal=lambda _, s: s == [9]
    )
    with pytest.raises(PuzzleError, match="Give key="):
        puzzlekit.solve(from_problem(problem))
    assert list(puzzlekit.solve(from_problem(problem, key=tuple)).path)[-1] == [9]


def test_other_ends_are_refused_if_the_rules_depend_on_the_old_ones():
    class Bounded(Fourth):
        def __init__(self, initial, goal):
            self.initial, self.goal = initial, goal
            self.ceiling = goal[0]

        def actions(self, state):
            return [1] if state[0] < self.ceiling else []

    class Forwarding(Third):
        def __init__(self, target):
            super().__init__((0,), target)
            self.ceiling = target[0]

        actions = Bounded.actions

    assert puzzlekit.distance(from_problem(Fourth()), start=(1,), goal=(17,)).distance == 4
    assert puzzlekit.distance(from_problem(Bounded((0,), (9,))), start=(2,)).distance == 7
    for problem in Bounded((0,), (9,)), Forwarding((9,)):
        with pytest.raises(UsageError, match="read 'ceiling', which would be stale with another goal"):
            puzzlekit.distance(from_problem(problem), goal=(12,))
    with pytest.raises(UsageError, match="read 'initial', which would be stale with another start"):
        puzzlekit.distance(from_problem(variant(Fourth, is_goal=lambda self, s: s[0] > self.initial[0])), start=(2,))


def abstract(self, state, action):
    raise NotImplementedError


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (Third, "Third is a class. Call it"),
        ({"a": ["b"]}, "dict has no method actions"),
        (variant(Third, result=abstract), "Variant has no method result"),
        (Hopping(), "Hopping has no start"),
        (variant(Third, path_cost=lambda self: 2), "path_cost must be a function of"),
    ],
)
def test_what_is_no_problem_is_refused(problem, message):
    with pytest.raises(UsageError, match=message):
        from_problem(problem)
