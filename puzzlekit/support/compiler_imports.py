"""Imports the compiler and its libraries without getting in the way of a search that is running."""

import os
import sys
from importlib import import_module

from puzzlekit.support.limits.budget import Budget

_COMPILER_MODULES = (
    "llvmlite.binding",
    "puzzlekit.jit.lowering.builder",
    "puzzlekit.jit.frontend.entry_points",
    "puzzlekit.jit.driver.fallback",
    "puzzlekit.search.native.spaces.space",
)
_BLAS_PATIENCE = "OPENBLAS_THREAD_TIMEOUT"  # an idle thread spins for 2 to the power of this many cycles


def load_compiler(budget: Budget) -> None:
    """Import the compiler in steps. Nothing can interrupt an import, and another search may answer in the meantime."""
    if "numpy" not in sys.modules:
        _load_numpy()
    for module in _COMPILER_MODULES:
        budget.tick()
        import_module(module)


def _load_numpy() -> None:
    """By default, the threads that its OpenBLAS starts would keep every core busy for a tenth of a second."""
    is_unset = _BLAS_PATIENCE not in os.environ
    os.environ.setdefault(_BLAS_PATIENCE, "20")
    try:
        import_module("numpy")
    finally:
        if is_unset:
            os.environ.pop(_BLAS_PATIENCE, None)
