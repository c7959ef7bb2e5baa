"""Tells a user's code from a library's, and says which libraries are *pure*.

A pure library computes from its arguments alone, and takes nothing from files, the clock or the environment.
"""

import re
import sys
import sysconfig
from functools import cache
from pathlib import Path

OWN_FOLDER = str(Path(__file__).parents[1])

_PURE = {
    *("abc", "array", "ast", "attr", "attrs", "bisect", "blake2", "builtins", "cmath", "collections", "contextlib"),
    *("copy", "copyreg", "dataclasses", "decimal", "enum", "fractions", "functools", "graphlib", "hashlib", "heapq"),
    *("itertools", "json", "logging", "math", "numbers", "operator", "puzzlekit", "random", "re", "statistics"),
    *("string", "struct", "textwrap", "types", "typing", "unicodedata", "warnings"),
}
_PURE_BUT_FOR_READERS = {"networkx", "numpy", "sympy"}
# The members of those three libraries that read files.
_READERS = re.compile(r"load.*|read.*|open.*|fromfile|fromregex|genfromtxt|memmap|DataSource")
_IMPURE_BUILTINS = {"__import__", "breakpoint", "eval", "exec", "globals", "input"}
_HARMLESS = {  # members of impure libraries that have effects, but whose results cannot change a puzzle's moves
    "os": {"_exit", "getpid", "kill"},
    "posix": {"_exit", "getpid", "kill"},
    "signal": {"SIGINT", "SIGKILL", "SIGTERM"},
    "sys": {"exit", "maxsize", "setrecursionlimit", "stderr", "stdout"},
    "time": {"sleep"},
}


@cache
def library_folders() -> tuple[str, ...]:
    """The folders that hold puzzlekit, the standard library and installed packages."""
    import site

    folders = [*map(sysconfig.get_path, ("stdlib", "platstdlib", "purelib", "platlib")), *site.getsitepackages()]
    return (OWN_FOLDER, site.getusersitepackages(), *folders)


def is_users(module: str | None) -> bool:
    """Whether the user wrote a module: it is not Python's, not installed, and not part of puzzlekit."""
    found = sys.modules.get(module or "")
    if found is None or module == "__main__":  # a class that was sent to a worker comes without its module
        return module is not None
    file = getattr(found, "__file__", None)
    return isinstance(file, str) and not file.startswith(library_folders())


def package_of(module: str) -> str:
    """The top-level package. A C module such as `_heapq` counts as its public twin, `heapq`."""
    return module.partition(".")[0].lstrip("_").removesuffix("_abc")


def is_pure_library(module: str) -> bool:
    return package_of(module) in _PURE | _PURE_BUT_FOR_READERS


def is_library(module: str) -> bool:
    """Whether the module is Python's, ours or a pure library's. The catalogue counts as a user's code."""
    is_known = is_pure_library(module) or module.partition(".")[0] in sys.stdlib_module_names
    return is_known and not module.startswith("puzzlekit.puzzles")


def is_pure(module: str, name: str) -> bool:
    """Whether this member of a library is known to take nothing from files, the clock or the environment."""
    package = package_of(module)
    if package in _PURE_BUT_FOR_READERS:
        return not _READERS.fullmatch(name)
    if package == "builtins":
        return name not in _IMPURE_BUILTINS
    return package in _PURE or name in _HARMLESS.get(package, ())


def release_of(module: str) -> str:
    """The version of numpy, networkx or sympy, whose results may change with it. It is empty for other libraries."""
    package = package_of(module)
    return str(getattr(sys.modules.get(package), "__version__", "")) if package in _PURE_BUT_FOR_READERS else ""
