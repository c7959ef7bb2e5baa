"""Opens text files, whatever saved them."""

import codecs
import io
import os
from pathlib import Path
from typing import TextIO

from puzzlekit.model.errors import UsageError
from puzzlekit.model.text import brief

LARGEST_FILE = 1 << 30

# A short list of moves has too few words to tell these from every other code page. Others need `--encoding`.
_DETECTED = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "cp1252")
_SAMPLE_BYTES = 1 << 22


def check_encoding(encoding: str | None) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding="utf-8" if encoding is None else encoding, errors="replace").read()
    except (LookupError, TypeError, ValueError):
        raise UsageError(f"There is no text encoding {brief(encoding)}. Give one such as utf-8 or cp1251.") from None


def open_text(path: "str | os.PathLike[str]", encoding: str | None = None, newline: str | None = None) -> TextIO:
    """Without an `encoding`, chardet tells it from the start of the file."""
    check_encoding(encoding)
    try:
        if Path(path).stat().st_size > LARGEST_FILE:
            raise UsageError(f"{os.fspath(path)} is larger than {LARGEST_FILE >> 30} GiB, the most that is read.")
        with Path(path).open("rb") as raw:
            sample = raw.read(_SAMPLE_BYTES)
        encoding = encoding or _detect(sample)
        if encoding is None:
            raise UsageError(f"{os.fspath(path)} does not look like text. Save it as UTF-8, or give its --encoding.")
        if codecs.lookup(encoding).name in ("ascii", "utf-8"):
            encoding = "utf-8-sig"  # it reads both, also past the sample, and drops a byte order mark
        codecs.getincrementaldecoder(encoding)("replace").decode(sample[:4])
        return Path(path).open(encoding=encoding, errors="replace", newline=newline)
    except UnicodeError:  # as bad bytes are replaced, only a missing mark raises it
        raise UsageError(f"{os.fspath(path)} has no byte order mark. Give --encoding {encoding}-le or -be.") from None
    except OSError as error:
        raise UsageError(f"Cannot read {os.fspath(path)}: {error.strerror}.") from None


def settled_encoding(path: "str | os.PathLike[str]", given: str | None) -> tuple[str, list[str]]:
    """The encoding for all passes over a file, and a note for the user if it is a guess that may be wrong."""
    with open_text(path, given) as stream:
        is_sure = given or stream.encoding.lower().startswith("utf")
        notes = [] if is_sure else [f"The file is read as {stream.encoding}; --encoding changes that."]
        return stream.encoding, notes


def _detect(sample: bytes) -> str | None:
    import chardet

    text = sample.replace(b"\x1b", b" ")  # a terminal's colour codes would count as binary data
    return chardet.detect(text, max_bytes=_SAMPLE_BYTES, include_encodings=_DETECTED)["encoding"]
