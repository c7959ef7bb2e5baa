"""The entry point. It runs one command, and turns each kind of failure into a message and an exit status."""

import atexit
import errno
import gc
import os
import sys
import sysconfig
import traceback
from collections.abc import Sequence
from pathlib import Path

from puzzlekit.cli.loading import forget_files
from puzzlekit.cli.output import Terminal, print_json
from puzzlekit.cli.overwrites import check_outputs
from puzzlekit.cli.parser import parse
from puzzlekit.cli.shared import BAD_INPUT, INTERNAL_FAULT, INTERRUPTED, UNSETTLED
from puzzlekit.support.errors import InternalError, LimitReached, PuzzlekitError
from puzzlekit.support.text import shorten

_PACKAGE = Path(__file__).parents[1]
_PRINTERS = [  # the files that write to standard output
    *(_PACKAGE / "cli" / f"{name}.py" for name in ("commands", "experiments", "main", "output", "shared")),
    _PACKAGE / "views" / "terminal.py",
]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    sys.set_int_max_str_digits(0)  # a minimum may have any number of digits
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads would eat into an address-space limit
    gc.set_threshold(100_000)  # searches and imports make many objects and little garbage
    atexit.register(gc.freeze)  # skips the collection at exit
    terminal = Terminal()
    status = 0
    try:
        try:
            args = parse(arguments)
            check_outputs(args)
            forget_files()
            status = args.run(args, terminal)
            sys.stdout.flush()
        finally:
            terminal.clear()
    except KeyboardInterrupt:
        terminal.say("Interrupted.")
        return INTERRUPTED
    except Exception as error:
        if _is_closed_pipe(error):
            # The reader, such as `head`, has left. Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return status
        if os.environ.get("PUZZLEKIT_DEBUG"):
            raise
        status, message = _explain(error)
        terminal.say(f"puzzlekit: {message}")
        if "--json" in arguments:
            print_json({"error": message})
    return status


def _is_closed_pipe(error: Exception) -> bool:
    """Whether the error means that the reader of standard output has gone.

    Windows reports a closed pipe as EINVAL. That code has other causes too, so it counts only in code that prints.
    """
    if isinstance(error, BrokenPipeError):
        return True
    if not isinstance(error, OSError) or error.errno != errno.EINVAL or error.filename:
        return False
    files = [Path(frame.filename) for frame in traceback.extract_tb(error.__traceback__)]
    last_of_ours = next(file for file in reversed(files) if file.is_relative_to(_PACKAGE))
    return last_of_ours in _PRINTERS


def _explain(error: Exception) -> tuple[int, str]:
    """The exit status and the message for an error. An error that passed through the user's code is blamed on it."""
    if isinstance(error, LimitReached | MemoryError):
        return UNSETTLED, str(error) or "Out of memory."
    if isinstance(error, PuzzlekitError) and not isinstance(error, InternalError):
        return BAD_INPUT, str(error)
    what = f"{type(error).__name__}: {shorten(str(error), 400)}"
    hint = "Set PUZZLEKIT_DEBUG=1 for the traceback."
    libraries = (str(_PACKAGE), *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), "<")  # "<": generated code
    frames = traceback.extract_tb(error.__traceback__)
    if isinstance(error.__cause__, StopIteration):  # only that error has the frames of the generator that raised it
        frames += traceback.extract_tb(error.__cause__.__traceback__)
    for frame in reversed(frames):
        if not frame.filename.startswith(libraries):
            return BAD_INPUT, f"{frame.filename}, line {frame.lineno}, in {frame.name}: {what}. {hint}"
    if isinstance(error, OSError):
        return BAD_INPUT, f"{error.filename or 'Output'}: {error.strerror}."
    return INTERNAL_FAULT, f"This is a fault in puzzlekit; please report it. {what} {hint}"
