"""Everyday search code under `auto`, beside a textbook search on the same class. Times are of the whole call.

Run: everyday_code.py [SECTION ...] [WORD ...]. Words that name no section pick the cases that contain them.

Each figure comes from a new process with no machine code cached, except the kernels. The process imports puzzlekit and
builds the puzzle before its clock starts. This script is also that process: everyday_code.py --one WHO CASE.
"""

import json
import re
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from math import inf, isclose
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory
from typing import Any

from measure import HERE, Run, in_turn, main, row, run, search
from plain_python import rush_hour, textbook_astar, textbook_bfs, textbook_dijkstra

import puzzlekit
from puzzlekit.puzzles import Rushhour

MOST_RATIO, ALLOWANCE = 1.15, 0.05  # times the textbook's seconds, and seconds more

# The files in `everyday/`, each with the constants at which the textbook needs about 20 s.
IDIOMS = {
    "asserts": "SIZE=10",  # 7 s, but the next size takes 7 GiB
    "big_table": "SIZE=1700",
    "caught_next": "SIZE=3301",
    "complex_positions": "SIZE=2100",
    "counter": "SIZE=24_000_001",
    "finite_asserts": "SIZE=13",
    "long_board": "CELLS=189",
    "made_up_start": "SIZE=2900",
    "memo": "SIZE=265",
    "numpy_scalars": "SIZE=34",
    "plain_class": "SIZE=220",
    "ragged_moves": "SIZE=150",
    "root_costs": "SIZE=1400",
    "scratch_object": "SIZE=215",
    "set_order": "SIZE=34",
    "sliced_range": "SIZE=12",
    "weak_estimate": "SIZE=1650",
}
# The classes in `everyday/stays_in_python.py`, each with sizes from a short search to a long one.
IN_PYTHON = {
    "Rewriting": (10, 13, 14, 16),
    "Mediants": (11, 15, 17, 19),
    "Maze": (100, 400, 800, 1500),
    "GuidedMaze": (100, 300, 600, 1200),
    "Tolls": (100, 300, 600, 1200),
    "GuidedTolls": (100, 300, 600, 1200),
    "Hills": (100, 300, 600, 1100),
    "GuidedHills": (100, 300, 600, 1100),
    "Tiles": (20, 30, 36, 50),
}
# A case that is long enough to be compiled, and another start for it.
REPEATED = {
    "asserts SIZE=10": (1, 0, *range(2, 10)),
    "root_costs SIZE=700": (0, 1),
    "memo SIZE=140": (1, 0, 0),
    "weak_estimate SIZE=900": (0, 1),
}
SMALL_BOARDS = [
    "G.E.H.G.E.HDAA...DCCF.II..FBB...FJJJ",
    "CE..B.CEDDB.AA...I.F.JJI.FGGHH.F....",
    ".I.GGG.I.ED.AAJED...JE...FF.B.HHCCB.",
    "CIJJJ.CI..F.AA..F..BBEEE..GG..DDD.HH",
    ".JJFII...FCCAA.....GGBHH.D.B...D..EE",
    "BFFF..B.D.I.AAD.IC..D..C..GGGHEEJJ.H",
]
LARGE_BOARD = "BB.C...D.CEE.DAAFGH.IIFGH.JKK.LLJ..."


# In the process that is timed


def load(case: str, folder: str) -> puzzlekit.Puzzle:
    """A case is a file's name, perhaps with ":" and a class other than `P`, and then new values for its constants."""
    name, *constants = case.split()
    file, _, member = name.partition(":")
    source = (HERE / "everyday" / f"{file}.py").read_text(encoding="utf-8")
    for constant, _, value in (text.partition("=") for text in constants):
        source, replaced = re.subn(rf"(?m)^{constant} = .*$", f"{constant} = {value}", source)
        assert replaced == 1, constant
    copy = Path(folder, f"{file}.py")
    copy.write_text(source, encoding="utf-8")
    sys.path.insert(0, folder)
    return getattr(import_module(file), member or "P")()


def textbook(puzzle: Any) -> dict[str, Any]:
    def own(name: str) -> Any:
        is_overridden = getattr(type(puzzle), name) is not getattr(puzzlekit.Puzzle, name)
        return getattr(puzzle, name) if is_overridden else None

    ends = puzzle.start, None if own("is_goal") else puzzle.goal, own("is_goal")
    if own("heuristic"):
        found = textbook_astar(puzzle.successors, own("cost"), puzzle.heuristic, *ends)
    elif own("cost"):
        found = textbook_dijkstra(puzzle.successors, puzzle.cost, *ends)
    else:
        found = textbook_bfs(puzzle.successors, *ends)
    return {"answer": None if found.distance is None else float(found.distance)}


def auto(puzzle: puzzlekit.Puzzle, **options: Any) -> dict[str, Any]:
    found = puzzlekit.solve(puzzle, **options)
    list(found.moves or ())
    return {"answer": found.distance, "engine": found.engine, "notes": found.notes}


def wait_for_machine_code(puzzle: puzzlekit.Puzzle, **options: Any) -> dict[str, Any]:
    """The seconds from the start of a call under `auto` until its first search in machine code begins."""
    from puzzlekit.search.native.spaces.code import CodeSpace

    began, waits = time.perf_counter(), []
    open_space = CodeSpace.__init__

    def timed(*arguments: Any) -> None:
        open_space(*arguments)
        waits.append(time.perf_counter() - began)

    CodeSpace.__init__ = timed  # for the rest of this process
    figures = auto(puzzle, **options)
    return figures | {"wait": waits[0] if waits else inf}


def table(board: str) -> dict[str, Any]:
    distances = puzzlekit.distances(Rushhour(start=board))
    return {"answer": [len(distances), distances[distances.farthest()[0]]], "engine": distances.engine}


def one(who: str, case: str) -> None:
    with TemporaryDirectory() as folder:
        work: Callable[[], dict[str, Any]]
        if who in ("textbook", "auto"):
            work = partial(textbook if who == "textbook" else auto, load(case, folder))
        elif who in ("again", "elsewhere"):
            puzzle = load(case, folder)
            auto(puzzle)
            work = partial(wait_for_machine_code, puzzle, start=REPEATED[case] if who == "elsewhere" else None)
        elif who == "script":
            work = lambda: {"answer": rush_hour(case)}  # noqa: E731
        elif who == "table":
            work = partial(table, case)
        else:
            work = lambda: {"answer": puzzlekit.explore(Rushhour(start=case)).states}  # noqa: E731
        began = time.perf_counter()
        figures = work()
        print(json.dumps(figures | {"seconds": time.perf_counter() - began}))


# In the process that compares


def measured(who: str, case: str) -> Run:
    with TemporaryDirectory() as empty:
        result = run([sys.executable, __file__, "--one", who, case], seconds=300, PUZZLEKIT_CACHE=empty)
    if result.status:
        raise SystemExit(f"{case} went wrong: {result.err}")
    return result


def side_by_side(case: str, *contenders: str, rounds: int) -> list[list[Run]]:
    return in_turn(*(partial(measured, who, case) for who in contenders), rounds=rounds)


def chosen(cases: Iterable[str]) -> list[str]:
    words = [word for word in sys.argv[1:] if word not in [section.__name__ for section in SECTIONS]]
    return [case for case in cases if any(word in case for word in words or [""])]


def against_textbook(case: str, rounds: int) -> tuple[float, float, str]:
    """The textbook's seconds, those of `auto`, and a cell that gives both."""
    plain, ours = side_by_side(case, "textbook", "auto", rounds=rounds)
    right = plain[0].json["answer"]
    for answer in (result.json["answer"] for result in ours):
        if answer != right and (None in (answer, right) or not isclose(answer, right)):
            raise SystemExit(f"{case} went wrong: {answer} is not {right}.")
    engines = " or ".join(sorted({result.json["engine"] for result in ours}))
    return search(plain), search(ours), f"{search(ours):.3f} s by {engines}, against {search(plain):.3f} s"


def never_slower(cases: Iterable[str]) -> None:
    for case in chosen(cases):
        plain, ours, cell = against_textbook(case, rounds=5)
        target = f"{MOST_RATIO}x, plus {1000 * ALLOWANCE:.0f} ms"
        row(f"`{case}`", f"{cell}: {ours / plain:.2f}x", target, ours <= MOST_RATIO * plain + ALLOWANCE)


def idioms() -> None:
    never_slower(IDIOMS)


def enlarged() -> None:
    gains = []
    for case in chosen(f"{name} {constants}" for name, constants in IDIOMS.items()):
        plain, ours, cell = against_textbook(case, rounds=1)
        gains.append(plain / ours)
        row(f"`{case}`", f"{cell}: {gains[-1]:.1f}x faster", "4x", gains[-1] >= 4)
    if gains:
        row("their geometric mean", f"{geometric_mean(gains):.1f}x faster", "10x", geometric_mean(gains) >= 10)


def in_python() -> None:
    never_slower(f"stays_in_python:{name} SIZE={size}" for name, sizes in IN_PYTHON.items() for size in sizes)


def second_call() -> None:
    for case in chosen(REPEATED):
        for who, work in ("again", "a second call"), ("elsewhere", "another start"):
            (runs,) = side_by_side(case, who, rounds=3)
            wait = median(result.json["wait"] for result in runs)
            cell = f"waits {1000 * wait:.0f} ms for machine code, of {search(runs):.2f} s"
            row(f"`{case}`, {work}", cell, f"{1000 * ALLOWANCE:.0f} ms", wait <= ALLOWANCE)


def small_tables() -> None:
    for board in chosen(SMALL_BOARDS):
        script, ours = side_by_side(board, "script", "table", rounds=5)
        states, _ = right = script[0].json["answer"]
        if any(result.json["answer"] != right for result in ours):
            raise SystemExit(f"{board} went wrong: {ours[0].out} is not {right}.")
        ratio = search(ours) / search(script)
        cell = f"{search(ours):.3f} s, against {search(script):.3f} s: {ratio:.1f}x"
        row(f"`distances` on {states:,} states of Rush Hour", cell, "1.5x a script's time", ratio <= 1.5)


def large_table() -> None:
    listing, ours = side_by_side(LARGE_BOARD, "explore", "table", rounds=3)
    states = listing[0].json["answer"]
    if any(result.json["answer"][0] != states for result in ours):
        raise SystemExit(f"{LARGE_BOARD} went wrong: {ours[0].out} has not {states} states.")
    ratio = search(ours) / search(listing)
    cell = f"{search(ours):.2f} s, against {search(listing):.2f} s: {ratio:.1f}x"
    row(f"`distances` on {states:,} states of Rush Hour", cell, "3x the time of `explore`", ratio <= 3)


SECTIONS = [idioms, enlarged, in_python, second_call, small_tables, large_table]

if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        one(*sys.argv[2:])
    else:
        main(SECTIONS)
