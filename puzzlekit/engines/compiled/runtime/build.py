"""Compiles kernels to object code. Run as a program by `kernel_cache`: the only place that imports numba.

numba cannot type `:=` in a kernel.
"""

import marshal
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Any

from llvmlite import binding
from numba import from_dtype, njit, types
from numba.extending import intrinsic, models, register_model

from puzzlekit.engines import cache, children
from puzzlekit.engines.compiled.runtime import intrinsics
from puzzlekit.engines.compiled.runtime.assemble import host
from puzzlekit.engines.compiled.runtime.intrinsics import Operation
from puzzlekit.engines.compiled.runtime.native import ENTRY, Inlined, Kernel

_BARE = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, "error_model": "numpy"}


class _VectorType(types.Type):  # type: ignore[misc]
    pass


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector_type: Any) -> None:
        super().__init__(manager, vector_type, intrinsics.LANES)


def _named(kind: str | None) -> Any:
    return _VectorType("puzzlekit.vector") if kind == "vector" else kind and getattr(types, kind)


def _intrinsic(operation: Operation) -> Any:
    result, parameters = _named(operation.result), list(map(_named, operation.parameters))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        values = [
            value if wanted else context.make_array(actual)(context, builder, value).data
            for wanted, actual, value in zip(parameters, signature.args, values, strict=True)
        ]
        value = operation.emit(builder, *values)
        return context.get_dummy_value() if result is types.void else value

    def typed(*given: Any) -> Any:
        return result(*(wanted or actual for wanted, actual in zip(parameters, given, strict=True))), generate

    by_arity: list[Callable[..., Any]] = [
        lambda _, a: typed(a),
        lambda _, a, b: typed(a, b),
        lambda _, a, b, c: typed(a, b, c),
        lambda _, a, b, c, d: typed(a, b, c, d),
    ]
    return intrinsic(by_arity[len(parameters) - 1])


def _machine_type(kind: Any) -> Any:
    if kind is int:
        return types.int64
    if hasattr(kind, "_fields"):
        return types.BaseTuple.from_types(list(map(_machine_type, kind.__annotations__.values())), kind)
    return types.Array(from_dtype(kind.__metadata__[0]), 1, "C")


def _read(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [_read(context, builder, part, words) for part in kind])
    if not isinstance(kind, types.Array):
        return next(words)
    array = context.make_array(kind)(context, builder)
    data, item = builder.inttoptr(next(words), array.data.type), intrinsics.I64(kind.dtype.bitwidth // 8)
    context.populate_array(array, data=data, shape=[next(words)], strides=[item], itemsize=item, meminfo=None)
    return array._getvalue()


def _object_code(kernel: Kernel, compiled: Any) -> bytes:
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


def build(family: str) -> dict[str, bytes]:
    """The object code of each kernel of a family, by name."""
    own = import_module(f"puzzlekit.engines.compiled.{family}.kernels")
    kernels = [kernel for kernel in vars(own).values() if type(kernel) is Kernel and kernel.family == family]
    made: dict[Any, Any] = {}
    for name, module in list(sys.modules.items()):
        for key, value in (
            list(vars(module).items()) if name.startswith("puzzlekit.") and name.endswith("kernels") else ()
        ):
            if isinstance(value, Operation):
                setattr(module, key, made.setdefault(value, _intrinsic(value)))
            elif isinstance(value, Inlined | Kernel):
                jit = njit(forceinline=isinstance(value, Inlined), **_BARE)
                setattr(module, key, made.setdefault(value, jit(value.function)))
    return {kernel.name: _object_code(kernel, made[kernel]) for kernel in kernels}


if __name__ == "__main__":
    from_parent, results = children.private_streams()
    children.end_with_parent(from_parent)
    with results:
        results.write(code := marshal.dumps(build(sys.argv[1])))
    cache.write(Path(sys.argv[2]), code)
