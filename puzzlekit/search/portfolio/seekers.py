"""The schedule for the question "solution": the *seekers*, which find solutions and never claim a minimum.

`anytime.py` gives them turns, beside the exact search. A seeker has a large share of the time until it has used its
head start.
"""

from functools import partial

from puzzlekit.search.job import Job
from puzzlekit.search.method import Method, Question
from puzzlekit.search.portfolio import registry
from puzzlekit.search.portfolio.schedule import Row, has_room_for_kernels
from puzzlekit.support.errors import EngineDeclined

SHORTENING = "shortening"

# Head starts, in seconds: about what a seeker needs for a first solution, if it suits the puzzle.
_SHORT, _USUAL, _LONG = 0.08, 0.2, 0.6
# Shares of the time. The usual one is 1.
_SURE = 24  # for a seeker that either declines at once, or is sure to find a solution
_LIKELY = 3
_LONG_SHOT = 0.2  # for a seeker that must build tables first


def _has_heuristic(job: Job, question: Question) -> bool:
    return job.task.has_heuristic


def _has_heuristic_to_compile(job: Job, question: Question) -> bool:
    return job.task.has_heuristic and not job.task.is_interpreted and has_room_for_kernels(job, question)


_on_rules = partial(Row, when=has_room_for_kernels, head_start=_USUAL)
_DISTANCE_SUM = Method(
    "python", "bound", "native.algorithms.quick.bound", kinds=("solution",), sources=("rules",), takes_costs=True
)
LOWER_BOUND = _on_rules("lower bound", _DISTANCE_SUM, "adds up the pieces' distances", needs_traced_rules=True)
_TABLE = [
    Row("python beam", registry.PYTHON_BEAM, "needs no preparation", head_start=_USUAL),
    _on_rules("stabilisers", registry.STABILISERS, "suits any pieces that turn", head_start=_LONG, share=_SURE),
    _on_rules("beam", registry.NATIVE_BEAM, "suits pieces that each have far to go", share=_LIKELY),
    _on_rules("subgroups", registry.SUBGROUPS, "suits pieces that turn in few ways", head_start=_LONG),
    _on_rules("greedy", registry.GREEDY, "suits moves that make way for other moves", share=_LIKELY),
    _on_rules("subgoals", registry.SUBGOALS, "needs no estimate for the whole goal", head_start=_SHORT),
    Row("python anytime", registry.PYTHON_ANYTIME, "follows the heuristic", when=_has_heuristic, head_start=_USUAL),
    Row(
        "anytime on code",
        registry.NATIVE_ANYTIME,
        "follows the heuristic as machine code",
        when=_has_heuristic_to_compile,
        share=_LIKELY,
    ),
    _on_rules(
        "anytime",
        registry.NATIVE_ANYTIME.on("rules"),
        "follows pattern databases",
        head_start=0,
        share=_LONG_SHOT,
        needs_traced_rules=True,
    ),
    _on_rules("shortening", registry.NATIVE_SHORTENING, "improves any solution"),
    Row("python shortening", registry.PYTHON_SHORTENING, "improves any solution"),
]


def seekers_for(engine: str, algorithm: str, *, shortens: bool) -> list[Row]:
    """The rows for this engine and algorithm, either of which may be "auto".

    With `shortens`, it adds the rows that shorten solutions, and the row for a lower bound.
    """
    methods = registry.matching("solution", engine, algorithm)
    if not methods and algorithm != "auto":
        raise EngineDeclined(f"The {engine} engine does not run {algorithm}. Leave the engine out.")
    if shortens:
        methods += registry.matching("solution", engine, SHORTENING)
    rows = [row for row in _TABLE if any(map(row.method.is_form_of, methods))]
    return [*rows, LOWER_BOUND] if shortens and engine in ("auto", "compiled") else rows
