"""Sweeps, grading and searches on disk on a real Dask cluster, on loopback."""

import os
import re
import signal
import socket
import time

import pytest
from distributed import Client, LocalCluster

import puzzlekit as pk
from puzzlekit.cli.loading import load_class, load_puzzle
from puzzlekit.puzzles import Hanoi
from puzzlekit.search.native.external import runs
from puzzlekit.search.native.external.runs import BLOCK
from puzzlekit.support import dask_runner

from helpers import ROOT, TROUBLE

VARYING = ("seconds", "memory", "engine")
LOOPBACK = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def client():
    with LocalCluster(**LOOPBACK, n_workers=2) as cluster, Client(cluster) as client:
        yield client


def results(rows):
    return [{key: value for key, value in row.items() if key not in VARYING} for row in rows]


def test_killing_a_worker_loses_and_doubles_no_row(client, tmp_path):
    family, grid = load_class(TROUBLE), {"n": range(1, 81), "how": "dawdles", "guess": False}
    victims, killed = list(client.run(os.getpid).values())[:1], []

    def kill_a_worker(progress):
        if progress.done >= 10 and victims:
            os.kill(victims.pop(), signal.SIGKILL)
            killed.append(progress.done)

    remote = pk.sweep(
        family, **grid, cluster=client.scheduler.address, store=tmp_path / "runs.db", progress=kill_a_worker
    )
    assert killed[0] < 80
    assert results(remote.rows) == results(pk.sweep(family, **grid).rows)
    assert all(row["stored"] for row in pk.sweep(family, **grid, store=tmp_path / "runs.db").rows)


def test_limits_hold_on_a_cluster(client, cli):
    line = f"sweep {TROUBLE} n=2 how=hangs,is-killed,fine --max-seconds 1.5 --json --cluster {client.scheduler.address}"
    assert [row["status"] for row in cli(line).json["rows"]] == ["unknown", "error", "solved"]


def test_grading_is_the_same_in_process_in_workers_and_on_a_cluster(client, monkeypatch):
    monkeypatch.setattr("puzzlekit.experiments.batches._BATCH", 1)
    file = ROOT / "examples/data/synthetic_answers.jsonl"
    own, local, remote = (pk.grade(file, **where) for where in ({}, {"workers": 2}, {"cluster": client}))
    assert len({row["verdict"] for row in own.results}) > 2
    assert (own.results, own.summary) == (local.results, local.summary) == (remote.results, remote.summary)


def test_an_address_with_no_scheduler_is_refused(cli, monkeypatch):
    monkeypatch.setattr("puzzlekit.support.dask_runner._CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        outcome = cli(f"sweep hanoi n=1 --cluster tcp://127.0.0.1:{unused.getsockname()[1]}")
    assert (outcome.status, "No Dask scheduler answers" in outcome.err) == (2, True)


def test_workers_of_another_python_are_named(client, cli, monkeypatch):
    monkeypatch.setattr("puzzlekit.support.dask_runner.versions", lambda: "Python 3.9 and puzzlekit 0.1.0")
    outcome = cli(f"sweep hanoi n=1 --cluster {client.scheduler.address}")
    assert outcome.status == 2
    assert re.search(r"cluster has Python 3\.\d\d .* but this is Python 3\.9 ", outcome.err)


def test_a_cluster_without_workers_says_so_and_waits_for_one():
    with LocalCluster(**LOOPBACK, n_workers=0) as cluster:
        heard = []

        def send_a_worker(progress):
            if progress.message:
                heard.append(progress.message)
                cluster.scale(1)

        swept = pk.sweep("hanoi", n=2, cluster=cluster.scheduler_address, progress=send_a_worker)
    assert (swept.rows[0]["distance"], len(heard)) == (3, 1)
    assert "no workers" in heard[0]


def test_a_worker_that_hangs_holds_up_neither_the_start_nor_the_end(client, tmp_path, monkeypatch):
    monkeypatch.setattr(dask_runner, "_CHECK_SECONDS", 0.5)
    monkeypatch.setattr(dask_runner, "_REPLY_SECONDS", 0.5)
    client.wait_for_workers(2)
    frozen = min(client.run(os.getpid).values())
    os.kill(frozen, signal.SIGSTOP)
    try:
        with pytest.raises(pk.UsageError, match=r"did not answer within 0\.5 seconds"):
            pk.explore(Hanoi(3), disk=tmp_path, cluster=client)
        began = time.perf_counter()
        dask_runner.DaskQueue(client, print).close(os.getpid)
        assert time.perf_counter() - began < 10
    finally:
        os.kill(frozen, signal.SIGCONT)


def test_a_task_that_kills_every_worker_that_takes_it_is_given_up():
    with (
        LocalCluster(**LOOPBACK, n_workers=1, scheduler_kwargs={"allowed_failures": 0}) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        queue = dask_runner.DaskQueue(client, print)
        number = queue.submit(os._exit, 1)
        assert queue.finished(120) == [(number, dask_runner.KILLED)]


def tasks_done_by_workers(result):
    return int(re.search(r"The cluster did ([\d,]+) tasks", " ".join(result.explanation))[1].replace(",", ""))


@pytest.fixture
def tiny_tasks(client, monkeypatch):
    monkeypatch.setattr("puzzlekit.search.native.external.search.LEAST_TASK", 8)
    monkeypatch.setattr("puzzlekit.search.native.external.runs.BLOCK", 16)
    monkeypatch.setattr("puzzlekit.search.native.spaces.rule_stores.PINNED", "sparse")
    client.run(setattr, runs, "BLOCK", 16)
    yield
    client.run(setattr, runs, "BLOCK", BLOCK)


def test_a_search_on_disk_outlives_a_worker_that_is_killed_in_a_layer(client, tmp_path):
    client.wait_for_workers(2)
    processes, killed = client.run(os.getpid), []

    def kill_a_busy_worker(progress):
        busy = [worker for worker, tasks in client.processing().items() if tasks]
        if progress.depth > 90 and busy and not killed:
            os.kill(processes[busy[0]], signal.SIGKILL)
            killed.append(progress.depth)

    found = pk.explore(Hanoi(15, 4), algorithm="bfs", disk=tmp_path, cluster=client, progress=kill_a_busy_worker)
    assert (len(killed), tasks_done_by_workers(found) > 50) == (1, True)
    assert found.layers == pk.explore(Hanoi(15, 4)).layers


def check_workers_against_one_process(line, client, tmp_path):
    name, *settings = line.replace("ZOO", f"{ROOT}/benchmarks/zoo").split()
    puzzle = load_puzzle(name, settings)
    found = pk.explore(puzzle, disk=tmp_path / "layers", cluster=client, max_depth=25)
    solution = pk.solve(puzzle, disk=tmp_path / "route", cluster=client)
    assert found.layers == pk.explore(puzzle, max_depth=25).layers
    assert solution.distance == pk.distance(puzzle).distance
    assert tasks_done_by_workers(found) > 4


@pytest.mark.parametrize(
    "line",
    ["hanoi n=5 pegs=4 routes=cyclic", "pancake start=2,4,6,8,1,3,5,7", "ZOO/sokoban.py:Sokoban level=microban3"],
)
def test_workers_find_what_one_process_does_on_rules(line, client, tmp_path, tiny_tasks):
    check_workers_against_one_process(line, client, tmp_path)


@pytest.mark.parametrize("line", ["ZOO/hanoi_stacks.py:Stacks n=6", "ZOO/sokoban.py:Pushes level=microban3"])
def test_workers_find_what_one_process_does_on_own_code(line, client, tmp_path, tiny_tasks, without_lifting):
    check_workers_against_one_process(line, client, tmp_path)


def test_workers_test_a_goal_that_does_not_trace(client, tmp_path, tiny_tasks):
    class Hashed(Hanoi):
        def is_goal(self, state):
            return hash(state["D"]) == hash((6, 5, 4, 3, 2, 1))

    found = pk.distance(Hashed(6, 4), disk=tmp_path, cluster=client)
    assert (found.distance, tasks_done_by_workers(found) > 4) == (17, True)


def test_a_worker_that_cannot_see_the_folder_is_named_at_once(client, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # /proc/self/cwd is then another folder for each worker
    outcome = cli(f"explore hanoi n=3 --disk /proc/self/cwd/layers --cluster {client.scheduler.address}")
    assert outcome.status == 2
    assert re.search(r"A worker cannot see /proc/self/cwd/layers\..* It is the worker at tcp://127", outcome.err)
