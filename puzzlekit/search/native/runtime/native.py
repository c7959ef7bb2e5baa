"""Declares kernels, and calls their machine code.

A kernel is an inner loop that is written in numba's subset of Python, and never runs as Python. The kernels of one
package are a family, and are compiled together, once, in another process (see `build`). Later runs link the cached
object code with llvmlite alone, which takes a tenth of the time that importing numba does.
"""

import ctypes
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, TypeAlias, TypeVar, cast

import numpy as np

from puzzlekit.jit.driver.assemble import link
from puzzlekit.search.native.runtime import kernel_cache
from puzzlekit.support.arrays import Array
from puzzlekit.support.errors import InternalError

# The types of a kernel's array parameters. The annotation tells `build` the type of the elements.
Words: TypeAlias = Annotated[Array, np.dtype("uint64")]
Ints: TypeAlias = Annotated[Array, np.dtype("int64")]
Halves: TypeAlias = Annotated[Array, np.dtype("uint32")]
Shorts: TypeAlias = Annotated[Array, np.dtype("uint16")]
Bytes: TypeAlias = Annotated[Array, np.dtype("uint8")]

# Casts for use in kernels, where numba makes a float of any sum of a signed and an unsigned integer.
U: Any = np.uint64
I: Any = np.int64  # noqa: E741

Function = TypeVar("Function", bound=Callable[..., Any])

ENTRY = "entry"  # the name of the function to call in a kernel's object code
# numba's calling convention: pointers to the result, to an exception and to the arguments. It returns 0 on success.
_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)


class Inlined:
    """A function that is compiled into the kernels that call it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function


class Kernel:
    """A kernel that Python can call. Its machine code is loaded at the first call.

    The arguments are passed as one array of 64-bit words. An integer takes one word, an array takes two (its address
    and its length), and a named tuple takes the words of its fields.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.family = kernel_cache.family_of(function.__module__)
        self.name = function.__name__
        self.parameters = [kind for name, kind in function.__annotations__.items() if name != "return"]

    @cached_property
    def _linked(self) -> tuple[Any, Any]:
        linker = link(kernel_cache.object_code(self.family, self.name))
        return _SIGNATURE(linker.get_function_address(ENTRY)), linker

    def __call__(self, *arguments: Any) -> int:
        words = [0, 0]  # room for the result and the exception; the arguments follow
        _flatten(self.parameters, arguments, words)
        row = (ctypes.c_int64 * len(words))(*words)
        address = ctypes.addressof(row)
        entry, _linker = self._linked  # the linker must outlive the call, as it owns the code
        if entry(address, address + 8, address + 16):
            raise InternalError(f"The kernel {self.name} failed.")
        return int(row[0])


def _flatten(kinds: Any, values: Any, words: list[int]) -> None:
    """Appends the arguments to `words`, and checks each array against its parameter's annotation."""
    for kind, value in zip(kinds, values, strict=True):
        if kind is int:
            words.append(int(value))
        elif isinstance(value, tuple):
            _flatten(kind.__annotations__.values(), value, words)
        elif value.dtype != kind.__metadata__[0] or value.ndim != 1 or not value.flags.c_contiguous:
            given = f"{value.dtype}, with shape {value.shape} and strides {value.strides}"
            raise InternalError(f"A kernel needs a flat, contiguous array of {kind.__metadata__[0]}. It got {given}.")
        elif value.size and value.flags.writeable:  # several times quicker than `value.ctypes`
            words += ctypes.addressof(ctypes.c_char.from_buffer(value)), len(value)
        else:
            words += value.ctypes.data, len(value)


def kernel(function: Function) -> Function:
    """Declares a kernel, whose annotations give its machine types.

    A kernel runs without the GIL, allocates nothing, and returns an integer.
    """
    return cast(Function, Kernel(function))


def inlined(function: Function) -> Function:
    """Declares a function that kernels can call, and Python cannot."""
    return cast(Function, Inlined(function))
