"""A solution that lists states in place of moves."""

import re
from collections.abc import Iterable, Iterator

import attrs

from puzzlekit.model.soundness import same_state
from puzzlekit.model.text import folded
from puzzlekit.notation import cues
from puzzlekit.notation.entries import Unreadable
from puzzlekit.notation.lines import Line, LineClassifier, LineKind
from puzzlekit.notation.markers import LOOSE_NUMBERING
from puzzlekit.notation.states import ShownState, StateRecognizer
from puzzlekit.notation.tokens import Token

_STATE_LABEL = re.compile(r"(?!goal|target)((?:[^\W\d]+ ){0,4}[^\W\d]{3,}(?: \d+)?) ?[:=] ?", re.IGNORECASE)


class StateClassifier(LineClassifier):
    """Reads each state as the move that leads to it. A token's group `again` allows it to repeat the last state."""

    def sentence(self, raw: str) -> str | None:
        return None if self.states.may_show(raw) else folded(raw).lower()

    def _classify(self, raw: str, numbered: bool) -> Line:
        text = folded(raw).strip("| ")
        label = _STATE_LABEL.match(text)
        bodies = [text[found.end() :] for found in (label, LOOSE_NUMBERING.match(text)) if found]
        is_goal = text[:6].lower().startswith(("goal", "target")) or cues.narrates(text.lower())
        if is_goal or not (states := next(filter(None, map(self.states.shown, [raw, text, *bodies])), ())):
            return self._other(text, text.lower())
        tokens = [Token(shown.text, None, move=shown) for shown in states]
        if label or len(tokens) > 1:
            tokens[0] = attrs.evolve(tokens[0], groups=(("again", ""),))
        return Line(LineKind.MOVES, tuple(tokens))


def moves_between(tokens: Iterable[Token | Unreadable], states: StateRecognizer) -> Iterator[Token | Unreadable]:
    last = None
    for token in tokens:
        if isinstance(token, Unreadable) or not isinstance(token.move, ShownState):
            yield token
            continue
        shown = token.move
        is_same = last is not None and (
            shown.text == last.text or (shown.state is not None and same_state(shown.state, last.state))
        )
        if not (states.is_start(shown) if last is None else is_same and token.groups):
            yield Token(token.text, None, move=states.step_to(shown))
            last = shown
