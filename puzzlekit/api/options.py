"""The options that every searching verb takes."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias, TypedDict, TypeVar, Unpack

from puzzlekit.support.errors import UsageError, suggestion
from puzzlekit.support.limits.budget import Budget, OnProgress

Verb = TypeVar("Verb", bound=Callable[..., Any])
SearchFunction: TypeAlias = Callable[..., Iterable[Any] | None]


class Options(TypedDict, total=False):
    """The keyword options of every verb that searches.

    Keyword Args:
        engine: "auto", the default; or "graph", "python", "compiled" or "symbolic".
        algorithm: "auto", the default; or a name such as "bfs", "bidirectional", "astar" or "idastar". For
            `solve`, `distance`, `verify` and `sweep`, also your own function of `(start, successors, is_goal)`,
            which may also take `goal`, `predecessors`, `cost` and `heuristic`.
        threads: all cores by default.
        max_seconds: no limit by default.
        max_memory: bytes that the call may add to the process, or a text such as "2G". Half of what is free by default.
        progress: called with a `Progress` a few times a second.
        trust_hints: use a `heuristic` that is not consistent. You vouch that it is never too high.
    """

    engine: str
    algorithm: str | SearchFunction
    threads: int | None
    max_seconds: float | None
    max_memory: int | str | None
    progress: OnProgress | None
    trust_hints: bool


class PuzzleOptions(Options, total=False):
    """The further options of a verb that takes one puzzle.

    Keyword Args:
        start: another state to start from, or its text. Unless the class has this field, its hints are then not used.
        goal: another goal, or its text. The same holds for the hints.
    """

    start: Any
    goal: Any


def lists_options(verb: Verb) -> Verb:
    """Decorate a verb, so that its docstring lists the shared options before its "Returns:" section."""
    listing = inspect.cleandoc(Options.__doc__ or "").partition("\n\n")[2]
    if verb.__annotations__.get("options") == Unpack[PuzzleOptions]:
        listing += inspect.cleandoc(PuzzleOptions.__doc__ or "").partition("Keyword Args:")[2]
    verb.__doc__ = inspect.cleandoc(verb.__doc__ or "").replace("Returns:", f"{listing}\n\nReturns:", 1)
    return verb


def budget_for(options: Options, more: Iterable[str] = ()) -> Budget:
    """Return the limits that the options set. An unknown option raises UsageError, unless `more` names it."""
    known = [*Options.__annotations__, *more]
    for name in options.keys() - known:
        raise UsageError(f"There is no option {name!r}. {suggestion(name, known)}")
    seconds, memory = options.get("max_seconds"), options.get("max_memory")
    return Budget(seconds, memory, options.get("threads"), options.get("progress"))
