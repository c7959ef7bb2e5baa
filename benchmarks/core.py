"""Breadth-first search and streaming, each beside its peer. Run: python benchmarks/core.py [SECTION...]"""

import subprocess
import sys
import tempfile
from pathlib import Path

from measure import GIB, HERE, MIB, in_turn, main, ours, row, run, search, whole, within

PLAIN = [sys.executable, HERE / "plain_python.py"]
DEMO = "verify hanoi n=15 pegs=4 --solver frame-stewart"


def dense() -> None:
    work, answer = "explore hanoi n=14 pegs=4 --algorithm bfs", {"states": 4**14, "radius": 113}
    with tempfile.TemporaryDirectory() as folder:
        baseline = Path(folder, "hanoi4_bfs")
        subprocess.run(["gcc", "-O3", "-march=native", HERE / "hanoi4_bfs.c", "-o", baseline], check=True)
        c, one, two, user, default = in_turn(
            lambda: run([baseline, 14]),
            lambda: ours(f"{work} --threads 1", answer),
            lambda: ours(f"{work} --threads 2", answer),
            lambda: ours("explore USER:MyHanoi n=14 pegs=4 --algorithm bfs --threads 2", answer),
            lambda: ours("explore hanoi n=14 pegs=4", answer),
            rounds=5,
        )
    assert c[0].json["states"] == 4**14
    ratio = whole(c) / search(one)
    row(
        f"`{work}`, one thread, search time", f"{search(one):.2f} s; C {whole(c):.2f} s: {ratio:.1f}x", "4x", ratio >= 4
    )
    ratio = search(one) / search(two)
    row("the same on two threads", f"{search(two):.2f} s: {ratio:.2f}x one thread", "1.6x", ratio >= 1.6)
    for part, time in ("search time", search), ("whole process", whole):
        extra = time(user) / time(two) - 1
        measured = f"{time(user):.2f} s; catalogue {time(two):.2f} s: {extra:+.0%}"
        row(f"the same as a user's class, {part}", measured, "+10%", extra <= 0.1)
    ratio = whole(c) / whole(default)
    row("`explore hanoi n=14 pegs=4`, whole process", f"{whole(default):.2f} s: {ratio:.0f}x the C", "4x", ratio >= 4)


def largest() -> None:
    found = ours("explore hanoi n=16 pegs=4", {"states": 4**16, "radius": 161})
    measured = f"radius 161, {found.seconds:.1f} s, {found.peak // MIB} MiB"
    row("`explore hanoi n=16 pegs=4`", measured, "2 GiB", found.peak <= 2 * GIB)
    found = ours(DEMO, {"verdict": "optimal", "minimum": 129})
    row(f"`{DEMO}`", f"{found.seconds:.1f} s, {found.peak // MIB} MiB", "", True)


def sparse() -> None:
    plain, small = in_turn(
        lambda: run([*PLAIN, "sliding", 3, 3, 1]), lambda: ours("explore USER:MySliding", {"states": 181_440})
    )
    measured = f"{whole(small):.2f} s (search {search(small):.2f} s); plain Python {whole(plain):.2f} s"
    row("3x3 sliding puzzle as a user's class", measured, "", True)
    peer = run([*PLAIN, "sliding", 3, 4, 4])
    states = peer.json["states"]
    (large,) = in_turn(lambda: ours("explore USER:MySliding cols=4 alike=4", {"states": states}))
    ratio, each = peer.seconds / whole(large), max(one.peak for one in large) / states
    measured = f"{whole(large):.2f} s (search {search(large):.2f} s); plain Python {peer.seconds:.0f} s: {ratio:.0f}x"
    row(f"3x4 sliding, four tiles alike ({states:,} states), as a user's class", measured, "30x", ratio >= 30)
    row(
        "its memory, whole process",
        f"{each:.1f} bytes a state; plain Python {peer.peak / states:.0f}",
        "24",
        each <= 24,
    )


def narrow() -> None:
    within("distance hanoi n=15 --engine compiled", {"distance": 2**15 - 1}, 5)
    within("distance rings n=24 --engine compiled", {"distance": 11_184_810}, 5)


def start_up() -> None:
    within("solve hanoi n=3", {"length": 7}, 0.5)
    within("verify rings n=9 --solver recursive", {"verdict": "optimal"}, 0.5)
    within("explore USER:MySliding rows=2 --engine compiled", {"states": 360}, 3)
    with tempfile.TemporaryDirectory() as empty:
        first = ours(DEMO, {"verdict": "optimal"}, NUMBA_CACHE_DIR=empty)
    row(f"`{DEMO}` with no kernel compiled", f"{first.seconds:.1f} s", "15 s", first.seconds <= 15)


def streaming() -> None:
    textbook, stream, short = in_turn(
        lambda: run([*PLAIN, "stream", 24]), lambda: ours("solve hanoi n=24"), lambda: ours("solve hanoi n=16")
    )
    assert textbook[0].out == stream[0].out
    ratio, growth = whole(textbook) / whole(stream), stream[0].peak / short[0].peak
    measured = (
        f"{whole(stream):.2f} s; textbook {whole(textbook):.2f} s: {ratio:.1f}x; memory {growth:.2f}x that of n=16"
    )
    row("`solve hanoi n=24` to a pipe", measured, "1x, flat", ratio >= 1 and growth < 1.2)


if __name__ == "__main__":
    main([dense, largest, sparse, narrow, start_up, streaming])
