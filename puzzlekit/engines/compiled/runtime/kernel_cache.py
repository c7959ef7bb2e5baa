"""The kernels' object code. Each family is compiled when it is first needed, and kept in the user's cache folder."""

import atexit
import marshal
import os
import sys
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from threading import Lock

from puzzlekit.engines import cache as files
from puzzlekit.engines.budget import CLOCK, Budget
from puzzlekit.engines.children import Child, ChildFailed
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.text import shorten

FAMILIES = ("dense", "sparse", "ranked", "guided", "deepening", "filling", "patterns", "disk", "whole")

_SOURCES = Path(__file__).parents[1]
_IDLE_SETTINGS = ("NUMBA_CACHE_DIR", "NUMBA_DISABLE_JIT", "NUMBA_NUM_THREADS")  # they change no machine code here
_POLL_SECONDS = 0.05
_SECONDS_OF_GRACE = 5  # for which a compiler may be idle before the wait counts against the time limit
_loaded: dict[str, dict[str, bytes]] = {}  # by family, then by kernel
_compilers: dict[str, Child] = {}
_lock = Lock()  # threads that need the same family share one compiler


@cache
def _version() -> str:
    """Of the sources, and of the compiler with its settings. It imports nothing heavy."""
    others = ("assemble.py", "build.py", "intrinsics.py", "native.py")
    sources = [*sorted(_SOURCES.rglob("*kernels.py")), *(_SOURCES / "runtime" / name for name in others)]
    if (numba := find_spec("numba")) and numba.origin:
        sources += Path(numba.origin).parent.glob("_version.py")
    settings = [item for item in os.environ.items() if item[0].startswith("NUMBA_") and item[0] not in _IDLE_SETTINGS]
    facts = list(map(Path.read_bytes, sources)), sorted(settings), sys.implementation.cache_tag
    return sha256(repr(facts).encode()).hexdigest()[:16]


def folder() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or files.folder() / "kernels").absolute()


def _path(family: str) -> Path:
    """A home folder may be shared by machines of many kinds."""
    import llvmlite
    from llvmlite import binding

    cpu = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    machine = binding.get_process_triple(), cpu, llvmlite.__version__
    return folder() / f"{family}-{_version()}-{sha256(repr(machine).encode()).hexdigest()[:16]}"


def is_loaded() -> bool:
    return bool(_loaded)


def seems_stored() -> bool:
    """A guess that costs no heavy import."""
    return is_loaded() or any(folder().glob(f"*-{_version()}-*"))


def _start_compiler(family: str) -> Child:
    """A process that compiles one family and stores it. It ends with this one, when its standard input closes."""
    compiler = Child(
        ["-m", f"{__package__}.build", family, str(_path(family))],
        {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "NUMBA_DISABLE_JIT": "0"},
        folder=_SOURCES,  # numba also reads settings from a file in the current folder
    )
    atexit.register(compiler.process.kill)
    return compiler


def _advance(family: str) -> str | None:
    """Takes the next step towards loading a family, with no waiting. Returns news for the user, if there is any."""
    if family in _loaded:
        return None
    if family not in _compilers:
        if stored := files.read(_path(family)):
            _loaded[family] = marshal.loads(stored)
            return None
        _compilers[family] = _start_compiler(family)
        return f"Compiling the {family} search kernels, which are then kept in {folder()}."
    try:
        code = _compilers[family].result()
    except ChildFailed:
        _compilers.pop(family).close()
        raise
    if code is None:
        return None
    _loaded[family] = marshal.loads(code)
    _compilers.pop(family).close()
    if not os.path.exists(_path(family)):
        return "The kernels could not be stored. Set PUZZLEKIT_CACHE to a folder that can be written."
    return None


def load(budget: Budget, *families: str) -> None:
    """Other searches get the time spent waiting for a compiler, which counts against no limit unless it hangs."""
    while missing := [family for family in families if family not in _loaded]:
        for family in missing:
            try:
                with _lock:
                    news = _advance(family)
            except ChildFailed as failure:
                cause = shorten(str(failure).rpartition("\n")[2], 200)
                raise EngineDeclined(f"its kernels, which need numba and 1 GiB to compile, did not ({cause})") from None
            if news:
                budget.say(news, compiling=family not in _loaded)
        budget.remeasure()
        _wait_a_moment(budget, [compiler for family in missing if (compiler := _compilers.get(family))])


def _wait_a_moment(budget: Budget, compilers: list[Child]) -> None:
    if any(compiler.activity.idle_seconds < _SECONDS_OF_GRACE for compiler in compilers):
        with CLOCK.stopped():
            budget.sleep(_POLL_SECONDS)
    elif compilers:
        budget.sleep(_POLL_SECONDS)
        budget.tick()


def object_code(family: str, kernel: str) -> bytes:
    if family not in _loaded:
        load(Budget(), family)
    return _loaded[family][kernel]


def compile_all() -> None:
    """Ahead of time, as before tests or benchmarks."""
    load(Budget(), *FAMILIES)
