"""Declares kernels, and calls their machine code.

numba compiles each kernel once, in another process (see `build`). Later runs link the stored object code with
llvmlite alone, which takes a tenth of the time that importing numba does.
"""

import ctypes
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, TypeAlias, TypeVar, cast

import numpy as np
from llvmlite import binding
from numpy.typing import NDArray

from puzzlekit.engines.compiled.runtime import kernel_cache
from puzzlekit.engines.compiled.runtime.assemble import host
from puzzlekit.model.errors import InternalError

Array: TypeAlias = NDArray[Any]
Words: TypeAlias = Annotated[Array, np.dtype("uint64")]
Ints: TypeAlias = Annotated[Array, np.dtype("int64")]
Halves: TypeAlias = Annotated[Array, np.dtype("uint32")]
Bytes: TypeAlias = Annotated[Array, np.dtype("uint8")]

U: Any = np.uint64
I: Any = np.int64  # noqa: E741

Function = TypeVar("Function", bound=Callable[..., Any])

ENTRY = "entry"
_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * 3)  # numba's: result, exception, argument


def link(object_code: bytes) -> Any:
    """The result owns the machine code."""
    linker = binding.create_mcjit_compiler(binding.parse_assembly(""), host())
    linker.add_object_file(binding.ObjectFileRef.from_data(object_code))
    linker.finalize_object()
    return linker


class Inlined:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function


class Kernel:
    """Its arguments travel as one row of words: an integer takes one, an array its address and its length."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.family, self.name = function.__module__.split(".")[-2], function.__name__
        self.parameters = [kind for name, kind in function.__annotations__.items() if name != "return"]

    @cached_property
    def _linked(self) -> tuple[Any, Any]:
        linker = link(kernel_cache.object_code(self.family, self.name))
        return _SIGNATURE(linker.get_function_address(ENTRY)), linker

    def __call__(self, *arguments: Any) -> int:
        words = [0, 0]
        _flatten(self.parameters, arguments, words)
        row = (ctypes.c_int64 * len(words))(*words)
        at, (entry, _linker) = ctypes.addressof(row), self._linked  # the linker owns the code
        if entry(at, at + 8, at + 16):
            raise InternalError(f"The kernel {self.name} failed.")
        return int(row[0])


def _flatten(kinds: Any, values: Any, words: list[int]) -> None:
    for kind, value in zip(kinds, values, strict=True):
        if kind is int:
            words.append(int(value))
        elif isinstance(value, tuple):
            _flatten(kind.__annotations__.values(), value, words)
        elif value.dtype != kind.__metadata__[0] or value.ndim != 1 or not value.flags.c_contiguous:
            raise InternalError(f"A kernel was given an array of {value.dtype} in place of {kind.__metadata__[0]}.")
        elif value.size and value.flags.writeable:  # several times quicker than the line below
            words += ctypes.addressof(ctypes.c_char.from_buffer(value)), len(value)
        else:
            words += value.ctypes.data, len(value)


def kernel(function: Function) -> Function:
    """Runs without the GIL, allocates nothing and returns a number. Its annotations give its machine types."""
    return cast(Function, Kernel(function))


def inlined(function: Function) -> Function:
    """A part of kernels, which Python cannot call."""
    return cast(Function, Inlined(function))
