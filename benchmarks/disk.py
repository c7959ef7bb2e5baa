"""Searches on disk, beside the same in memory. Needs 15 GB of disk. Run: python benchmarks/disk.py [SECTION...]"""

import re
import tempfile
from typing import Any

from measure import GIB, HERE, MIB, Run, in_turn, main, ours, row, search, whole

HANOI = "explore hanoi n={} pegs=4 --algorithm bfs"
PEGS = f"explore {HERE}/zoo/peg_solitaire.py:Pegs board=english"
SLIDING = "explore sliding n=6 --max-depth 20"
PANCAKES = "explore pancake n=11"


def on_disk(line: str, expected: dict[str, Any], memory: int, status: int = 0) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        return ours(f"{line} --disk {folder} --max-memory {memory} --explain", expected, status, seconds=2700)


def bytes_a_state(run: Run) -> str:
    sentence = next(line for line in run.json["explanation"] if line.startswith("It wrote"))
    layers, crossing, held = (int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", sentence))
    states = sum(run.json["layers"])
    return f"{layers / states:.2g} bytes a state of layers, {crossing / states:.2g} crossing; {held / 1e6:,.0f} MB held"


def beside_memory(work: str, line: str, expected: dict[str, Any], memory: int, rounds: int) -> list[Run]:
    held, stored = in_turn(lambda: ours(line, expected), lambda: on_disk(line, expected, memory), rounds=rounds)
    assert held[0].json["layers"] == stored[0].json["layers"]
    ratio, peak = whole(stored) / whole(held), max(one.peak for one in stored)
    measured = f"{whole(stored):.1f} s, {peak // MIB} MiB: {ratio:.2f}x the time in {held[0].peak // MIB} MiB"
    row(work, f"{measured}; {bytes_a_state(stored[0])}", f"3x, {memory // MIB} MiB", ratio <= 3 and peak <= memory)
    return stored


def hanoi() -> None:
    small = beside_memory("16 disks on 4 pegs", HANOI.format(16), {"radius": 161}, 200 * MIB, rounds=3)
    large = on_disk(HANOI.format(18), {"radius": 225}, GIB)
    ratio = large.seconds / 16 / whole(small)
    measured = f"{large.seconds:.0f} s, {large.peak // MIB} MiB: {ratio:.2f}x the time a state; {bytes_a_state(large)}"
    row("18 disks", measured, "1.5x, 1 GiB", ratio <= 1.5 and large.peak <= GIB)


def pegs() -> None:
    beside_memory("`Pegs board=english`", PEGS, {"states": 187_636_299}, 300 * MIB, rounds=1)


def crossing() -> None:
    for line, status in (SLIDING, 3), (PANCAKES, 0):
        found = on_disk(line, {}, GIB, status)
        row(f"`{line}`", f"{found.seconds:.1f} s; {bytes_a_state(found)}", "", True)


def by_workers(count: int, line: str) -> Run:
    from distributed import LocalCluster

    places = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=count, threads_per_worker=1, **places) as cluster:
        return on_disk(f"{line} --threads 1 --cluster {cluster.scheduler_address}", {}, GIB)


def workers() -> None:
    for work, line in ("17 disks on 4 pegs", HANOI.format(17)), ("`Pegs board=english`", PEGS):
        one, two = by_workers(1, line), by_workers(2, line)
        assert one.json["layers"] == two.json["layers"]
        gain = search([one]) / search([two])
        measured = f"{search([two]):.0f} s against {search([one]):.0f} s: {gain:.2f}x"
        row(f"{work}, two Dask workers against one", measured, "1.6x", gain >= 1.6)


if __name__ == "__main__":
    main([hanoi, pegs, crossing, workers])
