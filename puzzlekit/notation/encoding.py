"""Opens text files, whatever saved them."""

import os
from pathlib import Path
from typing import TextIO

from puzzlekit.model.errors import UsageError

LARGEST_FILE = 1 << 30

# Of those that fit, the lowest wins: a short list of moves has too few words for the library to rank them all by.
_RANKS = {"utf_8": 0, "utf_16": 0, "utf_32": 0, "gb2312": 1, "cp1252": 2, "gb18030": 3, "utf_16_le": 4, "utf_16_be": 4}
_WIDER = {"utf_8": "utf-8-sig", "gb2312": "gb18030"}
_SAMPLE = 1 << 22  # bytes
_ANY_MESS = 100  # as arrows and brackets count as mess


def open_text(path: "str | os.PathLike[str]", newline: str | None = None) -> TextIO:
    from charset_normalizer import from_bytes

    try:
        if (size := Path(path).stat().st_size) > LARGEST_FILE:
            raise UsageError(f"{os.fspath(path)} is larger than {LARGEST_FILE >> 30} GiB, the most that is read.")
        with Path(path).open("rb") as raw:
            head = raw.read(_SAMPLE)
        # A sample of a long file must end between characters.
        while size > _SAMPLE and len(head) > _SAMPLE - 4096 and not head[-2:].isascii():
            head = head[:-4]
        fits = from_bytes(head, cp_isolation=list(_RANKS), threshold=_ANY_MESS, preemptive_behaviour=False)
        texts = [fit for fit in fits if str(fit).count("\0") <= len(head) // 8]  # UTF-16 also decodes as UTF-8
        names = [name for fit in texts for name in fit.could_be_from_charset]
        if not (encoding := min(names, key=_RANKS.__getitem__, default=None)):
            raise UsageError(f"{os.fspath(path)} is not text in an encoding that is read. Save it as UTF-8.")
        return Path(path).open(encoding=_WIDER.get(encoding, encoding), errors="replace", newline=newline)
    except OSError as error:
        raise UsageError(f"Cannot read {os.fspath(path)}: {error.strerror}.") from None
