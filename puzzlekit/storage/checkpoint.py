"""Saves an exploration between its layers, so that it can go on after a kill.

The folder holds one file, which is replaced atomically: a header of one line of JSON, the search's own bytes, and a
SHA-256 of both. The *form* of a search says what those bytes are: "dense", "sparse" or "ranked" for the codes of a rule
set, "own code" for packed states, "python" for pickled states, and "complete" for a finished search, which has none.
"""

import json
import os
import shutil
from collections.abc import Callable, Sequence
from decimal import Decimal
from hashlib import sha256
from pathlib import Path
from time import perf_counter
from typing import Any, Protocol, TypeAlias

from puzzlekit.support.errors import UsageError
from puzzlekit.support.files import write_atomically
from puzzlekit.support.search_statistics import Statistics
from puzzlekit.support.text import printable
from puzzlekit.support.version import VERSION as RELEASE

FORMAT, VERSION = "puzzlekit checkpoint", 3
OWN_CODE = "own code"
_FILE = "checkpoint"
_RESTARTED_FILE = "checkpoint-restarted"  # takes the place of a file that has been set aside
LEAST_SECONDS = 0.25  # before the first save. Later saves are at least four times as far apart.
_WORK_TO_SAVING = 10  # so that saving takes about a tenth of the time at most
_SPAN_SECONDS = 0.05  # for which a search should run between two looks at the clock
_LONGEST_SPAN = 1 << 20  # layers
_LONGEST_HEADER = 1 << 28
_BLOCK_BYTES = 1 << 22
_DIGEST_BYTES = sha256().digest_size
_COUNTS = "states", "radius", "expanded"  # which are saved as texts, as they may have too many digits for JSON

Fill: TypeAlias = Callable[[memoryview], object]


class Resumable(Protocol):
    """A breadth-first search that a checkpoint can run, save and restore."""

    statistics: Statistics

    @property
    def exhausted(self) -> bool: ...

    @property
    def run(self) -> Callable[[int], Any]:
        """Finishes the layers up to a depth. Any result but None ends the search."""

    def snapshot(self) -> tuple[dict[str, Any], Sequence[memoryview | bytes]]:
        """The facts that go in the header, and the bytes that follow it."""

    def restore(self, facts: dict[str, Any], fill: Fill) -> None:
        """`fill` reads the snapshot's next bytes into a buffer."""


class Checkpoint:
    """The checkpoint in a folder. Raises UsageError if its file is damaged, or is from a newer release.

    Attributes:
        header: that of the last save. It is empty if there has been none.
        owner: the record of the puzzle, which must be set before a save.
    """

    def __init__(self, folder: "str | os.PathLike[str]") -> None:
        self.owner: dict[str, Any] = {}
        try:
            Path(folder).mkdir(parents=True, exist_ok=True)
            restarted = Path(folder, _RESTARTED_FILE)
            self.file = restarted if restarted.exists() else Path(folder, _FILE)
            self.header = self._read_header() if self.file.exists() else {}
        except OSError as error:
            raise UsageError(f"Cannot keep a checkpoint in {os.fspath(folder)}: {error.strerror}.") from None
        for unfinished in Path(folder).glob(".writing-*"):
            shutil.rmtree(unfinished, ignore_errors=True)

    @property
    def form(self) -> str | None:
        """The form of the saved search. None if nothing is saved."""
        return self.header.get("form")

    @property
    def statistics(self) -> Statistics:
        """The progress of the saved search."""
        states, radius, expanded = (int(Decimal(self.header[key])) for key in _COUNTS)
        layers = None if self.header["layers"] is None else list(self.header["layers"])
        return Statistics(states=states, radius=radius, expanded=expanded, layers=layers)

    def set_aside(self) -> None:
        """Leave the saved search as it is, and save in another file from here on."""
        self.file = self.file.with_name(_RESTARTED_FILE)
        self.header = {}

    def refusal(self, problem: str) -> UsageError:
        return UsageError(f"{self.file} {problem}. It was left as it is; name another folder, or delete it.")

    def _read_header(self) -> dict[str, Any]:
        """Also checks the digest of the whole file."""
        with self.file.open("rb") as file:
            line = file.readline(_LONGEST_HEADER)
            try:
                header = dict(json.loads(line))
            except (ValueError, TypeError, RecursionError):
                header = {}
            if header.get("format") != FORMAT:
                raise self.refusal("is not a checkpoint, or is damaged")
            if header.get("version") not in range(1, VERSION + 1):
                raise self.refusal("is from a newer puzzlekit")
            digest = sha256(line)
            left = self.file.stat().st_size - len(line) - _DIGEST_BYTES
            while left > 0 and (block := file.read(min(left, _BLOCK_BYTES))):
                digest.update(block)
                left -= len(block)
            if file.read() != digest.digest():
                raise self.refusal("is damaged")
        return header

    def save(
        self, form: str, method: tuple[Any, Any], statistics: Statistics, facts: Any = None, parts: Sequence[Any] = ()
    ) -> None:
        """`method` is the engine and the algorithm. `facts` and `parts` are the search's snapshot."""
        engine, algorithm = method
        header = {
            "format": FORMAT,
            "version": VERSION,
            "release": RELEASE,
            "form": form,
            "engine": engine,
            "algorithm": algorithm,
            **{key: str(printable(getattr(statistics, key))) for key in _COUNTS},
            "layers": statistics.layers,
            "owner": self.owner,
            "facts": facts,
        }
        line = json.dumps(header).encode() + b"\n"
        digest = sha256(line)
        for part in parts:
            digest.update(part)
        write_atomically(self.file, line, *parts, digest.digest())
        self.header = json.loads(line)

    def layout_bytes(self) -> bytes | None:
        """The pickled layout with which a search in the form "own code" begins. None for any other form."""
        if self.form != OWN_CODE:
            return None
        with self.file.open("rb") as file:
            file.readline()
            return file.read(self.header["facts"]["layout_bytes"])

    def drive(self, search: Resumable, form: str, engine: str, horizon: int, *, resumes: bool = True) -> Any:
        """Run a search to its end or to the horizon, with saves. Returns the result of its `run` that ended it, if any.

        The search goes on from the last save if that has the same form, unless `resumes` is false.
        """
        if self.form == form and resumes:
            self._restore(search)
        # A search that began again must not replace a saved one that got further.
        saved_depth = self.statistics.radius if self.form else -1
        span = 1  # layers to run at once
        due = perf_counter() + LEAST_SECONDS
        while not search.exhausted:
            began = perf_counter()
            hit = search.run(min(search.statistics.radius + span, horizon))
            if hit is not None:
                return hit
            now = perf_counter()
            was_quick = now - began < _SPAN_SECONDS / 2
            span = min(2 * span, _LONGEST_SPAN) if was_quick else max(span // 4, 1)
            has_arrived = search.statistics.radius >= horizon
            if (now >= due or has_arrived) and not search.exhausted and search.statistics.radius > saved_depth:
                self.save(form, (engine, "bfs"), search.statistics, *search.snapshot())
                due = perf_counter() + max(LEAST_SECONDS * 4, _WORK_TO_SAVING * (perf_counter() - now))
            if has_arrived:
                break
        return None

    def _restore(self, search: Resumable) -> None:
        saved = self.statistics
        for name in *_COUNTS, "layers":
            setattr(search.statistics, name, getattr(saved, name))
        with self.file.open("rb") as file:
            file.readline()
            search.restore(self.header["facts"], file.readinto)
