"""Cuts a reply into regions: answer tags, plans, boxes, code fences, `moves = [...]` and the plain text around them.

Prompts, earlier turns and reasoning are left out. A *mark* is a tag or a sign that opens or closes any of these.
"""

import re
from collections.abc import Iterable, Iterator

import attrs

from puzzlekit.notation.chats import ASSISTANTS
from puzzlekit.notation.transcripts import Transcript

MARKED_AS_ANSWER = ("tag", "plan", "box")  # the kinds of region that say that they hold the answer

_THOUGHT = r"(?:\w+:)?(?:think(?:ing)?|thoughts?|reasoning|analysis|scratch_?pad|reflection|inner_monologue)"
_PROMPT = r"(?:prompt|question|instructions?|user|human|system)"
# The special tokens by which chat templates open a turn or a channel.
_TURN_MARK = (
    r"(?:<\|(?:im_start|start|start_header_id)\|>|<start_of_turn>)(?P<speaker>[a-z]+)"  # `<|im_start|>user`
    r"|<[|\uff5c](?P<speaker2>user|system|assistant)[|\uff5c]>"  # `<|assistant|>`
    r"|<\|channel\|>(?P<channel>[a-z]+)"  # `<|channel|>analysis`
    r"|\[(?P<instruction>/?)INST\]"  # `[/INST]`
    r"|(?P<final>assistantfinal)"  # the final channel, where the special tokens have been stripped
)
_MARK = re.compile(
    r"(?=[<`~\\m'\"*\[a\u25c1])"  # the first character of any mark, for speed
    rf"(?:{_TURN_MARK}"
    rf"|[<\u25c1](?P<thought>/?)(?:{_THOUGHT}|{_PROMPT})[>\u25b7]"  # `<think>`, `</prompt>`
    r"|\[(?P<thought2>/?)THINK\]"  # `[THINK]`
    r"|<\|(?P<thought3>begin|end)_of_thought\|>"  # `<|begin_of_thought|>`
    r"|<(?P<closing>/?)(?P<tag>answer|final_answer|solution|result)>"  # `<answer>`
    r"|(?P<folded>(?:<details[^<>]{0,99}>\s?)?"
    rf"<summary>\W{{0,4}}{_THOUGHT}\b[^<>]{{0,40}}</summary>)"  # `<details><summary>Thinking</summary>`
    r"|(?P<unfolded></details>)"
    r"|(?P<fence>```+|~~~+)(?:[\w+-]*\s*$)?"  # `~~~python`
    r"|(?P<box>\\boxed ?\{)"  # `\boxed{`
    r"|(?P<list>\bmoves ?= ?|['\"]moves['\"] ?: ?)(?=\[)"  # `moves = [`, `"moves": [`
    r"|\**\[(?P<plan>PLAN)(?P<end>[ _]END)?\]\**"  # `[PLAN]`, `[PLAN END]`
    r"|<[|\uff5c][\w\u2581]+[|\uff5c]>|<end_of_turn>|</s>)",  # other special tokens, which are dropped: `<|im_end|>`
    re.IGNORECASE,
)
# A quick test that rules out most lines. A colon counts only after a quote or a space, and "[" only where it may open
# [PLAN], [INST], [THINK] or a closing mark.
_MAY_MARK = re.compile(r"[<`~\\=:\[\u25c1](?:(?<=['\" ]:)|(?<=\[)[pPiItT/]|(?<![\[:]))")
# The regions that end at a matching bracket. In a list, a comment is matched so that its brackets are skipped.
_BRACKETS = {"box": re.compile(r"[{}]"), "list": re.compile(r"[\[\]]|(?<![\[(])#.*")}
_FURTHER_ITEM = re.compile(r"\s*,?\s*\[")  # the list goes on, as in "moves = [1, 0, 2], [2, 0, 1]"
_DEEPEST = 8  # nested regions


@attrs.define(eq=False)
class Region:
    """One stretch of a reply. Two pieces of text lie in the same stretch if their regions are the same object."""

    kind: str  # "plain", "tag", "plan", "fence", "box" or "list"
    depth: int = 0  # of its open brackets
    closed: bool = False  # its closing mark has been seen


# Two signals, which are yielded in place of a region, with the mark as their text.
REPLY_STARTS = Region("plain")  # all that came before was a prompt, an earlier turn, or thinking with no opening tag
PLAN_ENDS = Region("plain")  # the mark [PLAN END]


class Regions:
    """Iterating yields each piece of the reply as (line number, region, text). Marks split a line into pieces."""

    def __init__(self, lines: Iterable[tuple[int, str]], transcript: Transcript) -> None:
        self._lines = lines
        self._transcript = transcript
        self._open = [Region("plain")]  # from the outermost in
        self._thinking = False
        self._in_prompt = False
        self._in_fold = False  # inside <details>, in which a chat page folds reasoning away

    @property
    def _hidden(self) -> bool:
        return self._thinking or self._in_prompt or self._in_fold

    def __iter__(self) -> Iterator[tuple[int, Region, str]]:
        for number, line in self._lines:
            at = 0
            if turn := self._transcript.turn_at(line, is_hidden=self._hidden):
                at = 0 if turn.is_title else len(turn.label)
                if signal := self._begin_turn(turn.speaker):
                    yield number, signal, turn.label
            if _MAY_MARK.search(line) or "assistantfinal" in line:
                for mark in _MARK.finditer(line, at):
                    if not self._hidden:
                        yield from self._pieces(number, line[at : mark.start()])
                    at = mark.end()
                    if signal := self._follow(mark):
                        yield number, signal, mark[0]
            if self._hidden:
                continue
            if at or self._open[-1].kind in _BRACKETS:
                yield from self._pieces(number, line[at:])
            else:
                yield number, self._open[-1], line

    def _begin_turn(self, speaker: str) -> Region | None:
        """Hides another speaker's turn. An assistant's turn starts the reply afresh, so only the last one counts."""
        self._thinking = False
        self._in_fold = False
        self._in_prompt = speaker.lower() not in ASSISTANTS
        return None if self._in_prompt else self._start_reply()

    def _start_reply(self) -> Region:
        self._open = [Region("plain")]
        self._transcript.forget_question()
        return REPLY_STARTS

    def _follow(self, mark: re.Match[str]) -> Region | None:
        """Updates the state for a mark. Returns the signal that the mark gives, if any."""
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
        thought = [group for group in mark.group("thought", "thought2", "thought3") if group is not None]
        if not thought:
            return None if self._hidden else self._follow_region(mark)
        was_thinking = self._thinking
        self._thinking = thought[0].lower() not in ("/", "end")
        # A closing tag with no opening tag means that all the text so far was thinking.
        return None if self._thinking or was_thinking else self._start_reply()

    def _follow_region(self, mark: re.Match[str]) -> Region | None:
        tag = mark["tag"]
        if tag or mark["plan"]:
            kind = "tag" if tag else "plan"
            self._leave(kind)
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
        del self._open[_DEEPEST:]
        self._open.append(Region(kind, depth=1 if kind == "box" else 0))  # a box's mark includes its opening brace

    def _leave(self, kind: str) -> bool:
        """Closes the outermost open region of this kind, and drops those inside it. Returns whether there was one."""
        for index, region in enumerate(self._open):
            if region.kind == kind:
                region.closed = True
                del self._open[index:]
                return True
        return False

    def _pieces(self, number: int, text: str) -> Iterator[tuple[int, Region, str]]:
        """Yields text that has no marks, split wherever a box or a list ends."""
        while self._open[-1].kind in _BRACKETS:
            region = self._open[-1]
            end = _end_of(region, text)
            if end is None:
                break
            inside = text[: end - 1] if region.kind == "box" else text[:end]  # a list keeps its closing bracket
            yield number, region, inside
            region.closed = True
            self._open.pop()
            text = text[end:]
        if text and not text.isspace():
            yield number, self._open[-1], text


def _end_of(region: Region, text: str) -> int | None:
    """Counts the text's brackets into the depth of a box or a list. Returns where the region ends, if it does."""
    for bracket in _BRACKETS[region.kind].finditer(text):
        if bracket[0] in "[{":
            region.depth += 1
        elif bracket[0] in "]}":
            region.depth -= 1
            if region.depth <= 0 and not _FURTHER_ITEM.match(text, bracket.end(), bracket.end() + 9):
                return bracket.end()
    return None
