"""Every method, once. The schedule, the command line, the manual's table and the agreement tests all read this list."""

from functools import partial
from typing import Any

from puzzlekit.search.method import Kind, Method, Source
from puzzlekit.support.errors import UsageError, suggestion

_CODE_OR_RULES: tuple[Source, ...] = ("code", "rules")
_RULES: tuple[Source, ...] = ("rules",)

GRAPH_BFS = Method("graph", "bfs", "graph", "from the start alone", kinds=("route", "layers", "table"))
GRAPH_DIJKSTRA = Method("graph", "dijkstra", "graph", "takes costs", takes_costs=True, options={"weighted": True})
GRAPH_ASTAR = Method(
    "graph",
    "astar",
    "graph",
    "takes costs and your `heuristic`",
    takes_costs=True,
    hint="heuristic",
    options={"weighted": True, "informed": True},
)

PYTHON_BFS = Method(
    "python",
    "bfs",
    "python.bfs",
    "from the start alone",
    kinds=("route", "layers", "table", "listing", "graph"),
    sources=_CODE_OR_RULES,
    saves=True,
)
PYTHON_BIDIRECTIONAL = Method(
    "python",
    "bidirectional",
    "python.bidirectional",
    "over the reversed rules, or your `predecessors`",
    sources=_CODE_OR_RULES,
    hint="predecessors",
)
PYTHON_DIJKSTRA = Method("python", "dijkstra", "python.dijkstra", "takes costs", takes_costs=True)
PYTHON_ASTAR = Method(
    "python", "astar", "python.astar", "takes costs and your `heuristic`", takes_costs=True, hint="heuristic"
)
PYTHON_IDASTAR = Method(
    "python", "idastar", "python.idastar", "as `astar`, in little memory", takes_costs=True, hint="heuristic"
)

NATIVE_BFS = Method(
    "compiled",
    "bfs",
    "native.algorithms.bfs",
    "from the start alone, with no symmetry",
    kinds=("route", "layers"),
    sources=_CODE_OR_RULES,
    saves=True,
)
NATIVE_BIDIRECTIONAL = Method(
    "compiled",
    "bidirectional",
    "native.algorithms.bidirectional",
    "over the reversed rules, with symmetry and up to 20,000 goals; or over your `predecessors`",
    sources=_CODE_OR_RULES,
    hint="predecessors",
)
BIDIRECTIONAL_DIJKSTRA = Method(
    "compiled",
    "bidirectional",
    "native.algorithms.bidirectional_dijkstra",
    "takes costs, on rules; counts only the goals whose facts can hold together",
    sources=_RULES,
    takes_costs=True,
)
NATIVE_DIJKSTRA = Method(
    "compiled",
    "dijkstra",
    "native.algorithms.astar",
    "takes costs",
    sources=_CODE_OR_RULES,
    takes_costs=True,
    options={"informed": False},
)
NATIVE_ASTAR = Method(
    "compiled",
    "astar",
    "native.algorithms.astar",
    "takes costs; with estimates from the rules, or your `heuristic`",
    sources=_CODE_OR_RULES,
    takes_costs=True,
    hint="heuristic",
)
NATIVE_IDASTAR = Method(
    "compiled",
    "idastar",
    "native.algorithms.idastar",
    "as `astar`, in little memory",
    sources=_CODE_OR_RULES,
    takes_costs=True,
    hint="heuristic",
)
PIECE_IDASTAR = Method(
    "compiled",
    "idastar",
    "native.algorithms.piece_idastar.search",
    "on [pieces](pieces.md), with tables that grow",
    sources=_RULES,
    takes_costs=True,
)
NATIVE_BFHS = Method(
    "compiled",
    "bfhs",
    "native.algorithms.bfhs",
    "breadth-first heuristic search, with pattern databases",
    sources=_RULES,
)
BACKWARD_TABLE = Method("compiled", "bfs", "native.algorithms.backward_table", kinds=("table",), sources=_RULES)
ENUMERATION = Method(
    "compiled",
    "bfs",
    "native.algorithms.enumeration.driver",
    kinds=("table", "listing", "graph"),
    sources=_CODE_OR_RULES,
    takes_costs=True,
)
# It is not in METHODS, as its table answers another question than the others' do.
LAYOUT_TABLE = Method(
    "compiled", "bfs", "native.algorithms.layout_table", kinds=("table",), sources=_RULES, takes_costs=True
)

_on_disk = partial(Method, "compiled", module="native.external.driver", takes_costs=True, on_disk=True)
DISK_BFS = _on_disk("bfs", kinds=("route", "layers"), options={"algorithm": "bfs"})
DISK_BIDIRECTIONAL = _on_disk("bidirectional", options={"algorithm": "bidirectional"})
DISK_DIJKSTRA = _on_disk("dijkstra", options={"algorithm": "dijkstra"})

SATURATION = Method(
    "symbolic",
    "saturation",
    "symbolic.saturation",
    "the distances of all states at once",
    kinds=("route", "layers", "table"),
    sources=_RULES,
    takes_costs=True,
)
RECURSION = Method(
    "symbolic",
    "recursion",
    "symbolic.recursion",
    "recursion on the largest piece, between any two states",
    sources=("rules", "code"),
    takes_costs=True,
)

_seeker = partial(Method, kinds=("solution",), takes_costs=True)
_on_rules = partial(_seeker, "compiled", sources=_RULES)
PYTHON_BEAM = _seeker("python", "beam", "python.beam", "on your `heuristic`, and on how unlike the goal a state looks")
NATIVE_BEAM = _on_rules("beam", "native.algorithms.quick.beam", "on each piece's distance from its goal")
GREEDY = _on_rules("greedy", "native.algorithms.quick.greedy", "greedy best-first search, on relaxed plans")
SUBGOALS = _on_rules("subgoals", "native.algorithms.quick.subgoals", "the goal's conditions, one after another")
SUBGROUPS = _on_rules(
    "subgroups", "native.algorithms.groups.subgroups", "pieces that turn, through ever smaller groups"
)
STABILISERS = _on_rules(
    "stabilisers",
    "native.algorithms.groups.stabilisers",
    "pieces that turn, one by one; also proves that pieces which turn or slide cannot be solved",
    kinds=("solution", "route"),
)
_FALLING_WEIGHTS = "weighted A* with falling weights"
PYTHON_ANYTIME = _seeker("python", "anytime", "weighted", _FALLING_WEIGHTS, options={"astar": PYTHON_ASTAR})
NATIVE_ANYTIME = _seeker(
    "compiled", "anytime", "weighted", _FALLING_WEIGHTS, sources=_CODE_OR_RULES, options={"astar": NATIVE_ASTAR}
)
_NEAR_A_SOLUTION = "exact searches among the states near a solution"
PYTHON_SHORTENING = _seeker("python", "shortening", "python.shortening", _NEAR_A_SOLUTION)
NATIVE_SHORTENING = _on_rules("shortening", "native.algorithms.quick.shortening", _NEAR_A_SOLUTION)

METHODS = [
    GRAPH_BFS,
    GRAPH_DIJKSTRA,
    GRAPH_ASTAR,
    PYTHON_BFS,
    PYTHON_BIDIRECTIONAL,
    PYTHON_DIJKSTRA,
    PYTHON_ASTAR,
    PYTHON_IDASTAR,
    NATIVE_BFS,
    NATIVE_BIDIRECTIONAL,
    BIDIRECTIONAL_DIJKSTRA,
    NATIVE_DIJKSTRA,
    NATIVE_ASTAR,
    NATIVE_IDASTAR,
    PIECE_IDASTAR,
    NATIVE_BFHS,
    BACKWARD_TABLE,
    ENUMERATION,
    DISK_BFS,
    DISK_BIDIRECTIONAL,
    DISK_DIJKSTRA,
    SATURATION,
    RECURSION,
    PYTHON_BEAM,
    NATIVE_BEAM,
    GREEDY,
    SUBGOALS,
    SUBGROUPS,
    STABILISERS,
    PYTHON_ANYTIME,
    NATIVE_ANYTIME,
    PYTHON_SHORTENING,
    NATIVE_SHORTENING,
]


def engines() -> list[str]:
    return ["auto", *dict.fromkeys(method.engine for method in METHODS)]


def algorithms() -> list[str]:
    return ["auto", *dict.fromkeys(method.algorithm for method in METHODS)]


def matching(kind: Kind, engine: str = "auto", algorithm: str = "auto", *, on_disk: bool = False) -> list[Method]:
    """The methods that answer this kind of question. "auto" matches any engine or algorithm."""
    return [
        method
        for method in METHODS
        if kind in method.kinds
        and method.on_disk == on_disk
        and engine in ("auto", method.engine)
        and algorithm in ("auto", method.algorithm)
    ]


def exact_methods(engine: str = "auto") -> list[Method]:
    """The methods that find a shortest route in memory."""
    return [method for method in matching("route", engine) if "solution" not in method.kinds]


def is_seeker(algorithm: str) -> bool:
    """Whether the algorithm finds solutions, and not the minimum."""
    return algorithm != "auto" and bool(matching("solution", algorithm=algorithm))


def engine_named(name: str) -> str:
    if name not in engines():
        raise UsageError(f"There is no engine {name!r}. {suggestion(str(name), engines())}")
    return name


def algorithm_named(name: Any) -> str:
    """The registered name of an algorithm, which a user may also write like "A*" or "ida-star"."""
    if callable(name):
        raise UsageError("Only solve, distance, verify and sweep take a function as the algorithm. Name one instead.")
    algorithm = name if name in algorithms() else str(name).lower().replace("*", "star").replace("-", "")
    if algorithm not in algorithms():
        raise UsageError(f"There is no algorithm {name!r}. {suggestion(str(name), algorithms())}")
    return algorithm
