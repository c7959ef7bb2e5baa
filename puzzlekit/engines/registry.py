"""Every method. The command line, the manual's table and the agreement tests all read this list."""

from functools import partial
from typing import Any

from puzzlekit.engines.method import Kind, Method
from puzzlekit.model.errors import UsageError, suggestion

_graph, _python = partial(Method, "graph"), partial(Method, "python")
_compiled = partial(Method, "compiled", needs_rules=True, needs_kernels=True)
_own_code = partial(Method, "compiled", compiles=True, needs_kernels=True)
_guided = partial(_own_code, takes_costs=True, uses_heuristic=True)
_symbolic = partial(Method, "symbolic", needs_rules=True)

METHODS = [
    _graph("bfs", "route", "graph:bfs", "from the start alone"),
    _graph("dijkstra", "route", "graph:dijkstra", "takes costs", takes_costs=True),
    _graph("astar", "route", "graph:astar", "takes costs and your `heuristic`", takes_costs=True, uses_heuristic=True),
    _graph("bfs", "layers", "graph:layers", takes_costs=True),
    _graph("bfs", "table", "graph:table", takes_costs=True),
    _python("bfs", "route", "python.bfs:route", "from the start alone"),
    _python("bidirectional", "route", "python.bidirectional:route", "over the reversed rules, or your `predecessors`"),
    _python("dijkstra", "route", "python.astar:dijkstra", "takes costs", takes_costs=True),
    _python(
        "astar",
        "route",
        "python.astar:route",
        "takes costs and your `heuristic`",
        takes_costs=True,
        uses_heuristic=True,
    ),
    _python(
        "idastar", "route", "python.idastar:route", "the same, in little memory", takes_costs=True, uses_heuristic=True
    ),
    _python("bfs", "layers", "python.bfs:layers", takes_costs=True, saves=True),
    _python("bfs", "table", "python.bfs:table", takes_costs=True),
    _python("bfs", "census", "python.bfs:census", takes_costs=True),
    _python("bfs", "network", "python.bfs:network", takes_costs=True),
    _compiled("bfs", "route", "compiled.bfs:route", "from the start alone, with no symmetry"),
    _compiled("bidirectional", "route", "compiled.bidirectional:route", "with symmetry; up to 20,000 goals"),
    _compiled("astar", "route", "compiled.astar:route", "with pattern databases"),
    _compiled("idastar", "route", "compiled.deepening.search:route", "on [pieces](pieces.md), with tables that grow"),
    _compiled("idastar", "route", "compiled.idastar:route", "on other rules, with the tables of `astar`"),
    _compiled("bfhs", "route", "compiled.bfhs:route", "breadth-first heuristic search, with pattern databases"),
    _compiled("bfs", "layers", "compiled.bfs:layers", saves=True),
    _compiled("bfs", "table", "compiled.table:table"),
    _compiled("bfs", "census", "compiled.whole.over_rules:census"),
    _compiled("bfs", "network", "compiled.whole.over_rules:network"),
    _own_code("bfs", "route", "compiled.own_code.searches:bfs", "over your own code"),
    _own_code("bidirectional", "route", "compiled.own_code.searches:bidirectional", "over your `predecessors`"),
    _own_code("dijkstra", "route", "compiled.own_code.searches:dijkstra", "takes costs", takes_costs=True),
    _guided("astar", "route", "compiled.own_code.searches:best_first", "takes costs and your `heuristic`"),
    _guided("idastar", "route", "compiled.own_code.searches:deepening", "the same, in little memory"),
    _own_code("bfs", "layers", "compiled.own_code.searches:layers", takes_costs=True, saves=True),
    _own_code("bfs", "table", "compiled.own_code.table:table", takes_costs=True),
    _own_code("bfs", "census", "compiled.own_code.table:census", takes_costs=True),
    _own_code("bfs", "network", "compiled.own_code.table:network", takes_costs=True),
    _symbolic("saturation", "route", "symbolic.saturation:route", "the distances of all states at once"),
    _symbolic("saturation", "layers", "symbolic.saturation:layers"),
    _symbolic("saturation", "table", "symbolic.saturation:table"),
]


def engines() -> list[str]:
    return ["auto", *dict.fromkeys(method.engine for method in METHODS)]


def algorithms() -> list[str]:
    return ["auto", *dict.fromkeys(method.algorithm for method in METHODS)]


def matching(kind: Kind, engine: str = "auto", algorithm: str = "auto") -> list[Method]:
    return [
        m for m in METHODS if m.kind == kind and engine in ("auto", m.engine) and algorithm in ("auto", m.algorithm)
    ]


def engine_named(name: str) -> str:
    if name not in engines():
        raise UsageError(f"There is no engine {name!r}. {suggestion(str(name), engines())}")
    return name


def algorithm_named(name: Any) -> str:
    """Also written like "A*" or "ida-star"."""
    if callable(name):
        raise UsageError("Only solve, distance, verify and sweep take a function as the algorithm. Name one instead.")
    algorithm = name if name in algorithms() else str(name).lower().replace("*", "star").replace("-", "")
    if algorithm not in algorithms():
        raise UsageError(f"There is no algorithm {name!r}. {suggestion(str(name), algorithms())}")
    return algorithm
