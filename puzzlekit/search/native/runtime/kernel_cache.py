"""Provides the kernels' object code.

A family is the kernels of one package. Each family is compiled when it is first needed, by `build` in another process,
and is then kept as one file in the user's cache folder.
"""

import atexit
import marshal
import os
import sys
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from threading import Lock

from puzzlekit.storage import cache as files
from puzzlekit.support.compiler_process import CompilerProcess
from puzzlekit.support.errors import EngineDeclined
from puzzlekit.support.limits import machine
from puzzlekit.support.limits.budget import Budget

# Each family's package, within `search/native`. The family has the kernels of all the package's `*kernels.py`.
FAMILIES = {
    "dense": "stores.dense",
    "sparse": "stores.sparse",
    "ranked": "stores.ranked",
    "heuristic": "heuristic",
    "facts": "facts",
    "partitioning": "partitioning",
    "checksum": "pattern_databases",
    "pattern-building": "pattern_databases.builders",
    "pattern-cost": "pattern_databases.builders.costs",
    "piece": "algorithms.piece_idastar",
    "piece-cost": "algorithms.piece_idastar.costs",
    "enumeration": "algorithms.enumeration",
    "quick": "algorithms.quick",
    "groups": "algorithms.groups",
    "disk": "external",
}

_SOURCES = Path(__file__).parents[1]
_IRRELEVANT_SETTINGS = ("NUMBA_CACHE_DIR", "NUMBA_DISABLE_JIT", "NUMBA_NUM_THREADS")  # they change no machine code
_loaded: dict[str, dict[str, bytes]] = {}  # by family, then by kernel
_compilers: dict[str, CompilerProcess] = {}
_lock = Lock()  # threads that need the same family share one compiler


@cache
def _version() -> str:
    """Returns a hash of the kernels' sources, and of numba's version and settings. It imports nothing heavy."""
    sources = sorted(_SOURCES.rglob("*kernels.py"))
    sources += [_SOURCES / "runtime" / name for name in ("build.py", "intrinsics.py", "native.py")]
    if (assemble := find_spec("puzzlekit.jit.driver.assemble")) and assemble.origin:
        sources.append(Path(assemble.origin))
    if (numba := find_spec("numba")) and numba.origin:
        sources += Path(numba.origin).parent.glob("_version.py")
    settings = [
        (name, value)
        for name, value in os.environ.items()
        if name.startswith("NUMBA_") and name not in _IRRELEVANT_SETTINGS
    ]
    facts = list(map(Path.read_bytes, sources)), sorted(settings), sys.implementation.cache_tag
    return sha256(repr(facts).encode()).hexdigest()[:16]


def package_of(family: str) -> str:
    return f"puzzlekit.search.native.{FAMILIES[family]}"


def family_of(module: str) -> str:
    """The family of a kernel that this module defines."""
    package = module.rpartition(".")[0]
    return next(family for family in FAMILIES if package_of(family) == package)


def folder() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or files.folder() / "kernels").absolute()


def _path(family: str) -> Path:
    """Returns the family's cache file. Its name covers the processor, as unlike machines may share a home folder."""
    import llvmlite
    from llvmlite import binding

    cpu = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    target = binding.get_process_triple(), cpu, llvmlite.__version__
    return folder() / f"{family}-{_version()}-{sha256(repr(target).encode()).hexdigest()[:16]}"


def is_loaded() -> bool:
    """Whether this process has loaded any family yet."""
    return bool(_loaded)


def seems_stored(family: str | None = None) -> bool:
    """Guesses whether this family or any is cached, without the import of llvmlite that `_path` needs."""
    has_loaded = family in _loaded if family else is_loaded()
    return has_loaded or any(folder().glob(f"{family or '*'}-{_version()}-*"))


def _start_compiler(family: str) -> CompilerProcess:
    """Starts a process that compiles and caches one family. It exits when this process does."""
    compiler = CompilerProcess(
        ["-m", f"{__package__}.build", family, str(_path(family))],
        {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "NUMBA_DISABLE_JIT": "0"},
        "its kernels failed to compile, which takes numba and 1 GiB of memory",
        folder=_SOURCES,  # numba also reads settings from a file in the current folder
    )
    atexit.register(compiler.process.kill)
    return compiler


def load(budget: Budget, *families: str) -> None:
    """Loads these families, and compiles those that are not cached, as many at a time as there are cores.

    While it waits for a compiler, other fibers run. The wait counts against no time limit, unless the compiler hangs.
    """
    running: list[tuple[str, CompilerProcess]] = []
    for family in [family for family in families if family not in _loaded]:
        if running and len(running) >= machine.cores():  # so that a run that is cut short still leaves some cached
            _finish_compiling(*running.pop(0), budget)
        if compiler := _read_or_compile(family, budget):
            running.append((family, compiler))
        budget.remeasure()  # loading has changed how much memory is free
    for family, compiler in running:
        _finish_compiling(family, compiler, budget)
        budget.remeasure()


def _read_or_compile(family: str, budget: Budget) -> CompilerProcess | None:
    """Loads a family from the cache. If it is not there, returns the process that is compiling it."""
    with _lock:
        if family in _loaded or family in _compilers:
            return _compilers.get(family)
        if stored := files.read(_path(family)):
            _loaded[family] = marshal.loads(stored)
            return None
        compiler = _compilers[family] = _start_compiler(family)
    budget.say(f"Compiling the {family} search kernels, which are then kept in {folder()}.", compiling=True)
    return compiler


def _finish_compiling(family: str, compiler: CompilerProcess, budget: Budget) -> None:
    try:
        _loaded[family] = marshal.loads(compiler.wait(budget, stops_clock=True))
    except EngineDeclined:
        with _lock:
            if _compilers.get(family) is compiler:
                del _compilers[family]  # so that a later call tries again
        raise
    with _lock:
        is_first_to_finish = _compilers.pop(family, None) is not None
    if is_first_to_finish and not os.path.exists(_path(family)):
        variable = "NUMBA_CACHE_DIR" if os.environ.get("NUMBA_CACHE_DIR") else "PUZZLEKIT_CACHE"
        budget.say(f"The kernels could not be stored. Set {variable} to a folder that can be written.")


def object_code(family: str, kernel: str) -> bytes:
    if family not in _loaded:
        load(Budget(), family)
    return _loaded[family][kernel]


def compile_all() -> None:
    """Compiles every family ahead of time, as before tests or benchmarks."""
    load(Budget(), *FAMILIES)
