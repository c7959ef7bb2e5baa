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
    pegs = len(set(routes) - {"+"})
    return Hanoi(n, pegs, routes, source=source, target=target)


def graphs(pegs):
    """The routes of each strongly connected graph on these pegs, up to isomorphism, with the fewest routes first."""
    arcs = list(permutations(pegs, 2))
    seen = set()
    renamings = [dict(zip(pegs, order, strict=True)) for order in permutations(pegs)]
    for routes in (routes for size in range(len(pegs), len(arcs) + 1) for routes in combinations(arcs, size)):
        graph = nx.DiGraph(routes)
        if frozenset(routes) not in seen and len(graph) == len(pegs) and nx.is_strongly_connected(graph):
            seen.update(frozenset((name[a], name[b]) for a, b in routes) for name in renamings)
            yield "+".join(map("".join, routes))


def hardest(routes, pegs):
    """The case with these routes in which five disks take the most moves."""
    cases = [f"{routes} {source} {target}" for source, target in permutations(pegs, 2)]
    return max(cases, key=lambda case: puzzlekit.distance(tower(5, case)).distance)


def cells(case):
    """The first two cells of the case's row in a Markdown table."""
    routes, source, target = case.split()
    return f"| {routes} | {source} to {target} |"


print("| routes | tower | minimum, proved for all n | growth |\n|---|---|---|---|")
for routes in list(graphs("ABC"))[: None if FULL else 1]:
    case = hardest(routes, "ABC")
    theorem = puzzlekit.prove(lambda n, case=case: tower(n, case))
    assert theorem.status == "proved"
    print(f"{cells(case)} `{theorem.formula}` | {theorem.growth:.3f} |")

four_peg_graphs = list(graphs("ABCD"))
minima = {hardest(routes, "ABCD"): [] for routes in four_peg_graphs[: None if FULL else 2]}
deadline = time.monotonic() + 600
for n in range(1, 100 if FULL else 6):
    # All graphs advance one size at a time. A graph drops out at the first size that was not solved.
    cases = [case for case, terms in minima.items() if len(terms) == n - 1]
    batch_size = len(minima) if n < 13 else 4  # large sizes go in small batches, so that the deadline holds
    for first in range(0, len(cases), batch_size):
        seconds_left = deadline - time.monotonic()
        if seconds_left <= 0:
            break
        limits = {"max_seconds": min(seconds_left / 2, 60), "max_memory": "4G", "store": "atlas.db", "guess": False}
        for row in puzzlekit.sweep(tower, n=n, case=cases[first : first + batch_size], **limits).rows:
            if row["status"] == "solved":
                minima[row["params"]["case"]].append(row["distance"])

print(f"\n{len(four_peg_graphs)} graphs on four pegs.\n")
print("| routes | tower | growth | minima for n = 1, 2, ... |\n|---|---|---|---|")
for case, terms in minima.items():
    growth = (terms[-1] / terms[-3]) ** 0.5  # the factor for each disk, averaged over the last two
    print(f"{cells(case)} {growth:.3f} | {', '.join(map(str, terms))} |")
