"""Identifies a puzzle, so that a stored result is used only for the puzzle that it is about.

A puzzle can be identified in two ways, and either is enough. Its *code* (bytecode, parameters and start) stays the same
when puzzlekit gets better at finding rules. Its *rules* stay the same when the class is edited in ways that do not
change the moves, and under a new Python.
"""

from collections.abc import Callable
from hashlib import sha256
from typing import Literal, TypeAlias

from puzzlekit.model.code_digest import Opaque, source_digest
from puzzlekit.model.finite_task import repeats_moves
from puzzlekit.model.task import Task
from puzzlekit.rules.rule_set import RuleSet
from puzzlekit.support.caching import cached_property
from puzzlekit.support.errors import EngineDeclined

# What a result is about: the reachable states, the minimum, the number of shortest solutions, or the puzzle's own code.
Subject: TypeAlias = Literal["layers", "distance", "solutions", "solver"]

_HASH_DIGITS = 32  # of each half of a fingerprint's text


class Fingerprint:
    """A puzzle's two identities. The rules are sought only when they are first needed.

    Args:
        find_rules: returns the puzzle's rules, or raises EngineDeclined.

    Attributes:
        code: the digest of the code. None if the code is opaque.
        obstacle: a sentence that says what makes the code opaque, if it is.
    """

    def __init__(self, task: Task, find_rules: Callable[[], RuleSet]) -> None:
        self.task = task
        self._find_rules = find_rules
        self.code: str | None = None
        self.obstacle = ""
        # This comes before any search for rules, which runs the code and so may fill caches that the digest covers.
        try:
            self.code = source_digest((task.puzzle, task.start), type(task.puzzle))
        except Opaque as unseen:
            self.obstacle = f"{task.name} uses {unseen}, so it could change unseen."

    @cached_property
    def rules(self) -> RuleSet | None:
        try:
            return self._find_rules()
        except EngineDeclined:
            return None

    def text(self, subject: Subject) -> str | None:
        """The fingerprint as a row of a store holds it: the hash of the code, a full stop, and the hash of the rules.

        A half is empty where it cannot identify the puzzle for this subject. If both are, the result is None.
        """
        halves = self._code_half, self._rules_half(subject)
        return ".".join(halves) if any(halves) else None

    def matches(self, stored: str, subject: Subject) -> bool:
        """Whether either half of a stored `text` is this puzzle's."""
        code, full_stop, rules = stored.partition(".")
        if not full_stop:
            return False
        if code and self.has_code(code):
            return True
        return bool(rules) and rules == self._rules_half(subject)

    def has_code(self, stored: str) -> bool:
        """Whether a stored digest, or its first digits, is that of this puzzle's code."""
        return self.code is not None and (
            self.code.startswith(stored) or self._code_with_older_attrs.startswith(stored)
        )

    @cached_property
    def _code_with_older_attrs(self) -> str:
        from puzzlekit.storage.legacy.older_attrs import HasherWithOlderAttrs

        try:
            return HasherWithOlderAttrs(type(self.task.puzzle)).digest((self.task.puzzle, self.task.start))
        except Opaque:
            return ""

    @property
    def _code_half(self) -> str:
        return (self.code or "")[:_HASH_DIGITS]

    def _rules_half(self, subject: Subject) -> str:
        return self._rules_hash if self._rules_decide(subject) else ""

    @cached_property
    def _rules_hash(self) -> str:
        assert self.rules
        parts = self.rules.fingerprint, self.rules.encode(self.task.start), bool(self.task.puzzle.why_unsolvable())
        return sha256(repr(parts).encode()).hexdigest()[:_HASH_DIGITS]

    def _rules_decide(self, subject: Subject) -> bool:
        """Whether there are rules, and no other code can change a result on this subject."""
        task = self.task
        if subject == "solver" or task.has_costs or self.rules is None:
            return False
        if subject == "layers":
            return True
        if self.rules.goals is None or task.has_heuristic or task.overrides("predecessors"):
            return False
        return subject == "distance" or not repeats_moves(task)
