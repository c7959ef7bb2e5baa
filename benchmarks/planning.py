"""puzzlekit beside two optimal planners, on tasks of the planning competitions. Linux only.

    python benchmarks/planning.py FOLDER           the 24 fixed tasks
    python benchmarks/planning.py FOLDER --draw 60 so many others, drawn at random

FOLDER is a copy of the public repository aibasel/downward-benchmarks. Each tool runs as a whole process on one core,
so its time includes starting Python and translating the task. A draw of 60 takes about an hour and a half.
"""

import argparse
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from random import Random
from statistics import geometric_mean
from typing import NamedTuple

from measure import GIB, run

from puzzlekit.search.native.runtime import kernel_cache

SECONDS = 10
PATIENCE = 60  # a task is drawn only if some tool solves it in so many seconds
DOMAINS = 30  # from which tasks are drawn
MEMORY = 6 * GIB
CORES = os.sched_getaffinity(0)
PLANNERS = {"iPDB": ("up_fast_downward", "astar(ipdb(max_time=3))"), "SymK": ("up_symk", "sym_bd()")}
TOOLS = ["puzzlekit", *PLANNERS]

FIXED = """
    blocks/probBLOCKS-9-0 blocks/probBLOCKS-11-1 freecell/p03 gripper/prob06 gripper/prob09
    visitall-opt11-strips/problem05-full visitall-opt11-strips/problem07-full termes-opt18-strips/p01
    termes-opt18-strips/p12 snake-opt18-strips/p01 hiking-opt14-strips/ptesting-2-2-4 rubiks-cube-opt23-adl/p06
    parking-opt11-strips/pfile03-011 sokoban-opt08-strips/p12 sokoban-opt08-strips/p16 pegsol-08-strips/p20
    pegsol-08-strips/p25 floortile-opt11-strips/opt-p02-003 scanalyzer-08-strips/p04 tetris-opt14-strips/p02-6
    transport-opt08-strips/p03 ricochet-robots-opt23-adl/p12 ged-opt14-strips/d-2-3 grid/prob02
"""


class Solved(NamedTuple):
    cost: int
    seconds: float


Results = dict[str, Solved | None]  # by tool


def domain_file(problem: Path) -> Path:
    names = [
        "domain",
        f"{problem.stem}-domain",
        f"{problem.stem[:3]}-domain",
        f"domain_{problem.stem}",
        f"domain-{problem.stem}",
    ]
    return next(path for name in names if (path := problem.with_name(f"{name}.pddl")).exists())


def solve(tool: str, problem: Path, seconds: float) -> Solved | None:
    domain = domain_file(problem)
    with tempfile.TemporaryDirectory() as folder:
        if tool not in PLANNERS:
            words = ["-m", "puzzlekit", "solve", "pddl", f"domain={domain}", f"problem={problem}", "--json"]
            result = run(
                [sys.executable, *words, "--threads", 1], seconds=seconds, memory=MEMORY, PUZZLEKIT_CACHE=folder
            )
            return Solved(result.json["distance"], result.seconds) if result.status == 0 else None
        package, search = PLANNERS[tool]
        driver = next(Path(find_spec(package).origin).parent.glob("*/fast-downward.py"))
        files = ["--sas-file", Path(folder, "task"), "--plan-file", Path(folder, "plan"), domain, problem]
        result = run([sys.executable, driver, *files, "--search", search], seconds=seconds, memory=MEMORY)
        plans = "".join(path.read_text() for path in Path(folder).glob("plan*"))
        return Solved(int(re.search(r"; cost = (\d+)", plans)[1]), result.seconds) if result.status == 0 else None


def compare(problem: Path) -> Results:
    results = {tool: solve(tool, problem, SECONDS) for tool in TOOLS}
    if len({solved.cost for solved in results.values() if solved}) > 1:
        raise SystemExit(f"The tools disagree on {problem}: {results}")
    return results


def is_solved_with_patience(problem: Path) -> bool:
    """These runs are not reported, so they may use all the cores."""
    with ThreadPoolExecutor(len(CORES), initializer=os.sched_setaffinity, initargs=(0, CORES)) as pool:
        return any(list(pool.map(lambda tool: solve(tool, problem, PATIENCE), TOOLS)))


def optimal_domains(folder: Path) -> list[str]:
    """The domains of the optimal tracks, as the repository's own script lists them."""
    return run([sys.executable, folder / "suites.py", "optimal"]).json


def drawn(folder: Path, seed: int) -> Iterator[tuple[str, Results]]:
    """Yield tasks that some tool solves, from each domain in turn, with their results.

    The domains are drawn at random too. After a task that no tool solves,
    only the domain's smaller files are still drawn.
    """
    random = Random(seed)
    waiting = {}
    for domain in random.sample(optimal_domains(folder), DOMAINS):
        problems = [path for path in sorted((folder / domain).glob("*.pddl")) if "domain" not in path.name]
        waiting[domain] = [path for path in problems if f"{domain}/{path.stem}" not in FIXED.split()]
    while domains := [domain for domain, problems in waiting.items() if problems]:
        for domain in random.sample(domains, len(domains)):
            problem = waiting[domain].pop(random.randrange(len(waiting[domain])))
            results = compare(problem)
            if any(results.values()) or is_solved_with_patience(problem):
                yield f"{domain}/{problem.stem}", results
            else:
                print(f"No tool solves {domain}/{problem.stem}.", file=sys.stderr, flush=True)
                waiting[domain] = [path for path in waiting[domain] if path.stat().st_size < problem.stat().st_size]


def summarise(rows: list[Results]) -> None:
    print(f"| solved, of {len(rows)} | | {' | '.join(str(sum(bool(row[tool]) for row in rows)) for tool in TOOLS)} |\n")
    for planner in PLANNERS:
        ratios = [row[planner].seconds / row["puzzlekit"].seconds for row in rows if row[planner] and row["puzzlekit"]]
        slower = sum(ratio < 1 for ratio in ratios)
        print(
            f"On the {len(ratios)} tasks that both solve, {planner} takes {geometric_mean(ratios):.2f} times as long "
            f"as puzzlekit in the geometric mean. It is quicker on {slower}."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draw", type=int, help="how many tasks to draw, in place of the fixed ones")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    kernel_cache.compile_all()
    os.sched_setaffinity(0, [min(CORES)])
    folder = options.folder.absolute()
    if options.draw:
        tasks = islice(drawn(folder, options.seed), options.draw)
    else:
        tasks = ((name, compare(folder / f"{name}.pddl")) for name in FIXED.split())
    print(f"| task | cost | {' | '.join(TOOLS)} |\n|{'---|' * (2 + len(TOOLS))}", flush=True)
    rows = []
    for name, results in tasks:
        rows.append(results)
        cost = next((solved.cost for solved in results.values() if solved), "")
        cells = [f"{solved.seconds:.2f}" if solved else "-" for solved in results.values()]
        print(f"| {name} | {cost} | {' | '.join(cells)} |", flush=True)
    summarise(rows)


if __name__ == "__main__":
    main()
