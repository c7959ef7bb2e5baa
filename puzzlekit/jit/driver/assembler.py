"""Turns the LLVM IR of a puzzle's class into object code, in another process, while other searches go on.

If the environment variable PUZZLEKIT_DUMP_LLVM names a folder, each module is also written there, as it was generated
(`001-Hanoi.generated.ll`) and as LLVM optimised it (`001-Hanoi.optimised.ll`).
"""

import marshal
import os
import re
from pathlib import Path
from typing import Self

import llvmlite

from puzzlekit.jit.driver import assemble
from puzzlekit.support import children
from puzzlekit.support.compiler_process import CompilerProcess
from puzzlekit.support.errors import UsageError
from puzzlekit.support.limits.budget import Budget

_DUMP_VARIABLE = "PUZZLEKIT_DUMP_LLVM"
_LONGEST_NAME = 50  # characters of the class's name in the name of a dump


class Assembler:
    """A context manager that compiles one module. LLVM's process starts on entry, and loads while the IR is written."""

    def __init__(self, class_name: str) -> None:
        self._class_name = class_name

    def __enter__(self) -> Self:
        libraries = str(Path(llvmlite.__file__).parents[1])  # -S starts quickly, but leaves site-packages off the path
        self._llvm = CompilerProcess(["-S", assemble.__file__], {"PYTHONPATH": libraries}, "LLVM failed on its code")
        return self

    def __exit__(self, *_: object) -> None:
        self._llvm.close()

    def object_code(self, text: str, budget: Budget) -> bytes:
        folder = os.environ.get(_DUMP_VARIABLE)
        optimised_path = _dump(Path(folder), self._class_name, text) if folder else None
        children.send(self._llvm.process, marshal.dumps((text, optimised_path)), is_last=True)
        return self._llvm.wait(budget)


def _dump(folder: Path, class_name: str, text: str) -> str:
    """Writes a generated module under the folder's next number, and returns the path for the optimised module."""
    name = re.sub(r"\W", "_", class_name)[:_LONGEST_NAME]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        while True:
            numbers = [int(match[1]) for file in os.listdir(folder) if (match := re.fullmatch(r"(\d+)-.*\.ll", file))]
            stem = folder / f"{max(numbers, default=0) + 1:03}-{name}"
            try:
                with open(f"{stem}.generated.ll", "x", encoding="utf-8") as dump:
                    dump.write(text)
            except FileExistsError:  # another process or thread took that number
                continue
            return f"{stem}.optimised.ll"
    except OSError as error:
        raise UsageError(
            f"Cannot write to {folder}: {error.strerror}. Set {_DUMP_VARIABLE} to a folder that can be written to."
        ) from None
