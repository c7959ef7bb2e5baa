"""Lays out the labels of pictures: their widths, their line breaks, and how long labels are cut yet stay distinct."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile

from puzzlekit.support.text import plain, shorten

LINE = 10  # columns; three rods with such lines are still legible side by side on a phone
_LONGEST_LABEL = 48  # characters
_LONGEST_WORD = 16  # columns; a longer word may be broken anywhere


def columns(text: str) -> int:
    """Returns the text's width in a terminal. A Chinese character or an emoji takes two columns, and an accent none."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return sum(abs(wcswidth(letter)) for letter in letters_of(text))  # a control character, of width -1, counts as one


def letters_of(text: str) -> list[str]:
    """Splits the text into what a reader takes for single letters, each with its accents and joined parts."""
    if text.isascii():
        return list(text)
    from wcwidth import iter_graphemes

    return list(iter_graphemes(text))


def runs(text: str) -> list[str]:
    """Splits the text into single wide characters, each with its accents, and stretches of narrow characters."""
    if text.isascii():
        return [text]
    letters = letters_of(text)
    widths = "".join(str(min(columns(letter), 2)) for letter in letters)
    return ["".join(letters[slice(*run.span())]) for run in re.finditer("20*|[01]+", widths)]


def wrapped(text: str, width: int) -> list[str]:
    """Breaks the text into lines of up to `width` columns. A line is longer where that keeps a word whole."""
    if columns(text) <= width:
        return [text]
    lines = [""]
    words = [word for run in runs(text) for word in re.findall(r"[^ ]+ *| +", run)]
    for word in words:
        pieces = letters_of(word) if columns(word.rstrip()) > _LONGEST_WORD else [word]
        for piece in pieces:
            if lines[-1] and columns(piece.strip()) and columns(lines[-1] + piece.rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]


def extent(labels: Iterable[str]) -> tuple[int, int]:
    """Returns the columns and the lines of a box that can hold any of these labels, wrapped at `LINE` columns."""
    blocks = [wrapped(label, LINE) for label in labels]
    width = max((columns(line) for block in blocks for line in block), default=0)
    return width, max(map(len, blocks), default=1)


def distinct_labels(values: Iterable[object], most: int = _LONGEST_LABEL) -> list[str]:
    """Returns a different label for each value, cut to `most` characters.

    Long labels that would look the same keep the part where they differ. Any that are still equal get numbers.
    """
    texts = [plain(str(value)) for value in values]
    labels = [shorten(text, most) for text in texts]
    context = most // 4  # characters that are kept from the start, and from before the first difference
    for group in _alike(labels):
        places = zip(*(texts[index] for index in group), strict=False)
        differ_at = len(list(takewhile(lambda characters: len(set(characters)) == 1, places)))
        for index in group:
            text = texts[index]
            if len(text) > most:
                labels[index] = shorten(f"{text[:context]}...{text[max(differ_at - context, context) :]}", most)
    while groups := _alike(labels):
        for group in groups:
            for number, index in enumerate(group, 1):
                labels[index] += f" #{number}"
    return labels


def _alike(labels: Sequence[str]) -> list[list[int]]:
    """Returns the groups of indices whose labels are equal but for white space."""
    groups = defaultdict[str, list[int]](list)
    for index, label in enumerate(labels):
        groups[" ".join(label.split())].append(index)
    return [group for group in groups.values() if len(group) > 1]
