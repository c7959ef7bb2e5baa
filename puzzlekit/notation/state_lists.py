"""Reads a solution that lists states instead of moves. Each state stands for the move that leads to it."""

import re
from collections.abc import Iterable, Iterator

import attrs

from puzzlekit.model.validation import same_state
from puzzlekit.notation import cues
from puzzlekit.notation.entries import Unreadable
from puzzlekit.notation.line_classifier import Line, LineClassifier, LineKind
from puzzlekit.notation.markers import LOOSE_NUMBERING
from puzzlekit.notation.state_recognizer import ShownState, StateRecognizer
from puzzlekit.notation.tokens import Token
from puzzlekit.support.text import folded

# A few words before a state, such as `after move 2: `. A line such as `goal: ...` restates the task, and is no step.
_STATE_LABEL = re.compile(r"(?!goal|target)((?:[^\W\d]+ ){0,4}[^\W\d]{3,}(?: \d+)?) ?[:=] ?", re.IGNORECASE)


class StateClassifier(LineClassifier):
    """A classifier whose tokens are states: each token's `move` is a `ShownState`.

    A state that has a label, or is the first of several on a line, may repeat the previous state without a move. Its
    token is flagged for `moves_between` by a dummy entry, "again", in `groups`.
    """

    def sentence(self, raw: str) -> str | None:
        """Returns the line in lower case if it is plainly prose, or None if it may show a state."""
        return None if self.states.may_show(raw) else folded(raw).lower()

    def _classify(self, raw: str, numbered: bool) -> Line:
        text = folded(raw).strip("| ")
        lowered = text.lower()
        if lowered.startswith(("goal", "target")) or cues.narrates(lowered):
            return self._without_moves(text, lowered)
        label = _STATE_LABEL.match(text)
        bodies = [text[opening.end() :] for opening in (label, LOOSE_NUMBERING.match(text)) if opening]
        for body in raw, text, *bodies:
            if states := self.states.shown(body):
                tokens = [Token(shown.text, None, move=shown) for shown in states]
                if label or len(tokens) > 1:
                    tokens[0] = attrs.evolve(tokens[0], groups=(("again", ""),))
                return Line(LineKind.MOVES, tuple(tokens))
        return self._without_moves(text, lowered)


def moves_between(tokens: Iterable[Token | Unreadable], states: StateRecognizer) -> Iterator[Token | Unreadable]:
    """Replaces each state by the move that leads to it, as a `DeferredMove` that is resolved during the replay.

    The start state is dropped before the first move. So is any repeated state that is flagged "again".
    """
    last: ShownState | None = None
    for token in tokens:
        if isinstance(token, Unreadable) or not isinstance(token.move, ShownState):
            yield token
            continue
        shown = token.move
        if last is None:
            is_repeated = states.is_start(shown)
        else:
            is_same = shown.text == last.text or (shown.state is not None and same_state(shown.state, last.state))
            is_repeated = is_same and bool(token.groups)
        if not is_repeated:
            yield Token(token.text, None, move=states.step_to(shown))
            last = shown
