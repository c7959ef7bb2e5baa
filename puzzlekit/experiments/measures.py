"""What a sweep measures, and by which methods."""

from collections.abc import Callable, Iterable, Mapping
from itertools import product
from typing import Any, NamedTuple

from puzzlekit.analysis.own_algorithm import name_of
from puzzlekit.engines.registry import algorithm_named, engine_named
from puzzlekit.model.errors import UsageError, suggestion
from puzzlekit.model.text import brief

SOLVER, FUNCTION, SEARCH = "solver:", "function:", "search"
AUTO = "auto auto"
EFFORTS = "expanded", "seconds", "memory"
# Each column, and the measurement that gives it.
MEASURES = {
    "distance": "distance",
    "states": "explore",
    "radius": "explore",
    "optimal_solutions": "optimal_solutions",
    **dict.fromkeys(("diameter", "mean_distance", "least_eccentricity", "mean_eccentricity"), "pairs"),
    **dict.fromkeys(EFFORTS, SEARCH),
}
_TAKEN = {
    *("params", "status", "instance", "algorithm", "engine", "cost", "optimal", "remark", "solver_length"),
    *("solver_optimal", "lower_bound", "limit", "error", "rests_on", "version", "fingerprint", "stored"),
}
Function = Callable[..., Any]


class Measurement(NamedTuple):
    what: str
    method: str  # an engine and an algorithm, as the store has them
    function: Function | None = None  # the user's measure or algorithm


class SearchChoice(NamedTuple):
    engine: str
    algorithm: str
    function: Function | None


def _named(given: Any, kind: str) -> dict[str, Function | None]:
    """From a text with commas, a function, several of those, or a mapping from names to functions."""
    pairs: Iterable[tuple[Any, Any]]
    if isinstance(given, Mapping):
        pairs = given.items()
    else:
        listed = given.replace("+", ",").split(",") if isinstance(given, str) else given
        pairs = ((None, one) for one in (listed if isinstance(listed, Iterable) else [listed]))
    named: dict[str, Function | None] = {}
    for key, one in pairs:
        function = one if callable(one) else None
        name = str(one).strip() if function is None else name_of(function) if key is None else str(key)
        if named.setdefault(name, function) is not function:
            raise UsageError(f"Two {kind}s are called {brief(name)}. Give a dict from names to functions.")
    if not named:
        raise UsageError(f"There is no {kind} in that list. Give one or more.")
    return named


def columns_of(measure: Any, *, needs_distance: bool) -> dict[str, Function | None]:
    """Each column's name, with its function if it is the user's."""
    columns: dict[str, Function | None] = {}
    for name, function in _named(measure, "measure").items():
        if function is None:
            name = "optimal_solutions" if name in ("solutions", "count") else name.replace("-", "_")
            if name not in MEASURES:
                raise UsageError(f"There is no measure {brief(name)}. {suggestion(name, MEASURES)}")
        elif name in MEASURES or name in _TAKEN:
            raise UsageError(f"Rows have a {name} already. Give the function another name.")
        columns[name] = function
    return columns | ({"distance": None} if needs_distance else {})


def is_axis(option: Any) -> bool:
    return "," in option if isinstance(option, str) else isinstance(option, Iterable)


def methods_of(engine: Any, algorithm: Any) -> list[SearchChoice]:
    """Each engine with each algorithm. A user's function runs in Python, so it comes once."""
    engines, algorithms = list(map(engine_named, _named(engine, "engine"))), _named(algorithm, "algorithm")
    methods = (
        SearchChoice("python", name, function) if function else SearchChoice(one, algorithm_named(name), None)
        for one, (name, function) in product(engines, algorithms.items())
    )
    return list(dict.fromkeys(methods))


def measurements(
    columns: Mapping[str, Function | None], method: SearchChoice, solver: str | None, *, compares: bool
) -> list[Measurement]:
    """Those of one row. Where methods are compared, only the search depends on the algorithm."""
    asked = f"{method.engine} {method.algorithm}"
    searches = method.function or any(name in EFFORTS for name in columns) or (compares and "distance" in columns)
    other = AUTO if method.function else f"{method.engine} auto" if compares or searches else asked
    wanted = [Measurement(SEARCH, f"{FUNCTION * bool(method.function)}{asked}", method.function)] if searches else []
    for name, function in columns.items():
        if function:
            wanted.append(Measurement(f"{FUNCTION}{name}", AUTO, function))
        elif MEASURES[name] != SEARCH and (name != "distance" or method.function or not searches):
            wanted.append(Measurement(MEASURES[name], other))
    if solver:
        wanted.append(Measurement(f"{SOLVER}{solver}", other))
    return list(dict.fromkeys(wanted))
