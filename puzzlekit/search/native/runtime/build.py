"""Compiles a family of kernels to object code. This is the only module that imports numba.

`kernel_cache` runs it as a program, with the family's name and the path of the cache file as arguments. It writes the
marshalled result of `build` both to its output and to that file.

A kernel must not use `:=`, for which numba cannot infer types.
"""

import marshal
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from itertools import count
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

from llvmlite import binding
from numba import from_dtype, njit, types
from numba.extending import intrinsic, models, register_model

from puzzlekit.jit.driver.assemble import host
from puzzlekit.search.native.runtime import intrinsics, kernel_cache
from puzzlekit.search.native.runtime.intrinsics import Operation
from puzzlekit.search.native.runtime.native import ENTRY, Inlined, Kernel
from puzzlekit.storage import cache
from puzzlekit.support import children

# No wrappers for Python and no reference counting, so that the object code runs without numba.
_BARE = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, "error_model": "numpy"}


class _VectorType(types.Type):  # type: ignore[misc]
    pass


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector_type: Any) -> None:
        super().__init__(manager, vector_type, intrinsics.LANES)


def _numba_type(name: str | None) -> Any:
    if name is None:
        return None
    return _VectorType("puzzlekit.vector") if name == "vector" else getattr(types, name)


def _intrinsic(operation: Operation) -> Any:
    """Returns the numba intrinsic that emits an operation."""
    result = _numba_type(operation.result)
    parameters = list(map(_numba_type, operation.parameters))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        values = [
            value if wanted else context.make_array(actual)(context, builder, value).data
            for wanted, actual, value in zip(parameters, signature.args, values, strict=True)
        ]
        value = operation.emit(builder, *values)
        return context.get_dummy_value() if result is types.void else value

    def typed(*actual_types: Any) -> Any:
        pairs = zip(parameters, actual_types, strict=True)
        return result(*(wanted or actual for wanted, actual in pairs)), generate

    # numba inspects the function's parameters, so it cannot take `*args`.
    by_arity: list[Callable[..., Any]] = [
        lambda _, a: typed(a),
        lambda _, a, b: typed(a, b),
        lambda _, a, b, c: typed(a, b, c),
        lambda _, a, b, c, d: typed(a, b, c, d),
    ]
    return intrinsic(by_arity[len(parameters) - 1])


def _machine_type(kind: Any) -> Any:
    """Returns the numba type for a kernel's annotation: `int`, a named tuple, or an array type of `native`."""
    if kind is int:
        return types.int64
    if hasattr(kind, "_fields"):
        return types.BaseTuple.from_types(list(map(_machine_type, kind.__annotations__.values())), kind)
    return types.Array(from_dtype(kind.__metadata__[0]), 1, "C")


def _read(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    """Emits the code that rebuilds one argument from the next words. It is the inverse of `native._flatten`."""
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [_read(context, builder, part, words) for part in kind])
    if not isinstance(kind, types.Array):
        return next(words)
    array = context.make_array(kind)(context, builder)
    data = builder.inttoptr(next(words), array.data.type)
    item_bytes = intrinsics.I64(kind.dtype.bitwidth // 8)
    context.populate_array(
        array, data=data, shape=[next(words)], strides=[item_bytes], itemsize=item_bytes, meminfo=None
    )
    return array._getvalue()


def _object_code(kernel: Kernel, compiled: Any) -> bytes:
    """Compiles a kernel behind an entry function, which unpacks the arguments from an array of words."""
    arguments = types.Tuple(list(map(_machine_type, kernel.parameters)))

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        words = (builder.load(builder.gep(values[0], [intrinsics.I64(at)])) for at in count())
        return _read(context, builder, arguments, words)

    unpack = intrinsic(lambda _, row: (arguments(row), generate))
    entry = njit(types.int64(types.CPointer(types.int64)), **_BARE)(lambda row: compiled(*unpack(row)))
    ((signature, overload),) = entry.overloads.items()
    module = binding.parse_assembly(entry.inspect_llvm(signature))
    module.get_function(overload.fndesc.mangled_name).name = ENTRY
    return bytes(host().emit_object(module))


def _hand_to_numba() -> dict[Any, Any]:
    """Replaces each declaration in the loaded kernel modules by its numba version, and returns the replacements."""
    replacements: dict[Any, Any] = {}
    for module_name, module in list(sys.modules.items()):
        if not (module_name.startswith("puzzlekit.") and module_name.endswith("kernels")):
            continue
        for name, value in list(vars(module).items()):
            if isinstance(value, Operation):
                setattr(module, name, replacements.setdefault(value, _intrinsic(value)))
            elif isinstance(value, Inlined | Kernel):
                jit = njit(forceinline=isinstance(value, Inlined), **_BARE)
                setattr(module, name, replacements.setdefault(value, jit(value.function)))
    return replacements


def build(family: str) -> dict[str, bytes]:
    """Returns the object code of each kernel of a family, by the kernel's name."""
    package = import_module(kernel_cache.package_of(family))
    names = [module.name for module in iter_modules(package.__path__) if module.name.endswith("kernels")]
    values = [value for name in names for value in vars(import_module(f"{package.__name__}.{name}")).values()]
    kernels = dict.fromkeys(value for value in values if type(value) is Kernel and value.family == family)
    replacements = _hand_to_numba()
    return {kernel.name: _object_code(kernel, replacements[kernel]) for kernel in kernels}


if __name__ == "__main__":
    from_parent, results = children.private_streams()
    children.end_with_parent(from_parent)
    with results:
        code = marshal.dumps(build(sys.argv[1]))
        results.write(code)
    cache.write(Path(sys.argv[2]), code)
