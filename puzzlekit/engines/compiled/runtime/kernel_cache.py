"""The kernels' object code. Each family is compiled when it is first needed, and kept in the user's cache folder."""

import atexit
import marshal
import os
import sys
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

from puzzlekit.engines import cache as files
from puzzlekit.engines.budget import CLOCK, Budget
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.text import shorten

FAMILIES = ("dense", "sparse", "ranked", "guided", "deepening", "filling", "disk", "whole")

_SOURCES = Path(__file__).parents[1]
_IDLE_SETTINGS = ("NUMBA_CACHE_DIR", "NUMBA_DISABLE_JIT", "NUMBA_NUM_THREADS")  # they change no machine code here
_loaded: dict[str, dict[str, bytes]] = {}  # by family, then by kernel
_compilers: dict[str, "_Compiler"] = {}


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


class _Compiler:
    """A process that compiles one family and stores it. It ends with this one, when its standard input closes."""

    def __init__(self, family: str) -> None:
        import subprocess
        from tempfile import TemporaryFile

        self._code, self._complaints = TemporaryFile(), TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.build", family, str(_path(family))],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "NUMBA_DISABLE_JIT": "0"},
            cwd=_SOURCES,  # numba also reads settings from a file in the current folder
            stdin=subprocess.PIPE,
            stdout=self._code,
            stderr=self._complaints,
        )
        atexit.register(self.process.kill)

    def result(self) -> bytes:
        with self.process, self._code, self._complaints:
            self._code.seek(0)
            self._complaints.seek(0)
            if not self.process.returncode:
                return self._code.read()
            complaint = self._complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
        cause = shorten(complaint, 200) or f"exit status {self.process.returncode}"
        raise EngineDeclined(f"its kernels, which need numba and 1 GiB to compile, did not ({cause})")


def load(budget: Budget, *families: str) -> None:
    """Other tries get the time that this spends waiting for a compiler, and it counts against no limit."""
    for family in families:
        if family not in _loaded and (stored := files.read(_path(family))):
            _loaded[family] = marshal.loads(stored)
            budget.remeasure()
        elif family not in _loaded and (family not in _compilers or _compilers[family].process.poll()):
            _compilers[family] = _Compiler(family)
            budget.say(f"Compiling the {family} search kernels, which are then kept in {folder()}.", compiling=True)
    for family in families:
        while family not in _loaded:
            if family not in _compilers:
                raise EngineDeclined("its kernels did not compile")
            if _compilers[family].process.poll() is None:
                with CLOCK.stopped():
                    budget.sleep(0.05)
                continue
            _loaded[family] = marshal.loads(_compilers.pop(family).result())
            budget.remeasure()
            if not os.path.exists(_path(family)):
                budget.say("The kernels could not be stored. Set PUZZLEKIT_CACHE to a folder that can be written.")


def object_code(family: str, kernel: str) -> bytes:
    if family not in _loaded:
        load(Budget(), family)
    return _loaded[family][kernel]


def compile_all() -> None:
    """Ahead of time, as before tests or benchmarks."""
    load(Budget(), *FAMILIES)
