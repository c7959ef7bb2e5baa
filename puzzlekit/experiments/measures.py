"""Decides which measurements a sweep makes, and with which engines and algorithms.

A measure is a column that the user asks for. A measurement is one task for a worker, and may give several measures:
`explore` gives both `states` and `radius`.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

from puzzlekit.api.user_algorithm import name_of
from puzzlekit.api.weighted import exact_weight
from puzzlekit.experiments.ranges import listed_values
from puzzlekit.search.portfolio.registry import algorithm_named, engine_named, is_seeker
from puzzlekit.support.errors import UsageError, suggestion
from puzzlekit.support.text import brief

# Stores hold these texts, so they must not change.
SOLVER = "solver:"  # followed by the name of a closed-form solver to replay
FUNCTION = "function:"  # followed by the name of a user's function
SEARCH = "search"  # a search for the minimum that records its effort
SUMS = "pair_sums"  # the same work as "pairs", under a name that no stored row without the exact sums has
AUTO = "auto auto"  # the default engine and algorithm

MEANS = ("mean_distance", "mean_eccentricity")  # each is a float, and has an exact form too
EFFORTS = ("expanded", "generated", "reopened", "seconds", "memory")
# Each column, and the measurement that gives it.
MEASURES = {
    "distance": "distance",
    "states": "explore",
    "radius": "explore",
    "optimal_solutions": "optimal_solutions",
    **dict.fromkeys(("diameter", "mean_distance", "least_eccentricity", "mean_eccentricity"), "pairs"),
    **dict.fromkeys(("total_distance", "total_eccentricity", "exact_mean_distance", "exact_mean_eccentricity"), SUMS),
    **dict.fromkeys(EFFORTS, SEARCH),
}
# The other columns of a row, whose names a user's function cannot have.
TAKEN = {
    *("params", "status", "instance", "algorithm", "engine", "weight", "cost", "optimal", "remark", "solver_length"),
    *("solver_optimal", "lower_bound", "limit", "error", "rests_on", "version", "fingerprint", "stored"),
}
_REPLACEABLE = ("generated", "reopened", "weight")  # a user's function may take the place of these, and of a sum
_MOST_WEIGHTS = 100
Function = Callable[..., Any]


class Measurement(NamedTuple):
    what: str  # a value of MEASURES, or a name after SOLVER or FUNCTION
    method: str  # an engine and an algorithm, as the store has them
    function: Function | None = None  # the user's measure or algorithm


class SearchChoice(NamedTuple):
    """An engine with an algorithm. If the algorithm is a user's function, `algorithm` is the function's name."""

    engine: str
    algorithm: str
    function: Function | None
    weight: float | None = None

    @property
    def is_exact(self) -> bool:
        """Whether it finds the minimum. Any other search gives only the cost of its solution."""
        return not (self.function or is_seeker(self.algorithm) or (self.weight or 1) > 1)

    def __str__(self) -> str:
        """As the store has it."""
        return f"{self.engine} {self.algorithm}" + (f" {self.weight!r}" if (self.weight or 1) > 1 else "")


def _named(choices: Any, kind: str) -> dict[str, Function | None]:
    """Returns the names of the choices, each with its function, or with None if it is built in.

    The choices are a text with commas, a function, an iterable of names and functions, or a dict of named functions.
    """
    pairs: Iterable[tuple[Any, Any]]
    if isinstance(choices, Mapping):
        pairs = choices.items()
    elif isinstance(choices, str):
        pairs = [(None, word) for word in choices.replace("+", ",").split(",")]
    elif isinstance(choices, Iterable):
        pairs = [(None, choice) for choice in choices]
    else:
        pairs = [(None, choices)]
    named: dict[str, Function | None] = {}
    for key, choice in pairs:
        if callable(choice):
            function = choice
            name = name_of(choice) if key is None else str(key)
        else:
            function = None
            name = str(choice).strip()
        if named.setdefault(name, function) is not function:
            raise UsageError(f"Two {kind}s are called {brief(name)}. Give a dict from names to functions.")
    if not named:
        raise UsageError(f"There is no {kind} in that list. Give one or more.")
    return named


def columns_of(measure: Any, *, needs_distance: bool) -> dict[str, Function | None]:
    """Returns the name of each measure, with the user's function for it, or with None if it is built in."""
    columns: dict[str, Function | None] = {}
    for name, function in _named(measure, "measure").items():
        if function is None:
            name = "optimal_solutions" if name in ("solutions", "count") else name.replace("-", "_")
            if name not in MEASURES:
                raise UsageError(f"There is no measure {brief(name)}. {suggestion(name, MEASURES)}")
        elif (name in MEASURES or name in TAKEN) and MEASURES.get(name) != SUMS and name not in _REPLACEABLE:
            raise UsageError(f"Rows have a {name} already. Give the function another name.")
        columns[name] = function
    return columns | ({"distance": None} if needs_distance else {})


def is_axis(option: Any) -> bool:
    """Whether the value of `engine`, `algorithm` or `weight` is a list of choices to compare."""
    return any(sign in option for sign in (",", "..")) if isinstance(option, str) else isinstance(option, Iterable)


def methods_of(engine: Any, algorithm: Any, weight: Any = None) -> list[SearchChoice]:
    """Returns each engine with each algorithm, and A* with each weight. A user's function is listed only once."""
    engines = [engine_named(name) for name in _named(engine, "engine")]
    algorithms = _named("astar" if weight is not None and algorithm == "auto" else algorithm, "algorithm")
    weights = [None] if weight is None else list(map(_weight, listed_values("weight", weight, _MOST_WEIGHTS)))
    methods = []
    for engine_name, (name, function) in product(engines, algorithms.items()):
        if function:
            methods.append(SearchChoice("python", name, function))
        elif algorithm_named(name) == "astar":
            methods += [SearchChoice(engine_name, "astar", None, its_weight) for its_weight in weights]
        else:
            methods.append(SearchChoice(engine_name, algorithm_named(name), None))
    if weight is not None and not any(method.weight for method in methods):
        raise UsageError("A weight is for A*. Give one or more weights, and add astar to the algorithms.")
    return list(dict.fromkeys(methods))


def _weight(value: Any) -> float:
    with suppress(ValueError):
        value = float(value) if isinstance(value, str) else value
    return float(exact_weight(value))


def measurements(
    columns: Mapping[str, Function | None], method: SearchChoice, solver: str | None, *, compares: bool
) -> list[Measurement]:
    """Returns the measurements of one row. If methods are compared, only the search uses the row's algorithm."""
    chosen = str(method)
    wants_effort = any(name in EFFORTS and not function for name, function in columns.items())
    has_search = not method.is_exact or wants_effort or (compares and "distance" in columns)
    wanted = []
    if method.function:
        wanted.append(Measurement(SEARCH, f"{FUNCTION}{chosen}", method.function))
    elif has_search:
        wanted.append(Measurement(SEARCH, chosen))

    if not method.is_exact:
        for_the_rest = AUTO
    elif compares or has_search:
        for_the_rest = f"{method.engine} auto"
    else:
        for_the_rest = chosen
    search_gives_distance = has_search and method.is_exact
    for name, function in columns.items():
        if function:
            wanted.append(Measurement(f"{FUNCTION}{name}", AUTO, function))
        elif MEASURES[name] != SEARCH and not (name == "distance" and search_gives_distance):
            wanted.append(Measurement(MEASURES[name], for_the_rest))
    if Measurement(SUMS, for_the_rest) in wanted:
        wanted = [measurement for measurement in wanted if measurement.what != "pairs"]
    if solver:
        wanted.append(Measurement(f"{SOLVER}{solver}", for_the_rest))
    return list(dict.fromkeys(wanted))
