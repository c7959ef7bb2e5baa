"""Turns the LLVM IR of a puzzle's class into object code, in another process, while other searches go on.

Object code is stored under a hash of the IR, of LLVM's version and of the processor, so it is never out of date.

If the environment variable PUZZLEKIT_DUMP_LLVM names a folder, each module is also written there, as it was generated
(`001-Hanoi.generated.ll`) and as LLVM optimised it (`001-Hanoi.optimised.ll`). No stored code is used then.
"""

import marshal
import os
import re
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Protocol, Self

import llvmlite
from llvmlite import binding

from puzzlekit.jit.driver import assemble
from puzzlekit.support import children
from puzzlekit.support.compiler_process import CompilerProcess
from puzzlekit.support.errors import UsageError
from puzzlekit.support.limits.budget import Budget

_DUMP_VARIABLE = "PUZZLEKIT_DUMP_LLVM"
_QUICKLY_OPTIMISED = 2000  # lines of IR, which take about a third of a second
_LONGEST_NAME = 50  # characters of the class's name in the name of a dump


class CodeStore(Protocol):
    """Keeps object code between processes. It may lose any of it."""

    def has_any(self, source_hash: str) -> bool: ...

    def read(self, source_hash: str, contents_hash: str) -> bytes | None: ...

    def write(self, source_hash: str, contents_hash: str, code: bytes) -> None: ...


def is_dumping() -> bool:
    return bool(os.environ.get(_DUMP_VARIABLE))


class Assembler:
    """A context manager that compiles one module.

    `source` stands for the Python code. If the store has nothing for it, LLVM is sure to be needed, so its process
    starts on entry, and loads while the IR is written.
    """

    def __init__(self, class_name: str, store: CodeStore | None = None, source: bytes = b"") -> None:
        self._class_name = class_name
        self._store = None if is_dumping() else store
        self._source_hash = sha256(source).hexdigest()
        self._contents_hash = ""
        self._llvm: CompilerProcess | None = None

    def __enter__(self) -> Self:
        if not (self._store and self._store.has_any(self._source_hash)):
            self._llvm = _start_llvm()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._llvm:
            self._llvm.close()

    def object_code(self, text: str, budget: Budget, *, is_draft: bool = False) -> bytes:
        if stored := self._stored(text, is_draft=is_draft):
            return stored
        self.begin(text, is_draft=is_draft)
        return self.finish(budget)

    def is_slow_on(self, text: str) -> bool:
        """Whether optimised code would take so long that the search should begin on a draft."""
        return text.count("\n") > _QUICKLY_OPTIMISED and not self._stored(text, is_draft=False)

    def _stored(self, text: str, *, is_draft: bool) -> bytes | None:
        return self._store.read(self._source_hash, _hash_of(text, is_draft)) if self._store else None

    def begin(self, text: str, *, is_draft: bool = False) -> None:
        self._llvm = self._llvm or _start_llvm()
        self._contents_hash = _hash_of(text, is_draft)
        optimised_path = _dump(Path(os.environ[_DUMP_VARIABLE]), self._class_name, text) if is_dumping() else None
        children.send(self._llvm.process, marshal.dumps((text, optimised_path, is_draft)), is_last=True)

    @property
    def has_ended(self) -> bool:
        return self._llvm is not None and self._llvm.process.poll() is not None

    def finish(self, budget: Budget) -> bytes:
        """Wait for the code that `begin` asked for, and store it."""
        assert self._llvm
        code = self._llvm.wait(budget)
        if self._store:
            self._store.write(self._source_hash, self._contents_hash, code)
        return code


def _hash_of(text: str, is_draft: bool) -> str:
    return sha256(_toolchain() + bytes([is_draft]) + text.encode()).hexdigest()


def _start_llvm() -> CompilerProcess:
    libraries = str(Path(llvmlite.__file__).parents[1])  # -S starts quickly, but leaves site-packages off the path
    return CompilerProcess(["-S", assemble.__file__], {"PYTHONPATH": libraries}, "LLVM failed on its code")


@cache
def _toolchain() -> bytes:
    """Returns all that determines a module's object code, besides its IR."""
    processor = binding.get_process_triple(), binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    facts = llvmlite.__version__, binding.llvm_version_info, processor, Path(assemble.__file__).read_bytes()
    return sha256(repr(facts).encode()).digest()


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
