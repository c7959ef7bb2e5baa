"""Splits a docstring into the passages that a player needs, and the descriptions of its arguments."""

import inspect
import re
from collections.abc import Iterator
from textwrap import dedent
from typing import NamedTuple

_ARGUMENT_HEADINGS = {"args", "arguments", "keyword args", "parameters", "params"}
_PROGRAMMERS_HEADINGS = _ARGUMENT_HEADINGS | {
    *("attributes", "example", "examples", "fields", "methods", "raises", "references", "returns", "see also"),
    *("todo", "usage", "warns", "yields"),
}
_LEGEND = re.compile(r"(legend|key|symbols)\s*:", re.IGNORECASE)
_BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)]) (?=\w)")
_ABOUT_CODE = re.compile(r"`[\w.]+[(\[]|\b(?:overrid|subclass|puzzlekit)|^(?:TODO|FIXME)\b")
# A sign that stands for something in the picture: alone, like @, or a single character in quotes.
_SYMBOL = re.compile(r"""(?<!\S)(?:[@#$*.~^%&_]|[^\w\s\x00-\xff\u2010-\u2027])[,;.]?(?!\S)|(?<!\w)([`'"])\S\1""")
_SYMBOL_IN_BRACKETS = re.compile(r""" ?\([`'"]?\S[`'"]?\)""")


class Passage(NamedTuple):
    """A paragraph as one line, or a block whose layout matters as several lines."""

    text: str
    is_legend: bool = False

    @property
    def is_block(self) -> bool:
        return "\n" in self.text


class Docstring(NamedTuple):
    passages: list[Passage]
    arguments: dict[str, str]  # the description of each argument; it is empty for those that share a line


def own_docstring(owner: object) -> str:
    """The docstring that was written for this class or function. It is never an inherited one."""
    text = vars(owner).get("__doc__") if isinstance(owner, type) else owner.__doc__
    if not isinstance(text, str):
        return ""
    is_generated = isinstance(owner, type) and text.startswith(f"{owner.__name__}(")  # a dataclass's signature
    return "" if is_generated else inspect.cleandoc(text)


def parsed(text: str) -> Docstring:
    """Reads plain text, and the styles of Google, NumPy and Sphinx."""
    passages: list[Passage] = []
    arguments: dict[str, str] = {}
    for heading, lines in _sections(text):
        if heading in _ARGUMENT_HEADINGS:
            arguments |= _arguments(lines)
        if heading in _PROGRAMMERS_HEADINGS:
            continue
        for passage in _passages(lines):
            if not passages or not _ABOUT_CODE.search(passage.text):
                passages.append(passage)
    return Docstring(passages, arguments)


def sentences(paragraph: str) -> list[str]:
    return re.split(r"(?<=[^\s.][.!?])(?<!e\.g\.)(?<!i\.e\.) (?=[^a-z])", paragraph)


def without_symbols(passage: Passage) -> Passage:
    """What stays true of a passage if states are drawn in another way. That may be an empty text."""
    if passage.is_legend or passage.is_block:
        return Passage("")
    parts = sentences(_SYMBOL_IN_BRACKETS.sub("", passage.text))
    return Passage(" ".join(part for part in parts if not _SYMBOL.search(part)))


def _sections(text: str) -> Iterator[tuple[str, list[str]]]:
    """Yields each paragraph with an empty heading, and each section for programmers with its heading in lower case."""
    lines = text.splitlines()
    first = 0
    while first < len(lines):
        line = lines[first]
        rest = lines[first + 1 :]
        name = line.strip().rstrip(":").lower()
        if not name:
            length = 0
        elif name in _PROGRAMMERS_HEADINGS and rest and _is_underline(rest[0]):
            length = next((number - 1 for number in range(2, len(rest)) if _is_underline(rest[number])), len(rest))
            yield name, [re.sub(r" :.*", ":", entry) for entry in rest[1:length]]
        elif name in _PROGRAMMERS_HEADINGS or re.match(r":\w+.*:", line):
            length = next((number for number, entry in enumerate(rest) if entry[:1].strip()), len(rest))
            if name in _PROGRAMMERS_HEADINGS:
                yield name, rest[:length]
            elif line.startswith(":param "):
                yield "args", [line.removeprefix(":param "), *rest[:length]]
        else:
            length = _rest_of_paragraph(line, rest)
            if not line.lstrip().startswith(">>>"):
                yield "", [line, *rest[:length]]
        first += 1 + length


def _is_underline(line: str) -> bool:
    return bool(re.fullmatch(r"-{3,}", line.strip()))


def _rest_of_paragraph(line: str, rest: list[str]) -> int:
    """The number of lines of `rest` that belong to the paragraph that begins with `line`."""
    for number, entry in enumerate(rest):
        text = entry.strip()
        if not text and number == 0 and line.endswith(":"):
            continue  # a heading may stand apart from its block
        is_heading = text.rstrip(":").lower() in _PROGRAMMERS_HEADINGS or _LEGEND.match(text)
        if not text or is_heading or text.startswith((">>>", ":param ")):
            return number
    return len(rest)


def _arguments(lines: list[str]) -> dict[str, str]:
    found = {}
    entry = r"^(\w+(?:, \w+)*)(?: \(.*?\))?:(.*(?:\n .*)*)"  # with the indented lines that continue it
    for names, meaning in re.findall(entry, dedent("\n".join(lines)), re.MULTILINE):
        for name in names.split(", "):
            found[name] = "" if "," in names else " ".join(meaning.split())
    return found


def _passages(lines: list[str]) -> list[Passage]:
    """One paragraph as a block, as a line of prose, or as a line for each item of its list."""
    lines = [line.rstrip() for line in dedent("\n".join(lines)).splitlines() if line.strip()]
    is_legend = bool(_LEGEND.match(lines[0]))
    if is_legend and len(lines) > 1:
        return [Passage("\n".join(lines), is_legend=True)]
    starts = [number for number, line in enumerate(lines) if _BULLET.match(line)]
    if len(starts) > 1 and not any(_SYMBOL.match(line) for line in lines if not _BULLET.match(line)):
        groups = [lines[first:last] for first, last in zip([0, *starts], [*starts, len(lines)], strict=True)]
        items = [_prose(group).lstrip("-*• ") for group in groups if group]
        return [Passage(item) for item in items if not re.fullmatch(r"\w+:", item)]  # a bare heading is no rule
    first_laid_out = next((number for number, line in enumerate(lines) if _is_laid_out(line)), None)
    if first_laid_out is None or len(lines) == 1:
        return [Passage(_prose(lines), is_legend)]
    # The prose that leads in to a block is kept apart, as it may outlive the block.
    first = min(first_laid_out, len(lines) - 2)
    if first and lines[first - 1].endswith(":"):
        first -= 1
    block = Passage("\n".join(lines[first:]))
    return [Passage(_prose(lines[:first])), block] if first else [block]


def _is_laid_out(line: str) -> bool:
    """Whether a line is part of a table or a diagram: it is indented, has columns, or is mostly signs."""
    has_columns = re.search(r"[^\s.!?:]  +\S", line) is not None
    is_mostly_signs = 2 * sum(map(str.isalnum, line)) < len(line.replace(" ", ""))
    return line.startswith(" ") or has_columns or is_mostly_signs or _SYMBOL.match(line) is not None


def _prose(lines: list[str]) -> str:
    return " ".join(" ".join(lines).split())
