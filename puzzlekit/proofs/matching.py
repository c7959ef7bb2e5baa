"""Checks that a family's own rules follow a rule pattern, at the usual sizes and wherever those rules may change.

A theorem is proved about the pattern, so this comparison is what ties it to the user's class. A size is *matched* if
the pattern gives exactly the start, the goals and the moves that the class has there. The *usual sizes* are those that
the pattern was learned from, and a few larger ones.
"""

from puzzlekit.checks.theorem import RulePattern
from puzzlekit.proofs.encodings import WordEncoding
from puzzlekit.proofs.families import FamilySizes, NoRulePattern
from puzzlekit.proofs.thresholds.finding import LARGEST_SCANNED, Threshold, thresholds
from puzzlekit.support.errors import PuzzleError, PuzzlekitError
from puzzlekit.support.text import brief

LARGEST_MATCHED = LARGEST_SCANNED
_LARGEST_GIVEN = 64  # if the family was given as one puzzle, its own size is matched too, up to this size


class Unmatched(NoRulePattern):
    """The rules differ from the rule pattern at size `n`, or may differ at a size that is too large to compare."""

    def __init__(self, reason: str, n: int, matched: tuple[int, ...]) -> None:
        super().__init__(reason)
        self.n = n
        self.matched = matched  # the smaller sizes that did match


def matched_at_usual_sizes(encoding: WordEncoding, pattern: RulePattern) -> tuple[int, ...]:
    """Match the usual sizes and return them. That is enough for a claim about small sizes. Raises Unmatched."""
    return _match_sizes(encoding, pattern, [])


def matched_for_every_size(encoding: WordEncoding, pattern: RulePattern) -> tuple[int, ...]:
    """Match the usual sizes and those around each threshold, and return them. Raises NoRulePattern or Unmatched.

    A claim for every n needs this.
    """
    sizes = encoding.sizes
    if encoding.match_at(pattern, sizes.smallest):
        raise NoRulePattern("Even the smallest size of the puzzle is too large to match with the pattern.")
    return _match_sizes(encoding, pattern, thresholds(sizes.puzzle, sizes.smallest, sizes.budget.tick, sizes.model))


def _sizes_to_match(sizes: FamilySizes, found: list[Threshold]) -> list[int]:
    wanted = {*sizes.learned, *sizes.larger}
    if type(sizes.given_size) is int and sizes.given_size <= _LARGEST_GIVEN:
        wanted.add(sizes.given_size)
    for threshold in found:
        wanted.add(threshold.n)
        wanted.update(n for n in (threshold.n - 1, threshold.n + 1) if n <= LARGEST_MATCHED)
    return sorted(n for n in wanted if n >= sizes.smallest)


def _match_sizes(encoding: WordEncoding, pattern: RulePattern, found: list[Threshold]) -> tuple[int, ...]:
    sizes = encoding.sizes
    matched: list[int] = []
    for n in _sizes_to_match(sizes, found):
        # A huge puzzle might not fit in memory, so the first size past the limit stands in for all huge sizes.
        if n not in sizes.learned and sizes.refuses(min(n, LARGEST_MATCHED + 1)):
            continue
        try:
            skipped_parts = match_at(encoding, pattern, n)
        except NoRulePattern as obstacle:
            raise Unmatched(str(obstacle), n, tuple(matched)) from None
        if not skipped_parts:
            matched.append(n)
            continue
        # A size that is too large to compare is passed over, unless a threshold says that the rules may change there.
        for threshold in found:
            if threshold.n == n and threshold.part in ("setup", *skipped_parts):
                reason = (
                    f"The rules may change near n = {brief(n)}, because of {threshold.place}, "
                    "and that size is too large to match with the pattern."
                )
                raise Unmatched(reason, n, tuple(matched))
    return tuple(matched)


def match_at(encoding: WordEncoding, pattern: RulePattern, n: int) -> set[str]:
    """Match the pattern with the rules at any size n, and return the parts that were too large to compare.

    Raises NoRulePattern if they differ, or if the class fails at a size that the pattern was not learned from.
    """
    if n > LARGEST_MATCHED:
        return {"goal", "moves"}
    if n in encoding.sizes.learned:
        return encoding.match_at(pattern, n)
    try:
        return encoding.match_at(pattern, n)
    except (NoRulePattern, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, PuzzlekitError) and not isinstance(error, PuzzleError):
            raise  # such as a limit, which is no fault of the class
        raise NoRulePattern(f"At n = {n} the class fails with {brief(error)}.") from None
