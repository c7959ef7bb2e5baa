"""Finds the labels that open a speaker's turn in a plain-text transcript, such as `User:` or `### Response:`.

A reply may use the same words as its own headings, so most labels count only in pairs: a prompt, and then its reply.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from puzzlekit.notation.chats import ASSISTANTS

_HEADING_OR_BOLD = r"(?:#+ )?(?:\*\*)?"
_LABEL = re.compile(
    rf"{_HEADING_OR_BOLD}(?=[A-Z.])"
    r"(?i:(?P<user>user|human)"  # `User:`
    r"|(?P<prompt>instructions?|prompt|question|input|system)"  # `### Instruction:`
    rf"|(?P<reply>response|reply|{'|'.join(ASSISTANTS)}))"  # `**Assistant:**`
    r"(?:\*\*)?(?::(?:\*\*)? ?|\s*$)"  # a colon or the end of the line must follow those three
    rf"|{_HEADING_OR_BOLD}(?P<said>You|ChatGPT|Claude|Gemini|Copilot) said:?(?:\*\*)?\s*$"  # `You said:`
    r"|(?P<thinking>Thinking\.\.\.\s*$)"  # `Thinking...`
    r"|(?P<thought>\.\.\. ?done thinking\.?)"  # `...done thinking.`
)
_ALPACA_PROMPT = "### Instruction:"
_QUIZ_LABEL = re.compile(
    rf"{_HEADING_OR_BOLD}(Q|A|(?i:question|answer))(?:\*\*)?"
    r"(?::(?:\*\*)? ?"  # `Q: `
    r"|(?<=\w\w)\s*$)"  # a whole word needs no colon: `## Answer`
)
_ANSWER_LABELS = {"q": ("a", "answer"), "question": ("answer",)}  # the labels that can answer each kind of question
# After "A:", this shows that A is a peg or the like: `[2, 1]`, `empty`, `2 1, B:`.
_CONTENTS_OF_PLACE = re.compile(r"(?:\[[^\[\]]*\]|\(?empty\)?)\s*$|.{0,40}\bB:")
_LONGEST_ASIDE = 2  # lines of a question that a reply may put to itself


class SpeakerTurn(NamedTuple):
    speaker: str
    label: str
    is_title: bool = False  # the label also announces the list, and so stays in the text


class Transcript:
    """Follows the turns of one text. Call `turn_at` on each line, in order.

    `opens_move(label, line)` tells whether a label is really the start of one of the puzzle's moves.
    """

    def __init__(self, opens_move: Callable[[str, str], bool]) -> None:
        self._opens_move = opens_move
        self._has_text = False  # some earlier line was not blank
        self._awaits_reply = False  # a prompt's label has been seen, and no reply's label since
        self._is_chat_page = False  # "ChatGPT said:" or the like has been seen
        self._answer_labels: tuple[str, ...] = ()  # those that would end the open question
        self._lines_to_prompt = 0  # the open question counts as a prompt after this many more lines

    def forget_question(self) -> None:
        self._answer_labels = ()

    def turn_at(self, line: str, *, is_hidden: bool) -> SpeakerTurn | None:
        """Returns the turn that a line opens, if any. In hidden text, such as reasoning, "Q:" and "A:" open none."""
        answer = None if is_hidden else self._answer_at(line)
        label = _LABEL.match(line)
        speaker = self._speaker(label) if label and not self._opens_move(label[0], line) else None
        self._has_text = self._has_text or bool(line.strip())
        return SpeakerTurn(speaker, label[0]) if label and speaker else answer

    def _answer_at(self, line: str) -> SpeakerTurn | None:
        """Returns the assistant's turn if the line answers a prompt such as "Q:".

        A question is a prompt if it opens the text, or if it is too long to be one that the reply puts to itself.
        """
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
        """Returns whose turn a label opens, or None if the label may be just a heading within the reply."""
        if label["thinking"]:
            return None if self._has_text else "reasoning"
        if label["thought"]:
            return "assistant"
        if label["said"] == "You":
            return "user" if self._is_chat_page else None
        if label["said"]:
            self._is_chat_page = True
            return "assistant"
        has_colon = ":" in label[0]
        if label["reply"]:
            is_reply = self._awaits_reply or (has_colon and label["reply"].lower() == "assistant")
            self._awaits_reply = False
            return "assistant" if is_reply else None
        self._awaits_reply = True
        return "user" if (has_colon and label["user"]) or label[0].startswith(_ALPACA_PROMPT) else None
