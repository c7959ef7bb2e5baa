"""Formats numbers, users' values and tables for messages, and normalises the text that users write."""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any

_SAFE_BITS = 2000  # Python's limit on printing integers can be set no lower than 640 digits


class _LongInt(int):
    """An integer that prints in full, past Python's limit on digits."""

    def __repr__(self) -> str:
        return str(Decimal(self))

    def __format__(self, spec: str) -> str:
        if spec.endswith(tuple("boxX")):
            return int.__format__(self, spec)
        return format(Decimal(self), spec.removesuffix("d"))


class ExactFraction(Fraction):
    """A fraction that JSON holds as a text such as "2/3". Any other fraction is written as a float."""

    __slots__ = ()

    def __repr__(self) -> str:
        return repr(Fraction(self))


def printable(number: Any) -> Any:
    """Return the same number, in a form that `str` and f-strings accept however long it is."""
    if isinstance(number, float):
        return float(number)
    return _LongInt(number) if type(number) is int and number.bit_length() > _SAFE_BITS else number


def shorten(text: str, width: int = 100) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def brief(value: object) -> str:
    """Return a value's repr, cut to fit in an error message."""
    return shorten(repr(printable(value)))


def plain(text: str) -> str:
    """Escape the control characters in a text, so that it stays on one line and cannot control a terminal."""
    if text.isprintable():
        return text
    kept = (
        char if char.isprintable() or _is_unicode_space(char) or _joins(text, at) else ascii(char)[1:-1]
        for at, char in enumerate(text)
    )
    return "".join(kept)


def _joins(text: str, at: int) -> bool:
    """Whether the character at this index joins two others into one, as in the emoji of a farmer."""
    if text[at] != "\N{ZERO WIDTH JOINER}":
        return False
    neighbours = text[at - 1 : at] + text[at + 1 : at + 2]
    return len(neighbours) == 2 and neighbours.isprintable() and min(neighbours) > "~"


def _is_unicode_space(char: str) -> bool:
    """Whether a character is a harmless space, such as the no-break space, and not a control code or a line break."""
    breaks_line = len(f"{char}.".splitlines()) > 1
    return char.isspace() and char > "\x9f" and not breaks_line


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 move" or "3 moves"."""
    return f"{printable(number)} {noun}{'' if number == 1 else 's'}"


# Arrows, dashes, quotation marks, invisible characters and Chinese punctuation, with their ASCII replacements.
_SIGNS = {
    **dict.fromkeys(map(ord, "→⇒⟶⟹➔➜➝➞➡↦⇨"), "->"),
    **dict.fromkeys(map(ord, "←⇐⟵⟸⬅⇦"), "<-"),
    **dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-"),
    **dict.fromkeys([0x2018, 0x2019], "'"),
    **dict.fromkeys([0x201C, 0x201D, 0x201E], '"'),
    **dict.fromkeys([0x200B, 0x200C, 0x200D, 0x200E, 0x200F, 0x2060, 0xFE0F, 0xFEFF, ord("`"), ord("$")], ""),
    0x3001: ",",
    0x3002: ".",
    0x3010: "[",
    0x3011: "]",
}
_UNFOLDED = re.compile(r"[^\s!-#%'-)+-;=?-\[\]^a-~]", re.ASCII)  # anything but the ASCII that is kept as it is
# Each entry has a pattern of LaTeX, HTML or Markdown, and its replacement. They follow a string of signs: the pattern
# can match only if the text has one of those, so most patterns are never run.
_MARKUP = [
    ("\\", r"\\(?:text(?:bf|tt|rm)?|mathrm|mathbf)\{([^{}]*)\}", r"\1"),
    ("\\&>", r"\\(?:(?:long)?rightarrow|to|mapsto)(?![a-z])|&rarr;|[-=]+ ?(?:>|&gt;)", "->"),
    ("\\&<", r"\\(?:(?:long)?leftarrow|gets)(?![a-z])|&larr;|(?:<|&lt;)-+", "<-"),
    (
        "\\&<",
        r"\\(?:begin|end)\{\w+\*?\}(?:\{\w+\})?|\\(?:left|right|q?quad|item)|\\[\\,; ()\[\]]|&nbsp;|<br ?/?>",
        " ",
    ),
    ("<", r"</?(?:b|i|em|strong|code|li|p|ol|ul)>", ""),
    ("&", r"&gt;", ">"),
    ("*", r"\*\*+", ""),
    ("\\*_", r"\\(?=[_#>.*-])|(?<!\w)\*(?=\w)|(?<=\S)\*(?!\w)|(?<!\w)__?(?=[a-z])|(?<=[a-z\d])__?(?!\w)", ""),
]


def folded(text: str) -> str:
    """Strip a text of typography, Markdown and LaTeX. It then has single spaces, and ASCII signs such as `->`."""
    if not _UNFOLDED.search(text):
        return text.strip() if "  " not in text and text.isprintable() else " ".join(text.split())
    if text.isascii():
        text = text.replace("`", "").replace("$", "")
    else:
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    present = {sign for sign in "\\&<>*_" if sign in text}
    for signs, markup, replacement in _MARKUP:
        if not present.isdisjoint(signs):
            text = re.sub(markup, replacement, text, flags=re.IGNORECASE)
            present = {sign for sign in present if sign in text}
    return " ".join(text.split())


def parsed_literal(text: str) -> Any:
    """Return the value of JSON or of a Python literal, or None. A string may have raw line breaks in it."""
    from ast import literal_eval

    with suppress(ValueError, RecursionError):
        return json.loads(text, strict=False)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return literal_eval(text.strip())
    return None


def cell_text(value: Any) -> str:
    if value is None:
        return "-"
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else plain(str(printable(value)))


def table_text(rows: Sequence[Mapping[str, Any]]) -> str:
    """Format records as aligned columns, under a line with their keys."""
    from tabulate import tabulate

    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = [[cell_text(row.get(name)) for name in names] for row in rows]
    return tabulate([list(map(plain, names)), *cells], tablefmt="plain", disable_numparse=True)
