"""The options that every searching verb takes."""

import inspect
from collections.abc import Callable
from typing import Any, TypedDict, TypeVar

from puzzlekit.engines.budget import Budget, OnProgress
from puzzlekit.model.errors import UsageError, suggestion

Verb = TypeVar("Verb", bound=Callable[..., Any])


class Options(TypedDict, total=False):
    """The keyword options of every verb that searches.

    Keyword Args:
        engine: "auto", the default; or "graph", "python", "compiled" or "symbolic".
        algorithm: "auto", the default; or a name such as "bfs", "bidirectional", "astar" or "idastar".
        threads: all cores by default.
        max_seconds: no limit by default.
        max_memory: bytes that the call may add to the process, or a text such as "2G". Half of what is free by default.
        progress: called with a `Progress` a few times a second.
    """

    engine: str
    algorithm: str
    threads: int | None
    max_seconds: float | None
    max_memory: int | str | None
    progress: OnProgress | None


def lists_options(verb: Verb) -> Verb:
    """Adds the options to the verb's `help()`."""
    listing = inspect.cleandoc(Options.__doc__ or "").partition("\n\n")[2]
    verb.__doc__ = inspect.cleandoc(verb.__doc__ or "").replace("Returns:", f"{listing}\n\nReturns:", 1)
    return verb


def budget_for(options: Options) -> Budget:
    for name in options.keys() - Options.__annotations__.keys():
        raise UsageError(f"There is no option {name!r}. {suggestion(name, Options.__annotations__)}")
    limits: dict[str, Any] = {name: value for name, value in options.items() if name not in ("engine", "algorithm")}
    return Budget(**limits)
