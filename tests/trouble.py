"""A puzzle for sweeps, which goes wrong at n = 2 in the way that it is told to."""

import os
import signal
import time
from contextlib import suppress

import attrs

import puzzlekit


@attrs.frozen
class Trouble(puzzlekit.Puzzle):
    n: int
    how: str = "fine"
    start = 0

    @property
    def goal(self):
        return -1 if (self.n, self.how) == (2, "endless") else self.n

    def successors(self, state):
        if self.how == "dawdles":
            time.sleep(0.01 * (state == 0))
        if self.n == 2:
            hoard = []
            while self.how in ("hangs", "hoards"):
                with suppress(BaseException):  # so that only a kill ends it
                    while True:
                        hoard += [b"x" * 20_000_000] if self.how == "hoards" and len(hoard) < 100 else []
            {
                "raises": lambda: 1 / 0,
                "exits": lambda: os._exit(7),
                "is-killed": lambda: os.kill(os.getpid(), signal.SIGKILL),
                "prints": lambda: print("noise"),
            }.get(self.how, tuple)()
        yield "on", state + 1
