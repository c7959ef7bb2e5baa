"""Has another process turn LLVM's language into machine code, while other searches go on."""

import os
import sys
from types import TracebackType
from typing import Self

from puzzlekit.engines.budget import Budget
from puzzlekit.engines.children import Child, ChildFailed, send
from puzzlekit.engines.compiled.runtime import assemble
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.text import shorten


class Assembler:
    """It starts at once, so that LLVM loads while the text is being written. It ends with the block."""

    def __enter__(self) -> Self:
        libraries = os.path.dirname(os.path.dirname(sys.modules["llvmlite"].__file__ or ""))
        try:
            self._child = Child(["-S", assemble.__file__], {"PYTHONPATH": libraries})
        except ChildFailed as failure:
            raise EngineDeclined(f"LLVM could not be run ({failure})") from None
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._child.close()

    def object_code(self, text: str, budget: Budget) -> bytes:
        send(self._child.process, text.encode(), is_last=True)
        try:
            while (code := self._child.result()) is None:
                budget.sleep(0.005)
                budget.tick()
        except ChildFailed as failure:
            complaint = str(failure).rpartition("Error")[2]
            raise EngineDeclined(f"LLVM failed on its code ({shorten(complaint, 200)})") from None
        return code
