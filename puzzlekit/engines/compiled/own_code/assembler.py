"""Has another process turn LLVM's language into machine code, while other searches go on."""

import os
import subprocess
import sys
from contextlib import suppress
from tempfile import TemporaryFile
from types import TracebackType
from typing import Self

from puzzlekit.engines.budget import Budget
from puzzlekit.engines.compiled.runtime import assemble
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.text import shorten


class Assembler:
    """It starts at once, so that LLVM loads while the text is being written. It ends with the block."""

    def __enter__(self) -> Self:
        self._code, self._complaints = TemporaryFile(), TemporaryFile()
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-S", assemble.__file__],
                env=os.environ
                | {"PYTHONPATH": os.path.dirname(os.path.dirname(sys.modules["llvmlite"].__file__ or ""))},
                stdin=subprocess.PIPE,
                stdout=self._code,
                stderr=self._complaints,
            )
        except OSError as error:
            raise EngineDeclined(f"the compiler did not start ({error.strerror})") from None
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._process.kill()
        with suppress(OSError), self._code, self._complaints, self._process:
            pass

    def object_code(self, text: str, budget: Budget) -> bytes:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin:  # a process that has died is reported below
            self._process.stdin.write(text.encode())
        while self._process.poll() is None:
            budget.sleep(0.005)
            budget.tick()
        self._code.seek(0)
        self._complaints.seek(0)
        if self._process.returncode:
            complaint = self._complaints.read().decode(errors="replace").strip().rpartition("Error")[2]
            raise EngineDeclined(f"LLVM failed on its code ({shorten(complaint, 200) or self._process.returncode})")
        return self._code.read()
