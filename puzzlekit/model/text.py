"""Text that is safe to show: integers of any size, and users' values."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from decimal import Decimal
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


def printable(number: Any) -> Any:
    """The same number, in a form that `str` and f-strings accept however long it is."""
    if isinstance(number, float):
        return float(number)
    return _LongInt(number) if type(number) is int and number.bit_length() > _SAFE_BITS else number


def shorten(text: str, width: int = 100) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def brief(value: object) -> str:
    """A value's repr, cut to fit in an error message."""
    return shorten(repr(printable(value)))


def plain(text: str) -> str:
    """The text with control characters spelt out, so that it stays one line and cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() or (c.isspace() and c > "\x9f" and len(f"{c}.".splitlines()) == 1) else ascii(c)[1:-1]
        for c in text
    )


def counted(number: int, noun: str) -> str:
    return f"{printable(number)} {noun}{'' if number == 1 else 's'}"


_SIGNS = {
    **dict.fromkeys(map(ord, "→⇒⟶⟹➔➜➝➞➡↦⇨"), "->"),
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
_MARKUP = [  # each with the signs that it cannot match without
    ("\\", r"\\(?:text(?:bf|tt|rm)?|mathrm|mathbf)\{([^{}]*)\}", r"\1"),
    ("\\&>", r"\\(?:(?:long)?rightarrow|to|mapsto)(?![a-z])|&rarr;|[-=]+ ?(?:>|&gt;)", "->"),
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
    """The text without typography, Markdown or LaTeX: ASCII signs, `->` for any arrow, single spaces."""
    if not _UNFOLDED.search(text):
        return text.strip() if "  " not in text and text.isprintable() else " ".join(text.split())
    text = (
        text.replace("`", "").replace("$", "")
        if text.isascii()
        else unicodedata.normalize("NFKC", text).translate(_SIGNS)
    )
    present = {sign for sign in "\\&<>*_" if sign in text}
    for signs, markup, replacement in _MARKUP:
        if not present.isdisjoint(signs):
            text = re.sub(markup, replacement, text, flags=re.IGNORECASE)
            present = {sign for sign in present if sign in text}
    return " ".join(text.split())


def cell_text(value: Any) -> str:
    if value is None:
        return "-"
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else plain(str(printable(value)))


def table_text(rows: Sequence[Mapping[str, Any]]) -> str:
    """Records as aligned columns."""
    from tabulate import tabulate

    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = [[cell_text(row.get(name)) for name in names] for row in rows]
    return tabulate([list(map(plain, names)), *cells], tablefmt="plain", disable_numparse=True)
