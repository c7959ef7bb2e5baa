"""Machine operations that numba lacks: 256-bit vectors, atomics and prefetching. LLVM lowers them for any CPU."""

from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir

_I8, _I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
LANES, _OCTETS = ir.VectorType(I64, 4), ir.VectorType(_I8, 32)
_VECTOR, _WORD, _INDEX = "vector", "uint64", "int64"


class Operation(NamedTuple):
    """`emit(builder, *values)`, with its types by name. A parameter of None is an array and stands for its data."""

    emit: Callable[..., Any]
    result: str
    parameters: tuple[str | None, ...]


def _operation(result: str, *parameters: str | None) -> Callable[[Callable[..., Any]], Any]:
    return lambda emit: Operation(emit, result, parameters)


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(builder.module.globals.get(name) or ir.Function(builder.module, signature, name), values)


def _vector_at(builder: Any, data: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index]), LANES.as_pointer())


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_I32, 4), lanes))


@_operation(_VECTOR, None, _INDEX)
def load(builder: Any, data: Any, index: Any) -> Any:
    return builder.load(_vector_at(builder, data, index), align=8)


@_operation("void", None, _INDEX, _VECTOR)
def store(builder: Any, data: Any, index: Any, vector: Any) -> None:
    builder.store(vector, _vector_at(builder, data, index), align=8)


@_operation(_VECTOR, _INDEX)
def load_at(builder: Any, address: Any) -> Any:
    return builder.load(builder.inttoptr(address, LANES.as_pointer()), align=8)


@_operation("void", _INDEX, _VECTOR)
def store_at(builder: Any, address: Any, vector: Any) -> None:
    builder.store(vector, builder.inttoptr(address, LANES.as_pointer()), align=8)


@_operation(_WORD, _INDEX)
def word_at_address(builder: Any, address: Any) -> Any:
    return builder.load(builder.inttoptr(address, I64.as_pointer()))


@_operation(_VECTOR, _VECTOR, _VECTOR)
def plus(builder: Any, a: Any, b: Any) -> Any:
    return builder.add(a, b)


@_operation(_VECTOR, _WORD)
def broadcast(builder: Any, word: Any) -> Any:
    return _shuffle(builder, builder.insert_element(ir.Constant(LANES, None), word, _I32(0)), [0] * 4)


@_operation(_VECTOR, _VECTOR, _VECTOR)
def both(builder: Any, a: Any, b: Any) -> Any:
    return builder.and_(a, b)


@_operation(_VECTOR, _VECTOR, _VECTOR)
def either(builder: Any, a: Any, b: Any) -> Any:
    return builder.or_(a, b)


@_operation(_VECTOR, _VECTOR, _VECTOR)
def without(builder: Any, a: Any, b: Any) -> Any:
    return builder.and_(a, builder.xor(b, ir.Constant(LANES, [-1] * 4)))


@_operation(_VECTOR, _VECTOR, _VECTOR)
def rotate_in_lanes(builder: Any, vector: Any, amounts: Any) -> Any:
    return _call(builder, "llvm.fshl.v4i64", LANES, vector, vector, amounts)


@_operation(_VECTOR, _VECTOR)
def next_lane(builder: Any, vector: Any) -> Any:
    return _shuffle(builder, vector, [3, 0, 1, 2])


@_operation("boolean", _VECTOR)
def any_set(builder: Any, vector: Any) -> Any:
    return builder.icmp_unsigned("!=", _call(builder, "llvm.vector.reduce.or.v4i64", I64, vector), I64(0))


@_operation(_VECTOR, _VECTOR, _VECTOR)
def add_counts(builder: Any, counts: Any, vector: Any) -> Any:
    return builder.add(counts, _call(builder, "llvm.ctpop.v4i64", LANES, vector))


@_operation(_INDEX, _VECTOR)
def lane_sum(builder: Any, vector: Any) -> Any:
    return _call(builder, "llvm.vector.reduce.add.v4i64", I64, vector)


@_operation(_INDEX, _WORD)
def lowest_bit(builder: Any, word: Any) -> Any:
    return builder.cttz(word, ir.IntType(1)(1))


@_operation(_WORD, _WORD, _WORD)
def rotate(builder: Any, word: Any, amount: Any) -> Any:
    return _call(builder, "llvm.fshl.i64", I64, word, word, amount)


@_operation(_WORD, _WORD, _WORD)
def high_product(builder: Any, a: Any, b: Any) -> Any:
    wide = ir.IntType(128)
    return builder.trunc(builder.lshr(builder.mul(builder.zext(a, wide), builder.zext(b, wide)), wide(64)), I64)


def _prefetch(builder: Any, pointer: Any) -> None:
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, _I32(0), _I32(3), _I32(1))


@_operation("void", None, _INDEX)
def prefetch(builder: Any, data: Any, index: Any) -> None:
    _prefetch(builder, builder.bitcast(builder.gep(data, [index]), ir.IntType(8).as_pointer()))


@_operation("void", _INDEX)
def prefetch_at(builder: Any, address: Any) -> None:
    _prefetch(builder, builder.inttoptr(address, ir.IntType(8).as_pointer()))


@_operation("void", None, _INDEX, _WORD)
def set_bits(builder: Any, data: Any, index: Any, bits: Any) -> None:
    """`data[index] |= bits`, safe among threads."""
    builder.atomic_rmw("or", builder.gep(data, [index]), bits, "monotonic")


@_operation(_INDEX, None, _INDEX)
def byte_at(builder: Any, data: Any, index: Any) -> Any:
    return builder.zext(builder.load(builder.gep(data, [index])), I64)


@_operation("void", None, _INDEX, _INDEX)
def put_byte(builder: Any, data: Any, index: Any, value: Any) -> None:
    builder.store(builder.trunc(value, _I8), builder.gep(data, [index]))


@_operation(_INDEX, _INDEX)
def byte_at_address(builder: Any, address: Any) -> Any:
    return builder.zext(builder.load(builder.inttoptr(address, _I8.as_pointer())), I64)


@_operation("void", _INDEX, _INDEX)
def put_byte_at_address(builder: Any, address: Any, value: Any) -> None:
    builder.store(builder.trunc(value, _I8), builder.inttoptr(address, _I8.as_pointer()))


@_operation(_INDEX, None, _INDEX)
def half_at(builder: Any, data: Any, index: Any) -> Any:
    return builder.zext(builder.load(builder.gep(data, [index])), I64)


@_operation(_INDEX, _WORD)
def bit_count(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@_operation(_WORD, _VECTOR, _INDEX)
def bytes_equal(builder: Any, vector: Any, value: Any) -> Any:
    """A bit for each of the vector's 32 bytes, set where it has this value."""
    one = builder.insert_element(ir.Constant(_OCTETS, None), builder.trunc(value, _I8), _I32(0))
    spread = builder.shuffle_vector(one, one, ir.Constant(ir.VectorType(_I32, 32), [0] * 32))
    return builder.zext(
        builder.bitcast(builder.icmp_unsigned("==", builder.bitcast(vector, _OCTETS), spread), _I32), I64
    )


@_operation(_VECTOR, _VECTOR, _VECTOR, _VECTOR, _VECTOR)
def less_where_above(builder: Any, numbers: Any, amounts: Any, vector: Any, other: Any) -> Any:
    """Byte by byte: the number, less the amount where the vector's is above the other's."""
    numbers, amounts, vector, other = (builder.bitcast(one, _OCTETS) for one in (numbers, amounts, vector, other))
    taken = builder.and_(builder.sext(builder.icmp_signed(">", vector, other), _OCTETS), amounts)
    return builder.bitcast(builder.sub(numbers, taken), LANES)


@_operation(_VECTOR, _INDEX, _INDEX)
def four_bytes_times(builder: Any, address: Any, factor: Any) -> Any:
    four = builder.load(builder.inttoptr(address, ir.VectorType(_I8, 4).as_pointer()), align=1)
    return builder.mul(builder.zext(four, LANES), broadcast.emit(builder, factor))


@_operation(_INDEX, None, _INDEX, _INDEX)
def fetch_add(builder: Any, data: Any, index: Any, amount: Any) -> Any:
    return builder.atomic_rmw("add", builder.gep(data, [index]), amount, "monotonic")


@_operation("boolean", None, _INDEX, "uint32")
def claim(builder: Any, data: Any, index: Any, value: Any) -> Any:
    """Store the value in an empty slot, and publish all earlier writes with it. False if the slot was taken."""
    return builder.extract_value(builder.cmpxchg(builder.gep(data, [index]), _I32(0), value, "acq_rel", "acquire"), 1)


@_operation(_INDEX, None, _INDEX)
def acquire(builder: Any, data: Any, index: Any) -> Any:
    return builder.zext(builder.load_atomic(builder.gep(data, [index]), "acquire", 4, typ=_I32), I64)


@_operation(_WORD, _VECTOR, _INDEX, _INDEX)
def halves_equal(builder: Any, vector: Any, mask: Any, value: Any) -> Any:
    """A bit for each of the vector's eight 32-bit parts, set where `part & mask == value`."""
    halves = ir.VectorType(_I32, 8)

    def spread(number: Any) -> Any:
        one = builder.insert_element(ir.Constant(halves, None), builder.trunc(number, _I32), _I32(0))
        return builder.shuffle_vector(one, one, ir.Constant(halves, [0] * 8))

    equal = builder.icmp_unsigned("==", builder.and_(builder.bitcast(vector, halves), spread(mask)), spread(value))
    return builder.zext(builder.bitcast(equal, ir.IntType(8)), I64)


@_operation(_WORD, None, _INDEX)
def word_at(builder: Any, data: Any, index: Any) -> Any:
    """`data[index]`, without the test for a negative index."""
    return builder.load(builder.gep(data, [index]))


@_operation(_INDEX, None, _INDEX)
def int_at(builder: Any, data: Any, index: Any) -> Any:
    return builder.load(builder.gep(data, [index]))


@_operation("void", None, _INDEX, _WORD)
def put(builder: Any, data: Any, index: Any, word: Any) -> None:
    """`data[index] = word` for any 64-bit array, without the test for a negative index."""
    builder.store(word, builder.gep(data, [index]))


@_operation(_INDEX, _VECTOR, _INDEX)
def count_at_most(builder: Any, vector: Any, most: Any) -> Any:
    within = builder.icmp_signed("<=", vector, broadcast.emit(builder, most))
    return builder.ctpop(builder.zext(builder.bitcast(within, ir.IntType(4)), I64))


@_operation(_INDEX, None, _INDEX)
def address_of(builder: Any, data: Any, index: Any) -> Any:
    return builder.ptrtoint(builder.gep(data, [index]), I64)


@_operation(_INDEX, _INDEX, _INDEX, _INDEX, None)
def call_code(builder: Any, function: Any, state: Any, out: Any, scratch: Any) -> Any:
    """One of a puzzle's compiled methods, on the addresses of a state and of room for its successors."""
    signature = ir.FunctionType(I64, [I64] * 3).as_pointer()
    return builder.call(builder.inttoptr(function, signature), [state, out, builder.ptrtoint(scratch, I64)])
