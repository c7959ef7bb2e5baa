"""An atlas of Hanoi on every strongly connected graph of routes, up to isomorphism, as Markdown tables.

For each graph it takes the pair of pegs between which a tower of 5 disks is hardest to move.
With `--full` it proves the formulas for three pegs, and searches four pegs for ten minutes. It prints:
| routes | tower | minimum, proved for all n | growth |
|---|---|---|---|
| AB+BC+CA | A to C | ... | 2.732 |

83 graphs on four pegs.

| routes | tower | growth | minima for n = 1, 2, ... |
|---|---|---|---|
| AB+BC+CD+DA | A to D | 1.890 | 3, 10, 21, 40, 75 |
...
"""

import sys
import time
from itertools import combinations, permutations

import networkx as nx

import puzzlekit
from puzzlekit.puzzles import Hanoi

FULL = "--full" in sys.argv


def tower(n, case):
    """A case is routes, source and target, such as "AB+BC+CA A C"."""
    routes, source, target = case.split()
    return Hanoi(n, len(set(routes) - {"+"}), routes, source=source, target=target)


def graphs(pegs):
    """One of each shape, with the fewest routes first."""
    arcs, seen = list(permutations(pegs, 2)), set()
    renamings = [dict(zip(pegs, order, strict=True)) for order in permutations(pegs)]
    for routes in (routes for size in range(len(pegs), len(arcs) + 1) for routes in combinations(arcs, size)):
        graph = nx.DiGraph(routes)
        if frozenset(routes) not in seen and len(graph) == len(pegs) and nx.is_strongly_connected(graph):
            seen.update(frozenset((name[a], name[b]) for a, b in routes) for name in renamings)
            yield "+".join(map("".join, routes))


def hardest(routes, pegs):
    cases = [f"{routes} {source} {target}" for source, target in permutations(pegs, 2)]
    return max(cases, key=lambda case: puzzlekit.distance(tower(5, case)).distance)


def cells(case):
    routes, source, target = case.split()
    return f"| {routes} | {source} to {target} |"


print("| routes | tower | minimum, proved for all n | growth |\n|---|---|---|---|")
for routes in list(graphs("ABC"))[: None if FULL else 1]:
    case = hardest(routes, "ABC")
    theorem = puzzlekit.prove(lambda n, case=case: tower(n, case))
    assert theorem.status == "proved"
    print(f"{cells(case)} `{theorem.formula}` | {theorem.growth:.3f} |")

every = list(graphs("ABCD"))
minima = {hardest(routes, "ABCD"): [] for routes in every[: None if FULL else 2]}
deadline, waiting = time.monotonic() + 600, []
for n in range(1, 100 if FULL else 6):
    waiting += [(n, case) for case in minima]
    # Sizes go up together. Near the end, a few graphs at a time, so that the ten minutes hold.
    while waiting and (left := deadline - time.monotonic()) > 0:
        batch, waiting = (waiting, []) if n < 13 else (waiting[:4], waiting[4:])
        cases = [case for _, case in batch if len(minima[case]) == n - 1]
        limits = {"max_seconds": min(left / 2, 60), "max_memory": "4G", "store": "atlas.db", "guess": False}
        for row in puzzlekit.sweep(tower, n=n, case=cases, **limits).rows if cases else ():
            minima[row["params"]["case"]] += [row["distance"]] * (row["status"] == "solved")

print(f"\n{len(every)} graphs on four pegs.\n")
print("| routes | tower | growth | minima for n = 1, 2, ... |\n|---|---|---|---|")
for case, terms in minima.items():
    growth = (terms[-1] / terms[-3]) ** 0.5  # a disk, over the last two
    print(f"{cells(case)} {growth:.3f} | {', '.join(map(str, terms))} |")
