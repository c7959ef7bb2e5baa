"""Child processes: how they talk to their parent, and how long the parent waits for them."""

import os
from threading import Thread
from typing import IO


def private_streams() -> tuple[IO[bytes], IO[bytes]]:
    """In a child: moves the parent's input and output off the standard streams, and returns them.

    What a library prints must not mix with the results. And on Windows, a library that inspects the standard input as
    it loads, as SciPy's Fortran runtime does, hangs for as long as another thread is reading that input.
    """
    from_parent = os.fdopen(os.dup(0), "rb")
    to_parent = os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return from_parent, to_parent


def end_with_parent(from_parent: IO[bytes]) -> None:
    """In a child that takes no input: exits as soon as the parent's end of the pipe closes."""

    def watch() -> None:
        os.read(from_parent.fileno(), 1)
        os._exit(1)

    Thread(target=watch, daemon=True).start()
