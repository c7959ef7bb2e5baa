"""A claim for every n needs the rules to follow its pattern wherever they may change, however busy the machine is."""

import gc
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from unittest.mock import Mock

import changing_rules
import pytest
from changing_rules import (
    CHANGING,
    SLOW_DISKS,
    UNCHANGING,
    Capped,
    Lamps,
    NeedlessCase,
    ShortPeg,
    TenAreEnough,
    slowed,
)

import puzzlekit as pk
import puzzlekit.api.prove  # it must read MOST_TERMS before a test patches that
from puzzlekit.model.code_digest import source_digest
from puzzlekit.proofs.thresholds.finding import LARGEST_SCANNED, thresholds
from puzzlekit.proofs.thresholds.watching import Watcher
from puzzlekit.puzzles import Hanoi

USUAL_SIZES = (*range(1, 17), 33, 64)
Size20, Disk70, Million = (slowed(SLOW_DISKS[name][1]) for name in ("literal size", "literal disk", "million"))


@pytest.fixture
def few_terms(monkeypatch):
    monkeypatch.setattr("puzzlekit.api.terms.MOST_TERMS", 3)


def threshold_sizes(family):
    return {threshold.n for threshold in thresholds(family, 1, lambda: None)}


@pytest.mark.long
@pytest.mark.parametrize(
    ("family", "size"),
    [
        *(pytest.param(slowed(is_slow), size, id=name) for name, (size, is_slow) in SLOW_DISKS.items()),
        *CHANGING.items(),
    ],
)
def test_the_size_at_which_a_rule_changes_is_a_threshold(family, size):
    found = threshold_sizes(family)
    assert size in found if size <= LARGEST_SCANNED else max(found) > LARGEST_SCANNED


@pytest.mark.long
@pytest.mark.parametrize("family", [ShortPeg, Capped])
def test_rules_that_change_at_some_size_get_no_theorem(family, few_terms):
    theorem = pk.prove(family)
    assert theorem.status != "proved"
    assert "break the pattern" in theorem.reason or "may change near" in theorem.reason


@pytest.mark.long
@pytest.mark.parametrize("family", UNCHANGING)
def test_numbers_that_change_no_rule_lose_no_theorem(family):
    assert pk.prove(family).status == "proved"


@pytest.mark.long
def test_a_harmless_threshold_is_matched_and_listed(tmp_path):
    theorem = pk.prove(NeedlessCase, certificate=tmp_path / "proof")
    assert theorem.matched == (*USUAL_SIZES, 79, 80, 81, 82)
    assert "n = 1 to 16, 33, 64, 79 to 82." in str(theorem)


@pytest.mark.long
def test_a_cached_helper_is_watched_again_when_its_results_are_remembered():
    family = slowed(SLOW_DISKS["cached helper"][1])
    assert all(map(changing_rules.is_small, range(100)))
    assert not any(map(changing_rules.is_small, range(100, 300)))
    places = [threshold.place for threshold in thresholds(family, 1, lambda: None) if threshold.n == 100]
    assert any(place.startswith("a comparison") for place in places)


@pytest.mark.long
@pytest.mark.parametrize("bound", ["90", "LIMIT", "self.limit"])
def test_code_without_a_source_has_its_numbers_for_thresholds(bound):
    namespace = {"Hanoi": Hanoi, "LIMIT": 90}
    hook = f"def can_move(self, disk, a, b): return disk < {bound} or 'B' in (a, b)"
    exec(f"class Typed(Hanoi):\n    limit = 90\n    {hook}", namespace)
    assert 90 in threshold_sizes(namespace["Typed"])


def test_watching_leaves_the_code_as_it_was():
    before = Lamps.is_free.__code__, sys.gettrace()
    threshold_sizes(Lamps)
    assert (Lamps.is_free.__code__, sys.gettrace()) == before


def test_functions_that_the_collector_has_frozen_are_watched_too():
    gc.freeze()
    assert 70 in threshold_sizes(Disk70)


def test_watching_does_not_break_the_tuples_that_another_thread_is_building():
    done = Event()

    def build_tuples():
        while not done.is_set():
            tuple(number for number in range(1000))

    # With few other objects, a listing would end before the threads took turns.
    _ballast = [[] for _ in range(300_000)]
    with ThreadPoolExecutor(1) as pool:
        builder = pool.submit(build_tuples)
        try:
            with Watcher(Lamps) as watcher:
                watcher.run_and_discover(lambda log: Lamps(2).is_free((1, 1), 1), 2, by_operand=False)
        finally:
            done.set()
        assert builder.exception() is None


def test_a_fingerprint_is_the_same_during_a_watch():
    plain, digest = Lamps.is_free.__code__, source_digest(Lamps.is_free, Lamps)
    with Watcher(Lamps) as watcher:
        watcher.run_and_discover(lambda log: Lamps(2).is_free((1, 1), 1), 2, by_operand=False)
        assert Lamps.is_free.__code__ is not plain
        assert source_digest(Lamps.is_free, Lamps) == digest


def test_the_code_is_restored_even_if_that_is_interrupted():
    plain = Lamps.is_free.__code__
    watcher = Watcher(Lamps)
    watcher.run_and_discover(lambda log: Lamps(2).is_free((1, 1), 1), 2, by_operand=False)
    watcher._functions_in_files = Mock(side_effect=[KeyboardInterrupt, watcher._functions_in_files()])
    with pytest.raises(KeyboardInterrupt):
        watcher.__exit__()
    assert Lamps.is_free.__code__ == plain


@pytest.mark.long
def test_a_size_that_fails_is_a_threshold_and_a_lack_of_memory_ends_the_scan():
    def family(n):
        if n == 50:
            raise error
        return Hanoi(n)

    error = RuntimeError
    assert any(found.n == 50 and "error" in found.place for found in thresholds(family, 1, lambda: None))
    error = MemoryError
    with pytest.raises(MemoryError):
        threshold_sizes(family)


@pytest.mark.long
def test_threads_may_prove_one_class_at_once():
    with ThreadPoolExecutor(2) as pool:
        assert [theorem.matched for theorem in pool.map(pk.prove, [Lamps, Lamps])] == [USUAL_SIZES] * 2


@pytest.mark.long
def test_a_certificate_is_not_valid_for_rules_that_change(tmp_path):
    pk.prove(Hanoi, certificate=(file := tmp_path / "proof"))
    assert pk.check(file, Hanoi).matched == USUAL_SIZES
    assert "n = 1 to 16, 33, 64." in str(pk.check(file, Hanoi))
    assert "At n = 20 the rules break" in pk.check(file, Size20).reason
    unmatchable = pk.check(file, Million)
    assert not unmatchable.valid
    assert "may change near n = 1000000, because of a comparison in line" in unmatchable.reason


@pytest.mark.long
def test_a_solver_for_rules_that_change_is_only_checked():
    derivation = pk.derive(Disk70)
    assert (derivation.status, derivation.reason) == ("checked", "At n = 70 the rules break the pattern.")
    assert "every n" not in derivation.source + str(derivation)
    assert pk.solve(Disk70(5), solver="derived").optimal
    with pytest.raises(pk.UsageError, match="for other rules"):
        pk.solve(Disk70(70), solver="derived")


@pytest.mark.long
def test_a_goal_that_changes_beyond_the_sizes_that_can_be_listed_gets_no_optimal_solver():
    solution = pk.solve(TenAreEnough(12), solver="derived")
    assert (solution.optimal, solution.optimality) == (None, "optimal up to n = 9, by search")


@pytest.mark.long
def test_a_derived_solver_says_which_sizes_were_matched():
    derivation = pk.derive(Hanoi)
    assert all("n = 1 to 16, 33, 64." in text for text in (derivation.source, str(derivation)))
    solution = pk.solve(Hanoi(70), solver="derived")
    assert (solution.optimal, solution.matched) == (True, (*USUAL_SIZES, 70))
    assert "proved optimal for every n (rules matched at n = 1 to 16, 33, 64, 70)" in str(solution)


@pytest.mark.long
def test_a_wall_clock_that_races_gives_the_same_theorem_and_solver(monkeypatch):
    began = time.perf_counter()

    def racing_clock():
        return began + 10**4 * (time.perf_counter() - began)

    monkeypatch.setattr("puzzlekit.support.limits.budget.perf_counter", racing_clock)
    assert pk.derive(Hanoi).status == "proved"


@pytest.mark.long
@pytest.mark.parametrize("cap", ["_GUESSING_SECONDS", "MATCHING_SECONDS"])
def test_a_proof_that_ran_out_of_cpu_time_names_the_limit(cap, monkeypatch, few_terms):
    monkeypatch.setattr(f"puzzlekit.proofs.theorems.{cap}", 0.0)
    derivation = pk.derive(Hanoi)
    assert (derivation.status, derivation.limit) == ("checked", "seconds")
    assert "proof hit its limit on seconds" in str(derivation)


def test_a_search_for_a_solver_that_ran_out_of_time_reports_no_finding(monkeypatch):
    monkeypatch.setattr("puzzlekit.api.derivation._SHAPE_SECONDS", 0.0)
    monkeypatch.setattr("puzzlekit.support.limits.budget._POLL_SECONDS", 0.0)
    monkeypatch.setattr("puzzlekit.support.limits.budget.Budget.reserve", lambda *_: None)
    derivation = pk.derive(Hanoi)
    assert (derivation.status, derivation.limit) == ("unknown", "seconds")
    assert derivation.reason.startswith("The search for a solver hit its limit on seconds.")
