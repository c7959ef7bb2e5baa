"""Saves an exploration at layer boundaries, so that it can go on after a kill.

The folder holds one file, replaced atomically: a line of JSON, the search's own bytes, and a SHA-256 of both. If that
file is a search that an earlier release may have got wrong, a second file holds the search that started again.
"""

import json
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from decimal import Decimal
from hashlib import sha256
from pathlib import Path
from time import perf_counter
from typing import Any, Protocol, TypeAlias

from puzzlekit import compiler
from puzzlekit.engines.fingerprint import Fingerprint
from puzzlekit.engines.statistics import Statistics
from puzzlekit.model.errors import UsageError
from puzzlekit.model.files import write_atomically
from puzzlekit.model.text import printable
from puzzlekit.model.version import VERSION as RELEASE

FORMAT, VERSION = "puzzlekit checkpoint", 2
OWN_CODE = "own code"  # the form that version 2 added. The others are still written as version 1.
_FILE, _RESTARTED_FILE = "checkpoint", "checkpoint-restarted"
LEAST_SECONDS = 0.25  # between saves
_WORK_TO_SAVING = 10  # so that saving takes about a tenth of the time at most
_SPAN_SECONDS = 0.05
_LONGEST_HEADER = 1 << 26
_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"

Fill: TypeAlias = Callable[[memoryview], object]


class Resumable(Protocol):
    statistics: Statistics

    @property
    def exhausted(self) -> bool: ...

    @property
    def run(self) -> Callable[[int], Any]:
        """Finishes the layers up to a depth. Anything but None ends the search."""

    def snapshot(self) -> tuple[dict[str, Any], Sequence[memoryview | bytes]]: ...

    def restore(self, facts: dict[str, Any], fill: Fill) -> None:
        """`fill` reads the snapshot's next bytes into a buffer."""


class Unconfirmed(Exception):
    """A saved search could not be told from one of another puzzle. The message says why, and what to do."""


class Checkpoint:
    """It must be given the puzzle's fingerprint, by `claim`, before it is used."""

    def __init__(self, folder: "str | os.PathLike[str]") -> None:
        self._fingerprint = ""
        try:
            Path(folder).mkdir(parents=True, exist_ok=True)
            self._file = Path(folder, _RESTARTED_FILE if Path(folder, _RESTARTED_FILE).exists() else _FILE)
            self.header = self._read_header() if self._file.exists() else {}
        except OSError as error:
            raise UsageError(f"Cannot keep a checkpoint in {os.fspath(folder)}: {error.strerror}.") from None
        for unfinished in Path(folder).glob(".writing-*"):
            shutil.rmtree(unfinished, ignore_errors=True)

    @property
    def tracer_edition(self) -> int:
        """A search goes on with its rules written just as they were when it began."""
        return int(self.header.get("tracer", 1)) if self.header else compiler.EDITION

    @property
    def form(self) -> str | None:
        """Of the saved search; "complete" for one that needs no more work."""
        return self.header.get("form")

    @property
    def is_from_faulty_compiler(self) -> bool:
        """Whether a release before 0.3, which did not record itself, saved it from a search in machine code."""
        return self.header.get("engine") == "compiled" and "release" not in self.header

    def start_again(self) -> tuple[Path, Path]:
        """Leave the saved search as it is, and save in another file from now on. Returns both files."""
        kept = self._file
        self._file = kept.with_name(_RESTARTED_FILE)
        self.header = {}
        return kept, self._file

    @property
    def statistics(self) -> Statistics:
        saved = self.header
        counts = {key: int(Decimal(saved[key])) for key in ("states", "radius", "expanded")}
        layers = saved["layers"] and list(saved["layers"])
        return Statistics(layers=layers, **counts)  # type: ignore[arg-type]

    def _refusal(self, problem: str) -> UsageError:
        return UsageError(f"{self._file} {problem}. It was left as it is; name another folder, or delete it.")

    def _read_header(self) -> dict[str, Any]:
        with self._file.open("rb") as file:
            digest, left = sha256(line := file.readline(_LONGEST_HEADER)), self._file.stat().st_size - len(line) - 32
            try:
                header = dict(json.loads(line))
            except (ValueError, TypeError, RecursionError):
                header = {}
            if header.get("format") != FORMAT:
                raise self._refusal("is not a checkpoint, or is damaged")
            if header.get("version") not in range(1, VERSION + 1):
                raise self._refusal("is from a newer puzzlekit")
            while left > 0 and (block := file.read(min(left, 1 << 22))):
                digest.update(block)
                left -= len(block)
            if file.read() != digest.digest():
                raise self._refusal("is damaged")
        return header

    def claim(self, fingerprint: Fingerprint) -> None:
        """Raises UsageError if what is saved is another puzzle's, and Unconfirmed if there is no telling."""
        if fingerprint.value is None:
            raise Unconfirmed(f"{fingerprint.obstacle} To keep checkpoints, give it that data as a field or a global.")
        header, self._fingerprint = self.header, fingerprint.value
        if not header or fingerprint.matches(header["fingerprint"]):
            return
        python = header.get("python")  # which release 0.1 did not record
        if python is None and fingerprint.may_match(header["fingerprint"]):
            raise Unconfirmed(
                f"{self._file} is from an earlier puzzlekit, whose fingerprint cannot confirm this puzzle's code. "
                "It was left as it is. To keep checkpoints, name another folder."
            )
        if fingerprint.rests_on_code and python not in (None, _PYTHON):
            raise self._refusal(f"was saved under Python {python} and this is {_PYTHON}, so resume it under {python}")
        unless = ", or from another version of Python" if python is None and fingerprint.rests_on_code else ""
        raise self._refusal(f"is of another puzzle, or of this one before an edit{unless}")

    def save(
        self, form: str, method: tuple[Any, Any], statistics: Statistics, facts: Any = None, parts: Sequence[Any] = ()
    ) -> None:
        """`method` is the engine and the algorithm."""
        header: dict[str, Any] = {"format": FORMAT, "version": VERSION if form == OWN_CODE else 1, "form": form}
        header |= {"fingerprint": self._fingerprint, "python": _PYTHON, "tracer": self.tracer_edition}
        header["release"] = RELEASE
        header |= {key: str(printable(getattr(statistics, key))) for key in ("states", "radius", "expanded")}
        header |= {"engine": method[0], "algorithm": method[1], "layers": statistics.layers, "facts": facts}
        digest = sha256(line := json.dumps(header).encode() + b"\n")
        for part in parts:
            digest.update(part)
        write_atomically(self._file, line, *parts, digest.digest())
        self.header = json.loads(line)

    def first_bytes(self, count: int) -> bytes:
        """Of the search's own."""
        with self._file.open("rb") as file:
            file.readline()
            return file.read(count)

    def drive(self, search: Resumable, form: str, engine: str, horizon: int, *, resumes: bool = True) -> Any:
        """Take the search on from the saved layer to its end or the horizon, and return what its `run` did."""
        if self.form == form and resumes:
            saved = self.statistics
            for name in "states", "radius", "expanded", "layers":
                setattr(search.statistics, name, getattr(saved, name))
            with self._file.open("rb") as file:
                file.readline()
                search.restore(self.header["facts"], file.readinto)
        floor = self.statistics.radius if self.form else -1  # another form must not replace a search that got further
        span, due = 1, perf_counter() + LEAST_SECONDS
        while not search.exhausted:
            began = perf_counter()
            if (hit := search.run(min(search.statistics.radius + span, horizon))) is not None:
                return hit
            now = perf_counter()
            span = min(2 * span, 1 << 20) if now - began < _SPAN_SECONDS / 2 else max(span // 4, 1)
            has_arrived = search.statistics.radius >= horizon
            if (now >= due or has_arrived) and not search.exhausted and search.statistics.radius > floor:
                self.save(form, (engine, "bfs"), search.statistics, *search.snapshot())
                due = perf_counter() + max(LEAST_SECONDS * 4, _WORK_TO_SAVING * (perf_counter() - now))
            if has_arrived:
                break
        return None
