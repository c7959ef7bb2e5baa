"""Cuts a reply into regions: answer tags, plans, boxes, code fences, `moves = [...]` and the plain text around them."""

import re
from collections.abc import Iterable, Iterator

import attrs

_MARK = re.compile(
    r"(?=[<`~\\m'\"*\[])(?:<(?P<closing>/?)(?P<tag>think|thinking|reasoning|answer|final_answer|solution|result)>"
    r"|(?P<fence>```+|~~~+)(?:[\w+-]*\s*$)?|(?P<box>\\boxed ?\{)|(?P<list>\bmoves ?= ?|['\"]moves['\"] ?: ?)(?=\[)"
    r"|\**\[(?P<plan>PLAN)(?P<end>[ _]END)?\]\**)",
    re.IGNORECASE,
)
_MAY_MARK = re.compile(r"[<`~\\=:\[](?:(?<=['\" ]:)|(?<=\[)[pP]|(?<![\[:]))")  # quicker to rule out
_BRACKETS = {"box": re.compile(r"[{}]"), "list": re.compile(r"[\[\]]|(?<![\[(])#.*")}
_FURTHER_ITEM = re.compile(r"\s*,?\s*\[")
_DEEPEST = 8


@attrs.define(eq=False)
class Region:
    kind: str  # "plain", "tag", "plan", "fence", "box" or "list"
    depth: int = 0  # of its open brackets
    closed: bool = False


# Each comes with its mark as its text.
THOUGHTS_END = Region("plain")  # all that came before was thinking, whose tag the prompt opened
PLAN_ENDS = Region("plain")


class Regions:
    """Iterate to get each piece of text with its line and region. Thoughts are left out."""

    def __init__(self, lines: Iterable[tuple[int, str]]) -> None:
        self._lines, self._open, self._thinking = lines, [Region("plain")], False

    def __iter__(self) -> Iterator[tuple[int, Region, str]]:
        for number, line in self._lines:
            at = 0
            for mark in _MARK.finditer(line) if _MAY_MARK.search(line) else ():
                if not self._thinking:
                    yield from self._pieces(number, line[at : mark.start()])
                at = mark.end()
                if sign := self._follow(mark):
                    yield number, sign, mark[0]
            if self._thinking:
                continue
            if at or self._open[-1].kind in _BRACKETS:
                yield from self._pieces(number, line[at:])
            else:
                yield number, self._open[-1], line

    def _follow(self, mark: re.Match[str]) -> Region | None:
        tag = (mark["tag"] or "").lower()
        if tag.startswith(("think", "reason")):
            was_thinking, self._thinking = self._thinking, not mark["closing"]
            if mark["closing"] and not was_thinking:
                self._open = [Region("plain")]
                return THOUGHTS_END
        elif self._thinking:
            pass
        elif tag or mark["plan"]:
            self._leave(kind := "tag" if tag else "plan")
            if mark["end"]:
                return PLAN_ENDS
            if not mark["closing"]:
                self._enter(kind)
        elif mark["fence"]:
            if not self._leave("fence"):
                self._enter("fence")
        else:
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
