"""Labels for pictures: how wide they are, where their lines break, and how they stay distinct when cut."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile

from puzzlekit.model.text import plain, shorten

LINE = 10  # columns; three rods with such lines are still legible side by side on a phone
_LONGEST_LABEL = 48  # letters
_LONGEST_WORD = 16  # columns; a longer one may break anywhere


def columns(text: str) -> int:
    """Its width in a terminal: Chinese letters and emoji take two columns, and accents none."""
    if text.isascii():
        return len(text)
    from wcwidth import wcwidth

    return sum(abs(wcwidth(character)) for character in text)  # a control character, of width -1, counts as one


def runs(text: str) -> list[str]:
    """Each wide letter, and each stretch of narrow ones."""
    if text.isascii():
        return [text]
    widths = "".join(str(columns(letter)) for letter in text)
    return [text[slice(*run.span())] for run in re.finditer("20*|[01]+", widths)]


def wrapped(text: str, width: int) -> list[str]:
    """Lines of up to so many columns, but for words that are kept whole."""
    if columns(text) <= width:
        return [text]
    lines = [""]
    for word in (word for run in runs(text) for word in re.findall(r"[^ ]+ *| +", run)):
        for piece in word if columns(word.rstrip()) > _LONGEST_WORD else [word]:
            if lines[-1] and columns(piece.strip()) and columns(lines[-1] + piece.rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]


def extent(labels: Iterable[str]) -> tuple[int, int]:
    """The columns and the lines that hold any of these labels, once it is wrapped."""
    blocks = [wrapped(label, LINE) for label in labels]
    return max((columns(line) for block in blocks for line in block), default=0), max(map(len, blocks), default=1)


def distinct_labels(values: Iterable[object], most: int = _LONGEST_LABEL) -> list[str]:
    """A label for each, no two alike. Long ones keep the part where they differ, and numbers settle the rest."""
    texts = [plain(str(value)) for value in values]
    labels = [shorten(text, most) for text in texts]
    head = most // 4
    for group in _alike(labels):
        places = zip(*(texts[k] for k in group), strict=False)
        differ_at = len(list(takewhile(lambda letters: len(set(letters)) == 1, places)))
        for k in group:
            if len(texts[k]) > most:
                labels[k] = shorten(f"{texts[k][:head]}...{texts[k][max(differ_at - head, head) :]}", most)
    while groups := _alike(labels):
        for group in groups:
            for number, k in enumerate(group, 1):
                labels[k] += f" #{number}"
    return labels


def _alike(labels: Sequence[str]) -> list[list[int]]:
    groups = defaultdict[str, list[int]](list)
    for k, label in enumerate(labels):
        groups[" ".join(label.split())].append(k)
    return [group for group in groups.values() if len(group) > 1]
