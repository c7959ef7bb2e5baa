"""Machine operations that kernels need and numba lacks: 256-bit vectors, atomics, prefetching and unchecked access.

Each function here emits the LLVM IR of one operation, which LLVM lowers for any processor. A kernel calls the operation
without the `builder` argument. A vector has four lanes of 64 bits, a word has 64 bits, a half has 32, and
a short has 16.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir

_I8 = ir.IntType(8)
_I32 = ir.IntType(32)
I64 = ir.IntType(64)
LANES = ir.VectorType(I64, 4)
_OCTETS = ir.VectorType(_I8, 32)
_SHORTS = ir.VectorType(ir.IntType(16), 16)

# The names of the types that operations take and return.
_VECTOR = "vector"
_WORD = "uint64"
_INDEX = "int64"


class Operation(NamedTuple):
    """An operation's code generator, `emit(builder, *values)`, and the names of its types.

    A parameter whose type is None is an array, and `emit` receives the pointer to the array's data.
    """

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
    """`a & ~b`."""
    return builder.and_(a, builder.xor(b, ir.Constant(LANES, [-1] * 4)))


@_operation(_VECTOR, _VECTOR, _VECTOR)
def rotate_in_lanes(builder: Any, vector: Any, amounts: Any) -> Any:
    return _call(builder, "llvm.fshl.v4i64", LANES, vector, vector, amounts)


@_operation(_VECTOR, _VECTOR)
def next_lane(builder: Any, vector: Any) -> Any:
    """Moves each lane up by one place, and the last lane to the first place."""
    return _shuffle(builder, vector, [3, 0, 1, 2])


@_operation("boolean", _VECTOR)
def any_set(builder: Any, vector: Any) -> Any:
    return builder.icmp_unsigned("!=", _call(builder, "llvm.vector.reduce.or.v4i64", I64, vector), I64(0))


@_operation(_VECTOR, _VECTOR, _VECTOR)
def add_counts(builder: Any, counts: Any, vector: Any) -> Any:
    """Adds the number of set bits in each lane of `vector` to the same lane of `counts`."""
    return builder.add(counts, _call(builder, "llvm.ctpop.v4i64", LANES, vector))


@_operation(_INDEX, _VECTOR)
def lane_sum(builder: Any, vector: Any) -> Any:
    return _call(builder, "llvm.vector.reduce.add.v4i64", I64, vector)


@_operation(_VECTOR, _VECTOR, _VECTOR)
def add_shorts(builder: Any, a: Any, b: Any) -> Any:
    """Adds sixteen pairs of shorts. A sum that does not fit becomes the greatest short."""
    shorts = builder.bitcast(a, _SHORTS), builder.bitcast(b, _SHORTS)
    return builder.bitcast(_call(builder, "llvm.uadd.sat.v16i16", _SHORTS, *shorts), LANES)


@_operation(_INDEX, _VECTOR)
def greatest_short(builder: Any, vector: Any) -> Any:
    shorts = builder.bitcast(vector, _SHORTS)
    return builder.zext(_call(builder, "llvm.vector.reduce.umax.v16i16", _SHORTS.element, shorts), I64)


@_operation(_INDEX, _VECTOR)
def last_short(builder: Any, vector: Any) -> Any:
    return builder.zext(builder.extract_element(builder.bitcast(vector, _SHORTS), _I32(15)), I64)


@_operation(_INDEX, _WORD)
def lowest_bit(builder: Any, word: Any) -> Any:
    """The position of the lowest set bit. The word must not be zero."""
    return builder.cttz(word, ir.IntType(1)(1))


@_operation(_WORD, _WORD, _WORD)
def rotate(builder: Any, word: Any, amount: Any) -> Any:
    """Rotates a word to the left."""
    return _call(builder, "llvm.fshl.i64", I64, word, word, amount)


@_operation(_WORD, _WORD, _WORD)
def high_product(builder: Any, a: Any, b: Any) -> Any:
    """The upper 64 bits of the 128-bit product."""
    wide = ir.IntType(128)
    return builder.trunc(builder.lshr(builder.mul(builder.zext(a, wide), builder.zext(b, wide)), wide(64)), I64)


def _prefetch(builder: Any, pointer: Any) -> None:
    # The flags mean: for reading, keep in every level of cache, data rather than instructions.
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, _I32(0), _I32(3), _I32(1))


@_operation("void", None, _INDEX)
def prefetch(builder: Any, data: Any, index: Any) -> None:
    _prefetch(builder, builder.bitcast(builder.gep(data, [index]), ir.IntType(8).as_pointer()))


@_operation("void", _INDEX)
def prefetch_at(builder: Any, address: Any) -> None:
    _prefetch(builder, builder.inttoptr(address, ir.IntType(8).as_pointer()))


@_operation("void", None, _INDEX, _WORD)
def set_bits(builder: Any, data: Any, index: Any, bits: Any) -> None:
    """`data[index] |= bits`, as one atomic step."""
    builder.atomic_rmw("or", builder.gep(data, [index]), bits, "monotonic")


@_operation(_INDEX, None, _INDEX)
def byte_at(builder: Any, data: Any, index: Any) -> Any:
    return builder.zext(builder.load(builder.gep(data, [index])), I64)


@_operation("void", None, _INDEX, _INDEX)
def put_byte(builder: Any, data: Any, index: Any, value: Any) -> None:
    builder.store(builder.trunc(value, _I8), builder.gep(data, [index]))


@_operation(_INDEX, None, _INDEX)
def short_at(builder: Any, data: Any, index: Any) -> Any:
    return builder.zext(builder.load(builder.gep(data, [index])), I64)


@_operation("void", None, _INDEX, _INDEX)
def put_short(builder: Any, data: Any, index: Any, value: Any) -> None:
    builder.store(builder.trunc(value, ir.IntType(16)), builder.gep(data, [index]))


@_operation(_INDEX, _INDEX)
def byte_at_address(builder: Any, address: Any) -> Any:
    return builder.zext(builder.load(builder.inttoptr(address, _I8.as_pointer())), I64)


@_operation("void", _INDEX, _INDEX)
def put_byte_at_address(builder: Any, address: Any, value: Any) -> None:
    builder.store(builder.trunc(value, _I8), builder.inttoptr(address, _I8.as_pointer()))


@_operation(_INDEX, None, _INDEX)
def half_at(builder: Any, data: Any, index: Any) -> Any:
    return builder.zext(builder.load(builder.gep(data, [index])), I64)


@_operation("void", None, _INDEX, _INDEX)
def put_half(builder: Any, data: Any, index: Any, value: Any) -> None:
    builder.store(builder.trunc(value, _I32), builder.gep(data, [index]))


@_operation(_INDEX, _WORD)
def bit_count(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@_operation(_WORD, _VECTOR, _INDEX)
def bytes_equal(builder: Any, vector: Any, value: Any) -> Any:
    """A mask with a bit for each of the vector's 32 bytes, which is set if the byte equals `value`."""
    first = builder.insert_element(ir.Constant(_OCTETS, None), builder.trunc(value, _I8), _I32(0))
    spread = builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_I32, 32), [0] * 32))
    equal = builder.icmp_unsigned("==", builder.bitcast(vector, _OCTETS), spread)
    return builder.zext(builder.bitcast(equal, _I32), I64)


@_operation(_VECTOR, _VECTOR, _VECTOR, _VECTOR, _VECTOR)
def less_where_above(builder: Any, numbers: Any, amounts: Any, left: Any, right: Any) -> Any:
    """For each byte: `number - amount` if `left > right` as signed bytes, and otherwise `number`."""
    numbers, amounts, left, right = (builder.bitcast(vector, _OCTETS) for vector in (numbers, amounts, left, right))
    taken = builder.and_(builder.sext(builder.icmp_signed(">", left, right), _OCTETS), amounts)
    return builder.bitcast(builder.sub(numbers, taken), LANES)


@_operation(_VECTOR, _INDEX, _INDEX)
def four_bytes_times(builder: Any, address: Any, factor: Any) -> Any:
    """Reads four bytes into the four lanes, and multiplies each by `factor`."""
    four = builder.load(builder.inttoptr(address, ir.VectorType(_I8, 4).as_pointer()), align=1)
    return builder.mul(builder.zext(four, LANES), broadcast.emit(builder, factor))


@_operation(_INDEX, None, _INDEX, _INDEX)
def fetch_add(builder: Any, data: Any, index: Any, amount: Any) -> Any:
    """Adds to `data[index]` atomically, and returns the value from before."""
    return builder.atomic_rmw("add", builder.gep(data, [index]), amount, "monotonic")


@_operation("boolean", None, _INDEX, "uint32")
def claim(builder: Any, data: Any, index: Any, value: Any) -> Any:
    """Stores the value if the slot holds zero, and returns whether it did.

    A thread that reads the value with `acquire` also sees all that this thread wrote earlier.
    """
    return builder.extract_value(builder.cmpxchg(builder.gep(data, [index]), _I32(0), value, "acq_rel", "acquire"), 1)


@_operation(_INDEX, None, _INDEX)
def acquire(builder: Any, data: Any, index: Any) -> Any:
    """Reads a 32-bit slot that another thread may `claim`."""
    return builder.zext(builder.load_atomic(builder.gep(data, [index]), "acquire", 4, typ=_I32), I64)


@_operation(_WORD, _VECTOR, _INDEX, _INDEX)
def halves_equal(builder: Any, vector: Any, mask: Any, value: Any) -> Any:
    """A mask with a bit for each of the vector's eight 32-bit parts, which is set if `part & mask == value`."""
    halves = ir.VectorType(_I32, 8)

    def spread(number: Any) -> Any:
        first = builder.insert_element(ir.Constant(halves, None), builder.trunc(number, _I32), _I32(0))
        return builder.shuffle_vector(first, first, ir.Constant(halves, [0] * 8))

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
    """The number of lanes that are at most `most`, as signed integers."""
    within = builder.icmp_signed("<=", vector, broadcast.emit(builder, most))
    return builder.ctpop(builder.zext(builder.bitcast(within, ir.IntType(4)), I64))


@_operation(_INDEX, None, _INDEX)
def address_of(builder: Any, data: Any, index: Any) -> Any:
    return builder.ptrtoint(builder.gep(data, [index]), I64)


@_operation(_INDEX, _INDEX, _INDEX, _INDEX, None)
def call_code(builder: Any, function: Any, state: Any, out: Any, scratch: Any) -> Any:
    """Calls a puzzle's compiled method, with the addresses of a state and of the buffer for its successors."""
    signature = ir.FunctionType(I64, [I64] * 3).as_pointer()
    return builder.call(builder.inttoptr(function, signature), [state, out, builder.ptrtoint(scratch, I64)])
