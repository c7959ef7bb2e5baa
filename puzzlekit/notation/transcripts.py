"""The labels by which a transcript in plain text opens a turn, such as `User:` or `### Response:`."""

import re
from collections.abc import Callable
from typing import NamedTuple

from puzzlekit.notation.chats import ASSISTANTS

_LABEL = re.compile(
    r"(?:#+ )?(?:\*\*)?(?=[A-Z.])(?i:(?P<user>user|human)|(?P<prompt>instructions?|prompt|question|input|system)"
    rf"|(?P<reply>response|reply|{'|'.join(ASSISTANTS)}))(?:\*\*)?(?::(?:\*\*)? ?|\s*$)"
    r"|(?P<thinking>Thinking\.\.\.\s*$)|(?P<thought>\.\.\. ?done thinking\.?)"
)
_ALPACA_PROMPT = "### Instruction:"


class Turn(NamedTuple):
    speaker: str
    label: str


class Transcript:
    """Give `turn_at` each line in order. A label that `opens_move` accepts is part of a move."""

    def __init__(self, opens_move: Callable[[str, str], bool]) -> None:
        self._opens_move = opens_move
        self._has_text = False
        self._awaits_reply = False

    def turn_at(self, line: str) -> Turn | None:
        label = _LABEL.match(line)
        speaker = self._speaker(label) if label and not self._opens_move(label[0], line) else None
        self._has_text = self._has_text or bool(line.strip())
        return Turn(speaker, label[0]) if label and speaker else None

    def _speaker(self, label: re.Match[str]) -> str | None:
        """A reply may have headings such as "Instructions" or "Response", so these count only as a pair."""
        if label["thinking"]:
            return None if self._has_text else "reasoning"
        if label["thought"]:
            return "assistant"
        is_sure = ":" in label[0]
        if label["reply"]:
            is_reply = self._awaits_reply or (is_sure and label["reply"].lower() == "assistant")
            self._awaits_reply = False
            return "assistant" if is_reply else None
        self._awaits_reply = True
        return "user" if (is_sure and label["user"]) or label[0].startswith(_ALPACA_PROMPT) else None
