"""Cuts a reply into regions: answer tags, plans, boxes, code fences, `moves = [...]` and the plain text around them."""

import re
from collections.abc import Iterable, Iterator

import attrs

from puzzlekit.notation.chats import ASSISTANTS
from puzzlekit.notation.transcripts import Transcript

_THOUGHT = r"(?:\w+:)?(?:think(?:ing)?|thoughts?|reasoning|analysis|scratch_?pad|reflection|inner_monologue)"
_PROMPT = r"(?:prompt|question|instructions?|user|human|system)"
# The special tokens by which chat templates open a turn or a channel.
_TURN = (
    r"(?:<\|(?:im_start|start|start_header_id)\|>|<start_of_turn>)(?P<speaker>[a-z]+)"
    r"|<[|\uff5c](?P<speaker2>user|system|assistant)[|\uff5c]>|<\|channel\|>(?P<channel>[a-z]+)"
    r"|\[(?P<instruction>/?)INST\]|(?P<final>assistantfinal)"
)
_MARK = re.compile(
    rf"(?=[<`~\\m'\"*\[a\u25c1])(?:{_TURN}"
    rf"|[<\u25c1](?P<thought>/?)(?:{_THOUGHT}|{_PROMPT})[>\u25b7]|\[(?P<thought2>/?)THINK\]"
    r"|<\|(?P<thought3>begin|end)_of_thought\|>|<(?P<closing>/?)(?P<tag>answer|final_answer|solution|result)>"
    rf"|(?P<folded>(?:<details[^<>]{{0,99}}>\s?)?<summary>\W{{0,4}}{_THOUGHT}\b[^<>]{{0,40}}</summary>)"
    r"|(?P<unfolded></details>)"
    r"|(?P<fence>```+|~~~+)(?:[\w+-]*\s*$)?|(?P<box>\\boxed ?\{)|(?P<list>\bmoves ?= ?|['\"]moves['\"] ?: ?)(?=\[)"
    r"|\**\[(?P<plan>PLAN)(?P<end>[ _]END)?\]\**|<[|\uff5c][\w\u2581]+[|\uff5c]>|<end_of_turn>|</s>)",
    re.IGNORECASE,
)
_MAY_MARK = re.compile(r"[<`~\\=:\[\u25c1](?:(?<=['\" ]:)|(?<=\[)[pPiItT/]|(?<![\[:]))")  # quicker to rule out
_BRACKETS = {"box": re.compile(r"[{}]"), "list": re.compile(r"[\[\]]|(?<![\[(])#.*")}
_FURTHER_ITEM = re.compile(r"\s*,?\s*\[")
_DEEPEST = 8


@attrs.define(eq=False)
class Region:
    kind: str  # "plain", "tag", "plan", "fence", "box" or "list"
    depth: int = 0  # of its open brackets
    closed: bool = False


# Each comes with its mark as its text.
REPLY_STARTS = Region("plain")  # all that came before was a prompt, an earlier turn, or thinking with no opening tag
PLAN_ENDS = Region("plain")


class Regions:
    """Iterate to get each piece of text with its line and region. Thoughts and prompts are left out."""

    def __init__(self, lines: Iterable[tuple[int, str]], transcript: Transcript) -> None:
        self._lines = lines
        self._transcript = transcript
        self._open = [Region("plain")]
        self._thinking = False
        self._in_prompt = False
        self._in_fold = False  # of reasoning, as a chat page folds it away under a summary

    @property
    def _hidden(self) -> bool:
        return self._thinking or self._in_prompt or self._in_fold

    def __iter__(self) -> Iterator[tuple[int, Region, str]]:
        for number, line in self._lines:
            at = 0
            if turn := self._transcript.turn_at(line, is_hidden=self._hidden):
                at = 0 if turn.is_title else len(turn.label)
                if sign := self._begin_turn(turn.speaker):
                    yield number, sign, turn.label
            for mark in _MARK.finditer(line, at) if _MAY_MARK.search(line) or "assistantfinal" in line else ():
                if not self._hidden:
                    yield from self._pieces(number, line[at : mark.start()])
                at = mark.end()
                if sign := self._follow(mark):
                    yield number, sign, mark[0]
            if self._hidden:
                continue
            if at or self._open[-1].kind in _BRACKETS:
                yield from self._pieces(number, line[at:])
            else:
                yield number, self._open[-1], line

    def _begin_turn(self, speaker: str) -> Region | None:
        """Only the assistant's last turn is the reply."""
        self._thinking = False
        self._in_fold = False
        self._in_prompt = speaker.lower() not in ASSISTANTS
        return None if self._in_prompt else self._start_reply()

    def _start_reply(self) -> Region:
        self._open = [Region("plain")]
        self._transcript.forget_question()
        return REPLY_STARTS

    def _follow(self, mark: re.Match[str]) -> Region | None:
        if speaker := mark["speaker"] or mark["speaker2"]:
            return self._begin_turn(speaker)
        if mark["instruction"] is not None:
            return self._begin_turn("assistant" if mark["instruction"] else "user")
        if mark["channel"] or mark["final"]:
            return self._begin_turn("assistant" if mark["final"] or mark["channel"] == "final" else "reasoning")
        if self._in_prompt:
            return None
        if mark["folded"] or mark["unfolded"]:
            self._in_fold = bool(mark["folded"])
            return None
        signs = [sign for sign in mark.group("thought", "thought2", "thought3") if sign is not None]
        if not signs:
            return None if self._hidden else self._follow_region(mark)
        was_thinking = self._thinking
        self._thinking = signs[0].lower() not in ("/", "end")
        return None if self._thinking or was_thinking else self._start_reply()

    def _follow_region(self, mark: re.Match[str]) -> Region | None:
        tag = mark["tag"]
        if tag or mark["plan"]:
            self._leave(kind := "tag" if tag else "plan")
            if mark["end"]:
                return PLAN_ENDS
            if not mark["closing"]:
                self._enter(kind)
        elif mark["fence"]:
            if not self._leave("fence"):
                self._enter("fence")
        elif mark["box"] or mark["list"]:
            self._leave("list")
            self._enter("box" if mark["box"] else "list")
        return None

    def _enter(self, kind: str) -> None:
        self._open[_DEEPEST:] = [Region(kind, depth=int(kind == "box"))]

    def _leave(self, kind: str) -> bool:
        kinds = [region.kind for region in self._open]
        if kind in kinds[1:]:
            self._open[kinds.index(kind, 1)].closed = True
            del self._open[kinds.index(kind, 1) :]
        return kind in kinds[1:]

    def _pieces(self, number: int, text: str) -> Iterator[tuple[int, Region, str]]:
        while self._open[-1].kind in _BRACKETS and (end := self._until_closed(text)) is not None:
            yield number, self._open[-1], text[: end - (self._open[-1].kind == "box")]
            self._open.pop().closed = True
            text = text[end:]
        if text and not text.isspace():
            yield number, self._open[-1], text

    def _until_closed(self, text: str) -> int | None:
        """Where the open box or list ends in this text."""
        region = self._open[-1]
        for sign in _BRACKETS[region.kind].finditer(text):
            if sign[0] in "[{":
                region.depth += 1
            elif sign[0] in "]}":
                region.depth -= 1
                if region.depth <= 0 and not _FURTHER_ITEM.match(text, sign.end(), sign.end() + 9):
                    return sign.end()
        return None
