"""The labels by which a transcript in plain text opens a turn, such as `User:` or `### Response:`."""

import re
from collections.abc import Callable
from typing import NamedTuple

from puzzlekit.notation.chats import ASSISTANTS

_LABEL = re.compile(
    r"(?:#+ )?(?:\*\*)?(?=[A-Z.])(?i:(?P<user>user|human)|(?P<prompt>instructions?|prompt|question|input|system)"
    rf"|(?P<reply>response|reply|{'|'.join(ASSISTANTS)}))(?:\*\*)?(?::(?:\*\*)? ?|\s*$)"
    r"|(?:#+ )?(?:\*\*)?(?P<said>You|ChatGPT|Claude|Gemini|Copilot) said:?(?:\*\*)?\s*$"
    r"|(?P<thinking>Thinking\.\.\.\s*$)|(?P<thought>\.\.\. ?done thinking\.?)"
)
_ALPACA_PROMPT = "### Instruction:"
_QUIZ_LABEL = re.compile(r"(?:#+ )?(?:\*\*)?(Q|A|(?i:question|answer))(?:\*\*)?(?::(?:\*\*)? ?|(?<=\w\w)\s*$)")
_ANSWER_LABELS = {"q": ("a", "answer"), "question": ("answer",)}
_CONTENTS_OF_PLACE = re.compile(r"(?:\[[^\[\]]*\]|\(?empty\)?)\s*$|.{0,40}\bB:")  # after "A:"
_LONGEST_ASIDE = 2  # lines, of a question that a reply asks itself


class SpeakerTurn(NamedTuple):
    speaker: str
    label: str
    is_title: bool = False  # the label also announces the list, and so stays in the text


class Transcript:
    """Give `turn_at` each line in order. A label that `opens_move` accepts is part of a move."""

    def __init__(self, opens_move: Callable[[str, str], bool]) -> None:
        self._opens_move = opens_move
        self._has_text = False
        self._awaits_reply = False
        self._is_chat_page = False
        self._answer_labels: tuple[str, ...] = ()  # those that would end the open question
        self._lines_to_prompt = 0  # the open question counts as a prompt after this many more lines

    def forget_question(self) -> None:
        self._answer_labels = ()

    def turn_at(self, line: str, *, is_hidden: bool) -> SpeakerTurn | None:
        """A question and its answer inside hidden text, such as reasoning, are no turns."""
        answer = None if is_hidden else self._answer_at(line)
        label = _LABEL.match(line)
        speaker = self._speaker(label) if label and not self._opens_move(label[0], line) else None
        self._has_text = self._has_text or bool(line.strip())
        return SpeakerTurn(speaker, label[0]) if label and speaker else answer

    def _answer_at(self, line: str) -> SpeakerTurn | None:
        """The answer to a question that opens the text, or is too long to be an aside within a reply."""
        if self._answer_labels and line.strip():
            self._lines_to_prompt -= 1
        label = _QUIZ_LABEL.match(line)
        if label is None or self._opens_move(label[0], line):
            return None
        word = label[1].lower()
        if word in _ANSWER_LABELS and not self._answer_labels:
            self._answer_labels = _ANSWER_LABELS[word]
            self._lines_to_prompt = _LONGEST_ASIDE if self._has_text else 0
        if word not in self._answer_labels or (word == "a" and _CONTENTS_OF_PLACE.match(line, label.end())):
            return None
        self.forget_question()
        return SpeakerTurn("assistant", label[0], is_title=word == "answer") if self._lines_to_prompt < 0 else None

    def _speaker(self, label: re.Match[str]) -> str | None:
        """A reply may have headings such as "Instructions" or "Response", so these count only as a pair."""
        if label["thinking"]:
            return None if self._has_text else "reasoning"
        if label["thought"]:
            return "assistant"
        if label["said"] == "You":
            return "user" if self._is_chat_page else None
        if label["said"]:
            self._is_chat_page = True
            return "assistant"
        is_sure = ":" in label[0]
        if label["reply"]:
            is_reply = self._awaits_reply or (is_sure and label["reply"].lower() == "assistant")
            self._awaits_reply = False
            return "assistant" if is_reply else None
        self._awaits_reply = True
        return "user" if (is_sure and label["user"]) or label[0].startswith(_ALPACA_PROMPT) else None
