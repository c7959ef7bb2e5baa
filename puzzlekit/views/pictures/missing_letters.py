"""Collects the letters that no installed font has while a picture is painted, and words a note on them."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_MOST_NAMED = 3

_collected: ContextVar[set[str]] = ContextVar("missing letters")


@contextmanager
def collecting_missing_letters() -> Iterator[set[str]]:
    """Gives a set that receives each letter that is painted as its code point within the block."""
    letters: set[str] = set()
    token = _collected.set(letters)
    try:
        yield letters
    finally:
        _collected.reset(token)


def report_missing(letter: str) -> None:
    _collected.get(set()).add(letter)


def missing_font_note(letters: Collection[str]) -> str | None:
    """A note for the terminal that says which fonts to install, or None if no letter is missing."""
    if not letters:
        return None
    named = ", ".join(f"U+{ord(letter):04X}" for letter in sorted(letters)[:_MOST_NAMED])
    if len(letters) > _MOST_NAMED:
        named += f" and {len(letters) - _MOST_NAMED} more"
    return (
        f"No installed font has {named}, so the picture shows each as its code point in a box. Install a font that "
        "has them. On Debian and Ubuntu, fonts-noto-cjk has Chinese, Japanese and Korean, fonts-noto-color-emoji has "
        "emoji, and fonts-noto-core has most other scripts."
    )
