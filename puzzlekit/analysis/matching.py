"""Matches a pattern with a family's own rules, at the usual sizes and wherever those rules may change."""

from puzzlekit.analysis.families import Encoding, NoPattern, Sizes
from puzzlekit.checks.theorem import Pattern
from puzzlekit.engines.induction.thresholds.finding import LARGEST_SCANNED, Threshold, thresholds
from puzzlekit.model.errors import PuzzleError, PuzzlekitError
from puzzlekit.model.text import brief

LARGEST_MATCHED = LARGEST_SCANNED
_LARGEST_GIVEN = 64  # above this, the n of a puzzle that only stands for its family is not worth the time


class Unmatched(NoPattern):
    """The rules differ from the pattern at size `n`, or may do so."""

    def __init__(self, reason: str, n: int, matched: tuple[int, ...]) -> None:
        super().__init__(reason)
        self.n = n
        self.matched = matched  # the smaller sizes that did match


def matched_at_usual_sizes(encoding: Encoding, pattern: Pattern) -> tuple[int, ...]:
    """Enough for a claim about the sizes that were searched. Raises Unmatched."""
    return _matched(encoding, pattern, [])


def matched_for_every_size(encoding: Encoding, pattern: Pattern) -> tuple[int, ...]:
    """What a claim for every n needs: also the sizes around each threshold in the code. Raises NoPattern."""
    sizes = encoding.sizes
    if encoding.match_at(pattern, sizes.smallest):
        raise NoPattern("Even its smallest size is too large to match.")
    return _matched(encoding, pattern, thresholds(sizes.puzzle, sizes.smallest, sizes.budget.tick))


def _sizes_to_match(sizes: Sizes, found: list[Threshold]) -> list[int]:
    wanted = {*sizes.learned, *sizes.larger}
    if type(sizes.given) is int and sizes.given <= _LARGEST_GIVEN:
        wanted.add(sizes.given)
    for threshold in found:
        wanted.add(threshold.n)
        wanted.update(n for n in (threshold.n - 1, threshold.n + 1) if n <= LARGEST_MATCHED)
    return sorted(n for n in wanted if n >= sizes.smallest)


def _matched(encoding: Encoding, pattern: Pattern, found: list[Threshold]) -> tuple[int, ...]:
    sizes = encoding.sizes
    matched: list[int] = []
    for n in _sizes_to_match(sizes, found):
        # A puzzle of a huge size is never made, as it might not fit in memory.
        if n not in sizes.learned and sizes.refuses(min(n, LARGEST_MATCHED + 1)):
            continue
        try:
            unlisted = match_at(encoding, pattern, n)
        except NoPattern as obstacle:
            raise Unmatched(str(obstacle), n, tuple(matched)) from None
        if not unlisted:
            matched.append(n)
            continue
        for threshold in found:
            if threshold.n == n and threshold.part in ("setup", *unlisted):
                reason = (
                    f"The rules may change near n = {brief(n)}, because of {threshold.place}, "
                    "and that size is too large to match with the pattern."
                )
                raise Unmatched(reason, n, tuple(matched))
    return tuple(matched)


def match_at(encoding: Encoding, pattern: Pattern, n: int) -> set[str]:
    """As `Encoding.match_at`, at any size. An error in the class also raises NoPattern."""
    if n > LARGEST_MATCHED:
        return {"goal", "moves"}
    if n in encoding.sizes.learned:
        return encoding.match_at(pattern, n)
    try:
        return encoding.match_at(pattern, n)
    except (NoPattern, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, PuzzlekitError) and not isinstance(error, PuzzleError):
            raise
        raise NoPattern(f"At n = {n} the class fails with {brief(error)}.") from None
