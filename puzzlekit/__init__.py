"""Write a puzzle's rules in plain Python; get shortest solutions and proof that they are shortest."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from puzzlekit.api.adopted_distances import distances
from puzzlekit.api.distances import Distances
from puzzlekit.api.explore import explore, graph
from puzzlekit.api.results import (
    Cache,
    Distance,
    Exploration,
    Grading,
    Sample,
    Solution,
    SolverCheck,
    Verification,
)
from puzzlekit.api.solve import distance, solve
from puzzlekit.api.theorem_results import Check, Derivation, SolverTheorem, Theorem
from puzzlekit.model.adopted.functions import from_functions
from puzzlekit.model.adopted.problems import from_problem
from puzzlekit.model.finite import FinitePuzzle
from puzzlekit.model.forms import Form
from puzzlekit.model.puzzle import Puzzle
from puzzlekit.model.rods import Rods, Stack
from puzzlekit.model.scenes import Shape
from puzzlekit.model.solver import Solver
from puzzlekit.puzzles.registry import catalogue
from puzzlekit.support.errors import EngineDeclined, LimitReached, PuzzleError, PuzzlekitError, UsageError
from puzzlekit.support.version import VERSION

if TYPE_CHECKING:
    from puzzlekit.api.cache import cache
    from puzzlekit.api.check import check
    from puzzlekit.api.derive import derive
    from puzzlekit.api.prove import prove
    from puzzlekit.api.verify import verify
    from puzzlekit.experiments.grade import grade
    from puzzlekit.experiments.grader import Grader
    from puzzlekit.experiments.sample import sample
    from puzzlekit.experiments.sweep import sweep
    from puzzlekit.experiments.sweep_result import Sweep
    from puzzlekit.views.export import Export, export
    from puzzlekit.views.plot import plot
    from puzzlekit.views.show import show
    from puzzlekit.views.tables import table
    from puzzlekit.views.view import View

# These names are imported from their modules on first use, which keeps start-up short.
_LAZY_IMPORTS = {
    "cache": "api.cache",
    "check": "api.check",
    "derive": "api.derive",
    "prove": "api.prove",
    "verify": "api.verify",
    "grade": "experiments.grade",
    "Grader": "experiments.grader",
    "sample": "experiments.sample",
    "sweep": "experiments.sweep",
    "Sweep": "experiments.sweep_result",
    "table": "views.tables",
    "Export": "views.export",
    "export": "views.export",
    "View": "views.view",
    "plot": "views.plot",
    "show": "views.show",
}

__version__ = VERSION

__all__ = [
    "Cache",
    "Check",
    "Derivation",
    "Distance",
    "Distances",
    "EngineDeclined",
    "Exploration",
    "Export",
    "FinitePuzzle",
    "Form",
    "Grader",
    "Grading",
    "LimitReached",
    "Puzzle",
    "PuzzleError",
    "PuzzlekitError",
    "Rods",
    "Sample",
    "Shape",
    "Solution",
    "Solver",
    "SolverCheck",
    "SolverTheorem",
    "Stack",
    "Sweep",
    "Theorem",
    "UsageError",
    "Verification",
    "View",
    "cache",
    "catalogue",
    "check",
    "derive",
    "distance",
    "distances",
    "explore",
    "export",
    "from_functions",
    "from_problem",
    "grade",
    "graph",
    "plot",
    "prove",
    "sample",
    "show",
    "solve",
    "sweep",
    "table",
    "verify",
]


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> Any:
        if name not in _LAZY_IMPORTS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LAZY_IMPORTS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
