"""Runs Fast Downward's translator. Its licence is the GPL, so it is only ever a separate process."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from puzzlekit.support import children
from puzzlekit.support.errors import LimitReached, Untraceable
from puzzlekit.support.text import plain, shorten

_POLL_SECONDS = 0.003
_POLLS_AN_INSPECTION = 25  # of the child's memory and activity, which would slow it if they share a core
_OUT_OF_MEMORY = 20  # its exit status
_OPTIONS = ("--keep-unimportant-variables", "--keep-no-ops", "--sas-file", "task.sas")
_NO_GROUPS = ("--invariant-generation-max-candidates", "0")
# This is `python -m`, with two savings: no garbage is collected, and no object is freed at the end. The thread ends the
# child if the parent dies.
_LAUNCHER = """
import _thread, gc, os, runpy
_thread.start_new_thread(lambda: (os.read(0, 1), os._exit(1)), ())
gc.disable()
runpy.run_module("fast_downward.translate", run_name="__main__")
os._exit(0)
"""


def translate(
    domain: str, problem: str, tick: Callable[[], None], reserve: Callable[[int], None], *, finds_groups: bool
) -> str:
    """Return the task in the translator's output format. Raises Untraceable.

    `reserve` is called with the bytes that the child uses. It and `tick` raise to stop the work.
    """
    installed_in = _installation_folder()
    try:
        with TemporaryDirectory(prefix="puzzlekit-", ignore_cleanup_errors=True) as name:
            folder = Path(name)
            (folder / "domain.pddl").write_text(domain, "ascii")
            (folder / "problem.pddl").write_text(problem, "ascii")
            status = _run(folder, installed_in, _OPTIONS if finds_groups else _OPTIONS + _NO_GROUPS, tick, reserve)
            if status == 0:
                return (folder / "task.sas").read_text("ascii")
            log = (folder / "log").read_text("ascii", "replace").strip()
    except OSError as error:
        raise Untraceable(f"the translator could not be run ({error.strerror})") from None
    if status == _OUT_OF_MEMORY:
        raise LimitReached("memory")
    last_line = plain(shorten(log.rpartition("\n")[2], 200))
    raise Untraceable(f"the translator ended with the status {status} ({last_line})")


def _installation_folder() -> Path:
    """Find the translator without importing it."""
    package = find_spec("fast_downward")
    module = PathFinder.find_spec("translate", list(package.submodule_search_locations or ())) if package else None
    if module is None or module.origin is None:
        raise Untraceable(
            "Fast Downward's translator is not installed (run: pip install fast-downward.translate; "
            "or, in puzzlekit's clone: pip install '.[pddl]')"
        )
    return Path(module.origin).absolute().parents[2]


def _run(
    folder: Path, installed_in: Path, options: tuple[str, ...], tick: Callable[[], None], reserve: Callable[[int], None]
) -> int:
    """Run the translator in a folder, and return its exit status."""
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(
            # It needs only Python's own library, so -S saves the time of the site's start-up files.
            [sys.executable, "-S", "-P", "-c", _LAUNCHER, "domain.pddl", "problem.pddl", *options],
            env={**os.environ, "PYTHONPATH": str(installed_in), "PYTHONHASHSEED": "0"},
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
        )
    try:
        activity = children.Activity(process.pid)
        for polls in count(1):
            if process.poll() is not None:
                break
            time.sleep(_POLL_SECONDS)
            tick()
            if polls % _POLLS_AN_INSPECTION:
                continue
            reserve(_resident_bytes(process.pid))
            activity.update()
            if fault := activity.fault():
                raise Untraceable(f"the translator {fault}")
        return process.returncode
    finally:
        children.end(process)


def _resident_bytes(pid: int) -> int:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        # A virtual environment on Windows starts Python through a launcher.
        members = [process, *process.children()] if sys.platform == "win32" else [process]
        return sum(member.memory_info().rss for member in members)
    return 0
