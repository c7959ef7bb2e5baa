"""A plain class is traced beside the search of its own code, and neither keeps the other from answering."""

import pytest

import puzzlekit as pk
from puzzlekit.frontends.shapes import lifting
from puzzlekit.search.portfolio import shares, sides

from helpers import made, rules_of, zoo


@pytest.fixture
def endless_tracer(monkeypatch):
    """Returns a list that gets an item when tracing begins."""
    began = []

    def lift(task, allowance, _):
        began.append(task)
        while True:
            allowance.tick()

    monkeypatch.setattr(lifting, "lift", lift)
    return began


def test_a_short_search_is_not_traced(endless_tracer):
    assert pk.distance(zoo("first_drafts:Tower n=3")).distance == 7
    assert not endless_tracer


def test_the_code_answers_although_tracing_never_ends(endless_tracer, monkeypatch):
    monkeypatch.setattr(sides, "_BEFORE_TRACING", 0)
    assert pk.distance(zoo("first_drafts:Tower n=10")).distance == 1023
    assert endless_tracer


def test_a_named_blind_search_runs_the_code(endless_tracer, monkeypatch):
    monkeypatch.setattr(sides, "_BEFORE_TRACING", 0)
    assert pk.distance(zoo("first_drafts:Rings n=9"), engine="compiled", algorithm="bfs").distance == 341
    assert not endless_tracer


def test_the_code_answers_if_only_the_goal_test_has_no_rules(monkeypatch):
    monkeypatch.setattr(sides, "_BEFORE_TRACING", 0)
    rings = zoo("first_drafts:Rings n=14")
    puzzle = made(rings.start, rings.successors, is_goal=lambda state: id(state) and state == rings.goal)
    assert rules_of(puzzle).goals is None
    assert pk.distance(puzzle).distance == 2**15 // 3


def test_the_rules_answer_where_the_code_could_not():
    found = pk.explore(zoo("first_drafts:Tower n=25"))
    assert (found.states, found.engine) == (3**25, "symbolic")


def test_large_costs_do_not_make_a_wide_space_pass_for_a_deep_one(endless_tracer, monkeypatch):
    def successors(state):
        return [(k, state ^ 1 << k, 1000 + k) for k in range(13)]

    verdicts = []

    def judge(runners):
        verdicts.append(shares.layers_are_many_and_narrow(runners))
        return verdicts[-1]

    monkeypatch.setattr(sides, "_BEFORE_TRACING", 0)
    monkeypatch.setattr(sides, "layers_are_many_and_narrow", judge)
    assert pk.distance(made(0, successors, goal=2**13 - 1)).distance == 13078
    assert set(verdicts) == {False}
