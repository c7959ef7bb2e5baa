"""The schedule for the question "solution": the *seekers*, which find solutions and never claim a minimum.

`anytime.py` gives them turns, beside the exact search. Head starts are used up first, in the table's order.
"""

from puzzlekit.search.job import Job
from puzzlekit.search.method import Method, Question
from puzzlekit.search.portfolio import registry
from puzzlekit.search.portfolio.schedule import Row, has_room_for_kernels
from puzzlekit.support.errors import EngineDeclined

SHORTENING = "shortening"
_FIRST_TRY = 0.25  # seconds, in which a seeker that suits the puzzle usually has a first solution
_LONG_SHOT = 0.2  # a share of the time, for a seeker that must build tables first


def _has_heuristic(job: Job, question: Question) -> bool:
    return job.task.has_heuristic


def _has_heuristic_to_compile(job: Job, question: Question) -> bool:
    return job.task.has_heuristic and not job.task.is_interpreted and has_room_for_kernels(job, question)


def _on_rules(name: str, method: Method, reason: str, head_start: float = _FIRST_TRY, share: float = 1) -> Row:
    return Row(name, method, reason, when=has_room_for_kernels, head_start=head_start, share=share)


_TABLE = [
    Row("python beam", registry.PYTHON_BEAM, "needs no preparation", head_start=_FIRST_TRY / 2),
    _on_rules("subgroups", registry.SUBGROUPS, "suits pieces that turn"),
    _on_rules("stabilisers", registry.STABILISERS, "suits any pieces that turn"),
    _on_rules("beam", registry.NATIVE_BEAM, "suits pieces that each have far to go"),
    _on_rules("greedy", registry.GREEDY, "suits moves that make way for other moves"),
    _on_rules("subgoals", registry.SUBGOALS, "needs no estimate for the whole goal", head_start=_FIRST_TRY / 4),
    Row("python anytime", registry.PYTHON_ANYTIME, "follows the puzzle's heuristic", when=_has_heuristic),
    Row(
        "anytime on code",
        registry.NATIVE_ANYTIME,
        "follows the heuristic as machine code",
        when=_has_heuristic_to_compile,
    ),
    _on_rules("anytime", registry.NATIVE_ANYTIME.on("rules"), "follows pattern databases", 0, _LONG_SHOT),
    _on_rules("shortening", registry.NATIVE_SHORTENING, "improves any solution", head_start=_FIRST_TRY / 2),
    Row("python shortening", registry.PYTHON_SHORTENING, "improves any solution", head_start=_FIRST_TRY / 4),
]


def seekers_for(engine: str, algorithm: str, *, shortens: bool) -> list[Row]:
    """The rows for this engine and algorithm, either of which may be "auto". With `shortens`, also those that do."""
    methods = registry.matching("solution", engine, algorithm)
    if not methods and algorithm != "auto":
        raise EngineDeclined(f"The {engine} engine does not run {algorithm}. Leave the engine out.")
    if shortens:
        methods += registry.matching("solution", engine, SHORTENING)
    return [row for row in _TABLE if any(map(row.method.is_form_of, methods))]
