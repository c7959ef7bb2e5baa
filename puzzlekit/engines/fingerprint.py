"""Tells whether a stored result is about the puzzle in hand."""

from contextlib import suppress
from hashlib import sha256
from typing import Literal, TypeAlias

from puzzlekit.engines.caching import cached_property
from puzzlekit.engines.job import Job
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.finite_task import repeats_moves
from puzzlekit.model.source import Opaque, source_digest
from puzzlekit.storage.legacy.first_digest import FirstDigest, first_digest

Subject: TypeAlias = Literal["layers", "distance", "solutions", "solver"]


class Fingerprint:
    """A hash of the rules, the start and the goals; and of the code, where a result on the `subject` depends on more.

    Attributes:
        value: None if the puzzle depends on something that no hash can cover.
        obstacle: what that is, as a sentence.
    """

    def __init__(self, job: Job, subject: Subject) -> None:
        task, self._subject, self._puzzle = job.task, subject, job.puzzle
        self._of_rules: list[object] = []
        self._steered = True  # whether code that is not in the rules decides where a search ends
        with suppress(EngineDeclined):
            rules = job.rules()
            self._of_rules = [rules.fingerprint, rules.encode(task.start), bool(job.puzzle.why_unsolvable())]
            self._steered = rules.goals is None or task.has_heuristic or task.overrides("predecessors")
        if subject == "layers":
            self.rests_on_code = not self._of_rules
        else:
            self.rests_on_code = (
                self._steered or subject == "solver" or (subject == "solutions" and repeats_moves(task))
            )
        self._start = task.start
        self.value: str | None = None
        self.obstacle = ""
        try:
            self.value = self._computed()
        except Opaque as unseen:
            self.obstacle = f"{task.name} uses {unseen}, so it could change unseen."

    def _computed(self, *, as_before_0_3: bool = False) -> str:
        if not self.rests_on_code:
            return _hash(self._of_rules)
        code = source_digest((self._puzzle, self._start), type(self._puzzle), as_before_0_3=as_before_0_3)
        return _hash([*self._of_rules, code])

    @cached_property
    def _first(self) -> FirstDigest:
        return first_digest(self._puzzle)

    def matches(self, stored: str) -> bool:
        """Also where release 0.1 stored it, if that release's hash of the code saw all that matters."""
        if self.value is None or stored == self.value:
            return self.value is not None
        with suppress(Opaque):
            if stored == self._computed(as_before_0_3=True):
                return True
        if not self._steered or self._subject not in ("layers", "distance") or not self._is_first(stored):
            return False
        return self._first.complete or not self.rests_on_code

    def may_match(self, stored: str) -> bool:
        """Whether release 0.1 could have stored this for the very same puzzle."""
        return self._steered and (self._first.covers_our_code or self._is_first(stored))

    def _is_first(self, stored: str) -> bool:
        return stored == _hash([*self._of_rules, self._first.digest])


def _hash(parts: list[object]) -> str:
    return sha256(repr(parts).encode()).hexdigest()
