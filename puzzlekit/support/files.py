"""Checks the names of output files, and writes files atomically."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from puzzlekit.support.errors import UsageError
from puzzlekit.support.parts import compared_fields


def check_writable(path: "str | os.PathLike[str] | None", *inputs: Any) -> None:
    """Raise UsageError if the path cannot be written, or if writing it would replace Python source or an input.

    Call this before the work whose result goes there. An input is a path, or a puzzle whose fields may name files.
    """
    if path is None:
        return
    name, target = os.fspath(path), Path(path)
    if target.is_dir() or not os.access(target.absolute().parent, os.W_OK):
        raise UsageError(f"Cannot write {name}. Name a file in a folder that exists and can be written to.")
    if not target.is_file():
        return
    if target.resolve().suffix.lower() == ".py":
        raise UsageError(f"{name} is Python source, which no output may replace. Write to another file.")
    for source in inputs:
        fields = [getattr(source, field, None) for field in compared_fields(type(source))]
        if any(same_file(target, value) for value in (source, *fields, *getattr(source, "__dict__", {}).values())):
            raise UsageError(f"{name} is the input. Write to another file.")


def same_file(path: "str | os.PathLike[str]", value: Any) -> bool:
    """Whether a value of any type is a name for this file, which need not exist yet."""
    if not isinstance(value, str | os.PathLike):
        return False
    with suppress(OSError, ValueError):
        return Path(path).resolve() == Path(value).resolve() or os.path.samefile(path, value)
    return False


def write_atomically(path: "str | os.PathLike[str]", *parts: bytes | memoryview) -> None:
    """Write the parts to a temporary file and rename it, so that no reader sees half a file. Raises UsageError."""
    target = Path(path).resolve()
    try:
        if target.exists() and not target.is_file():  # a pipe or a device must not be replaced
            with target.open("wb") as file:
                file.writelines(parts)
            return
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".writing-") as folder:
            with Path(folder, "file").open("wb") as file:
                file.writelines(parts)
                file.flush()
                os.fsync(file.fileno())
            Path(folder, "file").replace(target)
    except OSError as error:
        raise UsageError(f"Cannot write {os.fspath(path)}: {error.strerror}.") from None
