"""Records whose search a checkpoint or a folder holds, and decides whether a puzzle may go on with that search.

The record, or *owner*, has the digest of the puzzle's code, and the rules that the search began with, if any. A puzzle
is accepted if it has the same code, or if its rules mean the same as the saved rules. The search then goes on over the
*saved* rules, because their wording decides how states are packed, ranked and reduced by symmetry. A search that began
without rules goes on without them, even if the puzzle has gained rules since.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, NamedTuple, NoReturn, TypeAlias

import attrs

from puzzlekit.rules.rule_set import Code, RuleSet
from puzzlekit.rules.same_meaning import same_moves, same_states
from puzzlekit.storage.fingerprint import Fingerprint
from puzzlekit.storage.refusals import ANOTHER_PUZZLE, PYTHON, Mismatch, code_mismatch
from puzzlekit.storage.saved_rules import SavedRules
from puzzlekit.support.errors import EngineDeclined, UsageError

# What a file holds of its search: codes of the rules, the puzzle's own states, or only the final counts.
SavedContents: TypeAlias = Literal["codes", "states", "counts"]


@attrs.frozen(kw_only=True)
class Owner:
    """The record. Its fields are the keys of the JSON object in the file."""

    code: str | None  # the digest. None if the code was opaque.
    python: str  # the version under which the digest was taken
    rules: str | None  # as `SavedRules.to_text` writes them
    needs_code: bool  # whether the search depends on code that is not in the rules, so only the digest identifies it

    @property
    def is_known(self) -> bool:
        """Whether any puzzle can ever be recognised as this owner."""
        return self.code is not None or not self.needs_code


class SearchClaim(NamedTuple):
    """The terms on which a puzzle takes a saved search."""

    owner: Owner  # to write at the next save
    rules: RuleSet | None  # to search over. None means the puzzle's own code.


class Claimant:
    """A puzzle that wants to begin a saved search, or to go on with one.

    Args:
        seeks_goal: whether the search is for a route. Otherwise it counts layers, so goals and costs play no part.
    """

    def __init__(self, fingerprint: Fingerprint, tick: Callable[[], None], *, seeks_goal: bool) -> None:
        self._fingerprint = fingerprint
        self._task = fingerprint.task
        self._tick = tick
        self._seeks_goal = seeks_goal

    def claim_over(self, rules: RuleSet | None) -> SearchClaim:
        """The claim to a search that is known to be this puzzle's, and to run over these rules."""
        text = None if rules is None else SavedRules.of(rules, self._task.start).to_text()
        owner = Owner(code=self._fingerprint.code, python=PYTHON, rules=text, needs_code=self._needs_code(rules))
        return SearchClaim(owner, rules)

    def claim_from(self, owner: Owner, contents: SavedContents) -> SearchClaim:
        """The claim to the search of this owner. Raises Mismatch unless the owner is this puzzle."""
        if owner.code and self._fingerprint.has_code(owner.code):
            if owner.rules is None or contents != "codes":
                return SearchClaim(owner, None)
            return SearchClaim(owner, self._with_an_encoding(SavedRules.from_text(owner.rules)))
        if owner.rules is None or owner.needs_code:
            raise code_mismatch(owner.python)
        rules = self._fingerprint.rules
        if rules is None or self._needs_code(rules):
            raise code_mismatch(owner.python)
        saved = SavedRules.from_text(owner.rules)
        current = SavedRules.of(rules, self._task.start)
        # Codes stay valid if the values that they stand for are renamed, but the puzzle's own states do not.
        if contents == "states" and saved.encoding != current.encoding:
            raise Mismatch(ANOTHER_PUZZLE)
        try:
            if not self._mean_the_same(saved, current):
                raise Mismatch(ANOTHER_PUZZLE)
        except EngineDeclined:
            raise Mismatch("holds a search of other code, whose rules are too large to compare with these") from None
        return self.claim_over(saved.with_encoding_of(rules))

    def _needs_code(self, rules: RuleSet | None) -> bool:
        if rules is None:
            return True
        return self._seeks_goal and rules.goals is None

    def _mean_the_same(self, saved: SavedRules, current: SavedRules) -> bool:
        """Raises EngineDeclined if the rules are too large to compare."""
        if (saved.sizes, saved.start) != (current.sizes, current.start):
            return False
        guards = [(saved.faults, current.faults)]
        if saved.goals is not None and current.goals is not None:
            guards.append((saved.goals, current.goals))
        if not all(same_states(left, right, saved.sizes, self._tick) for left, right in guards):
            return False
        return same_moves(saved.rules, current.rules, saved.sizes, self._tick)

    def _with_an_encoding(self, saved: SavedRules) -> RuleSet:
        """The saved rules of this very puzzle, with a way to translate their codes."""
        rules = self._fingerprint.rules
        if rules is not None:
            current = SavedRules.of(rules, self._task.start)
            if (saved.sizes, saved.start, saved.encoding) == (current.sizes, current.start, current.encoding):
                return saved.with_encoding_of(rules)
            with suppress(EngineDeclined):
                if self._mean_the_same(saved, current):
                    return saved.with_encoding_of(rules)
        if self._seeks_goal:
            raise Mismatch(
                "holds states in an encoding that this puzzlekit does not give the puzzle, "
                "so resume it with the release that saved it"
            )

        # To count layers, a search encodes only the start, and decodes only a state where the puzzle's code raises.
        def encode(start: Any) -> Code:
            return saved.start

        def decode(code: Code) -> NoReturn:
            raise UsageError(
                f"The saved search has reached a state where the code of {self._task.name} raises. "
                "To see that error, run the search again in another folder."
            )

        return RuleSet(saved.sizes, saved.rules, saved.goals, saved.faults, encode, decode)
