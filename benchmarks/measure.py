"""Runs one process under time and memory caps, and prints rows of a Markdown table. Linux only."""

import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from puzzlekit.search.native.runtime import kernel_cache

HERE = Path(__file__).parent
MIB, GIB = 1 << 20, 1 << 30
UNUSUAL = ("PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE")  # settings that slow every Python process
sys.set_int_max_str_digits(0)
os.environ["NUMBA_CACHE_DIR"] = str(kernel_cache.folder())  # so that a run with its own cache has the kernels


class Run(NamedTuple):
    seconds: float
    peak: int  # resident bytes
    status: int
    out: str  # the first mebibyte
    err: str
    cpu: float = 0  # seconds, of all its threads

    @property
    def json(self) -> Any:
        return json.loads(self.out)


def run(words: Sequence[object], *, seconds: float = 600, memory: int = 8 * GIB, **environment: str) -> Run:
    """The whole process, with its output drained through a pipe."""
    with tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        child = subprocess.Popen(
            list(map(str, words)),
            stdout=subprocess.PIPE,
            stderr=errors,
            start_new_session=True,  # so that a planner's own children end with it
            env={key: value for key, value in os.environ.items() if key not in UNUSUAL} | environment,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (memory, memory)),
        )
        timer = threading.Timer(seconds, os.killpg, [child.pid, signal.SIGKILL])
        timer.start()
        assert child.stdout is not None
        out = child.stdout.read(MIB)
        while child.stdout.read(MIB):
            pass
        _, status, usage = os.wait4(child.pid, 0)
        timer.cancel()
        child.returncode = os.waitstatus_to_exitcode(status)
        took = time.perf_counter() - began
        errors.seek(0)
        return Run(
            took, usage.ru_maxrss * 1024, child.returncode, out.decode(), errors.read(), usage.ru_utime + usage.ru_stime
        )


def ours(line: str, expected: dict[str, Any] | None = None, status: int = 0, **options: Any) -> Run:
    """A puzzlekit command. A figure counts only if its answer is the expected one."""
    words = line.replace("USER:", f"{HERE / 'user_puzzles.py'}:").split() + ["--json"] * (expected is not None)
    result = run([sys.executable, "-m", "puzzlekit", *words], **options)
    if result.status != status or any(result.json[key] != value for key, value in (expected or {}).items()):
        raise SystemExit(f"{line} went wrong: {result.out[:500]} {result.err}")
    return result


def in_turn(*contenders: Callable[[], Run], rounds: int = 3) -> list[list[Run]]:
    """Each contender's runs, taken alternately so that all meet the same noise."""
    laps = [[contender() for contender in contenders] for _ in range(rounds)]
    return [list(runs) for runs in zip(*laps, strict=True)]


def whole(runs: Sequence[Run]) -> float:
    return median(one.seconds for one in runs)


def search(runs: Sequence[Run]) -> float:
    return float(median(one.json["seconds"] for one in runs))


def header() -> None:
    print("| work | measured | target | met |\n|---|---|---|---|", flush=True)


def row(work: str, measured: str, target: str, met: bool) -> None:
    print(f"| {work} | {measured} | {target} | {('yes' if met else '**no**') if target else ''} |", flush=True)


def within(line: str, expected: dict[str, Any] | None, seconds: float, memory: int | None = None) -> None:
    """A row for a command with a time target, and perhaps a memory target."""
    (runs,) = in_turn(lambda: ours(line, expected, seconds=4 * seconds + 60), rounds=3 if seconds < 20 else 1)
    peak = max(one.peak for one in runs)
    target = f"{seconds:g} s" + (f", {memory / GIB:g} GiB" if memory else "")
    met = whole(runs) <= seconds and peak <= (memory or peak)
    row(f"`{line.replace('USER:', '')}`", f"{whole(runs):.2f} s, {peak // MIB} MiB", target, met)


def main(sections: Sequence[Callable[[], None]]) -> None:
    """Run the sections named on the command line, or all."""
    kernel_cache.compile_all()  # so that no row pays for compiling
    header()
    named = [section for section in sections if section.__name__ in sys.argv]
    for section in named or sections:
        section()
