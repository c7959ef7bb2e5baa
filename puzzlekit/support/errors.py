"""The exceptions of puzzlekit. A puzzle with no solution gives a result that says so, and raises none of them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class PuzzlekitError(Exception):
    """The base of every error that puzzlekit raises on purpose."""


class UsageError(PuzzlekitError, ValueError):
    """A bad argument, parameter, file or text."""


class PuzzleError(PuzzlekitError):
    """A mistake in a puzzle's class."""


class EngineDeclined(PuzzlekitError):
    """An engine cannot take this puzzle. The message says why."""


class OutsideRules(EngineDeclined):
    """A plain puzzle's rules cover what its start can reach, and this state is not like those."""


class LimitReached(PuzzlekitError):
    """A search ran out of `limit`, which is "seconds" or "memory".

    Verbs turn this into the status `unknown`. Only those with no status, such as `graph`, let it through.
    """

    def __init__(self, limit: str) -> None:
        super().__init__(limit)
        self.limit = limit

    def __str__(self) -> str:
        return f"The search hit its limit on {self.limit}. Raise max_{self.limit} (--max-{self.limit}) to go further."


class InternalError(PuzzlekitError):
    """Two of puzzlekit's own methods disagree, so no answer is given."""


class Untraceable(BaseException):
    """The puzzle cannot be turned into rules. Not an `Exception`, so that traced code cannot catch it."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that suggests the choice nearest to a misspelt word, or else lists all the choices."""
    options = list(choices)
    folded = {option.lower(): option for option in options}
    if close := get_close_matches(word.lower(), folded, n=1):
        return f"Did you mean {folded[close[0]]!r}?"
    return f"Choose from: {', '.join(options)}." if options else "There are none."


@contextmanager
def wrong_guess_suppressed() -> Iterator[None]:
    """Suppress errors from a puzzle's code while it runs on arguments that puzzlekit guessed. Limits still apply."""
    try:
        yield
    except (LimitReached, MemoryError):
        raise
    except Exception:
        return
