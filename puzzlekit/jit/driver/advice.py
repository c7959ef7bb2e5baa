"""Words the reason why a puzzle does not compile, and says what to write instead."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from puzzlekit.jit.runtime.context import Trap

_ON_PARTS = "Use loops, slices and the methods of lists and strings, or apply it only to small parts of a state"
_ONE_TYPE = "Give it one type in all states"
# The first pattern that occurs in a reason decides.
_ADVICE = {
    r"order of a set": "Loop over sorted(...), or use sum, min, max, any or a comprehension",
    r"more than their keys": "Put every argument into the key, or use functools.cache",
    r"changes the state that": "Copy the part that changes first",
    r"outlives the call|outer variable|depends on a counter": (
        "Keep it in a local variable or in the state; for a cache, use functools.cache"
    ),
    r"calls print|uses `with`|may differ from call to call": "Move that out of the puzzle's methods",
    r"recursively|nested too deeply": "Use a loop, with a list of what is left to do",
    r"(resumes|an|of|one) (a )?(generator|iterator)|own __next__": "Put the items in a list",
    r"raises (?!Puzzle)": "Test for that case with `if`",
    r"partly ordered|NaN": "Use a key that ranks all items, and no NaN",
    r"twice": "Make a copy for each place",
    r"different contents as equal|depends on `|cannot count": "Make each state a tuple of just what `__eq__` compares",
    r"equal but not alike|different types|another type|unexpected type|changing their type|type or length": _ONE_TYPE,
    r"its states hold|taken apart": "Use integers, strings, tuples, lists, sets or plain dicts in its place",
    r"its states (take|keep)|sets in its states": "Keep what never changes out of the state",
    r"denominator|cost is too large|differ too much": "Use integers or floats of a similar size as costs",
    r"too large|over \d+ bits|more than 64 bits": "Split the number into a tuple of smaller ones",
    r"calls sum on floats": "Add them in a loop",
    r"which has [\d,]+ entries": "Give it integers, or tuples of integers, as keys",
    r"too much machine code": "Loop over the moves, in place of writing each one out",
    r"not compile|in Python|Python has to|too many different": _ON_PARTS,
}
_CLAIMED_ERROR = re.compile(r"raises (\w+(?:Error|Iteration))")


def with_advice(reason: str) -> str:
    """Return the reason, followed by a sentence on what to write instead if there is one. The full stop is left off."""
    if reason.endswith(tuple(_ADVICE.values())) or "machine code for" in reason:  # the latter shows a user's state
        return reason
    for pattern, advice in _ADVICE.items():
        if re.search(pattern, reason):
            return f"{reason}. {advice}"
    return reason


def describe_trap(trap: Trap, run_python: Callable[[], object] | None = None) -> str:
    """Return the trap's line and reason, as a reason to decline the puzzle.

    An error that is raised only by a model of the compiler's is not blamed on the user: `run_python` must raise it too.
    """
    reason = trap.reason
    claimed = _CLAIMED_ERROR.fullmatch(reason)
    if claimed and run_python and claimed[1] not in _errors_raised(run_python):
        reason = "applies an operation that does not compile"
    return f"{trap.place}, {reason}" if trap.place else f"its code {reason}"


def _errors_raised(work: Callable[[], object]) -> set[str]:
    """Return the names of the errors that are raised during the work, including those that it catches."""
    names = set()

    def note(frame: Any, event: str, argument: Any) -> Any:
        frame.f_trace_lines = False
        if event == "exception":
            names.add(argument[0].__name__)
        return note

    earlier = sys.gettrace()
    sys.settrace(note)
    try:
        with suppress(Exception):
            work()
    finally:
        sys.settrace(earlier)
    return names
