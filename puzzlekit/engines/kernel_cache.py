"""The kernels' object code: compiled the first time that it is needed, then kept on disk."""

import marshal
import os
import sys
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

from puzzlekit.engines import cache as files
from puzzlekit.model.errors import EngineDeclined
from puzzlekit.model.text import shorten

FIRST_RUN = "Compiling the search kernels. This happens once, and takes about 20 seconds."

_SOURCES = Path(__file__).with_name("compiled")
_BATCHES = ("dense_kernels", "informed_kernels", "ranked_kernels"), ("sparse_kernels",)  # of about equal work
_loaded: dict[str, bytes] = {}
_IDLE_SETTINGS = ("NUMBA_CACHE_DIR", "NUMBA_DISABLE_JIT", "NUMBA_NUM_THREADS")  # they change no machine code here


@cache
def _version() -> str:
    """Of the sources, and of the compiler with its settings. It imports nothing heavy."""
    others = ("building.py", "intrinsics.py", "native.py")
    sources = [*sorted(_SOURCES.glob("*_kernels.py")), *(_SOURCES / name for name in others)]
    if (numba := find_spec("numba")) and numba.origin:
        sources += Path(numba.origin).parent.glob("_version.py")
    settings = [item for item in os.environ.items() if item[0].startswith("NUMBA_") and item[0] not in _IDLE_SETTINGS]
    facts = list(map(Path.read_bytes, sources)), sorted(settings), sys.implementation.cache_tag
    return sha256(repr(facts).encode()).hexdigest()[:16]


def _folders() -> list[Path]:
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    return [Path(chosen)] if chosen else [_SOURCES / "__pycache__", files.folder()]


def _paths() -> list[Path]:
    """A home folder may be shared by machines of many kinds."""
    import llvmlite
    from llvmlite import binding

    cpu = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    machine = binding.get_process_triple(), cpu, llvmlite.__version__
    return [folder / f"kernels-{_version()}-{sha256(repr(machine).encode()).hexdigest()[:16]}" for folder in _folders()]


def seems_ready() -> bool:
    """A guess that costs no imports."""
    return bool(_loaded) or any(any(folder.glob(f"kernels-{_version()}-*")) for folder in _folders())


def object_code(say: Callable[[str], object] = lambda message: None) -> dict[str, bytes]:
    """By the name of the kernel."""
    if not _loaded:
        if stored := next(filter(None, map(files.read, _paths())), None):
            _loaded.update(marshal.loads(stored))
        else:
            say(FIRST_RUN)
            _loaded.update(_compile())
            if not files.write(_paths(), marshal.dumps(_loaded)):
                say("They could not be stored. Set PUZZLEKIT_CACHE to a folder that can be written.")
    return _loaded


def _compile() -> dict[str, bytes]:
    import subprocess
    from contextlib import ExitStack
    from tempfile import TemporaryDirectory

    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "NUMBA_DISABLE_JIT": "0"}
    with TemporaryDirectory() as folder, ExitStack() as stack:
        compilers = []
        for batch in _BATCHES:
            words = [sys.executable, "-P", "-m", "puzzlekit.engines.compiled.building", folder, *batch]
            # In an empty folder, as numba also reads settings from a file in the current one.
            process = subprocess.Popen(words, env=environment, cwd=folder, stderr=subprocess.PIPE)
            compilers.append(stack.enter_context(process))
            stack.callback(compilers[-1].kill)
        for compiler in compilers:
            complaint = compiler.communicate()[1].decode(errors="replace").strip()
            if compiler.returncode:
                cause = shorten(complaint.rpartition("\n")[2], 200) or f"exit status {compiler.returncode}"
                raise EngineDeclined(f"The compiled engine needs numba and 1 GiB to build its kernels: {cause}.")
        return {file.name: file.read_bytes() for file in Path(folder).iterdir()}
