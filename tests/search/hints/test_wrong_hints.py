"""A hint that fails a check supports no verdict."""

import itertools
import math
from random import Random

import attrs
import networkx as nx
import pytest

import puzzlekit as pk
from puzzlekit.puzzles import Pancake, Sliding

from helpers import Arcs, played

STEPS = (0, 1), (1, 0), (0, -1), (-1, 0)
PYTHON = ["python astar", "python idastar", pytest.param("graph astar", marks=pytest.mark.long)]
COMPILED = [pytest.param(f"compiled {name}", marks=pytest.mark.long) for name in ("astar", "idastar")]


def named(way):
    engine, algorithm = way.split()
    return {"engine": engine, "algorithm": algorithm}


def having(base, **members):
    return type(base.__name__, (base,), members)


class Tiles(pk.Puzzle):
    """The minimum is 27."""

    start, goal = (8, 7, 5, 3, 4, 0, 6, 2, 1), (1, 2, 3, 4, 5, 6, 7, 8, 0)

    def successors(self, tiles):
        at = tiles.index(0)
        for to in at - 3, at + 3, at - 1, at + 1:
            if 0 <= to < 9 and (to // 3 == at // 3 or to % 3 == at % 3):
                after = list(tiles)
                after[at], after[to] = after[to], 0
                yield tiles[to], tuple(after)


class Squared(Tiles):
    def heuristic(self, tiles):
        return sum((i // 3 - (t - 1) // 3) ** 2 + (i % 3 - (t - 1) % 3) ** 2 for i, t in enumerate(tiles) if t)


class Numbers(pk.Puzzle):
    """The minimum is 9."""

    start, goal = 1, 3**9

    def successors(self, n):
        if n < self.goal:
            yield "+7", n + 7
            yield "*2", n * 2
            yield "*3", n * 3

    def predecessors(self, n):
        if n > 7:
            yield "+7", n - 7
        if n % 2 == 0:
            yield "*2", n // 2
        if n % 3 == 0:
            yield "*3", n // 3


class ForgotOne(Numbers):
    def predecessors(self, n):
        return [(move, before) for move, before in Numbers.predecessors(self, n) if move != "*3"]


@attrs.frozen
class Roads(pk.Puzzle):
    """Two one-way roads from 0 to the goal: 1, 2, 3, ... takes 1,001 moves, and -1, -2, -3, ... takes 1,000.

    The estimates are exact, except that `extra` is added on a stretch of the shorter road. Each place has a dead end.
    """

    first: int = 0
    last: int = 0
    extra: float = 0
    start, goal = (0, False), (5000, False)

    def successors(self, state):
        place, is_stuck = state
        if not is_stuck and place != 5000:
            if place >= 0:
                yield "long", (5000 if place == 1000 else place + 1, False)
            if place <= 0:
                yield "short", (5000 if place == -999 else place - 1, False)
            yield "off", (place, True)

    def heuristic(self, state):
        place, is_stuck = state
        if is_stuck:
            return math.inf
        if place > 0:
            return 0 if place == 5000 else 1001 - place
        return 1000 + place + (self.extra if self.first <= -place <= self.last else 0)


def test_auto_goes_on_without_an_estimate_that_is_too_high():
    puzzle = having(Squared, start=(0, 2, 3, 8, 6, 5, 1, 4, 7))()
    minimum = pk.distance(puzzle, engine="python", algorithm="bfs").distance
    found = pk.solve(puzzle, engine="python")
    assert (found.length, found.optimal, found.rests_on) == (minimum, True, ())
    assert (
        "Squared.heuristic is not consistent" in found.notes[0] and "9 in (1, 5, 2, 4, 8, 0, 7, 6, 3)" in found.notes[0]
    )


@pytest.mark.long
def test_auto_finds_larger_minima_without_the_hint():
    assert pk.distance(Squared()).distance == 27
    assert pk.distance(having(ForgotOne, goal=3**17)()).distance == 17


@pytest.mark.parametrize("way", [*PYTHON[:2], *COMPILED])
def test_a_named_search_runs_as_asked_but_proves_nothing(way):
    found = pk.solve(puzzle := Squared(), **named(way))
    assert (found.status, found.optimal, found.distance, found.rests_on) == ("solved", None, None, ())
    assert (found.algorithm, found.lower_bound, found.upper_bound) == (way.split()[1], 0, found.length)
    assert found.length > 27 and puzzle.is_goal(played(puzzle, found.moves))
    assert "perhaps not optimal" in str(found)
    minimum = pk.distance(puzzle, **named(way))
    assert (minimum.status, minimum.limit) == ("unknown", None) and "Squared.heuristic" in minimum.reason
    checked = pk.verify(puzzle, found.moves, **named(way))
    assert (checked.verdict, checked.minimum, checked.lower_bound) == ("legal", None, 0)


@pytest.mark.long
def test_a_limit_keeps_the_solution_of_a_failed_hint_and_not_its_bound():
    class Field(pk.Puzzle):
        start, goal = (0,) * 6, (20,) * 6

        def successors(self, at):
            return [((k, d), (*at[:k], at[k] + d, *at[k + 1 :])) for k in range(6) for d in (1, -1)]

        def heuristic(self, at):
            return 3 * sum(abs(20 - x) for x in at)

    found = pk.solve(Field(), engine="python", max_memory="8M")
    assert (found.status, found.optimal, found.limit, found.upper_bound) == ("solved", None, "memory", 120)
    assert 0 < found.lower_bound < 20 and found.rests_on == ()


@pytest.mark.parametrize("way", [*PYTHON, *COMPILED])
@pytest.mark.parametrize(
    "wrong",
    [Roads(500, 500, 2), Roads(500, 500, math.inf), Roads(700, 800, 40), Roads(990, 999, 2)],
    ids=["one state", "infinite", "a stretch", "near the goal"],
)
def test_an_estimate_that_is_wrong_only_off_the_returned_path_is_caught(way, wrong):
    found = pk.distance(wrong, **named(way))
    assert found.status == "unknown" and found.upper_bound in (1000, 1001)
    assert "Roads.heuristic" in found.reason and "(-" in found.reason


@pytest.mark.parametrize("way", [*PYTHON, COMPILED[1]])
@pytest.mark.parametrize("trusting", [False, True])
def test_an_estimate_must_be_zero_at_every_goal(way, trusting):
    class Exits(pk.Puzzle):
        start = 0

        def successors(self, at):
            return [(step, at + step) for step in (1, -1) if abs(at + step) < 9]

        def is_goal(self, at):
            return at in (-2, 6)

        def heuristic(self, at):
            return abs(6 - at)

    found = pk.distance(Exits(), trust_hints=trusting, **named(way))
    assert found.status == "unknown" and "gives 8 in -2, which is a goal" in found.reason


@pytest.mark.parametrize("way", [*PYTHON, COMPILED[1]])
def test_infinite_estimates_do_not_make_a_puzzle_unsolvable(way):
    wrong = having(Roads, heuristic=lambda self, state: 0 if state[0] == 5000 else math.inf)()
    assert pk.distance(wrong, **named(way)).status == "unknown"
    assert pk.verify(wrong, "There is no solution.", **named(way)).verdict in ("unknown", "incomplete")


class Plane(pk.Puzzle):
    """Its straight-line estimates are exact along a diagonal, but for rounding."""

    start, goal, scale = (0, 0), (30, 30), 1

    def successors(self, at):
        for dx, dy in (*STEPS, (1, 1)):
            if 0 <= at[0] + dx <= 30 and 0 <= at[1] + dy <= 30:
                yield (dx, dy), (at[0] + dx, at[1] + dy)

    def cost(self, at, move):
        return 0.1 * math.hypot(*move)

    def heuristic(self, at):
        return self.scale * 0.1 * math.dist(at, self.goal)


@pytest.mark.parametrize("way", ["python astar", "graph astar"])
def test_rounding_is_excused_and_no_more(way):
    found = pk.distance(Plane(), **named(way))
    assert (found.distance, found.rests_on, found.notes) == (pytest.approx(3 * 2**0.5), ("heuristic",), ())
    assert pk.distance(having(Plane, scale=1.000001)(), **named(way)).status == "unknown"


@pytest.mark.long
@pytest.mark.parametrize("algorithm", ["astar", "idastar"])
def test_rounding_is_excused_in_machine_code(algorithm):
    def heuristic(self, at):
        return self.scale * (0.1 * (30 - at[0]) + 0.1 * (30 - at[1]))

    tenths = having(Plane, cost=lambda self, at, move: 0.3 if move == (1, 1) else 0.1, heuristic=heuristic)
    found = pk.distance(tenths(), engine="compiled", algorithm=algorithm)
    assert (found.distance, found.rests_on) == (pytest.approx(6), ("heuristic",))
    assert pk.distance(having(tenths, scale=1.5)(), engine="compiled", algorithm=algorithm).status == "unknown"


@pytest.mark.parametrize("way", [*PYTHON, COMPILED[0]])
def test_trust_excuses_inconsistency_but_no_overestimate(way):
    def heuristic(self, state):
        return 0 if state[0] % 2 else Roads.heuristic(self, state)

    uneven = having(Roads, heuristic=heuristic) if way.endswith(" astar") else having(Roads, heuristic=dented)
    assert pk.distance(uneven(), **named(way)).status == "unknown"
    found = pk.distance(uneven(), trust_hints=True, **named(way))
    assert (found.distance, found.rests_on, found.notes) == (1000, ("heuristic",), ())
    for wrong in Roads(0, 0, 5), Roads(990, 999, 2):
        assert "is too high" in pk.distance(wrong, trust_hints=True, **named(way)).reason


def dented(self, state):
    return 0 if state == (-500, False) else Roads.heuristic(self, state)


def test_a_fall_that_the_search_saw_counts_where_a_probe_would_stop_short(monkeypatch):
    monkeypatch.setattr("puzzlekit.search.hints.probe._MOST_MOVES", 1)
    estimates = {"S": 2, "A": 1, "B": 0, "G": 0}
    puzzle = having(Arcs, heuristic=lambda self, state: estimates[state])((("S", "A"), ("S", "B"), ("A", "G")))
    assert "2 in S, but 0 after the move 'S>B'" in pk.distance(puzzle, algorithm="astar").reason


def test_the_flag_reaches_the_search(cli, tmp_path):
    (tmp_path / "uneven.py").write_text(
        "import puzzlekit\n"
        "class Uneven(puzzlekit.Puzzle):\n"
        "    start, goal = 4, 0\n"
        "    def successors(self, n): return [('down', n - 1)] if n else []\n"
        "    def heuristic(self, n): return 4 * (n == 4)\n"
    )
    line = f"distance {tmp_path / 'uneven.py'}:Uneven --algorithm astar --json"
    doubted, trusted = cli(line), cli(line, "--trust-hints")
    assert (doubted.status, doubted.json["upper_bound"]) == (3, 4) and "--trust-hints" in doubted.json["notes"][0]
    assert (trusted.status, trusted.json["distance"], trusted.json["rests_on"]) == (0, 4, ["heuristic"])


@pytest.mark.long
def test_a_solution_in_hand_exposes_a_hint_that_the_probes_passed():
    def successors(self, state):
        """Each move of the short road lies behind many others, so that no probe gets far along it."""
        yield from ((k, (state[0], k)) for k in range(2, 60) if not state[1] and state[0] < 0)
        yield from Roads.successors(self, state)

    def heuristic(self, state):
        return math.inf if state[0] < 0 else Roads.heuristic(self, state)

    puzzle = having(Roads, successors=successors, heuristic=heuristic)()
    assert pk.distance(puzzle, engine="python").rests_on == ("heuristic",)
    checked = pk.verify(puzzle, ["short"] * 1000, engine="python", trust_hints=True)
    assert (checked.verdict, checked.rests_on) == ("optimal", ())
    assert "is too high: it gives inf in (-1, False)" in checked.notes[0]


def test_a_quick_search_takes_no_bound_from_a_failed_hint():
    found = pk.solve(Roads(0, 999, math.inf), quick=True, engine="python")
    assert (found.length, found.optimal, found.rests_on) == (1000, True, ())


def test_the_heuristic_of_a_finite_puzzle_is_checked():
    doubled = having(Pancake, heuristic=lambda self, state: 2 * sum(k != size for k, size in enumerate(state, 1)))(6)
    assert pk.distance(doubled, algorithm="astar").status == "unknown"
    assert pk.distance(doubled, engine="python").distance == pk.distance(Pancake(6)).distance


# predecessors


BOTH_ENDS = ["python", pytest.param("compiled", marks=pytest.mark.long)]


@pytest.mark.parametrize("engine", BOTH_ENDS)
def test_predecessors_must_leave_out_no_move(engine):
    assert pk.distance(Numbers(), engine=engine, algorithm="bidirectional").rests_on == ("predecessors",)
    asked = pk.solve(ForgotOne(), engine=engine, algorithm="bidirectional")
    assert (asked.optimal, asked.lower_bound) == (None, 0) and asked.length > 9
    found = pk.distance(ForgotOne(), engine=engine)
    assert found.distance == 9
    if engine == "python":
        assert found.notes[0].startswith("ForgotOne.predecessors leaves out the step from 1 to 3.")


@pytest.mark.parametrize("engine", BOTH_ENDS)
def test_a_move_that_is_left_out_only_far_from_both_ends_is_caught(engine):
    class Torus(pk.Puzzle):
        start, goal = (0, 0), (40, 40)

        def successors(self, at):
            return [(step, ((at[0] + step[0]) % 200, (at[1] + step[1]) % 200)) for step in STEPS]

        def predecessors(self, at):
            return [pair for pair in self.successors(at) if at != (60, 50) or pair[0] != (0, 1)]

    found = pk.distance(Torus(), engine=engine, algorithm="bidirectional")
    assert found.reason == "Torus.predecessors leaves out the step from (60, 51) to (60, 50)"


def test_a_goal_with_no_predecessors_is_not_taken_for_unreachable():
    puzzle = having(Numbers, predecessors=lambda self, n: [] if n == self.goal else Numbers.predecessors(self, n))()
    assert pk.distance(puzzle, algorithm="bidirectional").status == "unknown"
    assert pk.distance(puzzle, engine="python").distance == 9


def test_auto_goes_on_past_an_invented_step():
    puzzle = having(Numbers, predecessors=lambda self, n: [*Numbers.predecessors(self, n), ("?", 2)])()
    found = pk.distance(puzzle, engine="python")
    assert found.distance == 9 and "gives a step that successors does not: from 2 to 19683" in found.notes[0]


def test_the_names_of_backward_moves_do_not_matter():
    puzzle = having(Numbers, predecessors=lambda self, n: [("back", m) for _, m in Numbers.predecessors(self, n)])()
    found = pk.solve(puzzle, algorithm="bidirectional")
    assert (found.length, found.optimal, found.rests_on) == (9, True, ("predecessors",))


def test_one_hint_serves_when_the_other_fails():
    found = pk.distance(having(Numbers, heuristic=lambda self, n: abs(self.goal - n))(), engine="python")
    assert (found.distance, found.rests_on) == (9, ("predecessors",))


@pytest.mark.long
def test_a_search_on_disk_goes_on_without_wrong_predecessors(tmp_path):
    late = having(Numbers, predecessors=lambda self, n: [] if n == self.goal else Numbers.predecessors(self, n))
    for number, puzzle in enumerate([ForgotOne(), late()]):
        found = pk.solve(puzzle, disk=tmp_path / str(number))
        assert (found.length, found.optimal, found.algorithm, found.rests_on) == (9, True, "bfs", ())
    assert pk.distance(Numbers(), disk=tmp_path / "right").rests_on == ("predecessors",)


class Shortcut(pk.Puzzle):
    """`predecessors` leaves out the step from 3 to 36, which wide layers hide from the checks around the ends."""

    start, goal = 0, 40

    def successors(self, n):
        for dead_end in range(-3000, 0 if n == 0 else -3000):
            yield dead_end, dead_end
        for detour in range(100, 2600 if n == 39 else 100):
            yield detour, detour
        if n == 3:
            yield 1, 36
        if n >= 0 and n != 40:
            yield 0, min(n + 1, 40)

    def predecessors(self, n):
        for detour in range(100, 2600 if n == 40 else 100):
            yield 0, detour
        if n != 0:
            yield 0, min(max(n - 1, 0), 39)


@pytest.mark.long
def test_a_limit_just_after_predecessors_fail_on_disk_keeps_none_of_their_bound(tmp_path, monkeypatch):
    from puzzlekit.search.native.external import driver

    search = driver._DiskRun.answer

    def stopped_if_blind(run):
        if run._requested == "bfs":
            raise pk.LimitReached("seconds")
        return search(run)

    monkeypatch.setattr(driver._DiskRun, "answer", stopped_if_blind)
    found = pk.distance(Shortcut(), disk=tmp_path)
    assert (found.status, found.upper_bound) == ("unknown", 40)
    assert found.lower_bound <= 8


def test_a_named_search_from_both_ends_waits_for_slow_rules_rather_than_trust_predecessors(monkeypatch):
    monkeypatch.setattr("puzzlekit.search.portfolio.race._SLOW_TRACING", -1)
    monkeypatch.setattr("puzzlekit.search.portfolio.race._TRACING_HEAD_START", -1)  # so any rival goes first
    puzzle = having(Pancake, predecessors=lambda self, state: [(0, self.start)])(5)
    found = pk.distance(puzzle, engine="python", algorithm="bidirectional")
    assert (found.distance, found.rests_on) == (pk.distance(Pancake(5)).distance, ())
    assert not any("failed a check" in line for line in found.explanation) and not found.notes


# why_unsolvable


def test_an_argument_must_survive_a_short_search():
    puzzle = having(Numbers, why_unsolvable=lambda self: "Parity.")()
    found = pk.distance(puzzle)
    assert found.distance == 9 and "why_unsolvable" not in found.rests_on
    assert found.notes[0].startswith("Numbers.why_unsolvable is wrong: it says 'Parity.', but a solution of")
    assert pk.solve(puzzle, quick=True).length == 9
    assert pk.verify(puzzle, "There is no solution.").verdict == "incomplete"
    assert pk.verify(puzzle, ["*2"]).unsolvable is False


def test_the_short_search_meets_from_both_ends_where_moves_can_be_undone():
    puzzle = having(Tiles, start=(0, 2, 3, 8, 6, 5, 1, 4, 7), why_unsolvable=lambda self: "Parity.")()
    assert pk.api.session.Session(puzzle).why_unsolvable() is None


def test_a_way_out_of_the_goal_is_not_taken_for_a_way_in():
    puzzle = having(Arcs, why_unsolvable=lambda self: "Nothing leads to G.")((("S", "A"), ("G", "A")))
    assert pk.distance(puzzle).rests_on == ("why_unsolvable",)


def test_the_short_search_leaves_a_state_with_endless_moves():
    class Wide(pk.Puzzle):
        start, goal = 0, -1

        def successors(self, n):
            return ((k, n + k) for k in itertools.count(1))

        def why_unsolvable(self):
            return "Numbers only grow."

    assert pk.distance(Wide()).rests_on == ("why_unsolvable",)


def test_the_short_search_is_explained():
    found = pk.distance(Sliding(start="2 1 3/4 5 _"))
    assert found.rests_on == ("why_unsolvable",) and "steps for a solution" in found.explanation[0]


@pytest.mark.long
def test_a_grader_drops_an_argument_that_an_answer_refutes():
    class Far(pk.Puzzle):
        start = ""

        def successors(self, word):
            return [(letter, word + letter) for letter in "abcdefgh" if len(word) < 12]

        def is_goal(self, word):
            return word == "hgfedcbaabcd"

        def why_unsolvable(self):
            return "The word is too long."

    grader = pk.Grader(Far(), minimum=False, max_seconds=2)
    assert grader.judge(list("hgfedcbaabcd")).verdict == "legal"
    assert grader.judge("There is no solution.").verdict != "rightly_unsolvable"


# Generated puzzles


@attrs.frozen
class Listed(pk.Puzzle):
    """States are numbers, and a move is named by where it leads."""

    onward: tuple
    start, goal = 0, 1

    def successors(self, state):
        for after, _ in self.onward[state]:
            yield after, after


@attrs.frozen
class Estimated(Listed):
    estimates: tuple

    def heuristic(self, state):
        return self.estimates[state]


class Priced(Estimated):
    def cost(self, state, move):
        return sum(cost for after, cost in self.onward[state] if after == move)


@attrs.frozen
class Reversed(Listed):
    backward: tuple

    def predecessors(self, state):
        for before in self.backward[state]:
            yield state, before


def corrupted(seed, size):
    """A puzzle on a random graph, its minimum, and whether its hint was changed."""
    chance = Random(seed)
    graph = nx.gnm_random_graph(size, int(size * chance.uniform(1.3, 3)), seed=seed, directed=seed % 5 > 1)
    graph, kind = graph.to_directed(), (Estimated, Priced, Reversed)[seed % 3]
    for edge in graph.edges.values():
        edge["weight"] = chance.choice([0.25, 1, 2, 7.5]) if kind is Priced else 1
    to_goal = nx.single_source_dijkstra_path_length(graph.reverse(), 1)
    onward = tuple(tuple((after, edge["weight"]) for after, edge in graph[state].items()) for state in range(size))
    victims = nx.shortest_path(graph, 0, 1, "weight") if 0 in to_goal else [0]
    victims = chance.sample(victims, min(chance.randrange(3), len(victims)))
    if kind is Reversed:
        backward = [tuple(graph.pred[state]) for state in range(size)]
        for state in victims:
            backward[state] = tuple(one for one in backward[state] if to_goal.get(one) != to_goal.get(state, 0) + 1)
        return Reversed(onward, tuple(backward)), to_goal.get(0), bool(victims)
    strength = chance.choice([0.5, 1])
    estimates = [strength * to_goal.get(state, math.inf) for state in range(size)]
    for state in victims:
        estimates[state] += chance.choice([2, 30, math.inf])
    return kind(onward, tuple(estimates)), to_goal.get(0), bool(victims)


def compare_with_networkx(seeds, size, engine):
    caught = 0
    for seed in seeds:
        puzzle, minimum, is_changed = corrupted(seed, size)
        algorithm = "bidirectional" if isinstance(puzzle, Reversed) else "astar"
        asked = pk.distance(puzzle, engine=engine, algorithm=algorithm)
        if asked.status == "unknown":
            assert is_changed and asked.lower_bound == 0, seed
            caught += 1
        else:
            assert asked.distance == minimum, seed
        assert pk.distance(puzzle, engine=engine).distance == minimum, seed
    return caught


def test_corrupted_hints_never_give_another_minimum_than_networkx():
    assert compare_with_networkx(range(24), 40, "python") >= 8


@pytest.mark.long
@pytest.mark.parametrize(("engine", "seeds"), [("python", range(30)), ("compiled", range(3))])
def test_corrupted_hints_on_larger_graphs(engine, seeds):
    assert compare_with_networkx(seeds, 2000, engine) >= len(seeds) // 3
