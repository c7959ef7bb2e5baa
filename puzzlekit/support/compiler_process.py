"""Runs a compiler in a child process: starts it, waits for it within a budget, and reports its failure.

Both compilers run this way: numba for the kernels, and LLVM for a puzzle's own code. Neither can be interrupted
inside this process, but a child can be killed, and other searches go on while it works.
"""

import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock

from puzzlekit.support import children
from puzzlekit.support.errors import EngineDeclined
from puzzlekit.support.limits.budget import CLOCK, Budget
from puzzlekit.support.text import shorten

_POLL_SECONDS = 0.005
_SECONDS_OF_GRACE = 5  # once a compiler has been idle for this long, the wait always counts against the time limit
_TRACEBACK = re.compile(r".*^ +File [^\n]*\n(?: [^\n]*\n)*", re.DOTALL | re.MULTILINE)  # up to the last exception


class CompilerProcess:
    """A Python process that compiles one thing, and writes the result to its output.

    It starts at once, and is closed when `wait` has its result or its failure. Several threads may wait for it.
    A failure raises `EngineDeclined`, whose message is `failure_text` followed by the cause.
    """

    def __init__(
        self, arguments: Sequence[str], environment: Mapping[str, str], failure_text: str, folder: Path | None = None
    ) -> None:
        self._failure_text = failure_text
        self._lock = Lock()
        self._result: bytes | None = None
        self._cause_of_failure: str | None = None
        try:
            self._output = TemporaryFile()  # noqa: SIM115
            self._errors = TemporaryFile()  # noqa: SIM115
            self.process = subprocess.Popen(
                [sys.executable, "-P", *arguments],
                env={**os.environ, **environment},
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=self._output,
                stderr=self._errors,
            )
        except OSError as error:
            raise EngineDeclined(f"{failure_text} (the process did not start: {error.strerror})") from None
        self._activity = children.Activity(self.process.pid)

    def wait(self, budget: Budget, *, stops_clock: bool = False) -> bytes:
        """Returns the output. With `stops_clock`, the wait counts against no time limit unless the process hangs."""
        while True:
            with self._lock:
                if self._result is None and self._cause_of_failure is None:
                    self._poll()
            if self._result is not None:
                return self._result
            if self._cause_of_failure is not None:
                raise EngineDeclined(f"{self._failure_text} ({shorten(self._cause_of_failure, 200)})")
            if stops_clock and self._activity.idle_seconds < _SECONDS_OF_GRACE:
                with CLOCK.stopped():
                    budget.sleep(_POLL_SECONDS)
            else:
                budget.sleep(_POLL_SECONDS)
                budget.tick()

    def _poll(self) -> None:
        """Records the result or the failure, if there is one yet."""
        status = self.process.poll()
        if status is None:
            self._activity.update()
            fault = self._activity.fault()
            if fault is None:
                return
            self._cause_of_failure = f"the process {fault}"
        elif status == 0:
            self._output.seek(0)
            self._result = self._output.read()
        else:
            self._errors.seek(0)
            errors = self._errors.read().decode(errors="replace")
            if traceback := _TRACEBACK.match(errors):
                errors = errors[traceback.end() :]
            self._cause_of_failure = " ".join(errors.split()) or f"exit status {status}"
        self.close()

    def close(self) -> None:
        children.end(self.process)
        self._output.close()
        self._errors.close()
