"""Keeps a command from writing over what it reads, or from writing two things to one file."""

import os
import sys
from argparse import Namespace
from contextlib import suppress
from itertools import combinations
from pathlib import Path

from puzzlekit.support.errors import UsageError
from puzzlekit.support.files import same_file


def check_outputs(args: Namespace) -> None:
    """Raises UsageError if an output file is also an input or another output."""
    options = vars(args)
    outputs = {name: options[name] for name in ("store", "certificate", "output", "plot") if options.get(name)}
    values = [setting.partition("=")[2] for setting in options.get("settings", ())]  # such as level=level.txt
    inputs = [options.get("file"), options.get("moves"), options.get("prompt"), options.get("instances"), *values]
    for output in outputs.values():
        if Path(output).is_file() and any(_is_read_from(output, source) for source in inputs):
            raise UsageError(f"{output} is the input. Write to another file.")
    for (role, output), (_, second_output) in combinations(outputs.items(), 2):
        if same_file(output, second_output):
            raise UsageError(f"{output} is the {role}. Write to another file.")


def _is_read_from(path: str, source: str | None) -> bool:
    """Whether the input `source` is the file at `path`. "-" is standard input, which may come from that file."""
    if source != "-":
        return same_file(path, source)
    with suppress(OSError, ValueError):
        return os.path.samestat(os.stat(path), os.fstat(sys.stdin.fileno()))
    return False
