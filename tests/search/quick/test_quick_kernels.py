"""The kernels of the seekers, against plain twins."""

from collections import Counter
from itertools import combinations
from math import ceil, factorial
from random import Random

import networkx as nx
import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sympy.combinatorics import Permutation, PermutationGroup

import puzzlekit as pk
from puzzlekit.api.session import Session
from puzzlekit.model.costs import intended_fraction
from puzzlekit.puzzles import Cube, Sliding
from puzzlekit.search.analyses import problem_for
from puzzlekit.search.method import Attempt, Question
from puzzlekit.search.native.algorithms.groups import chain_kernels
from puzzlekit.search.native.algorithms.groups.chain import StabiliserChain
from puzzlekit.search.native.algorithms.groups.piece_group import group_for
from puzzlekit.search.native.algorithms.groups.subgroups import _ChainFinder, _Phase
from puzzlekit.search.native.algorithms.groups.turns import turns_for
from puzzlekit.search.native.algorithms.quick import beam, beam_kernels, scores
from puzzlekit.search.native.algorithms.quick.fact_flow import FactFlow
from puzzlekit.search.native.algorithms.quick.shortening import _cheapest_near

from helpers import at_least, reference
from strategies import puzzles, weighted_puzzles


def no_tick():
    pass


def opened(puzzle):
    session = Session(puzzle)
    return Attempt(session.job, Question("solution", session.start), "rules"), problem_for(session.job, session.start)


def plain_score(tiles, side):
    """Tile t is at home in cell t - 1. Two tiles conflict if they stand in their home line in the wrong order."""
    places = [(divmod(cell, side), divmod(tile - 1, side)) for cell, tile in enumerate(tiles) if tile]
    distances = [abs(at[0] - home[0]) + abs(at[1] - home[1]) for at, home in places]
    conflicts = 0
    for (at, home), (other_at, other_home) in combinations(places, 2):
        for line, along in (0, 1), (1, 0):
            is_in_line = at[line] == home[line] == other_at[line] == other_home[line]
            conflicts += is_in_line and (at[along] < other_at[along]) != (home[along] < other_home[along])
    return sum(round(scores._MOVE * distance**scores._POWER) for distance in distances) + scores._CONFLICT * conflicts


def test_a_beams_scores_are_manhattan_distances_and_linear_conflicts(monkeypatch):
    monkeypatch.setattr(beam, "QUOTA", 3000)
    puzzle = Sliding(start=pk.sample(Sliding(n=5)).instances[0]["start"])
    attempt, problem = opened(puzzle)
    direction = beam._forward(attempt, problem, FactFlow(problem.rules, problem.start, no_tick))
    search = beam._Beam(direction, 50, 1000, 1 << 26)
    search.set_width(50)
    search.advance()
    layer, size = search._raw.layer, search._raw.control[beam_kernels.SIZE]
    codes = direction.transitions.unpack(layer.words[: size * search._raw.width])
    assert len(set(codes)) == 50
    assert [plain_score(problem.rules.decode(code), 5) for code in codes] == layer.scores[:size].tolist()
    assert layer.scores[:size].tolist() == sorted(layer.scores[:size])


@at_least(30)
@given(puzzles | weighted_puzzles)
def test_the_sum_of_distances_gives_a_true_bound(puzzle):
    minimum = reference(puzzle)[1].get(puzzle.start)
    _, problem = opened(puzzle)
    assume(minimum is not None and not problem.obstacle_to_shortcuts)
    flow = FactFlow(problem.rules, problem.start, no_tick)
    assert min(flow.lower_bound(problem.start, goal) for goal in problem.rules.goals) <= intended_fraction(minimum)


def test_that_bound_is_the_manhattan_distance_for_tiles():
    _, problem = opened(Sliding(start="8 6 7/2 5 4/3 _ 1"))
    assert (
        ceil(FactFlow(problem.rules, problem.start, no_tick).lower_bound(problem.start, problem.rules.goals[0])) == 21
    )


def test_the_cheapest_path_in_a_neighbourhood_is_that_of_networkx():
    attempt, problem = opened(Sliding(start="8 6 7/2 5 4/3 _ 1"))
    rules = problem.rules
    detour = pk.solve(attempt.task.puzzle, engine="compiled", algorithm="subgoals").path
    codes = [rules.encode(state) for state in detour]
    near = list(dict.fromkeys(codes))
    size = len(near) + 3000
    for code in near:
        if len(near) >= size:
            break
        near += [after for after in rules.successors(code) if after not in near]
    graph = nx.DiGraph((code, after) for code in near for after in rules.successors(code)).subgraph(near)
    shorter, is_whole_space = _cheapest_near(attempt, problem, codes, 3000)
    assert len(shorter) == len(nx.shortest_path(graph, codes[0], codes[-1])) < len(codes) and not is_whole_space


def chain_of(generators):
    points = len(generators[0])
    return StabiliserChain(np.array(generators, np.uint16), range(points), points**2, no_tick)


@st.composite
def generator_lists(draw):
    """Permutations that each move only some points, so that the groups vary."""
    random, points = draw(st.randoms(use_true_random=True)), draw(st.integers(1, 9))
    generators = []
    for _ in range(draw(st.integers(1, 4))):
        moved = random.sample(range(points), random.randint(0, points))
        images = dict(zip(moved, random.sample(moved, len(moved)), strict=True))
        generators.append([images.get(point, point) for point in range(points)])
    return generators, random.sample(range(points), points)


@settings(max_examples=60)
@given(generator_lists())
def test_a_chain_has_the_order_and_the_members_that_sympy_finds(case):
    generators, candidate = case
    chain, group = chain_of(generators), PermutationGroup(list(map(Permutation, generators)))
    assert chain.order == group.order()
    assert chain.has(np.array(candidate, np.uint16)) == group.contains(Permutation(candidate))


def test_verifying_completes_a_chain_that_random_members_left_short(monkeypatch):
    monkeypatch.setattr(chain_kernels, "absorb_random_members", lambda *_: True)
    chain = chain_of([[1, 2, 3, 4, 5, 6, 7, 0], [1, 0, 2, 3, 4, 5, 6, 7]])
    assert chain.order < factorial(8)
    chain.verify()
    assert chain.order == factorial(8)


def test_random_members_are_uniform():
    chain, random = chain_of([[1, 2, 0, 3], [0, 2, 3, 1]]), Random(0)
    counts = Counter(tuple(chain.random_member(random)) for _ in range(2400))
    assert len(counts) == 12 and 150 < min(counts.values()) <= max(counts.values()) < 250


def test_a_phase_finds_as_short_a_word_as_plain_breadth_first_search():
    attempt, _ = opened(Cube(2, scramble="R U F2 R' U2 F"))
    job, start, random = attempt.job, attempt.question.start, Random(0)
    group, turns = group_for(job, start), turns_for(job, start)
    whole, subgroup, *_ = _ChainFinder(group, turns, job.budget, random).descending_chain()
    position = turns.after(group.chain.identity, random.choices(range(len(turns.turns)), k=4))
    layer, depth = [position], 0
    while not any(map(subgroup.chain.has, layer)):
        layer, depth = [image[member] for member in layer for image in turns.images], depth + 1
    word = _Phase(attempt, turns, whole, subgroup.chain, position).word()
    assert len(word) == depth > 0 and subgroup.chain.has(turns.after(position, word))
